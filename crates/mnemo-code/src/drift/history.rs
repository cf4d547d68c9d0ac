//! What the code was when an entry was written, and where a file went. Each answer is `None` if time runs out.

use std::cell::OnceCell;
use std::io::Read;
use std::process::Stdio;
use std::time::Instant;

use mnemo_entry::Timestamp;
use mnemo_host::fs::read_limited;
use mnemo_host::{Checkout, Host, git};

use super::claims::Claim;
use super::syntax::code_of;
use super::work_tree::NO_CODE;

const MOST_OUTPUT_BYTES: u64 = 64 << 20;
const MOST_RENAMES: usize = 5;
/// Git's times are whole seconds, so several commits may share the second in which a note was written.
const MOST_IN_A_SECOND: usize = 4;

/// Commits with their times in seconds, the oldest first.
type Timeline = Vec<(i64, String)>;

pub(super) struct History<'a> {
    host: &'a Host,
    checkout: &'a Checkout,
    deadline: Instant,
    /// The history of `HEAD` by its authors' times, the oldest first.
    commits: OnceCell<Option<Timeline>>,
}

impl<'a> History<'a> {
    pub(super) fn new(host: &'a Host, checkout: &'a Checkout, deadline: Instant) -> Self {
        Self {
            host,
            checkout,
            deadline,
            commits: OnceCell::new(),
        }
    }

    /// The commits whose code a writer may have seen at `time`: the one that was checked out, and the
    /// next, which holds what was not committed yet.
    pub(super) fn commits_around(
        &self,
        time: Timestamp,
        checked_out: Option<&str>,
    ) -> Option<Vec<String>> {
        let commits = self.commits.get_or_init(|| self.log()).as_ref()?;
        let second = time.millis() / 1000;
        let until = |timeline: &Timeline| timeline.partition_point(|(at, _)| *at <= second);
        let next = checked_out
            .and_then(|id| commits.iter().position(|(_, known)| known == id))
            .map_or_else(|| until(commits), |at| at + 1);
        let mut ids = Vec::from_iter(commits.get(next).map(|(_, id)| id.clone()));
        if let Some(id) = checked_out {
            ids.push(id.to_owned());
            return Some(ids);
        }
        for timeline in [commits, &self.reflog()] {
            let last_before = timeline
                .partition_point(|(at, _)| *at < second)
                .saturating_sub(1);
            let first = last_before.max(until(timeline).saturating_sub(MOST_IN_A_SECOND));
            let around = timeline.iter().take(until(timeline)).skip(first);
            ids.extend(around.map(|(_, id)| id.clone()));
        }
        Some(ids)
    }

    fn log(&self) -> Option<Timeline> {
        let log = self.git(&[
            "log",
            "--no-show-signature",
            "--format=%at %H",
            "HEAD",
            "--",
        ])?;
        let parse = |line: &str| {
            let (time, id) = line.split_once(' ')?;
            Some((time.parse().ok()?, id.to_owned()))
        };
        let mut commits: Timeline = log.lines().rev().filter_map(parse).collect();
        commits.sort_by_key(|(time, _)| *time);
        Some(commits)
    }

    /// Where `HEAD` has been on this machine.
    fn reflog(&self) -> Timeline {
        let file = self.checkout.git_dir().map(|dir| dir.join("logs/HEAD"));
        let bytes = file.and_then(|file| read_limited(file, MOST_OUTPUT_BYTES).ok());
        let parse = |line: &str| {
            let fields = line.split('\t').next()?;
            let time = fields.rsplit(' ').nth(1)?.parse().ok()?;
            Some((time, fields.split(' ').nth(1)?.to_owned()))
        };
        String::from_utf8_lossy(&bytes.unwrap_or_default())
            .lines()
            .filter_map(parse)
            .collect()
    }

    /// For each claim, a file that shows it in one of `commits`.
    pub(super) fn witnesses(
        &self,
        commits: &[String],
        claims: &[&Claim],
    ) -> Option<Vec<Option<String>>> {
        let mut found: Vec<Option<String>> = vec![None; claims.len()];
        for commit in commits {
            let open = (0..claims.len()).filter(|at| found[*at].is_none());
            let names: Vec<&str> = open.map(|at| claims[at].name()).collect();
            if names.is_empty() {
                break;
            }
            let output = self.grep(commit, &names)?;
            let lines = output
                .lines()
                .filter_map(|line| line.split_once(':')?.1.split_once('\0'));
            for (file, line) in lines {
                for (claim, found) in claims.iter().zip(&mut found) {
                    if found.is_none() && claim.holds_in(file, code_of(line)) {
                        *found = Some(file.to_owned());
                    }
                }
            }
        }
        Some(found)
    }

    /// The lines of code in `commit` that have one of the `names`, each as `COMMIT:FILE\0LINE`.
    fn grep(&self, commit: &str, names: &[&str]) -> Option<String> {
        let excluded = NO_CODE.map(|end| format!(":(top,exclude)*{end}"));
        let mut args = vec!["grep", "-IwFz", "--full-name"];
        args.extend(["--no-line-number", "--no-column", "--no-color"]);
        args.extend(names.iter().flat_map(|name| ["-e", name]));
        args.extend([commit, "--", ":(top)", ":(top,exclude).claude"]);
        args.extend(excluded.iter().map(String::as_str));
        self.git(&args)
    }

    /// Whether `file` ever had `name` in the history of `HEAD`, and not only on some other branch.
    pub(super) fn ever_had(&self, file: &str, name: &str) -> Option<bool> {
        let search = [
            "log",
            "-1",
            "--no-show-signature",
            "--no-textconv",
            "--format=%H",
            &format!("-S{name}"),
            "HEAD",
            "--",
            &format!(":(top,literal){file}"),
        ];
        self.git(&search).map(|commit| !commit.is_empty())
    }

    /// Whether one of `commits` has this file.
    pub(super) fn had(&self, commits: &[String], path: &str) -> Option<bool> {
        for commit in commits {
            if !self
                .git(&["ls-tree", "--full-tree", commit, "--", path])?
                .is_empty()
            {
                return Some(true);
            }
        }
        Some(false)
    }

    /// Where a file that is gone is now, if it was renamed.
    pub(super) fn renamed(&self, path: &str) -> Option<Option<String>> {
        let mut path = path.to_owned();
        for _ in 0..MOST_RENAMES {
            let is_committed = !self.had(&["HEAD".to_owned()], &path)?;
            let renames = self.renames_beside(&path, is_committed)?;
            let fields: Vec<&str> = renames.split('\0').collect();
            match fields.chunks_exact(3).find(|rename| rename[1] == path) {
                Some(rename) if self.checkout.worktree_top().join(rename[2]).exists() => {
                    return Some(Some(rename[2].to_owned()));
                }
                Some(rename) => rename[2].clone_into(&mut path),
                None if is_committed => break,
                None => return self.untracked_copy(&path),
            }
        }
        Some(None)
    }

    /// The renames in the change that removed `path`, each as `STATUS\0OLD\0NEW\0`.
    fn renames_beside(&self, path: &str, is_committed: bool) -> Option<String> {
        let options = [
            "-M",
            "-z",
            "--name-status",
            "--diff-filter=R",
            "--no-relative",
        ];
        if !is_committed {
            return self.git(&[&["diff-index"][..], &options, &["HEAD"]].concat());
        }
        let removal = self.git(&[
            "log",
            "-1",
            "--no-show-signature",
            "--format=%H",
            "--diff-filter=D",
            "--no-renames",
            "--",
            &format!(":(top,literal){path}"),
        ])?;
        let diff = ["diff-tree", "-r", "--no-commit-id"];
        self.git(&[&diff[..], &options, &[removal.trim()]].concat())
    }

    /// An untracked file with the content that `path` has in `HEAD`. Git does not follow a plain `mv`.
    fn untracked_copy(&self, path: &str) -> Option<Option<String>> {
        let content = self.git(&["cat-file", "blob", &format!("HEAD:{path}")])?;
        let list = [
            "ls-files",
            "-oz",
            "--exclude-standard",
            "--full-name",
            ":(top)",
        ];
        let is_copy = |file: &&str| {
            let file = self.checkout.worktree_top().join(file);
            !content.is_empty()
                && read_limited(file, content.len() as u64)
                    .is_ok_and(|bytes| bytes == content.as_bytes())
        };
        Some(
            self.git(&list)?
                .split('\0')
                .find(is_copy)
                .map(str::to_owned),
        )
    }

    /// What git prints. A failure, such as for a commit that git has pruned, gives an empty text.
    fn git(&self, args: &[&str]) -> Option<String> {
        let left = self
            .deadline
            .checked_duration_since(Instant::now())
            .filter(|left| !left.is_zero())?;
        let mut command = git::command(self.host);
        let mut child = command
            .args(args)
            .env("GIT_NO_LAZY_FETCH", "1")
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .ok()?;
        let (output, (sender, printed)) = (child.stdout.take()?, std::sync::mpsc::channel());
        let _ = std::thread::Builder::new().spawn(move || {
            let mut bytes = Vec::new();
            let _ = output.take(MOST_OUTPUT_BYTES).read_to_end(&mut bytes);
            sender.send(bytes)
        });
        let bytes = printed.recv_timeout(left);
        let _ = (child.kill(), child.wait());
        Some(String::from_utf8_lossy(&bytes.ok()?).into_owned())
    }
}
