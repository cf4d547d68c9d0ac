//! Which wikis on this machine have a remote, and what waits to go there. Nothing here uses the network.

use std::time::Duration;

use camino::Utf8PathBuf;
use mnemo_entry::{Author, ProjectKey, Space, Timestamp};
use mnemo_host::{Task, Wording};
use mnemo_orchestrator::Outcome;
use mnemo_settings::{JsonFile, SETTINGS_LIMIT};
use mnemo_sync::{Held, Hold, Outbox, Unpushed};
use mnemo_wiki::Action;
use serde::{Deserialize, Serialize};

use crate::data_dir::RemoteDir;
use crate::{Access, Declaration, Error, Local, json};

const GIT_SCHEMES: [&str; 7] = ["https", "http", "ssh", "git", "file", "git+ssh", "ssh+git"];

/// The user's own word on where a project's wiki lives. One key is one wiki on a machine.
#[derive(Serialize, Deserialize)]
struct Recorded {
    url: String,
    /// On a server, the author is the account.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    account: Option<Author>,
}

/// How one space stands with its remote.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Sharing {
    /// The space.
    pub space: Space,
    /// Its remote.
    pub url: String,
    /// What the remote lacks, since when and why.
    pub unpushed: Unpushed,
    /// The entries that the last sync could not bring level, either way.
    pub held: Vec<Held>,
    /// When a sync last ran to its end.
    pub synced: Option<Timestamp>,
    /// Why the last sync failed, if it did.
    pub failure: Option<String>,
    /// How many syncs in a row have failed.
    pub failures: u32,
}

impl Sharing {
    /// One sentence on what waits, since when and why; `None` when all is well.
    pub fn trouble(&self) -> Option<String> {
        let space = self.space;
        match (&self.unpushed, &self.failure) {
            (
                Unpushed {
                    count,
                    since: Some(since),
                    reason: Some(reason),
                    ..
                },
                _,
            ) => Some(report_line!(
                "unpushed in the {space} wiki: {count} since {} UTC, because {reason}",
                since.minute()
            )),
            (_, Some(failure)) => Some(report_line!(
                "the {space} wiki may be out of date, because the last sync failed: {failure}"
            )),
            _ => None,
        }
    }
}

/// What to say of a mass removal that a sync holds back.
pub(crate) fn held_removal(wording: &Wording, held: &Held) -> String {
    report_line!(
        "{}; the team keeps them until you run {task}, and an undo of that receipt brings them back here",
        held.reason,
        task = wording.of(Task::ConfirmRemovals)
    )
}

impl Local {
    /// The URL of a project's wiki, or of the personal space without one.
    pub fn remote(&self, project: Option<&ProjectKey>) -> Result<Option<String>, Error> {
        let Some(project) = project else {
            return Ok(self.config.personal_wiki.clone());
        };
        Ok(self.recorded(Some(project))?.map(|recorded| recorded.url))
    }

    /// Who the user is on the project's server, if it is on one.
    pub(crate) fn account(&self, project: &ProjectKey) -> Option<Author> {
        self.recorded(Some(project)).ok()??.account
    }

    /// The account whose personal space at `url` this machine's is. The first one that asks becomes it.
    #[doc(hidden)]
    pub fn personal_account(&self, url: &str, asking: Author) -> Result<Author, Error> {
        let known = self.recorded(None)?.filter(|recorded| recorded.url == url);
        match known.and_then(|recorded| recorded.account) {
            Some(account) => Ok(account),
            None => self
                .record(None, url, Some(asking.clone()))
                .map(|()| asking),
        }
    }

    fn record(
        &self,
        project: Option<&ProjectKey>,
        url: &str,
        account: Option<Author>,
    ) -> Result<(), Error> {
        let url = url.to_owned();
        json::write(
            &self.remote_dir(project).address(),
            &Recorded { url, account },
        )
    }

    fn recorded(&self, project: Option<&ProjectKey>) -> Result<Option<Recorded>, Error> {
        json::read_own(
            &self.remote_dir(project).address(),
            &json::redo(&self.host, Task::Join(None)),
        )
    }

    /// Every project on this machine that has a remote, with its URL.
    pub fn remotes(&self) -> Result<Vec<(ProjectKey, String)>, Error> {
        let folders = self
            .data()
            .remotes()
            .read_dir_utf8()
            .into_iter()
            .flatten()
            .flatten();
        let projects = folders.filter_map(|folder| folder.file_name().parse::<ProjectKey>().ok());
        projects
            .filter_map(|project| {
                self.remote(Some(&project))
                    .map(|url| Some((project, url?)))
                    .transpose()
            })
            .collect()
    }

    /// Records the remote of a project, or of the personal space without one.
    #[doc(hidden)]
    pub fn set_remote(
        &mut self,
        project: Option<&ProjectKey>,
        url: &str,
        account: Option<Author>,
    ) -> Result<(), Error> {
        self.record_profile()?;
        self.record(project, url, account)?;
        if project.is_some() {
            return Ok(());
        }
        let mut file = JsonFile::load(self.config_path(), SETTINGS_LIMIT)?;
        file.set(&self.personal_wiki_key(), url)?;
        file.save()?;
        self.config.personal_wiki = Some(url.to_owned());
        Ok(())
    }

    /// Puts the project's URL into `.mnemo.json`, for teammates. Gives the file if it changed.
    pub(crate) fn declare_remote(
        &self,
        project: &ProjectKey,
        url: &str,
    ) -> Result<Option<Utf8PathBuf>, Error> {
        Declaration::write(
            &self.checkout,
            &[("project", project.as_str()), ("wiki", url)],
            false,
        )
    }

    /// The folder for a space's sync lock and its copy of the remote.
    pub(crate) fn remote_dir(&self, project: Option<&ProjectKey>) -> RemoteDir {
        self.data()
            .remote(&project.map_or_else(|| self.cache_name(None), ProjectKey::to_string))
    }

    /// The folder of a space's sync ledger. It is inside the wiki, so that the two are backed up and moved together.
    pub(crate) fn ledger_dir(&self, project: Option<&ProjectKey>) -> Utf8PathBuf {
        self.wiki(project, Access::Untouched)
            .root()
            .join(mnemo_wiki_folder::STATE_DIR)
    }

    /// The project and the personal space, as far as they have a remote.
    pub(crate) fn shared<'a>(
        &self,
        project: Option<&'a ProjectKey>,
    ) -> Result<Vec<(Option<&'a ProjectKey>, String)>, Error> {
        let spaces = project.map(Some).into_iter().chain([None]);
        spaces
            .filter_map(|space| {
                self.remote(space)
                    .map(|url| Some((space, url?)))
                    .transpose()
            })
            .collect()
    }

    /// How the project and the personal space stand with their remotes.
    pub fn sharing(&self, project: Option<&ProjectKey>) -> Result<Vec<Sharing>, Error> {
        let stand = |(project, url): (Option<&ProjectKey>, String)| {
            let outbox = Outbox::load(&self.ledger_dir(project), &url)?;
            let mut unpushed = outbox.unpushed(
                &self
                    .wiki(project, Access::Untouched)
                    .with_wait(Duration::from_millis(500)),
            )?;
            if let Some(held) = outbox.held.iter().find(|held| held.hold == Hold::Removal) {
                unpushed.reason = Some(held_removal(self.host.wording(), held));
            } else if let Some(held) = outbox.held.iter().find(|held| held.hold == Hold::Private)
                && let (Some(key), None) = (&held.key, &outbox.failure)
            {
                unpushed.reason = Some(format!(
                    "{key}: {}",
                    crate::syncing::why_held(self.host.wording(), held)
                ));
            }
            let space = if project.is_some() {
                Space::Project
            } else {
                Space::Personal
            };
            Ok(Sharing {
                space,
                url,
                unpushed,
                held: outbox.held,
                synced: outbox.synced,
                failure: outbox.failure,
                failures: outbox.failures,
            })
        };
        let stood: Result<_, mnemo_orchestrator::Error> =
            self.shared(project)?.into_iter().map(stand).collect();
        Ok(stood?)
    }

    /// What to tell someone whose command has taken text out of a space that has a remote.
    pub fn history_note(&self, project: Option<&ProjectKey>, outcome: &Outcome) -> Option<String> {
        let removals = outcome.written.iter().filter(|written| {
            !written.stays && (!written.state.is_live() || written.action == Action::Undo)
        });
        // What the team has read matters most.
        let mut removals: Vec<_> = removals.collect();
        removals.sort_by_key(|written| written.space != Space::Project);
        let url = removals.iter().find_map(|written| {
            self.remote(project.filter(|_| written.space == Space::Project))
                .ok()?
        })?;
        Some(if url.starts_with(crate::reports::SERVER_PREFIX) {
            report_line!(
                "if the earlier text was pushed, the server's history keeps it at {url}; if it is a secret, replace the secret"
            )
        } else if url
            .split_once("://")
            .is_some_and(|(scheme, _)| !GIT_SCHEMES.contains(&scheme))
        {
            format!("if the earlier text was pushed, the wiki's history keeps it at {url}")
        } else {
            report_line!(
                "if the earlier text was pushed, git history keeps it at {url}; `knowledge purge` takes it out"
            )
        })
    }
}
