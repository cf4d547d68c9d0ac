//! Finds the link syntax of one line, wherever the links lead.
//!
//! Each look ahead stops where the next one could start, which keeps the scan linear.

use super::{Link, Style};
use crate::text::markdown::code_spans;

/// The links of `line` outside code spans, without images, in order and not overlapping.
pub(crate) fn links(line: &str) -> Vec<Link> {
    let mut links: Vec<Link> = Vec::new();
    if !line.contains('[') {
        return links;
    }
    let mut code = code_spans(line).into_iter().peekable();
    let mut open = Vec::new();
    let mut at = 0;
    while let Some(byte) = line.as_bytes().get(at) {
        if let Some(span) = code.next_if(|span| span.start <= at) {
            at = at.max(span.end);
            continue;
        }
        let is_image = |start: usize| line[..start].ends_with('!');
        let mut next = at + 1;
        match byte {
            b'\\' => next += 1,
            b'[' => match wiki_link(line, at) {
                Some(link) => {
                    next = link.range.end;
                    links.extend((!is_image(at)).then_some(link));
                }
                None => open.push(at),
            },
            b']' => {
                if let Some(start) = open.pop()
                    && let Some((written, length)) = destination(&line[next..])
                {
                    next += length;
                    if !is_image(start) {
                        open.clear();
                        while links.pop_if(|inner| inner.range.start > start).is_some() {}
                        let (target, label) =
                            (path(written).to_owned(), label(&line[start + 1..at]));
                        links.push(Link {
                            range: start..next,
                            target,
                            label,
                            style: Style::Markdown,
                        });
                    }
                }
            }
            _ => {}
        }
        at = next;
    }
    links
}

fn wiki_link(line: &str, start: usize) -> Option<Link> {
    let rest = line[start..].strip_prefix("[[")?;
    let (inside, after) = rest.split_at(rest.find(['[', ']'])?);
    let after = after.strip_prefix("]]")?;
    if destination(after).is_some_and(|(written, _)| written.contains(['.', '/'])) {
        return None;
    }
    let (target, alias) = inside.split_once('|').unwrap_or((inside, ""));
    // In a table the bar is escaped. After a space, as in "task #7", a `#` is part of the name.
    let target = target.trim_end_matches('\\');
    let target = target
        .split_once('#')
        .filter(|(name, _)| !name.ends_with(' '))
        .map_or(target, |(name, _)| name);
    let range = start..line.len() - after.len();
    Some(Link {
        range,
        target: target.trim().to_owned(),
        label: label(alias),
        style: Style::Wiki,
    })
}

/// What stands in the parentheses that `text` starts with, and their whole length.
fn destination(text: &str) -> Option<(&str, usize)> {
    let inside = text.strip_prefix('(')?;
    let mut depth = 0usize;
    for (at, byte) in inside.bytes().enumerate() {
        match byte {
            b'(' if inside[..at].ends_with(']') => return None,
            b'(' => depth += 1,
            b')' if depth == 0 => return Some((&inside[..at], at + 2)),
            b')' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// A destination without angle brackets, title and anchor.
fn path(destination: &str) -> &str {
    let written = destination.trim();
    let path = match written
        .strip_prefix('<')
        .and_then(|rest| rest.split_once('>'))
    {
        Some((path, _)) => path,
        None => [" \"", " '"]
            .into_iter()
            .find_map(|opening| {
                written
                    .split_once(opening)
                    .filter(|_| written.ends_with(opening.trim()))
            })
            .map_or(written, |(path, _)| path),
    };
    path.split('#').next().unwrap_or(path).trim()
}

fn label(text: &str) -> Option<String> {
    Some(text.trim())
        .filter(|text| !text.is_empty())
        .map(str::to_owned)
}
