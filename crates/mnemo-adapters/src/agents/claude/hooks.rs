//! mnemo's hooks in a settings file of Claude Code's, and the permission for the memory tools.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::Host;
use mnemo_settings::{FileState, JsonFile, SETTINGS_LIMIT, Settings};
use serde_json::{Value, json};

use super::hook_command::{
    hook_candidates, hook_entry, hook_paths, hook_program, is_for_other_system,
};
use crate::hooks::matches_all;
use crate::part::JsonPart;
use crate::{Error, Programs};

/// The rule that allows all of mnemo's tools.
pub const PERMISSION: &str = "mcp__mnemo";
const ALLOW: [&str; 2] = ["permissions", "allow"];

/// The tools that touch files, and those after which a chat knows an entry.
const TOOLS: &str = "Read|Edit|MultiEdit|Write|NotebookEdit|Grep|Bash|PowerShell|mcp__mnemo__memory_read|mcp__mnemo__memory_write";

/// Each event, its matcher, and in how many parts it answers. Claude Code caps each hook's text.
const EVENTS: [(&str, Option<&str>, usize); 7] = [
    ("SessionStart", None, 3),
    ("SubagentStart", None, 3),
    ("UserPromptSubmit", None, 1),
    (
        "PreToolUse",
        Some("Write|Edit|MultiEdit|Agent|Task|Bash|PowerShell"),
        1,
    ),
    ("PostToolUse", Some(TOOLS), 1),
    ("PostToolUseFailure", Some("Bash|PowerShell"), 1),
    ("Stop", None, 1),
];

#[derive(Debug)]
pub(super) struct Hooks {
    pub(super) host: Host,
    pub(super) settings: Settings,
    pub(super) programs: Programs,
    /// The program that this machine had registered before.
    pub(super) replaced: Option<Utf8PathBuf>,
}

impl Hooks {
    fn add_hooks(&self, file: &mut JsonFile) -> Result<(), Error> {
        let (host, programs) = (&self.host, &self.programs);
        let at_start = file.get(&["hooks", "SessionStart"]).unwrap_or_default();
        let earlier = entries_in(&at_start)
            .find(|entry| runs_here(host, entry))
            .and_then(|entry| hook_candidates(host, entry));
        let paths = hook_paths(
            programs,
            earlier.unwrap_or_default(),
            self.replaced.as_deref(),
        );
        for (event, matcher, parts) in EVENTS {
            let entry = |part| {
                let alerts = event == "SessionStart" && part == parts;
                hook_entry(programs, host, &paths, (parts > 1).then_some(part), alerts)
            };
            self.set_event(
                file,
                event,
                matcher,
                &Vec::from_iter((1..=parts).map(entry)),
            )?;
        }
        Ok(())
    }

    /// Makes `entries` mnemo's only hooks of `event`.
    fn set_event(
        &self,
        file: &mut JsonFile,
        event: &str,
        matcher: Option<&str>,
        entries: &[Value],
    ) -> Result<(), Error> {
        let is_ours = |entry: &Value| runs_here(&self.host, entry);
        let groups = file.get(&["hooks", event]).unwrap_or_default();
        let present = entries_in(&groups).filter(|entry| is_ours(entry) || entries.contains(entry));
        if present.eq(entries) && !misses_tools(&self.host, &groups, matcher) {
            return Ok(());
        }
        file.remove_hooks(event, is_ours);
        // Claude Code lets `"hooks": []` pass as having none.
        if file.get(&["hooks"]) == Some(json!([])) {
            file.remove(&["hooks"]);
        }
        let group = match matcher {
            Some(matcher) => json!({"matcher": matcher, "hooks": entries}),
            None => json!({"hooks": entries}),
        };
        Ok(file.push(&["hooks", event], &group)?)
    }
}

impl JsonPart for Hooks {
    fn add_to(&self, file: &mut JsonFile) -> Result<(), Error> {
        self.add_hooks(file)?;
        let rules = file.get(&ALLOW).unwrap_or_default();
        if !rules
            .as_array()
            .into_iter()
            .flatten()
            .any(|rule| rule == PERMISSION)
        {
            file.push(&ALLOW, PERMISSION)?;
        }
        Ok(())
    }

    fn remove_from(&self, file: &mut JsonFile) -> Result<(), Error> {
        if file.remove_elements(&ALLOW, |rule| rule == PERMISSION) > 0 {
            file.prune(&ALLOW);
        }
        for (event, ..) in EVENTS.into_iter().rev() {
            if file.remove_hooks(event, |entry| hook_program(&self.host, entry).is_some()) {
                file.prune(&["hooks", event]);
            }
        }
        Ok(())
    }

    fn is_in(&self, file: &JsonFile) -> bool {
        !hook_programs(&self.host, &file.get(&["hooks"]).unwrap_or_default()).is_empty()
    }

    fn is_outdated_in(&self, file: &JsonFile) -> bool {
        are_hooks_outdated(&self.host, file.get(&["hooks"]).as_slice())
    }

    fn open(&self, path: &Utf8Path) -> Result<JsonFile, Error> {
        Ok(JsonFile::load(path, SETTINGS_LIMIT)?)
    }

    fn open_to_add(&self, path: &Utf8Path) -> Result<JsonFile, Error> {
        let mut files = self.settings.files().iter();
        let state = files
            .find(|file| file.path() == path)
            .map(|file| file.state());
        if path == self.settings.placement().path() {
            Ok(self.settings.placement().open()?)
        } else if let Some(FileState::Void(flaw)) = state {
            let (path, flaw) = (path.to_owned(), flaw.clone());
            Err(mnemo_settings::Error::Void { path, flaw }.into())
        } else {
            self.open(path)
        }
    }
}

/// The binaries that mnemo's hooks run on this system. `hooks` is that key of a settings file.
pub fn hook_programs(host: &Host, hooks: &Value) -> Vec<Utf8PathBuf> {
    EVENTS
        .iter()
        .flat_map(|(event, ..)| entries_in(&hooks[event]))
        .filter(|entry| !is_for_other_system(host, entry))
        .filter_map(|entry| hook_program(host, entry))
        .collect()
}

/// Whether mnemo's hooks are there, but not for all the events and tools that this version answers.
/// `files` has the `hooks` key of each settings file.
pub fn are_hooks_outdated(host: &Host, files: &[Value]) -> bool {
    let registered = EVENTS.map(|(event, ..)| {
        let mut entries = files.iter().flat_map(|hooks| entries_in(&hooks[event]));
        entries.any(|entry| hook_program(host, entry).is_some())
    });
    let misses_tools = EVENTS.iter().any(|(event, matcher, _)| {
        files
            .iter()
            .any(|hooks| misses_tools(host, &hooks[event], *matcher))
    });
    misses_tools || (registered.contains(&true) && registered.contains(&false))
}

/// Whether the entry is mnemo's, and written for this operating system.
fn runs_here(host: &Host, entry: &Value) -> bool {
    hook_program(host, entry).is_some() && !is_for_other_system(host, entry)
}

/// Whether a group with one of mnemo's hooks does not match all of the `wanted` tools.
fn misses_tools(host: &Host, groups: &Value, wanted: Option<&str>) -> bool {
    groups.as_array().into_iter().flatten().any(|group| {
        let mut entries = group["hooks"].as_array().into_iter().flatten();
        entries.any(|entry| runs_here(host, entry)) && !matches_all(group, wanted)
    })
}

fn entries_in(groups: &Value) -> impl Iterator<Item = &Value> {
    groups
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|group| group["hooks"].as_array())
        .flatten()
}
