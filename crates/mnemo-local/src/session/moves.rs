//! A move gives an entry a new id, and what this machine knows of it must follow.

use std::collections::HashMap;

use mnemo_entry::{EntryId, ProjectKey, State};
use mnemo_orchestrator::Outcome;

use crate::Local;

/// Failures are only logged, since the move itself is done.
pub(super) fn follow(local: &Local, project: Option<&ProjectKey>, outcome: &Outcome) {
    let left = outcome.written.iter().filter(|it| it.state == State::Moved);
    let left = HashMap::<_, _>::from_iter(left.map(|it| (it.receipt, it.id)));
    let arrived = outcome.written.iter().filter(|it| it.state.is_live());
    let new_ids: HashMap<EntryId, EntryId> = arrived
        .filter_map(|it| Some((*left.get(&it.receipt)?, it.id)))
        .collect();
    if new_ids.is_empty() {
        return;
    }
    let used = local.usage(project).counts.into_keys();
    local.count_use(
        project,
        used.flat_map(|id| new_ids.get(&id).copied()),
        false,
    );
    if let Err(error) = local.copy_mutes(&new_ids) {
        tracing::warn!("the mutes of the moved entries stay behind: {error}");
    }
}
