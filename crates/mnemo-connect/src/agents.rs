//! Sets up the agents other than Claude Code, checks them, and takes their set-up out again.
//!
//! Their hooks and tools go into the user's own settings, where they hold in every worktree and no
//! teammate pulls them. Several checkouts therefore share one set-up, which goes with the last of them.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_adapters::{Agent, Error, Patch, Programs};
use mnemo_host::Host;
use serde::{Deserialize, Serialize};

use crate::{Site, Step, StepName, StepStatus};

/// What has been set up on this machine, by the agent's name. The caller stores it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct AgentRecord {
    agents: BTreeMap<String, Installed>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Installed {
    #[serde(rename = "launch")]
    programs: Programs,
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

/// The changes that set one agent up. Each has passed a dry run, so that no file changes unless all can.
#[derive(Debug)]
pub struct AgentPlan {
    agent: Agent,
    programs: Programs,
    patches: Vec<Patch>,
    /// Whether git tracks one of the files, which then names the programs without a path.
    is_tracked: bool,
    /// The checkout's root, if the plan allows the memory tools there.
    permits: Option<Utf8PathBuf>,
    changes_files: bool,
}

impl AgentPlan {
    /// Plans the set-up, and writes nothing.
    pub fn new(site: &Site, agent: Agent, mut programs: Programs) -> Result<Self, Error> {
        let is_in_git = |patch: &Patch| may_be_tracked(&site.host, patch.path());
        let is_tracked = site.patches(agent, &programs, true).iter().any(is_in_git);
        if is_tracked {
            programs = programs.by_name();
        }
        let root = site.checkout.root();
        let permission = agent.permission(&site.host, root);
        let permits = permission.as_ref().map(Patch::is_in_place).transpose()? == Some(false);
        let mut patches = site.patches(agent, &programs, true);
        patches.extend(permission);
        let mut changes_files = false;
        for patch in &patches {
            changes_files |= patch.apply(true)?;
        }
        let permits = permits.then(|| root.to_owned());
        Ok(Self {
            agent,
            programs,
            patches,
            is_tracked,
            permits,
            changes_files,
        })
    }

    /// Whether any file differs from what the plan would write.
    pub fn changes_files(&self) -> bool {
        self.changes_files
    }

    /// Writes the files. [Record](AgentRecord::add) the plan first, so that an interrupted run can be undone.
    pub fn apply(&self) -> Result<(), Error> {
        self.patches
            .iter()
            .try_for_each(|patch| patch.apply(false).map(drop))
    }

    /// The step, in words. `has_run` is whether the agent has run the present hooks.
    pub fn step(&self, dry_run: bool, has_run: bool) -> Step {
        let status = StepStatus::of(self.changes_files, dry_run);
        let (agent, are) = (self.agent, status.verb("are"));
        let mut detail = report_line!(
            "the hooks and memory tools for {agent} {are} in {}",
            files(&self.patches)
        );
        if self.is_tracked {
            detail += &report_line!(
                "; git tracks that, so they name mnemo without a path and need it on the PATH"
            );
        }
        if let Some(approval) = agent.approval().filter(|_| self.changes_files || !has_run) {
            detail += &report_line!("; before it runs them, you must {approval}");
        }
        Step::new(StepName::Agent, status, detail)
    }
}

impl AgentRecord {
    /// Whether any checkout has set the agent up.
    pub fn has(&self, agent: Agent) -> bool {
        self.agents.contains_key(agent.name())
    }

    /// Notes what `plan` is about to add for the checkout with this `binding`, and what was the user's own before.
    pub fn add(&mut self, plan: &AgentPlan, binding: &Utf8Path) {
        let installed = self.agents.entry(plan.agent.name().to_owned()).or_default();
        for patch in &plan.patches {
            if patch.path().symlink_metadata().is_err() {
                installed.made.insert(patch.path().to_owned());
            }
            if installed.bindings.is_empty()
                && patch.is_server()
                && patch.is_in_place().unwrap_or_default()
            {
                installed.entered.insert(patch.path().to_owned());
            }
        }
        installed.bindings.insert(binding.to_owned());
        installed.permitted.extend(plan.permits.clone());
        installed.programs.clone_from(&plan.programs);
    }

    /// Takes the agent's set-up out, unless the checkout of another binding `still_uses` it.
    pub fn take_out(
        &mut self,
        site: &Site,
        agent: Agent,
        still_uses: impl Fn(&Utf8Path) -> bool,
    ) -> Result<Step, Error> {
        let installed = self.agents.entry(agent.name().to_owned()).or_default();
        installed.bindings.retain(|binding| still_uses(binding));
        let is_last = installed.bindings.is_empty();
        let remove = |patch: &Patch| {
            patch.remove(false)?;
            if installed.made.contains(patch.path()) {
                patch.delete_file_if_empty()?;
            }
            Ok::<_, Error>(())
        };
        let ends = |root: &Utf8PathBuf| is_last || root == site.checkout.root();
        for root in installed.permitted.extract_if(.., ends) {
            agent
                .permission(&site.host, &root)
                .iter()
                .try_for_each(remove)?;
        }
        if !is_last {
            let detail = report_line!(
                "{agent} stays set up for another checkout, and is no longer briefed in this one"
            );
            return Ok(Step::new(StepName::Agent, StepStatus::Unchanged, detail));
        }
        let patches = site.patches(agent, &installed.programs, true);
        let is_ours =
            |patch: &&Patch| !(patch.is_server() && installed.entered.contains(patch.path()));
        patches.iter().rev().filter(is_ours).try_for_each(remove)?;
        self.agents.remove(agent.name());
        let detail = report_line!(
            "what mnemo set up for {agent} is taken out of {}",
            files(&patches)
        );
        Ok(Step::new(StepName::Agent, StepStatus::Done, detail))
    }

    /// Checks the agent's set-up, and writes nothing. `variables` are as in [`Programs::variables`].
    pub fn faults(
        &self,
        site: &Site,
        agent: Agent,
        variables: Vec<String>,
        has_run: bool,
    ) -> Vec<AgentFault> {
        let switched_off = agent.switched_off(&site.host, &site.checkout);
        let mut faults = Vec::from_iter(switched_off.into_iter().map(AgentFault::from));
        let installed = self.agents.get(agent.name());
        let programs = Programs {
            variables,
            ..installed.map(|it| it.programs.clone()).unwrap_or_default()
        };
        let mut patches = site.patches(agent, &programs, true);
        patches.extend(agent.permission(&site.host, site.checkout.root()));
        let mut paths = programs.hook.into_iter().chain([programs.cli]);
        let fault = (patches.iter().find_map(fault_of)).or_else(|| {
            paths
                .find(|path| !can_run(&site.host, path))
                .map(AgentFault::Moved)
        });
        faults.extend(fault);
        // Any other fault explains why it never ran.
        if faults.is_empty() && !has_run {
            faults.push(AgentFault::NeverRan);
        }
        faults
    }
}

impl From<Error> for AgentFault {
    fn from(error: Error) -> Self {
        Self::Broken(error.problem, error.fix)
    }
}

fn fault_of(patch: &Patch) -> Option<AgentFault> {
    let path = patch.path().to_owned();
    match (patch.is_in_place(), patch.is_outdated()) {
        (Err(error), _) | (_, Err(error)) => Some(error.into()),
        (Ok(false), _) => Some(AgentFault::Missing(path)),
        (_, Ok(is_outdated)) => is_outdated.then_some(AgentFault::Outdated(path)),
    }
}

/// Whether the program is there: at its path, or for a bare name on the `PATH`.
fn can_run(host: &Host, program: &Utf8Path) -> bool {
    if program.is_absolute() {
        return program.is_file();
    }
    let name = format!("{program}{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(host.var_os("PATH").unwrap_or_default())
        .any(|folder| folder.join(&name).is_file())
}

/// People keep their settings in a repository of dotfiles, often behind a link.
fn may_be_tracked(host: &Host, path: &Utf8Path) -> bool {
    mnemo_host::fs::resolve(path).is_ok_and(|real| mnemo_host::git::tracks(host, real) != Ok(false))
}

fn files(patches: &[Patch]) -> String {
    let mut paths: Vec<&str> = patches.iter().map(|patch| patch.path().as_str()).collect();
    paths.dedup();
    paths.join(" and ")
}
