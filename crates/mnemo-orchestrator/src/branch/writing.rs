//! Which branch a write rests on, and what is stored for it.

use std::sync::atomic::Ordering;

use mnemo_entry::{Branched, Entry, EntryType, Holds, Space, State, Target};
use mnemo_host::git::NoAnswer;
use mnemo_index::{Rests, WriteText};
use mnemo_wiki::{Action, Write};

use crate::content::public;
use crate::{Error, Found, Memory};

/// A write, as far as it tells which of a branch's changes it is about.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct BranchQuestion {
    before: String,
    after: String,
    paths: Vec<String>,
}

impl BranchQuestion {
    /// The question as a checkout takes it.
    pub fn text(&self) -> WriteText<'_> {
        WriteText {
            before: &self.before,
            after: &self.after,
            paths: &self.paths,
        }
    }

    pub(crate) fn new<'a>(
        before: impl IntoIterator<Item = &'a Entry>,
        after: Option<&Entry>,
    ) -> Self {
        let words = |entry: &Entry| {
            let description = entry.description.as_deref().unwrap_or_default();
            public(&format!("{}\n{description}\n{}", entry.title, entry.text()))
        };
        let before = Vec::from_iter(before.into_iter().filter(|it| it.is_live()));
        let after = after.filter(|it| it.is_live());
        let about = after.or(before.first().copied());
        Self {
            before: Vec::from_iter(before.iter().map(|it| words(it))).join("\n"),
            after: after.map(words).unwrap_or_default(),
            paths: about.map(Entry::paths).unwrap_or_default(),
        }
    }
}

fn is_agreement(entry: &Entry) -> bool {
    entry.entry_type == Some(EntryType::Feedback)
}

/// A personal entry for every project is about no checkout.
fn is_about_a_project(space: Space, entry: &Entry) -> bool {
    space == Space::Project || entry.project.is_some()
}

impl Memory {
    /// Where a new entry holds, which takes the place of the `replaced`, or is a section of `page`.
    pub(crate) fn target_of_new(
        &self,
        (space, entry): (Space, &Entry),
        replaced: &[Found],
        page: Option<&Found>,
        stated: Option<Holds>,
    ) -> Result<Target, Error> {
        if let Some(branch) = page.and_then(Found::sole_branch) {
            return Ok(Target::Branch(Box::new(branch.evidence.clone())));
        }
        let replaced = || replaced.iter().map(Found::entry);
        let rests = match replaced().all(is_agreement) {
            true => Rests::IfCited,
            false => Rests::IfChanged,
        };
        let question = BranchQuestion::new(replaced(), Some(entry));
        self.target((space, entry), &question, rests, stated)
    }

    /// Where it holds that `found` is edited to `after`, gives way to it, or without one is deleted.
    pub(crate) fn target_of_change(
        &self,
        found: &Found,
        after: Option<&Entry>,
        stated: Option<Holds>,
    ) -> Result<Target, Error> {
        let is_for_all = after.is_some_and(is_agreement);
        if stated.is_none() && (is_for_all || found.branches.only_on.is_some()) {
            return Ok(Target::AsRead);
        }
        // A second edit stands for the first one too.
        let own = (found.branch_versions.iter()).find(|it| self.has_changes(&it.branch));
        let before = own.map_or(Some(found.entry()), |it| it.change.base.as_ref());
        let question = BranchQuestion::new(before, after);
        let entry = (found.space, found.entry());
        self.target(entry, &question, Rests::IfChanged, stated)
    }

    /// Whether the checkout is on a branch with changes of its own, which an entry could rest on.
    pub fn has_branch_changes(&self) -> bool {
        let question = BranchQuestion::new(None::<&Entry>, None);
        let mut machine = self.setup.machine.iter();
        machine.any(|it| {
            matches!(
                it.evidence_for(&question.text(), Rests::Always),
                Ok(Some(_))
            )
        })
    }

    pub(super) fn target(
        &self,
        (space, entry): (Space, &Entry),
        question: &BranchQuestion,
        rests: Rests,
        stated: Option<Holds>,
    ) -> Result<Target, Error> {
        if let Some(key) = self.shared_key() {
            return match stated {
                Some(Holds::Branch) => Err(Error::refused(
                    format!(
                        "an entry of the shared wiki {key} cannot rest on one repository's branch"
                    ),
                    "let it hold everywhere, or keep it in this project",
                )),
                _ => Ok(Target::AsRead),
            };
        }
        let ask = |rests| match &self.setup.machine {
            Some(machine) => machine.evidence_for(&question.text(), rests),
            None => Ok(None),
        };
        let may_rest = is_about_a_project(space, entry);
        let evidence = match stated {
            Some(Holds::Everywhere) => return Ok(Target::Everywhere),
            Some(Holds::Branch) if !may_rest => return Err(in_every_project()),
            Some(Holds::Branch) => Some(
                ask(Rests::Always)
                    .map_err(no_answer)?
                    .ok_or_else(no_branch)?,
            ),
            None if !may_rest || is_agreement(entry) => None,
            None => ask(rests).unwrap_or_else(|error| {
                tracing::debug!("cannot tell what a write rests on: {error}");
                self.branches.is_unanswered.store(true, Ordering::Relaxed);
                None
            }),
        };
        Ok(evidence.map_or(Target::AsRead, |it| Target::Branch(Box::new(it))))
    }

    /// The entry to store for a write of one of its states, and the branch that the write rests on.
    /// `None` if it is stored as it is.
    pub(crate) fn stored_form(
        &self,
        space: Space,
        write: &Write,
        target: &Target,
    ) -> Result<Option<(Entry, Option<String>)>, Error> {
        let (entry, change) = (&write.entry, &write.change);
        // A move takes the versions along, and a conflict's other side has only copies of them.
        let leaves_whole = matches!(entry.state, State::Moved | State::Undone | State::Event)
            || (!entry.is_live() && change.action == Action::Merge);
        if leaves_whole || entry.is_branched() {
            return Ok(None);
        }
        let stored = match write.expected {
            None => entry.tombstone(State::Undone, entry.created),
            Some(_) => match self.wiki(space)?.get(entry.id)? {
                Some(stored) => stored.entry,
                None => return Ok(None),
            },
        };
        if !stored.is_branched() && !matches!(target, Target::Branch(_)) {
            return Ok(None);
        }
        let (mut all, mut after) = (Branched::of(stored), entry.clone());
        after.normalise();
        let by = (&change.actor, change.at);
        let branch = all.write(&|it| self.has_changes(it), after, target, by);
        Ok(Some((Self::fit_for(space, all)?, branch)))
    }

    /// The entry to store in `space`.
    pub(crate) fn fit_for(space: Space, mut all: Branched) -> Result<Entry, Error> {
        if !is_about_a_project(space, all.page()) {
            if all.pending().next().is_some() {
                return Err(in_every_project());
            }
            all.default = all.page().clone();
            all.forget_merged(|_| true);
        }
        Ok(all.into_entry())
    }
}

fn in_every_project() -> Error {
    Error::refused(
        "a personal entry for every project cannot rest on a branch",
        "let it hold everywhere, or keep it in this project",
    )
}

fn no_branch() -> Error {
    Error::invalid(
        "there is no branch here with changes of its own",
        "write it in a checkout of that branch, or let it hold everywhere",
    )
}

fn no_answer(error: NoAnswer) -> Error {
    Error::refused(
        format!("git cannot tell what this branch has changed: {error}"),
        "try again once `git status` works",
    )
}
