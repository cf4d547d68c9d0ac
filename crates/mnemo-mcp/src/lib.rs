//! The memory tools, as an MCP server named `mnemo`.
//!
//! [`serve_on`] answers on any pair of streams, such as standard input and output.
//! [`Tool::call`] runs one tool with no transport at all:
//!
//! ```
//! use mnemo_mcp::Tool;
//! use serde_json::json;
//!
//! # let sandbox = mnemo_testkit::Sandbox::new();
//! # let host = sandbox.host();
//! Tool::Write.call(&host, json!({"title": "Release window", "body": "We ship on Tuesdays."}))?;
//! let hits = Tool::Search.call(&host, json!({"query": "ship"}))?;
//! assert!(hits.contains("Release window"));
//! # Ok::<(), mnemo_mcp::Refusal>(())
//! ```

mod arguments;
mod catalogue;
mod lines;
mod markup;
mod refusal;
mod server;
mod tools;

use std::io::{self, BufRead, Write};

use mnemo_host::Host;
use mnemo_local::{Backends, Local};

pub use catalogue::Tool;
pub use refusal::Refusal;

/// Why the server stopped before its client closed the connection.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The server could not run.
    #[error("cannot run the MCP server: {0}")]
    Runtime(#[source] io::Error),
    /// Reading a request or writing an answer failed.
    #[error("lost the connection to the MCP client: {0}")]
    Connection(#[source] io::Error),
}

impl Error {
    /// What the user can do about it.
    pub fn hint(&self) -> Option<String> {
        Some("restart the server from the MCP client; in Claude Code, with /mcp".to_owned())
    }
}

/// Serves the tools on these streams, one JSON-RPC message a line, until `input` ends or `output`
/// is closed. Requests are answered one at a time, in order.
///
/// It blocks and runs its own runtime, so async code must give it a thread of its own.
pub fn serve_on(
    host: Host,
    input: impl BufRead + Send + 'static,
    output: impl Write + Send + 'static,
) -> Result<(), Error> {
    serve_with(host, mnemo_remote::backends(), input, output)
}

/// Like [`serve_on`], with your own back ends. An undo of a teammate's write reads the remote's history through them.
pub fn serve_with(
    host: Host,
    backends: Backends,
    input: impl BufRead + Send + 'static,
    output: impl Write + Send + 'static,
) -> Result<(), Error> {
    warn_of_pages_left_behind(&host);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .map_err(Error::Runtime)?;
    let (lines, faults) = lines::Lines::new(input, output);
    // rmcp's own handshake ends the connection on a message that it does not expect.
    runtime
        .block_on(async {
            rmcp::service::serve_directly(
                server::Server(host, mnemo_wiki_folder::Watcher::default(), backends),
                lines,
                None,
            )
            .waiting()
            .await
        })
        .map_err(|error| Error::Runtime(io::Error::other(error)))?;
    match faults.try_recv() {
        Ok(fault) if fault.kind() != io::ErrorKind::BrokenPipe => Err(Error::Connection(fault)),
        _ => Ok(()),
    }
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
