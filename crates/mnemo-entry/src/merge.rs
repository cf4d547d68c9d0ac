//! The three-way merge of two edits of one entry, field by field and the body line by line.

mod clashes;
mod duplicate;
mod lines;
mod undo;

use std::collections::BTreeSet;

use mnemo_screen::Waiver;
use serde_json::{Map, Value};

pub use self::clashes::{Clash, Pick};
use crate::{Branched, Entry, EntryId, Ref};

/// Fields whose loss would be the loss of someone's words.
const WORDS: [&str; 3] = ["title", "description", "body"];

impl Entry {
    /// Whether both have the same title, description and body.
    pub fn same_words(&self, other: &Self) -> bool {
        (&self.title, &self.description, &self.body)
            == (&other.title, &other.description, &other.body)
    }

    /// A hash of the title, description and text.
    pub fn words_hash(&self) -> Ref {
        Ref::derived(
            &[
                &self.title,
                self.description.as_deref().unwrap_or_default(),
                self.text(),
            ]
            .map(str::as_bytes),
        )
    }

    /// This version as an entry of its own, beside the one that it could not be merged with.
    /// Its id follows from `seed`, so that repeated work makes it once.
    #[must_use]
    pub fn as_sibling(&self, seed: &[u8]) -> Self {
        Self {
            id: EntryId::derived(&[b"conflict", &self.id.to_bytes(), seed]),
            conflict_of: Some(self.conflict_of.unwrap_or(self.id)),
            key: None,
            external: false,
            name: format!("{}-conflict", self.name),
            ..self.clone()
        }
    }

    /// Whether both are live, and this is what the file of `earlier` said at another import.
    pub fn is_later_import_of(&self, earlier: &Self) -> bool {
        let place = |entry: &Self| entry.provenance.as_ref().map(|source| source.file.clone());
        self.is_live()
            && earlier.is_live()
            && self.id != earlier.id
            && place(self).is_some()
            && place(self) == place(earlier)
    }

    /// Whether it is one of several parts of a long file.
    pub fn is_part(&self) -> bool {
        self.provenance
            .as_ref()
            .is_some_and(|source| source.part.is_some())
    }

    /// This new import of a file, with the changes that made `edited` of the earlier one, `imported`.
    /// `None` if the file and the wiki changed the same words.
    pub fn with_edits(&self, imported: Option<&Self>, edited: &Self) -> Option<Self> {
        // What an import adds to a file's words differs each time, and is no edit.
        let words = |entry: &Self| Self {
            title: entry.title.clone(),
            description: entry.description.clone(),
            body: entry.text().to_owned(),
            extra: entry.extra.clone(),
            links: entry.links.clone(),
            waivers: entry.waivers.clone(),
            provenance: None,
            ..self.clone()
        };
        let earlier = imported.filter(|_| edited.conflict_of.is_none());
        let mut imported = earlier.map(words);
        let mut changed = words(edited);
        // The parts of a split file shift, so the edit goes wherever its lines stand now, if they are in this one.
        if self.is_part() || edited.is_part() {
            let before = std::mem::replace(&mut imported.as_mut()?.body, self.text().to_owned());
            let [before, after, now] =
                [&before, &changed.body, self.text()].map(|text| format!("{text}\n"));
            diffy::apply(&now, &diffy::create_patch(&before, &after))
                .ok()?
                .trim_end()
                .clone_into(&mut changed.body);
        }
        let mut merged = Self::merged(imported.as_ref(), &changed, &words(self))?;
        if merged.same_content(&words(self)) {
            return Some(self.clone());
        }
        merged.provenance.clone_from(&self.provenance);
        merged.updated = edited.updated.max(self.updated);
        let text = std::mem::take(&mut merged.body);
        merged.set_text(&text);
        merged.drop_outdated_source_text(self);
        merged.merge_commands(earlier, edited, self);
        Some(merged)
    }

    /// Both edits in one entry, or `None` if they changed the same words in different ways.
    /// Where other fields disagree, the value of `theirs` stands.
    pub fn merged(base: Option<&Self>, ours: &Self, theirs: &Self) -> Option<Self> {
        if base
            .into_iter()
            .chain([ours, theirs])
            .any(Self::is_branched)
        {
            return Branched::merged(base, ours, theirs);
        }
        let (before, mine, other) = (
            base.map(fields).unwrap_or_default(),
            fields(ours),
            fields(theirs),
        );
        let mut merged = Map::new();
        for name in mine.keys().chain(other.keys()).collect::<BTreeSet<_>>() {
            let (was, ours, theirs) = (before.get(name), mine.get(name), other.get(name));
            let value = match name.as_str() {
                _ if ours == theirs || (base.is_some() && ours == was) => theirs.cloned(),
                _ if base.is_some() && theirs == was => ours.cloned(),
                "body" => {
                    let body = lines::merge(was?.as_str()?, ours?.as_str()?, theirs?.as_str()?);
                    if body.has_clash {
                        return None;
                    }
                    Some(body.text.into())
                }
                words if WORDS.contains(&words) => return None,
                _ => theirs.cloned(),
            };
            merged.extend(value.map(|value| (name.clone(), value)));
        }
        let mut merged: Entry = serde_json::from_value(merged.into()).ok()?;
        merged.updated = ours.updated.max(theirs.updated);
        merged.merge_commands(base, ours, theirs);
        merged.links = ours
            .links
            .iter()
            .chain(&theirs.links)
            .map(|(target, id)| (target.clone(), *id))
            .collect();
        // The screen drops those that the merged text does not need.
        merged.waivers = theirs
            .waivers
            .iter()
            .chain(
                ours.waivers
                    .iter()
                    .filter(|waiver| !theirs.waivers.contains(waiver)),
            )
            .cloned()
            .collect();
        merged.allow_matters_of(ours);
        Some(merged)
    }

    /// This edit of `base`, with all that `other` changed in the lines and fields that this one left alone.
    /// If both sides of a clash get this, they differ only where they clash, so a choice between them loses no other edit.
    #[must_use]
    pub fn with_changes_of(&self, base: &Self, other: &Self) -> Self {
        if [self, base, other].into_iter().any(Self::is_branched) {
            return Branched::mixed(self, base, other);
        }
        let mut merged = self.clone();
        macro_rules! pick_fields {
            ($($field:ident),*) => {
                $(merged.$field.clone_from(pick(&base.$field, &self.$field, &other.$field));)*
            };
        }
        pick_fields!(
            title,
            description,
            kind,
            area,
            project,
            agent,
            pinned,
            parent
        );
        let [was, ours, theirs] = [base, self, other].map(|entry| (entry.entry_type, entry.form));
        (merged.entry_type, merged.form) = pick(was, ours, theirs);
        let text = lines::merge(base.text(), self.text(), other.text()).text;
        if text != self.text() || merged.description != self.description {
            merged.set_text(&text);
            for (target, id) in &other.links {
                merged.links.entry(target.clone()).or_insert(*id);
            }
        }
        merged.drop_outdated_source_text(self);
        let paths = pick(base.paths(), self.paths(), other.paths());
        if merged.paths() != paths {
            merged.set_paths(&paths);
        }
        merged.merge_commands(Some(base), self, other);
        if merged != *self {
            let is_new = |waiver: &&Waiver| !self.waivers.contains(waiver);
            (merged.waivers).extend(other.waivers.iter().filter(is_new).cloned());
            merged.allow_matters_of(other);
            merged.updated = self.updated.max(other.updated);
        }
        merged
    }
}

fn fields(entry: &Entry) -> Map<String, Value> {
    match serde_json::to_value(entry) {
        Ok(Value::Object(fields)) => fields,
        _ => Map::new(),
    }
}

/// Our value, unless only they have changed it.
fn pick<T: PartialEq>(base: T, ours: T, theirs: T) -> T {
    if ours == base { theirs } else { ours }
}

/// [`Entry::merged`] for states of which any may be a tombstone.
pub(crate) fn merge_states(base: &Entry, ours: &Entry, theirs: &Entry) -> Option<Entry> {
    if ours.is_live() && theirs.is_live() {
        return Entry::merged(Some(base).filter(|base| base.is_live()), ours, theirs);
    }
    // An edit outlives a removal that did not see it.
    let is_ours = !ours.tells_the_same(base) && (theirs.tells_the_same(base) || ours.is_live());
    Some(if is_ours { ours } else { theirs }.clone())
}
