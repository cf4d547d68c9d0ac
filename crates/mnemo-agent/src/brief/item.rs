//! One thing that a brief can show, at each of its lengths.

use std::cell::OnceCell;

use mnemo_entry::{EntryId, note, text};
use mnemo_index::Row;

use crate::frame::{defuse, flags, units};

const SHORT_CHARS: usize = 70;
const TITLE_CHARS: usize = 100;
/// The most that an entry's line, and its quoted body, may each take.
pub(super) const LONG_CHARS: usize = 1500;

/// The sections of a brief, in their order.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Section {
    OwnMemory,
    Agreements,
    User,
    /// A text that is quoted line by line, under this heading.
    Text(String),
    Desk,
    Area,
    Project,
}

/// Who gets room first when not everything fits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Claim {
    /// Pinned, or written since the import. A full old index must not crowd out a new correction.
    Fresh,
    /// `MEMORY.md` listed it for every chat.
    Loaded,
    /// Among the newest of its sort, so that no section and no teammate is left out altogether.
    Recent,
    Rest,
    /// What the user's `MEMORY.md` said beside listing files. It is often a diary.
    Prose,
    /// The same of a teammate's.
    OthersProse,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Length {
    Dropped,
    Title,
    Short,
    Summary,
    Body,
}

pub(super) struct Item {
    pub(super) section: Section,
    pub(super) claim: Claim,
    pub(super) length: Length,
    /// The entry, or for a line of quoted text the entry that it starts.
    pub(super) row: Option<Row>,
    own: bool,
    quoted: Option<(String, usize)>,
    /// An entry's line at `Title`, `Short` and `Summary`, with its cost. Most of a large wiki's are never asked for.
    lines: [OnceCell<(String, usize)>; 3],
    /// The text at `Body`, once it was asked for.
    body: Option<(String, usize)>,
    is_body_cut: bool,
}

fn costed(text: &str) -> (String, usize) {
    let text = defuse(text);
    let cost = units(&text) + 1;
    (text, cost)
}

fn line(row: &Row, own: bool, length: Length) -> String {
    let key = row
        .key
        .as_ref()
        .map(ToString::to_string)
        .unwrap_or_default();
    let by = if own {
        String::new()
    } else {
        crate::frame::credit(row)
    };
    let marks = format!(
        "{}{by}{}",
        if row.pinned { ", pinned" } else { "" },
        flags(row)
    );
    let start = marks
        .strip_prefix(", ")
        .map_or_else(|| format!("- {key}"), |marks| format!("- {key} [{marks}]"));
    // The link text is what the user's earlier chats knew the entry by.
    let listed = row
        .index_title
        .as_deref()
        .filter(|title| own && row.loaded.is_some() && note::markdown_stem(title).is_none());
    let (title_chars, summary_chars) = match length {
        Length::Dropped | Length::Title => (TITLE_CHARS, None),
        Length::Short => (TITLE_CHARS, Some(SHORT_CHARS)),
        Length::Summary | Length::Body => (3 * TITLE_CHARS, Some(LONG_CHARS)),
    };
    let title = text::one_line(listed.unwrap_or(&row.title), title_chars);
    let summary = summary_chars.map(|most| text::one_line(&row.summary, most));
    match summary.filter(|summary| !summary.is_empty() && row.summary != title) {
        None => format!("{start} {title}"),
        Some(summary) if summary.contains(&format!("[{title}]")) => format!("{start} {summary}"),
        Some(summary) => format!("{start} {title} — {summary}"),
    }
}

impl Item {
    pub(super) fn entry(row: Row, own: bool, section: Section, claim: Claim) -> Self {
        Self {
            section,
            claim,
            length: Length::Dropped,
            row: Some(row),
            own,
            quoted: None,
            lines: Default::default(),
            body: None,
            is_body_cut: false,
        }
    }

    /// One line of a quoted text. The mark in front keeps it from passing for a heading or an entry.
    pub(super) fn quoted(line: &str, row: Option<Row>, section: Section, claim: Claim) -> Self {
        Self {
            section,
            claim,
            length: Length::Dropped,
            row,
            own: false,
            quoted: Some(costed(&format!(">{line}"))),
            lines: Default::default(),
            body: None,
            is_body_cut: false,
        }
    }

    pub(super) fn is_quoted(&self) -> bool {
        self.quoted.is_some()
    }

    pub(super) fn is_shown_entry(&self) -> bool {
        self.row.is_some() && self.length != Length::Dropped
    }

    /// Whether a chat needs the text itself and not only a pointer to it.
    pub(super) fn wants_body(&self) -> bool {
        let leads = matches!(
            self.section,
            Section::OwnMemory | Section::Agreements | Section::User
        );
        !self.is_quoted() && self.row.as_ref().is_some_and(|row| leads || row.pinned)
    }

    pub(super) fn is_pinned(&self) -> bool {
        self.row.as_ref().is_some_and(|row| row.pinned)
    }

    /// Its entry, if all of that one's text is shown.
    pub(super) fn whole_entry(&self) -> Option<EntryId> {
        self.row
            .as_ref()
            .filter(|_| self.length == Length::Body && !self.is_body_cut)
            .map(|row| row.id)
    }

    pub(super) fn has_body(&self) -> bool {
        self.body.is_some()
    }

    pub(super) fn set_body(&mut self, body: &str) {
        let mut cut = body
            .char_indices()
            .nth(LONG_CHARS)
            .map_or(body, |(end, _)| &body[..end])
            .to_owned();
        if cut.len() < body.len() {
            cut.push('…');
        }
        let lines: Vec<&str> = cut
            .lines()
            .filter(|line| !line.trim().is_empty())
            .take(40)
            .collect();
        self.is_body_cut = cut != body || cut.lines().count() > 40;
        // A summary that is only the body's first line need not stand twice.
        let repeats = self
            .row
            .as_ref()
            .is_some_and(|row| lines.iter().any(|line| line.trim() == row.summary));
        let (head, _) = self.at(if repeats {
            Length::Title
        } else {
            Length::Summary
        });
        self.body = Some(costed(
            &lines
                .iter()
                .fold(head.to_owned(), |text, line| text + "\n  >" + line),
        ));
    }

    fn at(&self, length: Length) -> (&str, usize) {
        let made = |row: &Row| costed(&line(row, self.own, length));
        let (text, cost) = match (length, &self.quoted, &self.body, &self.row) {
            (Length::Dropped, ..) | (_, None, _, None) => return ("", 0),
            (_, Some(quoted), ..) => quoted,
            (Length::Body, _, Some(body), _) => body,
            (Length::Title, .., Some(row)) => self.lines[0].get_or_init(|| made(row)),
            (Length::Short, .., Some(row)) => self.lines[1].get_or_init(|| made(row)),
            (.., Some(row)) => self.lines[2].get_or_init(|| made(row)),
        };
        (text, *cost)
    }

    pub(super) fn cost(&self, length: Length) -> usize {
        self.at(length).1
    }

    pub(super) fn text(&self) -> &str {
        self.at(self.length).0
    }
}
