//! The memory folders that a checkout had before it was renamed or moved.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_discovery::project_dir_name;
use mnemo_entry::Entry;
use mnemo_host::fs::resolve_existing;
use mnemo_orchestrator::import::Source;

use super::topic::is_personal;
use crate::Site;
use crate::archives::{archives, is_archived};

/// The archived folders, other than `own`, that this project's `entries` were imported from on this
/// machine, and that no other checkout has today.
pub(super) fn folders(site: &Site, own: &Utf8Path, entries: &[Entry]) -> Vec<Utf8PathBuf> {
    // A note that shows in every project may have come from any project's folder.
    let origins: HashSet<&str> = entries
        .iter()
        .filter(|entry| !is_personal(entry) || entry.project.is_some())
        .filter_map(|entry| Some(entry.provenance.as_ref()?.origin.as_str()))
        .collect();
    let in_use = site.other_checkouts(|other| other.is_dir());
    let in_use: HashSet<String> = in_use.iter().map(project_dir_name).collect();
    // Once restored and connected again, the files are in the folder's own archive.
    let has_own_archive = !archives(own).is_empty();
    let projects = site.settings.config_dir().join("projects").read_dir_utf8();
    let mut folders: Vec<Utf8PathBuf> = (projects.into_iter().flatten().flatten())
        .filter(|project| !in_use.contains(project.file_name()))
        .map(|project| resolve_existing(project.path()).join("memory"))
        .filter(|folder| {
            let made = Source::origins(&site.machine, folder);
            folder != own && made.iter().any(|origin| origins.contains(origin.as_str()))
        })
        .filter(|folder| !has_own_archive || is_archived(site, folder))
        .collect();
    folders.sort();
    folders
}
