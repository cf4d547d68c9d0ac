//! [`News`]: what others have changed, what the user has read of it, and what a chat has told them.

use mnemo_entry::{ProjectKey, Ref};
use mnemo_index::{NewsFilter, NewsMark};
use mnemo_orchestrator::{Memory, NewsFeed, NewsItem, NewsMarks, Proposed};
use serde::{Deserialize, Serialize};

use crate::{Access, Error, Local, Record, WikiId};

const MOST_TOLD: usize = 200;

/// What the user has not been told yet.
#[derive(Debug, Clone, Default)]
pub struct UnreadNews {
    /// What others did to working agreements and to the user's proposals, the last first.
    pub news: Vec<NewsItem>,
    /// The user's proposals that were rejected.
    pub rejected: Vec<Proposed>,
    /// The user's proposals that clash with a later change.
    pub clashing: Vec<Proposed>,
    /// Other people's proposals that wait.
    pub waiting: Vec<Proposed>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Told {
    last: NewsMark,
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
    /// What others did to the team's entries, and which of that the user has yet to read. It marks nothing as read.
    pub fn feed(&self, memory: &Memory, filter: &NewsFilter) -> Result<NewsFeed, Error> {
        Ok(memory.news_feed(filter, &self.marks(memory))?)
    }

    /// How far the user has read each wiki of `memory`.
    pub fn marks(&self, memory: &Memory) -> NewsMarks {
        let mark = |key: &ProjectKey| Some((key.clone(), self.record("read", key).load()?));
        memory.team_wikis().filter_map(mark).collect()
    }

    /// Records that the user has read all news up to a feed's [marks](NewsFeed::marks). No chat then tells of it.
    pub fn mark_read(&self, marks: &NewsMarks) -> Result<(), Error> {
        for (key, mark) in marks {
            let (read, told) = (self.record("read", key), self.record("heard", key));
            if read.load() != Some(*mark) {
                read.save(mark).map_err(Error::io(read.path()))?;
                told.update(|told: &mut Told| told.last = *mark)
                    .map_err(Error::io(told.path()))?;
            }
        }
        Ok(())
    }

    /// What a chat should tell the user about agreements and proposals. No chat tells it again, but it stays new in the [feed](Self::feed).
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
        let record = self.record("heard", project);
        let before: Option<Told> = record.load();
        let mut filter = NewsFilter::default();
        (filter.only_new, filter.only_agreements, filter.limit) = (true, true, Some(MOST_TOLD));
        let marks = before.iter().map(|told| (project.clone(), told.last));
        let feed = memory.news_feed(&filter, &marks.collect())?;
        let mut proposals = memory.proposals()?;
        if memory.is_behind() {
            return Ok(UnreadNews::default());
        }
        let is_own = |it: &Proposed| it.proposal.by.is(memory.actor());
        proposals.retain(|it| it.proposal.rejected.is_some() || it.clashes || !is_own(it));
        let mark = |it: &Proposed| mark_of(it, is_own(it));
        let now = Told {
            last: feed.marks.get(project).copied().unwrap_or_default(),
            proposals: proposals.iter().map(mark).collect(),
        };
        if before.as_ref() != Some(&now) {
            record.save(&now).map_err(Error::io(record.path()))?;
        }

        let told = before.unwrap_or_default().proposals;
        proposals.retain(|it| !told.contains(&mark(it)));
        let (rejected, open): (_, Vec<_>) = proposals
            .into_iter()
            .partition(|it| it.proposal.rejected.is_some());
        let (clashing, waiting) = open.into_iter().partition(is_own);
        Ok(UnreadNews {
            news: feed.items,
            rejected,
            clashing,
            waiting,
        })
    }

    /// What a wiki holds when the user joins it is no news.
    pub(crate) fn mark_all_read(&self, project: &ProjectKey) -> Result<(), Error> {
        // An earlier release kept the record elsewhere.
        self.local.data().sweep();
        if self.record("heard", project).path().exists()
            || self
                .local
                .remotes()
                .url(WikiId::Project(project))?
                .is_none()
        {
            return Ok(());
        }
        let memory = self.local.memory(Some(project), Access::Write)?;
        self.skip_all(&memory.without_shared()?)
    }

    /// The same for a shared wiki of this checkout. It brings the index level too.
    pub(crate) fn mark_shared_read(&self, key: &ProjectKey) -> Result<(), Error> {
        let memory = self.local.memory(self.local.connected(), Access::Write)?;
        memory.refresh()?;
        match self.record("heard", key).path().exists() {
            true => Ok(()),
            false => self.skip_all(memory.shared_named(Some(key))?),
        }
    }

    fn skip_all(&self, memory: &Memory) -> Result<(), Error> {
        let mut nothing = NewsFilter::default();
        nothing.limit = Some(0);
        self.mark_read(&self.feed(memory, &nothing)?.marks)
    }

    fn record(&self, kind: &str, wiki: &ProjectKey) -> Record {
        let records = self.local.data().store().machine();
        records.record(&format!("{kind}-{wiki}.json"))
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
