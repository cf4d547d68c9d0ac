use std::fs::{self, File, Metadata};
use std::io::{Error, ErrorKind, Result, Write};
use std::path::{Path, PathBuf};

use super::require_regular;
use crate::fault;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Kept,
    OwnerOnly,
}

/// Replaces a file so that a reader, or a crash, sees either all the old bytes or all the new.
///
/// The file keeps its mode. A symlink is written through, even a dangling one. The folder must
/// exist. An error leaves no temporary file behind; what a kill leaves goes with the next write.
pub fn write_atomic(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace(path.as_ref(), bytes.as_ref(), Access::Kept)
}

/// Like [`write_atomic`], but only the owner can read the file (mode 0600), at every moment.
pub fn write_private(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace(path.as_ref(), bytes.as_ref(), Access::OwnerOnly)
}

/// Replaces a file that the program can do without, such as a cache. A reader sees all the old
/// bytes or all the new, but nothing is flushed, so a power cut may leave neither. The folder is
/// created as by [`create_private_dir`], and only the owner can read the file.
pub fn write_disposable(path: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
    let path = path.as_ref();
    create_private_dir(folder_of(path))?;
    let random = u64::from_le_bytes(crate::random_bytes()?);
    let temporary = path.with_extension(format!("{random:016x}"));
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.write(true).create_new(true).open(&temporary);
    let filled = file.and_then(|mut file| file.write_all(bytes));
    let written = filled.and_then(|()| fs::rename(&temporary, path));
    written.inspect_err(|_| drop(fs::remove_file(&temporary)))
}

/// Creates a folder and its missing parents with mode 0700. Existing ones keep their mode.
pub fn create_private_dir(path: impl AsRef<Path>) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// The entry that a write to `path` lands in: the end of its chain of symlinks, existing or not.
pub fn link_target(path: impl AsRef<Path>) -> Result<PathBuf> {
    let mut path = path.as_ref().to_owned();
    for _ in 0..=MAX_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        path = folder_of(&path).join(path.read_link()?);
    }
    Err(Error::new(
        ErrorKind::InvalidInput,
        "its symbolic links form a loop",
    ))
}

/// Checks that the folder `dir` could take a new file, after being created if it is missing.
/// Nothing is written.
pub fn check_writable(dir: impl AsRef<Path>) -> Result<()> {
    for dir in dir.as_ref().ancestors() {
        let dir = if dir.as_os_str().is_empty() {
            Path::new(".")
        } else {
            dir
        };
        return match dir.metadata() {
            Ok(entry) if entry.is_dir() => may_add_to(dir),
            Ok(_) => Err(Error::new(ErrorKind::NotADirectory, "it is not a folder")),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            Err(error) if dir.is_symlink() => Err(Error::new(
                error.kind(),
                "it is behind a symbolic link that leads nowhere",
            )),
            Err(_) => continue,
        };
    }
    Err(ErrorKind::NotFound.into())
}

#[cfg(unix)]
fn may_add_to(dir: &Path) -> Result<()> {
    use rustix::fs::Access;
    Ok(rustix::fs::access(dir, Access::WRITE_OK | Access::EXEC_OK)?)
}

/// Windows decides by access lists, which only a write would put to the test.
#[cfg(not(unix))]
fn may_add_to(_: &Path) -> Result<()> {
    Ok(())
}

fn replace(path: &Path, bytes: &[u8], access: Access) -> Result<()> {
    let target = link_target(path)?;
    let old = match target.metadata() {
        Ok(entry) => require_regular(&entry).map(|()| Some(entry))?,
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let folder = folder_of(&target);
    let mut options = File::options();
    #[cfg(unix)]
    if old.is_some() || access == Access::OwnerOnly {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    let (file, temporary) = loop {
        let random = u64::from_le_bytes(crate::random_bytes()?);
        let temporary = folder.join(format!(".mnemo-{random:016x}.tmp"));
        let file = options.write(true).create_new(true).open(&temporary)?;
        fault::point("file-made");
        if cfg!(unix) && file.lock().is_ok() {
            remove_abandoned(folder);
        }
        // Until it was locked, another writer could take it for abandoned.
        if temporary.try_exists()? {
            break (file, temporary);
        }
    };
    let written = fill(&file, bytes, old, access).and_then(|()| {
        fault::point("file-filled");
        fs::rename(&temporary, &target)
    });
    drop(file);
    if written.is_err() {
        let _ = fs::remove_file(&temporary);
    } else if cfg!(unix) {
        // The rename has happened, and some file systems cannot flush a folder.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
    }
    fault::point("file-replaced");
    written
}

/// Removes the temporary files of writers that were killed: a copy of the local settings must not
/// lie in a checkout, where git sees it. A living writer locks its file before the first byte.
fn remove_abandoned(folder: &Path) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name();
        let random = (name.to_str())
            .and_then(|name| name.strip_prefix(".mnemo-")?.strip_suffix(".tmp"))
            .unwrap_or_default();
        if random.len() == 16
            && random.bytes().all(|byte| byte.is_ascii_hexdigit())
            && (entry.metadata()).is_ok_and(|found| found.is_file())
            && let Ok(file) = File::open(entry.path())
            && file.try_lock().is_ok()
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn fill(mut file: &File, bytes: &[u8], old: Option<Metadata>, access: Access) -> Result<()> {
    file.write_all(bytes)?;
    if let Some(old) = old {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Under sudo this keeps the file the user's. Others may not give files away.
            let _ = fchown(file, Some(old.uid()), Some(old.gid()));
        }
        if access == Access::Kept {
            file.set_permissions(old.permissions())?;
        }
    }
    file.sync_all()
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}
