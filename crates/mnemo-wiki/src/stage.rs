//! The rules for a write, which every back end shares.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use mnemo_entry::{Entry, EntryId, EntryType, Key, ProjectKey, portable_name};

use crate::{Batch, Outcome, Revision, Version, Write};

/// What [`stage`] needs to know of an entry's current revision.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Head<'a> {
    /// The entry.
    pub id: EntryId,
    /// Its current revision.
    pub revision: Revision,
    /// The number in its key, if it has one.
    pub number: Option<u32>,
    /// Its name, or `None` for a tombstone.
    pub name: Option<&'a str>,
}

impl<'a> Head<'a> {
    /// The head of an entry, for a back end that keeps less than each whole [`Version`] at hand.
    pub fn new(
        id: EntryId,
        revision: Revision,
        number: Option<u32>,
        name: Option<&'a str>,
    ) -> Self {
        Self {
            id,
            revision,
            number,
            name,
        }
    }
}

impl<'a> From<&'a Version> for Head<'a> {
    fn from(version: &'a Version) -> Self {
        let entry = &version.entry;
        Self {
            id: entry.id,
            revision: version.revision,
            number: entry.key.as_ref().map(Key::number),
            name: entry.is_live().then_some(&entry.name),
        }
    }
}

/// The state of a wiki that a batch is checked against.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Heads<'a> {
    project: Option<&'a ProjectKey>,
    heads: Vec<Head<'a>>,
    landed: Vec<Version>,
    reserved: Vec<String>,
}

impl<'a> Heads<'a> {
    /// The wiki of `project` (a personal space without one), with the current revision of every entry.
    pub fn new(
        project: Option<&'a ProjectKey>,
        heads: impl IntoIterator<Item = impl Into<Head<'a>>>,
    ) -> Self {
        let heads = heads.into_iter().map(Into::into).collect();
        Self {
            project,
            heads,
            landed: Vec::new(),
            reserved: Vec::new(),
        }
    }

    /// Adds the revisions that an earlier call with the same batch id stored.
    #[must_use]
    pub fn with_landed(self, landed: Vec<Version>) -> Self {
        Self { landed, ..self }
    }

    /// Adds names that something other than an entry holds, such as a stray file.
    #[must_use]
    pub fn with_reserved(self, reserved: Vec<String>) -> Self {
        Self { reserved, ..self }
    }
}

/// A batch, decided but not yet stored.
#[derive(Debug, Clone)]
pub struct Staged {
    outcomes: Vec<Outcome>,
    repeated: HashSet<EntryId>,
}

impl Staged {
    /// The revisions to store, in order.
    pub fn versions(&self) -> impl Iterator<Item = &Version> {
        let applied = self.outcomes.iter().filter_map(Outcome::applied);
        applied.filter(|version| !self.repeated.contains(&version.entry.id))
    }

    /// The answer to give once they are stored.
    pub fn into_outcomes(self) -> Vec<Outcome> {
        self.outcomes
    }
}

/// Decides each write of a batch.
///
/// - A write lands only on the revision that it expects.
/// - A live entry keeps the key and name it asks for, unless another live entry has them; then it
///   gets the next number, or `-2` after its name. Aliases that the batch itself gives up are free.
///   Numbers of tombstones are not given out again.
/// - A project's wiki refuses entries of type `user`.
pub fn stage(batch: &Batch, mut wiki: Heads<'_>) -> Staged {
    let mut current: HashMap<EntryId, Option<Head<'_>>> = batch
        .writes
        .iter()
        .map(|write| (write.entry.id, None))
        .collect();
    for head in &wiki.heads {
        if let Some(known) = current.get_mut(&head.id) {
            *known = Some(*head);
        }
    }
    let mut landed: HashMap<EntryId, Version> = std::mem::take(&mut wiki.landed)
        .into_iter()
        .map(|version| (version.entry.id, version))
        .collect();
    let repeated: HashSet<EntryId> = landed.keys().copied().collect();

    let mut seen = HashSet::default();
    let mut decided: Vec<Result<Entry, Outcome>> = Vec::with_capacity(batch.writes.len());
    for write in &batch.writes {
        let id = write.entry.id;
        let revision = current
            .get(&id)
            .copied()
            .flatten()
            .map(|head| head.revision);
        decided.push(if !seen.insert(id) {
            Err(Outcome::Refused(
                "a batch writes each entry once".to_owned(),
            ))
        } else if let Some(version) = landed.remove(&id) {
            Err(Outcome::Applied(Box::new(version)))
        } else {
            accept(write, revision, wiki.project)
        });
    }

    give_aliases(decided.iter_mut().flatten().collect(), &wiki, &current);

    let outcomes = decided
        .into_iter()
        .zip(&batch.writes)
        .map(|(decision, write)| match decision {
            Ok(entry) => Outcome::Applied(Box::new(Version::new(
                entry,
                write.expected,
                write.change.clone(),
            ))),
            Err(outcome) => outcome,
        });
    Staged {
        outcomes: outcomes.collect(),
        repeated,
    }
}

/// Gives the live ones among the accepted `entries` their keys and names.
fn give_aliases(
    mut entries: Vec<&mut Entry>,
    wiki: &Heads<'_>,
    current: &HashMap<EntryId, Option<Head<'_>>>,
) {
    let rewritten: HashSet<EntryId> = entries.iter().map(|entry| entry.id).collect();
    let others =
        (wiki.heads.iter()).filter(|head| head.name.is_some() && !rewritten.contains(&head.id));
    entries.retain(|entry| entry.is_live());
    let highest = wiki.heads.iter().filter_map(|head| head.number);
    give_keys(
        &mut entries,
        others.clone().filter_map(|head| head.number),
        highest,
        wiki.project,
    );
    let names = others
        .filter_map(|head| head.name)
        .chain(wiki.reserved.iter().map(String::as_str));
    give_names(&mut entries, names, |id| {
        current.get(&id).copied().flatten()?.name
    });
}

fn accept(
    write: &Write,
    current: Option<Revision>,
    project: Option<&ProjectKey>,
) -> Result<Entry, Outcome> {
    if write.expected != current {
        return Err(Outcome::Stale(current));
    }
    let mut entry = write.entry.clone();
    if project.is_some() && entry.entry_type == Some(EntryType::User) {
        return Err(Outcome::Refused(
            "an entry of type user is never shared".to_owned(),
        ));
    }
    if !entry.is_live() {
        let successor = entry.successor;
        entry = entry.tombstone(entry.state, entry.updated);
        entry.successor = successor;
    }
    let prefix = project.map_or(Key::PERSONAL, ProjectKey::as_str);
    entry
        .key
        .take_if(|key| key.prefix() != prefix || key.number() > MOST_NUMBER);
    entry.normalise();
    Ok(entry)
}

/// A wish for a higher number is ignored, so that no page can use the numbers up.
const MOST_NUMBER: u32 = 1_000_000_000;

fn give_keys(
    entries: &mut [&mut Entry],
    others: impl Iterator<Item = u32>,
    used: impl Iterator<Item = u32>,
    project: Option<&ProjectKey>,
) {
    let wished = |entry: &Entry| entry.key.as_ref().map(Key::number);
    let mut free: HashSet<u32> = entries.iter().filter_map(|entry| wished(entry)).collect();
    let mut highest = used
        .chain(free.iter().copied())
        .filter(|number| !Key::EXTERNAL.contains(number))
        .max()
        .unwrap_or(0);
    if !free.is_empty() {
        for number in others {
            free.remove(&number);
        }
    }
    for entry in entries {
        if !wished(entry).is_some_and(|number| free.remove(&number)) {
            highest = Key::number_after(highest);
            entry.key = Some(Key::new(project, highest));
        }
    }
}

fn give_names<'a>(
    entries: &mut [&mut Entry],
    others: impl Iterator<Item = &'a str> + Clone,
    had: impl Fn(EntryId) -> Option<&'a str>,
) {
    let others = others.map(|name| {
        if name.is_ascii() && !name.bytes().any(|byte| byte.is_ascii_uppercase()) {
            Cow::Borrowed(name)
        } else {
            Cow::Owned(name.to_lowercase())
        }
    });
    for entry in &mut *entries {
        // A page that a person named keeps that name, portable or not.
        if had(entry.id) != Some(&entry.name) {
            entry.name = portable_name(if entry.name.is_empty() {
                &entry.title
            } else {
                &entry.name
            });
        }
    }
    // Only a clash is worth collecting all of a large wiki's names for.
    let wished: HashSet<String> = entries
        .iter()
        .map(|entry| entry.name.to_lowercase())
        .collect();
    if wished.len() == entries.len() && !others.clone().any(|name| wished.contains(&*name)) {
        return;
    }
    let mut taken: HashSet<Cow<'a, str>> = others.collect();
    let yielding: Vec<_> = (entries.iter_mut())
        .filter(|entry| !taken.insert(entry.name.to_lowercase().into()))
        .collect();
    let mut tried: HashMap<String, u32> = HashMap::default();
    for entry in yielding {
        let mut stem = portable_name(&entry.name);
        // Leave room for the suffix, so that the result is still its own portable name.
        stem.truncate(stem.floor_char_boundary(88));
        let suffix = tried.entry(stem.clone()).or_insert(1);
        entry.name = loop {
            *suffix += 1;
            let name = portable_name(&format!("{stem}-{suffix}"));
            if taken.insert(name.clone().into()) {
                break name;
            }
        };
    }
}
