//! Replays real tasks through the hook, each with weights that were fitted without its owner's tasks.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Result, anyhow};
use camino::Utf8Path;
use serde_json::{Value, json};

use super::contenders::{Bm25, Contender, Mnemo};
use super::fit::{self, Example};
use super::set::{Half, Set, Shape, read};
use super::task::{PROMPTS, READS, Task, prompt};
use crate::binaries::Binaries;
use crate::workspace;

const WEIGHTS: &str = "crates/mnemo-index/src/search/delivery/weights.tsv";
const FOLDS: usize = 5;
/// Replit Agent's folder. The subjects of those commits look generated.
const GENERATED: &str = ".agents/memory";

#[derive(clap::Args)]
pub struct Options {
    /// Write the weights, fitted on all tasks, into the checked-in table
    #[arg(long, requires = "tasks")]
    fit: bool,
    /// Replay the tasks with these bars too
    #[arg(long, value_delimiter = ',', requires = "tasks")]
    bars: Vec<f64>,
}

/// What one replay of one task added to its chat.
#[derive(Default)]
struct Replay {
    is_served: bool,
    has_lines: bool,
    notes: usize,
    characters: usize,
    /// Whether another repository's prompt recalled anything.
    is_disturbed: bool,
}

/// `list` has a header, then a repository, its memory folder and a commit on each line.
pub fn run(
    binaries: &Binaries,
    list: &Utf8Path,
    repos: &Utf8Path,
    options: &Options,
    misses: bool,
) -> Result<()> {
    let list = read(list)?;
    let tasks = in_parallel(&Vec::from_iter(list.lines().skip(1)), |_, line| {
        Task::check_out(binaries, repos, line)
    })?;
    let path = workspace::root()?.join(WEIGHTS);
    let (table, folds) = (read(&path)?, folds(&tasks));
    let examples = in_parallel(&tasks, |at, task| {
        fit::of_task(task, &[1, 2].map(|turn| foreign(&tasks, at, turn)))
    })?;
    let set = Set::read(
        &workspace::root()?.join("fixtures/eval"),
        Half::Tune,
        Shape::Notes,
    )?;
    let questions = fit::of_questions(&Mnemo::new(binaries, &set, None)?, &set)?;
    // The fold after the last has no task, so its weights are fitted on all.
    let weights = in_parallel(&Vec::from_iter(0..=FOLDS), |_, fold| {
        let others = examples.iter().zip(&folds).filter(|(_, of)| *of != fold);
        fit::weights(&Vec::<&Example>::from_iter(
            others.flat_map(|(all, _)| all).chain(&questions),
        ))
    })?;
    if options.fit {
        fs::write(path, fit::table(&table, &weights[FOLDS], None))?;
    }
    println!(
        "\n| Tasks | Bar | Served | Rewritten lines arrive | Notes | Characters | Another repository's prompt |\n|---|---|---|---|---|---|---|"
    );
    for bar in options.bars.iter().copied().map(Some).chain([None]) {
        let replays = in_parallel(&tasks, |at, task| {
            task.mnemo
                .use_weights(&fit::table(&table, &weights[folds[at]], bar))?;
            replay(task, &format!("{bar:?}"), foreign(&tasks, at, 3))
        })?;
        report(&tasks, &replays, bar, misses);
    }
    report_baselines(&tasks)?;
    report_costs(&tasks)
}

/// Owners with many tasks are placed first, each into the smallest fold.
fn folds(tasks: &[Task]) -> Vec<usize> {
    let mut counts = BTreeMap::<&str, usize>::new();
    tasks
        .iter()
        .for_each(|task| *counts.entry(&task.owner).or_default() += 1);
    let mut owners = Vec::from_iter(counts);
    owners.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let (mut sizes, mut folds) = ([0; FOLDS], BTreeMap::new());
    for (owner, count) in owners {
        let smallest = (0..FOLDS)
            .min_by_key(|fold| sizes[*fold])
            .unwrap_or_default();
        sizes[smallest] += count;
        folds.insert(owner, smallest);
    }
    tasks.iter().map(|task| folds[&*task.owner]).collect()
}

/// The subject of another owner's task; a different one for each `turn`.
fn foreign(tasks: &[Task], at: usize, turn: usize) -> &str {
    let others = Vec::from_iter(tasks.iter().filter(|task| task.owner != tasks[at].owner));
    let other = others.get((at * 37 + turn * 59) % others.len().max(1));
    other.map_or("", |task| &task.turn.prompt)
}

fn start() -> Value {
    json!({"hook_event_name": "SessionStart", "source": "startup"})
}

fn replay(task: &Task, chat: &str, foreign: &str) -> Result<Replay> {
    task.mnemo.hook(chat, start())?;
    let (mut text, mut notes) = (String::new(), BTreeMap::new());
    for event in [prompt(&task.turn.prompt)]
        .into_iter()
        .chain(task.reads(&task.turn))
    {
        let (added, keys) = task.mnemo.hook(chat, event)?;
        text += &added;
        notes.extend(keys);
    }
    let (_, recalled) = task
        .mnemo
        .hook(&format!("{chat} foreign"), prompt(foreign))?;
    Ok(Replay {
        is_served: notes.values().any(|stem| task.needed.contains(stem)),
        has_lines: task.has_rewritten_lines(&text),
        notes: notes.len(),
        characters: text.chars().count(),
        is_disturbed: !recalled.is_empty(),
    })
}

fn report(tasks: &[Task], replays: &[Replay], bar: Option<f64>, misses: bool) {
    let groups = [
        ("All", None),
        ("Replit Agent's", Some(true)),
        ("The others", Some(false)),
    ];
    for (name, is_generated) in groups.into_iter().take(if bar.is_some() { 1 } else { 3 }) {
        let is_in = |task: &Task| is_generated.is_none_or(|it| it == (task.folder == GENERATED));
        let group = Vec::from_iter(tasks.iter().zip(replays).filter(|(task, _)| is_in(task)));
        let sum = |of: fn(&Replay) -> usize| {
            group.iter().map(|(_, replay)| of(replay)).sum::<usize>() as f64
        };
        let count = group.len().max(1) as f64;
        let rewrote = group
            .iter()
            .filter(|(task, _)| task.rewrote_lines())
            .count();
        println!(
            "| {name} ({count}) | {} | {:.1}% | {:.1}% of {rewrote} | {:.1} | {:.0} | {:.1}% |",
            bar.map_or("checked in".to_owned(), |bar| bar.to_string()),
            100.0 * sum(|it| it.is_served.into()) / count,
            100.0 * sum(|it| it.has_lines.into()) / rewrote.max(1) as f64,
            sum(|it| it.notes) / count,
            sum(|it| it.characters) / count,
            100.0 * sum(|it| it.is_disturbed.into()) / count,
        );
    }
    let missed = tasks
        .iter()
        .zip(replays)
        .filter(|(_, replay)| misses && bar.is_none() && !replay.is_served);
    missed.for_each(|(task, _)| println!("not served: {}", task.name));
}

fn report_baselines(tasks: &[Task]) -> Result<()> {
    let orders = in_parallel(tasks, |_, task| {
        let mut notes = Vec::from_iter(task.notes.iter().filter(|(stem, _)| *stem != "MEMORY"));
        let mut set = Set::default();
        set.files.extend(
            notes
                .iter()
                .map(|(stem, (text, _))| ((*stem).clone(), text.clone())),
        );
        notes.sort_by_key(|(_, (_, age))| *age);
        let newest = notes.into_iter().map(|(stem, _)| stem.clone()).collect();
        Ok([Bm25::new(&set)?.search(&task.turn.prompt)?, newest])
    })?;
    println!("\n| Served by the first | 1 | 2 | 3 | 5 |\n|---|---|---|---|---|");
    for (at, name) in ["BM25 of the prompt", "Recency alone"]
        .into_iter()
        .enumerate()
    {
        let cells = [1, 2, 3, 5].map(|first| {
            let is_served = |(task, orders): &(&Task, &[Vec<String>; 2])| {
                orders[at]
                    .iter()
                    .take(first)
                    .any(|stem| task.needed.contains(stem))
            };
            let served = tasks.iter().zip(&orders).filter(is_served).count();
            format!("{:.0}%", 100.0 * served as f64 / tasks.len().max(1) as f64)
        });
        println!("| {name} | {} |", cells.join(" | "));
    }
    Ok(())
}

/// The brief against `MEMORY.md`, and what a long chat is told in a folder of about 30 notes.
fn report_costs(tasks: &[Task]) -> Result<()> {
    let costs = in_parallel(tasks, |_, task| {
        let index = task.notes.get("MEMORY").map_or("", |(text, _)| text);
        let loaded = index
            .split_inclusive('\n')
            .take(200)
            .flat_map(str::chars)
            .take(25_000)
            .count();
        let (brief, mut told) = (task.mnemo.brief()?.chars().count(), None);
        if (20..=40).contains(&task.notes.len()) {
            task.mnemo.hook("long", start())?;
            for turn in &task.long_chat {
                for event in [prompt(&turn.prompt)].into_iter().chain(task.reads(turn)) {
                    *told.get_or_insert(0) += task.mnemo.hook("long", event)?.0.chars().count();
                }
            }
        }
        Ok((loaded, brief, told))
    })?;
    let (loaded, briefs): (Vec<usize>, Vec<usize>) = costs.iter().map(|it| (it.0, it.1)).unzip();
    let ratio = briefs.iter().sum::<usize>() as f64 / loaded.iter().sum::<usize>().max(1) as f64;
    println!("\nThe briefs are {ratio:.2} times as long as the MEMORY.md files.");
    let (briefs, told): (Vec<usize>, Vec<usize>) =
        costs.iter().filter_map(|it| Some((it.1, it.2?))).unzip();
    let mean = |all: &[usize]| all.iter().sum::<usize>() / all.len().max(1);
    println!(
        "A chat of {PROMPTS} prompts and {READS} reads, in {} folders of 20 to 40 notes: a brief of {} characters and deliveries of {} on average, and of {} at most.",
        told.len(),
        mean(&briefs),
        mean(&told),
        told.iter().max().unwrap_or(&0)
    );
    Ok(())
}

/// `work` for each item and its place, on all cores.
pub fn in_parallel<I: Sync, T: Send>(
    items: &[I],
    work: impl Fn(usize, &I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let share = |first: usize| {
        let own = items.iter().enumerate().skip(first).step_by(threads);
        own.map(|(at, item)| Ok((at, work(at, item)?)))
            .collect::<Result<Vec<_>>>()
    };
    let mut done = BTreeMap::new();
    std::thread::scope(|scope| {
        for thread in Vec::from_iter((0..threads).map(|first| {
            scope.spawn({
                let share = &share;
                move || share(first)
            })
        })) {
            done.extend(thread.join().map_err(|_| anyhow!("a thread panicked"))??);
        }
        Ok(done.into_values().collect())
    })
}
