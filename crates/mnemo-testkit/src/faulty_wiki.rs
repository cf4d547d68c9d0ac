//! An in-memory wiki that goes wrong on demand.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use mnemo_entry::EntryId;
use mnemo_wiki::{
    Batch, Changes, Cursor, InMemoryWiki, Outcome, Version, WikiClient, WikiError, WikiInfo,
};

/// How a [`FaultyWiki`] goes wrong.
#[derive(Clone)]
pub enum Fault {
    /// It works.
    None,
    /// Answers the write with this title so, and stores the others.
    Answers(&'static str, Outcome),
    /// Cannot be reached after this many batches.
    GoneAfter(usize),
    /// Runs this before it stores a batch.
    Meanwhile(Arc<dyn Fn() + Send + Sync>),
}

/// An in-memory wiki with a [`Fault`].
pub struct FaultyWiki {
    inner: InMemoryWiki,
    fault: Mutex<Fault>,
    batches: AtomicUsize,
}

impl FaultyWiki {
    /// An empty wiki of the project ACME.
    pub fn new(fault: Fault) -> Arc<Self> {
        Arc::new(Self {
            inner: InMemoryWiki::new(Some("ACME".parse().unwrap())),
            fault: Mutex::new(fault),
            batches: AtomicUsize::new(0),
        })
    }

    /// Ends the fault.
    pub fn recover(&self) {
        *self.fault.lock().unwrap() = Fault::None;
    }

    /// How many batches it has been sent.
    pub fn batches(&self) -> usize {
        self.batches.load(Ordering::Relaxed)
    }
}

impl WikiClient for FaultyWiki {
    fn info(&self) -> Result<WikiInfo, WikiError> {
        self.inner.info()
    }

    fn changes(&self, cursor: Option<&Cursor>) -> Result<Changes, WikiError> {
        self.inner.changes(cursor)
    }

    fn get(&self, id: EntryId) -> Result<Option<Version>, WikiError> {
        self.inner.get(id)
    }

    fn history(&self, id: EntryId) -> Result<Vec<Version>, WikiError> {
        self.inner.history(id)
    }

    fn apply(&self, batch: &Batch) -> Result<Vec<Outcome>, WikiError> {
        let earlier = self.batches.fetch_add(1, Ordering::Relaxed);
        match self.fault.lock().unwrap().clone() {
            Fault::GoneAfter(batches) if earlier >= batches => {
                return Err(WikiError::Unreachable {
                    place: "the wiki".into(),
                    reason: "no route".into(),
                });
            }
            Fault::Answers(title, outcome) => {
                let mut others = batch.writes.clone();
                let at = others
                    .iter()
                    .position(|write| write.entry.title == title)
                    .unwrap();
                others.remove(at);
                let mut outcomes = self.inner.apply(&Batch::new(batch.id, others))?;
                outcomes.insert(at, outcome);
                return Ok(outcomes);
            }
            Fault::Meanwhile(happen) => happen(),
            _ => {}
        }
        self.inner.apply(batch)
    }
}
