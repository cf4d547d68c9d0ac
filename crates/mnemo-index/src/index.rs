//! [`Index`]: the handle through which wikis are copied and queried.

use std::collections::{BTreeSet, HashMap};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use camino::Utf8Path;
use mnemo_code::TouchedFile;
use mnemo_entry::{Area, ProjectKey};
use mnemo_wiki::WikiClient;
use parking_lot::Mutex;

use crate::branches::{self, BranchRow};
use crate::connections::Connections;
use crate::database::Database;
use crate::news::{self, NewsFilter, NewsLine, NewsMark, NewsReader};
use crate::update::{self, Pages};
use crate::{Cue, Filter, Hit, IndexError, LogFilter, Logged, Offers, Row, listing, log, search};

/// A copy of some wikis, each under a label of the caller's choice.
///
/// Threads can share one handle, and processes one file. Queries answer from the last
/// [`update`](Self::update); they never ask a wiki.
#[derive(Debug)]
pub struct Index {
    shared: AssertUnwindSafe<Shared>,
}

#[derive(Debug)]
struct Shared {
    database: Connections,
    is_searchable: bool,
    /// For each label, the number of the first call that came after the last complete update had begun.
    /// Its lock is held during an update, so calls that wait for it can share the next one.
    updates: Mutex<HashMap<String, Arc<Mutex<u64>>>>,
    calls: AtomicU64,
}

impl Index {
    /// Opens the index at `path`. A missing or unreadable file, or one of another version, becomes
    /// an empty index. Only the owner can read it.
    ///
    /// `wait` bounds each wait for another process, after which a call gives [`IndexError::Busy`].
    pub fn open(path: &Utf8Path, wait: Duration) -> Result<Self, IndexError> {
        Database::open(path, wait).map(Self::new)
    }

    /// An empty index that touches no file.
    pub fn in_memory() -> Result<Self, IndexError> {
        Database::in_memory(true).map(Self::new)
    }

    /// An empty index in memory that only lists, and is much quicker to fill: for dry runs.
    pub fn without_search() -> Result<Self, IndexError> {
        Database::in_memory(false).map(Self::new)
    }

    fn new(database: Database) -> Self {
        Self {
            shared: AssertUnwindSafe(Shared {
                is_searchable: database.is_searchable(),
                database: Connections::new(database),
                updates: Mutex::default(),
                calls: AtomicU64::new(0),
            }),
        }
    }

    /// Takes in what `wiki` has written since the last update under `label`. With nothing new,
    /// nothing is written. To see hand edits, call [`WikiClient::refresh`] first.
    pub fn update(&self, label: &str, wiki: &dyn WikiClient) -> Result<(), IndexError> {
        self.catch_up(label, wiki, true).map(drop)
    }

    /// Like [`update`](Self::update), but stops after one page of changes. Gives whether that was all.
    pub fn advance(&self, label: &str, wiki: &dyn WikiClient) -> Result<bool, IndexError> {
        self.catch_up(label, wiki, false)
    }

    fn catch_up(
        &self,
        label: &str,
        wiki: &dyn WikiClient,
        to_the_end: bool,
    ) -> Result<bool, IndexError> {
        let call = self.shared.calls.fetch_add(1, Ordering::SeqCst);
        let turn = Arc::clone(
            self.shared
                .updates
                .lock()
                .entry(label.to_owned())
                .or_default(),
        );
        let mut first_uncovered = turn.lock();
        // An update that began after this call has done its work.
        if call < *first_uncovered {
            return Ok(true);
        }
        let next = self.shared.calls.load(Ordering::SeqCst);
        let is_up_to_date = self.store_pages(label, wiki, to_the_end)?;
        *first_uncovered = if is_up_to_date { next } else { 0 };
        Ok(is_up_to_date)
    }

    fn store_pages(
        &self,
        label: &str,
        wiki: &dyn WikiClient,
        to_the_end: bool,
    ) -> Result<bool, IndexError> {
        let bytes = if to_the_end {
            update::TRANSACTION_BYTES
        } else {
            0
        };
        loop {
            let cursor = self.cursor(label)?;
            // Queries go on meanwhile: the wiki may be slow, or take locks of its own.
            let Some(pages) = Pages::after(cursor.as_ref(), wiki, bytes)? else {
                return Ok(true);
            };
            let store = |db: &rusqlite::Connection| {
                // Another process may have stored these pages meanwhile.
                let is_unchanged = update::cursor(db, label)? == cursor;
                is_unchanged
                    .then(|| pages.store(db, label, self.shared.is_searchable))
                    .transpose()
            };
            let stored = self.database().alone(|database| database.write(store))?;
            if (pages.more && !to_the_end) || (!pages.more && stored.is_some()) {
                return Ok(!pages.more);
            }
        }
    }

    /// Starts again from an empty index, also when the file is damaged. Update it afterwards.
    ///
    /// If this handle met damage that another process has since cured, that one's work is kept.
    pub fn reset(&self) -> Result<(), IndexError> {
        self.database().alone(Database::reset)
    }

    /// The entries that pass `filter`, in its order.
    pub fn list(&self, filter: &Filter) -> Result<Vec<Row>, IndexError> {
        self.database().read(|db| {
            let mut rows = listing::list(db, filter)?;
            branches::mark(db, filter, &mut rows)?;
            Ok(rows)
        })
    }

    /// The versions for branches in these wikis, without those that show only in another project.
    pub fn branches(
        &self,
        wikis: &[String],
        project: Option<&ProjectKey>,
    ) -> Result<Vec<BranchRow>, IndexError> {
        self.database()
            .read(|db| branches::list(db, wikis, project))
    }

    /// How many entries pass `filter`, whatever its limit and offset.
    pub fn count(&self, filter: &Filter) -> Result<usize, IndexError> {
        self.database().read(|db| listing::count(db, filter))
    }

    /// The areas of the entries that pass `filter`.
    pub fn areas(&self, filter: &Filter) -> Result<BTreeSet<Area>, IndexError> {
        self.database().read(|db| listing::areas(db, filter))
    }

    /// The live entries that pass `filter` and hold any word of `query`, best first. Any text is a
    /// valid query. The filter's order is not used.
    pub fn search(&self, query: &str, filter: &Filter) -> Result<Vec<Hit>, IndexError> {
        self.searchable()?.read(|db| {
            let mut hits = search::search(&search::Corpus::of(db, &filter.wikis)?, query, filter)?;
            branches::mark(db, filter, hits.iter_mut().map(|hit| &mut hit.row))?;
            Ok(hits)
        })
    }

    /// The live entries that pass `filter` and share the most telling words with `text`. It is rougher than a search, and quicker.
    pub fn alike(&self, text: &str, filter: &Filter) -> Result<Vec<Row>, IndexError> {
        self.searchable()?
            .read(|db| search::alike(&search::Corpus::of(db, &filter.wikis)?, text, filter))
    }

    /// How much each of these [`terms`](crate::terms) tells of a text: more, the fewer entries of the filter's wikis have it.
    pub fn rarity(&self, terms: &[&str], filter: &Filter) -> Result<Vec<f64>, IndexError> {
        self.searchable()?
            .read(|db| search::rarity(&search::Corpus::of(db, &filter.wikis)?, terms))
    }

    /// For each of `rows`, the live entries that pass `filter` and whose [`Gist`](crate::Gist) clashes with its own.
    /// With `only_newer`, older ones may be left out, which is quicker. An index [without search](Self::without_search) finds none.
    pub fn clashing(
        &self,
        rows: &[&Row],
        only_newer: bool,
        filter: &Filter,
    ) -> Result<Vec<Vec<Row>>, IndexError> {
        if !self.shared.is_searchable {
            return Ok(vec![Vec::new(); rows.len()]);
        }
        self.database()
            .read(|db| search::clashing(db, rows, only_newer, filter))
    }

    /// The few live entries that pass `filter` and that a chat might need on this cue, for a [`Scorer`](crate::Scorer)
    /// to weigh. The filter's order and limit are not used.
    pub fn offers(&self, cue: Cue<'_>, filter: &Filter) -> Result<Offers, IndexError> {
        self.searchable()?
            .read(|db| search::offers(&search::Corpus::of(db, &filter.wikis)?, cue, filter))
    }

    /// The anchors of these files that some entry cites, and that may also fit other files. The caller
    /// counts them in the checkout, with [`mnemo_code::Codebase::count_paths`], for [`Cue::Files`](crate::Cue::Files).
    pub fn ambiguous_anchors(
        &self,
        files: &[TouchedFile],
        filter: &Filter,
    ) -> Result<Vec<String>, IndexError> {
        self.searchable()?
            .read(|db| search::ambiguous_anchors(&search::Corpus::of(db, &filter.wikis)?, files))
    }

    /// The entries of these wikis that have, or once had, a pattern for one of these simple commands.
    /// They are candidates: their current patterns decide.
    pub fn stopping(
        &self,
        wikis: &[String],
        commands: &[Vec<String>],
    ) -> Result<Vec<mnemo_entry::EntryId>, IndexError> {
        self.database()
            .read(|db| crate::stops::candidates(db, wikis, commands))
    }

    /// The revisions and events that pass `filter`, newest first. One entry's revisions are always
    /// in the reverse of their writing, even when the writers' clocks disagree.
    pub fn log(&self, filter: &LogFilter) -> Result<Vec<Logged>, IndexError> {
        self.database().read(|db| log::read(db, filter))
    }

    /// What others did in the wiki with this label, the last to arrive first, and the mark of a reader who has read it.
    pub fn news(
        &self,
        label: &str,
        reader: NewsReader<'_>,
        filter: &NewsFilter,
    ) -> Result<(Vec<NewsLine>, NewsMark), IndexError> {
        self.database()
            .read(|db| news::read(db, label, reader, filter))
    }

    /// How far the wiki with this label has been taken in.
    pub fn cursor(&self, label: &str) -> Result<Option<mnemo_wiki::Cursor>, IndexError> {
        self.database().read(|db| update::cursor(db, label))
    }

    fn database(&self) -> &Connections {
        &self.shared.database
    }

    fn searchable(&self) -> Result<&Connections, IndexError> {
        Some(self.database())
            .filter(|_| self.shared.is_searchable)
            .ok_or(IndexError::NoSearch)
    }
}
