//! Two entries become one, with a text that a person has written from both.

use mnemo_entry::{Entry, EntryType, Space};

use crate::edit::edited;
use crate::supersede::retire;
use crate::{Edit, Error, Fix, Found, Memory, Outcome, Selector, Share};

impl Found {
    /// Whether a [merge](crate::Command::Merge) may put the text of `other` into this entry.
    pub fn may_take_text_of(&self, other: &Self) -> bool {
        self.space == Space::Personal || other.entry().entry_type != Some(EntryType::User)
    }
}

pub(crate) fn merge(
    memory: &Memory,
    keep: &Selector,
    duplicate: &Selector,
    edit: Edit,
) -> Result<Outcome, Error> {
    let (found, other) = (
        memory.find_to_change(keep)?,
        memory.find_to_change(duplicate)?,
    );
    if !memory.other_versions(&found)?.is_empty() {
        let problem = format!("{} has another version", found.label());
        return Err(Error::unmet(problem, Fix::Resolve));
    }
    let share = edit.share && !memory.setup.for_agent;
    let mut entry = edited(memory, &found, edit)?;
    if found.entry().is_purged() {
        crate::purged::check_edit(memory, &found, &entry, keep.revision.as_deref())?;
    }
    if found.space == Space::Project && !entry.states_the_same(found.entry()) {
        if other.space == Space::Personal {
            check_sharing(&found, &other, share)?;
        }
        check_review(memory, (&found, &entry), &other)?;
    }
    if found.space == other.space {
        entry.take_settings_of(other.entry());
    }
    if share && found.space == Space::Project {
        memory.share_by_name(&mut entry);
    }
    if !entry.same_content(found.entry()) {
        entry.updated = memory.now();
    }
    let duplicate = std::slice::from_ref(duplicate);
    retire(memory, (&found, entry), duplicate, (None, None))
}

/// No rule can tell which of the new words came from the personal entry, so any new word needs a person's consent.
fn check_sharing(kept: &Found, personal: &Found, share: bool) -> Result<(), Error> {
    let (team, label) = (kept.label(), personal.label());
    if !kept.may_take_text_of(personal) {
        let problem = format!("{label} has the type user, which is never shared");
        Err(Error::unmet(problem, Fix::ChangeType(label)))
    } else if share {
        Ok(())
    } else {
        let problem = format!("{label} is personal, and the team would read its text in {team}");
        Err(Error::unmet(problem, Fix::Share(Share::Edit(team))))
    }
}

/// If only the new text had to wait for approval, a rejection would leave the duplicate's lines nowhere.
fn check_review(
    memory: &Memory,
    (kept, new): (&Found, &Entry),
    duplicate: &Found,
) -> Result<(), Error> {
    let review = memory.review_level()?;
    let text_waits = review.covers(kept.entry()) || review.covers(new);
    let removal_waits = duplicate.space == Space::Project && review.covers(duplicate.entry());
    if removal_waits || !text_waits {
        return Ok(());
    }
    let (kept, duplicate) = (kept.label(), duplicate.label());
    Err(Error::refused(
        format!("the new text of {kept} needs approval, but {duplicate} would be retired at once"),
        format!("edit {kept}, and retire {duplicate} once that is approved"),
    ))
}
