//! The handle.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use camino::Utf8Path;
use mnemo_wiki::WikiClient;

use crate::database::Database;
use crate::update::{self, Pages};
use crate::{
    Filter, Hit, IndexError, LogFilter, Logged, Occasion, Reminder, Row, listing, log, search,
};

/// A copy of some wikis, each under a label of the caller's choice.
///
/// Threads can share one handle, and processes one file. Queries answer from the last
/// [`update`](Self::update); they never ask a wiki.
#[derive(Debug)]
pub struct Index {
    database: Mutex<Database>,
    /// Held by the thread that reads a wiki's changes, so that others wait for its work instead of repeating it.
    updating: Mutex<()>,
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
            database: Mutex::new(database),
            updating: Mutex::default(),
        }
    }

    /// Takes in what `wiki` has written since the last update under `label`. With nothing new,
    /// nothing is written. To see hand edits, call [`WikiClient::refresh`] first.
    pub fn update(&self, label: &str, wiki: &dyn WikiClient) -> Result<(), IndexError> {
        while !self.take_in(label, wiki, update::TRANSACTION_BYTES)? {}
        Ok(())
    }

    /// Like [`update`](Self::update), but stops after one page of changes. Gives whether that was all.
    pub fn advance(&self, label: &str, wiki: &dyn WikiClient) -> Result<bool, IndexError> {
        self.take_in(label, wiki, 0)
    }

    fn take_in(
        &self,
        label: &str,
        wiki: &dyn WikiClient,
        bytes: usize,
    ) -> Result<bool, IndexError> {
        let _updating = self.updating.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            let cursor = self.cursor(label)?;
            // Queries go on meanwhile: the wiki may be slow, or take locks of its own.
            let Some(pages) = Pages::after(cursor.as_ref(), wiki, bytes)? else {
                return Ok(true);
            };
            let mut database = self.database();
            let searchable = database.is_searchable();
            let stored = database.write(|db| {
                let first = update::cursor(db, label)? == cursor;
                first
                    .then(|| pages.store(db, label, searchable))
                    .transpose()
            })?;
            if stored.is_some() || pages.more {
                return Ok(!pages.more);
            }
        }
    }

    /// Starts again from an empty index, also when the file is damaged. Update it afterwards.
    ///
    /// If this handle met damage that another process has since cured, that one's work is kept.
    pub fn reset(&self) -> Result<(), IndexError> {
        self.database().reset()
    }

    /// The entries that pass `filter`, in its order.
    pub fn list(&self, filter: &Filter) -> Result<Vec<Row>, IndexError> {
        self.database().read(|db| listing::list(db, filter))
    }

    /// How many entries pass `filter`, whatever its limit and offset.
    pub fn count(&self, filter: &Filter) -> Result<usize, IndexError> {
        self.database().read(|db| listing::count(db, filter))
    }

    /// The live entries that pass `filter` and hold any word of `query`, best first. Any text is a
    /// valid query. The filter's order is not used.
    pub fn search(&self, query: &str, filter: &Filter) -> Result<Vec<Hit>, IndexError> {
        self.searchable()?
            .read(|db| search::search(&search::Corpus::of(db, &filter.wikis)?, query, filter))
    }

    /// The live entries that pass `filter` and share the most telling words with `text`. It is rougher than a search, and quicker.
    pub fn alike(&self, text: &str, filter: &Filter) -> Result<Vec<Row>, IndexError> {
        self.searchable()?
            .read(|db| search::alike(&search::Corpus::of(db, &filter.wikis)?, text, filter))
    }

    /// The few live entries that clearly match a chat prompt, best first; none on a weak match.
    /// Of a long prompt only the start and the end are read.
    pub fn recall(&self, prompt: &str, filter: &Filter) -> Result<Vec<Hit>, IndexError> {
        self.searchable()?
            .read(|db| search::recall(&search::Corpus::of(db, &filter.wikis)?, prompt, filter))
    }

    /// The live entries that pass `filter` and that a chat should be given on this occasion, best
    /// first. Mostly there are none. The filter's order and limit are not used.
    pub fn remind(
        &self,
        occasion: &Occasion<'_>,
        filter: &Filter,
    ) -> Result<Vec<Reminder>, IndexError> {
        self.searchable()?
            .read(|db| search::remind(&search::Corpus::of(db, &filter.wikis)?, occasion, filter))
    }

    /// What a chat is about after this prompt, for [`Cue::Files`](crate::Cue::Files). It has only words that
    /// some entry holds, so keeping it keeps nothing else of the prompt.
    pub fn topic(&self, earlier: &str, prompt: &str) -> Result<String, IndexError> {
        self.searchable()?
            .read(|db| search::topic(&search::Corpus::of(db, &[])?, earlier, prompt))
    }

    /// The revisions and events that pass `filter`, newest first. One entry's revisions are always
    /// in the reverse of their writing, even when the writers' clocks disagree.
    pub fn log(&self, filter: &LogFilter) -> Result<Vec<Logged>, IndexError> {
        self.database().read(|db| log::read(db, filter))
    }

    /// How far the wiki with this label has been taken in.
    pub fn cursor(&self, label: &str) -> Result<Option<mnemo_wiki::Cursor>, IndexError> {
        self.database().read(|db| update::cursor(db, label))
    }

    fn database(&self) -> MutexGuard<'_, Database> {
        self.database.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn searchable(&self) -> Result<MutexGuard<'_, Database>, IndexError> {
        Some(self.database())
            .filter(|database| database.is_searchable())
            .ok_or(IndexError::NoSearch)
    }
}
