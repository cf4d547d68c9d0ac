//! Review: the one rule for a write that needs another person's approval, and what each reader sees.
//!
//! The rule runs where a command writes, where a sync pushes, and on the server. It changes nothing
//! in a write that has been through it.

mod admit;
mod setting;

use std::sync::Arc;

use mnemo_entry::{
    Author, Entry, EntryId, EntryType, ParseError, Proposal, ReviewState, State, words,
};

use crate::{
    Action, Batch, Changes, Cursor, Notice, Outcome, Version, WikiClient, WikiError, WikiInfo,
    Write,
};

words! {
    /// Which changes to a project's wiki are proposals until another person approves them.
    #[derive(Default)]
    #[non_exhaustive]
    Review, "a review: off, agreements or all", {
        /// None.
        #[default]
        Off = "off",
        /// Those to working agreements, and to entries that state commands.
        Agreements = "agreements",
        /// Every one.
        All = "all",
    }
}

impl Review {
    /// Whether a change from or to this state needs approval.
    pub fn covers(self, entry: &Entry) -> bool {
        // A fact with `commands` stops teammates as an agreement does.
        let is_agreement =
            |it: &Entry| it.entry_type == Some(EntryType::Feedback) || !it.commands().is_empty();
        entry.is_live()
            && (self == Self::All
                || (self == Self::Agreements && entry.on_any_branch(is_agreement)))
    }
}

impl Version {
    /// The last revision of `history`, taken apart. A proposal that an older mnemo stored without its
    /// base gets the state that was approved when it first appeared.
    pub fn review_state(history: &[Self]) -> Option<ReviewState> {
        let (last, earlier) = history.split_last()?;
        let mut state = ReviewState::of(last.entry.clone());
        let approved = &state.approved;
        for proposal in state
            .proposals
            .iter_mut()
            .filter(|it| lacks_base(it, approved))
        {
            let mut base = approved.clone();
            for old in earlier
                .iter()
                .rev()
                .map(|old| ReviewState::of(old.entry.clone()))
            {
                let known = old.of_person(&proposal.by);
                let Some(known) = known.filter(|it| it.entry.tells_the_same(&proposal.entry))
                else {
                    break;
                };
                base = known.base.as_ref().unwrap_or(&old.approved).clone();
                if known.base.is_some() {
                    break;
                }
            }
            (base.key, base.name, base.pinned) =
                (approved.key.clone(), approved.name.clone(), approved.pinned);
            proposal.base = Some(base).filter(Entry::is_live);
        }
        Some(state)
    }

    /// The [review state](Self::review_state) at this revision of `wiki`. The history is read only for a missing base.
    pub fn review_state_in(&self, wiki: &dyn WikiClient) -> Result<ReviewState, WikiError> {
        let state = ReviewState::of(self.entry.clone());
        if !(state.proposals.iter()).any(|it| lacks_base(it, &state.approved)) {
            return Ok(state);
        }
        let history = wiki.history(self.entry.id)?;
        let at = history.iter().position(|it| it.revision == self.revision);
        Ok((at.and_then(|at| Self::review_state(&history[..=at]))).unwrap_or(state))
    }
}

fn lacks_base(proposal: &Proposal, approved: &Entry) -> bool {
    proposal.base.is_none() && proposal.entry.is_live() && approved.is_live()
}

/// A wiki whose writes go through [`Review::admit`], at the given level or the wiki's own, whichever is higher.
pub struct Gate {
    wiki: Arc<dyn WikiClient>,
    review: Review,
    pusher: Option<Author>,
}

impl Gate {
    /// For commands. Only a write that [is an answer](Action::is_answer) answers a proposal.
    pub fn for_commands(wiki: Arc<dyn WikiClient>, review: Review) -> Self {
        Self {
            wiki,
            review,
            pusher: None,
        }
    }

    /// For a remote that does not check writes itself. It catches what `pusher` changed by hand.
    pub fn for_pushes(wiki: Arc<dyn WikiClient>, review: Review, pusher: Author) -> Self {
        Self {
            wiki,
            review,
            pusher: Some(pusher),
        }
    }

    fn admitted(&self, review: Review, write: &Write) -> Result<Option<Write>, WikiError> {
        let is_answer = write.change.action.is_answer();
        let stored = write
            .expected
            .filter(|_| write.entry.state != State::Event)
            .map(|_| self.wiki.get(write.entry.id))
            .transpose()?
            .flatten();
        let has_proposals = stored.as_ref().is_some_and(|it| it.entry.has_proposals());
        // A remote that has lost a write gets it back as it was.
        let is_restored = self.pusher.as_ref().is_some_and(|pusher| {
            let is_lost = stored.as_ref().is_none_or(|it| !it.entry.unreviewed) && !has_proposals;
            (write.change.action == Action::Review && is_lost) || !pusher.is(&write.change.actor)
        });
        let is_plain = review == Review::Off && !has_proposals;
        if is_restored || is_plain || stored.as_ref().map(|it| it.revision) != write.expected {
            return Ok(None);
        }
        let mut admitted = write.clone();
        review.admit(&*self.wiki, stored.as_ref(), &mut admitted, &|_| {
            is_answer || self.pusher.is_some()
        })?;
        Ok(Some(admitted))
    }
}

impl WikiClient for Gate {
    fn apply(&self, batch: &Batch) -> Result<Vec<Outcome>, WikiError> {
        let mut batch = std::borrow::Cow::Borrowed(batch);
        let setting = Review::setting_id();
        let kept = match batch.writes.iter().find(|it| it.entry.id == setting) {
            Some(write) => Review::in_setting(&write.entry),
            None => Review::of(&*self.wiki)?,
        };
        let review = self.review.max(kept);
        for at in 0..batch.writes.len() {
            if let Some(write) = self.admitted(review, &batch.writes[at])? {
                let refused = |refusal: mnemo_screen::Refusal| WikiError::Invalid {
                    place: "the entry that it would change".to_owned(),
                    reason: refusal.to_string(),
                };
                batch.to_mut().writes[at] = write.screen().map_err(refused)?;
            }
        }
        self.wiki.apply(&batch)
    }

    fn info(&self) -> Result<WikiInfo, WikiError> {
        self.wiki.info()
    }

    fn changes(&self, cursor: Option<&Cursor>) -> Result<Changes, WikiError> {
        self.wiki.changes(cursor)
    }

    fn get(&self, id: EntryId) -> Result<Option<Version>, WikiError> {
        self.wiki.get(id)
    }

    fn history(&self, id: EntryId) -> Result<Vec<Version>, WikiError> {
        self.wiki.history(id)
    }

    fn refresh(&self) -> Result<Vec<Notice>, WikiError> {
        self.wiki.refresh()
    }

    fn purge(&self, purge: &crate::Purge) -> Result<crate::PurgeReport, WikiError> {
        self.wiki.purge(purge)
    }

    fn locate(&self, entry: &Entry) -> Option<String> {
        self.wiki.locate(entry)
    }
}

/// A wiki as one person reads it: with their own proposals in place, and without those of others.
pub struct AsSeenBy {
    wiki: Arc<dyn WikiClient>,
    reader: Box<dyn Fn() -> Option<Author> + Send + Sync>,
}

impl AsSeenBy {
    /// `reader` is called only for an entry that has proposals. Without one, only what is approved shows.
    pub fn new(
        wiki: Arc<dyn WikiClient>,
        reader: impl Fn() -> Option<Author> + Send + Sync + 'static,
    ) -> Self {
        Self {
            wiki,
            reader: Box::new(reader),
        }
    }

    fn show(&self, version: &mut Version) -> Result<(), WikiError> {
        if !version.entry.has_proposals() {
            return Ok(());
        }
        let state = version.review_state_in(&*self.wiki)?;
        let reader = (self.reader)();
        let own = reader.and_then(|reader| state.of_person(&reader));
        version.proposals.clone_from(&state.proposals);
        for proposal in &mut version.proposals {
            proposal.entry = proposal.shown_on(&state.approved);
        }
        version.entry = match own.filter(|own| own.rejected.is_none()) {
            Some(own) => {
                let change = &mut version.change;
                let editor = change.editor.replace(own.by.clone());
                // The reader's own edit names the editor of the approved words, who did nothing now.
                let is_synced_merge = change.action == Action::Merge && change.seen.is_some();
                let brings_words =
                    !change.actor.is(&own.by) || is_synced_merge || change.action == Action::Review;
                version.changed_by =
                    Some((editor.filter(|_| brings_words)).unwrap_or_else(|| change.actor.clone()));
                version.is_proposal = true;
                own.shown_on(&state.approved)
            }
            None => state.approved,
        };
        Ok(())
    }
}

impl WikiClient for AsSeenBy {
    fn info(&self) -> Result<WikiInfo, WikiError> {
        self.wiki.info()
    }

    fn changes(&self, cursor: Option<&Cursor>) -> Result<Changes, WikiError> {
        let mut page = self.wiki.changes(cursor)?;
        page.versions
            .iter_mut()
            .try_for_each(|version| self.show(version))?;
        Ok(page)
    }

    fn get(&self, id: EntryId) -> Result<Option<Version>, WikiError> {
        let mut found = self.wiki.get(id)?;
        found
            .iter_mut()
            .try_for_each(|version| self.show(version))?;
        Ok(found)
    }

    fn history(&self, id: EntryId) -> Result<Vec<Version>, WikiError> {
        let mut history = self.wiki.history(id)?;
        history
            .iter_mut()
            .try_for_each(|version| self.show(version))?;
        Ok(history)
    }

    fn apply(&self, batch: &Batch) -> Result<Vec<Outcome>, WikiError> {
        let mut outcomes = self.wiki.apply(batch)?;
        for outcome in &mut outcomes {
            if let Outcome::Applied(version) = outcome {
                self.show(version)?;
            }
        }
        Ok(outcomes)
    }

    fn refresh(&self) -> Result<Vec<Notice>, WikiError> {
        self.wiki.refresh()
    }

    fn purge(&self, purge: &crate::Purge) -> Result<crate::PurgeReport, WikiError> {
        self.wiki.purge(purge)
    }

    fn locate(&self, entry: &Entry) -> Option<String> {
        self.wiki.locate(entry)
    }
}
