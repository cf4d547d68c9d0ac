//! Exports and backups: the ways to a personal space beside its members' own, each of them audited.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use camino::Utf8Path;
use mnemo_host::fs::{FileLock, create_private_dir};
use mnemo_wiki::{Version, WikiClient};
use mnemo_wiki_folder::STATE_DIR;
use serde::Serialize;
use serde_json::json;

use crate::audit::Event;
use crate::open_wikis::Place;
use crate::{App, AuditAction, AuditFilter, Caller, Error, database};

impl App {
    /// Writes the caller's own data as JSON Lines: account, agents, tokens, audit entries, every
    /// revision of the personal space, and the caller's revisions in the projects that they may read.
    pub(crate) fn export_own(&self, caller: &Caller, out: &mut dyn Write) -> Result<(), Error> {
        self.database().write(|db| {
            Event::new(caller, AuditAction::ExportOwn)
                .account(caller.name())
                .record(db)
        })?;
        for account in self
            .accounts(caller)?
            .iter()
            .filter(|account| account.name == caller.name() || caller.owns(account))
        {
            line(out, "account", account)?;
        }
        self.tokens(caller, caller.name())?
            .iter()
            .try_for_each(|token| line(out, "token", token))?;
        self.export_audit(caller, Some(caller.name()), out)?;
        for project in self.projects(caller)? {
            self.export_space(
                &Place::Project(project.key.clone()),
                project.key.as_str(),
                |version| version.change.actor.name == caller.name(),
                out,
            )?;
        }
        for space in self
            .personal_spaces(caller)?
            .into_iter()
            .filter(|space| space.has_member(caller))
        {
            line(out, "personalSpace", &space)?;
            self.export_space(&Place::Personal(space.owner), &space.id, |_| true, out)?;
        }
        out.flush().map_err(Error::io("the export"))
    }

    /// Writes every account, project, personal space, revision and audit entry as JSON Lines. For super-admins.
    pub fn export_workspace(&self, caller: &Caller, out: &mut dyn Write) -> Result<(), Error> {
        caller.require_super_admin()?;
        self.database()
            .write(|db| Event::new(caller, AuditAction::ExportWorkspace).record(db))?;
        self.accounts(caller)?
            .iter()
            .try_for_each(|account| line(out, "account", account))?;
        self.export_audit(caller, None, out)?;
        for project in self.projects(caller)? {
            line(out, "project", &self.project_access(caller, &project.key)?)?;
            self.export_space(
                &Place::Project(project.key.clone()),
                project.key.as_str(),
                |_| true,
                out,
            )?;
        }
        for space in self.personal_spaces(caller)? {
            line(out, "personalSpace", &space)?;
            self.export_space(&Place::Personal(space.owner), &space.id, |_| true, out)?;
        }
        out.flush().map_err(Error::io("the export"))
    }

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
        let projects = self
            .projects(caller)?
            .into_iter()
            .map(|project| Place::Project(project.key));
        for place in projects.chain(
            self.personal_spaces(caller)?
                .into_iter()
                .map(|space| Place::Personal(space.owner)),
        ) {
            let from = place.folder(self.data());
            if from.join(STATE_DIR).is_dir() {
                let _lock =
                    FileLock::shared(from.join(STATE_DIR).join("lock"), Duration::from_secs(60))
                        .map_err(Error::io(&from))?;
                copy_folder(from.as_ref(), place.folder(to).as_ref())
                    .map_err(Error::io(format!("{from} or {to}")))?;
            }
        }
        let flush_all = || {
            std::fs::File::options()
                .write(true)
                .open(&accounts)?
                .sync_all()?;
            for folder in ["projects", "personal", ""]
                .map(|name| to.join(name))
                .iter()
                .filter(|folder| folder.is_dir())
            {
                flush_folder(folder.as_ref())?;
            }
            std::fs::rename(&accounts, to.join(database::FILE))?;
            to.canonicalize()?
                .ancestors()
                .take(2)
                .try_for_each(flush_folder)
        };
        flush_all().map_err(Error::io(to))
    }

    fn export_audit(
        &self,
        caller: &Caller,
        about: Option<&str>,
        out: &mut dyn Write,
    ) -> Result<(), Error> {
        let mut filter = AuditFilter::default();
        loop {
            let page = self.audit(caller, &filter)?;
            let Some(last) = page.last() else {
                return Ok(());
            };
            filter.before = Some(last.id);
            let mut wanted = page.iter().filter(|entry| {
                about.is_none_or(|name| {
                    entry.actor == name || entry.account.as_deref() == Some(name)
                })
            });
            wanted.try_for_each(|entry| line(out, "audit", entry))?;
        }
    }

    fn export_space(
        &self,
        place: &Place,
        name: &str,
        wanted: impl Fn(&Version) -> bool,
        out: &mut dyn Write,
    ) -> Result<(), Error> {
        let (wiki, mut cursor) = (self.shared_wiki(place), None);
        wiki.refresh()?;
        loop {
            let page = wiki.folder().changes(cursor.as_ref())?;
            for version in page.versions.iter().filter(|version| wanted(version)) {
                line(out, "revision", &json!({"wiki": name, "version": version}))?;
            }
            if !page.more || cursor.as_ref() == Some(&page.cursor) {
                return Ok(());
            }
            cursor = Some(page.cursor);
        }
    }
}

fn line(out: &mut dyn Write, kind: &str, data: &impl Serialize) -> Result<(), Error> {
    writeln!(out, "{}", json!({"kind": kind, "data": data})).map_err(Error::io("the export"))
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
