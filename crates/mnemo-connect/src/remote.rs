//! What the steps need of a remote wiki: an entry has landed only once the remote has it.

use std::collections::HashMap;

use mnemo_entry::EntryId;
use mnemo_orchestrator::Error;
use mnemo_orchestrator::import::{ImportReport, Status};

/// Whatever carries the local wikis to other people or machines.
pub trait Remote: std::fmt::Debug + Send + Sync {
    /// Takes in what the remotes have and, with `push`, sends them what they lack.
    fn sync(&self, push: bool) -> Synced;
}

/// How a [`Remote::sync`] went.
#[derive(Debug, Default)]
pub struct Synced {
    /// What happened, for the user.
    pub detail: String,
    /// Whether anything moved either way.
    pub changed: bool,
    /// The entries that the remote does not have: [`Status::Refused`] or [`Status::Failed`], and why.
    pub unsent: HashMap<EntryId, (Status, String)>,
    /// What the user should know.
    pub warnings: Vec<String>,
    /// What stopped it, if anything did.
    pub error: Option<Error>,
}

/// Makes a report say what the remote has: which entries did not land, and the keys that the others ended with.
pub(crate) fn correct(
    memory: &mnemo_orchestrator::Memory,
    import: &mut ImportReport,
    synced: &Synced,
) -> Result<(), Error> {
    let keys: HashMap<_, _> = memory
        .list(&memory.filter())?
        .into_iter()
        .map(|row| (row.id, row.key))
        .collect();
    for entry in &mut import.entries {
        let Some(id) = entry
            .id
            .filter(|_| matches!(entry.status, Status::Imported | Status::AlreadyImported))
        else {
            continue;
        };
        entry.key = keys.get(&id).cloned().unwrap_or(entry.key.take());
        if let Some((status, reason)) = synced.unsent.get(&id) {
            (entry.status, entry.reason) = (
                *status,
                Some(format!("it is on this machine only: {reason}")),
            );
        }
    }
    import.count();
    Ok(())
}
