//! Tells a copy of Claude Code's memory from a folder that another program may be using.

use camino::Utf8Path;
use mnemo_entry::note::{self, Note};
use mnemo_host::fs::{read_limited, resolve_existing};
use mnemo_orchestrator::import::MOST_FILE_BYTES;

use crate::Site;

/// Whether `folder`, whose links are resolved, is known to be auto memory or a copy of it.
pub(crate) fn is_auto_memory(site: &Site, folder: &Utf8Path) -> bool {
    let parts = Vec::from_iter(folder);
    let in_a_profile = |pair: &[&str]| pair[0].starts_with(".claude") && pair[1] == "projects";
    folder.starts_with(resolve_existing(
        &site.settings.config_dir().join("projects"),
    )) || parts.windows(2).any(in_a_profile)
        || (!is_in_hidden_folder(site, folder) && has_memory_files(folder))
}

/// Programs keep their files in folders such as `.serena`. One above the home or the checkout does not count.
fn is_in_hidden_folder(site: &Site, folder: &Utf8Path) -> bool {
    let places = [site.host.home(), site.checkout.worktree_top()].map(resolve_existing);
    folder
        .ancestors()
        .take_while(|above| !places.iter().any(|place| place.starts_with(above)))
        .any(|above| above.file_name().is_some_and(|name| name.starts_with('.')))
}

/// Whether it has a `MEMORY.md`, or a note with one of auto memory's types, and is not a vault of Obsidian's.
fn has_memory_files(folder: &Utf8Path) -> bool {
    let is_typed = |name: &str| {
        let bytes = read_limited(folder.join(name), MOST_FILE_BYTES).unwrap_or_default();
        let note = Note::parse(name, &String::from_utf8_lossy(&bytes));
        note.entry_type.is_some()
    };
    let mut files = folder.read_dir_utf8().into_iter().flatten().flatten();
    !folder.ancestors().any(|it| it.join(".obsidian").exists())
        && files.any(|file| {
            let name = file.file_name();
            note::is_index(name) || (note::markdown_stem(name).is_some() && is_typed(name))
        })
}
