//! Changes to entries that stay where they are.

mod restore;

use std::collections::HashSet;

use mnemo_entry::{Entry, EntryId, EntryType, Holds, Kind, Neighbours, Space, State};
use mnemo_wiki::{Action, Version};

pub(crate) use self::restore::restore;
use crate::content::{self, public};
use crate::transaction::Transaction;
use crate::{Error, Fix, Found, Memory, Outcome, OutcomeKind, Remark, Selector};

/// What to change in an entry. What is `None` stays.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edit {
    /// A new title. Without one, a title that only repeats the text's first sentence follows that sentence.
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
    /// New globs of the files that it is about; an empty list removes them.
    pub paths: Option<Vec<String>>,
    /// New patterns of the shell commands that it stops; an empty list removes them. See [`NewEntry::commands`](crate::NewEntry::commands).
    pub commands: Option<Vec<String>>,
    /// Where it is true. Unless stated, an edit of anything but an agreement rests on the changes of the editor's branch.
    /// With no new words, it says where the entry's present text holds.
    pub holds: Option<Holds>,
    /// The revision that the editor read, or its first digits. If it is not the current one, nothing changes.
    pub revision: Option<String>,
    /// Whether an edit of an earlier `revision` is merged with what came since, unless the two clash.
    pub merge: bool,
    /// With `merge`: what the same editor has saved over that `revision` already, and has now changed further.
    /// The merge starts from there, so that the editor neither clashes with that save nor gets its lines back.
    pub earlier: Option<Box<Self>>,
    /// Lines of the new body on which a finding of the secret check is passed on purpose.
    pub allowed_lines: Vec<usize>,
    /// Whether the team gets the new text although it holds a private matter. This does nothing for an agent.
    pub share: bool,
}

pub(crate) fn edit(memory: &Memory, mut selector: Selector, edit: Edit) -> Result<Outcome, Error> {
    let (share, holds) = (edit.share, edit.holds);
    let seen = selector.revision.take().or(edit.revision.clone());
    selector.revision = seen.clone().filter(|_| !edit.merge);
    let found = memory.find_to_change(&selector)?;
    let sets_words = edit.body.is_some() || edit.title.is_some() || edit.description.is_some();
    if sets_words && found.entry().is_purged() {
        let edited = edited(memory, &found, edit.clone())?;
        crate::purged::check_edit(memory, &found, &edited, seen.as_deref())?;
    }
    let mut entry =
        match seen.filter(|seen| edit.earlier.is_some() || !is_revision(&found.version, seen)) {
            None => edited(memory, &found, edit)?,
            Some(seen) => merged(memory, &found, edit, &seen)?,
        };
    if share && found.space == Space::Project {
        memory.share_by_name(&mut entry);
    }
    save(memory, &found, entry, holds)
}

/// Writes `entry` in place of `found`. If that is a tombstone, the entry comes back wherever it was removed.
fn save(
    memory: &Memory,
    found: &Found,
    mut entry: Entry,
    holds: Option<Holds>,
) -> Result<Outcome, Error> {
    if entry.same_content(found.entry()) {
        return match holds {
            Some(holds) => crate::branch::choose(memory, &entry.id.into(), &holds.into()),
            None => Ok(Outcome::new(OutcomeKind::Unchanged(found.label()))),
        };
    }
    let outdated = crate::clash::left_behind(found.entry(), &entry);
    entry.updated = memory.now();
    let mut transaction = Transaction::new(memory, Action::Edit)?;
    if entry.states_the_same(found.entry()) {
        if holds.is_some() {
            return Err(Error::invalid(
                "a new type or kind is for every branch",
                "change that first, and then say where the text holds",
            ));
        }
    } else if found.entry().is_live() {
        transaction.target = Some(memory.target_of_change(found, Some(&entry), holds)?);
    }
    transaction.put(
        transaction.receipt(),
        found.space,
        entry,
        Some(found.version.revision),
    )?;
    let stops = transaction
        .first_entry()
        .and_then(|new| crate::rules::remark(Some(found.entry()), new));
    let mut outcome = Outcome::one(OutcomeKind::Wrote, transaction.commit_one()?);
    outcome
        .remarks
        .extend(outdated.into_iter().map(Remark::Other).chain(stops));
    Ok(outcome)
}

/// Whether `digits` are this version's revision, or enough of its start.
fn is_revision(version: &Version, digits: &str) -> bool {
    digits.len() >= 4 && version.revision.to_string().starts_with(digits)
}

/// Applies `edit` to the earlier revision `seen`, and merges the result with what came since.
fn merged(memory: &Memory, found: &Found, mut edit: Edit, seen: &str) -> Result<Entry, Error> {
    let history = memory.wiki(found.space)?.history(found.entry().id)?;
    let mut version = (history.into_iter()).rfind(|it| it.entry.is_live() && is_revision(it, seen));
    if let Some(version) = &mut version {
        version.entry = memory.seen(version.entry.clone());
    }
    let mut base = Found {
        version: version.ok_or_else(|| found.changed())?,
        ..found.clone()
    };
    if let Some(mut earlier) = edit.earlier.take() {
        // That save was stored without its private passages.
        let texts = [
            &mut earlier.title,
            &mut earlier.description,
            &mut earlier.body,
        ];
        for text in texts.into_iter().flatten() {
            *text = public(text);
        }
        base.version.entry = edited(memory, &base, *earlier)?;
    }
    let edited = edited(memory, &base, edit)?;
    Entry::merged(Some(base.entry()), &edited, found.entry()).ok_or_else(|| found.changed())
}

pub(crate) fn edited(memory: &Memory, found: &Found, edit: Edit) -> Result<Entry, Error> {
    if edit.entry_type == Some(EntryType::User) && found.space == Space::Project {
        return Err(Error::unmet(
            "an entry of type user is never shared",
            Fix::MakePersonal(found.label()),
        ));
    }
    let mut entry = found.entry().clone();
    let mut text = edit.body.unwrap_or_else(|| entry.text().to_owned());
    let mut description = entry.description.clone();
    if let Some((old, new)) = &edit.replace {
        replace_once(found, &mut text, &mut description, old, new)?;
    }
    if text != entry.text() || !edit.allowed_lines.is_empty() {
        content::allow_lines(&mut entry, &text, &edit.allowed_lines)?;
    }
    let title = edit
        .title
        .or_else(|| content::title_after_edit(&entry, &text));
    if entry.import_ref().is_some() {
        // The ref line must not end up inside a passage that is never closed.
        entry.set_text(&public(&text));
    } else {
        entry.body = text;
    }
    entry.title = title.unwrap_or(entry.title);
    entry.description = edit.description.or(description);
    entry.kind = edit.kind.or(entry.kind);
    entry.entry_type = edit.entry_type.or(entry.entry_type);
    if let Some(paths) = &edit.paths {
        content::set_paths(&mut entry, paths)?;
    }
    // A pattern that a hand edit left invalid must not keep the text from being saved.
    let is_changed = |commands: &&Vec<String>| commands.join("\n") != entry.commands().join("\n");
    if let Some(commands) = edit.commands.as_ref().filter(is_changed) {
        content::set_commands(&mut entry, commands)?;
        crate::rules::check_new_commands(memory, found.entry(), &entry)?;
    }
    content::check(&entry)?;

    let neighbours = Indexed {
        space: found.space,
        has_sections: memory.has_sections(found)?,
    };
    let mut entry = entry.revised_from(Some(found.entry()), &neighbours);
    entry.links = memory.tie_links(found.space, &entry)?;
    Ok(entry)
}

/// Replaces `old` where it stands once: in the text, else in the description, else in the line that briefs show.
fn replace_once(
    found: &Found,
    text: &mut String,
    description: &mut Option<String>,
    old: &str,
    new: &str,
) -> Result<(), Error> {
    let described = description
        .as_mut()
        .filter(|description| description.matches(old).count() == 1);
    let briefed = (found.entry().line_of_its_own()).filter(|line| line.matches(old).count() == 1);
    match (text.matches(old).count(), described, briefed) {
        (1, ..) if !old.is_empty() => *text = text.replacen(old, new, 1),
        (0, Some(description), _) => *description = description.replacen(old, new, 1),
        // An edit ends the old index line, so the description takes its place.
        (0, None, Some(line)) => *description = Some(line.replacen(old, new, 1)),
        (count, ..) => {
            let problem = format!(
                "the text to replace occurs {count} times in {}",
                found.label()
            );
            return Err(Error::refused(
                problem,
                "read the entry again, and quote a text that occurs there once",
            ));
        }
    }
    if mnemo_screen::remove_private(text).is_ok_and(|public| public.unclosed().is_some()) {
        return Err(Error::refused(
            "the new text opens <private> and does not close it, which would remove the rest of the entry",
            "close it with </private>, or write the marker alone as inline code",
        ));
    }
    Ok(())
}

/// What the index says of an entry's wiki. New links are tied afterwards, since that can fail and reaches both spaces.
struct Indexed {
    space: Space,
    has_sections: bool,
}

impl Neighbours for Indexed {
    fn space(&self) -> Space {
        self.space
    }

    fn named(&self, _: &str) -> Option<EntryId> {
        None
    }

    fn has_sections(&self, _: EntryId) -> bool {
        self.has_sections
    }
}

pub(crate) fn delete(memory: &Memory, selectors: &[Selector]) -> Result<Outcome, Error> {
    let doomed = memory.find_with_sections(selectors)?;
    let mut transaction = Transaction::new(memory, Action::Delete)?;
    for found in &doomed {
        let receipt = transaction.receipt_among(doomed.len());
        transaction.target = Some(memory.target_of_change(found, None, None)?);
        transaction.remove(receipt, found, State::Deleted, None, false)?;
    }
    transaction.commit()
}

/// Leaves the entries' text and dates alone.
pub(crate) fn pin(memory: &Memory, selectors: &[Selector], pinned: bool) -> Result<Outcome, Error> {
    let mut transaction = Transaction::new(memory, Action::Pin)?;
    let mut seen = HashSet::new();
    for selector in selectors {
        let found = memory.find_to_change(selector)?;
        let mut entry = found.entry().clone();
        entry.pinned = pinned;
        if entry != *found.entry() && seen.insert(entry.id) {
            let receipt = transaction.receipt_among(selectors.len());
            if let Err(refusal) =
                transaction.put(receipt, found.space, entry, Some(found.version.revision))
            {
                transaction.hold_back(found.entry(), refusal);
            }
        }
    }
    transaction.commit()
}
