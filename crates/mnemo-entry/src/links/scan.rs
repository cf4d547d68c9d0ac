//! Finds the link syntax of a text, wherever the links lead.

use std::ops::Range;

use pulldown_cmark::{BrokenLink, CowStr, Event, LinkType, Options, Parser, Tag, TagEnd};

use super::{Link, Style};
use crate::note::markdown_stem;

/// The links of `text` in order and not overlapping, without images and what stands in code or HTML.
pub(crate) fn links(text: &str) -> Vec<Link> {
    if !["[[", "](", "]:"].iter().any(|mark| text.contains(mark)) {
        return Vec::new();
    }
    let with_spaces = |broken: BrokenLink<'_>| {
        let file = file_with_spaces(&text[broken.span.end..])?;
        Some((CowStr::from(file), CowStr::from("")))
    };
    let parser = Parser::new_with_broken_link_callback(text, Options::empty(), Some(with_spaces));
    let mut links: Vec<Link> = Vec::new();
    let mut not_prose: Vec<Range<usize>> = Vec::new();
    let mut label_end = 0;
    for (event, mut range) in parser.into_offset_iter() {
        let is_nested = not_prose.last().is_some_and(|last| range.start < last.end);
        match event {
            Event::End(TagEnd::Link) => {
                if let Some(link) = links.last_mut().filter(|it| it.range.start == range.start) {
                    link.label = text.get(range.start + 1..label_end).and_then(label);
                }
            }
            _ if is_nested => {}
            Event::Start(Tag::Link {
                link_type: LinkType::Autolink | LinkType::Email,
                ..
            }) => {}
            Event::Start(Tag::Link {
                link_type,
                dest_url,
                ..
            }) => {
                let link = markdown_link(link_type, &dest_url, range.clone());
                not_prose.push(link.range.clone());
                links.push(link);
                range.end = range.start;
            }
            Event::Start(Tag::CodeBlock(_) | Tag::Image { .. })
            | Event::Code(_)
            | Event::InlineHtml(_) => {
                not_prose.push(range.clone());
            }
            Event::Start(Tag::HtmlBlock)
                if text[range.clone()].trim_start().starts_with("<!--") =>
            {
                let comment = text[range.clone()]
                    .find("-->")
                    .map_or(range.len(), |end| end + 3);
                not_prose.push(range.start..range.start + comment);
            }
            _ => {}
        }
        label_end = range.end;
    }
    links.extend(wiki_links(text, &not_prose));
    links.sort_by_key(|link| link.range.start);
    links.dedup_by(|next, first| next.range.start < first.range.end);
    links
}

/// A link without its label. The parser's range leaves out a closing `[]`, and a destination with spaces.
fn markdown_link(link_type: LinkType, destination: &str, mut range: Range<usize>) -> Link {
    range.end += match link_type {
        LinkType::Collapsed => "[]".len(),
        LinkType::Inline | LinkType::Reference | LinkType::Shortcut => 0,
        _ => destination.len() + "()".len(),
    };
    let target = destination.split('#').next().unwrap_or_default();
    Link {
        range,
        target: target.trim().to_owned(),
        label: None,
        style: Style::Markdown,
    }
}

/// The links of one line out of its context, where neither indentation nor a tag starts a block.
pub(crate) fn in_line(line: &str) -> Vec<Link> {
    const LEAD: &str = "x ";
    let mut links = links(&format!("{LEAD}{line}"));
    for link in &mut links {
        link.range = link.range.start - LEAD.len()..link.range.end - LEAD.len();
    }
    links
}

/// The `my notes.md` of a text that starts with `(my notes.md)`. Markdown allows no space there, but people write it.
fn file_with_spaces(text: &str) -> Option<&str> {
    let inside = text[..text.floor_char_boundary(300)].strip_prefix('(')?;
    let inside = inside.split('\n').next()?.split("](").next()?;
    let mut files = inside.match_indices(')').map(|(end, _)| &inside[..end]);
    files.find(|file| markdown_stem(file.split('#').next().unwrap_or(file).trim()).is_some())
}

/// Each `[[name]]` that does not start in one of the ranges, which are in order.
fn wiki_links<'a>(text: &'a str, not_prose: &'a [Range<usize>]) -> impl Iterator<Item = Link> {
    let starts = text.match_indices('[').map(|(start, _)| start);
    starts
        .filter(|start| !text[..*start].ends_with(['!', '\\']))
        .filter(|start| {
            let next = not_prose.partition_point(|range| range.end <= *start);
            not_prose.get(next).is_none_or(|range| *start < range.start)
        })
        .filter_map(|start| wiki_link(text, start))
}

fn wiki_link(text: &str, start: usize) -> Option<Link> {
    let rest = text[start..].strip_prefix("[[")?;
    let (inside, after) = rest.split_at(rest.find(['[', ']'])?);
    let after = after.strip_prefix("]]")?;
    let (target, alias) = inside.split_once('|').unwrap_or((inside, ""));
    // In a table the bar is escaped. After a space, as in "task #7", a `#` is part of the name.
    let target = target.trim_end_matches('\\');
    let target = target
        .split_once('#')
        .filter(|(name, _)| !name.ends_with(' '))
        .map_or(target, |(name, _)| name);
    (!target.contains('\n') && !alias.contains("\n\n")).then(|| Link {
        range: start..text.len() - after.len(),
        target: target.trim().to_owned(),
        label: label(alias),
        style: Style::Wiki,
    })
}

fn label(text: &str) -> Option<String> {
    Some(text.trim())
        .filter(|text| !text.is_empty())
        .map(str::to_owned)
}
