//! Listing and counting entries.

use std::collections::BTreeSet;

use mnemo_entry::Area;
use rusqlite::{Connection, Result};

use crate::sql::{Conditions, author_values, integer, is_author};
use crate::{Filter, Order, Row};

const BY_KEY: &str = "space DESC, wiki, number";
const NEWEST: &str = "updated DESC, number DESC, space DESC";

pub(crate) fn list(db: &Connection, filter: &Filter) -> Result<Vec<Row>> {
    let all = filter.conditions();
    let (order, groups) = match &filter.order {
        Order::Newest => (NEWEST, vec![all]),
        Order::Key if filter.shared_wikis.is_empty() => (BY_KEY, vec![all]),
        Order::Key => {
            let (is_shared, labels) = filter.is_shared();
            let is_own = format!("(space = 'project' AND NOT {is_shared})");
            let (mut own, mut rest) = (all.clone(), all);
            own.and(&is_own, labels.clone());
            rest.and(&format!("NOT {is_own}"), labels);
            (BY_KEY, vec![own, rest])
        }
        // Three walks along an index can each stop at the limit, where one sort reads every entry.
        Order::Brief(author) => {
            let is_editor = is_author("editor");
            let (mut pinned, mut own, mut rest) = (all.clone(), all.clone(), all);
            pinned.and("pinned", []);
            own.and(
                &format!("NOT pinned AND {is_editor}"),
                author_values(author),
            );
            rest.and(
                &format!("NOT pinned AND NOT {is_editor}"),
                author_values(author),
            );
            (NEWEST, vec![pinned, own, rest])
        }
    };
    let (mut rows, mut offset) = (Vec::new(), filter.offset);
    for group in groups {
        let room = filter.limit.unwrap_or(usize::MAX) - rows.len();
        if room == 0 {
            break;
        }
        let (columns, conditions) = (Row::COLUMNS, group.sql());
        let sql = format!(
            "SELECT {columns} FROM entries WHERE {conditions} ORDER BY {order} LIMIT ? OFFSET ?"
        );
        let mut statement = db.prepare_cached(&sql)?;
        let values = group.values([integer(room), integer(offset)]);
        for row in statement.query_map(values, |row| Row::read(row, filter))? {
            rows.push(row?);
        }
        offset = if rows.is_empty() && offset > 0 {
            offset.saturating_sub(count_where(db, &group)?)
        } else {
            0
        };
    }
    Ok(rows)
}

pub(crate) fn count(db: &Connection, filter: &Filter) -> Result<usize> {
    count_where(db, &filter.conditions())
}

pub(crate) fn areas(db: &Connection, filter: &Filter) -> Result<BTreeSet<Area>> {
    let conditions = filter.conditions();
    let sql = format!(
        "SELECT DISTINCT area FROM entries WHERE area IS NOT NULL AND {}",
        conditions.sql()
    );
    let mut statement = db.prepare_cached(&sql)?;
    let names = statement.query_map(conditions.values([]), |row| row.get::<_, String>(0))?;
    let names = names.collect::<rusqlite::Result<Vec<_>>>()?;
    Ok(names.iter().filter_map(|name| name.parse().ok()).collect())
}

fn count_where(db: &Connection, conditions: &Conditions) -> Result<usize> {
    let sql = format!("SELECT count(*) FROM entries WHERE {}", conditions.sql());
    let count: u32 = db
        .prepare_cached(&sql)?
        .query_row(conditions.values([]), |row| row.get(0))?;
    Ok(count as usize)
}
