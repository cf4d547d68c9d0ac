//! Writes `autoMemoryEnabled` into the local settings file, and takes it out again.

use camino::Utf8Path;
use mnemo_host::Task;
use mnemo_settings::{AUTO_MEMORY_ENABLED, JsonFile, LOCAL_EXCLUDE_PATTERN, SETTINGS_LIMIT, Scope};

use crate::{Site, Step, StepName, StepStatus};
use mnemo_orchestrator::Error;

/// Whether the local file holds the user's decision to keep auto memory.
pub(crate) fn user_wants_it_on(site: &Site) -> bool {
    site.settings
        .get_in(Scope::Local, AUTO_MEMORY_ENABLED)
        .is_some_and(|set| set.value == true)
}

/// Edits a JSON file, again if another program saves it meanwhile. Gives whether there was anything to change.
pub(crate) fn patch(
    dry_run: bool,
    open: impl Fn() -> Result<JsonFile, mnemo_settings::Error>,
    edit: impl Fn(&mut JsonFile) -> Result<(), mnemo_settings::Error>,
) -> Result<bool, Error> {
    let mut tries = 5;
    loop {
        let mut file = open()?;
        edit(&mut file)?;
        match if dry_run {
            Ok(file.changed())
        } else {
            file.save()
        } {
            Err(mnemo_settings::Error::ChangedMeanwhile { .. }) if tries > 0 => tries -= 1,
            saved => return Ok(saved?),
        }
    }
}

/// Edits the local settings file, and keeps it out of git.
pub(crate) fn patch_local(
    site: &Site,
    dry_run: bool,
    edit: impl Fn(&mut JsonFile) -> Result<(), mnemo_settings::Error>,
) -> Result<bool, Error> {
    if !dry_run
        && let Err(error) = mnemo_host::git::add_exclude(&site.checkout, LOCAL_EXCLUDE_PATTERN)
    {
        tracing::warn!(
            "cannot add {LOCAL_EXCLUDE_PATTERN} to git's info/exclude ({error}); do not commit that file"
        );
    }
    patch(dry_run, || site.settings.placement().open(), edit)
}

pub(crate) fn status_of(changed: bool, dry_run: bool) -> StepStatus {
    match (changed, dry_run) {
        (false, _) => StepStatus::Unchanged,
        (true, true) => StepStatus::Planned,
        (true, false) => StepStatus::Done,
    }
}

pub(crate) fn switch(site: &Site, enabled: bool, dry_run: bool) -> Result<Step, Error> {
    let changed = patch_local(site, dry_run, |file| {
        file.set(&[AUTO_MEMORY_ENABLED], &enabled).map(drop)
    })?;
    let status = status_of(changed, dry_run);
    let file = site.settings.placement().path();
    let is = if status == StepStatus::Planned {
        "would be"
    } else {
        "is"
    };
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

/// Opens a file to take something out of it, which is right even if Claude Code would void it.
pub(crate) fn open_to_clear(path: &Utf8Path) -> Result<JsonFile, mnemo_settings::Error> {
    JsonFile::load(path, SETTINGS_LIMIT)
}

/// Removes a `false` from the local settings file. A `true` is the user's, and stays.
pub fn switch_back(site: &Site, dry_run: bool) -> Result<Step, Error> {
    let path = site.settings.placement().path();
    let changed = patch(
        dry_run,
        || open_to_clear(path),
        |file| {
            if file
                .get(&[AUTO_MEMORY_ENABLED])
                .is_some_and(|value| value == false)
            {
                file.remove(&[AUTO_MEMORY_ENABLED]);
            }
            Ok(())
        },
    )?;
    let now = mnemo_discovery::discover(&site.host).by_files;
    let detail = match (changed, now.enabled || dry_run) {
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
        status_of(changed, dry_run),
        detail,
    ))
}
