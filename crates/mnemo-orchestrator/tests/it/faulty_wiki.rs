//! An in-memory wiki that goes wrong on demand.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use mnemo_entry::{Author, EntryId};
use mnemo_index::Index;
use mnemo_orchestrator::Memory;
use mnemo_wiki::{
    Batch, Changes, Cursor, InMemoryWiki, Outcome, Version, WikiClient, WikiError, WikiInfo,
};

#[derive(Clone)]
pub enum Fault {
    None,
    /// Answers the write with this title so, and stores the others.
    Answers(&'static str, Outcome),
    /// Cannot be reached after this many batches.
    GoneAfter(usize),
    /// Runs this before it stores a batch.
    Meanwhile(Arc<dyn Fn() + Send + Sync>),
}

pub struct FaultyWiki {
    inner: InMemoryWiki,
    fault: Mutex<Fault>,
    batches: AtomicUsize,
}

impl FaultyWiki {
    /// The wiki of ACME, and a memory that writes to it.
    pub fn open(fault: Fault) -> (Arc<Self>, Memory) {
        let wiki = Arc::new(Self {
            inner: InMemoryWiki::new(Some("ACME".parse().unwrap())),
            fault: Mutex::new(fault),
            batches: AtomicUsize::new(0),
        });
        let (personal, index) = (InMemoryWiki::new(None), Index::in_memory().unwrap());
        let memory = Memory::new(Arc::new(personal), Arc::new(index), || {
            Author::new("Ada Tester", "")
        });
        (wiki.clone(), memory.unwrap().with_project(wiki).unwrap())
    }

    pub fn recover(&self) {
        *self.fault.lock().unwrap() = Fault::None;
    }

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
