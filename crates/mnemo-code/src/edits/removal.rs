//! What one file has lost in a change.

use std::collections::{BTreeMap, HashSet};

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::Hunk;

use super::swaps::{Swap, swaps};
use super::words::{is_name, joined, number, parts, words};

/// A longer line is generated.
const LINE_BYTES: usize = 1000;
/// How many removed lines of one file are looked at.
const MOST_LINES: usize = 2000;
const MOST_SWAPS: usize = 200;
/// What a lost name, path or value counts in the search for notes, beside any other removed word.
const TELLING: f64 = 20.0;

/// What one file has lost in a change.
#[derive(Debug, Default)]
pub struct Removal {
    pub(super) top: Utf8PathBuf,
    pub(super) file: String,
    /// The file and those of its folders that are gone, each with its new path.
    pub(super) paths: Vec<(String, Option<String>)>,
    /// The removed lines.
    pub(super) lines: Vec<String>,
    /// Each word of them, with the lines that have it.
    pub(super) places: BTreeMap<String, Vec<usize>>,
    /// Those words that the file no longer has at all.
    pub(super) gone: HashSet<String>,
    pub(super) swaps: Vec<Swap>,
    /// The [joined] words of the removed lines, and of the file as it is now.
    pub(super) removed: String,
    pub(super) now: String,
    /// Each two words that follow each other in the removed lines. It spares most searches of `removed`.
    pub(super) pairs: HashSet<String>,
}

impl Removal {
    pub(super) fn new(top: Utf8PathBuf, file: String) -> Self {
        Self {
            top,
            file,
            ..Self::default()
        }
    }

    /// The changed file's old path, from the top of the checkout.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// Words by which to find the texts that may state a loss, each with its weight. The weightiest come first.
    pub fn search_words(&self) -> Vec<(String, f64)> {
        let paths = self.paths.iter().map(|(path, _)| path);
        let mut telling = Vec::from_iter(paths.map(|path| file_name(path).to_owned()));
        for swap in self.swaps.iter().filter(|swap| swap.is_value) {
            telling.push(swap.old.clone());
            telling.extend(number(&swap.old));
            telling.extend(swap.keys.first().into_iter().flat_map(|key| parts(key)));
            telling.extend(swap.keys.iter().cloned());
        }
        let (names, others): (Vec<_>, Vec<_>) = (self.places.keys().cloned())
            .partition(|word| self.gone.contains(word) && (is_name(word) || word.contains('-')));
        let telling = telling.into_iter().chain(names).map(|it| (it, TELLING));
        let others = [file_name(&self.file).to_owned()].into_iter().chain(others);
        telling.chain(others.map(|it| (it, 1.0))).collect()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.paths.is_empty() && self.places.is_empty()
    }

    pub(super) fn lose_path(&mut self, moved_to: Option<String>) {
        let mut new = moved_to.as_deref().map(Utf8Path::new);
        for old in Utf8Path::new(&self.file).ancestors() {
            if self.top.join(old).symlink_metadata().is_ok() {
                break;
            }
            self.paths
                .push((old.to_string(), new.map(ToString::to_string)));
            let kept_name = new.filter(|new| new.file_name() == old.file_name());
            new = kept_name.and_then(Utf8Path::parent).filter(|it| *it != "");
        }
    }

    /// `now` is the file's text after the change.
    pub(super) fn lose_text(&mut self, hunks: &[Hunk], now: &str) {
        let all = words(now);
        let present = HashSet::<&str>::from_iter(all.iter().copied());
        self.now = joined(&all);
        for hunk in hunks {
            let (before, after) = whole_lines(hunk, now);
            let (removed, added) = (lines_only_in(&before, after), lines_only_in(after, &before));
            let removed = &removed[..removed.len().min(MOST_LINES - self.lines.len())];
            // The edit failed, or has been overwritten since.
            let is_missing = |line: &&str| words(line).iter().any(|it| !present.contains(it));
            if !added.is_empty() && added.iter().all(is_missing) {
                continue;
            }
            if self.swaps.len() < MOST_SWAPS {
                self.swaps.extend(swaps(removed, &added));
                self.swaps.truncate(MOST_SWAPS);
            }
            self.lose_lines(removed, &present);
        }
        for swap in &mut self.swaps {
            let setting = Vec::from_iter(swap.setting.iter().map(String::as_str));
            swap.is_value &=
                !present.contains(swap.old.as_str()) || !self.now.contains(&joined(&setting));
        }
    }

    fn lose_lines(&mut self, removed: &[&str], present: &HashSet<&str>) {
        let mut before = "";
        for line in removed {
            for word in words(line) {
                let places = self.places.entry(word.to_owned()).or_default();
                places.push(self.lines.len());
                if !present.contains(word) {
                    self.gone.insert(word.to_owned());
                }
                self.removed.extend([" ", word]);
                self.pairs.insert(joined(&[before, word]));
                before = word;
            }
            self.lines.push((*line).to_owned());
        }
        // No run of words goes on into the next hunk.
        self.removed.push(' ');
    }
}

pub(super) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A tool may replace only `= 3`. If the new text is in the file once, the rest of its line says whose value that is.
fn whole_lines<'a>(hunk: &'a Hunk, now: &'a str) -> (String, &'a str) {
    let is_partial = !hunk.added.is_empty() && !hunk.added.ends_with('\n');
    let mut places = now
        .match_indices(&hunk.added)
        .take(if is_partial { 2 } else { 0 });
    let (Some((at, _)), None) = (places.next(), places.next()) else {
        return (hunk.removed.clone(), &hunk.added);
    };
    let (start, after) = (
        now[..at].rfind('\n').map_or(0, |it| it + 1),
        at + hunk.added.len(),
    );
    let end = now[after..].find('\n').map_or(now.len(), |it| after + it);
    let before = [&now[start..at], &hunk.removed, &now[after..end]].concat();
    (before, &now[start..end])
}

fn lines_only_in<'a>(text: &'a str, other: &str) -> Vec<&'a str> {
    let others = HashSet::<&str>::from_iter(other.lines().map(str::trim));
    let lines = text.lines().map(str::trim);
    let own = lines.filter(|line| (1..LINE_BYTES).contains(&line.len()) && !others.contains(line));
    own.take(MOST_LINES).collect()
}
