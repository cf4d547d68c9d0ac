//! What a page gains for the host's readers, and loses again when mnemo reads it.
//!
//! Each addition is followed by a hidden comment that holds the text it replaced, its own length
//! and its hash: `[valves](valves)<!--mnemo:{{valves}} 16.3fa9c41b -->`. Reading puts the old text
//! back only if the addition is untouched. What a person changed stays as they typed it.

use std::collections::{HashMap, HashSet};
use std::fmt::Write as _;

use mnemo_entry::links::{self, Link, Style};
use mnemo_entry::{Entry, EntryId, note, page, portable_name};

use crate::catalog::digest;
use crate::history::MOST_FILE_BYTES;
use crate::page_names;
use crate::url::decoded;

const OPEN: &str = "<!--mnemo:";
/// How [`OPEN`] is written where it is an entry's own text.
const LITERAL: &str = "<!--mnemo::";
const CLOSE: &str = " -->";

/// The live entries, and what each must point its readers to.
pub(crate) struct Site<'a> {
    pub(crate) entries: &'a [&'a Entry],
    by_id: HashMap<EntryId, &'a Entry>,
    names: HashSet<String>,
    successors: HashMap<EntryId, EntryId>,
    sections: HashMap<EntryId, Vec<&'a Entry>>,
    rivals: HashMap<EntryId, Vec<&'a Entry>>,
}

impl<'a> Site<'a> {
    pub(crate) fn new(entries: &'a [&'a Entry], tombstones: &[&Entry]) -> Self {
        let mut site = Self {
            entries,
            by_id: entries.iter().map(|entry| (entry.id, *entry)).collect(),
            names: (entries.iter())
                .map(|entry| portable_name(&entry.name).to_lowercase())
                .collect(),
            successors: (tombstones.iter())
                .filter_map(|gone| Some((gone.id, gone.successor?)))
                .collect(),
            sections: HashMap::new(),
            rivals: HashMap::new(),
        };
        for entry in entries {
            match (entry.conflict_of, entry.parent) {
                (Some(other), _) => site.rivals.entry(other).or_default().push(entry),
                (None, Some(page)) => site.sections.entry(page).or_default().push(entry),
                (None, None) => {}
            }
        }
        site
    }

    pub(crate) fn get(&self, id: Option<EntryId>) -> Option<&'a Entry> {
        self.by_id.get(&id?).copied()
    }

    /// The file that is published for `entry`.
    pub(crate) fn page(&self, entry: &Entry, hides_fields: bool) -> String {
        let mut fields = entry.clone();
        fields.body.clear();
        let (fields, mut text) = (page::render(&fields), String::new());
        if hides_fields {
            // Nothing is shown in their place, and every version reads them back.
            push_addition(&mut text, "", fields.trim_end());
            text.push('\n');
        } else {
            text = literal(&fields);
        }
        let add_line = |text: &mut String, line: &str| {
            text.push('\n');
            push_addition(text, line, "");
            text.push('\n');
        };
        // Most hosts head a page with its file's name.
        if portable_name(&entry.title) != entry.name && !entry.body.starts_with("# ") {
            // On the heading's own line, the comment would show in Gitea's table of contents.
            add_line(&mut text, &format!("# {}\n", escaped(&entry.title)));
        }
        if let Some(flag) = self.conflict(entry) {
            add_line(&mut text, &flag);
        }
        if !entry.body.is_empty() {
            text.push('\n');
            self.push_body(&mut text, entry, push_addition);
            text.push('\n');
        }
        if let Some(page) = self.get(entry.parent) {
            add_line(&mut text, &format!("*A section of {}.*", link(page)));
        }
        if let Some(sections) = self.sections.get(&entry.id) {
            add_line(&mut text, &format!("**Sections:** {}", link_list(sections)));
        }
        if text.len() > MOST_FILE_BYTES {
            return literal(&page::render(entry));
        }
        text
    }

    /// The body with working links, for a page that is never read back.
    pub(crate) fn shown_body(&self, entry: &Entry) -> String {
        let mut text = String::new();
        self.push_body(&mut text, entry, |text, shown, _| text.push_str(shown));
        text
    }

    /// The warning that an entry has two versions.
    pub(crate) fn conflict(&self, entry: &Entry) -> Option<String> {
        let (what, others) = match self.get(entry.conflict_of) {
            Some(other) => ("This is another version of", link(other)),
            None => ("See also", link_list(self.rivals.get(&entry.id)?)),
        };
        Some(format!(
            "> **Conflict:** two edits could not be merged, and both are kept until someone picks one. {what} {others}."
        ))
    }

    /// A link that works on the host, or plain words where it has no page to lead to.
    fn shown_link(&self, entry: &Entry, link: &Link, written: &str) -> Option<String> {
        let tied = entry.links.get(&link.target);
        let chain = std::iter::successors(tied, |id| self.successors.get(id));
        if let Some(target) =
            (chain.take(self.successors.len() + 1)).find_map(|id| self.get(Some(*id)))
        {
            return Some(host_link(link, written, &target.name));
        }
        let name = portable_name(&link.target).to_lowercase();
        let is_dead = link.style == Style::Wiki
            && !self.names.contains(&name)
            && !page_names::is_generated(&name);
        is_dead.then(|| escaped(link.label.as_deref().unwrap_or(&link.target)))
    }

    fn push_body(&self, text: &mut String, entry: &Entry, add: fn(&mut String, &str, &str)) {
        let (body, mut done) = (entry.body.as_str(), 0);
        for found in links::find(body) {
            if let Some(before) = body.get(done..found.range.start)
                && let Some(written) = body.get(found.range.clone())
                && !written.contains(OPEN)
                && let Some(shown) = self.shown_link(entry, &found, written)
            {
                text.push_str(&literal(before));
                add(text, &shown, written);
                done = found.range.end;
            }
        }
        text.push_str(&literal(body.get(done..).unwrap_or_default()));
    }
}

fn host_link(link: &Link, written: &str, name: &str) -> String {
    let (label, target) = match link.style {
        Style::Wiki => (
            escaped(link.label.as_deref().unwrap_or(&link.target)),
            written.split('|').next(),
        ),
        _ => (
            link.label.clone().unwrap_or_else(|| escaped(name)),
            written.rsplit("](").next(),
        ),
    };
    let anchor = target
        .filter(|_| !link.target.contains('#'))
        .and_then(|target| target.split_once('#'))
        .map(|(_, anchor)| {
            let anchor = anchor.split([']', ')', '>', '"', '\\']).next();
            let words = anchor.unwrap_or_default().trim().to_lowercase();
            format!("#{}", address(&words.replace(' ', "-")))
        });
    format!("[{label}]({}{})", address(name), anchor.unwrap_or_default())
}

fn push_addition(text: &mut String, shown: &str, replaced: &str) {
    text.extend([shown, OPEN]);
    let mut previous = ' ';
    for letter in replaced.chars() {
        // Brackets are disguised because some hosts expand `[[x]]` even in a comment.
        match letter {
            '[' => text.push('{'),
            ']' => text.push('}'),
            '-' if previous != '-' => text.push('-'),
            _ if letter.is_alphanumeric() || "._()#/".contains(letter) => text.push(letter),
            _ => push_percent(text, letter),
        }
        previous = letter;
    }
    let hash = digest(shown.as_bytes());
    let _ = write!(text, " {}.{hash:.8}{CLOSE}", shown.len());
}

/// A published page as it was before [`Site::page`] added to it.
pub(crate) fn without_additions(page: &str) -> String {
    let mut pieces = page.split(OPEN);
    let mut before = pieces.next().unwrap_or_default();
    let mut text = String::with_capacity(page.len());
    text.push_str(before);
    for piece in pieces {
        let Some((replaced, length, hash, rest)) = comment(piece) else {
            before = piece.strip_prefix(':').unwrap_or(piece);
            text.extend([OPEN, before]);
            continue;
        };
        let shown = before
            .len()
            .checked_sub(length)
            .and_then(|at| before.get(at..));
        if shown.is_some_and(|shown| digest(shown.as_bytes()).starts_with(hash)) {
            text.truncate(text.len() - length);
            text.push_str(&decoded(&replaced.replace('{', "[").replace('}', "]")));
            if replaced.is_empty() && rest.starts_with('\n') && text.ends_with("\n\n") {
                text.truncate(text.len() - 2);
            }
        }
        text.push_str(rest);
        before = rest;
    }
    text
}

/// The replaced text, the addition's length and hash, and what follows the comment.
fn comment(piece: &str) -> Option<(&str, usize, &str, &str)> {
    let (inside, rest) = piece.split_once(CLOSE)?;
    let (replaced, seal) = inside.split_once(' ')?;
    let (length, hash) = seal.split_once('.')?;
    let is_ours = !replaced.starts_with(':') && !replaced.contains('\n') && hash.len() == 8;
    is_ours.then_some((replaced, length.parse().ok()?, hash, rest))
}

pub(crate) fn literal(text: &str) -> String {
    text.replace(OPEN, LITERAL)
}

/// A link to the entry's page, under its title.
pub(crate) fn link(entry: &Entry) -> String {
    format!("[{}]({})", escaped(&entry.title), address(&entry.name))
}

fn link_list(entries: &[&Entry]) -> String {
    let links: Vec<String> = entries.iter().map(|entry| link(entry)).collect();
    links.join(" · ")
}

/// One line of text that Markdown shows as it is.
pub(crate) fn escaped(line: &str) -> String {
    let mut text = String::with_capacity(line.len());
    for letter in line.chars() {
        match letter {
            '<' => text.push_str("&lt;"),
            // Some hosts read `\[` as the start of a formula.
            '[' => text.push_str("&#91;"),
            ']' => text.push_str("&#93;"),
            '\\' | '`' | '*' | '_' | '#' | '|' | '~' | '&' | '$' => text.extend(['\\', letter]),
            _ => text.push(letter),
        }
    }
    text
}

/// The name of the page at `path`. Gitea saves letters outside ASCII percent-encoded.
pub(crate) fn page_name(path: &str) -> Option<String> {
    let stem = note::markdown_stem(path)?;
    let plain = decoded(stem);
    let is_word = |letter: char| letter.is_alphanumeric() || "-_".contains(letter);
    let was_encoded = !plain.is_ascii() && plain.chars().all(is_word);
    Some(if was_encoded { plain } else { stem.to_owned() })
}

/// A page's name as a link's destination. Gitea's file names are percent-encoded already.
pub(crate) fn address(name: &str) -> String {
    let mut text = String::with_capacity(name.len());
    for letter in name.chars() {
        if letter.is_alphanumeric() || "-_./%+".contains(letter) {
            text.push(letter);
        } else {
            push_percent(&mut text, letter);
        }
    }
    text
}

fn push_percent(text: &mut String, letter: char) {
    for byte in letter.encode_utf8(&mut [0; 4]).bytes() {
        let _ = write!(text, "%{byte:02X}");
    }
}
