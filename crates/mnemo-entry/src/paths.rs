//! The globs with which a writer says which files an entry is about.
//!
//! They are kept among the fields that format 1 passes on unread, so older versions preserve them.

use serde_json::Value;

use crate::frontmatter::Fields;
use crate::{Entry, Surface, instructions};

const FIELD: &str = "paths";

impl Entry {
    /// The stated globs: its own, else those in the frontmatter of the file that it came from.
    pub fn paths(&self) -> Vec<String> {
        let imported = self
            .provenance
            .as_ref()
            .and_then(|source| Some((source.surface, source.frontmatter.as_deref()?)));
        match (self.extra.get(FIELD), imported) {
            (Some(own), _) => listed(own),
            (None, Some((Surface::Instructions, block))) if in_frontmatter(block).is_empty() => {
                listed(&instructions::globs(&Fields::parse(block)).into())
            }
            (None, Some((_, block))) => in_frontmatter(block),
            (None, None) => Vec::new(),
        }
    }

    /// Replaces the stated globs. Each text may hold several, with commas between them.
    pub fn set_paths(&mut self, globs: &[String]) {
        let globs = listed(&Value::from(globs));
        self.extra.remove(FIELD);
        if !globs.is_empty() || !self.paths().is_empty() {
            self.extra.insert(FIELD.to_owned(), globs.into());
        }
    }
}

/// Whether a glob names a place on one machine. `/src/*.rs` does not: it starts at the top of the checkout.
pub(crate) fn is_on_this_machine(glob: &str) -> bool {
    const ROOTS: [&str; 16] = [
        "",
        "home",
        "Users",
        "root",
        "tmp",
        "var",
        "opt",
        "mnt",
        "media",
        "srv",
        "private",
        "Volumes",
        "etc",
        "usr",
        "workspaces",
        "work",
    ];
    let first = glob.split('/').next().unwrap_or_default();
    let below_root = glob.strip_prefix('/').and_then(|rest| rest.split_once('/'));
    first.starts_with('~')
        || first.ends_with(':')
        || below_root.is_some_and(|(top, _)| ROOTS.contains(&top))
}

/// Claude Code moves the fields that it does not know below `metadata`.
pub(crate) fn in_frontmatter(block: &str) -> Vec<String> {
    if !block.contains(FIELD) {
        return Vec::new();
    }
    let fields = Value::Object(Fields::parse(block).to_json());
    [&fields[FIELD], &fields["metadata"][FIELD]]
        .into_iter()
        .flat_map(listed)
        .collect()
}

fn listed(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(listed).collect(),
        Value::String(text) => split(text),
        _ => Vec::new(),
    }
}

/// Cuts at line ends, and at the commas that are not inside braces.
fn split(text: &str) -> Vec<String> {
    let mut depth = 0;
    let pieces = text.split(|letter| {
        depth += i32::from(letter == '{') - i32::from(letter == '}');
        letter == '\n' || (letter == ',' && depth <= 0)
    });
    let globs = pieces.map(|glob| {
        glob.trim()
            .trim_matches(['"', '\'', '`'])
            .replace('\\', "/")
    });
    globs
        .map(|glob| glob.trim_start_matches("./").to_owned())
        .filter(|glob| !glob.is_empty())
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn globs_are_read_however_they_are_written() {
        for block in [
            "paths: src/*.{ts,tsx}, docs/a.md",
            "paths: [\"src/*.{ts,tsx}\", './docs/a.md']",
            "paths:\n  - src/*.{ts,tsx}\n  - docs\\a.md",
            "name: x\nmetadata:\n  paths:\n    - \"src/*.{ts,tsx}\"\n    - docs/a.md",
        ] {
            assert_eq!(
                super::in_frontmatter(block),
                ["src/*.{ts,tsx}", "docs/a.md"],
                "{block}"
            );
        }
        assert_eq!(super::in_frontmatter("paths: **/*.sql"), ["**/*.sql"]);
    }
}
