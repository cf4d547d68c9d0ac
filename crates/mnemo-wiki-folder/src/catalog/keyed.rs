//! A catalog that reads only some rows, so that work on a few entries costs the same in a wiki of any size.
//!
//! The table covers the catalog's file up to some block. A process that finds many blocks after that replaces the table.

use camino::Utf8Path;
use mnemo_entry::{EntryId, Key};
use mnemo_wiki::{Head, Revision};

use super::Catalog;
use super::table::{By, Coverage, Table};

/// About 500 rows. A process that has read them already, such as a server, lets eight times as many gather.
const MOST_TAIL_BYTES: u64 = 64 << 10;
/// Every write loops over the fetched rows, so a long-lived process starts afresh at this many entries.
const MOST_FETCHED: usize = 4000;

impl Catalog {
    /// A catalog that starts where the table ends, and has yet to [`load`](Self::load) the rest.
    pub(crate) fn after_table(path: &Utf8Path) -> Option<Self> {
        let table = Table::open(path)?;
        Some(Self {
            stored: table.coverage.catalog,
            through: table.coverage.journal,
            saved_through: table.coverage.journal,
            table: Some(table),
            ..Self::default()
        })
    }

    /// Whether so many blocks follow the table that it should be replaced.
    pub(crate) fn has_long_tail(&self, is_tail_in_memory: bool) -> bool {
        match &self.table {
            None => self.stored.0 > MOST_TAIL_BYTES,
            Some(table) => {
                let factor = if is_tail_in_memory { 8 } else { 1 };
                self.stored.0 - table.coverage.catalog.0 > factor * MOST_TAIL_BYTES
            }
        }
    }

    pub(crate) fn has_fetched_much(&self) -> bool {
        self.fetched.len() > MOST_FETCHED
    }

    /// Writes the table if the catalog is whole and saved, and gives whether it did.
    pub(crate) fn write_table(&self, path: &Utf8Path) -> bool {
        if !self.is_whole() || !self.unsaved.is_empty() || self.through != self.saved_through {
            return false;
        }
        let numbers = self.heads().map(|row| row.number);
        let own_numbers = numbers.filter(|number| !Key::EXTERNAL.contains(number));
        let coverage = Coverage {
            catalog: self.stored,
            journal: self.through,
            highest_number: own_numbers.max().unwrap_or(0),
        };
        let rows = self.rows.iter().enumerate();
        let rows = rows.map(|(at, row)| (row, self.heads.get(&row.id) == Some(&at)));
        Table::write(path, rows, coverage)
            .inspect_err(|error| tracing::debug!("cannot write {path}: {error}"))
            .is_ok()
    }

    /// Takes every row of the entries that fit from the table. `None` if the table is damaged.
    pub(crate) fn fetch(&mut self, by: By<'_>) -> Option<()> {
        let Some(table) = &self.table else {
            return Some(());
        };
        let By::Id(id) = by else {
            let rows = table.rows(by)?;
            return rows.iter().try_for_each(|row| self.fetch(By::Id(row.id)));
        };
        if self.fetched.insert(id) {
            // A row from the blocks after the table is newer than the table's row for the same revision.
            let own = self.rows.iter().filter(|row| row.id == id);
            let mut known = Vec::from_iter(own.map(|row| row.span));
            for row in table.rows(by)? {
                if !known.contains(&row.span) {
                    known.push(row.span);
                    self.heads.entry(id).or_insert(self.rows.len());
                    self.rows.push(row);
                }
            }
        }
        Some(())
    }

    /// A tombstone with the table's highest number, so that a new key comes after those of unfetched entries.
    pub(crate) fn unfetched(&self) -> Option<Head<'_>> {
        Some(Head::new(
            EntryId::derived(&[b"unfetched entries"]),
            Revision::from_bytes([0; 16]),
            Some(self.table.as_ref()?.coverage.highest_number),
            None,
        ))
    }

    /// Call it before the wiki's lock is released. Windows cannot delete or replace a file that SQLite has open,
    /// and another process must be able to purge.
    pub(crate) fn release_table(&mut self) {
        if cfg!(windows) && self.table.is_some() {
            *self = Self::default();
        }
    }
}
