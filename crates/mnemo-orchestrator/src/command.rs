//! Every change to entries as one value, and the one function that carries it out.

use mnemo_entry::Space;
use mnemo_host::Wording;
use mnemo_index::{LogFilter, Row};
use mnemo_wiki::{Action, Receipt};

use crate::add::{self, Placement};
use crate::review;
use crate::undo::Undo;
use crate::{
    Destination, Edit, Effect, Error, Memory, NewEntry, Remark, Selector, edit, relocate,
    supersede, undo,
};

/// A change to entries. Every front end builds one of these, so they cannot differ in the rules.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Command {
    /// Files a fact. In the project's wiki, `feedback` becomes a section of Working agreements.
    Add(NewEntry),
    /// Makes a page that sections can be appended to. Its body may be empty.
    CreatePage(NewEntry),
    /// Adds a section to a page, or to Working agreements. It is stored and undone on its own.
    /// It takes the page's type and layer, so a personal section is refused for a team page.
    AppendSection(Selector, NewEntry),
    /// Changes an entry.
    Edit(Selector, Edit),
    /// Deletes entries, and the sections of those that are pages. If one is not found, none is deleted.
    Delete(Vec<Selector>),
    /// Moves entries, and the sections of those that are pages. Into the other space goes the
    /// current text only, under a new id and key; the history stays behind.
    Move(Vec<Selector>, Destination),
    /// Makes briefs lead with these entries, or stop doing so.
    Pin(Vec<Selector>, bool),
    /// Approves other people's [proposals](Memory::proposals), and accepts imported instructions as fact.
    Review(Vec<Selector>),
    /// Turns proposals down, for this reason. To reject one's own is to withdraw it.
    Reject(Vec<Selector>, String),
    /// Puts a working agreement back as it was before the last piece of [news](Memory::news) on it.
    TakeBack(Selector),
    /// Keeps the first entry and retires the others, under one receipt. Links to them lead to the
    /// kept one from then on. If one of them cannot be retired, none is.
    Supersede(Selector, Vec<Selector>),
    /// Ends a conflict in favour of this version. The entry keeps its first key, and the other
    /// versions stay in the history.
    Resolve(Selector),
    /// Undoes one write, or all writes of a command. If any of the entries has changed since,
    /// nothing is undone: [`Error::Changed`] names the newer revision and its author.
    Undo(Receipt),
    /// Like `Undo`, but entries that have changed since are held back and the others undone.
    UndoUnchanged(Receipt),
    /// Like `Undo`, by a person who has read [what it gives the team](Memory::shared_by_undo), private matters too.
    UndoAndShare(Receipt),
}

/// What a [`Command`] did, and what its author should be told.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// What was written.
    pub effect: Effect,
    /// The entries that a name in the command fits too. It meant a nearer one, and left these alone.
    pub passed_over: Vec<Row>,
    /// Where a remote still keeps the text that was taken out. Only a session knows of remotes.
    pub history_note: Option<String>,
    /// What else its writer should know, such as why the team does not get the text yet.
    pub remarks: Vec<Remark>,
}

impl Outcome {
    /// Its remarks as sentences.
    pub fn worded_remarks(&self, wording: &Wording) -> Vec<String> {
        self.remarks
            .iter()
            .map(|remark| remark.worded(wording))
            .collect()
    }
}

impl Command {
    /// How it names the entries that it is about.
    pub fn selectors(&self) -> Vec<&Selector> {
        match self {
            Self::Add(new) | Self::CreatePage(new) => new.supersedes.iter().collect(),
            Self::Undo(_) | Self::UndoUnchanged(_) | Self::UndoAndShare(_) | Self::TakeBack(_) => {
                Vec::new()
            }
            Self::AppendSection(one, _) | Self::Edit(one, _) | Self::Resolve(one) => vec![one],
            Self::Delete(all)
            | Self::Move(all, _)
            | Self::Pin(all, _)
            | Self::Review(all)
            | Self::Reject(all, _) => all.iter().collect(),
            Self::Supersede(keep, others) => others.iter().chain([keep]).collect(),
        }
    }

    /// The entry that it adds.
    pub fn new_entry(&mut self) -> Option<&mut NewEntry> {
        match self {
            Self::Add(new) | Self::CreatePage(new) | Self::AppendSection(_, new) => Some(new),
            _ => None,
        }
    }

    /// Whether a text that it brings opens a private passage and does not close it.
    fn has_unclosed_private(&self) -> bool {
        let texts = match self {
            Self::Add(new) | Self::CreatePage(new) | Self::AppendSection(_, new) => {
                vec![Some(&new.title), new.description.as_ref(), Some(&new.body)]
            }
            Self::Edit(_, edit) => vec![
                edit.title.as_ref(),
                edit.description.as_ref(),
                edit.body.as_ref(),
            ],
            _ => Vec::new(),
        };
        texts.into_iter().flatten().any(|text| {
            mnemo_screen::remove_private(text).is_ok_and(|public| public.unclosed().is_some())
        })
    }

    /// The names that it goes by alone. With a revision or a quoted text, a name that has passed
    /// to another entry changes nothing.
    pub fn unconfirmed_names(&self) -> Vec<&str> {
        if matches!(self, Self::Edit(_, edit) if edit.revision.is_some() || edit.replace.is_some())
        {
            return Vec::new();
        }
        let selectors = self.selectors().into_iter();
        selectors
            .filter(|it| it.revision.is_none())
            .map(|it| it.text.as_str())
            .collect()
    }
}

impl Memory {
    /// Carries a command out. On a user's machine, call a session's `run`, which also starts the sync.
    pub fn run(&self, command: Command) -> Result<Outcome, Error> {
        let (mut passed_over, mut remarks) = (Vec::new(), Vec::new());
        for selector in command
            .selectors()
            .into_iter()
            .filter(|it| !it.is_working_agreements())
        {
            passed_over.extend(self.namesakes(selector)?);
        }
        let is_unclosed = command.has_unclosed_private();
        let effect = match command {
            Command::Add(new) => add::store(self, Placement::Fact, new, &mut remarks)?,
            Command::CreatePage(new) => add::store(self, Placement::Page, new, &mut remarks)?,
            Command::AppendSection(page, new) => {
                add::store(self, Placement::Section(&page), new, &mut remarks)?
            }
            Command::Edit(entry, change) => edit::edit(self, entry, change, &mut remarks)?,
            Command::Delete(entries) => edit::delete(self, &entries)?.into(),
            Command::Move(entries, to) => {
                relocate::move_to(self, &entries, &to, &mut remarks)?.into()
            }
            Command::Pin(entries, pinned) => {
                edit::mark(self, &entries, Action::Pin, |entry| entry.pinned = pinned)?.into()
            }
            Command::Review(entries) => review::answer(self, &entries, None)?.into(),
            Command::Reject(entries, reason) => {
                review::answer(self, &entries, Some(&reason))?.into()
            }
            Command::Supersede(keep, others) => {
                supersede::supersede(self, keep, &others, None)?.into()
            }
            Command::TakeBack(entry) => review::take_back(self, &entry)?.into(),
            Command::Resolve(entry) => supersede::resolve(self, entry)?.into(),
            Command::Undo(receipt) => undo::undo(self, receipt, Undo::Whole)?.into(),
            Command::UndoUnchanged(receipt) => undo::undo(self, receipt, Undo::Unchanged)?.into(),
            Command::UndoAndShare(receipt) => undo::undo(self, receipt, Undo::AndShare)?.into(),
        };
        passed_over.retain(|row| effect.written().iter().all(|written| written.id != row.id));
        let mut remarks: Vec<Remark> = remarks.into_iter().map(Remark::Other).collect();
        let entries = match &effect {
            Effect::AlreadyStored(entry) => std::slice::from_ref(&**entry),
            other => other.written(),
        };
        let is_unclosed = is_unclosed || entries.iter().any(|it| it.unclosed_private);
        remarks.extend(is_unclosed.then_some(Remark::UnclosedPrivate));
        let kept = entries
            .iter()
            .filter_map(|it| it.key.clone().zip(it.kept_personal));
        remarks.extend(kept.map(|(key, matter)| Remark::KeptPersonal(key, matter)));
        remarks.extend(
            entries
                .iter()
                .any(|it| it.proposed)
                .then_some(Remark::Proposed),
        );
        Ok(Outcome {
            effect,
            passed_over,
            history_note: None,
            remarks,
        })
    }

    /// The spaces that a command would write to, for a front end that checks rights first.
    pub fn spaces(&self, command: &Command) -> Result<Vec<Space>, Error> {
        let mut spaces = match command {
            Command::Add(new) | Command::CreatePage(new) => {
                vec![
                    add::route(self, Placement::Fact, &mut new.clone())?
                        .layer
                        .space(),
                ]
            }
            Command::AppendSection(page, new) => {
                vec![
                    add::route(self, Placement::Section(page), &mut new.clone())?
                        .layer
                        .space(),
                ]
            }
            Command::Review(all) | Command::Reject(all, _) => {
                let proposals = self.proposals()?;
                let space = |it: &Selector| {
                    self.proposal(&proposals, it)?
                        .map_or_else(|| Ok(self.find(it.clone())?.space), |_| Ok(Space::Project))
                };
                all.iter().map(space).collect::<Result<_, Error>>()?
            }
            Command::TakeBack(_) => vec![Space::Project],
            Command::Undo(receipt)
            | Command::UndoUnchanged(receipt)
            | Command::UndoAndShare(receipt) => {
                let mut filter = LogFilter::default();
                filter.receipt = Some(*receipt);
                self.log(&filter)?.iter().map(|write| write.space).collect()
            }
            _ => {
                let found = command
                    .selectors()
                    .into_iter()
                    .map(|it| self.find(it.clone()));
                found
                    .map(|found| Ok(found?.space))
                    .collect::<Result<_, Error>>()?
            }
        };
        if let Command::Move(_, to) = command {
            spaces.push(to.space());
        }
        spaces.sort();
        spaces.dedup();
        Ok(spaces)
    }
}

/// The answer of the command line's `--json` and of the HTTP routes.
impl serde::Serialize for Outcome {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(serde::Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Answer<'a, T> {
            #[serde(flatten)]
            effect: T,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            passed_over: &'a [Row],
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            remarks: &'a [String],
        }
        let (passed_over, remarks) = (&self.passed_over, &self.worded_remarks(&Wording::default()));
        let effect = match &self.effect {
            Effect::Wrote(effect) | Effect::Repeated(effect) => {
                return Answer {
                    effect,
                    passed_over,
                    remarks,
                }
                .serialize(serializer);
            }
            Effect::Several(effect) => {
                return Answer {
                    effect,
                    passed_over,
                    remarks,
                }
                .serialize(serializer);
            }
            Effect::Unchanged(_) => serde_json::json!({"receipt": null}),
            Effect::AlreadyStored(entry) => {
                let mut fields = serde_json::json!(entry);
                fields["receipt"] = serde_json::Value::Null;
                fields["alreadyStored"] = true.into();
                fields
            }
        };
        Answer {
            effect,
            passed_over,
            remarks,
        }
        .serialize(serializer)
    }
}
