//! Takes mnemo's hooks, server and permission out of the settings. Other people's stay.

use camino::Utf8Path;
use mnemo_host::Task;
use mnemo_settings::JsonFile;
use serde_json::{Value, json};

use crate::archive::{EXCLUDE_PATTERN, hides_archives};
use crate::lock::FolderLock;
use crate::switch::{open_to_clear, patch, status_of};
use crate::{Programs, Site, Step, StepName};
use mnemo_orchestrator::Error;

use crate::register::{ALLOW, EVENTS, PERMISSION, SERVER_NAME};

/// Removes mnemo's hooks, permission and server. Hooks in the user's settings stay while another
/// checkout has the server, unless `user_hooks` is set.
pub fn unregister(site: &Site, user_hooks: bool) -> Result<Vec<Step>, Error> {
    let step = |name, changed, detail| Step::new(name, status_of(changed, false), detail);
    let local = site.settings.placement().path();
    let mut steps = vec![match clear(site, local, false)? {
        true => step(
            StepName::Hooks,
            true,
            report_line!("mnemo's hooks and permission are taken out of {local}"),
        ),
        false => step(
            StepName::Hooks,
            false,
            report_line!("{local} has no hooks of mnemo's"),
        ),
    }];
    let (path, project) = (site.settings.claude_json(), site.project_entry());
    let keys = ["projects", &project, "mcpServers", SERVER_NAME];
    let lock = path
        .exists()
        .then(|| FolderLock::beside(path))
        .transpose()?;
    let removed = patch(
        false,
        || site.claude_json(),
        |file| {
            if file
                .get(&keys)
                .is_some_and(|entry| Programs::of_server(&site.host, &entry).is_some())
                && file.remove(&keys)
            {
                // An entry with more in it is Claude Code's, and had its empty `mcpServers` before.
                if file.get(&keys[..2]) == Some(json!({"mcpServers": {}})) {
                    file.prune(&keys[..3]);
                }
            }
            Ok(())
        },
    )?;
    drop(lock);
    steps.push(match removed {
        true => step(
            StepName::Tools,
            true,
            report_line!("the MCP server mnemo is taken out of {path}"),
        ),
        false => step(
            StepName::Tools,
            false,
            report_line!("{path} has no server of mnemo's for this checkout"),
        ),
    });
    if site.has_user_hooks() {
        let (user, projects) = (
            site.user_settings(),
            site.claude_json()?.get(&["projects"]).unwrap_or_default(),
        );
        let uses = |(root, entry): &(&String, &Value)| {
            Programs::of_server(&site.host, &entry["mcpServers"][SERVER_NAME]).is_some()
                && Utf8Path::new(root).try_exists().unwrap_or(true)
        };
        steps.push(
            match projects
                .as_object()
                .and_then(|projects| projects.iter().find(uses))
                .filter(|_| !user_hooks)
            {
                Some((other, _)) => step(
                    StepName::Hooks,
                    false,
                    report_line!(
                        "the hooks in {user} stay, since {other} uses them; {task} removes them",
                        task = site.host.words(Task::RemoveUserHooks)
                    ),
                ),
                None => step(
                    StepName::Hooks,
                    clear(site, &user, false)?,
                    report_line!("mnemo's hooks and permission are taken out of {user}"),
                ),
            },
        );
    }
    Ok(steps)
}

/// Takes mnemo's lines out of git's `info/exclude`: that for the local settings file if `settings` is set, and that
/// for archives unless it still hides one.
pub fn unexclude(site: &Site, settings: bool) -> Result<(), Error> {
    let hides_none = !hides_archives(site);
    let patterns = [
        (settings, mnemo_settings::LOCAL_EXCLUDE_PATTERN),
        (hides_none, EXCLUDE_PATTERN),
    ];
    let mut patterns = patterns.into_iter().filter(|(goes, _)| *goes);
    patterns.try_for_each(|(_, pattern)| {
        mnemo_host::git::remove_exclude(&site.checkout, pattern)
            .map_err(Error::io("git's info/exclude"))
    })
}

pub(crate) fn clear(site: &Site, path: &Utf8Path, dry_run: bool) -> Result<bool, Error> {
    patch(
        dry_run,
        || open_to_clear(path),
        |file| {
            if file.remove_elements(&ALLOW, |rule| rule == PERMISSION) > 0 {
                file.prune(&ALLOW);
            }
            for (event, ..) in EVENTS.into_iter().rev() {
                if remove_from(site, file, event) {
                    file.prune(&["hooks", event]);
                }
            }
            Ok(())
        },
    )
}

/// Takes our entries out of one event.
fn remove_from(site: &Site, file: &mut JsonFile, event: &str) -> bool {
    file.remove_hooks(event, |entry| {
        Programs::of_hook(&site.host, entry).is_some()
    })
}
