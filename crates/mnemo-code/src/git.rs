//! Runs git against a deadline. No call writes to the repository or uses the network.

use std::collections::HashSet;
use std::io::{self, BufRead, BufReader, Cursor, Read, Write};
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use camino::Utf8Path;
use mnemo_host::git::NoAnswer;
use mnemo_host::{Host, git};

/// A larger file is not read.
pub(crate) const MOST_FILE_BYTES: u64 = 1 << 20;
const MOST_OUTPUT_BYTES: u64 = 1 << 30;
const CHUNK_BYTES: usize = 64 << 10;
const CHUNKS_AHEAD: usize = 64;
/// As the first argument, it lets paths be patterns.
pub(crate) const GLOBS: &str = "--no-literal-pathspecs";
/// The mode of a submodule, in the index and in trees.
pub(crate) const SUBMODULE_MODE: &str = "160000";

/// A partial clone would go to the network for what it lacks. Older versions of git heed only the second variable.
pub(crate) fn offline(host: &Host) -> Command {
    let mut command = git::command(host);
    command.env("GIT_NO_LAZY_FETCH", "1");
    command.env("GIT_ALLOW_PROTOCOL", "none");
    command.env("GIT_OPTIONAL_LOCKS", "0");
    command.args(["-c", "log.showSignature=false", "-c", "log.follow=false"]);
    command.args(["-c", "color.ui=false"]);
    command
}

/// Paths are literal unless the arguments start with [`GLOBS`]. An answer that is an `Option` is `None` if time runs out.
#[derive(Clone, Copy)]
pub(crate) struct Git<'a> {
    pub(crate) host: &'a Host,
    pub(crate) top: &'a Utf8Path,
    pub(crate) deadline: Instant,
}

/// What git printed.
#[derive(Default)]
pub(crate) struct Printed {
    pub(crate) text: String,
    /// False if git failed, as it does when a partial clone lacks an object.
    pub(crate) is_whole: bool,
}

/// One item of a diff in git's `--raw -z` format.
pub(crate) enum Raw<'a> {
    /// The changes that follow are this commit's.
    Commit(&'a str),
    /// A path, with its blob before and after, where it is a file.
    Change(&'a str, [Option<&'a str>; 2]),
}

impl Printed {
    /// Reads a diff that was made with `--raw -z --no-renames`.
    pub(crate) fn raw(&self) -> impl Iterator<Item = Raw<'_>> {
        let mut fields = self.text.split_terminator('\0');
        std::iter::from_fn(move || {
            let field = fields.next()?.trim_start();
            let Some(change) = field.strip_prefix(':') else {
                return Some(Raw::Commit(field));
            };
            let parts: Vec<&str> = change.split(' ').collect();
            let blob = |side: usize| {
                let is_file = parts.get(side)?.starts_with("100");
                parts.get(side + 2).copied().filter(|_| is_file)
            };
            Some(Raw::Change(fields.next()?, [blob(0), blob(1)]))
        })
    }

    /// The changes of such a diff, without its commits.
    pub(crate) fn changes(&self) -> impl Iterator<Item = (&str, [Option<&str>; 2])> {
        self.raw().filter_map(|item| match item {
            Raw::Change(path, blobs) => Some((path, blobs)),
            Raw::Commit(_) => None,
        })
    }
}

impl Git<'_> {
    pub(crate) fn has_time(&self) -> bool {
        Instant::now() < self.deadline
    }

    pub(crate) fn time_left(&self) -> Result<Duration, NoAnswer> {
        let left = self.deadline.checked_duration_since(Instant::now());
        left.ok_or_else(|| NoAnswer::new("git took too long"))
    }

    /// For a caller that needs the exit code, or the reason for a failure.
    pub(crate) fn output(&self, args: &[&str], input: String) -> Result<Output, NoAnswer> {
        git::exchange_within(
            &mut self.command(args),
            input.into_bytes(),
            self.time_left()?,
        )
    }

    /// As [`output`](Self::output), and any exit code is an error but 0 and git's "no", which is 1.
    pub(crate) fn ask(&self, args: &[&str], input: String) -> Result<Output, NoAnswer> {
        let output = self.output(args, input)?;
        match output.status.code() {
            Some(0 | 1) => Ok(output),
            _ => Err(NoAnswer::of(&output)),
        }
    }

    pub(crate) fn run(&self, args: &[&str]) -> Option<Printed> {
        self.run_with(args, String::new())
    }

    pub(crate) fn run_with(&self, args: &[&str], input: String) -> Option<Printed> {
        let mut bytes = Vec::new();
        let is_whole = self.stream(args, input, |output| {
            output.take(MOST_OUTPUT_BYTES).read_to_end(&mut bytes)?;
            Ok(())
        })?;
        let text = String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        Some(Printed { text, is_whole })
    }

    /// What differs between two commits, for [`Printed::changes`].
    pub(crate) fn diff(&self, old: &str, new: &str) -> Option<Printed> {
        let options = ["diff-tree", "-r", "-z", "--no-renames", "--end-of-options"];
        self.run(&[&options[..], &[old, new, "--"]].concat())
    }

    /// Those of these objects that the repository has. Commits come the newest first.
    pub(crate) fn present(&self, option: &str, ids: &[&str]) -> Option<Vec<String>> {
        if ids.is_empty() {
            return Some(Vec::new());
        }
        let list = ["rev-list", "--ignore-missing", "--missing=allow-any"];
        let printed = self.run_with(&[&list[..], &[option, "--stdin"]].concat(), lines(ids))?;
        Some(Vec::from_iter(
            printed.text.lines().map(|id| id.trim().to_owned()),
        ))
    }

    /// Those of these blobs that a partial clone has not fetched.
    pub(crate) fn missing<'b>(&self, blobs: &[&'b str]) -> Option<HashSet<&'b str>> {
        let present: HashSet<String> = HashSet::from_iter(self.present("--objects", blobs)?);
        let missing = blobs.iter().filter(|blob| !present.contains(**blob));
        Some(missing.copied().collect())
    }

    /// Hands `each` the position and the content of these blobs, but for those that are too large.
    /// Gives whether all were there.
    pub(crate) fn read_blobs(
        &self,
        blobs: &[&str],
        mut each: impl FnMut(usize, &[u8]),
    ) -> Option<bool> {
        if blobs.is_empty() {
            return Some(true);
        }
        let mut has_all = true;
        let args = ["cat-file", "--batch=%(objectsize)", "--buffer"];
        let is_whole = self.stream(&args, lines(blobs), |output| {
            let (mut header, mut content) = (String::new(), Vec::new());
            for at in 0..blobs.len() {
                header.clear();
                output.read_line(&mut header)?;
                let Ok(size) = header.trim_end().parse::<u64>() else {
                    has_all = false;
                    continue;
                };
                // A line break follows each blob.
                let mut blob = output.take(size.saturating_add(1));
                if size > MOST_FILE_BYTES {
                    io::copy(&mut blob, &mut io::sink())?;
                } else {
                    content.clear();
                    blob.read_to_end(&mut content)?;
                    content.pop();
                    each(at, &content);
                }
            }
            Ok(())
        })?;
        Some(is_whole && has_all)
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = offline(self.host);
        command.current_dir(self.top);
        // It has no use for the index, yet loads it, which takes longer than the diff in a large checkout.
        if args.first() == Some(&"diff-tree") {
            command.env("GIT_INDEX_FILE", "");
        }
        command.arg("--literal-pathspecs").args(args);
        command
    }

    /// Hands git's output to `read`, and gives whether git succeeded.
    fn stream(
        &self,
        args: &[&str],
        input: String,
        read: impl FnOnce(&mut dyn BufRead) -> io::Result<()>,
    ) -> Option<bool> {
        if !self.has_time() {
            return None;
        }
        let mut command = self.command(args);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let Ok(mut child) = command.stderr(Stdio::null()).spawn() else {
            return Some(false);
        };
        let mut output = BufReader::new(Pipe::of(&mut child, input, self.deadline));
        let at_end = read(&mut output).and_then(|()| Ok(output.fill_buf()?.is_empty()));
        if !matches!(at_end, Ok(true)) {
            let _ = child.kill();
        }
        let succeeded = child.wait().is_ok_and(|status| status.success());
        at_end.ok().map(|at_end| at_end && succeeded)
    }
}

pub(crate) fn lines(items: &[&str]) -> String {
    items.iter().flat_map(|item| [item, "\n"]).collect()
}

/// A child's output, whose reads fail at the deadline. A pipe alone would wait for as long as git hangs.
struct Pipe {
    chunks: Receiver<Vec<u8>>,
    chunk: Cursor<Vec<u8>>,
    deadline: Instant,
}

impl Pipe {
    fn of(child: &mut Child, input: String, deadline: Instant) -> Self {
        let (sender, chunks) = sync_channel(CHUNKS_AHEAD);
        if let Some(mut stdin) = child.stdin.take().filter(|_| !input.is_empty()) {
            let _ = thread::Builder::new().spawn(move || stdin.write_all(input.as_bytes()));
        }
        if let Some(mut stdout) = child.stdout.take() {
            let _ = thread::Builder::new().spawn(move || {
                let mut buffer = vec![0; CHUNK_BYTES];
                while let Ok(size @ 1..) = stdout.read(&mut buffer)
                    && sender.send(buffer[..size].to_vec()).is_ok()
                {}
            });
        }
        Self {
            chunks,
            chunk: Cursor::default(),
            deadline,
        }
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.fill_buf()?.is_empty() {
            let left = self.deadline.checked_duration_since(Instant::now());
            match left.map(|left| self.chunks.recv_timeout(left)) {
                Some(Ok(chunk)) => self.chunk = Cursor::new(chunk),
                Some(Err(RecvTimeoutError::Disconnected)) => return Ok(0),
                _ => return Err(io::ErrorKind::TimedOut.into()),
            }
        }
        self.chunk.read(buffer)
    }
}
