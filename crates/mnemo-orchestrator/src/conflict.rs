//! A pick in a conflict decides the lines that clash, and keeps the other versions' edits elsewhere.
//!
//! When a sync or a save makes a conflict, each version gets the other's edits that do not clash.
//! What is left for the pick are the edits made since, and those of a conflict that an import made.

use std::collections::HashSet;

use mnemo_entry::{Author, Clash, Entry, Pick, State, Timestamp};
use mnemo_index::{Lookup, Order, Row};
use mnemo_wiki::{Action, Claim, Version};

use crate::transaction::Transaction;
use crate::{Error, Fix, Found, Memory, Outcome, Selector};

/// The versions of an entry that could not be merged, and where they differ.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Conflict {
    /// The versions, the original first. The editor of each is who wrote its side of the clashes.
    pub versions: Vec<Found>,
    /// What a person must decide. Each has one text for each of `versions`.
    pub clashes: Vec<Clash>,
    /// Each version with the edits of the others that do not clash with it.
    levelled: Vec<Entry>,
}

impl Conflict {
    fn of(memory: &Memory, found: &Found) -> Result<Option<Self>, Error> {
        let mut versions = memory.other_versions(found)?;
        if versions.is_empty() {
            return Ok(None);
        }
        versions.push(found.clone());
        versions.sort_by_key(|it| (it.entry().conflict_of.is_some(), it.entry().key.clone()));
        let level = |version| with_later_edits(memory, version, &without(&versions, version));
        let levelled = versions.iter().map(level).collect::<Result<Vec<_>, _>>()?;
        let clashes = Entry::clashes(&levelled);
        for (position, version) in versions.iter_mut().enumerate() {
            let history = memory.wiki(version.space)?.history(version.entry().id)?;
            let own = Vec::from_iter(clashes.iter().flat_map(|it| it.texts[position].lines()));
            if let Some(writer) = writer_of(&own, &history) {
                version.editor = writer.clone();
            }
        }
        Ok(Some(Self {
            clashes,
            versions,
            levelled,
        }))
    }

    /// The stamp for [`Selector::with_other_versions`], in a command that names `version`.
    pub fn stamp_without(&self, version: &Found) -> String {
        Found::stamp(&without(&self.versions, version))
    }

    /// The entry that `picks` make, and the version that it is based on.
    fn settled(&self, picks: &[Pick]) -> Option<(&Found, Entry)> {
        let lead = match picks {
            [Pick::Version(only), ..] if picks.iter().all(|it| *it == picks[0]) => *only,
            // A person's page on the wiki's host is never rewritten.
            _ => self.versions.iter().position(|it| !it.entry().external)?,
        };
        let entry = self.levelled.get(lead)?.with_picks(&self.levelled, picks)?;
        Some((&self.versions[lead], entry))
    }
}

/// The title, the description and each line of the text.
fn words(entry: &Entry) -> impl Iterator<Item = &str> {
    let head = [Some(entry.title.as_str()), entry.description.as_deref()];
    head.into_iter().flatten().chain(entry.text().lines())
}

/// Who wrote `lines`. The last editor may be someone whose sync has only merged other lines in.
fn writer_of<'a>(lines: &[&str], mut history: &'a [Version]) -> Option<&'a Author> {
    let has_all = |version: &Version| {
        let text = version.entry.as_lines();
        // A field's value stands after its name.
        let is = |own: &str, line: &str| own == line || own.ends_with(&format!(": {line}"));
        (lines.iter()).all(|line| text.lines().any(|own| is(own, line)))
    };
    while let [.., before, _] = history
        && lines.iter().any(|line| !line.is_empty())
        && has_all(before)
    {
        history = &history[..history.len() - 1];
    }
    Version::last_editor(history)
}

/// The other `versions`, in the order of their keys.
fn without(versions: &[Found], version: &Found) -> Vec<Found> {
    let mut others = versions.to_vec();
    others.retain(|other| other.entry().id != version.entry().id);
    others.sort_by_key(|other| other.entry().key.clone());
    others
}

/// Ends a conflict with one pick for each clash, or else in favour of the version that `selector` names.
pub(crate) fn resolve(
    memory: &Memory,
    selector: &Selector,
    picks: Option<&[Pick]>,
) -> Result<Outcome, Error> {
    let named = memory.find(selector.clone())?;
    let conflict = Conflict::of(memory, &named)?.ok_or_else(|| {
        let problem = format!("{} has no other version", named.label());
        Error::unmet(problem, Fix::ListConflicts)
    })?;
    let others = without(&conflict.versions, &named);
    let problem = "another version has changed since it was shown";
    selector.check_companions(&named, &others, problem)?;
    let (picked, entry) = match picks {
        None => (&named, with_later_edits(memory, &named, &others)?),
        Some(picks) => conflict.settled(picks).ok_or_else(|| {
            Error::invalid(
                format!("the choices do not fit the conflict of {}", named.label()),
                "choose a version for each place that clashes",
            )
        })?,
    };
    replace_versions(memory, &conflict.versions, picked, entry)
}

/// Stores `entry`, which was made of the version `picked`, in place of all `versions`.
fn replace_versions(
    memory: &Memory,
    versions: &[Found],
    picked: &Found,
    mut entry: Entry,
) -> Result<Outcome, Error> {
    let first = picked.entry().conflict_of.unwrap_or(picked.entry().id);
    let mut transaction = Transaction::new(memory, Action::Merge)?;
    let receipt = transaction.receipt();
    // Where the first version is gone, or a person's page, the picked one stands on its own.
    let original = memory.get(picked.space, first)?.filter(|found| {
        found.entry().is_live()
            && (!found.entry().external || found.entry().id == picked.entry().id)
    });
    let kept = original.unwrap_or_else(|| picked.clone());
    let place = kept.entry();
    if entry.conflict_of.take().is_some() {
        entry.id = place.id;
        entry.key.clone_from(&place.key);
        entry.name.clone_from(&place.name);
        entry.author.clone_from(&place.author);
    }
    if picked.entry().conflict_of.is_some() || !entry.same_words(place) {
        entry.updated = memory.now();
    }
    let siblings = versions.iter();
    let mut claims = Vec::new();
    for sibling in
        siblings.filter(|found| found.entry().conflict_of.is_some() && found.entry().id != place.id)
    {
        claims.push(Claim::successor(receipt, sibling.entry().id));
        transaction.remove(receipt, sibling, State::Superseded, Some(place.id), true)?;
        for section in memory.sections(sibling.space, Some(sibling.entry().id))? {
            let mut moved = section.entry().clone();
            moved.parent = Some(place.id);
            transaction.put_as(
                Action::Edit,
                receipt,
                section.space,
                moved,
                Some(section.version.revision),
            )?;
        }
    }
    transaction.claim(receipt, &kept, entry, claims)?;
    transaction.commit()
}

impl Memory {
    /// The conflict that this entry is a version in, as [`Command::Settle`](crate::Command::Settle) will find it.
    pub fn conflict(&self, found: &Found) -> Result<Option<Conflict>, Error> {
        let part = self.part(found.shared.as_ref());
        let default = part.on_default_branch()?;
        let memory = default.as_ref().unwrap_or(part);
        match memory.get(found.space, found.entry().id)? {
            Some(found) if found.entry().is_live() => Conflict::of(memory, &found),
            _ => Ok(None),
        }
    }

    /// Credits the original in a conflict to who wrote the words that only it has. Its last write may be
    /// a sync's, which only brought in the other version's edits that do not clash.
    pub(crate) fn credit_clash(&self, found: &mut Found) -> Result<(), Error> {
        let others = self.other_versions(found)?;
        if others.is_empty() || found.entry().conflict_of.is_some() {
            return Ok(());
        }
        let theirs = HashSet::<&str>::from_iter(others.iter().flat_map(|it| words(it.entry())));
        let own = Vec::from_iter(words(found.entry()).filter(|line| !theirs.contains(line)));
        let wiki = self.part(found.shared.as_ref()).wiki(found.space)?;
        if let Some(writer) = writer_of(&own, &wiki.history(found.entry().id)?) {
            found.editor = writer.clone();
        }
        Ok(())
    }

    /// The same for rows.
    pub(crate) fn credit_clashes<'a>(
        &self,
        rows: impl IntoIterator<Item = &'a mut Row>,
    ) -> Result<(), Error> {
        for row in rows {
            if row.conflicted
                && row.conflict_of.is_none()
                && let Some(mut found) = self.get(row.space, row.id)?
            {
                self.credit_clash(&mut found)?;
                row.editor = found.editor;
            }
        }
        Ok(())
    }

    /// The other live versions of an entry, while it has a conflict, in the order of their keys.
    pub fn other_versions(&self, found: &Found) -> Result<Vec<Found>, Error> {
        let rows = self.rows_of_other_versions(found)?.into_iter();
        rows.filter_map(|row| self.get(row.space, row.id).transpose())
            .collect()
    }

    pub(crate) fn rows_of_other_versions(&self, found: &Found) -> Result<Vec<Row>, Error> {
        let entry = found.entry();
        let mut filter = self.filter();
        (filter.space, filter.conflicts_only, filter.order) = (Some(found.space), true, Order::Key);
        let first = entry.conflict_of.unwrap_or(entry.id);
        // Only an entry in a conflict is worth a look at all others.
        let mut own = filter.clone();
        (own.lookup, own.tombstones) = (Some(Lookup::Ids(vec![entry.id])), true);
        if self.rows(&own)?.is_empty() {
            return Ok(Vec::new());
        }
        let mut rows = self.rows(&filter)?;
        rows.retain(|row| row.id != entry.id && row.conflict_of.unwrap_or(row.id) == first);
        Ok(rows)
    }
}

/// The picked version, with the edits that only the `others` have and that do not clash with it.
fn with_later_edits(memory: &Memory, picked: &Found, others: &[Found]) -> Result<Entry, Error> {
    let history = |found: &Found| {
        let mut history = memory.wiki(found.space)?.history(found.entry().id)?;
        for version in &mut history {
            version.entry = memory.seen(version.entry.clone());
        }
        Ok::<_, Error>(history)
    };
    let (mut entry, own) = (picked.entry().clone(), history(picked)?);
    for other in others.iter().filter(|_| !picked.entry().external) {
        let theirs = history(other)?;
        let is_sibling = other.entry().conflict_of.is_some();
        let base = match if is_sibling { &theirs } else { &own }.as_slice() {
            // It was an entry of its own until its file was imported again.
            sibling @ [first, ..] if first.entry.conflict_of.is_none() => {
                Version::as_imported(sibling)
            }
            [first, ..] if is_sibling => Some(&first.entry),
            [first, ..] => state_at(&theirs, first.change.at),
            [] => None,
        };
        if let Some(base) = base.filter(|base| base.is_live()) {
            entry = entry.with_changes_of(base, other.entry());
        }
    }
    Ok(entry)
}

/// An entry without its writes after `moment`. It stops at a write that was not made on the revision
/// before it, so a wrong clock cannot lead to a state that the entry's later writers never saw.
fn state_at(history: &[Version], moment: Timestamp) -> Option<&Entry> {
    let mut earlier = history;
    while let [.., before, last] = earlier
        && last.change.at > moment
        && (last.change.seen.as_ref()).is_none_or(|seen| seen.contains(&before.change.receipt))
    {
        earlier = &earlier[..earlier.len() - 1];
    }
    earlier.last().map(|version| &version.entry)
}
