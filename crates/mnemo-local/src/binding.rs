//! The record that this user connected a checkout. Unlike `.mnemo.json`, it never arrives by clone or pull.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::{Author, EntryId, ProjectKey};
use mnemo_host::{Checkout, Host, Task};
use serde::{Deserialize, Serialize};

use crate::{Error, json};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Binding {
    pub(crate) project: ProjectKey,
    /// Who connected. Hooks go by this, since asking git would double their time.
    pub(crate) user: Author,
}

impl Binding {
    /// In git's common folder, so that it holds in every worktree, on old branches and after a move.
    pub(crate) fn path(checkout: &Checkout, data_dir: &Utf8Path) -> Utf8PathBuf {
        match checkout.git_common_dir() {
            Some(common) => common.join("mnemo.json"),
            None => data_dir.join(format!(
                "bindings/{}.json",
                EntryId::derived(&[checkout.root().as_str().as_bytes()])
            )),
        }
    }

    pub(crate) fn load(host: &Host, path: &Utf8Path) -> Result<Option<Self>, Error> {
        json::read(path, &json::redo(host, Task::Connect))
    }
}
