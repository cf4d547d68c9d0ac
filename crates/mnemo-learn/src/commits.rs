//! The reverts and the explained traps in a checkout's history.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;
use std::time::Duration;

use mnemo_entry::text::one_line;
use mnemo_host::git::{self, NoAnswer};
use mnemo_host::{Checkout, Host};
use mnemo_index::terms;

use crate::correction::{Subject, Terms};
use crate::item::{Item, ItemKind, public, screened};
use crate::phrases::{self, Phrases};

static TRAPS: LazyLock<Phrases> =
    LazyLock::new(|| Phrases::parse(&[include_str!("../words/traps.txt")]));

pub(crate) const MOST_COMMITS: usize = 20_000;
const TIME_LIMIT: Duration = Duration::from_secs(60);
/// What a sentence has to weigh, by `words/traps.txt`.
const LEAST_WEIGHT: i32 = 3;
const SENTENCE_BYTES: std::ops::Range<usize> = 30..420;
const SUBJECT_CHARS: usize = 100;
const ITEM_CHARS: usize = 460;
/// More than a digest has room for, also when most are known already.
const MOST_ITEMS: usize = 300;

struct Commit<'a> {
    hash: &'a str,
    date: &'a str,
    subject: String,
    body: String,
}

/// Evidence that has not been screened yet.
struct Candidate<'a> {
    commit: &'a Commit<'a>,
    kind: ItemKind,
    weight: i32,
    excerpt: String,
}

#[derive(Default)]
pub(crate) struct Commits {
    pub(crate) read: usize,
    pub(crate) items: Vec<Item>,
    /// How many did not pass the checks.
    pub(crate) withheld: usize,
}

impl Commits {
    /// Reads the messages of the newest commits of `HEAD`. That needs no file's content, and so no network.
    pub(crate) fn read(host: &Host, checkout: &Checkout) -> Result<Self, NoAnswer> {
        let mut log = git::command(host);
        log.current_dir(checkout.worktree_top())
            .args(["log", "-z", "--no-merges", "--no-show-signature"])
            .args(["--encoding=UTF-8", "--format=%h%n%as%n%s%n%b", "--abbrev=8"])
            .arg(format!("--max-count={MOST_COMMITS}"))
            .args(["--ignore-missing", "HEAD", "--"]);
        let output = git::output_within(&mut log, TIME_LIMIT)?;
        if !output.status.success() {
            return Err(NoAnswer::of(&output));
        }
        Ok(Self::of(&String::from_utf8_lossy(&output.stdout)))
    }

    fn of(log: &str) -> Self {
        let commits = Vec::from_iter(log.split_terminator('\0').filter_map(Commit::parse));
        let (mut candidates, mut reapplied) = (Vec::new(), HashSet::new());
        for commit in &commits {
            let reverted = commit.reverted();
            if ["Revert \"Revert ", "Reapply \""]
                .iter()
                .any(|it| commit.subject.starts_with(it))
            {
                reapplied.extend(reverted.and_then(|hash| hash.get(..8)));
            } else if reverted.is_none() && !commit.is_titled_revert() {
                candidates.extend(commit.as_trap());
            } else if !commit
                .hash
                .get(..8)
                .is_some_and(|it| reapplied.contains(it))
            {
                candidates.push(commit.as_revert());
            }
        }
        candidates.sort_by_key(|it| -it.weight);
        // A cherry-pick repeats a message.
        let mut texts = HashSet::new();
        candidates.retain(|it| texts.insert((&it.commit.subject, it.excerpt.clone())));
        let mut found = Self {
            read: commits.len(),
            ..Self::default()
        };
        for kind in [ItemKind::Revert, ItemKind::Trap] {
            let of_kind = candidates.iter().filter(|it| it.kind == kind);
            for item in of_kind.take(MOST_ITEMS).map(Candidate::screened) {
                found.withheld += usize::from(item.is_none());
                found.items.extend(item);
            }
        }
        found
    }
}

impl<'a> Commit<'a> {
    fn parse(record: &'a str) -> Option<Self> {
        let (hash, rest) = record.split_once('\n')?;
        let (date, message) = rest.split_once('\n')?;
        let message = public(message);
        let (subject, body) = message.split_once('\n').unwrap_or((&message, ""));
        Some(Self {
            hash,
            date,
            subject: subject.to_owned(),
            body: body.to_owned(),
        })
    }

    /// The text after git's own words for a revert. It starts with a hash.
    fn reverted(&self) -> Option<&str> {
        let (_, rest) = self.body.split_once("This reverts commit")?;
        Some(rest.trim_start_matches(['s', ' ']))
    }

    /// Also after a prefix, as in "fix: revert the cache".
    fn is_titled_revert(&self) -> bool {
        let subject = self.subject.to_lowercase();
        let mut parts = subject.splitn(2, ": ");
        parts.any(|part| part.starts_with("revert"))
    }

    fn as_revert(&self) -> Candidate<'_> {
        let mut sentences = paragraphs(&self.body).concat();
        sentences.retain(|it| !it.starts_with("This reverts commit") || it.contains(" because "));
        let reason = sentences.join(" ");
        Candidate {
            commit: self,
            kind: ItemKind::Revert,
            weight: i32::from(!reason.is_empty()) + i32::from(weigh(&reason) > 0),
            excerpt: reason,
        }
    }

    /// Its weightiest sentence, with the next one, which often says what follows from it.
    fn as_trap(&self) -> Option<Candidate<'_>> {
        let subject = self.subject.to_lowercase();
        let is = |kinds: &[&str]| i32::from(kinds.iter().any(|it| subject.starts_with(it)));
        let bias = is(&["fix", "hotfix", "bug"]) - is(&["docs", "chore", "test"]);
        let paragraphs = paragraphs(&self.body);
        let starts = paragraphs
            .iter()
            .flat_map(|all| (0..all.len()).map(|at| &all[at..]));
        let weighed = starts
            .filter(|rest| SENTENCE_BYTES.contains(&rest[0].len()))
            .map(|rest| (weigh(&rest[0]) + bias, rest));
        let (weight, rest) = weighed.min_by_key(|(weight, _)| -weight)?;
        (weight >= LEAST_WEIGHT).then(|| Candidate {
            commit: self,
            kind: ItemKind::Trap,
            weight,
            excerpt: rest[..rest.len().min(2)].join(" "),
        })
    }
}

impl Candidate<'_> {
    fn screened(&self) -> Option<Item> {
        let subject = screened(&self.commit.subject, SUBJECT_CHARS)?;
        let (text, about) = match self.excerpt.as_str() {
            "" => (format!("{subject} (no reason given)"), &subject),
            excerpt => (format!("{subject} — {excerpt}"), &self.excerpt),
        };
        Some(Item {
            kind: self.kind,
            source: format!("commit {}", self.commit.hash),
            date: self.commit.date.to_owned(),
            times: 1,
            text: screened(&text, ITEM_CHARS)?,
            weight: self.weight,
            subject: Subject {
                terms: Terms::from_iter(terms(&one_line(about, ITEM_CHARS))),
                choices: Terms::new(),
            },
        })
    }
}

fn weigh(sentence: &str) -> i32 {
    let matches = TRAPS.find(&phrases::words(sentence));
    let lines = BTreeMap::from_iter(matches.iter().map(|it| (it.line, it.section)));
    lines.values().filter_map(|it| it.parse::<i32>().ok()).sum()
}

/// The sentences of each paragraph or list item, without trailers such as `Signed-off-by`.
fn paragraphs(body: &str) -> Vec<Vec<String>> {
    let is_trailer = |line: &str| {
        let key = line.split_once(": ").map_or("", |(key, _)| key);
        (key.contains('-') && !key.contains(' '))
            || line.contains("Generated with")
            || line.starts_with("(cherry picked from")
    };
    let mut paragraphs = vec![String::new()];
    for line in body.lines().map(str::trim) {
        let item = line.strip_prefix("- ").or(line.strip_prefix("* "));
        if item.is_some() || line.is_empty() {
            paragraphs.push(String::new());
        }
        if let Some(last) = paragraphs.last_mut().filter(|_| !is_trailer(line)) {
            last.extend([item.unwrap_or(line), " "]);
        }
    }
    let sentences = |paragraph: &String| {
        let sentences = paragraph.split_inclusive(". ").map(str::trim);
        Vec::from_iter(sentences.filter(|it| !it.is_empty()).map(str::to_owned))
    };
    paragraphs.iter().map(sentences).collect()
}
