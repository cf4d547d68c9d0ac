//! Which other agents this checkout has chosen, and this machine's record of their set-up. `mnemo-connect` has the rules.

use camino::Utf8Path;
use mnemo_adapters::Agent;
use mnemo_connect::{
    AgentFault, AgentPlan, AgentRecord, Programs, Request, Site, Step, StepName, StepStatus,
};
use mnemo_host::Task;
use mnemo_host::fs::{FileLock, create_private_dir};

use crate::binding::Binding;
use crate::{Error, Local, json};

impl Local {
    /// The agents, beside Claude Code, that `connect` has set up for this checkout.
    pub fn agents(&self) -> Vec<Agent> {
        let names = self.binding.iter().flat_map(|binding| &binding.agents);
        names.filter_map(|name| name.parse().ok()).collect()
    }

    /// Checks one of the [`agents`](Self::agents). It writes nothing.
    pub fn agent_faults(&self, site: &Site, agent: Agent) -> Result<Vec<AgentFault>, Error> {
        let has_run = self.data.has_agent_run(agent.name());
        Ok(self
            .agents_record()?
            .faults(site, agent, self.configured_variables(), has_run))
    }

    /// Records that the agent runs mnemo's hooks, which shows that the user has approved them.
    pub fn note_chat_of(&self, agent: Agent) {
        if agent != Agent::CLAUDE {
            self.data.note_agent_ran(agent.name());
        }
    }

    /// Sets up the agents that `request` names or that were chosen before, and names the others on this machine.
    pub(crate) fn set_up_agents(
        &mut self,
        site: &Site,
        request: &Request,
        programs: &Programs,
    ) -> Vec<Step> {
        // What another checkout has set up serves this one too, and must stay when that one disconnects.
        let (earlier, elsewhere) = (self.agents(), self.agents_record().unwrap_or_default());
        let programs = Programs {
            variables: self.configured_variables(),
            ..programs.clone()
        };
        let mut steps = Vec::new();
        for &agent in Agent::ALL.iter().filter(|agent| **agent != Agent::CLAUDE) {
            if request.agents.contains(&agent) || earlier.contains(&agent) || elsewhere.has(agent) {
                let step = self.set_up(site, agent, programs.clone(), request.import.dry_run);
                steps.push(step.unwrap_or_else(|error| self.failed(&error)));
            } else if agent.is_installed(&self.host) {
                let task = self.host.words(Task::ConnectFor(agent.name()));
                let detail =
                    report_line!("{agent} is on this machine too; {task} gives it the same memory");
                steps.push(Step::new(StepName::Agent, StepStatus::Skipped, detail));
            }
        }
        steps
    }

    fn set_up(
        &mut self,
        site: &Site,
        agent: Agent,
        programs: Programs,
        dry_run: bool,
    ) -> Result<Step, Error> {
        let _lock = (!dry_run).then(|| self.lock_record()).transpose()?;
        let plan = AgentPlan::new(site, agent, programs)?;
        if !dry_run {
            let (mut record, path) = (self.agents_record()?, self.binding_path());
            record.add(&plan, &path);
            json::write(&self.data.agents(), &record)?;
            if let Some(binding) = &mut self.binding {
                binding.agents.insert(agent.name().to_owned());
                json::write(&path, binding)?;
            }
            plan.apply()?;
            if plan.changes_files() {
                self.data.forget_agent_ran(agent.name());
            }
        }
        Ok(plan.step(dry_run, self.data.has_agent_run(agent.name())))
    }

    /// Takes each chosen agent's set-up out, unless another checkout has chosen it too.
    pub(crate) fn take_out_agents(&self, site: &Site) -> Result<Vec<Step>, Error> {
        let mut steps = Vec::new();
        for agent in self.agents() {
            let still_uses = |path: &Utf8Path| {
                // A checkout whose binding cannot be read may still need the agent.
                path != self.binding_path()
                    && Binding::load(&self.host, path).map_or(true, |binding| {
                        binding.is_some_and(|binding| binding.agents.contains(agent.name()))
                    })
            };
            let _lock = self.lock_record()?;
            let mut record = self.agents_record()?;
            steps.push(record.take_out(site, agent, still_uses)?);
            json::write(&self.data.agents(), &record)?;
        }
        Ok(steps)
    }

    /// The variables that `config.json` names.
    fn configured_variables(&self) -> Vec<String> {
        let embeddings = self.config().embeddings.iter();
        embeddings.filter_map(|it| it.api_key_env.clone()).collect()
    }

    fn failed(&self, error: &Error) -> Step {
        let mut step = Step::new(StepName::Agent, StepStatus::Failed, error.to_string());
        step.hint = error.fix().map(|fix| fix.worded(self.host.wording()));
        step
    }

    fn agents_record(&self) -> Result<AgentRecord, Error> {
        Ok(
            json::read(&self.data.agents(), &json::redo(&self.host, Task::Connect))?
                .unwrap_or_default(),
        )
    }

    fn lock_record(&self) -> Result<FileLock, Error> {
        let path = self.data.agents().with_extension("lock");
        create_private_dir(self.data().root())
            .and_then(|()| FileLock::exclusive(&path, std::time::Duration::from_secs(60)))
            .map_err(Error::io(&path))
    }
}
