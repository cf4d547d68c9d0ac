//! The wiki while its lock is held: reading revisions, storing a batch, finishing an interrupted one.

use std::collections::HashSet;

use mnemo_entry::{EntryId, page, text};
use mnemo_host::fs::read_limited;
use mnemo_wiki::{Batch, BatchId, Head, Heads, Outcome, Staged, Version, WikiError, stage};

use crate::catalog::{By, Catalog, Row};
use crate::folder::Folder;
use crate::journal::{Journal, Line, Span};
use crate::pages::{MOST_PAGE_BYTES, Placement, Stamp, file_for, sync_folder};
use crate::{STATE_DIR, listing};

type Recorded = (BatchId, Span, Version);

/// For a batch of more writes, the whole catalog is quicker to read than their keys.
const MOST_KEYED: usize = 64;

/// How much of the catalog some work needs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    /// What it [fetches](Store::fetch).
    Keyed,
    Whole,
}

impl Reach {
    pub(crate) fn of(writes: usize) -> Self {
        if writes > MOST_KEYED {
            Self::Whole
        } else {
            Self::Keyed
        }
    }
}

pub(crate) struct Store<'a> {
    pub(crate) folder: &'a Folder,
    pub(crate) journal: &'a Journal,
    pub(crate) catalog: &'a mut Catalog,
    pub(crate) is_writing: bool,
}

impl Store<'_> {
    /// Brings the catalog level with the journal. A writer also finishes a batch that was cut short.
    pub(crate) fn catch_up(&mut self, reach: Reach) -> Result<(), WikiError> {
        let table = self.folder.table_path();
        let was_keyed = !self.catalog.is_whole();
        let should_restart = self.catalog.is_empty()
            || self.catalog.has_long_tail(was_keyed)
            || self.catalog.has_fetched_much();
        match reach {
            Reach::Whole if was_keyed => *self.catalog = Catalog::default(),
            Reach::Keyed if should_restart => {
                if let Some(keyed) = Catalog::after_table(&table) {
                    *self.catalog = keyed;
                }
            }
            _ => {}
        }
        self.catalog.load(&self.folder.catalog_path());

        let through = self.catalog.through;
        let failed = || WikiError::io(self.folder.journal_path());
        if self.journal.end().map_err(failed())? == through {
            let is_table_due = reach == Reach::Keyed && self.catalog.has_long_tail(was_keyed);
            if is_table_due && !self.folder.read_only {
                self.replace_table()?;
            }
        } else if !self.catalog.is_whole() {
            return self.load_whole_catalog();
        } else if self.journal.mark(through.offset).map_err(failed())? != Some(through) {
            // The journal was restored or rewritten, so the catalog describes another one.
            *self.catalog = Catalog::default();
        }
        self.read_journal(self.is_writing)
    }

    fn replace_table(&mut self) -> Result<(), WikiError> {
        let path = self.folder.table_path();
        self.load_whole_catalog()?;
        if self.catalog.write_table(&path) {
            *self.catalog = Catalog::after_table(&path).unwrap_or_default();
            self.catalog.load(&self.folder.catalog_path());
        }
        Ok(())
    }

    pub(crate) fn load_whole_catalog(&mut self) -> Result<(), WikiError> {
        if self.catalog.is_whole() {
            Ok(())
        } else {
            self.catch_up(Reach::Whole)
        }
    }

    /// Loads the entries that these keys find. Call it before anything is pushed to the catalog.
    pub(crate) fn fetch<'k>(
        &mut self,
        keys: impl IntoIterator<Item = By<'k>>,
    ) -> Result<(), WikiError> {
        if !self.catalog.is_whole()
            && keys
                .into_iter()
                .try_for_each(|by| self.catalog.fetch(by))
                .is_none()
        {
            if !self.folder.read_only {
                let _ = std::fs::remove_file(self.folder.table_path());
            }
            self.load_whole_catalog()?;
        }
        Ok(())
    }

    /// Forgets the catalog and reads the whole journal, as after finding a damaged line.
    pub(crate) fn rebuild(&mut self) -> Result<(), WikiError> {
        *self.catalog = Catalog::default();
        self.read_journal(true)
    }

    fn read_journal(&mut self, writing: bool) -> Result<(), WikiError> {
        let failed = || WikiError::io(self.folder.journal_path());
        let mut whole = self.catalog.through.offset;
        let (mut open, mut committed): (Vec<Recorded>, Vec<Recorded>) = (Vec::new(), Vec::new());
        let mut damaged = 0;
        for line in self.journal.lines(whole).map_err(failed())? {
            let (span, line) = line.map_err(failed())?;
            match line {
                Line::Version(batch, version) => open.push((batch, span, *version)),
                Line::Commit | Line::Placed => {
                    committed.append(&mut open);
                    whole = span.end();
                    if matches!(line, Line::Placed) {
                        self.add_unstamped_rows(std::mem::take(&mut committed));
                    }
                }
                Line::Damaged => damaged += 1,
                Line::Header => {}
            }
        }
        if damaged > 0 {
            tracing::debug!("{} has {damaged} damaged lines", self.folder.journal_path());
        }
        if !writing {
            self.add_unstamped_rows(committed);
            self.catalog.through = self
                .journal
                .mark(whole)
                .map_err(failed())?
                .unwrap_or_default();
            return Ok(());
        }
        self.cut_tail(whole).map_err(failed())?;
        if !self.journal.is_settled().map_err(failed())? {
            tracing::debug!("replaying {} revisions", committed.len());
            let versions: Vec<_> = committed
                .iter()
                .map(|(batch, span, version)| (*batch, *span, version))
                .collect();
            self.place(&versions)?;
        }
        self.save()
    }

    /// Removes what follows the last whole batch. Nobody was told that it is stored; but a crash
    /// tears only the last line, so a journal with other damage there is kept for a person to look at.
    fn cut_tail(&self, whole: u64) -> std::io::Result<()> {
        if self.journal.len()? == whole {
            return Ok(());
        }
        if !self.journal.damaged_lines(whole)?.is_empty() {
            let kept = self.folder.pages().aside("journal")?;
            std::fs::copy(self.folder.journal_path(), &kept)
                .inspect_err(|_| drop(std::fs::remove_file(&kept)))?;
            tracing::warn!(
                "{} was damaged; it is kept as {kept}, and the entries' files are read again",
                self.folder.journal_path()
            );
        }
        self.journal.truncate(whole)
    }

    /// Lists revisions whose pages were written long ago. The next scan compares them by content.
    fn add_unstamped_rows(&mut self, recorded: Vec<Recorded>) {
        for (batch, span, version) in recorded {
            let file = self.file_of(&version);
            self.catalog
                .push(Row::new(&version, batch, span, file, Stamp::default()));
        }
    }

    pub(crate) fn save(&mut self) -> Result<(), WikiError> {
        self.catalog.through = self
            .journal
            .end()
            .map_err(WikiError::io(self.folder.journal_path()))?;
        if let Err(error) = self.catalog.save(&self.folder.catalog_path()) {
            tracing::debug!("cannot save the catalog: {error}");
        }
        Ok(())
    }

    /// The revision of a row; `None` if its line is damaged.
    pub(crate) fn version(&self, row: &Row) -> Result<Option<Version>, WikiError> {
        let version = self
            .journal
            .version(row.span)
            .map_err(|error| WikiError::io(self.folder.journal_path())(error))?;
        Ok(version.filter(|version| version.revision == row.revision))
    }

    pub(crate) fn versions(
        &self,
        wanted: impl Fn(&Row) -> bool,
    ) -> Result<Vec<Version>, WikiError> {
        let mut rows = Vec::from_iter(self.catalog.rows().iter().filter(|row| wanted(row)));
        rows.sort_by_key(|row| row.span.offset);
        rows.into_iter()
            .filter_map(|row| self.version(row).transpose())
            .collect()
    }

    /// Whether an entry's page is not as mnemo left it.
    pub(crate) fn is_touched(&self, id: EntryId) -> bool {
        let live = self.catalog.head(id).filter(|row| row.is_live());
        live.is_some_and(|row| row.is_touched(&self.folder.root))
    }

    pub(crate) fn stage(&self, batch: &Batch, reserved: &[String]) -> Result<Staged, WikiError> {
        let heads = Heads::new(
            self.folder.project.as_ref(),
            self.catalog
                .heads()
                .map(Head::from)
                .chain(self.catalog.unfetched()),
        );
        let landed = self.versions(|row| row.batch == batch.id)?;
        Ok(stage(
            batch,
            heads.with_landed(landed).with_reserved(reserved.to_vec()),
        ))
    }

    /// Stores the writes of `batch`, each as one of the batch that `owner` gives.
    pub(crate) fn apply(
        &mut self,
        batch: &Batch,
        owner: &dyn Fn(EntryId) -> BatchId,
    ) -> Result<Vec<Outcome>, WikiError> {
        self.fetch(batch.writes.iter().map(|write| By::Id(write.entry.id)))?;
        if batch
            .writes
            .iter()
            .any(|write| self.is_touched(write.entry.id))
        {
            self.adopt_hand_edits()?;
            batch
                .writes
                .iter()
                .try_for_each(|write| self.refuse_newer_page(write.entry.id))?;
        }
        let (outcomes, placed) = self.commit_and_place(batch, owner)?;
        // The batch is durable, so it has succeeded. The next command that can write the pages does.
        if let Err(error) = placed {
            *self.catalog = Catalog::default();
            tracing::warn!("the write is stored, but the update of its file has to wait: {error}");
        }
        Ok(outcomes)
    }

    /// Like [`apply`](Self::apply), without first adopting hand edits of the batch's pages.
    pub(crate) fn store(
        &mut self,
        batch: &Batch,
        owner: &dyn Fn(EntryId) -> BatchId,
    ) -> Result<Vec<Outcome>, WikiError> {
        let (outcomes, placed) = self.commit_and_place(batch, owner)?;
        placed.map(|()| outcomes)
    }

    /// The outer error means that nothing is stored; the inner one, that the pages lag behind the journal.
    fn commit_and_place(
        &mut self,
        batch: &Batch,
        owner: &dyn Fn(EntryId) -> BatchId,
    ) -> Result<(Vec<Outcome>, Result<(), WikiError>), WikiError> {
        let numbers = batch
            .writes
            .iter()
            .filter_map(|write| Some(By::Number(write.entry.key.as_ref()?.number())));
        self.fetch(numbers.chain([By::Batch(batch.id)]))?;
        let (mut reserved, mut rounds) = (Vec::new(), 0);
        let staged = loop {
            let (staged, known) = (self.stage(batch, &reserved)?, self.catalog.rows().len());
            // A name that turns out to be taken gives way to another, which may be taken too.
            let is_keyed = !self.catalog.is_whole();
            self.fetch(
                staged
                    .versions()
                    .map(|version| By::Name(&version.entry.name)),
            )?;
            if is_keyed && (self.catalog.is_whole() || self.catalog.rows().len() > known) {
                rounds += 1;
                if rounds > MOST_KEYED {
                    self.load_whole_catalog()?;
                }
                continue;
            }
            let mut taken = self.names_taken_by_other_files(&staged);
            taken.retain(|name| !reserved.contains(name));
            if taken.is_empty() {
                break staged;
            }
            reserved.extend(taken);
        };
        let versions = Vec::from_iter(
            staged
                .versions()
                .map(|version| (owner(version.entry.id), version)),
        );
        let mut placed = Ok(());
        if !versions.is_empty() {
            let spans = self.commit(&versions, false)?;
            mnemo_host::fault::point("journal-committed");
            let located = versions.into_iter().zip(spans);
            let located = located.map(|((batch, version), span)| (batch, span, version));
            placed = (self.place(&Vec::from_iter(located))).and_then(|()| self.save());
        }
        Ok((staged.into_outcomes(), placed))
    }

    pub(crate) fn commit(
        &self,
        versions: &[(BatchId, &Version)],
        placed: bool,
    ) -> Result<Vec<Span>, WikiError> {
        let path = self.folder.journal_path();
        let spans = self
            .journal
            .commit(versions, placed)
            .map_err(WikiError::io(path))?;
        if self.catalog.is_empty() {
            // The journal is new, and so may be the folders above it.
            self.folder
                .root
                .join(STATE_DIR)
                .ancestors()
                .take(4)
                .for_each(sync_folder);
        }
        Ok(spans)
    }

    fn refuse_newer_page(&self, id: EntryId) -> Result<(), WikiError> {
        let Some(row) = self.catalog.head(id).filter(|_| self.is_touched(id)) else {
            return Ok(());
        };
        let path = self.folder.root.join(&row.file);
        let text = read_limited(&path, MOST_PAGE_BYTES)
            .ok()
            .and_then(|bytes| text::decode(&bytes).ok());
        match text
            .zip(self.version(row)?)
            .map(|(text, known)| page::parse(&text, &known.entry))
        {
            Some(Err(newer)) => Err(WikiError::NewerFormat {
                place: path.into_string(),
                found: newer.found,
            }),
            _ => Ok(()),
        }
    }

    /// The names in a batch whose file exists already and is no page of the batch.
    fn names_taken_by_other_files(&self, staged: &Staged) -> Vec<String> {
        let own: HashSet<String> = staged
            .versions()
            .filter_map(|version| Some(self.catalog.head(version.entry.id)?.file.to_lowercase()))
            .collect();
        let is_taken = |file: String| {
            !file.is_empty()
                && !own.contains(&file.to_lowercase())
                && self.folder.root.join(file).symlink_metadata().is_ok()
        };
        let blocked = staged
            .versions()
            .filter(|version| is_taken(self.file_of(version)));
        blocked.map(|version| version.entry.name.clone()).collect()
    }

    fn file_of(&self, version: &Version) -> String {
        let head = self
            .catalog
            .head(version.entry.id)
            .filter(|row| row.is_live());
        file_for(
            &version.entry,
            head.map(|row| (row.name.as_str(), row.file.as_str())),
        )
    }

    /// Writes the pages of committed revisions. On a replay after a crash, the listing may have their lines already.
    fn place(&mut self, versions: &[(BatchId, Span, &Version)]) -> Result<(), WikiError> {
        let mut placements = Vec::with_capacity(versions.len());
        for (.., version) in versions {
            let before = match self
                .catalog
                .head(version.entry.id)
                .filter(|row| row.is_live())
            {
                Some(row) => Some((
                    row.file.clone(),
                    self.version(row)?.map(|known| known.entry),
                )),
                None => None,
            };
            placements.push(Placement {
                version,
                file: self.file_of(version),
                before,
            });
        }
        let stamps = self.folder.pages().place(&placements)?;
        let is_as_listed = |page: &&Placement<'_>| matches!(&page.before, Some((file, Some(known))) if *file == page.file && listing::says_the_same(known, &page.version.entry));
        let changed = placements.iter().filter(|page| !is_as_listed(page));
        let gone = changed
            .clone()
            .filter_map(|page| Some((page.before.as_ref()?.0.as_str(), None)));
        let live = changed.filter(|page| !page.file.is_empty());
        let listed: Vec<_> = gone
            .chain(live.map(|page| (page.file.as_str(), Some(&page.version.entry))))
            .collect();
        listing::update(
            &self.folder.root,
            self.folder.listing,
            self.folder.project.is_none(),
            &listed,
        )?;
        self.journal
            .placed(
                versions
                    .first()
                    .map_or(BatchId::from_bytes([0; 16]), |(batch, ..)| *batch),
            )
            .map_err(WikiError::io(self.folder.journal_path()))?;
        for (((batch, span, version), page), stamp) in versions.iter().zip(placements).zip(stamps) {
            self.catalog
                .push(Row::new(version, *batch, *span, page.file, stamp));
        }
        Ok(())
    }
}
