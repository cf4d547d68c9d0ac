//! The turn in which an agent writes notes from a digest: one code undoes them, and those from chat logs are personal.

use mnemo_entry::{Space, Timestamp};
use mnemo_host::Task;
use mnemo_index::LogFilter;
use mnemo_learn::{Digest, Origin, Origins};
use mnemo_orchestrator::{Command, Error as CommandError, Layer, Outcome, OutcomeKind, Remark};
use mnemo_wiki::{Code, Receipt};
use serde::{Deserialize, Serialize};

use crate::{Error, Local, Record, Session};

/// The prompt asks for about 15.
const MOST_NOTES: u32 = 20;
/// After this long without a change the turn is over, even if no hook has said so.
const TURN_MILLIS: i64 = 15 * 60_000;
/// For this long, a note that repeats an item from the chat logs is personal.
const PERSONAL_MILLIS: i64 = 60 * 60_000;

#[derive(Serialize, Deserialize)]
struct Learning {
    code: Code,
    notes: u32,
    last: Timestamp,
    /// The process that gave the digest.
    process: u32,
    /// How many such turns had ended in this checkout before.
    ended_before: u64,
    origins: Origins,
}

impl Local {
    /// Records that the user has gone on from the turn that a digest began. Later writes get their own receipts.
    pub fn end_learning(&self) -> Result<(), Error> {
        let record = self.ended_learnings();
        let count = |ended: &mut u64| *ended += 1;
        record.update(count).map_err(Error::io(record.path()))
    }

    fn ended_learnings(&self) -> Record {
        let records = self.data().store().checkout(&self.checkout);
        records.record("ended-learnings.json")
    }
}

impl Session {
    /// Begins the turn in which this process's agent writes notes from `digest`, and gives the code that undoes them.
    pub fn begin_learning(&self, digest: &Digest) -> Result<Receipt, Error> {
        let random = mnemo_host::random_bytes().map_err(Error::io("the system's random source"))?;
        let learning = Learning {
            code: Code::from_bytes(random),
            notes: 0,
            last: self.memory().now(),
            process: std::process::id(),
            ended_before: self.local().ended_learnings().load().unwrap_or_default(),
            origins: Origins::of(digest),
        };
        self.save_learning(&learning)?;
        Ok(learning.code.into())
    }

    /// Runs a command under the code of the learning that it is part of. Any other goes to `otherwise`.
    pub fn run_if_learning(
        &self,
        mut command: Command,
        otherwise: impl FnOnce(Command) -> Result<Outcome, Error>,
    ) -> Result<Outcome, Error> {
        let learning = self.agent_record("learning").load::<Learning>();
        let Some(mut learning) = learning.filter(|it| self.idle_millis(it) < PERSONAL_MILLIS)
        else {
            return otherwise(command);
        };
        let origin = learning.origins.origin(&new_words(&command));
        // An agent may start its tools anew within a turn, or start a second set for another chat.
        let is_part = self.is_in_turn(&learning)?
            && (learning.process == std::process::id() || origin != Origin::Unclear);
        let is_personal = origin == Origin::Chats
            || (is_part && origin == Origin::Unclear && learning.origins.has_chats());
        if let Some(new) = command.new_entry() {
            new.starts_personal = is_personal;
            new.shared.take_if(|_| is_personal);
            new.scope
                .take_if(|scope| is_personal && *scope == Layer::Shared);
        }
        if !is_part {
            let is_personal = is_personal && command.new_entry().is_some();
            return Ok(self.with_sharing_advice(otherwise(command)?, is_personal, None));
        }
        self.check_learnt(&mut command, &learning, is_personal)?;
        let is_note = command.new_entry().is_some();
        let receipt = self.next_receipt(learning.code)?;
        let outcome = self.with_receipt(receipt)?.run(command)?;
        learning.notes += u32::from(is_note && outcome.kind != OutcomeKind::Repeated);
        learning.last = self.memory().now();
        // The write has landed, so this must not read as a refusal of it.
        if let Err(error) = self.save_learning(&learning) {
            tracing::debug!("the learning is not recorded: {error}");
        }
        Ok(self.with_sharing_advice(outcome, is_personal && is_note, Some(learning.code)))
    }

    fn check_learnt(
        &self,
        command: &mut Command,
        learning: &Learning,
        is_personal: bool,
    ) -> Result<(), CommandError> {
        if command.new_entry().is_some() && learning.notes >= MOST_NOTES {
            return Err(CommandError::refused(
                format!("{MOST_NOTES} entries were learnt from this digest, which is the limit"),
                "stop here, and tell the user what you filed",
            ));
        }
        match command {
            Command::Edit(entry, _)
                if is_personal && self.memory().find(entry.clone())?.space == Space::Project =>
            {
                Err(CommandError::refused(
                    "the team reads that entry, and what is learnt from chat logs starts personal",
                    "file it as a new entry, or cite the commit that it comes from",
                ))
            }
            _ => Ok(()),
        }
    }

    /// The receipt for one more write under `code`.
    pub(crate) fn next_receipt(&self, code: Code) -> Result<Receipt, Error> {
        let mut filter = LogFilter::default();
        filter.receipt = Some(code.into());
        let writes = self.memory().log(&filter)?;
        let last = writes.iter().filter_map(|it| it.change.receipt.item).max();
        Ok(Receipt::item(code, last.unwrap_or_default() + 1))
    }

    fn with_sharing_advice(
        &self,
        mut outcome: Outcome,
        is_due: bool,
        code: Option<Code>,
    ) -> Outcome {
        let note = outcome.written.first().filter(|_| is_due);
        if let Some(key) = note.and_then(|it| it.key.as_ref()).map(ToString::to_string) {
            let host = self.local().host();
            let share = match code {
                Some(code) => host.words(Task::ShareLearnt(&code.to_string())),
                None => host.words(Task::Share(Some(&key))),
            };
            outcome.remarks.push(Remark::Other(format!(
                "what may come from chat logs starts personal; the user can share it with {share}"
            )));
        }
        outcome
    }

    fn is_in_turn(&self, learning: &Learning) -> Result<bool, Error> {
        let ended: u64 = self.local().ended_learnings().load().unwrap_or_default();
        Ok(self.idle_millis(learning) < TURN_MILLIS
            && ended == learning.ended_before
            && !self.is_undone(learning.code)?)
    }

    fn idle_millis(&self, learning: &Learning) -> i64 {
        self.memory().now().millis() - learning.last.millis()
    }

    fn save_learning(&self, learning: &Learning) -> Result<(), Error> {
        let record = self.agent_record("learning");
        record.save(learning).map_err(Error::io(record.path()))
    }
}

/// The text that a command brings.
fn new_words(command: &Command) -> String {
    let texts = match command {
        Command::Add(new) => vec![Some(&new.title), new.description.as_ref(), Some(&new.body)],
        Command::Edit(_, edit) => vec![
            edit.title.as_ref(),
            edit.description.as_ref(),
            edit.body.as_ref(),
            edit.replace.as_ref().map(|(_, new)| new),
        ],
        _ => Vec::new(),
    };
    Vec::from_iter(texts.into_iter().flatten().map(String::as_str)).join("\n")
}
