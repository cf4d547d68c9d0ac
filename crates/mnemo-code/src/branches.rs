//! Which changes a note rests on, and which checkouts have them.

mod changes;
mod citing;
mod content;
mod default_branch;
mod early;
mod marking;
mod presence;
mod refs;
mod repository;
mod shallow;
mod words;

use std::cell::OnceCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use mnemo_entry::{Basis, Evidence, Timestamp};
use mnemo_host::git::NoAnswer;
use mnemo_host::{Checkout, Host};
use serde::{Deserialize, Serialize};

use self::changes::Changes;
use self::citing::Citations;
use self::default_branch::DefaultBranch;
pub use self::presence::Presence;
use self::presence::{Inspection, Place, ancestry};
use self::refs::Refs;
use self::repository::{Answer, Repository, is_commit_id, is_inside};
use self::words::NoteWords;

/// Long enough to stay unique in any repository.
const SHORT_ID: usize = 16;
/// Few feature branches are longer.
const BRANCH_COMMITS: usize = 20;

/// What a write changes in a note's text.
#[derive(Debug, Clone, Copy, Default)]
pub struct WriteText<'a> {
    /// The text that it replaces. Empty for a new note.
    pub before: &'a str,
    /// The text that it stores. Empty for a removal.
    pub after: &'a str,
    /// The globs of the files that the note is for.
    pub paths: &'a [String],
}

/// When a write rests on the checkout's own changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rests {
    /// If its text or paths cite them. This suits a new note.
    IfCited,
    /// If the branch has any, or the note is ahead of the code. On the default branch, where a stray
    /// file may lie for ever, only if it cites them. This suits an edit.
    IfChanged,
    /// Whatever it says, unless this is the default branch and has nothing unshared.
    Always,
}

/// What became of a branch, as far as this clone knows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    /// It exists here or on a remote.
    Open {
        /// Its last commit, or when the evidence was taken.
        last_active: Timestamp,
    },
    /// This clone has known it, and it is deleted.
    Gone,
    /// This clone has never seen it, as with a teammate's unpushed branch, or git gave no answer.
    Unseen,
}

/// The branches of one checkout. It reads the refs once, so make a new one for each batch of questions.
pub struct Branches<'a> {
    repository: Repository<'a>,
    refs: OnceCell<Answer<Refs>>,
}

impl<'a> Branches<'a> {
    /// Reads nothing yet. All its questions together get `within` this time.
    pub fn new(host: &'a Host, checkout: &'a Checkout, within: Duration) -> Self {
        Self {
            repository: Repository::new(host, checkout, within),
            refs: OnceCell::new(),
        }
    }

    /// What a write rests on. `None` if it holds everywhere at once.
    pub fn evidence_for(
        &self,
        write: &WriteText<'_>,
        rests: Rests,
    ) -> Result<Option<Evidence>, NoAnswer> {
        let (repository, Some(branch)) = (&self.repository, self.current()) else {
            return Ok(None);
        };
        let default = self.default_branch()?;
        let is_default = default.as_ref().is_none_or(|it| it.name == branch);
        let is_blind = default.is_none() && repository.is_shallow();
        let start = match default {
            Some(default) => Some(default.tip),
            None => self.likely_start(&branch)?,
        };
        let mut changes = Changes::read(repository, start.as_deref())?;
        let note = NoteWords::of(write);
        let citations = Citations::find(repository, &changes, &note, is_default)?;
        let mut files = marking::cited(&changes, &citations);
        if files.is_empty() && is_blind {
            files = shallow::stating_lines(repository, write)?;
            // The oldest commit here may have those lines already.
            changes.base.take_if(|_| !files.is_empty());
        }
        let mut basis = Basis::Cited;
        if files.is_empty() {
            if rests == Rests::IfCited || (is_default && rests != Rests::Always) {
                return Ok(None);
            }
            (basis, files) = (Basis::Branch, marking::latest(&changes));
            if files.is_empty() && changes.commit.is_none() {
                if !is_default {
                    files.extend(early::expected(repository, &note)?);
                }
                let is_untouched = changes.files.is_empty();
                let is_wanted = rests == Rests::Always && !is_default;
                if files.is_empty() && is_untouched && !is_wanted {
                    return Ok(None);
                }
                basis = Basis::Early;
            }
        }
        let short = |id: &Option<String>| Some(id.as_ref()?.get(..SHORT_ID)?.to_owned());
        Ok(Some(marking::within_limit(Evidence {
            branch,
            at: Timestamp::from_millis(repository.host.clock().now_millis()),
            base: short(&changes.base),
            commit: short(&changes.commit),
            basis,
            files,
        })))
    }

    /// Whether the work tree has each one's changes, committed or not.
    pub fn in_checkout(&self, all: &[&Evidence]) -> Vec<Presence> {
        let Some(branch) = self.current() else {
            return vec![Presence::No; all.len()];
        };
        let found = Inspection::new(&self.repository, Place::WorkTree, all).answers();
        let answer = |(evidence, found): (&&Evidence, Presence)| match evidence.basis {
            Basis::Early if evidence.branch == branch => Presence::Yes,
            _ => found,
        };
        all.iter().zip(found).map(answer).collect()
    }

    /// Whether the team's default branch has each one's changes. With a remote, that is the remote's.
    pub fn on_default(&self, all: &[&Evidence]) -> Vec<Presence> {
        if all.is_empty() || !self.repository.checkout.in_git() {
            return vec![Presence::No; all.len()];
        }
        match self.default_branch() {
            Ok(Some(default)) => {
                Inspection::new(&self.repository, Place::Commit(&default.tip), all).answers()
            }
            _ => vec![Presence::Unknown; all.len()],
        }
    }

    /// The commit that [`on_default`](Self::on_default) looks at.
    pub fn default_tip(&self) -> Option<String> {
        Some(self.default_branch().ok()??.tip)
    }

    /// Whether each commit is in the history of `HEAD`.
    pub fn contains(&self, commits: &[&str]) -> Vec<Presence> {
        let found = ancestry(&self.repository, commits);
        found.unwrap_or_else(|_| vec![Presence::Unknown; commits.len()])
    }

    /// Whether the history is cut off, so that [`contains`](Self::contains) cannot say no. It starts no git process.
    pub fn is_shallow(&self) -> bool {
        self.repository.is_shallow()
    }

    /// What became of each one's branch. A merged branch may be gone too, so ask [`on_default`](Self::on_default) first.
    pub fn fates(&self, all: &[&Evidence]) -> Vec<Fate> {
        let fate = |evidence: &&Evidence| self.fate(evidence).unwrap_or(Fate::Unseen);
        all.iter().map(fate).collect()
    }

    /// Better evidence than `old`, if its branch is checked out and the code has caught up with the
    /// note, or its lines were rewritten. A later squash would otherwise go unnoticed.
    pub fn renewed(&self, old: &Evidence, write: &WriteText<'_>) -> Option<Evidence> {
        self.current().filter(|branch| *branch == old.branch)?;
        let all = [old];
        let here = Inspection::new(&self.repository, Place::WorkTree, &all);
        let is_intact = here.is_intact(old);
        if is_intact && old.basis == Basis::Cited {
            return None;
        }
        let new = self.evidence_for(write, Rests::Always).ok()??;
        let is_better = match (old.basis, new.basis) {
            _ if new.files.is_empty() || new.files == old.files => false,
            (_, Basis::Early) => false,
            (Basis::Early | Basis::Branch, Basis::Cited) => true,
            _ if old.files.is_empty() => true,
            _ => !is_intact && here.answers() == [Presence::Yes],
        };
        is_better.then_some(new)
    }

    /// The name that evidence taken here would have. There is none outside git.
    pub fn current(&self) -> Option<String> {
        refs::current(&self.repository)
    }

    /// A text that changes whenever an answer about `all` may. It starts no git process.
    pub fn stamp(&self, all: &[&Evidence]) -> String {
        let checkout = self.repository.checkout;
        let mut hasher = DefaultHasher::new();
        (checkout.worktree_top(), all).hash(&mut hasher);
        refs::hash_state(checkout, &mut hasher);
        let files = all.iter().flat_map(|evidence| &evidence.files);
        for file in files.filter(|file| is_inside(&file.path)) {
            refs::hash_file(&checkout.worktree_top().join(&file.path), &mut hasher);
        }
        format!("{:016x}", hasher.finish())
    }

    fn refs(&self) -> Answer<&Refs> {
        let refs = self.refs.get_or_init(|| Refs::read(&self.repository));
        refs.as_ref().map_err(Clone::clone)
    }

    fn default_branch(&self) -> Answer<Option<DefaultBranch>> {
        default_branch::find(&self.repository, self.refs()?)
    }

    /// Where `branch` may have begun, in a clone that lacks the default branch. Too early a commit does
    /// little harm: a clone that has the default branch finds those changes there, and counts them as merged.
    fn likely_start(&self, branch: &str) -> Answer<Option<String>> {
        let pushed = self.refs()?.upstream_tip(branch);
        let Some(tip) = pushed.as_deref().or(self.repository.head()) else {
            return Ok(None);
        };
        let most = format!("--max-count={}", BRANCH_COMMITS + 1);
        let listed = (self.repository).text(&["rev-list", "--first-parent", &most, tip, "--"])?;
        Ok(listed.lines().next_back().map(str::to_owned))
    }

    fn fate(&self, evidence: &Evidence) -> Answer<Fate> {
        let (repository, refs) = (&self.repository, self.refs()?);
        let open = |at: Timestamp| Fate::Open {
            last_active: at.max(evidence.at),
        };
        // The default branch is never quiet, but work that has not reached it can be.
        let default = self.default_branch()?.map(|default| default.name);
        let is_default = |name: &str| default.as_deref() == Some(name);
        if is_default(&evidence.branch) {
            return Ok(open(evidence.at));
        }
        if let Some(at) = refs.last_commit(|name| name == evidence.branch) {
            return Ok(open(at));
        }
        let commit = evidence.commit.as_deref().filter(|id| is_commit_id(id));
        let known = repository.known_commits(commit)?;
        if let Some(commit) = known.first() {
            // The branch may have been renamed, or merged into another that is still open.
            let containing = Refs::containing(repository, commit)?;
            if let Some(at) = containing.last_commit(|name| !is_default(name) && name != "HEAD") {
                return Ok(open(at));
            }
        }
        let is_in_use = self.in_checkout(&[evidence]) != [Presence::No]
            || refs::is_in_detached_worktree(repository, evidence)?;
        Ok(if is_in_use {
            open(evidence.at)
        } else if !known.is_empty() || refs::was_checked_out(repository.checkout, evidence) {
            Fate::Gone
        } else {
            Fate::Unseen
        })
    }
}
