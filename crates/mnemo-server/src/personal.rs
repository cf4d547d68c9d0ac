//! Personal spaces: who makes one, who is a member, and how one is deleted.

use rusqlite::{Connection, Row};
use serde::Serialize;

use crate::app::random_hex;
use crate::audit::Event;
use crate::database::rows;
use crate::open_wikis::Place;
use crate::{App, AuditAction, Caller, Error, Role};

/// How the id of a personal space begins. No project's key has a dot.
pub(crate) const ID_PREFIX: &str = "personal.";

/// One person's restricted space.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub struct PersonalSpace {
    /// Stands for it in a route.
    pub id: String,
    /// "Personal memory: NAME".
    pub title: String,
    /// Whose it is.
    pub owner: String,
    /// The account whose write made it: the owner, or an agent of their own.
    pub creator: String,
}

impl PersonalSpace {
    pub(crate) fn title_for(owner: &str) -> String {
        format!("Personal memory: {owner}")
    }

    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        let owner: String = row.get(1)?;
        Ok(Self {
            id: row.get(0)?,
            title: Self::title_for(&owner),
            owner,
            creator: row.get(2)?,
        })
    }

    /// The agent that made it stays a member only while it is the owner's own.
    pub(crate) fn has_member(&self, caller: &Caller) -> bool {
        let account = &caller.account;
        account.authority >= Role::Member
            && account.person() == self.owner
            && (account.name == self.owner
                || (account.name == self.creator && account.is_own_agent()))
    }
}

impl App {
    /// The personal space that the caller is a member of, once it exists. A super-admin gets everyone's.
    pub fn personal_spaces(&self, caller: &Caller) -> Result<Vec<PersonalSpace>, Error> {
        let mut spaces = self.database().read(|db| {
            rows(
                db,
                "SELECT * FROM personal_spaces ORDER BY owner",
                [],
                PersonalSpace::read,
            )
        })?;
        spaces.retain(|space| caller.role() == Role::SuperAdmin || space.has_member(caller));
        Ok(spaces)
    }

    /// Removes an account, unless that was done earlier, and deletes its personal space for good. For super-admins.
    /// Gives the space, if there was one. Backups and the owner's machines keep their copies.
    pub fn remove_account_and_space(
        &self,
        caller: &Caller,
        name: &str,
    ) -> Result<Option<PersonalSpace>, Error> {
        caller.require_super_admin()?;
        let removal = self.remove_account(caller, name);
        let mut spaces = self.personal_spaces(caller)?.into_iter();
        let space = spaces.find(|space| space.owner.eq_ignore_ascii_case(name));
        match (removal, space) {
            (Ok(_) | Err(Error::NotFound(_)), Some(space)) => {
                self.delete_space(caller, &space)?;
                Ok(Some(space))
            }
            (removal, _) => removal.map(|_| None),
        }
    }

    /// The audit line comes first and the space's row goes last, so a run that was cut short is on record and can be repeated.
    fn delete_space(&self, caller: &Caller, space: &PersonalSpace) -> Result<(), Error> {
        self.database().write(|db| {
            Event::new(caller, AuditAction::PersonalRemove)
                .account(&space.owner)
                .detail(&space.id)
                .record(db)
        })?;
        let place = Place::Personal(space.owner.clone());
        let folder = place.folder(self.data());
        if folder.exists() {
            std::fs::remove_dir_all(&folder).map_err(Error::io(&folder))?;
        }
        self.reset_indexes_of(&place)?;
        self.database().write(|db| {
            db.execute("DELETE FROM personal_spaces WHERE id = ?", [&space.id])?;
            Ok(())
        })
    }
}

/// The space that `me` stands for, or `None` while the caller's first write would make it.
pub(crate) fn own(db: &Connection, caller: &Caller) -> Result<Option<PersonalSpace>, Error> {
    let (account, owner) = (&caller.account, caller.account.person());
    if caller.token.is_none() || account.authority < Role::Member {
        return Err(Error::NotAMember(format!(
            "{} has no personal space on this server, since only members have one",
            account.name
        )));
    }
    // The same answer whether or not the space exists.
    if account.role == Role::Agent && !account.is_own_agent() {
        return Err(Error::NotAMember(format!(
            "{} may not use or make a personal space for {owner}, who did not set its owner; import with {owner}'s own login",
            account.name
        )));
    }
    match rows(
        db,
        "SELECT * FROM personal_spaces WHERE owner = ?",
        [owner],
        PersonalSpace::read,
    )?
    .pop()
    {
        Some(space) if !space.has_member(caller) => Err(Error::NotAMember(format!(
            "{} is not a member of {owner}'s personal space, and an existing space takes no new members; import with {owner}'s own login",
            account.name
        ))),
        space => Ok(space),
    }
}

/// Makes the caller's space unless it exists. Call it in a write, so that of two first writers one is the creator.
pub(crate) fn make(db: &Connection, caller: &Caller) -> Result<(), Error> {
    if own(db, caller)?.is_some() {
        return Ok(());
    }
    let (id, owner) = (
        format!("{ID_PREFIX}{}", random_hex::<8>()?),
        caller.account.person(),
    );
    db.execute(
        "INSERT INTO personal_spaces VALUES(?, ?, ?)",
        [&id, owner, caller.name()],
    )?;
    Event::new(caller, AuditAction::PersonalCreate)
        .account(owner)
        .detail(id)
        .record(db)
}
