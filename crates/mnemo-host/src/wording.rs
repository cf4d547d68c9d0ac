//! How a library speaks of something that the user can have done, without knowing how they ask for it.

use std::fmt;
use std::sync::Arc;

/// Something that a message advises. A front end has its own words for each, such as a command.
///
/// `Display` gives words that hold in any front end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Task<'a> {
    /// Connect the checkout.
    Connect,
    /// Connect it to this project, or to one that the user has yet to name.
    ConnectTo(Option<&'a str>),
    /// Connect, and keep auto memory on or switch it off.
    SetAutoMemory(bool),
    /// Connect, with the hooks in the user's own settings.
    AddUserHooks,
    /// Take the hooks out of the user's own settings.
    RemoveUserHooks,
    /// Share the project through the wiki at this URL, or at one that the user has yet to name.
    Join(Option<&'a str>),
    /// Show what sharing through the wiki at this URL would publish.
    PlanJoin(&'a str),
    /// Give the personal space a home at this URL.
    JoinPersonal(&'a str),
    /// Log in to the server at this URL, or to one that the user has yet to name.
    LogIn(Option<&'a str>),
    /// Log in, and let the token travel unencrypted.
    LogInUnencrypted,
    /// Sync the wikis.
    Sync,
    /// Run the checkup.
    Checkup,
    /// Import the checkout's memory folder again, with these options and values.
    Import(&'a [(&'a str, String)]),
    /// Import this folder, or one that the user has yet to name.
    ImportFolder(Option<&'a str>),
    /// Show what an import of this folder would do.
    PlanImport(&'a str),
    /// Search the entries.
    Search,
    /// List the entries.
    List,
    /// List the receipts.
    ListReceipts,
    /// List the conflicts.
    ListConflicts,
    /// Show the revisions of the entry with this key.
    History(&'a str),
    /// The same, with their texts.
    EarlierTexts(&'a str),
    /// Change an entry.
    Edit,
    /// File a new entry.
    Add,
    /// Add a section to Working agreements.
    AddAgreement,
    /// Delete the entry with this key.
    Delete(&'a str),
    /// Give it the type `project`.
    MakeProjectFact(&'a str),
    /// Move it to the personal space.
    MakePersonal(&'a str),
    /// Move it, or one that the user has yet to name, to the project.
    Share(Option<&'a str>),
    /// Share the entry with this key as it stands in the wiki with that key, which is not the checkout's.
    ShareIn(&'a str, &'a str),
    /// Edit the entry with this key, and share the private matters in the new text.
    ShareEdit(&'a str),
    /// Undo the write with this receipt, and share the private matters that come back.
    ShareUndo(&'a str),
    /// Pick one version in a conflict.
    Resolve,
    /// Disconnect the checkout, and write the entries back as memory files.
    GoBack,
    /// Import this folder with its subfolders.
    ImportSubfolders(&'a str),
    /// File an entry from a shell, with its text on standard input.
    AddFromShell,
    /// Sync, and send the mass removal that is held back.
    ConfirmRemovals,
    /// Connect, and set up the agent of this name.
    ConnectFor(&'a str),
    /// List the proposals that wait, and answer them.
    Review,
    /// Show what others did to the working agreements.
    News,
    /// Say that the entry with this key is still true.
    StillTrue(&'a str),
    /// Show what past chats and commits have to teach.
    Learn,
    /// Share the personal notes that were learnt under this code.
    ShareLearnt(&'a str),
    /// Give the entry with this key these patterns of commands.
    StateCommands(&'a str, &'a [String]),
}

impl fmt::Display for Task<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (words, object) = match *self {
            Self::Connect | Self::ConnectTo(None) => ("a connect", ""),
            Self::ConnectTo(Some(project)) => ("a connect to ", project),
            Self::SetAutoMemory(on) => {
                ("a connect with auto memory ", if on { "on" } else { "off" })
            }
            Self::AddUserHooks => ("a connect with user hooks", ""),
            Self::RemoveUserHooks => ("an uninstall of the user hooks", ""),
            Self::Join(url) => ("a connect to ", url.unwrap_or("the wiki")),
            Self::PlanJoin(url) => ("a dry run of a connect to ", url),
            Self::JoinPersonal(url) => ("a connect of the personal space to ", url),
            Self::LogIn(url) => ("a login to ", url.unwrap_or("the server")),
            Self::LogInUnencrypted => ("a login that allows plain HTTP", ""),
            Self::ConnectFor(agent) => ("a connect for ", agent),
            Self::Review => ("the review", ""),
            Self::News => ("the news", ""),
            Self::StillTrue(key) => ("a confirmation of ", key),
            Self::StateCommands(key, _) => ("an edit that states the commands of ", key),
            Self::Learn => ("a digest of past chats and commits", ""),
            Self::ShareLearnt(code) => ("a sharing of the entries learnt under ", code),
            Self::Sync => ("a sync", ""),
            Self::ConfirmRemovals => ("a sync that confirms removals", ""),
            Self::Checkup => ("the checkup", ""),
            Self::Import(_) => ("the import", ""),
            Self::ImportFolder(path) => ("an import of ", path.unwrap_or("that folder")),
            Self::PlanImport(path) => ("a dry run of an import of ", path),
            Self::Search => ("a search", ""),
            Self::List => ("the list of entries", ""),
            Self::ListReceipts => ("the log of writes", ""),
            Self::ListConflicts => ("the list of conflicts", ""),
            Self::History(key) | Self::EarlierTexts(key) => ("the history of ", key),
            Self::Edit => ("an edit", ""),
            Self::Add | Self::AddFromShell => ("a new entry", ""),
            Self::AddAgreement => ("an entry of type feedback", ""),
            Self::Delete(key) => ("a delete of ", key),
            Self::MakeProjectFact(key) => ("an edit that gives the type project to ", key),
            Self::MakePersonal(key) => ("a move to the personal space of ", key),
            Self::Share(key) => ("a move to the project of ", key.unwrap_or("the entry")),
            Self::ShareIn(key, _) => ("a move within its wiki of ", key),
            Self::ShareEdit(key) => ("an edit that shares the new text of ", key),
            Self::ShareUndo(receipt) => ("an undo that shares the text of ", receipt),
            Self::Resolve => ("a resolve", ""),
            Self::GoBack => ("a disconnect that restores the memory files", ""),
            Self::ImportSubfolders(path) => ("an import with subfolders of ", path),
        };
        write!(f, "{words}{object}")
    }
}

/// A front end's words for each [`Task`]. The default is the task's `Display`.
#[derive(Clone)]
pub struct Wording(Arc<dyn Fn(Task<'_>) -> String + Send + Sync + std::panic::RefUnwindSafe>);

impl Wording {
    /// Words each task with this function.
    pub fn new(
        words: impl Fn(Task<'_>) -> String + Send + Sync + std::panic::RefUnwindSafe + 'static,
    ) -> Self {
        Self(Arc::new(words))
    }

    /// The words for `task`, which fit after "run" or as the subject of a sentence.
    pub fn of(&self, task: Task<'_>) -> String {
        (self.0)(task)
    }
}

impl Default for Wording {
    fn default() -> Self {
        Self::new(|task| task.to_string())
    }
}

impl fmt::Debug for Wording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Wording(..)")
    }
}
