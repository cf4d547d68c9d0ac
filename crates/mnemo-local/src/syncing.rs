//! Runs the syncs of a project and of the personal space, one at a time for each.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use mnemo_connect::{Remote, Synced};
use mnemo_entry::{EntryId, ProjectKey, Space, Timestamp};
use mnemo_host::fs::{FileLock, create_private_dir};
use mnemo_host::{Task, Wording};
use mnemo_orchestrator::Error;
use mnemo_orchestrator::import::Status;
use mnemo_sync::{Held, Hold, Ledger, SyncReport};
use mnemo_wiki::{Gate, Review, WikiClient};
use mnemo_wiki::{Version, WikiError};

use crate::{Access, Asker, Local};

/// For each network call, when a person is waiting and when nobody is.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(120);
const BACKGROUND_TIMEOUT: Duration = Duration::from_secs(45);
const MOST_BACKGROUND_RUNS: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sending {
    Nothing,
    Changes,
    WithRemovals,
}

/// The sync of one space.
#[derive(Debug)]
#[non_exhaustive]
pub struct SpaceSync {
    /// The space.
    pub space: Space,
    /// Its remote.
    pub url: String,
    /// What it did. After an error, only which entries are held.
    pub report: SyncReport,
    /// What stopped it, if anything did.
    pub error: Option<Error>,
    wording: Wording,
    crowding: Option<String>,
}

impl SpaceSync {
    /// Whether the remote now has everything that this machine had for it.
    pub fn is_sent(&self) -> bool {
        self.error.is_none() && self.report.held.iter().all(|held| !held.hold.is_failure())
    }

    /// What it did, in a sentence.
    pub fn summary(&self) -> String {
        let SyncReport {
            pushed,
            pulled,
            merged,
            ..
        } = self.report;
        report_line!(
            "the {} wiki at {}: {pushed} pushed, {pulled} pulled, {merged} merged",
            self.space,
            self.url
        )
    }

    /// What a person should look at.
    pub fn warnings(&self) -> Vec<String> {
        let report = &self.report;
        let conflicts = report.conflicts.iter().map(|key| {
            report_line!(
                "{key} was edited here and elsewhere, and both versions are kept; {task} shows them",
                task = self.wording.of(Task::ListConflicts)
            )
        });
        let rekeyed = report
            .rekeyed
            .iter()
            .map(|(old, new)| report_line!("your {old} is {new} now, since a teammate took that key first; its links and receipts still hold"));
        let held = report.held.iter().filter(|_| self.error.is_none());
        let (removals, held): (Vec<_>, Vec<_>) = held.partition(|held| held.hold == Hold::Removal);
        let removals: BTreeSet<String> = removals
            .iter()
            .map(|held| crate::sharing::held_removal(&self.wording, held))
            .collect();
        let held = held.iter().map(|held| {
            report_line!(
                "{} is not synced: {}",
                held.key
                    .as_ref()
                    .map_or("an entry".to_owned(), ToString::to_string),
                why_held(&self.wording, held)
            )
        });
        conflicts
            .chain(rekeyed)
            .chain(removals)
            .chain(held)
            .chain(report.notices.iter().map(ToString::to_string))
            .chain(self.crowding.clone())
            .collect()
    }
}

/// Why an entry is held and, for a private matter, what its owner can do.
pub(crate) fn why_held(wording: &Wording, held: &Held) -> String {
    let Some(key) = held.key.as_ref().filter(|_| held.hold == Hold::Private) else {
        return held.reason.clone();
    };
    let key = key.to_string();
    report_line!(
        "{}, so that text stays on this machine; take it out, or share it with {task}; {other} takes the whole entry from the team",
        held.reason,
        task = wording.of(Task::Share(Some(&key))),
        other = wording.of(Task::MakePersonal(&key))
    )
}

impl Local {
    /// Syncs the project and the personal space, as far as they have a remote. It waits for a sync that is running.
    pub fn sync(&self, project: Option<&ProjectKey>) -> Result<Vec<SpaceSync>, crate::Error> {
        sync_all(self, project, Sending::Changes)
    }

    /// Like [`sync`](Self::sync), and sends a mass removal that earlier syncs have held back.
    pub fn sync_with_removals(
        &self,
        project: Option<&ProjectKey>,
    ) -> Result<Vec<SpaceSync>, crate::Error> {
        sync_all(self, project, Sending::WithRemovals)
    }

    /// An entry's history on the remote of a project, or of the personal space. Empty without a remote.
    pub(crate) fn remote_history(
        &self,
        project: Option<&ProjectKey>,
        id: EntryId,
    ) -> Result<Vec<Version>, WikiError> {
        let unusable = |error: &dyn std::fmt::Display| WikiError::Invalid {
            place: self.remote_dir(project).root().to_string(),
            reason: error.to_string(),
        };
        let Some(url) = self.remote(project).map_err(|error| unusable(&error))? else {
            return Ok(Vec::new());
        };
        let parsed = self
            .backends
            .parse(&url, self.host().cwd())
            .map_err(|error| unusable(&error))?;
        let remote = parsed.open(self, project, BACKGROUND_TIMEOUT)?;
        // A mirror answers without the network, unless it was thrown away.
        match remote.history(id)? {
            history if history.is_empty() => remote.refresh().and_then(|_| remote.history(id)),
            history => Ok(history),
        }
    }

    /// Like [`sync`](Self::sync) when nobody waits: it gives way to a running sync, and leaves its result for `status` and the brief.
    /// After a commit it also checks the entries against the code.
    pub fn sync_in_background(&self, project: Option<&ProjectKey>) -> Result<(), crate::Error> {
        self.finish_indexing(project)?;
        for (space, url) in self.shared(project)? {
            for _ in 0..MOST_BACKGROUND_RUNS {
                let synced = sync_space(
                    self,
                    space,
                    url.clone(),
                    Duration::from_millis(50),
                    BACKGROUND_TIMEOUT,
                    Sending::Changes,
                );
                if synced.report.pulled > 0 || !synced.report.purges.is_empty() {
                    self.memory(project, Access::Write)?.refresh()?;
                }
                // A writer that found the lock taken relies on this second look.
                let waiting = self
                    .sharing(project)?
                    .iter()
                    .any(|sharing| sharing.space == synced.space && sharing.unpushed.untried > 0);
                if synced.error.is_some()
                    || !(waiting || space.is_some_and(|project| self.has_reports(project)))
                {
                    break;
                }
            }
        }
        if project.is_some() && self.is_check_due() {
            self.check_all(&self.memory(project, Access::Write)?)?;
        }
        Ok(())
    }
}

fn sync_all(
    local: &Local,
    project: Option<&ProjectKey>,
    sending: Sending,
) -> Result<Vec<SpaceSync>, crate::Error> {
    let shared = local.shared(project)?.into_iter();
    let synced: Vec<_> = shared
        .map(|(space, url)| sync_space(local, space, url, 2 * TIMEOUT, TIMEOUT, sending))
        .collect();
    for space in &synced {
        local.note_keys_told(project, Asker::Command, &space.report.rekeyed)?;
    }
    // The next prompt should not have to index what came in.
    if synced
        .iter()
        .any(|space| space.report.pulled > 0 || !space.report.purges.is_empty())
    {
        local.memory(project, Access::Write)?.refresh()?;
    }
    Ok(synced)
}

/// The right to sync a space, and to use its copy of the remote.
pub(crate) fn lock(
    local: &Local,
    project: Option<&ProjectKey>,
    wait: Duration,
) -> Result<FileLock, WikiError> {
    let remote = local.remote_dir(project);
    let folder = remote.root();
    create_private_dir(folder)
        .and_then(|()| FileLock::exclusive(remote.lock(), wait))
        .map_err(|error| match error.kind() {
            ErrorKind::TimedOut => WikiError::Busy {
                place: folder.to_string(),
            },
            _ => WikiError::io(folder)(error),
        })
}

fn sync_space(
    local: &Local,
    project: Option<&ProjectKey>,
    url: String,
    wait: Duration,
    timeout: Duration,
    sending: Sending,
) -> SpaceSync {
    let push = sending != Sending::Nothing;
    let (mut report, mut crowding) = (SyncReport::default(), None);
    let mut run = || -> Result<(), Error> {
        let _lock = lock(local, project, wait)?;
        let parsed = local.backends.parse(&url, local.host().cwd())?;
        let review = project.map_or(Review::Off, |project| local.review(project));
        let remote = parsed.open(local, project, timeout).and_then(|remote| {
            let remote: Arc<dyn WikiClient> = remote.into();
            let Some(key) = project.filter(|_| push) else {
                return Ok(remote);
            };
            let target = parsed.target(local, project, timeout);
            let is_checked = match review {
                Review::Off => local.account(key).is_some(),
                _ => parsed.backend.enforce_review(&target, review)?,
            };
            if is_checked {
                return Ok(remote);
            }
            local.raise_review(key)?;
            Ok(Arc::new(Gate::for_pushes(
                remote,
                review,
                local.known_user(),
            )))
        });
        let folder = local.ledger_dir(project);
        let mut ledger = Ledger::load(&folder, &url)?;
        if sending == Sending::WithRemovals {
            ledger.confirm_removals();
        }
        let now = Timestamp::from_millis(local.host().clock().now_millis());
        let level = if push {
            mnemo_sync::sync
        } else {
            mnemo_sync::pull
        };
        let done = match remote {
            Ok(remote) => level(
                &local.wiki(project, Access::Write),
                &*remote,
                &mut ledger,
                &local.known_user(),
                now,
            ),
            Err(error) => {
                ledger.failed(&error, now);
                Err(error)
            }
        };
        report.held.clone_from(&ledger.outbox().held);
        crowding = parsed.backend.crowding(&url, ledger.entries());
        let finished = local.finish_purges(project, ledger.purges());
        let saved = ledger.save(&folder, &url);
        report = done?;
        saved?;
        finished.map_err(|error| {
            Error::refused(
                format!("a cache may still have a purged text: {error}"),
                error.hint().unwrap_or_default(),
            )
        })?;
        if push {
            parsed
                .backend
                .after_push(&parsed.target(local, project, timeout))?;
        }
        Ok(())
    };
    let error = run().err();
    SpaceSync {
        space: if project.is_some() {
            Space::Project
        } else {
            Space::Personal
        },
        url,
        report,
        error,
        wording: local.host.wording().clone(),
        crowding,
    }
}

/// This machine's remotes, for the steps of `connect`.
#[derive(Debug)]
pub(crate) struct Remotes {
    pub(crate) local: Local,
    pub(crate) project: ProjectKey,
}

impl Remote for Remotes {
    fn sync(&self, push: bool) -> Synced {
        let mut synced = Synced::default();
        // Without back ends the import still runs. Only the push fails, which keeps the folder in place.
        if !push && self.local.backends.is_empty() {
            return synced;
        }
        let sending = if push {
            Sending::Changes
        } else {
            Sending::Nothing
        };
        let spaces = sync_all(&self.local, Some(&self.project), sending).unwrap_or_else(|error| {
            synced.error = Some(Error::refused(
                error.to_string(),
                error.hint().unwrap_or_default(),
            ));
            Vec::new()
        });
        synced.detail = spaces
            .iter()
            .map(SpaceSync::summary)
            .collect::<Vec<_>>()
            .join("; ");
        for mut space in spaces {
            space.report.held.retain(|_| push);
            synced.changed |= space.report.pushed + space.report.pulled > 0;
            synced.warnings.extend(space.warnings());
            for held in space
                .report
                .held
                .into_iter()
                .filter(|held| held.hold.is_failure())
            {
                let denied = matches!(space.error, Some(Error::Wiki(WikiError::Denied { .. })));
                synced.unsent.insert(
                    held.id,
                    (
                        if held.hold == Hold::Refused || denied {
                            Status::Refused
                        } else {
                            Status::Failed
                        },
                        held.reason,
                    ),
                );
            }
            synced.error = synced.error.or(space.error);
        }
        synced
    }
}
