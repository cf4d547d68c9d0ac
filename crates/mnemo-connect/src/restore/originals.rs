//! The files that were imported from a folder, and what has become of each.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io;
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::{Entry, EntryId, note};
use mnemo_orchestrator::import::{Imported, Options, Status};
use mnemo_orchestrator::{Error, Memory};

use crate::Site;
use crate::archives::{is_archived, original};
use crate::folder::Folder;

/// A file of an archive, or of a folder that stayed in place.
pub(super) struct Original {
    pub(super) path: Utf8PathBuf,
    /// Its live entries.
    pub(super) entries: Vec<EntryId>,
    pub(super) fate: Fate,
}

impl Original {
    /// `parts` is what a dry run says of the file's entries.
    fn of(path: Utf8PathBuf, parts: &[Imported], live: &HashMap<EntryId, &Entry>) -> Self {
        let imported = parts
            .iter()
            .filter(|part| part.status == Status::AlreadyImported);
        let entries = Vec::from_iter(imported.clone().filter_map(|part| live.get(&part.id?)));
        let is_unedited = entries.iter().all(|entry| entry.created == entry.updated);
        let fate = if imported.count() == entries.len() && is_unedited {
            Fate::Unchanged
        } else if entries.is_empty() {
            Fate::Removed
        } else {
            Fate::Edited
        };
        let entries = entries.iter().map(|entry| entry.id).collect();
        Self {
            path,
            entries,
            fate,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    /// The wiki says what the file says, or never had it.
    Unchanged,
    Edited,
    Removed,
}

#[derive(Default)]
pub(super) struct Originals {
    pub(super) archives: Vec<Utf8PathBuf>,
    /// Whether an earlier restore has gone by them already.
    pub(super) were_restored: bool,
    /// By their path in the folder. Of two with one name, the newer counts.
    pub(super) files: BTreeMap<String, Original>,
}

impl Originals {
    pub(super) fn find(
        memory: &Memory,
        site: &Site,
        folder: &Folder,
        archives: Vec<Utf8PathBuf>,
        live: &HashMap<EntryId, &Entry>,
    ) -> Result<Self, Error> {
        let options = Options {
            dry_run: true,
            ..Options::default()
        };
        let mut files = BTreeMap::new();
        for place in [&folder.path]
            .into_iter()
            .chain(&archives)
            .filter(|place| place.is_dir())
        {
            let source = folder.source(site, place)?.with_subfolders()?;
            let source = if place == &folder.path {
                source
            } else {
                source.standing_for(original(place))
            };
            let plan = memory.import(&source, &options, &mut |_| {})?.entries;
            for parts in plan.chunk_by(|one, next| one.file == next.file) {
                let is_imported = |part: &Imported| part.status == Status::AlreadyImported;
                if place != &folder.path || parts.iter().any(is_imported) {
                    let name = &parts[0].file;
                    files.insert(name.clone(), Original::of(place.join(name), parts, live));
                }
            }
        }
        let mut archived = archives.iter().map(|archive| original(archive));
        let were_restored =
            !is_archived(site, &folder.entry) && !archived.any(|it| is_archived(site, it));
        Ok(Self {
            archives,
            files,
            were_restored,
        })
    }

    /// Whether the entry came from one of the files.
    pub(super) fn has(&self, id: EntryId) -> bool {
        self.files.values().any(|file| file.entries.contains(&id))
    }

    /// Makes `folder` a link again if it was one, and its target still has every file.
    pub(super) fn relink(&self, folder: &Utf8Path) -> Result<(), Error> {
        let is_intact = self.files.values().all(|file| file.fate == Fate::Unchanged);
        match self.archives.last().filter(|archive| archive.is_symlink()) {
            Some(link) if is_intact && folder.symlink_metadata().is_err() => {
                copy_link(link.as_std_path(), folder.as_std_path()).map_err(Error::io(folder))
            }
            _ => Ok(()),
        }
    }

    /// Copies what has not changed, indexes aside, and gives the names of the new files. No file is replaced.
    pub(super) fn copy_to(&self, folder: &Utf8Path) -> Result<Vec<String>, Error> {
        let is_wanted = |name: &str| {
            !note::is_index(name)
                && self
                    .files
                    .get(name)
                    .is_none_or(|file| file.fate == Fate::Unchanged)
        };
        let mut written = Vec::new();
        for archive in self.archives.iter().rev() {
            if archive.is_dir() {
                copy_folder(
                    archive.as_std_path(),
                    folder.as_std_path(),
                    "",
                    &is_wanted,
                    &mut written,
                )
                .map_err(Error::io(folder))?;
            }
        }
        Ok(written)
    }
}

fn copy_folder(
    from: &Path,
    to: &Path,
    prefix: &str,
    is_wanted: &dyn Fn(&str) -> bool,
    written: &mut Vec<String>,
) -> io::Result<()> {
    if !to.is_dir() {
        fs::create_dir_all(to)?;
        fs::set_permissions(to, from.metadata()?.permissions())?;
    }
    for file in fs::read_dir(from)? {
        let file = file?;
        let (name, target) = (
            format!("{prefix}{}", file.file_name().to_string_lossy()),
            to.join(file.file_name()),
        );
        let kind = file.file_type()?;
        if kind.is_dir() {
            copy_folder(
                &file.path(),
                &target,
                &format!("{name}/"),
                is_wanted,
                written,
            )?;
        } else if is_wanted(&name)
            && target.symlink_metadata().is_err()
            && (kind.is_file() || kind.is_symlink())
        {
            copy_file(&file.path(), &target)?;
            written.push(name);
        }
    }
    Ok(())
}

/// With its mode and time. A copy that is cut short leaves no half file under the name.
pub(super) fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_symlink() {
        return copy_link(from, to);
    }
    let (metadata, next) = (from.metadata()?, to.with_file_name(".mnemo-restoring"));
    let write = || {
        let mut copy = fs::File::create(&next)?;
        copy.set_permissions(metadata.permissions())?;
        io::copy(&mut fs::File::open(from)?, &mut copy)?;
        copy.set_modified(metadata.modified()?)?;
        fs::rename(&next, to)
    };
    write().inspect_err(|_| drop(fs::remove_file(&next)))
}

#[cfg(unix)]
fn copy_link(from: &Path, to: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(from.read_link()?, to)
}

/// Making a link takes a privilege here, so a file's content is copied, and a folder's by the caller.
#[cfg(not(unix))]
fn copy_link(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_file() {
        fs::copy(from, to).map(drop)
    } else {
        Ok(())
    }
}
