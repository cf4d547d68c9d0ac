//! [`Session`]: what every front end on a user's machine calls.

use mnemo_entry::Drift;
use mnemo_entry::ProjectKey;
use mnemo_host::Task;
use mnemo_index::Row;
use mnemo_orchestrator::Found;
use mnemo_orchestrator::{Command, Effect, Memory, Outcome, Results, Search};

use crate::{Access, Asker, Error, Local, subagents};

/// One user's memory in one project, with all that their machine adds to a command: the guard
/// against a key that a sync has changed, the checkout's files, and the sync that follows a write.
#[derive(Debug)]
pub struct Session {
    local: Local,
    memory: Memory,
    asker: Asker,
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
        Ok(Session::new(
            self.clone(),
            self.memory(project, Access::Write)?,
            asker,
        ))
    }
}

impl Session {
    fn new(local: Local, memory: Memory, asker: Asker) -> Self {
        Self {
            memory: if asker == Asker::Chat {
                memory.for_agent()
            } else {
                memory
            },
            local,
            asker,
        }
    }

    /// See [`Memory::with_whole_desk`].
    pub fn with_whole_desk(self) -> Self {
        Self {
            memory: self.memory.with_whole_desk(),
            ..self
        }
    }

    pub(crate) fn with_memory(&self, memory: Memory) -> Self {
        Self::new(self.local.clone(), memory, self.asker)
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
        local.check_keys(memory, *asker, &command.unconfirmed_names())?;
        let agent = command.new_entry().and_then(|new| new.agent.clone());
        let paths = match &mut command {
            Command::Edit(_, edit) => edit.paths.as_mut(),
            other => other.new_entry().map(|new| &mut new.paths),
        };
        // Agents name files by their whole path, which means nothing on another machine.
        for glob in paths.into_iter().flatten() {
            *glob = glob.replace(
                &format!(
                    "{}{}",
                    local.checkout.worktree_top(),
                    std::path::MAIN_SEPARATOR
                ),
                "",
            );
        }
        let mut outcome = memory.run(command)?;
        let unknown =
            agent.and_then(|agent| subagents::warning(&local.host, &local.checkout, agent.trim()));
        outcome.warning = outcome.warning.or(unknown);
        if let Effect::Wrote(written) = &outcome.effect {
            local.note_written(memory, written.id);
        }
        for written in outcome.effect.written() {
            let key = written
                .key
                .as_ref()
                .map(ToString::to_string)
                .unwrap_or_default();
            if let Some(matter) = written.kept_personal {
                outcome.warning = Some(report_line!(
                    "it is about {matter}, so it is personal; a person can share it with {task}",
                    task = local.host.words(Task::Share(Some(&key)))
                ));
            } else if written.proposed {
                outcome.warning = Some(report_line!(
                    "it is a proposal: your own chats get it now, and the team's once another person has approved it with {task}",
                    task = local.host.words(Task::Review)
                ));
            }
        }
        if let Effect::Several(report) = &outcome.effect
            && !report
                .written
                .iter()
                .any(|written| written.proposed || written.rejected)
        {
            outcome.history_note = local.history_note(memory.project(), report);
        }
        local.after_write(memory.project());
        Ok(outcome)
    }

    /// Searches, and says of each hit where the code has moved on from it.
    pub fn search(&self, search: &Search) -> Result<Results, Error> {
        let mut results = self.memory.ask(search)?;
        self.local.flag(
            &self.memory,
            results.hits.iter_mut().map(|one| &mut one.hit.row),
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
        self.local.flag(&self.memory, &mut rows, Access::Write);
        self.local
            .count_use(self.memory.project(), rows.iter().map(|row| row.id), false);
        Ok(rows)
    }
}
