//! Takes a leaked text out of everything that the server keeps of a project.

use mnemo_entry::purge::PurgedText;
use mnemo_entry::{Entry, ProjectKey};
use mnemo_wiki::{Purge, PurgeReport, Version, WikiClient, WikiError};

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
    pub(crate) fn preview_purge(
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

/// Puts the marks back into a state from before a purge, as an older client sends it after an undo.
/// Only a line that is certainly the old one changes, since nobody is here to check a guess.
pub(crate) fn keep_purged(
    wiki: &dyn WikiClient,
    stored: Option<&Version>,
    entry: &mut Entry,
) -> Result<(), WikiError> {
    if entry.is_purged() || !entry.is_live() {
        return Ok(());
    }
    let earlier = match stored.map(|stored| &stored.entry) {
        Some(stored) => (stored.is_purged() || !stored.is_live()).then_some(stored.id),
        None => entry.conflict_of,
    };
    let history = earlier
        .map(|id| wiki.history(id))
        .transpose()?
        .unwrap_or_default();
    let purged = Vec::from_iter(
        history
            .iter()
            .map(|it| &it.entry)
            .filter(|it| it.is_purged()),
    );
    // A state that never had the text is one of these already.
    if purged
        .iter()
        .any(|old| (&old.title, old.text()) == (&entry.title, entry.text()))
    {
        return Ok(());
    }
    for old in purged {
        if entry.purge(&entry.texts_missing_from(old)) {
            entry.mark_purged();
        }
        entry.keep_purged_lines(old);
    }
    Ok(())
}
