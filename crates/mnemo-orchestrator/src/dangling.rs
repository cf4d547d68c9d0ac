//! The links of a whole wiki, resolved in one pass.

use std::collections::{HashMap, HashSet};

use mnemo_entry::links::{self, Link, Targets};
use mnemo_entry::{EntryId, Space};
use mnemo_index::Row;

use crate::find::MOST_SUCCESSORS;
use crate::read::targets_of;
use crate::{Error, Found, Memory};

/// Where a link leads.
pub(crate) enum Lead {
    /// To the entry that it was resolved to when it was written, or to that one's successor.
    Kept,
    /// To the entry that has this name today.
    ByName(EntryId),
    Nowhere,
}

/// Everything that can be linked to. It answers as [`Memory::read`] does.
pub(crate) struct LinkMap {
    rows: HashMap<EntryId, Row>,
    for_team: Targets<(Space, EntryId)>,
    for_user: Targets<(Space, EntryId)>,
}

impl LinkMap {
    pub(crate) fn of(memory: &Memory) -> Result<Self, Error> {
        let mut filter = memory.filter();
        filter.tombstones = true;
        let rows = memory.rows(&filter)?;
        let live = rows.iter().filter(|row| row.state.is_live());
        Ok(Self {
            for_team: targets_of(live.clone().filter(|row| row.space == Space::Project)),
            for_user: targets_of(live),
            rows: rows.into_iter().map(|row| (row.id, row)).collect(),
        })
    }

    pub(crate) fn lead(&self, from: &Found, link: &Link) -> Lead {
        let first = from
            .entry()
            .links
            .get(&link.target)
            .and_then(|id| self.rows.get(id));
        let kept = std::iter::successors(first, |row| self.rows.get(&row.successor?))
            .take(MOST_SUCCESSORS)
            .find(|row| row.state.is_live());
        let is_personal = from.space == Space::Personal;
        if kept.is_some_and(|row| is_personal || row.space == Space::Project) {
            return Lead::Kept;
        }
        let targets = if is_personal {
            &self.for_user
        } else {
            &self.for_team
        };
        targets
            .resolve(&link.target)
            .map_or(Lead::Nowhere, |(_, id)| Lead::ByName(id))
    }
}

impl Memory {
    /// The links in `entries` that lead to no entry, each target once an entry.
    pub fn dangling_links<'a>(
        &self,
        entries: &'a [Found],
    ) -> Result<Vec<(&'a Found, Link)>, Error> {
        self.level()?;
        let map = LinkMap::of(self)?;
        let mut dangling = Vec::new();
        for found in entries {
            let mut seen = HashSet::new();
            let mut links = links::find(&found.entry().body);
            links.retain(|link| {
                seen.insert(link.target.clone()) && matches!(map.lead(found, link), Lead::Nowhere)
            });
            dangling.extend(links.into_iter().map(|link| (found, link)));
        }
        Ok(dangling)
    }
}
