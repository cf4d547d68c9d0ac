//! What a chat is told when it starts.
//!
//! Entries are gathered in order, shortened until they fit the budget, and laid out in parts.

mod audience;
mod budget;
mod candidates;
mod changes;
mod compose;
mod desk;
mod fit;
mod gather;
mod item;
mod layout;
mod notices;
mod stored;

use mnemo_local::{Access, Error, Local};
use mnemo_orchestrator::Memory;

pub use self::audience::Audience;
pub(crate) use self::audience::unloaded;
pub(crate) use self::budget::MOST_PARTS;
pub(crate) use self::changes::Changes;
pub use self::compose::Brief;
use self::compose::{Drifts, Recipe};
use self::desk::Desk;
pub use self::item::Extent;
use self::stored::Stored;
use crate::handover::{Handovers, LINE_UNITS};

/// What is not checked in this time is left to the background.
pub(crate) const TIME_TO_CHECK: std::time::Duration = std::time::Duration::from_millis(150);

/// The brief of `memory`, with what this machine has to add: the desk's `MEMORY.md`, and files that wait to be imported.
pub fn brief(local: &Local, memory: &Memory, audience: &Audience) -> Result<Brief, Error> {
    let recipe = recipe(local, memory, audience, &[])?;
    let (brief, _) = checked(local, &recipe, None, Access::Write)?;
    Ok(brief
        .with_line(|| Handovers::of(local)?.line(None))
        .into_owned())
}

/// Like [`brief`], for a caller who has checked the entries against the code and has their `drift`. It keeps nothing,
/// and has no line about a hand-over.
pub fn brief_untouched(
    local: &Local,
    memory: &Memory,
    audience: &Audience,
    drift: &std::collections::BTreeMap<mnemo_entry::EntryId, Vec<mnemo_entry::Drift>>,
) -> Result<Brief, Error> {
    recipe(local, memory, audience, &[])?.compose(&Desk::read(local, memory), drift)
}

/// The brief with a hook's own `notices`. It is stored, and given again until anything that it is made from changes.
pub(crate) fn brief_for_hook(
    local: &Local,
    memory: &Memory,
    audience: &Audience,
    notices: &[String],
) -> Result<Brief, Error> {
    let recipe = recipe(local, memory, audience, notices)?;
    let stored = Stored::of(local, &recipe)?;
    let earlier = stored.load();
    let earlier_drift = earlier.as_ref().map(|(_, drift)| drift.clone());
    let (brief, drift) = checked(local, &recipe, earlier, Access::TimeLimited(TIME_TO_CHECK))?;
    if earlier_drift.as_ref() != Some(&drift) {
        stored.save(&brief, &drift);
    }
    Ok(brief)
}

fn recipe<'a>(
    local: &'a Local,
    memory: &'a Memory,
    audience: &'a Audience,
    first_notices: &[String],
) -> Result<Recipe<'a>, Error> {
    memory.refresh()?;
    let has_line = !audience.has_one_task()
        && memory.project() == local.connected()
        && Handovers::for_chats(local).is_some_and(|it| it.may_have_line());
    Ok(Recipe {
        reserved: if has_line { LINE_UNITS } else { 0 },
        local: Some(local),
        memory,
        audience,
        unloaded: unloaded(local, audience),
        notices: [first_notices, &notices::notices(local, memory, audience)].concat(),
        budget: local.config().brief_budget,
        muted: local.muted_altogether(),
    })
}

/// The brief with a flag on each entry that the code has moved on from. An `earlier` one serves if its flags still hold.
fn checked(
    local: &Local,
    recipe: &Recipe<'_>,
    earlier: Option<(Brief, Drifts)>,
    checking: Access,
) -> Result<(Brief, Drifts), Error> {
    let compose = |drift: &Drifts| recipe.compose(&Desk::read(local, recipe.memory), drift);
    let (brief, known) = match earlier {
        Some(earlier) => earlier,
        None => (compose(&Drifts::new())?, Drifts::new()),
    };
    // Only what a brief lists is checked against the code. Its flags take room, so they can only shorten that list.
    let listed = Vec::from_iter(brief.listed.iter().map(|it| it.entry));
    let drift: Drifts = (listed.iter().map(|entry| entry.id))
        .zip(local.drift(recipe.memory, &listed, checking))
        .filter(|(_, drift)| !drift.is_empty())
        .collect();
    let brief = if drift == known {
        brief
    } else {
        compose(&drift)?
    };
    Ok((brief, drift))
}
