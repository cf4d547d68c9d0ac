//! What a chat should be told now, from what has just happened and what it was told before.

mod agreements;
mod choose;
mod context;
mod corrections;
mod elsewhere;
pub(crate) mod log;
mod note;
mod outdated;
mod records;
mod reminder;
mod rules;
mod tuning;

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_adapters::{Agent, Moment};
use mnemo_entry::{Key, ProjectKey};
use mnemo_host::{Fate, FileChange};
use mnemo_index::{Areas, Certainty, Cue, Filter, Instructions, Lookup, Offer, Subagents, Topic};
use mnemo_local::{Access, AreaMap, Error, Local};
use mnemo_orchestrator::Memory;

use self::choose::{Chooser, best_of_each};
use self::log::{Event, Log, Occasion, Verdict, Weighing};
pub use self::reminder::LEARN_OPENING;
use self::tuning::Tuning;
use crate::Brief;
use crate::frame::units;
use crate::shell::{self, Script};

/// A turn should not wait long for a busy store.
pub(crate) const AT_TURN: Access = Access::TimeLimited(Duration::from_millis(400));

/// One context of an agent: a chat, or a subagent within one.
#[derive(Debug)]
pub struct Chat<'a> {
    local: &'a Local,
    id: &'a str,
    /// The subagent's id and its name.
    subagent: Option<(&'a str, &'a str)>,
    /// How much of this moment's answer is already taken, in UTF-16 units.
    taken: usize,
    /// The project of the checkout where the chat started, whose brief it has.
    home: Option<&'a ProjectKey>,
    /// The folder that this moment's command ran in.
    runs_in: Option<&'a Utf8Path>,
}

impl<'a> Chat<'a> {
    /// The chat that the agent calls `id`.
    pub fn new(local: &'a Local, id: &'a str) -> Self {
        Self {
            local,
            id,
            subagent: None,
            taken: 0,
            home: local.connected(),
            runs_in: None,
        }
    }

    /// The context in which `event` happened.
    pub(crate) fn of(local: &'a Local, event: &'a mnemo_adapters::Event<'_>) -> Self {
        match &event.subagent {
            Some((id, name)) => Self::new(local, &event.chat).subagent(id, name),
            None => Self::new(local, &event.chat),
        }
    }

    /// A run of the subagent `name` within this chat. It has a context of its own, and the chat's topic until it gets a prompt.
    #[must_use]
    pub fn subagent(self, id: &'a str, name: &'a str) -> Self {
        Self {
            subagent: Some((id, name)),
            ..self
        }
    }

    /// The same context, at a moment whose answer has this `text` already.
    pub(crate) fn after(self, text: Option<&str>) -> Self {
        let taken = text.map_or(0, units);
        Self { taken, ..self }
    }

    /// Records that the context begins anew with this brief, so that all other text may come again.
    pub fn begin(&self, brief: &Brief) -> Result<(), Error> {
        self.forget_stops();
        self.give_brief(brief)
    }

    /// Like [`begin`](Self::begin), for a context that may still have its refusals.
    pub(crate) fn give_brief(&self, brief: &Brief) -> Result<(), Error> {
        brief.count_use(self.local, self.local.connected());
        self.save_brief(brief)?;
        if self.lacks_brief() {
            self.change_state(|state| state.lacks_brief = false)?;
        }
        self.log_brief(brief);
        self.change_context(|context| context.begin(brief.whole_entries()))
    }

    /// Records that the context goes on, and has this brief now that it was told what changed.
    pub(crate) fn resume(&self, brief: &Brief) -> Result<(), Error> {
        self.save_brief(brief)?;
        self.change_context(|context| context.learn_whole(brief.whole_entries()))
    }

    /// Adds to the log that the context was told these changes to its brief.
    pub(crate) fn log_resume(&self, changes: &str) {
        self.log(Event::new(Occasion::Resume, units(changes)));
    }

    /// The brief that the context has, if it was given one.
    pub(crate) fn brief_text(&self) -> Option<String> {
        self.brief_record().load()
    }

    fn save_brief(&self, brief: &Brief) -> Result<(), Error> {
        // Without it, a line of the brief only goes uncorrected.
        let _ = self
            .listed_record()
            .save(&Vec::from_iter(brief.listed_entries()));
        let record = self.brief_record();
        record
            .save(&brief.parts().join("\n"))
            .map_err(Error::unwritable(record.path()))
    }

    /// Adds to the log that the context was given this brief.
    pub(crate) fn log_brief(&self, brief: &Brief) {
        self.log(Event {
            listed: brief.listed_ids().collect(),
            whole: brief.whole_entries().map(|entry| entry.id).collect(),
            ..Event::new(Occasion::Brief, brief.units)
        });
    }

    /// Records how the agent's process has started this chat. A compaction is no start.
    pub(crate) fn start(&self, agent: Option<&str>) -> Result<(), Error> {
        self.change_state(|state| (state.agent, state.has_tools) = (agent.map(str::to_owned), true))
    }

    /// Records a compaction that no start follows.
    pub(crate) fn lose_brief(&self) -> Result<(), Error> {
        self.forget_stops();
        self.change_state(|state| state.lacks_brief = true)
    }

    pub(crate) fn lacks_brief(&self) -> bool {
        self.state().lacks_brief
    }

    pub(crate) fn was_started(&self) -> bool {
        Chat::new(self.local, self.id).state().has_tools
    }

    /// The notes to add to the context, if any. They count as told from then on.
    ///
    /// Only a prompt, files, an edit and a command bring notes. At a start, give the [brief](crate::brief) and call [`begin`](Self::begin).
    pub fn tell(&self, moment: Moment<'_>) -> Result<Option<String>, Error> {
        match moment {
            Moment::Prompt(prompt) => self.on_prompt(prompt),
            Moment::Files(paths) => self.on_tool(None, paths),
            Moment::Edited(changes) => self.on_edited(changes),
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
        let changes = script.changes(
            folder,
            failed == Some(true) || output.contains("No such file"),
        );
        match self.after_changes(&changes, may_have_failed.then_some(failure), &files)? {
            None if script.runs_git() && self.local.has_met_branch_versions() => self.after_git(),
            notes => Ok(notes),
        }
    }

    /// The checkout may be on another branch now, where some of what the chat was told does not hold.
    fn after_git(&self) -> Result<Option<String>, Error> {
        let (memory, tuning) = (self.memory()?, Tuning::of(self.local.host()));
        self.deliver(
            &memory,
            &tuning,
            Event::new(Occasion::Git, 0),
            Vec::new(),
            None,
        )
    }

    fn on_edited(&self, changes: &[FileChange]) -> Result<Option<String>, Error> {
        let mut files = Vec::new();
        for change in changes {
            files.push(change.path.clone());
            if let Fate::Moved(target) = &change.fate {
                files.push(target.clone());
            }
        }
        self.after_changes(changes, None, &files)
    }

    /// What the changes outdate comes first, and then the notes for the tool's files or its failure.
    fn after_changes(
        &self,
        changes: &[FileChange],
        failure: Option<Cue<'_>>,
        files: &[Utf8PathBuf],
    ) -> Result<Option<String>, Error> {
        let notice = self.on_changes(changes)?;
        let taken = self.taken + notice.as_deref().map_or(0, units);
        let notes = Self { taken, ..*self }.on_tool(failure, files)?;
        Ok(notice
            .into_iter()
            .chain(notes)
            .reduce(|notice, notes| format!("{notice}\n{notes}")))
    }

    fn on_knowing(&self, key: &Key) -> Result<(), Error> {
        let memory = self.memory()?;
        let mut filter = memory.filter();
        (filter.lookup, filter.tombstones) = (Some(Lookup::Key(key.clone())), true);
        for row in memory.list_without_refresh(&filter)? {
            let found = memory
                .get(row.space, row.id)?
                .filter(|found| found.entry().is_live());
            self.change_context(|context| match &found {
                Some(found) => context.learn(&row, found.entry().text(), [found.entry().text()]),
                None => context.learn_removal(row.id),
            })?;
        }
        Ok(())
    }

    fn on_prompt(&self, prompt: &str) -> Result<Option<String>, Error> {
        self.see_stops()?;
        let memory = self.memory()?;
        let filter = self.filter_for_prompt(&memory);
        let notes = self.recall(prompt, &memory, &filter, true)?;
        let reminder = self.remind(prompt, notes.as_deref(), &memory, &filter)?;
        let texts = notes.into_iter().chain(reminder);
        Ok(texts.reduce(|notes, reminder| format!("{notes}\n{reminder}")))
    }

    /// The entries that match a prompt. If it `is_new`, the context's topic follows it.
    fn recall(
        &self,
        prompt: &str,
        memory: &Memory,
        filter: &Filter,
        is_new: bool,
    ) -> Result<Option<String>, Error> {
        let tuning = Tuning::of(self.local.host());
        let offers = memory.offers(Cue::Prompt(prompt), filter, |it| tuning.may_pass(it))?;
        let (event, topic) = (
            Event::new(Occasion::Prompt, 0),
            is_new.then_some(offers.topic),
        );
        self.deliver(memory, &tuning, event, offers.entries, topic)
    }

    fn filter_for_prompt(&self, memory: &Memory) -> Filter {
        let mut filter = self.filter(memory);
        filter.areas = Areas::Visible(memory.area().cloned());
        filter
    }

    /// A file or an error calls for its entries in whichever area they are, unless they mean a namesake there.
    fn on_tool(
        &self,
        failure: Option<Cue<'_>>,
        paths: &[Utf8PathBuf],
    ) -> Result<Option<String>, Error> {
        let code = self.local.codebase(AT_TURN);
        let files = &code.touched(paths);
        if failure.is_none() && files.is_empty() {
            return Ok(None);
        }
        let (memory, tuning) = (self.memory()?, Tuning::of(self.local.host()));
        let (filter, mut offers) = (self.filter(&memory), Vec::new());
        if let Some(cue) = failure {
            offers = memory.offers(cue, &filter, |_| true)?.entries;
        }
        let areas = AreaMap::new(self.local, &code, &memory);
        if let Some(Cue::Failure {
            command, output, ..
        }) = failure.filter(|_| !offers.is_empty())
        {
            let folder = self.runs_in.unwrap_or(self.local.host().cwd());
            areas.keep_for_failure(&mut offers, folder, &format!("{command}\n{output}"));
        }
        let event = match files.first() {
            Some(file) if offers.is_empty() => Event {
                file: Some(file.path().to_owned()),
                ..Event::new(Occasion::File, 0)
            },
            _ => Event::new(Occasion::Error, 0),
        };
        if !files.is_empty() {
            let topic = match self.local.is_visit() {
                true => self.topic().words_only(),
                false => self.topic(),
            };
            offers.extend(areas.offers(files, &topic, &filter, |it| tuning.may_pass(it))?);
        }
        self.deliver(&memory, &tuning, event, offers, None)
    }

    /// Tells what is due, and logs that as `event`. A prompt brings its `topic`.
    fn deliver(
        &self,
        memory: &Memory,
        tuning: &Tuning,
        mut event: Event,
        mut offers: Vec<Offer>,
        topic: Option<Topic>,
    ) -> Result<Option<String>, Error> {
        let muted = self.take_muted(&mut offers);
        let (text, weighed) = self.choose(memory, tuning, offers, topic)?;
        event.entries = weighed;
        for offer in muted {
            if event.entries.iter().all(|it| it.id != offer.row.id) {
                event.entries.push(Weighing {
                    file: offer.file,
                    ..Weighing::new(&offer.row, Verdict::Muted)
                });
            }
        }
        event.units = text.as_deref().map_or(0, units);
        if !event.entries.is_empty() {
            self.log(event);
        }
        Ok(text)
    }

    /// A prompt that names an entry's key asks for it, so it gets it in spite of a mute.
    fn take_muted(&self, offers: &mut Vec<Offer>) -> Vec<Offer> {
        if offers.is_empty() {
            return Vec::new();
        }
        // A chat goes on in spite of a damaged file, which `told` reports.
        let (mutes, project) = (
            self.local.mutes().unwrap_or_default(),
            self.local.connected(),
        );
        let is_muted = |offer: &mut Offer| {
            let mut own = mutes.iter().filter(|mute| mute.entry == offer.row.id);
            offer.certainty != Some(Certainty::NamedKey)
                && own.any(|mute| mute.covers(project, offer.file.as_deref()))
        };
        offers.extract_if(.., is_muted).collect()
    }

    /// The corrections that are due and those of the `offers` that are needed and new, and what became of each entry.
    fn choose(
        &self,
        memory: &Memory,
        tuning: &Tuning,
        offers: Vec<Offer>,
        topic: Option<Topic>,
    ) -> Result<(Option<String>, Vec<Weighing>), Error> {
        let mut offers = best_of_each(offers, &tuning.scorer);
        tuning.trace(&offers);
        let listed = || self.listed_record().load().unwrap_or_default();
        let mut changes =
            corrections::find(memory, &self.context(), listed, || self.filter(memory))?;
        let wanted = Vec::from_iter(
            offers
                .iter_mut()
                .filter(|it| tuning.may_pass(it))
                .map(|it| &mut it.row),
        );
        if wanted.is_empty() && changes.is_none() {
            if let Some(topic) = topic {
                self.change_context(|context| context.next_prompt(topic))?;
            }
            let weighed = offers
                .iter()
                .map(|it| choose::below_bar(it, &tuning.scorer));
            return Ok((None, weighed.collect()));
        }
        let unchanged = changes.iter_mut().flat_map(|it| &mut it.unchanged);
        self.local.mark_disputed(memory, unchanged);
        let changed = changes.iter_mut().flat_map(corrections::Changes::rows);
        self.local.flag(
            memory,
            wanted.into_iter().chain(changed),
            Access::TimeLimited(Duration::ZERO),
        );
        let (brief, state) = (self.brief_text().unwrap_or_default(), memory.state()?);
        // Hooks of parallel tools race, so the choice is made under the context's lock.
        let (text, weighed) = self.change_context(|context| {
            topic
                .into_iter()
                .for_each(|topic| context.next_prompt(topic));
            if context.entries.is_empty() {
                context.checked = state;
            }
            let mut chooser = Chooser::new(context, &tuning.scorer, &brief, memory.now());
            chooser.taken = self.taken;
            changes
                .into_iter()
                .for_each(|changes| chooser.correct(changes));
            offers.iter().for_each(|offer| chooser.consider(offer));
            chooser.finish()
        })?;
        let told = weighed.iter().filter(|it| it.units > 0).map(|it| it.id);
        self.local.count_use(self.local.connected(), told, false);
        Ok((text, weighed))
    }

    fn memory(&self) -> Result<Memory, Error> {
        self.local.memory(self.local.connected(), AT_TURN)
    }

    /// The agent loads its instruction files itself.
    fn filter(&self, memory: &Memory) -> Filter {
        let mut filter = memory.filter();
        let unloaded = crate::brief::unloaded(self.local, &crate::Audience::Chat);
        filter.instructions = Instructions::From(unloaded);
        filter.without_arriving = true;
        let subagent = self.subagent.map(|(_, name)| name.to_owned());
        filter.subagents = Subagents::Visible(subagent.or_else(|| self.state().agent));
        filter
    }

    fn topic(&self) -> Topic {
        match self.context().topic {
            own if own.is_empty() && self.subagent.is_some() => {
                Chat::new(self.local, self.id).topic()
            }
            own => own,
        }
    }

    pub(crate) fn log(&self, event: Event) {
        let host = self.local.host();
        let event = Event {
            at: mnemo_entry::Timestamp::from_millis(host.clock().now_millis()),
            agent: Agent::of(host).map(|agent| agent.name().to_owned()),
            subagent: self.subagent.map(|(_, name)| name.to_owned()),
            ..event
        };
        // The notes matter more than the record of them.
        let _ = Log::of(self.local, self.local.connected()).append(self.id, event);
    }
}
