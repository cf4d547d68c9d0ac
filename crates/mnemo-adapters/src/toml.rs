//! The table `[mcp_servers.mnemo]` of a TOML file. The parser only says where things are, since it would write other bytes back.

use camino::Utf8Path;
use serde_json::Value;
use toml_edit::{Document, Item, Table};

use crate::Error;
use crate::server::{is_our_server, name_is_taken};

const HEADER: &str = "[mcp_servers.mnemo]";

fn parse<'a>(path: &Utf8Path, text: &'a str) -> Result<Document<&'a str>, Error> {
    Document::parse(text).map_err(|error| {
        // The parser's whole message quotes the line, which may hold a key.
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start.min(text.len()))];
        let line = 1 + before.iter().filter(|byte| **byte == b'\n').count();
        Error::new(
            path,
            format!("line {line} is not valid TOML: {}", error.message()),
            "correct it, then run the command again",
        )
    })
}

fn ours<'a>(document: &'a Document<&str>) -> Option<&'a Item> {
    document.get("mcp_servers")?.get("mnemo")
}

fn inline(path: &Utf8Path) -> Error {
    Error::new(
        path,
        "it lists its MCP servers inline",
        "give each a table of its own, such as [mcp_servers.NAME]",
    )
}

/// The whole file. Numbers and dates read as null.
pub(crate) fn to_json(path: &Utf8Path, text: &str) -> Result<Value, Error> {
    Ok(item_to_json(parse(path, text)?.as_item()))
}

fn item_to_json(item: &Item) -> Value {
    if let Some(table) = item.as_table_like() {
        table
            .iter()
            .map(|(key, item)| (key, item_to_json(item)))
            .collect()
    } else if let Some(array) = item.as_array() {
        array
            .iter()
            .map(|value| item_to_json(&Item::Value(value.clone())))
            .collect()
    } else {
        item.as_bool()
            .map_or_else(|| item.as_str().into(), Value::from)
    }
}

/// The fields of the server.
pub(crate) fn server(path: &Utf8Path, text: &str) -> Result<Option<Value>, Error> {
    Ok(ours(&parse(path, text)?).map(item_to_json))
}

/// The names that the server's `env_vars` lacks.
pub(crate) fn lacking_variables<'a>(old: &Value, fields: &'a Value) -> Vec<&'a Value> {
    let listed = || old["env_vars"].as_array().into_iter().flatten();
    let wanted = fields["env_vars"].as_array().into_iter().flatten();
    wanted
        .filter(|name| !listed().any(|known| known == *name || known["name"] == **name))
        .collect()
}

/// Adds to an `env_vars` that is there, after its last name, so that the user's names and comments stay.
fn with_variables(path: &Utf8Path, text: &str, fields: &Value) -> Result<String, Error> {
    let (document, mut new) = (parse(path, text)?, text.to_owned());
    if let Some(server) = ours(&document)
        && let Some(list) = server.get("env_vars").and_then(Item::as_array)
        && let Some(span) = list.span()
    {
        let lacking = lacking_variables(&item_to_json(server), fields);
        let names: String = lacking.iter().map(|name| format!(",{name}")).collect();
        match list.iter().last().and_then(|last| last.span()) {
            Some(last) => new.insert_str(last.end, &names),
            None => new.insert_str(span.start + 1, names.trim_start_matches(',')),
        }
    }
    Ok(new)
}

/// The JSON of a string, or of a list of them, is TOML too.
pub(crate) fn with_server(path: &Utf8Path, text: &str, fields: &Value) -> Result<String, Error> {
    let document = parse(path, text)?;
    let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let lacking = fields
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(name, _)| ours(&document).and_then(|old| old.get(name)).is_none());
    let lines: String = lacking
        .map(|(name, value)| format!("{end}{name} = {value}"))
        .collect();
    let mut new = text.to_owned();
    match server(path, text)? {
        Some(old) if !is_our_server(&old, fields) => return Err(name_is_taken(path)),
        Some(old) => {
            let command = ours(&document)
                .and_then(|old| old.get("command")?.span())
                .unwrap_or_default();
            new.insert_str(line_end(text, command.end), &lines);
            if old["command"] != fields["command"] {
                new.replace_range(command, &fields["command"].to_string());
            }
        }
        None if text.is_empty() => new = format!("{HEADER}{lines}{end}"),
        None if text.ends_with('\n') => new += &format!("{end}{HEADER}{lines}{end}"),
        None => new += &format!("{end}{end}{HEADER}{lines}"),
    }
    let lands = parse(path, &new).is_ok_and(|new| {
        ours(&new)
            .and_then(Item::as_table)
            .is_some_and(|table| !table.is_dotted())
    });
    if lands {
        with_variables(path, &new, fields)
    } else {
        Err(inline(path))
    }
}

pub(crate) fn without_server(path: &Utf8Path, text: &str, fields: &Value) -> Result<String, Error> {
    let mut new = text.to_owned();
    if server(path, text)?.is_some_and(|old| is_our_server(&old, fields)) {
        let (document, mut spans) = (parse(path, text)?, Vec::new());
        let table = ours(&document)
            .and_then(Item::as_table)
            .filter(|table| !table.is_dotted());
        collect(table.ok_or_else(|| inline(path))?, &mut spans);
        spans.sort_unstable();
        for (start, end) in spans.into_iter().rev() {
            // With the table go its own line end and the blank line before it.
            let (before, after) = (&new[..start], &new[line_end(&new, end)..]);
            new = match before.is_empty() {
                true => after
                    .trim_start_matches('\r')
                    .strip_prefix('\n')
                    .unwrap_or(after)
                    .to_owned(),
                false => {
                    let before = without_line_end(before).unwrap_or(before);
                    format!("{}{after}", without_line_end(before).unwrap_or(before))
                }
            };
        }
    }
    Ok(new)
}

/// From each header to its last value, for a table and those below it.
fn collect(table: &Table, spans: &mut Vec<(usize, usize)>) {
    let values = table
        .get_values()
        .into_iter()
        .filter_map(|(_, value)| value.span());
    let header = table
        .span()
        .filter(|_| !table.is_implicit() && !table.is_dotted());
    spans.extend(header.map(|header| {
        (
            header.start,
            values.fold(header.end, |end, value| end.max(value.end)),
        )
    }));
    table
        .iter()
        .filter_map(|(_, item)| item.as_table())
        .for_each(|below| collect(below, spans));
}

fn line_end(text: &str, from: usize) -> usize {
    text[from..]
        .find(['\r', '\n'])
        .map_or(text.len(), |at| from + at)
}

fn without_line_end(text: &str) -> Option<&str> {
    text.strip_suffix("\r\n")
        .or_else(|| text.strip_suffix('\n'))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fields(command: &str) -> Value {
        json!({"command": command, "args": ["mcp", "serve"]})
    }

    #[test]
    fn what_was_added_comes_out_byte_for_byte() {
        let path = Utf8Path::new("config.toml");
        for text in [
            "",
            "a = 1",
            "a = 1 # one\n",
            "# top\r\n[x]\r\nb = 'c'\r\n\r\n",
            "\u{feff}a = 1\n",
            "[mcp_servers.other]\ncommand = 'x'\n# end\n",
        ] {
            let added = with_server(path, text, &fields("/a/mnemo-cli")).unwrap();
            assert!(added.starts_with(text), "{added:?}");
            let moved = with_server(path, &added, &fields("/b b/mnemo-cli")).unwrap();
            assert_eq!(moved, added.replace("/a/", "/b b/"));
            assert_eq!(
                without_server(path, &moved, &fields("mnemo-cli")).unwrap(),
                text
            );
        }
    }

    #[test]
    fn what_the_agent_wrote_around_it_stays() {
        let path = Utf8Path::new("config.toml");
        let added = with_server(path, "a = 1\n", &fields("mnemo-cli")).unwrap();
        let grown =
            format!("{added}\n# mine\n[z]\nq = 1\n\n[mcp_servers.mnemo.tools.x]\nok = true\n");
        assert_eq!(
            without_server(path, &grown, &fields("mnemo-cli")).unwrap(),
            "a = 1\n\n# mine\n[z]\nq = 1\n"
        );
    }

    #[test]
    fn an_inline_table_is_refused_by_name() {
        let error = with_server(
            "config.toml".into(),
            "mcp_servers = { x = { command = 'y' } }\n",
            &fields("mnemo-cli"),
        );
        assert!(error.unwrap_err().problem.contains("inline"));
    }
}
