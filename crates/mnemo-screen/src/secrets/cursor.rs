//! Bounded reading around a keyword, which is what keeps the check linear.

/// How far a rule reads on from its keyword.
const REACH: usize = 320;
/// How much of a value a rule looks at. The rest of a longer one is added after it is found.
pub(super) const LONGEST_VALUE: usize = 128;

pub(super) fn ahead(text: &str, at: usize) -> &str {
    cut(&text[at..], REACH)
}

pub(super) fn behind(text: &str, at: usize, reach: usize) -> &str {
    &text[text.ceil_char_boundary(at.saturating_sub(reach))..at]
}

pub(super) fn cut(text: &str, most: usize) -> &str {
    &text[..text.floor_char_boundary(most)]
}

/// The leading ASCII characters of `text` that `allowed` accepts.
pub(super) fn run(text: &str, allowed: impl Fn(u8) -> bool) -> &str {
    let end = text.bytes().position(|b| !b.is_ascii() || !allowed(b));
    &text[..end.unwrap_or(text.len())]
}

/// The trailing ASCII characters of `text` that `allowed` accepts.
pub(super) fn run_back(text: &str, allowed: impl Fn(u8) -> bool) -> &str {
    let before = text.bytes().rposition(|b| !b.is_ascii() || !allowed(b));
    &text[before.map_or(0, |at| at + 1)..]
}

/// `strip_prefix` for long lists, where the first byte settles nearly every entry.
pub(super) fn after<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    if text.as_bytes().first() != prefix.as_bytes().first() {
        return None;
    }
    text.strip_prefix(prefix)
}

pub(super) fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

pub(super) fn is_base64_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

pub(super) fn is_one_of(word: &str, list: &[&str]) -> bool {
    list.iter().any(|entry| entry.eq_ignore_ascii_case(word))
}

/// Something that may be a value, without its quotes and the sentence's punctuation.
#[derive(Clone, Copy)]
pub(super) struct Candidate<'a> {
    pub value: &'a str,
    pub quoted: bool,
    pub rest: &'a str,
}

const QUOTES: [(&str, &str); 10] = [
    ("`", "`"),
    ("\"", "\""),
    ("'", "'"),
    ("\\\"", "\\\""),
    ("“", "”"),
    ("„", "“"),
    ("‘", "’"),
    ("«", "»"),
    ("「", "」"),
    ("『", "』"),
];

impl<'a> Candidate<'a> {
    pub fn read(text: &'a str) -> Self {
        let text = text.trim_start_matches([' ', '\t', '*']);
        for (open, close) in QUOTES {
            if let Some(inner) = after(text, open)
                && let Some((value, _)) = cut(inner, LONGEST_VALUE).split_once(close)
                && !value.contains('\n')
            {
                let rest = &inner[value.len() + close.len()..];
                return Self {
                    value: value.trim().trim_matches(['"', '\'']),
                    quoted: true,
                    rest,
                };
            }
        }
        let text = text.trim_start_matches(['`', '"', '\'']);
        // Chinese, Japanese and Korean run on after a value without a space.
        let ends =
            |c: char| c.is_whitespace() || c >= '\u{2000}' && c != '…' || "`\"'|,;\\".contains(c);
        let window = cut(text, LONGEST_VALUE);
        let word = &window[..window.find(ends).unwrap_or(window.len())];
        let word = word.split_once("</").map_or(word, |(word, _)| word);
        let value = if word.ends_with("...") {
            word
        } else {
            word.trim_end_matches(['.', ':', ')', ']', '}', '*', '?'])
        };
        Self {
            value,
            quoted: false,
            rest: &text[value.len()..],
        }
    }
}
