//! A wiki's URL, and the back end that serves it.

use std::fmt;
use std::time::Duration;

use camino::Utf8Path;
use mnemo_entry::ProjectKey;
use mnemo_local::Local;
use mnemo_orchestrator::Error;
use mnemo_wiki::{WikiClient, WikiError};
use mnemo_wiki_git::{GitUrl, GitWiki};
use mnemo_wiki_http::{Client, HttpWiki, ServerUrl};

use crate::login::client;

/// Where a remote wiki is. It never holds a password.
#[derive(Debug, Clone)]
pub(crate) enum WikiUrl {
    /// Any git remote.
    Git(GitUrl),
    /// A mnemo server.
    Server(ServerUrl),
}

impl WikiUrl {
    /// Reads a URL, or a local path relative to `folder`.
    pub(crate) fn parse(text: &str, folder: &Utf8Path) -> Result<Self, Error> {
        if text.trim_start().starts_with(ServerUrl::SCHEME_PREFIX) {
            let fix = || "write it as mnemo+https://wiki.example.org".to_owned();
            return text
                .parse()
                .map(Self::Server)
                .map_err(|error| Error::Refused {
                    problem: error.to_string(),
                    fix: fix(),
                });
        }
        GitUrl::parse(text, folder)
            .map(Self::Git)
            .map_err(|error| Error::Refused {
                problem: error.to_string(),
                fix: match text.parse::<ServerUrl>() {
                    Ok(server) => {
                        format!("for a mnemo server write {server}; for git, give a clone URL")
                    }
                    Err(_) => error.hint().unwrap_or_default(),
                },
            })
    }

    /// Whether both are spellings of one wiki.
    pub(crate) fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Git(one), Self::Git(other)) => one.same_remote(other),
            (Self::Server(one), Self::Server(other)) => one == other,
            _ => false,
        }
    }

    /// Whether anyone can read it without logging in.
    pub(crate) fn is_public(&self, local: &Local, timeout: Duration) -> Result<bool, WikiError> {
        match self {
            Self::Git(url) => mnemo_wiki_git::is_public(local.host(), url, timeout),
            Self::Server(_) => Ok(false),
        }
    }

    /// The wiki of `project` there, or the personal space without one. `timeout` bounds each network call.
    pub(crate) fn open(
        &self,
        local: &Local,
        project: Option<&ProjectKey>,
        timeout: Duration,
    ) -> Result<Box<dyn WikiClient>, WikiError> {
        match self {
            Self::Server(url) => {
                let client = client(local, url, false)?.with_timeout(timeout);
                if project.is_none() {
                    refuse_another_account(local, url, &client)?;
                }
                Ok(Box::new(HttpWiki::new(client, project.cloned())))
            }
            Self::Git(url) => {
                // Each URL has its own mirror, so that trying a wrong one leaves the right one's alone.
                let mirror = local.remote_dir(project).join(format!(
                    "{:.12}.git",
                    mnemo_entry::EntryId::derived(&[url.as_str().as_bytes()])
                ));
                Ok(Box::new(
                    GitWiki::new(local.host().clone(), url.clone(), mirror, project.cloned())
                        .with_user(local.known_user())
                        .with_timeout(timeout),
                ))
            }
        }
    }
}

/// A server gives each token its own account's personal space, so a sync under someone else's token
/// would hand each of them all the other's notes.
fn refuse_another_account(
    local: &Local,
    url: &ServerUrl,
    client: &Client,
) -> Result<(), WikiError> {
    let denied = |reason: String| WikiError::Denied {
        place: url.to_string(),
        reason,
    };
    let now = client.me()?.author;
    let own = (local.personal_account(&url.to_string(), now.clone()))
        .map_err(|error| denied(error.to_string()))?;
    if own.name == now.name {
        return Ok(());
    }
    Err(denied(format!(
        "this machine's personal space is {own}'s, and the token is {now}'s; log in as {own}, or give \
         all your personal notes to {now} with `mnemo-cli connect --personal-wiki {url}`"
    )))
}

impl fmt::Display for WikiUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Git(url) => url.fmt(f),
            Self::Server(url) => url.fmt(f),
        }
    }
}
