//! Lists folders. One that cannot be read is empty.

use camino::{Utf8DirEntry, Utf8Path, Utf8PathBuf};
use mnemo_entry::note;

/// The files and folders in `folder`, sorted.
pub(crate) fn children(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let listed = folder.read_dir_utf8().into_iter().flatten().flatten();
    let mut paths = Vec::from_iter(listed.map(Utf8DirEntry::into_path));
    paths.sort();
    paths
}

/// The files at any depth. A link to a folder is not followed.
pub(crate) fn files_below(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let below = |path: Utf8PathBuf| match path.is_dir() && !path.is_symlink() {
        true => files_below(&path),
        false => vec![path],
    };
    children(folder).into_iter().flat_map(below).collect()
}

/// The page files of the wiki in `root`, sorted.
pub(crate) fn pages_in(root: &Utf8Path) -> Vec<Utf8PathBuf> {
    let mut pages = Vec::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        let listed = folder.read_dir_utf8().into_iter().flatten().flatten();
        for found in listed.filter(|found| !found.file_name().starts_with('.')) {
            if found.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(found.into_path());
            } else if note::markdown_stem(found.file_name()).is_some()
                && found.file_name() != mnemo_wiki_folder::LISTING
            {
                pages.push(found.into_path());
            }
        }
    }
    pages.sort();
    pages
}
