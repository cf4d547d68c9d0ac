//! What a note is called.

use super::{Note, markdown_stem, type_prefix};
use crate::EntryType;
use crate::markdown;
use crate::text::one_line;

const TITLE_CHARS: usize = 250;

impl Note {
    /// The title: one line, never empty.
    ///
    /// A human `name` is the title, and without a name the `title` field, or the file name made into one. A slug gives
    /// way to the index's link text, unless that is a file name, and then to a leading H1.
    pub fn title(&self, index_link_text: Option<&str>) -> String {
        let line = |text: &str| Some(one_line(text, TITLE_CHARS)).filter(|line| !line.is_empty());
        let Some(name) = self.name.as_deref().and_then(line) else {
            return self
                .titled
                .as_deref()
                .and_then(line)
                .unwrap_or_else(|| make_title(&self.stem, self.entry_type));
        };
        if let Some(title) = self
            .restored
            .and(self.titled.as_deref())
            .filter(|_| is_slug(&name))
        {
            return line(title).unwrap_or(name);
        }
        if !is_slug(&name) {
            return name;
        }
        let names_file = |text: &String| {
            let stem = markdown_stem(text);
            *text == name
                || stem.unwrap_or(text) == self.stem
                || (stem.is_some() && !text.contains(' '))
        };
        let heading = self
            .body
            .lines()
            .next()
            .and_then(markdown::heading)
            .filter(|(level, _)| *level == 1);
        index_link_text
            .and_then(line)
            .filter(|text| !names_file(text))
            .or_else(|| heading.and_then(|(_, text)| line(text)))
            .unwrap_or_else(|| make_title(markdown_stem(&name).unwrap_or(&name), self.entry_type))
    }
}

/// `valve-map`, `Valve_map` and `valves` are slugs; `Valves`, `Wi-Fi`, `iOS` and `温室` are titles.
pub(super) fn is_slug(name: &str) -> bool {
    if !name
        .chars()
        .all(|letter| letter.is_alphanumeric() || "-_.".contains(letter))
    {
        return false;
    }
    let joined = match name.matches('-').count() {
        0 => name.contains(char::is_lowercase) && !name.contains(char::is_uppercase),
        1 => !name.starts_with(char::is_uppercase),
        _ => true,
    };
    joined || name.contains('_') || markdown_stem(name).is_some()
}

/// Makes a slug or file stem into a title: drops a prefix equal to the type, turns `-` and `_` into
/// spaces outside dates, and capitalises the first letter. A slug with nothing to show gives "Untitled".
pub(super) fn make_title(slug: &str, entry_type: Option<EntryType>) -> String {
    let words = |slug: &str| one_line(&spaced(slug), TITLE_CHARS);
    let title = type_prefix(slug, &['-', '_'])
        .filter(|(prefix, _)| Some(*prefix) == entry_type)
        .map(|(_, rest)| words(rest))
        .filter(|title| !title.is_empty())
        .unwrap_or_else(|| words(slug));
    let mut letters = title.chars();
    match letters.next() {
        Some(first) => first.to_uppercase().chain(letters).collect(),
        None => "Untitled".to_owned(),
    }
}

fn spaced(slug: &str) -> String {
    let mut pieces = slug
        .split('-')
        .flat_map(|piece| ["-", piece])
        .skip(1)
        .collect::<Vec<_>>();
    let digits = |piece: &str, from_end: bool| {
        let count =
            |bytes: &mut dyn Iterator<Item = u8>| bytes.take_while(u8::is_ascii_digit).count();
        if from_end {
            count(&mut piece.bytes().rev())
        } else {
            count(&mut piece.bytes())
        }
    };
    let mut at = 1;
    while at < pieces.len() {
        let day = pieces
            .get(at + 3)
            .filter(|_| pieces[at + 1].len() == 2)
            .map(|piece| digits(piece, false));
        at += match (
            digits(pieces[at - 1], true),
            digits(pieces[at + 1], false),
            day,
        ) {
            (4, 2, Some(2)) | (2, 2, Some(4)) => 4,
            (4, 2, _) => 2,
            _ => {
                pieces[at] = " ";
                2
            }
        };
    }
    pieces.concat().replace('_', " ")
}
