//! Which commits a note's writer saw, and what they hold. Each answer is `None` if time runs out.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use mnemo_entry::Timestamp;
use mnemo_host::Checkout;
use mnemo_host::fs::read_limited;

use crate::git::{Git, Printed};

const MOST_REFLOG_BYTES: u64 = 64 << 20;
/// Git's times are whole seconds, so several commits may share the second in which a note was written.
const MOST_IN_A_SECOND: usize = 4;

/// Commits with their times in seconds, the oldest first.
type Timeline = Vec<(i64, String)>;

pub(super) struct History<'a> {
    git: Git<'a>,
    checkout: &'a Checkout,
    head: &'a str,
    /// The history of `HEAD` by its authors' times, the oldest first.
    commits: OnceCell<Option<Timeline>>,
    reflog: OnceCell<Timeline>,
    /// What git has printed, by its arguments. Many notes ask the same.
    answers: RefCell<HashMap<String, Rc<Printed>>>,
}

impl<'a> History<'a> {
    pub(super) fn new(git: Git<'a>, checkout: &'a Checkout, head: &'a str) -> Self {
        Self {
            git,
            checkout,
            head,
            commits: OnceCell::new(),
            reflog: OnceCell::new(),
            answers: RefCell::default(),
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
        for timeline in [commits, self.reflog.get_or_init(|| self.read_reflog())] {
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
        let args = ["log", "--no-show-signature", "--format=%at %H"];
        let log = self
            .git
            .run(&[&args[..], &[self.head, "--"]].concat())?
            .text;
        let parse = |line: &str| {
            let (time, id) = line.split_once(' ')?;
            Some((time.parse().ok()?, id.to_owned()))
        };
        let mut commits: Timeline = log.lines().rev().filter_map(parse).collect();
        commits.sort_by_key(|(time, _)| *time);
        Some(commits)
    }

    /// Where `HEAD` has been on this machine.
    fn read_reflog(&self) -> Timeline {
        let file = self.checkout.git_dir().map(|dir| dir.join("logs/HEAD"));
        let bytes = file.and_then(|file| read_limited(file, MOST_REFLOG_BYTES).ok());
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

    /// Runs git, unless it has been asked the same before.
    pub(super) fn ask(&self, args: &[&str]) -> Option<Rc<Printed>> {
        let key = args.join("\0");
        if let Some(known) = self.answers.borrow().get(&key) {
            return Some(Rc::clone(known));
        }
        let printed = Rc::new(self.git.run(args)?);
        self.answers.borrow_mut().insert(key, Rc::clone(&printed));
        Some(printed)
    }

    /// Whether `HEAD` is this commit, or follows it.
    pub(super) fn follows(&self, commit: &str) -> Option<bool> {
        Some(commit == self.head || self.is_ancestor(commit, self.head)?)
    }

    /// Whether this commit follows `HEAD`.
    pub(super) fn is_behind(&self, commit: &str) -> Option<bool> {
        Some(commit != self.head && self.is_ancestor(self.head, commit)?)
    }

    fn is_ancestor(&self, older: &str, newer: &str) -> Option<bool> {
        let args = ["merge-base", "--is-ancestor", "--end-of-options"];
        Some(self.ask(&[&args[..], &[older, newer]].concat())?.is_whole)
    }

    /// The last commit that was fetched for this branch, if there is one.
    pub(super) fn upstream(&self) -> Option<Option<String>> {
        let printed = self.ask(&["rev-parse", "--quiet", "--verify", "@{upstream}"])?;
        Some(printed.is_whole.then(|| printed.text.trim().to_owned()))
    }

    /// Whether a path that is `wanted` differs between one of `commits` and `HEAD`, or may.
    pub(super) fn has_changed(
        &self,
        commits: &[String],
        wanted: impl Fn(&str) -> bool,
    ) -> Option<bool> {
        let args = ["diff-tree", "-r", "-z", "--no-renames", "--end-of-options"];
        for commit in commits {
            let diff = self.ask(&[&args[..], &[commit, self.head, "--"]].concat())?;
            if !diff.is_whole || diff.changes().any(|(path, _)| wanted(path)) {
                return Some(true);
            }
        }
        Some(false)
    }
}
