//! A disposable table of the journal: where each revision is, and how its page last looked.
//!
//! It lets a write or a scan start without reading the journal. The file is a run of checksummed
//! blocks, one a batch; whatever is wrong with it is mended by reading the journal again.
//!
//! Of a long one, a process reads only the last blocks, and [looks the earlier rows up](keyed) by key.

mod keyed;

use std::io::{self, Read, Seek, SeekFrom, Write};

use camino::Utf8Path;
use foldhash::HashMap;
use mnemo_entry::{EntryId, Key};
use mnemo_wiki::{BatchId, Head, Revision, Version};

pub(crate) use self::keyed::By;
use self::keyed::Earlier;
use crate::journal::{Mark, Span};
use crate::pages::{Stamp, open_options};

/// Part of each checksum, so that another layout reads as damage and is rebuilt.
const LAYOUT: &[u8] = b"catalog 1";

/// One revision.
#[derive(Debug, Clone)]
pub(crate) struct Row {
    pub(crate) id: EntryId,
    pub(crate) revision: Revision,
    pub(crate) batch: BatchId,
    pub(crate) span: Span,
    number: u32,
    pub(crate) stamp: Stamp,
    pub(crate) name: String,
    /// The page's path below the wiki, with `/`; empty for a tombstone.
    pub(crate) file: String,
}

impl Row {
    pub(crate) fn new(
        version: &Version,
        batch: BatchId,
        span: Span,
        file: String,
        stamp: Stamp,
    ) -> Self {
        let entry = &version.entry;
        let number = entry.key.as_ref().map_or(0, Key::number);
        Self {
            id: entry.id,
            revision: version.revision,
            batch,
            span,
            number,
            stamp,
            name: entry.name.clone(),
            file,
        }
    }

    pub(crate) fn is_live(&self) -> bool {
        !self.file.is_empty()
    }

    /// Whether its page may differ from what was written.
    pub(crate) fn is_touched(&self, root: &Utf8Path) -> bool {
        self.stamp == Stamp::default() || self.stamp != Stamp::at(&root.join(&self.file))
    }

    fn encode(&self, bytes: &mut Vec<u8>) {
        for id in [
            self.id.to_bytes(),
            self.revision.to_bytes(),
            self.batch.to_bytes(),
        ] {
            bytes.extend(id);
        }
        bytes.extend(self.span.offset.to_le_bytes());
        bytes.extend(self.span.len.to_le_bytes());
        bytes.extend(self.number.to_le_bytes());
        bytes.extend(self.stamp.0.to_le_bytes());
        for text in [&self.name, &self.file] {
            bytes.extend((text.len() as u32).to_le_bytes());
            bytes.extend(text.as_bytes());
        }
    }

    fn decode(bytes: &mut &[u8]) -> Option<Self> {
        let text = |bytes: &mut &[u8]| {
            let len = u32::from_le_bytes(take(bytes)?) as usize;
            String::from_utf8(bytes.split_off(..len)?.to_vec()).ok()
        };
        Some(Self {
            id: EntryId::from_bytes(take(bytes)?),
            revision: Revision::from_bytes(take(bytes)?),
            batch: BatchId::from_bytes(take(bytes)?),
            span: Span {
                offset: u64::from_le_bytes(take(bytes)?),
                len: u32::from_le_bytes(take(bytes)?),
            },
            number: u32::from_le_bytes(take(bytes)?),
            stamp: Stamp(u64::from_le_bytes(take(bytes)?)),
            name: text(bytes)?,
            file: text(bytes)?,
        })
    }
}

impl<'a> From<&'a Row> for Head<'a> {
    fn from(row: &'a Row) -> Self {
        let number = (row.number > 0).then_some(row.number);
        Self::new(
            row.id,
            row.revision,
            number,
            row.is_live().then_some(&row.name),
        )
    }
}

#[derive(Debug, Default)]
pub(crate) struct Catalog {
    rows: Vec<Row>,
    heads: HashMap<EntryId, usize>,
    /// The rows before the first block that was read. Without it, all rows are here.
    earlier: Option<Earlier>,
    /// How much of the journal the rows cover.
    pub(crate) through: Mark,
    /// How much of the file has been read or written, and the checksum of its last block.
    stored: (u64, [u8; 8]),
    /// Rows that the file does not have yet.
    unsaved: Vec<u8>,
    saved_through: Mark,
}

impl Catalog {
    pub(crate) fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.is_whole()
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.earlier.is_none()
    }

    /// Those that are read or [fetched](Self::fetch), in no order.
    pub(crate) fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub(crate) fn head(&self, id: EntryId) -> Option<&Row> {
        self.rows.get(*self.heads.get(&id)?)
    }

    pub(crate) fn heads(&self) -> impl Iterator<Item = &Row> {
        self.heads.values().map(|&at| &self.rows[at])
    }

    /// Adds a revision, or replaces the file and stamp of the current one.
    pub(crate) fn push(&mut self, row: Row) {
        row.encode(&mut self.unsaved);
        self.insert(row);
    }

    /// Takes in the blocks that other processes have added since the last call.
    pub(crate) fn load(&mut self, path: &Utf8Path) {
        let mut bytes = Vec::new();
        let read = |bytes: &mut Vec<u8>| {
            if !std::fs::metadata(path)?.is_file() {
                return Ok(0);
            }
            let mut file = std::fs::File::open(path)?;
            file.seek(SeekFrom::Start(self.stored.0.saturating_sub(8)))?;
            file.read_to_end(bytes)
        };
        let _: io::Result<usize> = read(&mut bytes);
        let mut rest = bytes.as_slice();
        let continues = self.stored.0 == 0 || take(&mut rest) == Some(self.stored.1);
        if !continues || self.through != self.saved_through || !self.unsaved.is_empty() {
            *self = Self::default();
            return self.load(path);
        }
        self.rows.reserve(rest.len() / 100);
        self.heads.reserve(rest.len() / 100);
        while self.load_block(&mut rest).is_some() {}
    }

    /// Appends what is new. The catalog is disposable, so it is never flushed.
    pub(crate) fn save(&mut self, path: &Utf8Path) -> io::Result<()> {
        if self.unsaved.is_empty() && self.through == self.saved_through {
            return Ok(());
        }
        let mut block = Vec::from(((self.unsaved.len() + 24) as u64).to_le_bytes());
        block.extend(self.through.offset.to_le_bytes());
        block.extend(self.through.sum);
        block.extend(&self.unsaved);
        let sum = checksum(&block[8..]);
        block.extend(sum);
        let mut file = open_options(true).write(true).create(true).open(path)?;
        if file.metadata()?.len() != self.stored.0 {
            file.set_len(self.stored.0)?;
        }
        file.seek(SeekFrom::Start(self.stored.0))?;
        mnemo_host::fault::point("catalog-opened");
        file.write_all(&block)?;
        mnemo_host::fault::point("catalog-saved");
        self.stored = (self.stored.0 + block.len() as u64, sum);
        self.saved_through = self.through;
        self.unsaved = Vec::new();
        Ok(())
    }

    fn load_block(&mut self, rest: &mut &[u8]) -> Option<()> {
        let len = usize::try_from(u64::from_le_bytes(take(rest)?)).ok()?;
        let mut block = rest.split_off(..len)?;
        let sum = take(rest).filter(|sum| *sum == checksum(block))?;
        let through = Mark {
            offset: u64::from_le_bytes(take(&mut block)?),
            sum: take(&mut block)?,
        };
        while !block.is_empty() {
            self.insert(Row::decode(&mut block)?);
        }
        (self.through, self.saved_through) = (through, through);
        self.stored = (self.stored.0 + len as u64 + 16, sum);
        Some(())
    }

    fn insert(&mut self, row: Row) {
        let at = self.heads.entry(row.id).or_insert(self.rows.len());
        match self.rows.get_mut(*at) {
            Some(head) if head.span == row.span => *head = row,
            _ => {
                *at = self.rows.len();
                self.rows.push(row);
            }
        }
    }
}

pub(crate) fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

fn checksum(block: &[u8]) -> [u8; 8] {
    let mut sum = [0; 8];
    sum.copy_from_slice(
        &blake3::Hasher::new()
            .update(LAYOUT)
            .update(block)
            .finalize()
            .as_bytes()[..8],
    );
    sum
}
