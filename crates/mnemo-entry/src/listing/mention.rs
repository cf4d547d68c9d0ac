//! The places where a line of an index names a note.

use std::ops::Range;

use mnemo_screen::code_spans;

use crate::links::{Link, Style, percent_decoded, scan};
use crate::note::markdown_stem;

pub(super) struct Mention {
    /// With the emphasis, backticks or parentheses around it.
    pub range: Range<usize>,
    /// `None` for a link to a note that is not there.
    pub file: Option<String>,
    pub link_text: Option<String>,
    pub is_link: bool,
}

type Exists<'a> = &'a dyn Fn(&str) -> bool;

/// The mentions of `line` in order. A file that is named twice running counts once.
pub(super) fn find(line: &str, exists: Exists) -> Vec<Mention> {
    let mut mentions = Vec::new();
    let mut at = 0;
    for link in scan::in_line(line) {
        names(line, at..link.range.start, exists, &mut mentions);
        at = link.range.end;
        let file = linked_file(&link, exists);
        if file.is_some() || link.stays_in_folder() {
            let link_text = link.label.as_deref().map(plain_label);
            mentions.push(Mention {
                range: link.range,
                file,
                link_text,
                is_link: true,
            });
        }
    }
    names(line, at..line.len(), exists, &mut mentions);
    mentions.dedup_by(|next, first| next.file.is_some() && next.file == first.file);
    for mention in &mut mentions {
        let Range { start, end } = &mut mention.range;
        while let (Some(before), Some(after)) = (
            line[..*start].bytes().next_back(),
            line[*end..].bytes().next(),
        ) && ((before == after && b"*_`\"".contains(&before))
            || matches!(&[before, after], b"()" | b"<>" | b"[]"))
        {
            (*start, *end) = (*start - 1, *end + 1);
        }
    }
    // Two neighbours may both have claimed the marks between them.
    let mut taken = 0;
    for mention in &mut mentions {
        mention.range.start = mention.range.start.max(taken);
        taken = mention.range.end;
    }
    mentions
}

/// Adds the existing files that are named without a link: as a code span, or as a word.
fn names(line: &str, within: Range<usize>, exists: Exists, mentions: &mut Vec<Mention>) {
    let text = &line[within.clone()];
    let mut add = |start: usize, name: &str| {
        let Some(file) = existing_file(name, exists) else {
            return false;
        };
        let start = within.start + start;
        mentions.push(Mention {
            range: start..start + name.len(),
            file: Some(file),
            link_text: None,
            is_link: false,
        });
        true
    };
    let mut spans = code_spans(text).into_iter().peekable();
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        if let Some(span) = spans.next_if(|span| span.start <= at)
            && add(span.start + 1, &text[span.start + 1..span.end - 1])
        {
            at = span.end;
            continue;
        }
        let word = text[at..].split(ends_word).next().unwrap_or_default();
        add(at, word.trim_end_matches('.'));
        at += word.len().max(first.len_utf8());
    }
}

fn ends_word(letter: char) -> bool {
    letter.is_whitespace() || "`*\"'()[]<>,;:|#!?@=—–→·•，。、：；（）「」".contains(letter)
}

fn linked_file(link: &Link, exists: Exists) -> Option<String> {
    let target = &link.target;
    existing_file(target, exists).or_else(|| {
        // A wikilink holds a note's `name`, which is often its file stem with hyphens.
        let stems = [target.clone(), target.replace('-', "_")];
        let tries = if link.style == Style::Wiki {
            stems.len()
        } else {
            1
        };
        stems
            .iter()
            .take(tries)
            .find_map(|stem| existing_file(&format!("{stem}.md"), exists))
    })
}

/// The file that a name, `./name` or a path ending in `memory/name` stands for.
fn existing_file(path: &str, exists: Exists) -> Option<String> {
    markdown_stem(path)?;
    [path, &percent_decoded(path)].into_iter().find_map(|path| {
        let (folder, name) = path.rsplit_once(['/', '\\']).unwrap_or((".", path));
        let is_url = path.starts_with("//") || path.contains("://");
        let here =
            folder == "." || (folder.rsplit(['/', '\\']).next() == Some("memory") && !is_url);
        (here && exists(name)).then(|| name.to_owned())
    })
}

fn plain_label(label: &str) -> String {
    let mut label = label;
    for mark in ["**", "__", "*", "`"] {
        let inside = label
            .strip_prefix(mark)
            .and_then(|rest| rest.strip_suffix(mark));
        label = inside
            .filter(|inside| !inside.is_empty() && !inside.contains(mark))
            .unwrap_or(label);
    }
    label
        .replace("\\[", "[")
        .replace("\\]", "]")
        .replace("\\_", "_")
        .replace("\\|", "|")
}
