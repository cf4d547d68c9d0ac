//! One entry takes in the words of another.

use std::collections::HashSet;

use super::lines;
use crate::Entry;

impl Entry {
    /// A proposal for merging `other` into this entry: this one, with each line that only `other` has near its place there.
    #[must_use]
    pub fn joined_with(&self, other: &Self) -> Self {
        let mut joined = self.clone();
        let own: HashSet<&str> = self.text().lines().map(str::trim).collect();
        // A line without words, such as a blank one or a code fence, belongs to those around it.
        let is_known =
            |line: &&str| line.contains(char::is_alphanumeric) && own.contains(line.trim());
        let mut text = String::new();
        for piece in lines::pieces(&[self.text(), other.text()]) {
            text.push_str(&piece[0]);
            let new: String = piece[1]
                .split_inclusive('\n')
                .filter(|line| !is_known(line))
                .collect();
            if piece[0] != piece[1] && !new.trim().is_empty() {
                text.push_str(&new);
            }
        }
        // A description often holds the point, and there is room for only one.
        match (&self.description, &other.description) {
            (None, theirs) => joined.description.clone_from(theirs),
            (Some(ours), Some(theirs)) if !ours.contains(theirs) && !text.contains(theirs) => {
                text = format!("{text}\n{theirs}");
            }
            _ => {}
        }
        joined.set_text(&text);
        joined.merge_commands(None, self, other);
        joined
    }

    /// Takes what an editor does not show of a duplicate with the same readers: its pin, its paths and what was allowed in it.
    pub fn take_settings_of(&mut self, duplicate: &Self) {
        self.pinned |= duplicate.pinned;
        let (mut paths, theirs) = (self.paths(), duplicate.paths());
        let new = Vec::from_iter(theirs.into_iter().filter(|path| !paths.contains(path)));
        // An entry without paths is about every file already.
        if !paths.is_empty() && !new.is_empty() {
            paths.extend(new);
            self.set_paths(&paths);
        }
        self.adopt(duplicate);
    }

    /// Lets lines that come from `other` keep their links, and what a person has allowed in them.
    pub(super) fn adopt(&mut self, other: &Self) {
        for (target, id) in &other.links {
            if self.body.contains(target) {
                self.links.entry(target.clone()).or_insert(*id);
            }
        }
        for waiver in &other.waivers {
            if !self.waivers.contains(waiver) {
                self.waivers.push(waiver.clone());
            }
        }
        self.allow_matters_of(other);
    }
}
