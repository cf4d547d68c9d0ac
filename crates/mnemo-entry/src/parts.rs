//! Cutting a long text into parts, and a body into its sections.

use std::ops::Range;

use crate::markdown;
use crate::text::one_line;

/// The most bytes of a file that go into one entry.
pub const PART_BYTES: usize = 45_000;

/// Every section repeats the headings above it, so their length has to be bounded.
const HEADING_CHARS: usize = 200;

/// Cuts `text` at line ends into parts of at most `max` bytes, which join back to it.
///
/// A longer line is cut between characters, and a character is never cut, however small `max` is.
/// There is always at least one part.
pub fn split(text: &str, max: usize) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut rest = text;
    while rest.len() > max {
        let window = &rest[..rest.floor_char_boundary(max)];
        let end = window.rfind('\n').map_or(window.len(), |at| at + 1);
        let (part, after) = rest.split_at(end.max(rest.ceil_char_boundary(1)));
        parts.push(part);
        rest = after;
    }
    if !rest.is_empty() || parts.is_empty() {
        parts.push(rest);
    }
    parts
}

/// A heading and the text up to the next heading of any level.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Section {
    /// The headings that it stands under, its own last. Empty for text before the first heading.
    pub path: Vec<String>,
    /// Its bytes in the body, from the start of the heading's line.
    pub range: Range<usize>,
}

/// The sections of `body`, by ATX headings outside code fences. Together they cover all of it.
pub fn sections(body: &str) -> Vec<Section> {
    cut(body, false)
}

/// Like [`sections`], but a line that is underlined with `===` or `---` is a heading too.
pub fn sections_with_underlined(body: &str) -> Vec<Section> {
    cut(body, true)
}

/// The level of the heading that `line` is, if it stands alone above an underline.
fn underlined(above: Option<&markdown::Line<'_>>, line: &str, below: &str) -> Option<usize> {
    let is_alone = above.is_none_or(|above| {
        above.text.trim().is_empty() || markdown::heading(above.text).is_some()
    });
    let is_words = line.contains(char::is_alphanumeric)
        && !line.starts_with([' ', '\t', '>', '|', '<'])
        && markdown::after_bullet(line).is_none();
    let below = below.trim();
    let level = ['=', '-']
        .iter()
        .position(|mark| below.len() > 1 && below.chars().all(|it| it == *mark))?;
    (is_alone && is_words).then_some(level + 1)
}

fn cut(body: &str, with_underlined: bool) -> Vec<Section> {
    let mut sections = Vec::new();
    let mut above: Vec<(usize, String)> = Vec::new();
    let mut start = 0;
    let mut close = |above: &[(usize, String)], end: usize| {
        if start < end {
            let path = above.iter().map(|(_, title)| title.clone()).collect();
            sections.push(Section {
                path,
                range: start..end,
            });
        }
        start = end;
    };
    let lines: Vec<_> = markdown::lines(body).collect();
    for (at, line) in lines.iter().enumerate().filter(|(_, line)| !line.fenced) {
        let below = lines.get(at + 1).filter(|_| with_underlined);
        let underlined =
            below.and_then(|below| underlined(lines[..at].last(), line.text, below.text));
        if let Some((level, title)) =
            markdown::heading(line.text).or(underlined.map(|level| (level, line.text)))
        {
            close(&above, line.start);
            above.retain(|(outer, _)| *outer < level);
            above.push((level, one_line(title, HEADING_CHARS)));
        }
    }
    close(&above, body.len());
    sections
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::text::tests::{awkward_text, seeded};

    #[test]
    fn cuts_at_line_ends_where_it_can() {
        assert_eq!(split("ab\ncd\nef", 7), ["ab\ncd\n", "ef"]);
        assert_eq!(split("a\n温室温室\n", 7), ["a\n", "温室", "温室\n"]);
        assert_eq!(split("温a", 0), ["温", "a"]);
        assert_eq!(split("", 5), [""]);
    }

    #[test]
    fn sections_follow_headings_outside_code() {
        let body = "intro\n# A\n````sh\n```\n# no\n````\n### C#\n#tag\n## B ##\ntext";
        let found: Vec<_> = sections(body)
            .into_iter()
            .map(|section| (section.path.join(">"), &body[section.range]))
            .collect();
        let expected = [
            ("", "intro\n"),
            ("A", "# A\n````sh\n```\n# no\n````\n"),
            ("A>C#", "### C#\n#tag\n"),
            ("A>B", "## B ##\ntext"),
        ];
        assert_eq!(found, expected.map(|(path, text)| (path.to_owned(), text)));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn parts_and_sections_join_back(text in awkward_text(), max in 0..40usize) {
            let parts = split(&text, max);
            prop_assert!(parts.iter().all(|part| part.len() <= max || part.chars().count() == 1));
            prop_assert_eq!(&parts.concat(), &text);
            let joined: String = sections(&text).into_iter().map(|section| &text[section.range]).collect();
            prop_assert_eq!(joined, text);
        }
    }
}
