//! The screenful that leads a dry run and a first push.

use mnemo_orchestrator::import::{ImportReport, Imported, Summary};

use crate::lines::count;
use crate::terminal::{DOUBTFUL, FAINT, Terminal};

const MOST_NAMED: usize = 3;
const MOST_SHAREABLE: usize = 8;

pub(crate) fn print(summary: &Summary, dry_run: bool, terminal: &mut Terminal) {
    if summary.team + summary.personal == 0 {
        return;
    }
    terminal.line(&report_line!(
        "summary: {} for the team, {} personal",
        count(summary.team, "entry", "entries"),
        summary.personal
    ));
    let lists = [
        (DOUBTFUL, "flagged", &summary.flagged),
        (FAINT, "kept personal", &summary.kept),
    ];
    for (style, verdict, lists) in lists {
        for (matter, names) in lists {
            terminal.marked(
                style,
                &format!("  {verdict}"),
                &report_line!(" for {matter}: {} ({})", names.len(), some_of(names)),
            );
        }
    }
    if !summary.kept.is_empty() {
        terminal.line(&report_line!(
            "  these stay personal until you share them by name: `{program} move KEY --to project`",
            program = terminal.program
        ));
    }
    if !summary.flagged.is_empty() {
        terminal.line(&if dry_run {
            report_line!("  --personal-flagged keeps all flagged entries personal, and --json names them all")
        } else {
            report_line!(
                "  the team gets these now; `{program} move NAME... --to personal` takes one out, but not out of the history",
                program = terminal.program
            )
        });
    }
    if !summary.shareable.is_empty() {
        print_shareable(summary, terminal);
    }
    terminal.flush();
}

fn print_shareable(summary: &Summary, terminal: &mut Terminal) {
    let names = summary
        .shareable
        .iter()
        .take(MOST_SHAREABLE)
        .map(|name| shlex::try_quote(name).map_or_else(|_| name.clone(), Into::into));
    let some = if summary.shareable.len() > MOST_SHAREABLE {
        format!("the first {MOST_SHAREABLE}")
    } else {
        "them".to_owned()
    };
    terminal.line(&report_line!(
            "  untyped and so personal, but much like team knowledge: {}; after the import, this shares {some}:",
            count(summary.shareable.len(), "file", "files")
        ));
    terminal.line(&report_line!(
        "    {program} move {} --to project",
        Vec::from_iter(names).join(" "),
        program = terminal.program
    ));
}

pub(crate) fn some_of(names: &[String]) -> String {
    let named = names[..names.len().min(MOST_NAMED)].join(", ");
    match names.len().saturating_sub(MOST_NAMED) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

/// The entries that a joiner wrote when nobody else could read them, and the one command that shares them.
pub(crate) fn print_unshared(import: &ImportReport, terminal: &mut Terminal) {
    let waiting: Vec<&Imported> = import
        .entries
        .iter()
        .filter(|it| it.awaits_sharing)
        .collect();
    if waiting.is_empty() {
        return;
    }
    terminal.line(&report_line!(
        "you wrote {} before you joined, so the team {} none of these:",
        count(waiting.len(), "entry", "entries"),
        if import.dry_run { "would get" } else { "has" }
    ));
    for entry in &waiting {
        let key = entry.key.as_ref().map(|key| format!("{key} "));
        terminal.line(&format!(
            "  {}{}",
            key.unwrap_or_default(),
            entry.title.as_deref().unwrap_or_default()
        ));
    }
    let keys: Vec<String> = waiting
        .iter()
        .filter_map(|it| Some(it.key.as_ref()?.to_string()))
        .collect();
    if keys.len() == waiting.len() {
        terminal.line(&report_line!(
            "`{program} move {} --to project` shares them",
            keys.join(" "),
            program = terminal.program
        ));
    }
}
