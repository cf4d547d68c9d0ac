//! The entries that hold the rarest of some words, found in the postings alone.

use foldhash::{HashMap, HashSet};
use mnemo_entry::passages::Passage;
use rusqlite::Result;

use super::offer::{Offer, Weighed};
use super::scorer::Features;
use crate::Filter;
use crate::search::Corpus;
use crate::search::postings::rows_with;
use crate::search::ranking::passing;
use crate::search::text::Text;
use crate::search::words::{fold, stem};

/// These bound the work, whatever the size of the wiki and the number of words.
const MOST_WORDS: usize = 1500;
const MOST_POSTINGS: u32 = 50_000;

pub(super) fn offers(
    db: &Corpus<'_>,
    words: &[(String, f64)],
    most: usize,
    filter: &Filter,
) -> Result<Vec<Offer>> {
    let mut offers = Vec::new();
    for (n, row) in passing(db, rarest_first(db, words)?, filter, most)? {
        let Some((text, _)) = Text::read(db, n)? else {
            continue;
        };
        let whole = Weighed {
            passage: Passage {
                range: 0..text.body.len(),
                heading: None,
            },
            features: Features::default(),
        };
        offers.push(Offer {
            row,
            text: text.body.into_owned(),
            about: text.about,
            certainty: None,
            file: None,
            passages: vec![whole],
        });
    }
    Ok(offers)
}

fn rarest_first(db: &Corpus<'_>, words: &[(String, f64)]) -> Result<Vec<i64>> {
    let (mut terms, mut seen, mut folded) = (Vec::new(), HashSet::default(), String::new());
    for (word, weight) in words.iter().take(MOST_WORDS) {
        fold(word, &mut folded);
        let term = stem(&folded).into_owned();
        if seen.insert(term.clone()) {
            let entries = db.entries_with(&term)?;
            terms.extend((entries > 0).then(|| (weight / f64::from(entries), entries, term)));
        }
    }
    terms.sort_by(|one, other| other.0.total_cmp(&one.0));
    let (mut scores, mut read) = (HashMap::<usize, f64>::default(), 0);
    for (worth, entries, term) in terms {
        read += entries;
        rows_with(db, &term, |row, _| *scores.entry(row).or_default() += worth)?;
        if read > MOST_POSTINGS {
            break;
        }
    }
    let mut order = Vec::from_iter(scores);
    order.sort_by(|one, other| other.1.total_cmp(&one.1).then(one.0.cmp(&other.0)));
    Ok(order.into_iter().map(|(row, _)| row as i64).collect())
}
