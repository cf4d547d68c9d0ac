//! [`FolderWiki`]: the locks around the store, and the [`WikiClient`] on top.

use std::io;

use std::sync::{LazyLock, Mutex, PoisonError, RwLock, RwLockReadGuard};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::{Author, Entry, EntryId, ProjectKey, Timestamp};
use mnemo_host::fs::{FileLock, create_private_dir};
use mnemo_host::{Clock, Random};
use mnemo_wiki::{
    Batch, Changes, Cursor, Notice, Outcome, Purge, PurgeReport, Version, WikiClient, WikiError,
    WikiInfo,
};

use crate::catalog::{By, Catalog};
use crate::group::Queue;
use crate::journal::{FORMAT, Journal, Line, Mark};
use crate::pages::{Pages, file_for};
use crate::store::{Reach, Store};
use crate::{Listing, STATE_DIR, Watcher};

const PAGE_VERSIONS: usize = 500;
const PAGE_BYTES: u64 = 4 << 20;

/// The right to read.
type Reading<'a> = (Option<FileLock>, RwLockReadGuard<'a, ()>);

/// One space of a wiki as a folder of pages. Any number of processes may use the folder at once.
pub struct FolderWiki {
    pub(crate) root: Utf8PathBuf,
    pub(crate) project: Option<ProjectKey>,
    pub(crate) listing: Listing,
    pub(crate) read_only: bool,
    pub(crate) is_read_by_team: bool,
    wait: Duration,
    clock: Clock,
    random: Random,
    user: LazyLock<Author, Box<dyn FnOnce() -> Author + Send>>,
    catalog: Mutex<Catalog>,
    /// Threads take turns here. At the file lock alone they would poll, and starve each other.
    turn: RwLock<()>,
    /// While a thread writes: how much of the journal others may read without a turn.
    settled: Mutex<Option<u64>>,
    pub(crate) queue: Queue,
    watcher: Option<Watcher>,
}

impl std::fmt::Debug for FolderWiki {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("FolderWiki")
            .field("root", &self.root)
            .field("project", &self.project)
            .finish_non_exhaustive()
    }
}

impl FolderWiki {
    /// The wiki of `project` in `root`, or a personal space without one. The folder is made by the
    /// first write, for its owner alone.
    pub fn new(root: impl Into<Utf8PathBuf>, project: Option<ProjectKey>) -> Self {
        Self {
            root: root.into(),
            project,
            listing: Listing::default(),
            read_only: false,
            is_read_by_team: false,
            wait: Duration::from_secs(60),
            clock: Clock::default(),
            random: Random::default(),
            user: LazyLock::new(Box::new(|| Author::new("unknown", ""))),
            catalog: Mutex::default(),
            turn: RwLock::default(),
            settled: Mutex::default(),
            queue: Queue::default(),
            watcher: None,
        }
    }

    /// Names who hand edits are put down to. It is called only when there is one.
    #[must_use]
    pub fn with_user(self, user: impl FnOnce() -> Author + Send + 'static) -> Self {
        Self {
            user: LazyLock::new(Box::new(user)),
            ..self
        }
    }

    /// Sets how long to wait for another process before giving [`WikiError::Busy`]. The default is a minute.
    #[must_use]
    pub fn with_wait(self, wait: Duration) -> Self {
        Self { wait, ..self }
    }

    /// Replaces the clock.
    #[must_use]
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// Replaces the source of the receipts of hand edits.
    #[must_use]
    pub fn with_random(self, random: Random) -> Self {
        Self { random, ..self }
    }

    /// Says whose `MEMORY.md` the folder has.
    #[must_use]
    pub fn with_listing(self, listing: Listing) -> Self {
        Self { listing, ..self }
    }

    /// Lets a refresh ask the operating system what has changed, instead of looking at every page.
    pub fn with_watcher(self, watcher: Option<Watcher>) -> Self {
        Self { watcher, ..self }
    }

    /// For a folder that the team reads with no sync in between, as a server's: a hand edit with a
    /// [private matter](Entry::private_matters) is held back.
    #[must_use]
    pub fn read_by_team(self) -> Self {
        Self {
            is_read_by_team: self.project.is_some(),
            ..self
        }
    }

    /// Makes a handle that changes no byte on disk: it adopts no hand edit and refuses writes.
    #[must_use]
    pub fn read_only(self) -> Self {
        Self {
            read_only: true,
            ..self
        }
    }

    /// The wiki's folder.
    pub fn root(&self) -> &Utf8Path {
        &self.root
    }

    /// Whether the catalog is gone, and the journal so long that the next call would take a second or so to make it again.
    pub fn needs_long_recovery(&self) -> bool {
        let bytes = |path: Utf8PathBuf| path.metadata().map_or(0, |file| file.len());
        bytes(self.catalog_path()) == 0 && bytes(self.journal_path()) > PAGE_BYTES
    }

    /// The pages that people have changed, made or removed, and that no refresh has taken in.
    pub fn edited_by_hand(&self) -> Result<Vec<Utf8PathBuf>, WikiError> {
        let pages = self.reading(Reach::Whole, |store| {
            let scan = store.scan()?;
            let removed = scan.missing.iter().filter_map(|id| store.catalog.head(*id));
            let touched = scan.touched.iter().map(|page| &page.file);
            let files = touched.chain(removed.map(|row| &row.file));
            Ok(files.map(|file| self.root.join(file)).collect())
        })?;
        Ok(pages.unwrap_or_default())
    }

    /// The journal if it has damaged lines, with their numbers, and each copy of a damaged one that was set aside.
    pub fn damaged_journals(&self) -> Result<Vec<(Utf8PathBuf, Vec<usize>)>, WikiError> {
        let path = self.journal_path();
        let mut found = Vec::new();
        if let Some((journal, _lock)) = self.reader()? {
            let lines = journal.damaged_lines(0).map_err(WikiError::io(&path))?;
            found.extend((!lines.is_empty()).then_some((path, lines)));
        }
        let aside = self.root.join(STATE_DIR).join("set-aside").read_dir_utf8();
        let copies = (aside.into_iter().flatten().flatten())
            .filter(|file| file.file_name().ends_with("-journal"));
        found.extend(copies.map(|file| (file.into_path(), Vec::new())));
        Ok(found)
    }

    pub(crate) fn user(&self) -> Author {
        self.user.clone()
    }

    pub(crate) fn now(&self) -> Timestamp {
        Timestamp::from_millis(self.clock.now_millis())
    }

    pub(crate) fn random<const N: usize>(&self) -> Result<[u8; N], WikiError> {
        (self.random.bytes()).map_err(WikiError::io("the system's random source"))
    }

    pub(crate) fn pages(&self) -> Pages<'_> {
        Pages {
            root: &self.root,
            private: self.project.is_none(),
        }
    }

    pub(crate) fn journal_path(&self) -> Utf8PathBuf {
        self.root.join(STATE_DIR).join("journal")
    }

    pub(crate) fn catalog_path(&self) -> Utf8PathBuf {
        self.root.join(STATE_DIR).join("catalog")
    }

    pub(crate) fn table_path(&self) -> Utf8PathBuf {
        self.root.join(STATE_DIR).join("catalog-table")
    }

    fn lock_error(&self, error: io::Error) -> WikiError {
        match error.kind() {
            io::ErrorKind::TimedOut => WikiError::Busy {
                place: self.root.to_string(),
            },
            _ => WikiError::io(self.root.join(STATE_DIR))(error),
        }
    }

    fn open_journal(&self) -> Result<Option<Journal>, WikiError> {
        let failed = |error| WikiError::io(self.journal_path())(error);
        let Some(journal) = Journal::read(&self.journal_path()).map_err(failed)? else {
            return Ok(None);
        };
        match journal.format().map_err(failed)? {
            Some(found) if found > FORMAT => Err(WikiError::NewerFormat {
                place: self.root.to_string(),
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
        if self.journal_path().metadata().is_err_and(is_missing) {
            return Ok(None);
        }
        let path = self.root.join(STATE_DIR).join("lock");
        let lock = || {
            let turn = self.turn.read().unwrap_or_else(PoisonError::into_inner);
            match (!self.read_only || path.exists())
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
        if !self.read_only
            && !journal
                .is_settled()
                .map_err(WikiError::io(self.journal_path()))?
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
            wiki: self,
            journal: &journal,
            catalog: &mut catalog,
            is_writing: false,
        };
        store.catch_up(reach)?;
        read(&mut store).map(Some)
    }

    pub(crate) fn writing<T>(
        &self,
        reach: Reach,
        write: impl FnOnce(&mut Store<'_>) -> Result<T, WikiError>,
    ) -> Result<T, WikiError> {
        if self.read_only {
            return Err(WikiError::Denied {
                place: self.root.to_string(),
                reason: "it was opened read-only".to_owned(),
            });
        }
        let state = self.root.join(STATE_DIR);
        if self.open_journal()?.is_none() {
            create_private_dir(&state).map_err(WikiError::io(&state))?;
        }
        let _turn = self.turn.write().unwrap_or_else(PoisonError::into_inner);
        let _lock = FileLock::exclusive(state.join("lock"), self.wait)
            .map_err(|error| self.lock_error(error))?;
        let journal =
            Journal::write(&self.journal_path()).map_err(WikiError::io(self.journal_path()))?;
        let mut catalog = self.catalog.lock().unwrap_or_else(PoisonError::into_inner);
        let mut store = Store {
            wiki: self,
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
        done
    }

    /// What a scan has to leave out, or `None` if it finds something to take in.
    fn scanned(&self) -> Result<Option<Vec<Notice>>, WikiError> {
        Ok(match self.reading(Reach::Whole, |store| store.scan())? {
            Some(scan) => (scan.is_clean() || self.read_only).then_some(scan.notices),
            None => (self.read_only || !self.root.is_dir()).then(Vec::new),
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
                    self.root.as_str(),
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
        Ok(WikiInfo::new(self.project.clone(), self.root.as_str()))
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
            .map_err(WikiError::io(self.journal_path()))?;
        drop(lock);
        if damaged && !self.read_only {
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
        if self.read_only || !(damaged || touched) {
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
        self.apply_in_turn(batch)
    }

    fn refresh(&self) -> Result<Vec<Notice>, WikiError> {
        let is_known = |files: &[&str]| {
            Ok(self
                .reading(Reach::Keyed, |store| store.knows(files))?
                .unwrap_or(false))
        };
        let clean = match self.watcher.as_ref().filter(|_| !self.read_only) {
            Some(watcher) => watcher.check(&self.root, is_known, || self.scanned())?,
            None => self.scanned()?,
        };
        clean.map_or_else(|| self.adopt(false), Ok)
    }

    fn purge(&self, purge: &Purge) -> Result<PurgeReport, WikiError> {
        if !self.root.is_dir() {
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
        (!file.is_empty()).then(|| self.root.join(file).into_string())
    }
}
