//! Decides which part of a memory carries a command out.

use mnemo_entry::{EntryId, EntryType, Key, ProjectKey};

use super::crossing;
use crate::undo::{self, Undo};
use crate::{
    Command, Destination, Error, Layer, Memory, NewEntry, Outcome, OutcomeKind, Remark, Selector,
    add,
};

/// The key of a shared wiki, or `None` for the project and the desk.
type Home = Option<ProjectKey>;

impl Memory {
    /// Carries a command out in the wiki that it names.
    pub(crate) fn run_in_parts(&self, mut command: Command) -> Result<Outcome, Error> {
        let names_shared = matches!(command, Command::Move(_, Destination::Shared(_)))
            || command.new_entry().is_some_and(|new| new.is_for_shared());
        if self.setup.is_shared || (self.shared.is_empty() && !names_shared) {
            return self.run_here(command);
        }
        self.branches.forget_checkout();
        let outcome = match command {
            Command::Undo(receipt) => undo::in_parts(self, receipt, Undo::Whole),
            Command::UndoUnchanged(receipt) => undo::in_parts(self, receipt, Undo::Unchanged),
            Command::UndoAndShare(receipt) => undo::in_parts(self, receipt, Undo::AndShare),
            Command::Move(entries, to) => self.move_between(entries, to),
            other => self.run_at_home(other),
        };
        self.branches.forget_rows();
        outcome
    }

    fn run_at_home(&self, mut command: Command) -> Result<Outcome, Error> {
        let home = self.home_of_command(&mut command)?;
        let Some(key) = &home else {
            return self.without_shared()?.run_here(command);
        };
        let shared = self.part(Some(key));
        let is_section = matches!(command, Command::AppendSection(..));
        let is_personal = match command.new_entry() {
            Some(new) if new.entry_type == Some(EntryType::User) => !is_section,
            Some(new) => add::private_matter(shared, new)?.is_some(),
            None => false,
        };
        match command {
            Command::AppendSection(page, mut new) if is_personal => {
                if page.is_working_agreements() {
                    new.entry_type = Some(EntryType::Feedback);
                }
                self.keep_personal(key, new)
            }
            Command::Add(new) | Command::CreatePage(new) if is_personal => {
                self.keep_personal(key, new)
            }
            command => shared.run_here(command),
        }
    }

    /// Files what the gate keeps from a shared wiki. The same gate then keeps it from the project's.
    fn keep_personal(&self, key: &ProjectKey, mut new: NewEntry) -> Result<Outcome, Error> {
        new.supersedes.clear();
        new.scope = Some(Layer::Shared);
        let mut outcome = self.without_shared()?.run_here(Command::Add(new))?;
        for remark in &mut outcome.remarks {
            if let Remark::KeptPersonal(_, matter) = remark {
                *remark = Remark::Other(format!(
                    "it holds {matter}, so it is personal, and the shared wiki {key} is unchanged; a person can move it there"
                ));
            }
        }
        Ok(outcome)
    }

    fn move_between(&self, entries: Vec<Selector>, to: Destination) -> Result<Outcome, Error> {
        let target = match &to {
            Destination::Shared(key) => self.shared_named(key.as_ref())?.project(),
            _ => None,
        };
        let source = only(self.homes_of(&entries, false)?)?;
        let own = self.without_shared()?;
        let part = |key: Option<&ProjectKey>| key.map_or(&own, |key| self.part(Some(key)));
        if source.as_ref() == target {
            return part(target).run_here(Command::Move(entries, to));
        }
        crossing::move_across(part(source.as_ref()), part(target), &entries, &to)
    }

    fn home_of_command(&self, command: &mut Command) -> Result<Home, Error> {
        let mut selectors = Vec::from_iter(command.selectors().into_iter().cloned());
        let mut follows_page = false;
        match &*command {
            Command::TakeBack(entry) => selectors.push(entry.clone()),
            Command::AppendSection(page, new) => {
                follows_page = !page.is_working_agreements() && new.scope.is_none();
                selectors.extend(new.supersedes.iter().cloned());
            }
            _ => {}
        }
        let Some(new) = command.new_entry() else {
            return only(self.homes_of(&selectors, false)?);
        };
        let mut homes = self.homes_of(&selectors, new.is_for_shared())?;
        if new.is_for_shared() {
            if new.scope.is_some_and(|scope| scope != Layer::Shared) {
                return Err(Error::invalid(
                    "the write names a shared wiki, and another scope too",
                    "leave one of the two out",
                ));
            }
            let named = new.shared.as_ref().or(homes.iter().flatten().next());
            let home = self.shared_named(named)?.project().cloned();
            homes.push(home);
            new.scope = Some(Layer::Shared);
        } else if !follows_page {
            homes.push(None);
        }
        only(homes)
    }

    /// Where these entries are. A name alone reaches no shared wiki, unless the command `says_shared`.
    fn homes_of(&self, selectors: &[Selector], says_shared: bool) -> Result<Vec<Home>, Error> {
        let mut homes = Vec::new();
        for selector in selectors.iter().filter(|it| !it.is_working_agreements()) {
            // The command itself reports what is not found.
            let Some(row) = self.lookup(selector)?.0 else {
                continue;
            };
            let is_named = says_shared
                || selector.layer == Some(Layer::Shared)
                || selector.text.parse::<Key>().ok() == row.key
                || selector
                    .text
                    .parse::<EntryId>()
                    .is_ok_and(|it| it == row.id);
            if let (Some(wiki), Some(key), false) = (&row.shared, &row.key, is_named) {
                return Err(Error::refused(
                    format!(
                        "that name is {key} in the shared wiki {wiki}, which other projects read"
                    ),
                    "to change it for all of them, name it by that key",
                ));
            }
            homes.push(row.shared);
        }
        Ok(homes)
    }

    /// Makes an outcome of this part say which shared wiki it is about.
    pub(crate) fn mark_shared(&self, mut outcome: Outcome) -> Outcome {
        let Some(key) = self.shared_key() else {
            return outcome;
        };
        let stored = match &mut outcome.kind {
            OutcomeKind::AlreadyStored(entry) => Some(&mut **entry),
            _ => None,
        };
        for written in outcome.written.iter_mut().chain(stored) {
            (written.layer, written.shared) = (Layer::Shared, Some(key.clone()));
        }
        outcome
    }
}

fn only(mut homes: Vec<Home>) -> Result<Home, Error> {
    homes.sort();
    homes.dedup();
    match &homes[..] {
        [_, .., Some(key)] => Err(Error::refused(
            format!(
                "this would join the shared wiki {key} with a wiki that has other readers, so nothing was changed"
            ),
            "change one wiki at a time: a write that replaces a shared entry takes scope shared, and only a move takes an entry across",
        )),
        _ => Ok(homes.pop().flatten()),
    }
}
