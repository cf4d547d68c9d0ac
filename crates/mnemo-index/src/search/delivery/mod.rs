//! The passages that a chat might need at one moment, each with the features that the scorer weighs.

mod failure;
mod file;
mod filler;
mod holding;
mod offer;
mod prompt;
mod scorer;
mod subject;
mod word_hash;

use mnemo_code::{PathCounts, TouchedFile};
use rusqlite::Result;

use crate::Filter;
use crate::search::Corpus;

pub(crate) use self::file::ambiguous_anchors;
pub use self::offer::{Certainty, Offer, Offers, Weighed};
pub use self::scorer::{Features, Scorer};
pub use self::subject::Topic;

/// What has just happened in a chat.
#[derive(Clone, Copy)]
pub enum Cue<'a> {
    /// The user sent this prompt.
    Prompt(&'a str),
    /// The agent read or changed files.
    Files {
        /// The files.
        files: &'a [TouchedFile],
        /// The chat's topic.
        topic: &'a Topic,
        /// How many of the checkout's files each of the [ambiguous anchors](crate::Index::ambiguous_anchors) fits.
        counts: &'a PathCounts,
    },
    /// The code has lost these words. The entries that hold the rarest of them come whole, for the caller to read.
    Removed {
        /// The words, each with its weight.
        words: &'a [(String, f64)],
        /// How many entries are wanted.
        most: usize,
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

pub(crate) fn offers(db: &Corpus<'_>, cue: Cue<'_>, filter: &Filter) -> Result<Offers> {
    let entries = match cue {
        Cue::Prompt(text) => return prompt::offers(db, text, filter),
        Cue::Files {
            files,
            topic,
            counts,
        } => file::offers(db, files, topic, counts, filter)?,
        Cue::Removed { words, most } => holding::offers(db, words, most, filter)?,
        Cue::Failure {
            command,
            output,
            failed,
        } => failure::quoting(db, command, output, failed, filter)?,
    };
    Ok(Offers {
        entries,
        topic: Topic::default(),
    })
}
