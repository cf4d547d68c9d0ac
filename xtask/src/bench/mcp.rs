//! A running MCP server, as a chat has one.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::stopwatch::{Stopwatch, peak_megabytes};

pub struct Mcp {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Mcp {
    pub fn start(mut serve: Command) -> Result<Self> {
        let mut process = serve.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(process.stdout.take().context("no stdout")?);
        Ok(Self { process, answers })
    }

    /// Times one call, whose answer must hold `expected`.
    pub fn time(
        &mut self,
        times: &mut Stopwatch,
        tool: &'static str,
        arguments: &Value,
        expected: &str,
    ) -> Result<()> {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}});
        let (line, mut answer) = (format!("{request}\n"), String::new());
        times.of(tool, || {
            self.process
                .stdin
                .as_mut()
                .context("no stdin")?
                .write_all(line.as_bytes())?;
            Ok(self.answers.read_line(&mut answer)?)
        })?;
        ensure!(
            answer.contains(expected),
            "{tool} answered {answer:.300} instead of {expected:?}"
        );
        Ok(())
    }

    /// Its peak memory once it has been sent a write of 30 MB.
    pub fn weigh(mut self) -> Result<Option<f64>> {
        let write = json!({"title": "Large", "body": "Some words.\n".repeat(30_000_000 / 13)});
        self.time(&mut Stopwatch::default(), "memory_write", &write, "16 MiB")?;
        Ok(peak_megabytes(self.process.id()))
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}
