//! Which entry a path such as `memory/netty-protocol.md` means.

use mnemo_entry::links::Mention;
use mnemo_entry::note::markdown_stem;
use mnemo_entry::{Key, Space, Surface};
use mnemo_index::{Lookup, Row};

use crate::{Error, Found, Memory};

impl Memory {
    /// Whether `path` is a file of a memory folder that was imported. Such a file has moved into
    /// the wiki, so an entry that cites it is not out of date.
    pub fn is_imported_file(&self, path: &str) -> Result<bool, Error> {
        let Some(mention) = Mention::parse(path).filter(|it| it.names_folder) else {
            return Ok(false);
        };
        let rows = self.rows_of_file(&mention.file)?;
        Ok((rows.iter()).any(|row| row.state.is_live() && row.source_file.is_some()))
    }

    /// The entry that a mention in `from` leads to. An entry's mention of itself leads nowhere.
    pub(super) fn mentioned(&self, from: &Found, mention: &Mention) -> Result<Option<Row>, Error> {
        let entry = from.entry();
        let origin = entry.provenance.as_ref().map(|it| it.origin.as_str());
        let may_link = |row: &Row| from.space == Space::Personal || row.space == Space::Project;
        let distance = |row: &Row| {
            (
                row.id != entry.id,
                !row.state.is_live(),
                row.shared.is_some(),
                row.source_file.is_none(),
                row.agent != entry.agent,
                row.origin.as_deref() != origin,
                // Of a file that was split, this picks the first part.
                row.key.as_ref().map(Key::number),
            )
        };
        for file in mention.files_from(entry.source_file()) {
            let mut rows = self.rows_of_file(&file)?;
            rows.retain(|row| may_link(row) && !self.means_code(mention, row));
            if let Some(nearest) = rows.into_iter().min_by_key(distance) {
                let live = self.follow(Some(nearest.id))?;
                return Ok(live.filter(|row| may_link(row) && row.id != entry.id));
            }
        }
        Ok(None)
    }

    /// Whether the path more likely names a file of the code than the entry in `row`.
    fn means_code(&self, mention: &Mention, row: &Row) -> bool {
        // A memory folder may lie in the checkout, and a teammate's checkout still has it.
        if mention.names_folder && row.source_file.is_some() {
            return false;
        }
        // A name in capitals, such as `TESTING.md`, is the custom for a repository's own documents.
        let stem = markdown_stem(&mention.file).unwrap_or_default();
        let is_capitals = stem.contains(char::is_uppercase) && !stem.contains(char::is_lowercase);
        let is_spelt_so = row.source_file.as_ref() == Some(&mention.file);
        let path = mention.target.trim_start_matches("./");
        (is_capitals && !is_spelt_so && !mention.names_folder)
            || (self.setup.machine.as_ref()).is_some_and(|machine| machine.has_file(path))
    }

    /// The entries and tombstones that came from this memory file, or that were written in the wiki under its name.
    fn rows_of_file(&self, file: &str) -> Result<Vec<Row>, Error> {
        self.level()?;
        let mut filter = self.filter();
        (filter.lookup, filter.tombstones) = (Some(Lookup::Called(file.to_owned())), true);
        let file = file.to_lowercase();
        let mut rows = self.rows(&filter)?;
        rows.retain(|row| match &row.source_file {
            Some(source) => row.surface == Some(Surface::Memory) && source.to_lowercase() == file,
            None => markdown_stem(&file) == Some(&row.name.to_lowercase()),
        });
        Ok(rows)
    }
}
