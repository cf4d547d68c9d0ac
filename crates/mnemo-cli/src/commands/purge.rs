//! `purge`.

use mnemo_entry::Space;
use mnemo_local::Session;
use mnemo_wiki::PurgeReport;

use crate::failure::{Exit, Failure, Outcome};
use crate::terminal::Terminal;

pub(super) fn purge(
    session: &Session,
    space: Space,
    apply: bool,
    terminal: &mut Terminal,
) -> Outcome {
    let text = crate::input::body(None)?.ok_or_else(|| {
        Failure::usage(
            "the text to purge comes on stdin",
            "put it in a file, and add `< FILE` to the command",
        )
    })?;
    let purged = match space {
        Space::Project => session.purge(&text, apply)?,
        Space::Personal => session.purge_personal(&text, apply)?,
    };
    terminal.result(&purged, |terminal| {
        let remote = purged.url.as_deref().zip(purged.remote.as_ref());
        for (place, report) in remote.into_iter().chain([("this machine", &purged.local)]) {
            list(place, report, terminal);
        }
        terminal.line(&match (purged.is_empty(), apply, remote) {
            (true, ..) => report_line!("the wiki does not have this text, so nothing changed"),
            (_, false, _) => report_line!(
                "nothing changed; with --apply these revisions are rewritten for good, and a git remote is force-pushed"
            ),
            (_, true, None) => report_line!("purged; if it is a secret, replace the secret"),
            (_, true, Some(_)) if space == Space::Personal => report_line!(
                "purged, and the next sync takes it off each of your other machines; if it is a secret, replace the secret"
            ),
            (_, true, Some(_)) => report_line!(
                "purged, and each teammate's next sync takes it off their machine; if it is a secret, replace the secret"
            ),
        });
    });
    for remaining in purged.remote.iter().flat_map(|report| &report.remaining) {
        terminal.warn(remaining);
    }
    for copy in &purged.untouched {
        terminal.warn(&report_line!(
            "{copy} has the text too, and is left as it is"
        ));
    }
    Ok(Exit::Done)
}

fn list(place: &str, report: &PurgeReport, terminal: &mut Terminal) {
    terminal.line(&report_line!(
        "revisions with the text on {place}: {}",
        report.revisions
    ));
    for entry in &report.entries {
        let key = crate::lines::key(entry.key.as_ref());
        terminal.line(&match entry.current {
            true => report_line!("  {key}: {}, with the current one", entry.revisions),
            false => report_line!("  {key}: {}, in its history", entry.revisions),
        });
    }
    for file in &report.files {
        terminal.line(&format!("  {file}"));
    }
}
