//! The paths that the history of `HEAD` has had, as a disposable cache.
//!
//! The file is a line of JSON, then sorted lines of a path and how many commits added it. With
//! counts, a switch of branch takes out just what only the old branch had.

mod walk;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};
use std::time::{Duration, Instant};

use camino::Utf8Path;
use mnemo_host::Host;
use mnemo_host::fs::read_limited;
use serde::{Deserialize, Serialize};

use self::walk::{Ending, Walk};

const FORMAT: u64 = 1;
const FILE_LIMIT: u64 = 256 << 20;
const HEADER_LIMIT: u64 = 4096;

#[derive(Debug, Default, Serialize, Deserialize)]
struct Header {
    version: u64,
    head: String,
    /// The stamp of git's list of shallow commits, or 0 without one. A deeper fetch adds paths, though `HEAD` stays.
    #[serde(default)]
    depth: u64,
    /// What is left to read before the lines hold for `head`.
    walks: Vec<Walk>,
}

impl Header {
    fn parse(line: &str, depth: u64) -> Option<Self> {
        serde_json::from_str(line)
            .ok()
            .filter(|header: &Self| header.version == FORMAT && header.depth == depth)
    }

    fn covers(&self, head: &str) -> bool {
        self.head == head && self.walks.is_empty()
    }
}

#[derive(Debug, Default)]
pub(crate) struct PastPaths {
    header: Header,
    lines: String,
    /// Git could not read all of the history, as in a treeless clone. The lines have the rest, and are not kept.
    pub(crate) has_failed: bool,
}

impl PastPaths {
    /// Empty if the file is missing or damaged, or was made at another `depth`.
    pub(crate) fn load(file: &Utf8Path, depth: u64) -> Self {
        let read = || {
            let mut lines = String::from_utf8(read_limited(file, FILE_LIMIT).ok()?).ok()?;
            let first: String = lines.drain(..=lines.find('\n')?).collect();
            Some(Self {
                header: Header::parse(&first, depth)?,
                lines,
                has_failed: false,
            })
        };
        let mut past = read().unwrap_or_default();
        past.header.depth = depth;
        past
    }

    /// Whether the file holds all of `head`. Only its first line is read.
    pub(crate) fn file_covers(file: &Utf8Path, head: &str, depth: u64) -> bool {
        let first = || {
            BufReader::new(std::fs::File::open(file).ok()?.take(HEADER_LIMIT))
                .lines()
                .next()?
                .ok()
        };
        first()
            .and_then(|line| Header::parse(&line, depth))
            .is_some_and(|header| header.covers(head))
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let header = serde_json::to_string(&self.header).unwrap_or_default();
        format!("{header}\n{}", self.lines).into_bytes()
    }

    /// The paths that are `cited` or end in it, the exact one first. It searches the text itself, since a hook has no time to split that.
    pub(crate) fn ending_in(&self, cited: &str) -> Vec<&str> {
        let wanted = format!("{cited}\t");
        let places = memchr::memmem::find_iter(self.lines.as_bytes(), &wanted)
            .filter(|at| *at == 0 || self.lines[..*at].ends_with(['\n', '/']));
        let had = places.filter(|at| !self.lines[at + wanted.len()..].starts_with('-'));
        let mut paths: Vec<&str> = had
            .map(|at| {
                &self.lines[self.lines[..at].rfind('\n').map_or(0, |end| end + 1)..at + cited.len()]
            })
            .collect();
        paths.sort_by_key(|path| path.len());
        paths
    }

    pub(crate) fn covers(&self, head: &str) -> bool {
        self.header.covers(head)
    }

    /// Reads what lies between the cached commit and `head`. Gives whether there is anything new to keep.
    pub(crate) fn extend(&mut self, host: &Host, head: &str, within: Duration) -> bool {
        if self.header.covers(head) {
            return false;
        }
        let deadline = Instant::now() + within;
        let mut counts: BTreeMap<String, i32> = (self.lines.lines())
            .filter_map(|line| line.split_once('\t'))
            .filter_map(|(path, count)| Some((path.to_owned(), count.parse().ok()?)))
            .collect();
        let (old, mut walks) = (&self.header.head, self.header.walks.clone());
        let mut from_scratch = old.is_empty();
        if from_scratch {
            walks = vec![Walk::new(head.to_owned(), 1)];
        } else if old != head {
            walks.extend([
                Walk::new(format!("{old}..{head}"), 1),
                Walk::new(format!("{head}..{old}"), -1),
            ]);
        }
        while let Some(walk) = walks.last_mut() {
            let count = |path, sign| {
                let count = counts.entry(path).or_default();
                *count = count.saturating_add(sign);
            };
            match walk.advance(host, deadline, count) {
                Ending::Finished => drop(walks.pop()),
                Ending::OutOfTime => break,
                Ending::Failed if from_scratch => {
                    self.has_failed = true;
                    break;
                }
                // Git may have dropped the old commit.
                Ending::Failed => {
                    (counts, walks, from_scratch) =
                        (BTreeMap::new(), vec![Walk::new(head.to_owned(), 1)], true)
                }
            }
        }
        let kept = counts.iter().filter(|(_, count)| **count != 0);
        self.lines = kept
            .map(|(path, count)| format!("{path}\t{count}\n"))
            .collect();
        self.header = Header {
            version: FORMAT,
            head: head.to_owned(),
            depth: self.header.depth,
            walks,
        };
        !self.has_failed
    }
}
