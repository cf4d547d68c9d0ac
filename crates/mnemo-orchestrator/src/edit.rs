//! Changes to entries that stay where they are.

use mnemo_entry::{EntryType, Form, Kind, Space, State};
use mnemo_wiki::Action;

use crate::add::{form_for, waivers_for};
use crate::transaction::Transaction;
use crate::{Error, Memory, Report, Selector, Written};

/// What to change in an entry. What is `None` stays.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edit {
    /// A new title.
    pub title: Option<String>,
    /// A new description; an empty one removes it.
    pub description: Option<String>,
    /// A new body.
    pub body: Option<String>,
    /// A text that stands exactly once in the body, and what to put in its place.
    pub replace: Option<(String, String)>,
    /// A new type.
    pub entry_type: Option<EntryType>,
    /// A new kind.
    pub kind: Option<Kind>,
    /// The revision that the editor read, or its first digits. If it is not the current one, nothing changes.
    pub revision: Option<String>,
    /// Lines of the new body on which a finding of the secret check is passed on purpose.
    pub allowed_lines: Vec<usize>,
}

impl Memory {
    /// Changes an entry. Gives `None`, and writes nothing, if it already says that.
    pub fn edit(
        &self,
        selector: impl Into<Selector>,
        edit: Edit,
    ) -> Result<Option<Written>, Error> {
        let found = self.find_to_change(selector)?;
        if edit.revision.is_some_and(|read| {
            read.len() < 4 || !found.version.revision.to_string().starts_with(&read)
        }) {
            return Err(found.changed());
        }
        let mut entry = found.entry().clone();
        let mut text = edit.body.unwrap_or_else(|| entry.text().to_owned());
        entry
            .waivers
            .extend(waivers_for(&text, &edit.allowed_lines));
        let replaces = edit.replace.is_some();
        if let Some((old, new)) = edit.replace {
            let described = entry
                .description
                .as_ref()
                .filter(|description| description.matches(&old).count() == 1);
            match (text.matches(&old).count(), described) {
                (1, _) if !old.is_empty() => text = text.replacen(&old, &new, 1),
                (0, Some(description)) => {
                    entry.description = Some(description.replacen(&old, &new, 1))
                }
                (count, _) => {
                    let problem = format!(
                        "the text to replace stands {count} times in {}",
                        found.label()
                    );
                    return Err(Error::refused(
                        problem,
                        "read the entry again, and quote a text that stands there once",
                    ));
                }
            }
        }
        if replaces
            && mnemo_screen::remove_private(&text).is_ok_and(|public| public.unclosed().is_some())
        {
            return Err(Error::refused(
                "the new text opens <private> and does not close it, which would remove the rest of the entry",
                "close it with </private>, or write the marker alone as inline code",
            ));
        }
        entry.title = edit.title.unwrap_or(entry.title);
        entry.description = edit
            .description
            .or(entry.description)
            .filter(|text| !text.trim().is_empty());
        entry.kind = edit.kind.or(entry.kind);
        if let Some(entry_type) = edit.entry_type {
            if entry_type == EntryType::User && found.space == Space::Project {
                let fix = format!(
                    "first run `mnemo-cli knowledge move {} --to personal`",
                    found.label()
                );
                return Err(Error::refused("an entry of type user is never shared", fix));
            }
            entry.entry_type = Some(entry_type);
            entry.project.take_if(|_| entry_type == EntryType::User);
            if entry.parent.is_none() && entry.form != Form::Page {
                entry.form = form_for(found.space, entry.entry_type);
            }
        }
        if entry.import_ref().is_some() {
            // The ref line must not end up inside a passage that is never closed.
            text = mnemo_screen::remove_private(&text)
                .map_or_else(|_| text.clone(), |public| public.into_text().into_owned());
            entry.set_text(&text);
        } else {
            entry.body = text;
        }
        let retold = (&entry.body, &entry.title) != (&found.entry().body, &found.entry().title);
        if let Some(source) = entry.provenance.as_mut().filter(|_| retold) {
            // What the old index said of the old text would otherwise stay in every brief.
            (source.index_summary, source.index_title, source.index_line) = (None, None, None);
        }
        let renamed = (&entry.title, &entry.description)
            != (&found.entry().title, &found.entry().description);
        if let Some(source) = entry.provenance.as_mut().filter(|_| renamed) {
            // The old frontmatter would publish the words that were just taken out. The history keeps it.
            source.frontmatter = None;
        }
        self.finish(found.space, &mut entry)?;
        let mut stored = entry.clone();
        stored.normalise();
        if stored.same_content(found.entry()) {
            return Ok(None);
        }
        entry.updated = self.now();
        self.write_one(
            Action::Edit,
            found.space,
            entry,
            Some(found.version.revision),
        )
        .map(Some)
    }

    /// Deletes entries, and the sections of those that are pages. If one is not found, none is deleted.
    pub fn delete(
        &self,
        selectors: impl IntoIterator<Item = impl Into<Selector>>,
    ) -> Result<Report, Error> {
        let doomed = self.find_with_sections(selectors)?;
        let mut transaction = Transaction::new(self, Action::Delete)?;
        for found in &doomed {
            let receipt = if doomed.len() == 1 {
                transaction.receipt()
            } else {
                transaction.next_item()
            };
            transaction.remove(receipt, found, State::Deleted, None, false)?;
        }
        transaction.commit()
    }

    /// Makes briefs lead with these entries, or stop doing so.
    pub fn pin(
        &self,
        selectors: impl IntoIterator<Item = impl Into<Selector>>,
        pinned: bool,
    ) -> Result<Report, Error> {
        self.mark(selectors, Action::Pin, |entry| entry.pinned = pinned)
    }

    /// Accepts entries that were imported from instruction files as fact.
    pub fn review(
        &self,
        selectors: impl IntoIterator<Item = impl Into<Selector>>,
    ) -> Result<Report, Error> {
        self.mark(selectors, Action::Review, |entry| entry.unreviewed = false)
    }

    /// The entries that wait for [`review`](Self::review).
    pub fn unreviewed(&self) -> Result<Vec<mnemo_index::Row>, Error> {
        let mut rows = self.list(&self.filter())?;
        rows.retain(|row| row.unreviewed);
        Ok(rows)
    }

    /// Changes a flag of several entries, and leaves their text and dates alone.
    pub(crate) fn mark(
        &self,
        selectors: impl IntoIterator<Item = impl Into<Selector>>,
        action: Action,
        change: impl Fn(&mut mnemo_entry::Entry),
    ) -> Result<Report, Error> {
        let mut transaction = Transaction::new(self, action)?;
        let mut seen = std::collections::HashSet::new();
        let selectors: Vec<Selector> = selectors.into_iter().map(Into::into).collect();
        for selector in &selectors {
            let found = self.find_to_change(selector.clone())?;
            let mut entry = found.entry().clone();
            change(&mut entry);
            if entry != *found.entry() && seen.insert(entry.id) {
                let receipt = if selectors.len() == 1 {
                    transaction.receipt()
                } else {
                    transaction.next_item()
                };
                if let Err(refusal) =
                    transaction.put(receipt, found.space, entry, Some(found.version.revision))
                {
                    transaction.hold_back(found.entry(), refusal);
                }
            }
        }
        transaction.commit()
    }
}
