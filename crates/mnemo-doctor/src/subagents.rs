//! Subagents whose definition keeps the memory tools from them.

use std::collections::HashSet;

use mnemo_entry::frontmatter::{self, Fields};

use crate::inspection::Inspection;
use crate::{Code, Finding, Fix};

/// Each of these names `memory_write`.
const WRITE_TOOL: [&str; 3] = ["mcp__mnemo", "mcp__mnemo__*", "mcp__mnemo__memory_write"];

impl Inspection {
    pub(crate) fn subagents(&mut self) {
        let site = &self.site;
        let folders = mnemo_discovery::agent_memories(&site.checkout, &site.settings);
        let mut seen = HashSet::new();
        for path in mnemo_discovery::agent_definitions(&site.checkout, &site.settings) {
            let Some(text) = self.read(&path) else {
                continue;
            };
            let fields = Fields::parse(frontmatter::split(&text).0.unwrap_or_default());
            let Some(name) = fields
                .text("name")
                .filter(|name| seen.insert((*name).to_owned()))
            else {
                continue;
            };
            let (allowed, denied) = (tools(&fields, "tools"), tools(&fields, "disallowedTools"));
            let names_it =
                |tools: &[String]| tools.iter().any(|tool| WRITE_TOOL.contains(&tool.as_str()));
            let advice = if names_it(&denied) {
                "take mnemo's tools out of its disallowedTools"
            } else if !allowed.is_empty()
                && !names_it(&allowed)
                && !allowed.iter().any(|tool| tool == "*")
            {
                "add mcp__mnemo to its tools"
            } else {
                continue;
            };
            let has_memory = fields.text("memory").is_some()
                || folders.iter().any(|folder| folder.agent == name);
            if has_memory || self.project.is_some() {
                let message = report_line!(
                    "the subagent {name} is not given memory_write, so with auto memory off it can keep nothing"
                );
                let finding = Finding::new(
                    Code::SubagentWithoutTools,
                    &path,
                    message,
                    Fix::by_hand(advice),
                );
                self.report(finding.only_a_note_if(!has_memory || self.project.is_none()));
            }
        }
    }
}

/// A YAML list, or names with commas or spaces between them.
fn tools(fields: &Fields, key: &str) -> Vec<String> {
    let items = fields.list(key);
    items
        .iter()
        .flat_map(|item| item.split([',', ' ']))
        .filter(|tool| !tool.is_empty())
        .map(str::to_owned)
        .collect()
}
