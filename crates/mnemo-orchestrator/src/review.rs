//! What waits for a person's answer, and the answer.

mod answer;

use mnemo_entry::{Entry, EntryId, Key, ProjectKey, Proposal, Ref, ReviewState};
use mnemo_index::{Lookup, News};
use mnemo_wiki::{Review, Revision};

pub(crate) use self::answer::{answer, undo_rejection};
use crate::shared::or_left_out;
use crate::{Error, Memory, Selector};

/// One person's proposal for one entry.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Proposed {
    /// The proposal. Its entry is what an approval would leave.
    #[serde(flatten)]
    pub proposal: Proposal,
    /// What holds meanwhile: a tombstone, if the entry is new.
    pub approved: Entry,
    /// The key of its wiki, if that is a shared one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared: Option<ProjectKey>,
    /// The stored entry's revision.
    pub revision: Revision,
    /// Whether it changes words that have been changed since, so that its author must edit it first.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub clashes: bool,
    #[serde(skip)]
    stamp: Ref,
}

/// What a person was shown of a proposal or an unreviewed entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shown(pub(crate) EntryId, pub(crate) Ref);

impl Shown {
    /// The record of an unreviewed entry that reads like this.
    pub fn of(entry: &Entry) -> Self {
        Self(entry.id, stamp(&entry.as_lines()))
    }

    /// The entry that it is about.
    pub fn id(self) -> EntryId {
        self.0
    }
}

impl std::fmt::Display for Shown {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.0, self.1)
    }
}

impl std::str::FromStr for Shown {
    type Err = mnemo_entry::ParseError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (id, stamp) = text.split_once(':').unwrap_or((text, ""));
        Ok(Self(id.parse()?, stamp.parse()?))
    }
}

mnemo_entry::serde_as_text!(Shown);

fn stamp(text: &str) -> Ref {
    Ref::derived(&[text.as_bytes()])
}

impl Proposed {
    fn new(mut proposal: Proposal, approved: &Entry, revision: Revision) -> Self {
        // Another approval leaves an edit the same change, but gives a removal other words to remove.
        let words = if proposal.entry.is_live() {
            &proposal.entry
        } else {
            approved
        };
        let (by, state) = (String::from(proposal.by.clone()), proposal.entry.state);
        let stamp = stamp(&format!("{by} {state} {}", words.as_lines()));
        let clashes = proposal.applied_to(approved).is_none();
        proposal.entry = proposal.shown_on(approved);
        Self {
            proposal,
            approved: approved.clone(),
            shared: None,
            revision,
            clashes,
            stamp,
        }
    }

    /// The record for [`Selector::as_shown`].
    pub fn shown(&self) -> Shown {
        Shown(self.approved.id, self.stamp)
    }

    /// This proposal and those of `all` that get the same answer: both halves of a supersede, and a page and its sections.
    pub fn answered_with<'a>(&'a self, all: &'a [Self], is_approval: bool) -> Vec<&'a Self> {
        let (mut parts, mut at) = (vec![self], 0);
        while let Some(&part) = parts.get(at) {
            for other in all
                .iter()
                .filter(|other| part.takes_along(other, is_approval))
            {
                if parts
                    .iter()
                    .all(|known| known.approved.id != other.approved.id)
                {
                    parts.push(other);
                }
            }
            at += 1;
        }
        parts
    }

    /// `all`, with those together that can only be approved together, such as the two halves of a merge.
    /// In each group, the entries that stay come first.
    pub fn grouped(all: &[Self]) -> Vec<Vec<&Self>> {
        let (mut groups, mut met) = (Vec::new(), std::collections::HashSet::new());
        for one in all {
            if met.contains(&std::ptr::from_ref(one)) {
                continue;
            }
            let mut parts = one.answered_with(all, true);
            let needs_one = |part: &Self| {
                let needed = part.answered_with(all, true);
                needed.iter().any(|it| std::ptr::eq(*it, one))
            };
            parts.retain(|part| std::ptr::eq(*part, one) || needs_one(part));
            parts.sort_by_key(|part| !part.proposal.entry.is_live());
            met.extend(parts.iter().map(|part| std::ptr::from_ref(*part)));
            groups.push(parts);
        }
        groups
    }

    fn takes_along(&self, other: &Self, is_approval: bool) -> bool {
        let (mine, theirs) = (&self.proposal, &other.proposal);
        if !mine.by.is(&theirs.by) || mine.rejected.is_some() != theirs.rejected.is_some() {
            return false;
        }
        let is_one_write = mine.at == theirs.at;
        let gives_way = |old: &Self, new: &Self| {
            (old.proposal.entry).on_any_branch(|it| it.successor == Some(new.approved.id))
                && (new.what() == News::Added || is_one_write)
        };
        let is_section = |section: &Self, page: &Self, what: News| {
            section.entry().parent == Some(page.approved.id)
                && [section.what(), page.what()] == [what; 2]
        };
        // No section may be left without its page.
        let (first, second) = if is_approval {
            (self, other)
        } else {
            (other, self)
        };
        gives_way(self, other)
            || gives_way(other, self)
            || (is_one_write
                && mine.entry.successor.is_some()
                && mine.entry.successor == theirs.entry.successor)
            || is_section(first, second, News::Added)
            || is_section(second, first, News::Removed)
    }

    /// What it would do.
    pub fn what(&self) -> News {
        match (self.approved.is_live(), self.proposal.entry.is_live()) {
            (false, _) => News::Added,
            (_, false) => News::Removed,
            _ => News::Changed,
        }
    }

    /// The entry that it is about, with a title.
    pub fn entry(&self) -> &Entry {
        if self.proposal.entry.is_live() {
            &self.proposal.entry
        } else {
            &self.approved
        }
    }

    /// The entry's key.
    pub fn label(&self) -> String {
        self.entry()
            .key
            .as_ref()
            .map_or_else(|| self.entry().id.to_string(), Key::to_string)
    }

    fn fits(&self, selector: &Selector) -> bool {
        let names = [
            &self.label(),
            &self.entry().id.to_string(),
            &self.entry().name,
            &self.entry().title,
            &self.approved.title,
        ];
        let by = String::from(self.proposal.by.clone()).to_lowercase();
        !selector.skips_proposals
            && names
                .iter()
                .any(|name| !name.is_empty() && name.to_lowercase() == selector.text.to_lowercase())
            && selector
                .proposer
                .as_ref()
                .is_none_or(|person| by.contains(&person.to_lowercase()))
    }
}

impl Selector {
    /// Fails if this entry was shown, and not with this stamp.
    fn check_shown(&self, id: EntryId, stamp: Ref, label: &str) -> Result<(), Error> {
        if self.shown.contains(&Shown(id, stamp)) || self.shown.iter().all(|it| it.0 != id) {
            return Ok(());
        }
        Err(changed_since_shown(label))
    }
}

fn changed_since_shown(label: &str) -> Error {
    Error::Unmet {
        kind: crate::ErrorKind::Outdated,
        problem: format!("{label} has changed since it was shown"),
        fix: crate::Fix::Advice("read the review again".to_owned()),
    }
}

impl Memory {
    /// Which changes need approval: what this memory was given, or the wiki's own setting if that is higher.
    pub(crate) fn review_level(&self) -> Result<Review, Error> {
        Ok(self.setup.review.max(Review::of(self.stored_wiki()?)?))
    }

    /// Whether a change to this entry, or its arrival in the team's wiki, would be a proposal.
    pub fn needs_approval(&self, entry: &Entry) -> Result<bool, Error> {
        Ok(self.review_level()?.covers(entry))
    }

    /// Names each imported instruction that waits to be accepted, and no proposal or change from outside.
    pub fn unreviewed_instructions(&self) -> Result<Vec<Selector>, Error> {
        let mut named = Vec::new();
        for row in self.unreviewed()? {
            if row.shared.is_none() && !self.find(row.id)?.entry().skipped_review() {
                named.push(Selector::from(row.id).without_proposals());
            }
        }
        Ok(named)
    }

    /// Every proposal that waits, and the actor's own that were rejected, oldest first.
    pub fn proposals(&self) -> Result<Vec<Proposed>, Error> {
        self.level()?;
        let mut filter = self.filter();
        (filter.lookup, filter.tombstones) = (Some(Lookup::UnderReview), true);
        filter.wikis = self.own_labels();
        let shared = self.shared.iter();
        let mut all = Vec::from_iter(shared.flat_map(|it| or_left_out(it.proposals())));
        for row in self.rows(&filter)? {
            let Some(stored) = self.stored_wiki()?.get(row.id)? else {
                continue;
            };
            let ReviewState {
                approved,
                proposals,
                ..
            } = stored.review_state_in(self.stored_wiki()?)?;
            let shown = proposals
                .into_iter()
                .filter(|it| it.rejected.is_none() || it.by.is(self.actor()));
            all.extend(shown.map(|proposal| Proposed {
                shared: row.shared.clone(),
                ..Proposed::new(proposal, &approved, stored.revision)
            }));
        }
        all.sort_by_key(|proposed| (proposed.proposal.at, proposed.entry().key.clone()));
        Ok(all)
    }

    /// The proposal that `selector` names: another person's before the actor's own.
    pub(crate) fn proposal<'a>(
        &self,
        all: &'a [Proposed],
        selector: &Selector,
    ) -> Result<Option<&'a Proposed>, Error> {
        let (own, others): (Vec<_>, Vec<_>) = all
            .iter()
            .filter(|it| it.fits(selector))
            .partition(|it| it.proposal.by.is(self.actor()));
        if let [_, _, ..] = others[..] {
            let named: Vec<String> = others
                .iter()
                .map(|it| format!("{} by {}", it.label(), it.proposal.by))
                .collect();
            return Err(Error::invalid(
                format!("that fits several proposals: {}", named.join(", ")),
                "name one by its key and its author",
            ));
        }
        let found = others.into_iter().chain(own).next();
        match found.filter(|it| {
            selector
                .revision
                .as_ref()
                .is_some_and(|seen| !it.revision.to_string().starts_with(seen))
        }) {
            Some(changed) => Err(changed_since_shown(&changed.label())),
            None => Ok(found),
        }
    }
}
