//! How two states of an entry differ, for a person.

use std::fmt::Write;

use crate::{Branched, Entry};

impl Entry {
    /// All that a person can change in an entry, as lines. A tombstone has none.
    pub fn as_lines(&self) -> String {
        if !self.is_live() {
            return String::new();
        }
        if self.is_branched() {
            return Branched::of(self.clone()).as_lines();
        }
        let fields = [
            ("Title", Some(self.title.clone())),
            ("Description", self.description.clone()),
            ("Type", self.entry_type.map(|it| it.to_string())),
            ("Kind", self.kind.map(|it| it.to_string())),
            ("Area", self.area.as_ref().map(ToString::to_string)),
            ("Subagent", self.agent.clone()),
            (
                "Paths",
                Some(self.paths().join(", ")).filter(|paths| !paths.is_empty()),
            ),
            (
                "Shows only in",
                self.project.as_ref().map(ToString::to_string),
            ),
            ("Pinned", self.pinned.then(|| "yes".to_owned())),
        ];
        let mut lines = String::new();
        for (name, value) in fields {
            if let Some(value) = value {
                let _ = writeln!(lines, "{name}: {value}");
            }
        }
        for pattern in self.commands() {
            let _ = writeln!(lines, "Commands: {pattern}");
        }
        format!("{lines}\n{}\n", self.text())
    }

    /// The lines that differ from those of `before`, after `-` and `+`, with one around them.
    pub fn diff_from(&self, before: &Self) -> String {
        let (old, new) = (before.as_lines(), self.as_lines());
        let patch = diffy::DiffOptions::new()
            .set_context_len(1)
            .create_patch(&old, &new);
        let lines = patch
            .hunks()
            .iter()
            .flat_map(diffy::Hunk::lines)
            .map(|line| match line {
                diffy::Line::Context(text) => format!("  {text}"),
                diffy::Line::Delete(text) => format!("- {text}"),
                diffy::Line::Insert(text) => format!("+ {text}"),
            });
        lines.filter(|line| !line[1..].trim().is_empty()).collect()
    }
}

impl Branched {
    fn as_lines(&self) -> String {
        let mut lines = self.default.as_lines();
        for version in &self.versions {
            let (name, change) = (version.branch.name(), &version.change);
            let (place, state) = match version.branch.is_pending() {
                true => ("On", Some(&change.entry)),
                false => ("Before the merge of", change.base.as_ref()),
            };
            let state = state.filter(|it| it.is_live());
            let text = state.map_or_else(|| "No such entry.\n".to_owned(), Entry::as_lines);
            let _ = write!(lines, "\n{place} the branch {name}:\n{text}");
        }
        lines
    }
}
