//! Projects, and who may read or edit each.

use std::collections::BTreeMap;

use mnemo_entry::{ParseError, ProjectKey, words};
use mnemo_wiki::Review;
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use crate::audit::Event;
use crate::database::{parsed, rows};
use crate::review;
use crate::{Account, App, AuditAction, Caller, Error, Role};

words! {
    /// What an account may do in a project.
    Access, "an access level: none, read or edit", {
        /// To this account the project does not exist.
        None = "none",
        /// It may read.
        Read = "read",
        /// It may read and write.
        Edit = "edit",
    }
}

/// A project that the caller may read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Project {
    /// Its key.
    #[cfg_attr(test, schema(value_type = String))]
    pub key: ProjectKey,
    /// Whether the caller may write to it.
    pub may_edit: bool,
    /// Whether guests read it.
    pub visible_to_guests: bool,
}

/// Who may read or edit a project. Admins always may.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub struct ProjectAccess {
    /// The project.
    #[cfg_attr(test, schema(value_type = String))]
    pub project: ProjectKey,
    /// What members may do: `none`, `read` or `edit`.
    #[cfg_attr(test, schema(value_type = String))]
    pub members: Access,
    /// Whether guests read it.
    pub guests: bool,
    /// The accounts that have a level of their own.
    #[cfg_attr(test, schema(value_type = BTreeMap<String, String>))]
    pub accounts: BTreeMap<String, Access>,
    /// Which changes need another person's approval: `off`, `agreements` or `all`.
    #[cfg_attr(test, schema(value_type = String))]
    pub review: Review,
}

/// A change of [`ProjectAccess`]. What is left out stays.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ProjectChange {
    /// What members may do: `none`, `read` or `edit`.
    #[cfg_attr(test, schema(value_type = Option<String>))]
    pub members: Option<Access>,
    /// Whether guests read it.
    pub guests: Option<bool>,
    /// Levels for single accounts. `null` takes an account's own level away.
    #[cfg_attr(test, schema(value_type = BTreeMap<String, Option<String>>))]
    pub accounts: BTreeMap<String, Option<Access>>,
    /// Which changes need another person's approval: `off`, `agreements` or `all`.
    #[cfg_attr(test, schema(value_type = Option<String>))]
    pub review: Option<Review>,
}

impl App {
    /// The projects that the caller may read, by key.
    pub fn projects(&self, caller: &Caller) -> Result<Vec<Project>, Error> {
        self.database().read(|db| {
            keys(db)?
                .iter()
                .filter_map(|key| readable(db, &caller.account, key).transpose())
                .collect()
        })
    }

    /// One project. One that the caller may not read gives the same error as one that does not exist.
    pub fn project(&self, caller: &Caller, key: &ProjectKey) -> Result<Project, Error> {
        self.database()
            .read(|db| readable(db, &caller.account, key))?
            .ok_or_else(|| no_wiki(key.as_str()))
    }

    /// Makes a project, open to members, unless it exists. A guest makes none.
    pub fn create_project(&self, caller: &Caller, key: &ProjectKey) -> Result<Project, Error> {
        if caller.account.authority >= Role::Member {
            self.database().write(|db| {
                match db.execute(
                    "INSERT OR IGNORE INTO projects VALUES(?, 'edit', 0)",
                    [key.as_str()],
                )? {
                    0 => Ok(()),
                    _ => Event::new(caller, AuditAction::ProjectCreate)
                        .project(key)
                        .record(db),
                }
            })?;
        }
        self.project(caller, key)
    }

    /// Who may read or edit a project. For admins.
    pub fn project_access(
        &self,
        caller: &Caller,
        key: &ProjectKey,
    ) -> Result<ProjectAccess, Error> {
        caller.require_admin()?;
        self.database().read(|db| {
            let (members, guests) = defaults(db, key)?.ok_or_else(|| no_wiki(key.as_str()))?;
            let accounts = rows(
                db,
                "SELECT account, access FROM grants WHERE project = ?",
                [key.as_str()],
                |row| Ok((row.get(0)?, parsed(row, 1)?)),
            )?;
            Ok(ProjectAccess {
                project: key.clone(),
                members,
                guests,
                accounts: accounts.into_iter().collect(),
                review: review::of(db, key)?,
            })
        })
    }

    /// Changes who may read or edit a project. For admins.
    pub fn change_project_access(
        &self,
        caller: &Caller,
        key: &ProjectKey,
        change: &ProjectChange,
    ) -> Result<ProjectAccess, Error> {
        self.project_access(caller, key)?;
        self.database().write(|db| {
            let event = || Event::new(caller, AuditAction::ProjectAccess).project(key);
            if let Some(members) = change.members {
                db.execute(
                    "UPDATE projects SET members = ? WHERE key = ?",
                    [members.as_str(), key.as_str()],
                )?;
                event().detail(format!("members: {members}")).record(db)?;
            }
            if let Some(wanted) = change.review {
                review::set(db, caller, key, wanted)?;
            }
            if let Some(guests) = change.guests {
                db.execute(
                    "UPDATE projects SET guests = ? WHERE key = ?",
                    params![guests, key.as_str()],
                )?;
                let level = if guests { Access::Read } else { Access::None };
                event().detail(format!("guests: {level}")).record(db)?;
            }
            for (name, access) in &change.accounts {
                set_grant(db, caller, key, name, *access)?;
            }
            Ok(())
        })?;
        self.project_access(caller, key)
    }
}

/// Gives an account a level of its own in a project, or takes that away.
fn set_grant(
    db: &Connection,
    caller: &Caller,
    key: &ProjectKey,
    name: &str,
    access: Option<Access>,
) -> Result<(), Error> {
    let Account { name, role, .. } = Account::named(db, name)?;
    match access {
        Some(_) if role >= Role::Admin => {
            return Err(Error::Invalid(format!(
                "{name} is an admin, and so edits every project"
            )));
        }
        Some(Access::Read | Access::Edit) if role == Role::Guest => {
            return Err(Error::Invalid(format!(
                "{name} is a guest, and reads only the wikis made visible to guests"
            )));
        }
        Some(access) => db.execute(
            "INSERT OR REPLACE INTO grants VALUES(?, ?, ?)",
            [key.as_str(), &name, access.as_str()],
        )?,
        None => db.execute(
            "DELETE FROM grants WHERE project = ? AND account = ?",
            [key.as_str(), &name],
        )?,
    };
    let level = access.map_or("default", Access::as_str);
    // Without `account`, so that the log does not tell someone of a project that is hidden from them.
    Event::new(caller, AuditAction::ProjectAccess)
        .project(key)
        .detail(format!("{name}: {level}"))
        .record(db)
}

pub(crate) fn no_wiki(name: &str) -> Error {
    Error::NotFound(format!(
        "there is no wiki {name} that this account may read"
    ))
}

fn defaults(db: &Connection, key: &ProjectKey) -> Result<Option<(Access, bool)>, Error> {
    Ok(rows(
        db,
        "SELECT members, guests FROM projects WHERE key = ?",
        [key.as_str()],
        |row| Ok((parsed(row, 0)?, row.get(1)?)),
    )?
    .pop())
}

fn readable(
    db: &Connection,
    account: &Account,
    key: &ProjectKey,
) -> Result<Option<Project>, Error> {
    let Some((members, guests)) = defaults(db, key)? else {
        return Ok(None);
    };
    let granted = |name: &str| -> Result<Option<Access>, Error> {
        Ok(rows(
            db,
            "SELECT access FROM grants WHERE project = ? AND account = ?",
            [key.as_str(), name],
            |row| parsed(row, 0),
        )?
        .pop())
    };
    let of_guests = if guests { Access::Read } else { Access::None };
    let of_person = match account.authority {
        Role::Admin | Role::SuperAdmin => Access::Edit,
        Role::Member => granted(account.person())?.unwrap_or(members.max(of_guests)),
        Role::Guest | Role::Agent => granted(account.person())?
            .unwrap_or(of_guests)
            .min(of_guests),
    };
    let access = match account.role {
        // An admin's agent is no admin.
        Role::Agent if account.authority >= Role::Admin => {
            granted(&account.name)?.unwrap_or(members.max(of_guests))
        }
        Role::Agent => granted(&account.name)?.unwrap_or(of_person).min(of_person),
        _ => of_person,
    };
    Ok((access >= Access::Read).then(|| Project {
        key: key.clone(),
        may_edit: access == Access::Edit,
        visible_to_guests: guests,
    }))
}

/// Every project's key, whoever may read it.
pub(crate) fn keys(db: &Connection) -> Result<Vec<ProjectKey>, Error> {
    rows(db, "SELECT key FROM projects ORDER BY key", [], |row| {
        parsed(row, 0)
    })
}
