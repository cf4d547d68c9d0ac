//! The machines and processes of a suite.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use camino::Utf8PathBuf;
use serde_json::{Value, json};

use crate::binaries::{Binaries, CLI};
use crate::sandbox::Sandbox;

/// A process that is ended on drop.
pub struct Running {
    child: Child,
    lines: Receiver<String>,
}

impl Running {
    pub fn start(command: &mut Command) -> Result<Self> {
        let (reader, writer) = std::io::pipe()?;
        let spawned = command.stdout(writer.try_clone()?).stderr(writer).spawn();
        // The command would keep the pipe open after the process has ended.
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let child = spawned.with_context(|| format!("cannot start {:?}", command.get_program()))?;
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(reader)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Ok(Self { child, lines })
    }

    /// Waits until the process prints `mark`, and gives the rest of that word.
    pub fn word_after(&mut self, mark: &str) -> Result<String> {
        let mut said = Vec::new();
        loop {
            let line = self
                .lines
                .recv_timeout(Duration::from_secs(60))
                .with_context(|| format!("{mark:?} is not in {said:?}"))?;
            if let Some((_, rest)) = line.split_once(mark) {
                return Ok(rest.split([' ', '"']).next().unwrap_or_default().to_owned());
            }
            said.push(line);
        }
    }

    /// Waits until the process prints a URL.
    pub fn url(&mut self) -> Result<String> {
        Ok(format!("http://{}", self.word_after("http://")?))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// One user's home and checkout. It syncs only when told to.
pub struct Machine<'a> {
    pub sandbox: Sandbox,
    /// What its commands get beside the sandbox's environment.
    pub variables: Vec<(&'static str, String)>,
    binaries: &'a Binaries,
}

impl<'a> Machine<'a> {
    pub fn new(binaries: &'a Binaries) -> Result<Self> {
        Ok(Self {
            sandbox: Sandbox::new(&binaries.folders())?,
            variables: Vec::new(),
            binaries,
        })
    }

    fn command(&self, name: &str) -> Result<Command> {
        let mut command = self.sandbox.command(self.binaries.path(name)?);
        command
            .env("MNEMO_BACKGROUND_SYNC", "0")
            .envs(self.variables.clone());
        Ok(command)
    }

    pub fn cli(&self, args: &[&str]) -> Result<Command> {
        let mut command = self.command(CLI)?;
        command.args(args);
        Ok(command)
    }

    /// The JSON of a command that must succeed.
    pub fn run(&self, args: &[&str]) -> Result<Value> {
        Ok(serde_json::from_str(&succeed(
            self.cli(args)?.arg("--json"),
        )?)?)
    }

    pub fn text_of(&self, entry: &str) -> Result<String> {
        Ok(self.run(&["knowledge", "show", entry])?["body"]
            .as_str()
            .context("no body")?
            .to_owned())
    }

    /// Writes a file into Claude Code's memory folder.
    pub fn remember(&self, file: &str, text: &str) -> Result<()> {
        let folder = Utf8PathBuf::from(
            self.run(&["status"])?["memoryDir"]
                .as_str()
                .context("no memoryDir")?,
        );
        ensure!(
            self.sandbox.contains(&folder),
            "{folder} is outside the sandbox"
        );
        fs::create_dir_all(&folder)?;
        Ok(fs::write(folder.join(file), text)?)
    }

    /// Starts a server on a free port, and gives its URL.
    pub fn serve(&self) -> Result<(Running, String)> {
        let serve = ["serve", "--data", "../data", "--listen", "127.0.0.1:0"];
        let mut server = Running::start(&mut self.cli(&serve)?)?;
        let url = server.url()?.trim_end_matches(['/', ',', ';']).to_owned();
        Ok((server, url))
    }

    /// Makes an account on that server, and gives its token.
    pub fn account(&self, name: &str, role: &str) -> Result<String> {
        let made = self.run(&[
            "admin", "--data", "../data", "add-user", name, "--role", role,
        ])?;
        Ok(made["token"].as_str().context("no token")?.to_owned())
    }

    /// Ends a turn of the chat `session`, and sends the report that the hook has queued.
    pub fn stop(&self, session: &str) -> Result<()> {
        self.hook(
            session,
            json!({"hook_event_name": "Stop", "stop_hook_active": false}),
        )?;
        self.run(&["sync"]).map(drop)
    }

    /// Gives the hook one event of the chat `session`.
    pub fn hook(&self, session: &str, mut event: Value) -> Result<()> {
        (event["session_id"], event["cwd"]) =
            (session.into(), self.sandbox.checkout().as_str().into());
        let mut hook = self
            .command("mnemo-hook")?
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()?;
        hook.stdin
            .take()
            .context("no stdin")?
            .write_all(event.to_string().as_bytes())?;
        ensure!(hook.wait()?.success(), "the hook failed");
        Ok(())
    }
}

/// The stdout of a command that must succeed.
pub fn succeed(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    let (stdout, stderr) = (
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr),
    );
    ensure!(
        output.status.success(),
        "{:?} failed: {stdout}{stderr}",
        command.get_args().collect::<Vec<_>>()
    );
    Ok(stdout.into_owned())
}
