//! The entries that are about a file: by how exact and how rare their anchor is, then by the chat's topic.

use foldhash::HashMap;
use mnemo_code::{PathCounts, Rivals, TouchedFile};
use rusqlite::Result;

use super::prompt::NEW_TOPIC;
use super::{Occasion, Reminder};
use crate::Filter;
use crate::search::Corpus;
use crate::search::anchors::{self, FULL_FOCUS, STATED};
use crate::search::query::Query;
use crate::search::{clear, postings, ranking};

/// How many entries one tool call can bring.
const MOST_ENTRIES: usize = 2;
/// How many entries a file brings in all, however often it is touched, beside those with a stated glob.
const MOST_RANKED: usize = 6;
/// The strength that an entry needs, and by what share that rises with each one since the last prompt.
const BAR: f64 = 0.05;
const RISE: f64 = 0.3;
/// What being the best match for the topic counts, beside being wholly about the file.
const TOPIC: f64 = 2.0;
/// A folder with more files than this says less about each.
const SMALL_FOLDER: f64 = 16.0;

/// An entry's tie to one of the files.
#[derive(Default)]
struct Tie {
    /// How surely it means the file, and how few other entries do.
    exactness: f64,
    /// How much of the entry is about the file.
    focus: f64,
    file: usize,
    term: String,
}

pub(super) fn about(
    db: &Corpus<'_>,
    files: &[TouchedFile],
    topic: &str,
    counts: &PathCounts,
    occasion: &Occasion<'_>,
    filter: &Filter,
) -> Result<Vec<Reminder>> {
    let ties = ties(db, files, counts)?;
    if ties.is_empty() {
        return Ok(Vec::new());
    }
    let query = Query::read(db, topic)?;
    let scores = if query.is_idle {
        Vec::new()
    } else {
        ranking::rough_scores(db, &query, ranking::Effort::BesideRare)?
    };
    // The best match for a prompt like "fix it" is not on any topic.
    let sureness = (clear::most_evidence(&query) / NEW_TOPIC).min(1.0);
    let best = scores
        .iter()
        .map(|(_, score)| *score)
        .fold(f64::EPSILON, f64::max);
    let score_of = |n: usize| {
        scores
            .binary_search_by_key(&(n as i64), |(n, _)| *n)
            .map_or(0.0, |at| scores[at].1)
    };
    let strength = |n: usize, tie: &Tie| {
        let on_topic = sureness * (score_of(n) / best).powi(2);
        tie.exactness * (tie.focus + TOPIC * on_topic)
    };
    let mut ranked: Vec<(f64, i64)> = ties
        .iter()
        .map(|(n, tie)| (strength(*n, tie), *n as i64))
        .collect();
    ranked.sort_by(|one, other| other.0.total_cmp(&one.0).then(other.1.cmp(&one.1)));
    let bar = |more: usize| BAR * (1.0 + RISE * (occasion.lately + more) as f64);
    ranked.retain(|(strength, _)| *strength >= bar(0));

    let mut found = Vec::new();
    let most = MOST_RANKED
        + ties
            .values()
            .filter(|tie| tie.term.starts_with(STATED))
            .count();
    for (n, row) in ranking::passing(db, ranked.iter().map(|(_, n)| *n), filter, most)? {
        let tie = &ties[&(n as usize)];
        let is_wanted = found.len() < MOST_ENTRIES
            && !occasion.given.contains(&row.id)
            && (tie.term.starts_with(STATED) || strength(n as usize, tie) >= bar(found.len()));
        if is_wanted && let Some(read) = ranking::read(db, &query, (n, row))? {
            let mut mentions = Vec::new();
            anchors::find(&read.reading.text().body, |_, term, at| {
                mentions.extend((term == tie.term).then_some(at))
            });
            let file = Some(files[tie.file].path().to_owned());
            found.push(Reminder {
                file,
                ..Reminder::new(read.row, &read.reading, &mentions)
            });
        }
    }
    Ok(found)
}

/// The patterns of the anchors that some entry cites and that may fit other files than these.
pub(crate) fn ambiguous_anchors(db: &Corpus<'_>, files: &[TouchedFile]) -> Result<Vec<String>> {
    let mut patterns = Vec::new();
    for fit in files.iter().flat_map(TouchedFile::fits) {
        if let Some(pattern) = fit.rivals.pattern()
            && db.entries_with(&anchors::term(fit.style, &fit.cited))? > 0
        {
            patterns.push(pattern.to_owned());
        }
    }
    Ok(patterns)
}

/// The best tie of each row that has any.
fn ties(
    db: &Corpus<'_>,
    files: &[TouchedFile],
    counts: &PathCounts,
) -> Result<HashMap<usize, Tie>> {
    let mut globs = Vec::new();
    db.starting_with(STATED, |term, _| globs.push(term.to_owned()))?;
    let mut ties: HashMap<usize, Tie> = HashMap::default();
    for (file, touched) in files.iter().enumerate() {
        let stated = globs
            .iter()
            .filter(|term| touched.matches_glob(&term[STATED.len()..]));
        let stated = stated.map(|term| {
            let exactness = if term.ends_with(touched.path()) {
                3.0
            } else {
                1.5
            };
            (term.clone(), exactness, Rivals::None)
        });
        let cited = touched.fits().into_iter().map(|fit| {
            (
                anchors::term(fit.style, &fit.cited),
                fit.exactness,
                fit.rivals,
            )
        });
        for (term, exactness, rivals) in stated.chain(cited) {
            let Some((share, is_vague)) = share_among(&rivals, counts) else {
                continue;
            };
            let entries = db.entries_with(&term)?;
            if entries == 0 {
                continue;
            }
            let exactness = exactness * share * f64::from(entries).powf(-0.25);
            postings::rows_with(db, &term, |n, count| {
                // Only the topic can tell that `index.ts` means this one.
                let focus = if is_vague { 0.0 } else { count / FULL_FOCUS };
                let tie = ties.entry(n).or_default();
                if exactness * (1.0 + focus) > tie.exactness * (1.0 + tie.focus) {
                    *tie = Tie {
                        exactness,
                        focus,
                        file,
                        term: term.clone(),
                    };
                }
            })?;
        }
    }
    Ok(ties)
}

/// How much of an anchor's weight goes to one file, and whether too many files have that name for
/// the anchor to mean any. `None` if its rivals were not counted.
fn share_among(rivals: &Rivals, counts: &PathCounts) -> Option<(f64, bool)> {
    let Some(pattern) = rivals.pattern() else {
        return Some((1.0, false));
    };
    let count = (*counts.get(pattern)?).max(1) as f64;
    Some(if let Rivals::Neighbours(_) = rivals {
        ((SMALL_FOLDER / count).min(1.0).powf(0.75), false)
    } else {
        let most = if rivals.have_a_common_name() {
            1.0
        } else {
            2.0
        };
        (count.powi(-2), count > most)
    })
}
