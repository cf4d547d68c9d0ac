//! The patterns of the rules about commands, filed under their programs.

use std::collections::BTreeSet;

use mnemo_entry::{CommandPattern, EntryId};
use rusqlite::{Connection, Result, params};

/// An earlier revision's patterns stay. They only make an entry a candidate, which the caller checks.
pub(crate) fn store(
    db: &Connection,
    wiki: &str,
    id: EntryId,
    patterns: &[CommandPattern],
) -> Result<()> {
    for pattern in patterns {
        db.prepare_cached("INSERT OR IGNORE INTO stops VALUES(?, ?, ?, ?)")?
            .execute(params![
                pattern.key(),
                wiki,
                pattern.to_string(),
                id.to_bytes()
            ])?;
    }
    Ok(())
}

pub(crate) fn candidates(
    db: &Connection,
    wikis: &[String],
    commands: &[Vec<String>],
) -> Result<Vec<EntryId>> {
    let keys: BTreeSet<String> = commands
        .iter()
        .flat_map(|it| CommandPattern::keys_for(it))
        .collect();
    let mut statement =
        db.prepare_cached("SELECT pattern, id FROM stops WHERE key = ? AND wiki = ?")?;
    let mut ids = Vec::new();
    for (key, wiki) in keys
        .iter()
        .flat_map(|key| wikis.iter().map(move |wiki| (key, wiki)))
    {
        let mut rows = statement.query([key, wiki])?;
        while let Some(row) = rows.next()? {
            let pattern = CommandPattern::parse(&row.get::<_, String>(0)?);
            if pattern.is_ok_and(|pattern| commands.iter().any(|it| pattern.matches(it))) {
                ids.push(EntryId::from_bytes(row.get(1)?));
            }
        }
    }
    Ok(ids)
}
