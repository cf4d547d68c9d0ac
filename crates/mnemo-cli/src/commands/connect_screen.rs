//! What `connect` shows on a terminal: the steps, what needs a decision, and what comes next.

use std::collections::BTreeMap;

use mnemo_connect::{ConnectReport, Request, Site, Step, StepName, StepStatus};
use mnemo_entry::{ProjectKey, Space};
use mnemo_orchestrator::import::{ImportReport, Imported, Status, Summary};

use crate::lines::count;
use crate::summary::some_of;
use crate::terminal::{BAD, DOUBTFUL, GOOD, HEADING, Terminal};

const MOST_FILES: usize = 5;

/// One run of `connect`, with the checkout as the run left it.
pub(super) struct Screen<'a> {
    pub(super) project: &'a ProjectKey,
    pub(super) site: Site,
    pub(super) request: &'a Request,
    pub(super) report: &'a ConnectReport,
    /// How to fill an empty wiki.
    pub(super) advice: Option<&'a str>,
    /// Whether every file and title stands above it.
    pub(super) is_listed: bool,
}

impl Screen<'_> {
    pub(super) fn print(&self, terminal: &mut Terminal) {
        let (checkout, project) = (self.site.checkout.worktree_top(), self.project);
        let heading = match self.request.import.dry_run {
            true => report_line!("Plan to connect {checkout} to {project}; nothing was written"),
            false => report_line!("Connecting {checkout} to {project}"),
        };
        terminal.marked(HEADING, &heading, "");
        let mut last_line = None;
        for step in &self.report.steps {
            let Some(text) = self.in_short(step) else {
                continue;
            };
            // Each subagent's folder that is not whole adds the same step again.
            if last_line.replace(text.clone()).as_ref() == Some(&text) {
                continue;
            }
            let (style, mark) = match self.status(step) {
                StepStatus::Failed => (BAD, "✗"),
                StepStatus::Skipped => (DOUBTFUL, "-"),
                StepStatus::Planned => (GOOD, "·"),
                StepStatus::Done | StepStatus::Unchanged => (GOOD, "✓"),
            };
            let name = match step.name {
                StepName::AutoMemory => "auto memory",
                name => name.as_str(),
            };
            terminal.marked(style, &format!("  {mark} {name:13}"), &text);
        }
        let lists = [
            ("To decide", self.decisions(terminal.program)),
            ("Next", self.next(terminal.program)),
        ];
        for (heading, lines) in lists.iter().filter(|(_, lines)| !lines.is_empty()) {
            terminal.marked(HEADING, heading, "");
            lines
                .iter()
                .for_each(|line| terminal.line(&format!("  {line}")));
        }
    }

    /// The worst of what the step's line stands for.
    fn status(&self, step: &Step) -> StepStatus {
        let has_failed = |it: &Step| it.status == StepStatus::Failed;
        match step.name {
            StepName::Import if self.has_step(step.name, has_failed) => StepStatus::Failed,
            StepName::Settings if !self.report.obstacles.is_empty() => StepStatus::Skipped,
            _ => step.status,
        }
    }

    /// A step that went as usual, in a few words or none. Any other keeps its whole detail.
    fn in_short(&self, step: &Step) -> Option<String> {
        let (site, import) = (&self.site, self.report.import.as_ref());
        let placement = site.settings.placement();
        let is_skipped = step.status == StepStatus::Skipped;
        let goes_off =
            self.request.auto_memory != Some(true) && !site.discovery.once_switched_off.enabled;
        let has_hooks = self.has_step(StepName::Hooks, |it| it.hint.is_none());
        let has_synced = self.has_step(StepName::Sync, |it| it.status == StepStatus::Done);
        let is_again = self.has_step(StepName::AutoMemory, |it| {
            it.status == StepStatus::Unchanged
        });
        Some(match (step.name, import) {
            // Its error is told on stderr.
            _ if step.hint.is_some() => report_line!("stopped the run"),
            (StepName::Settings, _) if !self.report.obstacles.is_empty() => {
                let first = self.report.obstacles.first()?;
                report_line!("{} needs a change, as the warning says", first.place)
            }
            (StepName::Project | StepName::Tools | StepName::Hooks, _) if !is_skipped => {
                return None;
            }
            (StepName::Settings, _) if placement.is_at_root() && has_hooks => {
                report_line!("hooks and memory tools for Claude Code")
            }
            (StepName::Sync, _) if step.status == StepStatus::Unchanged && has_synced => {
                return None;
            }
            (StepName::Import, _)
                if is_skipped && is_again && !site.discovery.folder.path.exists() =>
            {
                return None;
            }
            (StepName::Import, None) if is_skipped && !site.discovery.folder.path.exists() => {
                report_line!("no memory folder at {}", site.discovery.folder.path)
            }
            (StepName::Import, Some(import)) if !is_skipped => {
                // Subagents' folders have steps of their own, but one report counts all.
                let is_read = |it: &&Step| {
                    it.name == step.name && it.status != StepStatus::Skipped && it.hint.is_none()
                };
                let first = self.report.steps.iter().find(is_read);
                return first
                    .filter(|first| std::ptr::eq(*first, step))
                    .map(|_| counts(import));
            }
            (StepName::AutoMemory, _) if !is_skipped && goes_off => {
                report_line!("off in this checkout")
            }
            (StepName::Archive, Some(import))
                if !import.is_complete() && import.archived_to.is_none() =>
            {
                report_line!("waits, with auto memory as it was, until every file is in the wiki")
            }
            (
                StepName::Archive,
                Some(ImportReport {
                    archived_to: Some(archive),
                    ..
                }),
            ) if !is_skipped => archive.to_string(),
            (StepName::Archive, Some(_)) if step.status == StepStatus::Planned => {
                report_line!("{} is renamed, never deleted", site.discovery.folder.path)
            }
            _ => step.detail.clone(),
        })
    }

    fn has_step(&self, name: StepName, is_meant: impl Fn(&Step) -> bool) -> bool {
        (self.report.steps.iter()).any(|step| step.name == name && is_meant(step))
    }

    fn decisions(&self, program: &str) -> Vec<String> {
        let files = self
            .report
            .import
            .as_ref()
            .map_or(&[][..], |it| &it.entries);
        let mut lines = not_imported(files);
        lines.extend(kept_personal(files, self.request.import.dry_run, program));
        lines.extend(
            self.report
                .summary
                .iter()
                .flat_map(|it| self.flagged(it, program)),
        );
        if let Some(titles) = self.report.publishes.as_ref().filter(|it| !it.is_empty()) {
            lines.push(report_line!(
                "The team would get {}, {}. A push cannot be taken back",
                count(titles.len(), "entry", "entries"),
                if self.is_listed {
                    "named above"
                } else {
                    "which --list names"
                }
            ));
        }
        lines
    }

    /// What the check for private matters found among the entries that are shared for the first time.
    fn flagged(&self, summary: &Summary, program: &str) -> Vec<String> {
        let mut lines =
            Vec::from_iter(summary.flagged.iter().map(|(matter, names)| {
                report_line!("The team gets {matter} in {}", some_of(names))
            }));
        if !lines.is_empty() {
            lines.push(match self.request.import.dry_run {
                true => report_line!("  --personal-flagged keeps those personal"),
                false => report_line!("  `{program} move KEY --to personal` takes one out, but not out of the wiki's history"),
            });
        }
        let files = self.report.import.iter().flat_map(|it| &it.entries);
        let files = Vec::from_iter(files.map(|it| &it.file));
        for (matter, names) in &summary.kept {
            let names = Vec::from_iter(names.iter().filter(|it| !files.contains(it)).cloned());
            if !names.is_empty() {
                lines.push(report_line!(
                    "Made personal, for {matter}: {}",
                    some_of(&names)
                ));
            }
        }
        lines
    }

    fn next(&self, program: &str) -> Vec<String> {
        if self.report.steps.iter().any(|step| step.hint.is_some()) {
            return Vec::new();
        }
        if !self.report.succeeded() {
            return vec![report_line!(
                "Settle the files above, or leave one out with --exclude FILE, and run this command again"
            )];
        }
        if self.request.import.dry_run {
            let mut line = report_line!("Run this command without --dry-run");
            if !self.is_listed {
                line += &report_line!(". With --list, it shows where each file goes");
            }
            return Vec::from_iter(self.advice.map(str::to_owned).into_iter().chain([line]));
        }
        let is_new = |step: &Step| step.status == StepStatus::Done;
        let mut lines = Vec::new();
        if !self.report.obstacles.is_empty() {
            lines.push(report_line!(
                "Settle the settings above, and run this command again"
            ));
        } else if self.has_step(StepName::Project, is_new) || self.has_step(StepName::Hooks, is_new)
        {
            lines.push(report_line!(
                "Start a new chat. `{program} brief` shows what it is told"
            ));
        }
        if self.has_step(StepName::Project, is_new) && !self.has_step(StepName::Sync, |_| true) {
            lines.push(report_line!("To share with your team: `{program} connect --wiki URL`, with an empty private git repository; then commit .mnemo.json"));
        }
        lines.extend(self.advice.map(str::to_owned));
        if let Some(code) = self.report.import.as_ref().and_then(|it| it.receipt) {
            lines.push(report_line!("To go back: `{program} disconnect --restore`, and `{program} undo {code}` for the import"));
        }
        lines
    }
}

fn counts(import: &ImportReport) -> String {
    let counts = import.counts;
    let mut line = report_line!(
        "{} for the team, {} personal",
        count(counts.team, "entry", "entries"),
        counts.personal
    );
    let replaced = import.entries.iter().map(|it| it.supersedes.len()).sum();
    for (number, what) in [
        (replaced, "older replaced"),
        (counts.already_imported, "imported earlier"),
        (counts.skipped, "skipped"),
        (counts.retired, "retired"),
        (counts.refused, "refused"),
        (counts.failed, "failed"),
    ] {
        if number > 0 {
            line += &format!("; {number} {what}");
        }
    }
    line
}

fn not_imported(files: &[Imported]) -> Vec<String> {
    let stopped = files
        .iter()
        .filter(|it| matches!(it.status, Status::Refused | Status::Failed));
    let reason = |it: &Imported| Some(it.reason.clone().unwrap_or(it.status.to_string()));
    let mut lines = Vec::from_iter(
        (by_reason(stopped, reason).iter())
            .map(|(reason, names)| format!("{}: {reason}", some_of(names))),
    );
    if lines.len() > MOST_FILES + 1 {
        let more = lines.split_off(MOST_FILES).len();
        lines.push(report_line!("and {more} more files, which --list names"));
    }
    lines
}

/// The names of the files that have a reason, each once, although a long file makes several entries.
fn by_reason<'a>(
    files: impl Iterator<Item = &'a Imported>,
    reason: impl Fn(&Imported) -> Option<String>,
) -> BTreeMap<String, Vec<String>> {
    let mut reasons = BTreeMap::<String, Vec<String>>::new();
    for (reason, file) in files.filter_map(|it| Some((reason(it)?, it))) {
        reasons
            .entry(reason)
            .or_default()
            .push(crate::lines::file(file));
    }
    reasons.values_mut().for_each(Vec::dedup);
    reasons
}

/// The new entries that stay personal although their writer may have meant them for the team.
fn kept_personal(files: &[Imported], dry_run: bool, program: &str) -> Vec<String> {
    let new = files
        .iter()
        .filter(|it| matches!(it.status, Status::Imported | Status::Planned));
    let personal = new.filter(|it| it.space == Some(Space::Personal));
    let why = |it: &Imported| match it.flags.first() {
        Some(matter) => Some(format!("for {matter}")),
        None if it.awaits_sharing => Some("since you wrote them before you joined".to_owned()),
        None => it
            .entry_type
            .is_none()
            .then(|| "for lack of a type".to_owned()),
    };
    let reasons = by_reason(personal, why);
    let mut lines = Vec::from_iter(
        reasons
            .iter()
            .map(|(reason, names)| report_line!("Personal, {reason}: {}", some_of(names))),
    );
    if !lines.is_empty() {
        lines.push(match dry_run {
            true => report_line!("  --share FILE gives one to the team"),
            false => report_line!("  `{program} connect --share FILE` gives one to the team; FILE can be a glob, such as '*'"),
        });
    }
    lines
}
