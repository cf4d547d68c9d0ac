//! The transport: one JSON-RPC message or batch a line, one request at a time.
//!
//! The next line is read only when the last request has its answer. So writes land in the order
//! they were sent, nothing is pending at the end of input, and a blocking read holds up no work.

use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{Receiver, Sender, channel};

use rmcp::RoleServer;
use rmcp::model::ClientRequest;
use rmcp::model::{ClientJsonRpcMessage, ErrorCode, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde_json::{Value, json};

const MOST_LINE_BYTES: usize = 32 << 20;
/// A value of two bytes takes 72 once it is parsed.
const MOST_VALUES: usize = 100_000;

/// How much of each end of an over-long line is searched for its id.
const END_BYTES: usize = 512;

/// A batch that is being answered. Its answers are written as they come, as one array on one line.
struct Batch {
    rest: std::vec::IntoIter<Value>,
    has_answers: bool,
}

pub(crate) struct Lines<R, W> {
    input: R,
    output: W,
    batch: Option<Batch>,
    owes_answer: bool,
    is_broken: bool,
    faults: Sender<io::Error>,
}

impl<R: BufRead, W: Write> Lines<R, W> {
    /// The transport, and where the fault that ended it can be collected.
    pub(crate) fn new(input: R, output: W) -> (Self, Receiver<io::Error>) {
        let (faults, collected) = channel();
        (
            Self {
                input,
                output,
                batch: None,
                owes_answer: false,
                is_broken: false,
                faults,
            },
            collected,
        )
    }

    /// The next message for the server. Lines that hold none are answered here.
    fn next_message(&mut self) -> io::Result<Option<ClientJsonRpcMessage>> {
        loop {
            if let Some(message) = self.next_in_batch()? {
                return Ok(Some(message));
            }
            let line = self.read_line(MOST_LINE_BYTES + 1)?;
            if line.is_empty() {
                return Ok(None);
            }
            if line.len() > MOST_LINE_BYTES && !line.ends_with(b"\n") {
                let id = self.skip_rest(line)?;
                let problem = "a message may hold 32 MiB at most; send less at once";
                self.refuse(&id, ErrorCode::INVALID_REQUEST, problem)?;
            } else if let Some(message) = self.parse(line)? {
                return Ok(Some(message));
            }
        }
    }

    fn next_in_batch(&mut self) -> io::Result<Option<ClientJsonRpcMessage>> {
        while let Some(value) = self.batch.as_mut().and_then(|batch| batch.rest.next()) {
            if let Some(message) = self.request(value)? {
                return Ok(Some(message));
            }
        }
        if self.batch.take().is_some_and(|batch| batch.has_answers) {
            self.write_answer("]".to_owned())?;
        }
        Ok(None)
    }

    fn read_line(&mut self, most: usize) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        self.input
            .by_ref()
            .take(most as u64)
            .read_until(b'\n', &mut line)?;
        Ok(line)
    }

    /// Drops an over-long line, but finds its id, since the client waits for an answer to that.
    fn skip_rest(&mut self, mut tail: Vec<u8>) -> io::Result<Value> {
        let head = tail[..END_BYTES.min(tail.len())].to_vec();
        loop {
            tail.drain(..tail.len().saturating_sub(END_BYTES));
            let more = if tail.ends_with(b"\n") {
                Vec::new()
            } else {
                self.read_line(1 << 20)?
            };
            if more.is_empty() {
                break;
            }
            tail.extend(more);
        }
        Ok(id_at_the_ends(&head, &tail))
    }

    fn parse(&mut self, bytes: Vec<u8>) -> io::Result<Option<ClientJsonRpcMessage>> {
        let line = bytes
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(&bytes)
            .trim_ascii();
        if line.is_empty() {
            return Ok(None);
        }
        if count_values(line) > MOST_VALUES {
            let id = id_at_the_ends(line, line);
            self.refuse(
                &id,
                ErrorCode::INVALID_REQUEST,
                "a message may hold 100,000 values at most; send less at once",
            )?;
            return Ok(None);
        }
        let parsed = serde_json::from_slice::<Value>(line);
        drop(bytes);
        match parsed {
            Ok(Value::Array(messages)) if !messages.is_empty() => {
                self.batch = Some(Batch {
                    rest: messages.into_iter(),
                    has_answers: false,
                });
                Ok(None)
            }
            Ok(value) => self.request(value),
            Err(_) => {
                let problem = "the line is not JSON; send one message a line";
                self.refuse(&Value::Null, ErrorCode::PARSE_ERROR, problem)
                    .map(|()| None)
            }
        }
    }

    /// The request in one message. Anything else is answered here, or needs no answer.
    fn request(&mut self, mut value: Value) -> io::Result<Option<ClientJsonRpcMessage>> {
        let id = id_of(&value).unwrap_or_default();
        let is_notification = value.get("id").is_none() && value["method"].is_string();
        let is_answer =
            value.get("method").is_none() && (value.get("result").or(value.get("error"))).is_some();
        if is_notification || is_answer {
            // The server asks nothing, and has nothing under way that a notification could bear on.
            return Ok(None);
        }
        if value["method"] == "server/discover" {
            // This code is what makes a client go on to `initialize`.
            self.refuse(
                &id,
                ErrorCode::METHOD_NOT_FOUND,
                "server/discover is not offered; send initialize",
            )?;
            return Ok(None);
        }
        // Telling the kinds of request apart copies a message several times, so a tool's arguments go round that.
        let is_call = value["method"] == "tools/call";
        let arguments = value
            .pointer_mut("/params/arguments")
            .and_then(Value::as_object_mut)
            .filter(|_| is_call)
            .map(std::mem::take);
        if let Ok(JsonRpcMessage::Request(mut message)) =
            serde_json::from_value::<ClientJsonRpcMessage>(value)
        {
            if let ClientRequest::CallToolRequest(call) = &mut message.request {
                call.params.arguments = arguments;
            }
            return Ok(Some(JsonRpcMessage::Request(message)));
        }
        self.refuse(
            &id,
            ErrorCode::INVALID_REQUEST,
            "the message is not a JSON-RPC 2.0 request",
        )?;
        Ok(None)
    }

    fn refuse(&mut self, id: &Value, code: ErrorCode, message: &str) -> io::Result<()> {
        let answer =
            json!({"jsonrpc": "2.0", "id": id, "error": {"code": code.0, "message": message}});
        self.write_answer(answer.to_string())
    }

    fn write_answer(&mut self, answer: String) -> io::Result<()> {
        let text = match &mut self.batch {
            Some(batch) => {
                let is_first = !std::mem::replace(&mut batch.has_answers, true);
                format!("{}{answer}", if is_first { '[' } else { ',' })
            }
            None => answer + "\n",
        };
        self.output.write_all(text.as_bytes())?;
        self.output.flush()
    }

    fn break_off(&mut self, fault: io::Error) {
        self.is_broken = true;
        self.faults.send(fault).ok();
    }
}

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

fn id_of(message: &Value) -> Option<Value> {
    message
        .get("id")
        .filter(|id| id.is_string() || id.is_number())
        .cloned()
}

impl<R: BufRead + Send, W: Write + Send> Transport<RoleServer> for Lines<R, W> {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.owes_answer &= !matches!(
            message,
            JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_)
        );
        let line = serde_json::to_string(&message).map_err(io::Error::from);
        if let Err(fault) = line.and_then(|line| self.write_answer(line)) {
            self.break_off(fault);
        }
        std::future::ready(Ok(()))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        if self.is_broken {
            return None;
        }
        if self.owes_answer {
            // No wake-up is needed: `send` cannot be called until this future is dropped.
            return std::future::pending().await;
        }
        let message = self
            .next_message()
            .map_err(|fault| self.break_off(fault))
            .ok()??;
        self.owes_answer = true;
        Some(message)
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
