//! The passages that a change to the code makes false: for the agent that made it, and for a range of commits.

use std::collections::BTreeSet;
use std::time::Duration;

use mnemo_code::{Edits, Loss, LossKind, Removal, Statement};
use mnemo_entry::EntryId;
use mnemo_entry::passages::{Passage, passages};
use mnemo_host::FileChange;
use mnemo_index::{Cue, Filter, Offer, Row};
use mnemo_orchestrator::{Error as CommandError, Memory};
use serde::Serialize;

use crate::{Access, AreaMap, Error, Local, Record, Session};

/// How long git may take, and how many entries are read for each changed file: after an edit, and for a range.
const EDIT_TIME: Duration = Duration::from_secs(1);
const EDIT_ENTRIES: usize = 24;
const RANGE_TIME: Duration = Duration::from_secs(600);
const KEEP_TIME: Duration = Duration::from_secs(20);
const RANGE_ENTRIES: usize = 200;

/// An entry that states something which a change has taken away.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Outdated {
    /// The entry.
    pub entry: Row,
    /// Its whole text.
    #[serde(skip)]
    pub text: String,
    /// The passages that state it. There is at least one.
    pub passages: Vec<OutdatedPassage>,
}

/// A passage of an [`Outdated`] entry.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct OutdatedPassage {
    /// Where it stands in the entry's text.
    #[serde(skip)]
    pub place: Passage,
    /// What it says.
    pub text: String,
    /// What has changed.
    pub changes: Vec<Loss>,
}

/// What a range of commits has outdated.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct OutdatedSince {
    /// The commit that the work tree was compared with.
    pub base: String,
    /// The entries, each once.
    pub outdated: Vec<Outdated>,
}

/// What one entry states of one file's losses.
struct Candidate {
    file: String,
    row: Row,
    text: String,
    statements: Vec<Statement>,
}

impl Session {
    /// The entries that this checkout has outdated since its merge base with `revision`. Uncommitted changes to tracked files count.
    pub fn outdated_since(&self, revision: &str) -> Result<OutdatedSince, Error> {
        let found = self.outdated_within(revision, RANGE_TIME)?;
        // Without the record, a verdict still answers the changes of this branch.
        let _ = self.last_base().save(&found.base);
        Ok(found)
    }

    /// What the changes that someone may have been shown outdate, as [named findings](mnemo_entry::Finding::Named):
    /// the uncommitted ones, this branch's, and those of the last range that was asked for.
    pub(crate) fn recent_losses(&self) -> Vec<(EntryId, String)> {
        let access = Access::TimeLimited(KEEP_TIME);
        let Some(git) = self.local().branches(self.memory().project(), access) else {
            return Vec::new();
        };
        let head = self.local().codebase(access).head().map(str::to_owned);
        let bases = [head, git.default_tip(), self.last_base().load()];
        let mut named = Vec::new();
        for base in BTreeSet::from_iter(bases.into_iter().flatten()) {
            // A base may have left the history since.
            let found = self.outdated_within(&base, KEEP_TIME);
            for Outdated {
                entry, passages, ..
            } in found.map(|it| it.outdated).unwrap_or_default()
            {
                let losses = passages.iter().flat_map(|it| &it.changes);
                named.extend(losses.map(|loss| (entry.id, finding_name(loss))));
            }
        }
        named
    }

    fn last_base(&self) -> Record {
        let records = self
            .local()
            .data()
            .store()
            .checkout(self.local().checkout());
        records.record("code/since.json")
    }

    fn outdated_within(&self, revision: &str, time: Duration) -> Result<OutdatedSince, Error> {
        let (local, memory) = (self.local(), self.memory());
        let edits = Edits::new(local.host(), local.checkout(), time);
        let (base, changes) = edits
            .since(revision)
            .map_err(|error| CommandError::invalid(error.problem, error.fix))?;
        memory.refresh()?;
        let removals = edits.removals_in_range(&changes);
        let outdated =
            local.outdated(&edits, &removals, memory, &memory.filter(), RANGE_ENTRIES)?;
        Ok(OutdatedSince { base, outdated })
    }
}

impl Local {
    /// The entries that pass `filter` and that these changes, which were just made, have outdated. Paths are absolute.
    pub fn outdated_by(
        &self,
        memory: &Memory,
        changes: &[FileChange],
        filter: &Filter,
    ) -> Result<Vec<Outdated>, Error> {
        let edits = Edits::new(self.host(), self.checkout(), EDIT_TIME);
        // A checkout may hold the home folder, and so the wiki's own pages.
        let code = changes
            .iter()
            .filter(|it| !it.path.starts_with(self.data().root()));
        let removals = edits.removals(&Vec::from_iter(code.cloned()));
        self.outdated(&edits, &removals, memory, filter, EDIT_ENTRIES)
    }

    fn outdated(
        &self,
        edits: &Edits<'_>,
        removals: &[Removal],
        memory: &Memory,
        filter: &Filter,
        most: usize,
    ) -> Result<Vec<Outdated>, Error> {
        // One repository's code does not outdate what many share.
        let mut filter = filter.clone();
        filter.shared = Some(false);
        let mut candidates = Vec::new();
        for removal in removals {
            let words = &removal.search_words();
            let offers = memory.offers(Cue::Removed { words, most }, &filter, |_| true)?;
            candidates.extend(offers.entries.into_iter().map(|offer| read(removal, offer)));
            candidates.retain(|it| !it.statements.is_empty());
        }
        if !candidates.is_empty() {
            let code = self.codebase(Access::TimeLimited(EDIT_TIME));
            let areas = AreaMap::new(self, &code, memory);
            candidates.retain(|it| areas.may_be_about(&it.row, &it.text, &it.file));
        }
        let mut all = confirmed(edits, candidates);
        for Outdated {
            entry, passages, ..
        } in &mut all
        {
            for passage in passages.iter_mut() {
                (passage.changes)
                    .retain(|loss| !self.is_answered(memory, entry, &finding_name(loss)));
            }
            passages.retain(|passage| !passage.changes.is_empty());
        }
        all.retain(|outdated| !outdated.passages.is_empty());
        Ok(all)
    }
}

/// A verdict is stored under this name, so it must stay as it is.
fn finding_name(Loss { file, old, new, .. }: &Loss) -> String {
    format!("loss {file}\n{old}\n{}", new.as_deref().unwrap_or_default())
}

fn confirmed(edits: &Edits<'_>, mut candidates: Vec<Candidate>) -> Vec<Outdated> {
    edits.confirm(&mut Vec::from_iter(
        candidates.iter_mut().map(|it| &mut it.statements),
    ));
    candidates.retain(|it| !it.statements.is_empty());
    let mut outdated = Vec::new();
    for of_file in candidates.chunk_by(|one, other| one.file == other.file) {
        let sure = Vec::from_iter(
            of_file
                .iter()
                .filter(|it| it.statements.iter().any(is_sure)),
        );
        // Shared wording is a weak sign, so it names only the note that has most of it.
        let shared = |it: &&Candidate| {
            it.statements
                .iter()
                .map(|it| it.loss.old.len())
                .sum::<usize>()
        };
        let likeliest = of_file
            .iter()
            .rev()
            .max_by_key(shared)
            .filter(|_| sure.is_empty());
        for candidate in sure.into_iter().chain(likeliest) {
            add(&mut outdated, candidate);
        }
    }
    outdated
}

fn read(
    removal: &Removal,
    Offer {
        row, text, about, ..
    }: Offer,
) -> Candidate {
    let mut statements = removal.stated_in(&text, &format!("{}\n{about}", row.title));
    if statements.is_empty() {
        // A short note may have its fact in the title. If the text has the new one, it was corrected.
        statements = removal.stated_in(&row.title, &text);
        statements.retain(|it| {
            is_sure(it) && it.loss.new.as_ref().is_some_and(|new| !text.contains(new))
        });
        statements.iter_mut().for_each(|it| it.at = 0);
    }
    Candidate {
        file: removal.file().to_owned(),
        row,
        text,
        statements,
    }
}

fn is_sure(statement: &Statement) -> bool {
    statement.loss.kind != LossKind::Wording
}

fn add(all: &mut Vec<Outdated>, found: &Candidate) {
    let at = all
        .iter()
        .position(|it| it.entry.id == found.row.id)
        .unwrap_or_else(|| {
            all.push(Outdated {
                entry: found.row.clone(),
                text: found.text.clone(),
                passages: Vec::new(),
            });
            all.len() - 1
        });
    let (known, has_sure) = (&mut all[at].passages, found.statements.iter().any(is_sure));
    for place in passages(&found.text) {
        let within = |it: &&Statement| (place.range.start..place.range.end.max(1)).contains(&it.at);
        for statement in found
            .statements
            .iter()
            .filter(within)
            .filter(|it| is_sure(it) || !has_sure)
        {
            match known.iter_mut().find(|it| it.place == place) {
                Some(passage)
                    if passage
                        .changes
                        .iter()
                        .any(|it| it.old == statement.loss.old) => {}
                Some(passage) => passage.changes.push(statement.loss.clone()),
                None => known.push(OutdatedPassage {
                    place: place.clone(),
                    text: found.text[place.range.clone()].trim().to_owned(),
                    changes: vec![statement.loss.clone()],
                }),
            }
        }
    }
}
