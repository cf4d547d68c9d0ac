//! The one exception to an append-only journal: a text that must not stay in it.

use std::collections::BTreeSet;
use std::fs;

use mnemo_entry::{Author, Entry, links, portable_name};
use mnemo_screen::Screenable;
use mnemo_wiki::{Action, Batch, BatchId, Change, Code, Outcome, WikiError, Write};

use crate::store::{Reach, Store};
use crate::{FolderWiki, STATE_DIR};

const MARK: &str = "[purged]";
/// What a name keeps of a text with fewer letters is part of many other names too.
const LEAST_LETTERS: usize = 3;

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

/// Gives whether the entry had the text. A page's name has it in another spelling, and so have the links to that page.
fn scrub(entry: &mut Entry, text: &str) -> bool {
    let letters = text.chars().filter(|letter| letter.is_alphanumeric());
    let spelt = (letters.count() >= LEAST_LETTERS).then(|| portable_name(text));
    let (mut had, mut names) = (false, BTreeSet::from([entry.name.clone()]));
    names.extend(links::find(&entry.body).into_iter().map(|link| link.target));
    let renamed = spelt.iter().flat_map(|spelt| {
        let names = names.iter().filter(move |name| name.contains(spelt));
        names.map(move |name| (name, name.replace(spelt, "purged")))
    });
    let renamed = Vec::from_iter(renamed);
    entry.visit_text(&mut |label, field| {
        let mut new = field.replace(text, MARK);
        for (name, harmless) in &renamed {
            if matches!(label, "name" | "links" | "body") {
                new = new.replace(*name, harmless);
            }
        }
        had |= new != *field;
        *field = new;
    });
    had
}
