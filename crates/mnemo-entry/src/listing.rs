//! A `MEMORY.md` index: what it says about each file, and what it knows that no file does.

mod line;
mod mention;

use std::collections::{BTreeMap, HashSet};

use crate::markdown;
use crate::note::Note;
use crate::text::trim_blank_lines;

/// How many lines of `MEMORY.md` Claude Code loads.
pub const LOADED_LINES: usize = 200;
/// How many UTF-16 units of `MEMORY.md` Claude Code loads.
pub const LOADED_UNITS: usize = 25_000;

/// An index as Claude Code reads it, without frontmatter, comments and outer blank lines: the
/// lines that it loads into a chat, and those that it cuts off.
pub fn loaded(index_text: &str) -> (String, String) {
    let mut rest = crate::frontmatter::split(index_text).1;
    let mut text = String::with_capacity(rest.len());
    while let Some((before, (_, after))) = rest
        .split_once("<!--")
        .and_then(|(before, open)| Some((before, open.split_once("-->")?)))
    {
        text.push_str(before);
        let alone = text.is_empty() || text.ends_with('\n');
        rest = after.strip_prefix('\n').filter(|_| alone).unwrap_or(after);
    }
    text.push_str(rest);
    let text = text.trim();
    let (mut units, mut end) = (0, 0);
    for line in text.split_inclusive('\n').take(LOADED_LINES) {
        units += line.encode_utf16().count();
        if end > 0 && units - usize::from(line.ends_with('\n')) > LOADED_UNITS {
            break;
        }
        end += line.len();
    }
    (text[..end].trim_end().to_owned(), text[end..].to_owned())
}

/// What an index says about one file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Listed {
    /// The text of the link, without emphasis around it.
    pub link_text: Option<String>,
    /// The hook: what the line says about the file.
    pub summary: Option<String>,
    /// The line, or this file's part of a line that lists several. A file that is listed more than
    /// once has each of its lines here.
    pub line: String,
}

/// An index, read.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Listing {
    files: BTreeMap<String, Listed>,
    headings: BTreeMap<String, String>,
    title: Option<String>,
    knowledge: Option<String>,
}

/// What a line is to the index.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Blank,
    Comment,
    Rule,
    Heading(usize),
    TableHeader,
    /// It lists files and says nothing else.
    Listing,
    Knowledge,
}

impl Listing {
    /// Reads an index that is free of private passages. `exists` tells whether the folder has a
    /// file of that name; it is never given a path.
    pub fn parse(index_text: &str, exists: &dyn Fn(&str) -> bool) -> Self {
        let Note {
            body, description, ..
        } = Note::parse("", index_text);
        let mut lines = outline(&body);
        let mut listing = Self::default();
        let mut seen = HashSet::new();
        let mut group: Option<String> = None;
        for (line, role) in &mut lines {
            if *role == Role::Heading(1) && listing.title.is_none() {
                let title =
                    markdown::heading(line.text).map_or(line.text.trim(), |(_, title)| title);
                listing.title = (!title.is_empty()).then(|| title.to_owned());
            }
            if line.fenced || !matches!(role, Role::Knowledge | Role::Heading(_)) {
                continue;
            }
            let reading = line::read(line.text, exists);
            if *role == Role::Knowledge && !reading.says_more {
                *role = Role::Listing;
            }
            if let Role::Heading(level) = *role {
                // The title groups nothing, and a heading that lists a file is that file's alone.
                let heading =
                    markdown::heading(line.text).filter(|_| level > 1 && reading.files.is_empty());
                group = heading
                    .map(|(_, text)| crate::text::one_line(text, 120))
                    .filter(|text| !text.is_empty());
            }
            for (file, listed) in reading.files {
                if let Some(heading) = &group {
                    listing
                        .headings
                        .entry(file.clone())
                        .or_insert_with(|| heading.clone());
                }
                if seen.insert((file.clone(), listed.line.clone())) {
                    listing.add(file, listed);
                }
            }
        }
        listing.knowledge = knowledge(&lines).map(|text| match description {
            Some(description) => format!("{description}\n\n{text}"),
            None => text,
        });
        listing
    }

    fn add(&mut self, file: String, listed: Listed) {
        if let Some(first) = self.files.get_mut(&file) {
            first.link_text = first.link_text.take().or(listed.link_text);
            first.summary = first.summary.take().or(listed.summary);
            first.line.extend(["\n", &listed.line]);
        } else {
            self.files.insert(file, listed);
        }
    }

    /// What the index says about a file, if it lists it.
    pub fn get(&self, file_name: &str) -> Option<&Listed> {
        self.files.get(file_name)
    }

    /// The heading that a file is listed under.
    pub fn heading(&self, file_name: &str) -> Option<&str> {
        self.headings.get(file_name).map(String::as_str)
    }

    /// The names of the existing files that it lists, sorted.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// Its first H1.
    pub fn title(&self) -> Option<&str> {
        self.title.as_deref()
    }

    /// The lines that do more than list existing files, under their headings. `None` if there are
    /// only headings, comments, rules and table headers besides.
    pub fn knowledge(&self) -> Option<&str> {
        self.knowledge.as_deref()
    }
}

/// Gives each line its role, taking every line of content for knowledge.
fn outline(body: &str) -> Vec<(markdown::Line<'_>, Role)> {
    let last_closing = body.rfind("-->");
    let mut in_comment = false;
    let mut lines: Vec<(markdown::Line, Role)> = Vec::new();
    for line in markdown::lines(body) {
        let text = line.text.trim();
        let only = |marks: &str| text.chars().all(|mark| marks.contains(mark));
        let above = lines
            .last_mut()
            .filter(|(above, role)| *role == Role::Knowledge && !above.fenced);
        in_comment |= !line.fenced
            && text.starts_with("<!--")
            && last_closing.is_some_and(|at| at > line.start);
        let role = if in_comment {
            let after = text.split_once("-->").map(|(_, after)| after);
            in_comment = after.is_none();
            if after.is_none_or(str::is_empty) {
                Role::Comment
            } else {
                Role::Knowledge
            }
        } else if line.fenced {
            Role::Knowledge
        } else if text.is_empty() {
            Role::Blank
        } else if let Some((level, _)) = markdown::heading(line.text) {
            Role::Heading(level)
        } else if only("|-: ") && text.contains('|') && text.contains('-') {
            if let Some((_, role)) = above.filter(|(above, _)| above.text.contains('|')) {
                *role = Role::TableHeader;
            }
            Role::TableHeader
        } else if only("-*_=> ") {
            if let Some((_, role)) = above.filter(|(above, _)| only("=") && above.start == 0) {
                *role = Role::Heading(1);
            }
            Role::Rule
        } else {
            Role::Knowledge
        };
        lines.push((line, role));
    }
    lines
}

fn knowledge(lines: &[(markdown::Line, Role)]) -> Option<String> {
    // Read from the end, a heading or table header already knows whether it heads something.
    let mut kept = Vec::new();
    let (mut heads_below_level, mut table_has_rows, mut found) = (0, false, false);
    for (line, role) in lines.iter().rev() {
        let keep = match *role {
            Role::Knowledge => {
                (heads_below_level, table_has_rows, found) = (usize::MAX, true, true);
                true
            }
            Role::Heading(level) => {
                let heads = level < heads_below_level;
                heads_below_level = heads_below_level.min(level);
                table_has_rows = false;
                heads
            }
            Role::Blank => {
                table_has_rows = false;
                kept.last()
                    .is_some_and(|below: &&str| !below.trim().is_empty())
            }
            Role::TableHeader => table_has_rows,
            Role::Rule => heads_below_level > 0,
            Role::Comment => true,
            Role::Listing => false,
        };
        if keep {
            kept.push(line.text);
        }
    }
    kept.reverse();
    found.then(|| trim_blank_lines(&kept.join("\n")).to_owned())
}

#[cfg(test)]
mod tests;
