//! What others did to a team's entries, and how much of that a reader has read.

use mnemo_entry::{Author, EntryId, ParseError, Timestamp, words};
use mnemo_wiki::{Action, Revision};
use rusqlite::{Connection, OptionalExtension, Result, params};
use serde::{Deserialize, Serialize};

use crate::log::{self, Logged};
use crate::sql::{Columns, Conditions, author_values, folded, is_author, text};

words! {
    /// What became of an entry, or of the reader's proposal for it.
    News, "added, changed, removed, approved or dropped", {
        /// It holds from now on.
        Added = "added",
        /// It says something else, or to other chats.
        Changed = "changed",
        /// It holds no longer.
        Removed = "removed",
        /// The reader's proposal was approved.
        Approved = "approved",
        /// The reader's proposal ended without an answer.
        Dropped = "dropped",
    }
}

/// Which news to read. The default is all of it.
#[derive(Debug, Default, Clone)]
#[non_exhaustive]
pub struct NewsFilter {
    /// Only the news of this entry.
    pub entry: Option<EntryId>,
    /// Part of the name or e-mail address of whoever did it, in any letter case.
    pub author: Option<String>,
    /// Only what the reader has not read.
    pub only_new: bool,
    /// Only the news of working agreements, of rules about commands, and of the reader's proposals.
    pub only_agreements: bool,
    /// At most this many.
    pub limit: Option<usize>,
}

/// How far a reader has read one wiki: its last revision then, if it had any.
/// The revision's time stands in for it if a purge takes it out of the history.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct NewsMark(Option<(Revision, Timestamp)>);

/// Who reads the news, and what is new to them.
#[derive(Debug, Clone, Copy)]
pub struct NewsReader<'a> {
    /// Their own writes are no news to them.
    pub person: &'a Author,
    /// How far they have read, if that is known.
    pub mark: Option<NewsMark>,
    /// Without a mark, what was written after this moment is new.
    pub since: Timestamp,
}

/// One revision that is news.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct NewsLine {
    /// The revision.
    pub logged: Logged,
    /// What it did.
    pub what: News,
    /// Whose doing that is.
    pub by: Author,
    /// Whether the entry is or was a working agreement, or a rule about commands.
    pub is_agreement: bool,
    /// Whether the reader has yet to read it.
    pub is_new: bool,
}

/// One item of news, as it is stored.
pub(crate) struct Item {
    pub(crate) what: News,
    pub(crate) by: Author,
    /// The proposal's author, if it is news only to them.
    pub(crate) to: Option<Author>,
}

/// Stores the news of the log's line number `line`. A reader gets the first item that is meant for them.
pub(crate) fn append(db: &Connection, line: i64, is_agreement: bool, all: &[Item]) -> Result<()> {
    for (place, Item { what, by, to }) in (0..).zip(all) {
        let to = to.as_ref();
        db.prepare_cached("INSERT INTO news VALUES(?,?,?,?,?,?,?,?,?)")?
            .execute(params![
                line,
                place,
                what.as_str(),
                is_agreement,
                by.name,
                by.email,
                folded(by),
                to.map(|to| &to.name),
                to.map(|to| &to.email),
            ])?;
    }
    Ok(())
}

/// The news that passes `filter`, the last to arrive first, and the mark of a reader who has read all of it.
pub(crate) fn read(
    db: &Connection,
    wiki: &str,
    reader: NewsReader<'_>,
    filter: &NewsFilter,
) -> Result<(Vec<NewsLine>, NewsMark)> {
    let (read_line, read_time) = read_up_to(db, wiki, reader)?;
    let mut all = Conditions::within(&[wiki.to_owned()], None);
    let person = || author_values(reader.person);
    all.and(&format!("NOT {}", is_author("by")), person());
    all.and(
        &format!("(to_name IS NULL OR {})", is_author("to")),
        person(),
    );
    all.given("id = ?", filter.entry.map(|id| id.to_bytes().to_vec()));
    let author = filter.author.as_deref().map(str::to_lowercase);
    all.given("instr(folded_by, ?)", author);
    if filter.only_agreements {
        all.and("(is_agreement OR to_name IS NOT NULL)", []);
    }
    if filter.only_new {
        all.and("line > ? AND at > ?", [read_line.into(), read_time.into()]);
    }
    let sql = format!(
        "SELECT {}, what, by_name, by_email, is_agreement, line FROM news CROSS JOIN log ON n = line \
         WHERE {} ORDER BY line DESC, place",
        log::COLUMNS,
        all.sql()
    );
    let mut statement = db.prepare_cached(&sql)?;
    let mut rows = statement.query(all.values([]))?;
    let (mut lines, mut last_line) = (Vec::new(), None);
    while lines.len() < filter.limit.unwrap_or(usize::MAX)
        && let Some(row) = rows.next()?
    {
        let mut next = Columns::of(row);
        let logged = log::read_line(&mut next)?;
        let (what, by, is_agreement) = (next.word()?, next.author()?, next.value()?);
        let line: i64 = next.value()?;
        let change = &logged.change;
        // Whoever approves a change has read it.
        let is_own_approval = change.action == Action::Review && change.actor.is(reader.person);
        let is_new = line > read_line && change.at.millis() > read_time && !is_own_approval;
        if last_line.replace(line) != Some(line) && (is_new || !filter.only_new) {
            lines.push(NewsLine {
                logged,
                what,
                by,
                is_agreement,
                is_new,
            });
        }
    }
    Ok((lines, last_mark(db, wiki)?))
}

/// The line number and the time that a revision must both follow in order to be new.
fn read_up_to(db: &Connection, wiki: &str, reader: NewsReader<'_>) -> Result<(i64, i64)> {
    let (revision, at) = match reader.mark {
        None => return Ok((0, reader.since.millis())),
        Some(NewsMark(None)) => return Ok((0, i64::MIN)),
        Some(NewsMark(Some(last))) => last,
    };
    let sql = "SELECT n FROM log WHERE revision = ? AND wiki = ? ORDER BY n DESC LIMIT 1";
    let line = db
        .prepare_cached(sql)?
        .query_row(params![revision.to_bytes(), wiki], |row| row.get(0))
        .optional()?;
    Ok(line.map_or((0, at.millis()), |line| (line, i64::MIN)))
}

fn last_mark(db: &Connection, wiki: &str) -> Result<NewsMark> {
    let sql = "SELECT revision, at FROM log WHERE wiki = ? ORDER BY n DESC LIMIT 1";
    let last = db.prepare_cached(sql)?.query_row([text(wiki)], |row| {
        let mut next = Columns::of(row);
        Ok((Revision::from_bytes(next.value()?), next.time()?))
    });
    last.optional().map(NewsMark)
}
