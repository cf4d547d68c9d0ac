//! What the hooks have seen so far of one chat's task.

use std::collections::BTreeSet;

use mnemo_entry::Timestamp;
use serde::{Deserialize, Serialize};

use super::failure::{Ending, Failure};
use super::prompt::{Prompt, subject_of};
use super::record::Handover;
use super::text::shortened;

const TASK_CHARS: usize = 1200;
pub(super) const MESSAGE_CHARS: usize = 2400;
const MOST_FILES: usize = 100;
const MOST_FAILURES: usize = 5;

/// All texts that it is given must be screened.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Draft {
    pub(super) task: String,
    /// A prompt that looks like another task. It takes over once work on it begins.
    pub(super) next_task: Option<String>,
    pub(super) last_message: String,
    pub(super) files: Vec<String>,
    /// The commands that still fail, the latest last.
    pub(super) failures: Vec<Failure>,
    /// Whether there has been work since the last stop.
    pub(super) has_news: bool,
    /// Whether a command has made or renamed a branch since then, which takes the work along.
    pub(super) has_branched: bool,
    pub(super) has_stopped: bool,
    /// The id of the hand-over that the chat has left for this task.
    pub(super) saved: Option<String>,
    /// The ids of the hand-overs that it was told whole.
    pub(super) told: Vec<String>,
    /// The last of those.
    pub(super) source: Option<Source>,
}

/// A hand-over that a chat may come to replace.
#[derive(Serialize, Deserialize)]
pub(super) struct Source {
    pub(super) id: String,
    /// If its own chat stops again, that one is still at work.
    pub(super) at: Timestamp,
    /// Whether the user asked to go on with it.
    pub(super) is_continued: bool,
}

impl Draft {
    pub(super) fn has_work(&self) -> bool {
        self.has_news || self.saved.is_some() || !self.files.is_empty() || !self.failures.is_empty()
    }

    pub(super) fn hear(&mut self, text: &str, prompt: &Prompt) {
        if !prompt.names_a_task() {
            return;
        }
        let text = shortened(text, TASK_CHARS);
        let follows_question = !self.has_work() && Prompt::read(&self.task).is_question();
        if self.task.is_empty() {
            self.task = text;
        } else if follows_question && !prompt.subject.is_empty() {
            // "Why does the upload fail?" and then "Fix it in the uploader" make one task.
            self.task = match prompt.is_apart_from(&subject_of(&self.task)) {
                true => text,
                false => shortened(&format!("{}\n\n{text}", self.task), TASK_CHARS),
            };
        } else if self.is_another_task(prompt) {
            self.next_task = Some(text);
        } else if !prompt.subject.is_disjoint(&subject_of(&self.task)) {
            self.next_task = None;
        }
    }

    pub(super) fn is_another_task(&self, prompt: &Prompt) -> bool {
        let mut known = subject_of_files(&self.files);
        known.extend(subject_of(&self.task));
        // A long message shares a word with almost any prompt.
        let is_answer =
            || 2 * prompt.subject.intersection(&self.last_heard()).count() >= prompt.subject.len();
        prompt.leaves_the_task() || (prompt.is_apart_from(&known) && !is_answer())
    }

    /// Takes over the task of a hand-over that the user asked to go on with.
    pub(super) fn inherit(&mut self, earlier: &Handover) {
        self.task.clone_from(&earlier.task);
        self.files.clone_from(&earlier.files);
        self.last_message.clone_from(&earlier.last_message);
        self.failures = Vec::from_iter(earlier.failure.clone());
        self.next_task = None;
    }

    pub(super) fn edited(&mut self, files: Vec<String>) {
        if files.is_empty() {
            return;
        }
        self.begin_work(files.iter().all(|file| !self.files.contains(file)));
        self.next_task = None;
        for file in files {
            self.files.retain(|known| *known != file);
            self.files.push(file);
        }
        self.files
            .drain(..self.files.len().saturating_sub(MOST_FILES));
    }

    pub(super) fn ran(&mut self, line: &str, ending: Ending) {
        let before = self.failures.len();
        self.failures
            .retain(|failure| !failure.is_repeated_by(line));
        self.has_news |= self.failures.len() < before;
        if let Ending::Failed(failure) = ending {
            self.begin_work(!self.has_work());
            self.failures.push(failure);
            self.failures
                .drain(..self.failures.len().saturating_sub(MOST_FAILURES));
        }
    }

    /// Words alone mislead, so another task begins only with work that `is_elsewhere`, or if the user said so.
    fn begin_work(&mut self, is_elsewhere: bool) {
        let begins = |next: &mut String| is_elsewhere || Prompt::read(next).leaves_the_task();
        if let Some(task) = self.next_task.take_if(begins) {
            *self = Self {
                task,
                has_stopped: self.has_stopped,
                told: std::mem::take(&mut self.told),
                source: self.source.take().filter(|source| !source.is_continued),
                ..Self::default()
            };
        }
        self.has_news = true;
    }

    /// The subject of the errors, and of what the agent last said or asked.
    fn last_heard(&self) -> BTreeSet<String> {
        let errors = self.failures.iter().map(|failure| &failure.error);
        errors
            .chain([&self.last_message])
            .flat_map(|text| subject_of(text))
            .collect()
    }
}

/// Folders and endings are left out, since unrelated files share them.
pub(super) fn subject_of_files(files: &[String]) -> BTreeSet<String> {
    let stems = files
        .iter()
        .filter_map(|file| camino::Utf8Path::new(file).file_stem());
    stems.flat_map(subject_of).collect()
}
