//! A title for a text that was given without one.

use mnemo_entry::Entry;
use mnemo_entry::note::Note;
use mnemo_entry::text::one_line;

use crate::NewEntry;
use crate::content::public;

const MOST_CHARS: usize = 80;
/// A full stop after one of these ends no sentence.
const ABBREVIATIONS: [&str; 7] = ["e.g", "i.e", "vs", "Dr", "Mr", "Mrs", "Ms"];

impl NewEntry {
    /// Takes the title from the text: the name in its frontmatter, else its first heading or sentence.
    /// Nothing of a private passage gets into it.
    pub fn take_title_from_text(&mut self) {
        let text = public(&self.body);
        let note = Note::parse("", &text);
        let description = self.description.as_deref().map(public).unwrap_or_default();
        let lines = note.name.iter().flat_map(|name| name.lines());
        let lines = lines.chain(note.body.lines()).chain(description.lines());
        let first = line_starts(lines).next();
        self.title = first.unwrap_or_else(|| "Untitled".to_owned());
    }
}

/// The title for `entry` once its text is `text`, if its title only repeated a first sentence that is gone now.
/// Briefs show the title, so it would go on stating the old fact.
pub(crate) fn title_after_edit(entry: &Entry, text: &str) -> Option<String> {
    let (old, title) = (entry.text(), &entry.title);
    let repeats = entry.import_ref().is_none()
        && old.starts_with(title.trim_end_matches('…'))
        && line_starts(old.lines()).next().as_ref() == Some(title);
    if !repeats {
        return None;
    }
    let text = public(text);
    let is_still_there = line_starts(text.lines()).any(|start| start == *title);
    let first = line_starts(Note::parse("", &text).body.lines()).next();
    first.filter(|_| !is_still_there)
}

/// The first sentence of each line that has words.
fn line_starts<'a>(lines: impl Iterator<Item = &'a str>) -> impl Iterator<Item = String> {
    lines
        .filter(|line| line.contains(char::is_alphanumeric) && !line.starts_with("```"))
        .map(first_words)
}

fn first_words(line: &str) -> String {
    // The check then names the text as the place of a secret, and one that is allowed stays out of the title.
    let line = mnemo_screen::redact(line.trim());
    let line = line.as_ref();
    let is_number = |mark: &str| {
        mark.strip_suffix(['.', ')'])
            .is_some_and(|it| it.parse::<u8>().is_ok())
    };
    let marks = line
        .split_once(' ')
        .filter(|(mark, _)| mark.chars().all(|it| "#-*>".contains(it)) || is_number(mark));
    let line = marks.map_or(line, |(_, words)| words);
    let title = one_line(first_sentence(line), MOST_CHARS);
    // Half a word could be half a secret, which no check would know.
    match title.strip_suffix('…').and_then(|cut| cut.rsplit_once(' ')) {
        Some((words, _)) => format!("{words}…"),
        None => title,
    }
}

fn first_sentence(line: &str) -> &str {
    let is_end = |&(at, letter): &(usize, char)| {
        let (before, after) = (&line[..at], &line[at + letter.len_utf8()..]);
        let last_word = before.rsplit([' ', '(']).next().unwrap_or_default();
        let next = after.strip_prefix(' ').and_then(|it| it.chars().next());
        match letter {
            '。' => at > 0,
            // A script without capitals starts a sentence with any letter.
            '.' => {
                next.is_some_and(|it| it.is_alphabetic() && !it.is_lowercase())
                    && before.contains(char::is_alphanumeric)
                    && !ABBREVIATIONS.contains(&last_word)
            }
            _ => false,
        }
    };
    let end = line.char_indices().find(is_end);
    line[..end.map_or(line.len(), |(at, _)| at)].trim_end_matches('.')
}

#[cfg(test)]
mod tests {
    use crate::NewEntry;

    #[test]
    fn the_title_is_the_start_of_the_public_text() {
        let long = "word ".repeat(30);
        for (text, title) in [
            ("use pnpm", "use pnpm"),
            ("Use pnpm. It is quicker.", "Use pnpm"),
            ("\n## Release steps\nTag it.", "Release steps"),
            (
                "- --force is banned, e.g. In CI",
                "--force is banned, e.g. In CI",
            ),
            ("---\nname: Ports\n---\nUse 8080.", "Ports"),
            (
                "<private>The door code\nis here.</private>\nUse pnpm",
                "Use pnpm",
            ),
            ("1. Tag it\n2. Push", "Tag it"),
            ("Ask Dr. Who first. He knows.", "Ask Dr. Who first"),
            ("温室は20度。次の文。", "温室は20度"),
            ("온실은 20도다. 다음 문장.", "온실은 20도다"),
            ("```sh\nmake all\n```", "make all"),
            (&long, &format!("{}…", long[..75].trim_end())),
        ] {
            let mut new = NewEntry::new("", text);
            new.take_title_from_text();
            assert_eq!(new.title, title);
        }
    }
}
