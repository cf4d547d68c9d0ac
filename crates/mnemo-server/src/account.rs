//! Who an account is, and whom it has authority over.

use mnemo_entry::{Author, ParseError, words};
use rusqlite::{Connection, Row};
use serde::Serialize;

use crate::Error;
use crate::database::{parsed, rows};

words! {
    /// What an account may do. Later roles have more authority.
    Role, "a role: super-admin, admin, member, guest or agent", {
        /// A program that works for its owner, with at most a member's rights.
        Agent = "agent",
        /// Someone external, who reads only the wikis made visible to guests.
        Guest = "guest",
        /// Reads and edits projects, and has a personal space.
        Member = "member",
        /// Also manages project access, and the accounts and tokens below their own authority.
        Admin = "admin",
        /// Also manages admins, and reads every space.
        SuperAdmin = "super-admin",
    }
}

/// A person or an agent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Account {
    /// Unique in any letter case, and never given out twice.
    pub name: String,
    /// The e-mail address in its entries' author.
    pub email: Option<String>,
    /// `super-admin`, `admin`, `member`, `guest` or `agent`.
    #[cfg_attr(test, schema(value_type = String))]
    pub role: Role,
    /// For an agent, whom it works for.
    pub owner: Option<String>,
    /// For an agent, who set that owner.
    pub owner_set_by: Option<String>,
    /// The permission `agent:create-own`: it may make agent accounts of its own.
    pub may_create_agents: bool,
    /// Its role; for an agent, its owner's, since the agent may reach the owner's personal space.
    #[serde(skip)]
    pub(crate) authority: Role,
}

/// Every account that can log in. An agent goes with its owner.
const ACTIVE: &str = "SELECT a.name, a.email, a.role, a.owner, a.owner_set_by, a.may_create_agents, coalesce(o.role, a.role) \
    FROM accounts a LEFT JOIN accounts o ON o.name = a.owner WHERE NOT a.removed AND NOT coalesce(o.removed, 0)";

impl Account {
    /// The author that the server puts on its writes.
    pub(crate) fn author(&self) -> Author {
        Author::new(&self.name, self.email.as_deref().unwrap_or_default())
    }

    /// Its owner if it is an agent, else itself.
    pub(crate) fn person(&self) -> &str {
        self.owner.as_deref().unwrap_or(&self.name)
    }

    /// Whether it is an agent whose owner chose to be that.
    pub(crate) fn is_own_agent(&self) -> bool {
        self.owner.is_some() && self.owner == self.owner_set_by
    }

    pub(crate) fn find(db: &Connection, name: &str) -> Result<Option<Self>, Error> {
        Ok(rows(db, &format!("{ACTIVE} AND a.name = ?"), [name], Self::read)?.pop())
    }

    pub(crate) fn named(db: &Connection, name: &str) -> Result<Self, Error> {
        Self::find(db, name)?
            .ok_or_else(|| Error::NotFound(format!("no account is named \"{name}\"")))
    }

    pub(crate) fn all(db: &Connection) -> Result<Vec<Self>, Error> {
        rows(db, &format!("{ACTIVE} ORDER BY a.name"), [], Self::read)
    }

    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            name: row.get(0)?,
            email: row.get(1)?,
            role: parsed(row, 2)?,
            owner: row.get(3)?,
            owner_set_by: row.get(4)?,
            may_create_agents: row.get(5)?,
            authority: parsed(row, 6)?,
        })
    }
}

/// Who asks, as of one moment. Authenticate again to see a change of role or a revoked token.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Caller {
    pub(crate) account: Account,
    /// The id of the token that it showed. The operator has none.
    pub(crate) token: Option<String>,
}

impl Caller {
    /// Whoever can open the data folder. It has a super-admin's authority and no personal space,
    /// and the audit log calls it `(operator)`.
    pub fn operator() -> Self {
        let role = Role::SuperAdmin;
        let name = "(operator)".to_owned();
        let account = Account {
            name,
            email: None,
            role,
            owner: None,
            owner_set_by: None,
            may_create_agents: false,
            authority: role,
        };
        Self {
            account,
            token: None,
        }
    }

    /// Its account.
    pub fn account(&self) -> &Account {
        &self.account
    }

    /// Its account's name.
    pub(crate) fn name(&self) -> &str {
        &self.account.name
    }

    /// Its account's role.
    pub(crate) fn role(&self) -> Role {
        self.account.role
    }

    /// Whether it is an admin or a super-admin.
    pub(crate) fn is_admin(&self) -> bool {
        self.role() >= Role::Admin
    }

    pub(crate) fn require_admin(&self) -> Result<(), Error> {
        self.is_admin()
            .then_some(())
            .ok_or_else(|| Error::forbidden("only an admin may do this"))
    }

    pub(crate) fn require_super_admin(&self) -> Result<(), Error> {
        (self.role() == Role::SuperAdmin)
            .then_some(())
            .ok_or_else(|| Error::forbidden("only a super-admin may do this"))
    }

    pub(crate) fn outranks(&self, role: Role) -> bool {
        self.role() == Role::SuperAdmin || (self.is_admin() && role < self.role())
    }

    pub(crate) fn owns(&self, account: &Account) -> bool {
        account.owner.as_deref() == Some(self.name())
    }

    /// The account `name`, if it is the caller's own agent or below the caller's authority, or passes `also`.
    /// Only an admin learns whether another account exists.
    pub(crate) fn managed(
        &self,
        db: &Connection,
        name: &str,
        also: impl FnOnce(&Account) -> bool,
    ) -> Result<Account, Error> {
        match Account::named(db, name) {
            Ok(account)
                if self.outranks(account.authority) || self.owns(&account) || also(&account) =>
            {
                Ok(account)
            }
            Err(error) if self.is_admin() || !matches!(error, Error::NotFound(_)) => Err(error),
            _ => Err(Self::not_below()),
        }
    }

    pub(crate) fn not_below() -> Error {
        Error::forbidden(
            "only an admin may do this, and only for an account below their own authority",
        )
    }
}
