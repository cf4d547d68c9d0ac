//! What waits for a person's answer, the answer, and what others have done to the working agreements.

use mnemo_entry::{
    Author, Entry, EntryId, Key, Proposal, Rejection, Space, Standing, State, Timestamp, text,
};
use mnemo_index::{LogFilter, News};
use mnemo_wiki::{Action, Receipt, Revision};

use crate::transaction::Transaction;
use crate::{Error, Memory, Report, Selector};

/// One person's proposal for one entry.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Proposed {
    /// The proposal.
    #[serde(flatten)]
    pub proposal: Proposal,
    /// What holds meanwhile: a tombstone, if the entry is new.
    pub approved: Entry,
    /// The stored entry's revision.
    pub revision: Revision,
}

/// What someone else did to a working agreement.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Happening {
    /// What.
    pub what: News,
    /// Who.
    pub by: Author,
    /// When.
    pub at: Timestamp,
    /// The entry.
    pub id: EntryId,
    /// Its key.
    pub key: Option<Key>,
    /// Its title.
    pub title: String,
    /// The revision that this made.
    pub revision: Revision,
    /// The code that undoes it.
    pub receipt: Receipt,
}

impl Proposed {
    /// What it would do.
    pub fn what(&self) -> News {
        match (self.approved.is_live(), self.proposal.entry.is_live()) {
            (false, _) => News::Added,
            (_, false) => News::Removed,
            _ => News::Changed,
        }
    }

    /// The entry that it is about, with a title.
    pub fn entry(&self) -> &Entry {
        if self.proposal.entry.is_live() {
            &self.proposal.entry
        } else {
            &self.approved
        }
    }

    /// The entry's key.
    pub fn label(&self) -> String {
        self.entry()
            .key
            .as_ref()
            .map_or_else(|| self.entry().id.to_string(), Key::to_string)
    }

    fn fits(&self, selector: &Selector) -> bool {
        let names = [
            &self.label(),
            &self.entry().id.to_string(),
            &self.entry().name,
            &self.entry().title,
            &self.approved.title,
        ];
        let by = String::from(self.proposal.by.clone()).to_lowercase();
        names
            .iter()
            .any(|name| !name.is_empty() && name.to_lowercase() == selector.text.to_lowercase())
            && selector
                .proposer
                .as_ref()
                .is_none_or(|person| by.contains(&person.to_lowercase()))
    }
}

impl Memory {
    /// Every proposal that waits, and the actor's own that were rejected, oldest first.
    pub fn proposals(&self) -> Result<Vec<Proposed>, Error> {
        self.level()?;
        let mut filter = self.filter();
        (filter.under_review, filter.tombstones) = (true, true);
        let mut all = Vec::new();
        for row in self.rows(&filter)? {
            let Some(stored) = self.stored_wiki()?.get(row.id)? else {
                continue;
            };
            let Standing {
                approved,
                proposals,
                ..
            } = Standing::of(stored.entry);
            let shown = proposals
                .into_iter()
                .filter(|it| it.rejected.is_none() || it.by.is(self.actor()));
            all.extend(shown.map(|proposal| Proposed {
                proposal,
                approved: approved.clone(),
                revision: stored.revision,
            }));
        }
        all.sort_by_key(|proposed| (proposed.proposal.at, proposed.entry().key.clone()));
        Ok(all)
    }

    /// The last `most` things that others did to working agreements, the last to arrive first.
    pub fn news(&self, most: usize) -> Result<Vec<Happening>, Error> {
        self.level()?;
        let mut filter = LogFilter::default();
        (filter.wikis, filter.news_for, filter.limit) =
            (self.filter().wikis, Some(self.actor().clone()), Some(most));
        let log = self.query(|index| index.log(&filter))?.into_iter();
        let told = log.filter_map(|line| {
            let (what, by) = line.news?;
            Some(Happening {
                what,
                by,
                at: line.change.at,
                id: line.id,
                key: line.key,
                title: line.title,
                revision: line.revision,
                receipt: line.change.receipt,
            })
        });
        Ok(told.collect())
    }

    /// The entry before and after it. Where there was none, that is a tombstone.
    pub fn sides_of(&self, happening: &Happening) -> Result<[Entry; 2], Error> {
        let history = self.wiki(Space::Project)?.history(happening.id)?;
        let at = history
            .iter()
            .position(|version| version.revision == happening.revision);
        let at = at.ok_or_else(|| Error::NotFound(happening.id.to_string()))?;
        let after = history[at].entry.clone();
        let before = at.checked_sub(1).map_or_else(
            || after.tombstone(State::Undone, after.created),
            |before| history[before].entry.clone(),
        );
        Ok([before, after])
    }

    /// Whether the agreement is still as it was left, so that [`Command::TakeBack`](crate::Command::TakeBack) would undo it.
    pub fn stands(&self, happening: &Happening) -> Result<bool, Error> {
        let [_, after] = self.sides_of(happening)?;
        Ok(self
            .get(Space::Project, happening.id)?
            .is_some_and(|now| now.entry().tells_the_same(&after)))
    }

    /// The proposal that `selector` names: another person's before the actor's own.
    pub(crate) fn proposal<'a>(
        &self,
        all: &'a [Proposed],
        selector: &Selector,
    ) -> Result<Option<&'a Proposed>, Error> {
        let (own, others): (Vec<_>, Vec<_>) = all
            .iter()
            .filter(|it| it.fits(selector))
            .partition(|it| it.proposal.by.is(self.actor()));
        if let [_, _, ..] = others[..] {
            let named: Vec<String> = others
                .iter()
                .map(|it| format!("{} by {}", it.label(), it.proposal.by))
                .collect();
            return Err(Error::invalid(
                format!("that fits several proposals: {}", named.join(", ")),
                "name one by its key and its author",
            ));
        }
        let found = others.into_iter().chain(own).next();
        match found.filter(|it| {
            selector
                .revision
                .as_ref()
                .is_some_and(|seen| !it.revision.to_string().starts_with(seen))
        }) {
            Some(changed) => Err(Error::Unmet {
                kind: crate::ErrorKind::Outdated,
                problem: format!("{} has changed since it was shown", changed.label()),
                fix: crate::Fix::Advice("read it again".to_owned()),
            }),
            None => Ok(found),
        }
    }
}

/// One piece of news may be several writes on other machines, so their receipts would not do.
pub(crate) fn take_back(memory: &Memory, selector: &Selector) -> Result<Report, Error> {
    memory.refresh()?;
    let mut news = memory.news(usize::MAX)?;
    news.retain(|it| {
        let names = [
            it.id.to_string(),
            it.key.as_ref().map(Key::to_string).unwrap_or_default(),
            it.title.clone(),
        ];
        names
            .iter()
            .any(|name| name.to_lowercase() == selector.text.to_lowercase())
            && selector
                .revision
                .as_ref()
                .is_none_or(|seen| it.revision.to_string().starts_with(seen))
    });
    let unheard_of = || {
        Error::invalid(
            format!("nobody else has changed an agreement \"{}\"", selector.text),
            "name it by the key that the news shows",
        )
    };
    let id = news.first().ok_or_else(unheard_of)?.id;
    let now = memory.get(Space::Project, id)?.ok_or_else(unheard_of)?;
    for happening in news.iter().filter(|it| it.id == id) {
        let [mut before, after] = memory.sides_of(happening)?;
        if !now.entry().tells_the_same(&after) {
            continue;
        }
        let mut transaction = Transaction::new(
            memory,
            if before.is_live() {
                Action::Edit
            } else {
                Action::Delete
            },
        )?;
        let receipt = transaction.receipt();
        if before.is_live() {
            (before.key, before.updated) = (now.entry().key.clone(), memory.now());
            before.pinned = if after.is_live() {
                now.entry().pinned
            } else {
                before.pinned
            };
            transaction.put(receipt, Space::Project, before, Some(now.version.revision))?;
        } else {
            transaction.remove(receipt, &now, mnemo_entry::State::Deleted, None, false)?;
        }
        return transaction.commit();
    }
    Err(now.changed())
}

/// If `proposed` is a personal note that its owner shared: that note, with the words proposed.
fn as_personal_again(
    memory: &Memory,
    proposed: &Proposed,
) -> Result<Option<(Entry, Revision)>, Error> {
    let mut filter = LogFilter::default();
    (filter.entry, filter.action) = (Some(proposed.approved.id), Some(Action::Move));
    let Some(shared) = memory
        .log(&filter)?
        .into_iter()
        .next()
        .filter(|_| !proposed.approved.is_live())
    else {
        return Ok(None);
    };
    (filter.entry, filter.receipt) = (None, Some(shared.change.receipt));
    let Some(left) = memory
        .log(&filter)?
        .into_iter()
        .find(|line| line.space == Space::Personal)
    else {
        return Ok(None);
    };
    let (history, words) = (
        memory.wiki(Space::Personal)?.history(left.id)?,
        proposed.entry(),
    );
    let [.., before, last] = &history[..] else {
        return Ok(None);
    };
    let mut entry = before.entry.clone();
    (entry.title, entry.description, entry.body) = (
        words.title.clone(),
        words.description.clone(),
        words.body.clone(),
    );
    Ok((entry.is_live() && last.revision == left.revision).then_some((entry, last.revision)))
}

/// Approves what each selector names, or rejects it for a `reason`. To reject one's own is to withdraw it.
pub(crate) fn answer(
    memory: &Memory,
    selectors: &[Selector],
    reason: Option<&str>,
) -> Result<Report, Error> {
    memory.refresh()?;
    let (all, mut transaction, mut met) = (
        memory.proposals()?,
        Transaction::new(memory, Action::Review)?,
        std::collections::HashSet::new(),
    );
    for selector in selectors {
        let proposed = memory.proposal(&all, selector)?;
        let (space, entry, revision) = match proposed {
            Some(proposed) => (
                Space::Project,
                answered(memory, proposed, reason)?,
                proposed.revision,
            ),
            None => {
                let found = memory.find_to_change(selector)?;
                if reason.is_some() {
                    return Err(Error::invalid(
                        format!("nobody has proposed a change to {}", found.label()),
                        "edit or delete the entry instead",
                    ));
                }
                let mut entry = found.entry().clone();
                if !std::mem::take(&mut entry.unreviewed) {
                    continue;
                }
                (found.space, entry, found.version.revision)
            }
        };
        if met.insert(entry.id) {
            let receipt = transaction.receipt_among(selectors.len());
            if let Some(own) =
                proposed.filter(|it| reason.is_some() && it.proposal.by.is(memory.actor()))
                && let Some((note, revision)) = as_personal_again(memory, own)?
            {
                transaction.put(receipt, Space::Personal, note, Some(revision))?;
            }
            if let Err(refusal) = transaction.put(receipt, space, entry.clone(), Some(revision)) {
                transaction.hold_back(&entry, refusal);
            }
        }
    }
    let mut report = transaction.commit()?;
    for written in &mut report.written {
        written.rejected = reason.is_some() && written.space == Space::Project;
        let proposed = all
            .iter()
            .find(|proposed| proposed.entry().id == written.id);
        proposed.inspect(|proposed| written.title.clone_from(&proposed.entry().title));
    }
    Ok(report)
}

/// The entry to store.
fn answered(memory: &Memory, proposed: &Proposed, reason: Option<&str>) -> Result<Entry, Error> {
    let (key, proposal) = (proposed.label(), &proposed.proposal);
    let is_own = proposal.by.is(memory.actor());
    if memory.for_agent && !(is_own && reason.is_some()) {
        return Err(Error::refused(
            format!("{key} waits for a person, and an agent is running this"),
            "a person can answer it in a terminal of their own, or in the pages",
        ));
    }
    let stored = memory
        .stored_wiki()?
        .get(proposal.entry.id)?
        .ok_or_else(|| Error::NotFound(key.clone()))?;
    let mut standing = Standing::of(stored.entry);
    standing
        .proposals
        .retain(|other| !other.by.is(&proposal.by));
    match reason.map(|reason| text::one_line(reason, 1000)) {
        Some(_) if is_own => {}
        Some(reason) if reason.is_empty() => {
            return Err(Error::invalid(
                "a rejection needs a reason",
                "say in a sentence why, for its author",
            ));
        }
        Some(reason) => {
            let mut rejected = proposal.clone();
            rejected.rejected = Some(Rejection::new(memory.actor().clone(), reason));
            standing.proposals.push(rejected);
        }
        None if is_own
            && (memory.review.covers(&proposal.entry)
                || memory.review.covers(&proposed.approved)) =>
        {
            return Err(Error::refused(
                format!("{key} is your own proposal"),
                "another person must approve it",
            ));
        }
        None => {
            standing.approved = proposal.entry.clone();
            standing.approved.unreviewed = false;
            standing.proposals.retain(|_| proposal.entry.is_live());
        }
    }
    Ok(standing.into_entry())
}
