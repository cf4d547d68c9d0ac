//! How a folder's archives are named and found, and which of them a restore has used.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::{EntryId, Timestamp};
use mnemo_host::fs::{create_private_dir, read_limited, write_private};
use mnemo_orchestrator::Error;

use crate::Site;

const INFIX: &str = "-imported-";
/// The extension of the record that names the newest archive at the last restore.
const RETURNED: &str = "returned";
/// The extension of a record that is there from a restore until the next archive.
pub(crate) const RESTORED: &str = "restored";

/// `memory-imported-20261103T101500Z`, or the next second that is free.
pub(crate) fn free_name(folder: &Utf8Path, mut at: Timestamp) -> Utf8PathBuf {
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
pub(crate) fn is_archived(site: &Site, folder: &Utf8Path) -> bool {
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
