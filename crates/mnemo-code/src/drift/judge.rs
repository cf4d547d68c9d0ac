//! What all notes of a batch are judged by, and the state of one note's check.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use mnemo_entry::Drift;
use mnemo_host::Checkout;

use super::claims::Claim;
use super::gap::Gap;
use super::history::History;
use super::listing::Listing;
use super::note::{LastCheck, Note, RULES, stamp};
use crate::git::Git;
use crate::layout::Layout;

/// Its methods give `None` when time runs out.
pub(super) struct Judge<'a> {
    pub(super) git: Git<'a>,
    pub(super) head: &'a str,
    pub(super) layout: Layout<'a>,
    pub(super) history: History<'a>,
    checkout: &'a Checkout,
    listing: OnceCell<Option<Listing>>,
}

impl<'a> Judge<'a> {
    pub(super) fn new(git: Git<'a>, checkout: &'a Checkout, head: &'a str) -> Option<Self> {
        Some(Self {
            git,
            head,
            layout: Layout::of(checkout)?,
            history: History::new(git, checkout, head),
            checkout,
            listing: OnceCell::new(),
        })
    }

    /// Read on first use, since most claims hold in the file in which they held before.
    pub(super) fn listing(&self) -> Option<&Listing> {
        let read = || Listing::read(self.git, self.checkout, &self.layout, self.head);
        self.listing.get_or_init(read).as_ref()
    }

    pub(super) fn is_on_disk(&self, path: &str) -> bool {
        self.git.top.join(path).symlink_metadata().is_ok()
    }

    /// Why git may have failed to read an object.
    pub(super) fn failure(&self) -> Gap {
        if self.layout.is_partial_clone() {
            Gap::NotFetched
        } else {
            Gap::GitFailed
        }
    }

    /// Writes the result into the note's last check, and gives whether there was time for all its claims.
    pub(super) fn close(&self, mut case: Case<'_, '_>) -> bool {
        let last = &mut *case.note.last;
        if case.is_complete {
            // A flag that could not be judged this time may come back.
            if case.gaps.is_empty() {
                last.confirmed.retain(|drift| case.drift.contains(drift));
            }
            let is_all_on_disk = case.on_disk == case.claims.len();
            last.head = (!is_all_on_disk).then(|| self.head.to_owned());
            if case.rests_on_git || !case.gaps.is_empty() {
                case.watched.extend(self.layout.files_to_watch());
            }
            let stamped = |file: &String| (file.clone(), stamp(self.git.top, file));
            last.watched = case.watched.iter().map(stamped).collect();
            last.updated = (!case.gaps.contains(&Gap::GitFailed)).then_some(case.note.updated);
            last.rules = RULES;
        }
        (last.drift, last.gaps) = (case.drift, case.gaps);
        case.is_complete
    }
}

/// The check of one note, while it runs.
pub(super) struct Case<'c, 'n> {
    pub(super) note: &'c mut Note<'n>,
    pub(super) claims: &'c [Claim],
    commits: OnceCell<Option<Vec<String>>>,
    pub(super) drift: Vec<Drift>,
    pub(super) gaps: BTreeSet<Gap>,
    /// The files that the result depends on.
    pub(super) watched: Vec<String>,
    /// How many claims a file on the disk bears out. No commit can change that without changing the file.
    on_disk: usize,
    /// Whether a file that only git has bears a claim out.
    rests_on_git: bool,
    pub(super) is_complete: bool,
}

impl<'c, 'n> Case<'c, 'n> {
    pub(super) fn new(note: &'c mut Note<'n>, claims: &'c [Claim]) -> Self {
        Self {
            note,
            claims,
            commits: OnceCell::new(),
            drift: Vec::new(),
            gaps: BTreeSet::new(),
            watched: Vec::new(),
            on_disk: 0,
            rests_on_git: false,
            is_complete: true,
        }
    }

    pub(super) fn last(&self) -> &LastCheck {
        self.note.last
    }

    /// Records that this file bears one claim out.
    pub(super) fn holds_in(&mut self, judge: &Judge<'_>, file: &str) {
        let listing = judge.listing.get().and_then(Option::as_ref);
        if listing.is_some_and(|listing| listing.stores(file)) {
            self.rests_on_git = true;
        } else {
            self.on_disk += 1;
        }
        self.watched.push(file.to_owned());
    }

    /// The commits whose code the note's writers may have seen.
    pub(super) fn commits(&self, history: &History<'_>) -> Option<&[String]> {
        let (note, written_at) = (&self.note, self.last().written_at.as_deref());
        let find = || {
            let mut ids = history.commits_around(note.updated, written_at)?;
            if note.created != note.updated {
                ids.extend(history.commits_around(note.created, None)?);
            }
            ids.sort();
            ids.dedup();
            Some(ids)
        };
        self.commits.get_or_init(find).as_deref()
    }

    /// The commit of the last check, if `HEAD` follows it: what the history said then, it still says.
    pub(super) fn earlier_head(&self, history: &History<'_>) -> Option<Option<&str>> {
        match self.last().head.as_deref() {
            Some(head) if history.follows(head)? => Some(Some(head)),
            _ => Some(None),
        }
    }
}
