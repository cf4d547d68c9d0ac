//! Takes one write out of an entry, and keeps the later writes that did not touch it.

use crate::Entry;

impl Entry {
    /// This entry without the write that made `after` of `before`. All three are live.
    ///
    /// `None` if a later write has changed a field that this one changed. The title, the description
    /// and the text count as one field, since a later edit of any of them may build on the others.
    pub fn without_write(&self, before: &Self, after: &Self) -> Option<Self> {
        if self.same_content(after) {
            return Some(before.clone());
        }
        let is_branched = [self, before, after].into_iter().any(Self::is_branched);
        let says_the_same = |one: &Self, other: &Self| match is_branched {
            true => one.tells_the_same(other),
            false => one.same_words(other),
        };
        let words = if says_the_same(before, after) || says_the_same(before, self) {
            self
        } else if says_the_same(after, self) {
            before
        } else {
            return None;
        };
        let merged = |ours, theirs| {
            let mut merged = Self::merged(Some(after), ours, theirs)?;
            merged.waivers.clone_from(&words.waivers);
            if !before.same_words(after) {
                merged.links.clone_from(&words.links);
            }
            Some(merged)
        };
        // Where both changed a field, a merge keeps the value of its second side.
        let mut undone = merged(before, self)?;
        if !undone.same_content(&merged(self, before)?) {
            return None;
        }
        if self.updated == after.updated {
            undone.updated = before.updated;
        }
        // A review accepts the words that were read, and not those that come back.
        undone.unreviewed |= before.unreviewed && !undone.same_words(self);
        Some(undone)
    }

    /// Whether both are the same, apart from a pin and verdicts.
    pub fn same_but_for_marks(&self, other: &Self) -> bool {
        let unmarked = |entry: &Self| {
            let mut entry = entry.clone();
            entry.pinned = false;
            entry.drop_verdicts();
            entry.change_nested(Self::drop_verdicts);
            entry
        };
        unmarked(self).same_content(&unmarked(other))
    }
}
