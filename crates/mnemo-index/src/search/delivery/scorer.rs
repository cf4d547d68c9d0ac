//! The chance that a chat needs a passage: a weighted sum of a dozen features, with fitted weights.

use serde::{Deserialize, Serialize};

const FITTED: &str = include_str!("weights.tsv");

/// Each feature's name in the table of weights, and what a high value says, if that is a reason to tell.
const FEATURES: [(&str, Option<&str>); 13] = [
    ("always", None),
    ("file", None),
    ("known", None),
    ("match", Some("it is among the best matches for the prompt")),
    ("lead", Some("no other entry matches nearly as well")),
    (
        "title",
        Some("its title or description has the prompt's words"),
    ),
    ("recency", Some("it changed lately")),
    ("cited", Some("it cites the file")),
    ("path", Some("it has the words of the file's path")),
    ("names", Some("it has names that the file uses")),
    ("passage", Some("the passage has the prompt's words")),
    ("citing", Some("the passage cites the file")),
    ("further", None),
];

/// What holds for every passage of an entry at one moment. At a file, "the prompt" is the chat's topic.
#[derive(Default)]
pub(super) struct EntryFacts {
    pub(super) is_file: bool,
    /// The share of the prompt that the wiki has words for.
    pub(super) known_share: f64,
    /// Its search score, as a share of the best.
    pub(super) match_share: f64,
    /// By what share of that it is ahead of the second.
    pub(super) lead: f64,
    pub(super) title_evidence: f64,
    /// 1 for the newest entry.
    pub(super) recency_rank: usize,
    /// How surely it cites the file, as far as no topic says more.
    pub(super) cited: f64,
    /// Its search score for the words of the file's path, as a share of the best.
    pub(super) path_words: f64,
    pub(super) shared_names: f64,
    pub(super) passages: usize,
}

pub(super) struct PassageFacts {
    /// The share of the prompt that it explains.
    pub(super) share: f64,
    pub(super) cites_file: bool,
}

/// What is known of one passage at one moment.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Features([f32; FEATURES.len()]);

impl Features {
    /// `place` is 0 for the entry's best passage.
    pub(super) fn of(entry: &EntryFacts, passage: &PassageFacts, place: usize) -> Self {
        let values = [
            1.0,
            f64::from(entry.is_file),
            f64::from(!entry.is_file) * entry.known_share,
            entry.match_share,
            entry.lead,
            entry.title_evidence.ln_1p(),
            1.0 / entry.recency_rank.max(1) as f64,
            entry.cited,
            entry.path_words,
            entry.shared_names.ln_1p(),
            passage.share,
            f64::from(passage.cites_file),
            f64::from(place > 0) * (entry.passages as f64).ln(),
        ];
        Self(values.map(|value| value as f32))
    }
}

/// The weights, and the bar that a passage must pass.
#[derive(Debug, Clone)]
pub struct Scorer {
    weights: [f64; FEATURES.len()],
    /// The least chance at which a passage is told.
    pub bar: f64,
}

impl Scorer {
    /// The scorer that mnemo ships.
    pub fn fitted() -> Self {
        Self::parse(FITTED).expect("a test reads the checked-in table")
    }

    /// Reads a table with a name, a tab and a number on each line. `None` if a row is missing.
    pub fn parse(table: &str) -> Option<Self> {
        let value = |name: &str| -> Option<f64> {
            let mut rows = table.lines().filter_map(|line| line.split_once('\t'));
            rows.find(|(first, _)| *first == name)?.1.parse().ok()
        };
        let weights = FEATURES
            .iter()
            .map(|(name, _)| value(name))
            .collect::<Option<Vec<_>>>()?;
        Some(Self {
            weights: weights.try_into().ok()?,
            bar: value("bar")?,
        })
    }

    /// From 0 to 1.
    pub fn chance(&self, features: &Features) -> f64 {
        1.0 / (1.0 + (-self.terms(features).sum::<f64>()).exp())
    }

    /// What speaks for the passage, in words, the weightiest first.
    pub fn reasons(&self, features: &Features) -> Vec<&'static str> {
        const WORTH_NAMING: f64 = 0.3;
        let named = self.terms(features).zip(FEATURES);
        let mut reasons =
            Vec::from_iter(named.filter_map(|(term, (_, words))| Some((term, words?))));
        reasons.retain(|(term, _)| *term >= WORTH_NAMING);
        reasons.sort_by(|one, other| other.0.total_cmp(&one.0));
        reasons.into_iter().map(|(_, words)| words).collect()
    }

    fn terms(&self, features: &Features) -> impl Iterator<Item = f64> {
        let pairs = self.weights.into_iter().zip(features.0);
        pairs.map(|(weight, value)| weight * f64::from(value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The fit writes its weights by position, and the scorer reads them by name.
    #[test]
    fn the_table_lists_the_features_in_their_order() {
        let rows = FITTED.lines().filter_map(|line| line.split_once('\t'));
        let names = Vec::from_iter(rows.map(|(name, _)| name).filter(|name| *name != "bar"));
        assert_eq!(names, FEATURES.map(|(name, _)| name));
        assert!(Scorer::fitted().chance(&Features::default()) == 0.5);
        assert!(Scorer::parse("bar\t0.1").is_none());
    }
}
