//! A mnemo server, as a back end.

use camino::Utf8Path;
use mnemo_entry::Author;
use mnemo_host::Task;
use mnemo_local::{Backend, Joining, Target};
use mnemo_orchestrator::Error;
use mnemo_wiki::{WikiClient, WikiError};
use mnemo_wiki_http::wire::{AutoMemory, StopReport};
use mnemo_wiki_http::{Client, HttpWiki, ServerUrl};

pub(crate) struct Server;

impl Backend for Server {
    fn open(&self, target: &Target<'_>) -> Result<Box<dyn WikiClient>, WikiError> {
        let client = client(target, false)?;
        if target.project.is_none() {
            refuse_another_account(target, &client)?;
        }
        Ok(Box::new(HttpWiki::new(client, target.project.cloned())))
    }

    fn parse(&self, url: &str, _: &Utf8Path) -> Result<String, Error> {
        let parsed = url.parse::<ServerUrl>().map_err(|error| {
            Error::refused(
                error.to_string(),
                "write it as mnemo+https://wiki.example.org",
            )
        });
        parsed.map(|url| url.to_string())
    }

    fn has_accounts(&self) -> bool {
        true
    }

    fn admit(&self, target: &Target<'_>, joining: Joining) -> Result<Option<Author>, Error> {
        let client = client(target, joining.typed)?;
        let me = client.me()?;
        if target.project.is_none() && me.role == "guest" {
            return Err(Error::refused(
                format!(
                    "{} is a guest at {}, and a guest has no personal space there",
                    me.name, target.url
                ),
                "leave --personal-wiki out, or name a private git repository",
            ));
        }
        if !joining.dry_run {
            HttpWiki::new(client, target.project.cloned()).create()?;
        }
        Ok(Some(me.author))
    }

    fn enforce_review(
        &self,
        target: &Target<'_>,
        review: mnemo_wiki::Review,
    ) -> Result<bool, WikiError> {
        target.project.map_or(Ok(false), |project| {
            client(target, false)?.ask_for_review(project, review)
        })
    }

    fn review_level(&self, target: &Target<'_>) -> Option<mnemo_wiki::Review> {
        client(target, false)
            .ok()?
            .review_level(target.project?)
            .ok()
    }

    /// Posts what the completion checks have queued.
    fn after_push(&self, target: &Target<'_>) -> Result<(), WikiError> {
        let Some(project) = target.project else {
            return Ok(());
        };
        let client = client(target, false)?;
        target.local.reports().drain(project, |queued| {
            let auto_memory = if queued.auto_memory {
                AutoMemory::On
            } else {
                AutoMemory::Off
            };
            let mut report = StopReport::new(project.clone(), auto_memory);
            report.session.clone_from(&queued.session);
            report.checkout.clone_from(&queued.checkout);
            report.pending_files = queued.pending_files;
            report.at = Some(queued.at);
            match client.report(&report) {
                // The login has just worked, so this account may not report here, now or later.
                Err(WikiError::Denied { .. }) => Ok(()),
                posted => posted,
            }
        })
    }
}

fn client(target: &Target<'_>, typed: bool) -> Result<Client, WikiError> {
    let url: ServerUrl = target.url.parse().map_err(super::url::invalid_url)?;
    Ok(super::login::client(target.local, &url, typed)?.with_timeout(target.timeout))
}

/// A server gives each token its own account's personal space, so a sync under someone else's token
/// would hand each of them all the other's notes.
fn refuse_another_account(target: &Target<'_>, client: &Client) -> Result<(), WikiError> {
    let Target { local, url, .. } = *target;
    let denied = |reason: String| WikiError::Denied {
        place: url.to_owned(),
        reason,
    };
    let now = client.me()?.author;
    let own = (local.remotes().personal_account(url, now.clone()))
        .map_err(|error| denied(error.to_string()))?;
    if own.name == now.name {
        return Ok(());
    }
    Err(denied(format!(
        "this machine's personal space is {own}'s, and the token is {now}'s; log in as {own}, or give \
         all your personal entries to {now} with {}",
        local.host().words(Task::JoinPersonal(url))
    )))
}
