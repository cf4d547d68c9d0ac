//! `knowledge import-instructions`.

use mnemo_connect::{Mode, Request};
use mnemo_entry::ProjectKey;
use mnemo_local::{Local, Wikis};
use mnemo_orchestrator::Error;
use mnemo_orchestrator::import::{ImportReport, Instructions};

use super::connect::{self, ImportedLocal, programs};
use crate::args::{ImportInstructionsArgs, InstructionScope};
use crate::failure::Outcome;
use crate::terminal::Terminal;

pub(super) fn import(
    local: &mut Local,
    named: Option<ProjectKey>,
    args: ImportInstructionsArgs,
    terminal: &mut Terminal,
) -> Outcome {
    let project = super::project_of(local, named)?.ok_or(Error::NoProject)?;
    let mut which = Instructions::default();
    (which.local, which.managed) = (args.local, args.managed);
    (which.user, which.expand_imports) =
        (args.scope == InstructionScope::User, args.expand_imports);
    let mut request = Request::default();
    (request.mode, request.import) = (Mode::Instructions(which), args.import.into());
    request.programs = Some(programs(local, request.import.dry_run)?);
    let report = connect::run(
        local,
        &project,
        (&request, &Wikis::default()),
        connect::Detail::ReceiptsAndSummary,
        terminal,
    )?;
    let top = local.checkout().worktree_top().as_str();
    let mut import = (report.import.clone())
        .unwrap_or_else(|| ImportReport::new(project, top, request.import.dry_run));
    import.warnings.extend(report.warnings.iter().cloned());
    let (steps, any_new) = (&report.steps, import.counts.imported > 0);
    terminal.result(&ImportedLocal { import, steps }, |terminal| {
        connect::print(&report, steps.iter(), false, terminal);
        if any_new {
            terminal.line(&report_line!(
                "new entries are marked unreviewed; `{program} review` lists them",
                program = terminal.program
            ));
        }
    });
    Ok(connect::finish(&report, terminal))
}
