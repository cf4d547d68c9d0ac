//! What the comparison of branches asks git, under one deadline.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::process::Output;
use std::rc::Rc;
use std::time::{Duration, Instant};

use mnemo_host::fs::read_limited;
use mnemo_host::git::NoAnswer;
use mnemo_host::{Checkout, Host};

use super::content::Content;
use crate::git::{GLOBS, Git, MOST_FILE_BYTES, lines};

const BATCH_BYTES: u64 = 32 << 20;
/// So many paths fit on a command line on every system.
const PATHS_A_CALL: usize = 100;
const MOST_COMMITS: &str = "--max-count=200";
const RAW: [&str; 4] = ["--raw", "-z", "--no-abbrev", "--ignore-submodules"];
/// Prose and logs name things that the code does not have.
pub(super) const PROSE: [&str; 6] = [".md", ".mdx", ".rst", ".adoc", ".log", ".jsonl"];

pub(super) type Answer<T> = Result<T, NoAnswer>;

/// A file's content, or `None` if it is too large or a partial clone lacks it.
pub(super) type Readable = Option<Rc<Content>>;

/// One file's change between two states.
pub(super) struct FileChange {
    pub(super) path: String,
    /// The earlier path, if it was renamed.
    pub(super) from: Option<String>,
    pub(super) old: Version,
    pub(super) new: Version,
    /// In a log, the place of its commit, from the newest.
    pub(super) age: usize,
}

/// Where one state of a file can be read.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Version {
    Absent,
    Blob(String),
    OnDisk(String),
}

pub(super) struct Repository<'a> {
    pub(super) host: &'a Host,
    pub(super) checkout: &'a Checkout,
    git: Git<'a>,
    head: OnceCell<Option<String>>,
    blobs: RefCell<HashMap<String, Readable>>,
}

impl<'a> Repository<'a> {
    pub(super) fn new(host: &'a Host, checkout: &'a Checkout, within: Duration) -> Self {
        Self {
            host,
            checkout,
            git: Git {
                host,
                top: checkout.worktree_top(),
                deadline: Instant::now() + within,
            },
            head: OnceCell::new(),
            blobs: RefCell::default(),
        }
    }

    pub(super) fn head(&self) -> Option<&str> {
        let read = || crate::head::read(self.host, self.checkout);
        self.head.get_or_init(read).as_deref()
    }

    pub(super) fn is_shallow(&self) -> bool {
        (self.checkout.git_common_dir()).is_some_and(|dir| dir.join("shallow").exists())
    }

    pub(super) fn time_left(&self) -> Answer<Duration> {
        self.git.time_left()
    }

    pub(super) fn text(&self, args: &[&str]) -> Answer<String> {
        let output = self.git.ask(args, String::new())?;
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    pub(super) fn succeeds(&self, args: &[&str]) -> Answer<bool> {
        let output = self.git.ask(args, String::new())?;
        Ok(output.status.success())
    }

    /// The output of a command for these paths, which are no globs.
    fn text_for(&self, args: &[&str], paths: &[&str]) -> Answer<String> {
        let ask = |paths| self.text(&[args, &["--"], paths].concat());
        paths.chunks(PATHS_A_CALL).map(ask).collect()
    }

    /// The files of code that hold `word` in any case, in a commit or else the work tree. With
    /// `--quiet` in `options`, only the exit code tells. A search gets a part of the time that is left.
    pub(super) fn grep(
        &self,
        options: &[&str],
        word: &str,
        commit: Option<&str>,
    ) -> Answer<Output> {
        let prose = PROSE.map(|ending| format!(":!*{ending}"));
        let mut args = [&[GLOBS, "grep", "-I", "-i", "-F"], options, &["-e", word]].concat();
        args.extend(commit.into_iter().chain(["--"]));
        args.extend(prose.iter().map(String::as_str));
        let deadline = Instant::now() + self.time_left()? / 4;
        Git {
            deadline,
            ..self.git
        }
        .ask(&args, String::new())
    }

    /// Those of the `ids` that name a commit here.
    pub(super) fn known_commits<'i>(
        &self,
        ids: impl IntoIterator<Item = &'i str>,
    ) -> Answer<Vec<&'i str>> {
        let ids = Vec::from_iter(ids.into_iter().filter(|id| is_commit_id(id)));
        let listed = self.describe("--batch-check=%(objecttype)", &ids)?;
        let known = ids.into_iter().zip(listed.lines());
        let known = known.filter(|(_, kind)| *kind == "commit");
        Ok(known.map(|(id, _)| id).collect())
    }

    /// One line in this `format` for each object.
    fn describe(&self, format: &str, ids: &[&str]) -> Answer<String> {
        if ids.is_empty() {
            return Ok(String::new());
        }
        let output = self.git.ask(&["cat-file", format], lines(ids))?;
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// The ids of those of the `paths` that are files or folders in `commit`.
    pub(super) fn ids_in(&self, commit: &str, paths: &[&str]) -> Answer<HashMap<String, String>> {
        let listed = self.text_for(&["ls-tree", "-z", "-t", commit], paths)?;
        let entry = |entry: &str| {
            let (about, path) = entry.split_once('\t')?;
            Some((path.to_owned(), about.rsplit(' ').next()?.to_owned()))
        };
        Ok(listed.split('\0').filter_map(entry).collect())
    }

    /// Those of the `paths` that a sparse checkout leaves out.
    pub(super) fn left_out(&self, paths: &[&str]) -> Answer<BTreeSet<String>> {
        let listed = self.text_for(&["ls-files", "-z", "-t"], paths)?;
        let skipped = listed.split('\0').filter_map(|it| it.strip_prefix("S "));
        Ok(skipped.map(str::to_owned).collect())
    }

    /// What differs between `base` and a commit, or else the work tree with its untracked files.
    pub(super) fn diff(
        &self,
        base: Option<&str>,
        commit: Option<&str>,
        renames: bool,
    ) -> Answer<Vec<FileChange>> {
        let base = match base {
            Some(base) => base.to_owned(),
            None => self.text(&["hash-object", "-t", "tree", "--stdin"])?,
        };
        let (base, renames) = (base.trim(), if renames { "-M" } else { "--no-renames" });
        if let Some(commit) = commit {
            let args = [
                &["diff-tree", "-r", renames],
                &RAW[..],
                &[base, commit, "--"],
            ]
            .concat();
            return Ok(parse_raw(&self.text(&args)?));
        }
        let args = [&["diff-index", renames], &RAW[..], &[base, "--"]].concat();
        let mut changes = parse_raw(&self.text(&args)?);
        let untracked = self.text(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        let untracked = untracked.split_terminator('\0');
        changes.extend(untracked.map(|path| FileChange {
            path: path.to_owned(),
            from: None,
            old: Version::Absent,
            new: Version::OnDisk(path.to_owned()),
            age: 0,
        }));
        Ok(changes)
    }

    /// How the commits after `base` and up to `tip` changed the `paths`, or all files, the newest first.
    pub(super) fn log(
        &self,
        base: Option<&str>,
        tip: &str,
        paths: Option<&[&str]>,
    ) -> Answer<Vec<FileChange>> {
        let range = base.map_or(tip.to_owned(), |base| format!("{base}..{tip}"));
        let options = [
            "--format=%h",
            "--no-renames",
            "--root",
            MOST_COMMITS,
            &range,
        ];
        let args = [&["log", "--topo-order"], &RAW[..], &options].concat();
        Ok(parse_raw(&match paths {
            Some(paths) => self.text_for(&args, paths)?,
            None => self.text(&[&args[..], &["--"]].concat())?,
        }))
    }

    /// Reads the blobs among these in one go, so that [`read`](Self::read) need not start git for each.
    pub(super) fn preload<'v>(&self, all: impl IntoIterator<Item = &'v Version>) -> Answer<()> {
        let mut blobs = self.blobs.borrow_mut();
        let mut seen = BTreeSet::new();
        let ids = all.into_iter().filter_map(|version| match version {
            Version::Blob(id) if !blobs.contains_key(id) && seen.insert(id) => Some(id.as_str()),
            _ => None,
        });
        let ids = Vec::from_iter(ids);
        let sizes = self.describe("--batch-check=%(objectsize)", &ids)?;
        let (mut wanted, mut total) = (Vec::new(), 0);
        for (id, size) in ids.iter().zip(sizes.lines()) {
            match size.parse::<u64>() {
                Ok(size) if size <= MOST_FILE_BYTES && total + size <= BATCH_BYTES => {
                    total += size;
                    wanted.push(*id);
                }
                _ => drop(blobs.insert((*id).to_owned(), None)),
            }
        }
        self.git.read_blobs(&wanted, |at, bytes| {
            if self.git.has_time() {
                blobs.insert(wanted[at].to_owned(), Some(Rc::new(Content::of(bytes))));
            }
        });
        self.time_left().map(drop)
    }

    pub(super) fn read(&self, version: &Version) -> Answer<Readable> {
        self.time_left()?;
        Ok(match version {
            Version::Absent => Some(Rc::default()),
            Version::Blob(id) => {
                self.preload([version])?;
                self.blobs.borrow().get(id).cloned().flatten()
            }
            Version::OnDisk(path) => {
                let file = self.checkout.worktree_top().join(path);
                let is_file = file.symlink_metadata().is_ok_and(|file| file.is_file());
                let bytes = is_file.then(|| read_limited(file, MOST_FILE_BYTES).ok());
                bytes.flatten().map(|bytes| Rc::new(Content::of(&bytes)))
            }
        })
    }
}

/// Evidence comes from teammates, so nothing in it reaches git or the disk unchecked.
pub(super) fn is_commit_id(id: &str) -> bool {
    (7..=64).contains(&id.len()) && id.bytes().all(|digit| digit.is_ascii_hexdigit())
}

pub(super) fn is_inside(path: &str) -> bool {
    let is_name = |part: &str| !matches!(part, "" | "." | ".." | ".git");
    let has_drive = path.get(1..2) == Some(":");
    path.split('/').all(is_name) && !path.contains(['\\', '\0']) && !has_drive
}

/// Reads `:MODE MODE ID ID STATUS`, then one path, or two for a rename. Links are left out.
fn parse_raw(listed: &str) -> Vec<FileChange> {
    let (mut fields, mut changes) = (listed.split('\0'), Vec::new());
    let mut age = 0;
    while let Some(header) = fields.next() {
        let header = Vec::from_iter(header.trim_start_matches(['\n', ':']).split(' '));
        let [old_mode, new_mode, old_id, new_id, status] = header[..] else {
            // In a log, this is the id of the next commit.
            age += 1;
            continue;
        };
        let from = status.starts_with('R').then(|| fields.next()).flatten();
        let path = fields.next().unwrap_or_default();
        let version = |mode: &str, id: &str| match mode {
            "000000" => Some(Version::Absent),
            _ if !mode.starts_with("100") => None,
            _ if id.bytes().all(|digit| digit == b'0') => Some(Version::OnDisk(path.to_owned())),
            _ => Some(Version::Blob(id.to_owned())),
        };
        if let (Some(old), Some(new)) = (version(old_mode, old_id), version(new_mode, new_id)) {
            changes.push(FileChange {
                path: path.to_owned(),
                from: from.map(str::to_owned),
                old,
                new,
                age,
            });
        }
    }
    changes
}
