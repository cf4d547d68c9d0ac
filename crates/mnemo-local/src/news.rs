//! [`News`]: what others have changed, told to the user once.

use mnemo_entry::{ProjectKey, Ref, Timestamp};
use mnemo_orchestrator::{Memory, NewsItem, Proposed};
use mnemo_wiki::Revision;
use serde::{Deserialize, Serialize};

use crate::{Access, Error, Local, Record, WikiId};

const MOST_NEWS: usize = 200;
/// Without a record of what the user has heard, they hear of this long a time.
const RECENT_MILLIS: i64 = 7 * 86_400_000;

/// What the user has not been told yet.
#[derive(Debug, Clone, Default)]
pub struct UnreadNews {
    /// What others did to working agreements, the last first.
    pub news: Vec<NewsItem>,
    /// The user's proposals that were rejected.
    pub rejected: Vec<Proposed>,
    /// The user's proposals that clash with a later change.
    pub clashing: Vec<Proposed>,
    /// Other people's proposals that wait.
    pub waiting: Vec<Proposed>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct LastRead {
    /// The last piece of news, and its time in case a purge takes it out of the history.
    last: Option<(Revision, Timestamp)>,
    proposals: Vec<Ref>,
}

/// What others have changed that the user should know of.
#[derive(Debug, Clone, Copy)]
pub struct News<'a> {
    local: &'a Local,
}

impl Local {
    /// See [`News`].
    pub fn news(&self) -> News<'_> {
        News { local: self }
    }
}

impl News<'_> {
    /// What is new to the user in `memory`. From now on it counts as read.
    pub fn take_unread(&self, memory: &Memory) -> Result<UnreadNews, Error> {
        if memory.shared().is_empty() {
            return self.take_unread_in(memory);
        }
        let mut all = self.take_unread_in(&memory.without_shared()?)?;
        // Each wiki has its own record, so its news is told once, in whichever project.
        for more in memory
            .shared()
            .iter()
            .flat_map(|it| self.take_unread_in(it))
        {
            all.news.extend(more.news);
            all.rejected.extend(more.rejected);
            all.clashing.extend(more.clashing);
            all.waiting.extend(more.waiting);
        }
        Ok(all)
    }

    fn take_unread_in(&self, memory: &Memory) -> Result<UnreadNews, Error> {
        let has_remote = |project: &&ProjectKey| {
            self.local
                .remotes()
                .folder(WikiId::Project(project))
                .root()
                .is_dir()
        };
        let Some(project) = memory.project().filter(has_remote) else {
            return Ok(UnreadNews::default());
        };
        let record = self.record(project);
        let before: Option<LastRead> = record.load();
        let (mut news, mut proposals) = (memory.news(MOST_NEWS)?, memory.proposals()?);
        if memory.is_behind() {
            return Ok(UnreadNews::default());
        }
        let is_own = |it: &Proposed| it.proposal.by.is(memory.actor());
        proposals.retain(|it| it.proposal.rejected.is_some() || it.clashes || !is_own(it));
        let mark = |it: &Proposed| mark_of(it, is_own(it));
        let now = LastRead {
            last: news.first().map(|last| (last.revision, last.at)),
            proposals: proposals.iter().map(mark).collect(),
        };
        if before.as_ref() != Some(&now) {
            record.save(&now).map_err(Error::io(record.path()))?;
        }

        match &before {
            None => news.retain(|it| it.at.millis() > memory.now().millis() - RECENT_MILLIS),
            Some(before) => {
                before.drop_read(&mut news);
                proposals.retain(|it| !before.proposals.contains(&mark(it)));
            }
        }
        let (rejected, open): (_, Vec<_>) = proposals
            .into_iter()
            .partition(|it| it.proposal.rejected.is_some());
        let (clashing, waiting) = open.into_iter().partition(is_own);
        Ok(UnreadNews {
            news,
            rejected,
            clashing,
            waiting,
        })
    }

    /// What a wiki holds when the user joins it is no news.
    pub(crate) fn mark_all_read(&self, project: &ProjectKey) -> Result<(), Error> {
        // An earlier release kept the record elsewhere.
        self.local.data().sweep();
        let record = self.record(project);
        if record.path().exists()
            || self
                .local
                .remotes()
                .url(WikiId::Project(project))?
                .is_none()
        {
            return Ok(());
        }
        let memory = self.local.memory(Some(project), Access::Write)?;
        Self::mark_read(&memory.without_shared()?, &record)
    }

    /// The same for a shared wiki of this checkout. It brings the index level too.
    pub(crate) fn mark_shared_read(&self, key: &ProjectKey) -> Result<(), Error> {
        let (memory, record) = (
            self.local.memory(self.local.connected(), Access::Write)?,
            self.record(key),
        );
        memory.refresh()?;
        match record.path().exists() {
            true => Ok(()),
            false => Self::mark_read(memory.shared_named(Some(key))?, &record),
        }
    }

    fn mark_read(memory: &Memory, record: &Record) -> Result<(), Error> {
        let last = memory.news(1)?.pop();
        let read = LastRead {
            last: last.map(|last| (last.revision, last.at)),
            ..LastRead::default()
        };
        record.save(&read).map_err(Error::io(record.path()))
    }

    fn record(&self, project: &ProjectKey) -> Record {
        self.local
            .data()
            .store()
            .machine()
            .record(&format!("heard-{project}.json"))
    }
}

impl LastRead {
    /// Cuts `news`, which has the last first, off where the user has read it.
    fn drop_read(&self, news: &mut Vec<NewsItem>) {
        let Some((last, time)) = self.last else {
            return;
        };
        match news.iter().position(|it| it.revision == last) {
            Some(read) => news.truncate(read),
            None => news.retain(|it| it.at > time),
        }
    }
}

/// Names what there is to tell of a proposal. A clash of the user's own differs from its rejection.
fn mark_of(proposed: &Proposed, is_own: bool) -> Ref {
    let is_clash = is_own && proposed.proposal.rejected.is_none();
    Ref::derived(&[
        &proposed.approved.id.to_bytes(),
        &(proposed.proposal.at.millis() + i64::from(is_clash)).to_le_bytes(),
    ])
}
