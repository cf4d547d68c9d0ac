//! The few entries that a writer should compare a new one with.

use std::collections::{BTreeSet, HashMap};

use mnemo_entry::{Entry, EntryId, Space};
use mnemo_index::{Areas, Gist, Row, Subagents, terms};

use crate::{Error, Found, Memory};

const MOST_CLOSEST: usize = 3;
const CANDIDATES: usize = 8;
/// How much of a text stands for its subject, and how much of it is compared at all.
const OPENING_BYTES: usize = 200;
const COMPARED_BYTES: usize = 4000;
/// Two entries are alike from this score on, plus `BAR_OF_ONE_TERM` over the number of terms that they share:
/// short texts share a word or two by chance.
const BAR: f64 = 0.25;
const BAR_OF_ONE_TERM: f64 = 0.5;
/// This is enough if their titles say the same.
const BAR_OF_NAMESAKES: f64 = 0.2;
/// One entry's text must have this much of the other's head, or the two only have the same surroundings.
const COVERED: f64 = 0.4;
/// A long text names its neighbours' subjects in passing, so from `LONG_TERMS` on it must have this much.
const COVERED_BY_LONG: f64 = 0.75;
const SHORT_TERMS: usize = 40;
const LONG_TERMS: usize = 120;
/// Below this score, only an entry that leads all others by `LEAD` is shown. Several that are equally close
/// share a template, not a fact.
const CERTAIN: f64 = 0.5;
const LEAD: f64 = 1.3;

/// The terms of an entry.
struct Profile {
    /// Those of its title, and of its description or opening.
    head: BTreeSet<String>,
    all: BTreeSet<String>,
}

impl Profile {
    fn of(entry: &Entry) -> Self {
        let words = |text: &str| {
            let mut terms = terms(text);
            terms.retain(|term| !term.starts_with(|first: char| first.is_ascii_digit()));
            BTreeSet::from_iter(terms)
        };
        let (head, mut all) = (words(&head(entry)), words(start(entry, COMPARED_BYTES)));
        all.extend(head.iter().cloned());
        Self { head, all }
    }

    /// From 0 to 1. It is high only if both the heads and the texts share rare terms.
    fn likeness(&self, other: &Self, rarity: &Rarity<'_>) -> f64 {
        (rarity.cosine(&self.head, &other.head) * rarity.cosine(&self.all, &other.all)).sqrt()
    }

    fn is_like(&self, other: &Self, rarity: &Rarity<'_>) -> bool {
        let shared = self.all.intersection(&other.all).count().max(1);
        let is_one_text = rarity.cosine(&self.all, &other.all) >= CERTAIN;
        let covers = |one: &Self, another: &Self| {
            let needed = if is_one_text {
                COVERED
            } else {
                one.needed_cover()
            };
            rarity.share(&another.head, &one.all) >= needed
        };
        (covers(self, other) || covers(other, self))
            && self.likeness(other, rarity) >= BAR + BAR_OF_ONE_TERM / shared as f64
    }

    /// How much of another entry's head this text must have, to be on its subject.
    fn needed_cover(&self) -> f64 {
        let beyond_short = self.all.len().clamp(SHORT_TERMS, LONG_TERMS) - SHORT_TERMS;
        let length = beyond_short as f64 / (LONG_TERMS - SHORT_TERMS) as f64;
        COVERED + length * (COVERED_BY_LONG - COVERED)
    }
}

/// How much each term tells.
struct Rarity<'a>(HashMap<&'a str, f64>);

impl Rarity<'_> {
    fn cosine(&self, ours: &BTreeSet<String>, theirs: &BTreeSet<String>) -> f64 {
        (self.share(ours, theirs) * self.share(theirs, ours)).sqrt()
    }

    /// How much of the weight of `ours` is in `theirs`.
    fn share(&self, ours: &BTreeSet<String>, theirs: &BTreeSet<String>) -> f64 {
        let weight = |term: &String| self.0.get(term.as_str()).map_or(0.0, |it| it * it);
        let shared: f64 = ours.intersection(theirs).map(weight).sum();
        shared / ours.iter().map(weight).sum::<f64>().max(f64::EPSILON)
    }
}

impl Memory {
    /// The few entries that reach the same chats as this one, and seem to contradict it or to say the same, in that order.
    pub fn closest(&self, space: Space, id: EntryId) -> Result<Vec<(Row, Found)>, Error> {
        self.level()?;
        let Some(found) = self.get(space, id)?.filter(|it| it.entry().is_live()) else {
            return Ok(Vec::new());
        };
        let rivals = self.rivals(&[&self.row(space, id)?], |_, _| true)?;
        let rivals = rivals.into_iter().flatten();
        let mut closest = Vec::from_iter(rivals.map(|rival| (rival.row, rival.found)));
        for (row, other) in self.alike(found.entry())? {
            if closest.iter().all(|(known, _)| known.id != row.id) {
                closest.push((row, other));
            }
        }
        // The writer is asked to merge them, which must not carry a text to other readers.
        closest.retain(|(row, _)| row.shared == found.shared);
        closest.truncate(MOST_CLOSEST);
        Ok(closest)
    }

    /// The entries that say much the same as this one, the closest first.
    fn alike(&self, entry: &Entry) -> Result<Vec<(Row, Found)>, Error> {
        let (gist, own, candidates) =
            (Gist::of(entry), Profile::of(entry), self.candidates(entry)?);
        let profiles = Vec::from_iter(candidates.iter().map(|(_, it)| Profile::of(it.entry())));
        let terms = profiles.iter().chain([&own]).flat_map(|it| &it.all);
        let terms = Vec::from_iter(BTreeSet::from_iter(terms.map(String::as_str)));
        let rarity = self.query(|index| index.rarity(&terms, &self.filter()))?;
        let rarity = Rarity(terms.into_iter().zip(rarity).collect());

        let scores = profiles
            .iter()
            .map(|it| (own.likeness(it, &rarity), own.is_like(it, &rarity)));
        let mut scored = Vec::from_iter(scores.zip(candidates));
        scored.sort_by(|((one, _), _), ((other, _), _)| other.total_cmp(one));
        let runner_up = scored.get(1).map_or(0.0, |((score, _), _)| *score);
        scored.retain(|((score, is_like), (_, other))| {
            let theirs = Gist::of(other.entry());
            let stands_out = *score >= CERTAIN || *score >= LEAD * runner_up;
            let is_namesake = (gist.has_title_of(&theirs) && gist.picks_a_tool())
                || (gist.has_subject_of(&theirs) && *score >= BAR_OF_NAMESAKES);
            (is_namesake || (*is_like && stands_out)) && !gist.is_sibling_of(&theirs)
        });
        Ok(scored.into_iter().map(|(_, pair)| pair).collect())
    }

    fn candidates(&self, entry: &Entry) -> Result<Vec<(Row, Found)>, Error> {
        let mut filter = self.filter();
        filter.limit = Some(CANDIDATES + 1);
        filter.subagents = Subagents::Visible(entry.agent.clone());
        filter.areas = (entry.area.clone()).map_or(Areas::All, |area| Areas::Visible(Some(area)));
        let mut candidates = Vec::new();
        for row in self.query(|index| index.alike(&head(entry), &filter))? {
            if row.id != entry.id
                && Some(row.id) != entry.parent
                && let Some(found) = self.live(&row)?
            {
                candidates.push((row, found));
            }
        }
        Ok(candidates)
    }
}

fn head(entry: &Entry) -> String {
    let about = entry.description.as_deref();
    format!(
        "{}\n{}",
        entry.title,
        about.unwrap_or(start(entry, OPENING_BYTES))
    )
}

fn start(entry: &Entry, bytes: usize) -> &str {
    &entry.text()[..entry.text().floor_char_boundary(bytes)]
}
