//! Every revision and event: what receipts and the audit log are views of.

use mnemo_entry::{Author, ParseError, words};
use mnemo_entry::{EntryId, Key, ProjectKey, Space, State, Timestamp};
use mnemo_wiki::{Action, Change, Code, Receipt, Revision, Version};
use rusqlite::{Connection, Result, params};
use serde::Serialize;

use crate::sql::{Columns, Conditions, author_values, folded, integer, is_author, text};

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
    /// Only the [`News`] that others than this reader made, in the reverse of their arrival.
    pub news_for: Option<Author>,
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
    /// What it did to a working agreement, and whose doing that is.
    #[serde(skip)]
    pub news: Option<(News, Author)>,
}

words! {
    /// What became of a working agreement.
    News, "added, changed, removed or dropped", {
        /// It holds from now on.
        Added = "added",
        /// It says something else, or to other chats.
        Changed = "changed",
        /// It holds no longer.
        Removed = "removed",
        /// The reader's proposal was dropped without an answer. This news is given for any entry, not only agreements.
        Dropped = "dropped",
    }
}

/// Adds a line, which sorts by `log_time`.
pub(crate) fn append(
    db: &Connection,
    (label, space): (&str, Space),
    version: &Version,
    title: &str,
    log_time: i64,
    news: Option<(News, &Author)>,
) -> Result<()> {
    let Version { entry, change, .. } = version;
    db.prepare_cached(
        "INSERT INTO log VALUES(NULL,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
    )?
    .execute(params![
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
        news.map(|(news, _)| news.as_str()),
        news.map(|(_, by)| &by.name),
        news.map(|(_, by)| &by.email),
    ])?;
    Ok(())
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
    if let Some(reader) = &filter.news_for {
        all.and(
            &format!("news IS NOT NULL AND NOT {}", is_author("news")),
            author_values(reader),
        );
    }
    let order = if filter.news_for.is_some() {
        ""
    } else {
        "log_time DESC,"
    };
    let sql = format!(
        "SELECT wiki, space, id, revision, parent, state, key, title, code, item, action, actor_name, actor_email, \
         at, undoes_code, undoes_item, via, news, news_name, news_email FROM log WHERE {} ORDER BY {order} n DESC LIMIT ?",
        all.sql()
    );
    let limit = integer(filter.limit.unwrap_or(usize::MAX));
    db.prepare_cached(&sql)?
        .query_map(all.values([limit]), read_line)?
        .collect()
}

fn read_line(row: &rusqlite::Row<'_>) -> Result<Logged> {
    let mut next = Columns::of(row);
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
        news: next
            .optional_word()?
            .map(|news| next.author().map(|by| (news, by)))
            .transpose()?,
    })
}
