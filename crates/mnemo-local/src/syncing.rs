//! Runs the syncs of a project and of the personal space, one at a time for each.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use mnemo_connect::{Remote, Synced};
use mnemo_entry::{ProjectKey, Space, Timestamp};
use mnemo_host::fs::{FileLock, create_private_dir};
use mnemo_host::{Task, Wording};
use mnemo_orchestrator::Error;
use mnemo_orchestrator::import::Status;
use mnemo_sync::{Hold, Ledger, SyncReport};
use mnemo_wiki::WikiError;
use mnemo_wiki::{Gate, Review, WikiClient};

use crate::backend::BACKGROUND_TIMEOUT;
use crate::remotes::{held_removal, why_held};
use crate::{Access, Asker, Local, WikiId};

/// For each network call while a person waits.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(120);
pub(crate) const MOST_BACKGROUND_RUNS: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sending {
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
    /// The wiki's key, if it is a shared one. Its error is then only a line in `status`.
    pub shared: Option<ProjectKey>,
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
        let name = match &self.shared {
            Some(key) => format!("shared wiki {key}"),
            None => format!("{} wiki", self.space),
        };
        report_line!(
            "the {name} at {}: {pushed} pushed, {pulled} pulled, {merged} merged",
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
            .map(|held| held_removal(&self.wording, held))
            .collect();
        let held = held.iter().map(|held| {
            report_line!(
                "{} is not synced: {}",
                held.key
                    .as_ref()
                    .map_or("an entry".to_owned(), ToString::to_string),
                why_held(&self.wording, held, self.shared.as_ref())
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

/// Syncs the wikis with their remotes.
#[derive(Debug, Clone, Copy)]
pub struct Syncer<'a> {
    local: &'a Local,
}

impl Local {
    /// See [`Syncer`].
    pub fn syncer(&self) -> Syncer<'_> {
        Syncer { local: self }
    }
}

impl Syncer<'_> {
    /// Syncs the project, the personal space and the shared wikis, as far as they have a remote. It waits for a sync that is running.
    pub fn run(&self, project: Option<&ProjectKey>) -> Result<Vec<SpaceSync>, crate::Error> {
        self.run_sending(project, Sending::Changes)
    }

    /// Like [`run`](Self::run), and sends a mass removal that earlier syncs have held back.
    pub fn run_with_removals(
        &self,
        project: Option<&ProjectKey>,
    ) -> Result<Vec<SpaceSync>, crate::Error> {
        self.run_sending(project, Sending::WithRemovals)
    }

    fn run_sending(
        &self,
        project: Option<&ProjectKey>,
        sending: Sending,
    ) -> Result<Vec<SpaceSync>, crate::Error> {
        let sync = || {
            let mut synced = sync_all(self.local, project, sending)?;
            synced.extend(self.local.sync_shared_now(project, sending)?);
            Ok::<_, crate::Error>(synced)
        };
        let mut synced = sync()?;
        if self.local.finish_moves(project) {
            add_second_run(&mut synced, sync()?);
        }
        Ok(synced)
    }

    /// Like [`run`](Self::run) when nobody waits: it gives way to a running sync, and leaves its result for `status` and the brief.
    /// After a commit it also checks the entries against the code.
    pub fn run_in_background(&self, project: Option<&ProjectKey>) -> Result<(), crate::Error> {
        self.local.background().finish_indexing(project)?;
        let is_sent = self.sync_in_background(project)?;
        if self.local.follow_merges(project, is_sent) {
            self.sync_in_background(project)?;
        }
        self.local.sync_shared_in_background(project)?;
        if self.local.finish_moves(project) {
            self.sync_in_background(project)?;
            self.local.sync_shared_in_background(project)?;
        }
        if project.is_some() && self.local.is_check_due() {
            self.local
                .check_all(&self.local.memory(project, Access::Write)?)?;
        }
        Ok(())
    }

    /// Gives whether the remotes have all that this machine had for them.
    fn sync_in_background(&self, project: Option<&ProjectKey>) -> Result<bool, crate::Error> {
        let mut is_sent = true;
        for (wiki_id, url) in self.local.remotes().of_layers(project)? {
            for _ in 0..MOST_BACKGROUND_RUNS {
                let synced = sync_space(
                    self.local,
                    wiki_id,
                    url.clone(),
                    Duration::from_millis(50),
                    BACKGROUND_TIMEOUT,
                    Sending::Changes,
                );
                is_sent &= synced.error.is_none();
                if synced.report.pulled > 0 || !synced.report.purges.is_empty() {
                    self.local.memory(project, Access::Write)?.refresh()?;
                }
                // A writer that found the lock taken relies on this second look.
                let waiting = self
                    .local
                    .remotes()
                    .sharing(project)?
                    .iter()
                    .any(|sharing| sharing.space == synced.space && sharing.unpushed.untried > 0);
                if synced.error.is_some()
                    || !(waiting
                        || wiki_id
                            .project()
                            .is_some_and(|project| self.local.reports().any_queued(project)))
                {
                    break;
                }
            }
        }
        Ok(is_sent)
    }
}

fn sync_all(
    local: &Local,
    project: Option<&ProjectKey>,
    sending: Sending,
) -> Result<Vec<SpaceSync>, crate::Error> {
    let mut synced = sync_once(local, project, sending)?;
    let is_sent = synced.iter().all(|space| space.error.is_none());
    if local.follow_merges(project, is_sent) && is_sent {
        add_second_run(&mut synced, sync_once(local, project, sending)?);
    }
    Ok(synced)
}

fn add_second_run(synced: &mut [SpaceSync], second: Vec<SpaceSync>) {
    for again in second {
        let is_same = |it: &&mut SpaceSync| (it.space, &it.shared) == (again.space, &again.shared);
        let Some(space) = synced.iter_mut().find(is_same) else {
            continue;
        };
        let (report, more) = (&mut space.report, again.report);
        report.pushed += more.pushed;
        report.pulled += more.pulled;
        report.merged += more.merged;
        report.conflicts.extend(more.conflicts);
        report.rekeyed.extend(more.rekeyed);
        (report.held, space.error) = (more.held, again.error);
    }
}

fn sync_once(
    local: &Local,
    project: Option<&ProjectKey>,
    sending: Sending,
) -> Result<Vec<SpaceSync>, crate::Error> {
    let shared = local.remotes().of_layers(project)?.into_iter();
    let synced: Vec<_> = shared
        .map(|(wiki_id, url)| sync_space(local, wiki_id, url, 2 * TIMEOUT, TIMEOUT, sending))
        .collect();
    for space in &synced {
        local
            .key_guard()
            .note_told(project, Asker::Command, &space.report.rekeyed)?;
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
    wiki_id: WikiId<'_>,
    wait: Duration,
) -> Result<FileLock, WikiError> {
    let remote = local.remotes().folder(wiki_id);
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

pub(crate) fn sync_space(
    local: &Local,
    wiki_id: WikiId<'_>,
    url: String,
    wait: Duration,
    timeout: Duration,
    sending: Sending,
) -> SpaceSync {
    let mut synced = SpaceSync {
        space: wiki_id.space(),
        shared: None,
        url,
        report: SyncReport::default(),
        error: None,
        wording: local.host.wording().clone(),
        crowding: None,
    };
    synced.error = lock(local, wiki_id, wait)
        .map_err(Error::from)
        .and_then(|_lock| sync_locked(local, wiki_id, timeout, sending, &mut synced))
        .err();
    synced
}

/// Fills in `synced` as it goes, so that a failed sync still reports which entries are held.
fn sync_locked(
    local: &Local,
    wiki_id: WikiId<'_>,
    timeout: Duration,
    sending: Sending,
    synced: &mut SpaceSync,
) -> Result<(), Error> {
    let (url, push) = (&synced.url, sending != Sending::Nothing);
    let parsed = local.backends.parse(url, local.host().cwd())?;
    let target = parsed.target(local, wiki_id.project(), timeout);
    let remote = parsed
        .backend
        .open(&target)
        .and_then(|remote| match wiki_id {
            WikiId::Project(project) if push => {
                under_review(parsed.backend, &target, project, remote.into())
            }
            _ => Ok(remote.into()),
        });
    let folder = local.remotes().ledger_dir(wiki_id);
    let mut ledger = Ledger::load(&folder, url)?;
    if sending == Sending::WithRemovals {
        ledger.confirm_removals();
    }
    let now = Timestamp::from_millis(local.host().clock().now_millis());
    let exchange = if push {
        mnemo_sync::sync
    } else {
        mnemo_sync::pull
    };
    let wiki = local.wiki(wiki_id, Access::Write);
    let done = remote
        .inspect_err(|error| ledger.failed(error, now))
        .and_then(|remote| exchange(&wiki, &*remote, &mut ledger, &local.known_user(), now));
    synced.report.held.clone_from(&ledger.outbox().held);
    synced.crowding = parsed.backend.crowding(url, ledger.entries());
    let finished = local.finish_purges(wiki_id, ledger.purges());
    let saved = ledger.save(&folder, url);
    synced.report = done?;
    saved?;
    finished.map_err(|error| {
        error.as_refusal(format!("a cache may still have a purged text: {error}"))
    })?;
    if push {
        parsed.backend.after_push(&target)?;
    }
    Ok(())
}

/// The remote to push to. Unless it checks writes itself, a gate before it turns changes into proposals.
fn under_review(
    backend: &dyn crate::Backend,
    target: &crate::Target<'_>,
    project: &ProjectKey,
    remote: Arc<dyn WikiClient>,
) -> Result<Arc<dyn WikiClient>, WikiError> {
    let local = target.local;
    let review = local.reviews().level(project);
    let is_checked = match review {
        Review::Off => local.remotes().account(project).is_some(),
        _ => backend.enforce_review(target, review)?,
    };
    if is_checked {
        return Ok(remote);
    }
    local.reviews().raise_level(project)?;
    Ok(Arc::new(Gate::for_pushes(
        remote,
        review,
        local.known_user(),
    )))
}

/// This machine's remotes, for the steps of `connect`.
#[derive(Debug)]
pub(crate) struct ConnectSync {
    pub(crate) local: Local,
    pub(crate) project: ProjectKey,
}

impl Remote for ConnectSync {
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
            synced.error = Some(error.as_refusal(error.to_string()));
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
