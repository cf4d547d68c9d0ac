//! Moves the data folder into a config folder of Claude Code's.

use std::io;
use std::time::Duration;

use camino::Utf8Path;
use mnemo_host::fs::{FileLock, create_private_dir, resolve_existing, write_private};

use super::locate::POINTER;

pub(super) const CREDENTIALS: &str = "credentials.json";
pub(super) const BIN: &str = "bin";
pub(super) const INDEXES: &str = "index";

const IGNORE_ALL: &str = "# mnemo: this folder holds personal notes.\n*\n";
/// What a move leaves in the machine's folder.
const NOT_MOVED: [&str; 3] = [CREDENTIALS, BIN, POINTER];

pub(super) fn hide_from_git(folder: &Utf8Path) -> io::Result<()> {
    let file = folder.join(".gitignore");
    if file.exists() {
        return Ok(());
    }
    create_private_dir(folder)?;
    write_private(file, IGNORE_ALL)
}

/// The copy counts from its rename, so a kill leaves one whole data folder in use.
pub(super) fn move_data(from: &Utf8Path, to: &Utf8Path) -> io::Result<()> {
    let _only_mover = FileLock::exclusive(from.join("move.lock"), Duration::from_secs(300))?;
    if to.exists() {
        return Ok(());
    }
    let partial = to.with_extension("partial");
    if partial.exists() {
        std::fs::remove_dir_all(&partial)?;
    }
    hide_from_git(&partial)?;
    let mut names = Vec::new();
    for entry in from.read_dir_utf8()? {
        names.push(entry?.file_name().to_owned());
    }
    names.retain(|name| !NOT_MOVED.contains(&name.as_str()) && !name.ends_with(".lock"));
    let mut wiki_locks = Vec::new();
    // An index is rebuilt, and a copy of one that is in use may be torn.
    for name in names.iter().filter(|name| *name != INDEXES) {
        copy_tree(&from.join(name), &partial.join(name), &mut wiki_locks)?;
    }
    std::fs::rename(&partial, to)?;
    for name in &names {
        let old = from.join(name);
        if old.symlink_metadata()?.is_dir() {
            std::fs::remove_dir_all(&old)?;
        } else {
            std::fs::remove_file(&old)?;
        }
        // A chat that is open goes on writing by the old path.
        if to.join(name).exists() {
            link(&to.join(name), &old)?;
        }
    }
    Ok(())
}

/// Locks each wiki before it reads it.
fn copy_tree(from: &Utf8Path, to: &Utf8Path, locks: &mut Vec<FileLock>) -> io::Result<()> {
    let metadata = from.symlink_metadata()?;
    if metadata.is_symlink() {
        return link(&resolve_existing(from), to);
    }
    if !metadata.is_dir() {
        std::fs::copy(from, to)?;
        // Hand edits are found by file times.
        let copy = std::fs::File::open(to)?;
        copy.set_modified(metadata.modified()?)?;
        return copy.sync_all();
    }
    if from.join(".mnemo-wiki").is_dir() {
        let lock = from.join(".mnemo-wiki/lock");
        locks.push(FileLock::exclusive(lock, Duration::from_secs(60))?);
    }
    create_private_dir(to)?;
    for entry in from.read_dir_utf8()? {
        let entry = entry?;
        copy_tree(entry.path(), &to.join(entry.file_name()), locks)?;
    }
    Ok(())
}

#[cfg(unix)]
fn link(target: &Utf8Path, path: &Utf8Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

#[cfg(not(unix))]
fn link(_: &Utf8Path, _: &Utf8Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
