//! [`Session`]: what every front end on a user's machine calls.

mod moves;
mod rule_changes;

use camino::Utf8Path;
use mnemo_entry::Drift;
use mnemo_entry::ProjectKey;
use mnemo_index::Row;
use mnemo_orchestrator::Found;
use mnemo_orchestrator::{Command, Memory, Outcome, OutcomeKind, Remark, Results, Search, Setup};

pub use self::rule_changes::RuleChange;
use self::rule_changes::RulesBefore;
use crate::repositories::from_working_folder;
use crate::{Access, Asker, Error, Local, subagents};

/// One user's memory in one project, with all that their machine adds to a command: the guard
/// against a key that a sync has changed, the checkout's files, and the sync that follows a write.
#[derive(Debug)]
pub struct Session {
    local: Local,
    memory: Memory,
    pub(crate) asker: Asker,
}

impl Local {
    /// The session of this checkout's project, or of the desk alone if it has none.
    ///
    /// A chat has a project only once the user has connected the checkout. A `.mnemo.json` arrives
    /// with any clone, and must not open a team's wiki to an agent that works in a stranger's code.
    pub fn session(&self, asker: Asker) -> Result<Session, Error> {
        let project = match asker {
            Asker::Command => self.project()?,
            Asker::Chat => self.connected().cloned(),
        };
        self.session_in(project.as_ref(), asker)
    }

    /// The session of this project, or of the desk alone.
    pub fn session_in(&self, project: Option<&ProjectKey>, asker: Asker) -> Result<Session, Error> {
        let session = self.session_from(self.setup(project, Access::Write)?, asker)?;
        session.follow_merges();
        Ok(session)
    }

    /// The session of a [`setup`](Self::setup) that the caller has changed.
    pub fn session_from(&self, mut setup: Setup, asker: Asker) -> Result<Session, Error> {
        setup.for_agent |= asker == Asker::Chat;
        Ok(Session {
            local: self.clone(),
            memory: Memory::new(setup)?,
            asker,
        })
    }
}

impl Session {
    /// The same session, with this receipt for the next command's writes.
    pub(crate) fn with_receipt(&self, receipt: mnemo_wiki::Receipt) -> Result<Self, Error> {
        let mut setup = self.local.setup(self.memory.project(), Access::Write)?;
        setup.receipt = Some(receipt);
        self.local.session_from(setup, self.asker)
    }

    /// The user's set-up.
    pub fn local(&self) -> &Local {
        &self.local
    }

    /// The memory, to read from. A write that does not go through [`run`](Self::run) starts no sync.
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// Carries a command out, and starts the sync.
    pub fn run(&self, mut command: Command) -> Result<Outcome, Error> {
        let Self {
            local,
            memory,
            asker,
        } = self;
        local
            .key_guard()
            .check(memory, *asker, &command.unconfirmed_names())?;
        let agent = command.new_entry().and_then(|new| new.agent.clone());
        let paths = match &mut command {
            Command::Edit(_, edit) => edit.paths.as_mut(),
            other => other.new_entry().map(|new| &mut new.paths),
        };
        for globs in paths.into_iter().flatten() {
            *globs = from_the_top(local, globs);
        }
        let rules = RulesBefore::of(memory);
        let mut outcome = memory.run(command)?;
        rules.record_changes(local, memory, &outcome);
        moves::follow(local, memory.project(), &outcome);
        let unknown =
            agent.and_then(|agent| subagents::warning(&local.host, &local.checkout, agent.trim()));
        outcome.remarks.extend(unknown.map(Remark::Other));
        if let (OutcomeKind::Wrote, [written]) = (&outcome.kind, &outcome.written[..]) {
            local.note_written(memory, written.id);
        }
        if outcome.kind == OutcomeKind::Several
            && !outcome
                .written
                .iter()
                .any(|written| written.proposed || written.rejected || written.branch.is_some())
            && let Some(note) = local.remotes().history_note(memory.project(), &outcome)
        {
            outcome.note_history(note);
        }
        local.background().after_write(memory.project());
        Ok(outcome)
    }

    /// The older pages that were put back and replaced, and that this kind of asker has not been told of.
    pub fn take_replaced_pages(&self) -> Vec<mnemo_wiki::Notice> {
        let layers = self.local.layers(self.memory.project()).into_iter();
        let wikis = layers.map(|wiki_id| self.local.wiki(wiki_id, Access::Write));
        wikis
            .flat_map(|wiki| wiki.take_replaced_pages(self.asker == Asker::Chat))
            .collect()
    }

    /// Searches, and says of each hit where the code has moved on from it.
    pub fn search(&self, search: &Search) -> Result<Results, Error> {
        let mut results = self.memory.ask(search)?;
        self.local.flag(
            &self.memory,
            (results.hits.iter_mut().map(|one| &mut one.hit.row))
                .filter(|row| row.branches.only_on.is_none()),
            Access::Write,
        );
        for one in &mut results.hits {
            one.gone_files = one
                .hit
                .row
                .drift
                .iter()
                .filter_map(Drift::path)
                .map(str::to_owned)
                .collect();
        }
        Ok(results)
    }

    /// The rows of entries that are being read, each with where the code has moved on from it. They count as used.
    pub fn reading<'a>(
        &self,
        entries: impl IntoIterator<Item = &'a Found>,
    ) -> Result<Vec<Row>, Error> {
        let rows = entries
            .into_iter()
            .map(|found| self.memory.row(found.space, found.entry().id));
        let mut rows = rows.collect::<Result<Vec<Row>, _>>()?;
        let here = rows.iter_mut().filter(|row| row.branches.only_on.is_none());
        self.local.flag(&self.memory, here, Access::Write);
        self.local
            .count_use(self.memory.project(), rows.iter().map(|row| row.id), false);
        Ok(rows)
    }
}

/// Agents name files by their whole path, which means nothing on another machine. What is left absolute lies outside the checkout.
fn from_the_top(local: &Local, globs: &str) -> String {
    let checkout = &local.checkout;
    let mut tops = checkout.other_worktrees();
    tops.extend([checkout.worktree_top(), checkout.root()].map(ToOwned::to_owned));
    tops.sort_by_key(|top| std::cmp::Reverse(top.as_str().len()));
    let relative = |glob: &str| {
        let whole = from_working_folder(local, glob);
        let path = whole.as_deref().unwrap_or(Utf8Path::new(glob.trim()));
        // The checkout may have been entered through a link.
        let mut starts = path.ancestors().filter(|_| path.is_absolute());
        let top = starts.find(|start| {
            start
                .canonicalize_utf8()
                .is_ok_and(|real| tops.contains(&real))
        });
        if let Some(below) = top.and_then(|top| path.strip_prefix(top).ok()) {
            return below.to_string();
        }
        // As in `.gitignore`, a leading slash may stand for the top of the checkout.
        let anchored = glob.trim().strip_prefix('/').filter(|rest| {
            let first = rest.split_once('/').map(|(first, _)| first);
            first.is_some_and(|first| {
                !Utf8Path::new("/").join(first).exists()
                    && checkout.worktree_top().join(first).exists()
            })
        });
        anchored.unwrap_or(glob).to_owned()
    };
    Vec::from_iter(globs.split(',').map(relative)).join(",")
}
