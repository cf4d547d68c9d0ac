//! How versions are stored: each as a field that format 1 passes on unread.
//!
//! An entry's own fields hold the default state. A tombstone keeps no fields, so where the default
//! branch lacks the entry, its page shows one version's text instead.

use serde::{Deserialize, Serialize};

use super::{BranchRef, BranchVersion, Branched, Merged};
use crate::{Author, Entry, Evidence, Proposal, Timestamp};

const PREFIX: &str = "branch-";
/// Such a page is filed as this subagent's memory, so that an older mnemo tells it to no chat.
const NO_AGENT: &str = "on-another-branch";

#[derive(Serialize, Deserialize)]
pub(crate) struct Stored {
    pub(crate) evidence: Evidence,
    pub(crate) by: Author,
    at: Timestamp,
    order: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    merged: Option<Merged>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    entry: Option<Entry>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    base: Option<Entry>,
    /// The default state, if the page shows this version's entry, or else its base.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    default: Option<Entry>,
    /// The subagent that such a page really has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) agent: Option<String>,
}

impl Stored {
    /// Every entry that it holds.
    pub(crate) fn entries_mut(&mut self) -> impl Iterator<Item = &mut Entry> {
        [&mut self.entry, &mut self.base, &mut self.default]
            .into_iter()
            .flatten()
    }
}

impl Entry {
    /// Whether it is stored with versions for branches.
    pub fn is_branched(&self) -> bool {
        let mut fields = self.branch_fields().peekable();
        match fields.peek() {
            Some(_) => fields.any(|value| Stored::deserialize(value).is_ok()),
            // A person has removed the version's field, so that the page holds everywhere.
            None => self.agent.as_deref() == Some(NO_AGENT),
        }
    }

    fn branch_fields(&self) -> impl Iterator<Item = &serde_json::Value> {
        let fields = self.extra.iter();
        fields.filter_map(|(field, value)| field.starts_with(PREFIX).then_some(value))
    }

    /// Takes out each version, with its id.
    pub(crate) fn take_branch_versions(&mut self) -> Vec<(String, Stored)> {
        let mut taken = Vec::new();
        self.extra.retain(|field, value| {
            let id = field.strip_prefix(PREFIX);
            let stored =
                id.and_then(|id| Some((id.to_owned(), Stored::deserialize(&*value).ok()?)));
            stored.map(|stored| taken.push(stored)).is_none()
        });
        taken
    }

    pub(crate) fn put_branch_version(&mut self, id: &str, stored: &Stored) {
        (self.extra).insert(format!("{PREFIX}{id}"), serde_json::json!(stored));
    }

    /// Leaves an entry that is not [branched](Self::is_branched).
    fn unbranch(&mut self) -> Vec<(String, Stored)> {
        let taken = self.take_branch_versions();
        if self.agent.as_deref() == Some(NO_AGENT) {
            let shown = taken.iter().find(|(_, stored)| stored.default.is_some());
            if shown.is_some() || self.branch_fields().next().is_none() {
                let agent = shown.and_then(|(_, stored)| stored.agent.clone());
                self.agent = agent.filter(|agent| agent != NO_AGENT);
            }
        }
        taken
    }
}

impl Branched {
    /// Takes a stored entry apart.
    pub fn of(mut page: Entry) -> Self {
        let fields = page.unbranch();
        let mut all = Self {
            default: page.clone(),
            versions: Vec::new(),
        };
        if fields.is_empty() {
            return all;
        }
        for (id, mut stored) in fields {
            stored.entries_mut().for_each(|it| drop(it.unbranch()));
            if let Some(default) = stored.default {
                all.default = default;
                if stored.entry.is_some() {
                    stored.base = Some(page.clone());
                }
            }
            let entry = stored.entry.unwrap_or_else(|| page.clone());
            let mut change = Proposal::new(stored.by, stored.at, entry);
            change.base = stored.base.filter(Entry::is_live);
            let (evidence, merged) = (stored.evidence, stored.merged);
            all.versions.push(BranchVersion {
                branch: BranchRef {
                    id,
                    evidence,
                    merged,
                },
                change,
                order: stored.order,
            });
        }
        all.share_fields_of(&page);
        all.sort();
        all
    }

    /// The text that its page shows, and the version that this is from if it is not the default state.
    fn shown(&self) -> (&Entry, Option<&BranchVersion>) {
        if self.default.is_live() {
            return (&self.default, None);
        }
        let written = (self.pending().find(|it| it.change.entry.is_live()))
            .map(|it| (&it.change.entry, Some(it)));
        let removed = || {
            let last = self.versions.iter().rfind(|it| !it.is_pending())?;
            let base = last.change.base.as_ref();
            Some((base.filter(|_| !last.change.entry.is_live())?, Some(last)))
        };
        written.or_else(removed).unwrap_or((&self.default, None))
    }

    /// The text that its page shows: a tombstone only if no checkout has the entry.
    pub fn page(&self) -> &Entry {
        self.shown().0
    }

    /// The entry to store.
    pub fn into_entry(self) -> Entry {
        let (page, source) = self.shown();
        let mut page = page.clone();
        if !page.is_live() {
            return page;
        }
        for version in &self.versions {
            let change = &version.change;
            let states = change.base.iter().chain([&change.entry]);
            for waiver in states.flat_map(|it| &it.waivers) {
                if !page.waivers.contains(waiver) {
                    page.waivers.push(waiver.clone());
                }
            }
            let mut stored = Stored {
                evidence: version.branch.evidence.clone(),
                by: without_address(&change.by),
                at: change.at,
                order: version.order,
                merged: version.branch.merged.clone(),
                entry: Some(change.entry.clone()),
                base: change.base.clone(),
                default: None,
                agent: None,
            };
            if source.is_some_and(|it| it.branch.id == version.branch.id) {
                stored.default = Some(self.default.clone());
                stored.agent = page.agent.replace(NO_AGENT.to_owned());
                match change.entry.is_live() {
                    true => stored.entry = None,
                    false => stored.base = None,
                }
            }
            for state in stored.entries_mut() {
                (state.key, state.name, state.author) = Default::default();
                (state.pinned, state.unreviewed) = (false, false);
            }
            page.put_branch_version(&version.branch.id, &stored);
        }
        page
    }
}

/// An older server takes an address in a field that it does not know for a private matter.
fn without_address(author: &Author) -> Author {
    let shown = author.to_string();
    Author::new(shown.split('@').next().unwrap_or(&shown), "")
}
