//! The files of a folder that the user keeps from the team. Their entries cannot always tell: a file
//! may have been refused, or its entry undone or made in another project.
//!
//! The record only grows, by lines of `personal HASH` or `project HASH`, and a name's last line counts.

use std::collections::HashSet;
use std::fs::OpenOptions;
use std::io::{ErrorKind, Write};

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::{EntryId, Space};
use mnemo_host::fs::{create_private_dir, read_limited};

use super::Site;
use super::archive::{original, record_of};
use crate::Error;

pub(super) struct Kept {
    record: Utf8PathBuf,
    /// Hashes, since a name may be a secret.
    names: HashSet<EntryId>,
}

fn hash(text: &str) -> EntryId {
    EntryId::derived(&[text.as_bytes()])
}

impl Kept {
    /// A folder and its archives share one record.
    pub(super) fn load(site: &Site, folder: &Utf8Path) -> Result<Self, Error> {
        let record = record_of(site, original(folder)).with_extension("kept");
        let bytes = match read_limited(&record, 256 << 20) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.map_err(Error::io(&record))?,
        };
        let mut names = HashSet::new();
        for line in String::from_utf8_lossy(&bytes).lines() {
            let (space, name) = line.split_once(' ').unwrap_or_default();
            match (space.parse(), name.parse()) {
                (Ok(Space::Personal), Ok(name)) => names.insert(name),
                (Ok(Space::Project), Ok(name)) => names.remove(&name),
                _ => continue,
            };
        }
        Ok(Self { record, names })
    }

    pub(super) fn has(&self, file: &str) -> bool {
        !self.names.is_empty() && self.names.contains(&hash(file))
    }

    /// Stores who is to read these files.
    pub(super) fn note<'a>(
        &mut self,
        wishes: impl IntoIterator<Item = (&'a str, Space)>,
    ) -> Result<(), Error> {
        let mut lines = String::new();
        for (file, space) in wishes {
            let name = hash(file);
            let changed = match space {
                Space::Personal => self.names.insert(name),
                Space::Project => self.names.remove(&name),
            };
            if changed {
                // The line end comes first, so that a line which was cut short costs only itself.
                lines += &format!("\n{space} {name}");
            }
        }
        if lines.is_empty() {
            return Ok(());
        }
        let append = || {
            self.record.parent().map(create_private_dir).transpose()?;
            let mut file = OpenOptions::new()
                .append(true)
                .create(true)
                .open(&self.record)?;
            file.write_all(lines.as_bytes())?;
            file.sync_data()
        };
        append().map_err(Error::io(&self.record))
    }
}
