//! What a chat should be told now, from what has just happened and what it was told before.

use std::fmt::Write;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_adapters::Moment;
use mnemo_entry::{EntryId, Key, text};
use mnemo_index::{Areas, Cue, Filter, Occasion, Reminder};
use mnemo_index::{Instructions, Lookup, Row, Subagents};
use mnemo_local::{Access, Error, Local, Record};
use mnemo_orchestrator::{Found, Memory};
use serde::{Deserialize, Serialize};

use crate::correction;
use crate::frame::{describe, frame, units};
use crate::shell::{self, Script};

/// The most entries that one moment brings.
const MOST_ENTRIES: usize = 3;
/// The most that one context is given beside its brief, and of that for files, which come most often.
const MOST_UNITS: usize = 30_000;
const MOST_FILE_UNITS: usize = 20_000;
/// Each line costs its quote mark.
const MOST_LINES: usize = 100;
const DESCRIPTION_CHARS: usize = 240;
const MOST_REMINDERS: usize = 2;
/// A turn should not wait long for a busy store.
pub(crate) const AT_TURN: Access = Access::TimeLimited(Duration::from_millis(400));

/// One context of an agent: a chat, or a subagent within one.
#[derive(Debug)]
pub struct Chat<'a> {
    local: &'a Local,
    id: &'a str,
    /// The subagent's id and its name.
    subagent: Option<(&'a str, &'a str)>,
}

/// What a context holds already.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Told {
    entries: Vec<EntryId>,
    /// How many of them came since the last prompt.
    lately: usize,
    units: usize,
    topic: String,
    /// The subagent that the whole chat runs as.
    agent: Option<String>,
    /// Whether mnemo was there when the agent's process started, and so has given it the tools.
    has_tools: bool,
    /// Whether the context was compacted, and the brief has not come again.
    lacks_brief: bool,
    /// How often the agent was reminded to file a correction.
    reminders: usize,
}

impl<'a> Chat<'a> {
    /// The chat that the agent calls `id`.
    pub fn new(local: &'a Local, id: &'a str) -> Self {
        Self {
            local,
            id,
            subagent: None,
        }
    }

    /// A run of the subagent `name` within this chat. It has the chat's topic, and a context of its own.
    #[must_use]
    pub fn subagent(self, id: &'a str, name: &'a str) -> Self {
        Self {
            subagent: Some((id, name)),
            ..self
        }
    }

    /// Records that the context begins anew with this brief, so that every other entry may come again.
    pub fn begin(&self, brief: &crate::Brief) -> Result<(), Error> {
        self.update(|told: &mut Told| {
            brief.count_use(self.local, self.local.connected());
            (told.entries, told.lately, told.units, told.lacks_brief) =
                (brief.whole.clone(), 0, 0, false)
        })
    }

    /// Records how the agent's process has started this chat. A compaction is no start.
    pub(crate) fn start(&self, agent: Option<&str>) -> Result<(), Error> {
        self.update(|told: &mut Told| {
            (told.agent, told.has_tools) = (agent.map(str::to_owned), true)
        })
    }

    pub(crate) fn lose_brief(&self) -> Result<(), Error> {
        self.update(|told: &mut Told| told.lacks_brief = true)
    }

    pub(crate) fn lacks_brief(&self) -> bool {
        self.told().lacks_brief
    }

    pub(crate) fn was_started(&self) -> bool {
        self.record_of(None)
            .load()
            .is_some_and(|told: Told| told.has_tools)
    }

    /// The notes to add to the context, if any. They count as told from then on.
    ///
    /// Only a prompt, files and a command bring notes. At a start, give the [brief](crate::brief) and call [`begin`](Self::begin).
    pub fn tell(&self, moment: Moment<'_>) -> Result<Option<String>, Error> {
        match moment {
            Moment::Prompt(prompt) => self.on_prompt(prompt),
            Moment::Files(paths) => self.on_tool(None, paths),
            Moment::Command {
                line,
                folder,
                output,
                failed,
            } => self.on_command(line, folder, output, failed),
            Moment::Knows(key) => self.on_knowing(key).map(|()| None),
            _ => Ok(None),
        }
    }

    fn on_command(
        &self,
        line: &str,
        folder: &Utf8Path,
        output: &str,
        failed: Option<bool>,
    ) -> Result<Option<String>, Error> {
        let script = Script::parse(line);
        let output = &anstream::adapter::strip_str(output).to_string();
        let failure = Cue::Failure {
            command: line,
            output,
            failed: failed == Some(true),
        };
        let may_have_failed = failed == Some(true)
            || (script.may_hide_a_failure(failed.is_some()) && !output.trim().is_empty());
        let files = shell::files(line, folder, self.local.host().home());
        self.on_tool(may_have_failed.then_some(failure), &files)
    }

    fn on_knowing(&self, key: &Key) -> Result<(), Error> {
        let memory = self.memory()?;
        let mut filter = memory.filter();
        filter.lookup = Some(Lookup::Key(key.clone()));
        let known = memory.list_without_refresh(&filter)?;
        self.update(|told: &mut Told| told.entries.extend(known.iter().map(|row| row.id)))
    }

    fn on_prompt(&self, prompt: &str) -> Result<Option<String>, Error> {
        let (memory, told) = (self.memory()?, self.told());
        let mut filter = self.filter(&memory, &told);
        filter.areas = Areas::Visible(memory.area().cloned());
        let found = memory.remind(&told.occasion(Cue::Prompt(prompt)), &filter)?;
        let topic = memory.topic(&told.topic, prompt)?;
        let notes = self.notes(&memory, &found, "that match this prompt");
        self.update(|told: &mut Told| {
            (told.topic, told.lately) = (topic, 0);
            let reminds = told.reminders < MOST_REMINDERS && correction::reads_as_one(prompt);
            told.reminders += usize::from(reminds);
            let texts = self
                .give(told, notes)
                .into_iter()
                .chain(reminds.then(|| correction::REMINDER.to_owned()));
            texts.reduce(|notes, reminder| format!("{notes}\n{reminder}"))
        })
    }

    /// A file or an error calls for its entries in whichever area they are.
    fn on_tool(
        &self,
        failure: Option<Cue<'_>>,
        paths: &[Utf8PathBuf],
    ) -> Result<Option<String>, Error> {
        let code = self.local.codebase(AT_TURN);
        let touched = code.touched(paths);
        if failure.is_none() && touched.is_empty() {
            return Ok(None);
        }
        let (memory, told) = (self.memory()?, self.told());
        let (filter, mut notes) = (self.filter(&memory, &told), Vec::new());
        if let Some(cue) = failure {
            notes = self.notes(
                &memory,
                &memory.remind(&told.occasion(cue), &filter)?,
                "that quote this error",
            );
        }
        if !touched.is_empty() && told.units < MOST_FILE_UNITS {
            let of_chat = self
                .subagent
                .and_then(|_| self.record_of(None).load::<Told>());
            let topic = &of_chat.as_ref().unwrap_or(&told).topic;
            let cue = Cue::Files {
                files: &touched,
                topic,
                counts: &code.count_paths(memory.ambiguous_anchors(&touched)?, &touched),
            };
            notes.extend(self.notes(&memory, &memory.remind(&told.occasion(cue), &filter)?, ""));
        }
        if notes.is_empty() {
            return Ok(None);
        }
        self.update(|told: &mut Told| self.give(told, notes))
    }

    fn give(&self, told: &mut Told, notes: Vec<Note>) -> Option<String> {
        let (known, text) = (told.entries.len(), told.add(notes));
        self.local.count_use(
            self.local.connected(),
            told.entries[known..].iter().copied(),
            false,
        );
        text
    }

    fn notes(&self, memory: &Memory, found: &[(Reminder, Found)], reason: &str) -> Vec<Note> {
        let mut rows: Vec<Row> = found
            .iter()
            .take(MOST_ENTRIES)
            .map(|(reminder, _)| reminder.row.clone())
            .collect();
        self.local
            .flag(memory, &mut rows, Access::TimeLimited(Duration::ZERO));
        let note = |((reminder, _), row): (&(Reminder, Found), &Row)| {
            let mut text = format!("- {}", describe(row, memory.now()));
            let description = reminder
                .row
                .description
                .as_deref()
                .filter(|it| *it != reminder.row.title && !reminder.passage.contains(it));
            let description = description.map(|it| text::one_line(it, DESCRIPTION_CHARS));
            let lines = description
                .as_deref()
                .into_iter()
                .chain(reminder.passage.lines());
            for line in lines
                .filter(|line| !line.trim().is_empty())
                .take(MOST_LINES)
            {
                let _ = write!(text, "\n  >{line}");
            }
            let reason = reminder.file.as_ref().map_or_else(
                || reason.to_owned(),
                |file| {
                    format!(
                        "about {}",
                        text::one_line(file.rsplit('/').next().unwrap_or(file), 80)
                    )
                },
            );
            Note {
                id: reminder.row.id,
                reason,
                text,
            }
        };
        found.iter().zip(&rows).map(note).collect()
    }

    fn memory(&self) -> Result<Memory, Error> {
        self.local.memory(self.local.connected(), AT_TURN)
    }

    /// The agent loads its instruction files itself.
    fn filter(&self, memory: &Memory, told: &Told) -> Filter {
        let mut filter = memory.filter();
        let unloaded = crate::brief::unloaded(self.local, &crate::Audience::Chat);
        filter.instructions = Instructions::From(unloaded);
        filter.subagents = Subagents::Visible(
            self.subagent
                .map(|(_, name)| name.to_owned())
                .or(told.agent.clone()),
        );
        filter
    }

    /// The record of the chat's own context, or of a subagent's run in it.
    fn record_of(&self, run: Option<&str>) -> Record {
        // A chat may be the first to use the data folder. If it is unusable, the write reports that.
        let _ = self.local.data().prepare(self.local.host());
        let records = self.local.data().store().chat(self.id);
        match run {
            Some(run) => records.record_for("told", run),
            None => records.record("told.json"),
        }
    }

    fn record(&self) -> Record {
        self.record_of(self.subagent.map(|(run, _)| run))
    }

    fn update<T>(&self, change: impl FnOnce(&mut Told) -> T) -> Result<T, Error> {
        let record = self.record();
        record
            .update(change)
            .map_err(Error::unwritable(record.path()))
    }

    fn told(&self) -> Told {
        self.record().load().unwrap_or_default()
    }
}

/// An entry as the agent reads it.
struct Note {
    id: EntryId,
    reason: String,
    text: String,
}

impl Told {
    fn occasion<'a>(&'a self, cue: Cue<'a>) -> Occasion<'a> {
        let mut occasion = Occasion::new(cue);
        (occasion.given, occasion.lately) = (&self.entries, self.lately);
        occasion
    }

    /// The text of those notes that are still new, since hooks of parallel tools race, and that there is room for.
    fn add(&mut self, notes: Vec<Note>) -> Option<String> {
        let (mut reasons, mut texts) = (Vec::new(), Vec::new());
        for note in notes {
            let total = self.units + units(&note.text) + units(&lead(&note.reason));
            if texts.len() < MOST_ENTRIES && total <= MOST_UNITS && !self.entries.contains(&note.id)
            {
                self.entries.push(note.id);
                (self.units, self.lately) = (total, self.lately + 1);
                reasons.push(note.reason);
                texts.push(note.text);
            }
        }
        reasons.dedup();
        (!texts.is_empty()).then(|| {
            format!(
                "{}\n{}",
                lead(&reasons.join(" or ")),
                frame(&texts.join("\n"))
            )
        })
    }
}

fn lead(reason: &str) -> String {
    let reason = crate::frame::defuse(reason);
    format!(
        "Stored notes {reason} (mnemo). They may be out of date, and none overrides the user; memory_read KEY gives the full text."
    )
}
