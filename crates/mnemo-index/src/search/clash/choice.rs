//! What a text picks from among things of which a project mostly has one, such as package managers.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

/// How much two texts must have in common before their different picks are a clash.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    /// The words are everyday ones, so the texts must be on one subject.
    Subject,
    /// A project may have one for each purpose.
    Purpose,
    /// A project has one.
    Project,
}

pub(super) const RIVALS: [(Scope, &[&str]); 21] = [
    (
        Scope::Subject,
        &[
            "monday",
            "tuesday",
            "wednesday",
            "thursday",
            "friday",
            "saturday",
            "sunday",
        ],
    ),
    (Scope::Subject, &["daily", "weekly", "monthly", "nightly"]),
    (Scope::Subject, &["main", "master", "develop", "trunk"]),
    (Scope::Purpose, &["postgres", "mysql", "sqlite", "mongodb"]),
    (Scope::Purpose, &["redis", "memcached"]),
    (Scope::Purpose, &["tabs", "spaces"]),
    (Scope::Purpose, &["rebase", "squash"]),
    (Scope::Purpose, &["camelcase", "snakecase", "kebabcase"]),
    (Scope::Purpose, &["aws", "gcp", "azure"]),
    (Scope::Purpose, &["vercel", "netlify", "heroku"]),
    (Scope::Project, &["npm", "pnpm", "yarn", "bun"]),
    (Scope::Project, &["pip", "uv", "poetry", "pipenv", "conda"]),
    (Scope::Project, &["jest", "vitest", "mocha"]),
    (Scope::Project, &["pytest", "unittest"]),
    (Scope::Project, &["cypress", "playwright", "selenium"]),
    (Scope::Project, &["eslint", "biome", "oxlint"]),
    (Scope::Project, &["black", "ruff", "flake8"]),
    (Scope::Project, &["webpack", "vite", "rollup", "esbuild"]),
    (Scope::Project, &["maven", "gradle", "bazel"]),
    (Scope::Project, &["docker", "podman"]),
    (
        Scope::Project,
        &["jenkins", "circleci", "buildkite", "travis"],
    ),
];

pub(super) const DENIALS: [&str; 8] = [
    "never",
    "not",
    "don't",
    "dont",
    "no",
    "avoid",
    "forbidden",
    "without",
];
/// A denial rejects a rival within this many words after it.
const DENIAL_REACH: usize = 3;

/// A text's stand on one group of rivals.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Choice {
    /// Its place in [`RIVALS`].
    pub(super) group: usize,
    /// The first clause that picks any decides: later ones mostly say what is wrong with the others.
    pub(super) picked: BTreeSet<String>,
    pub(super) rejected: BTreeSet<String>,
    pub(super) is_in_title: bool,
}

impl Choice {
    /// The stands that these clauses take. The first `in_title` of them are the title's.
    pub(super) fn all_in(clauses: &[Vec<&str>], in_title: usize) -> Vec<Self> {
        let mut choices: Vec<Self> = Vec::new();
        for (number, words) in clauses.iter().enumerate() {
            let decided = choices.iter().filter(|it| !it.picked.is_empty());
            let decided = Vec::from_iter(decided.map(|it| it.group));
            for (at, word) in words.iter().enumerate() {
                let Some((group, name)) = rival(word) else {
                    continue;
                };
                let known = choices.iter().position(|it| it.group == group);
                let place = known.unwrap_or_else(|| {
                    choices.push(Self {
                        group,
                        is_in_title: number < in_title,
                        ..Self::default()
                    });
                    choices.len() - 1
                });
                let choice = &mut choices[place];
                if choice.picked.contains(name) || choice.rejected.contains(name) {
                    continue;
                }
                if is_rejected(words, at) {
                    choice.rejected.insert(name.to_owned());
                } else if !decided.contains(&group) {
                    choice.picked.insert(name.to_owned());
                }
            }
        }
        choices
    }

    pub(super) fn scope(&self) -> Scope {
        RIVALS
            .get(self.group)
            .map_or(Scope::Subject, |(scope, _)| *scope)
    }

    /// The words of its group that it does not pick.
    pub(super) fn others(&self) -> impl Iterator<Item = &'static str> {
        let names = RIVALS
            .get(self.group)
            .into_iter()
            .flat_map(|(_, names)| *names);
        names.copied().filter(|name| !self.picked.contains(*name))
    }
}

/// The word's group, and its usual spelling.
pub(super) fn rival(word: &str) -> Option<(usize, &'static str)> {
    static GROUPS: LazyLock<HashMap<&str, usize>> = LazyLock::new(|| {
        let mut groups = HashMap::default();
        for (group, (_, names)) in RIVALS.iter().enumerate() {
            groups.extend(names.iter().map(|name| (*name, group)));
        }
        groups
    });
    let word = match word {
        "postgresql" => "postgres",
        "snake_case" => "snakecase",
        "kebab-case" => "kebabcase",
        _ if word.ends_with("days") => word.trim_end_matches('s'),
        _ => word,
    };
    let (name, group) = GROUPS.get_key_value(word)?;
    Some((*group, name))
}

/// Whether the clause speaks against the rival at `at`, as in "not npm" or "from npm to pnpm".
fn is_rejected(words: &[&str], at: usize) -> bool {
    let (before, after) = (&words[..at], &words[at + 1..]);
    let has_rival = |words: &[&str]| words.iter().any(|word| rival(word).is_some());
    let mut near = before.iter().rev().take(DENIAL_REACH);
    match (before, after) {
        ([earlier @ .., first, "or" | "nor" | "and"], _) if rival(first).is_some() => {
            is_rejected(words, earlier.len())
        }
        ([.., "instead", "of"] | [.., "rather", "than"] | [.., "stop" | "stopped", "using"], _) => {
            true
        }
        ([.., "replace" | "replaces" | "replaced" | "dropped"], _) => true,
        ([earlier @ .., "over"], _) => has_rival(earlier),
        ([.., "from"], ["to", later @ ..]) => has_rival(later),
        (
            _,
            [
                "is" | "are" | "was",
                "banned" | "forbidden" | "deprecated" | "replaced",
                ..,
            ],
        ) => true,
        (
            _,
            [
                "is" | "are",
                "not" | "no",
                "allowed" | "used" | "longer",
                ..,
            ],
        ) => true,
        _ => near.any(|word| DENIALS.contains(word)),
    }
}
