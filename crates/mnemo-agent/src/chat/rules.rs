//! Turns a command down until the context has seen the rule that it matches.

use std::collections::BTreeMap;
use std::time::Duration;

use mnemo_entry::passages::{Passage, passages};
use mnemo_entry::{EntryId, Timestamp, text};
use mnemo_index::Row;
use mnemo_local::{Access, Error, MutedBy, Record};
use mnemo_shell::{Script, Shell};
use serde::{Deserialize, Serialize};

use super::Chat;
use super::log::{Event, Occasion, Verdict, Weighing};
use super::note::{excerpt, quoting};
use crate::frame::{describe, frame, units};

const LEAD: &str =
    "mnemo turned this command down before it ran, because it matches a stored rule.";
const ADVICE: &str = "Follow the rule. Go on only if it does not apply here or the user has asked for this command: \
    then run the command again, and mnemo will not stop it. The rule does not override the user.";
/// Any further rule stops the repeat.
const MOST_RULES: usize = 4;
const RULE_BYTES: usize = 1800;
/// If the agent does not say which reply a call is from, one that comes this soon after the refusal counts as parallel.
const PARALLEL_MILLIS: i64 = 2000;
/// Whatever the agent says, a rule turns down no more calls than this, so that no fault can make it a ban.
const MOST_REFUSALS: u32 = 16;

/// A rule that a command matches.
pub(crate) struct Match {
    row: Row,
    pattern: String,
    text: String,
}

/// The answer to a command that must wait.
pub(crate) struct Refusal {
    /// For the model.
    pub(crate) reason: String,
    /// For the user, unless a parallel call has told them.
    pub(crate) line: Option<String>,
}

/// That a rule has stopped this context.
#[derive(Clone, Serialize, Deserialize)]
struct Stop {
    /// Tells whether the rule has changed since.
    digest: EntryId,
    at: Timestamp,
    /// The agent's mark of the call that it stopped first.
    mark: Option<String>,
    refusals: u32,
    is_seen: bool,
    is_passed: bool,
}

type Stops = BTreeMap<EntryId, Stop>;

impl Chat<'_> {
    /// The rules that this command line matches, and that no person has muted.
    pub(crate) fn rules_against(&self, line: &str, shell: Shell) -> Result<Vec<Match>, Error> {
        let commands = Script::parse(line, shell).readings();
        if commands.is_empty() {
            return Ok(Vec::new());
        }
        let memory = self.memory()?;
        let subagent = self.subagent.map(|(_, name)| name.to_owned());
        let subagent = subagent.or_else(|| self.state().agent);
        let mut matches = Vec::new();
        for rule in memory.rules_for(&commands, subagent.as_deref())? {
            let found = memory.get(rule.row.space, rule.row.id)?;
            let entry = found.as_ref().map(|found| found.entry());
            if let Some(entry) = entry.filter(|it| it.is_live() && !self.is_muted_by_person(it.id))
            {
                matches.push(Match {
                    // The row that was found may be older than a hand edit of the page.
                    row: memory.row(rule.row.space, rule.row.id)?,
                    pattern: rule.pattern.to_string(),
                    text: entry.text().to_owned(),
                });
            }
        }
        if !matches.is_empty() {
            let rows = matches.iter_mut().map(|rule| &mut rule.row);
            self.local
                .flag(&memory, rows, Access::TimeLimited(Duration::ZERO));
        }
        Ok(matches)
    }

    /// An agent may have muted the entry before it became a rule.
    fn is_muted_by_person(&self, id: EntryId) -> bool {
        let mut mutes = self.local.mutes().unwrap_or_default().into_iter();
        mutes.any(|mute| mute.entry == id && mute.file.is_none() && mute.by == MutedBy::Person)
    }

    /// Turns the call with this `mark` down, unless the model has seen each of the `rules` in a refusal.
    /// `is_same_reply` says whether the call came in one reply with an earlier one, if the agent can tell.
    pub(crate) fn refusal(
        &self,
        rules: &[Match],
        mark: Option<&str>,
        is_same_reply: impl Fn(&str) -> Option<bool>,
    ) -> Result<Option<Refusal>, Error> {
        let now = Timestamp::from_millis(self.local.host().clock().now_millis());
        // This may wait for the agent's log, so it is not done under the lock.
        let mut seen: Stops = self.stops_record().load().unwrap_or_default();
        seen.retain(|id, stop| {
            let is_parallel = || {
                let is_soon = (now.millis() - stop.at.millis()).abs() < PARALLEL_MILLIS;
                stop.mark
                    .as_deref()
                    .and_then(&is_same_reply)
                    .unwrap_or(is_soon)
            };
            rules
                .iter()
                .any(|rule| rule.row.id == *id && rule.digest() == stop.digest)
                && (stop.is_seen || stop.refusals >= MOST_REFUSALS || !is_parallel())
        });
        let (seen, mut unseen): (Vec<&Match>, Vec<&Match>) = rules
            .iter()
            .partition(|rule| seen.contains_key(&rule.row.id));
        unseen.truncate(MOST_RULES);
        if unseen.is_empty() {
            return self.let_pass(&seen).map(|()| None);
        }
        // A refusal that cannot be recorded would come for ever, so an error here lets the command run.
        let new = self.change_stops(|stops| {
            let new = unseen
                .iter()
                .filter(|rule| rule.add_refusal(stops, mark, now));
            Vec::from_iter(new.copied())
        })?;
        Ok(Some(self.refuse(&unseen, &new, now)))
    }

    fn let_pass(&self, rules: &[&Match]) -> Result<(), Error> {
        let first = self.change_stops(|stops| {
            let is_first = |rule: &&&Match| {
                stops.get_mut(&rule.row.id).is_some_and(|stop| {
                    stop.is_seen = true;
                    !std::mem::replace(&mut stop.is_passed, true)
                })
            };
            Vec::from_iter(rules.iter().filter(is_first).map(|rule| &rule.row))
        })?;
        first
            .iter()
            .for_each(|row| self.local.count_stop(row, true));
        if !first.is_empty() {
            self.log(Event {
                entries: Vec::from_iter(
                    first.iter().map(|row| Weighing::new(row, Verdict::Passed)),
                ),
                ..Event::new(Occasion::Command, 0)
            });
        }
        Ok(())
    }

    /// Words, counts and logs a refusal by `rules`, of which the `new` ones stop this context for the first time.
    fn refuse(&self, rules: &[&Match], new: &[&Match], now: Timestamp) -> Refusal {
        let (notes, entries): (Vec<_>, Vec<_>) = rules.iter().map(|rule| rule.note(now)).unzip();
        let reason = format!("{LEAD}\n{}\n{ADVICE}", frame(&notes.join("\n")));
        self.log(Event {
            entries,
            ..Event::new(Occasion::Command, units(&reason))
        });
        new.iter()
            .for_each(|rule| self.local.count_stop(&rule.row, false));
        let ids = new.iter().map(|rule| rule.row.id);
        self.local.count_use(self.local.connected(), ids, false);
        let names = Vec::from_iter(new.iter().map(|rule| rule.name())).join(" and ");
        let line = format!("mnemo stopped a command once, to show the agent {names}");
        Refusal {
            reason,
            line: (!new.is_empty()).then_some(line),
        }
    }

    /// Lets each rule stop this context again, since it has lost what it was told.
    pub(crate) fn forget_stops(&self) {
        self.stops_record().remove();
    }

    /// By the time that the user sends a prompt, the model gets every refusal.
    pub(super) fn see_stops(&self) -> Result<(), Error> {
        let stops: Stops = self.stops_record().load().unwrap_or_default();
        if stops.values().all(|stop| stop.is_seen) {
            return Ok(());
        }
        self.change_stops(|stops| stops.values_mut().for_each(|stop| stop.is_seen = true))
    }

    fn stops_record(&self) -> Record {
        self.record(&self.records(), "stops")
    }

    fn change_stops<T>(&self, change: impl FnOnce(&mut Stops) -> T) -> Result<T, Error> {
        let record = self.record(&self.writable_records(), "stops");
        record
            .update(change)
            .map_err(Error::unwritable(record.path()))
    }
}

impl Match {
    /// A pin or a verdict makes a new revision too, but no new rule.
    fn digest(&self) -> EntryId {
        let patterns = self.row.stops.join("\n");
        EntryId::derived(&[&self.row.title, &self.text, &patterns].map(|it| it.as_bytes()))
    }

    /// Tells whether it is the rule's first refusal in this context.
    fn add_refusal(&self, stops: &mut Stops, mark: Option<&str>, at: Timestamp) -> bool {
        let digest = self.digest();
        if let Some(stop) = stops.get_mut(&self.row.id).filter(|it| it.digest == digest) {
            stop.refusals = stop.refusals.saturating_add(1);
            return false;
        }
        let stop = Stop {
            digest,
            at,
            mark: mark.map(str::to_owned),
            refusals: 1,
            is_seen: false,
            is_passed: false,
        };
        stops.insert(self.row.id, stop);
        true
    }

    fn name(&self) -> String {
        let key = self
            .row
            .key
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default();
        let author = text::one_line(&self.row.editor.to_string(), 40);
        let title = crate::frame::defuse(&text::one_line(&self.row.title, 100));
        format!(
            "the rule {key} \"{title}\" by {}",
            crate::frame::defuse(&author)
        )
    }

    fn note(&self, now: Timestamp) -> (String, Weighing) {
        let passages = self.passages();
        let note = quoting(describe(&self.row, now), &excerpt(&self.text, &passages));
        let note = format!("{note}\n  Matched: {}", text::one_line(&self.pattern, 200));
        let weighing = Weighing {
            passages: passages.into_iter().map(|it| it.range).collect(),
            units: units(&note),
            ..Weighing::new(&self.row, Verdict::Stopped)
        };
        (note, weighing)
    }

    /// The whole text if there is room, else the passages that have the most words of the pattern.
    fn passages(&self) -> Vec<Passage> {
        let mut passages = passages(&self.text);
        passages.sort_by_cached_key(|passage| {
            let (text, words) = (
                &self.text[passage.range.clone()],
                self.pattern.split([' ', '*']),
            );
            words.filter(|word| !text.contains(word)).count()
        });
        let mut taken = 0;
        passages.retain(|passage| {
            let fits = taken == 0 || taken + passage.range.len() <= RULE_BYTES;
            taken += if fits { passage.range.len() } else { 0 };
            fits
        });
        passages.sort_by_key(|passage| passage.range.start);
        passages
    }
}
