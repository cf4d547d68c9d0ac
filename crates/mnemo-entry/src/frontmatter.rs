//! The block of fields at the top of a Markdown file, read without failing or losing text.
//!
//! Much real frontmatter is not valid YAML, and some valid YAML means less than its author wrote
//! (`Leak in bay #3`). So the layout is read by lines, and the YAML parser is given one quoted or
//! block scalar at a time. It never sees nesting or an alias.

mod layout;
mod privacy;
mod scalar;

use serde_json::{Map, Value};

pub(crate) use layout::key_line;
pub(crate) use privacy::says_user;

/// Keys that mark a block as frontmatter, whatever else is wrong with it.
const TELLING_KEYS: [&str; 7] = [
    "name",
    "description",
    "type",
    "metadata",
    "metadata.type",
    "title",
    "mnemo",
];

/// Cuts `text` into its frontmatter, without the fences, and the body after it.
///
/// Blank lines may come first. A fence that is never closed, or two rules around prose, are body.
pub fn split(text: &str) -> (Option<&str>, &str) {
    let Some(inside) = after_opening_fence(text) else {
        return (None, text);
    };
    let mut offset = 0;
    for line in inside.split_inclusive('\n') {
        if line.trim_end() == "---" {
            let block = inside[..offset].trim_end_matches(['\n', '\r']);
            return if holds_fields(block) {
                (Some(block), &inside[offset + line.len()..])
            } else {
                (None, text)
            };
        }
        offset += line.len();
    }
    (None, text)
}

pub(crate) fn after_opening_fence(text: &str) -> Option<&str> {
    let (first, rest) = text
        .trim_start_matches('\u{feff}')
        .trim_start()
        .split_once('\n')?;
    (first.trim_end() == "---").then_some(rest)
}

fn is_telling(key: &str) -> bool {
    TELLING_KEYS
        .iter()
        .any(|telling| telling.eq_ignore_ascii_case(key))
}

fn holds_fields(block: &str) -> bool {
    let block = block.trim();
    let telling = |line: &str| key_line(line).is_some_and(|(key, _)| is_telling(key));
    // "Note: ..." is how prose starts; keys are written in lower case.
    let field = |line: &str| {
        key_line(line)
            .is_some_and(|(key, _)| !key.starts_with(char::is_uppercase) && !key.contains(' '))
    };
    let fits = |line: &str| {
        line.is_empty() || line.starts_with([' ', '\t', '#', '-']) || key_line(line).is_some()
    };
    let opens_with_field = block
        .lines()
        .find(|line| !line.is_empty() && !line.starts_with('#'))
        .is_some_and(field);
    block.is_empty()
        || block
            .lines()
            .take_while(|line| opens_with_field || !line.trim().is_empty())
            .any(telling)
        || (opens_with_field && block.lines().all(fits))
}

/// The fields of a frontmatter block. Keys match in any letter case.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Fields {
    fields: Vec<(String, Node)>,
    unparsed: String,
}

/// A value. `text` is what a scalar says, or how a list or map was written: `name: [WIP]` is both.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Node {
    text: String,
    shape: Shape,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Shape {
    Plain,
    Quoted,
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

impl Fields {
    /// Reads a block as [`split`] gives it.
    pub fn parse(raw: &str) -> Self {
        layout::read(raw)
    }

    /// The first value of `key` that is not blank or null. A list or map is given as written.
    pub fn text(&self, key: &str) -> Option<&str> {
        values(&self.fields, key).find_map(Node::text)
    }

    /// The same, for a `key` in the map under `parent`.
    pub(crate) fn nested(&self, parent: &str, key: &str) -> Option<&str> {
        values(&self.fields, parent).find_map(|node| match &node.shape {
            Shape::Map(fields) => values(fields, key).find_map(Node::text),
            _ => None,
        })
    }

    /// The items under `key`. A single value counts as a list of one.
    pub fn list(&self, key: &str) -> Vec<String> {
        let items = values(&self.fields, key).flat_map(|node| match &node.shape {
            Shape::List(items) => items.as_slice(),
            _ => std::slice::from_ref(node),
        });
        items.filter_map(Node::text).map(str::to_owned).collect()
    }

    /// The text that belongs to no field, such as prose after a forgotten closing fence.
    pub fn unparsed(&self) -> Option<&str> {
        Some(self.unparsed.as_str()).filter(|text| !text.is_empty())
    }

    /// Every field. A value is a number only if it prints back the same, so `1.10` stays text. A
    /// repeated key gives a list of its values, and [`Fields::unparsed`] is the field `unparsed`.
    pub fn to_json(&self) -> Map<String, Value> {
        let fields = self
            .fields
            .iter()
            .map(|(key, node)| (key.as_str(), node.to_json()));
        object(fields.chain(self.unparsed().map(|text| ("unparsed", Value::from(text)))))
    }
}

fn values<'a>(fields: &'a [(String, Node)], key: &str) -> impl Iterator<Item = &'a Node> {
    fields
        .iter()
        .filter(move |(name, _)| name.eq_ignore_ascii_case(key))
        .map(|(_, node)| node)
}

fn object<'a>(fields: impl Iterator<Item = (&'a str, Value)>) -> Map<String, Value> {
    let mut grouped = std::collections::BTreeMap::<_, Vec<Value>>::new();
    for (key, value) in fields {
        grouped.entry(key).or_default().push(value);
    }
    let merge = |mut values: Vec<Value>| {
        values.dedup();
        <[Value; 1]>::try_from(values).map_or_else(Value::Array, |[only]| only)
    };
    grouped
        .into_iter()
        .map(|(key, values)| (key.to_owned(), merge(values)))
        .collect()
}

impl Node {
    fn is_null(&self) -> bool {
        self.shape == Shape::Plain && matches!(self.text.as_str(), "" | "~" | "null")
    }

    fn text(&self) -> Option<&str> {
        (!self.is_null() && !self.text.trim().is_empty()).then_some(&self.text)
    }

    fn to_json(&self) -> Value {
        let text = self.text.as_str();
        match &self.shape {
            Shape::Plain if self.is_null() => Value::Null,
            Shape::Plain if matches!(text, "true" | "false") => Value::Bool(text == "true"),
            Shape::Plain => match text.parse::<serde_json::Number>() {
                Ok(number) if number.to_string() == text => Value::Number(number),
                _ => Value::from(text),
            },
            Shape::Quoted => Value::from(text),
            Shape::List(items) => items.iter().map(Self::to_json).collect(),
            Shape::Map(fields) => object(
                fields
                    .iter()
                    .map(|(key, node)| (key.as_str(), node.to_json())),
            )
            .into(),
        }
    }
}

#[cfg(test)]
mod tests;
