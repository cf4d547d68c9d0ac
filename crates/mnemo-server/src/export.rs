//! Exports and backups. They hold personal spaces, so each is audited.

mod backup;

use std::io::Write;

use mnemo_wiki::{Version, WikiClient};
use serde::Serialize;
use serde_json::json;

use crate::audit::Event;
use crate::open_wikis::Place;
use crate::{App, AuditAction, AuditFilter, Caller, Error};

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
