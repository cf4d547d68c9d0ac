//! What was read from the mirror's history, kept so that each commit is read once.
//!
//! The catalog file is replaced whole, and its first line alone answers a sync with nothing to do.
//! The revisions file only grows, until the remote's history is rewritten.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};

use camino::Utf8Path;
use mnemo_entry::{EntryId, ProjectKey};
use mnemo_host::fs::write_atomic;
use mnemo_wiki::{BatchId, Cursor, Head, Notice, Revision, Version};
use serde::{Deserialize, Serialize};

use crate::hidden::Marker;

pub(crate) const CATALOG: &str = "mnemo-catalog.json";
const REVISIONS: &str = "mnemo-revisions.jsonl";

/// Goes up when a catalog that earlier rules made must not be read on from. Version 1 lacks the records of purges.
const RULES: u32 = 2;
/// Goes up when the rules give other revisions, which voids cursors.
const CURSORS: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Summary {
    rules: u32,
    pub(crate) project: Option<ProjectKey>,
    pub(crate) tip: Option<String>,
    pub(crate) marker: Option<Marker>,
    pub(crate) notices: Vec<Notice>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Catalog {
    #[serde(skip)]
    pub(crate) summary: Summary,
    /// Each commit, and how many revisions there are up to and with it.
    pub(crate) commits: Vec<(String, usize)>,
    pub(crate) rows: Vec<Row>,
    pub(crate) heads: BTreeMap<EntryId, Current>,
    /// Every path at the tip.
    pub(crate) files: BTreeMap<String, Tracked>,
}

/// Where one revision is in the revisions file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Row {
    pub(crate) id: EntryId,
    pub(crate) batch: Option<BatchId>,
    revision: Revision,
    offset: u64,
    length: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Current {
    pub(crate) row: usize,
    pub(crate) revision: Revision,
    pub(crate) number: Option<u32>,
    /// `None` for a tombstone.
    pub(crate) name: Option<String>,
    /// `None` too for what a person typed into a generated page, until the next commit gives it one.
    pub(crate) file: Option<String>,
    pub(crate) external: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Tracked {
    pub(crate) blob: String,
    /// Of the text, if it was read.
    pub(crate) digest: Option<String>,
    pub(crate) role: Role,
    /// Why the file is ignored. Such a file is never overwritten.
    pub(crate) notice: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Role {
    Page(EntryId),
    Generated,
    /// An entry's earlier file, which the host no longer shows. The next commit removes it.
    Hidden,
    Other,
}

pub(crate) fn digest(bytes: &[u8]) -> String {
    format!("{:.32}", blake3::hash(bytes).to_hex().as_str())
}

pub(crate) fn cursor(commit: Option<&str>) -> Cursor {
    Cursor::new(format!("{CURSORS}:{}", commit.unwrap_or("start")))
}

impl Summary {
    pub(crate) fn load(folder: &Utf8Path, project: Option<&ProjectKey>) -> Option<Self> {
        Self::read(
            &mut BufReader::new(File::open(folder.join(CATALOG)).ok()?),
            project,
        )
    }

    fn read(file: &mut impl BufRead, project: Option<&ProjectKey>) -> Option<Self> {
        let mut line = String::new();
        file.read_line(&mut line).ok()?;
        let summary: Self = serde_json::from_str(&line).ok()?;
        (summary.rules == RULES && summary.project.as_ref() == project).then_some(summary)
    }
}

impl Catalog {
    pub(crate) fn new(project: Option<&ProjectKey>) -> Self {
        Self {
            summary: Summary {
                rules: RULES,
                project: project.cloned(),
                ..Summary::default()
            },
            ..Self::default()
        }
    }

    pub(crate) fn load(folder: &Utf8Path, project: Option<&ProjectKey>) -> Option<Self> {
        let bytes = std::fs::read(folder.join(CATALOG)).ok()?;
        let mut rest = bytes.as_slice();
        let summary = Summary::read(&mut rest, project)?;
        let catalog = Self {
            summary,
            ..serde_json::from_slice(rest).ok()?
        };
        let stored = folder.join(REVISIONS).metadata().ok()?.len();
        (stored >= catalog.end()).then_some(catalog)
    }

    pub(crate) fn save(&mut self, folder: &Utf8Path) -> io::Result<()> {
        self.summary.tip = self.commits.last().map(|(id, _)| id.clone());
        let ignored = self.files.iter().filter_map(|(path, file)| {
            let place = path.replace(char::is_control, "\u{fffd}");
            Some(Notice::new(place, file.notice.as_ref()?))
        });
        self.summary.notices = ignored.collect();
        let mut bytes = serde_json::to_vec(&self.summary)?;
        bytes.push(b'\n');
        serde_json::to_writer(&mut bytes, self)?;
        write_atomic(folder.join(CATALOG), bytes)
    }

    pub(crate) fn stage_heads(&self) -> impl Iterator<Item = Head<'_>> {
        self.heads
            .iter()
            .map(|(id, head)| Head::new(*id, head.revision, head.number, head.name.as_deref()))
    }

    pub(crate) fn head_row(&self, id: EntryId) -> Option<&Row> {
        self.rows.get(self.heads.get(&id)?.row)
    }

    pub(crate) fn rows_of(&self, batch: BatchId) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(move |row| row.batch == Some(batch))
    }

    /// Stores `version` as its entry's current revision.
    pub(crate) fn push(
        &mut self,
        revisions: &Revisions,
        version: &Version,
        batch: Option<BatchId>,
        file: Option<String>,
    ) -> io::Result<()> {
        let mut line = serde_json::to_vec(version)?;
        line.push(b'\n');
        let (mut store, offset) = (&revisions.0, self.end());
        store.seek(SeekFrom::Start(offset))?;
        store.write_all(&line)?;
        let head = Head::from(version);
        let current = Current {
            row: self.rows.len(),
            revision: head.revision,
            number: head.number,
            name: head.name.map(str::to_owned),
            file,
            external: version.entry.external,
        };
        self.heads.insert(head.id, current);
        self.rows.push(Row {
            id: head.id,
            batch,
            revision: head.revision,
            offset,
            length: line.len() as u64,
        });
        Ok(())
    }

    fn end(&self) -> u64 {
        let last = self.rows.last();
        last.map_or(0, |row| row.offset.saturating_add(row.length))
    }
}

/// The revisions file.
pub(crate) struct Revisions(File);

impl Revisions {
    /// Opens it to add to `catalog`, and cuts off what an interrupted run left behind that.
    pub(crate) fn extend(folder: &Utf8Path, catalog: &Catalog) -> io::Result<Self> {
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(false);
        let file = options.open(folder.join(REVISIONS))?;
        file.set_len(catalog.end())?;
        Ok(Self(file))
    }

    pub(crate) fn read_all<'a>(
        folder: &Utf8Path,
        rows: impl IntoIterator<Item = &'a Row>,
    ) -> io::Result<Vec<Version>> {
        let mut rows = rows.into_iter().peekable();
        if rows.peek().is_none() {
            return Ok(Vec::new());
        }
        let revisions = Self(File::open(folder.join(REVISIONS))?);
        rows.map(|row| revisions.read(row)).collect()
    }

    /// Checks what it reads: the file is never flushed, and readers take no lock.
    pub(crate) fn read(&self, row: &Row) -> io::Result<Version> {
        let (mut file, mut line) = (&self.0, Vec::new());
        file.seek(SeekFrom::Start(row.offset))?;
        line.reserve(row.length.min(1 << 20) as usize);
        file.take(row.length).read_to_end(&mut line)?;
        let version: Version = serde_json::from_slice(&line)?;
        if version.revision != row.revision {
            return Err(io::Error::other("its catalog does not match its revisions"));
        }
        Ok(version)
    }
}
