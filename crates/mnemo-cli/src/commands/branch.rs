//! `branch`.

use mnemo_entry::text::one_line;
use mnemo_kit::{BranchChoice, Command, Session};
use serde_json::json;

use crate::args::BranchArgs;
use crate::failure::{Exit, Outcome};
use crate::lines;
use crate::terminal::{DOUBTFUL, FAINT, KEY, Terminal};

pub(super) fn branch(session: &Session, args: BranchArgs, terminal: &mut Terminal) -> Outcome {
    let (entry, choice) = match (args.keep, args.drop) {
        (Some(entry), _) => (entry, BranchChoice::Keep(args.of)),
        (None, Some(entry)) => (entry, BranchChoice::Drop(args.of)),
        (None, None) => return list(session, args.of.as_deref(), terminal),
    };
    super::write::run(session, Command::Branch(entry.into(), choice), terminal)
}

fn list(session: &Session, of: Option<&str>, terminal: &mut Terminal) -> Outcome {
    let mut versions = session.open_versions()?;
    versions.retain(|it| of.is_none_or(|name| name == it.branch));
    terminal.result(&json!({"versions": versions}), |terminal| {
        let width = lines::key_width(versions.iter().map(|it| it.entry.key.as_ref()));
        for version in &versions {
            let line = report_line!(
                "  \"{}\" is {} on the branch {}, whose changes this checkout {}",
                one_line(&version.entry.title, 80),
                if version.removes {
                    "removed"
                } else {
                    "written"
                },
                one_line(&version.branch, 80),
                if version.holds_here { "has" } else { "lacks" }
            );
            let key = lines::key(version.entry.key.as_ref());
            terminal.marked(KEY, &format!("{key:width$}"), &line);
            if let Some(doubt) = &version.doubt {
                terminal.marked(DOUBTFUL, &format!("{:width$}  {doubt}", ""), "");
            }
        }
        if versions.is_empty() {
            terminal.note(FAINT, "", &report_line!("no entry waits for a branch"));
        }
    });
    Ok(Exit::Done)
}
