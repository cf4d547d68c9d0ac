//! Which wikis on this machine have a remote, and what waits to go there. Nothing here uses the network.

mod shared;

use std::time::Duration;

use camino::Utf8PathBuf;
use mnemo_entry::{Author, EntryId, ProjectKey, Space, Timestamp};
use mnemo_host::{Task, Wording};
use mnemo_orchestrator::Outcome;
use mnemo_settings::{JsonFile, SETTINGS_LIMIT};
use mnemo_sync::{Held, Hold, Outbox, Unpushed};
use mnemo_wiki::{Action, Version, WikiError};
use serde::{Deserialize, Serialize};

pub use self::shared::SharedStatus;
use crate::data_dir::RemoteDir;
use crate::{Access, Declaration, Error, Local, WikiId, json};

/// How the URL of a mnemo server begins. Other remotes take no reports.
pub(crate) const SERVER_PREFIX: &str = "mnemo+";
const GIT_SCHEMES: [&str; 7] = ["https", "http", "ssh", "git", "file", "git+ssh", "ssh+git"];

/// The user's own word on where a project's wiki lives. One key is one wiki on a machine.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Recorded {
    pub(crate) url: String,
    /// On a server, the author is the account.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) account: Option<Author>,
    /// Whether a checkout has read it as a shared wiki, so that other projects' indexes may have its text.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_shared: bool,
    /// Whether its remote has stopped letting this user read. It is then no layer of any project.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_refused: bool,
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

/// Why an entry is held and, for a private matter, what its owner can do. `other` is its wiki, if that is not the checkout's.
pub(crate) fn why_held(wording: &Wording, held: &Held, other: Option<&ProjectKey>) -> String {
    let Some(key) = held.key.as_ref().filter(|_| held.hold == Hold::Private) else {
        return held.reason.clone();
    };
    let key = key.to_string();
    let share = other.map_or(Task::Share(Some(&key)), |wiki| {
        Task::ShareIn(&key, wiki.as_str())
    });
    report_line!(
        "{}, so that text stays on this machine; take it out, or share it with {task}; {other} takes the whole entry from the team",
        held.reason,
        task = wording.of(share),
        other = wording.of(Task::MakePersonal(&key))
    )
}

/// The remotes of the wikis on this machine.
#[derive(Debug, Clone, Copy)]
pub struct Remotes<'a> {
    local: &'a Local,
}

impl Local {
    /// See [`Remotes`].
    pub fn remotes(&self) -> Remotes<'_> {
        Remotes { local: self }
    }

    /// Records a wiki's remote.
    pub fn set_remote(
        &mut self,
        wiki_id: WikiId<'_>,
        url: &str,
        account: Option<Author>,
    ) -> Result<(), Error> {
        self.record_profile()?;
        self.remotes().record(wiki_id, url, account)?;
        if wiki_id != WikiId::Desk {
            return Ok(());
        }
        let mut file = JsonFile::load(self.config_path(), SETTINGS_LIMIT)?;
        file.set(&self.personal_wiki_key(), url)?;
        file.save()?;
        self.config.personal_wiki = Some(url.to_owned());
        Ok(())
    }
}

impl Remotes<'_> {
    /// The URL of a wiki's remote.
    pub(crate) fn url(&self, wiki_id: WikiId<'_>) -> Result<Option<String>, Error> {
        match wiki_id {
            WikiId::Desk => Ok(self.local.config.personal_wiki.clone()),
            WikiId::Project(_) => Ok(self.recorded(wiki_id)?.map(|recorded| recorded.url)),
        }
    }

    /// Who the user is on the project's server, if it is on one.
    pub(crate) fn account(&self, project: &ProjectKey) -> Option<Author> {
        self.recorded(WikiId::Project(project)).ok()??.account
    }

    /// The account whose personal space at `url` this machine's is. The first one that asks becomes it.
    pub fn personal_account(&self, url: &str, asking: Author) -> Result<Author, Error> {
        let known = self
            .recorded(WikiId::Desk)?
            .filter(|recorded| recorded.url == url);
        match known.and_then(|recorded| recorded.account) {
            Some(account) => Ok(account),
            None => self
                .record(WikiId::Desk, url, Some(asking.clone()))
                .map(|()| asking),
        }
    }

    pub(crate) fn record(
        &self,
        wiki_id: WikiId<'_>,
        url: &str,
        account: Option<Author>,
    ) -> Result<(), Error> {
        let mut recorded = self.recorded(wiki_id).ok().flatten().unwrap_or_default();
        (recorded.url, recorded.account) = (url.to_owned(), account);
        json::write(&self.folder(wiki_id).address(), &recorded)
    }

    /// Records that a wiki is read as a shared one and, if that is known, whether its remote refuses this user.
    pub(crate) fn mark_shared(
        &self,
        key: &ProjectKey,
        is_refused: Option<bool>,
    ) -> Result<(), Error> {
        let wiki_id = WikiId::Project(key);
        self.recorded(wiki_id)?.map_or(Ok(()), |mut recorded| {
            recorded.is_shared = true;
            recorded.is_refused = is_refused.unwrap_or(recorded.is_refused);
            json::write(&self.folder(wiki_id).address(), &recorded)
        })
    }

    pub(crate) fn recorded(&self, wiki_id: WikiId<'_>) -> Result<Option<Recorded>, Error> {
        json::read_own(
            &self.folder(wiki_id).address(),
            &json::redo(&self.local.host, Task::Join(None)),
        )
    }

    /// Every project on this machine that has a remote, with its URL.
    pub fn of_projects(&self) -> Result<Vec<(ProjectKey, String)>, Error> {
        let folders = self
            .local
            .data()
            .remotes()
            .read_dir_utf8()
            .into_iter()
            .flatten()
            .flatten();
        let projects = folders.filter_map(|folder| folder.file_name().parse::<ProjectKey>().ok());
        projects
            .filter_map(|project| {
                self.url(WikiId::Project(&project))
                    .map(|url| Some((project, url?)))
                    .transpose()
            })
            .collect()
    }

    /// An entry's history on a wiki's remote. Empty without a remote.
    pub(crate) fn history(
        &self,
        wiki_id: WikiId<'_>,
        id: EntryId,
    ) -> Result<Vec<Version>, WikiError> {
        let unusable = |error: &dyn std::fmt::Display| WikiError::Invalid {
            place: self.folder(wiki_id).root().to_string(),
            reason: error.to_string(),
        };
        let Some(url) = self.url(wiki_id).map_err(|error| unusable(&error))? else {
            return Ok(Vec::new());
        };
        let parsed = self
            .local
            .backends
            .parse(&url, self.local.host().cwd())
            .map_err(|error| unusable(&error))?;
        let remote = parsed.open(
            self.local,
            wiki_id.project(),
            crate::backend::BACKGROUND_TIMEOUT,
        )?;
        // A mirror answers without the network, unless it was thrown away.
        match remote.history(id)? {
            history if history.is_empty() => remote.refresh().and_then(|_| remote.history(id)),
            history => Ok(history),
        }
    }

    /// Puts the project's URL into `.mnemo.json`, for teammates. Gives the file if it changed.
    pub(crate) fn declare(
        &self,
        project: &ProjectKey,
        url: &str,
    ) -> Result<Option<Utf8PathBuf>, Error> {
        Declaration::write(
            &self.local.checkout,
            &[("project", project.as_str()), ("wiki", url)],
            false,
        )
    }

    /// The folder for a space's sync lock and its copy of the remote.
    pub(crate) fn folder(&self, wiki_id: WikiId<'_>) -> RemoteDir {
        self.local.data().remote(&match wiki_id {
            WikiId::Project(project) => project.to_string(),
            WikiId::Desk => self.local.cache_name(None),
        })
    }

    /// The folder of a space's sync ledger. It is inside the wiki, so that the two are backed up and moved together.
    pub(crate) fn ledger_dir(&self, wiki_id: WikiId<'_>) -> Utf8PathBuf {
        self.local
            .wiki(wiki_id, Access::Untouched)
            .root()
            .join(mnemo_wiki_folder::STATE_DIR)
    }

    /// The project and the personal space, as far as they have a remote.
    pub(crate) fn of_layers<'a>(
        &self,
        project: Option<&'a ProjectKey>,
    ) -> Result<Vec<(WikiId<'a>, String)>, Error> {
        let with_url = |wiki_id| Ok(self.url(wiki_id)?.map(|url| (wiki_id, url)));
        (project
            .map(WikiId::Project)
            .into_iter()
            .chain([WikiId::Desk]))
        .map(with_url)
        .filter_map(Result::transpose)
        .collect()
    }

    /// How the project and the personal space stand with their remotes.
    pub fn sharing(&self, project: Option<&ProjectKey>) -> Result<Vec<Sharing>, Error> {
        let shared = self.of_layers(project)?.into_iter();
        shared
            .map(|(wiki_id, url)| Ok(self.sharing_of(wiki_id, url)?))
            .collect()
    }

    pub(crate) fn sharing_of(
        &self,
        wiki_id: WikiId<'_>,
        url: String,
    ) -> Result<Sharing, mnemo_orchestrator::Error> {
        let outbox = Outbox::load(&self.ledger_dir(wiki_id), &url)?;
        let wiki = self.local.wiki(wiki_id, Access::Untouched);
        let mut unpushed = outbox.unpushed(&wiki.with_wait(Duration::from_millis(500)))?;
        let first = |hold| outbox.held.iter().find(|held| held.hold == hold);
        if let Some(held) = first(Hold::Removal) {
            unpushed.reason = Some(held_removal(self.local.host.wording(), held));
        } else if let Some(held) = first(Hold::Private)
            && let (Some(key), None) = (&held.key, &outbox.failure)
        {
            let own = self.local.connected();
            let other = wiki_id
                .project()
                .filter(|it| own.is_some_and(|own| own != *it));
            unpushed.reason = Some(format!(
                "{key}: {}",
                why_held(self.local.host.wording(), held, other)
            ));
        }
        Ok(Sharing {
            space: wiki_id.space(),
            url,
            unpushed,
            held: outbox.held,
            synced: outbox.synced,
            failure: outbox.failure,
            failures: outbox.failures,
        })
    }

    /// What to tell someone whose command has taken text out of a space that has a remote.
    pub(crate) fn history_note(
        &self,
        project: Option<&ProjectKey>,
        outcome: &Outcome,
    ) -> Option<String> {
        let removals = outcome.written.iter().filter(|written| {
            !written.stays && (!written.state.is_live() || written.action == Action::Undo)
        });
        // What the team has read matters most.
        let mut removals: Vec<_> = removals.collect();
        removals.sort_by_key(|written| written.space != Space::Project);
        let (written, url) = removals.iter().find_map(|written| {
            let project = project.filter(|_| written.space == Space::Project);
            let url = self.url(WikiId::of(written.shared.as_ref().or(project)));
            Some((written, url.ok()??))
        })?;
        let wiki = match (&written.shared, written.space) {
            (Some(key), _) => format!(" --project {key}"),
            (None, Space::Personal) => " --space personal".to_owned(),
            (None, Space::Project) => String::new(),
        };
        Some(if url.starts_with(SERVER_PREFIX) {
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
                "if the earlier text was pushed, git history keeps it at {url}; `{program} purge{wiki} < FILE` takes out the text in FILE",
                program = self.local.host().program()
            )
        })
    }
}
