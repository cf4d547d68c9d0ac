//! Verdicts: someone has looked at a finding about an entry, and decided that the entry stays.
//!
//! Each verdict is a field that format 1 passes on unread. Its name is a digest of the finding and of the
//! entry's words, so it ends when either changes, and two people's verdicts merge. Its value is a digest of
//! the words alone, which tells the fields that have ended. Who gave it is in the history.

use crate::{Author, Drift, Entry, Ref};

const PREFIX: &str = "verdict-";
/// A digest has no digit and spells no word, so no screen takes it for a phone number or a name.
const LETTERS: &[u8; 16] = b"bcdfghjklmnpqrst";
const DIGEST_BYTES: usize = 6;

/// What a verdict answers.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Finding<'a> {
    /// The entry may no longer be wanted: it is unused, or a finished diary.
    Unwanted,
    /// The team reads it, and it is about a person.
    Private,
    /// It seems to forbid a command, and states no pattern for that.
    Ban,
    /// The code has moved on from it in this way.
    Drift(&'a Drift),
    /// It clashes with this entry, or repeats it.
    Pair(&'a Entry),
    /// Another finding of a checkout's, under a name that stays the same for as long as the finding does.
    Named(&'a str),
}

/// What a checkout has found against an entry. A wiki alone cannot tell that.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Flags {
    /// Where the code has moved on from it.
    pub drift: Vec<Drift>,
    /// The [other findings](Finding::Named).
    pub named: Vec<String>,
}

impl Flags {
    /// Each of them.
    pub fn findings(&self) -> impl Iterator<Item = Finding<'_>> {
        let named = self.named.iter().map(|name| Finding::Named(name));
        self.drift.iter().map(Finding::Drift).chain(named)
    }
}

impl Finding<'_> {
    fn identity(self) -> String {
        match self {
            Self::Unwanted => "unwanted".to_owned(),
            Self::Private => "private".to_owned(),
            Self::Ban => "ban".to_owned(),
            Self::Named(name) => format!("named {name}"),
            // Not every clone can tell where a file went.
            Self::Drift(Drift::File { path, .. }) => format!("file {path}"),
            Self::Drift(Drift::Name { name }) => format!("name {name}"),
            Self::Drift(Drift::Value { name, was, now }) => format!("value {name}\n{was}\n{now}"),
            // Its date stands for its words, since a hash of those would outlast their purge.
            Self::Pair(other) => format!("pair {} {}", other.id, other.updated.millis()),
        }
    }
}

impl Entry {
    /// Whether a verdict that counts for `reader` answers this finding.
    pub fn has_verdict(&self, finding: Finding<'_>, reader: &Author) -> bool {
        if !self.extra.keys().any(|field| field.starts_with(PREFIX)) {
            return false;
        }
        let field = self.verdict_field(finding);
        self.extra.contains_key(&field) || self.extra.contains_key(&(field + &suffix(reader)))
    }

    /// Records a verdict, for everyone or `only_for` one person, and drops those on earlier words.
    pub fn add_verdict(&mut self, finding: Finding<'_>, only_for: Option<&Author>) {
        let words = digest(&[&self.words_hash().to_bytes()]);
        self.extra
            .retain(|field, value| !field.starts_with(PREFIX) || *value == words);
        let field = self.verdict_field(finding);
        if !self.extra.contains_key(&field) {
            let field = field + &only_for.map(suffix).unwrap_or_default();
            self.extra.insert(field, words.into());
        }
    }

    /// Makes the verdicts that count only for `person` count for everyone.
    pub fn widen_verdicts_of(&mut self, person: &Author) {
        let suffix = suffix(person);
        let is_theirs = |field: &String| field.starts_with(PREFIX) && field.ends_with(&suffix);
        let theirs = Vec::from_iter(self.extra.extract_if(.., |field, _| is_theirs(field)));
        for (mut field, words) in theirs {
            field.truncate(field.len() - suffix.len());
            self.extra.insert(field, words);
        }
    }

    pub(crate) fn drop_verdicts(&mut self) {
        self.extra.retain(|field, _| !field.starts_with(PREFIX));
    }

    fn verdict_field(&self, finding: Finding<'_>) -> String {
        let (words, finding) = (self.words_hash().to_bytes(), finding.identity());
        format!("{PREFIX}{}", digest(&[&words, finding.as_bytes()]))
    }
}

fn suffix(person: &Author) -> String {
    let identity = if person.email.is_empty() {
        &person.name
    } else {
        &person.email
    };
    format!("-for-{}", digest(&[identity.to_lowercase().as_bytes()]))
}

fn digest(parts: &[&[u8]]) -> String {
    let bytes = Ref::derived(parts).to_bytes().into_iter();
    (bytes.take(DIGEST_BYTES))
        .flat_map(|byte| [byte >> 4, byte & 15])
        .map(|half| char::from(LETTERS[usize::from(half)]))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{EntryId, Form, Timestamp};

    fn entry() -> Entry {
        let (id, author) = (EntryId::derived(&[b"retries"]), Author::new("Ada", ""));
        let mut entry = Entry::new(id, Form::Source, author, Timestamp::default());
        entry.set_text("We run with `RETRIES = 3`.");
        entry
    }

    fn value(now: &str) -> Drift {
        Drift::Value {
            name: "RETRIES".to_owned(),
            was: "3".to_owned(),
            now: now.to_owned(),
        }
    }

    #[test]
    fn two_verdicts_merge_and_end_with_the_finding_the_words_or_a_purge() {
        let (base, reader) = (entry(), Author::new("Cy", ""));
        let (mut ours, mut theirs) = (base.clone(), base.clone());
        ours.add_verdict(Finding::Drift(&value("5")), None);
        theirs.add_verdict(Finding::Unwanted, None);
        let merged = Entry::merged(Some(&base), &ours, &theirs).unwrap();
        assert!(merged.has_verdict(Finding::Drift(&value("5")), &reader));
        assert!(merged.has_verdict(Finding::Unwanted, &reader));
        assert!(!merged.has_verdict(Finding::Drift(&value("6")), &reader));

        let mut edited = merged.clone();
        edited.set_text("We run with `RETRIES = 3`, always.");
        assert!(!edited.has_verdict(Finding::Unwanted, &reader));
        edited.add_verdict(Finding::Private, None);
        assert_eq!(edited.extra.len(), 1);

        let mut purged = merged;
        purged.mark_purged();
        assert_eq!(Vec::from_iter(purged.extra.keys()), ["purged"]);
    }
}
