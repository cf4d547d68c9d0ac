//! Building a `WHERE` clause, and reading typed columns.

use std::fmt::Display;
use std::str::FromStr;

use mnemo_entry::{Author, ParseError, ProjectKey, Timestamp};
use rusqlite::types::{FromSql, Type, Value};
use rusqlite::{Error, Params, Result, params_from_iter};

/// Conditions that must all hold, with the values of their `?`s.
#[derive(Debug, Clone)]
pub(crate) struct Conditions {
    sql: String,
    values: Vec<Value>,
}

impl Conditions {
    /// Rows of these wikis (of all, when there are none) that show in `project`.
    pub(crate) fn within(wikis: &[String], project: Option<&ProjectKey>) -> Self {
        let mut conditions = Self {
            sql: "1".to_owned(),
            values: Vec::new(),
        };
        if !wikis.is_empty() {
            let marks = vec!["?"; wikis.len()].join(",");
            conditions.and(&format!("wiki IN ({marks})"), wikis.iter().map(text));
        }
        conditions.given("(project IS NULL OR project = ?)", project.map(text));
        conditions
    }

    pub(crate) fn and(&mut self, sql: &str, values: impl IntoIterator<Item = Value>) {
        self.sql.push_str(" AND ");
        self.sql.push_str(sql);
        self.values.extend(values);
    }

    /// Adds a condition with one `?`, if there is a value for it.
    pub(crate) fn given(&mut self, sql: &str, value: Option<impl Into<Value>>) {
        if let Some(value) = value {
            self.and(sql, [value.into()]);
        }
    }

    pub(crate) fn sql(&self) -> &str {
        &self.sql
    }

    /// The conditions' values, then `more` for any `?` after them.
    pub(crate) fn values<const N: usize>(&self, more: [i64; N]) -> impl Params {
        params_from_iter(self.values.iter().cloned().chain(more.map(Value::Integer)))
    }
}

pub(crate) fn text(value: impl Display) -> Value {
    Value::Text(value.to_string())
}

/// [`Author::is`] in SQL, for the columns that start with `who`. It takes the [`author_values`].
pub(crate) fn is_author(who: &str) -> String {
    format!(
        "(CASE WHEN ? = '' OR {who}_email = '' THEN {who}_name = ? ELSE {who}_email = ? COLLATE NOCASE END)"
    )
}

pub(crate) fn author_values(author: &Author) -> [Value; 3] {
    [&author.email, &author.name, &author.email].map(text)
}

/// A list as one value, for `json_each`, since SQLite limits the number of `?`s.
pub(crate) fn json(list: &[impl serde::Serialize]) -> Value {
    Value::Text(serde_json::to_string(list).unwrap_or_default())
}

/// A count as SQLite takes it.
pub(crate) fn integer(count: usize) -> i64 {
    i64::try_from(count).unwrap_or(i64::MAX)
}

/// What a search for part of an author looks in. SQLite's own `lower` knows only ASCII.
pub(crate) fn folded(author: &Author) -> String {
    format!("{} <{}>", author.name, author.email).to_lowercase()
}

/// Reads a result row from left to right.
pub(crate) struct Columns<'a> {
    row: &'a rusqlite::Row<'a>,
    at: usize,
}

impl<'a> Columns<'a> {
    pub(crate) fn of(row: &'a rusqlite::Row<'a>) -> Self {
        Self { row, at: 0 }
    }

    pub(crate) fn value<T: FromSql>(&mut self) -> Result<T> {
        self.at += 1;
        self.row.get(self.at - 1)
    }

    pub(crate) fn optional_word<T: FromStr<Err = ParseError>>(&mut self) -> Result<Option<T>> {
        self.at += 1;
        let word = self
            .row
            .get_ref(self.at - 1)?
            .as_str_or_null()?
            .map(str::parse)
            .transpose();
        word.map_err(|error| {
            Error::FromSqlConversionFailure(self.at - 1, Type::Text, Box::new(error))
        })
    }

    pub(crate) fn word<T: FromStr<Err = ParseError>>(&mut self) -> Result<T> {
        let word = self.optional_word()?;
        word.ok_or_else(|| Error::InvalidColumnType(self.at - 1, String::new(), Type::Null))
    }

    pub(crate) fn optional_id<T, const N: usize>(
        &mut self,
        make: fn([u8; N]) -> T,
    ) -> Result<Option<T>> {
        Ok(self.value::<Option<[u8; N]>>()?.map(make))
    }

    pub(crate) fn time(&mut self) -> Result<Timestamp> {
        self.value().map(Timestamp::from_millis)
    }

    pub(crate) fn author(&mut self) -> Result<Author> {
        let mut author = Author::default();
        (author.name, author.email) = (self.value()?, self.value()?);
        Ok(author)
    }
}
