//! A page that an editor opened before someone else's write, and saved after it.

use camino::Utf8PathBuf;
use mnemo_entry::{Entry, Ref, State, Timestamp, note, page};
use mnemo_host::fs::write_private;
use mnemo_screen::Screened;
use mnemo_wiki::{Action, Batch, BatchId, Change, Notice, Revision, Version, WikiError, Write};

use crate::STATE_DIR;
use crate::neighbours::FolderNeighbours;
use crate::pages::{Stamp, split};
use crate::replaced::REPLACED;
use crate::scan::Touched;
use crate::store::Store;

const ALREADY_THERE: &str = "it was saved from an older version, and the newer one has its changes";
const MERGED: &str = "it was saved from an older version, and is merged with the newer one";
const CLASHED: &str = "it was saved from an older version and clashes with the newer one, so both are kept as a conflict";
const REVIVED: &str = "its entry had left the wiki, and is back with what was saved";

/// What becomes of such a file.
pub(crate) struct StaleSave {
    /// Its changes on top of the newer write, and a sibling of that if some of them clash.
    writes: Vec<Screened<Write>>,
    notice: &'static str,
    /// If it was merged: where to keep what was saved, as the base of the same editor's next save.
    draft: Option<(Utf8PathBuf, String)>,
}

impl StaleSave {
    fn without_writes(notice: &'static str) -> Self {
        Self {
            writes: Vec::new(),
            notice,
            draft: None,
        }
    }
}

/// What has happened to an entry since an editor read its page as `base`.
struct Since {
    base: Entry,
    /// Its last live state, and its current revision.
    last: Entry,
    head: Version,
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
        let Some(Since { base, last, head }) = self
            .since(&saved, file)
            .map_err(|error| error.to_string())?
        else {
            return Ok(None);
        };
        let mut typed = parse(&base)?.entry;
        (typed.area, typed.state) = (base.area.clone(), base.state);
        let typed = typed.revised_from(Some(&base), neighbours);
        // An editor that saves again without reloading has started from what it saved last.
        let draft = self.draft_path(&base, &saved);
        let earlier = std::fs::read_to_string(&draft)
            .ok()
            .and_then(|text| page::parse(&text, &base).ok());
        let base = earlier.map_or(base, |page| page.entry);
        if typed.same_content(&base) {
            // It may be a backup that was put back, and a hook or a sync has nobody to tell.
            (self.folder.note_replaced(base.id)).map_err(|error| error.to_string())?;
            return Ok(Some(StaleSave::without_writes(REPLACED)));
        }
        if head.entry.state == State::Moved {
            return Err("its entry has moved to another space, and a save here would undo that; make the change there, and remove this file".to_owned());
        }
        let successor = head
            .entry
            .successor
            .and_then(|id| self.version(self.catalog.head(id)?).ok()?);
        let imported = successor.filter(|new| new.entry.is_later_import_of(&typed));
        let (merged, over) = match imported {
            Some(new) => (new.entry.with_edits(Some(&base), &typed), new),
            None => (Entry::merged(Some(&base), &typed, &last), head),
        };
        let mut change = change(self.folder.now());
        change.action = Action::Merge;
        if merged
            .as_ref()
            .is_some_and(|it| it.same_content(&over.entry))
        {
            return Ok(Some(StaleSave::without_writes(ALREADY_THERE)));
        }
        let draft = merged.is_some().then(|| (draft, page::render(&typed)));
        let (entries, notice) = match (merged, over.entry.is_live()) {
            (Some(merged), true) => (vec![(merged, Some(over.revision))], MERGED),
            (None, true) => (as_conflict(&base, &typed, &over, text, &change), CLASHED),
            (merged, false) => (
                vec![(merged.unwrap_or(typed), Some(over.revision))],
                REVIVED,
            ),
        };
        let writes = screened(entries, &change)?;
        Ok(Some(StaleSave {
            writes,
            notice,
            draft,
        }))
    }

    fn draft_path(&self, base: &Entry, saved: &page::Page) -> Utf8PathBuf {
        self.folder.root.join(STATE_DIR).join(format!(
            "draft-{}",
            Ref::of(
                &base.id.to_string(),
                0,
                saved.base.as_deref().unwrap_or_default()
            )
        ))
    }

    /// `None` if nothing has happened to the entry that the editor does not have.
    fn since(&self, saved: &page::Page, file: &Touched) -> Result<Option<Since>, WikiError> {
        let id = saved.entry.id;
        let is_base = |revision: Revision| {
            saved
                .base
                .as_ref()
                .is_some_and(|base| *base == revision.to_string())
        };
        let Some(row) = self.catalog.head(id).filter(|row| !is_base(row.revision)) else {
            return Ok(None);
        };
        let is_in_place = file.owner == Some(id);
        if saved.foreign || (!is_in_place && !self.folder.root.join(&row.file).exists()) {
            return Ok(None);
        }
        let Some(head) = self
            .version(row)?
            .filter(|head| saved.base.is_some() || head.entry.updated != saved.entry.updated)
        else {
            return Ok(None);
        };
        let user = self.folder.user();
        let is_own_save = |change: &Change| {
            change.action == Action::HandEdit && change.seen.is_none() && change.actor.is(&user)
        };
        // Putting back a file that one has removed oneself is meant to bring the entry back.
        if !head.entry.is_live() && file.owner.is_none() && is_own_save(&head.change) {
            return Ok(None);
        }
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
        for next in &history[at + 1..] {
            let change = &next.change;
            if !(is_own_save(change)
                || (change.receipt == base.change.receipt && next.entry.same_words(&base.entry))
                || next.entry.same_content(&base.entry))
            {
                break;
            }
            base = next;
        }
        let is_stale = !is_in_place || !base.entry.same_content(&head.entry);
        let last = history.last().unwrap_or(base).entry.clone();
        Ok(is_stale.then(|| Since {
            base: base.entry.clone(),
            last,
            head,
        }))
    }

    /// Stores the save, and then gives the file back to the entry that has its name. What was typed is set aside.
    pub(crate) fn store_stale_save(
        &mut self,
        file: &Touched,
        save: StaleSave,
    ) -> Result<Notice, WikiError> {
        let random = self.folder.random()?;
        let path = self.folder.root.join(&file.file);
        // Its name must be free for an entry that comes back. Until that is stored, the set-aside file has the text.
        if file.owner.is_none() {
            self.folder
                .pages()
                .set_aside_unless(&path, [])
                .map_err(WikiError::io(&path))?;
        }
        let batch = Batch::new(BatchId::from_bytes(random), save.writes);
        self.store(&batch, &|_| batch.id)?;
        if let Some((draft, text)) = save.draft {
            write_private(&draft, text).map_err(WikiError::io(&draft))?;
        }
        let owner = file.owner.and_then(|id| self.catalog.head(id)).cloned();
        if let Some(mut row) = owner.filter(|_| Stamp::at(&path) == Stamp::of(&file.metadata))
            && let Some(version) = self.version(&row)?
        {
            row.stamp = self
                .folder
                .pages()
                .overwrite(&path, &version)
                .map_err(WikiError::io(&path))?;
            self.catalog.push(row);
        }
        Ok(Notice::new(path, save.notice))
    }
}

/// The typed version as a sibling of the `newer` one. Each takes the other's changes that do not clash.
fn as_conflict(
    base: &Entry,
    typed: &Entry,
    newer: &Version,
    file_text: &str,
    change: &Change,
) -> Vec<(Entry, Option<Revision>)> {
    let mut sibling = (typed.with_changes_of(base, &newer.entry)).as_sibling(file_text.as_bytes());
    sibling.conflict_of = Some(newer.entry.conflict_of.unwrap_or(newer.entry.id));
    sibling.author = change.actor.clone();
    let mut entries = vec![(sibling, None)];
    let kept = newer.entry.with_changes_of(base, typed);
    if kept != newer.entry {
        entries.push((kept, Some(newer.revision)));
    }
    entries
}

/// The writes of these entries, each over the revision that it expects.
fn screened(
    entries: Vec<(Entry, Option<Revision>)>,
    change: &Change,
) -> Result<Vec<Screened<Write>>, String> {
    let screen = |(mut entry, expected): (Entry, _)| {
        entry.updated = change.at;
        let write = Write::new(entry, expected, change.clone()).screen();
        write.map_err(|refusal| format!("{refusal}; take it out of the file"))
    };
    entries.into_iter().map(screen).collect()
}
