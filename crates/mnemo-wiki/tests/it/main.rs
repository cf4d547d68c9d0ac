//! The in-memory wiki passes the conformance suite, and a broken wiki does not.

use mnemo_entry::EntryId;
use mnemo_wiki::{
    Batch, Changes, Cursor, InMemoryWiki, Outcome, Version, WikiClient, WikiError, WikiInfo,
    conformance,
};

#[test]
fn the_in_memory_wiki_conforms() {
    conformance::run(|project| InMemoryWiki::new(Some(project.clone())));
}

struct Forgetful(InMemoryWiki);

impl WikiClient for Forgetful {
    fn info(&self) -> Result<WikiInfo, WikiError> {
        self.0.info()
    }
    fn changes(&self, cursor: Option<&Cursor>) -> Result<Changes, WikiError> {
        self.0.changes(cursor)
    }
    fn get(&self, id: EntryId) -> Result<Option<Version>, WikiError> {
        self.0.get(id)
    }
    fn history(&self, id: EntryId) -> Result<Vec<Version>, WikiError> {
        Ok(self.0.get(id)?.into_iter().collect())
    }
    fn apply(&self, batch: &Batch) -> Result<Vec<Outcome>, WikiError> {
        self.0.apply(batch)
    }
}

#[test]
#[should_panic(expected = "conformance cases failed: history_is_a_chain")]
fn a_wiki_that_forgets_history_fails() {
    conformance::run(|project| Forgetful(InMemoryWiki::new(Some(project.clone()))));
}
