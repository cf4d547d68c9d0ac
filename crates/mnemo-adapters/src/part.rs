//! What each kind of entry in a JSON file must be able to do.

use camino::Utf8Path;
use mnemo_settings::{JsonFile, SETTINGS_LIMIT};

use crate::Error;
use crate::lock::FolderLock;

/// The flag by which mnemo's hooks and files are recognised, in every agent but Claude Code.
pub(crate) const MARK: &str = "--agent";

/// mnemo's part of a JSON file.
pub(crate) trait JsonPart: std::fmt::Debug {
    /// Adds it, or brings it up to date. A second call changes nothing.
    fn add_to(&self, file: &mut JsonFile) -> Result<(), Error>;

    /// Removes it, and leaves everyone else's entries.
    fn remove_from(&self, file: &mut JsonFile) -> Result<(), Error>;

    /// Whether the file has it, whichever path it names the programs by.
    fn is_in(&self, file: &JsonFile) -> bool;

    /// Whether the file's copy lacks something that this version needs.
    fn is_outdated_in(&self, _: &JsonFile) -> bool {
        false
    }

    /// Whether it is the MCP server.
    fn is_server(&self) -> bool {
        false
    }

    /// Reads the file as the agent would.
    fn open(&self, path: &Utf8Path) -> Result<JsonFile, Error> {
        Ok(JsonFile::load_commented(path, SETTINGS_LIMIT)?)
    }

    /// Like `open`, but refuses a file in which a new entry would have no effect.
    fn open_to_add(&self, path: &Utf8Path) -> Result<JsonFile, Error> {
        self.open(path)
    }

    /// Takes the lock that the agent itself takes to write the file, if it has one.
    fn lock(&self, _: &Utf8Path) -> Result<Option<FolderLock>, Error> {
        Ok(None)
    }
}
