//! mnemo's hooks in a file that is laid out as Claude Code's: events, their groups, and each group's entries.

use mnemo_settings::JsonFile;
use serde_json::{Value, json};

use crate::Error;
use crate::part::{JsonPart, MARK};

/// What may follow mnemo's command. It means the same in PowerShell.
pub(crate) const NEVER_FAILS: &str = "; exit 0";

/// mnemo's groups, each with one entry.
#[derive(Debug)]
pub(crate) struct Hooks {
    pub(crate) groups: Vec<(&'static str, Value)>,
    /// Whether the agent knows an approved hook by its position, so that the user's own must never move.
    pub(crate) keeps_positions: bool,
}

impl JsonPart for Hooks {
    fn add_to(&self, file: &mut JsonFile) -> Result<(), Error> {
        for (event, group) in &self.groups {
            let old = groups_in(file, event);
            match positions(&old)[..] {
                [(at, index)] if matches_all(&old[at], group["matcher"].as_str()) => {
                    let (at, index) = (at.to_string(), index.to_string());
                    file.set(&["hooks", event, &at, "hooks", &index], &group["hooks"][0])?;
                }
                _ => {
                    self.remove_event(file, event)?;
                    let left = groups_in(file, event);
                    match left
                        .iter()
                        .position(|group| self.keeps_positions && *group == empty_group())
                    {
                        Some(at) => drop(file.set(&["hooks", event, &at.to_string()], group)?),
                        None => file.push(&["hooks", event], group)?,
                    }
                }
            }
        }
        Ok(())
    }

    fn remove_from(&self, file: &mut JsonFile) -> Result<(), Error> {
        for (event, _) in self.groups.iter().rev() {
            if self.remove_event(file, event)? {
                file.prune(&["hooks", event]);
            }
        }
        Ok(())
    }

    fn is_in(&self, file: &JsonFile) -> bool {
        let has = |event| !positions(&groups_in(file, event)).is_empty();
        self.groups.iter().any(|(event, _)| has(event))
    }

    fn is_outdated_in(&self, file: &JsonFile) -> bool {
        !self.groups.iter().all(|(event, group)| {
            let old = groups_in(file, event);
            positions(&old)
                .iter()
                .any(|(at, _)| matches_all(&old[*at], group["matcher"].as_str()))
        })
    }
}

impl Hooks {
    /// Where a hook of the user's follows one of mnemo's, something that does nothing keeps the place.
    fn remove_event(&self, file: &mut JsonFile, event: &str) -> Result<bool, Error> {
        if !self.keeps_positions {
            return Ok(file.remove_hooks(event, is_ours));
        }
        let found = positions(&groups_in(file, event));
        for &(at, index) in found.iter().rev() {
            let groups = groups_in(file, event);
            let entries = groups[at]["hooks"].as_array().map_or(0, Vec::len);
            let (at_key, index_key) = (at.to_string(), index.to_string());
            let entry = ["hooks", event, &at_key, "hooks", &index_key];
            if index + 1 < entries {
                file.set(&entry, &json!({"type": "command", "command": ""}))?;
            } else if entries > 1 {
                file.remove(&entry);
            } else if at + 1 < groups.len() {
                file.set(&entry[..3], &empty_group())?;
            } else {
                file.remove(&entry[..3]);
            }
        }
        Ok(!found.is_empty())
    }
}

fn empty_group() -> Value {
    json!({"hooks": []})
}

fn groups_in(file: &JsonFile, event: &str) -> Vec<Value> {
    match file.get(&["hooks", event]) {
        Some(Value::Array(groups)) => groups,
        _ => Vec::new(),
    }
}

/// The group and the index in it of each of mnemo's entries.
pub(crate) fn positions(groups: &[Value]) -> Vec<(usize, usize)> {
    let mut found = Vec::new();
    for (at, group) in groups.iter().enumerate() {
        let entries = group["hooks"].as_array().into_iter().flatten().enumerate();
        found.extend(
            entries
                .filter(|(_, entry)| is_ours(entry))
                .map(|(index, _)| (at, index)),
        );
    }
    found
}

/// Whether the matcher of `group` covers every tool in `tools`, which are separated by `|`.
pub(crate) fn matches_all(group: &Value, tools: Option<&str>) -> bool {
    match (group["matcher"].as_str(), tools) {
        (None | Some("" | "*" | ".*"), _) | (_, None) => true,
        (Some(listed), Some(tools)) => tools
            .split('|')
            .all(|tool| listed.split('|').any(|known| known == tool)),
    }
}

/// A command that goes on to do more is the user's own.
fn is_ours(entry: &Value) -> bool {
    let command = entry["command"]
        .as_str()
        .and_then(|command| command.trim_end_matches(NEVER_FAILS).rsplit_once(MARK));
    command.is_some_and(|(program, agent)| {
        let program = program
            .trim_end_matches([' ', '\''])
            .trim_end_matches(".exe");
        (program.ends_with("mnemo-hook") || program.ends_with(" hook"))
            && agent.parse::<crate::Agent>().is_ok()
    })
}
