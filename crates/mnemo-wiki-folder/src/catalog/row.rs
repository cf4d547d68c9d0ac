//! What the catalog knows of one revision, and its form on disk.

use camino::Utf8Path;
use mnemo_entry::{EntryId, Key};
use mnemo_wiki::{BatchId, Head, Revision, Version};

use crate::journal::Span;
use crate::pages::Stamp;

/// One revision.
#[derive(Debug, Clone)]
pub(crate) struct Row {
    pub(crate) id: EntryId,
    pub(crate) revision: Revision,
    pub(crate) batch: BatchId,
    pub(crate) span: Span,
    /// The number in its key, or 0.
    pub(super) number: u32,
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

    pub(super) fn encode(&self, bytes: &mut Vec<u8>) {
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

    pub(super) fn decode(bytes: &mut &[u8]) -> Option<Self> {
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

pub(super) fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}
