//! Sets up the agents other than Claude Code.
//!
//! Their hooks and tools go into the user's own settings, where they hold in every worktree and no
//! teammate pulls them. The hooks act only in connected checkouts.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use mnemo_adapters::{Agent, Launch, Patch};
use mnemo_connect::{Programs, Request, Step, StepName, StepStatus};
use mnemo_host::Task;
use mnemo_host::fs::{FileLock, create_private_dir, resolve};
use serde::{Deserialize, Serialize};

use crate::binding::Binding;
use crate::{Error, Local, json};

/// `agents.json`: what has been set up on this machine, by the agent's name.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    agents: BTreeMap<String, SetUp>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct SetUp {
    launch: Launch,
    /// The bindings of the checkouts that chose it.
    bindings: BTreeSet<Utf8PathBuf>,
    /// The files that were not there before.
    made: BTreeSet<Utf8PathBuf>,
    /// The files in which the user had entered the server themselves. That entry stays.
    entered: BTreeSet<Utf8PathBuf>,
    /// The roots of the checkouts in which mnemo, and not the user, allowed the memory tools.
    permitted: BTreeSet<Utf8PathBuf>,
}

/// Why an agent that was chosen here may get no memory.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum AgentFault {
    /// One of its files cannot be read: the problem, and the fix.
    Broken(String, String),
    /// This file lacks mnemo's part.
    Missing(Utf8PathBuf),
    /// This file has mnemo's part as an earlier version wrote it.
    Outdated(Utf8PathBuf),
    /// Its settings name this program, which is not there.
    Moved(Utf8PathBuf),
    /// It has not run mnemo's hooks since they were written.
    NeverRan,
}

impl Local {
    /// The agents, beside Claude Code, that `connect` has set up for this checkout.
    pub fn agents(&self) -> Vec<Agent> {
        let names = self.binding.iter().flat_map(|binding| &binding.agents);
        names.filter_map(|name| name.parse().ok()).collect()
    }

    /// Checks one of the [`agents`](Self::agents). It writes nothing.
    pub fn agent_faults(&self, agent: Agent) -> Result<Vec<AgentFault>, Error> {
        let settings = agent.switched_off(&self.host, self.checkout()).into_iter();
        let mut faults: Vec<_> = settings
            .map(|off| AgentFault::Broken(off.problem, off.fix))
            .collect();
        // A setting that switches it off explains why it never ran.
        let own = self.set_up_fault(agent)?;
        faults.extend(own.filter(|fault| *fault != AgentFault::NeverRan || faults.is_empty()));
        Ok(faults)
    }

    fn set_up_fault(&self, agent: Agent) -> Result<Option<AgentFault>, Error> {
        let mut launch = self
            .agents_record()?
            .agents
            .remove(agent.name())
            .unwrap_or_default()
            .launch;
        launch.variables = self.configured_variables();
        let permission = agent.permission(&self.host, self.checkout().root());
        for patch in agent
            .patches(&self.host, &launch)
            .into_iter()
            .chain(permission)
        {
            let path = patch.path().to_owned();
            match patch
                .is_in_place()
                .and_then(|is| Ok((is, patch.is_outdated()?)))
            {
                Ok((true, false)) => {}
                Ok((true, true)) => return Ok(Some(AgentFault::Outdated(path))),
                Ok((false, _)) => return Ok(Some(AgentFault::Missing(path))),
                Err(error) => return Ok(Some(AgentFault::Broken(error.problem, error.fix))),
            }
        }
        let gone = launch.hook.into_iter().chain([launch.cli]).find(|program| {
            let mut folders = std::env::split_paths(self.host.var_os("PATH").unwrap_or_default());
            let named = format!("{program}{}", std::env::consts::EXE_SUFFIX);
            if program.is_absolute() {
                !program.is_file()
            } else {
                !folders.any(|folder| folder.join(&named).is_file())
            }
        });
        Ok(gone
            .map(AgentFault::Moved)
            .or_else(|| (!self.data.has_agent_run(agent.name())).then_some(AgentFault::NeverRan)))
    }

    /// Records that the agent runs mnemo's hooks, which shows that the user has approved them.
    #[doc(hidden)]
    pub fn note_chat_of(&self, agent: Agent) {
        if agent != Agent::CLAUDE {
            self.data.note_agent_ran(agent.name());
        }
    }

    /// Sets up the agents that `request` names or that were chosen before, and names the others on this machine.
    pub(crate) fn set_up_agents(&mut self, request: &Request, programs: &Programs) -> Vec<Step> {
        // What another checkout has set up serves this one too, and must not go with that one.
        let (mut steps, earlier, elsewhere) = (
            Vec::new(),
            self.agents(),
            self.agents_record().unwrap_or_default().agents,
        );
        for &agent in Agent::ALL.iter().filter(|agent| **agent != Agent::CLAUDE) {
            let task = self.host.words(Task::ConnectFor(agent.name()));
            if request.agents.contains(&agent)
                || earlier.contains(&agent)
                || elsewhere.contains_key(agent.name())
            {
                let launch = Launch::new(programs.cli.clone(), programs.hook.clone());
                let step = self.set_up(agent, launch, request.import.dry_run);
                steps.push(step.unwrap_or_else(|error| self.failed(&error)));
            } else if agent.is_installed(&self.host) {
                let detail =
                    report_line!("{agent} is on this machine too; {task} gives it the same memory");
                steps.push(Step::new(StepName::Agent, StepStatus::Skipped, detail));
            }
        }
        steps
    }

    fn set_up(&mut self, agent: Agent, mut launch: Launch, dry_run: bool) -> Result<Step, Error> {
        let _lock = (!dry_run).then(|| self.lock_record()).transpose()?;
        let travels = agent
            .patches(&self.host, &launch)
            .iter()
            .any(|patch| self.is_in_git(patch));
        if travels {
            launch = launch.by_name();
        }
        launch.variables = self.configured_variables();
        let root = self.checkout().root().to_owned();
        let permission = agent.permission(&self.host, &root);
        let permits = permission.as_ref().map(Patch::is_in_place).transpose()? == Some(false);
        let mut patches = agent.patches(&self.host, &launch);
        patches.extend(permission);
        // No file changes unless all can.
        let mut changed = false;
        for patch in &patches {
            changed |= patch.apply(true)?;
        }
        if !dry_run {
            let (mut record, path) = (self.agents_record()?, self.binding_path());
            let set_up = record.agents.entry(agent.name().to_owned()).or_default();
            set_up.made.extend(
                patches
                    .iter()
                    .map(|patch| patch.path().to_owned())
                    .filter(|path| path.symlink_metadata().is_err()),
            );
            if set_up.bindings.is_empty() {
                let entered = patches
                    .iter()
                    .filter(|patch| patch.is_server() && patch.is_in_place().unwrap_or_default());
                set_up
                    .entered
                    .extend(entered.map(|patch| patch.path().to_owned()));
            }
            set_up.bindings.insert(path.clone());
            set_up.permitted.extend(permits.then_some(root));
            set_up.launch = launch;
            json::write(&self.record_path(), &record)?;
            if let Some(binding) = &mut self.binding {
                binding.agents.insert(agent.name().to_owned());
                json::write(&path, binding)?;
            }
            patches
                .iter()
                .try_for_each(|patch| patch.apply(false).map(drop))?;
            if changed {
                self.data.forget_agent_ran(agent.name());
            }
        }
        let (status, are) = match (changed, dry_run) {
            (false, _) => (StepStatus::Unchanged, "are"),
            (true, true) => (StepStatus::Planned, "would be"),
            (true, false) => (StepStatus::Done, "are"),
        };
        let mut detail = report_line!(
            "the hooks and memory tools for {agent} {are} in {}",
            files(&patches)
        );
        if travels {
            detail += &report_line!(
                "; git tracks that, so they name mnemo without a path and need it on the PATH"
            );
        }
        if let Some(approval) = agent
            .approval()
            .filter(|_| changed || !self.data.has_agent_run(agent.name()))
        {
            detail += &report_line!("; before it runs them, you must {approval}");
        }
        Ok(Step::new(StepName::Agent, status, detail))
    }

    /// Takes each chosen agent's set-up out, unless another checkout has chosen it too.
    pub(crate) fn take_out_agents(&self) -> Result<Vec<Step>, Error> {
        let mut steps = Vec::new();
        for agent in self.agents() {
            let _lock = self.lock_record()?;
            let mut record = self.agents_record()?;
            let set_up = record.agents.entry(agent.name().to_owned()).or_default();
            let chose_it = |path: &Utf8PathBuf| {
                // A checkout whose record cannot be read may still need the agent.
                Binding::load(&self.host, path).map_or(true, |binding| {
                    binding.is_some_and(|binding| binding.agents.contains(agent.name()))
                })
            };
            set_up
                .bindings
                .retain(|path| *path != self.binding_path() && chose_it(path));
            let is_last = set_up.bindings.is_empty();
            let ends = |root: &Utf8PathBuf| is_last || root == self.checkout().root();
            for root in set_up.permitted.extract_if(.., ends) {
                if let Some(patch) = agent.permission(&self.host, &root) {
                    patch.remove(set_up.made.contains(patch.path()))?;
                }
            }
            let patches = agent.patches(&self.host, &set_up.launch);
            steps.push(if is_last {
                for patch in patches
                    .iter()
                    .rev()
                    .filter(|patch| !(patch.is_server() && set_up.entered.contains(patch.path())))
                {
                    patch.remove(set_up.made.contains(patch.path()))?;
                }
                record.agents.remove(agent.name());
                Step::new(
                    StepName::Agent,
                    StepStatus::Done,
                    report_line!(
                        "what mnemo set up for {agent} is taken out of {}",
                        files(&patches)
                    ),
                )
            } else {
                Step::new(
                    StepName::Agent,
                    StepStatus::Unchanged,
                    report_line!("{agent} stays set up for another checkout, and is no longer briefed in this one"),
                )
            });
            json::write(&self.record_path(), &record)?;
        }
        Ok(steps)
    }

    /// The variables that `config.json` names.
    fn configured_variables(&self) -> Vec<String> {
        let embeddings = self.config().embeddings.iter();
        embeddings.filter_map(|it| it.api_key_env.clone()).collect()
    }

    /// People keep their settings in a repository of dotfiles, often behind a link.
    fn is_in_git(&self, patch: &Patch) -> bool {
        resolve(patch.path())
            .is_ok_and(|real| mnemo_host::git::tracks(&self.host, real) != Ok(false))
    }

    fn failed(&self, error: &Error) -> Step {
        let mut step = Step::new(StepName::Agent, StepStatus::Failed, error.to_string());
        step.hint = error.fix().map(|fix| fix.worded(self.host.wording()));
        step
    }

    fn agents_record(&self) -> Result<Record, Error> {
        Ok(
            json::read(&self.record_path(), &json::redo(&self.host, Task::Connect))?
                .unwrap_or_default(),
        )
    }

    fn lock_record(&self) -> Result<FileLock, Error> {
        let path = self.record_path().with_extension("lock");
        create_private_dir(self.data().root())
            .and_then(|()| FileLock::exclusive(&path, std::time::Duration::from_secs(60)))
            .map_err(Error::io(&path))
    }

    fn record_path(&self) -> Utf8PathBuf {
        self.data().agents()
    }
}

fn files(patches: &[Patch]) -> String {
    let mut paths: Vec<&str> = patches.iter().map(|patch| patch.path().as_str()).collect();
    paths.dedup();
    paths.join(" and ")
}
