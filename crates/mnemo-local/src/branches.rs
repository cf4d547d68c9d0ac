//! Asks the checkout where each version for a branch holds, and follows the merges.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use mnemo_code::{Branches, Fate, Presence};
use mnemo_entry::{BranchRef, EntryId, Evidence, ProjectKey, Timestamp};
use mnemo_index::Row;
use mnemo_orchestrator::{BranchNews, Memory, Reason, TidyItem};
use mnemo_wiki::Review;
use serde::{Deserialize, Serialize};

use crate::{Access, Error, Local, Record, Session, WikiId};

const FOR_A_COMMAND: Duration = Duration::from_secs(20);
const QUIET_MILLIS: i64 = 30 * 86_400_000;

/// What git last said of this worktree.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Answers {
    head: String,
    /// For each commit at which a version was merged, whether `head` has it.
    commits: BTreeMap<String, bool>,
    /// Changes with the checkout, and with the versions that `held` is about.
    stamp: String,
    /// For each of the other versions, whether the worktree has its changes.
    held: BTreeMap<String, bool>,
    /// Whether the merges were followed since the stamp changed.
    is_followed: bool,
}

/// A version that waits for its branch to be merged.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct OpenVersion {
    /// The branch.
    pub branch: String,
    /// The entry.
    pub entry: Row,
    /// Whether it deletes or supersedes the entry.
    pub removes: bool,
    /// Whether this checkout has the branch's changes.
    pub holds_here: bool,
    /// Why it may never be merged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doubt: Option<String>,
    #[serde(skip)]
    is_gone: bool,
}

impl Local {
    /// The checkout's branches, if it is one of `project`.
    pub(crate) fn branches(
        &self,
        project: Option<&ProjectKey>,
        access: Access,
    ) -> Option<Branches<'_>> {
        let is_own = project.is_some() && self.project().is_ok_and(|own| own.as_ref() == project);
        let within = match access {
            Access::TimeLimited(time) => time,
            _ => FOR_A_COMMAND,
        };
        (is_own && self.checkout.in_git())
            .then(|| Branches::new(&self.host, &self.checkout, within))
    }

    /// For each version, whether the checkout has its changes. Git runs only if the checkout has changed since the last time.
    pub(crate) fn has_changes(
        &self,
        project: Option<&ProjectKey>,
        versions: &[&BranchRef],
        access: Access,
    ) -> Vec<bool> {
        let Some(git) = self.branches(project, access) else {
            return versions.iter().map(|it| !it.is_pending()).collect();
        };
        let before: Answers = self.answers().load().unwrap_or_default();
        let mut answers = before.clone();
        answers.ask_about_commits(
            &git,
            self.codebase(access).head().unwrap_or_default(),
            versions,
            !matches!(access, Access::TimeLimited(_)),
        );
        answers.ask_about_changes(&git, versions);
        if answers != before && access != Access::Untouched {
            // Without the record, the next reader only asks again.
            let _ = self.answers().save(&answers);
        }
        // Where git has no answer, the likelier one stands in.
        let guess = |it: &BranchRef| match it.is_pending() {
            true => git.current().as_deref() == Some(it.name()),
            false => answers.merge_of(it) != Some(false) || git.is_shallow(),
        };
        (versions.iter())
            .map(|it| answers.of(it).unwrap_or_else(|| guess(it)))
            .collect()
    }

    /// Whether this worktree has met a version for a branch. It does not open the memory.
    pub fn has_met_branch_versions(&self) -> bool {
        self.answers().path().exists()
    }

    /// Whether the checkout or the versions have changed since the merges were last followed.
    pub(crate) fn may_have_merges(&self) -> bool {
        let answers = self.answers().load::<Answers>();
        answers.is_some_and(|it| !it.is_followed)
    }

    /// Makes the versions whose branch is merged the default state, and gives whether that wrote anything.
    /// `is_sent` says that the remote has this machine's writes.
    pub(crate) fn follow_merges(&self, project: Option<&ProjectKey>, is_sent: bool) -> bool {
        let follow = || self.follow_merges_in(&self.memory(project, Access::Write)?, is_sent);
        project.is_some() && follow().unwrap_or_else(left_for_later)
    }

    fn follow_merges_in(&self, memory: &Memory, is_sent: bool) -> Result<bool, Error> {
        let rows = memory.branch_rows()?;
        let Some(first) = rows.first() else {
            if self.may_have_merges() {
                self.answers().remove();
            }
            return Ok(false);
        };
        // This renews the record, if the checkout has changed.
        memory.has_changes(&first.branch);
        let git = self.branches(memory.project(), Access::Write);
        let Some(git) = git.filter(|_| self.may_have_merges()) else {
            return Ok(false);
        };
        if !is_sent && self.is_reviewed_elsewhere(memory)? {
            return Ok(false);
        }
        let stamp = self.answers().load::<Answers>().unwrap_or_default().stamp;
        let outcome = memory.update_versions(&news(&git, memory)?)?;
        if outcome.held_back.is_empty() {
            let record = self.answers();
            let follow = |it: &mut Answers| it.is_followed = it.stamp == stamp;
            record.update(follow).map_err(Error::io(record.path()))?;
        }
        Ok(!outcome.written.is_empty())
    }

    /// A sync sends only an entry's last state, so a remote must have an approval before it gets the merge.
    fn is_reviewed_elsewhere(&self, memory: &Memory) -> Result<bool, Error> {
        let Some(project) = memory.project() else {
            return Ok(false);
        };
        let kept = Review::of(memory.stored_wiki()?).map_err(mnemo_orchestrator::Error::from)?;
        let is_reviewed = kept.max(memory.setup().review) != Review::Off;
        Ok(is_reviewed && self.remotes().url(WikiId::Project(project))?.is_some())
    }

    fn answers(&self) -> Record {
        let records = self.data().store().checkout(self.checkout());
        records.record("code/branches.json")
    }
}

fn left_for_later(error: Error) -> bool {
    tracing::debug!("cannot follow the merges now: {error}");
    false
}

/// What the checkout knows of the versions that wait.
fn news(git: &Branches<'_>, memory: &Memory) -> Result<HashMap<String, BranchNews>, Error> {
    let (mut pending, mut news) = (memory.pending_versions()?, HashMap::new());
    for (version, question) in &mut pending {
        if let Some(better) = git.renewed(&version.evidence, &question.text()) {
            version.evidence = better.clone();
            news.insert(version.id.clone(), BranchNews::Renewed(better));
        }
    }
    let all = Vec::from_iter(pending.iter().map(|(version, _)| &version.evidence));
    for ((version, _), presence) in pending.iter().zip(git.on_default(&all)) {
        if presence == Presence::Yes {
            news.insert(version.id.clone(), BranchNews::Merged(git.default_tip()));
        }
    }
    Ok(news)
}

fn merged_at(version: &BranchRef) -> Option<&str> {
    version.merged.as_ref()?.commit.as_deref()
}

impl Answers {
    /// Whether `head` has the commit at which `version` was merged, if that is known.
    fn merge_of(&self, version: &BranchRef) -> Option<bool> {
        self.commits.get(merged_at(version)?).copied()
    }

    fn has_merge_of(&self, version: &BranchRef) -> bool {
        self.merge_of(version) == Some(true)
    }

    fn of(&self, version: &BranchRef) -> Option<bool> {
        let held = self.held.get(&version.id).copied();
        self.has_merge_of(version).then_some(true).or(held)
    }

    fn ask_about_commits(
        &mut self,
        git: &Branches<'_>,
        head: &str,
        versions: &[&BranchRef],
        is_patient: bool,
    ) {
        if self.head != head {
            (self.head, self.commits) = (head.to_owned(), BTreeMap::new());
            self.is_followed = false;
        }
        let mut open = Vec::from_iter(versions.iter().filter_map(|it| merged_at(it)));
        open.retain(|commit| !self.commits.contains_key(*commit));
        if open.is_empty() {
            return;
        }
        for (commit, presence) in open.iter().zip(git.contains(&open)) {
            // A shallow clone can never tell, and the changes themselves then decide.
            if presence != Presence::Unknown || is_patient {
                self.commits
                    .insert((*commit).to_owned(), presence == Presence::Yes);
            }
        }
    }

    fn ask_about_changes(&mut self, git: &Branches<'_>, versions: &[&BranchRef]) {
        let mut open = Vec::from_iter(versions.iter().copied().filter(|it| !self.has_merge_of(it)));
        let stamp = match &open[..] {
            [] => String::new(),
            open => git.stamp(&evidence_of(open)),
        };
        if self.stamp != stamp {
            (self.stamp, self.held, self.is_followed) = (stamp, BTreeMap::new(), false);
        }
        open.retain(|it| !self.held.contains_key(&it.id));
        if open.is_empty() {
            return;
        }
        for (version, presence) in open.iter().zip(git.in_checkout(&evidence_of(&open))) {
            if presence != Presence::Unknown {
                self.held
                    .insert(version.id.clone(), presence == Presence::Yes);
            }
        }
    }
}

fn evidence_of<'a>(versions: &[&'a BranchRef]) -> Vec<&'a Evidence> {
    versions.iter().map(|it| &it.evidence).collect()
}

impl Session {
    /// Makes the versions whose branch is merged the default state, unless that must wait for a sync.
    pub(crate) fn follow_merges(&self) {
        let (local, memory) = (self.local(), self.memory());
        if (local.follow_merges_in(memory, false)).unwrap_or_else(left_for_later) {
            local.background().after_write(memory.project());
        }
    }

    /// The versions that may never be merged, and those that clash in this checkout, unless a verdict answers that.
    pub(crate) fn branch_items(&self) -> Result<Vec<TidyItem>, Error> {
        let all = self.open_versions()?.into_iter().filter_map(tidy_item);
        let open =
            all.filter(|(item, name)| !self.local().is_answered(self.memory(), &item.entry, name));
        Ok(open.map(|(item, _)| item).collect())
    }

    /// The same as [named findings](mnemo_entry::Finding::Named), each with its entry.
    pub(crate) fn branch_findings(&self) -> Result<Vec<(EntryId, String)>, Error> {
        let all = self.open_versions()?.into_iter().filter_map(tidy_item);
        Ok(all.map(|(item, name)| (item.entry.id, name)).collect())
    }

    /// The versions that wait for their branch to be merged, by branch.
    pub fn open_versions(&self) -> Result<Vec<OpenVersion>, Error> {
        let memory = self.memory();
        memory.refresh()?;
        self.follow_merges();
        let rows = memory.branch_rows()?;
        let pending = Vec::from_iter(rows.iter().filter(|row| row.branch.is_pending()));
        if pending.is_empty() {
            return Ok(Vec::new());
        }
        let all = Vec::from_iter(pending.iter().map(|row| &row.branch.evidence));
        let git = self.local().branches(memory.project(), Access::Write);
        let merged = git
            .as_ref()
            .map(|git| git.on_default(&all))
            .unwrap_or_default();
        let fates = git.map_or_else(|| vec![Fate::Unseen; all.len()], |git| git.fates(&all));
        let mut open = Vec::new();
        for (at, (row, fate)) in pending.into_iter().zip(fates).enumerate() {
            let Some(entry) = memory.row_of_version(row)? else {
                continue;
            };
            let branch = row.branch.name().to_owned();
            let mut marks = entry.branches.versions.iter();
            let is_merged = merged.get(at) == Some(&Presence::Yes);
            open.push(OpenVersion {
                removes: marks.any(|it| it.name == branch && it.removes && !it.merged),
                holds_here: memory.has_changes(&row.branch),
                is_gone: matches!(fate, Fate::Gone),
                doubt: doubt(&row.branch.evidence, fate, memory.now()).filter(|_| !is_merged),
                branch,
                entry,
            });
        }
        open.sort_by_key(|it| (it.branch.clone(), it.entry.key.clone()));
        Ok(open)
    }
}

/// What a version needs a look for, and the name under which a verdict on that is stored.
fn tidy_item(version: OpenVersion) -> Option<(TidyItem, String)> {
    let (branch, entry) = (version.branch, version.entry);
    let (reason, state, evidence) = match version.doubt {
        Some(doubt) if version.is_gone => (Reason::Unmerged, "gone", doubt),
        Some(doubt) => (Reason::Unmerged, "quiet", doubt),
        None if version.holds_here && entry.branches.clashes => {
            let clash = format!("the branch {branch} and another edit changed the same words");
            (Reason::Clashing, "clash", clash)
        }
        None => return None,
    };
    let name = format!("branch {branch} {state}");
    let mut item = TidyItem::new(reason, entry, &evidence);
    item.branch = Some(branch);
    Some((item, name))
}

fn doubt(evidence: &Evidence, fate: Fate, now: Timestamp) -> Option<String> {
    let (name, last) = match fate {
        Fate::Gone => {
            return Some(format!(
                "the branch {} is gone, and was not merged",
                evidence.branch
            ));
        }
        Fate::Open { last_active } => (&evidence.branch, last_active),
        Fate::Unseen => (&evidence.branch, evidence.at),
    };
    (now.millis() - last.millis() > QUIET_MILLIS).then(|| {
        format!(
            "the branch {name} is not merged, and has been quiet since {}",
            last.date()
        )
    })
}
