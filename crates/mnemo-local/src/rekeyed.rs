//! Guards a change by key. A sync in the background can give the key that a write was just answered
//! with to a teammate's entry.

use camino::Utf8PathBuf;
use mnemo_entry::{Key, ProjectKey, Timestamp};
use mnemo_index::LogFilter;
use mnemo_orchestrator::Memory;
use mnemo_wiki::Action;
use serde::{Deserialize, Serialize};

use crate::{Error, Local, json};

/// Nobody goes by a key that they were shown longer ago.
const REMEMBERED_MILLIS: i64 = 86_400_000;
const MOST_NAMED: usize = 10;

/// Who asks for a change. Telling one of a new key does not tell the other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Asker {
    /// A person, or a script.
    Command,
    /// An agent, through its tools.
    Chat,
}

#[derive(Serialize, Deserialize)]
struct Told {
    until: Timestamp,
}

impl Local {
    /// Refuses, once, if one of `entries` is a key that a sync has changed since `asker` last heard of that.
    pub fn check_keys(&self, memory: &Memory, asker: Asker, entries: &[&str]) -> Result<(), Error> {
        let keys: Vec<Key> = entries
            .iter()
            .filter_map(|entry| entry.trim().parse().ok())
            .collect();
        let project = memory.project();
        if keys.is_empty() || self.shared(project)?.is_empty() {
            return Ok(());
        }
        let told: Option<Told> = json::read(&self.told_path(project, asker), "")
            .ok()
            .flatten();
        let since = told.map_or(0, |told| told.until.millis() + 1);
        let mut changed = rekeyed(memory, since.max(memory.now().millis() - REMEMBERED_MILLIS))?;
        if !changed.iter().any(|(old, _)| keys.contains(old)) {
            return Ok(());
        }
        self.note_keys_told(project, asker)?;
        changed.sort_by_key(|(old, _)| !keys.contains(old));
        let named = changed.iter().take(MOST_NAMED);
        let named: Vec<String> = named
            .map(|(old, new)| format!("your {old} is {new} now"))
            .collect();
        Err(mnemo_orchestrator::Error::Refused {
            problem: format!(
                "nothing was changed, because a sync gave way to a teammate's keys: {}",
                named.join(", ")
            ),
            fix: "use the new key; to change the teammate's entry, repeat this as it is".to_owned(),
        }
        .into())
    }

    /// Records that `asker` knows of every key that has changed so far.
    pub fn note_keys_told(&self, project: Option<&ProjectKey>, asker: Asker) -> Result<(), Error> {
        let until = Timestamp::from_millis(self.host.clock().now_millis());
        json::write(&self.told_path(project, asker), &Told { until })
    }

    fn told_path(&self, project: Option<&ProjectKey>, asker: Asker) -> Utf8PathBuf {
        self.remote_dir(project).join(match asker {
            Asker::Command => "told-command.json",
            Asker::Chat => "told-chat.json",
        })
    }
}

/// The old and new key of each entry that a sync has renumbered.
fn rekeyed(memory: &Memory, since: i64) -> Result<Vec<(Key, Key)>, Error> {
    let mut filter = LogFilter::default();
    (filter.action, filter.since) = (Some(Action::Rename), Some(Timestamp::from_millis(since)));
    let mut changed = Vec::new();
    for rename in memory.log(&filter)? {
        let history = memory.wiki(rename.space)?.history(rename.id);
        let history = history.map_err(mnemo_orchestrator::Error::from)?;
        let before = history
            .into_iter()
            .find(|version| Some(version.revision) == rename.parent);
        let old = before.and_then(|version| version.entry.key);
        changed.extend(old.zip(rename.key).filter(|(old, new)| old != new));
    }
    Ok(changed)
}
