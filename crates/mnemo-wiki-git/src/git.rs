//! Starts git so that it cannot prompt, run hooks, or outlive its time.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use camino::Utf8Path;
use mnemo_host::Host;

/// A path with nothing at or below it. Git for Windows knows it too.
pub(crate) const NOWHERE: &str = "/dev/null";

const PROTOCOLS: [&str; 5] = ["file", "git", "http", "https", "ssh"];

/// What `mnemo_host` leaves in, but would change what a repository holds or git prints.
const DROPPED_PREFIXES: [&str; 9] = [
    "GIT_CURL_VERBOSE",
    "GIT_DEFAULT_",
    "GIT_FLUSH",
    "GIT_GRAFT_FILE",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_TEMPLATE_DIR",
    "GIT_TRACE",
];

const SETTINGS: [&str; 15] = [
    "color.ui=false",
    "core.autocrlf=false",
    "core.hooksPath=/dev/null",
    "core.logAllRefUpdates=false",
    "fetch.prune=false",
    "fetch.recurseSubmodules=no",
    "fetch.writeCommitGraph=false",
    "gc.auto=0",
    "init.defaultBranch=main",
    "maintenance.auto=false",
    "push.followTags=false",
    "push.gpgSign=false",
    "push.negotiate=false",
    // Options are meant for the code's host, and a remote that takes none turns the push down.
    "push.pushOption=",
    "push.recurseSubmodules=no",
];

/// A connection multiplexer or a credential cache may keep git's pipes open long after it.
const LINGER: Duration = Duration::from_millis(500);

/// Whose configuration a call reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Config {
    /// The user's, for credential helpers, proxies and `insteadOf`.
    User,
    /// Nobody's, so that every clone reads a history the same way.
    Isolated,
}

/// Why a call gave no answer.
#[derive(Debug)]
pub(crate) enum Failure {
    NotStarted(io::Error),
    TimedOut(Duration),
    /// What git wrote to its standard error.
    Said(String),
}

impl Failure {
    /// Whether git said one of these lower-case phrases.
    pub(crate) fn mentions(&self, phrases: &[&str]) -> bool {
        let Self::Said(text) = self else { return false };
        let text = text.to_lowercase();
        phrases.iter().any(|phrase| text.contains(phrase))
    }
}

/// The start of every git call. `repository` may be [`NOWHERE`].
pub(crate) fn command(host: &Host, repository: &Utf8Path, config: Config) -> Command {
    let mut git = mnemo_host::git::command(host);
    for (name, _) in host.vars() {
        if DROPPED_PREFIXES.iter().any(|start| name.starts_with(start))
            || (config == Config::Isolated && name.starts_with("GIT_CONFIG"))
        {
            git.env_remove(name);
        }
    }
    if config == Config::Isolated {
        git.env("GIT_CONFIG_GLOBAL", NOWHERE)
            .env("GIT_CONFIG_NOSYSTEM", "1");
    }
    // A background sync may outlive the checkout that it started in.
    if !host.cwd().is_dir() {
        git.current_dir(repository.ancestors().last().unwrap_or(repository));
    }
    let narrowed = host.var("GIT_ALLOW_PROTOCOL");
    let protocols: Vec<&str> = PROTOCOLS
        .into_iter()
        .filter(|name| narrowed.is_none_or(|list| list.split(':').any(|own| own == *name)))
        .collect();
    git.env("GIT_ALLOW_PROTOCOL", protocols.join(":"))
        .env("GIT_TERMINAL_PROMPT", "0")
        .env("GIT_ASKPASS", "")
        .env("GCM_INTERACTIVE", "never")
        // Whatever command starts ssh, its questions go to a program that declines them.
        .env("SSH_ASKPASS", "false")
        .env("SSH_ASKPASS_REQUIRE", "force")
        .env("GIT_NO_REPLACE_OBJECTS", "1")
        .env_remove("LANGUAGE")
        .arg(format!("--git-dir={repository}"));
    for setting in SETTINGS {
        git.args(["-c", setting]);
    }
    git
}

/// Runs `git` to its end and gives its standard output. At `timeout` it is killed with its children.
pub(crate) fn run(
    git: &mut Command,
    input: Option<Vec<u8>>,
    timeout: Duration,
) -> Result<Vec<u8>, Failure> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(git, 0);
    if input.is_some() {
        git.stdin(Stdio::piped());
    }
    let started = Instant::now();
    let mut child = git
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(Failure::NotStarted)?;
    if let Some((mut pipe, input)) = child.stdin.take().zip(input) {
        // Git's exit status tells why it stopped reading.
        thread::spawn(move || pipe.write_all(&input));
    }
    let (stdout, stderr) = (drain(child.stdout.take()), drain(child.stderr.take()));
    let id = child.id();
    let (ended, end) = mpsc::channel();
    thread::spawn(move || ended.send(child.wait()));
    let Ok(status) = end.recv_timeout(timeout) else {
        kill_with_children(id);
        let _ = end.recv_timeout(LINGER);
        return Err(Failure::TimedOut(timeout));
    };
    let status = status.map_err(Failure::NotStarted)?;
    tracing::debug!(%status, elapsed = ?started.elapsed(), "git ended");
    if status.success() {
        return match collect(
            &stdout,
            timeout.saturating_sub(started.elapsed()).max(LINGER),
        ) {
            (output, true) => Ok(output),
            (_, false) => Err(Failure::TimedOut(timeout)),
        };
    }
    let said = String::from_utf8_lossy(&collect(&stderr, LINGER).0).into_owned();
    Err(Failure::Said(if said.trim().is_empty() {
        format!("git ended with {status}")
    } else {
        said
    }))
}

fn drain(pipe: Option<impl Read + Send + 'static>) -> Receiver<Vec<u8>> {
    let (sender, chunks) = mpsc::channel();
    if let Some(mut pipe) = pipe {
        thread::spawn(move || {
            let mut buffer = vec![0; 64 * 1024];
            loop {
                match pipe.read(&mut buffer) {
                    Ok(count @ 1..) if sender.send(buffer[..count].to_vec()).is_ok() => {}
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    _ => break,
                }
            }
        });
    }
    chunks
}

/// What arrives within `time_limit`, and whether that was all.
fn collect(chunks: &Receiver<Vec<u8>>, time_limit: Duration) -> (Vec<u8>, bool) {
    let (started, mut bytes) = (Instant::now(), Vec::new());
    loop {
        match chunks.recv_timeout(time_limit.saturating_sub(started.elapsed())) {
            Ok(chunk) => bytes.extend(chunk),
            Err(why) => return (bytes, why == mpsc::RecvTimeoutError::Disconnected),
        }
    }
}

#[cfg(unix)]
fn kill_with_children(id: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    if let Some(group) = i32::try_from(id).ok().and_then(Pid::from_raw) {
        let _ = kill_process_group(group, Signal::KILL);
    }
}

#[cfg(not(unix))]
fn kill_with_children(id: u32) {
    let _ = Command::new("taskkill")
        .args(["/F", "/T", "/PID", &id.to_string()])
        .stdin(Stdio::null())
        .output();
}
