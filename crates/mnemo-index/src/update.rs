//! Taking in a wiki's changes.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use mnemo_entry::text::one_line;
use mnemo_entry::{Area, Branched, Entry, EntryId, EntryType, Key, ProjectKey, Ref, Space, links};
use mnemo_wiki::{Cursor, Version, WikiClient, WikiError};
use rusqlite::{Connection, OptionalExtension, Result, params};

use crate::credit::Credit;
use crate::sql::Columns;
use crate::sql::{folded, integer, json};
use crate::{branches, log, news, search, stops};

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

/// The entry that each row which has changed now stands for.
type Texts<'a> = BTreeMap<i64, Option<Cow<'a, Entry>>>;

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
        let mut texts = Texts::new();
        for version in &self.versions {
            store_version(db, (label, self.space), version, &mut texts)?;
        }
        let newest: BTreeMap<i64, Option<&Entry>> = (texts.iter())
            .map(|(n, entry)| (*n, entry.as_deref().filter(|entry| entry.is_live())))
            .collect();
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
    db.execute("DELETE FROM branches WHERE wiki = ?", [label])?;
    db.execute("DELETE FROM stops WHERE wiki = ?", [label])?;
    db.execute(
        "DELETE FROM news WHERE line IN (SELECT n FROM log WHERE wiki = ?)",
        [label],
    )?;
    db.execute("DELETE FROM log WHERE wiki = ?", [label])?;
    Ok(())
}

/// What the index held of an entry before its new revision.
struct Earlier {
    n: i64,
    log_time: i64,
    title: String,
    credit: Credit,
    is_branched: bool,
}

impl Earlier {
    fn read(db: &Connection, label: &str, id: EntryId) -> Result<Option<Self>> {
        let sql = "SELECT n, log_time, title, editor_name, editor_email, words, meaning, is_agreement, proposed, waiting, \
            view IS NOT NULL FROM entries WHERE id = ? AND wiki = ? AND coalesce(view, 0) = 0";
        let read = |row: &rusqlite::Row<'_>| {
            let mut next = Columns::of(row);
            Ok(Self {
                n: next.value()?,
                log_time: next.value()?,
                title: next.value()?,
                credit: Credit {
                    editor: next.author()?,
                    words: next.optional_id(Ref::from_bytes)?,
                    meaning: next.optional_id(Ref::from_bytes)?,
                    is_agreement: next.value()?,
                    is_proposal: next.value()?,
                    waiting: serde_json::from_str(&next.value::<String>()?).unwrap_or_default(),
                },
                is_branched: next.value()?,
            })
        };
        db.prepare_cached(sql)?
            .query_row(params![id.to_bytes(), label], read)
            .optional()
    }
}

/// Writes the entry's rows, links, aliases and log line.
fn store_version<'a>(
    db: &Connection,
    wiki: (&str, Space),
    stored: &'a Version,
    texts: &mut Texts<'a>,
) -> Result<()> {
    let all = (stored.entry.is_branched()).then(|| Branched::of(stored.entry.clone()));
    let default = all
        .as_ref()
        .map(|all| with_entry(stored, all.default.clone()));
    let version = default.as_ref().unwrap_or(stored);
    let earlier = Earlier::read(db, wiki.0, stored.entry.id)?;
    let before = earlier.as_ref().map(|earlier| &earlier.credit);
    let credit = Credit::of(version, before);
    // A revision never sorts before the one that it replaced, whatever its writer's clock said.
    let least_time = earlier.as_ref().map_or(0, |earlier| earlier.log_time);
    let log_time = stored.change.at.millis().max(least_time);
    if let Some(earlier) = &earlier {
        db.prepare_cached("DELETE FROM links WHERE source = ?")?
            .execute([earlier.n])?;
        if earlier.is_branched {
            let views = branches::forget(db, wiki.0, stored.entry.id)?;
            texts.extend(views.into_iter().map(|n| (n, None)));
        }
    }
    let rows = Rows {
        db,
        wiki,
        page: all.as_ref().map(Branched::page),
        log_time,
    };
    let n = rows.write(
        earlier.as_ref().map(|it| it.n),
        version,
        &credit,
        (0, false),
    )?;
    let title = match (&earlier, stored.proposed()) {
        (_, Some(proposal)) if proposal.entry.is_live() => &proposal.entry.title,
        (Some(earlier), _) if !stored.entry.is_live() => &earlier.title,
        _ => &stored.entry.title,
    };
    let line = log::append(db, wiki, stored, title, log_time)?;
    if wiki.1 == Space::Project {
        let is_agreement = credit.is_agreement || before.is_some_and(|it| it.is_agreement);
        news::append(db, line, is_agreement, &credit.news(stored, before))?;
    }
    let Some(all) = &all else {
        texts.insert(n, Some(Cow::Borrowed(&stored.entry)));
        return Ok(());
    };
    texts.insert(n, Some(Cow::Owned(all.default.clone())));
    branches::store(db, wiki, all)?;
    for view in branches::views(all) {
        let version = with_entry(stored, view.state.entry);
        let mut own = Credit::of(&version, None);
        own.editor = view.editor.unwrap_or(&credit.editor).clone();
        let n = rows.write(None, &version, &own, (view.bits, view.state.clashes))?;
        texts.insert(n, Some(Cow::Owned(version.entry)));
    }
    Ok(())
}

fn with_entry(version: &Version, entry: Entry) -> Version {
    let mut version = version.clone();
    version.entry = entry;
    version
}

/// Writes the rows of one revision.
struct Rows<'a> {
    db: &'a Connection,
    wiki: (&'a str, Space),
    /// If the entry has versions for branches, the text that its page shows.
    page: Option<&'a Entry>,
    log_time: i64,
}

impl Rows<'_> {
    /// Writes one state over the row `n`, or as a new one, and gives the row's number.
    fn write(
        &self,
        n: Option<i64>,
        version: &Version,
        credit: &Credit,
        (view, clashes): (i64, bool),
    ) -> Result<i64> {
        let (db, entry) = (self.db, &version.entry);
        let view = (self.page.map(|_| view), clashes);
        let row = |version| write_row(db, (n, view), self.wiki, version, credit, self.log_time);
        let n = match (n, self.page) {
            (None, None) => row(version)?,
            _ if entry.is_live() => row(version)?,
            (Some(n), None) => write_tombstone(db, n, version, credit, self.log_time, None)?,
            // The tombstone takes its title and name from the page.
            (_, Some(page)) => {
                let shown = with_entry(version, page.clone());
                let n = write_row(db, (n, view), self.wiki, &shown, credit, self.log_time)?;
                write_aliases(db, n, page)?;
                write_tombstone(db, n, version, credit, self.log_time, view.0)?
            }
        };
        write_links(db, n, entry)?;
        write_aliases(db, n, entry)?;
        Ok(n)
    }
}

fn write_links(db: &Connection, n: i64, entry: &Entry) -> Result<()> {
    for link in links::find(&entry.body) {
        let mut statement = db.prepare_cached("INSERT OR IGNORE INTO links VALUES(?, ?)")?;
        statement.execute(params![links::alias(&link.target), n])?;
        if let Some(target) = entry.links.get(&link.target) {
            statement.execute(params![target.to_bytes(), n])?;
        }
    }
    for mention in links::mentions(&entry.body) {
        let name = links::Mention::index_name(&mention.file);
        db.prepare_cached("INSERT OR IGNORE INTO links VALUES(?, ?)")?
            .execute(params![links::alias(&name), n])?;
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
    (n, (view, clashes)): (Option<i64>, (Option<i64>, bool)),
    (label, space): (&str, Space),
    version: &Version,
    credit: &Credit,
    log_time: i64,
) -> Result<i64> {
    let entry = &version.entry;
    let source = entry.provenance.as_ref();
    let loaded = source.filter(|source| source.loaded);
    let patterns = entry.stops();
    stops::store(db, label, entry.id, &patterns)?;
    let sql = "INSERT OR REPLACE INTO entries \
        VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)";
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
        credit.meaning.map(Ref::to_bytes),
        !version.proposals.is_empty(),
        version.is_proposal,
        view,
        clashes,
        entry.commands().join("\n"),
        Vec::from_iter(patterns.iter().map(ToString::to_string)).join("\n"),
        credit.is_agreement,
        json(&credit.waiting),
    ])
}

/// Makes a row a tombstone's, keeping what tells a person or an import which entry it was.
fn write_tombstone(
    db: &Connection,
    n: i64,
    version: &Version,
    credit: &Credit,
    log_time: i64,
    view: Option<i64>,
) -> Result<i64> {
    let entry = &version.entry;
    let sql = "UPDATE entries SET revision = ?, state = ?, key = ?, number = ?, updated = ?, project = ?, \
        successor = ?, log_time = ?, description = NULL, summary = '', kind = NULL, agent = NULL, pinned = 0, \
        unreviewed = 0, parent = NULL, conflict_of = NULL, index_title = NULL, index_line = NULL, \
        index_heading = NULL, bytes = 0, meaning = NULL, is_agreement = 0, commands = '', stops = '', \
        under_review = ?, proposed = ?, view = ?, waiting = ? WHERE n = ?";
    db.prepare_cached(sql)?.execute(params![
        version.revision.to_bytes(),
        entry.state.as_str(),
        entry.key.as_ref().map(Key::to_string),
        entry.key.as_ref().map(Key::number),
        entry.updated.millis(),
        entry.project.as_ref().map(ProjectKey::as_str),
        entry.successor.map(EntryId::to_bytes),
        log_time,
        !version.proposals.is_empty(),
        version.is_proposal,
        view,
        json(&credit.waiting),
        n
    ])?;
    Ok(n)
}
