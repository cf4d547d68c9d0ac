//! Renames the folder, and makes sure of what a running chat wrote into it meanwhile.
//!
//! The rename is recorded first. Until the archive has been read once more, the record stays, and
//! the next run finishes from it.

use std::io::ErrorKind;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::{EntryId, Timestamp};
use mnemo_host::fs::{FileLock, create_private_dir, read_limited, write_private};
use mnemo_host::git;
use serde::{Deserialize, Serialize};

use crate::Site;
use crate::exposure::{Exposure, ignore_all_in, repository_around};
use crate::folder::Folder;
use mnemo_orchestrator::Error;
use mnemo_orchestrator::import::Options;

const INFIX: &str = "-imported-";
pub(crate) const EXCLUDE_PATTERN: &str = "*-imported-????????T??????Z";
const RETURNED: &str = "returned";
const RESTORED: &str = "restored";
const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Record {
    version: u64,
    pub(crate) archive: Utf8PathBuf,
    /// The run that finishes must keep the same files from the team.
    pub(crate) options: Options,
}

/// The right to import and rename one folder.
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

/// `memory-imported-20261103T101500Z`, or the next second that is free.
fn free_name(folder: &Utf8Path, mut at: Timestamp) -> Utf8PathBuf {
    loop {
        let archive = Utf8PathBuf::from(format!("{folder}{INFIX}{}", at.compact()));
        let next = Timestamp::from_millis(at.millis() + 1000);
        if archive.symlink_metadata().is_err() || next == at {
            return archive;
        }
        at = next;
    }
}

pub(crate) fn is_archive(folder: &Utf8Path) -> bool {
    let time = folder
        .file_name()
        .and_then(|name| name.rsplit_once(INFIX))
        .map_or("", |(_, time)| time);
    time.len() == 16
        && time.bytes().enumerate().all(|(at, byte)| match at {
            8 => byte == b'T',
            15 => byte == b'Z',
            _ => byte.is_ascii_digit(),
        })
}

/// The folder that `folder` is an archive of, or itself.
pub(crate) fn original(folder: &Utf8Path) -> &Utf8Path {
    let before = folder
        .as_str()
        .rsplit_once(INFIX)
        .filter(|_| is_archive(folder));
    before.map_or(folder, |(before, _)| before.into())
}

/// The archives beside `folder`, the oldest first.
pub(crate) fn archives(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let beside = folder
        .parent()
        .and_then(|parent| parent.read_dir_utf8().ok());
    let beside = beside
        .into_iter()
        .flatten()
        .flatten()
        .map(|other| other.into_path());
    let mut archives: Vec<_> = beside
        .filter(|other| other != folder && original(other) == folder)
        .collect();
    archives.sort();
    archives
}

/// Those that were made since the last restore. What the earlier ones held is in these, unless the user removed it.
pub(crate) fn unrestored(site: &Site, folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let last =
        read_limited(record_of(site, folder).with_extension(RETURNED), 1 << 16).unwrap_or_default();
    let mut archives = archives(folder);
    let later = archives.partition_point(|archive| archive.as_str().as_bytes() <= &last[..]);
    // A restore that is repeated, or was cut short, has the same archive to go by.
    archives.split_off(later.min(archives.len().saturating_sub(1)))
}

/// Whether `folder` was archived, and not restored since.
pub(crate) fn started_again(site: &Site, folder: &Utf8Path) -> bool {
    !record_of(site, folder).with_extension(RESTORED).exists() && !archives(folder).is_empty()
}

pub(crate) fn note_restored(site: &Site, folder: &Utf8Path) -> Result<(), Error> {
    let (record, last) = (
        record_of(site, folder),
        archives(folder).pop().unwrap_or_default(),
    );
    create_private_dir(&site.state_dir)
        .and_then(|()| write_private(record.with_extension(RETURNED), last.as_str()))
        .and_then(|()| write_private(record.with_extension(RESTORED), ""))
        .map_err(Error::io(record))
}

/// The path of a folder's records, without an extension.
pub(crate) fn record_of(site: &Site, folder: &Utf8Path) -> Utf8PathBuf {
    (site.state_dir).join(EntryId::derived(&[folder.as_str().as_bytes()]).to_string())
}

/// An archive inside a repository holds private passages, and no longer fits the user's ignore rule.
/// This comes before the rename, so that a kill never leaves one in git's sight.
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
pub(crate) fn hides_archives(site: &Site) -> bool {
    let mut tops = site.checkout.other_worktrees();
    tops.push(site.checkout.worktree_top().to_owned());
    git::has_exclude(&site.checkout, EXCLUDE_PATTERN)
        && (tops.iter())
            .any(|top| git::has_untracked(&site.host, top, EXCLUDE_PATTERN) != Ok(false))
}
