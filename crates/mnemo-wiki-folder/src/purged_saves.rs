//! A page that an editor opened before a purge, and saved after it.

use std::collections::HashSet;
use std::{fs, io};

use camino::Utf8PathBuf;
use mnemo_entry::{Entry, EntryId, Form, note, page, text};
use mnemo_host::fs::{read_limited, write_atomic};
use mnemo_wiki::{Notice, Version, WikiError};

use crate::pages::{MOST_PAGE_BYTES, split};
use crate::scan::Touched;
use crate::store::Store;

impl Store<'_> {
    /// Takes the purged text out of such a file again, before anything reads it as an edit. What was saved is set aside.
    pub(crate) fn keep_purged(&self, file: &Touched) -> Result<Option<Notice>, WikiError> {
        let path = self.folder.root.join(&file.file);
        let bytes = read_limited(&path, MOST_PAGE_BYTES).ok();
        let Some(text) = bytes.and_then(|bytes| text::decode(&bytes).ok()) else {
            return Ok(None);
        };
        let owner = file.owner.and_then(|id| self.catalog.head(id));
        if owner.is_some_and(|row| text.contains(&row.revision.to_string())) {
            return Ok(None);
        }
        let unknown = EntryId::from_bytes([0; 16]);
        let nobody = mnemo_entry::Author::new("", "");
        let mut blank = Entry::new(unknown, Form::Page, nobody, self.folder.now());
        let name = note::markdown_stem(split(&file.file).1).unwrap_or_default();
        name.clone_into(&mut blank.name);
        let Ok(saved) = page::parse(&text, &blank) else {
            return Ok(None);
        };
        let stated = Some(saved.entry.id).filter(|id| *id != unknown);
        let Some(id) = stated
            .or(file.owner)
            .filter(|id| self.catalog.head(*id).is_some())
        else {
            return Ok(None);
        };
        let history = self.versions(|row| row.id == id)?;
        let purged = Vec::from_iter(history.iter().filter(|it| it.entry.is_purged()));
        // A purge gives every revision of its entries a new id.
        let is_base = |it: &Version| saved.base == Some(it.revision.to_string());
        let opened = likeliest_base(&purged, &saved.entry).unwrap_or(0);
        let Some(base) = purged.get(opened).filter(|_| !history.iter().any(is_base)) else {
            return Ok(None);
        };

        let Ok(page::Page { mut entry, .. }) = page::parse(&text, &base.entry) else {
            return Ok(None);
        };
        name.clone_into(&mut entry.name);
        entry.mark_purged();
        let mut had_text = false;
        for version in &purged[opened..] {
            had_text |= entry.keep_purged(&version.entry);
        }
        let base = if saved.foreign {
            purged[purged.len() - 1]
        } else {
            base
        };
        let kept = self
            .rewrite_save(&path, &entry, base, had_text)
            .map_err(WikiError::io(&path))?;
        Ok(kept.map(|kept| {
            Notice::new(
                path.with_file_name(format!("{}.md", base.entry.name)),
                format!("it was saved from before a purge, so the purged text was taken out again; what was saved is kept as {kept}"),
            )
        }))
    }

    /// Gives where the saved file is kept, if it `had_text`.
    fn rewrite_save(
        &self,
        path: &camino::Utf8Path,
        entry: &Entry,
        base: &Version,
        had_text: bool,
    ) -> io::Result<Option<Utf8PathBuf>> {
        let kept = had_text.then(|| self.folder.pages().aside("before-purge.md"));
        let kept = kept.transpose()?;
        if let Some(kept) = &kept {
            fs::copy(path, kept)?;
        }
        write_atomic(path, page::render_on(entry, &base.revision.to_string()))?;
        // The purge may have renamed the page.
        if path.file_stem() != Some(&entry.name) {
            let new = path.with_file_name(format!("{}.md", base.entry.name));
            let head = self.catalog.head(entry.id).filter(|row| row.is_live());
            let is_own = head.is_some_and(|row| self.folder.root.join(&row.file) == new);
            if !is_own && new.exists() {
                // Another entry has that name by now, and the saved file is kept.
                return fs::remove_file(path).map(|()| kept);
            }
            if self.is_touched(entry.id) {
                self.folder.pages().set_aside_unless(&new, [])?;
            }
            fs::rename(path, new)?;
        }
        Ok(kept)
    }
}

/// Which of these revisions the editor had opened. Several may have the file's date.
fn likeliest_base(revisions: &[&Version], saved: &Entry) -> Option<usize> {
    let lines: HashSet<&str> = saved.text().lines().collect();
    let distance = |at: &usize| {
        let entry = &revisions[*at].entry;
        let own: HashSet<&str> = entry.text().lines().collect();
        let differing = own.symmetric_difference(&lines).count();
        (
            entry.name != saved.name,
            differing,
            entry.pinned != saved.pinned,
        )
    };
    let dated = (0..revisions.len()).filter(|at| revisions[*at].entry.updated == saved.updated);
    dated.min_by_key(distance)
}
