//! A disposable summary of the journal: where each revision is, and how its page last looked.
//!
//! It lets a write or a scan start without reading the journal. The file is a run of checksummed blocks, one a
//! batch. So a write appends without a flush, and what a power cut tears is noticed and read from the journal again.
//!
//! Of a long file, a process reads only the last blocks, and looks the earlier rows up in an SQLite [table].

mod keyed;
mod row;
mod table;

use std::io::{self, Read, Seek, SeekFrom, Write};

use camino::Utf8Path;
use foldhash::{HashMap, HashSet};
use mnemo_entry::EntryId;

pub(crate) use self::row::Row;
use self::row::take;
pub(crate) use self::table::By;
use self::table::Table;
use crate::journal::Mark;
use crate::pages::open_options;

/// Part of each checksum, so that another layout reads as damage and is rebuilt.
const LAYOUT: &[u8] = b"catalog 1";

#[derive(Debug, Default)]
pub(crate) struct Catalog {
    rows: Vec<Row>,
    heads: HashMap<EntryId, usize>,
    /// The rows before the first block that was read. Without it, all rows are here.
    table: Option<Table>,
    /// The entries whose rows have been taken from the table.
    fetched: HashSet<EntryId>,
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
        self.table.is_none()
    }

    /// The rows that were read or [fetched](Self::fetch), in no order.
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
