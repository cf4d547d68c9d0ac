//! Bytes to text, and text that is safe to print.

use std::borrow::Cow;

use crate::markdown;

/// Why a file cannot be read as text.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// It holds a NUL, as binary files and UTF-16 without a byte order mark do.
    #[error("not UTF-8 text: it looks binary (a NUL byte on line {line})")]
    Binary {
        /// The line of the first NUL, from 1.
        line: usize,
    },
    /// It is in another encoding, or damaged.
    #[error("not UTF-8 text: line {line} holds an invalid byte")]
    NotUtf8 {
        /// The line of the first invalid byte, from 1.
        line: usize,
    },
    /// It starts with a UTF-16 byte order mark, but what follows is not lines of UTF-16.
    #[error("not UTF-8 text: it starts like UTF-16 but does not decode to lines of text")]
    NotUtf16,
}

impl DecodeError {
    /// What to do about it.
    pub fn advice(&self) -> Option<String> {
        Some("if it is a memory file, save it as UTF-8".to_owned())
    }
}

/// Reads UTF-8, or UTF-16 that has a byte order mark, decodes cleanly and holds a line end.
///
/// The result has LF line ends and no byte order mark. Every line keeps its number.
pub fn decode(bytes: &[u8]) -> Result<String, DecodeError> {
    let line_at = |offset| {
        1 + bytes
            .iter()
            .take(offset)
            .filter(|byte| **byte == b'\n')
            .count()
    };
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => Cow::Owned(utf16(rest, u16::from_le_bytes)?),
        [0xfe, 0xff, rest @ ..] => Cow::Owned(utf16(rest, u16::from_be_bytes)?),
        _ => {
            if let Some(offset) = memchr::memchr(0, bytes) {
                return Err(DecodeError::Binary {
                    line: line_at(offset),
                });
            }
            let text = std::str::from_utf8(bytes).map_err(|error| DecodeError::NotUtf8 {
                line: line_at(error.valid_up_to()),
            })?;
            Cow::Borrowed(text)
        }
    };
    let text = text.trim_start_matches('\u{feff}');
    Ok(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.to_owned()
    })
}

/// A Markdown text without its code. A fence that is never closed hides nothing.
pub fn without_code(text: &str) -> String {
    let (mut prose, mut fenced) = (String::new(), String::new());
    // The added line is still fenced only if the last fence is open.
    let text = format!("{text}\n\n");
    for line in markdown::lines(&text) {
        if line.fenced {
            fenced.extend([line.text, "\n"]);
            continue;
        }
        fenced.clear();
        let mut start = 0;
        for span in mnemo_screen::code_spans(line.text) {
            prose.extend([&line.text[start..span.start], "code"]);
            start = span.end;
        }
        prose.extend([&line.text[start..], "\n"]);
    }
    prose + &fenced
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, DecodeError> {
    let (pairs, odd) = bytes.as_chunks::<2>();
    char::decode_utf16(pairs.iter().copied().map(unit))
        .collect::<Result<String, _>>()
        .ok()
        // Nearly any bytes decode as UTF-16, so a line end has to vouch for them.
        .filter(|text| odd.is_empty() && text.contains(['\n', '\r']) && !text.contains('\0'))
        .ok_or(DecodeError::NotUtf16)
}

/// Removes terminal escape sequences, controls other than LF and tab, and bidi overrides.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }
    let mut clean = String::with_capacity(text.len());
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        let rest = letters.as_str();
        match letter {
            '\x1b' => letters = after_escape(rest).chars(),
            '\u{9b}' => letters = after_control_sequence(rest).chars(),
            '\u{90}' | '\u{98}' | '\u{9d}'..='\u{9f}' => {
                letters = after_control_string(rest).chars()
            }
            _ if is_unprintable(letter) => {}
            _ => clean.push(letter),
        }
    }
    Cow::Owned(clean)
}

fn is_unprintable(letter: char) -> bool {
    (letter.is_control() && !matches!(letter, '\n' | '\t'))
        || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn after_escape(text: &str) -> &str {
    if let Some(rest) = text.strip_prefix('[') {
        after_control_sequence(rest)
    } else if let Some(rest) = text.strip_prefix([']', 'P', 'X', '^', '_']) {
        after_control_string(rest)
    } else {
        let rest = text.trim_start_matches(|letter| matches!(letter, '!'..='/'));
        rest.strip_prefix(|letter| matches!(letter, '0'..='~'))
            .unwrap_or(text)
    }
}

fn after_control_sequence(text: &str) -> &str {
    let rest = text.trim_start_matches(|letter| matches!(letter, ' '..='?'));
    rest.strip_prefix(|letter| matches!(letter, '@'..='~'))
        .unwrap_or(text)
}

/// A string that is never terminated stays, as harmless text, rather than hide all that follows.
fn after_control_string(text: &str) -> &str {
    let rest = text.trim_start_matches(|letter: char| !letter.is_control());
    rest.strip_prefix(['\x07', '\u{9c}'])
        .or_else(|| rest.strip_prefix("\x1b\\"))
        .unwrap_or(text)
}

/// [`printable`] text on one line, of at most `max_chars` characters. A cut ends with `…`.
pub fn one_line(text: &str, max_chars: usize) -> String {
    let is_plain = |byte: u8| byte == b' ' || byte.is_ascii_graphic();
    if text.len() <= max_chars && text.bytes().all(is_plain) && !text.contains("  ") {
        return text.trim().to_owned();
    }
    let text = printable(text);
    let words = text
        .split_whitespace()
        .flat_map(|word| std::iter::once(' ').chain(word.chars()));
    let mut letters = words.skip(1);
    let mut line: String = letters.by_ref().take(max_chars).collect();
    if letters.next().is_some() && line.pop().is_some() {
        line.truncate(line.trim_end().len());
        line.push('…');
    }
    line
}

/// Drops outer blank lines, and keeps the indentation of the first line that is left.
pub(crate) fn trim_blank_lines(text: &str) -> &str {
    let Some(first) = text.find(|letter: char| !letter.is_whitespace()) else {
        return "";
    };
    let start = text[..first].rfind('\n').map_or(0, |at| at + 1);
    let last = text.trim_end().len();
    let end = text[last..]
        .find(['\r', '\n'])
        .map_or(text.len(), |at| last + at);
    &text[start..end]
}

#[cfg(test)]
pub(crate) mod tests;
