use std::fs::File;
use std::io::{Error, ErrorKind, Read, Result};
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};

use super::require_regular;

/// Reads a regular file of at most `max` bytes, following symlinks.
///
/// A larger file gives [`ErrorKind::FileTooLarge`] with the limit in its message, a folder
/// [`ErrorKind::IsADirectory`], and a pipe or device [`ErrorKind::InvalidInput`], without waiting.
pub fn read_limited(path: impl AsRef<Path>, max: u64) -> Result<Vec<u8>> {
    let file = open_without_waiting(path.as_ref())?;
    let entry = file.metadata()?;
    require_regular(&entry)?;
    if entry.len() > max {
        return Err(too_large(max));
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(usize::try_from(entry.len()).unwrap_or(0).saturating_add(1))?;
    // The file may grow while it is read.
    file.take(max.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > max {
        return Err(too_large(max));
    }
    Ok(bytes)
}

/// The absolute path of an existing entry, with every symlink resolved.
///
/// Unlike [`std::fs::canonicalize`] it spells Windows paths as other programs do, without `\\?\`.
pub fn resolve(path: impl AsRef<Utf8Path>) -> Result<Utf8PathBuf> {
    let path = path.as_ref().canonicalize_utf8()?;
    let Some(verbatim) = path.as_str().strip_prefix(r"\\?\") else {
        return Ok(path);
    };
    Ok(match verbatim.strip_prefix(r"UNC\") {
        Some(share) => format!(r"\\{share}").into(),
        None if verbatim.get(1..2) == Some(":") => verbatim.into(),
        None => path,
    })
}

/// The path with every symlink resolved, as far as it exists.
pub fn resolve_existing(path: &Utf8Path) -> Utf8PathBuf {
    resolve(path).unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolve_existing(parent).join(name),
        _ => path.to_owned(),
    })
}

#[cfg(unix)]
fn open_without_waiting(path: &Path) -> Result<File> {
    use rustix::fs::{Mode, OFlags};
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    Ok(rustix::io::retry_on_intr(|| rustix::fs::open(path, flags, Mode::empty()))?.into())
}

#[cfg(not(unix))]
fn open_without_waiting(path: &Path) -> Result<File> {
    require_regular(&path.metadata()?)?;
    File::open(path)
}

fn too_large(max: u64) -> Error {
    const MIB: u64 = 1024 * 1024;
    let limit = if max >= MIB && max.is_multiple_of(MIB) {
        format!("{} MiB", max / MIB)
    } else {
        format!("{max} bytes")
    };
    Error::new(
        ErrorKind::FileTooLarge,
        format!("it is larger than the limit of {limit}"),
    )
}
