//! A view of valid JSON text that knows where each value is.
//!
//! It rests on `serde_json`'s raw values, whose scanner accepts exactly what `JSON.parse` does:
//! any depth (without recursion), numbers of any size, and escapes of unpaired surrogates.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use serde::Deserializer as _;
use serde::de::{MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Flaw;

const BOM: char = '\u{feff}';
pub(super) const WHITESPACE: [char; 4] = [' ', '\t', '\r', '\n'];

/// How deep [`Node::to_value`] goes when `serde_json` refuses a value.
const SALVAGE_DEPTH: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Null,
    Bool,
    Number,
    String,
    Array,
    Object,
}

impl Kind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool => "true or false",
            Self::Number => "a number",
            Self::String => "a string",
            Self::Array => "an array",
            Self::Object => "an object",
        }
    }
}

/// One value of a document.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    pub(crate) document: &'a str,
    pub(crate) text: &'a str,
}

/// A member of an object, or an element of an array.
#[derive(Clone, Copy)]
pub(crate) struct Item<'a> {
    pub(crate) key: Option<Node<'a>>,
    pub(crate) value: Node<'a>,
}

impl Item<'_> {
    pub(crate) fn span(&self) -> Range<usize> {
        self.key.unwrap_or(self.value).span().start..self.value.span().end
    }

    pub(crate) fn is_named(&self, name: &str) -> bool {
        self.key
            .and_then(Node::as_str)
            .is_some_and(|key| key == name)
    }
}

/// Whether `document` holds nothing but a byte order mark and white space.
pub(crate) fn is_blank(document: &str) -> bool {
    body(document).trim_start_matches(WHITESPACE).is_empty()
}

fn body(document: &str) -> &str {
    document.strip_prefix(BOM).unwrap_or(document)
}

impl<'a> Node<'a> {
    /// Validates `document` and gives its top-level object.
    pub(crate) fn parse(document: &'a str) -> Result<Self, Flaw> {
        serde_json::from_str::<&RawValue>(body(document)).map_err(|e| syntax(document, &e))?;
        let root = Self::root(document);
        match root.kind() {
            Kind::Object => Ok(root),
            other => Err(Flaw::NotAnObject {
                found: other.name(),
            }),
        }
    }

    /// The top-level value of a document that is known to be valid.
    pub(crate) fn root(document: &'a str) -> Self {
        Self {
            document,
            text: body(document).trim_matches(WHITESPACE),
        }
    }

    pub(crate) fn kind(self) -> Kind {
        match self.text.as_bytes().first() {
            Some(b'{') => Kind::Object,
            Some(b'[') => Kind::Array,
            Some(b'"') => Kind::String,
            Some(b't' | b'f') => Kind::Bool,
            Some(b'n') | None => Kind::Null,
            Some(_) => Kind::Number,
        }
    }

    pub(crate) fn span(self) -> Range<usize> {
        let start = self.text.as_ptr().addr() - self.document.as_ptr().addr();
        start..start + self.text.len()
    }

    pub(crate) fn line(self) -> usize {
        1 + self
            .document
            .bytes()
            .take(self.span().start)
            .filter(|byte| *byte == b'\n')
            .count()
    }

    /// The members or elements in order, duplicates included. Other values have none.
    pub(crate) fn items(self) -> Vec<Item<'a>> {
        let node = |raw: &'a RawValue| Self {
            document: self.document,
            text: raw.get(),
        };
        match self.kind() {
            Kind::Object => (serde_json::Deserializer::from_str(self.text)
                .deserialize_map(Members))
            .unwrap_or_default()
            .into_iter()
            .map(|(key, value)| Item {
                key: Some(node(key)),
                value: node(value),
            })
            .collect(),
            Kind::Array => serde_json::from_str::<Vec<&RawValue>>(self.text)
                .unwrap_or_default()
                .into_iter()
                .map(|value| Item {
                    key: None,
                    value: node(value),
                })
                .collect(),
            _ => Vec::new(),
        }
    }

    /// An object's members by name. Of duplicates, the last wins.
    pub(crate) fn members(self) -> BTreeMap<Cow<'a, str>, Self> {
        let mut members = BTreeMap::new();
        for item in self.items() {
            if let Some(name) = item.key.and_then(Self::as_str) {
                members.insert(name, item.value);
            }
        }
        members
    }

    /// The member called `name`; in an array, the element whose index `name` spells.
    pub(crate) fn child(self, name: &str) -> Option<Self> {
        let items = self.items();
        let item = match self.kind() {
            Kind::Array => items.get(name.parse::<usize>().ok()?),
            _ => items.iter().rfind(|item| item.is_named(name)),
        };
        Some(item?.value)
    }

    pub(crate) fn as_str(self) -> Option<Cow<'a, str>> {
        let inner = self.text.strip_prefix('"')?.strip_suffix('"')?;
        if !inner.contains('\\') {
            return Some(inner.into());
        }
        let decoded = serde_json::Deserializer::from_str(self.text).deserialize_bytes(LossyText);
        decoded.ok().map(Cow::Owned)
    }

    /// The value, with null for any part that a [`Value`] cannot hold.
    pub(crate) fn to_value(self) -> Value {
        self.salvage(SALVAGE_DEPTH)
    }

    fn salvage(self, depth: usize) -> Value {
        serde_json::from_str(self.text).unwrap_or_else(|_| {
            match (self.kind(), depth.checked_sub(1)) {
                (Kind::Array, Some(depth)) => self
                    .items()
                    .iter()
                    .map(|item| item.value.salvage(depth))
                    .collect(),
                (Kind::Object, Some(depth)) => self
                    .members()
                    .into_iter()
                    .map(|(key, node)| (key, node.salvage(depth)))
                    .collect(),
                _ => self.as_str().into(),
            }
        })
    }
}

fn syntax(document: &str, error: &serde_json::Error) -> Flaw {
    let (line, column) = (error.line(), error.column());
    let rest = (body(document).split('\n').nth(line.saturating_sub(1)))
        .and_then(|text| text.get(column.saturating_sub(1)..))
        .unwrap_or_default();
    let message = error.to_string();
    let cause = match message.split(" at line ").next().unwrap_or(&message) {
        _ if rest.starts_with("//") || rest.starts_with("/*") => "a comment",
        "key must be a string" if rest.starts_with('}') => "a trailing comma",
        "expected value" if rest.starts_with(']') => "a trailing comma",
        _ if error.is_eof() => "the text ends too early",
        other => other,
    };
    Flaw::Syntax {
        cause: cause.to_owned(),
        line,
        column,
    }
}

struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Vec<(&'de RawValue, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

/// Read as bytes, a string may hold unpaired surrogates.
struct LossyText;

impl Visitor<'_> for LossyText {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}
