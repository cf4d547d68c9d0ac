//! The ways in which an owner marks a note as personal, such as the line `private: yes`.

use serde_json::Value;

use crate::Entry;
use crate::frontmatter::{self, key_line};
use crate::markdown;

fn is_one_of(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

fn bare(value: &str) -> &str {
    let value = value.split('#').next().unwrap_or(value);
    value.trim().trim_matches(['"', '\'', ' '])
}

/// Whether a line of a note's text with this key and value is a mark.
fn is_mark(key: &str, value: &str) -> bool {
    const WORDS: [&str; 3] = ["personal", "private", "confidential"];
    let value = bare(value);
    (is_one_of(key, &WORDS) && is_one_of(value, &["true", "yes", "y", "on", "1"]))
        || (is_one_of(key, &["type"]) && is_one_of(value, &WORDS))
}

/// The same for a field. Within a text, `visibility: private` is more likely about code.
fn is_mark_in_fields(key: &str, value: &str) -> bool {
    let mut items = bare(value).split(['[', ']', ',']).map(bare);
    is_mark(key, value)
        || (is_one_of(key, &["share", "shared"])
            && is_one_of(bare(value), &["false", "no", "never"]))
        || (is_one_of(key, &["visibility", "scope", "audience", "privacy", "tags"])
            && items.any(|item| is_one_of(item, &["personal", "private", "confidential", "desk"])))
}

/// Whether a field of a page marks it.
pub(crate) fn is_marking_field(field: &str, value: &Value) -> bool {
    match value {
        Value::Object(inner) => {
            field == "metadata"
                && inner
                    .iter()
                    .any(|(field, value)| is_marking_field(field, value))
        }
        other => is_mark_in_fields(field, &other.to_string()),
    }
}

/// Whether a frontmatter block has a mark.
pub(crate) fn in_frontmatter(block: &str) -> bool {
    let items = block.lines().flat_map(|line| {
        let inline = line.strip_prefix("metadata: {").unwrap_or_default();
        inline.split([',', '}']).chain([line])
    });
    items
        .filter_map(|item| key_line(item.trim()))
        .any(|(key, value)| is_mark_in_fields(key, value))
}

/// Whether a line of a text is a mark and nothing else. Code is passed over.
pub(crate) fn in_text(text: &str) -> bool {
    const LONGEST_LINE: usize = 60;
    let mut lines = markdown::lines(text).filter(|line| {
        !line.fenced && line.text.len() < LONGEST_LINE && !line.text.starts_with([' ', '\t'])
    });
    frontmatter::split(text).0.is_some_and(in_frontmatter)
        || lines.any(|line| {
            let item = markdown::after_bullet(line.text)
                .unwrap_or(line.text)
                .trim_end();
            let item = item
                .trim_start_matches("<!--")
                .trim_end_matches("-->")
                .trim();
            item.contains(':')
                && key_line(&item.replace("**", "")).is_some_and(|(key, value)| is_mark(key, value))
        })
}

/// The places in which an entry is marked.
pub(crate) fn of(entry: &Entry) -> impl Iterator<Item = String> {
    let source = entry.provenance.as_ref();
    let frontmatter = source.and_then(|source| source.frontmatter.as_deref());
    let mut fields = entry.extra.iter();
    let places = [
        (
            "fields",
            fields.any(|(field, value)| is_marking_field(field, value)),
        ),
        ("file", frontmatter.is_some_and(in_frontmatter)),
        ("text", in_text(entry.text())),
    ];
    let marked = places.into_iter().filter(|(_, is_marked)| *is_marked);
    marked.map(|(place, _)| place.to_owned())
}
