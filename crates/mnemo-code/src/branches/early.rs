//! Recognises a note that was rewritten just before the code.

use mnemo_entry::{FileEvidence, LineMark};

use super::content::{Content, Line, word_hash};
use super::marking::is_shareable;
use super::repository::{Answer, Repository, Version};
use super::words::{Class, NoteWords, Words, setting};

const MOST_SEARCHES: usize = 3;
const MOST_FILES: usize = 20;

/// The change that the write leads one to expect, if the code still has a name or value that the
/// note dropped, and lacks the one that took its place.
pub(super) fn expected(
    repository: &Repository<'_>,
    note: &NoteWords<'_>,
) -> Answer<Option<FileEvidence>> {
    let introduced = only_in(&note.after, &note.before);
    let dropped = only_in(&note.before, &note.after).into_iter();
    let pairs = dropped.filter_map(|(old, class)| {
        let (new, _) = introduced.iter().find(|(_, other)| *other == class)?;
        Some((old, *new, class))
    });
    for (old, new, class) in pairs.take(MOST_SEARCHES) {
        // Terms have no `_`, so a name is sought by its first letters.
        let sought = old.get(..3).filter(|_| class == Class::Name).unwrap_or(old);
        let is_absent = |found: std::process::Output| !found.status.success();
        if class != Class::Number
            && !repository
                .grep(&["--quiet"], new, None)
                .is_ok_and(is_absent)
        {
            continue;
        }
        let listed = repository.grep(&["-l", "-z"], sought, None);
        let listed = listed.map(|output| output.stdout).unwrap_or_default();
        let listed = String::from_utf8_lossy(&listed);
        for path in listed.split_terminator('\0').take(MOST_FILES) {
            let content = repository.read(&Version::OnDisk(path.to_owned()))?;
            let states = |line: &Line| states(line, old, class, note);
            let file = content.and_then(|content| replacement(path, &content, states, new));
            if file.is_some() {
                return Ok(file);
            }
        }
    }
    Ok(None)
}

/// The surest first.
fn only_in<'w>(words: &'w Words, others: &Words) -> Vec<(&'w str, Class)> {
    let own = words.iter().filter(|(word, _)| !others.contains_key(*word));
    let mut own = Vec::from_iter(own.map(|(word, class)| (word.as_str(), *class)));
    own.sort_by_key(|(_, class)| std::cmp::Reverse(*class));
    own
}

/// A number or a plain word counts only as the value of a setting that the note names.
fn states(line: &Line, word: &str, class: Class, note: &NoteWords<'_>) -> bool {
    let is_named_value = || {
        setting(line.code()).is_some_and(|[name, value]| {
            value.contains(word) && name.iter().any(|term| note.after.contains_key(term))
        })
    };
    line.terms().contains(word) && (class >= Class::Proper || is_named_value())
}

fn replacement(
    path: &str,
    content: &Content,
    states: impl Fn(&Line) -> bool,
    new: &str,
) -> Option<FileEvidence> {
    let lines = content.lines_beyond(&Content::default());
    let is_usable = |line: &Line| states(line) && is_shareable(&line.text);
    let (_, old) = lines.into_iter().find(|(line, _)| is_usable(line))?;
    let mark = |line, words| LineMark { line, words };
    let wanted = mark(0, vec![word_hash(new)]);
    (is_shareable(path) && !content.has_like(&wanted)).then(|| FileEvidence {
        path: path.to_owned(),
        cited: vec![wanted],
        removed: vec![mark(old, Vec::new())],
        ..FileEvidence::default()
    })
}
