//! Chooses the space for a file's entries, from its type, the user's globs and what earlier imports did.

use mnemo_entry::{EntryType, Space, State};
use mnemo_host::Task;
use mnemo_index::Row;

use super::Reach;
use super::draft::{Draft, is_team_type};
use super::known::Known;
use super::options::Rules;
use crate::{Error, Memory};

pub(super) const KEPT_PERSONAL: &str = "it was kept personal before; --share changes that";

/// Where a file's new entries go.
#[derive(Clone)]
pub(super) struct Route {
    pub(super) space: Space,
    /// Why that is not where its type says.
    pub(super) reason: Option<String>,
    /// Whether a glob chose the space, which also moves the entries that are in the other.
    pub(super) is_asked: bool,
    /// Whether it is personal only until a person shares it. The team then keeps its earlier text.
    pub(super) is_held: bool,
}

impl Route {
    pub(super) fn to(space: Space, reason: Option<&str>) -> Self {
        Self {
            space,
            reason: reason.map(str::to_owned),
            is_asked: false,
            is_held: false,
        }
    }

    pub(super) fn asked(space: Space) -> Self {
        Self {
            is_asked: true,
            ..Self::to(space, None)
        }
    }

    pub(super) fn held(reason: &str) -> Self {
        Self {
            is_held: true,
            ..Self::to(Space::Personal, Some(reason))
        }
    }
}

/// The space that a glob asks for, unless no glob may choose for this file.
pub(super) fn asked(
    memory: &Memory,
    known: &Known,
    rules: &Rules<'_>,
    draft: &Draft,
    warnings: &mut Vec<String>,
) -> Option<Space> {
    let file = draft.source.file.as_str();
    let asked = rules.asked(file);
    if asked != Some(Space::Project) {
        return asked;
    }
    let is_named = rules.shares_by_name(file) && !memory.setup.for_agent;
    let why = if draft.entry_type == Some(EntryType::User) {
        "a user file is never shared, so it stays personal".to_owned()
    } else if known.reach != Reach::ByType {
        let task = memory.setup.wording.of(Task::Share(Some("KEY")));
        format!(
            "--share does not reach a subagent's personal folder; {task} shares one of its entries"
        )
    } else if (draft.is_personal || known.marked.contains(file)) && !is_named {
        "it is marked as personal, so only a person can share it, and only by its name".to_owned()
    } else if rules.shares_unseen(file) && was_kept_on_purpose(known, draft) {
        "you kept it personal before, so it is shared only by its name".to_owned()
    } else {
        return asked;
    };
    warnings.push(format!("{}: {why}", mnemo_screen::redact(file)));
    None
}

/// The space for a file's new entries. A note that was once kept from the team stays so until
/// `--share` says otherwise: forgetting a flag must never publish it.
pub(super) fn route(known: &Known, draft: &Draft, asked: Option<Space>) -> Route {
    let kept = |row: &Row| {
        row.space == Space::Personal
            && is_team_type(row.entry_type)
            && row.state != State::Moved
            && row.origin.as_ref() != Some(&known.held_origin)
    };
    let file = &draft.source.file;
    let is_shared = |row: &Row| row.space == Space::Project && row.state.is_live();
    // One part that was moved out is enough to keep the next text of the whole file back.
    let shared = known.by_file(file).any(is_shared)
        && !(was_kept_on_purpose(known, draft)
            && known
                .by_file(file)
                .any(|row| row.state.is_live() && kept(row)));
    let namesake = known.by_name(Space::Personal, &draft.name);
    match asked {
        Some(Space::Project) if known.is_held() => Route::asked(Space::Personal),
        None if known.is_held() => Route::to(Space::Personal, None),
        Some(space) => Route::asked(space),
        None if known.reach != Reach::ByType || !is_team_type(draft.entry_type) => {
            Route::to(Space::Personal, None)
        }
        None if shared => Route::to(Space::Project, None),
        None if draft.is_personal => Route::to(
            Space::Personal,
            Some("it may be marked as personal; --share with its name changes that"),
        ),
        None if was_kept_on_purpose(known, draft)
            || (!known.kept_lines.is_empty()
                && super::likeness::is_among(&draft.body.text(), &known.kept_lines))
            || known.by_file(file).chain(namesake).any(kept) =>
        {
            Route::to(Space::Personal, Some(KEPT_PERSONAL))
        }
        None => Route::to(Space::Project, None),
    }
}

/// Whether an earlier run of this `connect`, which did not finish, has held the file for no other reason.
pub(super) fn was_held_for_joining(
    memory: &Memory,
    known: &Known,
    draft: &Draft,
) -> Result<bool, Error> {
    let row = draft
        .parts
        .first()
        .and_then(|(import, _)| known.by_ref(Space::Personal, *import));
    let is_for_team =
        is_team_type(draft.entry_type) && known.reach == Reach::ByType && !known.is_held();
    let Some(row) =
        row.filter(|_| is_for_team && !draft.is_personal && !was_kept_on_purpose(known, draft))
    else {
        return Ok(false);
    };
    let found = memory.get(row.space, row.id)?;
    Ok(found.is_some_and(|it| it.entry().is_live() && it.entry().unallowed_matters().is_empty()))
}

/// Whether the user has kept this file from the team with an option, or moved one of its entries out.
fn was_kept_on_purpose(known: &Known, draft: &Draft) -> bool {
    let is_moved = |row: &Row| row.space == Space::Project && row.state == State::Moved;
    let file = &draft.source.file;
    let is_here = |moved: &Row| {
        let own = known
            .by_file(file)
            .filter(|row| row.space == Space::Personal);
        (moved.import_ref).is_some_and(|import| known.by_ref(Space::Personal, import).is_some())
            || (own.filter_map(|row| row.import_ref))
                .any(|import| known.is_import_of(moved, import))
    };
    known.kept.contains(file)
        || known.by_file(file).any(|row| is_moved(row) && is_here(row))
        || draft
            .parts
            .iter()
            .any(|(import, _)| known.by_ref(Space::Project, *import).is_some_and(is_moved))
}
