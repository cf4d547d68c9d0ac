//! The screenful that leads a dry run and a first push.

use mnemo_orchestrator::import::Summary;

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
    if !summary.flagged.is_empty() {
        terminal.line(&if dry_run {
            report_line!("  --personal-flagged keeps all flagged entries personal, and --json names them all")
        } else {
            report_line!(
                "  the team gets these now; `{program} knowledge move NAME... --to personal` takes one out, but not out of the history",
                program = terminal.program
            )
        });
    }
    if !summary.shareable.is_empty() {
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
            "    {program} knowledge move {} --to project",
            Vec::from_iter(names).join(" "),
            program = terminal.program
        ));
    }
    terminal.flush();
}

fn some_of(names: &[String]) -> String {
    let named = names[..names.len().min(MOST_NAMED)].join(", ");
    if names.len() > MOST_NAMED {
        named + ", …"
    } else {
        named
    }
}
