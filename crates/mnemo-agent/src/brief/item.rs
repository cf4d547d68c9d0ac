//! One thing that a brief can show, at each of its lengths.

use std::cell::OnceCell;

use mnemo_entry::{EntryType, ProjectKey, Space, note, text};
use mnemo_index::Row;
use serde::{Deserialize, Serialize};

use crate::frame::{defuse, flags, units};

const SHORT_CHARS: usize = 70;
const TITLE_CHARS: usize = 100;
/// The most that an entry's line, and its quoted body, may each take.
const LONG_CHARS: usize = 1500;
const BODY_LINES: usize = 40;
/// An imported text that is longer waits for the moment that needs it, as it did behind `MEMORY.md`.
const IMPORTED_BODY_CHARS: usize = 200;
const QUOTED_LINE_CHARS: usize = 1000;

/// How much of an entry a brief has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Extent {
    /// All of its text.
    Whole,
    /// Its title, with a summary or the start of its text.
    Cut,
    /// Only its title.
    Title,
    /// Nothing.
    Absent,
}

/// The sections of a brief, in their order.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Section {
    OwnMemory,
    Agreements,
    SharedAgreements(ProjectKey),
    User,
    /// A text that is quoted line by line, under this heading.
    Text(String),
    Desk,
    Area,
    Project,
    Shared(ProjectKey),
}

impl Section {
    pub(super) fn has_agreements(&self) -> bool {
        matches!(self, Self::Agreements | Self::SharedAgreements(_))
    }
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
    /// From a shared wiki.
    Shared,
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
    /// Whether its row's disputes have been looked for.
    is_marked: bool,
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
    match summary.filter(|summary| {
        !summary.is_empty() && row.summary.trim_end_matches('.') != title.trim_end_matches('.')
    }) {
        None => format!("{start} {title}"),
        Some(summary) if summary.contains(&format!("[{title}]")) => format!("{start} {summary}"),
        Some(summary) => format!("{start} {title} — {summary}"),
    }
}

/// The quoted lines under an entry's own, and whether they were cut.
fn body_lines(body: &str) -> (String, bool) {
    let end = body.char_indices().nth(LONG_CHARS);
    let start = end.map_or(body, |(end, _)| &body[..end]);
    let mut lines = start.lines().filter(|line| !line.trim().is_empty());
    let shown = lines.by_ref().take(BODY_LINES);
    let mut quoted = shown.fold(String::new(), |text, line| text + "\n  >" + line);
    let is_cut = end.is_some() || lines.next().is_some();
    quoted.extend(is_cut.then_some('…'));
    (quoted, is_cut)
}

impl Item {
    pub(super) fn entry(row: Row, own: bool, claim: Claim) -> Self {
        Self {
            section: section_of(&row),
            claim,
            length: Length::Dropped,
            row: Some(row),
            own,
            quoted: None,
            lines: Default::default(),
            body: None,
            is_body_cut: false,
            is_marked: false,
        }
    }

    /// One line of a quoted text. The mark in front keeps it from passing for a heading or an entry.
    fn quoted(line: &str, row: Option<Row>, section: Section, claim: Claim) -> Self {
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
            is_marked: false,
        }
    }

    pub(super) fn is_quoted(&self) -> bool {
        self.quoted.is_some()
    }

    /// Whether a chat needs the text itself and not only a pointer to it.
    pub(super) fn wants_body(&self) -> bool {
        let leads = self.section.has_agreements()
            || matches!(self.section, Section::OwnMemory | Section::User);
        !self.is_quoted() && self.row.as_ref().is_some_and(|row| leads || row.pinned)
    }

    pub(super) fn is_pinned(&self) -> bool {
        self.row.as_ref().is_some_and(|row| row.pinned)
    }

    /// The heading that the user's `MEMORY.md` listed it under.
    pub(super) fn group(&self) -> Option<&str> {
        let row = self.row.as_ref().filter(|_| !self.is_quoted())?;
        row.index_heading.as_deref()
    }

    /// Whether it is a line of the user's `MEMORY.md` that is indented like the rest of a list item.
    pub(super) fn continues_a_line(&self) -> bool {
        let quoted = self.quoted.as_ref().filter(|_| self.claim == Claim::Prose);
        let rest = quoted.and_then(|(line, _)| line.strip_prefix(">  "));
        rest.is_some_and(|rest| rest.starts_with(char::is_alphabetic))
    }

    pub(super) fn extent(&self) -> Extent {
        match self.length {
            Length::Dropped => Extent::Absent,
            _ if self.is_quoted() => Extent::Cut,
            Length::Body if !self.is_body_cut => Extent::Whole,
            _ if self.text() == self.at(Length::Title).0 => Extent::Title,
            _ => Extent::Cut,
        }
    }

    pub(super) fn has_body(&self) -> bool {
        self.body.is_some()
    }

    pub(super) fn set_body(&mut self, body: &str) {
        let is_imported = |row: &Row| self.own && row.import_ref.is_some();
        let waits = self.claim != Claim::Fresh
            && self.row.as_ref().is_some_and(is_imported)
            && body.chars().nth(IMPORTED_BODY_CHARS).is_some();
        let is_title = |row: &Row| {
            row.title == body.trim().trim_end_matches('.') && row.title.len() <= TITLE_CHARS
        };
        let (lines, is_cut) = if waits || self.row.as_ref().is_some_and(is_title) {
            (String::new(), waits)
        } else {
            body_lines(body)
        };
        // A summary that is only the body's opening need not stand twice.
        let repeats = |row: &Row| !waits && text::one_line(body, LONG_CHARS).contains(&row.summary);
        let (head, _) = self.at(if self.row.as_ref().is_some_and(repeats) {
            Length::Title
        } else {
            Length::Summary
        });
        self.body = Some(costed(&format!("{head}{lines}")));
        self.is_body_cut = is_cut;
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

/// Lets `mark` fill in the disputes of the entries that have newly got a line, and gives whether it found any.
pub(super) fn mark_shown(items: &mut [Item], mark: impl FnOnce(Vec<&mut Row>)) -> bool {
    let is_due =
        |item: &&mut Item| item.length != Length::Dropped && !item.is_marked && !item.is_quoted();
    let mut due = Vec::from_iter(items.iter_mut().filter(is_due));
    mark(
        due.iter_mut()
            .filter_map(|item| item.row.as_mut())
            .collect(),
    );
    let mut has_found = false;
    for item in due {
        item.is_marked = true;
        if item
            .row
            .as_ref()
            .is_some_and(|row| !row.disputes.is_empty())
        {
            (item.lines, item.body, has_found) = (Default::default(), None, true);
        }
    }
    has_found
}

pub(super) fn section_of(row: &Row) -> Section {
    if let Some(key) = row.shared.clone() {
        return match row.entry_type {
            Some(EntryType::Feedback) => Section::SharedAgreements(key),
            _ => Section::Shared(key),
        };
    }
    match (row.entry_type, row.space) {
        _ if row.agent.is_some() => Section::OwnMemory,
        (Some(EntryType::Feedback), _) => Section::Agreements,
        (Some(EntryType::User), _) => Section::User,
        (_, Space::Personal) => Section::Desk,
        _ if row.area.is_some() => Section::Area,
        _ => Section::Project,
    }
}

/// An item for each line of a text. The first stands for the entry `row`.
pub(super) fn quote<'a>(
    lines: impl Iterator<Item = &'a str>,
    mut row: Option<Row>,
    section: &Section,
    claim: Claim,
) -> Vec<Item> {
    let mut items = Vec::new();
    for mut line in lines.filter(|line| !line.trim().is_empty()) {
        while !line.is_empty() {
            let limit = line
                .char_indices()
                .nth(QUOTED_LINE_CHARS)
                .map(|(end, _)| end);
            let (piece, rest) = line.split_at(limit.map_or(line.len(), |end| {
                line[..end].rfind(' ').map_or(end, |space| space + 1)
            }));
            items.push(Item::quoted(piece, row.take(), section.clone(), claim));
            line = rest;
        }
    }
    items
}
