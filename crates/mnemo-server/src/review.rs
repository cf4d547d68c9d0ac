//! Which changes to a project need approval, and which accounts may give it.

use mnemo_entry::{Author, ProjectKey};
use mnemo_wiki::Review;
use rusqlite::Connection;

use crate::audit::Event;
use crate::database::{parsed, rows};
use crate::{Account, App, AuditAction, Caller, Error, Role};

impl App {
    /// Makes a project review at least this much, and gives what it reviews then. Anyone who may edit
    /// it can ask for more; only [an admin](Self::change_project_access) for less.
    pub(crate) fn ask_for_review(
        &self,
        caller: &Caller,
        key: &ProjectKey,
        review: Review,
    ) -> Result<Review, Error> {
        let (may_edit, now) = (
            self.project(caller, key)?.may_edit,
            self.database().read(|db| of(db, key))?,
        );
        if may_edit && review > now {
            return self
                .database()
                .write(|db| set(db, caller, key, review))
                .map(|()| review);
        }
        Ok(now)
    }

    /// An agent answers no proposal, and nobody answers their own agent's.
    pub(crate) fn may_judge(&self, caller: &Caller, proposer: &Author) -> bool {
        let account = self.database().read(|db| Account::find(db, &proposer.name));
        caller.role() != Role::Agent
            && account.is_ok_and(|account| {
                account.is_none_or(|account| account.person() != caller.name())
            })
    }
}

pub(crate) fn of(db: &Connection, key: &ProjectKey) -> Result<Review, Error> {
    Ok(rows(
        db,
        "SELECT review FROM reviews WHERE project = ?",
        [key.as_str()],
        |row| parsed(row, 0),
    )?
    .pop()
    .unwrap_or_default())
}

pub(crate) fn set(
    db: &Connection,
    caller: &Caller,
    key: &ProjectKey,
    review: Review,
) -> Result<(), Error> {
    db.execute(
        "INSERT OR REPLACE INTO reviews VALUES(?, ?)",
        [key.as_str(), review.as_str()],
    )?;
    Event::new(caller, AuditAction::ProjectAccess)
        .project(key)
        .detail(format!("review: {review}"))
        .record(db)
}
