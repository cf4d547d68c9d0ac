//! [`Handovers`]: those of one worktree, and when each expires.

use std::time::Duration;

use camino::Utf8PathBuf;
use mnemo_adapters::Agent;
use mnemo_code::{Branches, Presence};
use mnemo_entry::{Evidence, Timestamp};
use mnemo_local::{Error, HandoverFiles, Local, Record, Store};
use serde::{Deserialize, Serialize};

use super::draft::{Draft, MESSAGE_CHARS};
use super::record::Handover;
use super::text::{screened, shortened};
use super::wording;

const KEPT_MILLIS: i64 = Store::HANDOVER_DAYS as i64 * 86_400_000;
/// Git runs only for work on a feature branch. If it takes longer, the branch counts as not merged.
const GIT_TIME: Duration = Duration::from_secs(1);

/// A hand-over as its file has it.
#[derive(Serialize, Deserialize)]
pub(super) struct Stored {
    pub(super) handover: Handover,
    /// The hash of its chat's id.
    pub(super) chat: String,
    /// The chat's log, if only that has the last message.
    pub(super) log: Option<Utf8PathBuf>,
    /// The changes by which a merge of its feature branch is recognised.
    pub(super) evidence: Option<Evidence>,
    /// The commit of the default branch that was last seen without them.
    pub(super) unmerged_at: Option<String>,
}

/// The hand-overs of this worktree and profile.
pub struct Handovers<'a> {
    local: &'a Local,
    pub(super) files: HandoverFiles,
    pub(super) branches: Branches<'a>,
}

impl<'a> Handovers<'a> {
    /// `None` outside a connected checkout or a parent folder of one. Make a new one for each question, since git's time is limited.
    pub fn of(local: &'a Local) -> Option<Self> {
        Some(Self {
            local,
            files: local.handover_files()?,
            branches: Branches::new(local.host(), local.checkout(), GIT_TIME),
        })
    }

    /// Like [`of`](Self::of), and `None` if the user has turned hand-overs off.
    pub fn for_chats(local: &'a Local) -> Option<Self> {
        Self::of(local).filter(|_| local.config().handover != Some(false))
    }

    /// Those of all branches, the latest first.
    pub fn all(&self) -> Vec<Handover> {
        let open = self.recent().into_iter().filter_map(|it| self.unmerged(it));
        open.map(whole).collect()
    }

    /// Those of the branch that is checked out, the latest first.
    pub fn here(&self) -> Vec<Handover> {
        let open = self
            .on_branch()
            .into_iter()
            .filter_map(|it| self.unmerged(it));
        open.map(whole).collect()
    }

    /// The one whose id starts with `id`, on any branch.
    pub fn find(&self, id: &str) -> Result<Handover, Error> {
        let mut found = self.all();
        found.retain(|it| !id.is_empty() && it.id.starts_with(id));
        let problem = match found.pop() {
            Some(only) if found.is_empty() => return Ok(only),
            Some(_) => "the ids of several hand-overs start like that",
            None => "no hand-over of this checkout has that id",
        };
        let fix = "give a whole id from the list of hand-overs, or none for the latest";
        Err(mnemo_orchestrator::Error::invalid(problem, fix).into())
    }

    /// Removes one, and what was recorded of its chat.
    pub fn forget(&self, handover: &Handover) -> Result<(), Error> {
        let record = self.files.handover(&handover.id);
        record.load().iter().for_each(|it| self.remove_draft_of(it));
        remove(&record)
    }

    /// Removes those of all branches, and what was recorded of all chats.
    pub fn forget_all(&self) -> Result<(), Error> {
        let records = [self.files.drafts(), self.files.handovers()];
        records.iter().flatten().try_for_each(remove)
    }

    /// Whether a brief should leave room for a line. The hooks for its parts must agree, so this does not ask git.
    pub(crate) fn may_have_line(&self) -> bool {
        !self.files.handovers().is_empty()
    }

    /// The brief's line about the hand-overs here, leaving out that of the chat with this hash.
    pub(crate) fn line(&self, chat: Option<&str>) -> Option<String> {
        let others = self
            .on_branch()
            .into_iter()
            .filter(|it| Some(&*it.chat) != chat);
        let mut open = others.filter_map(|it| self.unmerged(it));
        let latest = open.next()?.handover;
        Some(wording::line(&latest, open.count(), self.now()))
    }

    pub(super) fn now(&self) -> Timestamp {
        Timestamp::from_millis(self.local.host().clock().now_millis())
    }

    /// Those of the branch that is checked out, merged or not, the latest first.
    pub(super) fn on_branch(&self) -> Vec<Stored> {
        let mut recent = self.recent();
        if !recent.is_empty() {
            let branch = self.branches.current();
            recent.retain(|it| it.handover.branch == branch);
        }
        recent
    }

    /// `None` once its changes are on the default branch.
    pub(super) fn unmerged(&self, mut stored: Stored) -> Option<Stored> {
        let Some(evidence) = &stored.evidence else {
            return Some(stored);
        };
        let tip = self.branches.default_tip();
        if tip == stored.unmerged_at {
            return Some(stored);
        }
        let record = self.files.handover(&stored.handover.id);
        // If a write fails, git is asked again next time.
        match self.branches.on_default(&[evidence])[..] {
            [Presence::Yes] => {
                self.expire(&stored);
                return None;
            }
            [Presence::No] => {
                stored.unmerged_at = tip;
                let now = record.load::<Stored>();
                if now.is_some_and(|now| now.handover.at == stored.handover.at) {
                    let _ = record.save(&stored);
                }
            }
            _ => {}
        }
        Some(stored)
    }

    /// An empty file stays until the sweep, or `may_have_line` would change while a chat starts.
    fn expire(&self, stored: &Stored) {
        let _ = self.files.handover(&stored.handover.id).save(&());
        self.remove_draft_of(stored);
    }

    /// The chat may have gone on to another task, on another branch.
    fn remove_draft_of(&self, stored: &Stored) {
        let record = self.files.draft(&stored.chat);
        let saved = record.load::<Draft>().and_then(|draft| draft.saved);
        if saved.as_ref() == Some(&stored.handover.id) {
            record.remove();
        }
    }

    fn recent(&self) -> Vec<Stored> {
        let mut recent = Vec::new();
        for record in self.files.handovers() {
            match record.load::<Stored>() {
                Some(it) if self.now().millis() - it.handover.at.millis() > KEPT_MILLIS => {
                    self.expire(&it)
                }
                stored => recent.extend(stored),
            }
        }
        recent.sort_by_key(|it| std::cmp::Reverse(it.handover.at));
        recent
    }
}

/// The hand-over, with its last message from the chat's log if that has it.
pub(super) fn whole(
    Stored {
        mut handover, log, ..
    }: Stored,
) -> Handover {
    let agent = handover.agent.parse::<Agent>().ok();
    let logged = agent
        .zip(log)
        .and_then(|(agent, log)| agent.logged_message(&log, handover.at));
    if let Some(message) = logged {
        handover.last_message = shortened(&screened(&message), MESSAGE_CHARS);
    }
    handover
}

fn remove(record: &Record) -> Result<(), Error> {
    match std::fs::remove_file(record.path()) {
        Err(error) if record.path().exists() => Err(Error::unwritable(record.path())(error)),
        _ => Ok(()),
    }
}
