//! Chooses the few files and lines that stand for a branch's changes.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use mnemo_entry::{Evidence, FileEvidence, LineMark};
use mnemo_screen::find_secrets;

use super::changes::{ChangedFile, Changes};
use super::citing::{Citations, CitedFile, CitedLine};
use super::content::{Content, EXISTS, Line, word_hash};

const MOST_FILES: usize = 3;
const MOST_CITED: usize = 3;
const MOST_ADDED: usize = 5;
const MOST_REMOVED: usize = 3;
const MOST_WORDS: usize = 3;
const MOST_BYTES: usize = 1000;
/// Beyond this many letters, a line is no less likely to be written twice.
const DISTINCT_LETTERS: usize = 40;

/// The fewest files that cover what the note cites, so that a cherry-pick of just that work counts.
pub(super) fn cited(changes: &Changes, citations: &Citations<'_>) -> Vec<FileEvidence> {
    let mut open = Vec::from_iter(changes.files.iter().zip(&citations.0));
    let (mut covered, mut chosen) = (BTreeSet::new(), Vec::<FileEvidence>::new());
    while chosen.len() < MOST_FILES {
        let gain = |cited: &CitedFile<'_>| words_of(cited).difference(&covered).count();
        open.retain(|(_, cited)| gain(cited) > 0);
        let best = (0..open.len()).min_by_key(|at| {
            let (file, cited) = open[*at];
            let is_test = file.path.contains("test") || file.path.contains("spec");
            (is_test, Reverse(gain(cited)), !file.old.exists())
        });
        let Some((file, cited)) = best.map(|at| open.remove(at)) else {
            break;
        };
        let marked = match moved_to(changes, file) {
            Some(target) => mark(target, &[], &[]),
            None => mark(file, &cited.added, &cited.removed),
        };
        if let Some(marked) = marked {
            covered.extend(words_of(cited));
            if chosen.iter().all(|other| other.path != marked.path) {
                chosen.push(marked);
            }
        }
    }
    chosen
}

/// The branch's latest work, for a note that cites none: earlier work may belong to a branch below
/// this one, which merges sooner. What lies around in a work tree may never be merged, so untracked
/// files never count, and edits that have stayed out of a commit only if there is nothing else.
pub(super) fn latest(changes: &Changes) -> Vec<FileEvidence> {
    let last = changes.files.iter().filter_map(|file| file.age).min();
    let is_latest = |file: &&ChangedFile| file.age == last && (last.is_some() || file.old.exists());
    let mut files = Vec::from_iter(changes.files.iter().filter(is_latest));
    files.retain(|file| moved_to(changes, file).is_none());
    files.sort_by_key(|file| (!file.is_code(), file.new.lines.is_empty()));
    let marked = files.into_iter().filter_map(|file| mark(file, &[], &[]));
    marked.take(MOST_FILES).collect()
}

/// Drops files until the evidence is small. Only very long paths make it large.
pub(super) fn within_limit(mut evidence: Evidence) -> Evidence {
    let size = |evidence: &Evidence| serde_json::to_vec(evidence).map_or(0, |json| json.len());
    while evidence.files.len() > 1 && size(&evidence) > MOST_BYTES {
        evidence.files.pop();
    }
    evidence
}

/// A short hash of a line with a weak password in it would give the password away.
pub(super) fn is_shareable(text: &str) -> bool {
    find_secrets(text).is_empty()
}

fn words_of<'a>(cited: &CitedFile<'a>) -> BTreeSet<&'a str> {
    let lines = cited.added.iter().chain(&cited.removed);
    let words = lines.flat_map(|line| line.by.iter().copied());
    words.chain(cited.path).collect()
}

/// The new file that has the lines of this deleted one.
fn moved_to<'c>(changes: &'c Changes, file: &ChangedFile) -> Option<&'c ChangedFile> {
    let mut added = changes.files.iter().filter(|it| !it.old.exists());
    added.find(|it| !file.new.exists() && it.new.resembles(&file.old))
}

fn mark(
    file: &ChangedFile,
    cited_added: &[CitedLine<'_>],
    cited_removed: &[CitedLine<'_>],
) -> Option<FileEvidence> {
    let (added, removed) = (covering(cited_added), covering(cited_removed));
    let mut marked = FileEvidence {
        path: file.path.clone(),
        new: !file.old.exists(),
        cited: (added.iter().map(|it| with_words(it, &file.old))).collect(),
        ..FileEvidence::default()
    };
    let mut kept = Vec::from_iter(added.iter().map(|it| (it.line, it.hash)));
    let mut lost = Vec::from_iter(removed.iter().map(|it| (it.line, it.hash)));
    let mut other_added = file.new.lines_beyond(&file.old);
    let mut other_removed = file.old.lines_beyond(&file.new);
    let is_one_line = other_added.len() == 1 && other_removed.len() == 1;
    other_added.retain(|(_, hash)| kept.iter().all(|it| it.1 != *hash));
    other_removed.retain(|(_, hash)| lost.iter().all(|it| it.1 != *hash));
    // A new file needs more lines to be known by after a rename.
    if kept.is_empty() || marked.new {
        let replacing = resembling(&other_added, &lost);
        let others = if replacing.is_empty() {
            newest(other_added, file)
        } else {
            replacing
        };
        let others = most_distinct(others, MOST_ADDED - kept.len());
        marked.added = plain_marks(&others);
        kept.extend(others);
    }
    if !kept.is_empty() && !is_one_line {
        other_removed = resembling(&other_removed, &kept);
    }
    if lost.is_empty() || !kept.is_empty() {
        lost.extend(most_distinct(other_removed, MOST_REMOVED - lost.len()));
    }
    marked.removed = plain_marks(&lost);
    if kept.is_empty() && lost.is_empty() {
        let exists = LineMark {
            line: EXISTS,
            words: Vec::new(),
        };
        match (file.old.exists(), file.new.exists()) {
            (false, _) => marked.added.push(exists),
            (_, false) => marked.removed.push(exists),
            _ => return None,
        }
    }
    is_shareable(&marked.path).then_some(marked)
}

type Marked<'a> = (&'a Line, u32);

/// The fewest lines that have all the citing words.
fn covering<'c, 'a>(lines: &'c [CitedLine<'a>]) -> Vec<&'c CitedLine<'a>> {
    let mut lines = Vec::from_iter(lines);
    lines.sort_by_key(|it| Reverse((it.by.len(), it.shared.len())));
    let mut covered = BTreeSet::<&str>::new();
    let adds = |it: &&CitedLine<'a>| {
        let adds = it.by.iter().any(|word| !covered.contains(word)) && is_shareable(&it.line.text);
        covered.extend(it.by.iter().filter(|_| adds));
        adds
    };
    lines.into_iter().filter(adds).take(MOST_CITED).collect()
}

/// Adds the words by which the line is known after an edit, unless the `old` file has them on one line already.
fn with_words(cited: &CitedLine<'_>, old: &Content) -> LineMark {
    let mut others = Vec::from_iter(cited.line.terms().iter().map(String::as_str));
    others.retain(|term| !cited.by.contains(term));
    others.sort_by_key(|term| Reverse((cited.shared.contains(term), term.len())));
    let words = cited.by.iter().take(MOST_WORDS - 1).chain(others.first());
    let mut mark = LineMark {
        line: cited.hash,
        words: words.map(|word| word_hash(word)).collect(),
    };
    if old.has_like(&mark) {
        mark.words.clear();
    }
    mark
}

fn resembling<'a>(lines: &[Marked<'a>], others: &[Marked<'_>]) -> Vec<Marked<'a>> {
    let is_like = |it: &Marked<'_>| others.iter().any(|other| other.0.resembles(it.0));
    lines.iter().copied().filter(is_like).collect()
}

/// Those of the lines that the file's last commit added, or all if it added none.
fn newest<'a>(mut lines: Vec<Marked<'a>>, file: &ChangedFile) -> Vec<Marked<'a>> {
    let is_new = |it: &Marked<'_>| !file.previous.iter().any(|old| old.has_line(it.0));
    if lines.iter().any(is_new) {
        lines.retain(is_new);
    }
    lines
}

/// Code before comments, and long lines before short. The hash spreads the rest over the file.
fn most_distinct(mut lines: Vec<Marked<'_>>, most: usize) -> Vec<Marked<'_>> {
    lines.sort_by_cached_key(|(line, hash)| {
        let letters = line.letters().min(DISTINCT_LETTERS);
        (line.code().is_empty(), Reverse(letters), *hash)
    });
    let shareable = lines.into_iter().filter(|it| is_shareable(&it.0.text));
    shareable.take(most).collect()
}

fn plain_marks(lines: &[Marked<'_>]) -> Vec<LineMark> {
    let mark = |(_, hash): &Marked<'_>| LineMark {
        line: *hash,
        words: Vec::new(),
    };
    lines.iter().map(mark).collect()
}
