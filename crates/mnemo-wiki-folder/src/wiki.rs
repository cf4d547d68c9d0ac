//! [`FolderWiki`]: the locks around the store, and the [`WikiClient`] on top.

use std::io;
use std::sync::{LazyLock, Mutex, PoisonError, RwLock, RwLockReadGuard};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::{Author, Entry, EntryId, ProjectKey};
use mnemo_host::fs::{FileLock, create_private_dir};
use mnemo_host::{Clock, Random};
use mnemo_wiki::{
    Batch, Changes, Cursor, Notice, Outcome, Purge, PurgeReport, Version, WikiClient, WikiError,
    WikiInfo,
};

use crate::catalog::{By, Catalog};
use crate::folder::Folder;
use crate::group::Queue;
use crate::journal::{FORMAT, Journal, Line, Mark};
use crate::pages::{file_for, remove};
use crate::store::{Reach, Store};
use crate::{Listing, STATE_DIR, Watcher};

const PAGE_VERSIONS: usize = 500;
const PAGE_BYTES: u64 = 4 << 20;

/// The file lock and the thread lock that a reader holds.
type Reading<'a> = (Option<FileLock>, RwLockReadGuard<'a, ()>);

/// One space of a wiki as a folder of pages. Any number of processes may use the folder at once.
pub struct FolderWiki {
    folder: Folder,
    wait: Duration,
    catalog: Mutex<Catalog>,
    /// Threads take turns here. At the file lock alone they would poll, and starve each other.
    turn: RwLock<()>,
    /// While a thread writes: how much of the journal others may read without a turn.
    settled: Mutex<Option<u64>>,
    queue: Queue,
    watcher: Option<Watcher>,
}

impl std::fmt::Debug for FolderWiki {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("FolderWiki")
            .field("root", &self.folder.root)
            .field("project", &self.folder.project)
            .finish_non_exhaustive()
    }
}

impl FolderWiki {
    /// The wiki of `project` in `root`, or a personal space without one. The folder is made by the
    /// first write, for its owner alone.
    pub fn new(root: impl Into<Utf8PathBuf>, project: Option<ProjectKey>) -> Self {
        Self {
            folder: Folder::new(root.into(), project),
            wait: Duration::from_secs(60),
            catalog: Mutex::default(),
            turn: RwLock::default(),
            settled: Mutex::default(),
            queue: Queue::default(),
            watcher: None,
        }
    }

    /// Gives the author of hand edits. It is called only when there is one.
    #[must_use]
    pub fn with_user(mut self, user: impl FnOnce() -> Author + Send + 'static) -> Self {
        self.folder.user = LazyLock::new(Box::new(user));
        self
    }

    /// Sets how long to wait for another process before giving [`WikiError::Busy`]. The default is a minute.
    #[must_use]
    pub fn with_wait(self, wait: Duration) -> Self {
        Self { wait, ..self }
    }

    /// Replaces the clock.
    #[must_use]
    pub fn with_clock(mut self, clock: Clock) -> Self {
        self.folder.clock = clock;
        self
    }

    /// Replaces the source of the receipts of hand edits.
    #[must_use]
    pub fn with_random(mut self, random: Random) -> Self {
        self.folder.random = random;
        self
    }

    /// Says whose `MEMORY.md` the folder has.
    #[must_use]
    pub fn with_listing(mut self, listing: Listing) -> Self {
        self.folder.listing = listing;
        self
    }

    /// Lets a refresh ask the operating system what has changed, instead of looking at every page.
    pub fn with_watcher(self, watcher: Option<Watcher>) -> Self {
        Self { watcher, ..self }
    }

    /// For a folder that the team reads with no sync in between, as a server's: a hand edit with a
    /// [private matter](Entry::private_matters) is held back.
    #[must_use]
    pub fn read_by_team(mut self) -> Self {
        self.folder.is_read_by_team = self.folder.project.is_some();
        self
    }

    /// Makes a handle that changes no byte on disk: it adopts no hand edit and refuses writes.
    #[must_use]
    pub fn read_only(mut self) -> Self {
        self.folder.read_only = true;
        self
    }

    /// The wiki's folder.
    pub fn root(&self) -> &Utf8Path {
        &self.folder.root
    }

    /// Whether the catalog is gone, and the journal so long that the next call would take a second or so to make it again.
    pub fn needs_long_recovery(&self) -> bool {
        let bytes = |path: Utf8PathBuf| path.metadata().map_or(0, |file| file.len());
        bytes(self.folder.catalog_path()) == 0 && bytes(self.folder.journal_path()) > PAGE_BYTES
    }

    /// The pages that people have changed, made or removed, and that no refresh has taken in.
    pub fn edited_by_hand(&self) -> Result<Vec<Utf8PathBuf>, WikiError> {
        let pages = self.reading(Reach::Whole, |store| {
            let scan = store.scan()?;
            let removed = scan.missing.iter().filter_map(|id| store.catalog.head(*id));
            let touched = scan.touched.iter().map(|page| &page.file);
            let files = touched.chain(removed.map(|row| &row.file));
            Ok(files.map(|file| self.folder.root.join(file)).collect())
        })?;
        Ok(pages.unwrap_or_default())
    }

    /// The journal if it has damaged lines, with their numbers, and each copy of a damaged one that was set aside.
    pub fn damaged_journals(&self) -> Result<Vec<(Utf8PathBuf, Vec<usize>)>, WikiError> {
        let path = self.folder.journal_path();
        let mut found = Vec::new();
        if let Some((journal, _lock)) = self.reader()? {
            let lines = journal.damaged_lines(0).map_err(WikiError::io(&path))?;
            found.extend((!lines.is_empty()).then_some((path, lines)));
        }
        let aside = self
            .folder
            .root
            .join(STATE_DIR)
            .join("set-aside")
            .read_dir_utf8();
        let copies = (aside.into_iter().flatten().flatten())
            .filter(|file| file.file_name().ends_with("-journal"));
        found.extend(copies.map(|file| (file.into_path(), Vec::new())));
        Ok(found)
    }

    /// Whether a purge has changed the wiki since [`caches_cleared`](Self::caches_cleared) was called.
    /// An index or another cache of it may then still have the text.
    pub fn has_stale_caches(&self) -> bool {
        self.folder.stale_caches_path().exists()
    }

    /// Records that no cache is from before the last purge.
    pub fn caches_cleared(&self) -> Result<(), WikiError> {
        let path = self.folder.stale_caches_path();
        remove(&path).map_err(WikiError::io(&path))
    }

    /// The older pages that were put back and replaced since the last call. What a chat is told,
    /// the user is still told later. A read-only handle leaves them all untold.
    pub fn take_replaced_pages(&self, for_chat: bool) -> Vec<Notice> {
        let page_of = |id| self.locate(&self.get(id).ok()??.entry);
        self.folder.take_replaced(for_chat, page_of)
    }

    fn lock_error(&self, error: io::Error) -> WikiError {
        match error.kind() {
            io::ErrorKind::TimedOut => WikiError::Busy {
                place: self.folder.root.to_string(),
            },
            _ => WikiError::io(self.folder.root.join(STATE_DIR))(error),
        }
    }

    fn open_journal(&self) -> Result<Option<Journal>, WikiError> {
        let failed = |error| WikiError::io(self.folder.journal_path())(error);
        let Some(journal) = Journal::read(&self.folder.journal_path()).map_err(failed)? else {
            return Ok(None);
        };
        match journal.format().map_err(failed)? {
            Some(found) if found > FORMAT => Err(WikiError::NewerFormat {
                place: self.folder.root.to_string(),
                found,
            }),
            _ => Ok(Some(journal)),
        }
    }

    /// The journal under a shared lock, with any interrupted batch finished first where that is possible.
    fn reader(&self) -> Result<Option<(Journal, Reading<'_>)>, WikiError> {
        let is_missing = |error: io::Error| {
            matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
            )
        };
        if self.folder.journal_path().metadata().is_err_and(is_missing) {
            return Ok(None);
        }
        let path = self.folder.root.join(STATE_DIR).join("lock");
        let lock = || {
            let turn = self.turn.read().unwrap_or_else(PoisonError::into_inner);
            match (!self.folder.read_only || path.exists())
                .then(|| FileLock::shared(&path, self.wait))
                .transpose()
            {
                Err(error) if error.kind() == io::ErrorKind::TimedOut => {
                    Err(self.lock_error(error))
                }
                // A folder that we cannot write to can still be read.
                locked => Ok((locked.unwrap_or_default(), turn)),
            }
        };
        let mut held = lock()?;
        // It is opened under the lock, since a purge replaces the file.
        let Some(journal) = self.open_journal()? else {
            return Ok(None);
        };
        if !self.folder.read_only
            && !journal
                .is_settled()
                .map_err(WikiError::io(self.folder.journal_path()))?
        {
            drop(held);
            if let Err(error) = self.writing(Reach::Whole, |_| Ok(())) {
                tracing::debug!("cannot finish the last write: {error}");
            }
            held = lock()?;
        }
        Ok(Some((journal, held)))
    }

    fn reading<T>(
        &self,
        reach: Reach,
        read: impl FnOnce(&mut Store<'_>) -> Result<T, WikiError>,
    ) -> Result<Option<T>, WikiError> {
        let Some((journal, _lock)) = self.reader()? else {
            return Ok(None);
        };
        let mut catalog = self.catalog.lock().unwrap_or_else(PoisonError::into_inner);
        let mut store = Store {
            folder: &self.folder,
            journal: &journal,
            catalog: &mut catalog,
            is_writing: false,
        };
        let found = store.catch_up(reach).and_then(|()| read(&mut store));
        catalog.release_table();
        found.map(Some)
    }

    fn writing<T>(
        &self,
        reach: Reach,
        write: impl FnOnce(&mut Store<'_>) -> Result<T, WikiError>,
    ) -> Result<T, WikiError> {
        if self.folder.read_only {
            return Err(WikiError::Denied {
                place: self.folder.root.to_string(),
                reason: "it was opened read-only".to_owned(),
            });
        }
        let state = self.folder.root.join(STATE_DIR);
        if self.open_journal()?.is_none() {
            create_private_dir(&state).map_err(WikiError::io(&state))?;
        }
        let _turn = self.turn.write().unwrap_or_else(PoisonError::into_inner);
        let _lock = FileLock::exclusive(state.join("lock"), self.wait)
            .map_err(|error| self.lock_error(error))?;
        let journal = Journal::write(&self.folder.journal_path())
            .map_err(WikiError::io(self.folder.journal_path()))?;
        let mut catalog = self.catalog.lock().unwrap_or_else(PoisonError::into_inner);
        let mut store = Store {
            folder: &self.folder,
            journal: &journal,
            catalog: &mut catalog,
            is_writing: true,
        };
        let settled = || self.settled.lock().unwrap_or_else(PoisonError::into_inner);
        let done = store.catch_up(reach).and_then(|()| {
            *settled() = Some(store.catalog.through.offset);
            write(&mut store)
        });
        *settled() = None;
        if done.is_err() {
            *catalog = Catalog::default();
        }
        catalog.release_table();
        done
    }

    fn storing<T>(
        &self,
        writes: usize,
        write: impl FnOnce(&mut Store<'_>) -> Result<T, WikiError>,
    ) -> Result<T, WikiError> {
        self.writing(Reach::of(writes), |store| {
            // Pages without a journal must have their keys counted before new ones are given out.
            if store.catalog.is_empty() {
                store.adopt_hand_edits()?;
            }
            write(store)
        })
    }

    /// Notices for the files that a scan skips, or `None` if it finds a hand edit to adopt.
    fn scanned(&self) -> Result<Option<Vec<Notice>>, WikiError> {
        Ok(match self.reading(Reach::Whole, |store| store.scan())? {
            Some(scan) => (scan.is_clean() || self.folder.read_only).then_some(scan.notices),
            None => (self.folder.read_only || !self.folder.root.is_dir()).then(Vec::new),
        })
    }

    /// Adopts hand edits for a reader, who is still served when the folder cannot be written.
    fn adopt(&self, after_damage: bool) -> Result<Vec<Notice>, WikiError> {
        let adopted = self.writing(Reach::Whole, |store| {
            if after_damage {
                store.rebuild()?;
            }
            store.adopt_hand_edits()
        });
        match adopted {
            Err(error @ (WikiError::Io { .. } | WikiError::Denied { .. })) => {
                Ok(vec![Notice::new(
                    self.folder.root.as_str(),
                    format!("hand edits were not taken in: {error}"),
                )])
            }
            other => other,
        }
    }

    /// One page of the changes that end by `until`, and whether it passed a damaged line.
    fn read_changes(
        &self,
        journal: &Journal,
        cursor: Option<&Cursor>,
        until: u64,
    ) -> io::Result<(Changes, bool)> {
        let offset = cursor.and_then(|cursor| cursor.as_str().split_once(':')?.0.parse().ok());
        let start = journal
            .mark(offset.unwrap_or(0))?
            .filter(|mark| Some(&mark.cursor()) == cursor);
        let first = start.unwrap_or_default().offset;
        let (mut versions, mut end, mut damaged, mut more) = (Vec::new(), first, false, false);
        for line in journal.lines(first)? {
            let (span, line) = line?;
            match line {
                _ if span.end() > until => break,
                Line::Version(..)
                    if versions.len() >= PAGE_VERSIONS || end - first > PAGE_BYTES =>
                {
                    more = true;
                    break;
                }
                Line::Version(_, version) => versions.push(*version),
                Line::Damaged => damaged = true,
                _ => {}
            }
            end = span.end();
        }
        let next = journal.mark(end)?.unwrap_or_default().cursor();
        Ok((
            Changes::new(versions, next, more).with_reset(cursor.is_some() && start.is_none()),
            damaged,
        ))
    }
}

impl WikiClient for FolderWiki {
    fn info(&self) -> Result<WikiInfo, WikiError> {
        Ok(WikiInfo::new(
            self.folder.project.clone(),
            self.folder.root.as_str(),
        ))
    }

    fn changes(&self, cursor: Option<&Cursor>) -> Result<Changes, WikiError> {
        let settled = self.settled.lock().unwrap_or_else(PoisonError::into_inner);
        let beside_a_writer =
            settled.and_then(|until| Some((self.open_journal().ok()??, until, None)));
        drop(settled);
        let reader = match beside_a_writer {
            None => self
                .reader()?
                .map(|(journal, lock)| (journal, u64::MAX, Some(lock))),
            opened => opened,
        };
        let Some((journal, until, lock)) = reader else {
            let start = Mark::default().cursor();
            let reset = cursor.is_some_and(|cursor| *cursor != start);
            return Ok(Changes::new(Vec::new(), start, false).with_reset(reset));
        };
        let (mut page, damaged) = self
            .read_changes(&journal, cursor, until)
            .map_err(WikiError::io(self.folder.journal_path()))?;
        drop(lock);
        if damaged && !self.folder.read_only {
            // The pages still say what the damaged lines did; the next page of changes has it.
            self.adopt(true)?;
            page.more = true;
        }
        Ok(page)
    }

    fn get(&self, id: EntryId) -> Result<Option<Version>, WikiError> {
        let look = |store: &mut Store<'_>| {
            store.fetch([By::Id(id)])?;
            let Some(row) = store.catalog.head(id) else {
                return Ok((None, false, false));
            };
            let version = store.version(row)?;
            let damaged = version.is_none();
            Ok((version, damaged, store.is_touched(id)))
        };
        let (version, damaged, touched) = self.reading(Reach::Keyed, look)?.unwrap_or_default();
        if self.folder.read_only || !(damaged || touched) {
            return Ok(version);
        }
        self.adopt(damaged)?;
        Ok(self.reading(Reach::Keyed, look)?.unwrap_or_default().0)
    }

    fn history(&self, id: EntryId) -> Result<Vec<Version>, WikiError> {
        self.get(id)?;
        Ok(self
            .reading(Reach::Keyed, |store| {
                store.fetch([By::Id(id)])?;
                store.versions(|row| row.id == id)
            })?
            .unwrap_or_default())
    }

    fn apply(&self, batch: &Batch) -> Result<Vec<Outcome>, WikiError> {
        if batch.writes.is_empty() {
            return Ok(Vec::new());
        }
        let writes = batch.writes.len();
        let alone = || self.storing(writes, |store| store.apply(batch, &|_| batch.id));
        if Reach::of(writes) == Reach::Whole {
            return alone();
        }
        self.queue.apply(batch, alone, |group| {
            self.storing(0, |store| store.apply_together(group))
        })
    }

    fn refresh(&self) -> Result<Vec<Notice>, WikiError> {
        let is_known = |files: &[&str]| {
            Ok(self
                .reading(Reach::Keyed, |store| store.are_unchanged(files))?
                .unwrap_or(false))
        };
        let clean = match self.watcher.as_ref().filter(|_| !self.folder.read_only) {
            Some(watcher) => watcher.check(&self.folder.root, is_known, || self.scanned())?,
            None => self.scanned()?,
        };
        clean.map_or_else(|| self.adopt(false), Ok)
    }

    fn purge(&self, purge: &Purge) -> Result<PurgeReport, WikiError> {
        if !self.folder.root.is_dir() {
            return Ok(PurgeReport::default());
        }
        self.writing(Reach::Whole, |store| store.purge(purge))
    }

    fn locate(&self, entry: &Entry) -> Option<String> {
        let known = self.reading(Reach::Keyed, |store| {
            store.fetch([By::Id(entry.id)])?;
            Ok(store.catalog.head(entry.id).map(|row| row.file.clone()))
        });
        let file = known
            .ok()
            .flatten()
            .flatten()
            .unwrap_or_else(|| file_for(entry, None));
        (!file.is_empty()).then(|| self.folder.root.join(file).into_string())
    }
}
