//! Claude Code's settings, mnemo's hooks and server in them, and the sync.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_discovery::{Note, SwitchReason};
use mnemo_orchestrator::connect::{Programs, SERVER_NAME};
use mnemo_settings::{AUTO_MEMORY_ENABLED, CLAUDE_JSON_LIMIT, FileState, JsonFile, Origin, Scope};

use crate::inspection::Inspection;
use crate::{Code, Finding, Fix};

/// Fewer failures in a row are taken for a machine that is offline.
const KEEPS_FAILING: u32 = 3;

impl Inspection {
    pub(crate) fn installation(&mut self) {
        self.settings_files();
        self.moved_hooks();
        if self.is_connected() {
            self.switch();
            self.hooks();
            self.server();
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
    }

    /// Whether mnemo's hooks would brief a chat that starts here.
    pub(crate) fn briefs_chats(&self) -> bool {
        self.is_connected()
            && self.hook_stoppers().is_empty()
            && self
                .site
                .hook_programs()
                .iter()
                .any(|program| !has_moved(program))
    }

    fn settings_files(&mut self) {
        for note in self.site.discovery.notes.clone() {
            let (code, place, advice) = match &note {
                Note::StopsClaude { origin, flaw } | Note::VoidFile { origin, flaw } => {
                    (Code::SettingsVoid, origin.path.as_str(), flaw.hint())
                }
                Note::DroppedKey { origin, flaw } => {
                    (Code::SettingIgnored, origin.path.as_str(), flaw.hint())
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

    fn switch(&mut self) {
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
                Some(origin) => (origin.path.as_str(), removal(origin)),
                None => ("the environment", "unset it where Claude Code is started"),
            };
            Finding::new(Code::SettingOutranked, place, message, Fix::by_hand(advice))
        } else if discovery.by_files.enabled && !self.local_file_is_void() {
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

    fn hook_stoppers(&self) -> Vec<(&'static str, Origin)> {
        let (all, unmanaged) = ("disableAllHooks", "allowManagedHooksOnly");
        let settings = &self.site.settings;
        let switches = [
            (all, settings.get(all)),
            (unmanaged, settings.get_in(Scope::Managed, unmanaged)),
        ];
        switches
            .into_iter()
            .filter_map(|(key, set)| Some((key, set.filter(|set| set.value == true)?.origin)))
            .collect()
    }

    fn hooks(&mut self) {
        for (key, origin) in self.hook_stoppers() {
            let message =
                report_line!("{key} keeps mnemo's hooks from running, so no chat is briefed");
            self.report(Finding::new(
                Code::SettingOutranked,
                &origin.path,
                message,
                Fix::by_hand(removal(&origin)),
            ));
        }
        if self.site.has_outdated_hooks() {
            let message = report_line!(
                "some of mnemo's hooks are not registered, so chats miss the notes about a file or an error"
            );
            let fix = Fix::run(&["connect"], "register them");
            self.report(Finding::new(
                Code::HooksOutdated,
                self.site.settings.placement().path(),
                message,
                fix,
            ));
        }
        if self.site.hook_programs().is_empty() && !self.local_file_is_void() {
            let message = report_line!("mnemo's hooks are not registered, so no chat is briefed");
            let fix = Fix::run(&["connect"], "register them");
            self.report(Finding::new(
                Code::HooksMissing,
                self.site.settings.placement().path(),
                message,
                fix,
            ));
        }
    }

    fn moved_hooks(&mut self) {
        for program in self
            .site
            .hook_programs()
            .into_iter()
            .filter(|program| has_moved(program))
        {
            let message = report_line!("the hooks run this binary, which is not there");
            let fix =
                self.fix_in_project(&["connect"], "register them again, from where mnemo is now");
            self.report(Finding::new(Code::HookMoved, program, message, fix));
        }
    }

    fn server(&mut self) {
        let path = self.site.settings.claude_json().to_owned();
        let entry = match self.site.server_entry() {
            Ok(entry) => entry,
            Err(error) => {
                let fix = Fix::by_hand(error.hint().unwrap_or_default());
                return self.report(Finding::new(Code::BrokenFile, path, error.to_string(), fix));
            }
        };
        let in_file = |path: Utf8PathBuf| {
            JsonFile::load(path, CLAUDE_JSON_LIMIT)
                .ok()?
                .get(&["mcpServers", SERVER_NAME])
        };
        let entry = entry
            .or_else(|| in_file(self.site.checkout.worktree_top().join(".mcp.json")))
            .or_else(|| in_file(path.clone()));
        let fix = Fix::run(&["mcp", "install"], "register the server");
        match entry
            .as_ref()
            .and_then(|entry| Programs::of_server(&self.site.host, entry))
        {
            Some(program) if has_moved(&program) => {
                let message = report_line!("the MCP server runs this binary, which is not there");
                self.report(Finding::new(Code::McpMoved, program, message, fix));
            }
            Some(_) => {}
            None => {
                let message = report_line!(
                    "mnemo's MCP server is not registered, so agents cannot search or write"
                );
                self.report(Finding::new(Code::McpMissing, path, message, fix));
            }
        }
    }

    fn sync(&mut self) {
        let Some(spaces) = self
            .local
            .as_ref()
            .map(|local| local.sharing(self.project.as_ref()))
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
                let fix = Fix::run(&["sync"], "mend the cause, then sync");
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
                    "mend what it names, then run {}",
                    self.site.host.words(mnemo_host::Task::Sync)
                ));
                self.report(Finding::new(Code::HeldBack, place, &held.reason, fix));
            }
        }
    }
}

/// A bare name is looked up on Claude Code's `PATH`, which may not be ours.
fn has_moved(program: &Utf8Path) -> bool {
    program.is_absolute() && !program.is_file()
}

fn removal(origin: &Origin) -> &'static str {
    match origin.scope {
        Scope::Managed => "ask whoever manages this machine to take it out",
        _ => "take it out of that file",
    }
}
