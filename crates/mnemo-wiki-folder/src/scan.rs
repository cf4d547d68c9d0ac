//! Compares the pages' times with the catalog. Every search and brief does this, so it is kept lean.

use std::collections::HashSet;
use std::fs::{self, DirEntry, Metadata};
use std::io;
use std::sync::{Mutex, PoisonError};

use camino::Utf8PathBuf;
use foldhash::{HashMap, HashMapExt};
use mnemo_entry::{Area, EntryId, note};
use mnemo_host::fs::read_limited;
use mnemo_wiki::{Notice, WikiError};

use crate::catalog::{By, Row};
use crate::listing::LISTING;
use crate::pages::{MOST_PAGE_BYTES, Stamp, split};
use crate::store::Store;

/// From this many pages on, a second thread is worth starting.
const MANY_PAGES: usize = 300;
/// How many names a thread takes at a time.
const RUN: usize = 64;

/// The pages whose times are not what the catalog has.
#[derive(Default)]
pub(crate) struct Scan {
    pub(crate) touched: Vec<Touched>,
    pub(crate) missing: HashSet<EntryId>,
    pub(crate) notices: Vec<Notice>,
}

impl Scan {
    pub(crate) fn is_clean(&self) -> bool {
        self.touched.is_empty() && self.missing.is_empty()
    }
}

pub(crate) struct Touched {
    pub(crate) file: String,
    pub(crate) metadata: Metadata,
    /// The entry that had this file.
    pub(crate) owner: Option<EntryId>,
}

impl Touched {
    /// Whether the file has changed again since the scan.
    pub(crate) fn has_changed(&self, root: &camino::Utf8Path) -> bool {
        Stamp::at(&root.join(&self.file)) != Stamp::of(&self.metadata)
    }
}

/// What one thread found in one folder.
#[derive(Default)]
struct Found {
    seen: Vec<EntryId>,
    touched: Vec<Touched>,
    irregular: Vec<String>,
}

impl Store<'_> {
    pub(crate) fn scan(&self) -> Result<Scan, WikiError> {
        let mut expected: HashMap<&str, &Row> = HashMap::with_capacity(self.catalog.rows().len());
        expected.extend(
            self.catalog
                .heads()
                .filter(|row| row.is_live())
                .map(|row| (row.file.as_str(), row)),
        );
        let (mut scan, mut seen) = (Scan::default(), Vec::with_capacity(expected.len()));
        for folder in self.folders()? {
            let path = self.folder.root.join(&folder);
            let names = Mutex::new(fs::read_dir(&path).map_err(WikiError::io(&path))?);
            let look = || look_at(&names, &folder, &expected);
            let halves = std::thread::scope(|scope| {
                let second = (folder.is_empty() && expected.len() >= MANY_PAGES)
                    .then(|| std::thread::Builder::new().spawn_scoped(scope, look).ok())
                    .flatten();
                let first = look();
                [
                    first,
                    second.map_or_else(
                        || Ok(Found::default()),
                        |second| {
                            second
                                .join()
                                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                        },
                    ),
                ]
            });
            for found in halves {
                let found = found.map_err(WikiError::io(&path))?;
                seen.extend(found.seen);
                scan.touched.extend(found.touched);
                scan.notices.extend(found.irregular.iter().map(|name| {
                    Notice::new(path.join(name), "left out: it is not a regular file")
                }));
            }
        }
        if seen.len() != expected.len() {
            let seen: HashSet<EntryId> = seen.into_iter().collect();
            scan.missing = expected
                .values()
                .map(|row| row.id)
                .filter(|id| !seen.contains(id))
                .collect();
        }
        scan.notices.sort_by(|a, b| a.place.cmp(&b.place));
        // A page that stayed where it was keeps its id before any copy of it can claim that.
        scan.touched
            .sort_by(|a, b| (a.owner.is_none(), &a.file).cmp(&(b.owner.is_none(), &b.file)));
        Ok(scan)
    }

    /// Whether each of these paths below the wiki is as the catalog has it, as after a write of mnemo's own.
    pub(crate) fn are_unchanged(&mut self, files: &[&str]) -> Result<bool, WikiError> {
        self.fetch(files.iter().map(|file| By::File(file)))?;
        let live = self.catalog.heads().filter(|row| row.is_live());
        let rows: HashMap<&str, &Row> = live.map(|row| (row.file.as_str(), row)).collect();
        Ok(files.iter().all(|file| {
            let (name, path) = (split(file).1, self.folder.root.join(file));
            match rows.get(file) {
                Some(row) => !row.is_touched(&self.folder.root),
                None if name.starts_with('.') || name.eq_ignore_ascii_case(LISTING) => true,
                // Anything else may be a folder of pages.
                None => note::markdown_stem(name).is_some() && path.symlink_metadata().is_err(),
            }
        }))
    }

    /// Where these pages of a project's wiki are, if they were only moved to a folder that is not read.
    /// Taking that for a delete would remove them for the whole team.
    pub(crate) fn misplaced(&self, missing: &[&Row]) -> HashMap<EntryId, Utf8PathBuf> {
        let mut misplaced = HashMap::new();
        if missing.is_empty() || self.folder.project.is_none() {
            return misplaced;
        }
        let by_name: HashMap<&str, EntryId> = missing
            .iter()
            .map(|row| (split(&row.file).1, row.id))
            .collect();
        let mut folders = vec![self.folder.root.clone()];
        while let Some(folder) = folders.pop() {
            let listed = folder.read_dir_utf8().into_iter().flatten().flatten();
            for found in listed.filter(|found| !found.file_name().starts_with('.')) {
                let holds = |id: &&EntryId| {
                    let page = read_limited(found.path(), MOST_PAGE_BYTES).unwrap_or_default();
                    memchr::memmem::find(&page, id.to_string().as_bytes()).is_some()
                };
                if found.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.push(found.into_path());
                } else if let Some(id) = by_name.get(found.file_name()).filter(holds) {
                    misplaced.insert(*id, found.into_path());
                }
            }
        }
        misplaced
    }

    /// The wiki's own folder and those of its areas.
    fn folders(&self) -> Result<Vec<String>, WikiError> {
        let mut folders = vec![String::new()];
        let areas = self.folder.root.join("areas");
        if is_folder(&areas).map_err(WikiError::io(&areas))? {
            for found in fs::read_dir(&areas).map_err(WikiError::io(&areas))? {
                let name = found.map_err(WikiError::io(&areas))?.file_name();
                let name = name.into_string().unwrap_or_default();
                let path = areas.join(&name);
                if name.parse::<Area>().is_ok() && is_folder(&path).map_err(WikiError::io(&path))? {
                    folders.push(format!("areas/{name}/"));
                }
            }
        }
        Ok(folders)
    }
}

/// A folder that is out of reach, as behind a link to a missing drive, is an error: its pages must not count as deleted.
fn is_folder(path: &camino::Utf8Path) -> io::Result<bool> {
    match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => Ok(false),
        found => Ok(found?.is_dir()),
    }
}

fn look_at(
    names: &Mutex<fs::ReadDir>,
    folder: &str,
    expected: &HashMap<&str, &Row>,
) -> io::Result<Found> {
    let mut found = Found::default();
    let mut file = folder.to_owned();
    loop {
        let run: Vec<DirEntry> = names
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .by_ref()
            .take(RUN)
            .collect::<Result<_, _>>()?;
        if run.is_empty() {
            return Ok(found);
        }
        for page in run {
            let name = page.file_name();
            let is_page = |name: &&str| {
                !name.starts_with('.')
                    && !name.eq_ignore_ascii_case(LISTING)
                    && note::markdown_stem(name).is_some()
            };
            let Some(name) = name.to_str().filter(is_page) else {
                continue;
            };
            let metadata = match page.metadata() {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                read => read?,
            };
            file.replace_range(folder.len().., name);
            let row = expected.get(file.as_str());
            found.seen.extend(row.map(|row| row.id));
            if !metadata.is_file() {
                found.irregular.push(name.to_owned());
            } else if row.is_none_or(|row| row.stamp != Stamp::of(&metadata)) {
                found.touched.push(Touched {
                    file: file.clone(),
                    metadata,
                    owner: row.map(|row| row.id),
                });
            }
        }
    }
}
