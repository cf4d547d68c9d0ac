//! Taking in a wiki's changes.

use std::collections::{BTreeMap, BTreeSet};

use mnemo_entry::text::one_line;
use mnemo_entry::{Area, Entry, EntryId, EntryType, Key, ProjectKey, Ref, Space, links};
use mnemo_wiki::{Cursor, Version, WikiClient, WikiError};
use rusqlite::{Connection, OptionalExtension, Result, params};

use crate::credit::Credit;
use crate::sql::Columns;
use crate::sql::{folded, integer};
use crate::{log, search};

/// About how much is read from a wiki for one transaction. More is quicker, but takes more memory
/// and keeps readers waiting for longer.
pub(crate) const TRANSACTION_BYTES: usize = 4 << 20;
const BYTES_BESIDE_BODY: usize = 1000;
const SUMMARY_CHARS: usize = 400;

pub(crate) fn cursor(db: &Connection, label: &str) -> Result<Option<Cursor>> {
    let mut statement = db.prepare_cached("SELECT cursor FROM wikis WHERE label = ?")?;
    statement
        .query_row([label], |row| row.get::<_, String>(0).map(Cursor::new))
        .optional()
}

/// The pages of changes that one transaction stores.
pub(crate) struct Pages {
    space: Space,
    versions: Vec<Version>,
    cursor: Cursor,
    reset: bool,
    pub(crate) more: bool,
}

impl Pages {
    /// The next pages, or `None` when there is nothing to store.
    pub(crate) fn after(
        start: Option<&Cursor>,
        wiki: &dyn WikiClient,
        enough_bytes: usize,
    ) -> Result<Option<Self>, WikiError> {
        let (mut versions, mut bytes, mut reset) = (Vec::new(), 0, false);
        let mut cursor = start.cloned();
        loop {
            let page = wiki.changes(cursor.as_ref())?;
            // A back end that promises more without moving would keep us here for ever.
            let more = page.more && cursor.as_ref() != Some(&page.cursor);
            if page.reset {
                versions.clear();
                reset = true;
            }
            bytes += page
                .versions
                .iter()
                .map(|version| version.entry.body.len() + BYTES_BESIDE_BODY)
                .sum::<usize>();
            versions.extend(page.versions);
            if more && bytes < enough_bytes.max(1) {
                cursor = Some(page.cursor);
            } else if versions.is_empty()
                && !reset
                && start.is_none_or(|start| *start == page.cursor)
            {
                return Ok(None);
            } else {
                return Ok(Some(Self {
                    space: wiki.info()?.space(),
                    versions,
                    cursor: page.cursor,
                    reset,
                    more,
                }));
            }
        }
    }

    pub(crate) fn store(&self, db: &Connection, label: &str, searchable: bool) -> Result<()> {
        let known = db
            .prepare_cached("UPDATE wikis SET cursor = ? WHERE label = ? RETURNING n")?
            .query_row([self.cursor.as_str(), label], |row| row.get(0))
            .optional()?;
        let wiki = match known {
            Some(n) => n,
            None => db
                .prepare_cached("INSERT INTO wikis VALUES(NULL, ?, ?, 0, 0)")?
                .insert([label, self.cursor.as_str()])?,
        };
        if self.reset {
            forget(db, label, searchable.then_some(wiki))?;
        }
        let mut newest: BTreeMap<i64, Option<&Entry>> = BTreeMap::new();
        for version in &self.versions {
            let n = store_version(db, (label, self.space), version)?;
            newest.insert(n, Some(&version.entry).filter(|entry| entry.is_live()));
        }
        if searchable {
            search::replace(db, wiki, &newest)?;
        }

        Ok(())
    }
}

fn forget(db: &Connection, label: &str, searched_as: Option<i64>) -> Result<()> {
    if let Some(wiki) = searched_as {
        let mut statement = db.prepare("SELECT n FROM entries WHERE wiki = ?")?;
        let gone = statement
            .query_map([label], |row| Ok((row.get(0)?, None)))?
            .collect::<Result<_>>()?;
        search::replace(db, wiki, &gone)?;
    }
    db.execute(
        "DELETE FROM links WHERE source IN (SELECT n FROM entries WHERE wiki = ?)",
        [label],
    )?;
    db.execute(
        "DELETE FROM aliases WHERE entry IN (SELECT n FROM entries WHERE wiki = ?)",
        [label],
    )?;
    db.execute("DELETE FROM entries WHERE wiki = ?", [label])?;
    db.execute("DELETE FROM log WHERE wiki = ?", [label])?;
    Ok(())
}

/// What the index held of an entry before its new revision.
struct Earlier {
    n: i64,
    log_time: i64,
    title: String,
    credit: Credit,
}

impl Earlier {
    fn read(db: &Connection, label: &str, id: EntryId) -> Result<Option<Self>> {
        let sql = "SELECT n, log_time, title, editor_name, editor_email, words, rule, proposed, state \
            FROM entries WHERE id = ? AND wiki = ?";
        let read = |row: &rusqlite::Row<'_>| {
            let mut next = Columns::of(row);
            Ok(Self {
                n: next.value()?,
                log_time: next.value()?,
                title: next.value()?,
                credit: Credit {
                    editor: next.author()?,
                    words: next.optional_id(Ref::from_bytes)?,
                    rule: next.optional_id(Ref::from_bytes)?,
                    is_proposal: next.value()?,
                    is_live: next.word::<mnemo_entry::State>()?.is_live(),
                },
            })
        };
        db.prepare_cached(sql)?
            .query_row(params![id.to_bytes(), label], read)
            .optional()
    }
}

/// Writes the entry's row, links, aliases and log line, and gives the row's number.
fn store_version(db: &Connection, wiki: (&str, Space), version: &Version) -> Result<i64> {
    let entry = &version.entry;
    let earlier = Earlier::read(db, wiki.0, entry.id)?;
    let before = earlier.as_ref().map(|earlier| &earlier.credit);
    let credit = Credit::of(version, wiki.1, before);
    // A revision never sorts before the one that it replaced, whatever its writer's clock said.
    let least_time = earlier.as_ref().map_or(0, |earlier| earlier.log_time);
    let log_time = version.change.at.millis().max(least_time);
    let row = earlier.as_ref().map(|earlier| earlier.n);
    if let Some(n) = row {
        db.prepare_cached("DELETE FROM links WHERE source = ?")?
            .execute([n])?;
    }
    let (n, title) = match &earlier {
        Some(earlier) if !entry.is_live() => {
            write_tombstone(db, earlier.n, version, log_time)?;
            (earlier.n, &earlier.title)
        }
        _ => (
            write_row(db, row, wiki, version, &credit, log_time)?,
            &entry.title,
        ),
    };
    write_links(db, n, entry)?;
    write_aliases(db, n, entry)?;
    log::append(
        db,
        wiki,
        version,
        title,
        log_time,
        credit.news(version, before),
    )?;
    Ok(n)
}

fn write_links(db: &Connection, n: i64, entry: &Entry) -> Result<()> {
    for link in links::find(&entry.body) {
        let mut statement = db.prepare_cached("INSERT OR IGNORE INTO links VALUES(?, ?)")?;
        statement.execute(params![links::alias(&link.target), n])?;
        if let Some(target) = entry.links.get(&link.target) {
            statement.execute(params![target.to_bytes(), n])?;
        }
    }
    Ok(())
}

/// An earlier revision's aliases stay. They only make an entry a candidate, which the caller checks.
fn write_aliases(db: &Connection, n: i64, entry: &Entry) -> Result<()> {
    let key = entry.key.as_ref().map(Key::to_string);
    let names = [
        Some(entry.name.as_str()),
        key.as_deref(),
        entry.source_file(),
        Some(&entry.title),
    ];
    let aliases: BTreeSet<String> = names.into_iter().flatten().map(links::alias).collect();
    for alias in aliases {
        db.prepare_cached("INSERT OR IGNORE INTO aliases VALUES(?, ?)")?
            .execute(params![alias, n])?;
    }
    Ok(())
}

fn write_row(
    db: &Connection,
    n: Option<i64>,
    (label, space): (&str, Space),
    version: &Version,
    credit: &Credit,
    log_time: i64,
) -> Result<i64> {
    let entry = &version.entry;
    let source = entry.provenance.as_ref();
    let loaded = source.filter(|source| source.loaded);
    let sql = "INSERT OR REPLACE INTO entries \
        VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)";
    db.prepare_cached(sql)?.insert(params![
        n,
        label,
        space.as_str(),
        entry.id.to_bytes(),
        version.revision.to_bytes(),
        entry.state.as_str(),
        entry.key.as_ref().map(Key::to_string),
        entry.key.as_ref().map(Key::number),
        entry.name,
        entry.title,
        entry.description,
        one_line(entry.summary(), SUMMARY_CHARS),
        entry.form.as_str(),
        entry.entry_type.map(EntryType::as_str),
        entry.is_live().then(|| entry.effective_kind().as_str()),
        entry.author.name,
        entry.author.email,
        folded(&credit.editor),
        entry.created.millis(),
        entry.updated.millis(),
        entry.area.as_ref().map(Area::as_str),
        entry.project.as_ref().map(ProjectKey::as_str),
        entry.agent,
        entry.pinned,
        entry.unreviewed,
        entry.parent.map(EntryId::to_bytes),
        entry.conflict_of.map(EntryId::to_bytes),
        entry.successor.map(EntryId::to_bytes),
        entry.source_file(),
        source.map(|source| source.surface.as_str()),
        source.and_then(|source| source.index_title.as_deref()),
        source
            .map(|source| source.origin.as_str())
            .filter(|origin| !origin.is_empty()),
        entry.import_ref().map(Ref::to_bytes),
        integer(entry.body.len()),
        log_time,
        loaded.map(|source| source.imported.millis()),
        loaded.and_then(|source| source.index_line.as_deref()),
        loaded.and_then(|source| source.index_heading.as_deref()),
        credit.editor.name,
        credit.editor.email,
        credit.words.map(Ref::to_bytes),
        credit.rule.map(Ref::to_bytes),
        version.under_review,
        version.is_proposal,
    ])
}

/// Makes a row a tombstone's, keeping what tells a person or an import which entry it was.
fn write_tombstone(db: &Connection, n: i64, version: &Version, log_time: i64) -> Result<()> {
    let entry = &version.entry;
    let sql = "UPDATE entries SET revision = ?, state = ?, key = ?, number = ?, updated = ?, project = ?, \
        successor = ?, log_time = ?, description = NULL, summary = '', kind = NULL, agent = NULL, pinned = 0, \
        unreviewed = 0, parent = NULL, conflict_of = NULL, index_title = NULL, index_line = NULL, \
        index_heading = NULL, bytes = 0, rule = NULL, under_review = ?, proposed = ? WHERE n = ?";
    db.prepare_cached(sql)?.execute(params![
        version.revision.to_bytes(),
        entry.state.as_str(),
        entry.key.as_ref().map(Key::to_string),
        entry.key.as_ref().map(Key::number),
        entry.updated.millis(),
        entry.project.as_ref().map(ProjectKey::as_str),
        entry.successor.map(EntryId::to_bytes),
        log_time,
        version.under_review,
        version.is_proposal,
        n
    ])?;
    Ok(())
}
