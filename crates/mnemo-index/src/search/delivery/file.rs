//! The entries that may be about a file: those that cite it, and those on the chat's topic that use its names.

use foldhash::HashMap;
use mnemo_code::anchors::{Style, comparable_path};
use mnemo_code::{PathCounts, Rivals, TouchedFile};
use rusqlite::Result;

use super::offer::{Certainty, Offer, Recency};
use super::scorer::EntryFacts;
use super::subject::{Subject, Topic};
use crate::search::Corpus;
use crate::search::anchors::{self, FULL_FOCUS, STATED};
use crate::search::postings;
use crate::search::query::Query;
use crate::search::ranking::{self, Candidate, Effort};
use crate::search::text::Text;
use crate::{Areas, Filter};

/// How many entries are weighed, beside those with a stated glob.
const WEIGHED: usize = 8;
const MOST_STATED: usize = 24;
/// An entry that does not cite the file must score this share of the topic's best match.
const ON_TOPIC: f64 = 0.3;
const MOST_ON_TOPIC: usize = 6;
/// A folder with more files than this says less about each.
const SMALL_FOLDER: f64 = 16.0;
const MOST_NAMES: usize = 12;
/// A word of a path that more entries hold, such as `src`, says nothing and is slow to look up.
const COMMON_PATH_WORD: u32 = 500;
/// An entry is a file's own if it cites it this surely and little else, and at most so many entries do.
const OWN_EXACTNESS: f64 = 0.7;
const OWN_CITERS: f64 = 2.0;
const MOST_CITERS_CHECKED: u32 = 32;

/// What ties an entry to the files.
#[derive(Default)]
struct Tie {
    /// Whether one of its stated globs takes a file in.
    is_stated: bool,
    /// How surely its best anchor means the file.
    exactness: f64,
    /// How much of the entry is about that anchor.
    focus: f64,
    /// How many entries have that anchor.
    citers: f64,
    /// Its score for the topic, as a share of the best.
    on_topic: f64,
    file: usize,
    /// The terms of its anchors that fit.
    terms: Vec<String>,
}

impl Tie {
    fn sureness(&self) -> f64 {
        self.exactness / self.citers.max(1.0).powf(0.25)
    }

    fn strength(&self) -> f64 {
        self.sureness() * (1.0 + self.focus)
    }

    /// Which entries are worth reading, before their text is known.
    fn worth(&self) -> f64 {
        10.0 * f64::from(self.is_stated) + self.strength() + 2.0 * self.on_topic
    }

    /// A commit corrects few of the notes that helped it, so the fit underrates a note on just this file.
    fn certainty(&self) -> Option<Certainty> {
        let is_own =
            self.exactness >= OWN_EXACTNESS && self.focus >= 1.0 && self.citers <= OWN_CITERS;
        let stated = self.is_stated.then_some(Certainty::StatedPath);
        stated.or(is_own.then_some(Certainty::OwnFile))
    }

    /// The places in `body` that cite the file.
    fn mentions(&self, body: &str) -> Vec<usize> {
        let mut mentions = Vec::new();
        if !self.terms.is_empty() {
            anchors::find(body, |_, term, at| {
                mentions.extend(self.terms.contains(&term).then_some(at))
            });
        }
        mentions
    }
}

type Ties = HashMap<i64, Tie>;

pub(super) fn offers(
    db: &Corpus<'_>,
    files: &[TouchedFile],
    topic: &Topic,
    counts: &PathCounts,
    filter: &Filter,
) -> Result<Vec<Offer>> {
    let mut ties = Ties::default();
    add_cited(db, files, counts, filter, &mut ties)?;
    add_stated(db, files, &mut ties)?;
    add_topic(db, files, topic, &mut ties)?;
    let stated = ties.values().filter(|tie| tie.is_stated).count();
    let mut order = Vec::from_iter(ties.iter().map(|(n, tie)| (tie.worth(), *n)));
    order.sort_by(|one, other| other.0.total_cmp(&one.0).then(other.1.cmp(&one.1)));
    let Some(first) = order.first().map(|(_, n)| &ties[n]) else {
        return Ok(Vec::new());
    };
    let (subject, mut tied) = (Subject::of_topic(db, topic)?, Vec::new());
    let order = order.into_iter().map(|(_, n)| n);
    for (n, row) in ranking::passing(db, order, filter, WEIGHED + stated.min(MOST_STATED))? {
        let found = ranking::read(db, &subject.query, (n, row))?;
        tied.extend(found.map(|found| (n, &ties[&n], found)));
    }
    let second = topic.leaders.get(1).map_or(0.0, |(_, share)| *share);
    let (recency, path_words) = (
        Recency::read(db, filter)?,
        path_words(db, &files[first.file])?,
    );
    let offer = |(n, tie, found): &(i64, &Tie, Candidate<'_>)| {
        let file = &files[tie.file];
        let facts = EntryFacts {
            is_file: true,
            match_share: tie.on_topic,
            lead: (tie.on_topic - second).max(0.0),
            recency_rank: recency.rank(found.row.updated),
            cited: tie.sureness() * (1.0 - topic.clearness),
            path_words: path_words.get(n).copied().unwrap_or_default(),
            shared_names: shared_names(db, file, found)?,
            ..EntryFacts::default()
        };
        Ok(Offer {
            certainty: tie.certainty(),
            file: Some(file.path().to_owned()),
            ..Offer::measure(
                found,
                &subject,
                facts,
                &tie.mentions(&found.reading.text().body),
            )
        })
    };
    tied.iter().map(offer).collect()
}

/// Each row's score for the file's name and folder, as a share of the best.
fn path_words(db: &Corpus<'_>, file: &TouchedFile) -> Result<HashMap<i64, f64>> {
    let stem = file
        .path()
        .rsplit_once('.')
        .map_or(file.path(), |(stem, _)| stem);
    let mut query = Query::read(db, &Vec::from_iter(stem.rsplit('/').take(2)).join(" "))?;
    query.terms.retain(|term| term.entries <= COMMON_PATH_WORD);
    let scores = ranking::rough_scores(db, &query, Effort::Least)?;
    let best = scores.iter().map(|it| it.1).fold(f64::EPSILON, f64::max);
    Ok(scores
        .into_iter()
        .map(|(n, score)| (n, score / best))
        .collect())
}

/// How many names from code the entry shares with the file. One that several entries have counts for less.
fn shared_names(db: &Corpus<'_>, file: &TouchedFile, found: &Candidate<'_>) -> Result<f64> {
    let names = file.names_shared_with(&found.reading.text().body);
    let rarity = |name: &&str| {
        let entries = db.entries_with(&anchors::term(Style::Name, &comparable_path(name)))?;
        Ok(1.0 / f64::from(entries.max(1)))
    };
    names.iter().take(MOST_NAMES).map(rarity).sum()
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

fn add_cited(
    db: &Corpus<'_>,
    files: &[TouchedFile],
    counts: &PathCounts,
    filter: &Filter,
    ties: &mut Ties,
) -> Result<()> {
    for (file, touched) in files.iter().enumerate() {
        for fit in touched.fits() {
            let Some((share, is_vague)) = share_among(&fit.rivals, counts) else {
                continue;
            };
            let term = anchors::term(fit.style, &fit.cited);
            let citers = citers(db, &term, filter)?;
            if citers == 0.0 || is_vague {
                continue;
            }
            postings::rows_with(db, &term, |n, count| {
                // The entry only lists the file among many.
                if count <= 1.0 {
                    return;
                }
                let tie = ties.entry(n as i64).or_default();
                let mut new = Tie {
                    exactness: fit.exactness * share,
                    focus: count / FULL_FOCUS,
                    citers,
                    file,
                    ..Tie::default()
                };
                if new.strength() > tie.strength() {
                    new.terms = std::mem::take(&mut tie.terms);
                    *tie = new;
                }
                if !matches!(fit.rivals, Rivals::Neighbours(_)) || tie.terms.is_empty() {
                    tie.terms.push(term.clone());
                }
            })?;
        }
    }
    Ok(())
}

/// How many entries have this anchor. Within one area, those of the others mean other files.
fn citers(db: &Corpus<'_>, term: &str, filter: &Filter) -> Result<f64> {
    let all = db.entries_with(term)?;
    if !matches!(filter.areas, Areas::Only(_)) || !(2..=MOST_CITERS_CHECKED).contains(&all) {
        return Ok(f64::from(all));
    }
    let mut rows = Vec::new();
    postings::rows_with(db, term, |n, _| rows.push(n as i64))?;
    Ok(ranking::passing(db, rows, filter, all as usize)?.len() as f64)
}

fn add_stated(db: &Corpus<'_>, files: &[TouchedFile], ties: &mut Ties) -> Result<()> {
    let mut globs = Vec::new();
    db.starting_with(STATED, |term, _| globs.push(term.to_owned()))?;
    for term in globs {
        let is_taken_in = |file: &TouchedFile| file.matches_glob(&term[STATED.len()..]);
        if let Some(file) = files.iter().position(is_taken_in) {
            postings::rows_with(db, &term, |n, _| {
                let tie = ties.entry(n as i64).or_default();
                (tie.is_stated, tie.file) = (true, file);
            })?;
        }
    }
    Ok(())
}

/// An entry that leads on the topic is tied to the first file that it shares a name with.
fn add_topic(db: &Corpus<'_>, files: &[TouchedFile], topic: &Topic, ties: &mut Ties) -> Result<()> {
    for (place, &(n, on_topic)) in topic.leaders.iter().enumerate() {
        if let Some(tie) = ties.get_mut(&n) {
            tie.on_topic = on_topic;
        } else if place < MOST_ON_TOPIC
            && on_topic >= ON_TOPIC
            && let Some((text, _)) = Text::read(db, n)?
            && let Some(file) = files
                .iter()
                .position(|file| !file.names_shared_with(&text.body).is_empty())
        {
            ties.insert(
                n,
                Tie {
                    on_topic,
                    file,
                    ..Tie::default()
                },
            );
        }
    }
    Ok(())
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
