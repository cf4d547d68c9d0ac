//! The page files: where they go, and how they are replaced without losing what a person typed.

use std::collections::BTreeSet;
use std::fs::{self, Metadata, OpenOptions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::{Entry, page};
use mnemo_host::fs::{create_private_dir, read_limited};
use mnemo_wiki::{Version, WikiError};

use crate::STATE_DIR;

pub(crate) const MOST_PAGE_BYTES: u64 = 17 << 20;

/// A digest of a file's times, size and identity. Zero matches no file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Stamp(pub(crate) u64);

impl Stamp {
    pub(crate) fn of(file: &Metadata) -> Self {
        let mut hasher = DefaultHasher::new();
        (file.len(), file.modified().ok()).hash(&mut hasher);
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            // An editor can put the modification time back, but not the change time.
            (file.ino(), file.ctime(), file.ctime_nsec()).hash(&mut hasher);
        }
        Self(hasher.finish() | 1)
    }

    pub(crate) fn at(path: &Utf8Path) -> Self {
        fs::symlink_metadata(path)
            .map(|file| Self::of(&file))
            .unwrap_or_default()
    }
}

/// Options for a file that only its owner reads, if `private`.
pub(crate) fn open_options(private: bool) -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if private { 0o600 } else { 0o666 });
    #[cfg(not(unix))]
    let _ = private;
    options.truncate(false);
    options
}

/// Where an entry's page goes. It stays where it was while its name and area do.
pub(crate) fn file_for(entry: &Entry, before: Option<(&str, &str)>) -> String {
    if !entry.is_live() {
        return String::new();
    }
    let folder = entry
        .area
        .as_ref()
        .map(|area| format!("areas/{area}/"))
        .unwrap_or_default();
    match before {
        Some((name, file)) if name == entry.name && split(file).0 == folder => file.to_owned(),
        _ => format!("{folder}{}.md", entry.name),
    }
}

/// A page's folder, with its last `/`, and its file name.
pub(crate) fn split(file: &str) -> (&str, &str) {
    file.split_at(file.rfind('/').map_or(0, |slash| slash + 1))
}

/// One page's way from one revision to the next.
pub(crate) struct Placement<'a> {
    pub(crate) version: &'a Version,
    /// Empty for a tombstone.
    pub(crate) file: String,
    /// The file that it had, and what mnemo last knew it to say.
    pub(crate) before: Option<(String, Option<Entry>)>,
}

pub(crate) struct Pages<'a> {
    pub(crate) root: &'a Utf8Path,
    pub(crate) private: bool,
}

impl Pages<'_> {
    /// Puts a batch's pages in place and gives their stamps. Doing it twice does no harm.
    pub(crate) fn place(&self, placements: &[Placement<'_>]) -> Result<Vec<Stamp>, WikiError> {
        let mut folders = BTreeSet::new();
        // Old files go first, because another page of the batch may take the name.
        for Placement {
            version,
            file,
            before,
        } in placements
        {
            let Some((old, known)) = before else { continue };
            let path = self.root.join(old);
            let ours = known.iter().chain([&version.entry]);
            self.set_aside_unless(&path, ours)
                .map_err(WikiError::io(&path))?;
            if old != file {
                remove(&path).map_err(WikiError::io(&path))?;
                mnemo_host::fault::point("page-removed");
                folders.insert(split(old).0);
            }
        }
        let mut stamps = Vec::with_capacity(placements.len());
        for Placement {
            version,
            file,
            before,
        } in placements
        {
            if file.is_empty() {
                stamps.push(Stamp::default());
                continue;
            }
            let path = self.root.join(file);
            let folder = split(file).0;
            if folders.insert(folder) {
                let folder = self.root.join(folder);
                create_private_dir(&folder).map_err(WikiError::io(folder))?;
            }
            let replaces = before.as_ref().is_some_and(|(old, _)| old == file);
            let written = if replaces {
                self.replace(&path, version)
            } else {
                self.create(&path, version)
            };
            stamps.push(written.map_err(WikiError::io(&path))?);
            mnemo_host::fault::point("page-placed");
        }
        // With the names on disk, a page that is missing after a power cut was deleted by a person.
        if folders.iter().any(|folder| !folder.is_empty()) {
            folders.extend(["", "areas"]);
        }
        for folder in folders {
            sync_folder(&self.root.join(folder));
        }
        Ok(stamps)
    }

    /// Replaces a file in one step, without a flush: the journal has the text.
    pub(crate) fn replace(&self, path: &Utf8Path, version: &Version) -> io::Result<Stamp> {
        let next = self.root.join(STATE_DIR).join("next-page");
        remove(&next)?;
        let write = || {
            open_options(self.private)
                .write(true)
                .create_new(true)
                .open(&next)?
                .write_all(text_of(version).as_bytes())?;
            mnemo_host::fault::point("page-filled");
            fs::rename(&next, path)
        };
        write().inspect_err(|_| drop(remove(&next)))?;
        Ok(Stamp::at(path))
    }

    /// The same for a file that may hold what a person typed.
    pub(crate) fn overwrite(&self, path: &Utf8Path, version: &Version) -> io::Result<Stamp> {
        self.set_aside_unless(path, [&version.entry])?;
        self.replace(path, version)
    }

    fn create(&self, path: &Utf8Path, version: &Version) -> io::Result<Stamp> {
        match open_options(self.private)
            .write(true)
            .create_new(true)
            .open(path)
        {
            Ok(mut file) => {
                mnemo_host::fault::point("page-empty");
                file.write_all(text_of(version).as_bytes())
                    .inspect_err(|_| drop(remove(path)))?;
                Ok(Stamp::of(&file.metadata()?))
            }
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                self.overwrite(path, version)
            }
            Err(error) => Err(error),
        }
    }

    /// Keeps a file that is about to be replaced, unless it is one of our texts or the start of one.
    /// A person's file may hold what was never adopted: a private passage, a secret, a comment.
    pub(crate) fn set_aside_unless<'e>(
        &self,
        path: &Utf8Path,
        ours: impl IntoIterator<Item = &'e Entry>,
    ) -> io::Result<()> {
        let bytes = match read_limited(path, MOST_PAGE_BYTES) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            read => read.ok(),
        };
        if bytes.as_ref().is_some_and(|bytes| {
            ours.into_iter()
                .any(|entry| page::starts(entry, bytes).is_some())
        }) {
            return Ok(());
        }
        let kept = self.aside(path.file_name().unwrap_or_default())?;
        fs::rename(path, &kept)?;
        let text = bytes.and_then(|bytes| mnemo_entry::text::decode(&bytes).ok());
        if !text.is_some_and(|text| {
            mnemo_screen::screen(text).is_ok_and(|text| !text.removed_private())
        }) {
            tracing::warn!("{path} held text that is not in the wiki; that file is kept as {kept}");
        }
        Ok(())
    }

    /// A free path for something that must not be lost.
    pub(crate) fn aside(&self, name: &str) -> io::Result<Utf8PathBuf> {
        let folder = self.root.join(STATE_DIR).join("set-aside");
        create_private_dir(&folder)?;
        let tag = u32::from_le_bytes(mnemo_host::random_bytes()?);
        Ok(folder.join(format!(
            "{tag:08x}-{}",
            &name[..name.floor_char_boundary(200)]
        )))
    }
}

fn text_of(version: &Version) -> String {
    page::render_on(&version.entry, &version.revision.to_string())
}

pub(crate) fn remove(path: &Utf8Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => Ok(()),
    }
}

/// Makes a folder's names durable where the platform can.
pub(crate) fn sync_folder(folder: &Utf8Path) {
    if cfg!(unix)
        && let Err(error) = fs::File::open(folder).and_then(|folder| folder.sync_all())
    {
        tracing::debug!("cannot flush {folder}: {error}");
    }
}
