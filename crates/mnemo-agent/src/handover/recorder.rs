//! Follows one chat through its hooks: keeps its hand-over, and gives it another chat's.
//!
//! A chat matters more than its record, so a write that fails is passed over.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_adapters::{Agent, Event, Moment};
use mnemo_code::{Rests, WriteText};
use mnemo_entry::text::one_line;
use mnemo_entry::{EntryId, Evidence};
use mnemo_host::fs::resolve_existing;
use mnemo_host::{Fate, FileChange};
use mnemo_local::Local;

use super::draft::{Draft, MESSAGE_CHARS, Source, subject_of_files};
use super::failure::Ending;
use super::prompt::{GoingOn, Prompt, subject_of};
use super::record::Handover;
use super::shelf::{Handovers, Stored, whole};
use super::text::{screened, shortened};
use crate::Chat;
use crate::chat::log::{self, Occasion};
use crate::frame::units;
use crate::shell::Script;

const ID_CHARS: usize = 8;
/// Commands after which the work is on a branch of another name.
const BRANCHING: [&str; 4] = ["checkout -b", "switch -c", "switch --create", "branch -m"];

pub(crate) struct Recorder<'a> {
    local: &'a Local,
    event: &'a Event<'a>,
    agent: Agent,
    handovers: Handovers<'a>,
    /// The hash of the chat's id. A subagent's work counts as its chat's.
    chat: String,
    is_subagent: bool,
}

impl<'a> Recorder<'a> {
    /// `None` if nothing is recorded.
    pub(crate) fn of(local: &'a Local, event: &'a Event<'a>, agent: Agent) -> Option<Self> {
        let id = event.parent.as_ref().unwrap_or(&event.chat);
        Some(Self {
            local,
            event,
            agent,
            handovers: Handovers::for_chats(local).filter(|_| !id.is_empty())?,
            chat: EntryId::derived(&[id.as_bytes()]).to_string(),
            is_subagent: event.subagent.is_some() || event.parent.is_some(),
        })
    }

    /// Records the moment. A prompt may be answered with a whole hand-over.
    pub(crate) fn follow(&self) -> Option<String> {
        match self.event.moment {
            Moment::Prompt(text) if !self.is_subagent => return self.on_prompt(&screened(text)),
            Moment::Stop { after_hook } if !self.is_subagent => self.on_stop(after_hook),
            Moment::Edited(changes) => self.on_edited(changes),
            Moment::Command {
                line,
                output,
                failed,
                ..
            } => self.on_command(line, output, failed),
            _ => {}
        }
        None
    }

    /// The line for the brief of a chat that is new.
    pub(crate) fn line(&self) -> Option<String> {
        let draft = self.draft();
        if self.is_subagent || draft.has_stopped || draft.has_work() {
            return None;
        }
        let line = self.handovers.line(Some(&self.chat))?;
        self.log(Occasion::HandoverLine, &line);
        Some(line)
    }

    fn on_prompt(&self, text: &str) -> Option<String> {
        let prompt = Prompt::read(text);
        let wanted = self.wanted(&prompt, &self.draft());
        self.change(|draft| {
            let is_continued = prompt.going_on().is_some() && !draft.has_work();
            match &wanted {
                Some(earlier) if is_continued => draft.inherit(earlier),
                _ => draft.hear(text, &prompt),
            }
            let earlier = wanted.as_ref()?;
            draft.source = Some(Source {
                id: earlier.id.clone(),
                at: earlier.at,
                is_continued,
            });
            if draft.told.contains(&earlier.id) {
                return None;
            }
            draft.told.push(earlier.id.clone());
            Some(earlier.for_chat())
        })?
        .inspect(|text| self.log(Occasion::Handover, text))
    }

    /// The hand-over that the prompt is on, or else the latest if it asks to go on.
    fn wanted(&self, prompt: &Prompt, draft: &Draft) -> Option<Handover> {
        if draft.has_work() && !draft.is_another_task(prompt) {
            return None;
        }
        let takes_any = match prompt.going_on() {
            Some(GoingOn::FromEarlier) => !draft.has_work(),
            Some(GoingOn::Bare) => draft.task.is_empty() && !draft.has_work(),
            _ => false,
        };
        let others = self
            .handovers
            .on_branch()
            .into_iter()
            .filter(|it| it.chat != self.chat);
        let mut fitting = Vec::from_iter(others.filter_map(|stored| {
            let Handover {
                task,
                files,
                last_message,
                ..
            } = &stored.handover;
            let said = subject_of(last_message);
            let closeness = prompt.closeness(&subject_of(task), &subject_of_files(files), &said);
            Some((closeness.or(takes_any.then_some(0))?, stored))
        }));
        fitting.sort_by_key(|(closeness, _)| std::cmp::Reverse(*closeness));
        let mut fitting = fitting.into_iter();
        fitting
            .find_map(|(_, it)| self.handovers.unmerged(it))
            .map(whole)
    }

    fn on_edited(&self, changes: &[FileChange]) {
        let files = self.files_of(changes);
        if !files.is_empty() {
            self.change(|draft| draft.edited(files));
        }
    }

    fn on_command(&self, line: &str, output: &str, failed: Option<bool>) {
        let script = Script::parse(line);
        if failed != Some(true) {
            let mut changes = script.changes(self.folder(), false);
            changes.extend(script.writes(self.folder()));
            // `rm -f` of what may never have been there, such as a folder of build output, is no edit.
            changes.retain(|it| it.fate != Fate::Unknown || it.path.is_file());
            self.on_edited(&changes);
            if line.contains("git") && BRANCHING.iter().any(|it| line.contains(it)) {
                self.change(|draft| draft.has_branched = true);
            }
        }
        match Ending::of(&script, line, output, failed) {
            // Most commands pass and mend nothing, and those cost no write.
            Some(Ending::Passed) if self.draft().failures.is_empty() => {}
            Some(ending) => _ = self.change(|draft| draft.ran(line, ending)),
            None => {}
        }
    }

    fn on_stop(&self, after_hook: bool) {
        let log = self.event.transcript.as_deref();
        let commands = log
            .map(|log| self.agent.logged_commands(log))
            .unwrap_or_default();
        let message = screened(self.event.last_message.as_deref().unwrap_or_default());
        let stopped = self.change(|draft| {
            for it in &commands {
                let ending = Ending::of(
                    &Script::parse(&it.line),
                    &it.line,
                    &it.output,
                    Some(it.failed),
                );
                ending
                    .into_iter()
                    .for_each(|ending| draft.ran(&it.line, ending));
            }
            // A turn that a hook forced, or one on another subject, says nothing of where the task stands.
            let is_aside = !draft.has_news && (after_hook || draft.next_task.is_some());
            let stopped = (!is_aside).then(|| self.stop(draft, &message)).flatten();
            (draft.has_news, draft.has_branched, draft.has_stopped) = (false, false, true);
            stopped
        });
        // Git runs after the lock is released, and after the hand-over is safe.
        if let Some((mut stored, true)) = stopped.flatten()
            && let Some(evidence) = self.evidence(&stored.handover.files)
        {
            stored.evidence = Some(evidence);
            stored.unmerged_at = self.handovers.branches.default_tip();
            let _ = self
                .handovers
                .files
                .handover(&stored.handover.id)
                .save(&stored);
        }
    }

    /// Saves the chat's hand-over if it is to have one, and says whether it has new work.
    fn stop(&self, draft: &mut Draft, message: &str) -> Option<(Stored, bool)> {
        draft.last_message = shortened(message, MESSAGE_CHARS);
        let files = &self.handovers.files;
        let earlier = draft
            .saved
            .as_ref()
            .and_then(|id| files.handover(id).load::<Stored>());
        let branch = self.handovers.branches.current();
        let is_news = draft.has_news || (draft.has_branched && earlier.is_some());
        // Talk alone neither brings back one that was forgotten, nor takes one to another branch.
        let is_here = |it: &Stored| it.handover.branch == branch;
        if !is_news && !earlier.as_ref().is_some_and(is_here) {
            return None;
        }
        let replaced = self.take_source(draft);
        let is_empty = draft.files.is_empty() && draft.failures.is_empty();
        if is_empty && earlier.is_none() && replaced.is_none() {
            return None;
        }
        let id =
            EntryId::derived(&[self.chat.as_bytes(), format!("{branch:?}").as_bytes()]).to_string();
        let id = String::from_iter(id.chars().take(ID_CHARS));
        let stored = Stored {
            evidence: earlier.filter(is_here).and_then(|it| it.evidence),
            handover: Handover {
                id: id.clone(),
                agent: self.agent.name().to_owned(),
                at: self.handovers.now(),
                branch,
                task: draft.task.clone(),
                last_message: draft.last_message.clone(),
                files: draft.files.clone(),
                failure: draft.failures.last().cloned(),
            },
            chat: self.chat.clone(),
            log: self
                .event
                .transcript
                .clone()
                .filter(|_| self.agent.logs_message_late()),
            unmerged_at: None,
        };
        files.handover(&id).save(&stored).ok()?;
        let moved = draft.saved.replace(id.clone()).filter(|old| *old != id);
        for old in moved.into_iter().chain(replaced) {
            files.handover(&old).remove();
        }
        Some((stored, is_news))
    }

    /// The id of the hand-over that this chat has continued: because the user said so, or by work on the same files.
    fn take_source(&self, draft: &mut Draft) -> Option<String> {
        let source = draft.source.as_ref()?;
        let Stored { handover, .. } = self.handovers.files.handover(&source.id).load()?;
        let shares_a_file = handover.files.iter().any(|it| draft.files.contains(it));
        if handover.at != source.at || !(source.is_continued || shares_a_file) {
            return None;
        }
        if !source.is_continued {
            let own = std::mem::replace(&mut draft.files, handover.files);
            draft.files.retain(|file| !own.contains(file));
            draft.files.extend(own);
            draft.task = handover.task;
        }
        draft.source.take().map(|source| source.id)
    }

    /// What will show that this feature branch is merged. The default branch has no such end.
    fn evidence(&self, files: &[String]) -> Option<Evidence> {
        let branches = &self.handovers.branches;
        if !branches.is_on_feature_branch() {
            return None;
        }
        let mut own = files.to_vec();
        own.retain(|file| Utf8Path::new(file).is_relative());
        // Work in another repository alone does not end with this branch.
        if own.is_empty() && !files.is_empty() {
            return None;
        }
        let write = WriteText {
            paths: &own,
            ..WriteText::default()
        };
        branches.evidence_for(&write, Rests::Always).ok()?
    }

    /// The changed files that are in the checkout, from its top, and the whole paths of those in another connected one.
    fn files_of(&self, changes: &[FileChange]) -> Vec<String> {
        let relative = |change: &FileChange| {
            let path: Utf8PathBuf = self.folder().join(match &change.fate {
                Fate::Moved(target) => target,
                _ => &change.path,
            });
            let path = resolve_existing(&path);
            let top = self.local.checkout().worktree_top();
            let name = match path.strip_prefix(top) {
                Ok(below) => Vec::from_iter(below.iter()).join("/"),
                Err(_) => {
                    self.local.visit(&self.event.chat, &path)?.connected()?;
                    path.to_string()
                }
            };
            (!Utf8Path::new(&name).iter().any(|part| part == ".git"))
                .then(|| one_line(&screened(&name), 300))
        };
        let names = changes.iter().filter_map(relative);
        names.filter(|name| !name.is_empty()).collect()
    }

    fn folder(&self) -> &Utf8Path {
        self.event.cwd.as_deref().unwrap_or(self.local.host().cwd())
    }

    fn draft(&self) -> Draft {
        self.handovers
            .files
            .draft(&self.chat)
            .load()
            .unwrap_or_default()
    }

    fn change<T>(&self, change: impl FnOnce(&mut Draft) -> T) -> Option<T> {
        self.local.data().prepare(self.local.host()).ok()?;
        self.handovers.files.draft(&self.chat).update(change).ok()
    }

    fn log(&self, occasion: Occasion, text: &str) {
        Chat::new(self.local, &self.event.chat).log(log::Event::new(occasion, units(text)));
    }
}
