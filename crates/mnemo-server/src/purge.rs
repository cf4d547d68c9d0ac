//! Takes a leaked text out of everything that the server keeps of a project.

use mnemo_entry::ProjectKey;

use crate::audit::Event;
use crate::open_wikis::Place;
use crate::{App, AuditAction, Caller, Error};

/// A shorter text would take parts of other words with it.
const LEAST_CHARS: usize = 4;

impl App {
    /// Replaces `text` with `[purged]` in every revision of a project's wiki, and gives in how many. For admins.
    ///
    /// Backups and the copies on people's machines keep their history.
    pub fn purge(&self, caller: &Caller, key: &ProjectKey, text: &str) -> Result<usize, Error> {
        caller.require_admin()?;
        self.project(caller, key)?;
        let text = text.trim().replace("\r\n", "\n");
        if text.chars().count() < LEAST_CHARS {
            return Err(Error::Invalid(format!(
                "give the text to purge, of at least {LEAST_CHARS} characters"
            )));
        }
        let revisions = self
            .shared_wiki(&Place::Project(key.clone()))
            .folder()
            .purge(&text, &caller.account.author())?;
        self.index(Some(key))?
            .reset()
            .map_err(mnemo_orchestrator::Error::from)?;
        self.database().write(|db| {
            Event::new(caller, AuditAction::Purge)
                .project(key)
                .detail(format!("revisions: {revisions}"))
                .record(db)
        })?;
        Ok(revisions)
    }
}
