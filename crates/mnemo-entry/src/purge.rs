//! Takes a text out of entries, and keeps old copies from putting it back.
//!
//! Nothing stores a purged text or a hash of it. Whoever still has an old copy of an entry finds the
//! text by comparing that with the purged one: it is what stands where the [`MARK`] does.

mod old_copy;
mod search;
#[cfg(test)]
mod tests;

use mnemo_screen::Screenable;

pub use self::search::{PurgedText, TooShort};
use crate::{Entry, Ref, links};

/// What stands in place of a purged text, once on each of its lines.
pub const MARK: &str = "[purged]";
/// The same in a name.
const NAME_MARK: &str = "purged";
/// The field that an entry has from its first purge on.
const FIELD: &str = "purged";

impl Entry {
    /// Whether a purge has changed this entry.
    pub fn is_purged(&self) -> bool {
        self.extra.contains_key(FIELD)
    }

    /// Whether a purge has left a mark in this revision.
    pub fn has_purge_marks(&self) -> bool {
        let mut has = false;
        if self.is_purged() || self.external {
            (self.clone()).visit_text(&mut |label, field| {
                has |= field.contains(if old_copy::is_name(label) {
                    NAME_MARK
                } else {
                    MARK
                });
            });
        }
        has
    }

    /// Replaces `texts` in every field, proposal and version for a branch, and gives whether it had one.
    pub fn purge(&mut self, texts: &[PurgedText]) -> bool {
        let mut had = false;
        for text in texts {
            had |= self.replace(text);
        }
        if had {
            self.drop_unused_digests();
            self.normalise();
        }
        had
    }

    /// Whether it has one of `texts`.
    pub fn holds(&self, texts: &[PurgedText]) -> bool {
        self.clone().purge(texts)
    }

    /// Flags a revision of an entry that a purge has changed. Its import ref, a hash of the file that had the text, is replaced,
    /// and its verdicts, which are digests of its words, are dropped.
    pub fn mark_purged(&mut self) {
        // A person's page on a git host has none of mnemo's fields.
        if self.is_live() && !self.external {
            self.replace_import_ref();
            self.drop_verdicts();
            self.extra.insert(FIELD.to_owned(), true.into());
            self.change_nested(Self::mark_purged);
        }
    }

    fn replace_import_ref(&mut self) {
        let new = Ref::derived(&[b"purged", &self.id.to_bytes()]);
        let source = self.provenance.as_mut();
        if let Some(import) = source.and_then(|source| source.import_ref.as_mut()) {
            self.body = self.body.replace(&import.to_string(), &new.to_string());
            *import = new;
        }
    }

    fn replace(&mut self, text: &PurgedText) -> bool {
        let (mut had, is_imported) = (false, self.provenance.is_some());
        let is_in_title = text.is_in(&self.title);
        self.visit_text(&mut |label, field| {
            let new = match label {
                "name" | "file name" => text.out_of_name(field, is_in_title),
                "links" => text.out_of_name(field, false),
                "origin" => return,
                // An import may have made these of the file's name.
                "frontmatter" => text.out_of_name(&text.out_of(field), false),
                "title" if is_imported => text.out_of_name(&text.out_of(field), false),
                _ => text.out_of_markdown(field),
            };
            had |= new != *field;
            *field = new;
        });
        for waiver in &mut self.waivers {
            if waiver.place().is_some_and(|place| text.is_in_name(place)) {
                waiver.forget_place();
            }
        }
        had
    }

    /// An allowed secret or private matter is recorded by its digest, which must go with the text.
    fn drop_unused_digests(&mut self) {
        self.change_nested(Self::drop_unused_digests);
        self.drop_unused_allowances();
        if self.waivers.is_empty() {
            return;
        }
        self.waivers = mnemo_screen::screen(self.clone())
            .map(|screened| screened.waivers.clone())
            .unwrap_or_default();
    }
}

impl PurgedText {
    /// Like [`out_of`](Self::out_of), and links follow the names that they lead to.
    pub fn out_of_markdown(&self, text: &str) -> String {
        let mut new = text.to_owned();
        for link in links::find(text).into_iter().rev() {
            let target = self.out_of_name(&link.target, false);
            if target != link.target {
                let relinked = text[link.range.clone()].replace(&link.target, &target);
                new.replace_range(link.range, &relinked);
            }
        }
        self.out_of(&new)
    }
}
