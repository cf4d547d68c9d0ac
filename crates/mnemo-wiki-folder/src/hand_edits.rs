//! Adopts what people changed in the pages as revisions.

use std::collections::HashSet;

use camino::Utf8Path;
use mnemo_entry::{Entry, EntryId, Form, State, Timestamp, note, page, text};
use mnemo_host::fs::read_limited;
use mnemo_screen::Screened;
use mnemo_wiki::{
    Action, Batch, BatchId, Change, Code, Notice, Outcome, Receipt, Version, WikiError, Write,
};

use crate::catalog::Row;
use crate::listing::{self, Listing};
use crate::neighbours::FolderNeighbours;
use crate::pages::{MOST_PAGE_BYTES, Stamp, split};
use crate::scan::{Scan, Touched};
use crate::stale_saves::StaleSave;
use crate::store::Store;

/// How long an empty page may be an editor in the middle of saving.
const SAVING_MILLIS: i64 = 10_000;

enum PageChange {
    Unchanged(Row),
    /// The flag says that the rules changed the text, so that the file must follow.
    Changed(Box<Screened<Write>>, bool),
    Stale(Box<StaleSave>),
    Wait,
}

impl Store<'_> {
    pub(crate) fn adopt_hand_edits(&mut self) -> Result<Vec<Notice>, WikiError> {
        self.load_whole_catalog()?;
        let scan = self.scan_for_adoption()?;
        let random = self.folder.random()?;
        let (batch, code) = (BatchId::from_bytes(random), Code::derived(&[&random]));
        let change = |count: usize, at: Timestamp| {
            Change::new(
                Receipt::item(code, count as u32 + 1),
                Action::HandEdit,
                self.folder.user(),
                at,
            )
        };

        let Scan {
            touched,
            mut missing,
            mut notices,
        } = scan;
        let (mut writes, mut files, mut unchanged) = (Vec::new(), Vec::new(), Vec::new());
        let (mut claimed, mut outdated) = (HashSet::new(), HashSet::new());
        let (neighbours, mut stale) = (FolderNeighbours::new(self), Vec::new());
        for page in &touched {
            match self.read_page(page, &neighbours, &mut missing, &mut claimed, |at| {
                change(writes.len() + stale.len(), at)
            }) {
                Ok(PageChange::Changed(write, rewrite)) => {
                    outdated.extend(rewrite.then_some(write.entry.id));
                    writes.push(*write);
                    files.push(Some(page));
                }
                Ok(PageChange::Unchanged(row)) => unchanged.push(row),
                Ok(PageChange::Stale(save)) => stale.push((page, *save)),
                Ok(PageChange::Wait) => {}
                Err(cause) => notices.push(Notice::new(
                    self.folder.root.join(&page.file),
                    format!("held back: {cause}"),
                )),
            }
        }
        let before = writes.len() + stale.len();
        let deletes = self.deletes(&missing, &mut notices, |count, at| {
            change(before + count, at)
        })?;
        files.extend(deletes.iter().map(|_| None));
        writes.extend(deletes);
        unchanged.into_iter().for_each(|row| self.catalog.push(row));
        if !writes.is_empty() {
            self.record(&Batch::new(batch, writes), &files, &outdated, &mut notices)?;
        }
        for (page, save) in stale {
            notices.push(self.store_stale_save(page, save)?);
        }
        self.save()?;
        Ok(notices)
    }

    /// Scans, mends the catalog if a changed page's journal line is damaged, and takes purged texts out of saved pages.
    fn scan_for_adoption(&mut self) -> Result<Scan, WikiError> {
        let mut scan = self.scan()?;
        let suspects = scan
            .touched
            .iter()
            .filter_map(|page| page.owner)
            .chain(scan.missing.iter().copied());
        let heads: Vec<&Row> = suspects.filter_map(|id| self.catalog.head(id)).collect();
        if heads
            .iter()
            .any(|row| matches!(self.version(row), Ok(None)))
        {
            self.rebuild()?;
            scan = self.scan()?;
        }
        let mut purged = Vec::new();
        for page in &scan.touched {
            purged.extend(self.keep_purged(page)?);
        }
        if scan
            .touched
            .iter()
            .any(|page| page.has_changed(&self.folder.root))
        {
            scan = self.scan()?;
        }
        scan.notices.extend(purged);
        Ok(scan)
    }

    /// A delete for each entry whose page is gone. `change` takes the number of deletes so far.
    fn deletes(
        &self,
        missing: &HashSet<EntryId>,
        notices: &mut Vec<Notice>,
        change: impl Fn(usize, Timestamp) -> Change,
    ) -> Result<Vec<Screened<Write>>, WikiError> {
        let mut writes = Vec::new();
        let mut missing: Vec<&Row> = missing
            .iter()
            .filter_map(|id| self.catalog.head(*id))
            .collect();
        missing.sort_by_key(|row| row.span.offset);
        let misplaced = self.misplaced(&missing);
        for row in missing {
            if let Some(path) = misplaced.get(&row.id) {
                let cause = "held back: entries are read only at the top of the wiki and in areas/AREA; move it there, or remove it";
                notices.push(Notice::new(path.as_str(), cause));
                continue;
            }
            let Some(known) = self.version(row)? else {
                continue;
            };
            let now = self.folder.now();
            let gone = known.entry.tombstone(State::Deleted, now);
            if let Ok(write) =
                Write::new(gone, Some(row.revision), change(writes.len(), now)).screen()
            {
                writes.push(write);
            }
        }
        Ok(writes)
    }

    /// Journals the writes and leaves their files as the person saved them, but for the `outdated` ones.
    fn record(
        &mut self,
        batch: &Batch,
        files: &[Option<&Touched>],
        outdated: &HashSet<EntryId>,
        notices: &mut Vec<Notice>,
    ) -> Result<(), WikiError> {
        let outcomes = self.stage(batch, &[])?.into_outcomes();
        let mut adopted: Vec<(&Version, Option<&Touched>)> = Vec::new();
        for (outcome, page) in outcomes.iter().zip(files) {
            match (outcome, page) {
                (Outcome::Applied(version), _) => adopted.push((version, *page)),
                (Outcome::Refused(cause), Some(page)) => {
                    notices.push(Notice::new(
                        self.folder.root.join(&page.file),
                        format!("held back: {cause}"),
                    ));
                }
                _ => {}
            }
        }
        if adopted.is_empty() {
            return Ok(());
        }
        let versions: Vec<&Version> = adopted.iter().map(|(version, _)| *version).collect();
        let spans = self.commit(
            &Vec::from_iter(versions.iter().map(|version| (batch.id, *version))),
            true,
        )?;
        if self.folder.listing == Listing::KeptTrue {
            let before = versions
                .iter()
                .filter_map(|version| self.catalog.head(version.entry.id));
            let gone = before
                .filter(|row| row.is_live())
                .map(|row| (row.file.as_str(), None));
            let live = adopted
                .iter()
                .filter_map(|(version, page)| Some(((*page)?.file.as_str(), Some(&version.entry))));
            listing::update(
                &self.folder.root,
                Listing::KeptTrue,
                self.folder.project.is_none(),
                &gone.chain(live).collect::<Vec<_>>(),
            )
            .unwrap_or_else(|error| tracing::warn!("{error}"));
        }
        for ((version, page), span) in adopted.into_iter().zip(spans) {
            let (file, mut stamp) = page
                .map(|page| (page.file.clone(), Stamp::of(&page.metadata)))
                .unwrap_or_default();
            let path = self.folder.root.join(&file);
            if outdated.contains(&version.entry.id) && Stamp::at(&path) == stamp {
                stamp = (self.folder.pages().replace(&path, version)).unwrap_or(stamp);
            }
            self.catalog
                .push(Row::new(version, batch.id, span, file, stamp));
        }
        Ok(())
    }

    /// Reads one touched page. The error is why it is held back.
    fn read_page(
        &self,
        page: &Touched,
        neighbours: &FolderNeighbours<'_>,
        missing: &mut HashSet<EntryId>,
        claimed: &mut HashSet<EntryId>,
        change: impl Fn(Timestamp) -> Change,
    ) -> Result<PageChange, String> {
        let path = self.folder.root.join(&page.file);
        let saved = page
            .metadata
            .modified()
            .map_or_else(|_| self.folder.now(), Timestamp::from);
        let bytes = read_limited(&path, MOST_PAGE_BYTES).map_err(|error| error.to_string())?;
        let owner = page.owner.and_then(|id| self.current(id));
        if is_cut_short(&bytes, owner.as_ref().map(|(_, entry)| entry)) {
            return self.rewrite_cut_page(owner.map(|(row, _)| row), &path, saved);
        }
        let text = text::decode(&bytes).map_err(|error| error.to_string())?;
        // The whole file goes through first: a private passage may span fields, and line numbers are the file's.
        let public = mnemo_screen::remove_private(&text).map_err(|error| error.to_string())?;
        let parse = |known: &Entry| {
            page::parse(public.text(), known)
                .map(|page| page.entry)
                .map_err(|error| error.to_string())
        };

        let blank = self.blank_entry(page, saved);
        if self.folder.is_read_by_team {
            let known = owner.as_ref().map(|(_, entry)| entry);
            refuse_private_matters(&parse(known.unwrap_or(&blank))?, known)?;
        }
        if let Some(save) = self.stale_save(page, (public.text(), &blank), neighbours, &change)? {
            claimed.extend(page.owner);
            return Ok(PageChange::Stale(Box::new(save)));
        }
        let id = match page.owner {
            Some(id) => id,
            None => self.free_id(page, saved, [parse(&blank)?.id, blank.id], missing, claimed),
        };
        claimed.insert(id);
        missing.remove(&id);
        let known = owner.or_else(|| self.current(id));
        let live = known.as_ref().filter(|(row, _)| row.is_live());

        let mut entry = parse(live.map_or(&blank, |(_, entry)| entry))?;
        place(&mut entry, id, &page.file);
        let typed = (entry.body.clone(), entry.description.clone());
        let mut entry = entry.revised_from(live.map(|(_, before)| before), neighbours);
        // Private passages exist in the file alone, so such a file is never written over.
        let is_redescribed = entry.import_ref().is_some() && entry.description != typed.1;
        let rewrite = (entry.body != typed.0 || is_redescribed) && !public.removed_any();
        if let Some((row, before)) = live {
            entry.key.clone_from(&before.key);
            let renamed =
                page.owner.is_none() && mnemo_entry::portable_name(&blank.name) != before.name;
            if renamed {
                entry.name = blank.name;
            } else if entry.same_content(before) {
                let mut row = (*row).clone();
                (row.file, row.stamp) = (page.file.clone(), Stamp::of(&page.metadata));
                return Ok(PageChange::Unchanged(row));
            }
            entry.updated = saved;
        }
        let write = Write::new(entry, known.map(|(row, _)| row.revision), change(saved)).screen();
        let write = write.map_err(|refusal| format!("{refusal}; take it out of the file"))?;
        Ok(PageChange::Changed(Box::new(write), rewrite))
    }

    fn current(&self, id: EntryId) -> Option<(&Row, Entry)> {
        let row = self.catalog.head(id)?;
        Some((row, self.version(row).ok()??.entry))
    }

    /// Writes a page that a power cut emptied again, once it is too old for an editor to be still saving it.
    fn rewrite_cut_page(
        &self,
        owner: Option<&Row>,
        path: &Utf8Path,
        saved: Timestamp,
    ) -> Result<PageChange, String> {
        let is_settled = self.folder.now().millis() - saved.millis() > SAVING_MILLIS;
        let owner = owner.and_then(|row| Some((row.clone(), self.version(row).ok()??)));
        let Some((mut row, version)) = owner.filter(|_| is_settled) else {
            return Ok(PageChange::Wait);
        };
        let stamp = self.folder.pages().replace(path, &version);
        row.stamp = stamp.map_err(|error| error.to_string())?;
        Ok(PageChange::Unchanged(row))
    }

    /// The entry that a file stands for before its text is read.
    fn blank_entry(&self, page: &Touched, saved: Timestamp) -> Entry {
        let (_, name) = split(&page.file);
        let mut blank = Entry::new(
            EntryId::derived(&[b"file", page.file.as_bytes()]),
            Form::Page,
            self.folder.user(),
            saved,
        );
        note::markdown_stem(name)
            .unwrap_or(name)
            .clone_into(&mut blank.name);
        blank
    }

    /// The id for a file that the catalog does not know: the first `wanted` one that is free, or a new one.
    /// So a page whose entry still has its own file is a copy, and becomes a new entry.
    fn free_id(
        &self,
        page: &Touched,
        saved: Timestamp,
        wanted: [EntryId; 2],
        missing: &HashSet<EntryId>,
        claimed: &HashSet<EntryId>,
    ) -> EntryId {
        let is_free = |id: &EntryId| {
            !claimed.contains(id)
                && (missing.contains(id) || self.catalog.head(*id).is_none_or(|row| !row.is_live()))
        };
        let time = saved.millis().to_le_bytes();
        let fresh = || EntryId::derived(&[b"file", page.file.as_bytes(), &time]);
        wanted.into_iter().find(is_free).unwrap_or_else(fresh)
    }
}

/// What the `known` revision holds, the team has read already.
fn refuse_private_matters(entry: &Entry, known: Option<&Entry>) -> Result<(), String> {
    let team_has = || Ok::<_, String>(Vec::from_iter(known.cloned()));
    let matters = entry.private_matters(team_has)?;
    if matters.is_empty() {
        return Ok(());
    }
    let matters = mnemo_wiki::name_matters(&matters);
    Err(format!("it holds {matters}; take that out of the file"))
}

/// Makes what was read from `file` the live entry `id`, in the area of its folder.
fn place(entry: &mut Entry, id: EntryId, file: &str) {
    if entry.id != id {
        // A copy does not stand for the original's source file or conflict.
        entry.body = entry.text().to_owned();
        (entry.provenance, entry.conflict_of) = (None, None);
    }
    (entry.id, entry.state) = (id, State::Live);
    entry.area = split(file)
        .0
        .strip_prefix("areas/")
        .and_then(|area| area.trim_end_matches('/').parse().ok());
}

/// Whether a page is what a power cut leaves of one: nothing, zeros, or its first whole blocks.
fn is_cut_short(bytes: &[u8], known: Option<&Entry>) -> bool {
    let written = &bytes[..bytes
        .iter()
        .rposition(|byte| *byte != 0)
        .map_or(0, |last| last + 1)];
    let starts = |entry: &Entry| page::starts(entry, written) == Some(false);
    written.is_empty() || (written.len().is_multiple_of(4096) && known.is_some_and(starts))
}
