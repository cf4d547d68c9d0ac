//! Which changes need approval here, and what the user has yet to hear of other people's.

use camino::Utf8PathBuf;
use mnemo_entry::{ProjectKey, Ref, Timestamp};
use mnemo_orchestrator::{Memory, NewsItem, Proposed, Shown};
use mnemo_wiki::{Action, Change, Code, Review, Revision, WikiError};
use serde::{Deserialize, Serialize};

use crate::{Access, Error, Local, Record, json};

const MOST_NEWS: usize = 200;
/// Without a record of what the user has heard, they hear of this long a time.
const RECENT_MILLIS: i64 = 7 * 86_400_000;

/// What the user has not heard yet.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Unheard {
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
struct Heard {
    /// The last piece of news, and its time in case a purge takes it out of the history.
    last: Option<(Revision, Timestamp)>,
    proposals: Vec<Ref>,
}

#[derive(Default, Serialize, Deserialize)]
struct Remembered {
    review: Review,
}

#[derive(Serialize, Deserialize)]
struct Listed {
    shown: Vec<Shown>,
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

    /// Before a push to a wiki that does not check writes itself: raises its setting to what this checkout declares.
    pub(crate) fn raise_review(&self, project: &ProjectKey) -> Result<(), WikiError> {
        match self
            .declared_review(project)
            .filter(|it| *it != Review::Off)
        {
            Some(review) if review > Review::of(&self.wiki(Some(project), Access::Write))? => {
                self.store_review(project, review)
            }
            _ => Ok(()),
        }
    }

    /// Changes the setting that the project's wiki keeps. This is the only way to lower it.
    pub fn set_review(&self, memory: &Memory, review: Review) -> Result<(), Error> {
        let project = memory
            .project()
            .ok_or(mnemo_orchestrator::Error::NoProject)?;
        let refused = |problem: &str, fix: &str| {
            Err(mnemo_orchestrator::Error::refused(problem.to_owned(), fix.to_owned()).into())
        };
        if memory.setup().for_agent {
            return refused(
                "an agent does not change what is reviewed",
                "a person can, in a terminal of their own",
            );
        }
        if self.account(project).is_some() {
            return refused(
                "a server keeps this project's review setting",
                "its admin changes it with `admin access --review`",
            );
        }
        if self.declared_review(project) > Some(review) {
            return refused(
                ".mnemo.json asks for more review, and would raise it again",
                "lower `review` there first",
            );
        }
        self.store_review(project, review)
            .map_err(mnemo_orchestrator::Error::from)?;
        self.after_write(Some(project));
        Ok(())
    }

    fn store_review(&self, project: &ProjectKey, review: Review) -> Result<(), WikiError> {
        let code =
            mnemo_host::random_bytes().map_err(WikiError::io("the system's random source"))?;
        let now = Timestamp::from_millis(self.host().clock().now_millis());
        let change = Change::new(
            Code::from_bytes(code).into(),
            Action::Review,
            self.known_user(),
            now,
        );
        review.store(&self.wiki(Some(project), Access::Write), change)
    }

    /// What the user was last shown of all that waits for review, for [`Selector::as_shown`](mnemo_orchestrator::Selector::as_shown).
    pub fn shown_for_review(&self, project: &ProjectKey) -> Result<Vec<Shown>, Error> {
        let shown = json::read(
            &self.shown_path(project),
            "remove it, and read the review again",
        );
        Ok(shown?.map(|it: Listed| it.shown).unwrap_or_default())
    }

    /// Records what the user is shown, so that no later sync can change what they approve.
    pub fn note_shown_for_review(
        &self,
        project: &ProjectKey,
        shown: &[Shown],
    ) -> Result<(), Error> {
        if shown.is_empty() && !self.shown_path(project).exists() {
            return Ok(());
        }
        let shown = shown.to_vec();
        json::write(&self.shown_path(project), &Listed { shown })
    }

    /// What is new to the user in `memory`. From now on they have heard it.
    pub fn unheard(&self, memory: &Memory) -> Result<Unheard, Error> {
        let Some(project) = memory
            .project()
            .filter(|project| self.remote_dir(Some(project)).root().is_dir())
        else {
            return Ok(Unheard::default());
        };
        let record = self.heard(project);
        let before: Option<Heard> = record.load();
        let (mut news, mut proposals) = (memory.news(MOST_NEWS)?, memory.proposals()?);
        if memory.is_behind() {
            return Ok(Unheard::default());
        }
        proposals.retain(|it| {
            it.proposal.rejected.is_some() || it.clashes || !it.proposal.by.is(memory.actor())
        });
        let is_own = |it: &Proposed| it.proposal.by.is(memory.actor());
        let mark = |it: &Proposed| {
            let is_clash = is_own(it) && it.proposal.rejected.is_none();
            Ref::derived(&[
                &it.approved.id.to_bytes(),
                &(it.proposal.at.millis() + i64::from(is_clash)).to_le_bytes(),
            ])
        };
        let now = Heard {
            last: news.first().map(|last| (last.revision, last.at)),
            proposals: proposals.iter().map(mark).collect(),
        };
        if before.as_ref() != Some(&now) {
            record.save(&now).map_err(Error::io(record.path()))?;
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
        let (rejected, open): (_, Vec<_>) = proposals
            .into_iter()
            .partition(|it| it.proposal.rejected.is_some());
        let (clashing, waiting) = open.into_iter().partition(is_own);
        Ok(Unheard {
            news,
            rejected,
            clashing,
            waiting,
        })
    }

    /// What a wiki holds when the user joins it is no news.
    pub(crate) fn start_hearing(&self, project: &ProjectKey) -> Result<(), Error> {
        // An earlier release kept the record elsewhere.
        self.data().sweep();
        let record = self.heard(project);
        if record.path().exists() || self.remote(Some(project))?.is_none() {
            return Ok(());
        }
        let last = self.memory(Some(project), Access::Write)?.news(1)?.pop();
        let heard = Heard {
            last: last.map(|last| (last.revision, last.at)),
            ..Heard::default()
        };
        record.save(&heard).map_err(Error::io(record.path()))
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
        self.remote_dir(Some(project)).review()
    }

    fn shown_path(&self, project: &ProjectKey) -> Utf8PathBuf {
        self.remote_dir(Some(project)).shown()
    }

    fn heard(&self, project: &ProjectKey) -> Record {
        self.data()
            .store()
            .machine()
            .record(&format!("heard-{project}.json"))
    }
}
