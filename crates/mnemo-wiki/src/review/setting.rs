//! The `review` setting as a wiki keeps it, and the changes that went around it.
//!
//! The setting is an event with a fixed id, which syncs like an entry and which every release passes
//! on. An event keeps no text, so its `successor` names the level.

use mnemo_entry::{Entry, EntryId, Form, ReviewState, State};

use super::Review;
use crate::{Action, Batch, BatchId, Change, Outcome, WikiClient, WikiError, Write};

impl Review {
    /// The id of the event that holds a wiki's setting.
    pub fn setting_id() -> EntryId {
        EntryId::derived(&[b"setting", b"review"])
    }

    /// The level that this revision of the setting names.
    pub fn in_setting(setting: &Entry) -> Self {
        let named = |level: &Self| setting.successor == Some(level.id());
        let mut levels = [Self::Agreements, Self::All].into_iter();
        levels.find(named).unwrap_or_default()
    }

    /// The setting that `wiki` keeps.
    pub fn of(wiki: &dyn WikiClient) -> Result<Self, WikiError> {
        let setting = wiki.get(Self::setting_id())?;
        Ok(setting.map_or(Self::Off, |it| Self::in_setting(&it.entry)))
    }

    /// Makes this the setting of `wiki`.
    pub fn store(self, wiki: &dyn WikiClient, change: Change) -> Result<(), WikiError> {
        let invalid = |reason: String| WikiError::Invalid {
            place: "the review setting".to_owned(),
            reason,
        };
        let id = Self::setting_id();
        let mut setting = Entry::new(id, Form::Source, change.actor.clone(), change.at);
        (setting.state, setting.successor) = (State::Event, Some(self.id()));
        let batch = BatchId::derived(&[&id.to_bytes(), &change.receipt.code.to_bytes()]);
        let write = Write::new(setting, wiki.get(id)?.map(|it| it.revision), change);
        let write = write.screen().map_err(|it| invalid(it.to_string()))?;
        match wiki.apply(&Batch::new(batch, vec![write]))?.pop() {
            Some(Outcome::Applied(_)) => Ok(()),
            Some(Outcome::Refused(reason) | Outcome::Failed(reason)) => Err(invalid(reason)),
            _ => Err(invalid("it was changed meanwhile; try again".to_owned())),
        }
    }

    /// Whether `after` holds words that nobody approved, in a wiki that cannot refuse a write.
    /// `action` is that of the write, unless a person changed the page itself.
    pub fn was_bypassed(
        self,
        before: Option<&Entry>,
        after: &Entry,
        action: Option<Action>,
    ) -> bool {
        if self == Self::Off || matches!(action, Some(Action::Review | Action::Purge)) {
            return false;
        }
        let (now, was) = (
            ReviewState::of(after.clone()),
            before.cloned().map(ReviewState::of),
        );
        let Some(mut was) = was.filter(|_| now.approved.is_live()) else {
            return self.covers(&now.approved);
        };
        if was.approved.skipped_review() {
            return true;
        }
        let is_covered = self.covers(&was.approved) || self.covers(&now.approved);
        was.approve_as_in(&now, &|_| action.is_some());
        let is_promotion = action.is_some() && now.approved.is_promotion_of(&was.approved);
        is_covered && !is_promotion && !was.approved.tells_the_same(&now.approved)
    }

    fn id(self) -> EntryId {
        EntryId::derived(&[b"review", self.as_str().as_bytes()])
    }
}
