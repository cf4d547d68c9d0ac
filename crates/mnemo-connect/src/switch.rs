//! Writes `autoMemoryEnabled` into the local settings file, and takes it out again.

use mnemo_adapters::edit_json;
use mnemo_host::Task;
use mnemo_orchestrator::Error;
use mnemo_settings::{AUTO_MEMORY_ENABLED, JsonFile, LOCAL_EXCLUDE_PATTERN, SETTINGS_LIMIT, Scope};

use crate::{Site, Step, StepName, StepStatus};

/// Whether the local file holds the user's decision to keep auto memory.
pub(crate) fn user_wants_it_on(site: &Site) -> bool {
    site.settings
        .get_in(Scope::Local, AUTO_MEMORY_ENABLED)
        .is_some_and(|set| set.value == true)
}

/// Adds the local settings file to git's `info/exclude`. It names this machine's paths, and must not be committed.
pub(crate) fn exclude_local_settings(site: &Site, dry_run: bool) {
    if !dry_run
        && let Err(error) = mnemo_host::git::add_exclude(&site.checkout, LOCAL_EXCLUDE_PATTERN)
    {
        tracing::warn!(
            "cannot add {LOCAL_EXCLUDE_PATTERN} to git's info/exclude ({error}); do not commit that file"
        );
    }
}

pub(crate) fn switch(site: &Site, enabled: bool, dry_run: bool) -> Result<Step, Error> {
    exclude_local_settings(site, dry_run);
    let open = || Ok(site.settings.placement().open()?);
    let changed = edit_json(dry_run, open, |file| {
        Ok(file.set(&[AUTO_MEMORY_ENABLED], &enabled).map(drop)?)
    })?;
    let status = StepStatus::of(changed, dry_run);
    let file = site.settings.placement().path();
    let is = status.verb("is");
    let after = &site.discovery.once_switched_off;
    let detail = if enabled {
        report_line!(
            "auto memory {is} on in {file} (autoMemoryEnabled true) - later runs keep that; {task} turns it off",
            task = site.host.words(Task::SetAutoMemory(false))
        )
    } else if after.enabled {
        report_line!(
            "autoMemoryEnabled {is} false in {file}, but auto memory stays on: {}",
            after.why()
        )
    } else {
        report_line!(
            "auto memory {is} off in {file} (autoMemoryEnabled false) - the wiki is this checkout's one memory; {task} turns it back on",
            task = site.host.words(Task::SetAutoMemory(true))
        )
    };
    Ok(Step::new(StepName::AutoMemory, status, detail))
}

/// Removes a `false` from the local settings file. A `true` is the user's, and stays.
pub fn switch_back(site: &Site) -> Result<Step, Error> {
    let path = site.settings.placement().path();
    // Removing a key is right even in a file that Claude Code ignores.
    let open = || Ok(JsonFile::load(path, SETTINGS_LIMIT)?);
    let changed = edit_json(false, open, |file| {
        if file
            .get(&[AUTO_MEMORY_ENABLED])
            .is_some_and(|value| value == false)
        {
            file.remove(&[AUTO_MEMORY_ENABLED]);
        }
        Ok(())
    })?;
    let now = mnemo_discovery::discover(&site.host).by_files;
    let detail = match (changed, now.enabled) {
        (true, true) => report_line!(
            "autoMemoryEnabled false is taken out of {path}, so auto memory is on again"
        ),
        (false, true) => report_line!("{path} does not switch auto memory off"),
        (_, false) => report_line!(
            "{path} does not switch auto memory off now, but it stays off: {}",
            now.why()
        ),
    };
    Ok(Step::new(
        StepName::AutoMemory,
        StepStatus::of(changed, false),
        detail,
    ))
}

/// With no setting left in it, the file would only show in `git status`.
pub(crate) fn remove_empty_settings(site: &Site) -> Result<(), Error> {
    let (file, top) = (
        site.settings.placement().path(),
        site.checkout.worktree_top(),
    );
    let is_empty = file.symlink_metadata().is_ok_and(|it| it.is_file())
        && std::fs::read_to_string(file).is_ok_and(|text| text.trim() == "{}");
    let is_untracked = |name: &camino::Utf8Path| {
        mnemo_host::git::has_untracked(&site.host, top, name.as_str()) == Ok(true)
    };
    if is_empty && file.strip_prefix(top).is_ok_and(is_untracked) {
        std::fs::remove_file(file).map_err(Error::io(file))?;
    }
    Ok(())
}
