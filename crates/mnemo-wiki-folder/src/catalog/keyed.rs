//! The catalog's rows by key, so that a read or a write of a few entries costs the same in a wiki of any size.
//!
//! The table covers the catalog up to some block. Whoever finds many blocks after that writes it anew.

use camino::Utf8Path;
use foldhash::HashSet;
use mnemo_entry::{EntryId, Key};
use mnemo_wiki::{BatchId, Head, Revision};

use super::{Catalog, Row, take};
use crate::journal::Mark;
use crate::table::{Builder, Table};

/// About 500 rows. A process that has read them already, such as a server, lets eight times as many gather.
const MOST_TAIL_BYTES: u64 = 64 << 10;
/// Every write goes through the rows that a process has fetched.
const MOST_FETCHED: usize = 4000;
const SUMMARY: &[u8] = b"summary 1";

/// What entries are looked up by.
#[derive(Clone, Copy)]
pub(crate) enum By<'a> {
    Id(EntryId),
    Batch(BatchId),
    /// These three find only live entries.
    Name(&'a str),
    Number(u32),
    File(&'a str),
}

impl By<'_> {
    fn key(self) -> Vec<u8> {
        match self {
            Self::Id(id) => [&b"i"[..], &id.to_bytes()].concat(),
            Self::Batch(id) => [&b"b"[..], &id.to_bytes()].concat(),
            Self::Name(name) => [b"n", name.to_lowercase().as_bytes()].concat(),
            Self::Number(number) => [&b"k"[..], &number.to_le_bytes()].concat(),
            Self::File(file) => [b"f", file.as_bytes()].concat(),
        }
    }
}

#[derive(Debug)]
pub(super) struct Earlier {
    table: Table,
    /// How much of the catalog's file it covers.
    covered: u64,
    highest: u32,
    fetched: HashSet<EntryId>,
}

impl Catalog {
    /// One that has the table's rows behind it, and has yet to [`load`](Self::load) the rest.
    pub(crate) fn after_table(path: &Utf8Path) -> Option<Self> {
        let table = Table::open(path)?;
        let summary = table.get(SUMMARY)?.pop()?;
        let summary = &mut summary.as_slice();
        let stored = (u64::from_le_bytes(take(summary)?), take(summary)?);
        let through = Mark {
            offset: u64::from_le_bytes(take(summary)?),
            sum: take(summary)?,
        };
        let earlier = Earlier {
            table,
            covered: stored.0,
            highest: u32::from_le_bytes(take(summary)?),
            fetched: HashSet::default(),
        };
        Some(Self {
            earlier: Some(earlier),
            stored,
            through,
            saved_through: through,
            ..Self::default()
        })
    }

    pub(crate) fn has_long_tail(&self, is_read: bool) -> bool {
        self.stored.0 - self.earlier.as_ref().map_or(0, |earlier| earlier.covered)
            > MOST_TAIL_BYTES * if is_read && !self.is_whole() { 8 } else { 1 }
    }

    pub(crate) fn has_fetched_much(&self) -> bool {
        self.earlier
            .as_ref()
            .is_some_and(|earlier| earlier.fetched.len() > MOST_FETCHED)
    }

    /// Writes the table of a catalog that is whole and saved, and gives whether it did.
    pub(crate) fn write_table(&self, path: &Utf8Path) -> bool {
        if !self.is_whole() || !self.unsaved.is_empty() || self.through != self.saved_through {
            return false;
        }
        let (mut table, mut encoded) = (Builder::for_about(5 * self.rows.len()), Vec::new());
        for row in &self.rows {
            encoded.clear();
            row.encode(&mut encoded);
            table.add(&By::Id(row.id).key(), &encoded);
            table.add(&By::Batch(row.batch).key(), &row.id.to_bytes());
        }
        for row in self.heads().filter(|row| row.is_live()) {
            for by in [
                By::Name(&row.name),
                By::Number(row.number),
                By::File(&row.file),
            ] {
                table.add(&by.key(), &row.id.to_bytes());
            }
        }
        let highest = self
            .heads()
            .map(|row| row.number)
            .filter(|number| !Key::EXTERNAL.contains(number))
            .max()
            .unwrap_or(0);
        let summary = [
            &self.stored.0.to_le_bytes()[..],
            &self.stored.1,
            &self.through.offset.to_le_bytes(),
            &self.through.sum,
            &highest.to_le_bytes(),
        ];
        table.add(SUMMARY, &summary.concat());
        table
            .write(path)
            .inspect_err(|error| tracing::debug!("cannot write {path}: {error}"))
            .is_ok()
    }

    /// Brings in every row of the entries that may fit. `None` if the table is damaged.
    pub(crate) fn fetch(&mut self, by: By<'_>) -> Option<()> {
        let Some(earlier) = &mut self.earlier else {
            return Some(());
        };
        let By::Id(id) = by else {
            let ids = earlier.table.get(&by.key())?;
            return ids.iter().try_for_each(|id| {
                self.fetch(By::Id(EntryId::from_bytes(take(&mut id.as_slice())?)))
            });
        };
        if earlier.fetched.insert(id) {
            // The latest first, and after those of the later blocks: of one revision, the first that comes holds.
            let mut known = Vec::from_iter(
                self.rows
                    .iter()
                    .filter(|row| row.id == id)
                    .map(|row| row.span),
            );
            for bytes in earlier.table.get(&by.key())?.iter().rev() {
                let row = Row::decode(&mut bytes.as_slice())?;
                if !known.contains(&row.span) {
                    known.push(row.span);
                    self.heads.entry(id).or_insert(self.rows.len());
                    self.rows.push(row);
                }
            }
        }
        Some(())
    }

    /// A tombstone that stands for the numbers of all entries that are not fetched.
    pub(crate) fn unfetched(&self) -> Option<Head<'_>> {
        let highest = self.earlier.as_ref()?.highest;
        Some(Head::new(
            EntryId::derived(&[SUMMARY]),
            Revision::from_bytes([0; 16]),
            Some(highest),
            None,
        ))
    }
}
