//! Fences, headings and list items, read a line at a time and more leniently than CommonMark does.
//!
//! These rules are part of the stored format. They decide where an import cuts a file, and so which refs its
//! entries get: other rules would make the next import store those entries again. They also find the lines
//! that mark a note as personal, which must count inside HTML too. Other readers use [`blocks`](super::blocks).

/// A line, without its line end.
pub(crate) struct Line<'a> {
    pub start: usize,
    pub text: &'a str,
    /// Whether it is a code fence or lies between two.
    pub fenced: bool,
}

pub(crate) fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let mut offset = 0;
    let mut open: Option<&str> = None;
    text.split_inclusive('\n').map(move |whole| {
        let start = offset;
        offset += whole.len();
        let text = whole.trim_end_matches(['\n', '\r']);
        let was_open = open.is_some();
        match (open, fence(text)) {
            (None, Some((marks, _))) => open = Some(marks),
            (Some(opening), Some((marks, ""))) if marks.starts_with(opening) => open = None,
            _ => {}
        }
        Line {
            start,
            text,
            fenced: was_open || open.is_some(),
        }
    })
}

/// The marks of a fence and what follows them. It may stand in a list item or a quote.
fn fence(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches([' ', '\t', '>']);
    let line = after_bullet(line).unwrap_or(line);
    let mark = line
        .chars()
        .next()
        .filter(|mark| matches!(mark, '`' | '~'))?;
    let (marks, info) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (marks.len() >= 3 && !(mark == '`' && info.contains('`'))).then_some((marks, info.trim()))
}

/// The text of a list item, with or without a number.
pub(crate) fn after_bullet(line: &str) -> Option<&str> {
    let unnumbered = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let rest = if unnumbered.len() < line.len() {
        unnumbered.strip_prefix(['.', ')'])?
    } else {
        line.strip_prefix(['-', '*', '+', '•'])?
    };
    rest.starts_with([' ', '\t']).then(|| rest.trim_start())
}

/// The level and text of an ATX heading.
pub(crate) fn heading(line: &str) -> Option<(usize, &str)> {
    let marked = line.trim_start_matches(' ');
    let rest = marked.trim_start_matches('#');
    let level = marked.len() - rest.len();
    let spaced = rest.is_empty() || rest.starts_with([' ', '\t']);
    if line.len() - marked.len() > 3 || !(1..=6).contains(&level) || !spaced {
        return None;
    }
    let unclosed = rest.trim_end().trim_end_matches('#');
    Some((
        level,
        if unclosed.ends_with([' ', '\t']) {
            unclosed.trim()
        } else {
            rest.trim()
        },
    ))
}
