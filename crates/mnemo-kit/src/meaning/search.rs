//! Fuses nearness in meaning with the keyword ranking.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use mnemo_entry::{EntryId, text};
use mnemo_host::Task;
use mnemo_index::{Filter, Hit};
use mnemo_local::{Embeddings, Local};
use mnemo_orchestrator::{Memory, Ranker};

use super::endpoint::Endpoint;
use super::error::Error;
use super::vectors::Vectors;

/// Long enough for a local server to load its model.
const TIMEOUT: Duration = Duration::from_secs(5);
/// How many entries each ranking brings to the fusion.
const CANDIDATES: usize = 30;
/// Every query has nearest entries. One that shares no word with it must be at least this near.
const LEAST_COSINE: f64 = 0.25;
/// What the nearest entry gains, where the best keyword hit has 1. On long texts a small model is
/// much worse than keywords, and with an equal say it costs recall.
const MEANING: f64 = 0.3;

/// `local`, whose searches also go by meaning if the user's config names an endpoint.
pub fn attach(local: Local) -> Local {
    match ByMeaning::of(&local) {
        Some(ranker) => local.with_ranker(Arc::new(ranker)),
        None => local,
    }
}

struct ByMeaning {
    local: Local,
    config: Embeddings,
}

impl ByMeaning {
    fn of(local: &Local) -> Option<Self> {
        Some(Self {
            config: local.config().embeddings.clone()?,
            local: local.clone(),
        })
    }
}

impl Ranker for ByMeaning {
    fn candidates(&self) -> usize {
        CANDIDATES
    }

    fn rerank(
        &self,
        memory: &Memory,
        query: &str,
        filter: &Filter,
        hits: &mut Vec<Hit>,
    ) -> Option<String> {
        match fuse(&self.local, memory, &self.config, query, filter, hits) {
            Ok(0) => None,
            Ok(waiting) => {
                self.local.background().after_write(memory.project());
                let sync = self.local.host().words(Task::Sync);
                Some(format!(
                    "entries that are not embedded yet ({waiting}) are found by keywords only; {sync} embeds them"
                ))
            }
            Err(error) => Some(format!(
                "search by meaning is down, so only keywords were used: {error}"
            )),
        }
    }
}

/// Gives how many entries have no current vector.
fn fuse(
    local: &Local,
    memory: &Memory,
    config: &Embeddings,
    query: &str,
    filter: &Filter,
    hits: &mut Vec<Hit>,
) -> Result<usize, Error> {
    let public = mnemo_screen::redact(query);
    let asked = format!("{}{}", config.query_prefix, text::one_line(&public, 1000));
    let direction = Endpoint::new(local.host(), config, TIMEOUT)
        .embed(&[asked])?
        .into_iter()
        .flatten()
        .next()
        .unwrap_or_default();
    let stored = Vectors::open(local, memory.project(), config)?.nearness(&direction)?;
    let mut all = filter.clone();
    (all.limit, all.offset) = (None, 0);
    let mut rows = memory.list_without_refresh(&all)?;
    // Only the texts of this checkout are embedded.
    rows.retain(|row| row.branches.only_on.is_none());
    let total = rows.len();
    let current = |row: &mnemo_index::Row| {
        stored
            .get(&row.id)
            .filter(|(revision, _)| *revision == row.revision.to_bytes())
            .map(|(_, cosine)| *cosine)
    };
    let mut near: Vec<_> = rows
        .into_iter()
        .filter_map(|row| Some((current(&row)?, row)))
        .collect();
    near.sort_by(|one, other| other.0.total_cmp(&one.0));
    let waiting = total - near.len();

    rank(query, near, hits);
    Ok(waiting)
}

/// Adds nearness in meaning to the scores, and the nearest entries that the words missed.
fn rank(query: &str, near: Vec<(f64, mnemo_index::Row)>, hits: &mut Vec<Hit>) {
    // Each ranking is scaled to run from 0 to 1 over its candidates.
    let nearest = near.first().map_or(0.0, |(cosine, _)| *cosine);
    let usual = near.get(CANDIDATES).map_or(0.0, |(cosine, _)| *cosine);
    let scaled = |cosine: f64| ((cosine - usual) / (nearest - usual).max(f64::EPSILON)).max(0.0);
    let by_meaning: HashMap<EntryId, f64> = near
        .iter()
        .map(|(cosine, row)| (row.id, scaled(*cosine)))
        .collect();
    let best = hits
        .iter()
        .map(|hit| hit.score)
        .fold(f64::EPSILON, f64::max);
    let scores = hits.iter().take(CANDIDATES).map(|hit| hit.score);
    let least = scores
        .reduce(f64::min)
        .filter(|least| hits.len() > 1 && *least < best)
        .unwrap_or_default();
    for hit in hits.iter_mut() {
        let by_words = (hit.score - least).max(0.0) / (best - least);
        let named = hit.row.key.as_ref().is_some_and(|key| {
            query
                .split_whitespace()
                .any(|word| word.parse().as_ref() == Ok(key))
        });
        hit.score = by_words
            + MEANING * by_meaning.get(&hit.row.id).copied().unwrap_or(by_words)
            + if named { 2.0 } else { 0.0 };
    }
    for (cosine, row) in near
        .into_iter()
        .take(CANDIDATES)
        .filter(|(cosine, _)| *cosine >= LEAST_COSINE)
    {
        if !hits.iter().any(|hit| hit.row.id == row.id) {
            let snippet = format!("(near in meaning) {}", text::one_line(&row.summary, 160));
            hits.push(Hit::new(row, snippet, MEANING * scaled(cosine)));
        }
    }
    hits.sort_by(|one, other| other.score.total_cmp(&one.score));
}
