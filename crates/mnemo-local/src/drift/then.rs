//! What the code was when an entry was written, and where a file went. Each answer is `None` if time runs out.

use std::cell::OnceCell;
use std::io::Read;
use std::process::Stdio;
use std::time::Instant;

use mnemo_entry::Timestamp;
use mnemo_host::fs::read_limited;
use mnemo_host::git;

use super::claims::Claim;
use super::source::NO_CODE;
use crate::Local;

const MOST_OUTPUT_BYTES: u64 = 64 << 20;
const MOST_RENAMES: usize = 5;
/// Git's times are whole seconds, so several commits may be of an entry's own.
const MOST_IN_A_SECOND: usize = 4;

pub(super) struct Then<'a> {
    local: &'a Local,
    deadline: Instant,
    /// The history of `HEAD` by its authors' times, the oldest first.
    commits: OnceCell<Option<Vec<(i64, String)>>>,
}

impl<'a> Then<'a> {
    pub(super) fn new(local: &'a Local, deadline: Instant) -> Self {
        Self {
            local,
            deadline,
            commits: OnceCell::new(),
        }
    }

    /// The commits whose code the writer may have seen: what was checked out then, and the next, which has what was not committed yet.
    pub(super) fn around(&self, time: Timestamp, checked_out: Option<&str>) -> Option<Vec<String>> {
        let commits = self
            .commits
            .get_or_init(|| {
                let log = self.git(&[
                    "log",
                    "--no-show-signature",
                    "--format=%at %H",
                    "HEAD",
                    "--",
                ])?;
                let mut commits: Vec<_> = log
                    .lines()
                    .rev()
                    .filter_map(|line| {
                        line.split_once(' ')
                            .and_then(|(time, id)| Some((time.parse().ok()?, id.to_owned())))
                    })
                    .collect();
                commits.sort_by_key(|(time, _)| *time);
                Some(commits)
            })
            .as_ref()?;
        let second = time.millis() / 1000;
        let next = checked_out
            .and_then(|id| commits.iter().position(|(_, known)| known == id))
            .map_or_else(
                || commits.partition_point(|(at, _)| *at <= second),
                |at| at + 1,
            );
        let mut ids = Vec::from_iter(commits.get(next).map(|(_, id)| id.clone()));
        if let Some(id) = checked_out {
            ids.push(id.to_owned());
            return Some(ids);
        }
        let reflog = self
            .local
            .checkout
            .git_dir()
            .and_then(|folder| read_limited(folder.join("logs/HEAD"), MOST_OUTPUT_BYTES).ok())
            .unwrap_or_default();
        let reflog = String::from_utf8_lossy(&reflog);
        let moves = reflog.lines().filter_map(|line| {
            let fields = line.split('\t').next()?;
            Some((
                fields.rsplit(' ').nth(1)?.parse().ok()?,
                fields.split(' ').nth(1)?.to_owned(),
            ))
        });
        for timeline in [commits, &moves.collect()] {
            let (earlier, until) = (
                timeline.partition_point(|(at, _)| *at < second),
                timeline.partition_point(|(at, _)| *at <= second),
            );
            let first = earlier
                .saturating_sub(1)
                .max(until.saturating_sub(MOST_IN_A_SECOND));
            ids.extend(
                timeline
                    .iter()
                    .take(until)
                    .skip(first)
                    .map(|(_, id)| id.clone()),
            );
        }
        Some(ids)
    }

    /// For each claim, a file that bore it out in one of `commits`.
    pub(super) fn witnesses(
        &self,
        commits: &[String],
        claims: &[&Claim],
    ) -> Option<Vec<Option<String>>> {
        let (mut found, excluded) = (
            vec![None; claims.len()],
            NO_CODE.map(|end| format!(":(top,exclude)*{end}")),
        );
        for commit in commits {
            let open = claims
                .iter()
                .zip(&found)
                .filter(|(_, found)| Option::is_none(found));
            let names: Vec<&str> = open.flat_map(|(claim, _)| ["-e", claim.name()]).collect();
            if names.is_empty() {
                break;
            }
            let grep = [
                "grep",
                "-IwFz",
                "--full-name",
                "--no-line-number",
                "--no-column",
                "--no-color",
            ];
            let paths = [commit, "--", ":(top)", ":(top,exclude).claude"];
            let lines = self.git(
                &[
                    &grep[..],
                    &names,
                    &paths,
                    &excluded.each_ref().map(String::as_str),
                ]
                .concat(),
            )?;
            for (file, line) in lines
                .lines()
                .filter_map(|line| line.split_once(':')?.1.split_once('\0'))
            {
                for (claim, found) in claims
                    .iter()
                    .zip(&mut found)
                    .filter(|(_, found)| found.is_none())
                {
                    *found = claim
                        .holds_in(file, super::claims::code_of(line))
                        .then(|| file.to_owned());
                }
            }
        }
        Some(found)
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
        let (top, mut path) = (self.local.checkout.worktree_top(), path.to_owned());
        for _ in 0..MOST_RENAMES {
            let is_committed = !self.had(&["HEAD".to_owned()], &path)?;
            let literal = format!(":(top,literal){path}");
            let renames = [
                "-M",
                "-z",
                "--name-status",
                "--diff-filter=R",
                "--no-relative",
            ];
            let listed = if is_committed {
                let removal = self.git(&[
                    "log",
                    "-1",
                    "--no-show-signature",
                    "--format=%H",
                    "--diff-filter=D",
                    "--no-renames",
                    "--",
                    &literal,
                ])?;
                self.git(
                    &[
                        &["diff-tree", "-r", "--no-commit-id"][..],
                        &renames,
                        &[removal.trim()],
                    ]
                    .concat(),
                )?
            } else {
                self.git(&[&["diff-index"][..], &renames, &["HEAD"]].concat())?
            };
            let fields: Vec<&str> = listed.split('\0').collect();
            match fields.chunks_exact(3).find(|rename| rename[1] == path) {
                Some(rename) if top.join(rename[2]).exists() => {
                    return Some(Some(rename[2].to_owned()));
                }
                Some(rename) => rename[2].clone_into(&mut path),
                None if is_committed => break,
                // Git does not follow a plain `mv`.
                None => {
                    let (content, untracked) = (
                        self.git(&["cat-file", "blob", &format!("HEAD:{path}")])?,
                        self.git(&[
                            "ls-files",
                            "-oz",
                            "--exclude-standard",
                            "--full-name",
                            ":(top)",
                        ])?,
                    );
                    let is_it = |file: &&str| {
                        !content.is_empty()
                            && read_limited(top.join(file), content.len() as u64)
                                .is_ok_and(|bytes| bytes == content.as_bytes())
                    };
                    return Some(untracked.split('\0').find(is_it).map(str::to_owned));
                }
            }
        }
        Some(None)
    }

    /// What git prints. One that fails prints nothing, as for a commit that it has dropped.
    fn git(&self, args: &[&str]) -> Option<String> {
        let left = self
            .deadline
            .checked_duration_since(Instant::now())
            .filter(|left| !left.is_zero())?;
        let mut command = git::command(&self.local.host);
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
