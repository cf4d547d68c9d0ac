//! Every revision and event: what receipts and the audit log are views of.

use mnemo_entry::{EntryId, Key, ProjectKey, Space, State, Timestamp};
use mnemo_wiki::{Action, Change, Code, Receipt, Revision, Version};
use rusqlite::{Connection, Result, params};
use serde::Serialize;

use crate::sql::{Columns, Conditions, folded, integer, text};

/// What [`read_line`] reads.
pub(crate) const COLUMNS: &str = "wiki, space, id, revision, parent, state, key, title, code, item, action, \
    actor_name, actor_email, at, undoes_code, undoes_item, via, proposed";

/// Which lines of the log to read. A field that is `None` or empty restricts nothing.
#[derive(Debug, Default, Clone)]
#[non_exhaustive]
pub struct LogFilter {
    /// The labels of the wikis to look in.
    pub wikis: Vec<String>,
    /// Hides the entries that show only in another project.
    pub project: Option<ProjectKey>,
    /// The writes that this receipt [covers](Receipt::covers).
    pub receipt: Option<Receipt>,
    /// The undos of writes that this receipt covers.
    pub undoes: Option<Receipt>,
    /// The revisions of this entry.
    pub entry: Option<EntryId>,
    /// Only this action.
    pub action: Option<Action>,
    /// Part of the writer's name or e-mail address, in any letter case.
    pub actor: Option<String>,
    /// Written at this moment or later.
    pub since: Option<Timestamp>,
    /// Leaves out events, which change no entry and cannot be undone.
    pub without_events: bool,
    /// At most this many.
    pub limit: Option<usize>,
}

/// One revision or event.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Logged {
    /// The label of its wiki.
    #[serde(skip)]
    pub wiki: String,
    /// That wiki's space.
    pub space: Space,
    /// The entry.
    pub id: EntryId,
    /// The revision that was written.
    pub revision: Revision,
    /// The revision that it replaced.
    pub parent: Option<Revision>,
    /// The state that it left the entry in.
    pub state: State,
    /// The entry's key at that revision.
    pub key: Option<Key>,
    /// The entry's title at that revision; for a tombstone, its last one.
    pub title: String,
    /// The write.
    #[serde(flatten)]
    pub change: Change,
    /// Whether the write is a proposal, which took effect only for its author.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub proposed: bool,
}

/// Adds a line, which sorts by `log_time`, and gives its number.
pub(crate) fn append(
    db: &Connection,
    (label, space): (&str, Space),
    version: &Version,
    title: &str,
    log_time: i64,
) -> Result<i64> {
    let Version { entry, change, .. } = version;
    db.prepare_cached("INSERT INTO log VALUES(NULL,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)")?
        .insert(params![
            label,
            space.as_str(),
            entry.id.to_bytes(),
            version.revision.to_bytes(),
            version.parents.first().map(|parent| parent.to_bytes()),
            entry.state.as_str(),
            entry.key.as_ref().map(Key::to_string),
            title,
            entry.project.as_ref().map(ProjectKey::as_str),
            change.receipt.code.to_bytes(),
            change.receipt.item,
            change.action.as_str(),
            change.actor.name,
            change.actor.email,
            folded(&change.actor),
            change.at.millis(),
            change.undoes.map(|undone| undone.code.to_bytes()),
            change.undoes.and_then(|undone| undone.item),
            log_time,
            change.via,
            version.proposed().is_some(),
        ])
}

pub(crate) fn read(db: &Connection, filter: &LogFilter) -> Result<Vec<Logged>> {
    let mut all = Conditions::within(&filter.wikis, filter.project.as_ref());
    let code = |receipt: Receipt| receipt.code.to_bytes().to_vec();
    all.given("code = ?", filter.receipt.map(code));
    all.given("item = ?", filter.receipt.and_then(|receipt| receipt.item));
    all.given("undoes_code = ?", filter.undoes.map(code));
    all.given(
        "undoes_item = ?",
        filter.undoes.and_then(|receipt| receipt.item),
    );
    all.given("id = ?", filter.entry.map(|id| id.to_bytes().to_vec()));
    match filter.action {
        // Each new entry asks for these, and only the literal is sure to use their index.
        Some(Action::Purge) => all.and("action = 'knowledge.purge'", []),
        action => all.given("action = ?", action.map(text)),
    }
    all.given(
        "instr(folded_actor, ?)",
        filter.actor.as_deref().map(str::to_lowercase),
    );
    if filter.without_events {
        all.and("state <> 'event'", []);
    }
    if let Some(since) = filter.since {
        all.and(
            "log_time >= ? AND at >= ?",
            [since.millis().into(), since.millis().into()],
        );
    }
    let sql = format!(
        "SELECT {COLUMNS} FROM log WHERE {} ORDER BY log_time DESC, n DESC LIMIT ?",
        all.sql()
    );
    let limit = integer(filter.limit.unwrap_or(usize::MAX));
    db.prepare_cached(&sql)?
        .query_map(all.values([limit]), |row| read_line(&mut Columns::of(row)))?
        .collect()
}

pub(crate) fn read_line(next: &mut Columns<'_>) -> Result<Logged> {
    Ok(Logged {
        wiki: next.value()?,
        space: next.word()?,
        id: EntryId::from_bytes(next.value()?),
        revision: Revision::from_bytes(next.value()?),
        parent: next.optional_id(Revision::from_bytes)?,
        state: next.word()?,
        key: next.optional_word()?,
        title: next.value()?,
        change: {
            let receipt = Receipt {
                code: Code::from_bytes(next.value()?),
                item: next.value()?,
            };
            let mut change = Change::new(receipt, next.word()?, next.author()?, next.time()?);
            let (code, item) = (next.optional_id(Code::from_bytes)?, next.value()?);
            change.undoes = code.map(|code| Receipt { code, item });
            change.via = next.value()?;
            change
        },
        proposed: next.value()?,
    })
}
