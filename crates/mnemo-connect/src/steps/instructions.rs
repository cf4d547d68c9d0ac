//! The one step of [`Mode::Instructions`](crate::Mode::Instructions), between a pull and a push.

use mnemo_orchestrator::import::{ImportReport, Instructions};

use super::{Run, Stopped, during};
use crate::{Step, StepName, StepStatus};

impl Run<'_, '_> {
    pub(super) fn instructions(&mut self, which: Instructions) -> Result<(), Stopped> {
        self.sync(false, None).map_err(during(StepName::Sync))?;
        let mut import = (self.memory)
            .import_instructions(
                &self.site.host,
                &self.site.machine,
                which,
                &self.request.import,
                self.events,
            )
            .map_err(during(StepName::Import))?;
        let pushed = self.sync(true, Some(&mut import));
        self.report.steps.push(summary(&import));
        self.report.import = Some(import);
        pushed.map_err(during(StepName::Sync))
    }
}

fn summary(import: &ImportReport) -> Step {
    let (counts, total, project) = (import.counts, import.entries.len(), &import.project);
    let rest = format!(
        "{} already imported, {} retired, {} skipped, {} refused, {} failed",
        counts.already_imported, counts.retired, counts.skipped, counts.refused, counts.failed
    );
    let (status, detail) = if total == 0 {
        let detail = report_line!(
            "{} has no CLAUDE.md, AGENTS.md, GEMINI.md or rules; --local, --scope user and --managed look at more",
            import.folder
        );
        (StepStatus::Skipped, detail)
    } else if import.dry_run {
        let detail = report_line!(
            "would import {} of {total} instruction entries into the {project} wiki; {rest}; nothing was written",
            counts.planned
        );
        (StepStatus::Planned, detail)
    } else {
        let detail = report_line!(
            "imported {} of {total} instruction entries into the {project} wiki; {rest}",
            counts.imported
        );
        (StepStatus::Done, detail)
    };
    let status = match counts.imported + counts.planned + counts.retired {
        _ if !import.is_complete() => StepStatus::Failed,
        0 if total > 0 => StepStatus::Unchanged,
        _ => status,
    };
    Step::new(StepName::Import, status, detail)
}
