//! A web form, a chat or a file may hold a copy from before a purge. Such a copy must not put the text back.

use std::collections::HashSet;

use mnemo_entry::purge::MARK;
use mnemo_entry::{Entry, EntryId, Space};
use mnemo_index::LogFilter;
use mnemo_wiki::{Action, Version};

use crate::{Error, Found, Memory};

/// The revisions of the project's wiki in which a purge has left a mark.
pub(crate) struct PurgedRevisions(Vec<Entry>);

impl PurgedRevisions {
    /// Those that this machine has.
    pub(crate) fn load(memory: &Memory) -> Result<Self, Error> {
        Self::load_with(memory, |_| Vec::new())
    }

    /// Also those that only the remote has, since they were replaced before this machine pulled them.
    pub(crate) fn fetch(memory: &Memory) -> Result<Self, Error> {
        // Without the remote, the local revisions still guard.
        Self::load_with(memory, |id| {
            (memory.upstream_history(Space::Project, id)).unwrap_or_default()
        })
    }

    fn load_with(
        memory: &Memory,
        upstream: impl Fn(EntryId) -> Vec<Version>,
    ) -> Result<Self, Error> {
        let mut filter = LogFilter::default();
        (filter.wikis, filter.action) = (memory.filter().wikis, Some(Action::Purge));
        let (mut seen, mut revisions) = (HashSet::new(), Vec::new());
        // The command has brought the index level already.
        for event in memory.query(|index| index.log(&filter))? {
            if event.space != Space::Project || event.state.is_live() {
                continue;
            }
            let wiki = memory.wiki(Space::Project)?;
            let records = wiki.history(event.id)?.into_iter();
            let mut open = Vec::from_iter(records.flat_map(|it| it.change.purged.into_keys()));
            while let Some(id) = open.pop() {
                if !seen.insert(id) {
                    continue;
                }
                let history = wiki.history(id)?;
                // A later import of the same file has the marks too.
                open.extend(history.last().and_then(|head| head.entry.successor));
                let is_named = history
                    .iter()
                    .all(|it| it.entry.is_purged() || !it.entry.is_live());
                let mut marked = with_marks(history);
                if marked.is_empty() && is_named {
                    marked = with_marks(upstream(id));
                }
                revisions.extend(marked);
            }
        }
        Ok(Self(revisions))
    }

    /// Refuses a new entry of the team's that has one of their lines as it was before.
    pub(crate) fn check_new(&self, entry: &Entry) -> Result<(), Error> {
        let mut purged = self.0.iter();
        match purged.find(|purged| !entry.texts_in_purged_lines(purged).is_empty()) {
            None => Ok(()),
            Some(purged) => Err(Error::refused(
                format!(
                    "it repeats a line of {} from before a text was purged from that entry",
                    label(purged)
                ),
                format!("write {MARK} in place of that text, or keep the entry personal"),
            )),
        }
    }

    /// Puts the marks back into a file's new import, and gives whether it had lost one. `replaced` are its earlier entries.
    pub(crate) fn keep_in_import(
        &self,
        memory: &Memory,
        entry: &mut Entry,
        replaced: impl Iterator<Item = EntryId>,
    ) -> Result<bool, Error> {
        let mut earlier = Vec::new();
        for id in replaced {
            // The first revision is the closest to the file.
            let history = memory.wiki(Space::Project)?.history(id)?;
            earlier.extend(with_marks(history).into_iter().next());
        }
        let mut had_text = false;
        for purged in earlier.iter().chain(&self.0) {
            let part = |entry: &Entry| Some(entry.provenance.as_ref()?.part?.0);
            let is_replaced = earlier.contains(purged) && part(purged) == part(entry);
            had_text |= match is_replaced || shares_most_lines(purged, entry) {
                true => entry.keep_purged(purged),
                false => entry.keep_purged_lines(purged),
            };
        }
        Ok(had_text)
    }
}

/// Refuses an edit that has something else where `found` has or had a mark, unless its writer has read the entry since.
pub(crate) fn check_edit(
    memory: &Memory,
    found: &Found,
    edited: &Entry,
    seen: Option<&str>,
) -> Result<(), Error> {
    let history = memory.wiki(found.space)?.history(found.entry().id)?;
    let is_seen = |version: &Version| {
        seen.is_some_and(|seen| seen.len() >= 4 && version.revision.to_string().starts_with(seen))
    };
    if history.iter().any(is_seen) {
        return Ok(());
    }
    let current = found.entry();
    // A line that the entry has now was written by someone who saw the mark.
    let is_new = |text: &str, masked: &str| {
        let lines = [
            masked,
            &current.title,
            current.description.as_deref().unwrap_or_default(),
            &current.body,
        ];
        text.lines()
            .any(|line| !lines.iter().flat_map(|it| it.lines()).any(|it| it == line))
    };
    let brings_back = |purged: &Entry| {
        let mut copy = edited.clone();
        // A purge gives each revision a new id, so one that is unknown may be any of them.
        match seen.is_some() || purged == current {
            true => copy.keep_purged(purged),
            false => copy.keep_purged_lines(purged),
        };
        let [description, masked] =
            [edited, &copy].map(|it| it.description.as_deref().unwrap_or_default());
        is_new(&edited.title, &copy.title)
            || is_new(description, masked)
            || is_new(edited.text(), copy.text())
    };
    if with_marks(history).iter().any(brings_back) {
        return Err(Error::refused(
            format!(
                "a text was purged from {}, and this edit may put it back",
                found.label()
            ),
            format!(
                "read the entry again and edit that revision, or write {MARK} where the entry has it"
            ),
        ));
    }
    Ok(())
}

fn with_marks(history: Vec<Version>) -> Vec<Entry> {
    let mut entries = Vec::from_iter(history.into_iter().map(|version| version.entry));
    entries.retain(Entry::has_purge_marks);
    entries.dedup();
    entries
}

/// Whether `entry` looks like another copy of the note that `purged` is.
fn shares_most_lines(purged: &Entry, entry: &Entry) -> bool {
    let lines: HashSet<&str> = entry.text().lines().collect();
    let telling = |line: &&str| line.contains(char::is_alphanumeric) && !line.contains(MARK);
    let own = Vec::from_iter(purged.text().lines().filter(telling));
    let shared = own.iter().filter(|line| lines.contains(*line)).count();
    let is_namesake = purged.source_file() == entry.source_file();
    shared >= if is_namesake { 1 } else { 2 } && 2 * shared >= own.len()
}

fn label(entry: &Entry) -> String {
    (entry.key.as_ref()).map_or_else(|| "an entry".to_owned(), ToString::to_string)
}
