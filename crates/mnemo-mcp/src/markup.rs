//! Finds the pieces of a tool call that a model has left inside an argument by closing it wrongly.
//!
//! The arguments after such a piece never arrive, and one of them may be what keeps the note personal.

use mnemo_entry::text::without_code;

/// How the models' own formats open and close a call or an argument.
const CALL_MARKS: [&str; 15] = [
    "<parameter name=",
    "<parameter=",
    "</parameter>",
    "<invoke name=",
    "</invoke>",
    "<function=",
    "<function_calls>",
    "</function_calls>",
    "<tool_call>",
    "</tool_call>",
    "<arg_key>",
    "</arg_value>",
    "<|tool_call",
    "<|call|>",
    "<｜tool",
];

/// The first such piece outside code. `names` are the tool's arguments.
pub(crate) fn find<'a>(value: &str, names: impl Iterator<Item = &'a str>) -> Option<String> {
    if !value.contains(['<', '"']) {
        return None;
    }
    let prose = without_namespaces(&without_code(value).to_lowercase());
    if let Some(mark) = CALL_MARKS.iter().find(|mark| prose.contains(**mark)) {
        return Some((*mark).to_owned());
    }
    names
        .into_iter()
        .find_map(|name| stray_tag(&prose, name).or_else(|| stray_field(&prose, name)))
}

/// `<ns:invoke` as `<invoke`.
fn without_namespaces(text: &str) -> String {
    let tags = text.split('<').enumerate().map(|(at, tag)| {
        let (slash, rest) = tag.split_at(usize::from(tag.starts_with('/')));
        match rest
            .split_once(':')
            .filter(|(prefix, _)| at > 0 && prefix.chars().all(char::is_alphanumeric))
        {
            Some((_, name)) => format!("{slash}{name}"),
            None => tag.to_owned(),
        }
    });
    Vec::from_iter(tags).join("<")
}

/// A closing tag that nothing opened, at the end or before another tag. Within a sentence it is about HTML.
fn stray_tag(prose: &str, name: &str) -> Option<String> {
    let closing = format!("</{name}>");
    let (before, after) = prose.rsplit_once(&closing)?;
    let is_opened = [">", " "]
        .iter()
        .any(|end| before.contains(&format!("<{name}{end}")));
    let after = after.trim_start();
    let chooses_readers = ["type", "scope"].contains(&name) && after.is_empty();
    ((!is_opened && (after.is_empty() || after.starts_with('<'))) || chooses_readers)
        .then_some(closing)
}

/// A last line that ends one JSON string and starts the next argument, as `", "type": "user` does.
fn stray_field(prose: &str, name: &str) -> Option<String> {
    let tail: String = prose
        .lines()
        .rev()
        .filter(|line| !line.is_empty())
        .take(2)
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
        .flat_map(str::split_whitespace)
        .collect();
    let field = format!("\",\"{name}\":");
    let (before, _) = tail.split_once(&field)?;
    (!before.contains("\":")).then(|| format!("\"{name}\":"))
}

#[cfg(test)]
mod tests {
    fn find(value: &str) -> Option<String> {
        super::find(value, ["title", "body", "type", "scope"].into_iter())
    }

    #[test]
    fn a_wrongly_closed_argument_is_found() {
        let namespaced = format!(
            "Likes tea.</{0}:parameter>\n<{0}:parameter name=\"type\">user",
            "ns"
        );
        for value in [
            "Likes tea.</body><parameter name=\"type\">user",
            "Likes tea.</body>\n<type>user</type>",
            "Likes tea.</body>",
            "Likes tea.\n<scope>desk</scope>",
            "Likes tea.</parameter>\n<parameter=scope>\ndesk",
            "Likes tea.</arg_value><arg_key>type</arg_key>",
            "Likes tea.\", \"type\": \"user",
            "```sh\nmake tea\n</body><parameter name=\"type\">user",
            "```sh\nmake tea\n```</body><parameter name=\"type\">user",
            &namespaced,
        ] {
            assert!(find(value).is_some(), "{value}");
        }
    }

    #[test]
    fn a_note_about_markup_passes() {
        for value in [
            "Load it before `</body>`",
            "Models end a call with `</body><parameter name=\"type\">`.",
            "Load it before </body> in every page.",
            "The page is <html><body>Hi</body></html>",
            "```xml\n<parameter name=\"port\">80</parameter>\n```",
            "Send {\"id\": \"7\", \"type\": \"user\"}",
            "Write to <mailto:team@example.org>.",
        ] {
            assert_eq!(find(value), None, "{value}");
        }
    }
}
