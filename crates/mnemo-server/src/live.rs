//! What the Stop hooks report: each account's chats, and the local writes that are not yet in the wiki.

use mnemo_entry::{ProjectKey, Timestamp};
use mnemo_wiki_http::wire::{AutoMemory, StopReport};
use rusqlite::{Connection, params};
use serde::Serialize;

use crate::app::now;
use crate::audit::Event;
use crate::database::{parsed, rows};
use crate::{App, AuditAction, Caller, Error};

/// Of one account's chats, and of its checkouts, the newest this many are kept.
const MOST_KEPT: u32 = 200;
const MOST_ID_BYTES: usize = 200;
/// A report from further ahead than this would outrank every later one.
const MOST_MILLIS_AHEAD: i64 = 24 * 60 * 60 * 1000;

/// A chat as of its last report.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Chat {
    /// The account that reported it.
    pub account: String,
    /// For an agent account, its owner.
    pub owner: Option<String>,
    /// Its project.
    #[cfg_attr(test, schema(value_type = String))]
    pub project: ProjectKey,
    /// The opaque id of its memory folder.
    pub checkout: String,
    /// Its id.
    pub session: String,
    /// When its last completion check ran.
    #[cfg_attr(test, schema(value_type = String))]
    pub last_report: Timestamp,
    /// `on` or `off`.
    #[cfg_attr(test, schema(value_type = String))]
    pub auto_memory: AutoMemory,
    /// The "local" badge: its checkout holds knowledge that is not in the wiki.
    pub local: bool,
    /// In how many files.
    pub pending_files: u32,
}

/// A checkout with knowledge written locally, not in the wiki.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub(crate) struct Unfinished {
    /// What is unfinished.
    pub item: &'static str,
    /// How to finish it.
    pub advice: &'static str,
    /// The project.
    #[cfg_attr(test, schema(value_type = String))]
    pub project: ProjectKey,
    /// The opaque id of the memory folder.
    pub checkout: String,
    /// The chat that last reported it.
    pub session: String,
    /// When.
    #[cfg_attr(test, schema(value_type = String))]
    pub last_report: Timestamp,
    /// How many files are not in the wiki.
    pub pending_files: u32,
}

impl App {
    /// Takes a completion check. An older report never overrides a newer one.
    /// Of two with the same time, the one with auto memory off wins.
    pub(crate) fn report(&self, caller: &Caller, report: &StopReport) -> Result<(), Error> {
        self.project(caller, &report.project)?;
        check_id(&report.session)?;
        check_id(&report.checkout)?;
        let now = now().millis();
        let at = report
            .at
            .map(Timestamp::millis)
            .filter(|at| *at <= now + MOST_MILLIS_AHEAD)
            .unwrap_or(now);
        let on = report.auto_memory == AutoMemory::On;
        let (account, project, checkout) = (
            caller.name(),
            report.project.as_str(),
            report.checkout.as_str(),
        );
        self.database().write(|db| {
            let sql = "INSERT INTO chats VALUES(?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET at = ?5, auto_memory = ?6 WHERE ?5 > at OR (?5 = at AND NOT ?6)";
            db.execute(
                sql,
                params![account, project, checkout, report.session, at, on],
            )?;
update_checkout(db, caller, report, at)?;
            for table in ["chats", "checkouts"] {
                let sql = format!("DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} WHERE account = ? ORDER BY at DESC LIMIT -1 OFFSET ?)");
                db.execute(&sql, params![account, MOST_KEPT])?;
            }
            Ok(())
        })
    }

    /// The caller's checkouts with a local write that is not in the wiki.
    pub(crate) fn unfinished(&self, caller: &Caller) -> Result<Vec<Unfinished>, Error> {
        let sql = "SELECT project, checkout, session, at, pending_files FROM checkouts WHERE account = ? AND pending_files > 0 ORDER BY at DESC";
        self.database().read(|db| {
            rows(db, sql, [caller.name()], |row| {
                Ok(Unfinished {
                    item: "knowledge written locally, not in the wiki",
                    advice: "run `mnemo-cli knowledge import-local` in that checkout to move the whole folder",
                    project: parsed(row, 0)?,
                    checkout: row.get(1)?,
                    session: row.get(2)?,
                    last_report: Timestamp::from_millis(row.get(3)?),
                    pending_files: row.get(4)?,
                })
            })
        })
    }

    /// Every account's chats, by account and then newest first. For admins.
    pub(crate) fn live(&self, caller: &Caller) -> Result<Vec<Chat>, Error> {
        caller.require_admin()?;
        let sql = "SELECT account, owner, project, chats.session, chats.at, chats.auto_memory, coalesce(pending_files, 0), checkout \
            FROM chats LEFT JOIN checkouts USING(account, project, checkout) JOIN accounts ON name = account ORDER BY name, chats.at DESC";
        self.database().read(|db| {
            rows(db, sql, [], |row| {
                let on: bool = row.get(5)?;
                let pending_files = if on { row.get(6)? } else { 0 };
                Ok(Chat {
                    account: row.get(0)?,
                    owner: row.get(1)?,
                    project: parsed(row, 2)?,
                    checkout: row.get(7)?,
                    session: row.get(3)?,
                    last_report: Timestamp::from_millis(row.get(4)?),
                    auto_memory: if on { AutoMemory::On } else { AutoMemory::Off },
                    local: pending_files > 0,
                    pending_files,
                })
            })
        })
    }
}

fn check_id(id: &str) -> Result<(), Error> {
    if id.len() > MOST_ID_BYTES
        || id.contains(char::is_control)
        || !mnemo_screen::find_secrets(id).is_empty()
    {
        return Err(Error::Invalid(format!(
            "`session` and `checkout` are ids of up to {MOST_ID_BYTES} bytes, and no secrets"
        )));
    }
    Ok(())
}

/// Makes the report of time `at` the checkout's state, unless a newer one is stored.
fn update_checkout(
    db: &Connection,
    caller: &Caller,
    report: &StopReport,
    at: i64,
) -> Result<(), Error> {
    let (account, project, checkout) = (
        caller.name(),
        report.project.as_str(),
        report.checkout.as_str(),
    );
    let on = report.auto_memory == AutoMemory::On;
    let pending = if on {
        u32::try_from(report.pending_files).unwrap_or(u32::MAX)
    } else {
        0
    };
    let sql = "SELECT at, auto_memory, pending_files FROM checkouts WHERE account = ? AND project = ? AND checkout = ?";
    let earlier = rows(db, sql, [account, project, checkout], |row| {
        <(i64, bool, u32)>::try_from(row)
    })?
    .pop();
    if earlier.is_none_or(|(then, was_on, _)| (at, !on) >= (then, !was_on)) {
        db.execute(
            "INSERT OR REPLACE INTO checkouts VALUES(?, ?, ?, ?, ?, ?, ?)",
            params![account, project, checkout, report.session, at, on, pending],
        )?;
        if !on && earlier.is_some_and(|(.., pending)| pending > 0) {
            Event::new(caller, AuditAction::LocalOff)
                .account(account)
                .project(&report.project)
                .detail(checkout)
                .record(db)?;
        }
    }
    Ok(())
}
