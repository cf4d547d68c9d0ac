//! What the editor holds, and what one browser's forms have saved.
//!
//! Going back after a save shows the form again: either the page as it was left, or a fresh copy from the same
//! address with the typed text put back. Either way, its next save builds on what it saved last.

use mnemo_entry::{Entry, EntryId, EntryType};
use mnemo_orchestrator::Edit;
use mnemo_wiki::Receipt;

use super::problem::Problem;
use super::request::{self, Request};

const MOST_SAVES: usize = 50;
const MOST_SAVED_BYTES: usize = 4 << 20;

/// What the form holds.
#[derive(Debug, Clone, Default)]
pub(super) struct Draft {
    pub(super) title: String,
    pub(super) description: String,
    pub(super) entry_type: Option<EntryType>,
    pub(super) body: String,
    /// One pattern a line. A form without the field leaves them as they are.
    pub(super) commands: Option<String>,
    /// Who reads a new entry.
    pub(super) scope: Option<String>,
    /// The revision that the form was opened on; empty for a new entry.
    pub(super) revision: String,
    /// The id and the revision of the duplicate that is merged into the entry.
    pub(super) duplicate: Option<(String, String)>,
    /// The form's id in its address.
    pub(super) form: String,
    /// Tells apart the tabs that have the same address open.
    pub(super) copy: String,
    /// What stands about the lines of the text that look like secrets.
    pub(super) secrets: Secrets,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Secrets {
    #[default]
    NotAsked,
    /// A save was refused for one, so the form asks whether they are any.
    Asked,
    /// The viewer has said that this very text holds none.
    Allowed,
}

impl Draft {
    pub(super) fn of(entry: &Entry) -> Self {
        let mut draft = Self::default();
        draft.show(entry);
        draft
    }

    pub(super) fn typed(request: &Request) -> Result<Self, Problem> {
        let given = |name| request::field(request, name).map(|it| it.replace("\r\n", "\n"));
        let required = |name| {
            given(name).ok_or_else(|| Problem::new(400, format!("the form has no field `{name}`")))
        };
        let mut draft = Self {
            title: required("title")?,
            description: required("description")?,
            entry_type: given("type").and_then(|word| EntryType::parse(&word)),
            body: required("body")?,
            commands: given("commands"),
            scope: given("scope"),
            revision: required("revision")?,
            duplicate: given("duplicate").zip(given("seen")),
            form: given("form").unwrap_or_default(),
            copy: given("copy").unwrap_or_default(),
            secrets: Secrets::NotAsked,
        };
        if given("allow").is_some_and(|seen| seen == draft.body_stamp()) {
            draft.secrets = Secrets::Allowed;
        }
        Ok(draft)
    }

    /// Ties an answer to the text that it was given for, so that a secret typed afterwards is refused.
    pub(super) fn body_stamp(&self) -> String {
        blake3::hash(self.body.as_bytes()).to_string()
    }

    /// The lines of the text that look like secrets.
    pub(super) fn suspect_lines(&self) -> Vec<usize> {
        let found = mnemo_screen::suspects(&self.body).into_iter();
        let mut lines = Vec::from_iter(found.map(|it| it.line));
        lines.dedup();
        lines
    }

    pub(super) fn allowed_lines(&self) -> Vec<usize> {
        match self.secrets {
            Secrets::Allowed => self.suspect_lines(),
            Secrets::NotAsked | Secrets::Asked => Vec::new(),
        }
    }

    /// Prepares the form to be shown again with `problem`.
    pub(super) fn refused_for(&mut self, problem: &Problem) {
        if problem.is_secret {
            self.secrets = Secrets::Asked;
        }
    }

    /// Puts the words of `entry` into the fields.
    pub(super) fn show(&mut self, entry: &Entry) {
        self.title.clone_from(&entry.title);
        self.description = entry.description.clone().unwrap_or_default();
        self.entry_type = entry.entry_type;
        if self.secrets == Secrets::Allowed && entry.text() != self.body {
            self.secrets = Secrets::Asked;
        }
        entry.text().clone_into(&mut self.body);
        self.commands = Some(entry.commands().join("\n"));
    }

    /// `current` with the typed words, for comparing.
    pub(super) fn over(&self, current: &Entry) -> Entry {
        let mut entry = current.clone();
        (entry.title, entry.description) = (self.title.clone(), Some(self.description.clone()));
        (entry.entry_type, entry.body) =
            (self.entry_type.or(current.entry_type), self.body.clone());
        entry.keeping_reach(|entry| entry.provenance = None);
        if let Some(commands) = &self.commands {
            entry.set_commands(std::slice::from_ref(commands));
        }
        entry.normalise();
        entry
    }

    pub(super) fn as_edit(&self) -> Edit {
        let mut edit = Edit::default();
        (edit.title, edit.description) = (Some(self.title.clone()), Some(self.description.clone()));
        (edit.body, edit.entry_type) = (Some(self.body.clone()), self.entry_type);
        edit.commands = self.commands.clone().map(|typed| vec![typed]);
        edit.allowed_lines = self.allowed_lines();
        edit
    }
}

/// One save that succeeded.
#[derive(Debug, Clone)]
pub(super) struct Save {
    pub(super) draft: Draft,
    pub(super) entry: EntryId,
    pub(super) receipt: Option<Receipt>,
    /// The revision that the form was opened on, or that it made of a new entry.
    pub(super) base: String,
    /// The revision that holds just what the form shows. There is none once a save was merged with another change.
    pub(super) revision: Option<String>,
}

/// The latest saves, oldest first. They are kept in memory only.
#[derive(Debug, Default)]
pub(super) struct Saves(Vec<Save>);

impl Saves {
    pub(super) fn add(&mut self, save: Save) {
        self.0.push(save);
        let bytes = |all: &[Save]| all.iter().map(|it| it.draft.body.len()).sum::<usize>();
        while self.0.len() > MOST_SAVES || (self.0.len() > 1 && bytes(&self.0) > MOST_SAVED_BYTES) {
            self.0.remove(0);
        }
    }

    /// The last save from the address with this id.
    pub(super) fn last_of_form(&self, form: &str) -> Option<Save> {
        self.last(|draft| !form.is_empty() && draft.form == form)
    }

    /// The last save of the page that has sent `sent`.
    pub(super) fn before(&self, sent: &Draft) -> Option<Save> {
        self.last(|draft| !sent.copy.is_empty() && draft.copy == sent.copy)
    }

    /// After an undo, the form builds on what it had before that save.
    pub(super) fn forget(&mut self, undone: Receipt) {
        self.0.retain(|save| save.receipt != Some(undone));
    }

    fn last(&self, fits: impl Fn(&Draft) -> bool) -> Option<Save> {
        self.0.iter().rfind(|save| fits(&save.draft)).cloned()
    }
}
