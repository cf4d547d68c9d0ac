//! What a note is called.

use super::{Note, markdown_stem, type_prefix};
use crate::EntryType;
use crate::text::{markdown, one_line};

const TITLE_CHARS: usize = 250;

impl Note {
    /// The title: one line, never empty.
    ///
    /// A human `name` is the title, and without a name the file name is made into one. A slug gives
    /// way to the index's link text, unless that is a file name, and then to a leading H1.
    pub fn title(&self, index_link_text: Option<&str>) -> String {
        let line = |text: &str| Some(one_line(text, TITLE_CHARS)).filter(|line| !line.is_empty());
        let Some(name) = self.name.as_deref().and_then(line) else {
            return make_title(&self.stem, self.entry_type);
        };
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
/// spaces, and capitalises the first letter. A slug with nothing to show gives "Untitled".
pub(super) fn make_title(slug: &str, entry_type: Option<EntryType>) -> String {
    let words = |slug: &str| one_line(&slug.replace(['-', '_'], " "), TITLE_CHARS);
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
