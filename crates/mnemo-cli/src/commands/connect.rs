//! `connect`, `disconnect` and `knowledge import-local`.

use camino::Utf8PathBuf;
use mnemo_connect::{ConnectReport, Mode, Programs, Request, Step, StepName, StepStatus};
use mnemo_entry::ProjectKey;
use mnemo_local::{Local, Wikis};
use mnemo_orchestrator::Error;
use mnemo_orchestrator::import::{Event, ImportReport};

use serde::Serialize;

use super::connect_screen::Screen;
use crate::args::{ConnectArgs, ImportLocalArgs, Switch};
use crate::failure::{Exit, Failure, Outcome};
use crate::lines;
use crate::terminal::{BAD, DOUBTFUL, FAINT, GOOD, KEY, Terminal};

#[derive(Serialize)]
struct Connected<'a> {
    project: Option<&'a ProjectKey>,
    #[serde(flatten)]
    report: &'a ConnectReport,
    /// How to fill an empty wiki.
    #[serde(skip_serializing_if = "Option::is_none")]
    advice: Option<&'a str>,
}

#[derive(Serialize)]
pub(super) struct ImportedLocal<'a> {
    #[serde(flatten)]
    pub(super) import: ImportReport,
    pub(super) steps: &'a [Step],
}

pub(super) fn connect(local: &mut Local, args: ConnectArgs, terminal: &mut Terminal) -> Outcome {
    let project = super::project_of(local, args.project)?;
    let is_parent_folder = project.is_none() && local.projects_below().is_some();
    let mut request = Request::default();
    (request.auto_memory, request.import) = (
        args.auto_memory.map(|switch| switch == Switch::On),
        args.import.into(),
    );
    (request.programs, request.user_hooks) = (
        Some(programs(
            local,
            request.import.dry_run || (project.is_none() && !is_parent_folder),
        )?),
        args.user_hooks,
    );
    request.agents = args.agents;
    let mut wikis = Wikis::default();
    (wikis.project, wikis.personal, wikis.public) = (args.wiki, args.personal_wiki, args.public);
    let shared = args.shared.iter().map(|named| key_and_url(named));
    (wikis.shared, wikis.drop_shared) = (shared.collect::<Result<_, _>>()?, args.drop_shared);
    terminal.shorten_paths(local.host());
    let is_for_person = terminal.is_for_person();
    let detail = match (is_for_person, args.list) {
        (false, _) => Detail::ReceiptsAndSummary,
        (true, true) => Detail::Receipts,
        (true, false) => Detail::Progress,
    };
    let report = match &project {
        Some(project) => run(local, project, (&request, &wikis), detail, terminal)?,
        None if wikis.project.is_some() || wikis.personal.is_some() || !wikis.shared.is_empty() => {
            let hint = format!("run `{}`", with_a_key(local, terminal.program));
            return Err(Failure::usage(Error::NoProject, &hint));
        }
        None if is_parent_folder => local.connect_parent_folder(&request)?,
        None => {
            let detail = report_line!(
                "this checkout has no project yet, so nothing changed; to connect it, run `{}`",
                with_a_key(local, terminal.program)
            );
            let mut report = ConnectReport::default();
            report
                .steps
                .push(Step::new(StepName::Project, StepStatus::Skipped, detail));
            report
        }
    };
    let is_done = report.succeeded() && !request.import.dry_run;
    let shares_nothing = is_for_person && report.publishes.as_ref().is_some_and(Vec::is_empty);
    let advice = (is_done || shares_nothing)
        .then(|| local.advice_for_empty_wiki())
        .flatten();
    let connected = Connected {
        project: project.as_ref(),
        report: &report,
        advice: advice.as_deref(),
    };
    match project.as_ref().filter(|_| is_for_person) {
        Some(project) => {
            if args.list {
                let files = report.import.iter().flat_map(|import| &import.entries);
                files.for_each(|file| lines::imported(terminal, file));
                print_published(&report, terminal);
            }
            let (site, advice) = (local.site(), advice.as_deref());
            let (request, report) = (&request, &report);
            Screen {
                project,
                site,
                request,
                report,
                advice,
                is_listed: args.list,
            }
            .print(terminal);
        }
        None => terminal.result(&connected, |terminal| {
            print(&report, report.steps.iter(), true, terminal);
            advice
                .iter()
                .for_each(|line| terminal.marked(KEY, "next: ", line));
        }),
    }
    Ok(finish(&report, terminal))
}

/// The command that this process was started with, and a key made from the repository's name.
pub(super) fn with_a_key(local: &Local, program: &str) -> String {
    let key = local
        .suggested_key()
        .map_or_else(|| "KEY".to_owned(), |key| key.to_string());
    let typed = std::env::args_os().skip(1).map(|word| {
        let word = word.to_string_lossy();
        let word = mnemo_screen::redact(&word);
        shlex::try_quote(&word).map_or_else(|_| word.to_string(), Into::into)
    });
    format!(
        "{program} {} --project {key}",
        Vec::from_iter(typed).join(" ")
    )
}

/// The error quotes nothing, since a URL may hold a password.
fn key_and_url(named: &str) -> Result<(ProjectKey, String), Failure> {
    let parts = named
        .split_once('=')
        .filter(|(_, url)| !url.trim().is_empty());
    let parsed = parts.and_then(|(key, url)| Some((key.parse().ok()?, url.to_owned())));
    parsed.ok_or_else(|| {
        Failure::usage(
            "--shared takes a project key, then = and a URL",
            "write it as --shared CORP=git@example.org:acme/handbook.git",
        )
    })
}

pub(super) fn import_local(
    local: &mut Local,
    named: Option<ProjectKey>,
    args: ImportLocalArgs,
    terminal: &mut Terminal,
) -> Outcome {
    let (project, mode) = local.import_target(named)?;
    let mut request = Request::default();
    request.mode = match args.from.filter(|agent| *agent != mnemo_kit::Agent::CLAUDE) {
        Some(agent) => Mode::From(agent),
        None if args.keep => Mode::Keep,
        None => mode,
    };
    (request.path, request.import) = (args.path, args.import.into());
    request.programs = Some(programs(local, request.import.dry_run)?);
    let report = run(
        local,
        &project,
        (&request, &Wikis::default()),
        Detail::ReceiptsAndSummary,
        terminal,
    )?;
    let folder = || {
        request
            .path
            .clone()
            .unwrap_or_else(|| local.site().discovery.folder.path)
    };
    let mut import = report
        .import
        .clone()
        .unwrap_or_else(|| ImportReport::new(project, folder().as_str(), request.import.dry_run));
    import.warnings.extend(report.warnings.iter().cloned());
    terminal.result(
        &ImportedLocal {
            import,
            steps: &report.steps,
        },
        |terminal| {
            let mut steps: Vec<&Step> = report
                .steps
                .iter()
                .filter(|step| step.name != StepName::Settings)
                .collect();
            steps.sort_by_key(|step| !matches!(step.name, StepName::Import | StepName::Archive));
            print(&report, steps.into_iter(), false, terminal);
        },
    );
    Ok(finish(&report, terminal))
}

pub(super) fn disconnect(local: &mut Local, restore: bool, terminal: &mut Terminal) -> Outcome {
    terminal.shorten_paths(local.host());
    let report = local.disconnect(restore)?;
    terminal.result(&report, |terminal| {
        report
            .steps
            .iter()
            .for_each(|step| print_step(step, true, terminal))
    });
    Ok(Exit::Done)
}

/// What is printed while the steps run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    Progress,
    Receipts,
    ReceiptsAndSummary,
}

pub(super) fn run(
    local: &mut Local,
    project: &ProjectKey,
    (request, wikis): (&Request, &Wikis),
    detail: Detail,
    terminal: &mut Terminal,
) -> Result<ConnectReport, Failure> {
    terminal.shorten_paths(local.host());
    terminal.progress("connecting".to_owned());
    let report = local.join(project, request, wikis, &mut |event| match event {
        Event::Progress {
            stage, done, total, ..
        } => terminal.progress(format!("{stage} {done} of {total} files")),
        Event::Written(written) if detail != Detail::Progress => lines::receipt(terminal, written),
        Event::Summary(summary) if detail == Detail::ReceiptsAndSummary && !terminal.is_json() => {
            crate::summary::print(summary, request.import.dry_run, terminal)
        }
        _ => {}
    })?;
    terminal.end_progress();
    let of_files = report.import.iter().flat_map(|import| &import.warnings);
    of_files
        .chain(&report.warnings)
        .for_each(|warning| terminal.warn(warning));
    Ok(report)
}

pub(super) fn print<'a>(
    report: &ConnectReport,
    steps: impl Iterator<Item = &'a Step>,
    labelled: bool,
    terminal: &mut Terminal,
) {
    let mut import = report.import.as_ref();
    // A step that ended in an error is told on stderr.
    for step in steps.filter(|step| step.hint.is_none()) {
        let entries = import.take_if(|_| step.name == StepName::Import);
        entries
            .iter()
            .flat_map(|import| &import.entries)
            .for_each(|entry| lines::imported(terminal, entry));
        print_step(step, labelled, terminal);
    }
    if let Some(import) = &report.import {
        lines::readers(terminal, import);
    }
    print_published(report, terminal);
    if let Some(import) = &report.import {
        crate::summary::print_unshared(import, terminal);
    }
}

fn print_published(report: &ConnectReport, terminal: &mut Terminal) {
    if report.publishes.as_ref().is_some_and(Vec::is_empty) {
        terminal.line(&report_line!("the team would get nothing new"));
    } else if let Some(titles) = &report.publishes {
        terminal.line(&report_line!(
            "a push cannot be taken back; the team would get {}:",
            lines::count(titles.len(), "title", "titles")
        ));
        titles
            .iter()
            .for_each(|title| terminal.line(&format!("  {title}")));
    }
}

pub(super) fn print_step(step: &Step, labelled: bool, terminal: &mut Terminal) {
    let style = match step.status {
        StepStatus::Done | StepStatus::Planned => GOOD,
        StepStatus::Failed => BAD,
        StepStatus::Skipped => DOUBTFUL,
        StepStatus::Unchanged => FAINT,
    };
    let label = if labelled {
        format!("{}: ", step.name)
    } else {
        String::new()
    };
    terminal.marked(style, &label, &step.detail);
}

pub(super) fn finish(report: &ConnectReport, terminal: &mut Terminal) -> Exit {
    for (step, hint) in report
        .steps
        .iter()
        .filter_map(|step| Some((step, step.hint.as_ref()?)))
    {
        terminal.note(
            BAD,
            "error:",
            &report_line!(" the {} step stopped the run: {}", step.name, step.detail),
        );
        terminal.note(KEY, "hint:", &format!(" {hint}"));
    }
    Exit::unless_refused(report.succeeded())
}

/// This binary, and the hook beside it.
pub(super) fn programs(local: &Local, dry_run: bool) -> Result<Programs, Failure> {
    let program = local.host().program();
    let own = std::env::current_exe()
        .and_then(|path| Utf8PathBuf::try_from(path).map_err(|error| error.into_io_error()));
    let hint = || Some("install it in a folder whose path is UTF-8".to_owned());
    let programs = own.map(|own| {
        let started = std::env::args_os().next();
        let started = started.and_then(|path| std::path::absolute(path).ok()?.try_into().ok());
        let mut programs = Programs::beside(mnemo_connect::stable_link(local.host(), own, started));
        // `mnemo-hook` would send the user of another program to `mnemo-cli`.
        programs.hook.take_if(|_| program != "mnemo-cli");
        programs
    });
    let programs = programs.map_err(|error| {
        Failure::refused(
            format!("cannot tell where this program is: {error}"),
            hint(),
        )
    });
    Ok(local.stable_programs(programs?, dry_run)?)
}
