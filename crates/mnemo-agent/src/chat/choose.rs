//! Picks the passages to tell at one moment.

use mnemo_entry::passages::Passage;
use mnemo_entry::{Timestamp, text};
use mnemo_index::{Certainty, Offer, Row, Scorer};

use super::context::Context;
use super::corrections::{Changes, corrected};
use super::log::{Verdict, Weighing};
use super::note::{self, Note};
use crate::frame::{defuse, dispute_flag, units};

/// How many entries, and how much text, one moment may bring by their score.
const MOST_ENTRIES: usize = 3;
const MOMENT_UNITS: usize = 3500;
/// The same for entries that always come. Claude Code passes on at most 10,000 units.
const CERTAIN_UNITS: usize = 9000;
const CERTAIN_PASSAGES: usize = 3;
/// More would hardly fit into one moment.
const CORRECTED_PASSAGES: usize = 16;
/// The least chance of the best passage of a file's own entry.
const OWN_FILE_CHANCE: f64 = 0.4;
/// The most that a context is told by score, beside its brief.
const CONTEXT_UNITS: usize = 30_000;
/// Once a context was told this much lately, the odds that a passage needs double with each further such amount.
const FREE_UNITS: usize = 2000;
const DOUBLING_UNITS: f64 = 1400.0;
/// However much the context was told, this chance is enough for a prompt's first entry.
const ANSWER_CHANCE: f64 = 0.3;

/// Each entry's best offer, the most needed first.
pub(super) fn best_of_each(mut offers: Vec<Offer>, scorer: &Scorer) -> Vec<Offer> {
    let need = |offer: &Offer| f64::from(is_certain(offer)) + chance(offer, scorer);
    offers.sort_by(|one, other| need(other).total_cmp(&need(one)));
    let mut seen = std::collections::HashSet::new();
    offers.retain(|offer| seen.insert(offer.row.id));
    offers
}

/// The chance that its best passage is needed.
pub(super) fn chance(offer: &Offer, scorer: &Scorer) -> f64 {
    let chances = offer.passages.iter().map(|it| scorer.chance(&it.features));
    chances.fold(0.0, f64::max)
}

pub(super) fn below_bar(offer: &Offer, scorer: &Scorer) -> Weighing {
    let features = offer.passages.iter().map(|it| &it.features);
    let best = features.max_by(|one, other| scorer.chance(one).total_cmp(&scorer.chance(other)));
    Weighing {
        file: offer.file.clone(),
        certainty: offer.certainty,
        chance: chance(offer, scorer) as f32,
        features: best.cloned(),
        ..Weighing::new(&offer.row, Verdict::BelowBar)
    }
}

pub(super) struct Chooser<'a> {
    context: &'a mut Context,
    scorer: &'a Scorer,
    brief: &'a str,
    now: Timestamp,
    notes: Vec<Note>,
    weighed: Vec<Weighing>,
    /// What the moment has told already.
    pub(super) taken: usize,
}

impl<'a> Chooser<'a> {
    pub(super) fn new(
        context: &'a mut Context,
        scorer: &'a Scorer,
        brief: &'a str,
        now: Timestamp,
    ) -> Self {
        Self {
            context,
            scorer,
            brief,
            now,
            notes: Vec::new(),
            weighed: Vec::new(),
            taken: 0,
        }
    }

    /// A correction that has no room now stays due.
    pub(super) fn correct(&mut self, changes: Changes) {
        for change in &changes.entries {
            let id = change.row.id;
            let has_heard = change.text.is_none() && self.context.removed.contains(&id);
            if self.context.known(id).is_none() && change.is_of_a_line && !has_heard {
                self.context.learn_outdated_line(&change.row);
            }
            let (row, known) = (&change.row, self.context.known(change.row.id));
            let Some(known) = known.filter(|it| it.updated != row.updated || change.text.is_none())
            else {
                continue;
            };
            let Some(text) = &change.text else {
                let note = Note::removal(row, change.successor.as_ref());
                if self.units() + units(&note.text) > CERTAIN_UNITS {
                    return;
                }
                self.context.learn_removal(row.id);
                self.add(note, Weighing::new(row, Verdict::Corrected));
                continue;
            };
            let mut passages = corrected(known, text, self.brief);
            passages.truncate(CORRECTED_PASSAGES);
            while !passages.is_empty() {
                let note = Note::correction(row, text, &passages, self.now);
                if self.units() + units(&note.text) <= CERTAIN_UNITS {
                    let weighing = Weighing {
                        passages: passages.iter().map(|it| it.range.clone()).collect(),
                        ..Weighing::new(row, Verdict::Corrected)
                    };
                    self.add(note, weighing);
                    break;
                }
                if self.units() > 0 {
                    return;
                }
                passages.pop();
            }
            self.learn(row, text, &passages);
        }
        for row in &changes.unchanged {
            if self.context.lacks_dispute_of(row)
                && !self.brief.contains(&defuse(&dispute_flag(row)))
            {
                let note = Note::dispute(row, self.now);
                if self.units() + units(&note.text) > CERTAIN_UNITS {
                    return;
                }
                self.context.learn_disputes(row);
                self.add(note, Weighing::new(row, Verdict::Corrected));
            }
        }
        self.context.checked = changes.state;
    }

    pub(super) fn consider(&mut self, offer: &Offer) {
        let weighing = below_bar(offer, self.scorer);
        match self
            .passages_to_tell(offer)
            .and_then(|passages| self.fitting(offer, passages))
        {
            Ok((note, passages)) => {
                self.learn(&offer.row, &offer.text, &passages);
                let passages = passages.into_iter().map(|it| it.range).collect();
                self.add(
                    note,
                    Weighing {
                        verdict: Verdict::Told,
                        passages,
                        ..weighing
                    },
                );
            }
            Err(verdict) => self.weighed.push(Weighing {
                verdict,
                ..weighing
            }),
        }
    }

    /// The text for the agent, and what became of each entry.
    pub(super) fn finish(self) -> (Option<String>, Vec<Weighing>) {
        let text = note::framed(&self.notes, self.context.units == 0);
        let cost = text.as_deref().map_or(0, units);
        self.context.units += cost;
        self.context.recent_units += cost;
        (text, self.weighed)
    }

    /// The best first; or why there are none.
    fn passages_to_tell(&self, offer: &Offer) -> Result<Vec<Passage>, Verdict> {
        let (known, is_certain) = (self.context.known(offer.row.id), is_certain(offer));
        let mut left = Vec::from_iter(offer.passages.iter().enumerate().map(|(place, it)| {
            let least = match offer.certainty {
                Some(Certainty::OwnFile) if place == 0 => OWN_FILE_CHANCE,
                _ if is_certain && place < CERTAIN_PASSAGES => 1.0,
                _ => 0.0,
            };
            let chance = self.scorer.chance(&it.features).max(least);
            (&it.passage, &offer.text[it.passage.range.clone()], chance)
        }));
        let mut keep = |verdict, is_kept: &dyn Fn(&str, f64) -> bool| {
            left.retain(|(_, text, chance)| is_kept(text, *chance));
            if left.is_empty() {
                Err(verdict)
            } else {
                Ok(())
            }
        };
        keep(Verdict::BelowBar, &|_, chance| chance >= self.scorer.bar)?;
        keep(Verdict::InBrief, &|text, _| {
            known.is_none_or(|it| it.sentences.is_some())
                && (is_certain || !note::is_in(self.brief, text, &offer.row))
        })?;
        keep(Verdict::ToldBefore, &|text, _| {
            !known.is_some_and(|it| it.has(text))
        })?;
        keep(Verdict::NoRoom, &|_, chance| {
            chance >= self.raised_bar(offer)
        })?;
        Ok(left
            .into_iter()
            .map(|(passage, ..)| passage.clone())
            .collect())
    }

    fn raised_bar(&self, offer: &Offer) -> f64 {
        let beyond = self.context.recent_units.saturating_sub(FREE_UNITS) as f64;
        let odds_against = (1.0 / self.scorer.bar - 1.0) / (beyond / DOUBLING_UNITS).exp2();
        let is_answer = offer.file.is_none() && self.notes.is_empty();
        (1.0 / (1.0 + odds_against)).min(if is_answer { ANSWER_CHANCE } else { 1.0 })
    }

    /// The note, with as many of `passages` as there is room for.
    fn fitting(
        &self,
        offer: &Offer,
        mut passages: Vec<Passage>,
    ) -> Result<(Note, Vec<Passage>), Verdict> {
        let room = match self.notes.len() {
            _ if is_certain(offer) => CERTAIN_UNITS,
            MOST_ENTRIES.. => 0,
            _ => MOMENT_UNITS.min(CONTEXT_UNITS.saturating_sub(self.context.units)),
        };
        let is_first = self.context.known(offer.row.id).is_none();
        while !passages.is_empty() {
            let note = Note::of(
                offer,
                &passages,
                reason(offer),
                is_first.then_some(self.brief),
                self.now,
            );
            if self.units() + units(&note.text) <= room {
                return Ok((note, passages));
            }
            passages.pop();
        }
        Err(Verdict::NoRoom)
    }

    fn learn(&mut self, row: &Row, text: &str, passages: &[Passage]) {
        let texts = passages.iter().map(|it| &text[it.range.clone()]);
        self.context.learn(row, text, texts);
    }

    fn add(&mut self, note: Note, weighing: Weighing) {
        self.weighed.push(Weighing {
            units: units(&note.text),
            ..weighing
        });
        self.notes.push(note);
    }

    fn units(&self) -> usize {
        self.taken
            + self
                .notes
                .iter()
                .map(|note| units(&note.text))
                .sum::<usize>()
    }
}

fn is_certain(offer: &Offer) -> bool {
    offer.certainty.is_some_and(|it| it != Certainty::OwnFile)
}

fn reason(offer: &Offer) -> String {
    match (&offer.file, offer.certainty) {
        (Some(file), _) => format!(
            "about {}",
            text::one_line(file.rsplit('/').next().unwrap_or(file), 80)
        ),
        (None, Some(Certainty::QuotedError)) => "that quote this error".to_owned(),
        (None, _) => "that match this prompt".to_owned(),
    }
}
