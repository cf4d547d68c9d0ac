//! Which lines make up which field, list and map.

use super::scalar::{self, Line};
use super::{Fields, Node, Shape, is_telling};
use crate::text::trim_blank_lines;

/// Whatever is nested deeper is kept as text.
const MAX_DEPTH: usize = 8;

impl Line<'_> {
    fn is_filler(&self) -> bool {
        self.text.is_empty() || self.text.starts_with('#')
    }

    fn is_item(&self) -> bool {
        self.text == "-" || self.text.starts_with("- ")
    }
}

/// The key and the value of a `key: value` line that has no indentation.
pub(crate) fn key_line(line: &str) -> Option<(&str, &str)> {
    if let Some(length) = scalar::quoted_length(line) {
        let value = line[length..].trim_start().strip_prefix(':')?;
        return Some((&line[1..length - 1], value.trim()));
    }
    let (key, value) = line.split_once(':')?;
    let key = key.trim_end();
    let named = key.starts_with(|first: char| first.is_alphanumeric() || "_$@".contains(first))
        && key
            .chars()
            .all(|letter| letter.is_alphanumeric() || "_-.$@/ ".contains(letter))
        && key.split(' ').nth(3).is_none();
    let spaced = value.is_empty() || value.starts_with(char::is_whitespace);
    (named && (spaced || is_telling(key))).then(|| (key, value.trim()))
}

pub(super) fn read(raw: &str) -> Fields {
    let lines: Vec<_> = raw
        .lines()
        .map(|line| Line {
            indent: line.len() - line.trim_start_matches([' ', '\t']).len(),
            text: line.trim(),
        })
        .collect();
    let (fields, stray) = map(&lines, 0);
    // Prose after a blank line is a body whose fence was forgotten: all of it belongs together,
    // also the lines that look like fields or comments.
    let prose = stray.iter().find_map(|&at| {
        let filler = lines[..at]
            .iter()
            .rev()
            .take_while(|line| line.is_filler())
            .count();
        (at - filler..at).find(|&before| lines[before].text.is_empty())
    });
    let mut unparsed = String::new();
    if !stray.is_empty() {
        for (at, line) in raw.lines().enumerate() {
            if prose.is_some_and(|start| at >= start) || stray.binary_search(&at).is_ok() {
                unparsed.extend([line, "\n"]);
            }
        }
    }
    Fields {
        fields,
        unparsed: trim_blank_lines(&unparsed).to_owned(),
    }
}

/// The fields among `lines`, and the positions of the lines that belong to none.
fn map(lines: &[Line], depth: usize) -> (Vec<(String, Node)>, Vec<usize>) {
    let (mut fields, mut stray) = (Vec::new(), Vec::new());
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        at += 1;
        if let Some((key, inline)) = key_line(line.text) {
            let wraps = !inline.is_empty() && key.eq_ignore_ascii_case("description");
            let below = continuation(&lines[at..], line.indent, |next, adjacent| {
                (inline.is_empty() && next.is_item())
                    || (wraps && adjacent && key_line(next.text).is_none())
            });
            at += below.len();
            fields.push((key.to_owned(), value(inline, below, depth)));
        } else if !line.is_filler() {
            stray.push(at - 1);
        }
    }
    (fields, stray)
}

/// The leading lines that are indented further than `indent`, or that `belongs` claims. It is
/// told whether the line directly follows the last one taken.
fn continuation<'a, 'b>(
    lines: &'a [Line<'b>],
    indent: usize,
    belongs: impl Fn(&Line, bool) -> bool,
) -> &'a [Line<'b>] {
    let mut end = 0;
    for (at, line) in lines.iter().enumerate() {
        if line.text.is_empty() || (line.is_filler() && line.indent <= indent) {
            continue;
        }
        if line.indent <= indent && !belongs(line, at == end) {
            break;
        }
        end = at + 1;
    }
    &lines[..end]
}

fn value(inline: &str, below: &[Line], depth: usize) -> Node {
    if let Some(text) = scalar::block(inline, below) {
        return Node {
            text,
            shape: Shape::Quoted,
        };
    }
    let text = fold(inline, below);
    let opens = depth < MAX_DEPTH && (inline.is_empty() || inline.starts_with("# "));
    let shape = match below
        .iter()
        .find(|line| !line.is_filler())
        .filter(|_| opens)
    {
        Some(first) if first.is_item() => Some(Shape::List(list(below, depth + 1))),
        Some(first) if key_line(first.text).is_some() => {
            let (mut fields, stray) = map(below, depth + 1);
            let unparsed = stray.into_iter().map(|at| Node {
                text: below[at].text.to_owned(),
                shape: Shape::Quoted,
            });
            fields.extend(unparsed.map(|node| ("unparsed".to_owned(), node)));
            Some(Shape::Map(fields))
        }
        _ => None,
    };
    match shape {
        Some(shape) => Node { text, shape },
        None => inline_value(text, depth),
    }
}

fn list(lines: &[Line], depth: usize) -> Vec<Node> {
    let mut items = Vec::new();
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        at += 1;
        if line.is_filler() {
            continue;
        }
        let below = continuation(&lines[at..], line.indent, |next, _| !next.is_item());
        at += below.len();
        let text = line
            .text
            .strip_prefix('-')
            .unwrap_or(line.text)
            .trim_start();
        let first = Line {
            indent: line.indent + line.text.len() - text.len(),
            text,
        };
        items.push(if first.is_item() || key_line(text).is_some() {
            value("", &[&[first], below].concat(), depth)
        } else {
            value(text, below, depth)
        });
    }
    items
}

/// Joins wrapped lines as YAML does: with a space, or a line end for each blank line.
fn fold(inline: &str, below: &[Line]) -> String {
    let mut text = inline.to_owned();
    let mut above = inline;
    for line in below {
        let backslashes = above.len() - above.trim_end_matches('\\').len();
        if line.text.is_empty() && !text.is_empty() {
            text.push('\n');
        } else if text.starts_with('"') && backslashes % 2 == 1 {
            text.pop();
        } else if !above.is_empty() {
            text.push(' ');
        }
        text.push_str(line.text);
        above = line.text;
    }
    text
}

fn inline_value(text: String, depth: usize) -> Node {
    if let Some(text) = scalar::quoted(&text) {
        return Node {
            text,
            shape: Shape::Quoted,
        };
    }
    let shape = if depth < MAX_DEPTH {
        flow(&text, depth + 1)
    } else {
        None
    };
    Node {
        text,
        shape: shape.unwrap_or(Shape::Plain),
    }
}

/// `[a, b]` or `{a: b}`, if that is all of `text` but for a comment.
fn flow(text: &str, depth: usize) -> Option<Shape> {
    let (items, after) = flow_items(text.strip_prefix(['[', '{'])?)?;
    if !scalar::is_comment_or_nothing(after) {
        return None;
    }
    let items = items
        .into_iter()
        .map(str::trim)
        .filter(|item| !item.is_empty());
    let node = |text: &str| inline_value(text.to_owned(), depth);
    if text.starts_with('[') {
        return Some(Shape::List(items.map(node).collect()));
    }
    let fields = items.map(|item| key_line(item).map(|(key, value)| (key.to_owned(), node(value))));
    fields.collect::<Option<_>>().map(Shape::Map)
}

/// The comma-separated items up to the closing bracket, and what follows it.
fn flow_items(text: &str) -> Option<(Vec<&str>, &str)> {
    let mut items = Vec::new();
    let (mut start, mut at, mut open) = (0, 0, 0usize);
    let mut value_starts = true;
    loop {
        let byte = *text.as_bytes().get(at)?;
        match byte {
            b'"' | b'\'' if value_starts => at += scalar::quoted_length(&text[at..])? - 1,
            b'[' | b'{' => open += 1,
            b']' | b'}' if open > 0 => open -= 1,
            b',' | b']' | b'}' if open == 0 => {
                items.push(&text[start..at]);
                start = at + 1;
                if byte != b',' {
                    return Some((items, &text[start..]));
                }
            }
            _ => {}
        }
        value_starts = b"[{,:".contains(&byte) || (value_starts && byte == b' ');
        at += 1;
    }
}
