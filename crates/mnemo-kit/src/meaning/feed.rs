//! Embeds the entries that are new or changed. It reads the wikis, so no write path can miss it.

use std::time::Duration;

use mnemo_entry::{Entry, parts, text};
use mnemo_host::fs::FileLock;
use mnemo_index::Row;
use mnemo_local::{Embeddings, Local};
use mnemo_orchestrator::Memory;

use super::endpoint::Endpoint;
use super::error::Error;
use super::vectors::Vectors;

/// Small models read about 250 tokens, and ignore what follows.
const PASSAGE_BYTES: usize = 800;
const MOST_PASSAGES: usize = 64;
const REQUEST_PASSAGES: usize = 32;
const TIMEOUT: Duration = Duration::from_secs(120);
const MOST_PASSES: usize = 5;

/// Brings the vectors level with `memory`, and gives how many entries that took. It does nothing
/// without an endpoint in the config, or while another process has been at it for longer than `wait`.
pub fn feed(local: &Local, memory: &Memory, wait: Duration) -> Result<usize, Error> {
    let Some(config) = &local.config().embeddings else {
        return Ok(0);
    };
    let vectors = Vectors::open(local, memory.project(), config)?;
    let endpoint = Endpoint::new(local.host(), config, TIMEOUT);
    let lock = local
        .data()
        .vectors_lock(&local.cache_name(memory.project()));
    let mut embedded = 0;
    // A writer whose own feed found the lock taken relies on the next pass.
    for _ in 0..MOST_PASSES {
        if outdated(memory, &vectors)?.is_empty() {
            break;
        }
        let Ok(_lock) = FileLock::exclusive(&lock, wait) else {
            break;
        };
        let mut waiting: Vec<(Row, Vec<String>)> = Vec::new();
        let mut rows = outdated(memory, &vectors)?.into_iter().peekable();
        while let Some(row) = rows.next() {
            waiting.extend(
                memory
                    .get(row.space, row.id)?
                    .map(|found| (row, passages(found.entry(), config))),
            );
            if rows.peek().is_none()
                || waiting
                    .iter()
                    .map(|(_, passages)| passages.len())
                    .sum::<usize>()
                    >= REQUEST_PASSAGES
            {
                let texts: Vec<String> = waiting
                    .iter()
                    .flat_map(|(_, passages)| passages.clone())
                    .collect();
                let mut answers = endpoint.embed(&texts)?.into_iter();
                for (row, passages) in waiting.drain(..) {
                    vectors.put(
                        &row,
                        &answers
                            .by_ref()
                            .take(passages.len())
                            .flatten()
                            .collect::<Vec<_>>(),
                    )?;
                    embedded += 1;
                }
            }
        }
    }
    Ok(embedded)
}

/// The entries without a current vector. The vectors of entries that are gone go too.
fn outdated(memory: &Memory, vectors: &Vectors) -> Result<Vec<Row>, Error> {
    let mut known = vectors.revisions()?;
    let mut rows = memory.list(&memory.filter())?;
    rows.retain(|row| known.remove(&row.id) != Some(row.revision.to_bytes()));
    known.into_keys().try_for_each(|id| vectors.remove(id))?;
    Ok(rows)
}

/// What the entry is about, then its text in pieces that each carry the title.
fn passages(entry: &Entry, config: &Embeddings) -> Vec<String> {
    let title = text::one_line(&entry.title, 120);
    // A secret is recognised by its surroundings, which a cut would take away.
    let body = mnemo_screen::redact(entry.text());
    let pieces = entry
        .description
        .as_deref()
        .map(|about| &about[..about.floor_char_boundary(PASSAGE_BYTES)])
        .into_iter()
        .chain(parts::split(&body, PASSAGE_BYTES));
    pieces
        .take(MOST_PASSAGES)
        .map(|piece| format!("{}{title}\n{piece}", config.document_prefix))
        .collect()
}
