//! `sync`.

use std::time::Duration;

use mnemo_entry::ProjectKey;
use mnemo_local::{Access, Local};
use mnemo_orchestrator::Error;
use serde_json::json;

use crate::failure::{Exit, Failure, Outcome};
use crate::terminal::{BAD, KEY, Terminal};

pub(super) fn sync(
    local: &Local,
    project: Option<ProjectKey>,
    background: bool,
    confirm_removals: bool,
    terminal: &mut Terminal,
) -> Outcome {
    let project = super::project_of(local, project)?;
    if background {
        local.syncer().run_in_background(project.as_ref())?;
        embed(local, project.as_ref(), Duration::ZERO)?;
        return Ok(Exit::Done);
    }
    let spaces = if confirm_removals {
        local.syncer().run_with_removals(project.as_ref())?
    } else {
        local.syncer().run(project.as_ref())?
    };
    let embedded = embed(local, project.as_ref(), Duration::from_secs(600));
    let count = embedded.as_ref().ok().copied().flatten();
    if spaces.is_empty() && project.is_none() && local.config().embeddings.is_none() {
        return Err(Error::NoProject.into());
    }
    let told = spaces.iter().map(|space| {
        let mut fields = json!({"space": space.space, "url": space.url, "report": space.report, "error": space.error.as_ref().map(ToString::to_string)});
        if let Some(key) = &space.shared {
            fields["shared"] = json!(key);
        }
        fields
    });
    terminal.result(
        &json!({"wikis": told.collect::<Vec<_>>(), "embedded": count}),
        |terminal| {
            for space in spaces.iter().filter(|space| space.error.is_none()) {
                let report = &space.report;
                let is_level = report.pushed + report.pulled + report.merged == 0;
                if is_level && space.warnings().is_empty() && terminal.is_for_person() {
                    terminal.line(&report_line!("up to date with {}", space.url));
                } else {
                    terminal.line(&space.summary());
                }
            }
            if let Some(count) = count {
                terminal.line(&report_line!(
                    "search by meaning is up to date; entries embedded now: {count}"
                ));
            } else if spaces.iter().all(|space| space.shared.is_some()) {
                terminal.line(&report_line!(
                    "this project's wiki is on this machine only; `{program} connect --wiki URL --dry-run` shows what sharing it would publish",
                    program = terminal.program
                ));
            }
        },
    );
    for space in &spaces {
        space
            .warnings()
            .iter()
            .for_each(|warning| terminal.warn(warning));
        if let Some(error) = space.error.as_ref().filter(|_| space.shared.is_none()) {
            terminal.note(BAD, "error:", &format!(" {error}"));
            if let Some(fix) = error.fix() {
                terminal.note(KEY, "hint:", &format!(" {}", terminal.worded(&fix)));
            }
        }
    }
    for notice in local.take_purge_notices(project.as_ref()) {
        terminal.warn(&notice);
    }
    if let Err(failure) = &embedded {
        terminal.warn(&failure.message);
    }
    Ok(Exit::unless_refused(
        spaces.iter().all(|it| it.shared.is_some() || it.is_sent()) && embedded.is_ok(),
    ))
}

/// How many entries were embedded, if search by meaning is on.
fn embed(
    local: &Local,
    project: Option<&ProjectKey>,
    wait: Duration,
) -> Result<Option<usize>, Failure> {
    if local.config().embeddings.is_none() {
        return Ok(None);
    }
    let fed = mnemo_kit::meaning::feed(local, &local.memory(project, Access::Write)?, wait);
    fed.map(Some)
        .map_err(|error| Failure::refused(&error, error.advice()))
}
