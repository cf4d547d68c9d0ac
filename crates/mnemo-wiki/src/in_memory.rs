//! A wiki that lives as long as its value, for tests and as the model of a back end.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use mnemo_entry::{EntryId, ProjectKey};

use crate::{
    Batch, BatchId, Changes, Cursor, Heads, Outcome, Purge, PurgeReport, Version, WikiClient,
    WikiError, WikiInfo, stage,
};

const PAGE: usize = 100;

/// A [`WikiClient`] that keeps its revisions in memory.
#[derive(Debug)]
pub struct InMemoryWiki {
    project: Option<ProjectKey>,
    log: Mutex<Log>,
}

#[derive(Debug, Default)]
struct Log {
    versions: Vec<(BatchId, Version)>,
    heads: HashMap<EntryId, usize>,
    purges: usize,
}

impl Log {
    /// The cursor after `count` revisions. It names the last one, so another wiki's does not fit.
    fn cursor(&self, count: usize) -> Option<Cursor> {
        let last = match count.checked_sub(1) {
            Some(at) => self.versions.get(at)?.1.revision.to_string(),
            None => String::new(),
        };
        Some(Cursor::new(format!("{count}:{last}:{}", self.purges)))
    }

    fn select(&self, wanted: impl Fn(BatchId, &Version) -> bool) -> Vec<Version> {
        let found = self
            .versions
            .iter()
            .filter(|(batch, version)| wanted(*batch, version));
        found.map(|(_, version)| version.clone()).collect()
    }
}

impl InMemoryWiki {
    /// An empty wiki of `project`, or an empty personal space without one.
    pub fn new(project: Option<ProjectKey>) -> Self {
        Self {
            project,
            log: Mutex::default(),
        }
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl WikiClient for InMemoryWiki {
    fn info(&self) -> Result<WikiInfo, WikiError> {
        Ok(WikiInfo::new(self.project.clone(), "memory"))
    }

    fn changes(&self, cursor: Option<&Cursor>) -> Result<Changes, WikiError> {
        let log = self.log();
        let known = cursor.and_then(|cursor| {
            let count = cursor.as_str().split_once(':')?.0.parse().ok()?;
            (log.cursor(count)? == *cursor).then_some(count)
        });
        let start = known.unwrap_or(0);
        let end = log.versions.len().min(start + PAGE);
        let versions = log.versions[start..end]
            .iter()
            .map(|(_, version)| version.clone())
            .collect();
        let next = log.cursor(end).unwrap_or_else(|| Cursor::new(""));
        Ok(Changes::new(versions, next, end < log.versions.len())
            .with_reset(cursor.is_some() && known.is_none()))
    }

    fn get(&self, id: EntryId) -> Result<Option<Version>, WikiError> {
        let log = self.log();
        Ok(log.heads.get(&id).map(|&at| log.versions[at].1.clone()))
    }

    fn history(&self, id: EntryId) -> Result<Vec<Version>, WikiError> {
        Ok(self.log().select(|_, version| version.entry.id == id))
    }

    fn apply(&self, batch: &Batch) -> Result<Vec<Outcome>, WikiError> {
        let mut log = self.log();
        let heads = Heads::new(
            self.project.as_ref(),
            log.heads.values().map(|&at| &log.versions[at].1),
        );
        let staged = stage(batch, heads.with_landed(log.select(|id, _| id == batch.id)));
        for version in staged.versions() {
            let at = log.versions.len();
            log.heads.insert(version.entry.id, at);
            log.versions.push((batch.id, version.clone()));
        }
        Ok(staged.into_outcomes())
    }

    fn purge(&self, purge: &Purge) -> Result<PurgeReport, WikiError> {
        let mut log = self.log();
        let history = log.select(|_, _| true);
        let rewritten = purge.rewrite(&history);
        if !purge.dry_run && rewritten.versions != history {
            log.purges += 1;
            for ((_, old), new) in log.versions.iter_mut().zip(rewritten.versions) {
                *old = new;
            }
            let batch = BatchId::derived(&[&purge.change.receipt.code.to_bytes()]);
            for version in rewritten.added {
                let at = log.versions.len();
                log.heads.insert(version.entry.id, at);
                log.versions.push((batch, version));
            }
        }
        Ok(rewritten.report)
    }
}
