//! Takes a leaked text out of everything that the server keeps of a space.

use mnemo_entry::purge::PurgedText;
use mnemo_entry::{Entry, ProjectKey};
use mnemo_wiki::{Purge, PurgeReport, Version, WikiClient, WikiError};

use crate::audit::Event;
use crate::guarded::GuardedWiki;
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
        self.purge_space(caller, key.as_str(), text, false)
    }

    /// Purges the space that a route names. With `dry_run` it only reports.
    pub(crate) fn purge_space(
        &self,
        caller: &Caller,
        name: &str,
        text: &str,
        dry_run: bool,
    ) -> Result<PurgeReport, Error> {
        let place = self.place_to_purge(caller, name)?;
        let text = PurgedText::new(text).map_err(Error::invalid)?;
        let (code, now) = self.next_write()?;
        let mut purge = Purge::new(vec![text], code, caller.account.author(), now);
        purge.dry_run = dry_run;
        let wiki = self.shared_wiki(&place);
        let report = wiki.folder().purge(&purge)?;
        if dry_run {
            return Ok(report);
        }
        if wiki.folder().has_stale_caches() {
            self.reset_indexes_of(&place)?;
            wiki.folder().caches_cleared()?;
        }
        let event = match &place {
            Place::Project(key) => Event::new(caller, AuditAction::Purge).project(key),
            Place::Personal(owner) => Event::new(caller, AuditAction::PersonalPurge).account(owner),
        };
        let event = event.detail(format!("revisions: {}", report.revisions));
        self.database().write(|db| event.record(db))?;
        Ok(report)
    }

    /// An admin purges a project, and only its owner a personal space.
    fn place_to_purge(&self, caller: &Caller, name: &str) -> Result<Place, Error> {
        if !GuardedWiki::is_personal(name) {
            caller.require_admin()?;
        }
        let wiki = GuardedWiki::named(self, caller, name)?;
        match wiki.place() {
            Place::Personal(owner) if owner != caller.name() => Err(Error::forbidden(&format!(
                "only {owner} may purge this personal space; use their own login"
            ))),
            place => Ok(place.clone()),
        }
    }

    /// Empties every index that may have a copy of a space. Any of them may have a personal one.
    pub(crate) fn reset_indexes_of(&self, place: &Place) -> Result<(), Error> {
        let projects = match place {
            Place::Project(key) => vec![Some(key.clone())],
            Place::Personal(_) => {
                let keys = self.database().read(crate::projects::keys)?;
                keys.into_iter().map(Some).chain([None]).collect()
            }
        };
        for key in projects {
            let reset = self.index(key.as_ref())?.reset();
            reset.map_err(mnemo_orchestrator::Error::from)?;
        }
        Ok(())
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
