//! Finds texts that are like a given one, and measures how much two have in common.
//!
//! A text is a set of features here, such as its words or its lines. Duplicates and the
//! import each choose their features and their bar.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

/// Numbered texts, which can be looked up by their features.
pub(crate) struct Pool<F> {
    /// The texts that have each feature, in the order in which they were added.
    holders: HashMap<F, Vec<usize>>,
    limits: Limits,
}

/// Bounds on one lookup. They keep the work of looking up every text linear.
pub(crate) struct Limits {
    /// How many of the text's features are used, the rarest first.
    pub(crate) features: usize,
    /// How many texts each feature brings, the last added first.
    pub(crate) per_feature: usize,
    /// How many candidates are given.
    pub(crate) candidates: usize,
}

impl<F: Eq + Hash + Clone> Pool<F> {
    pub(crate) fn new(limits: Limits) -> Self {
        Self {
            holders: HashMap::new(),
            limits,
        }
    }

    pub(crate) fn add<'a>(&mut self, text: usize, features: impl IntoIterator<Item = &'a F>)
    where
        F: 'a,
    {
        for feature in features {
            self.holders.entry(feature.clone()).or_default().push(text);
        }
    }

    /// The texts that share any of these features. Those that share more, and rarer ones, come first.
    pub(crate) fn candidates<'a>(&self, features: impl IntoIterator<Item = &'a F>) -> Vec<usize>
    where
        F: 'a,
    {
        let limits = &self.limits;
        let holders = |feature| self.holders.get(feature);
        let mut lists: Vec<&Vec<usize>> = features.into_iter().filter_map(holders).collect();
        lists.sort_by_key(|list| list.len());
        let mut scores: HashMap<usize, usize> = HashMap::new();
        for list in lists.into_iter().take(limits.features) {
            for text in list.iter().rev().take(limits.per_feature) {
                *scores.entry(*text).or_default() += 1 + limits.per_feature / list.len();
            }
        }
        let mut best: Vec<usize> = scores.keys().copied().collect();
        best.sort_by_cached_key(|text| (Reverse(scores[text]), *text));
        best.truncate(limits.candidates);
        best
    }
}

/// How many features two texts have in common. Each share is 0 if there is nothing to compare.
#[derive(Clone, Copy)]
pub(crate) struct Overlap {
    shared: usize,
    ours: usize,
    theirs: usize,
}

impl Overlap {
    pub(crate) fn between<'a, F: Ord + 'a>(
        ours: impl IntoIterator<Item = &'a F>,
        theirs: &BTreeSet<F>,
    ) -> Self {
        let mut overlap = Self {
            shared: 0,
            ours: 0,
            theirs: theirs.len(),
        };
        for feature in ours {
            overlap.ours += 1;
            overlap.shared += usize::from(theirs.contains(feature));
        }
        overlap
    }

    /// As a share of all that either has.
    pub(crate) fn of_both(self) -> f64 {
        self.share_of(self.ours + self.theirs - self.shared)
    }

    /// As a share of the first text.
    pub(crate) fn of_ours(self) -> f64 {
        self.share_of(self.ours)
    }

    fn share_of(self, whole: usize) -> f64 {
        self.shared as f64 / whole.max(1) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_feature_counts_most_and_a_common_one_brings_only_the_latest() {
        let mut pool = Pool::new(Limits {
            features: 8,
            per_feature: 2,
            candidates: 8,
        });
        pool.add(0, &["rare", "common"]);
        (1..5).for_each(|text| pool.add(text, &["common"]));
        assert_eq!(pool.candidates(&["common", "rare", "unknown"]), [0, 3, 4]);
    }

    #[test]
    fn shares_are_taken_of_both_or_of_ours() {
        let shares = |ours: &[u8], theirs: &[u8]| {
            let overlap = Overlap::between(ours, &theirs.iter().copied().collect());
            [overlap.of_both(), overlap.of_ours()]
        };
        assert_eq!(shares(&[1, 2, 3, 4], &[4, 5]), [0.2, 0.25]);
        assert_eq!(shares(&[], &[]), [0.0; 2]);
    }
}
