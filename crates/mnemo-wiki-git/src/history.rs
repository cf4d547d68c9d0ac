//! Reads commits and files from the mirror: one process for all commits, one for all files.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use mnemo_entry::{Author, Timestamp};
use mnemo_wiki::WikiError;

use crate::git::Config;
use crate::mirror::Mirror;
use crate::reason;

/// A larger file is left unread.
pub(crate) const MOST_FILE_BYTES: usize = 16 << 20;

/// A commit, and how it differs from its first parent.
pub(crate) struct Commit {
    pub(crate) id: String,
    pub(crate) parent: Option<String>,
    pub(crate) author: Author,
    pub(crate) at: Timestamp,
    pub(crate) message: String,
    pub(crate) files: Vec<Touched>,
}

pub(crate) struct Touched {
    /// With a replacement character where it is not UTF-8.
    pub(crate) path: String,
    pub(crate) mode: Mode,
    pub(crate) blob: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Removed,
    File,
    Symlink,
    Submodule,
}

/// The first-parent commits up to `tip` that `after` does not reach, oldest first.
pub(crate) fn commits(
    mirror: &Mirror,
    after: Option<&str>,
    tip: &str,
) -> Result<Vec<Commit>, WikiError> {
    let range = after.map_or_else(|| tip.to_owned(), |after| format!("{after}..{tip}"));
    let arguments = [
        "log",
        "--first-parent",
        "--reverse",
        "--root",
        "-m",
        "--raw",
        "-z",
        "--no-renames",
        "--no-abbrev",
        "--no-mailmap",
        "--ignore-submodules=none",
        "--format=%H %P%x00%at%x00%an%x00%ae%x00%B",
        &range,
        "--",
    ];
    let output = mirror.run(&arguments, None)?;
    let mut fields = output.split(|byte| *byte == 0).map(String::from_utf8_lossy);
    let mut commits: Vec<Commit> = Vec::new();
    while let Some(first) = fields.next() {
        let mut next = || fields.next().unwrap_or_default().into_owned();
        let words: Vec<&str> = first.split_whitespace().collect();
        match (words.as_slice(), commits.last_mut()) {
            ([old, mode, _, blob, _], Some(commit)) if old.starts_with(':') => {
                commit.files.push(Touched {
                    path: next(),
                    mode: match *mode {
                        "000000" => Mode::Removed,
                        "120000" => Mode::Symlink,
                        "160000" => Mode::Submodule,
                        _ => Mode::File,
                    },
                    blob: (*blob).to_owned(),
                });
            }
            ([id, parents @ ..], _) => {
                let seconds: i64 = next().parse().unwrap_or(0);
                commits.push(Commit {
                    id: (*id).to_owned(),
                    parent: parents.first().map(|parent| (*parent).to_owned()),
                    at: Timestamp::from_millis(seconds.saturating_mul(1000)),
                    author: Author::new(&next(), &next()),
                    message: next(),
                    files: Vec::new(),
                });
            }
            ([], _) => {}
        }
    }
    Ok(commits)
}

/// A running `git cat-file`.
pub(crate) struct Blobs {
    child: Child,
    questions: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Blobs {
    pub(crate) fn open(mirror: &Mirror) -> Result<Self, WikiError> {
        let mut child = mirror
            .git(Config::Isolated)
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map_err(reason::not_started)?;
        let (questions, answers) = (child.stdin.take().zip(child.stdout.take()))
            .ok_or_else(|| mirror.io()(io::ErrorKind::BrokenPipe.into()))?;
        Ok(Self {
            child,
            questions,
            answers: BufReader::new(answers),
        })
    }

    /// The file's bytes, or `None` if it has more than [`MOST_FILE_BYTES`].
    pub(crate) fn read(&mut self, blob: &str) -> io::Result<Option<Vec<u8>>> {
        self.questions.write_all(format!("{blob}\n").as_bytes())?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        let size = header.split_whitespace().nth(2);
        let size: u64 = size
            .and_then(|size| size.parse().ok())
            .ok_or_else(|| io::Error::other(format!("git cannot read the object {blob}")))?;
        if size > MOST_FILE_BYTES as u64 {
            io::copy(&mut (&mut self.answers).take(size + 1), &mut io::sink())?;
            return Ok(None);
        }
        let mut bytes = vec![0; size as usize + 1];
        self.answers.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(Some(bytes))
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
