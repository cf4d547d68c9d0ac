//! Where the posting lists are stored. A segment's terms share 512 rows, since a row for each term
//! costs a seventh of an import's work.
//!
//! A row is a run of records: the term's length in one byte, the term, the list's length in two, the list.

use std::collections::BTreeMap;

use rusqlite::{Connection, OptionalExtension, Result, params};

const BUCKETS: i64 = 512;

/// The row of `term` in `segment`, by FNV-1a, which is the same in every build.
pub(super) fn bucket(segment: i64, term: &str) -> i64 {
    let mix = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    segment * BUCKETS + i64::from(term.bytes().fold(0x811c_9dc5, mix) >> 8) % BUCKETS
}

/// Calls `each` with the list of `term` in `segment`, if it has one.
pub(super) fn list_of(
    db: &Connection,
    term: &str,
    segment: i64,
    each: impl FnOnce(&[u8]),
) -> Result<()> {
    let mut statement = db.prepare_cached("SELECT lists FROM postings WHERE bucket = ?")?;
    if let Some(row) = statement.query([bucket(segment, term)])?.next()?
        && let Some((_, list)) =
            records(row.get_ref(0)?.as_blob()?).find(|(known, _)| *known == term.as_bytes())
    {
        each(list);
    }
    Ok(())
}

/// Lets `change` edit the list of each of `terms`, which share the row `bucket`.
pub(super) fn rewrite<'a, T>(
    db: &Connection,
    bucket: i64,
    terms: impl Iterator<Item = (&'a str, T)>,
    change: impl Fn(T, &mut Vec<u8>),
) -> Result<()> {
    let old: Vec<u8> = db
        .prepare_cached("SELECT lists FROM postings WHERE bucket = ?")?
        .query_row([bucket], |row| row.get(0))
        .optional()?
        .unwrap_or_default();
    let mut kept: BTreeMap<&[u8], &[u8]> = records(&old).collect();
    let (mut new, mut list) = (Vec::with_capacity(old.len() + 1024), Vec::new());
    for (term, how) in terms {
        list.clear();
        list.extend_from_slice(kept.remove(term.as_bytes()).unwrap_or_default());
        change(how, &mut list);
        push_record(&mut new, term.as_bytes(), &list);
    }
    for (term, list) in kept {
        push_record(&mut new, term, list);
    }
    db.prepare_cached("INSERT OR REPLACE INTO postings VALUES(?, ?)")?
        .execute(params![bucket, new])
        .map(drop)
}

fn records(mut bytes: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    std::iter::from_fn(move || {
        let length = *bytes.split_off_first()?;
        let term = bytes.split_off(..usize::from(length))?;
        let length = u16::from_le_bytes(bytes.split_off(..2)?.try_into().ok()?);
        Some((term, bytes.split_off(..usize::from(length))?))
    })
}

/// A term has 255 bytes at most, and a list two for each row of its segment.
fn push_record(bytes: &mut Vec<u8>, term: &[u8], list: &[u8]) {
    if let (Ok(term_length), Ok(list_length @ 1..)) =
        (u8::try_from(term.len()), u16::try_from(list.len()))
    {
        bytes.push(term_length);
        bytes.extend_from_slice(term);
        bytes.extend(list_length.to_le_bytes());
        bytes.extend_from_slice(list);
    }
}
