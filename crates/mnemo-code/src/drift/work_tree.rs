//! What the work tree says now.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use camino::Utf8Path;
use mnemo_host::fs::read_limited;

use super::claims::Claim;
use super::syntax::{code_of, identifiers, values_in};

pub(super) const MOST_FILE_BYTES: u64 = 1 << 20;
/// Files with these endings are not searched: prose and logs still name things that the code has lost.
pub(super) const NO_CODE: [&str; 11] = [
    ".md",
    ".mdx",
    ".txt",
    ".rst",
    ".adoc",
    ".log",
    ".jsonl",
    ".csv",
    ".lock",
    "-lock.json",
    ".patch",
];

#[derive(Default)]
pub(super) struct WorkTree {
    /// For each claim that is true, a file that shows it.
    pub(super) witnesses: HashMap<Claim, String>,
    /// For the name in any other claim of a value: the files that give it one, and which.
    pub(super) values: HashMap<String, Vec<(String, String)>>,
}

impl WorkTree {
    /// Reads the `likely` files, and then others until every claim has a witness. `None` if time runs out.
    pub(super) fn read(
        top: &Utf8Path,
        claims: HashSet<&Claim>,
        likely: Vec<&str>,
        deadline: Instant,
    ) -> Option<Self> {
        let mut open: HashMap<&str, Vec<&Claim>> = HashMap::new();
        claims
            .into_iter()
            .for_each(|claim| open.entry(claim.name()).or_default().push(claim));
        let (mut tree, mut met) = (Self::default(), HashSet::new());
        let mut files = likely
            .into_iter()
            .map(str::to_owned)
            .chain(std::iter::once(top).flat_map(crate::files::walk));
        while !open.is_empty()
            && let Some(file) = files.next()
        {
            if Instant::now() >= deadline {
                return None;
            }
            if NO_CODE.iter().any(|end| file.ends_with(end))
                || file.starts_with(".claude/")
                || !met.insert(file.clone())
            {
                continue;
            }
            let bytes = read_limited(top.join(&file), MOST_FILE_BYTES).unwrap_or_default();
            if memchr::memchr(0, &bytes).is_none() {
                String::from_utf8_lossy(&bytes)
                    .lines()
                    .map(code_of)
                    .for_each(|line| tree.read_line(&file, line, &mut open));
            }
        }
        Some(tree)
    }

    fn read_line(&mut self, file: &str, line: &str, open: &mut HashMap<&str, Vec<&Claim>>) {
        for name in identifiers(line) {
            let Some(claims) = open.get_mut(name) else {
                continue;
            };
            for claim in claims.extract_if(.., |claim| claim.holds_in(file, line)) {
                self.witnesses.insert(claim.clone(), file.to_owned());
            }
            if claims.is_empty() {
                open.remove(name);
            } else {
                self.values
                    .entry(name.to_owned())
                    .or_default()
                    .extend(values_in(line, name).map(|value| (file.to_owned(), value)));
            }
        }
    }

    /// The value of `name` now: in the `file` that had the old one, else the only one that it has.
    pub(super) fn value_of(&self, name: &str, file: &str) -> Option<&str> {
        let values = self.values.get(name)?;
        let only = values
            .first()
            .filter(|first| values.iter().all(|other| other.1 == first.1));
        values
            .iter()
            .find(|(place, _)| place == file)
            .or(only)
            .map(|(_, value)| value.as_str())
    }
}
