//! Moves the disposable state of earlier releases into the store.
//!
//! Each file moves by a rename, so several processes can do this at once, and a killed one leaves the rest to the next.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::EntryId;
use mnemo_host::fs::create_private_dir;

use super::sweep::{is_idle, remove};
use crate::folders::children;

pub(super) const OLD_FOLDERS: [&str; 3] = ["chats", "checks", "past-paths"];

/// The store's folders.
pub(super) struct Targets {
    pub(super) chats: Utf8PathBuf,
    pub(super) checkouts: Utf8PathBuf,
    pub(super) machine: Utf8PathBuf,
}

pub(super) fn run(data: &Utf8Path, to: &Targets) {
    move_each(&data.join("chats"), |old, name| match hash_in(name) {
        Some(_) if is_idle(old) => None,
        Some(chat) => Some(to.chats.join(chat).join("told.json")),
        None => name.starts_with("keys-").then(|| to.machine.join(name)),
    });
    move_each(&data.join("checks/code"), |_, checkout| {
        Some(to.checkouts.join(checkout).join("code"))
    });
    move_each(&data.join("past-paths"), |_, checkout| {
        Some(to.checkouts.join(checkout).join("past-paths"))
    });
    move_each(&data.join("checks"), |_, name| match hash_in(name) {
        Some(_) => Some(to.machine.join(format!("pending-{name}"))),
        None => (name != "code").then(|| to.machine.join(name)),
    });
    for remote in children(&data.join("remotes")) {
        let (old, project) = (remote.join("heard.json"), remote.file_name());
        if let Some(project) = project.filter(|_| old.exists()) {
            move_to(&old, &to.machine.join(format!("heard-{project}.json")));
        }
    }
    // What is left, such as briefs, is rebuilt.
    for name in OLD_FOLDERS {
        remove(&data.join(name));
    }
}

fn move_each(folder: &Utf8Path, target: impl Fn(&Utf8Path, &str) -> Option<Utf8PathBuf>) {
    for old in children(folder) {
        if let Some(new) = old.file_name().and_then(|name| target(&old, name)) {
            move_to(&old, &new);
        }
    }
}

fn move_to(old: &Utf8Path, new: &Utf8Path) {
    let folder = new.parent().map_or(Ok(()), create_private_dir);
    if let Err(error) = folder.and_then(|()| std::fs::rename(old, new)) {
        tracing::debug!("cannot move {old} into the store: {error}");
    }
}

/// The hash in a file name of the form `HASH.json`.
fn hash_in(name: &str) -> Option<&str> {
    name.strip_suffix(".json")
        .filter(|stem| stem.parse::<EntryId>().is_ok())
}
