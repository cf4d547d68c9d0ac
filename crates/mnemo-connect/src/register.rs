//! Registers the hooks, the MCP server and its permission. Other people's stay.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::Task;
use mnemo_host::{Host, Platform};
use mnemo_settings::{CLAUDE_JSON_LIMIT, FileState, JsonFile, PlacementReason, Scope};
use serde_json::{Value, json};

use crate::lock::FolderLock;
use crate::switch::{open_to_clear, patch, patch_local, status_of};
use crate::unregister::clear;
use crate::{Programs, Site, Step, StepName, StepStatus};
use mnemo_orchestrator::Error;

/// The MCP server's name.
pub const SERVER_NAME: &str = "mnemo";
pub(crate) const PERMISSION: &str = "mcp__mnemo";
pub(crate) const ALLOW: [&str; 2] = ["permissions", "allow"];

/// The tools that touch files, and those after which a chat knows an entry.
const TOOLS: &str = "Read|Edit|MultiEdit|Write|NotebookEdit|Grep|Bash|PowerShell|mcp__mnemo__memory_read|mcp__mnemo__memory_write";

/// Each event, its matcher, and in how many parts it answers. Claude Code caps each hook's text.
pub(crate) const EVENTS: [(&str, Option<&str>, usize); 7] = [
    ("SessionStart", None, 3),
    ("SubagentStart", None, 3),
    ("UserPromptSubmit", None, 1),
    ("PreToolUse", Some("Write|Edit|MultiEdit"), 1),
    ("PostToolUse", Some(TOOLS), 1),
    ("PostToolUseFailure", Some("Bash|PowerShell"), 1),
    ("Stop", None, 1),
];

impl Site {
    /// The user's own `settings.json`.
    pub(crate) fn user_settings(&self) -> Utf8PathBuf {
        self.settings.config_dir().join("settings.json")
    }

    /// The binaries that mnemo's hooks run, in the settings files that count here.
    #[doc(hidden)]
    pub fn hook_programs(&self) -> Vec<Utf8PathBuf> {
        let hooks = self
            .settings
            .files()
            .iter()
            .filter_map(|file| file.get("hooks"));
        let mut programs: Vec<_> = hooks
            .flat_map(|hooks| programs_in(&self.host, &hooks))
            .collect();
        programs.sort();
        programs.dedup();
        programs
    }

    /// Whether mnemo's hooks are registered for some events, and not for all the events and tools that this version answers.
    #[doc(hidden)]
    pub fn has_outdated_hooks(&self) -> bool {
        let files: Vec<Value> = self
            .settings
            .files()
            .iter()
            .filter_map(|file| file.get("hooks"))
            .collect();
        let registered = EVENTS.map(|(event, ..)| {
            let mut entries = files.iter().flat_map(|hooks| entries_in(&hooks[event]));
            entries.any(|entry| Programs::of_hook(&self.host, entry).is_some())
        });
        let misses_tools = EVENTS.iter().any(|(event, matcher, _)| {
            files
                .iter()
                .any(|hooks| misses_tools(&self.host, &hooks[event], *matcher))
        });
        misses_tools || (registered.contains(&true) && registered.contains(&false))
    }

    /// The checkout's entry for the server named `mnemo` in `.claude.json`.
    #[doc(hidden)]
    pub fn server_entry(&self) -> Result<Option<Value>, Error> {
        Ok(self
            .claude_json()?
            .get(&["projects", &self.project_entry(), "mcpServers", SERVER_NAME]))
    }

    pub(crate) fn claude_json(&self) -> Result<JsonFile, mnemo_settings::Error> {
        JsonFile::load(self.settings.claude_json(), CLAUDE_JSON_LIMIT)
    }

    /// What Claude Code calls this checkout in `.claude.json`.
    pub(crate) fn project_entry(&self) -> String {
        let root = self.checkout.root().as_str();
        if self.host.platform() == Platform::Windows {
            root.replace('\\', "/")
        } else {
            root.to_owned()
        }
    }

    pub(crate) fn has_user_hooks(&self) -> bool {
        self.has_hooks_in(Scope::User)
    }

    /// Whether the local settings file has mnemo's hooks.
    #[doc(hidden)]
    pub fn has_local_hooks(&self) -> bool {
        self.has_hooks_in(Scope::Local)
    }

    fn has_hooks_in(&self, scope: Scope) -> bool {
        self.settings
            .get_in(scope, "hooks")
            .is_some_and(|hooks| !programs_in(&self.host, &hooks.value).is_empty())
    }
}

/// Registers the MCP server at local scope, with its tools loaded when a chat starts.
pub fn register_server(site: &Site, programs: &Programs, dry_run: bool) -> Result<Step, Error> {
    let path = site.settings.claude_json();
    let _lock = (!dry_run).then(|| FolderLock::beside(path)).transpose()?;
    let old = site.server_entry()?;
    if old.as_ref().is_some_and(|old| {
        Programs::of_server(&site.host, old).is_none() && old["command"] != programs.cli.as_str()
    }) {
        let fix = "it is another tool's; add it again under another name, and remove it with `claude mcp remove mnemo -s local`";
        return Err(Error::refused(
            format!("{path} has a server named {SERVER_NAME} for this checkout already"),
            fix,
        ));
    }
    if !dry_run && path.symlink_metadata().is_err() {
        // Claude Code keeps account details in this file, and would keep a looser mode.
        mnemo_host::fs::write_private(path, "{}\n").map_err(Error::io(path))?;
    }
    let project = site.project_entry();
    let fields = [
        ("type", json!("stdio")),
        ("command", json!(programs.cli)),
        ("args", json!(["mcp", "serve"])),
        ("alwaysLoad", json!(true)),
    ];
    let mut entry = old.unwrap_or_else(|| json!({"env": {}}));
    entry.as_object_mut().into_iter().for_each(|entry| {
        entry.extend(fields.clone().map(|(name, value)| (name.to_owned(), value)))
    });
    let changed = patch(
        dry_run,
        || site.claude_json(),
        |file| {
            file.set(&["projects", &project, "mcpServers", SERVER_NAME], &entry)
                .map(drop)
        },
    )?;
    let status = status_of(changed, dry_run);
    let is = if status == StepStatus::Planned {
        "would be"
    } else {
        "is"
    };
    Ok(Step::new(
        StepName::Tools,
        status,
        report_line!("the MCP server mnemo {is} registered for this checkout in {path}"),
    ))
}

/// `replaced` is the program that this machine had registered before.
pub(crate) fn register_hooks(
    site: &Site,
    programs: &Programs,
    replaced: Option<&Utf8Path>,
    user_hooks: bool,
    dry_run: bool,
) -> Result<Step, Error> {
    let host = &site.host;
    let is_ours = |entry: &Value| {
        Programs::of_hook(host, entry).is_some() && !Programs::is_for_other_system(host, entry)
    };
    let add = |file: &mut JsonFile| {
        let at_start = file.get(&["hooks", "SessionStart"]).unwrap_or_default();
        let earlier = entries_in(&at_start)
            .find(|entry| is_ours(entry))
            .and_then(|entry| Programs::all_of_hook(host, entry));
        let paths = programs.hook_paths(earlier.unwrap_or_default(), replaced);
        for (event, matcher, parts) in EVENTS {
            let entries: Vec<Value> = (1..=parts)
                .map(|part| {
                    programs.hook_entry(
                        host,
                        &paths,
                        (parts > 1).then_some(part),
                        (event, part) == ("SessionStart", parts),
                    )
                })
                .collect();
            let groups = file.get(&["hooks", event]).unwrap_or_default();
            if misses_tools(host, &groups, matcher)
                || !entries_in(&groups)
                    .filter(|entry| is_ours(entry) || entries.contains(entry))
                    .eq(&entries)
            {
                file.remove_hooks(event, is_ours);
                let group = matcher.map_or_else(
                    || json!({"hooks": entries}),
                    |matcher| json!({"matcher": matcher, "hooks": entries}),
                );
                // Claude Code lets `"hooks": []` pass as having none.
                if file.get(&["hooks"]) == Some(json!([])) {
                    file.remove(&["hooks"]);
                }
                file.push(&["hooks", event], &group)?;
            }
        }
        let allowed = file.get(&ALLOW).is_some_and(|rules| {
            rules
                .as_array()
                .is_some_and(|rules| rules.contains(&json!(PERMISSION)))
        });
        if allowed {
            Ok(())
        } else {
            file.push(&ALLOW, PERMISSION)
        }
    };
    let (path, changed) = if user_hooks || site.has_user_hooks() {
        let path = site.user_settings();
        let user_file = site
            .settings
            .files()
            .iter()
            .find(|file| file.path() == path);
        if let Some(FileState::Void(flaw)) = user_file.map(|file| file.state()) {
            return Err(mnemo_settings::Error::Void {
                path,
                flaw: flaw.clone(),
            }
            .into());
        }
        let changed = patch(dry_run, || open_to_clear(&path), add)?;
        (
            path,
            clear(site, site.settings.placement().path(), dry_run)? | changed,
        )
    } else {
        (
            site.settings.placement().path().to_owned(),
            patch_local(site, dry_run, add)?,
        )
    };
    let status = status_of(changed, dry_run);
    let are = if status == StepStatus::Planned {
        "would be"
    } else {
        "are"
    };
    Ok(Step::new(
        StepName::Hooks,
        status,
        report_line!(
            "the hooks that brief each chat, and the permission for the memory tools, {are} in {path}"
        ),
    ))
}

/// Says so if other worktrees will not run the hooks.
pub(crate) fn worktree_warning(site: &Site, user_hooks: bool) -> Option<String> {
    let apart = matches!(
        site.settings.placement().reason(),
        PlacementReason::Windows | PlacementReason::NoMainCheckout
    );
    (apart && !user_hooks && !site.has_user_hooks()).then(|| {
        report_line!(
            "each worktree here reads only its own settings file; {task} briefs the chats of all of them",
            task = site.host.words(Task::AddUserHooks)
        )
    })
}

/// Whether a group with one of mnemo's hooks lists tools, and not all of `wanted`.
fn misses_tools(host: &Host, groups: &Value, wanted: Option<&str>) -> bool {
    groups.as_array().into_iter().flatten().any(|group| {
        let mut entries = group["hooks"].as_array().into_iter().flatten();
        let listed = group["matcher"]
            .as_str()
            .filter(|it| !matches!(*it, "" | "*" | ".*"));
        entries.any(|entry| {
            Programs::of_hook(host, entry).is_some() && !Programs::is_for_other_system(host, entry)
        }) && listed.zip(wanted).is_some_and(|(listed, wanted)| {
            wanted
                .split('|')
                .any(|tool| listed.split('|').all(|it| it != tool))
        })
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

pub(crate) fn programs_in(host: &Host, hooks: &Value) -> Vec<Utf8PathBuf> {
    EVENTS
        .iter()
        .flat_map(|(event, ..)| entries_in(&hooks[event]))
        .filter(|entry| !Programs::is_for_other_system(host, entry))
        .filter_map(|entry| Programs::of_hook(host, entry))
        .collect()
}
