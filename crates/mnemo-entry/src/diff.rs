//! How two states of an entry differ, for a person.

use std::fmt::Write;

use crate::Entry;

impl Entry {
    /// All that a person can change in an entry, as lines. A tombstone has none.
    pub fn as_lines(&self) -> String {
        if !self.is_live() {
            return String::new();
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
