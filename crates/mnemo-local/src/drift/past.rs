//! The paths that the history of `HEAD` has had, as a disposable cache.
//!
//! The file is a line of JSON, then sorted lines of a path and how many commits added it. With
//! counts, a switch of branch takes out just what only the old branch had.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read};
use std::time::{Duration, Instant};

use camino::Utf8Path;
use mnemo_host::Host;
use mnemo_host::fs::{create_private_dir, read_limited, write_private};
use serde::{Deserialize, Serialize};

use super::history::{Ending, Walk};

const FORMAT: u64 = 1;
const FILE_LIMIT: u64 = 256 << 20;
const HEADER_LIMIT: u64 = 4096;

#[derive(Debug, Default, Serialize, Deserialize)]
struct Header {
    version: u64,
    head: String,
    /// What is left to read before the lines hold for `head`.
    walks: Vec<Walk>,
}

impl Header {
    fn parse(line: &str) -> Option<Self> {
        serde_json::from_str(line)
            .ok()
            .filter(|header: &Self| header.version == FORMAT)
    }

    fn is_level(&self, head: &str) -> bool {
        self.head == head && self.walks.is_empty()
    }
}

#[derive(Debug, Default)]
pub(super) struct PastPaths {
    header: Header,
    lines: String,
}

impl PastPaths {
    /// Empty if the file is missing or damaged.
    pub(super) fn load(file: &Utf8Path) -> Self {
        let read = || {
            let mut lines = String::from_utf8(read_limited(file, FILE_LIMIT).ok()?).ok()?;
            let first: String = lines.drain(..=lines.find('\n')?).collect();
            Some(Self {
                header: Header::parse(&first)?,
                lines,
            })
        };
        read().unwrap_or_default()
    }

    /// Whether the file holds all of `head`. Only its first line is read.
    pub(super) fn is_level(file: &Utf8Path, head: &str) -> bool {
        let first = || {
            BufReader::new(std::fs::File::open(file).ok()?.take(HEADER_LIMIT))
                .lines()
                .next()?
                .ok()
        };
        first()
            .and_then(|line| Header::parse(&line))
            .is_some_and(|header| header.is_level(head))
    }

    pub(super) fn save(&self, file: &Utf8Path) -> io::Result<()> {
        file.parent().map(create_private_dir).transpose()?;
        write_private(
            file,
            format!("{}\n{}", serde_json::to_string(&self.header)?, self.lines),
        )
    }

    /// The paths that are `cited` or end in it, the exact one first. It searches the text itself, since a hook has no time to split that.
    pub(super) fn ending_in(&self, cited: &str) -> Vec<&str> {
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

    pub(super) fn is_at(&self, head: &str) -> bool {
        self.header.is_level(head)
    }

    /// Reads what lies between the cached commit and `head`. Gives whether there is anything new to keep.
    pub(super) fn extend(&mut self, host: &Host, head: String, within: Duration) -> bool {
        if self.header.is_level(&head) {
            return false;
        }
        let deadline = Instant::now() + within;
        let mut counts: BTreeMap<String, i32> = (self.lines.lines())
            .filter_map(|line| line.split_once('\t'))
            .filter_map(|(path, count)| Some((path.to_owned(), count.parse().ok()?)))
            .collect();
        let (old, mut walks) = (&self.header.head, self.header.walks.clone());
        let mut afresh = old.is_empty();
        if afresh {
            walks = vec![Walk::new(head.clone(), 1)];
        } else if *old != head {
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
                Ending::Failed if afresh => return false,
                // Git may have dropped the old commit.
                Ending::Failed => {
                    (counts, walks, afresh) =
                        (BTreeMap::new(), vec![Walk::new(head.clone(), 1)], true)
                }
            }
        }
        let kept = counts.iter().filter(|(_, count)| **count != 0);
        self.lines = kept
            .map(|(path, count)| format!("{path}\t{count}\n"))
            .collect();
        self.header = Header {
            version: FORMAT,
            head,
            walks,
        };
        true
    }
}
