//! Reads one JSON value a line, within limits on its size.

use std::io::{self, BufRead, Read};

use serde_json::Value;

use crate::rpc::{INVALID_REQUEST, PARSE_ERROR, RpcError, id_of};

const MOST_LINE_BYTES: usize = 32 << 20;
/// This bounds memory: a value of two bytes takes many times that once it is parsed.
const MOST_VALUES: usize = 100_000;
/// How much of each end of an over-long line is searched for its id.
const END_BYTES: usize = 512;

pub(crate) enum Line {
    /// A message or a batch.
    Json(Value),
    Blank,
    /// A line that was not parsed. The client waits for an answer under `id`.
    Refused {
        id: Value,
        error: RpcError,
    },
}

/// The next line, or `None` at the end of the input.
pub(crate) fn read(input: &mut dyn BufRead) -> io::Result<Option<Line>> {
    let line = read_up_to(input, MOST_LINE_BYTES + 1)?;
    if line.is_empty() {
        return Ok(None);
    }
    if line.len() > MOST_LINE_BYTES && !line.ends_with(b"\n") {
        return Ok(Some(too_large(skip_rest(input, line)?, "32 MiB")));
    }
    Ok(Some(parse(&line)))
}

fn read_up_to(input: &mut dyn BufRead, most: usize) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    input.take(most as u64).read_until(b'\n', &mut line)?;
    Ok(line)
}

fn parse(line: &[u8]) -> Line {
    let byte_order_mark = "\u{feff}".as_bytes();
    let line = line
        .strip_prefix(byte_order_mark)
        .unwrap_or(line)
        .trim_ascii();
    if line.is_empty() {
        return Line::Blank;
    }
    if count_values(line) > MOST_VALUES {
        return too_large(id_at_the_ends(line, line), "100,000 values");
    }
    match serde_json::from_slice(line) {
        Ok(value) => Line::Json(value),
        Err(_) => Line::Refused {
            id: Value::Null,
            error: RpcError::new(PARSE_ERROR, "the line is not JSON; send one message a line"),
        },
    }
}

fn too_large(id: Value, limit: &str) -> Line {
    let problem = format!("a message may hold {limit} at most; send less at once");
    let error = RpcError::new(INVALID_REQUEST, problem);
    Line::Refused { id, error }
}

/// Drops the rest of an over-long line that starts with `start`, and gives its id.
fn skip_rest(input: &mut dyn BufRead, start: Vec<u8>) -> io::Result<Value> {
    let head = start[..END_BYTES.min(start.len())].to_vec();
    let mut tail = start;
    while !tail.ends_with(b"\n") {
        tail.drain(..tail.len().saturating_sub(END_BYTES));
        let more = read_up_to(input, 1 << 20)?;
        if more.is_empty() {
            break;
        }
        tail.extend(more);
    }
    Ok(id_at_the_ends(&head, &tail))
}

/// The id of a message that is too large to parse. It stands before or after `params`, which is the large part.
fn id_at_the_ends(head: &[u8], tail: &[u8]) -> Value {
    let head = String::from_utf8_lossy(&head[..END_BYTES.min(head.len())]);
    let tail = String::from_utf8_lossy(&tail[tail.len().saturating_sub(END_BYTES)..]);
    let before = head
        .split_once("\"params\"")
        .map(|(fields, _)| format!("{fields}\"params\":0}}"));
    let after = tail
        .rsplit_once("\"id\"")
        .map(|(_, fields)| format!("{{\"id\"{fields}"));
    before
        .into_iter()
        .chain(after)
        .find_map(|end| id_of(&serde_json::from_str(&end).ok()?))
        .unwrap_or_default()
}

/// The commas outside a JSON text's strings.
fn count_values(line: &[u8]) -> usize {
    let (mut bytes, mut is_quoted, mut count) = (line.iter(), false, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => is_quoted = !is_quoted,
            _ => count += usize::from(*byte == b',' && !is_quoted),
        }
    }
    count
}
