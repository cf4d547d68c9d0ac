//! Reads the paths that commits added from `git log`, in a way that can stop and resume.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Instant;

use mnemo_host::Host;
use serde::{Deserialize, Serialize};

use crate::git;

const COMMIT_MARK: &[u8] = b"\x01";

/// A stretch of history that is still to be read.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Walk {
    /// A commit, or `old..new`.
    range: String,
    /// 1 for commits that `HEAD` has gained, -1 for those that it has lost.
    sign: i32,
    /// How many commits have been read.
    done: usize,
}

pub(super) enum Ending {
    Finished,
    OutOfTime,
    Failed,
}

impl Walk {
    pub(super) fn new(range: String, sign: i32) -> Self {
        Self {
            range,
            sign,
            done: 0,
        }
    }

    fn log_command(&self, host: &Host) -> Command {
        let mut log = git::offline(host);
        log.args([
            "-c",
            "diff.relative=false",
            "log",
            "-z",
            "--format=%x01",
            "--name-status",
        ])
        .args([
            "--root",
            "--no-renames",
            "--no-show-signature",
            "--no-color",
        ])
        .args([
            &format!("--skip={}", self.done),
            "--end-of-options",
            &self.range,
            "--",
        ]);
        log
    }

    /// Reads on until `deadline`, and hands each added path to `count` with the walk's sign.
    pub(super) fn advance(
        &mut self,
        host: &Host,
        deadline: Instant,
        mut count: impl FnMut(String, i32),
    ) -> Ending {
        let mut log = self.log_command(host);
        let Ok(mut child) = log.stdout(Stdio::piped()).stderr(Stdio::null()).spawn() else {
            return Ending::Failed;
        };
        let (sender, commits) = channel();
        let output = child.stdout.take();
        let reader = std::thread::Builder::new().spawn(move || {
            output.map(|output| {
                read_commits(BufReader::new(output), |added| drop(sender.send(added)))
            })
        });
        let in_time = loop {
            match commits.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(added) => {
                    self.done += 1;
                    added.into_iter().for_each(|path| count(path, self.sign));
                }
                Err(ended) => break ended == RecvTimeoutError::Disconnected,
            }
            if Instant::now() > deadline {
                break false;
            }
        };
        if !in_time {
            let _ = child.kill();
        }
        match child.wait() {
            _ if !in_time => Ending::OutOfTime,
            Ok(status) if status.success() && reader.is_ok() => Ending::Finished,
            _ => Ending::Failed,
        }
    }
}

/// Hands over the paths that each commit added, once all of them are known.
fn read_commits(output: impl BufRead, mut each: impl FnMut(Vec<String>)) {
    let mut fields = output.split(0).map_while(Result::ok);
    let mut open: Option<Vec<String>> = None;
    while let Some(field) = fields.next() {
        match field.trim_ascii() {
            COMMIT_MARK => open.replace(Vec::new()).into_iter().for_each(&mut each),
            status => {
                let path = fields.next().and_then(|path| String::from_utf8(path).ok());
                let added = path.filter(|path| status == b"A" && !path.contains(['\n', '\t']));
                open.get_or_insert_default().extend(added);
            }
        }
    }
    open.into_iter().for_each(each);
}
