//! The entries that a chat should be given unasked, and the passage of each that matters.

mod failure;
mod file;
mod passage;
mod prompt;

use mnemo_entry::EntryId;
use rusqlite::Result;

use super::reading::Reading;
use crate::search::Corpus;
use crate::{Filter, Hit, Row};

pub use self::file::TouchedFile;
pub(crate) use self::prompt::topic;

/// What has just happened in a chat.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Cue<'a> {
    /// The user sent this prompt.
    Prompt(&'a str),
    /// The agent read or changed files.
    Files {
        /// The files.
        files: &'a [TouchedFile],
        /// The chat's [topic](crate::Index::topic).
        topic: &'a str,
        /// In how many of the checkout's paths a text stands. Each path is
        /// [comparable](super::comparable_path), with a slash before it and a line end behind.
        paths_with: &'a dyn Fn(&str) -> usize,
    },
    /// A command reported an error.
    Failure {
        /// The command.
        command: &'a str,
        /// What it printed.
        output: &'a str,
        /// Whether its exit code said so too.
        failed: bool,
    },
}

/// A cue, and what the chat has had already.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Occasion<'a> {
    /// What happened.
    pub cue: Cue<'a>,
    /// These entries keep their rank, so that a weaker one does not move up, and are left out.
    pub given: &'a [EntryId],
    /// How many entries the chat got since its last prompt. Each makes the next one's bar higher.
    pub lately: usize,
}

impl<'a> Occasion<'a> {
    /// A cue in a chat that has had nothing.
    pub fn new(cue: Cue<'a>) -> Self {
        Self {
            cue,
            given: &[],
            lately: 0,
        }
    }
}

/// An entry to give to a chat.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Reminder {
    /// The entry.
    pub row: Row,
    /// Its text if that is short, else the passage that the cue is about.
    pub passage: String,
    /// For a file's entry, that file.
    pub file: Option<String>,
}

impl Reminder {
    fn new(row: Row, reading: &Reading<'_>, mentions: &[usize]) -> Self {
        let passage = passage::around(&reading.text().body, reading.focus(mentions));
        Self {
            row,
            passage,
            file: None,
        }
    }
}

pub(crate) fn remind(
    db: &Corpus<'_>,
    occasion: &Occasion<'_>,
    filter: &Filter,
) -> Result<Vec<Reminder>> {
    let mut found = match occasion.cue {
        Cue::Prompt(text) => prompt::matches(db, text, filter, |found| {
            Reminder::new(found.row, &found.reading, &[])
        })?,
        Cue::Files {
            files,
            topic,
            paths_with,
        } => file::about(db, files, topic, paths_with, occasion, filter)?,
        Cue::Failure {
            command,
            output,
            failed,
        } => failure::quoting(db, command, output, failed, filter)?,
    };
    found.retain(|found| !occasion.given.contains(&found.row.id));
    Ok(found)
}

pub(crate) fn recall(db: &Corpus<'_>, prompt: &str, filter: &Filter) -> Result<Vec<Hit>> {
    let hits = prompt::matches(db, prompt, filter, |found| found.into_hit())?;
    let hits = hits.into_iter().skip(filter.offset);
    Ok(hits.take(filter.limit.unwrap_or(usize::MAX)).collect())
}
