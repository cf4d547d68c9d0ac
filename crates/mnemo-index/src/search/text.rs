//! The searchable text of an entry.

use std::borrow::Cow;

use mnemo_entry::Entry;
use rusqlite::{Connection, OptionalExtension, Result, params};

/// Where in an entry a term stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Title,
    /// The description, and what the index line and the headings above the text said.
    About,
    /// The key, the name and the source file's name.
    Names,
    Body,
}

impl Field {
    /// How many occurrences in the body one here is worth.
    pub(super) fn weight(self) -> f64 {
        match self {
            Self::Title => 3.0,
            Self::About => 2.0,
            Self::Names | Self::Body => 1.0,
        }
    }
}

/// BM25's curve, from 0 to 1, for a term's weighted count in a text of `length` times the average.
pub(super) fn saturated(count: f64, length: f64) -> f64 {
    const K1: f64 = 2.0;
    const B: f64 = 0.75;
    count / (count + K1 * (1.0 - B + B * length))
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Text<'a> {
    pub(super) title: Cow<'a, str>,
    pub(super) about: String,
    pub(super) names: String,
    /// The stated globs, one a line. They are not searched.
    pub(super) paths: String,
    pub(super) body: Cow<'a, str>,
}

impl<'a> Text<'a> {
    pub(super) fn of(entry: &'a Entry) -> Self {
        let mut about = Vec::from_iter(entry.description.as_deref());
        if let Some(source) = &entry.provenance {
            for line in source
                .index_summary
                .iter()
                .chain(&source.index_title)
                .chain(&source.headings)
            {
                if *line != entry.title && Some(line) != entry.description.as_ref() {
                    about.push(line);
                }
            }
        }
        let key = entry
            .key
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default();
        let file = entry.source_file().unwrap_or_default();
        let name = if file.contains(&entry.name) {
            ""
        } else {
            &entry.name
        };
        Self {
            title: Cow::Borrowed(&entry.title),
            about: about.join("\n"),
            names: format!("{key} {file} {name}"),
            paths: entry.paths().join("\n"),
            body: Cow::Borrowed(entry.text()),
        }
    }

    pub(super) fn fields(&self) -> [(Field, &str); 4] {
        [
            (Field::Title, &self.title),
            (Field::About, &self.about),
            (Field::Names, &self.names),
            (Field::Body, &self.body),
        ]
    }

    /// The text of row `n` and its length in terms. A tombstone has none.
    pub(super) fn read(db: &Connection, n: i64) -> Result<Option<(Self, f64)>> {
        let mut statement = db.prepare_cached(
            "SELECT title, about, names, body, length, paths FROM texts WHERE n = ?",
        )?;
        let text = statement.query_row([n], |row| {
            let (title, body) = (Cow::Owned(row.get(0)?), Cow::Owned(row.get(3)?));
            Ok((
                Self {
                    title,
                    about: row.get(1)?,
                    names: row.get(2)?,
                    paths: row.get(5)?,
                    body,
                },
                row.get(4)?,
            ))
        });
        text.optional()
    }

    pub(super) fn write(&self, db: &Connection, n: i64, length: i64) -> Result<()> {
        let mut statement = db.prepare_cached("INSERT INTO texts VALUES(?, ?, ?, ?, ?, ?, ?)")?;
        statement
            .execute(params![
                n,
                length,
                &*self.title,
                self.about,
                self.names,
                self.paths,
                &*self.body
            ])
            .map(drop)
    }
}
