//! Imports the archives again when the wiki that they were imported into is gone.

use camino::Utf8PathBuf;
use mnemo_entry::Space;
use mnemo_host::fs::{create_private_dir, write_private};
use mnemo_orchestrator::import::{Imported, Options, Status};
use mnemo_orchestrator::{Error, Memory};

use super::Run;
use crate::Site;
use crate::archives::{is_archived, record_of};
use crate::folder::Folder;

/// The extension of a file that is there until a recovery has ended.
const RECOVERING: &str = "recovering";

impl Site {
    /// Whether the checkout's memory folder has archives that were made with another data folder, such as a rebuilt container's.
    pub fn has_unread_archives(&self) -> bool {
        let folder = Folder::of(self, None).entry;
        let record = record_of(self, &folder);
        // Each run that archives leaves its lock file.
        let is_unknown =
            !record.with_extension("lock").exists() || record.with_extension(RECOVERING).exists();
        is_unknown && is_archived(self, &folder)
    }

    /// The archives whose notes went with an earlier wiki, the oldest first.
    pub fn lost_archives(&self, memory: &Memory) -> Result<Vec<Utf8PathBuf>, Error> {
        let folder = Folder::of(self, None);
        let is_unread = self.has_unread_archives();
        // A deleted note leaves a tombstone, so a wiki without any revision has lost more than that.
        let may_be_lost = is_unread || (is_archived(self, &folder.entry) && is_blank(memory)?);
        if !may_be_lost {
            return Ok(Vec::new());
        }
        let options = Options {
            dry_run: true,
            ..Options::default()
        };
        let is_missing = |entry: &Imported| {
            entry.status == Status::Planned && (is_unread || entry.space == Some(Space::Project))
        };
        let mut lost = Vec::new();
        for archive in self.unrestored_archives() {
            let plan = memory.import(&folder.source(self, &archive)?, &options, &mut |_| {})?;
            if plan.entries.iter().any(is_missing) {
                lost.push(archive);
            }
        }
        Ok(lost)
    }
}

fn is_blank(memory: &Memory) -> Result<bool, Error> {
    Ok(memory.stored_wiki()?.changes(None)?.versions.is_empty())
}

impl Run<'_, '_> {
    /// What [`recover`](Self::recover) must import. It is asked before the folder is locked, which would hide the loss.
    pub(super) fn lost_archives(&self) -> Result<Vec<Utf8PathBuf>, Error> {
        if !self.folder.own || self.request.mode == crate::Mode::Keep {
            return Ok(Vec::new());
        }
        // With auto memory on, a folder that has files was restored, and is newer than its archives.
        let is_restored = self.site.discovery.by_files.enabled && self.has_files();
        if is_restored {
            return Ok(Vec::new());
        }
        let lost = self.site.lost_archives(self.memory)?;
        if !lost.is_empty() && !self.request.import.dry_run {
            let mark = self.recovery_mark();
            create_private_dir(&self.site.state_dir)
                .and_then(|()| write_private(&mark, ""))
                .map_err(Error::io(mark))?;
        }
        Ok(lost)
    }

    /// Gives whether all of the archives' notes have landed.
    pub(super) fn recover(&mut self, archives: &[Utf8PathBuf]) -> Result<bool, Error> {
        for archive in archives {
            let source = self.source(archive)?;
            if !self.import_and_push(&source, &self.request.import, false)? {
                return Ok(false);
            }
        }
        if self.folder.own && self.request.mode != crate::Mode::Keep && !self.request.import.dry_run
        {
            let _ = std::fs::remove_file(self.recovery_mark());
        }
        Ok(true)
    }

    fn recovery_mark(&self) -> Utf8PathBuf {
        record_of(self.site, &self.folder.entry).with_extension(RECOVERING)
    }
}
