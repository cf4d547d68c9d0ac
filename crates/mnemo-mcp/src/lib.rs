//! The memory tools, as an MCP server named `mnemo`.
//!
//! [`serve`] answers on any pair of streams, such as standard input and output:
//!
//! ```
//! # let sandbox = mnemo_testkit::Sandbox::new();
//! # let host = sandbox.host();
//! let request = r#"{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}"#;
//! let mut answer = Vec::new();
//! mnemo_mcp::serve(host, Default::default(), &mut request.as_bytes(), &mut answer)?;
//! assert!(String::from_utf8(answer)?.contains("memory_search"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arguments;
mod catalogue;
mod lines;
mod markup;
mod prompts;
mod refusal;
mod rpc;
mod server;
mod tools;

use std::io::{self, BufRead, Write};

use mnemo_host::Host;
use mnemo_local::{Backends, Local};
use serde_json::Value;

use crate::lines::Line;
use crate::server::Server;

/// Serves the tools, one JSON-RPC message or batch a line, until `input` ends or `output` is closed.
/// The error is that of a stream which broke in any other way.
///
/// A line is read only when the one before has its answer, so writes land in the order they were sent.
/// An undo of a teammate's write reads the remote's history through `backends`.
pub fn serve(
    host: Host,
    backends: Backends,
    input: &mut dyn BufRead,
    output: &mut dyn Write,
) -> io::Result<()> {
    warn_of_pages_left_behind(&host);
    match answer_lines(&mut Server::new(host, backends), input, output) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        ended => ended,
    }
}

fn answer_lines(
    server: &mut Server,
    input: &mut dyn BufRead,
    output: &mut dyn Write,
) -> io::Result<()> {
    while let Some(line) = lines::read(input)? {
        let answer = match line {
            Line::Json(Value::Array(batch)) if !batch.is_empty() => {
                answer_batch(server, batch, output)?;
                None
            }
            Line::Json(message) => server.answer(message),
            Line::Blank => None,
            Line::Refused { id, error } => Some(rpc::answer(&id, Err(error))),
        };
        if let Some(answer) = answer {
            output.write_all(format!("{answer}\n").as_bytes())?;
        }
        output.flush()?;
    }
    Ok(())
}

/// Writes one array on one line, answer by answer, so that a large batch is never held in memory.
fn answer_batch(server: &mut Server, batch: Vec<Value>, output: &mut dyn Write) -> io::Result<()> {
    let mut is_open = false;
    for answer in batch
        .into_iter()
        .filter_map(|message| server.answer(message))
    {
        let separator = if is_open { ',' } else { '[' };
        output.write_all(format!("{separator}{answer}").as_bytes())?;
        is_open = true;
    }
    if is_open {
        output.write_all(b"]\n")?;
    }
    Ok(())
}

/// A set-up that cannot be opened is no reason to stop: each call reports it, and it can be mended meanwhile.
fn warn_of_pages_left_behind(host: &Host) {
    let pages = Local::for_chat(host.clone())
        .map(|local| local.left_behind())
        .unwrap_or_default();
    if !pages.is_empty() {
        let pages: Vec<&str> = pages.iter().map(|page| page.as_str()).collect();
        tracing::warn!(
            "project_memory_dir is set, and no chat sees these files until you move them there: {}",
            mnemo_entry::text::printable(&pages.join(", "))
        );
    }
}
