//! The words that a text opens with, for an entry that has no description.

use super::lines::{Line, after_bullet, heading, lines};

/// The first line of prose without its list or quote marks, and the lines that its sentence is wrapped onto.
///
/// Code, tables, comments and items of one word say little out of their place, so they are passed over.
pub(crate) fn opening(text: &str) -> &str {
    let mut in_comment = false;
    let mut lines = lines(text).filter(|line| {
        let is_comment = in_comment || (!line.fenced && line.text.trim_start().starts_with("<!--"));
        in_comment = is_comment && !line.text.contains("-->");
        !is_comment
    });
    let Some((first, words)) = lines.find_map(|line| prose(&line).map(|words| (line, words)))
    else {
        return "";
    };
    let start = first.start + first.text.trim_end().len() - words.len();
    let mut end = first.start + first.text.len();
    for line in lines {
        let is_ended = text[..end]
            .trim_end()
            .ends_with(['.', '!', '?', ':', '。', '！', '？']);
        let is_next = matches!(&text[end..line.start], "\n" | "\r\n");
        let is_wrapped = prose(&line) == Some(line.text.trim());
        if is_ended || !is_next || !is_wrapped {
            break;
        }
        end = line.start + line.text.len();
    }
    text[start..end].trim_end()
}

/// The line's end, from where its words start, if it is prose.
fn prose<'a>(line: &Line<'a>) -> Option<&'a str> {
    let unquoted = line.text.trim_start_matches([' ', '\t', '>']).trim_end();
    let item = after_bullet(unquoted).map(|item| {
        let mut boxes = ["[ ] ", "[x] "].into_iter();
        boxes
            .find_map(|mark| item.strip_prefix(mark))
            .unwrap_or(item)
    });
    let words = item.unwrap_or(unquoted);
    let is_markup = line.fenced
        || heading(words).is_some()
        || words.starts_with('|')
        || words.starts_with("![")
        || words.starts_with("[![")
        || !words.contains(char::is_alphanumeric);
    // Scripts that put no spaces between words are not ASCII.
    let is_one_word = item.is_some() && words.is_ascii() && !words.contains(' ');
    (!is_markup && !is_one_word).then_some(words)
}

#[cfg(test)]
mod tests {
    use super::opening;

    #[test]
    fn a_text_opens_with_its_first_prose() {
        for (text, expected) in [
            ("# Versions\n- rd-132211\n- rd-132212\n", ""),
            ("- rd-132211\n\nUse the newest.", "Use the newest."),
            ("1. [x] Open the valve\n2. Wait", "Open the valve"),
            ("```sh\nmake all\n```\n---\n> Build first.", "Build first."),
            (
                "<!-- by\nhand -->\n| a | b |\n|-|-|\n\nTwo beds.",
                "Two beds.",
            ),
            (
                "The pump runs\nat dawn.\nIt is loud.",
                "The pump runs\nat dawn.",
            ),
            ("- 水を撒く\r\n", "水を撒く"),
        ] {
            assert_eq!(opening(text), expected, "{text}");
        }
    }
}
