//! Reading one entry for a query: its best passage and its exact score.

use std::cell::OnceCell;
use std::ops::Range;

use mnemo_entry::passages::{Passage, passages};

use super::query::Query;
use super::text::{Field, Text, saturated};
use super::words::{Role, fold, scan, stem};

/// Terms within this many bytes stand together.
const NEAR_BYTES: usize = 400;
/// BM25's `k1` within a passage, where holding a word at all says more than repeating it.
const PASSAGE_K1: f64 = 0.8;
const USUAL_PASSAGE_BYTES: f64 = 450.0;
/// What two words add when they follow each other as in the query, beside the lesser of them.
const PHRASE_SHARE: f64 = 0.5;
/// The most that may stand between them: enough for " of the ".
const PHRASE_GAP_BYTES: usize = 8;

/// A query's term, by its place in [`Query::terms`], at a byte of a field.
#[derive(Debug, Clone, Copy)]
struct Found {
    term: usize,
    at: usize,
    end: usize,
    is_compound: bool,
}

pub(super) struct Reading<'a> {
    query: &'a Query,
    text: Text<'static>,
    length: f64,
    /// For each of [`Text::fields`].
    found: [Vec<Found>; 4],
    passages: OnceCell<Vec<Passage>>,
}

/// How often a text holds each of the query's terms and phrases.
struct Counts<'a> {
    query: &'a Query,
    terms: Vec<f64>,
    phrases: Vec<f64>,
}

impl<'a> Counts<'a> {
    fn new(query: &'a Query) -> Self {
        Self {
            query,
            terms: vec![0.0; query.terms.len()],
            phrases: vec![0.0; query.phrases.len()],
        }
    }

    fn add(&mut self, found: &[Found], weight: f64) {
        for found in found {
            self.terms[found.term] += weight;
        }
        let words = found.iter().filter(|found| !found.is_compound);
        for (first, second) in words.clone().zip(words.skip(1)) {
            let pair = (first.term, second.term);
            if second.at <= first.end + PHRASE_GAP_BYTES
                && let Some(phrase) = self.query.phrases.iter().position(|&it| it == pair)
            {
                self.phrases[phrase] += weight;
            }
        }
    }

    /// BM25, where `curve` takes a count to between 0 and 1.
    fn score(&self, curve: impl Fn(f64) -> f64) -> f64 {
        let Query { terms, phrases, .. } = self.query;
        let words = terms.iter().zip(&self.terms);
        let words = words.map(|(term, &count)| term.weight * curve(count));
        let phrases = phrases.iter().zip(&self.phrases);
        let phrases = phrases.map(|(&(first, second), &count)| {
            PHRASE_SHARE * terms[first].weight.min(terms[second].weight) * curve(count)
        });
        words.chain(phrases).sum()
    }
}

impl<'a> Reading<'a> {
    pub(super) fn new(query: &'a Query, text: Text<'static>, length: f64) -> Self {
        let found = text.fields().map(|(_, content)| find(query, content));
        Self {
            query,
            text,
            length,
            found,
            passages: OnceCell::new(),
        }
    }

    /// The score of the whole entry plus that of its best passage.
    pub(super) fn score(&self) -> f64 {
        let mut counts = Counts::new(self.query);
        for ((field, _), found) in self.text.fields().into_iter().zip(&self.found) {
            counts.add(found, field.weight());
        }
        let length = self.length / self.query.average_length;
        counts.score(|count| saturated(count, length)) + self.best_passage_score()
    }

    /// The title and the description count as the heading of the first passage alone. If they
    /// counted for all, a long page whose title has the query's common words would beat the one with the answer.
    fn best_passage_score(&self) -> f64 {
        if self.found.iter().all(Vec::is_empty) {
            return 0.0;
        }
        let scores = self.passages().iter().map(|passage| {
            let mut counts = self.counts_in(passage);
            if passage.range.start == 0 {
                for found in &self.found[..3] {
                    counts.add(found, 1.0);
                }
            }
            passage_score(&counts, passage)
        });
        scores.fold(0.0, f64::max)
    }

    pub(super) fn passages(&self) -> &[Passage] {
        self.passages.get_or_init(|| passages(&self.text.body))
    }

    /// The counts in a passage and its heading.
    fn counts_in(&self, passage: &Passage) -> Counts<'a> {
        let mut counts = Counts::new(self.query);
        counts.add(self.within(passage.range.clone()), 1.0);
        counts.add(
            self.within(passage.heading.clone().unwrap_or_default()),
            1.0,
        );
        counts
    }

    /// For each term, the first field that holds it, where only its densest stretch stands for the body.
    pub(super) fn places(&self) -> Vec<Option<Field>> {
        let mut places = vec![None; self.query.terms.len()];
        for ((field, _), found) in self.text.fields().into_iter().zip(&self.found) {
            let found = if field == Field::Body {
                self.densest(found, NEAR_BYTES)
            } else {
                found
            };
            found
                .iter()
                .for_each(|found| _ = places[found.term].get_or_insert(field));
        }
        places
    }

    /// The first of the passages that match best, unless the description holds more of the query.
    pub(super) fn passage_to_show(&self) -> Option<&Passage> {
        let scored = self.passages().iter().rev().map(|passage| {
            let counts = self.counts_in(passage);
            (passage_score(&counts, passage), counts, passage)
        });
        let (score, counts, passage) = scored.max_by(|one, other| one.0.total_cmp(&other.0))?;
        let mut about = Counts::new(self.query);
        about.add(&self.found[1], 1.0);
        let held = |counts: &Counts<'_>| counts.score(|count| count.min(1.0));
        (score > 0.0 && held(&counts) >= held(&about)).then_some(passage)
    }

    /// The description if it matches, or the names if only they do.
    pub(super) fn description_to_show(&self) -> Option<&str> {
        match self.found.each_ref().map(|found| !found.is_empty()) {
            [_, true, ..] => Some(&self.text.about),
            [false, _, true, _] => Some(&self.text.names),
            _ => None,
        }
    }

    /// Where the `bytes` of `words` start that hold most of the query.
    pub(super) fn match_in(&self, words: &str, bytes: usize) -> usize {
        let found = find(self.query, words);
        self.densest(&found, bytes)
            .first()
            .map_or(0, |first| first.at)
    }

    /// The query's terms in the title, the description and the names, by their place in [`Query::terms`].
    pub(super) fn terms_above_body(&self) -> impl Iterator<Item = usize> {
        self.found[..3].iter().flatten().map(|found| found.term)
    }

    /// Each occurrence of one of the query's terms in this stretch of the body.
    pub(super) fn terms_within(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        self.within(range).iter().map(|found| found.term)
    }

    fn within(&self, range: Range<usize>) -> &[Found] {
        let body = &self.found[3];
        let [start, end] =
            [range.start, range.end].map(|at| body.partition_point(|found| found.at < at));
        &body[start..end]
    }

    pub(super) fn text(&self) -> &Text<'static> {
        &self.text
    }

    /// The matches within `bytes` of each other whose different terms weigh most.
    fn densest<'f>(&self, found: &'f [Found], bytes: usize) -> &'f [Found] {
        let mut counts = vec![0u32; self.query.terms.len()];
        let (mut best, mut weight, mut start) = ((0.0, &found[..0]), 0.0, 0);
        for (end, last) in found.iter().enumerate() {
            counts[last.term] += 1;
            if counts[last.term] == 1 {
                weight += self.query.terms[last.term].weight;
            }
            while found[start].at + bytes < last.at {
                let term = found[start].term;
                counts[term] -= 1;
                if counts[term] == 0 {
                    weight -= self.query.terms[term].weight;
                }
                start += 1;
            }
            // The margin keeps rounding from preferring a later stretch of the same terms.
            if weight > best.0 + 1e-9 {
                best = (weight, &found[start..=end]);
            }
        }
        best.1
    }
}

fn passage_score(counts: &Counts<'_>, passage: &Passage) -> f64 {
    // Among short passages, a few letters less are no sign of a better match.
    let length = (passage.range.len() as f64 / USUAL_PASSAGE_BYTES).max(0.5);
    counts.score(|count| count / (count + PASSAGE_K1 * (0.5 + 0.5 * length)))
}

fn find(query: &Query, content: &str) -> Vec<Found> {
    // Stemming every word would take most of a search's time. Irregular forms aside, it changes at
    // most the last two letters of what it keeps, so most words are ruled out by how they start.
    let start = |term: &'_ str| term.len().saturating_sub(2).max(1);
    let starts: Vec<&[u8]> = query
        .terms
        .iter()
        .filter_map(|term| term.text.as_bytes().get(..start(&term.text)))
        .chain(query.irregular.iter().map(|form| form.as_bytes()))
        .collect();
    let mut possible = [false; 256];
    possible[0x80..].fill(true);
    for first in starts.iter().map(|start| start[0]) {
        possible[usize::from(first)] = true;
        possible[usize::from(first.to_ascii_uppercase())] = true;
    }
    let (mut found, mut folded) = (Vec::new(), String::new());
    scan(content, |span, role| {
        let (at, end, raw) = (span.start, span.end, &content[span]);
        if !raw
            .bytes()
            .next()
            .is_some_and(|first| possible[usize::from(first)])
        {
            return;
        }
        fold(raw, &mut folded);
        if !folded.is_ascii()
            || starts
                .iter()
                .any(|start| folded.as_bytes().starts_with(start))
        {
            let (place, is_compound) = (query.place(&stem(&folded)), role == Role::Compound);
            found.extend(place.map(|term| Found {
                term,
                at,
                end,
                is_compound,
            }));
        }
    });
    found.sort_by_key(|found| found.at);
    found
}
