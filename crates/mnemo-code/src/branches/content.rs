//! One state of a file, as the lines that can be evidence.
//!
//! The hashes are stored with notes and compared on other machines, so they must never change.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};

use mnemo_entry::LineMark;

use super::words::terms;

/// A line with fewer letters and digits, such as `else`, counts only together with the lines before it.
const SHORTEST_LINE: usize = 6;
const LONGEST_CODE_BYTES: usize = 500;
/// The mark of every file that exists. It stands for one that has no lines.
pub(super) const EXISTS: u32 = 1;

pub(super) struct Line {
    pub(super) text: String,
    alone: u32,
    /// The hash with the two lines before it, which tells equal lines apart.
    in_context: u32,
    terms: OnceCell<BTreeSet<String>>,
}

impl Line {
    /// The line without its comment. Generated lines count as no code.
    pub(super) fn code(&self) -> &str {
        let marks = ["//", "/*", "* ", "# ", "-- ", "<!--"];
        let text = self.text.as_str();
        if text.len() > LONGEST_CODE_BYTES || marks.iter().any(|mark| text.starts_with(mark)) {
            return "";
        }
        let before = |text, mark| str::split(text, mark).next().unwrap_or(text);
        [" // ", " # "].into_iter().fold(text, before)
    }

    pub(super) fn terms(&self) -> &BTreeSet<String> {
        self.terms.get_or_init(|| terms(self.code()))
    }

    pub(super) fn letters(&self) -> usize {
        self.text.chars().filter(|it| it.is_alphanumeric()).count()
    }

    pub(super) fn is_marked_by(&self, mark: &LineMark) -> bool {
        [self.alone, self.in_context].contains(&mark.line)
    }

    /// Whether one could be an edit of the other: they share half of the longer one's words.
    pub(super) fn resembles(&self, other: &Self) -> bool {
        let (own, others) = (self.terms(), other.terms());
        let shared = own.intersection(others).count();
        shared > 0 && shared * 2 >= own.len().max(others.len())
    }
}

/// The default is a file that does not exist.
#[derive(Default)]
pub(super) struct Content {
    pub(super) lines: Vec<Line>,
    pub(super) is_binary: bool,
    counts: HashMap<u32, usize>,
}

impl Content {
    pub(super) fn of(bytes: &[u8]) -> Self {
        let mut content = Self {
            lines: Vec::new(),
            is_binary: memchr::memchr(0, bytes).is_some(),
            counts: HashMap::from([(EXISTS, 1)]),
        };
        if content.is_binary {
            return content;
        }
        let text = String::from_utf8_lossy(bytes);
        let mut recent = [0; 3];
        for text in text.trim_start_matches('\u{feff}').lines().map(str::trim) {
            if !text.contains(char::is_alphanumeric) {
                continue;
            }
            // What a formatter changes is left out.
            let kept = text.trim_end_matches([',', ';']).bytes();
            let alone = hash(kept.filter(|it| !it.is_ascii_whitespace() && !b"\"'".contains(it)));
            recent = [recent[1], recent[2], alone];
            let in_context = hash(recent.into_iter().flat_map(u32::to_le_bytes));
            for hash in [alone, in_context] {
                *content.counts.entry(hash).or_default() += 1;
            }
            content.lines.push(Line {
                text: text.to_owned(),
                alone,
                in_context,
                terms: OnceCell::new(),
            });
        }
        content
    }

    pub(super) fn exists(&self) -> bool {
        self.count(EXISTS) > 0
    }

    fn count(&self, hash: u32) -> usize {
        self.counts.get(&hash).copied().unwrap_or_default()
    }

    pub(super) fn has_line(&self, line: &Line) -> bool {
        self.count(line.alone) > 0
    }

    /// How many of the marked lines it has unchanged.
    pub(super) fn count_marked(&self, marks: &[LineMark]) -> usize {
        let has = |mark: &&LineMark| self.count(mark.line) > 0;
        marks.iter().filter(has).count()
    }

    /// Whether it has the marked line, or one of code with all the marked words.
    pub(super) fn has_like(&self, mark: &LineMark) -> bool {
        let is_like = |line: &Line| {
            let has = |word: &u16| line.terms().iter().any(|term| word_hash(term) == *word);
            mark.words.iter().all(has)
        };
        self.count(mark.line) > 0 || (!mark.words.is_empty() && self.lines.iter().any(is_like))
    }

    /// The lines that `other` lacks, each with a hash that `other` lacks too.
    pub(super) fn lines_beyond(&self, other: &Self) -> Vec<(&Line, u32)> {
        let mut seen = BTreeSet::new();
        let more = self.lines.iter();
        let more = more.filter(|line| self.count(line.alone) > other.count(line.alone));
        let marked = more.map(|line| {
            if other.has_line(line) || line.letters() < SHORTEST_LINE {
                (line, line.in_context)
            } else {
                (line, line.alone)
            }
        });
        let new = marked.filter(|(_, hash)| other.count(*hash) == 0 && seen.insert(*hash));
        new.collect()
    }

    /// Whether most of the lines of each are in the other.
    pub(super) fn resembles(&self, other: &Self) -> bool {
        let shared = self.lines.iter().filter(|it| other.has_line(it)).count();
        shared * 2 > self.lines.len().max(other.lines.len())
    }
}

/// 32-bit FNV-1a.
fn hash(bytes: impl Iterator<Item = u8>) -> u32 {
    bytes.fold(0x811c_9dc5, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}

pub(super) fn word_hash(term: &str) -> u16 {
    let hash = hash(term.bytes());
    (hash ^ (hash >> 16)) as u16
}
