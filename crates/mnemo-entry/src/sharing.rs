//! What keeps an entry from the team, and the record that a person has shared it all the same.
//!
//! The record is a field that format 1 passes on unread. It has a digest for each finding, so that a
//! second telephone number is not covered by the first.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Mutex, PoisonError};

use mnemo_screen::{Matter, Mention, find_mentions};
use serde_json::Value;

use crate::note::{markdown_stem, type_prefix};
use crate::paths::is_on_this_machine;
use crate::{Area, Entry, EntryId, Ref, marks, portable_name};

pub(crate) const FIELD: &str = "allowedMatters";

/// The texts in which a scan for private matters has found nothing, so that they need no second scan.
///
/// Only a scan adds a text, and a text is known by a 128-bit hash of all that the scan read. So a
/// cache saves time, but cannot change an answer.
#[derive(Debug, Default)]
pub struct ScanCache(Mutex<HashSet<EntryId>>);

impl ScanCache {
    /// How many different texts were found clean.
    pub fn clean_texts(&self) -> usize {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).len()
    }
}

/// The mentions in a text that keep it from the team. Home paths and diaries do not.
fn blocking_mentions(title: &str, text: &str, cache: Option<&ScanCache>) -> Vec<Mention> {
    let scan = || {
        let mut mentions = find_mentions(title, text);
        mentions.retain(|it| !matches!(it.matter, Matter::HomePath | Matter::Diary));
        mentions
    };
    let Some(ScanCache(clean)) = cache else {
        return scan();
    };
    let hash = EntryId::derived(&[title.as_bytes(), text.as_bytes()]);
    let mut clean = clean.lock().unwrap_or_else(PoisonError::into_inner);
    if clean.contains(&hash) {
        return Vec::new();
    }
    let mentions = scan();
    if mentions.is_empty() {
        clean.insert(hash);
    }
    mentions
}

impl Entry {
    /// The private matters and marks for which the team may not get this entry, each once.
    ///
    /// A finding does not count if a person has [allowed](Self::allow_matters) it, or if one of the
    /// entries in `team_has` holds it too. That is called only when something is left to decide.
    pub fn private_matters<E>(
        &self,
        team_has: impl FnOnce() -> Result<Vec<Self>, E>,
    ) -> Result<Vec<Matter>, E> {
        self.private_matters_cached(None, team_has)
    }

    /// [`private_matters`](Self::private_matters), for a caller that asks about one text more than once.
    pub fn private_matters_cached<E>(
        &self,
        cache: Option<&ScanCache>,
        team_has: impl FnOnce() -> Result<Vec<Self>, E>,
    ) -> Result<Vec<Matter>, E> {
        let mut found = self.findings(cache);
        if !found.is_empty() {
            let allowed: BTreeSet<String> = self.versions().flat_map(|it| it.allowed()).collect();
            found.retain(|mention| !allowed.contains(&digest(mention)));
        }
        if !found.is_empty() {
            let known: BTreeSet<Mention> = team_has()?
                .iter()
                .flat_map(|it| {
                    it.findings(None)
                        .into_iter()
                        .chain(find_mentions(&name_as_title(&it.name), ""))
                })
                .collect();
            found.retain(|mention| !known.contains(mention));
        }
        let mut matters: Vec<Matter> = found.iter().map(|mention| mention.matter).collect();
        matters.dedup();
        Ok(matters)
    }

    /// The [private matters](Self::private_matters) of an entry that the team has no version of.
    pub fn unallowed_matters(&self) -> Vec<Matter> {
        let Ok(matters) = self.private_matters(|| Ok::<_, std::convert::Infallible>(Vec::new()));
        matters
    }

    /// Records that a person shares all that it holds now. A mark in its fields is taken off.
    pub fn allow_matters(&mut self) {
        self.extra
            .retain(|field, value| !marks::is_marking_field(field, value));
        self.set_allowed(self.findings(None).iter().map(digest).collect());
    }

    /// Takes over what was allowed in `earlier`, as far as this entry still holds it.
    pub fn allow_matters_of(&mut self, earlier: &Self) {
        self.set_allowed(
            self.allowed()
                .into_iter()
                .chain(earlier.allowed())
                .collect(),
        );
        self.drop_unused_allowances();
    }

    /// Forgets what was allowed, so that a person must share it anew.
    pub fn revoke_matters(&mut self) {
        self.extra.remove(FIELD);
        self.change_nested(Self::revoke_matters);
    }

    /// A short text can be guessed from its digest, so a digest must not outlast the text.
    pub(crate) fn drop_unused_allowances(&mut self) {
        if self.extra.contains_key(FIELD) {
            let held: BTreeSet<String> = self.findings(None).iter().map(digest).collect();
            self.set_allowed(&self.allowed() & &held);
        }
    }

    fn allowed(&self) -> BTreeSet<String> {
        let listed = self.extra.get(FIELD).and_then(Value::as_array);
        let digests = listed.into_iter().flatten().filter_map(Value::as_str);
        digests.map(str::to_owned).collect()
    }

    fn set_allowed(&mut self, digests: BTreeSet<String>) {
        if digests.is_empty() {
            self.extra.remove(FIELD);
        } else {
            self.extra
                .insert(FIELD.to_owned(), Value::from_iter(digests));
        }
    }

    /// The entry's own fields, then each entry in its proposals and versions for branches, and each rejection as a text.
    fn versions(&self) -> impl Iterator<Item = std::borrow::Cow<'_, Self>> {
        use std::borrow::Cow;
        let (mut own, mut nested) = (Cow::Borrowed(self), Vec::new());
        if self.has_proposals() || self.is_branched() {
            own.to_mut()
                .change_nested(|entry| nested.extend(entry.versions().map(Cow::into_owned)));
            own.to_mut().take_branch_versions();
            for proposal in own.to_mut().take_proposals() {
                nested.extend(proposal.rejected.map(|rejection| Self {
                    body: rejection.reason,
                    ..Self::new(self.id, self.form, rejection.by, self.updated)
                }));
            }
        }
        std::iter::once(own).chain(nested.into_iter().map(Cow::Owned))
    }

    /// Every finding that holds an entry back, in any text that travels with it.
    fn findings(&self, cache: Option<&ScanCache>) -> BTreeSet<Mention> {
        let mut found = BTreeSet::new();
        for entry in self.versions().filter(|entry| entry.is_live()) {
            let description = entry.description.as_deref().unwrap_or_default();
            let text = format!("{description}\n\n{}", entry.text());
            found.extend(blocking_mentions(&entry.title, &text, cache));
            found.extend(blocking_mentions("", &entry.text_of_fields(), cache));
            for name in entry.names() {
                found.extend(blocking_mentions(&name_as_title(name), "", cache));
            }
            found.extend(marks::of(&entry).map(|text| Mention {
                matter: Matter::Marked,
                text,
            }));
            let outside = entry
                .paths()
                .into_iter()
                .filter(|glob| is_on_this_machine(glob));
            found.extend(outside.map(|text| Mention {
                matter: Matter::HomePath,
                text,
            }));
        }
        found
    }

    /// Its names. One that a wiki has made of the title says nothing more than that does.
    fn names(&self) -> impl Iterator<Item = &str> {
        let own =
            Some(self.name.as_str()).filter(|name| !name.starts_with(&portable_name(&self.title)));
        let file = self
            .source_file()
            .map(|file| markdown_stem(file).unwrap_or(file));
        let area = self.area.as_ref().map(Area::as_str);
        [own, file, self.agent.as_deref(), area]
            .into_iter()
            .flatten()
    }

    /// What an import or a person has put into its fields, a paragraph each. Authors are no private matter.
    fn text_of_fields(&self) -> String {
        let mut texts: Vec<String> = Vec::new();
        if let Some(source) = &self.provenance {
            let listed = [&source.index_title, &source.index_summary];
            let listed = listed.into_iter().filter(|_| source.index_line.is_none());
            let fields = [
                &source.index_line,
                &source.index_heading,
                &source.frontmatter,
            ];
            texts.extend(fields.into_iter().chain(listed).flatten().cloned());
            texts.extend(source.headings.iter().cloned());
        }
        for (field, value) in self.extra.iter().filter(|(field, _)| *field != FIELD) {
            texts.push(match value {
                Value::String(text) => format!("{field}: {text}"),
                other => format!("{field}: {other}"),
            });
        }
        texts.join(".\n\n")
    }
}

/// A name such as `project_anna_sick_leave`, read as a title.
fn name_as_title(name: &str) -> String {
    let name = name.rsplit('/').next().unwrap_or(name);
    let name = type_prefix(name, &['_', '-']).map_or(name, |(_, rest)| rest);
    // A hyphen after a digit stays, since it may be part of a phone number.
    let mut words = String::new();
    for c in name.chars() {
        let ends_word = c == '-' && words.ends_with(char::is_alphabetic);
        words.push(if ends_word { ' ' } else { c });
    }
    words
}

/// Such as `contact:3fa9c41b07de`.
fn digest(mention: &Mention) -> String {
    let matter = serde_json::json!(mention.matter);
    let matter = matter.as_str().unwrap_or_default();
    let hash = Ref::derived(&[b"matter", matter.as_bytes(), mention.text.as_bytes()]).to_string();
    format!("{matter}:{}", &hash[3..15])
}
