//! Where the hand-overs are kept, and how they go when a text is purged or a checkout is disconnected.

use mnemo_entry::EntryId;

use crate::folders::children;
use crate::{Error, Local, Record, Records, WikiId};

/// Stands for the project in the names of a parent folder's hand-overs. No key is spelt like this.
const PARENT_FOLDER: &str = "_parent";

/// The files for the hand-overs of one worktree, project and profile.
#[derive(Debug, Clone)]
pub struct HandoverFiles {
    stopped: Records,
    drafts: Records,
    /// How the files' names start. The folders serve all worktrees and profiles of a repository.
    owner: String,
}

impl HandoverFiles {
    /// The hand-over with this name.
    pub fn handover(&self, name: &str) -> Record {
        self.stopped.record_for(&self.owner, name)
    }

    /// What the hooks have seen so far of the chat with this name.
    pub fn draft(&self, chat: &str) -> Record {
        self.drafts.record_for(&self.owner, chat)
    }

    /// All hand-overs.
    pub fn handovers(&self) -> Vec<Record> {
        self.own(&self.stopped)
    }

    /// All drafts.
    pub fn drafts(&self) -> Vec<Record> {
        self.own(&self.drafts)
    }

    fn own(&self, records: &Records) -> Vec<Record> {
        let paths = children(records.folder());
        let names = paths.iter().filter_map(|path| path.file_name());
        let own = names.filter(|name| name.starts_with(&self.owner) && name.ends_with(".json"));
        own.map(|name| records.record(name)).collect()
    }
}

impl Local {
    /// The files for the hand-overs here. Only a connected checkout has them, or a parent folder of one.
    pub fn handover_files(&self) -> Option<HandoverFiles> {
        let (store, start) = (self.data.store(), self.handover_folders()?);
        let (top, profile) = (self.checkout.worktree_top(), self.profile().file_name());
        Some(HandoverFiles {
            stopped: store.handovers(&start),
            drafts: store.handovers(&format!("{start}.drafts")),
            owner: EntryId::derived(&[top.as_str().as_bytes(), profile.as_bytes()]).to_string(),
        })
    }

    /// Removes the hand-overs of all worktrees and profiles of this checkout.
    pub(crate) fn clear_checkout_handovers(&self) -> Result<(), Error> {
        let start = self.handover_folders();
        start.map_or(Ok(()), |start| self.clear_handovers(&start))
    }

    /// Removes the hand-overs of all checkouts that read this wiki. One may have cut a purged text short, so none is searched.
    pub(crate) fn clear_handovers_of(&self, wiki_id: WikiId<'_>) -> Result<(), Error> {
        let Some(project) = wiki_id.project() else {
            return self.clear_handovers("");
        };
        // A chat in a parent folder may have worked in any project.
        self.clear_handovers(&format!("{PARENT_FOLDER}."))?;
        self.clear_handovers(&format!("{project}."))
    }

    fn clear_handovers(&self, start: &str) -> Result<(), Error> {
        for folder in children(self.data.store().handovers("").folder()) {
            if folder.file_name().is_some_and(|it| it.starts_with(start)) {
                std::fs::remove_dir_all(&folder).map_err(Error::io(&folder))?;
            }
        }
        Ok(())
    }

    /// How the names of this checkout's folders start.
    fn handover_folders(&self) -> Option<String> {
        let root = EntryId::derived(&[self.checkout.root().as_str().as_bytes()]);
        match self.connected() {
            Some(project) => Some(format!("{project}.{root}")),
            None if self.repositories_below().is_empty() => None,
            None => Some(format!("{PARENT_FOLDER}.{root}")),
        }
    }
}
