//! Copies the data folder while the server may be running.

use std::io;
use std::path::Path;
use std::time::Duration;

use camino::Utf8Path;
use mnemo_host::fs::{FileLock, create_private_dir};
use mnemo_wiki_folder::STATE_DIR;

use crate::audit::Event;
use crate::open_wikis::Place;
use crate::{App, AuditAction, Caller, Error, database};

impl App {
    /// Copies the data to the new folder `to`, which can be served as it is. For super-admins.
    ///
    /// The server may be running. Each space is copied between two of its batches, and holds at least
    /// what was acknowledged before the call.
    pub fn backup(&self, caller: &Caller, to: &Utf8Path) -> Result<(), Error> {
        caller.require_super_admin()?;
        let resolve = |path| mnemo_host::fs::resolve(path).map_err(Error::io(path));
        let existing = to
            .ancestors()
            .find(|folder| folder.exists())
            .unwrap_or(".".into());
        if to.symlink_metadata().is_ok() || resolve(existing)?.starts_with(resolve(self.data())?) {
            return Err(Error::Invalid(format!(
                "{to} exists or is inside the data folder; name a new folder elsewhere"
            )));
        }
        create_private_dir(to).map_err(Error::io(to))?;
        self.database()
            .write(|db| Event::new(caller, AuditAction::Backup).record(db))?;
        // The database gets its name last, so that a backup that was cut short does not look whole.
        let accounts = to.join("unfinished");
        database::create_private_file(&accounts)?;
        self.database()
            .read(|db| Ok(db.execute("VACUUM INTO ?", [resolve(&accounts)?.as_str()])?))?;
        for project in self.projects(caller)? {
            self.copy_space(&Place::Project(project.key), to)?;
        }
        for space in self.personal_spaces(caller)? {
            self.copy_space(&Place::Personal(space.owner), to)?;
        }
        finish(&accounts, to).map_err(Error::io(to))
    }

    fn copy_space(&self, place: &Place, backup: &Utf8Path) -> Result<(), Error> {
        let from = place.folder(self.data());
        let state = from.join(STATE_DIR);
        if !state.is_dir() {
            return Ok(());
        }
        let _lock = FileLock::shared(state.join("lock"), Duration::from_secs(60))
            .map_err(Error::io(&from))?;
        copy_folder(from.as_ref(), place.folder(backup).as_ref())
            .map_err(Error::io(format!("{from} or {backup}")))
    }
}

/// Flushes the backup to disk, and then gives the copy of the accounts its real name.
fn finish(accounts: &Utf8Path, backup: &Utf8Path) -> io::Result<()> {
    std::fs::File::options()
        .write(true)
        .open(accounts)?
        .sync_all()?;
    for folder in ["projects", "personal", ""].map(|name| backup.join(name)) {
        if folder.is_dir() {
            flush_folder(folder.as_ref())?;
        }
    }
    std::fs::rename(accounts, backup.join(database::FILE))?;
    backup
        .canonicalize()?
        .ancestors()
        .take(2)
        .try_for_each(flush_folder)
}

fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    create_private_dir(to)?;
    for found in std::fs::read_dir(from)? {
        let found = found?;
        let (kind, target) = (found.file_type()?, to.join(found.file_name()));
        if kind.is_dir() {
            copy_folder(&found.path(), &target)?;
        } else if kind.is_file() {
            std::fs::copy(found.path(), &target)?;
            std::fs::File::options()
                .read(true)
                .write(cfg!(windows))
                .open(target)?
                .sync_all()?;
        }
    }
    flush_folder(to)
}

/// Windows cannot open a folder, and keeps its names durable without that.
fn flush_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) {
        std::fs::File::open(folder)?.sync_all()
    } else {
        Ok(())
    }
}
