//! The figures, and the misses behind them.

use std::fmt;

use anyhow::Result;

use super::contenders::Contender;
use super::set::Set;

/// Where search put each question's first answer.
pub struct Ranks {
    /// From 0; none when it is not among the hits.
    places: Vec<Option<usize>>,
    pub misses: Vec<String>,
}

impl Ranks {
    pub const HEADER: &str = "| Search | Recall@1 | Recall@5 | MRR@10 |\n|---|---|---|---|";

    pub fn measure(contender: &dyn Contender, set: &Set) -> Result<Self> {
        let (mut places, mut misses) = (Vec::new(), Vec::new());
        for question in &set.questions {
            let hits = contender.search(&question.text)?;
            let place = hits.iter().position(|hit| question.answers.contains(hit));
            if place != Some(0) {
                let rank = place.map_or("none".to_owned(), |place| (place + 1).to_string());
                let (kind, text, first) = (&question.kind, &question.text, hits.first());
                misses.push(format!("rank {rank} ({kind}): {text} -> {first:?}"));
            }
            places.push(place);
        }
        Ok(Self { places, misses })
    }

    fn mean(&self, worth: impl Fn(usize) -> f64) -> f64 {
        let sum = self
            .places
            .iter()
            .flatten()
            .fold(0.0, |sum, &place| sum + worth(place));
        sum / self.places.len().max(1) as f64
    }
}

impl fmt::Display for Ranks {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [one, five] = [1, 5].map(|top| self.mean(|place| f64::from(place < top)));
        let reciprocal = self.mean(|place| 1.0 / (place + 1) as f64);
        write!(out, "{one:.3} | {five:.3} | {reciprocal:.3}")
    }
}

/// What the prompt hook added, when each question and unrelated prompt began a chat.
#[derive(Default)]
pub struct Recalls {
    relevant: Share,
    disturbed: Share,
    served: Share,
    pub misses: Vec<String>,
}

impl Recalls {
    pub const HEADER: &str = "| Prompt recall | Injected entries that are relevant \
        | Unrelated prompts that get any | Questions served |\n|---|---|---|---|";

    /// None for a contender that has no such hook.
    pub fn measure(contender: &dyn Contender, set: &Set) -> Result<Option<Self>> {
        let questions = set
            .questions
            .iter()
            .map(|question| (&question.text, &question.answers[..]));
        let unrelated = set.unrelated.iter().map(|prompt| (prompt, &[][..]));
        let mut recalls = Self::default();
        for (chat, (prompt, answers)) in questions.chain(unrelated).enumerate() {
            let Some(given) = contender.recall(chat, prompt)? else {
                return Ok(None);
            };
            recalls.count(prompt, answers, &given);
        }
        Ok(Some(recalls))
    }

    fn count(&mut self, prompt: &str, answers: &[String], given: &[String]) {
        for note in given {
            if !self.relevant.count(answers.contains(note)) {
                self.misses.push(format!("injected {note}: {prompt}"));
            }
        }
        if answers.is_empty() {
            self.disturbed.count(!given.is_empty());
        } else if !self
            .served
            .count(given.iter().any(|note| answers.contains(note)))
        {
            self.misses.push(format!("not served: {prompt}"));
        }
    }
}

impl fmt::Display for Recalls {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{} | {} | {}",
            self.relevant, self.disturbed, self.served
        )
    }
}

#[derive(Default)]
struct Share {
    some: u32,
    all: u32,
}

impl Share {
    fn count(&mut self, is_one: bool) -> bool {
        self.some += u32::from(is_one);
        self.all += 1;
        is_one
    }
}

impl fmt::Display for Share {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = 100.0 * f64::from(self.some) / f64::from(self.all.max(1));
        write!(out, "{percent:.0}% ({} of {})", self.some, self.all)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_without_a_hit_counts_as_zero() {
        let places = vec![Some(0), Some(4), Some(5), None];
        let ranks = Ranks {
            places,
            misses: Vec::new(),
        };
        assert_eq!(ranks.to_string(), "0.250 | 0.500 | 0.342");
    }

    #[test]
    fn what_an_unrelated_prompt_gets_is_not_relevant() {
        let notes = ["a", "b"].map(str::to_owned);
        let mut recalls = Recalls::default();
        recalls.count("served", &notes[..1], &notes);
        recalls.count("not served", &notes[..1], &[]);
        recalls.count("unrelated", &[], &notes);
        assert_eq!(
            recalls.to_string(),
            "25% (1 of 4) | 100% (1 of 1) | 50% (1 of 2)"
        );
    }
}
