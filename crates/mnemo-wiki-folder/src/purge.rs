//! The one exception to an append-only journal: a text that must not stay in it.

use std::fs;

use mnemo_entry::{Author, Entry, links, portable_name};
use mnemo_screen::Screenable;
use mnemo_wiki::{Action, Batch, BatchId, Change, Code, Outcome, WikiError, Write};

use crate::store::{Reach, Store};
use crate::{FolderWiki, STATE_DIR};

const MARK: &str = "[purged]";
/// A text this long is no part of another word by chance.
const DISTINCT_BYTES: usize = 8;

impl FolderWiki {
    /// Replaces `text` with `[purged]` in every revision, and gives how many had it. Where an entry has it
    /// now, `actor` edits that first, so that every copy which syncs follows. If it is cut short, run it again.
    pub fn purge(&self, text: &str, actor: &Author) -> Result<usize, WikiError> {
        self.writing(Reach::Whole, |store| {
            store.adopt_hand_edits()?;
            store.edit_out(text, actor)?;
            let (state, mut count) = (self.root.join(STATE_DIR), 0);
            store
                .journal
                .rewrite(&self.journal_path(), |version| {
                    count += usize::from(scrub(&mut version.entry, text))
                })
                .map_err(WikiError::io(self.journal_path()))?;

            // The catalog has the old places and names, and a page that was set aside may have the text.
            *store.catalog = Default::default();
            let folders = [state.join("set-aside"), state];
            for file in folders
                .iter()
                .flat_map(|folder| folder.read_dir_utf8().into_iter().flatten().flatten())
            {
                let holds = || {
                    file.file_name() != "journal"
                        && fs::read(file.path()).is_ok_and(|bytes| {
                            memchr::memmem::find(&bytes, text.as_bytes()).is_some()
                        })
                };
                if file.file_name().starts_with("catalog") || holds() {
                    fs::remove_file(file.path()).map_err(WikiError::io(file.path()))?;
                }
            }
            Ok(count)
        })
    }
}

impl Store<'_> {
    fn edit_out(&mut self, text: &str, actor: &Author) -> Result<(), WikiError> {
        let random =
            mnemo_host::random_bytes().map_err(WikiError::io("the system's random source"))?;
        let change = Change::new(
            Code::derived(&[&random]).into(),
            Action::Edit,
            actor.clone(),
            self.wiki.now(),
        );
        let invalid = |reason: String| WikiError::Invalid {
            place: self.wiki.root.to_string(),
            reason,
        };
        let mut writes = Vec::new();
        for row in self.catalog.heads() {
            if let Some(mut head) = self.version(row)?
                && scrub(&mut head.entry, text)
            {
                writes.push(
                    Write::new(head.entry, Some(head.revision), change.clone())
                        .screen()
                        .map_err(|refusal| invalid(refusal.to_string()))?,
                );
            }
        }
        match self
            .apply(&Batch::new(BatchId::from_bytes(random), writes), &|_| {
                BatchId::from_bytes(random)
            })?
            .iter()
            .all(|outcome| matches!(outcome, Outcome::Applied(_)))
        {
            true => Ok(()),
            false => Err(invalid(
                "an entry that has the text could not be edited".to_owned(),
            )),
        }
    }
}

/// Gives whether the entry had the text. Its name and its file's may have it in another spelling, and so may links.
fn scrub(entry: &mut Entry, text: &str) -> bool {
    let (mut had, is_in_title) = (false, entry.title.contains(text));
    let is_imported = entry.provenance.is_some();
    entry.visit_text(&mut |label, field| {
        let mut new = field.clone();
        match label {
            "name" | "file name" => new = renamed(field, text, is_in_title),
            "links" | "frontmatter" => new = renamed(field, text, false),
            // An import may have made the title of the file's name.
            "title" if is_imported => new = renamed(&field.replace(text, MARK), text, false),
            _ => {
                for link in links::find(field).into_iter().rev() {
                    let target = renamed(&link.target, text, false);
                    let relinked = field[link.range.clone()].replace(&link.target, &target);
                    new.replace_range(link.range, &relinked);
                }
            }
        }
        new = new.replace(text, MARK);
        had |= new != *field;
        *field = new;
    });
    had
}

/// `name` without `text`, whatever its case and separators. A short text must be whole words of the name, unless
/// that `was_made_of_it`: "Eric" is no part of `generic-errors`.
fn renamed(name: &str, text: &str, was_made_of_it: bool) -> String {
    if !text.contains(char::is_alphanumeric) {
        return name.to_owned();
    }
    // Each byte keeps its place.
    let fold = |name: &str| name.to_ascii_lowercase().replace(['_', ' '], "-");
    let (spelt, mut new) = (fold(&portable_name(text)), name.to_owned());
    for (start, _) in fold(name).rmatch_indices(&spelt) {
        let end = start + spelt.len();
        let is_whole = !name[..start].ends_with(char::is_alphanumeric)
            && !name[end..].starts_with(char::is_alphanumeric);
        if is_whole || was_made_of_it || spelt.len() >= DISTINCT_BYTES {
            new.replace_range(start..end, "purged");
        }
    }
    new
}
