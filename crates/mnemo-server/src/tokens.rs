//! API tokens. Only their hashes are stored.

use std::net::IpAddr;

use mnemo_entry::{Timestamp, text};
use rusqlite::{Connection, params};
use serde::Serialize;

use crate::app::{now, random_hex};
use crate::audit::Event;
use crate::database::rows;
use crate::{Account, App, AuditAction, Caller, Error};

const MOST_TOKENS: usize = 100;

/// A token, without its secret.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Token {
    /// What it is revoked by.
    pub id: String,
    /// What it is for.
    pub label: String,
    /// Who issued it, and so has seen it.
    pub issued_by: String,
    /// When.
    #[cfg_attr(test, schema(value_type = String))]
    pub issued: Timestamp,
}

/// A new token. This is the only time that its secret is shown.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Issued {
    /// Whose it is.
    #[serde(flatten)]
    pub account: Account,
    /// What it is revoked by.
    pub token_id: String,
    /// The secret.
    pub token: String,
}

impl std::fmt::Debug for Issued {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Issued")
            .field("account", &self.account)
            .field("token_id", &self.token_id)
            .finish_non_exhaustive()
    }
}

impl Issued {
    pub(crate) fn new(
        db: &Connection,
        caller: &Caller,
        account: Account,
        label: &str,
    ) -> Result<Self, Error> {
        if tokens_of(db, &account.name)?.len() >= MOST_TOKENS {
            return Err(Error::Conflict(format!(
                "an account has {MOST_TOKENS} tokens at most; revoke one"
            )));
        }
        let (token_id, token) = (random_hex::<6>()?, format!("mnemo_{}", random_hex::<32>()?));
        let label = text::one_line(&mnemo_screen::redact(label), 80);
        db.execute(
            "INSERT INTO tokens VALUES(?, ?, ?, ?, ?, ?)",
            params![
                token_id,
                hash(&token),
                account.name,
                label,
                caller.name(),
                now().millis()
            ],
        )?;
        let action = if account.person() == caller.name() || account.name == caller.name() {
            AuditAction::TokenIssue
        } else {
            AuditAction::TokenIssueForOther
        };
        Event::new(caller, action)
            .account(&account.name)
            .detail(&token_id)
            .record(db)?;
        Ok(Self {
            account,
            token_id,
            token,
        })
    }
}

impl App {
    /// Whose token this is. A wrong one is counted against `peer`; a valid one always passes.
    pub fn authenticate(&self, token: &str, peer: IpAddr) -> Result<Caller, Error> {
        let sql = "SELECT id, account FROM tokens WHERE hash = ?";
        self.database()
            .read(|db| find_caller(db, sql, [hash(token.trim())]))?
            .ok_or_else(|| self.count_failed_login(peer))
    }

    /// [`authenticate`](Self::authenticate), for async code.
    pub(crate) async fn log_in(&self, token: String, peer: IpAddr) -> Result<Caller, Error> {
        self.run_at_once(move |app| app.authenticate(&token, peer))
            .await?
    }

    /// The caller as of now: [`Error::Unauthenticated`] once its token is revoked or its account removed.
    pub(crate) fn recheck(&self, caller: &Caller) -> Result<Caller, Error> {
        match &caller.token {
            Some(id) => self
                .database()
                .read(|db| find_caller(db, "SELECT id, account FROM tokens WHERE id = ?", [id]))?
                .ok_or(Error::Unauthenticated),
            None => Ok(caller.clone()),
        }
    }

    /// Issues a token for the caller, the caller's agent, or an account below the caller's authority.
    pub fn issue_token(&self, caller: &Caller, name: &str, label: &str) -> Result<Issued, Error> {
        self.database()
            .write(|db| Issued::new(db, caller, holder(db, caller, name)?, label))
    }

    /// The tokens of an account for which the caller may issue one.
    pub fn tokens(&self, caller: &Caller, name: &str) -> Result<Vec<Token>, Error> {
        self.database()
            .read(|db| tokens_of(db, &holder(db, caller, name)?.name))
    }

    /// Revokes a token, from the next request on.
    pub fn revoke_token(&self, caller: &Caller, name: &str, id: &str) -> Result<(), Error> {
        self.database().write(|db| {
            let account = holder(db, caller, name)?;
            if db.execute(
                "DELETE FROM tokens WHERE id = ? AND account = ?",
                [id, &account.name],
            )? == 0
            {
                return Err(Error::NotFound(format!(
                    "{} has no token with that id",
                    account.name
                )));
            }
            Event::new(caller, AuditAction::TokenRevoke)
                .account(&account.name)
                .detail(id)
                .record(db)
        })
    }
}

fn holder(db: &Connection, caller: &Caller, name: &str) -> Result<Account, Error> {
    caller.managed(db, name, |account| account.name == caller.name())
}

fn tokens_of(db: &Connection, name: &str) -> Result<Vec<Token>, Error> {
    rows(
        db,
        "SELECT id, label, issued_by, issued FROM tokens WHERE account = ? ORDER BY rowid",
        [name],
        |row| {
            Ok(Token {
                id: row.get(0)?,
                label: row.get(1)?,
                issued_by: row.get(2)?,
                issued: Timestamp::from_millis(row.get(3)?),
            })
        },
    )
}

/// A token is 256 random bits, so a fast hash is as good as a slow one.
fn hash(token: &str) -> [u8; 32] {
    blake3::derive_key("mnemo server token", token.as_bytes())
}

fn find_caller(
    db: &Connection,
    sql: &str,
    values: impl rusqlite::Params,
) -> Result<Option<Caller>, Error> {
    let Some((id, name)) = rows(db, sql, values, |row| <(String, String)>::try_from(row))?.pop()
    else {
        return Ok(None);
    };
    Ok(Account::find(db, &name)?.map(|account| Caller {
        account,
        token: Some(id),
    }))
}
