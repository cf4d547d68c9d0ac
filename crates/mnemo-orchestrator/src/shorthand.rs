//! A method for each [`Command`], with the result that it always has.

use mnemo_entry::EntryType;
use mnemo_wiki::Receipt;

use crate::{
    Command, Destination, Edit, Effect, Error, Layer, Memory, NewEntry, Report, Selector, Written,
};

fn all(selectors: impl IntoIterator<Item = impl Into<Selector>>) -> Vec<Selector> {
    selectors.into_iter().map(Into::into).collect()
}

impl Memory {
    /// [`Command::Add`]. If an entry says that already, it gives that entry and stores nothing.
    pub fn add(&self, new: NewEntry) -> Result<Written, Error> {
        self.stored(Command::Add(new))
    }

    /// [`Command::CreatePage`].
    pub fn create_page(&self, new: NewEntry) -> Result<Written, Error> {
        self.stored(Command::CreatePage(new))
    }

    /// [`Command::AppendSection`].
    pub fn append_section(&self, page: &str, new: NewEntry) -> Result<Written, Error> {
        self.stored(Command::AppendSection(page.into(), new))
    }

    /// [`Command::Edit`]. Gives `None`, and writes nothing, if the entry already says that.
    pub fn edit(
        &self,
        selector: impl Into<Selector>,
        edit: Edit,
    ) -> Result<Option<Written>, Error> {
        Ok(self
            .effect(Command::Edit(selector.into(), edit))?
            .written()
            .first()
            .cloned())
    }

    /// [`Command::Delete`].
    pub fn delete(
        &self,
        selectors: impl IntoIterator<Item = impl Into<Selector>>,
    ) -> Result<Report, Error> {
        self.report(Command::Delete(all(selectors)))
    }

    /// [`Command::Move`].
    pub fn move_to(
        &self,
        selectors: impl IntoIterator<Item = impl Into<Selector>>,
        to: &Destination,
    ) -> Result<Report, Error> {
        self.report(Command::Move(all(selectors), to.clone()))
    }

    /// [`Command::Pin`].
    pub fn pin(
        &self,
        selectors: impl IntoIterator<Item = impl Into<Selector>>,
        pinned: bool,
    ) -> Result<Report, Error> {
        self.report(Command::Pin(all(selectors), pinned))
    }

    /// [`Command::Review`].
    pub fn review(
        &self,
        selectors: impl IntoIterator<Item = impl Into<Selector>>,
    ) -> Result<Report, Error> {
        self.report(Command::Review(all(selectors)))
    }

    /// [`Command::Supersede`].
    pub fn supersede(
        &self,
        keep: impl Into<Selector>,
        others: impl IntoIterator<Item = impl Into<Selector>>,
    ) -> Result<Report, Error> {
        self.report(Command::Supersede(keep.into(), all(others)))
    }

    /// [`Command::Resolve`].
    pub fn resolve(&self, selector: impl Into<Selector>) -> Result<Report, Error> {
        self.report(Command::Resolve(selector.into()))
    }

    /// [`Command::Undo`].
    pub fn undo(&self, receipt: Receipt) -> Result<Report, Error> {
        self.report(Command::Undo(receipt))
    }

    /// [`Command::UndoUnchanged`].
    pub fn undo_unchanged(&self, receipt: Receipt) -> Result<Report, Error> {
        self.report(Command::UndoUnchanged(receipt))
    }

    /// The layer that a write with this scope and type lands in.
    pub fn layer_for(
        &self,
        scope: Option<Layer>,
        entry_type: Option<EntryType>,
    ) -> Result<Layer, Error> {
        crate::add::layer_for(self, scope, entry_type).map_err(|error| error.worded(&self.wording))
    }

    fn effect(&self, command: Command) -> Result<Effect, Error> {
        let outcome = self
            .run(command)
            .map_err(|error| error.worded(&self.wording))?;
        Ok(outcome.effect)
    }

    fn stored(&self, command: Command) -> Result<Written, Error> {
        match self.effect(command)? {
            Effect::Wrote(written) | Effect::Repeated(written) | Effect::AlreadyStored(written) => {
                Ok(*written)
            }
            _ => Err(Error::refused("nothing was stored", "try again")),
        }
    }

    fn report(&self, command: Command) -> Result<Report, Error> {
        let effect = self.effect(command)?;
        Ok(Report {
            receipt: effect.receipt(),
            written: effect.written().to_vec(),
            held_back: effect.held_back().to_vec(),
        })
    }
}
