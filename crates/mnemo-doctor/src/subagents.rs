//! Subagents whose definition keeps the memory tools from them.

use std::collections::HashSet;

use camino::Utf8PathBuf;
use mnemo_entry::frontmatter::{self, Fields};

use crate::inspection::Inspection;
use crate::{Code, Finding, Fix};

/// Each of these names `memory_write`.
const WRITE_TOOL: [&str; 3] = ["mcp__mnemo", "mcp__mnemo__*", "mcp__mnemo__memory_write"];
const MOST_NAMES: usize = 10_000;

impl Inspection {
    pub(crate) fn subagents(&mut self) {
        let site = &self.site;
        let folders = mnemo_discovery::agent_memories(&site.checkout, &site.settings);
        let mut seen = HashSet::new();
        for path in self.definitions() {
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

    /// The nearest come first, since they hide their namesakes.
    fn definitions(&self) -> Vec<Utf8PathBuf> {
        let checkout = &self.site.checkout;
        let above = checkout
            .launch_dir()
            .ancestors()
            .take_while(|folder| folder.starts_with(checkout.worktree_top()));
        let folders = above.map(|folder| folder.join(".claude")).chain([self
            .site
            .settings
            .config_dir()
            .to_owned()]);
        let mut open: Vec<Utf8PathBuf> = folders.map(|folder| folder.join("agents")).collect();
        open.reverse();
        let mut files = Vec::new();
        for _ in 0..MOST_NAMES {
            let Some(path) = open.pop() else { break };
            if path.extension() == Some("md") && path.is_file() {
                files.push(path);
            } else {
                let listed = path.read_dir_utf8().into_iter().flatten().flatten();
                let mut children: Vec<_> = listed.map(|child| child.into_path()).collect();
                children.sort();
                open.extend(children.into_iter().rev());
            }
        }
        files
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
