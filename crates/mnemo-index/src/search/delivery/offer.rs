//! One entry that a chat might need, cut into passages and measured.

use std::ops::Range;

use mnemo_entry::Timestamp;
use mnemo_entry::passages::Passage;
use rusqlite::Result;
use serde::{Deserialize, Serialize};

use super::scorer::{EntryFacts, Features, PassageFacts};
use super::subject::{Subject, Topic};
use crate::search::Corpus;
use crate::search::ranking::Candidate;
use crate::{Filter, Row};

/// How many passages of one entry are weighed at one moment.
const MOST_PASSAGES: usize = 5;
/// What citing the file counts in the order of an entry's passages, beside explaining all of the prompt.
const CITING: f64 = 0.15;
/// An entry that is not among this many newest is simply old.
const NEWEST: usize = 32;
/// Entries that changed within this time of each other are equally new.
const SAME_TIME_MILLIS: i64 = 60_000;

/// What one cue brings.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Offers {
    /// An entry may come more than once.
    pub entries: Vec<Offer>,
    /// A prompt's own topic, for the chat's to [follow](Topic::follow). Other cues have none.
    pub topic: Topic,
}

/// An entry that a chat might need.
#[derive(Debug, Clone, PartialEq)]
pub struct Offer {
    /// The entry.
    pub row: Row,
    /// Its text.
    pub text: String,
    /// Its description and what `MEMORY.md` said of it, a line each.
    pub about: String,
    /// Why it is told whatever its score, if it is.
    pub certainty: Option<Certainty>,
    /// The file that brought it.
    pub file: Option<String>,
    /// Its best passages, the best first. There is at least one.
    pub passages: Vec<Weighed>,
}

/// A reason to tell an entry that needs no score.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Certainty {
    /// One of its `paths` takes in the file.
    StatedPath,
    /// The prompt names its key.
    NamedKey,
    /// It quotes the error.
    QuotedError,
    /// It is about the file and little else, and hardly another entry is. Unlike the others, this gives way to a full context.
    OwnFile,
}

/// A passage of an [`Offer`].
#[derive(Debug, Clone, PartialEq)]
pub struct Weighed {
    /// Where it stands in the entry's text.
    pub passage: Passage,
    /// What speaks for telling it.
    pub features: Features,
}

impl Offer {
    /// `mentions` are the places in the text that cite the file.
    pub(super) fn measure(
        found: &Candidate<'_>,
        subject: &Subject,
        mut entry: EntryFacts,
        mentions: &[usize],
    ) -> Self {
        let (reading, all) = (&found.reading, found.reading.passages());
        entry.known_share = subject.share(subject.known());
        entry.title_evidence = subject.evidence(reading.terms_above_body(), 0.0);
        entry.passages = all.len();
        let measure = |passage: Passage| {
            let Range { start, end } = passage.range;
            let heading = passage
                .heading
                .clone()
                .filter(|it| it.start < start)
                .unwrap_or_default();
            let terms = reading
                .terms_within(heading)
                .chain(reading.terms_within(start..end));
            let evidence = subject.evidence(terms, 0.125 + (end - start) as f64 / 1300.0);
            let facts = PassageFacts {
                share: subject.share(evidence),
                cites_file: mentions.iter().any(|at| passage.range.contains(at)),
            };
            (passage, facts)
        };
        let mut measured = Vec::from_iter(all.iter().cloned().map(measure));
        let worth = |facts: &PassageFacts| facts.share + CITING * f64::from(facts.cites_file);
        measured.sort_by(|(_, one), (_, other)| worth(other).total_cmp(&worth(one)));
        let weighed = (0..MOST_PASSAGES)
            .zip(measured)
            .map(|(place, (passage, facts))| Weighed {
                passage,
                features: Features::of(&entry, &facts, place),
            });
        Self::of(found, weighed.collect())
    }

    /// The passage that holds the quotation at this byte, and the next, which often has the cure.
    pub(super) fn quoting(found: &Candidate<'_>, at: usize) -> Self {
        let all = found.reading.passages();
        let first = all
            .partition_point(|it| it.range.end <= at)
            .min(all.len() - 1);
        let weighed = all
            .iter()
            .skip(first)
            .take(2)
            .cloned()
            .map(|passage| Weighed {
                passage,
                features: Features::default(),
            });
        Self {
            certainty: Some(Certainty::QuotedError),
            ..Self::of(found, weighed.collect())
        }
    }

    fn of(found: &Candidate<'_>, passages: Vec<Weighed>) -> Self {
        let text = found.reading.text();
        Self {
            row: found.row.clone(),
            text: text.body.to_string(),
            about: text.about.clone(),
            certainty: None,
            file: None,
            passages,
        }
    }
}

/// When the newest entries last changed.
pub(super) struct Recency(Vec<i64>);

impl Recency {
    pub(super) fn read(db: &Corpus<'_>, filter: &Filter) -> Result<Self> {
        let conditions = filter.conditions();
        let sql = format!(
            "SELECT updated FROM entries WHERE {} ORDER BY updated DESC LIMIT {NEWEST}",
            conditions.sql()
        );
        let mut statement = db.prepare_cached(&sql)?;
        let times = statement.query_map(conditions.values([]), |row| row.get(0))?;
        times.collect::<Result<_>>().map(Self)
    }

    /// 1 for the newest entry. After a fresh clone all are equally new, and so all come last.
    pub(super) fn rank(&self, updated: Timestamp) -> usize {
        let as_new = |time: &i64| *time >= updated.millis() - SAME_TIME_MILLIS;
        self.0.partition_point(as_new).max(1)
    }
}
