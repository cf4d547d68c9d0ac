//! The server's audit log. Writes to entries are in each wiki's own log instead.

use mnemo_entry::{ParseError, ProjectKey, Timestamp, words};
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use crate::app::now;
use crate::database::{parsed, rows};
use crate::{App, Caller, Error, Role};

words! {
    /// What an entry of the server's audit log records.
    AuditAction, "an audit action", {
        /// An account was made.
        AccountAdd = "account.add",
        /// Its role, e-mail address or permission changed.
        AccountChange = "account.change",
        /// An agent's owner was set.
        AccountOwner = "account.set_owner",
        /// An account was removed.
        AccountRemove = "account.remove",
        /// Someone issued a token for themselves or their agent.
        TokenIssue = "token.issue",
        /// An admin issued a token for someone else, and so can act as them.
        TokenIssueForOther = "token.issue_for_other",
        /// A token was revoked.
        TokenRevoke = "token.revoke",
        /// A project was made.
        ProjectCreate = "project.create",
        /// Who may read or edit a project changed.
        ProjectAccess = "project.access",
        /// A personal space was made. Only its owner and super-admins see this.
        PersonalCreate = "personal.create",
        /// A super-admin read someone's personal space. Only its owner and super-admins see this.
        PersonalRead = "personal.read",
        /// A text was taken out of a personal space's history. Only its owner and super-admins see this.
        PersonalPurge = "personal.purge",
        /// A removed account's personal space was deleted. Only super-admins see this.
        PersonalRemove = "personal.remove",
        /// Someone exported their own data.
        ExportOwn = "export.own",
        /// Every space was exported.
        ExportWorkspace = "export.workspace",
        /// The data folder was backed up.
        Backup = "backup",
        /// Auto memory went off while a local write was pending.
        LocalOff = "knowledge.local_off",
        /// A text was taken out of a wiki's history.
        Purge = "project.purge",
    }
}

/// One entry of the audit log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
pub struct AuditEntry {
    /// Its place in the log.
    pub id: i64,
    /// When.
    #[cfg_attr(test, schema(value_type = String))]
    pub at: Timestamp,
    /// Who did it.
    pub actor: String,
    /// What they did, such as `token.issue_for_other`.
    #[cfg_attr(test, schema(value_type = String))]
    pub action: AuditAction,
    /// The account that it concerns.
    pub account: Option<String>,
    /// The project that it concerns.
    pub project: Option<String>,
    /// More about it. Never a secret, nor an entry's text.
    pub detail: String,
}

/// Which entries of the audit log to read.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(utoipa::IntoParams))]
#[cfg_attr(test, into_params(parameter_in = Query))]
pub struct AuditFilter {
    /// Only this action.
    #[cfg_attr(test, param(value_type = Option<String>))]
    pub action: Option<AuditAction>,
    /// Only this project's.
    #[cfg_attr(test, param(value_type = Option<String>))]
    pub project: Option<ProjectKey>,
    /// Only those before the entry with this id.
    pub before: Option<i64>,
    /// At most this many: 100 unless given, and never over 1,000.
    pub limit: Option<u32>,
}

impl App {
    /// The audit log, newest first. Everyone sees what concerns them or their agents, and each backup
    /// and workspace export. An admin sees the rest too, except what concerns others' personal spaces.
    pub fn audit(&self, caller: &Caller, filter: &AuditFilter) -> Result<Vec<AuditEntry>, Error> {
        let sql = "SELECT id, at, actor, action, account, project, detail FROM audit \
            WHERE (?2 OR account = ?1 OR (action NOT LIKE 'personal.%' AND (?3 OR actor = ?1 \
                OR action IN ('backup', 'export.workspace') OR account IN (SELECT name FROM accounts WHERE owner = ?1)))) \
            AND action = coalesce(?4, action) AND (?5 IS NULL OR project = ?5) AND id < ?6 ORDER BY id DESC LIMIT ?7";
        let values = params![
            caller.name(),
            caller.role() == Role::SuperAdmin,
            caller.is_admin(),
            filter.action.map(AuditAction::as_str),
            filter.project.as_ref().map(ProjectKey::as_str),
            filter.before.unwrap_or(i64::MAX),
            filter.limit.unwrap_or(100).min(1000),
        ];
        self.database().read(|db| {
            rows(db, sql, values, |row| {
                Ok(AuditEntry {
                    id: row.get(0)?,
                    at: Timestamp::from_millis(row.get(1)?),
                    actor: row.get(2)?,
                    action: parsed(row, 3)?,
                    account: row.get(4)?,
                    project: row.get(5)?,
                    detail: row.get(6)?,
                })
            })
        })
    }
}

/// An entry that is about to be recorded.
#[must_use]
pub(crate) struct Event<'a> {
    actor: &'a str,
    action: AuditAction,
    account: Option<&'a str>,
    project: Option<&'a str>,
    detail: String,
}

impl<'a> Event<'a> {
    pub(crate) fn new(caller: &'a Caller, action: AuditAction) -> Self {
        Self {
            actor: caller.name(),
            action,
            account: None,
            project: None,
            detail: String::new(),
        }
    }

    pub(crate) fn account(self, name: &'a str) -> Self {
        Self {
            account: Some(name),
            ..self
        }
    }

    pub(crate) fn project(self, key: &'a ProjectKey) -> Self {
        Self {
            project: Some(key.as_str()),
            ..self
        }
    }

    pub(crate) fn detail(self, detail: impl Into<String>) -> Self {
        Self {
            detail: detail.into(),
            ..self
        }
    }

    pub(crate) fn record(self, db: &Connection) -> Result<(), Error> {
        db.execute(
            "INSERT INTO audit VALUES(NULL, ?, ?, ?, ?, ?, ?)",
            params![
                now().millis(),
                self.actor,
                self.action.as_str(),
                self.account,
                self.project,
                self.detail
            ],
        )?;
        Ok(())
    }
}
