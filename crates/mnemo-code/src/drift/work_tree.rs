//! What the checkout's code says now.

use std::collections::{BTreeSet, HashMap};

use mnemo_host::fs::read_limited;

use super::claims::Claim;
use super::mentions::Source;
use super::scan::{Finder, is_code};
use super::syntax::values_in;
use crate::git::{Git, MOST_FILE_BYTES};

pub(super) struct WorkTree<'a> {
    finder: Finder<'a>,
    /// By name, the claims that no file has shown yet.
    open: HashMap<&'a str, Vec<&'a Claim>>,
    /// For each claim that is true, a file that shows it.
    pub(super) witnesses: HashMap<&'a Claim, String>,
    /// For the name in any other claim of a value: the files that give it one, and which.
    values: HashMap<&'a str, Vec<(String, String)>>,
}

impl<'a> WorkTree<'a> {
    /// Reads nothing yet.
    pub(super) fn new(claims: &[&'a Claim]) -> Self {
        let mut open: HashMap<&str, Vec<&Claim>> = HashMap::new();
        for claim in claims {
            open.entry(claim.name()).or_default().push(claim);
        }
        Self {
            finder: Finder::new(open.keys().copied()),
            open,
            witnesses: HashMap::new(),
            values: HashMap::new(),
        }
    }

    pub(super) fn open_claims(&self) -> Vec<&'a Claim> {
        self.open.values().flatten().copied().collect()
    }

    /// Reads these files from the disk, until every claim has a witness. `None` if time runs out.
    pub(super) fn read_disk(&mut self, git: Git<'_>, files: &BTreeSet<&str>) -> Option<()> {
        for file in files.iter().filter(|file| is_code(file)) {
            if self.open.is_empty() {
                break;
            }
            git.has_time().then_some(())?;
            let content = read_limited(git.top.join(file), MOST_FILE_BYTES).unwrap_or_default();
            self.read(file, &content);
        }
        Some(())
    }

    /// Reads those of these files that git stores for the checkout. `None` if time runs out.
    pub(super) fn read_stored(
        &mut self,
        source: &Source<'_>,
        files: &BTreeSet<&str>,
    ) -> Option<()> {
        let (paths, blobs) = source.stored(|path| files.contains(path));
        let read = |at: usize, content: &[u8]| self.read(paths[at], content);
        source.git.read_blobs(&blobs, read).map(drop)
    }

    fn read(&mut self, file: &str, content: &[u8]) {
        self.finder.each_line(content, |name, line| {
            let Some(claims) = self.open.get_mut(name) else {
                return;
            };
            for claim in claims.extract_if(.., |claim| claim.holds_in(file, line)) {
                self.witnesses.insert(claim, file.to_owned());
            }
            if claims.is_empty() {
                self.open.remove(name);
            } else {
                let values = values_in(line, name).map(|value| (file.to_owned(), value));
                self.values.entry(name).or_default().extend(values);
            }
        });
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
