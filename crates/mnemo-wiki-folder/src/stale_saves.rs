//! A page that an editor opened before someone else's write, and saved after it.

use mnemo_entry::{Entry, Timestamp, note, page};
use mnemo_screen::Screened;
use mnemo_wiki::{Action, Batch, BatchId, Change, Notice, Version, WikiError, Write};

use crate::neighbours::FolderNeighbours;
use crate::pages::{Stamp, split};
use crate::scan::Touched;
use crate::store::Store;

/// What becomes of such a file.
pub(crate) struct StaleSave {
    /// Its changes on top of the newer write, or as a sibling of it. None if it changed nothing.
    write: Option<Screened<Write>>,
    told: &'static str,
}

impl Store<'_> {
    /// `None` if `text` was saved over the entry as it is now. `blank` has the file's name.
    pub(crate) fn stale_save(
        &self,
        file: &Touched,
        (text, blank): (&str, &Entry),
        neighbours: &FolderNeighbours<'_>,
        change: impl FnOnce(Timestamp) -> Change,
    ) -> Result<Option<StaleSave>, String> {
        let parse = |known: &Entry| page::parse(text, known).map_err(|error| error.to_string());
        let saved = parse(blank)?;
        let Some((base, head)) = self
            .base_and_head(&saved, file)
            .map_err(|error| error.to_string())?
        else {
            return Ok(None);
        };
        let mut typed = parse(&base)?.entry;
        (typed.area, typed.state) = (base.area.clone(), base.state);
        let typed = typed.revised_from(Some(&base), neighbours);
        let mut change = change(self.wiki.now());
        change.action = Action::Merge;
        let (mut entry, expected, told) = match Entry::merged(Some(&base), &typed, &head.entry) {
            _ if !head.entry.is_live() => (
                typed,
                Some(head.revision),
                "it was saved from an entry that had left the wiki, which is back under another name",
            ),
            Some(merged) if merged.same_content(&head.entry) => {
                return Ok(Some(StaleSave {
                    write: None,
                    told: "it was saved from an older version, so the newer one stands",
                }));
            }
            Some(merged) => (
                merged,
                Some(head.revision),
                "it was saved from an older version, and is merged with the newer one",
            ),
            None => {
                let mut sibling = typed.as_sibling(text.as_bytes());
                sibling.author = change.actor.clone();
                (
                    sibling,
                    None,
                    "it was saved from an older version and clashes with the newer one, so both are kept as a conflict",
                )
            }
        };
        entry.updated = change.at;
        let write = Write::new(entry, expected, change).screen();
        let write = write.map_err(|refusal| format!("{refusal}; take it out of the file"))?;
        Ok(Some(StaleSave {
            write: Some(write),
            told,
        }))
    }

    /// The state that the file's editor started from, and the current one, unless they are the same.
    fn base_and_head(
        &self,
        saved: &page::Page,
        file: &Touched,
    ) -> Result<Option<(Entry, Version)>, WikiError> {
        let id = saved.entry.id;
        let is_base = |revision: mnemo_wiki::Revision| {
            saved
                .base
                .as_ref()
                .is_some_and(|base| *base == revision.to_string())
        };
        let Some(row) = self
            .catalog
            .head(id)
            .filter(|row| (row.is_live() || file.owner.is_some()) && !is_base(row.revision))
        else {
            return Ok(None);
        };
        let is_in_place = file.owner == Some(id);
        if saved.foreign || (!is_in_place && !self.wiki.root.join(&row.file).exists()) {
            return Ok(None);
        }
        let Some(head) = self
            .version(row)?
            .filter(|head| saved.base.is_some() || head.entry.updated != saved.entry.updated)
        else {
            return Ok(None);
        };
        let mut history = self.versions(|row| row.id == id)?;
        history.retain(|version| version.entry.is_live());
        // A page from before pages named their base has only its date to go by.
        let by_date = |version: &Version| {
            saved.base.is_none() && version.entry.updated == saved.entry.updated
        };
        let Some(at) = history
            .iter()
            .rposition(|version| is_base(version.revision) || by_date(version))
        else {
            return Ok(None);
        };
        let mut base = &history[at];
        // Under another name than it had then, the file is a copy. A sync may have renamed the entry since.
        if !is_in_place && note::markdown_stem(split(&file.file).1) != Some(&base.entry.name) {
            return Ok(None);
        }
        // Taking a hand edit in leaves its file as it is, with the same base.
        let user = self.wiki.user();
        for next in &history[at + 1..] {
            let change = &next.change;
            let is_own_save = change.action == Action::HandEdit
                && change.seen.is_none()
                && change.actor.is(&user);
            if !(is_own_save
                || change.receipt == base.change.receipt
                || next.entry.same_content(&base.entry))
            {
                break;
            }
            base = next;
        }
        let is_stale = !is_in_place || !base.entry.same_content(&head.entry);
        Ok(is_stale.then(|| (base.entry.clone(), head)))
    }

    /// Stores the save, and then gives the file back to the entry that has its name. What was typed is set aside.
    pub(crate) fn take_in(&mut self, file: &Touched, save: StaleSave) -> Result<Notice, WikiError> {
        let random =
            mnemo_host::random_bytes().map_err(WikiError::io("the system's random source"))?;
        self.store(&Batch::new(
            BatchId::from_bytes(random),
            Vec::from_iter(save.write),
        ))?;
        let path = self.wiki.root.join(&file.file);
        if Stamp::at(&path) == Stamp::of(&file.metadata) {
            let pages = self.wiki.pages();
            let owner = file.owner.and_then(|id| self.catalog.head(id)).cloned();
            match owner
                .as_ref()
                .map(|row| self.version(row))
                .transpose()?
                .flatten()
                .zip(owner)
            {
                Some((version, mut row)) => {
                    row.stamp = pages
                        .overwrite(&path, &version)
                        .map_err(WikiError::io(&path))?;
                    self.catalog.push(row);
                }
                None => pages
                    .set_aside_unless(&path, [])
                    .map_err(WikiError::io(&path))?,
            }
        }
        Ok(Notice::new(path, save.told))
    }
}
