//! Looks claims up in earlier versions of the code, for all notes at once. Each answer is `None` if time runs out.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use super::claims::Claim;
use super::scan::{Finder, is_code};
use super::syntax::{identifiers, values_in};
use crate::git::{Git, Printed, Raw, lines};

/// The words before a name that declare it, in the common languages.
const DECLARING: [&str; 16] = [
    "fn",
    "def",
    "func",
    "fun",
    "function",
    "class",
    "struct",
    "enum",
    "trait",
    "interface",
    "type",
    "const",
    "static",
    "let",
    "var",
    "define",
];

/// The claims that each version of a file bears out.
struct Shown<'c> {
    /// For each claim: the position of a version that shows it, and whether the line declares the name.
    by_claim: HashMap<&'c Claim, Vec<(usize, bool)>>,
    /// The versions that a partial clone has not fetched.
    missing: Vec<usize>,
}

/// Reads each version, which is a path and a blob.
fn read<'c>(
    git: Git<'_>,
    is_partial_clone: bool,
    versions: &[(&str, &str)],
    claims: &BTreeSet<&'c Claim>,
) -> Option<Shown<'c>> {
    let blobs: Vec<&str> = versions.iter().map(|(_, blob)| *blob).collect();
    // Some versions of git give up at the first blob that they may not fetch.
    let unfetched = git.missing(if is_partial_clone { &blobs } else { &[] })?;
    let (missing, present): (Vec<usize>, Vec<usize>) =
        (0..blobs.len()).partition(|at| unfetched.contains(blobs[*at]));
    let mut by_name: HashMap<&str, Vec<&Claim>> = HashMap::new();
    for claim in claims {
        by_name.entry(claim.name()).or_default().push(claim);
    }
    let finder = Finder::new(by_name.keys().copied());
    let mut by_claim: HashMap<&Claim, Vec<(usize, bool)>> = HashMap::new();
    let wanted: Vec<&str> = present.iter().map(|at| blobs[*at]).collect();
    git.read_blobs(&wanted, |at, content| {
        let (version, path) = (present[at], versions[present[at]].0);
        finder.each_line(content, |name, line| {
            let claims = by_name.get(name).into_iter().flatten();
            for claim in claims.filter(|claim| claim.holds_in(path, line)) {
                let shown = (version, declares(line, name));
                by_claim.entry(claim).or_default().push(shown);
            }
        });
    })?;
    Some(Shown { by_claim, missing })
}

fn declares(line: &str, name: &str) -> bool {
    let mut pairs = identifiers(line).zip(identifiers(line).skip(1));
    pairs.any(|(before, word)| word == name && DECLARING.contains(&before))
        || values_in(line, name).next().is_some()
}

/// What some commits say of claims that the checkout does not bear out.
///
/// Such a claim can only have been in a file that has changed since. So the commits are put in a row behind the
/// work tree, and only the versions that differ from one to the next are read, each once.
pub(super) struct OldCode<'c> {
    /// The place of each commit in the row. `HEAD` has 0.
    places: HashMap<String, usize>,
    /// Each version's path, and the places of the commits that have it.
    versions: Vec<(String, Range<usize>)>,
    shown: Shown<'c>,
    /// How many of the commits git could compare.
    reached: usize,
}

impl<'c> OldCode<'c> {
    pub(super) fn read(
        git: Git<'_>,
        is_partial_clone: bool,
        (head, uncommitted): (&str, &Printed),
        commits: &[&str],
        claims: &BTreeSet<&'c Claim>,
    ) -> Option<Self> {
        let older = git.present("--no-walk", commits)?;
        let older = older.iter().map(String::as_str).filter(|id| *id != head);
        let row: Vec<&str> = [head].into_iter().chain(older).collect();
        let pairs = row.windows(2).map(|pair| pair.join(" ") + "\n").collect();
        let args = [
            "diff-tree",
            "--stdin",
            "--always",
            "-r",
            "-z",
            "--no-renames",
        ];
        let steps = git.run_with(&args, pairs)?;

        let (mut blobs, mut versions) = (Vec::new(), Vec::<(String, Range<usize>)>::new());
        let (mut place, mut latest) = (0, HashMap::<&str, usize>::new());
        for item in uncommitted.raw().chain(steps.raw()) {
            match item {
                Raw::Commit(_) => place += 1,
                Raw::Change(path, [older, _]) => {
                    if let Some(newer) = latest.remove(path) {
                        versions[newer].1.end = place;
                    }
                    if let Some(blob) = older.filter(|_| is_code(path)) {
                        latest.insert(path, versions.len());
                        blobs.push((path, blob));
                        versions.push((path.to_owned(), place..row.len()));
                    }
                }
            }
        }
        Some(Self {
            places: row.iter().map(|id| (*id).to_owned()).zip(0..).collect(),
            shown: read(git, is_partial_clone, &blobs, claims)?,
            versions,
            reached: place + 1,
        })
    }

    /// A file that shows the claim in one of `commits`.
    pub(super) fn witness(&self, claim: &Claim, commits: &[String]) -> Option<&str> {
        let shown = self.shown.by_claim.get(claim)?.iter();
        let fitting = shown.filter(|(version, _)| self.is_in(*version, commits));
        let (version, _) = fitting.min_by_key(|(_, is_declared)| !is_declared)?;
        Some(&self.versions[*version].0)
    }

    /// Whether all the code of these commits could be read.
    pub(super) fn has_all_of(&self, commits: &[String]) -> bool {
        let mut missing = self.shown.missing.iter();
        self.places_of(commits).all(|place| place < self.reached)
            && !missing.any(|version| self.is_in(*version, commits))
    }

    fn is_in(&self, version: usize, commits: &[String]) -> bool {
        let places = &self.versions[version].1;
        self.places_of(commits)
            .any(|place| place < self.reached && places.contains(&place))
    }

    fn places_of(&self, commits: &[String]) -> impl Iterator<Item = usize> {
        commits.iter().filter_map(|id| self.places.get(id).copied())
    }
}

/// What the history of some files says of the claims that they once showed.
#[derive(Default)]
pub(super) struct FileHistories<'c> {
    /// For a claim and a file that has shown it: whether it declared the name.
    pub(super) had: HashMap<(&'c Claim, String), bool>,
    /// The files of which some version could not be read.
    pub(super) incomplete: HashSet<String>,
}

impl<'c> FileHistories<'c> {
    /// Reads each version that the commits of `range` have of these files.
    pub(super) fn read(
        git: Git<'_>,
        is_partial_clone: bool,
        range: &[&str],
        asked: &[(&'c Claim, &str)],
    ) -> Option<Self> {
        if asked.is_empty() {
            return Some(Self::default());
        }
        let files: BTreeSet<&str> = asked.iter().map(|(_, file)| *file).collect();
        let log = log_of(git, range, &files)?;
        let versions: BTreeSet<(&str, &str)> = (log.changes())
            .flat_map(|(path, blobs)| blobs.into_iter().flatten().map(move |blob| (path, blob)))
            .collect();
        let versions = Vec::from_iter(versions);
        let claims = asked.iter().map(|(claim, _)| *claim).collect();
        let shown = read(git, is_partial_clone, &versions, &claims)?;
        let path = |version: usize| versions[version].0.to_owned();
        let mut found = Self::default();
        for (claim, lines) in shown.by_claim {
            for (version, is_declared) in lines {
                *found.had.entry((claim, path(version))).or_default() |= is_declared;
            }
        }
        found.incomplete.extend(shown.missing.into_iter().map(path));
        if !log.is_whole {
            found.incomplete.extend(files.into_iter().map(Into::into));
        }
        Some(found)
    }
}

/// The changes to these files, the newest first, for [`Printed::raw`]. `choice` has the commits, and any options.
pub(super) fn log_of(git: Git<'_>, choice: &[&str], files: &BTreeSet<&str>) -> Option<Printed> {
    let log = ["-c", "log.follow=false", "log", "--no-show-signature"];
    let format = ["-z", "--raw", "--no-abbrev", "--no-renames", "--root"];
    let rest = ["--no-color", "--format=%H", "--stdin"];
    let files = files.iter().copied().filter(|file| !file.contains('\n'));
    let input = lines(&Vec::from_iter(["--"].into_iter().chain(files)));
    git.run_with(&[&log[..], &format, choice, &rest].concat(), input)
}
