//! Which branch the team merges into.

use std::collections::BTreeSet;

use super::Branches;
use super::refs::{self, Refs};
use super::repository::{Answer, Repository};

const USUAL_NAMES: [&str; 2] = ["main", "master"];
const RARER_NAMES: [&str; 3] = ["trunk", "develop", "default"];

pub(super) struct DefaultBranch {
    pub(super) name: String,
    /// Its last commit on the team's remote, or here if no remote has it.
    pub(super) tip: String,
}

impl Branches<'_> {
    /// Whether there is a default branch, and something else is checked out.
    pub fn is_on_feature_branch(&self) -> bool {
        let default = || self.default_branch().ok().flatten();
        let current = self.current();
        current.is_some_and(|name| default().is_some_and(|default| default.name != name))
    }
}

pub(super) fn find(repository: &Repository<'_>, refs: &Refs) -> Answer<Option<DefaultBranch>> {
    let mut remotes = Vec::from_iter(refs.0.iter().filter_map(|branch| branch.names().0));
    remotes.dedup();
    remotes.sort_by_key(|remote| (*remote != "origin", *remote != "upstream"));
    let announced = remotes.iter().find_map(|remote| {
        let head = refs.get(&format!("remotes/{remote}/HEAD"))?;
        Some(refs.get(head.target.as_ref()?)?.names().1.to_owned())
    });
    let name = match announced {
        Some(name) => Some(name),
        None => guess(repository, refs)?,
    };
    Ok(name.and_then(|name| {
        let local = refs.get(&format!("heads/{name}"));
        // In a fork, the local branch follows the team's remote, which need not be `origin`.
        let followed = local.and_then(|local| refs.get(local.upstream.as_ref()?));
        let on_remote = |remote: &&str| refs.get(&format!("remotes/{remote}/{name}"));
        let shared = followed.or_else(|| remotes.iter().find_map(on_remote));
        // A shallow clone has a remote, and may have fetched any branch into its local one.
        let tip = shared
            .or(local.filter(|_| !repository.is_shallow()))?
            .tip
            .clone();
        Some(DefaultBranch { name, tip })
    }))
}

/// For a repository in which no remote names its default branch.
fn guess(repository: &Repository<'_>, refs: &Refs) -> Answer<Option<String>> {
    let names = BTreeSet::from_iter(refs.0.iter().map(|branch| branch.names().1));
    let first = first_branch(repository, &names);
    let usual = Vec::from_iter(USUAL_NAMES.into_iter().filter(|it| names.contains(it)));
    let first_if_usual = first.filter(|name| usual.contains(name));
    if let Some(name) = first_if_usual.or(usual.first().copied()) {
        return Ok(Some(name.to_owned()));
    }
    let rarer = RARER_NAMES.into_iter().find(|name| names.contains(name));
    // A clone of one branch starts on that branch, whichever it is.
    let fetched = repository.text(&["config", "--get-regexp", r"^remote\..*\.fetch$"])?;
    if !fetched.is_empty() && !fetched.contains('*') {
        return Ok(rarer.map(str::to_owned));
    }
    // A CI job fetches only the branch that it tests, and would otherwise report that one as merged.
    let may_be_first = |name: &&str| {
        let is_derived = first_move(repository, name).contains("\tbranch: Created from");
        fetched.is_empty() || (refs.get(&format!("heads/{name}")).is_some() && !is_derived)
    };
    let only = names.first().copied().filter(|_| names.len() == 1);
    let [first, only] = [first, only].map(|name| name.filter(may_be_first));
    Ok(first.or(rarer).or(only).map(str::to_owned))
}

/// The branch on which the repository began, as far as the reflogs still tell.
fn first_branch<'n>(repository: &Repository<'_>, names: &BTreeSet<&'n str>) -> Option<&'n str> {
    let common = repository.checkout.git_common_dir()?;
    let began = |name: &&str| {
        let first = first_move(repository, name);
        first.contains("\tcommit (initial)") || first.contains("\tclone: ")
    };
    // An orphan branch, such as one for a web site, has an initial commit too.
    let began = Vec::from_iter(names.iter().copied().filter(began));
    if let [only] = began[..] {
        return Some(only);
    }
    let left = refs::departures(common);
    (left.iter()).find_map(|(name, _)| names.get(name.as_str()).copied())
}

/// The oldest line of a local branch's reflog.
fn first_move(repository: &Repository<'_>, name: &str) -> String {
    let common = repository.checkout.git_common_dir();
    let log = common.map(|common| refs::read_text(common.join("logs/refs/heads").join(name)));
    let log = log.unwrap_or_default();
    log.lines().next().unwrap_or_default().to_owned()
}
