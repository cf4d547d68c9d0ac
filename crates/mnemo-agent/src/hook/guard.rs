//! With auto memory off, Claude Code still lets an agent write into the old folder, where no chat would read it.

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use mnemo_connect::Lack;
use mnemo_host::fs::resolve;
use mnemo_local::Local;

/// Why a write to `path` is turned down, if it is.
pub(super) fn objection(local: &Local, path: &Utf8Path) -> Option<String> {
    let site = local.site();
    let folder = &site.discovery.folder.path;
    let aimed = !site.discovery.auto_memory.enabled && real(path).starts_with(real(folder));
    // The setting may name the checkout or the home folder, and work there must go on.
    let has_tools = || {
        local
            .obstacles(&site)
            .iter()
            .all(|it| it.lack != Lack::Tools)
    };
    (aimed && site.has_plain_folder() && has_tools()).then(|| {
        let command = local.host().words(mnemo_host::Task::AddFromShell);
        format!("Auto memory is off in this checkout, and no chat reads {folder}. File this with the memory_write tool instead, or change an entry with memory_edit. If this chat has no such tool, run {command}.")
    })
}

/// The path with its symlinks resolved as far as it exists, and `..` taken literally below that.
fn real(path: &Utf8Path) -> Utf8PathBuf {
    let existing = path
        .ancestors()
        .find_map(|top| Some((resolve(top).ok()?, path.strip_prefix(top).ok()?)));
    let Some((mut real, rest)) = existing else {
        return path.to_owned();
    };
    for part in rest.components() {
        match part {
            Utf8Component::ParentDir => _ = real.pop(),
            name => real.push(name),
        }
    }
    real
}
