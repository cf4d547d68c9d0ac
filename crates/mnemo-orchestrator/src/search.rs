//! Search, as every front end offers it.

use mnemo_index::{Areas, Cue, Elsewhere, Filter, Hit, Offer, Offers, TouchedFile};
use serde::Serialize;

use crate::{Error, Found, Memory};

/// Which areas of the project a reader is shown.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum AreaScope {
    /// The entries without an area, and those of the live one, as for a chat.
    #[default]
    Live,
    /// Every entry, as for a reader who is in no folder.
    All,
}

impl AreaScope {
    pub(crate) fn of(self, memory: &Memory) -> Areas {
        match self {
            Self::Live => Areas::Visible(memory.area().cloned()),
            Self::All => Areas::All,
        }
    }
}

/// What to search for.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Search {
    /// Any text.
    pub query: String,
    /// Which entries, and how many.
    pub filter: Filter,
    /// Which areas, unless the filter names some.
    pub areas: AreaScope,
}

impl Search {
    /// A search for the ten best entries.
    pub fn new(query: impl Into<String>) -> Self {
        let mut search = Self {
            query: query.into(),
            ..Self::default()
        };
        search.filter.limit = Some(10);
        search
    }
}

/// What a [`Search`] found.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Results {
    /// The best entries first.
    pub hits: Vec<Match>,
    /// Whether more entries match than the limit lets through.
    #[serde(skip)]
    pub more: bool,
    /// How many more match, up to 100, in the areas that were not searched.
    pub other_areas: usize,
    /// Why the ranker was not used, or not for every entry.
    pub notice: Option<String>,
}

/// A hit, with what a reader should know before taking it as fact.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Match {
    /// The entry, and why it matches.
    #[serde(flatten)]
    pub hit: Hit,
    /// How long ago its text last changed.
    pub age_days: i64,
    /// The files that it cites and the checkout no longer has. Only a session has a checkout.
    pub gone_files: Vec<String>,
}

/// A second opinion on a keyword search, such as nearness in meaning.
pub trait Ranker: Send + Sync {
    /// How many keyword hits it wants to see at least.
    fn candidates(&self) -> usize;

    /// Reorders `hits`, and may add entries that pass `filter`. If it cannot, it leaves them as they
    /// are and says why.
    fn rerank(
        &self,
        memory: &Memory,
        query: &str,
        filter: &Filter,
        hits: &mut Vec<Hit>,
    ) -> Option<String>;
}

impl Memory {
    /// Searches by keywords, and with the memory's [`Ranker`] if it has one. Hand edits are included.
    pub fn ask(&self, search: &Search) -> Result<Results, Error> {
        let ranker = self.setup.ranker.as_deref();
        let mut filter = search.filter.clone();
        if filter.areas == Areas::All {
            filter.areas = search.areas.of(self);
        }
        filter.elsewhere = Elsewhere::Versions;
        let offset = std::mem::take(&mut filter.offset);
        let limit = filter.limit.unwrap_or(usize::MAX);
        let wanted = offset.saturating_add(limit).saturating_add(1);
        let most = wanted.saturating_add(self.branch_rows()?.len());
        filter.limit = (filter.limit).map(|_| most.max(ranker.map_or(0, Ranker::candidates)));
        let mut hits = self.search(&search.query, &filter)?;
        let notice =
            ranker.and_then(|ranker| ranker.rerank(self, &search.query, &filter, &mut hits));
        one_for_each_entry(&mut hits);
        let dated = |hit: Hit| Match {
            age_days: (self.now().millis() - hit.row.updated.millis()).max(0) / 86_400_000,
            gone_files: Vec::new(),
            hit,
        };
        Ok(Results {
            more: hits.len() >= wanted,
            hits: hits
                .into_iter()
                .skip(offset)
                .take(limit)
                .map(dated)
                .collect(),
            other_areas: self.hits_in_other_areas(&search.query, &filter)?,
            notice,
        })
    }

    /// The entries that best match the words of `query`, hand edits included.
    pub fn search(&self, query: &str, filter: &Filter) -> Result<Vec<Hit>, Error> {
        self.refresh()?;
        let mut hits = self.query(|index| index.search(query, &self.scoped(filter)))?;
        self.credit_clashes(hits.iter_mut().map(|hit| &mut hit.row))?;
        Ok(hits)
    }

    /// How many more entries match, up to 100, in the areas that `filter` does not let through.
    fn hits_in_other_areas(&self, query: &str, filter: &Filter) -> Result<usize, Error> {
        let mut filter = self.scoped(filter);
        let Areas::Visible(live) = filter.areas else {
            return Ok(0);
        };
        (filter.areas, filter.limit) = (Areas::Others(live), Some(1));
        filter.elsewhere = Elsewhere::Entries;
        if self.rows(&filter)?.is_empty() {
            return Ok(0);
        }
        filter.limit = Some(100);
        Ok(self.query(|index| index.search(query, &filter))?.len())
    }

    /// The entries that a chat might need on this cue. Only those that `is_wanted` picks are checked for hand edits.
    pub fn offers(
        &self,
        cue: Cue<'_>,
        filter: &Filter,
        is_wanted: impl Fn(&Offer) -> bool,
    ) -> Result<Offers, Error> {
        let mut current = Offers::default();
        // An entry that was edited by hand may no longer match, so the index is asked once more.
        for _ in 0..2 {
            self.level()?;
            let offers = self.query(|index| index.offers(cue, &self.scoped(filter)))?;
            let asked = offers.entries.len();
            (current.entries, current.topic) = (Vec::new(), offers.topic);
            for offer in offers.entries {
                let is_same = |found: Found| found.version.revision == offer.row.revision;
                if !is_wanted(&offer)
                    || self
                        .get(offer.row.space, offer.row.id)?
                        .is_some_and(is_same)
                {
                    current.entries.push(offer);
                }
            }
            if current.entries.len() == asked {
                break;
            }
            self.expect_changes();
        }
        self.credit_clashes(current.entries.iter_mut().map(|offer| &mut offer.row))?;
        Ok(current)
    }

    /// See [`Index::ambiguous_anchors`](mnemo_index::Index::ambiguous_anchors).
    pub fn ambiguous_anchors(&self, files: &[TouchedFile]) -> Result<Vec<String>, Error> {
        self.level()?;
        self.query(|index| index.ambiguous_anchors(files, &self.filter()))
    }
}

/// Another branch's version of an entry is shown only if the checkout's own does not match.
fn one_for_each_entry(hits: &mut Vec<Hit>) {
    let is_here = |hit: &Hit| hit.row.branches.only_on.is_none();
    let entry = |hit: &Hit| (hit.row.space, hit.row.id);
    let mut met =
        std::collections::HashSet::<_>::from_iter(hits.iter().filter(|it| is_here(it)).map(entry));
    hits.retain(|hit| is_here(hit) || met.insert(entry(hit)));
}
