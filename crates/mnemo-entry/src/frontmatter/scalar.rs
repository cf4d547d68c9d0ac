//! Quoted and block scalars: the values that the YAML parser reads better than lines do.

use yaml_rust2::YamlLoader;

/// A line of the frontmatter.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub indent: usize,
    /// Without outer spaces.
    pub text: &'a str,
}

/// The bytes of the quoted string that `text` starts with, both quotes included.
pub(super) fn quoted_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let quote = *bytes
        .first()
        .filter(|first| matches!(first, b'"' | b'\''))?;
    let mut at = 1;
    loop {
        at += match (quote, *bytes.get(at)?) {
            (b'"', b'\\') => 2,
            (b'\'', b'\'') if bytes.get(at + 1) == Some(&b'\'') => 2,
            (_, byte) if byte == quote => return Some(at + 1),
            _ => 1,
        };
    }
}

/// `#3` is more likely a number than a comment, so a comment needs a space after its mark.
pub(super) fn is_comment_or_nothing(after_value: &str) -> bool {
    after_value.is_empty() || after_value.trim_start().starts_with("# ")
}

/// What `text` says if all of it is one quoted string, not a sentence that opens with a quote.
pub(super) fn quoted(text: &str) -> Option<String> {
    let (string, after) = text.split_at(quoted_length(text)?);
    if !is_comment_or_nothing(after) {
        return None;
    }
    let inside = &string[1..string.len() - 1];
    Some(if string.starts_with('\'') {
        inside.replace("''", "'")
    } else if inside.contains('\\') {
        // JSON's escapes are the usual ones, and only its parser joins surrogate pairs. Where
        // neither parser agrees, the backslashes are a Windows path.
        let decoded = serde_json::from_str(string)
            .ok()
            .or_else(|| yaml(&string.replace('\n', "\\n")));
        decoded.unwrap_or_else(|| inside.to_owned())
    } else {
        inside.to_owned()
    })
}

pub(super) fn is_block_header(inline: &str) -> bool {
    inline.strip_prefix(['|', '>']).is_some_and(|rest| {
        is_comment_or_nothing(rest.trim_start_matches(|mark| matches!(mark, '+' | '-' | '1'..='9')))
    })
}

/// The text of a `|` or `>` scalar, without its last line end.
pub(super) fn block(inline: &str, below: &[Line]) -> Option<String> {
    if !is_block_header(inline) {
        return None;
    }
    // Every line is indented at least as far as the first, so none can end the scalar.
    let margin = below
        .iter()
        .find(|line| !line.text.is_empty())
        .map_or(0, |line| line.indent);
    let mut source = format!("{}-\n", &inline[..1]);
    for line in below {
        if !line.text.is_empty() {
            source.extend(std::iter::repeat_n(
                ' ',
                1 + line.indent.saturating_sub(margin),
            ));
        }
        source.extend([line.text, "\n"]);
    }
    Some(yaml(&source).unwrap_or_else(|| {
        below
            .iter()
            .map(|line| line.text)
            .collect::<Vec<_>>()
            .join("\n")
    }))
}

fn yaml(scalar: &str) -> Option<String> {
    // The parser takes CR for a line end and NUL for the end of input.
    if scalar.contains(['\r', '\0']) {
        return None;
    }
    let documents = YamlLoader::load_from_str(&format!("value: {scalar}")).ok()?;
    documents.first()?["value"].as_str().map(str::to_owned)
}
