//! Claude Code's settings, mnemo's hooks and server in them, and the sync.

use mnemo_adapters::Agent;
use mnemo_connect::{AgentFault, Cause, Lack, Obstacle, how_to_remove_setting};
use mnemo_discovery::{Note, SwitchReason};
use mnemo_settings::{AUTO_MEMORY_ENABLED, FileState, Scope};

use crate::inspection::Inspection;
use crate::{Code, Finding, Fix};

/// Fewer failures in a row are taken for a machine that is offline.
const KEEPS_FAILING: u32 = 3;

impl Inspection {
    pub(crate) fn installation(&mut self) {
        self.settings_files();
        let mut obstacles = self.obstacles();
        if !self.is_connected() {
            let of_site = self.site.obstacles().into_iter();
            obstacles
                .extend(of_site.filter(|it| (it.cause, it.lack) == (Cause::Moved, Lack::Brief)));
        }
        obstacles
            .iter()
            .for_each(|obstacle| self.obstacle(obstacle));
        if self.is_connected() {
            let is_blocked = |it: &Obstacle| matches!(it.cause, Cause::Setting | Cause::SharedFile);
            self.switch(obstacles.iter().any(is_blocked));
            self.outdated_hooks();
            self.data_in_container();
            self.other_agents();
        } else if let Some(project) = &self.project {
            let message = report_line!(
                "the checkout declares {project}, but you have not connected it, so no chat is briefed"
            );
            let fix = Fix::run(
                &["connect"],
                "import your memory and connect; --dry-run shows the plan",
            );
            self.report(Finding::new(
                Code::NotConnected,
                self.site.checkout.root(),
                message,
                fix,
            ));
        }
        self.sync();
        self.unassigned_notes();
    }

    fn data_in_container(&mut self) {
        let Some(local) = &self.local else { return };
        let Some(place) = local.data().lasting_place(local.host()) else {
            return;
        };
        let message = "the wikis are in this container's own files, which a rebuild throws away";
        let fix = Fix::run(&["connect"], &format!("move them to {place}"));
        let finding = Finding::new(Code::DataInContainer, local.data().root(), message, fix);
        self.report(finding);
    }

    fn unassigned_notes(&mut self) {
        let all = self.local.as_ref().map(|local| local.unassigned_notes());
        for notes in all.unwrap_or_default() {
            let fix = Fix::by_hand(notes.fix);
            self.report(Finding::new(
                Code::UnassignedNotes,
                notes.folder,
                notes.problem,
                fix,
            ));
        }
    }

    /// Whether mnemo's hooks would brief a chat that starts here.
    pub(crate) fn briefs_chats(&self) -> bool {
        self.is_connected()
            && self
                .site
                .obstacles()
                .iter()
                .all(|it| it.lack != Lack::Brief)
    }

    fn obstacles(&self) -> Vec<Obstacle> {
        let mut obstacles = Vec::from_iter(
            self.local
                .iter()
                .flat_map(|local| local.obstacles(&self.site)),
        );
        obstacles.extend(
            self.is_connected()
                .then(|| self.site.shared_settings())
                .flatten(),
        );
        obstacles
    }

    fn obstacle(&mut self, obstacle: &Obstacle) {
        let (server, by_hand) = (
            Fix::run(&["mcp", "install"], "register the server"),
            Fix::by_hand(&obstacle.fix),
        );
        let (code, fix) = match (obstacle.cause, obstacle.lack) {
            (Cause::Setting, _) => (Code::SettingOutranked, by_hand),
            (Cause::SharedFile, _) => (Code::SettingsShared, by_hand),
            (Cause::Lost, _) => (
                Code::NotImported,
                Fix::run(&["connect"], "import the archive again"),
            ),
            (Cause::NoWiki, _) => (Code::WikiNotJoined, by_hand),
            (Cause::Missing, Lack::Brief) => {
                (Code::HooksMissing, Fix::run(&["connect"], "register them"))
            }
            (Cause::Moved, Lack::Brief) => (
                Code::HookMoved,
                self.fix_in_project(&["connect"], "register them again, from where mnemo is now"),
            ),
            (Cause::Missing, _) => (Code::McpMissing, server),
            (Cause::Moved, _) => (Code::McpMoved, server),
            // That has a finding of its own.
            _ if obstacle.place == self.site.settings.placement().path() => return,
            _ => (Code::BrokenFile, by_hand),
        };
        self.report(Finding::new(code, &obstacle.place, &obstacle.problem, fix));
    }

    fn settings_files(&mut self) {
        for note in self.site.discovery.notes.clone() {
            let (code, place, advice) = match &note {
                Note::StopsClaude { origin, flaw } | Note::VoidFile { origin, flaw } => {
                    (Code::SettingsVoid, origin.path.as_str(), flaw.advice())
                }
                Note::DroppedKey { origin, flaw } => {
                    (Code::SettingIgnored, origin.path.as_str(), flaw.advice())
                }
                Note::Ignored { name, origin, .. } => (
                    Code::SettingIgnored,
                    origin.as_ref().map_or(*name, |origin| origin.path.as_str()),
                    None,
                ),
                _ => (
                    Code::SettingIgnored,
                    self.site.checkout.root().as_str(),
                    None,
                ),
            };
            let fix = Fix::by_hand(advice.as_deref().unwrap_or("correct or remove it"));
            self.report(Finding::new(code, place, note.to_string(), fix));
        }
    }

    /// A voided file hides the hooks and the setting in it, and mending it brings them back.
    fn local_file_is_void(&self) -> bool {
        let settings = &self.site.settings;
        settings.files().iter().any(|file| {
            file.path() == settings.placement().path() && matches!(file.state(), FileState::Void(_))
        })
    }

    /// Where the wiki `is_blocked`, auto memory is meant to be on.
    fn switch(&mut self, is_blocked: bool) {
        let discovery = &self.site.discovery;
        let ours = self.site.settings.get_in(Scope::Local, AUTO_MEMORY_ENABLED);
        if ours.is_some_and(|set| set.value == true) {
            return;
        }
        let forced = discovery.auto_memory.enabled
            && matches!(discovery.auto_memory.reason, SwitchReason::Variable { .. });
        let finding = if forced || discovery.once_switched_off.enabled {
            let decider = if forced {
                &discovery.auto_memory
            } else {
                &discovery.once_switched_off
            };
            let message = report_line!(
                "auto memory stays on whatever mnemo sets: {}",
                decider.why()
            );
            let (place, advice) = match decider.origin() {
                Some(origin) => (origin.path.as_str(), how_to_remove_setting(origin.scope)),
                None => ("the environment", "unset it where Claude Code is started"),
            };
            Finding::new(Code::SettingOutranked, place, message, Fix::by_hand(advice))
        } else if discovery.by_files.enabled && !is_blocked && !self.local_file_is_void() {
            let message = report_line!(
                "auto memory is on beside the wiki: {}",
                discovery.by_files.why()
            );
            let fix = Fix::run(&["connect"], "import what is there, and switch it off");
            Finding::new(
                Code::AutoMemoryOn,
                self.site.settings.placement().path(),
                message,
                fix,
            )
        } else {
            return;
        };
        self.report(finding);
    }

    fn other_agents(&mut self) {
        let Some(local) = self.local.clone() else {
            return;
        };
        for agent in local.agents() {
            let faults = local.agent_faults(&self.site, agent);
            for fault in self.attempt(faults).unwrap_or_default() {
                self.report(agent_finding(agent, fault));
            }
        }
    }

    fn outdated_hooks(&mut self) {
        if self.site.has_outdated_hooks() {
            let message = report_line!(
                "some of mnemo's hooks are not registered, so chats miss the entries about a command, a file or an error"
            );
            let fix = Fix::run(&["connect"], "register them");
            self.report(Finding::new(
                Code::HooksOutdated,
                self.site.settings.placement().path(),
                message,
                fix,
            ));
        }
    }

    fn sync(&mut self) {
        let Some(spaces) = self
            .local
            .as_ref()
            .map(|local| local.remotes().sharing(self.project.as_ref()))
        else {
            return;
        };
        for sharing in self.attempt(spaces).unwrap_or_default() {
            if let Some(failure) = &sharing.failure {
                let message = report_line!(
                    "syncs that failed in a row: {}; entries that wait: {}; {failure}",
                    sharing.failures,
                    sharing.unpushed.count
                );
                let fix = Fix::run(&["sync"], "fix the cause, then sync");
                self.report(
                    Finding::new(Code::SyncFailing, &sharing.url, message, fix)
                        .only_a_note_if(sharing.failures < KEEPS_FAILING),
                );
            }
            for held in &sharing.held {
                let place = held
                    .key
                    .as_ref()
                    .map_or_else(|| held.id.to_string(), ToString::to_string);
                let fix = Fix::by_hand(format!(
                    "fix what the message names, then run {}",
                    self.site.host.words(mnemo_host::Task::Sync)
                ));
                self.report(Finding::new(Code::HeldBack, place, &held.reason, fix));
            }
        }
    }
}

fn agent_finding(agent: Agent, fault: AgentFault) -> Finding {
    let again = Fix::run(&["connect", "--for", agent.name()], "set it up again");
    match fault {
        AgentFault::Broken(problem, fix) => {
            Finding::new(Code::BrokenFile, agent.name(), problem, Fix::by_hand(fix))
        }
        AgentFault::Missing(file) => Finding::new(
            Code::AgentNotSetUp,
            file,
            report_line!("{agent} lacks mnemo's hooks or tools"),
            again,
        ),
        AgentFault::Outdated(file) => Finding::new(
            Code::HooksOutdated,
            file,
            report_line!(
                "{agent} has the set-up of an earlier version of mnemo, with which deliveries or pushes can fail"
            ),
            again,
        ),
        AgentFault::Moved(file) => Finding::new(
            Code::AgentNotSetUp,
            file,
            report_line!("{agent} runs this binary, which is not there"),
            again,
        ),
        AgentFault::NeverRan => {
            let approval = agent
                .approval()
                .map(|approval| format!(", and {approval}"))
                .unwrap_or_default();
            Finding::new(
                Code::AgentNeverRan,
                agent.name(),
                report_line!("no chat of {agent} has run mnemo's hooks yet"),
                Fix::by_hand(format!("start it here{approval}")),
            )
        }
    }
}
