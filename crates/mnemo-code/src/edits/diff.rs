//! What git says about a change, and about the code around it.

use std::process::Output;

use mnemo_host::git::NoAnswer;
use mnemo_host::{Fate, FileChange};

use crate::git::{GLOBS, Git};

/// How many patterns one command line takes.
const MOST_PATTERNS: usize = 100;
const WHOLE_HISTORY: &str = "run `git fetch --unshallow` and fetch that branch; with actions/checkout, set `fetch-depth: 0`";

/// Why a range of commits cannot be read.
#[derive(Debug)]
pub struct RangeError {
    /// What is wrong.
    pub problem: String,
    /// What to do.
    pub fix: &'static str,
}

impl From<NoAnswer> for RangeError {
    fn from(cause: NoAnswer) -> Self {
        Self {
            problem: cause.to_string(),
            fix: "check that `git diff` works here",
        }
    }
}

pub(super) struct Repository<'a> {
    pub(super) git: Git<'a>,
}

impl Repository<'_> {
    pub(super) fn merge_base(&self, revision: &str) -> Result<String, RangeError> {
        let failed = |problem, fix| Err(RangeError { problem, fix });
        let commit = |name: &str| {
            let name = format!("{name}^{{commit}}");
            self.answer(&["rev-parse", "--verify", "--end-of-options", &name])
        };
        if commit("HEAD")?.is_none() {
            let problem = format!("git finds no commit in {}", self.git.top);
            return failed(problem, "run it in a git checkout where `git log` works");
        }
        let is_shallow = self.answer(&["rev-parse", "--is-shallow-repository"])?;
        let is_shallow = is_shallow.as_deref() == Some("true");
        let Some(other) = commit(revision)? else {
            return match is_shallow {
                true => failed(
                    format!("this shallow clone has no commit `{revision}`"),
                    WHOLE_HISTORY,
                ),
                false => failed(
                    format!("`{revision}` is not a commit here"),
                    "name one branch, tag or commit, such as origin/main, and fetch it first",
                ),
            };
        };
        match self.answer(&["merge-base", &other, "HEAD"])? {
            Some(base) => Ok(base),
            None if is_shallow => failed(
                format!("this shallow clone lacks the commit where HEAD left `{revision}`"),
                WHOLE_HISTORY,
            ),
            None => failed(
                format!("`{revision}` and HEAD have no history in common"),
                "name the branch that this one was made from",
            ),
        }
    }

    /// How the work tree differs from `commit`, in these paths or in all.
    pub(super) fn diff(&self, commit: &str, paths: &[&str]) -> Result<Vec<FileChange>, RangeError> {
        let options = "-c core.bigFileThreshold=1m -c diff.autoRefreshIndex=true \
            diff --raw -z --patch --unified=0 --find-renames \
            --diff-filter=DMR --no-color --no-ext-diff --no-textconv --ignore-submodules";
        let mut args = Vec::from_iter(options.split_whitespace());
        args.extend([commit, "--"].iter().chain(paths));
        let output = self.run(&args)?;
        if !output.status.success() {
            return Err(RangeError {
                problem: String::from_utf8_lossy(output.stderr.trim_ascii()).into_owned(),
                fix: "check that `git diff` works here; a partial clone needs that commit's files",
            });
        }
        Ok(self.parse(&String::from_utf8_lossy(&output.stdout)))
    }

    /// The list of files comes first, since it spells any path plainly. Their patches follow in its order.
    fn parse(&self, printed: &str) -> Vec<FileChange> {
        let (list, patches) = printed.split_once("\0\0").unwrap_or((printed, ""));
        let (mut fields, mut changes) = (list.split('\0'), Vec::new());
        while let (Some(record), Some(path)) = (fields.next(), fields.next()) {
            let status = record.rsplit(' ').next().unwrap_or_default();
            let fate = match status.chars().next() {
                Some('D') => Fate::Deleted,
                Some('R') => Fate::Moved(self.git.top.join(fields.next().unwrap_or_default())),
                _ => Fate::Edited,
            };
            changes.push(FileChange::new(self.git.top.join(path), fate));
        }
        for (change, patch) in changes.iter_mut().zip(patches.split("\ndiff --git ")) {
            let body = patch.lines().skip_while(|line| !line.starts_with("@@"));
            body.for_each(|line| change.push_diff_line(line));
        }
        changes
    }

    /// `path` may have been a file or a folder.
    pub(super) fn ignores(&self, path: &str) -> bool {
        let [file, folder] = [format!("./{path}"), format!("./{path}/")];
        matches!(self.answer(&["check-ignore", &file, &folder]), Ok(Some(_)))
    }

    pub(super) fn staged(&self, path: &str) -> Option<Vec<u8>> {
        let output = self
            .run(&["cat-file", "blob", &format!(":0:{path}")])
            .ok()?;
        output.status.success().then_some(output.stdout)
    }

    /// The lines of code that hold any of these texts, or `None` if git did not get through.
    pub(super) fn lines_with(&self, texts: &[&str]) -> Option<Vec<String>> {
        let is_sparse = || self.answer(&["config", "--bool", "core.sparseCheckout"]);
        let places: &[&str] = match self.git.top.join(".git").exists() {
            false => &["--no-index"],
            true if is_sparse().ok()?.as_deref() == Some("true") => &["--untracked", "--cached"],
            true => &["--untracked"],
        };
        let mut lines = Vec::new();
        for &place in places {
            for texts in texts.chunks(MOST_PATTERNS) {
                let options = "grep -I -F -z --no-color --no-line-number --no-column";
                let mut args = Vec::from_iter(options.split(' ').chain([place]));
                args.extend(texts.iter().flat_map(|text| ["-e", text]));
                let output = self.run(&[&args[..], &["--", ":!*.md"]].concat()).ok()?;
                output.status.code().filter(|code| *code <= 1)?;
                let printed = String::from_utf8_lossy(&output.stdout);
                let found = printed.lines().filter_map(|line| line.split_once('\0'));
                let current = found
                    .filter(|(path, _)| place != "--cached" || !self.git.top.join(path).exists());
                lines.extend(current.map(|(_, line)| line.to_owned()));
            }
        }
        Some(lines)
    }

    /// The checkout's files that have one of these texts in their path, also outside a sparse checkout's cone.
    pub(super) fn paths_with(&self, texts: &[&str]) -> Vec<String> {
        let mut paths = Vec::new();
        for texts in texts.chunks(MOST_PATTERNS) {
            let globs = Vec::from_iter(texts.iter().map(|text| format!("*{text}*")));
            let options = "ls-files -z -t --cached --others --exclude-standard --".split(' ');
            let args = Vec::from_iter(options.chain(globs.iter().map(String::as_str)));
            let printed = self.answer(&args).ok().flatten().unwrap_or_default();
            let listed = printed.split('\0').filter_map(|it| it.split_once(' '));
            let present =
                listed.filter(|(tag, path)| *tag == "S" || self.git.top.join(path).exists());
            paths.extend(present.map(|(_, path)| path.to_owned()));
        }
        paths
    }

    /// What git printed, or `None` if it said no.
    fn answer(&self, args: &[&str]) -> Result<Option<String>, NoAnswer> {
        let output = self.run(args)?;
        let printed = String::from_utf8_lossy(output.stdout.trim_ascii());
        Ok(output.status.success().then(|| printed.into_owned()))
    }

    fn run(&self, args: &[&str]) -> Result<Output, NoAnswer> {
        self.git.output(&[&[GLOBS], args].concat(), String::new())
    }
}
