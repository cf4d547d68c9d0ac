//! Edits as replacements of byte ranges, laid out like the text around them.
//!
//! [`append`] and [`remove`] are exact inverses. Every range comes from a [`Node`] of the same
//! document, so it lies between tokens.

use std::ops::Range;

use serde::Serialize;
use serde_json::Value;

use super::node::{Item, Node, WHITESPACE};

const DEFAULT_STEP: &str = "  ";

pub(super) struct Splice {
    pub(super) range: Range<usize>,
    pub(super) text: String,
}

/// A value to write, as compact JSON. Text keeps the order of fields, which a [`Value`] loses.
pub(super) struct Fragment(String);

impl Fragment {
    pub(super) fn new(value: &(impl Serialize + ?Sized)) -> serde_json::Result<Self> {
        serde_json::to_string(value).map(Self)
    }

    pub(super) fn in_array(self) -> Self {
        Self(format!("[{}]", self.0))
    }

    pub(super) fn under(self, keys: &[&str]) -> Self {
        keys.iter().rfold(self, |inner, key| {
            Self(format!("{{{}:{}}}", quoted(key), inner.0))
        })
    }

    pub(super) fn equals(&self, node: Node<'_>) -> bool {
        let parse = |text| serde_json::from_str::<Value>(text).ok();
        self.0 == node.text || parse(&self.0).is_some_and(|new| Some(new) == parse(node.text))
    }
}

/// How the items of one container are set apart.
#[derive(Clone)]
struct Layout<'a> {
    /// The line break and indentation before each item; `None` when they share a line.
    line: Option<String>,
    step: &'a str,
    space: &'a str,
}

impl<'a> Layout<'a> {
    /// The layout of the container that holds the item starting at `start`.
    fn around(document: &'a str, start: usize) -> Self {
        let root = Node::root(document);
        let inside = root.text.get(1..).unwrap_or_default();
        let lead = &inside[..inside.len() - inside.trim_start_matches(WHITESPACE).len()];
        let step = lead.rsplit_once('\n').map(|(_, indent)| indent);
        let minified = lead.is_empty() && root.text.contains("\":") && !root.text.contains("\": ");
        Self {
            line: line_break_before(document, start).map(str::to_owned),
            step: step.filter(|step| !step.is_empty()).unwrap_or(DEFAULT_STEP),
            space: if minified { "" } else { " " },
        }
    }

    fn separator(&self) -> String {
        format!(",{}", self.line.as_deref().unwrap_or(self.space))
    }

    fn item(&self, key: Option<&str>, value: Node<'_>) -> String {
        let key = key
            .map(|key| format!("{key}:{}", self.space))
            .unwrap_or_default();
        let items = value.items();
        if items.is_empty() {
            return key + value.text;
        }
        let inner = Self {
            line: self
                .line
                .as_ref()
                .map(|line| format!("{line}{}", self.step)),
            ..self.clone()
        };
        let rendered: Vec<_> = items
            .iter()
            .map(|item| inner.item(item.key.map(|key| key.text), item.value))
            .collect();
        let (open, close) = brackets(value);
        format!(
            "{key}{open}{}{}{}{close}",
            inner.line.as_deref().unwrap_or_default(),
            rendered.join(&inner.separator()),
            self.line.as_deref().unwrap_or_default(),
        )
    }
}

/// Puts `value` in the place of `old`.
pub(super) fn replace(old: Node<'_>, value: &Fragment) -> Splice {
    let mut layout = Layout::around(old.document, old.span().start);
    layout.line = old.text.contains('\n').then(|| line_of(old));
    Splice {
        range: old.span(),
        text: layout.item(None, Node::root(&value.0)),
    }
}

/// Adds a last member (with `key`) or element (without) to `container`.
pub(super) fn append(container: Node<'_>, key: Option<&str>, value: &Fragment) -> Splice {
    let document = container.document;
    let key = key.map(quoted);
    let item = |layout: &Layout<'_>| layout.item(key.as_deref(), Node::root(&value.0));
    if let Some(last) = container.items().last().map(Item::span) {
        let layout = Layout::around(document, last.start);
        return Splice {
            range: last.end..last.end,
            text: layout.separator() + &item(&layout),
        };
    }

    let root = Node::root(document);
    let at = container.span().start + 1;
    let mut layout = Layout::around(document, at);
    let text = if container.span() == root.span() || root.text.contains('\n') {
        let closing = line_of(container);
        let opening = format!("{closing}{}", layout.step);
        layout.line = Some(opening.clone());
        format!("{opening}{}{closing}", item(&layout))
    } else {
        item(&layout)
    };
    Splice {
        range: at..at,
        text,
    }
}

/// Takes the items that `doomed` picks out of `container`, and counts them.
pub(super) fn remove(
    container: Node<'_>,
    mut doomed: impl FnMut(usize, &Item<'_>) -> bool,
) -> Option<(Splice, usize)> {
    let document = container.document;
    let items = container.items();
    let mut range = items.first()?.span().start..items.last()?.span().end;
    let (mut text, mut removed, mut previous_end) = (String::new(), 0, range.start);
    for (index, item) in items.iter().enumerate() {
        let span = item.span();
        if doomed(index, item) {
            removed += 1;
        } else {
            let from = if text.is_empty() {
                span.start
            } else {
                previous_end
            };
            text.push_str(&document[from..span.end]);
        }
        previous_end = span.end;
    }
    if text.is_empty() {
        if let Some(opening) = line_break_before(document, range.start) {
            let newline = opening.trim_end_matches([' ', '\t']);
            let closing = format!("{newline}{}", indent_of(container));
            if document[range.end..].starts_with(&closing) {
                range.end += closing.len();
            }
        }
        range.start = container.span().start + 1;
    }
    (removed > 0).then_some((Splice { range, text }, removed))
}

/// Applies a splice of `bare` to the same text with its comments. Only the bytes that differ are
/// replaced, and a comment among those stays.
pub(super) fn around_comments(commented: &mut String, bare: &str, splice: &Splice) {
    let (old, new) = (&bare[splice.range.clone()], splice.text.as_str());
    let same = |pairs: &mut dyn Iterator<Item = (char, char)>| -> usize {
        pairs
            .take_while(|(one, other)| one == other)
            .map(|(one, _)| one.len_utf8())
            .sum()
    };
    let head = same(&mut old.chars().zip(new.chars()));
    let tail = same(&mut old[head..].chars().rev().zip(new[head..].chars().rev()));
    // A cut inside a token, or inside a comment, could not take the comments that are kept.
    let range = splice.range.start + head..splice.range.end - tail;
    if commented.get(range.clone()) == bare.get(range.clone()) {
        return commented.replace_range(range, &new[head..new.len() - tail]);
    }
    let mut kept = String::new();
    let mut at = splice.range.start;
    for line in commented[splice.range.clone()].split_inclusive('\n') {
        let blank = bare.as_bytes().get(at..).unwrap_or_default();
        let differs =
            |(place, byte): &(usize, u8)| blank.get(*place) != Some(byte) && *byte != b',';
        let mut places = line
            .bytes()
            .enumerate()
            .filter(differs)
            .map(|(place, _)| place);
        if let Some(first) = places.next() {
            let last = places.next_back().unwrap_or(first);
            kept.extend([" ", line.get(first..=last).unwrap_or_default(), "\n"]);
        }
        at += line.len();
    }
    commented.replace_range(splice.range.clone(), &format!("{new}{kept}"));
}

/// The line break and indentation directly before `offset`, if it starts a line.
fn line_break_before(document: &str, offset: usize) -> Option<&str> {
    let before = document[..offset]
        .trim_end_matches([' ', '\t'])
        .strip_suffix('\n')?;
    Some(&document[before.strip_suffix('\r').unwrap_or(before).len()..offset])
}

/// A line break, and the indentation of the line on which `node` starts.
fn line_of(node: Node<'_>) -> String {
    let crlf = node
        .document
        .split_once('\n')
        .is_some_and(|(first, _)| first.ends_with('\r'));
    format!("{}{}", if crlf { "\r\n" } else { "\n" }, indent_of(node))
}

fn indent_of(node: Node<'_>) -> &str {
    let line = node.document[..node.span().start]
        .rsplit('\n')
        .next()
        .unwrap_or_default();
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn brackets(container: Node<'_>) -> (char, char) {
    if container.text.starts_with('{') {
        ('{', '}')
    } else {
        ('[', ']')
    }
}

fn quoted(key: &str) -> String {
    Value::from(key).to_string()
}
