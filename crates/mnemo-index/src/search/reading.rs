//! Reading one entry for a query: its exact score, its best passage and its snippet.

use std::ops::Range;

use mnemo_entry::text::one_line;

use super::query::Query;
use super::text::{Field, Text, saturated};
use super::words::{Role, fold, scan, stem};

const PASSAGE_BYTES: usize = 400;
/// What the terms that stand together in one passage add, beside BM25 over the whole entry.
pub(super) const PASSAGE_SHARE: f64 = 0.25;
/// What two words add when they follow each other as in the query, beside the lesser of them.
const PHRASE_SHARE: f64 = 0.5;
/// The most that may stand between them: enough for " of the ".
const PHRASE_GAP_BYTES: usize = 8;
const SNIPPET_BYTES: usize = 160;
/// How much a snippet shows before its first match, when the line starts earlier.
const LEAD_BYTES: usize = 40;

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
}

impl<'a> Reading<'a> {
    pub(super) fn new(query: &'a Query, text: Text<'static>, length: f64) -> Self {
        let found = text.fields().map(|(_, content)| find(query, content));
        Self {
            query,
            text,
            length,
            found,
        }
    }

    pub(super) fn score(&self) -> f64 {
        let mut counts = vec![0.0; self.query.terms.len()];
        for ((field, _), found) in self.text.fields().into_iter().zip(&self.found) {
            found
                .iter()
                .for_each(|found| counts[found.term] += field.weight());
        }
        let length = self.length / self.query.average_length;
        let scores = self.query.terms.iter().zip(counts).zip(self.places());
        let words = scores.map(|((term, count), place)| {
            term.weight * (saturated(count, length) + place.map_or(0.0, |_| PASSAGE_SHARE))
        });
        let phrases = self.phrases().map(|((first, second), count)| {
            let [first, second] = [first, second].map(|term| self.query.terms[term].weight);
            PHRASE_SHARE * first.min(second) * saturated(count, length)
        });
        words.chain(phrases).sum()
    }

    /// Those of the query's phrases that the entry holds, each with its weighted count.
    pub(super) fn phrases(&self) -> impl Iterator<Item = ((usize, usize), f64)> {
        let phrases = &self.query.phrases;
        let mut counts = vec![0.0; phrases.len()];
        for ((field, _), found) in self.text.fields().into_iter().zip(&self.found) {
            let words = found.iter().filter(|found| !found.is_compound);
            for (first, second) in words.clone().zip(words.skip(1)) {
                let pair = (first.term, second.term);
                if second.at <= first.end + PHRASE_GAP_BYTES
                    && let Some(phrase) = phrases.iter().position(|&phrase| phrase == pair)
                {
                    counts[phrase] += field.weight();
                }
            }
        }
        let counted = phrases.iter().copied().zip(counts);
        counted.filter(|&(_, count)| count > 0.0)
    }

    /// For each term, the first field that holds it, where only its best passage stands for the body.
    pub(super) fn places(&self) -> Vec<Option<Field>> {
        let mut places = vec![None; self.query.terms.len()];
        for ((field, _), found) in self.text.fields().into_iter().zip(&self.found) {
            let found = if field == Field::Body {
                self.densest(found, PASSAGE_BYTES).1
            } else {
                found
            };
            found
                .iter()
                .for_each(|found| _ = places[found.term].get_or_insert(field));
        }
        places
    }

    /// The stretch of the body or the description that holds most of the query. The title is shown
    /// anyway, so a match that is only there gives `summary`.
    pub(super) fn snippet(&self, summary: &str) -> String {
        let [title, about, names, body] = &self.found;
        let stretch = |found, content| {
            let (weight, found) = self.densest(found, SNIPPET_BYTES - LEAD_BYTES);
            found.first().map(|first| (weight, content, first.at))
        };
        let best = match (
            stretch(body, &*self.text.body),
            stretch(about, &*self.text.about),
        ) {
            (Some(body), Some(about)) => Some(if about.0 > body.0 { about } else { body }),
            (None, None) if title.is_empty() => stretch(names, &*self.text.names),
            (body, about) => body.or(about),
        };
        match best {
            Some((_, content, at)) => excerpt(content, at),
            None => excerpt(
                if summary.is_empty() {
                    &self.text.title
                } else {
                    summary
                },
                0,
            ),
        }
    }

    /// The query's terms in the title, the description and the names, by their place in [`Query::terms`].
    pub(super) fn terms_above_body(&self) -> impl Iterator<Item = usize> {
        self.found[..3].iter().flatten().map(|found| found.term)
    }

    /// Each occurrence of one of the query's terms in this stretch of the body.
    pub(super) fn terms_within(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let body = &self.found[3];
        let [start, end] =
            [range.start, range.end].map(|at| body.partition_point(|found| found.at < at));
        body[start..end].iter().map(|found| found.term)
    }

    pub(super) fn text(&self) -> &Text<'static> {
        &self.text
    }

    /// The matches within `bytes` of each other whose different terms weigh most, and that weight.
    fn densest<'f>(&self, found: &'f [Found], bytes: usize) -> (f64, &'f [Found]) {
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
        best
    }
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

/// One line of `content` that shows the byte `at`, cut between words.
fn excerpt(content: &str, at: usize) -> String {
    let earliest = content.ceil_char_boundary(at.saturating_sub(LEAD_BYTES));
    let lead = &content[earliest..at];
    let (start, before) = match lead.rfind('\n') {
        Some(line) => (earliest + line + 1, ""),
        None if earliest == 0 => (0, ""),
        None => (earliest + lead.find(' ').map_or(0, |space| space + 1), "…"),
    };
    // A last word that starts within the stretch is shown to its end, unless it is very long.
    let least = content.ceil_char_boundary(at + SNIPPET_BYTES - LEAD_BYTES);
    let tail = &content[least..content.ceil_char_boundary(least + LEAD_BYTES)];
    let end = least
        + tail
            .find('\n')
            .or_else(|| {
                tail.rfind(' ')
                    .filter(|_| least + tail.len() < content.len())
            })
            .unwrap_or(tail.len());
    let after = if end == content.len() || content[end..].starts_with('\n') {
        ""
    } else {
        "…"
    };
    format!(
        "{before}{}{after}",
        one_line(&content[start..end], usize::MAX)
    )
}
