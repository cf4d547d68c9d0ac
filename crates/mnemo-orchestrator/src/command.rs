//! Every change to entries as one value, and the one function that carries it out.

use std::sync::atomic::Ordering;

use mnemo_entry::{Flags, Pick, Space};
use mnemo_index::LogFilter;
use mnemo_wiki::Receipt;

use crate::add::{self, Placement};
use crate::branch::{self, BranchChoice, Sight};
use crate::review;
use crate::undo::Undo;
use crate::{
    Destination, Edit, Error, Memory, NewEntry, Outcome, Remark, Selector, Written, conflict, edit,
    merge, news, refile, relocate, supersede, undo, verdict,
};

/// A change to entries. Every front end builds one of these, so they cannot differ in the rules.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Command {
    /// Files a fact. In the project's wiki, `feedback` becomes a section of Working agreements.
    Add(NewEntry),
    /// Makes a page that sections can be appended to. Its body may be empty.
    CreatePage(NewEntry),
    /// Adds a section to a page, or to Working agreements. It is stored and undone on its own.
    /// It takes the page's type and layer, so a personal section is refused for a team page.
    AppendSection(Selector, NewEntry),
    /// Adds an entry and deletes this one, under one receipt: for a writer who has just filed it for the wrong readers.
    Refile(Selector, NewEntry),
    /// Changes an entry.
    Edit(Selector, Edit),
    /// Gives an entry the title, description, text, type, kind, paths and commands that it had at the
    /// revision that starts with these digits. It is one more edit, and brings a deleted entry back.
    Restore(Selector, String),
    /// Deletes entries, and the sections of those that are pages. If one is not found, none is deleted.
    Delete(Vec<Selector>),
    /// Moves entries, and the sections of those that are pages. Into the other space goes the
    /// current text only, under a new id and key; the history stays behind.
    Move(Vec<Selector>, Destination),
    /// Makes briefs lead with these entries, or stop doing so.
    Pin(Vec<Selector>, bool),
    /// Says that entries are still true and wanted, each in spite of these flags and of all that the tidy queue
    /// has against it. A session's `keep` finds the flags.
    Keep(Vec<(Selector, Flags)>),
    /// Approves other people's [proposals](Memory::proposals), and accepts imported instructions as fact.
    Review(Vec<Selector>),
    /// Turns proposals down, for this reason. To reject one's own is to withdraw it.
    Reject(Vec<Selector>, String),
    /// Puts an entry back as it was before the last item of [news](Memory::news) on it.
    TakeBack(Selector),
    /// Keeps the first entry and retires the others, under one receipt. Links to them lead to the
    /// kept one from then on. If one of them cannot be retired, none is.
    Supersede(Selector, Vec<Selector>),
    /// Edits the first entry and retires the second, under one receipt. [`Entry::joined_with`](mnemo_entry::Entry::joined_with)
    /// proposes a text. If the second is personal and the team reads the first, new words need [`Edit::share`].
    Merge(Selector, Selector, Edit),
    /// Ends a conflict in favour of this version. The entry keeps its first key, and the other
    /// versions stay in the history.
    Resolve(Selector),
    /// Like `Resolve`, with a pick for each of the [conflict's](Memory::conflict) clashes.
    Settle(Selector, Vec<Pick>),
    /// Keeps or drops an entry's version for a branch, or lets the entry rest on this checkout's branch.
    /// Both halves of a supersede go together, and so do a page and its sections.
    Branch(Selector, BranchChoice),
    /// Undoes one write, or all writes of a command. A later write that changed other fields, such as
    /// a pin, stays. If one changed the same, nothing is undone:
    /// [`Error::Changed`] names the newer revision and its author.
    Undo(Receipt),
    /// Like `Undo`, but entries that have changed since are held back and the others undone.
    UndoUnchanged(Receipt),
    /// Like `Undo`, by a person who has read [what it gives the team](Memory::shared_by_undo), private matters too.
    UndoAndShare(Receipt),
}

impl Command {
    /// How it names the entries that it is about.
    pub(crate) fn selectors(&self) -> Vec<&Selector> {
        match self {
            Self::Add(new) | Self::CreatePage(new) => new.supersedes.iter().collect(),
            Self::Undo(_) | Self::UndoUnchanged(_) | Self::UndoAndShare(_) | Self::TakeBack(_) => {
                Vec::new()
            }
            Self::AppendSection(one, _)
            | Self::Edit(one, _)
            | Self::Restore(one, _)
            | Self::Refile(one, _)
            | Self::Resolve(one)
            | Self::Settle(one, _)
            | Self::Branch(one, _) => vec![one],
            Self::Delete(all)
            | Self::Move(all, _)
            | Self::Pin(all, _)
            | Self::Review(all)
            | Self::Reject(all, _) => all.iter().collect(),
            Self::Keep(all) => all.iter().map(|(entry, _)| entry).collect(),
            Self::Merge(keep, other, _) => vec![other, keep],
            Self::Supersede(keep, others) => others.iter().chain([keep]).collect(),
        }
    }

    /// The keys or names of the entries that it is about.
    pub fn names(&self) -> Vec<&str> {
        self.selectors()
            .into_iter()
            .map(|it| it.text.as_str())
            .collect()
    }

    /// The entry that it adds.
    pub fn new_entry(&mut self) -> Option<&mut NewEntry> {
        match self {
            Self::Add(new) | Self::CreatePage(new) | Self::AppendSection(_, new) => Some(new),
            _ => None,
        }
    }

    /// Whether a text that it brings opens a private passage and does not close it.
    fn has_unclosed_private(&self) -> bool {
        let texts = match self {
            Self::Add(new) | Self::CreatePage(new) | Self::AppendSection(_, new) => {
                vec![Some(&new.title), new.description.as_ref(), Some(&new.body)]
            }
            Self::Edit(_, edit) | Self::Merge(_, _, edit) => vec![
                edit.title.as_ref(),
                edit.description.as_ref(),
                edit.body.as_ref(),
            ],
            _ => Vec::new(),
        };
        texts.into_iter().flatten().any(|text| {
            mnemo_screen::remove_private(text).is_ok_and(|public| public.unclosed().is_some())
        })
    }

    /// The names that it goes by alone. With a revision or a quoted text, a name that has passed
    /// to another entry changes nothing.
    pub fn unconfirmed_names(&self) -> Vec<&str> {
        if matches!(self, Self::Edit(_, edit) if edit.revision.is_some() || edit.replace.is_some())
        {
            return Vec::new();
        }
        let selectors = self.selectors().into_iter();
        selectors
            .filter(|it| it.revision.is_none())
            .map(|it| it.text.as_str())
            .collect()
    }
}

impl Memory {
    /// Carries a command out. On a user's machine, call a session's `run`, which also starts the sync.
    pub fn run(&self, command: Command) -> Result<Outcome, Error> {
        match command {
            // Its two halves may be in different parts.
            Command::Refile(..) => self.dispatch(command),
            _ => self.run_in_parts(command),
        }
    }

    /// The same in one part of a memory: see [`shared`](Self::shared).
    pub(crate) fn run_here(&self, command: Command) -> Result<Outcome, Error> {
        self.branches.forget_checkout();
        let mut namesakes = Vec::new();
        for selector in command.selectors() {
            if !selector.is_working_agreements() {
                namesakes.extend(self.namesakes(selector)?);
            }
        }
        let is_unclosed = command.has_unclosed_private();
        let other = match command {
            // These put back or approve an entry with all its states.
            Command::Undo(_)
            | Command::UndoUnchanged(_)
            | Command::UndoAndShare(_)
            | Command::Review(_)
            | Command::Reject(..) => Some(self.seeing(Sight::Stored)?),
            Command::Resolve(_) | Command::Settle(..) => self.on_default_branch()?,
            _ => None,
        };
        let mut outcome = other.as_ref().unwrap_or(self).dispatch(command)?;
        self.branches.forget_rows();
        if self.branches.is_unanswered.swap(false, Ordering::Relaxed) {
            let remark =
                "git could not tell what this branch has changed, so this holds on every branch";
            outcome.remarks.push(Remark::Other(remark.to_owned()));
        }

        namesakes.retain(|row| outcome.written.iter().all(|written| written.id != row.id));
        let passed_over = namesakes.into_iter().map(Box::new).map(Remark::PassedOver);
        outcome.remarks.splice(..0, passed_over);
        let on_entries = remarks_on(outcome.entries(), is_unclosed);
        outcome.remarks.extend(on_entries);
        Ok(self.mark_shared(outcome))
    }

    fn dispatch(&self, command: Command) -> Result<Outcome, Error> {
        match command {
            Command::Add(new) => add::store(self, Placement::Fact, new),
            Command::CreatePage(new) => add::store(self, Placement::Page, new),
            Command::AppendSection(page, new) => add::store(self, Placement::Section(&page), new),
            Command::Edit(entry, change) => edit::edit(self, entry, change),
            Command::Restore(entry, revision) => edit::restore(self, &entry, &revision),
            Command::Delete(entries) => edit::delete(self, &entries),
            Command::Move(entries, to) => relocate::move_to(self, &entries, &to),
            Command::Pin(entries, pinned) => edit::pin(self, &entries, pinned),
            Command::Keep(entries) => verdict::keep(self, &entries),
            Command::Review(entries) => review::answer(self, &entries, None),
            Command::Reject(entries, reason) => review::answer(self, &entries, Some(&reason)),
            Command::Supersede(keep, others) => {
                supersede::supersede(self, keep, &others, (None, None))
            }
            Command::TakeBack(entry) => news::take_back(self, &entry),
            Command::Branch(entry, choice) => branch::choose(self, &entry, &choice),
            Command::Merge(keep, other, edit) => merge::merge(self, &keep, &other, edit),
            Command::Refile(old, new) => refile::refile(self, &old, new),
            Command::Resolve(entry) => conflict::resolve(self, &entry, None),
            Command::Settle(entry, picks) => conflict::resolve(self, &entry, Some(&picks)),
            Command::Undo(receipt) => undo::undo(self, receipt, Undo::Whole),
            Command::UndoUnchanged(receipt) => undo::undo(self, receipt, Undo::Unchanged),
            Command::UndoAndShare(receipt) => undo::undo(self, receipt, Undo::AndShare),
        }
    }

    /// The spaces that a command would write to, for a front end that checks rights first.
    pub fn spaces(&self, command: &Command) -> Result<Vec<Space>, Error> {
        let routed = |placement, new: &NewEntry| {
            add::route(self, placement, &mut new.clone()).map(|route| vec![route.layer.space()])
        };
        let mut spaces = match command {
            Command::Add(new) | Command::CreatePage(new) => routed(Placement::Fact, new)?,
            Command::Refile(old, new) => [
                routed(Placement::Fact, new)?,
                vec![self.find(old.clone())?.space],
            ]
            .concat(),
            Command::AppendSection(page, new) => routed(Placement::Section(page), new)?,
            Command::Review(all) | Command::Reject(all, _) => {
                let proposals = self.proposals()?;
                let space = |it: &Selector| {
                    self.proposal(&proposals, it)?
                        .map_or_else(|| Ok(self.find(it.clone())?.space), |_| Ok(Space::Project))
                };
                all.iter().map(space).collect::<Result<_, Error>>()?
            }
            Command::TakeBack(_) => vec![Space::Project],
            Command::Branch(entry, _) | Command::Restore(entry, _) => {
                vec![self.find_any(entry)?.space]
            }
            Command::Undo(receipt)
            | Command::UndoUnchanged(receipt)
            | Command::UndoAndShare(receipt) => {
                let mut filter = LogFilter::default();
                filter.receipt = Some(*receipt);
                self.log(&filter)?.iter().map(|write| write.space).collect()
            }
            _ => {
                let found = command
                    .selectors()
                    .into_iter()
                    .map(|it| self.find(it.clone()));
                found
                    .map(|found| Ok(found?.space))
                    .collect::<Result<_, Error>>()?
            }
        };
        if let Command::Move(_, to) = command {
            spaces.push(to.space());
        }
        spaces.sort();
        spaces.dedup();
        Ok(spaces)
    }
}

/// `is_unclosed` says that the command's own text opened a private passage and never closed it.
fn remarks_on(entries: &[Written], is_unclosed: bool) -> Vec<Remark> {
    let mut remarks = Vec::new();
    if is_unclosed || entries.iter().any(|entry| entry.unclosed_private) {
        remarks.push(Remark::UnclosedPrivate);
    }
    for entry in entries {
        if let (Some(key), Some(matter)) = (&entry.key, entry.kept_personal) {
            remarks.push(Remark::KeptPersonal(key.clone(), matter));
        }
    }
    let branch = entries.iter().find_map(|entry| entry.branch.clone());
    remarks.extend(branch.map(Remark::OnBranch));
    if entries.iter().any(|entry| entry.proposed) {
        remarks.push(Remark::Proposed);
    }
    remarks
}
