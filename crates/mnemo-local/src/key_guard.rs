//! Guards a change by key. A sync in the background can give the key that a write was just answered
//! with to a teammate's entry.

use mnemo_entry::{Key, ProjectKey, Timestamp};
use mnemo_index::LogFilter;
use mnemo_orchestrator::Memory;
use mnemo_wiki::Action;
use serde::{Deserialize, Serialize};

use crate::{Error, Local, Record};

/// Nobody goes by a key that they were shown longer ago.
const REMEMBERED_MILLIS: i64 = 86_400_000;
const MOST_TOLD: usize = 10_000;

/// Who asks for a change. Telling one of a new key does not tell the other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Asker {
    /// A person, or a script.
    Command,
    /// The chat whose tools this process serves.
    Chat,
}

#[derive(Default, Serialize, Deserialize)]
struct Told {
    keys: Vec<(Key, Key)>,
}

/// Refuses, once, a change by a key that a sync has given to another entry.
#[derive(Debug, Clone, Copy)]
pub(crate) struct KeyGuard<'a> {
    local: &'a Local,
}

impl Local {
    /// See [`KeyGuard`].
    pub(crate) fn key_guard(&self) -> KeyGuard<'_> {
        KeyGuard { local: self }
    }
}

impl KeyGuard<'_> {
    /// Refuses, once, if one of `entries` is a key that a sync has lately changed, and `asker` has not heard of that.
    pub(crate) fn check(
        &self,
        memory: &Memory,
        asker: Asker,
        entries: &[&str],
    ) -> Result<(), Error> {
        let keys: Vec<Key> = entries
            .iter()
            .filter_map(|entry| entry.trim().parse().ok())
            .collect();
        let project = memory.project();
        if keys.is_empty()
            || (memory.shared().is_empty() && self.local.remotes().of_layers(project)?.is_empty())
        {
            return Ok(());
        }
        let told = self
            .keys_told(project, asker)
            .load::<Told>()
            .unwrap_or_default()
            .keys;
        let mut changed = rekeyed(memory, memory.now().millis() - REMEMBERED_MILLIS)?;
        changed.retain(|change| keys.contains(&change.0) && !told.contains(change));
        if changed.is_empty() {
            return Ok(());
        }
        self.note_told(project, asker, &changed)?;
        let named: Vec<String> = changed
            .iter()
            .map(|(old, new)| format!("your {old} is {new} now"))
            .collect();
        Err(mnemo_orchestrator::Error::refused(
            format!(
                "nothing was changed, because a sync gave these keys to a teammate's entries: {}",
                named.join(", ")
            ),
            "use the new key; to change the teammate's entry, repeat this unchanged",
        )
        .into())
    }

    /// Records that `asker` has heard of these changes, each an old key and a new one.
    pub(crate) fn note_told(
        &self,
        project: Option<&ProjectKey>,
        asker: Asker,
        changed: &[(Key, Key)],
    ) -> Result<(), Error> {
        if changed.is_empty() {
            return Ok(());
        }
        let record = self.keys_told(project, asker);
        let add = |told: &mut Told| {
            told.keys.splice(..0, changed.iter().cloned());
            told.keys.truncate(MOST_TOLD);
        };
        record.update(add).map_err(Error::io(record.path()))
    }

    /// Losing this record costs one more refusal.
    fn keys_told(&self, project: Option<&ProjectKey>, asker: Asker) -> Record {
        let store = self.local.data().store();
        let records = match asker {
            Asker::Command => store.machine(),
            Asker::Chat => store.chat(&format!("tools {}", std::process::id())),
        };
        records.record(&format!("keys-{}.json", self.local.cache_name(project)))
    }
}

/// The old and new key of each entry that a sync has renumbered.
fn rekeyed(memory: &Memory, since: i64) -> Result<Vec<(Key, Key)>, Error> {
    let mut filter = LogFilter::default();
    (filter.action, filter.since) = (Some(Action::Rename), Some(Timestamp::from_millis(since)));
    let mut changed = Vec::new();
    for rename in memory.log(&filter)? {
        let wiki: Option<ProjectKey> = rename.key.as_ref().and_then(|it| it.prefix().parse().ok());
        let history = memory
            .part(wiki.as_ref())
            .wiki(rename.space)?
            .history(rename.id);
        let history = history.map_err(mnemo_orchestrator::Error::from)?;
        let before = history
            .into_iter()
            .find(|version| Some(version.revision) == rename.parent);
        let old = before.and_then(|version| version.entry.key);
        changed.extend(old.zip(rename.key).filter(|(old, new)| old != new));
    }
    Ok(changed)
}
