//! Lets a checkout go again: the steps of the way back, and then its binding.

use mnemo_connect::{self as connect, Restored, Step, StepName, StepStatus};
use serde::Serialize;

use crate::binding::{Binding, Found};
use crate::{Access, Error, Local};

/// What [`Local::disconnect`] did.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Disconnected {
    /// The steps, in the order they ran.
    pub steps: Vec<Step>,
    /// The files that were written back, if that was asked for.
    pub restored: Option<Restored>,
}

impl Local {
    /// Takes out what mnemo put in the settings, after writing the entries back if `restore` is set.
    /// The wiki and `.mnemo.json` stay.
    pub fn disconnect(&mut self, restore: bool) -> Result<Disconnected, Error> {
        let mut site = self.site();
        let mut steps = Vec::new();
        let mut restored = None;
        if restore {
            site.machine = self.machine(true)?;
            let project = self
                .project()?
                .ok_or(mnemo_orchestrator::Error::NoProject)?;
            restored = Some(connect::restore(
                &self.memory(Some(&project), Access::Write)?,
                &site,
            )?);
            steps.extend(restored.iter().map(Restored::step));
        }
        let was_excluded = self.found(&site).contains(&Found::SettingsExcluded);
        self.reports().settle(|| Ok((true, 0)))?;
        steps.extend(self.take_out_agents(&site)?);
        steps.extend(self.uninstall(false)?);
        connect::unexclude(&site, !was_excluded)?;
        steps.extend(self.other_profiles().map(|other| {
            let detail = report_line!(
                "the profile {other} had connected this checkout too; run the same command with its CLAUDE_CONFIG_DIR for its memory folder and tools"
            );
            Step::new(StepName::Project, StepStatus::Skipped, detail)
        }));
        self.clear_checkout_handovers()?;
        steps.push(self.unbind()?);
        Ok(Disconnected { steps, restored })
    }

    fn unbind(&mut self) -> Result<Step, Error> {
        let path = self.binding_path();
        Ok(match self.binding.take() {
            Some(Binding { project, .. }) => {
                std::fs::remove_file(&path).map_err(Error::io(path))?;
                let folder = self.projects_dir().join(project.as_str());
                Step::new(
                    StepName::Project,
                    StepStatus::Done,
                    report_line!(
                        "this checkout is no longer connected to {project}; its wiki stays in {folder}"
                    ),
                )
            }
            None => Step::new(
                StepName::Project,
                StepStatus::Unchanged,
                report_line!("this checkout was not connected"),
            ),
        })
    }

    /// Switches auto memory on again, then removes the hooks and tools. The checkout stays connected.
    ///
    /// Hooks in the user's settings stay while another checkout has the tools, unless `user_hooks` is set.
    pub fn uninstall(&self, user_hooks: bool) -> Result<Vec<Step>, Error> {
        let site = self.site();
        let mut steps = vec![if self.found(&site).contains(&Found::AutoMemoryOff) {
            let file = site.settings.placement().path();
            let detail =
                report_line!("autoMemoryEnabled false in {file} is your own setting, and stays");
            Step::new(StepName::AutoMemory, StepStatus::Unchanged, detail)
        } else {
            connect::switch_back(&site)?
        }];
        steps.extend(connect::unregister(&site, user_hooks)?);
        Ok(steps)
    }
}
