//! The entries that are about a file: by how exact and how rare their anchor is, then by the chat's topic.

use foldhash::HashMap;
use globset::GlobBuilder;
use rusqlite::Result;

use super::prompt::NEW_TOPIC;
use super::{Occasion, Reminder};
use crate::Filter;
use crate::search::Corpus;
use crate::search::anchors::{
    self, FULL_FOCUS, MOST_PARTS, STATED, Style, comparable_path, is_distinctive,
};
use crate::search::query::Query;
use crate::search::{clear, postings, ranking};

/// How many entries one tool call can bring.
const MOST_ENTRIES: usize = 2;
/// How many entries a file brings in all, however often it is touched, beside those with a stated glob.
const MOST_RANKED: usize = 6;
/// The strength that an entry needs, and by what share that rises with each one since the last prompt.
const BAR: f64 = 0.05;
const RISE: f64 = 0.3;
/// What being the best match for the topic counts, beside being wholly about the file.
const TOPIC: f64 = 2.0;
/// A folder with more files than this says less about each.
const SMALL_FOLDER: f64 = 16.0;
const MOST_DEFINITIONS: usize = 40;
/// The words after which source code names what it defines.
const DEFINING: [&str; 15] = [
    "fun",
    "class",
    "struct",
    "enum",
    "interface",
    "trait",
    "type",
    "record",
    "object",
    "module",
    "def",
    "fn",
    "func",
    "function",
    "const",
];
/// Files of these names stand for their folder.
const FOLDER_FILES: [&str; 5] = ["index", "mod", "init", "lib", "main"];

/// A file that the agent has read or changed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TouchedFile {
    top: String,
    path: String,
    definitions: Vec<String>,
}

impl TouchedFile {
    /// `path` leads from the checkout's top folder, whose name is `top`, and has `/` between its parts.
    pub fn new(top: &str, path: &str, content: &str) -> Self {
        // What is indented further is local to a function.
        let lines = content
            .lines()
            .filter(|line| !line.starts_with("     ") && !line.starts_with("\t\t"));
        let defined = lines
            .filter_map(defined)
            .filter(|name| is_distinctive(name, false));
        Self {
            top: top.to_owned(),
            path: path.to_owned(),
            definitions: defined
                .take(MOST_DEFINITIONS)
                .map(comparable_path)
                .collect(),
        }
    }

    /// Every anchor that would fit this file.
    fn fits(&self) -> Vec<Fit> {
        let path = comparable_path(&format!("{}/{}", self.top, self.path));
        let parts: Vec<&str> = path.split('/').collect();
        let Some((name, folders)) = parts.split_last() else {
            return Vec::new();
        };
        let stem = name
            .split('.')
            .find(|piece| !piece.is_empty())
            .unwrap_or(name);
        let mut fits = Vec::new();
        let mut fit = |style, cited: &str, exactness, rivals| {
            fits.push(Fit {
                term: anchors::term(style, cited),
                exactness,
                rivals,
            });
        };
        for first in parts.len().saturating_sub(MOST_PARTS)..parts.len() {
            let lead: String = folders[first..]
                .iter()
                .map(|folder| format!("{folder}/"))
                .collect();
            let is_whole = first <= 1 && !lead.is_empty();
            let rivals = |end: &str| {
                if is_whole {
                    Rivals::None
                } else {
                    Rivals::Namesakes(format!("/{lead}{end}"))
                }
            };
            fit(
                Style::Path,
                &format!("{lead}{name}"),
                1.0,
                rivals(&format!("{name}\n")),
            );
            if stem != *name {
                fit(
                    Style::Name,
                    &format!("{lead}{stem}"),
                    0.9,
                    rivals(&format!(
                        "{stem}.{}\n",
                        name.split_once('.').unwrap_or_default().1
                    )),
                );
            }
        }
        let namesakes = || Rivals::Namesakes(format!("/{name}\n"));
        fit(Style::Word, stem, 0.6, namesakes());
        for folder in &folders[..folders.len().saturating_sub(1)] {
            fit(Style::Path, &format!("{folder}/{name}"), 0.8, namesakes());
        }
        if let Some(tested) = tested(&self.path) {
            fit(Style::Name, &comparable_path(tested), 0.6, namesakes());
        }
        for name in &self.definitions {
            fit(Style::Name, name, 0.7, Rivals::None);
        }
        for last in 1..folders.len() {
            let is_own = last + 1 == folders.len() && FOLDER_FILES.contains(&stem);
            for first in (last + 1).saturating_sub(MOST_PARTS)..=last {
                let folder = folders[first..=last].join("/");
                let inside = folders[first.max(1)..=last].join("/");
                let rivals = || Rivals::Neighbours(format!("/{inside}/"));
                let exactness = if is_own { 0.9 } else { 0.7 };
                fit(Style::Path, &folder, exactness, rivals());
                if first == last {
                    fit(Style::Folder, &folder, exactness, rivals());
                    fit(Style::Word, &folder, exactness / 2.0, rivals());
                }
            }
        }
        fits
    }

    /// Whether a stated glob takes this file in. As in `.gitignore`, one without a slash holds at any depth, and a folder for all below it.
    fn is_in(&self, glob: &str) -> bool {
        let glob = glob.trim_end_matches('/');
        let anywhere = if glob.contains('/') { "" } else { "**/" };
        let glob = glob.trim_start_matches('/');
        // Compiling a glob takes longer than the rest of a silent hook.
        let is_special = |letter| "*?[{}]".contains(letter);
        let (start, end) = (
            glob.split(is_special).next(),
            glob.rsplit(is_special).next(),
        );
        let may_match = [start, end]
            .into_iter()
            .flatten()
            .all(|text| self.path.contains(text.trim_matches('/')));
        let matches = |pattern: String| {
            let built = GlobBuilder::new(&pattern).literal_separator(true).build();
            built.is_ok_and(|glob| glob.compile_matcher().is_match(&self.path))
        };
        // Brackets are also plain letters in a path such as `app/[id]/*.tsx`.
        let spellings = [glob.to_owned(), glob.replace('[', "[[]")];
        may_match
            && spellings
                .iter()
                .take(1 + usize::from(glob.contains('[')))
                .any(|glob| {
                    matches(format!("{anywhere}{glob}")) || matches(format!("{anywhere}{glob}/**"))
                })
    }
}

/// The name that a line of source code defines, if it looks like a definition.
fn defined(line: &str) -> Option<&str> {
    let is_apart = |letter: char| !letter.is_alphanumeric() && letter != '_';
    // Go puts a method's receiver before its name.
    let method = line
        .strip_prefix("func (")
        .and_then(|rest| rest.split_once(") "));
    let line = method.map_or(line, |(_, rest)| rest);
    let words = line.split(is_apart).filter(|word| !word.is_empty());
    let mut words = words.take(6).skip_while(|word| !DEFINING.contains(word));
    match words.next() {
        Some("const") if line.starts_with([' ', '\t']) => None,
        Some(_) => words.next(),
        // C and Java have no such word.
        None => {
            let opens = line.ends_with('{')
                || (line.ends_with(')') && line.starts_with(char::is_alphabetic));
            let (head, _) = line
                .split_once('(')
                .filter(|(head, _)| opens && !head.contains(['=', '.']))?;
            let is_call = head.contains("if ") || (line.ends_with(')') && !head.contains(' '));
            head.rsplit(is_apart).next().filter(|_| !is_call)
        }
    }
}

/// The name of what a test file tests.
fn tested(path: &str) -> Option<&str> {
    let stem = path.rsplit('/').next()?.split('.').next()?;
    let ends = ["Tests", "Test", "_test", "_spec", "Spec"];
    ends.iter()
        .find_map(|end| stem.strip_suffix(end))
        .or_else(|| stem.strip_prefix("test_"))
}

struct Fit {
    term: String,
    /// How surely an entry with this anchor means the file, if nothing else in the checkout fits it.
    exactness: f64,
    rivals: Rivals,
}

/// The other files that an anchor fits, as a text that stands in their paths.
enum Rivals {
    None,
    /// It means one of them.
    Namesakes(String),
    /// It is a folder, and means each of them a little.
    Neighbours(String),
}

/// An entry's tie to one of the files.
#[derive(Default)]
struct Tie {
    /// How surely it means the file, and how few other entries do.
    exactness: f64,
    /// How much of the entry is about the file.
    focus: f64,
    file: usize,
    term: String,
}

pub(super) fn about(
    db: &Corpus<'_>,
    files: &[TouchedFile],
    topic: &str,
    paths_with: &dyn Fn(&str) -> usize,
    occasion: &Occasion<'_>,
    filter: &Filter,
) -> Result<Vec<Reminder>> {
    let ties = ties(db, files, paths_with)?;
    if ties.is_empty() {
        return Ok(Vec::new());
    }
    let query = Query::read(db, topic)?;
    let scores = if query.is_idle {
        Vec::new()
    } else {
        ranking::rough_scores(db, &query, ranking::Effort::BesideRare)?
    };
    // The best match for a prompt like "fix it" is not on any topic.
    let sureness = (clear::most_evidence(&query) / NEW_TOPIC).min(1.0);
    let best = scores
        .iter()
        .map(|(_, score)| *score)
        .fold(f64::EPSILON, f64::max);
    let score_of = |n: usize| {
        scores
            .binary_search_by_key(&(n as i64), |(n, _)| *n)
            .map_or(0.0, |at| scores[at].1)
    };
    let strength = |n: usize, tie: &Tie| {
        let on_topic = sureness * (score_of(n) / best).powi(2);
        tie.exactness * (tie.focus + TOPIC * on_topic)
    };
    let mut ranked: Vec<(f64, i64)> = ties
        .iter()
        .map(|(n, tie)| (strength(*n, tie), *n as i64))
        .collect();
    ranked.sort_by(|one, other| other.0.total_cmp(&one.0).then(other.1.cmp(&one.1)));
    let bar = |more: usize| BAR * (1.0 + RISE * (occasion.lately + more) as f64);
    ranked.retain(|(strength, _)| *strength >= bar(0));

    let mut found = Vec::new();
    let most = MOST_RANKED
        + ties
            .values()
            .filter(|tie| tie.term.starts_with(STATED))
            .count();
    for (n, row) in ranking::passing(db, ranked.iter().map(|(_, n)| *n), filter, most)? {
        let tie = &ties[&(n as usize)];
        let is_wanted = found.len() < MOST_ENTRIES
            && !occasion.given.contains(&row.id)
            && (tie.term.starts_with(STATED) || strength(n as usize, tie) >= bar(found.len()));
        if is_wanted && let Some(read) = ranking::read(db, &query, (n, row))? {
            let mut mentions = Vec::new();
            anchors::find(&read.reading.text().body, |_, term, at| {
                mentions.extend((term == tie.term).then_some(at))
            });
            let file = Some(files[tie.file].path.clone());
            found.push(Reminder {
                file,
                ..Reminder::new(read.row, &read.reading, &mentions)
            });
        }
    }
    Ok(found)
}

/// The best tie of each row that has any.
fn ties(
    db: &Corpus<'_>,
    files: &[TouchedFile],
    paths_with: &dyn Fn(&str) -> usize,
) -> Result<HashMap<usize, Tie>> {
    let mut globs = Vec::new();
    db.starting_with(STATED, |term, _| globs.push(term.to_owned()))?;
    let mut ties: HashMap<usize, Tie> = HashMap::default();
    for (file, touched) in files.iter().enumerate() {
        let stated = globs
            .iter()
            .filter(|term| touched.is_in(&term[STATED.len()..]));
        let stated = stated.map(|term| Fit {
            term: term.clone(),
            exactness: if term.ends_with(&touched.path) {
                3.0
            } else {
                1.5
            },
            rivals: Rivals::None,
        });
        for fit in stated.chain(touched.fits()) {
            let entries = db.entries_with(&fit.term)?;
            if entries == 0 {
                continue;
            }
            let count = |text: &str| paths_with(text).max(1) as f64;
            let (share, is_vague) = match &fit.rivals {
                Rivals::None => (1.0, false),
                Rivals::Namesakes(text) => {
                    let is_common = FOLDER_FILES
                        .iter()
                        .any(|stem| text.starts_with(&format!("/{stem}.")));
                    let count = count(text);
                    (count.powi(-2), count > if is_common { 1.0 } else { 2.0 })
                }
                Rivals::Neighbours(text) => {
                    ((SMALL_FOLDER / count(text)).min(1.0).powf(0.75), false)
                }
            };
            let exactness = fit.exactness * share * f64::from(entries).powf(-0.25);
            postings::rows_with(db, &fit.term, |n, count| {
                // Only the topic can tell that `index.ts` means this one.
                let focus = if is_vague { 0.0 } else { count / FULL_FOCUS };
                let tie = ties.entry(n).or_default();
                if exactness * (1.0 + focus) > tie.exactness * (1.0 + tie.focus) {
                    *tie = Tie {
                        exactness,
                        focus,
                        file,
                        term: fit.term.clone(),
                    };
                }
            })?;
        }
    }
    Ok(ties)
}
