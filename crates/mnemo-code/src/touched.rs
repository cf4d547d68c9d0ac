//! A file that an agent has touched, and the anchors by which a text could mean it.

use std::time::SystemTime;

use globset::GlobBuilder;
use memchr::memmem;

use crate::anchors::{MOST_PARTS, Style, comparable_path, is_distinctive};

const MOST_DEFINITIONS: usize = 40;
/// How many of a text's names are looked for in a file.
const MOST_COMPARED: usize = 200;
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
    /// Whether it only passes on what other files define. Then no anchor and no name ties a note to it.
    is_barrel: bool,
    content: String,
    definitions: Vec<String>,
    pub(crate) modified: Option<SystemTime>,
}

/// An anchor that could mean a file.
#[derive(Debug, Clone, PartialEq)]
pub struct Fit {
    /// How it is cited.
    pub style: Style,
    /// The anchor, as [`comparable_path`] spells it.
    pub cited: String,
    /// How surely it means the file, from 0 to 1, if it fits nothing else in the checkout.
    pub exactness: f64,
    /// What else it may fit.
    pub rivals: Rivals,
}

/// The other files that an anchor may fit, as a pattern for [`count_paths`](crate::Codebase::count_paths).
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Rivals {
    /// It can only mean this file.
    None,
    /// It means one of the files of this name.
    Namesakes(String),
    /// It is a folder, and means each of its files a little.
    Neighbours(String),
}

impl Rivals {
    /// What the rivals' paths have in common.
    pub fn pattern(&self) -> Option<&str> {
        match self {
            Self::None => None,
            Self::Namesakes(pattern) | Self::Neighbours(pattern) => Some(pattern),
        }
    }

    /// Whether they have a name that any folder may hold, such as `index.ts`.
    pub fn have_a_common_name(&self) -> bool {
        let name = self.pattern().unwrap_or_default();
        FOLDER_FILES
            .iter()
            .any(|stem| name.starts_with(&format!("/{stem}.")))
    }
}

impl Fit {
    fn new(style: Style, cited: &str, exactness: f64, rivals: Rivals) -> Self {
        Self {
            style,
            cited: cited.to_owned(),
            exactness,
            rivals,
        }
    }
}

impl TouchedFile {
    /// `path` leads from the checkout's top folder, whose name is `top`, and has `/` between its parts.
    pub(crate) fn new(top: &str, path: &str, content: &str, modified: Option<SystemTime>) -> Self {
        let is_barrel = is_barrel(path, content);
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
            is_barrel,
            content: if is_barrel { "" } else { content }.to_owned(),
            modified,
            definitions: defined
                .take(MOST_DEFINITIONS)
                .map(comparable_path)
                .collect(),
        }
    }

    /// Its path from the top of the checkout, with `/`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The same file as if `folder` were the top of the checkout. `None` unless it is in there.
    pub fn seen_from(&self, folder: &str) -> Option<Self> {
        let path = self.path.strip_prefix(folder)?.strip_prefix('/')?;
        Some(Self {
            top: folder.rsplit('/').next()?.to_owned(),
            path: path.to_owned(),
            ..self.clone()
        })
    }

    /// The names from code in `text`, such as `retry_count`, that this file uses too. Each comes once.
    pub fn names_shared_with<'a>(&self, text: &'a str) -> Vec<&'a str> {
        // This rules out most words quickly.
        let may_be_a_name =
            |word: &str| word.bytes().skip(1).any(|byte| !byte.is_ascii_lowercase());
        let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        let mut names = Vec::from_iter(
            words
                .filter(|word| may_be_a_name(word) && is_distinctive(word, false))
                .take(MOST_COMPARED),
        );
        names.sort_unstable();
        names.dedup();
        names.retain(|name| memmem::find(self.content.as_bytes(), name.as_bytes()).is_some());
        names
    }

    /// Every anchor that would fit this file.
    pub fn fits(&self) -> Vec<Fit> {
        let path = comparable_path(&format!("{}/{}", self.top, self.path));
        let parts: Vec<&str> = path.split('/').collect();
        let Some((name, folders)) = parts.split_last().filter(|_| !self.is_barrel) else {
            return Vec::new();
        };
        let stem = name
            .split('.')
            .find(|piece| !piece.is_empty())
            .unwrap_or(name);
        let by_name = |style, cited: &str, exactness| {
            Fit::new(
                style,
                cited,
                exactness,
                Rivals::Namesakes(format!("/{name}\n")),
            )
        };
        let mut fits = fits_by_path(folders, name, stem);
        fits.push(by_name(Style::Word, stem, 0.6));
        for folder in &folders[..folders.len().saturating_sub(1)] {
            fits.push(by_name(Style::Path, &format!("{folder}/{name}"), 0.8));
        }
        if let Some(tested) = tested(&self.path) {
            fits.push(by_name(Style::Name, &comparable_path(tested), 0.6));
        }
        for defined in &self.definitions {
            fits.push(Fit::new(Style::Name, defined, 0.7, Rivals::None));
        }
        fits.extend(fits_by_folder(folders, stem));
        fits
    }

    /// Whether a stated glob matches this file. As in `.gitignore`, one without a slash holds at any depth, and a folder for all below it.
    pub fn matches_glob(&self, glob: &str) -> bool {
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

/// Each end of the file's path, with and without its extension. `folders` start with the checkout's own.
fn fits_by_path(folders: &[&str], name: &str, stem: &str) -> Vec<Fit> {
    let extension = name.split_once('.').unwrap_or_default().1;
    let mut fits = Vec::new();
    for first in (folders.len() + 1).saturating_sub(MOST_PARTS)..=folders.len() {
        let lead: String = folders[first..]
            .iter()
            .map(|folder| format!("{folder}/"))
            .collect();
        let is_whole = first <= 1 && !lead.is_empty();
        let rivals = |end: &str| {
            if is_whole {
                Rivals::None
            } else {
                Rivals::Namesakes(format!("/{lead}{end}\n"))
            }
        };
        fits.push(Fit::new(
            Style::Path,
            &format!("{lead}{name}"),
            1.0,
            rivals(name),
        ));
        if stem != name {
            let rivals = rivals(&format!("{stem}.{extension}"));
            fits.push(Fit::new(Style::Name, &format!("{lead}{stem}"), 0.9, rivals));
        }
    }
    fits
}

/// Each folder that the file lies in, by each end of that folder's path.
fn fits_by_folder(folders: &[&str], stem: &str) -> Vec<Fit> {
    let mut fits = Vec::new();
    for last in 1..folders.len() {
        let stands_for_it = last + 1 == folders.len() && FOLDER_FILES.contains(&stem);
        let exactness = if stands_for_it { 0.9 } else { 0.7 };
        for first in (last + 1).saturating_sub(MOST_PARTS)..=last {
            let folder = folders[first..=last].join("/");
            let inside = folders[first.max(1)..=last].join("/");
            let rivals = || Rivals::Neighbours(format!("/{inside}/"));
            fits.push(Fit::new(Style::Path, &folder, exactness, rivals()));
            if first == last {
                fits.push(Fit::new(Style::Folder, &folder, exactness, rivals()));
                fits.push(Fit::new(Style::Word, &folder, exactness / 2.0, rivals()));
            }
        }
    }
    fits
}

fn is_barrel(path: &str, content: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let stem = name.split('.').next().unwrap_or(name).trim_matches('_');
    let is_comment = |line: &str| line.is_empty() || line.starts_with(['/', '*', '#', '"', '\'']);
    let code = || {
        content
            .lines()
            .map(str::trim)
            .filter(|line| !is_comment(line))
    };
    let names_a_module = |line: &str| {
        let marks = ["from ", "require(", "import ", "pub use ", "pub mod "];
        marks.iter().any(|mark| line.contains(mark)) || line.starts_with("mod ")
    };
    let is_in_a_list = |line: &str| {
        let exports = ["export {", "export type {", "__all__", "module.exports = {"];
        exports.iter().any(|start| line.starts_with(start)) || !line.contains(['(', '=', '{', ':'])
    };
    FOLDER_FILES.contains(&stem)
        && code().any(names_a_module)
        && code().all(|line| names_a_module(line) || is_in_a_list(line))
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
