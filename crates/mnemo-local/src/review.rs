//! [`Reviews`]: which changes need approval here, and which proposals the user was shown.

use camino::Utf8PathBuf;
use mnemo_entry::{ProjectKey, Timestamp};
use mnemo_orchestrator::{Memory, Shown};
use mnemo_wiki::{Action, Change, Code, Review, WikiError};
use serde::{Deserialize, Serialize};

use crate::{Access, Declaration, Error, Local, WikiId, json};

#[derive(Default, Serialize, Deserialize)]
struct Remembered {
    review: Review,
}

#[derive(Serialize, Deserialize)]
struct Listed {
    shown: Vec<Shown>,
}

/// The review settings of the projects, and what the user was shown for review.
#[derive(Debug, Clone, Copy)]
pub struct Reviews<'a> {
    local: &'a Local,
}

impl Local {
    /// See [`Reviews`].
    pub fn reviews(&self) -> Reviews<'_> {
        Reviews { local: self }
    }
}

impl Reviews<'_> {
    /// The `review` of the checkout's `.mnemo.json`. Where no such file speaks of `project`, the last that did holds.
    pub(crate) fn level(&self, project: &ProjectKey) -> Review {
        self.level_from(project, self.local.declaration().ok().flatten().as_ref())
    }

    /// The same for a caller who has read the file.
    pub(crate) fn level_from(&self, project: &ProjectKey, file: Option<&Declaration>) -> Review {
        declared_in(file, project).unwrap_or_else(|| self.remembered_review(project))
    }

    /// Records the `review` of this file, for the checkouts that have none.
    pub(crate) fn remember(
        &self,
        project: &ProjectKey,
        file: Option<&Declaration>,
    ) -> Result<(), Error> {
        match declared_in(file, project) {
            Some(review) if review != self.remembered_review(project) => {
                json::write(&self.review_path(project), &Remembered { review })
            }
            _ => Ok(()),
        }
    }

    /// Before a push to a wiki that does not check writes itself: raises its setting to what this checkout declares.
    pub(crate) fn raise_level(&self, project: &ProjectKey) -> Result<(), WikiError> {
        match self
            .declared_review(project)
            .filter(|it| *it != Review::Off)
        {
            Some(review)
                if review
                    > Review::of(&self.local.wiki(WikiId::Project(project), Access::Write))? =>
            {
                self.store_review(project, review)
            }
            _ => Ok(()),
        }
    }

    /// Changes the setting that the project's wiki keeps. This is the only way to lower it.
    pub fn set_level(&self, memory: &Memory, review: Review) -> Result<(), Error> {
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
        if self.local.remotes().account(project).is_some() {
            return refused(
                "a server keeps this project's review setting",
                &format!(
                    "its admin changes it with `{} admin access {project} --review {review}`",
                    self.local.host().program()
                ),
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
        self.local.background().after_write(Some(project));
        Ok(())
    }

    fn store_review(&self, project: &ProjectKey, review: Review) -> Result<(), WikiError> {
        let code =
            mnemo_host::random_bytes().map_err(WikiError::io("the system's random source"))?;
        let now = Timestamp::from_millis(self.local.host().clock().now_millis());
        let change = Change::new(
            Code::from_bytes(code).into(),
            Action::Review,
            self.local.known_user(),
            now,
        );
        review.store(
            &self.local.wiki(WikiId::Project(project), Access::Write),
            change,
        )
    }

    /// What the user was last shown of all that waits for review, for [`Selector::as_shown`](mnemo_orchestrator::Selector::as_shown).
    pub fn shown(&self, project: &ProjectKey) -> Result<Vec<Shown>, Error> {
        let shown = json::read(
            &self.shown_path(project),
            "remove it, and read the review again",
        );
        Ok(shown?.map(|it: Listed| it.shown).unwrap_or_default())
    }

    /// Records what the user is shown, so that no later sync can change what they approve.
    pub fn note_shown(&self, project: &ProjectKey, shown: &[Shown]) -> Result<(), Error> {
        if shown.is_empty() && !self.shown_path(project).exists() {
            return Ok(());
        }
        let shown = shown.to_vec();
        json::write(&self.shown_path(project), &Listed { shown })
    }

    fn declared_review(&self, project: &ProjectKey) -> Option<Review> {
        declared_in(self.local.declaration().ok()?.as_ref(), project)
    }

    fn remembered_review(&self, project: &ProjectKey) -> Review {
        json::read::<Remembered>(&self.review_path(project), "")
            .ok()
            .flatten()
            .unwrap_or_default()
            .review
    }

    fn review_path(&self, project: &ProjectKey) -> Utf8PathBuf {
        self.local
            .remotes()
            .folder(WikiId::Project(project))
            .review()
    }

    fn shown_path(&self, project: &ProjectKey) -> Utf8PathBuf {
        self.local
            .remotes()
            .folder(WikiId::Project(project))
            .shown()
    }
}

fn declared_in(file: Option<&Declaration>, project: &ProjectKey) -> Option<Review> {
    file.filter(|file| file.project == *project)
        .map(|file| file.review)
}
