//! Which changes need approval here, and what the user has yet to hear of other people's.

use camino::Utf8PathBuf;
use mnemo_entry::{ProjectKey, Ref, Timestamp};
use mnemo_orchestrator::{Happening, Memory, Proposed};
use mnemo_wiki::{Review, Revision};
use serde::{Deserialize, Serialize};

use crate::{Access, Error, Local, json};

const MOST_NEWS: usize = 200;
/// Without a record of what the user has heard, they hear of this long a time.
const RECENT_MILLIS: i64 = 7 * 86_400_000;

/// What the user has not heard yet.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Unheard {
    /// What others did to working agreements, the last first.
    pub news: Vec<Happening>,
    /// The user's proposals that were rejected.
    pub rejected: Vec<Proposed>,
    /// Other people's proposals that wait.
    pub waiting: Vec<Proposed>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Heard {
    /// The last piece of news, and its time in case a purge takes it out of the history.
    last: Option<(Revision, Timestamp)>,
    proposals: Vec<Ref>,
}

#[derive(Default, Serialize, Deserialize)]
struct Remembered {
    review: Review,
}

impl Local {
    /// The `review` of the checkout's `.mnemo.json`. Where no such file speaks of `project`, the last that did holds.
    pub fn review(&self, project: &ProjectKey) -> Review {
        self.declared_review(project)
            .unwrap_or_else(|| self.remembered_review(project))
    }

    pub(crate) fn remember_review(&self, project: &ProjectKey) -> Result<(), Error> {
        let changed = self
            .declared_review(project)
            .filter(|review| *review != self.remembered_review(project));
        changed.map_or(Ok(()), |review| {
            json::write(&self.review_path(project), &Remembered { review })
        })
    }

    /// What is new to the user in `memory`. From now on they have heard it.
    pub fn unheard(&self, memory: &Memory) -> Result<Unheard, Error> {
        let Some(project) = memory
            .project()
            .filter(|project| self.remote_dir(Some(project)).is_dir())
        else {
            return Ok(Unheard::default());
        };
        let before: Option<Heard> = json::read(&self.heard_path(project), "").ok().flatten();
        let (mut news, mut proposals) = (memory.news(MOST_NEWS)?, memory.proposals()?);
        if memory.is_behind() {
            return Ok(Unheard::default());
        }
        proposals.retain(|it| it.proposal.rejected.is_some() || !it.proposal.by.is(memory.actor()));
        let mark = |it: &Proposed| {
            Ref::derived(&[
                &it.approved.id.to_bytes(),
                &it.proposal.at.millis().to_le_bytes(),
            ])
        };
        let now = Heard {
            last: news.first().map(|last| (last.revision, last.at)),
            proposals: proposals.iter().map(mark).collect(),
        };
        if before.as_ref() != Some(&now) {
            json::write(&self.heard_path(project), &now)?;
        }

        match before.as_ref().map(|before| before.last) {
            None => news.retain(|it| it.at.millis() > memory.now().millis() - RECENT_MILLIS),
            Some(None) => {}
            Some(Some((last, time))) => match news.iter().position(|it| it.revision == last) {
                Some(heard) => news.truncate(heard),
                None => news.retain(|it| it.at > time),
            },
        }
        proposals.retain(|it| {
            before
                .as_ref()
                .is_none_or(|before| !before.proposals.contains(&mark(it)))
        });
        let (rejected, waiting) = proposals
            .into_iter()
            .partition(|it| it.proposal.rejected.is_some());
        Ok(Unheard {
            news,
            rejected,
            waiting,
        })
    }

    /// What a wiki holds when the user joins it is no news.
    pub(crate) fn start_hearing(&self, project: &ProjectKey) -> Result<(), Error> {
        if self.heard_path(project).exists() || self.remote(Some(project))?.is_none() {
            return Ok(());
        }
        let last = self.memory(Some(project), Access::Write)?.news(1)?.pop();
        json::write(
            &self.heard_path(project),
            &Heard {
                last: last.map(|last| (last.revision, last.at)),
                ..Heard::default()
            },
        )
    }

    fn declared_review(&self, project: &ProjectKey) -> Option<Review> {
        Some(
            self.declaration()
                .ok()?
                .filter(|file| file.project == *project)?
                .review,
        )
    }

    fn remembered_review(&self, project: &ProjectKey) -> Review {
        json::read::<Remembered>(&self.review_path(project), "")
            .ok()
            .flatten()
            .unwrap_or_default()
            .review
    }

    fn review_path(&self, project: &ProjectKey) -> Utf8PathBuf {
        self.remote_dir(Some(project)).join("review.json")
    }

    fn heard_path(&self, project: &ProjectKey) -> Utf8PathBuf {
        self.remote_dir(Some(project)).join("heard.json")
    }
}
