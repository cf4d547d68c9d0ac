//! The entries that a chat should be given unasked, and the passage of each that matters.

mod failure;
mod file;
mod passage;
mod prompt;

use mnemo_code::{PathCounts, TouchedFile};
use mnemo_entry::EntryId;
use rusqlite::Result;

use super::reading::Reading;
use crate::search::Corpus;
use crate::{Filter, Row};

pub(crate) use self::file::ambiguous_anchors;
pub(crate) use self::prompt::topic;

/// What has just happened in a chat.
#[derive(Clone, Copy)]
pub enum Cue<'a> {
    /// The user sent this prompt.
    Prompt(&'a str),
    /// The agent read or changed files.
    Files {
        /// The files.
        files: &'a [TouchedFile],
        /// The chat's [topic](crate::Index::topic).
        topic: &'a str,
        /// How many of the checkout's files each of the [ambiguous anchors](crate::Index::ambiguous_anchors) fits.
        counts: &'a PathCounts,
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
            counts,
        } => file::about(db, files, topic, counts, occasion, filter)?,
        Cue::Failure {
            command,
            output,
            failed,
        } => failure::quoting(db, command, output, failed, filter)?,
    };
    found.retain(|found| !occasion.given.contains(&found.row.id));
    Ok(found)
}
