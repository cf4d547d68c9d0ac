//! Making, changing and removing accounts.

use rusqlite::{Connection, params};
use serde::Deserialize;

use crate::audit::Event;
use crate::database::rows;
use crate::{Account, App, AuditAction, Caller, Error, Issued, Role};

const MOST_OWN_AGENTS: usize = 100;

/// An account to make.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NewAccount {
    /// Up to 64 letters, digits, `.`, `_`, `-` or `@`.
    pub name: String,
    /// `super-admin`, `admin`, `member`, `guest` or `agent`.
    #[cfg_attr(test, schema(value_type = String))]
    pub role: Role,
    /// The e-mail address in its entries' author. Only an admin sets one.
    pub email: Option<String>,
    /// For an agent, whom it works for. The default is the caller.
    pub owner: Option<String>,
    /// The permission `agent:create-own`.
    #[serde(default)]
    pub may_create_agents: bool,
}

impl NewAccount {
    /// An account with this name and role.
    pub fn new(name: impl Into<String>, role: Role) -> Self {
        Self {
            name: name.into(),
            role,
            email: None,
            owner: None,
            may_create_agents: false,
        }
    }
}

/// What an admin changes about an account. What is left out stays.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AccountChange {
    /// The new role. A person never becomes an agent, nor an agent a person.
    #[cfg_attr(test, schema(value_type = Option<String>))]
    pub role: Option<Role>,
    /// The new e-mail address; an empty one removes it.
    pub email: Option<String>,
    /// The permission `agent:create-own`.
    pub may_create_agents: Option<bool>,
}

impl App {
    /// Every account for an admin; for others, their own and their agents.
    pub fn accounts(&self, caller: &Caller) -> Result<Vec<Account>, Error> {
        let mut accounts = self.database().read(Account::all)?;
        accounts.retain(|account| {
            caller.is_admin() || account.name == caller.name() || caller.owns(account)
        });
        Ok(accounts)
    }

    /// Makes an account and its first token.
    pub fn add_account(&self, caller: &Caller, new: NewAccount) -> Result<Issued, Error> {
        self.database().write(|db| {
            let owner = match (new.role, new.owner.as_deref()) {
                (Role::Agent, owner) => {
                    Some(owner_for(db, caller, owner.unwrap_or(caller.name()))?)
                }
                (role, _) if !caller.outranks(role) => return Err(Caller::not_below()),
                (_, Some(_)) => return Err(Error::invalid("only an agent account has an owner")),
                (_, None) => None,
            };
            if new.email.is_some() {
                caller.require_admin()?;
            }
            check_name(db, &new.name)?;
            let email = checked_email(db, &new.name, new.email)?;
            let set_by = owner.as_ref().map(|_| caller.name());
            let may_create_agents =
                owner.is_none() && (new.may_create_agents || new.role >= Role::Admin);
            db.execute(
                "INSERT INTO accounts VALUES(?, ?, ?, ?, ?, ?, 0)",
                params![
                    new.name,
                    email,
                    new.role.as_str(),
                    owner,
                    set_by,
                    may_create_agents
                ],
            )?;
            let account = Account::named(db, &new.name)?;
            Event::new(caller, AuditAction::AccountAdd)
                .account(&account.name)
                .detail(describe(&account))
                .record(db)?;
            Issued::new(db, caller, account, "first")
        })
    }

    /// Changes an account below the caller's authority.
    pub fn change_account(
        &self,
        caller: &Caller,
        name: &str,
        change: AccountChange,
    ) -> Result<Account, Error> {
        caller.require_admin()?;
        self.database().write(|db| {
            let account = caller.managed(db, name, |_| false)?;
            let role = change.role.unwrap_or(account.role);
            if !caller.outranks(role) || (role != account.role && account.name == caller.name()) {
                return Err(Caller::not_below());
            }
            if (role == Role::Agent) != (account.role == Role::Agent) {
                return Err(Error::invalid(
                    "a person never becomes an agent, nor an agent a person; make another account",
                ));
            }
            if role < account.role {
                keep_a_super_admin(db, &account)?;
            }
            if role > account.role {
                revoke_tokens_of_lower_admins(db, caller, &account.name, role)?;
            }
            let email = checked_email(db, &account.name, change.email.or(account.email))?;
            let may_create_agents = role != Role::Agent
                && change
                    .may_create_agents
                    .unwrap_or(account.may_create_agents || role >= Role::Admin);
            db.execute(
                "UPDATE accounts SET role = ?, email = ?, may_create_agents = ? WHERE name = ?",
                params![role.as_str(), email, may_create_agents, account.name],
            )?;
            let account = Account::named(db, name)?;
            Event::new(caller, AuditAction::AccountChange)
                .account(&account.name)
                .detail(describe(&account))
                .record(db)?;
            Ok(account)
        })
    }

    /// Sets an agent's owner, and records the caller as who set it. An owner who names themselves
    /// makes the agent their own.
    pub fn set_owner(&self, caller: &Caller, agent: &str, owner: &str) -> Result<Account, Error> {
        self.database().write(|db| {
            let account = caller.managed(db, agent, |_| false)?;
            if account.role != Role::Agent {
                return Err(Error::invalid("only an agent account has an owner"));
            }
            let owner = owner_for(db, caller, owner)?;
            db.execute(
                "UPDATE accounts SET owner = ?, owner_set_by = ? WHERE name = ?",
                [&owner, caller.name(), &account.name],
            )?;
            if account.owner.as_ref() != Some(&owner) {
                // Whoever held a token for the old owner must not come along to the new one.
                db.execute("DELETE FROM tokens WHERE account = ?", [&account.name])?;
            }
            let account = Account::named(db, agent)?;
            Event::new(caller, AuditAction::AccountOwner)
                .account(&account.name)
                .detail(describe(&account))
                .record(db)?;
            Ok(account)
        })
    }

    /// Removes an account and its agents, and revokes their tokens. What they wrote stays.
    pub fn remove_account(&self, caller: &Caller, name: &str) -> Result<Account, Error> {
        self.database().write(|db| {
            let account = caller.managed(db, name, |_| false)?;
            if account.name == caller.name() {
                return Err(Error::forbidden("nobody removes their own account"));
            }
            keep_a_super_admin(db, &account)?;
            db.execute(
                "UPDATE accounts SET removed = 1 WHERE name = ?1 OR owner = ?1",
                [&account.name],
            )?;
            for table in ["tokens", "grants", "chats", "checkouts"] {
                db.execute(
                    &format!("DELETE FROM {table} WHERE account IN (SELECT name FROM accounts WHERE removed)"),
                    [],
                )?;
            }
            Event::new(caller, AuditAction::AccountRemove)
                .account(&account.name)
                .record(db)?;
            Ok(account)
        })
    }
}

fn keep_a_super_admin(db: &Connection, leaving: &Account) -> Result<(), Error> {
    let is_another = |other: &Account| other.role == Role::SuperAdmin && other.name != leaving.name;
    if leaving.role == Role::SuperAdmin && !Account::all(db)?.iter().any(is_another) {
        return Err(Error::Conflict(format!(
            "{} is the last super-admin; give another account that role first",
            leaving.name
        )));
    }
    Ok(())
}

/// An admin has seen the tokens that they issued, so those must not rise with the account to the admin's level or above.
fn revoke_tokens_of_lower_admins(
    db: &Connection,
    caller: &Caller,
    name: &str,
    role: Role,
) -> Result<(), Error> {
    if role < Role::Admin {
        return Ok(());
    }
    let sql = "DELETE FROM tokens WHERE account IN (SELECT name FROM accounts WHERE name = ?1 OR owner = ?1) \
        AND issued_by IN (SELECT name FROM accounts WHERE role <> 'super-admin' AND name <> ?1 AND owner IS NOT ?1) RETURNING id, account";
    for (id, account) in rows(db, sql, [name], |row| <(String, String)>::try_from(row))? {
        Event::new(caller, AuditAction::TokenRevoke)
            .account(&account)
            .detail(id)
            .record(db)?;
    }
    Ok(())
}

/// The stored name of `owner`, if the caller may give that account an agent.
fn owner_for(db: &Connection, caller: &Caller, owner: &str) -> Result<String, Error> {
    let owner = if !owner.eq_ignore_ascii_case(caller.name()) {
        caller.managed(db, owner, |_| false)?
    } else if caller.token.is_none() {
        return Err(Error::invalid("an agent account needs an owner"));
    } else if caller.account.may_create_agents && caller.role() >= Role::Member {
        caller.account.clone()
    } else {
        return Err(Error::forbidden(
            "this needs the permission agent:create-own, which an admin gives",
        ));
    };
    if owner.role < Role::Member {
        return Err(Error::invalid(
            "neither a guest nor an agent can own an agent",
        ));
    }
    if !caller.is_admin()
        && Account::all(db)?
            .iter()
            .filter(|account| caller.owns(account))
            .count()
            >= MOST_OWN_AGENTS
    {
        return Err(Error::Conflict(format!(
            "an account owns {MOST_OWN_AGENTS} agents at most; remove one"
        )));
    }
    Ok(owner.name)
}

fn check_name(db: &Connection, name: &str) -> Result<(), Error> {
    let plain = |c: char| c.is_ascii_alphanumeric();
    if name.len() > 64
        || !name.starts_with(plain)
        || !name.ends_with(plain)
        || !name.chars().all(|c| plain(c) || "._-@".contains(c))
    {
        return Err(Error::invalid(
            "an account's name has up to 64 ASCII letters, digits, . _ - or @, and a letter or digit at each end",
        ));
    }
    if !mnemo_screen::find_secrets(name).is_empty() {
        return Err(Error::invalid(
            "that name looks like a secret; choose another",
        ));
    }
    if db
        .prepare("SELECT 1 FROM accounts WHERE name = ?")?
        .exists([name])?
    {
        return Err(Error::Conflict(format!(
            "the name \"{name}\" is taken, or was a removed account's; choose another"
        )));
    }
    Ok(())
}

/// Authors are told apart by e-mail address, so no two accounts share one.
fn checked_email(
    db: &Connection,
    name: &str,
    email: Option<String>,
) -> Result<Option<String>, Error> {
    let Some(email) = email.filter(|email| !email.is_empty()) else {
        return Ok(None);
    };
    if email.len() > 200
        || !email.contains('@')
        || email.contains(|c: char| c.is_whitespace() || c.is_control() || "<>".contains(c))
    {
        return Err(Error::invalid("that is not an e-mail address"));
    }
    if db
        .prepare("SELECT 1 FROM accounts WHERE email = ? AND name <> ? AND NOT removed")?
        .exists([&email, name])?
    {
        return Err(Error::Conflict(
            "another account has that e-mail address".to_owned(),
        ));
    }
    Ok(Some(email))
}

fn describe(account: &Account) -> String {
    match &account.owner {
        Some(owner) => format!("agent of {owner}"),
        None if account.may_create_agents => format!("{} with agent:create-own", account.role),
        None => account.role.to_string(),
    }
}
