//! The branches that a clone has, and what git's own files say of them.

use std::hash::{Hash, Hasher};

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::{Evidence, Timestamp};
use mnemo_host::Checkout;
use mnemo_host::fs::read_limited;

use super::repository::{Answer, Repository};

const FILE_LIMIT: u64 = 16 << 20;
const DETACHED: &str = "detached-";
const FORMAT: &str =
    "--format=%(refname) %(objectname) %(committerdate:unix) %(symref) %(upstream)";

/// A local or remote-tracking branch.
pub(super) struct Branch {
    /// Its name below `refs/`.
    pub(super) full_name: String,
    pub(super) tip: String,
    last_commit: Timestamp,
    /// For a remote's `HEAD`, the full name that it stands for.
    pub(super) target: Option<String>,
    pub(super) upstream: Option<String>,
}

impl Branch {
    fn parse(line: &str) -> Option<Self> {
        let [name, tip, seconds, target, upstream] = Vec::from_iter(line.split(' '))[..] else {
            return None;
        };
        let full_name = |name: &str| Some(name.strip_prefix("refs/")?.to_owned());
        Some(Self {
            full_name: full_name(name)?,
            tip: tip.to_owned(),
            last_commit: Timestamp::from_millis(seconds.parse::<i64>().ok()?.saturating_mul(1000)),
            target: full_name(target),
            upstream: full_name(upstream),
        })
    }

    /// Its remote, if it has one, and its short name.
    pub(super) fn names(&self) -> (Option<&str>, &str) {
        let remote = (self.full_name.strip_prefix("remotes/")).and_then(|it| it.split_once('/'));
        match remote {
            Some((remote, name)) => (Some(remote), name),
            None => (None, self.full_name.strip_prefix("heads/").unwrap_or("")),
        }
    }
}

pub(super) struct Refs(pub(super) Vec<Branch>);

impl Refs {
    pub(super) fn read(repository: &Repository<'_>) -> Answer<Self> {
        Self::list(repository, &[])
    }

    pub(super) fn containing(repository: &Repository<'_>, commit: &str) -> Answer<Self> {
        Self::list(repository, &["--contains", commit])
    }

    fn list(repository: &Repository<'_>, filter: &[&str]) -> Answer<Self> {
        let folders = ["refs/heads", "refs/remotes"];
        let listed = repository.text(&[&["for-each-ref", FORMAT], filter, &folders].concat())?;
        Ok(Self(listed.lines().filter_map(Branch::parse).collect()))
    }

    pub(super) fn get(&self, full_name: &str) -> Option<&Branch> {
        self.0.iter().find(|branch| branch.full_name == full_name)
    }

    pub(super) fn upstream_tip(&self, name: &str) -> Option<String> {
        let upstream = self.get(&format!("heads/{name}"))?.upstream.as_ref()?;
        Some(self.get(upstream)?.tip.clone())
    }

    /// The last commit of the branches with such a name, here or on any remote.
    pub(super) fn last_commit(&self, is_wanted: impl Fn(&str) -> bool) -> Option<Timestamp> {
        let named = self.0.iter().filter(|branch| is_wanted(branch.names().1));
        named.map(|branch| branch.last_commit).max()
    }
}

/// Empty if it cannot be read.
pub(super) fn read_text(file: Utf8PathBuf) -> String {
    String::from_utf8_lossy(&read_limited(file, FILE_LIMIT).unwrap_or_default()).into_owned()
}

/// The branch that is checked out or being rebased. Only the reftable format needs git itself.
pub(super) fn current(repository: &Repository<'_>) -> Option<String> {
    let git_dir = repository.checkout.git_dir()?;
    let named = |text: String| {
        let name = text.trim().trim_start_matches("ref: ");
        Some(name.strip_prefix("refs/heads/")?.to_owned())
    };
    let files = ["HEAD", "rebase-merge/head-name", "rebase-apply/head-name"];
    let mut name = (files.iter()).find_map(|file| named(read_text(git_dir.join(file))));
    if name.as_deref() == Some(".invalid") {
        let asked = repository.text(&["symbolic-ref", "--quiet", "HEAD"]);
        name = asked.ok().and_then(named);
    }
    let name = name.or_else(|| Some(format!("{DETACHED}{}", repository.head()?.get(..7)?)))?;
    Some(mnemo_screen::redact(&name).into_owned())
}

/// The branches that `HEAD` has left, the earliest first, each with the time.
pub(super) fn departures(git_dir: &Utf8Path) -> Vec<(String, Timestamp)> {
    let departure = |line: &str| {
        let (about, names) = line.split_once("\tcheckout: moving from ")?;
        let seconds: i64 = about.rsplit(' ').nth(1)?.parse().ok()?;
        let end = Timestamp::from_millis(seconds.saturating_add(1).saturating_mul(1000));
        Some((names.split(' ').next()?.to_owned(), end))
    };
    let log = read_text(git_dir.join("logs/HEAD"));
    log.lines().filter_map(departure).collect()
}

/// Whether a branch of that name was checked out here after the evidence was taken.
pub(super) fn was_checked_out(checkout: &Checkout, evidence: &Evidence) -> bool {
    let folders = [checkout.git_dir(), checkout.git_common_dir()];
    let mut left = folders.into_iter().flatten().flat_map(departures);
    left.any(|(name, at)| name == evidence.branch && at >= evidence.at)
}

/// Whether a worktree with a detached `HEAD`, which no branch stands for, carries on the evidence's work.
pub(super) fn is_in_detached_worktree(
    repository: &Repository<'_>,
    evidence: &Evidence,
) -> Answer<bool> {
    let taken_at = (evidence.commit.as_deref()).or(evidence.branch.strip_prefix(DETACHED));
    let Some(commit) = repository.known_commits(taken_at)?.pop() else {
        return Ok(false);
    };
    let listed = repository.text(&["worktree", "list", "--porcelain"])?;
    for worktree in listed.split("\n\n") {
        let field = |name| worktree.lines().find_map(|line| line.strip_prefix(name));
        if let (Some(head), Some(_), None) = (field("HEAD "), field("detached"), field("prunable"))
            && repository.succeeds(&["merge-base", "--is-ancestor", commit, head])?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Hashes what git rewrites when `HEAD`, the index or any branch moves.
pub(super) fn hash_state(checkout: &Checkout, hasher: &mut impl Hasher) {
    let (Some(own), Some(common)) = (checkout.git_dir(), checkout.git_common_dir()) else {
        return;
    };
    read_text(own.join("HEAD")).hash(hasher);
    for name in ["index", "logs/HEAD", "reftable/tables.list"] {
        hash_file(&own.join(name), hasher);
    }
    for name in ["packed-refs", "shallow", "config", "reftable/tables.list"] {
        hash_file(&common.join(name), hasher);
    }
    // Git renames a new file over a ref, which changes its folder.
    let mut folders = vec![common.join("refs/heads"), common.join("refs/remotes")];
    while let Some(folder) = folders.pop() {
        hash_file(&folder, hasher);
        let inside = folder.read_dir_utf8().into_iter().flatten().flatten();
        let inside = inside.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.extend(inside.map(|it| it.into_path()));
    }
}

pub(super) fn hash_file(file: &Utf8Path, hasher: &mut impl Hasher) {
    let about = file.symlink_metadata().ok();
    about.map(|it| (it.len(), it.modified().ok())).hash(hasher);
}
