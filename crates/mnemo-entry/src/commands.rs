//! The shell commands that an entry is a rule about.
//!
//! Stated patterns are kept among the fields that format 1 passes on unread, so older versions preserve them.
//! Derived ones are never stored: they follow from an agreement's words.

mod bans;
mod derive;
mod help;
mod pattern;
mod prose;
#[cfg(test)]
mod tests;
mod typed;

use serde_json::Value;

pub use self::pattern::{BadPattern, CommandPattern};
use crate::Entry;
use crate::frontmatter::Fields;

pub(crate) const FIELD: &str = "commands";
/// Stated in place of a pattern, it switches derivation off.
const NONE: &str = "none";
const MOST_PATTERNS: usize = 20;

impl Entry {
    /// The stated patterns, valid or not: its own, else those in the frontmatter of the file that it came from.
    pub fn commands(&self) -> Vec<String> {
        let imported = self.provenance.as_ref();
        match (
            self.extra.get(FIELD),
            imported.and_then(|it| it.frontmatter.as_deref()),
        ) {
            (Some(own), _) => distinct(typed::listed(own)),
            (None, Some(block)) => in_frontmatter(block),
            (None, None) => Vec::new(),
        }
    }

    /// Replaces the stated patterns. Each text may hold several, one a line. `none` says that it stops no command.
    pub fn set_commands(&mut self, patterns: &[String]) {
        let patterns = distinct(patterns.iter().flat_map(|it| typed::in_item(it)));
        self.extra.remove(FIELD);
        if !patterns.is_empty() || !self.commands().is_empty() {
            self.extra.insert(FIELD.to_owned(), patterns.into());
        }
    }

    /// The patterns in force: the valid ones that it states, or without any stated, those that its words clearly forbid.
    pub fn stops(&self) -> Vec<CommandPattern> {
        let stated = self.commands();
        if stated.is_empty() {
            let mut derived = derive::from_words(self).firm;
            derived.truncate(MOST_PATTERNS);
            return derived;
        }
        checked(&stated).flatten().collect()
    }

    /// Why each stated pattern that is not in force is ignored.
    pub fn bad_commands(&self) -> Vec<BadPattern> {
        checked(&self.commands()).filter_map(Result::err).collect()
    }

    /// Patterns for what its words forbid under a condition, or less than clearly. Stating any pattern settles that.
    pub fn doubtful_stops(&self) -> Vec<CommandPattern> {
        if self.commands().is_empty() {
            derive::from_words(self).doubtful
        } else {
            Vec::new()
        }
    }

    /// Whether it seems to forbid a command, and stops none only because the command is not in backticks.
    pub fn lacks_backticks(&self) -> bool {
        self.commands().is_empty() && derive::forbids_in_plain_words(self)
    }

    /// What it stops and what is ignored, for a reader. `None` if there is neither.
    pub fn describe_stops(&self) -> Option<String> {
        let stops = self.stops();
        let origin = if self.commands().is_empty() {
            " (from its words)"
        } else {
            ""
        };
        let in_force =
            (!stops.is_empty()).then(|| format!("{}{origin}", CommandPattern::list(&stops)));
        let ignored = self.bad_commands().into_iter().map(|bad| bad.to_string());
        let parts = Vec::from_iter(in_force.into_iter().chain(ignored));
        (!parts.is_empty()).then(|| parts.join("; "))
    }

    /// States the patterns that either side added, and none that either side removed.
    pub(crate) fn merge_commands(&mut self, base: Option<&Self>, one: &Self, other: &Self) {
        let was = base.map(Self::commands).unwrap_or_default();
        let (one, other) = (one.commands(), other.commands());
        let merged = if one == was || one == other {
            other
        } else if other == was {
            one
        } else {
            let stays =
                |it: &&String| !was.contains(it) || (one.contains(it) && other.contains(it));
            let mut both = Vec::from_iter(one.iter().chain(&other).filter(stays).cloned());
            // Two machines must come to the same list, whichever side each calls its own.
            both.sort();
            distinct(both)
        };
        if self.commands() != merged {
            self.set_commands(&merged);
        }
    }
}

fn checked(stated: &[String]) -> impl Iterator<Item = Result<CommandPattern, BadPattern>> {
    let patterns = stated.iter().filter(|it| *it != NONE).enumerate();
    patterns.take(MOST_PATTERNS + 1).map(|(at, text)| {
        if at < MOST_PATTERNS {
            CommandPattern::parse(text)
        } else {
            Err(BadPattern::new(
                text,
                format!("an entry has at most {MOST_PATTERNS}"),
            ))
        }
    })
}

/// Each pattern once. `none` stays only if it is alone.
fn distinct(patterns: impl IntoIterator<Item = String>) -> Vec<String> {
    let is_none = |it: &String| [NONE, "off", "no", "false"].contains(&it.to_lowercase().as_str());
    let (none, mut patterns): (Vec<_>, Vec<_>) = patterns.into_iter().partition(is_none);
    let mut seen = std::collections::HashSet::new();
    patterns.retain(|it| seen.insert(it.clone()));
    if patterns.is_empty() && !none.is_empty() {
        patterns.push(NONE.to_owned());
    }
    patterns
}

/// Claude Code moves the fields that it does not know below `metadata`.
pub(crate) fn in_frontmatter(block: &str) -> Vec<String> {
    if !block.contains(FIELD) {
        return Vec::new();
    }
    let fields = Value::Object(Fields::parse(block).to_json());
    let values = [&fields[FIELD], &fields["metadata"][FIELD]];
    // A map of names to commands is another tool's field.
    let lists = values.into_iter().filter(|value| !value.is_object());
    distinct(lists.flat_map(typed::listed))
}
