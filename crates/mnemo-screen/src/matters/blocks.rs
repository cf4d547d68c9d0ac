//! Cuts Markdown into paragraphs, list items, headings and table rows, and those into sentences.

/// Longer sentences are cut, which keeps the check linear.
const LONGEST_SENTENCE: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    Heading,
    Prose,
    /// A row of a table, with the index of the block that is the table's first row.
    Row {
        header: usize,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub text: &'a str,
    pub shape: Shape,
}

/// The blocks of `text` outside code fences. The lines of a wrapped paragraph are one block.
pub(super) fn blocks(text: &str) -> Vec<Block<'_>> {
    let mut blocks: Vec<Block<'_>> = Vec::new();
    let mut fence = None;
    // The shape of the line before, and where its block starts.
    let mut open: Option<(Shape, usize)> = None;
    let mut end = 0;
    for line in lines(text) {
        end += line.len();
        let line = line.trim_start_matches([' ', '\t', '>']);
        let before = open.take();
        if let Some(mark) = fence {
            fence = (!line.starts_with(mark)).then_some(mark);
            continue;
        }
        // A fence that is never closed hides nothing.
        fence = ["```", "~~~"].into_iter().find(|mark| {
            line.starts_with(mark)
                && !line.trim_start_matches(['`', '~']).contains(mark)
                && text[end..].contains(mark)
        });
        if fence.is_some() || line.trim_start().is_empty() {
            continue;
        }
        let (shape, content) = match (line.as_bytes()[0], before) {
            (b'#', _) if line.trim_start_matches('#').starts_with(' ') => (Shape::Heading, line),
            (b'|', Some((row @ Shape::Row { .. }, _))) => (row, line),
            (b'|', _) => (
                Shape::Row {
                    header: blocks.len(),
                },
                line,
            ),
            _ => (Shape::Prose, without_list_marker(line)),
        };
        let mut start = end - content.len();
        if let (Shape::Prose, Some((Shape::Prose, paragraph))) = (shape, before)
            && content.len() == line.len()
            && !starts_with_label(line)
        {
            blocks.pop();
            start = paragraph;
        }
        blocks.push(Block {
            text: &text[start..end],
            shape,
        });
        open = Some((shape, start));
    }
    blocks
}

/// The lines of `text` with their line ends.
pub(super) fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (line, rest) =
            text.split_at(memchr::memchr(b'\n', text.as_bytes()).map_or(text.len(), |at| at + 1));
        text = rest;
        (!line.is_empty()).then_some(line)
    })
}

fn without_list_marker(line: &str) -> &str {
    let number = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let item = match line.len() - number.len() {
        0 => line.strip_prefix(['-', '*', '+', '•']),
        1 | 2 => number.strip_prefix(['.', ')']),
        _ => None,
    };
    let item = item
        .and_then(|item| item.strip_prefix(' '))
        .or_else(|| line.strip_prefix('・'));
    item.map_or(line, |item| item.strip_prefix("[x] ").unwrap_or(item))
}

/// `Salary: …` starts a statement of its own, even without a blank line before it.
fn starts_with_label(line: &str) -> bool {
    let start = &line[..line.floor_char_boundary(32)];
    !start.starts_with(char::is_lowercase)
        && start.split_once([':', '：']).is_some_and(|(label, _)| {
            label.split(' ').count() <= 2 && !label.contains(['.', '。', '`'])
        })
}

pub(super) fn cells(row: &str) -> impl Iterator<Item = &str> {
    row.trim().trim_start_matches('|').split('|').map(str::trim)
}

pub(super) fn sentences(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (sentence, rest) = text.split_at(sentence_length(text));
        text = rest;
        (!sentence.is_empty()).then_some(sentence)
    })
}

fn sentence_length(text: &str) -> usize {
    let window = &text[..text.floor_char_boundary(LONGEST_SENTENCE)];
    // 0xE3 and 0xEF start the Chinese and Japanese marks.
    let places = window
        .bytes()
        .enumerate()
        .filter(|(_, byte)| matches!(byte, b'.' | b'!' | b'?' | 0xE3 | 0xEF));
    let letters = places.filter_map(|(at, _)| Some((at, window[at..].chars().next()?)));
    for (at, mark) in
        letters.filter(|(_, mark)| matches!(mark, '.' | '!' | '?' | '。' | '！' | '？'))
    {
        let rest = text[at + mark.len_utf8()..].trim_start_matches(['*', '_', '"', ')', '”']);
        if !mark.is_ascii()
            || rest.starts_with(char::is_whitespace) && !is_abbreviation(&text[..at])
        {
            return text.len() - rest.len();
        }
    }
    match window.rfind(' ') {
        Some(space) if window.len() < text.len() => space + 1,
        _ => window.len(),
    }
}

/// Whether a full stop after `text` belongs to a title, an initial or a part of an address.
fn is_abbreviation(text: &str) -> bool {
    const SHORT: [&str; 23] = [
        "dr", "dra", "mr", "mrs", "ms", "sr", "sra", "hr", "fr", "mme", "dhr", "sig", "av", "avda",
        "bd", "nr", "ca", "ул", "пр", "кв", "пер", "тыс", "им",
    ];
    let word = text
        .rsplit(|letter: char| !letter.is_alphanumeric())
        .next()
        .unwrap_or_default();
    let is_initial = word.chars().count() == 1
        && word.starts_with(|letter: char| letter.is_lowercase() || letter.is_uppercase());
    is_initial
        || word.len() <= 6 && SHORT.contains(&word.to_lowercase().as_str())
        || word.ends_with("str")
        || word == "Str"
}
