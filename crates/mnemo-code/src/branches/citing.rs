//! Which of a branch's changes a note speaks of.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::changes::{ChangedFile, Changes};
use super::content::{Content, Line};
use super::repository::{Answer, Repository, is_inside};
use super::words::{Class, NoteWords, Words, setting, terms};

/// Each word that is looked up in the rest of the code costs a `git grep`.
const MOST_SEARCHES: usize = 8;

/// A changed line that the note cites.
pub(super) struct CitedLine<'a> {
    pub(super) line: &'a Line,
    pub(super) hash: u32,
    /// The words that make it a citation.
    pub(super) by: Vec<&'a str>,
    /// All the words that it shares with the note.
    pub(super) shared: Vec<&'a str>,
}

/// What the note cites of one file.
pub(super) struct CitedFile<'a> {
    pub(super) added: Vec<CitedLine<'a>>,
    pub(super) removed: Vec<CitedLine<'a>>,
    /// The note's words for the file, or for its new folder.
    pub(super) path: Option<&'a str>,
}

/// One for each changed file.
pub(super) struct Citations<'a>(pub(super) Vec<CitedFile<'a>>);

impl<'a> Citations<'a> {
    /// With `is_strict`, to name a file that was only edited is not to cite the edit.
    pub(super) fn find(
        repository: &Repository<'_>,
        changes: &'a Changes,
        note: &'a NoteWords<'_>,
        is_strict: bool,
    ) -> Answer<Self> {
        let code = || changes.files.iter().filter(|file| file.is_code());
        let searched = RefCell::default();
        let side = |words, others, other_commit| Side {
            repository,
            words,
            others,
            other_commit,
            searched: &searched,
        };
        let mut either = note.before.clone();
        either.extend(note.after.clone());
        let old_terms = terms_of(code().map(|file| &*file.old));
        let new_terms = terms_of(code().map(|file| &*file.new));
        let adding = side(&note.after, old_terms, changes.base.as_deref());
        let removing = side(&either, new_terms, None);
        let folders = new_folders(repository, changes, note)?;
        let cite = |file: &'a ChangedFile| {
            repository.time_left()?;
            let is_edit = file.old.exists() && file.new.exists();
            let names = |cited: &&str| names_file(cited, &file.path) && !(is_strict && is_edit);
            let holds = |folder: &&str| is_below(&file.path, folder);
            let named = note.paths.iter().copied().find(names);
            Ok(CitedFile {
                added: adding.cited_lines(file, &file.new, &file.old),
                removed: removing.cited_lines(file, &file.old, &file.new),
                path: named.or(folders.iter().copied().find(holds)),
            })
        };
        Ok(Self(changes.files.iter().map(cite).collect::<Answer<_>>()?))
    }
}

fn terms_of<'c>(contents: impl Iterator<Item = &'c Content>) -> HashSet<&'c str> {
    let lines = contents.flat_map(|content| &content.lines);
    lines.flat_map(Line::terms).map(String::as_str).collect()
}

fn names_file(cited: &str, path: &str) -> bool {
    let ends_in = |long: &str, short: &str| long.ends_with(&format!("/{short}"));
    let is_like_path = cited.contains(['.', '/']) || cited.ends_with("file");
    is_like_path
        && (cited == path
            || ends_in(path, cited)
            || (cited.starts_with('/') && ends_in(cited, path)))
}

fn is_below(path: &str, folder: &str) -> bool {
    (path.strip_prefix(folder)).is_some_and(|rest| rest.starts_with('/'))
}

/// The folders that the note names and the branch created.
fn new_folders<'a>(
    repository: &Repository<'_>,
    changes: &Changes,
    note: &'a NoteWords<'_>,
) -> Answer<Vec<&'a str>> {
    let added = || changes.files.iter().filter(|file| !file.old.exists());
    let paths = note.paths.iter().filter(|path| path.contains('/'));
    let mut folders = Vec::from_iter(paths.map(|path| path.trim_end_matches('/')));
    folders.retain(|it| is_inside(it) && added().any(|file| is_below(&file.path, it)));
    if let Some(base) = &changes.base {
        let old = repository.ids_in(base, &folders)?;
        folders.retain(|folder| !old.contains_key(*folder));
    }
    Ok(folders)
}

/// Judges the added lines against the old code, or the removed lines against the new.
struct Side<'s> {
    repository: &'s Repository<'s>,
    words: &'s Words,
    /// The terms of all changed files on the other side.
    others: HashSet<&'s str>,
    /// The other side, unless it is the work tree.
    other_commit: Option<&'s str>,
    searched: &'s RefCell<HashMap<(String, bool), bool>>,
}

impl Side<'_> {
    fn cited_lines<'a>(
        &self,
        file: &ChangedFile,
        content: &'a Content,
        other: &Content,
    ) -> Vec<CitedLine<'a>> {
        if !file.is_code() {
            return Vec::new();
        }
        let replaced = other.lines_beyond(content);
        let name = file.path.rsplit('/').next().unwrap_or_default();
        let in_name = terms(
            name.rsplit_once('.')
                .filter(|it| !it.0.is_empty())
                .map_or(name, |it| it.0),
        );
        let names_file = in_name.iter().any(|term| self.words.contains_key(term));
        let cite = |(line, hash): (&'a Line, u32)| {
            let shared = line.terms().iter().map(String::as_str);
            let shared = Vec::from_iter(shared.filter(|term| self.words.contains_key(*term)));
            let [name, value] = setting(line.code())
                .filter(|_| !shared.is_empty())
                .unwrap_or_default();
            let is_twin = |other: &&Line| {
                !name.is_empty() && setting(other.code()).is_some_and(|[it, _]| it == name)
            };
            let view = LineView {
                twin: replaced.iter().map(|(line, _)| *line).find(is_twin),
                names_setting: shared.iter().any(|term| name.contains(*term))
                    || (names_file && name.is_empty()),
                has_company: shared.len() > 1 || names_file,
                name: &name,
                value: &value,
            };
            let by = shared.iter().copied();
            let by = Vec::from_iter(by.filter(|term| self.cites(term, &view)));
            (!by.is_empty()).then_some(CitedLine {
                line,
                hash,
                by,
                shared,
            })
        };
        let changed = content.lines_beyond(other);
        changed.into_iter().filter_map(cite).collect()
    }

    fn cites(&self, term: &str, line: &LineView<'_>) -> bool {
        let is_fresh = !self.others.contains(term);
        let is_value = line.value.contains(term)
            && !line.name.contains(term)
            && line.twin.is_none_or(|twin| !twin.terms().contains(term));
        let is_changed_value = is_value && line.twin.is_some();
        match self.words.get(term) {
            Some(Class::Name) => {
                is_fresh || is_changed_value || (line.twin.is_some() && line.name.contains(term))
            }
            Some(Class::Number) => {
                // A single digit is part of too many expressions.
                let is_distinct = term.len() > 1 || line.value.len() <= 2 || is_changed_value;
                is_value && line.names_setting && is_distinct
            }
            _ if is_changed_value && line.names_setting => true,
            Some(Class::Proper) => is_changed_value || (is_fresh && self.is_nowhere_else(term)),
            _ => {
                let is_telling = term.len() > 2
                    && is_value
                    && (line.has_company || line.twin.is_some() || line.name.is_empty());
                is_fresh && is_telling && self.is_nowhere_else(term)
            }
        }
    }

    /// Whether the other side lacks the word in all its code. A search that runs out of time has not found it.
    fn is_nowhere_else(&self, term: &str) -> bool {
        let mut searched = self.searched.borrow_mut();
        let key = (term.to_owned(), self.other_commit.is_some());
        if searched.len() >= MOST_SEARCHES && !searched.contains_key(&key) {
            return false;
        }
        *searched.entry(key).or_insert_with(|| {
            let found = self.repository.grep(&["--quiet"], term, self.other_commit);
            !found.is_ok_and(|output| output.status.success())
        })
    }
}

/// What is known of a line when one of its words is judged.
struct LineView<'l> {
    /// The terms of the name that it sets, and of the value.
    name: &'l BTreeSet<String>,
    value: &'l BTreeSet<String>,
    /// The line on the other side that sets the same name.
    twin: Option<&'l Line>,
    /// Whether the note has a word of that name.
    names_setting: bool,
    /// Whether the note has a second word of the line, or one of the file's name.
    has_company: bool,
}
