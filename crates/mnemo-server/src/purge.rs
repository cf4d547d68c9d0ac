//! Takes a leaked text out of everything that the server keeps of a project.

use mnemo_entry::ProjectKey;
use mnemo_entry::purge::PurgedText;
use mnemo_wiki::{Purge, PurgeReport, WikiClient};

use crate::audit::Event;
use crate::open_wikis::Place;
use crate::{App, AuditAction, Caller, Error};

impl App {
    /// Replaces `text` with `[purged]` in every revision of a project's wiki. For admins.
    ///
    /// Clients follow at their next sync. Backups keep the text.
    pub fn purge(
        &self,
        caller: &Caller,
        key: &ProjectKey,
        text: &str,
    ) -> Result<PurgeReport, Error> {
        let purge = self.admit_purge(caller, key, text)?;
        let wiki = self.shared_wiki(&Place::Project(key.clone()));
        let report = wiki.folder().purge(&purge)?;
        self.index(Some(key))?
            .reset()
            .map_err(mnemo_orchestrator::Error::from)?;
        wiki.folder().caches_cleared()?;
        self.database().write(|db| {
            Event::new(caller, AuditAction::Purge)
                .project(key)
                .detail(format!("revisions: {}", report.revisions))
                .record(db)
        })?;
        Ok(report)
    }

    /// What [`purge`](Self::purge) would change.
    pub fn preview_purge(
        &self,
        caller: &Caller,
        key: &ProjectKey,
        text: &str,
    ) -> Result<PurgeReport, Error> {
        let mut purge = self.admit_purge(caller, key, text)?;
        purge.dry_run = true;
        let wiki = self.shared_wiki(&Place::Project(key.clone()));
        Ok(wiki.folder().purge(&purge)?)
    }

    fn admit_purge(&self, caller: &Caller, key: &ProjectKey, text: &str) -> Result<Purge, Error> {
        caller.require_admin()?;
        self.project(caller, key)?;
        let text = PurgedText::new(text).map_err(Error::invalid)?;
        let (code, now) = self.next_write()?;
        Ok(Purge::new(vec![text], code, caller.account.author(), now))
    }
}
