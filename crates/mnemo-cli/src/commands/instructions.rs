//! `knowledge import-instructions` and `knowledge review`.

use mnemo_entry::ProjectKey;
use mnemo_local::Local;
use mnemo_orchestrator::connect::{Mode, Request};
use mnemo_orchestrator::import::{ImportReport, Instructions};
use mnemo_orchestrator::{Error, Memory};
use mnemo_remote::Wikis;

use super::connect::{self, ImportedLocal};
use super::mcp::programs;
use super::write::{self, Wrote};
use crate::args::{ImportInstructionsArgs, InstructionScope};
use crate::failure::{Exit, Outcome};
use crate::lines;
use crate::terminal::{FAINT, Terminal};

pub(super) fn import(
    local: &mut Local,
    named: Option<ProjectKey>,
    args: ImportInstructionsArgs,
    terminal: &mut Terminal,
) -> Outcome {
    let project = named.map_or_else(|| local.project(), |project| Ok(Some(project)))?;
    let project = project.ok_or(Error::NoProject)?;
    let mut which = Instructions::default();
    (which.local, which.managed) = (args.local, args.managed);
    (which.user, which.expand_imports) =
        (args.scope == InstructionScope::User, args.expand_imports);
    let mut request = Request::default();
    (request.mode, request.import) = (Mode::Instructions(which), args.import.into());
    request.programs = Some(programs()?);
    let report = connect::run(local, &project, &request, &Wikis::default(), terminal)?;
    let top = local.checkout().worktree_top().as_str();
    let mut import = (report.import.clone())
        .unwrap_or_else(|| ImportReport::new(project, top, request.import.dry_run));
    import.warnings.extend(report.warnings.iter().cloned());
    let (steps, any_new) = (&report.steps, import.counts.imported > 0);
    terminal.result(&ImportedLocal { import, steps }, |terminal| {
        connect::print(&report, steps.iter(), false, terminal);
        if any_new {
            terminal.line(&report_line!(
                "new entries are marked unreviewed; `mnemo-cli knowledge review` lists them"
            ));
        }
    });
    Ok(connect::finish(&report, terminal))
}

pub(super) fn review(
    local: &Local,
    memory: &Memory,
    entries: &[String],
    all: bool,
    terminal: &mut Terminal,
) -> Outcome {
    if !entries.is_empty() {
        let accepted = Wrote::Several(memory.review(entries)?);
        return write::tell(local, memory, accepted, terminal);
    }
    memory.project().ok_or(Error::NoProject)?;
    let rows = memory.unreviewed()?;
    if all {
        let keys = rows.iter().filter_map(|row| row.key.as_ref());
        let accepted = Wrote::Several(memory.review(keys.map(ToString::to_string))?);
        return write::tell(local, memory, accepted, terminal);
    }
    terminal.result(&serde_json::json!({"entries": rows}), |terminal| {
        let width = lines::key_width(rows.iter().map(|row| row.key.as_ref()));
        rows.iter().for_each(|row| lines::row(terminal, row, width));
        let advice = if rows.is_empty() {
            report_line!("nothing waits for review")
        } else {
            report_line!(
                "`mnemo-cli knowledge review ENTRY...` accepts some of these, and --all every one"
            )
        };
        terminal.note(FAINT, "", &advice);
    });
    Ok(Exit::Done)
}
