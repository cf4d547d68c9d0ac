//! The entries that chats on this machine are not told unasked. Mutes never sync.

use std::time::Duration;

use std::collections::HashMap;

use camino::Utf8Path;
use mnemo_entry::{EntryId, ProjectKey, Timestamp};
use mnemo_host::fs::{FileLock, create_private_dir};
use mnemo_index::Row;
use mnemo_orchestrator::{Error as CommandError, Selector};
use serde::{Deserialize, Serialize};

use crate::{Access, Error, Local, Session, json};

const LOCK_WAIT: Duration = Duration::from_secs(10);

/// One decision to keep an entry from chats.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mute {
    /// The entry.
    pub entry: EntryId,
    /// The one file that no longer brings it. Without one, it is muted altogether.
    pub file: Option<MutedFile>,
    /// Who decided that.
    pub by: MutedBy,
    /// When.
    pub at: Timestamp,
}

/// A file of one project. A personal entry may show in several, whose files have the same names.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct MutedFile {
    /// The project.
    pub project: Option<ProjectKey>,
    /// Its path from the top of the checkout, with `/`.
    pub path: String,
}

/// Who muted an entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MutedBy {
    /// The user.
    Person,
    /// An agent, with its tools or in its shell.
    Agent,
}

impl Mute {
    /// Whether it keeps its entry back in `project`, when `file` or else something other than a file calls for it.
    pub fn covers(&self, project: Option<&ProjectKey>, file: Option<&str>) -> bool {
        self.file
            .as_ref()
            .is_none_or(|it| it.project.as_ref() == project && Some(it.path.as_str()) == file)
    }
}

#[derive(Default, Serialize, Deserialize)]
struct MutesFile {
    mutes: Vec<Mute>,
}

impl Local {
    /// All mutes on this machine, the oldest first.
    pub fn mutes(&self) -> Result<Vec<Mute>, Error> {
        let fix = "correct it, or remove it to unmute every entry";
        let file: Option<MutesFile> = json::read_own(&self.data().mutes(), fix)?;
        Ok(file.unwrap_or_default().mutes)
    }

    /// The entries that no brief has. If the file is damaged there are none, since a chat must go on.
    pub fn muted_altogether(&self) -> Vec<EntryId> {
        let mutes = self.mutes().unwrap_or_default().into_iter();
        let altogether = mutes.filter(|mute| mute.file.is_none());
        altogether.map(|mute| mute.entry).collect()
    }

    /// Gives each entry's mutes to its new id too. The old ones serve again after an undo.
    pub(crate) fn copy_mutes(&self, new_ids: &HashMap<EntryId, EntryId>) -> Result<(), Error> {
        let copy = |mute: Mute| {
            let entry = *new_ids.get(&mute.entry)?;
            Some(Mute { entry, ..mute })
        };
        let copies = Vec::from_iter(self.mutes()?.into_iter().filter_map(copy));
        if copies.is_empty() {
            return Ok(());
        }
        self.change_mutes(|mutes| {
            mutes.retain(|old| !copies.contains(old));
            mutes.extend(copies);
            Ok(())
        })
    }

    fn change_mutes(
        &self,
        change: impl FnOnce(&mut Vec<Mute>) -> Result<(), CommandError>,
    ) -> Result<(), Error> {
        let (data, path) = (self.data(), self.data().mutes());
        create_private_dir(data.root()).map_err(Error::io(data.root()))?;
        data.prepare(self.host())?;
        let lock = data.mutes_lock();
        let _lock = FileLock::exclusive(&lock, LOCK_WAIT).map_err(Error::io(&lock))?;
        let mut mutes = self.mutes()?;
        change(&mut mutes)?;
        json::write(&path, &MutesFile { mutes })
    }
}

impl Session {
    /// Keeps an entry from chats on this machine: when they touch `file`, or else altogether. A search still finds it.
    ///
    /// A relative `file` starts at the top of the checkout. Only a person can mute a rule that stops commands.
    pub fn mute(&self, entry: impl Into<Selector>, file: Option<&Utf8Path>) -> Result<Row, Error> {
        let (local, row) = (self.local(), self.row_of(entry.into())?);
        let top = local.checkout().worktree_top();
        if file.is_some_and(|file| !top.join(file).is_file()) {
            return Err(no_such_file());
        }
        let is_agent = self.memory().setup().for_agent;
        if is_agent && !row.stops.is_empty() {
            let problem = "this entry is a rule that stops commands, and only a person can mute it";
            let fix = "ask the user to mute it, in a terminal of their own";
            return Err(CommandError::refused(problem, fix).into());
        }
        let new = Mute {
            entry: row.id,
            file: file.map(|file| self.muted_file(file)).transpose()?,
            by: if is_agent {
                MutedBy::Agent
            } else {
                MutedBy::Person
            },
            at: self.memory().now(),
        };
        local.change_mutes(|mutes| {
            let is_same = |old: &Mute| old.entry == new.entry && old.file == new.file;
            // A person's decision stays theirs when an agent repeats it.
            mutes.retain(|old| !is_same(old) || old.by == MutedBy::Person);
            if !mutes.iter().any(is_same) {
                mutes.push(new);
            }
            Ok(())
        })?;
        Ok(row)
    }

    /// Ends an entry's mute for `file`, or without one all its mutes. An agent cannot end a person's.
    pub fn unmute(
        &self,
        entry: impl Into<Selector>,
        file: Option<&Utf8Path>,
    ) -> Result<Row, Error> {
        let row = self.row_of(entry.into())?;
        let file = file.map(|file| self.muted_file(file)).transpose()?;
        let is_meant = |mute: &Mute| mute.entry == row.id && (file.is_none() || mute.file == file);
        self.local().change_mutes(|mutes| {
            let is_persons = |mute: &Mute| is_meant(mute) && mute.by == MutedBy::Person;
            if self.memory().setup().for_agent && mutes.iter().any(is_persons) {
                return Err(CommandError::refused(
                    "the user muted this entry",
                    "ask them to unmute it",
                ));
            }
            let has_other = mutes.iter().any(|mute| mute.entry == row.id);
            if has_other && !mutes.iter().any(is_meant) {
                return Err(CommandError::invalid(
                    "the entry is muted, but not for just that file",
                    "name no file, to end all its mutes",
                ));
            }
            mutes.retain(|mute| !is_meant(mute));
            Ok(())
        })?;
        Ok(row)
    }

    fn row_of(&self, entry: Selector) -> Result<Row, Error> {
        let found = self.memory().find(entry)?;
        Ok(self.memory().row(found.space, found.entry().id)?)
    }

    /// The file as the hook names it.
    fn muted_file(&self, file: &Utf8Path) -> Result<MutedFile, Error> {
        let local = self.local();
        let file = local.checkout().worktree_top().join(file);
        let touched = local.codebase(Access::Untouched).touched(&[file]);
        let path = touched.first().ok_or_else(no_such_file)?.path();
        if mnemo_screen::redact(path) != path {
            let fix = "rename the file, or mute the entry altogether";
            return Err(CommandError::refused("the file's path looks like a secret", fix).into());
        }
        Ok(MutedFile {
            project: self.memory().project().cloned(),
            path: path.to_owned(),
        })
    }
}

fn no_such_file() -> Error {
    let fix = "give the path of one of its files, or none to mute the entry altogether";
    CommandError::invalid("this checkout has no such file", fix).into()
}
