//! Fits the scorer's weights, by logistic regression over the passages that the real hook weighs.

use anyhow::{Context, Result};
use serde_json::Value;

use super::contenders::Mnemo;
use super::set::Set;
use super::task::{Task, prompt};

/// What a prompt from another repository counts, beside a task's own.
const FOREIGN: f64 = 9.0;
/// The same for an unrelated prompt beside a question.
const UNRELATED: f64 = 3.0;
/// What the files count that are read after such a prompt, or after none.
const OFF_TOPIC: f64 = 0.15;
const RIDGE: f64 = 0.3;
const ROUNDS: usize = 8;

/// One passage at one moment.
pub struct Example {
    features: Vec<f64>,
    is_needed: bool,
    weight: f64,
}

/// A needed note's best passage is needed, and so is each that `has_lines`.
fn examples(
    weighed: Vec<Value>,
    needed: &[String],
    has_lines: impl Fn(&str) -> bool,
    weight: f64,
) -> Vec<Example> {
    let example = |passage: Value| {
        let stem = passage["file"]
            .as_str()
            .unwrap_or_default()
            .trim_end_matches(".md");
        let is_right =
            passage["place"] == 0 || has_lines(passage["text"].as_str().unwrap_or_default());
        let features = passage["features"].as_array().into_iter().flatten();
        Example {
            features: features.filter_map(Value::as_f64).collect(),
            is_needed: needed.iter().any(|note| note == stem) && is_right,
            weight,
        }
    };
    weighed.into_iter().map(example).collect()
}

/// The task after its own prompt, after none, and after the first of the `foreign` ones; and each of those alone.
pub fn of_task(task: &Task, foreign: &[&str]) -> Result<Vec<Example>> {
    let (mut all, reads) = (Vec::new(), task.reads(&task.turn));
    let mut weigh = |chat: &str, event: &Value, needed: &[String], weight| {
        let weighed = task.mnemo.weighed(chat, event.clone())?;
        all.extend(examples(
            weighed,
            needed,
            |text| task.has_rewritten_lines(text),
            weight,
        ));
        anyhow::Ok(())
    };
    weigh("fit own", &prompt(&task.turn.prompt), &task.needed, 1.0)?;
    for (at, text) in foreign.iter().enumerate() {
        weigh(&format!("fit foreign {at}"), &prompt(text), &[], FOREIGN)?;
    }
    for (chat, weight) in [
        ("fit own", 1.0),
        ("fit none", OFF_TOPIC),
        ("fit foreign 0", OFF_TOPIC),
    ] {
        for read in &reads {
            weigh(chat, read, &task.needed, weight / reads.len() as f64)?;
        }
    }
    Ok(all)
}

/// Commits' subjects are not how people ask, so questions and unrelated prompts are fitted too.
pub fn of_questions(mnemo: &Mnemo, set: &Set) -> Result<Vec<Example>> {
    let questions = set
        .questions
        .iter()
        .map(|it| (&it.text, &it.answers[..], 1.0));
    let unrelated = set.unrelated.iter().map(|text| (text, &[][..], UNRELATED));
    let mut all = Vec::new();
    for (at, (text, answers, weight)) in questions.chain(unrelated).enumerate() {
        let weighed = mnemo.weighed(&format!("fit {at}"), prompt(text))?;
        all.extend(examples(weighed, answers, |_| false, weight));
    }
    Ok(all)
}

/// By Newton's method, with a ridge penalty.
pub fn weights(examples: &[&Example]) -> Result<Vec<f64>> {
    let size = examples
        .first()
        .context("the hook weighed no passage")?
        .features
        .len();
    let mut weights = vec![0.0; size];
    for _ in 0..ROUNDS {
        // Each row has the second derivatives, and then the first.
        let mut system = vec![vec![0.0; size + 1]; size];
        for (at, row) in system.iter_mut().enumerate() {
            (row[at], row[size]) = (RIDGE, -RIDGE * weights[at]);
        }
        for Example {
            features,
            is_needed,
            weight,
        } in examples
        {
            let sum: f64 = features.iter().zip(&weights).map(|(x, w)| x * w).sum();
            let chance = 1.0 / (1.0 + (-sum).exp());
            for (row, x) in system.iter_mut().zip(features).filter(|(_, x)| **x != 0.0) {
                let slope = weight * x * chance * (1.0 - chance);
                row.iter_mut()
                    .zip(features)
                    .for_each(|(cell, y)| *cell += slope * y);
                row[size] += weight * x * (f64::from(*is_needed) - chance);
            }
        }
        weights
            .iter_mut()
            .zip(solve(system))
            .for_each(|(weight, step)| *weight += step);
    }
    Ok(weights)
}

/// Gauss-Jordan elimination. The matrix is positive definite, so no pivot is zero.
fn solve(mut rows: Vec<Vec<f64>>) -> Vec<f64> {
    let size = rows.len();
    for at in 0..size {
        let pivot = Vec::from_iter(rows[at].iter().map(|cell| cell / rows[at][at]));
        for row in &mut rows {
            let factor = row[at];
            row.iter_mut()
                .zip(&pivot)
                .for_each(|(cell, by)| *cell -= factor * by);
        }
        rows[at] = pivot;
    }
    rows.into_iter().map(|row| row[size]).collect()
}

/// `table` with these weights in its rows' order, and with `bar` if one is given.
pub fn table(table: &str, weights: &[f64], bar: Option<f64>) -> String {
    let mut weights = weights.iter().copied();
    let row = |line: &str| {
        let cells = line.split_once('\t').filter(|_| !line.starts_with('#'));
        let value = cells.and_then(|(name, _)| if name == "bar" { bar } else { weights.next() });
        match cells.zip(value) {
            Some(((name, _), value)) => format!("{name}\t{value:.3}\n"),
            None => format!("{line}\n"),
        }
    };
    table.lines().map(row).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_weights_give_back_the_odds() {
        let cases = [
            (0.0, true, 1.0),
            (0.0, false, 4.0),
            (1.0, true, 3.0),
            (1.0, false, 1.0),
        ];
        let examples = cases.map(|(x, is_needed, count)| Example {
            features: vec![1.0, x],
            is_needed,
            weight: 1e4 * count,
        });
        let weights = weights(&examples.each_ref()).unwrap();
        assert_eq!(
            table("# a\tb\nbar\t0.1\nalways\t0\nx\t0\n", &weights, None),
            format!(
                "# a\tb\nbar\t0.1\nalways\t{:.3}\nx\t{:.3}\n",
                0.25_f64.ln(),
                12_f64.ln()
            )
        );
    }
}
