//! Review: the one rule for a write that needs another person's approval, and what each reader sees.
//!
//! The rule runs where a command writes, where a sync pushes, and on the server. It changes nothing
//! in a write that has been through it.

use std::sync::Arc;

use mnemo_entry::{
    Author, Entry, EntryId, EntryType, ParseError, Proposal, Standing, State, words,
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
        /// Those to working agreements.
        Agreements = "agreements",
        /// Every one.
        All = "all",
    }
}

impl Review {
    /// Whether a change from or to this state needs approval.
    pub fn covers(self, entry: &Entry) -> bool {
        entry.is_live()
            && (self == Self::All
                || (self == Self::Agreements && entry.entry_type == Some(EntryType::Feedback)))
    }

    /// Makes `write` what may be stored over `stored`. A change that needs approval becomes its actor's
    /// proposal. Those of others stay, unless it answers one and `may_judge` says so of its author.
    pub fn admit(
        self,
        wiki: &dyn WikiClient,
        stored: Option<&Version>,
        write: &mut Write,
        may_judge: &dyn Fn(&Author) -> bool,
    ) -> Result<(), WikiError> {
        let is_concerned = |entry: &Entry| self.covers(entry) || entry.has_proposals();
        if !is_concerned(&write.entry) && !stored.is_some_and(|stored| is_concerned(&stored.entry))
        {
            return Ok(());
        }
        let (actor, at) = (&write.change.actor, write.change.at);
        let may_judge = |proposal: &Proposal| !proposal.by.is(actor) && may_judge(&proposal.by);
        write.entry.normalise();
        let sent = Standing::of(write.entry.clone());
        let mut now = Standing::of(stored.map_or_else(
            || write.entry.tombstone(State::Undone, at),
            |stored| stored.entry.clone(),
        ));
        let earlier = now
            .proposals
            .extract_if(.., |proposal| proposal.by.is(actor))
            .next();
        let mut own = None;
        for proposal in sent.proposals {
            let is_it = |known: &&mut Proposal| {
                known.by.is(&proposal.by) && known.entry.tells_the_same(&proposal.entry)
            };
            match now.proposals.iter_mut().find(is_it) {
                Some(known) if known.rejected.is_none() && may_judge(known) => {
                    known.rejected = proposal
                        .rejected
                        .map(|said| mnemo_entry::Rejection::new(actor.clone(), said.reason));
                }
                Some(_) => {}
                None => own = Some((proposal.entry, proposal.rejected)),
            }
        }

        let mut editor = None;
        let is_change = !sent.approved.tells_the_same(&now.approved);
        let is_granted = |proposal: &Proposal| {
            is_change
                && proposal.rejected.is_none()
                && proposal.entry.tells_the_same(&sent.approved)
                && may_judge(proposal)
        };
        let granted = now
            .proposals
            .iter()
            .position(is_granted)
            .map(|at| now.proposals.remove(at));
        if is_change
            && granted.is_none()
            && (self.covers(&sent.approved) || self.covers(&now.approved))
        {
            now.approved.pinned = if sent.approved.is_live() {
                sent.approved.pinned
            } else {
                now.approved.pinned
            };
            own = Some((sent.approved, None));
        } else {
            let is_reworded = is_change && !sent.approved.same_words(&now.approved);
            editor =
                is_reworded.then(|| granted.map_or_else(|| actor.clone(), |granted| granted.by));
            now.proposals
                .retain(|_| !is_change || sent.approved.is_live());
            now.approved = sent.approved;
        }
        now.proposals.extend(own.map(|(entry, rejected)| {
            let same = earlier.filter(|earlier| {
                earlier.entry.tells_the_same(&entry) && earlier.rejected == rejected
            });
            let mut proposal = Proposal::new(
                actor.clone(),
                same.as_ref().map_or(at, |same| same.at),
                entry,
            );
            proposal.rejected = same.and_then(|same| same.rejected);
            proposal
        }));

        // Whoever has seen a proposal in the entry's place could not tell from that who wrote the approved words.
        if editor.is_none() && stored.is_some() && now.approved.is_live() {
            editor = Version::last_editor(&wiki.history(write.entry.id)?).cloned();
        }
        (write.change.editor, write.entry) = (editor, now.into_entry());
        Ok(())
    }
}

/// A wiki whose writes go through [`Review::admit`].
pub struct Gate {
    wiki: Arc<dyn WikiClient>,
    review: Review,
    pusher: Option<Author>,
}

impl Gate {
    /// For commands. Only a write with [`Action::Review`] answers a proposal.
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

    fn admitted(&self, write: &Write) -> Result<Option<Write>, WikiError> {
        let is_answer = write.change.action == Action::Review;
        // A remote that has lost a write gets it back as it was.
        if self
            .pusher
            .as_ref()
            .is_some_and(|pusher| is_answer || !pusher.is(&write.change.actor))
        {
            return Ok(None);
        }
        let stored = write
            .expected
            .map(|_| self.wiki.get(write.entry.id))
            .transpose()?
            .flatten();
        let is_plain = self.review == Review::Off
            && !stored
                .as_ref()
                .is_some_and(|stored| stored.entry.has_proposals());
        if is_plain || stored.as_ref().map(|stored| stored.revision) != write.expected {
            return Ok(None);
        }
        let mut admitted = write.clone();
        self.review
            .admit(&*self.wiki, stored.as_ref(), &mut admitted, &|_| {
                is_answer || self.pusher.is_some()
            })?;
        Ok(Some(admitted))
    }
}

impl WikiClient for Gate {
    fn apply(&self, batch: &Batch) -> Result<Vec<Outcome>, WikiError> {
        let mut batch = std::borrow::Cow::Borrowed(batch);
        for at in 0..batch.writes.len() {
            if let Some(write) = self.admitted(&batch.writes[at])? {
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

    fn show(&self, version: &mut Version) {
        if version.entry.has_proposals() {
            let standing = Standing::of(version.entry.clone());
            let own = (self.reader)().and_then(|reader| standing.waiting_of(&reader).cloned());
            (version.under_review, version.is_proposal) = (true, own.is_some());
            version.entry = match own {
                Some(own) => {
                    version.change.editor = Some(own.by);
                    own.entry
                }
                None => standing.approved,
            };
        }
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
            .for_each(|version| self.show(version));
        Ok(page)
    }

    fn get(&self, id: EntryId) -> Result<Option<Version>, WikiError> {
        let mut found = self.wiki.get(id)?;
        found.iter_mut().for_each(|version| self.show(version));
        Ok(found)
    }

    fn history(&self, id: EntryId) -> Result<Vec<Version>, WikiError> {
        let mut history = self.wiki.history(id)?;
        history.iter_mut().for_each(|version| self.show(version));
        Ok(history)
    }

    fn apply(&self, batch: &Batch) -> Result<Vec<Outcome>, WikiError> {
        let mut outcomes = self.wiki.apply(batch)?;
        for outcome in &mut outcomes {
            if let Outcome::Applied(version) = outcome {
                self.show(version);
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
