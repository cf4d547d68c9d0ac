//! Whether a block says `type: user`, however badly.
//!
//! This looks at lines and not at parsed fields: a missed `user` publishes a private note, while a
//! wrong one only keeps a note at home.

use super::{key_line, scalar};

pub(crate) fn says_user(raw: &str) -> bool {
    let mut in_text_under = None;
    let mut in_type_under = None;
    let (mut aliased, mut anchored) = (false, false);
    for line in raw.lines() {
        let text = line.trim_start();
        let indent = line.len() - text.len();
        if text.is_empty()
            || text.starts_with('#')
            || in_text_under.is_some_and(|outer| indent > outer)
        {
            continue;
        }
        in_text_under = None;
        in_type_under = in_type_under.filter(|outer| indent > *outer || text.starts_with('-'));
        let text = text.trim_start_matches(['-', ' ']);
        let field = key_line(text);
        if in_type_under.is_some() && field.is_none() && names_user(text) {
            return true;
        }
        let (key, value) = field.unwrap_or(("", text));
        anchored |= value.starts_with('&') && names_user(value);
        if is_type(key) {
            if names_user(value) {
                return true;
            }
            aliased |= value.starts_with('*');
            in_type_under = Some(indent);
        } else if scalar::is_block_header(value) && !key.eq_ignore_ascii_case("metadata") {
            in_text_under = Some(indent);
        } else if !["name", "description"]
            .iter()
            .any(|prose| prose.eq_ignore_ascii_case(key))
        {
            let mut inline = value
                .split(['{', ','])
                .filter_map(|item| key_line(item.trim()));
            if inline.any(|(key, value)| is_type(key) && names_user(value)) {
                return true;
            }
        }
    }
    aliased && anchored
}

fn is_type(key: &str) -> bool {
    key.eq_ignore_ascii_case("type") || key.eq_ignore_ascii_case("metadata.type")
}

/// Whether the value, or one of several, starts with the word `user` after any tag or anchor.
fn names_user(value: &str) -> bool {
    let decoded = scalar::quoted(value);
    let value = decoded.as_deref().unwrap_or(value);
    value
        .split('#')
        .next()
        .unwrap_or(value)
        .split([',', '|', '/', '+'])
        .any(|item| {
            item.split_whitespace()
                .filter(|word| !word.starts_with(['!', '&']))
                .flat_map(|word| {
                    word.split(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter))
                })
                .find(|word| !word.is_empty())
                .is_some_and(|word| word.eq_ignore_ascii_case("user"))
        })
}
