//! Patterns and lists of them, as people type them.

use serde_json::Value;

/// Programs that only start another one.
const WRAPPERS: [&str; 7] = ["sudo", "doas", "env", "nohup", "time", "exec", "command"];

/// One word of a pattern.
pub(super) struct Typed<'a> {
    /// Without its quotes.
    pub(super) text: String,
    pub(super) is_quoted: bool,
    pub(super) raw: &'a str,
}

impl Typed<'_> {
    pub(super) fn is_operator(&self) -> bool {
        let is_sign = |letter: char| "|&<>;".contains(letter);
        let is_joined =
            self.raw.ends_with(';') || self.raw.contains("&&") || self.raw.contains(">&");
        !self.is_quoted && self.raw != "\\;" && (self.raw.chars().all(is_sign) || is_joined)
    }

    pub(super) fn is_assignment(&self) -> bool {
        let is_name = |name: &str| {
            name.chars()
                .all(|it| it.is_ascii_alphanumeric() || it == '_')
        };
        self.raw
            .split_once('=')
            .is_some_and(|(name, _)| is_name(name))
    }
}

/// A pattern without what people put around it: backticks, `Bash(…)`, a prompt, a comment, extra spaces.
pub(super) fn tidy(typed: &str) -> String {
    let mut text = typed.trim().trim_matches('`').trim();
    for quote in ['"', '\''] {
        let inside = text
            .strip_prefix(quote)
            .and_then(|it| it.strip_suffix(quote));
        text = inside.filter(|it| !it.contains(quote)).unwrap_or(text);
    }
    if let Some((tool, inside)) = text.strip_suffix(')').and_then(|it| it.split_once('('))
        && ["bash", "powershell", "shell"].contains(&tool.trim().to_lowercase().as_str())
    {
        text = inside.trim();
    }
    let text = text.strip_prefix("$ ").unwrap_or(text);
    let Some(words) = words(text) else {
        return text.to_owned();
    };
    let words = words
        .iter()
        .map(|word| word.raw)
        .take_while(|raw| *raw != "#");
    let text = Vec::from_iter(words).join(" ");
    match text.strip_suffix(":*") {
        Some(start) => format!("{} *", start.trim_end()),
        None => text,
    }
}

/// `None` if a quote is never closed. A backslash escapes nothing, since it is usually part of a Windows path.
pub(super) fn words(text: &str) -> Option<Vec<Typed<'_>>> {
    let pieces = split_outside_quotes(text, |_, rest| rest.starts_with(char::is_whitespace))?;
    let words = pieces.into_iter().filter(|raw| !raw.is_empty()).map(|raw| {
        let mut open = None;
        let text: String = raw.chars().filter(|it| !toggles(&mut open, *it)).collect();
        Typed {
            is_quoted: text.len() < raw.len(),
            text,
            raw,
        }
    });
    Some(words.collect())
}

/// Whether `letter` opens or closes a quote.
fn toggles(open: &mut Option<char>, letter: char) -> bool {
    match *open {
        Some(quote) if quote == letter => *open = None,
        None if matches!(letter, '"' | '\'') => *open = Some(letter),
        _ => return false,
    }
    true
}

/// Cuts out each unquoted character at which `is_cut` holds of the text before it and the text from it on.
fn split_outside_quotes(text: &str, is_cut: impl Fn(&str, &str) -> bool) -> Option<Vec<&str>> {
    let (mut pieces, mut start, mut open) = (Vec::new(), 0, None);
    for (at, letter) in text.char_indices() {
        if !toggles(&mut open, letter) && open.is_none() && is_cut(&text[..at], &text[at..]) {
            pieces.push(&text[start..at]);
            start = at + letter.len_utf8();
        }
    }
    pieces.push(&text[start..]);
    open.is_none().then_some(pieces)
}

pub(super) fn without_wrappers<'a, 'b>(words: &'a [Typed<'b>]) -> &'a [Typed<'b>] {
    let is_wrapper = |word: &&Typed<'_>| WRAPPERS.contains(&word.raw) || word.is_assignment();
    &words[words.iter().take_while(is_wrapper).count()..]
}

/// The patterns in the value of a frontmatter field.
pub(super) fn listed(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => (items.iter())
            .flat_map(|item| match item {
                Value::String(text) => in_item(text),
                other => listed(other),
            })
            .collect(),
        Value::String(text) => split(text, |_, rest| rest.starts_with(", ")),
        Value::Bool(false) => vec![super::NONE.to_owned()],
        // YAML reads `- git commit -m wip: *` as a map.
        Value::Object(fields) => (fields.iter())
            .filter_map(|(start, rest)| Some(tidy(&format!("{start}: {}", rest.as_str()?))))
            .collect(),
        _ => Vec::new(),
    }
}

/// The patterns in one item of a list. A comma belongs to the pattern, unless that has clearly ended.
pub(super) fn in_item(text: &str) -> Vec<String> {
    if let Ok(items) = serde_json::from_str::<Vec<String>>(text) {
        return items.iter().flat_map(|item| in_item(item)).collect();
    }
    split(text, |before, rest| {
        let has_ended = before.ends_with(['*', '`', ')']) && rest.starts_with(", ");
        has_ended || (before.ends_with(" *") && rest.starts_with(','))
    })
}

fn split(text: &str, is_cut: impl Fn(&str, &str) -> bool) -> Vec<String> {
    let lines = text
        .lines()
        .map(|line| line.trim().trim_start_matches("- "));
    let pieces = lines.flat_map(|line| split_outside_quotes(line, &is_cut).unwrap_or(vec![line]));
    pieces.map(tidy).filter(|it| !it.is_empty()).collect()
}
