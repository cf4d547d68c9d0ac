//! Entries that have versions for branches.
//!
//! Checkouts on different branches share an index, so such an entry has a row for each state that a
//! checkout can give it. Each version has a bit, and a row's `view` is the sum of the bits of those
//! versions in which its checkouts differ from the default branch. Other entries have no `view`.

use mnemo_entry::{Author, BranchRef, BranchState, Branched, EntryId, ProjectKey, Space};
use rusqlite::types::Type;
use rusqlite::{Connection, Error, Result, params};

use crate::sql::{Columns, Conditions, json};
use crate::{Elsewhere, Filter, Row};

/// A view must fit into one of SQLite's integers.
const MOST_VERSIONS: usize = 60;

/// One version of an entry.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct BranchRow {
    /// The entry's space.
    pub space: Space,
    /// The entry.
    pub entry: EntryId,
    /// Where the version holds.
    pub branch: BranchRef,
}

/// An entry in the checkouts that differ from the default branch in the same way.
pub(crate) struct View<'a> {
    pub(crate) bits: i64,
    pub(crate) state: BranchState,
    /// Who wrote its last version.
    pub(crate) editor: Option<&'a Author>,
}

/// Every view but the default one. Of an entry with many versions, only those that differ in a few.
pub(crate) fn views(all: &Branched) -> Vec<View<'_>> {
    let most_differing = match all.versions.len() {
        ..=5 => 5,
        6..=16 => 2,
        _ => 1,
    };
    let numbered = || all.versions.iter().take(MOST_VERSIONS).enumerate();
    let mut sums = vec![0_i64];
    for (at, _) in numbered() {
        let open = sums.iter().filter(|sum| sum.count_ones() < most_differing);
        sums.extend(Vec::from_iter(open.map(|sum| sum | (1 << at))));
    }
    let view = |bits: i64| {
        let differing = || numbered().filter(|(at, _)| bits & (1 << at) != 0);
        let differs = |branch: &BranchRef| differing().any(|(_, it)| it.branch.id == branch.id);
        let last = differing().rfind(|(_, it)| it.branch.is_pending());
        View {
            bits,
            state: all.state_in(&|it| differs(it) == it.is_pending()),
            editor: last.map(|(_, it)| &it.change.by),
        }
    };
    sums.into_iter().skip(1).map(view).collect()
}

/// Lists the versions of an entry.
pub(crate) fn store(db: &Connection, (label, space): (&str, Space), all: &Branched) -> Result<()> {
    let entry = all.page();
    for (at, version) in all.versions.iter().take(MOST_VERSIONS).enumerate() {
        let (branch, bit) = (&version.branch, 1_i64 << at);
        let shown = if branch.is_pending() { bit } else { 0 };
        db.prepare_cached("INSERT INTO branches VALUES(?,?,?,?,?,?,?,?,?)")?
            .execute(params![
                entry.id.to_bytes(),
                label,
                space.as_str(),
                entry.project.as_ref().map(ProjectKey::as_str),
                branch.id,
                bit,
                branch.is_pending(),
                version.change.entry.is_live().then_some(shown),
                serde_json::to_string(branch).unwrap_or_default(),
            ])?;
    }
    Ok(())
}

/// Removes the versions of an entry and the rows of its views, and gives the numbers of those.
pub(crate) fn forget(db: &Connection, label: &str, id: EntryId) -> Result<Vec<i64>> {
    let entry = params![id.to_bytes(), label];
    db.prepare_cached("DELETE FROM branches WHERE id = ? AND wiki = ?")?
        .execute(entry)?;
    let sql = "DELETE FROM entries WHERE id = ? AND wiki = ? AND view > 0 RETURNING n";
    let rows: Vec<i64> = (db.prepare_cached(sql)?)
        .query_map(entry, |row| row.get(0))?
        .collect::<Result<_>>()?;
    for n in &rows {
        db.execute("DELETE FROM links WHERE source = ?", [n])?;
        db.execute("DELETE FROM aliases WHERE entry = ?", [n])?;
    }
    Ok(rows)
}

pub(crate) fn list(
    db: &Connection,
    wikis: &[String],
    project: Option<&ProjectKey>,
) -> Result<Vec<BranchRow>> {
    let within = Conditions::within(wikis, project);
    let sql = format!(
        "SELECT space, id, branch FROM branches WHERE {} ORDER BY id, bit",
        within.sql()
    );
    let read = |row: &rusqlite::Row<'_>| {
        let mut next = Columns::of(row);
        Ok(BranchRow {
            space: next.word()?,
            entry: EntryId::from_bytes(next.value()?),
            branch: parsed(&next.value::<String>()?)?,
        })
    };
    db.prepare_cached(&sql)?
        .query_map(within.values([]), read)?
        .collect()
}

fn parsed(branch: &str) -> Result<BranchRef> {
    serde_json::from_str(branch)
        .map_err(|error| Error::FromSqlConversionFailure(0, Type::Text, Box::new(error)))
}

/// Adds the condition that picks each entry's row for the filter's checkout.
pub(crate) fn pick_rows(filter: &Filter, all: &mut Conditions) {
    const OWN: &str =
        "FROM branches WHERE branches.id = entries.id AND branches.wiki = entries.wiki";
    const DIFFERS: &str = "(version IN (SELECT value FROM json_each(?)))";
    const STATES: &str = "FROM entries AS other WHERE other.id = entries.id AND other.wiki = entries.wiki \
        AND other.state = 'live'";
    if filter.differing.is_empty() && filter.elsewhere == Elsewhere::Hidden {
        return all.and("coalesce(view, 0) = 0", []);
    }
    let here = format!("(SELECT coalesce(sum(bit), 0) {OWN} AND {DIFFERS})");
    let lacking = format!("(SELECT shown {OWN} AND pending <> {DIFFERS})");
    let elsewhere = match filter.elsewhere {
        Elsewhere::Hidden => "0".to_owned(),
        Elsewhere::Entries => format!(
            "NOT EXISTS (SELECT 1 {STATES} AND other.view = {here}) \
             AND view = (SELECT min(other.view) {STATES} AND other.view IN {lacking})"
        ),
        Elsewhere::Versions => format!("view IN {lacking}"),
    };
    let sql = format!("(view IS NULL OR view = {here} OR ({elsewhere}))");
    let values = vec![json(&filter.differing); sql.matches('?').count()];
    all.and(&sql, values);
}

/// Says in each row which versions its entry has, if the filter asks about other branches.
pub(crate) fn mark<'a>(
    db: &Connection,
    filter: &Filter,
    rows: impl IntoIterator<Item = &'a mut Row>,
) -> Result<()> {
    if filter.elsewhere == Elsewhere::Hidden {
        return Ok(());
    }
    for row in rows.into_iter().filter(|row| row.view.is_some()) {
        let sql = "SELECT bit, shown, branch FROM branches WHERE id = ? AND wiki = ? ORDER BY bit";
        let mut statement = db.prepare_cached(sql)?;
        let versions = statement.query_map(params![row.id.to_bytes(), row.wiki], |it| {
            <(i64, Option<i64>, String)>::try_from(it)
        })?;
        let (mut here, mut source) = (0, None);
        for version in versions {
            let (bit, shown, branch) = version?;
            let branch = parsed(&branch)?;
            let differs = filter.differing.contains(&branch.id);
            let holds = differs == branch.is_pending();
            here += if differs { bit } else { 0 };
            if !holds && shown == row.view {
                source = Some(branch.name().to_owned());
            }
            row.branches.add(&branch, holds, shown.is_none());
        }
        row.branches.only_on = source.filter(|_| row.view != Some(here));
    }
    Ok(())
}
