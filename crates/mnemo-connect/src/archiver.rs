//! Renames the folder, and makes sure of what a running chat wrote into it meanwhile.
//!
//! The rename is recorded first. Until the archive has been read once more, the record stays, and
//! the next run finishes from it.

use std::io::ErrorKind;
use std::time::Duration;

use camino::Utf8PathBuf;
use mnemo_entry::Timestamp;
use mnemo_host::fs::{FileLock, create_private_dir, read_limited, write_private};
use mnemo_host::git;
use mnemo_orchestrator::Error;
use mnemo_orchestrator::import::Options;
use serde::{Deserialize, Serialize};

use crate::Site;
use crate::archives::{RESTORED, free_name, record_of};
use crate::exposure::{Exposure, ignore_all_in, repository_around};
use crate::folder::Folder;

const EXCLUDE_PATTERN: &str = "*-imported-????????T??????Z";
const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Record {
    version: u64,
    pub(crate) archive: Utf8PathBuf,
    /// The run that finishes must keep the same files from the team.
    pub(crate) options: Options,
}

/// Holds the lock for importing and renaming one folder.
pub(crate) struct Archiver {
    record: Utf8PathBuf,
    _lock: FileLock,
}

impl Archiver {
    pub(crate) fn lock(site: &Site, folder: &Folder) -> Result<Self, Error> {
        create_private_dir(&site.state_dir).map_err(Error::io(&site.state_dir))?;
        let stem = record_of(site, &folder.entry);
        let lock = FileLock::exclusive(stem.with_extension("lock"), Duration::from_secs(300))
            .map_err(Error::io(&folder.path))?;
        Ok(Self {
            record: stem.with_extension("json"),
            _lock: lock,
        })
    }

    /// The archive that an earlier run made and did not finish.
    pub(crate) fn unfinished(&self) -> Result<Option<Record>, Error> {
        let bytes = match read_limited(&self.record, 16 << 20) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(Error::io(&self.record))?,
        };
        let record = serde_json::from_slice::<Record>(&bytes)
            .ok()
            .filter(|record| record.version <= FORMAT)
            .ok_or_else(|| {
                let fix = "upgrade mnemo; or import the newest archive beside the memory folder with --path, and remove this file";
                Error::refused(
                    format!(
                        "{} records an unfinished archive in a form that this mnemo cannot read",
                        self.record
                    ),
                    fix,
                )
            })?;
        match record.archive.symlink_metadata() {
            Ok(_) => Ok(Some(record)),
            Err(error) if error.kind() == ErrorKind::NotFound => self.finish().map(|()| None),
            Err(error) => Err(Error::io(&record.archive)(error)),
        }
    }

    pub(crate) fn rename(
        &self,
        folder: &Folder,
        options: &Options,
        now: Timestamp,
    ) -> Result<Utf8PathBuf, Error> {
        let archive = free_name(&folder.path, now);
        let record = Record {
            version: FORMAT,
            archive: archive.clone(),
            options: options.clone(),
        };
        let json =
            serde_json::to_vec(&record).map_err(|error| Error::io(&self.record)(error.into()))?;
        write_private(&self.record, json).map_err(Error::io(&self.record))?;
        std::fs::rename(&folder.path, &archive).map_err(Error::io(&folder.path))?;
        let _ = std::fs::remove_file(self.record.with_extension(RESTORED));
        mnemo_host::fault::point("archive-renamed");
        Ok(archive)
    }

    pub(crate) fn finish(&self) -> Result<(), Error> {
        mnemo_host::fault::point("archive-read");
        std::fs::remove_file(&self.record).map_err(Error::io(&self.record))
    }
}

/// An archive inside a repository holds private passages, and no longer fits the user's ignore rule.
/// This comes before the rename, so that an interrupted run never leaves one where git would stage it.
pub(crate) fn keep_out_of_git(site: &Site, folder: &Folder, now: Timestamp) -> Result<(), Error> {
    let archive = free_name(&folder.entry, now);
    let Some(repository) = repository_around(&site.host, &archive) else {
        return Ok(());
    };
    if let Err(error) = git::add_exclude(&repository, EXCLUDE_PATTERN) {
        tracing::debug!("cannot add the archive to git's info/exclude: {error}");
    }
    // The repository's own rules outrank that line. The archive of a link is a link, and holds no note.
    if folder.entry.is_symlink() || Exposure::of(&site.host, &archive) == Exposure::Hidden {
        return Ok(());
    }
    ignore_all_in(&folder.entry)
}

/// Whether a worktree may hold an archive that git would offer to commit without [`EXCLUDE_PATTERN`].
fn hides_archives(site: &Site) -> bool {
    let mut tops = site.checkout.other_worktrees();
    tops.push(site.checkout.worktree_top().to_owned());
    git::has_exclude(&site.checkout, EXCLUDE_PATTERN)
        && (tops.iter())
            .any(|top| git::has_untracked(&site.host, top, EXCLUDE_PATTERN) != Ok(false))
}

/// Takes mnemo's lines out of git's `info/exclude`: that for the local settings file if `settings` is set, and that
/// for archives unless it still hides one. A settings file that is left empty goes too.
pub fn unexclude(site: &Site, settings: bool) -> Result<(), Error> {
    let hides_none = !hides_archives(site);
    let patterns = [
        (settings, mnemo_settings::LOCAL_EXCLUDE_PATTERN),
        (hides_none, EXCLUDE_PATTERN),
    ];
    let mut patterns = patterns.into_iter().filter(|(goes, _)| *goes);
    patterns.try_for_each(|(_, pattern)| {
        mnemo_host::git::remove_exclude(&site.checkout, pattern)
            .map_err(Error::io("git's info/exclude"))
    })?;
    crate::switch::remove_empty_settings(site)
}
