//! Finds what a context was told and the wiki no longer says.

use std::collections::{BTreeSet, HashMap};

use mnemo_entry::passages::{Passage, passages};
use mnemo_entry::{EntryId, Key};
use mnemo_index::{BranchRow, Filter, Lookup, Row};
use mnemo_local::Dated;
use mnemo_orchestrator::{Error, Memory};

use super::context::{Context, Known, sentences};

/// The entries of a context that have changed since it was told them.
pub(super) struct Changes {
    /// The wikis' state.
    pub(super) state: String,
    pub(super) entries: Vec<Change>,
    /// The others. A newer entry may have come that disputes one.
    pub(super) unchanged: Vec<Row>,
}

pub(super) struct Change {
    pub(super) row: Row,
    /// Its text now; `None` if it was removed.
    pub(super) text: Option<String>,
    /// The entry that took its place.
    pub(super) successor: Option<Key>,
    /// Whether the context had only a line of it: in its brief, or the word that it was removed.
    pub(super) is_of_a_line: bool,
}

impl Changes {
    pub(super) fn rows(&mut self) -> impl Iterator<Item = &mut Row> {
        let live = self.entries.iter_mut().filter(|it| it.text.is_some());
        live.map(|change| &mut change.row)
    }
}

/// `None` if the wikis and the branch are as they were at the last look. `listed` gives the entries in the context's brief,
/// and `visible` those that it may be told.
pub(super) fn find(
    memory: &Memory,
    context: &Context,
    listed: impl FnOnce() -> Vec<Dated>,
    visible: impl FnOnce() -> Filter,
) -> Result<Option<Changes>, Error> {
    let versions = memory.branch_rows()?;
    if context.entries.is_empty() && versions.is_empty() {
        return Ok(None);
    }
    let state = memory.state()?;
    if state == context.checked {
        return Ok(None);
    }
    // A title is enough to mislead a chat on another branch, so there a line counts as told.
    let branched = BTreeSet::from_iter(versions.iter().map(|it| it.entry));
    let listed = (!branched.is_empty()).then(listed).unwrap_or_default();
    let lines = branched
        .into_iter()
        .filter(|id| context.known(*id).is_none())
        .filter_map(|id| match context.removed.contains(&id) {
            true => Some((id, None)),
            false => Some((id, Some(listed.iter().find(|it| it.id == id)?.updated))),
        });
    // Each entry, with the time of the text that the context has, if it takes it to be there.
    let known = context.entries.iter().map(|it| (it.id, Some(it.updated)));
    let told = Vec::from_iter(known.chain(lines));
    let mut filter = memory.filter();
    filter.lookup = Some(Lookup::Ids(told.iter().map(|(id, _)| *id).collect()));
    filter.tombstones = true;
    // An entry that moved between spaces leaves a tombstone with the same id.
    let mut rows = memory.list_without_refresh(&filter)?;
    rows.sort_by_key(|row| row.state.is_live());
    let rows: HashMap<_, _> = rows.into_iter().map(|row| (row.id, row)).collect();
    let (mut entries, mut unchanged) = (Vec::new(), Vec::new());
    for &(id, updated) in &told {
        let has_changed = |row: &&Row| row.state.is_live().then_some(row.updated) != updated;
        let Some(row) = rows.get(&id).filter(has_changed) else {
            unchanged.extend(rows.get(&id).filter(|row| row.state.is_live()).cloned());
            continue;
        };
        let found = memory
            .get(row.space, row.id)?
            .filter(|found| found.entry().is_live());
        let successor = row
            .successor
            .map(|id| memory.get(row.space, id))
            .transpose()?;
        entries.push(Change {
            row: row.clone(),
            is_of_a_line: context.known(id).is_none(),
            text: found.map(|found| found.entry().text().to_owned()),
            successor: successor
                .flatten()
                .and_then(|found| found.entry().key.clone()),
        });
    }
    let is_untold = |id| told.iter().all(|(other, _)| *other != id);
    // They come first, since a removal that has no room stays due, and brings them again.
    let mut all = replacements(memory, &entries, &versions, is_untold, visible)?;
    all.extend(entries);
    Ok(Some(Changes {
        state,
        entries: all,
        unchanged,
    }))
}

/// The entries that hold in this checkout in place of those that a switch of branch has removed.
fn replacements(
    memory: &Memory,
    changes: &[Change],
    versions: &[BranchRow],
    is_untold: impl Fn(EntryId) -> bool,
    visible: impl FnOnce() -> Filter,
) -> Result<Vec<Change>, Error> {
    let removed = changes.iter().filter(|it| it.text.is_none());
    let removed = Vec::from_iter(removed.map(|it| &it.row));
    let is_removed = |it: &&BranchRow| removed.iter().any(|row| row.id == it.entry);
    let branches = BTreeSet::from_iter(
        versions
            .iter()
            .filter(is_removed)
            .map(|it| it.branch.name()),
    );
    let others = versions
        .iter()
        .filter(|it| branches.contains(it.branch.name()) && is_untold(it.entry));
    let others = Vec::from_iter(others.map(|it| it.entry));
    if others.is_empty() {
        return Ok(Vec::new());
    }
    let mut filter = visible();
    filter.lookup = Some(Lookup::Ids(others));
    let mut found = Vec::new();
    for row in memory.list_without_refresh(&filter)? {
        let Some(entry) = memory.get(row.space, row.id)? else {
            continue;
        };
        let is_back = (entry.branches.versions.iter())
            .any(|it| it.removes && !it.holds_here && branches.contains(it.name.as_str()));
        if is_back || removed.iter().any(|gone| gone.successor == Some(row.id)) {
            found.push(Change {
                text: Some(entry.entry().text().to_owned()),
                row,
                successor: None,
                is_of_a_line: true,
            });
        }
    }
    Ok(found)
}

/// The passages of `text` that stand where a told sentence has gone.
pub(super) fn corrected(known: &Known, text: &str, brief: &str) -> Vec<Passage> {
    let Some(old) = &known.sentences else {
        return beyond_brief(text, brief);
    };
    let new = Vec::from_iter(sentences(text));
    let (mut places, mut last_kept) = (BTreeSet::new(), None);
    for hash in old {
        let from = last_kept.map_or(0, |place| place + 1);
        let next = new[from..].iter().position(|(_, other)| other == hash);
        if let Some(next) = next {
            last_kept = Some(from + next);
        } else if known.told.contains(hash) && new.iter().all(|(_, other)| other != hash) {
            // What replaces it follows the last sentence that stayed. If nothing does, the gap is shown.
            let added = new[from..]
                .iter()
                .take_while(|(_, hash)| !old.contains(hash));
            let gap = new.get(last_kept.unwrap_or(0)).map_or(0, |(at, _)| *at);
            let added = Vec::from_iter(added.map(|(at, _)| *at));
            places.extend(if added.is_empty() { vec![gap] } else { added });
        }
    }
    let is_touched = |passage: &Passage| {
        let range = passage.range.start..passage.range.end.max(1);
        places.range(range).next().is_some()
    };
    passages(text).into_iter().filter(is_touched).collect()
}

/// The passages of an entry that `brief` had whole and that it lacks now. If lines only went, all of them.
fn beyond_brief(text: &str, brief: &str) -> Vec<Passage> {
    let is_briefed = |passage: &Passage| {
        let mut lines = text[passage.range.clone()].lines();
        lines.all(|line| brief.contains(line.trim()))
    };
    let (same, new): (Vec<_>, Vec<_>) = passages(text).into_iter().partition(is_briefed);
    if new.is_empty() { same } else { new }
}
