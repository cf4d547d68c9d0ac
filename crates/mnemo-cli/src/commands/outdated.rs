//! `tidy --since`.

use mnemo_entry::text::one_line;
use mnemo_kit::Session;

use crate::failure::{Exit, Outcome};
use crate::lines;
use crate::terminal::{DOUBTFUL, FAINT, Terminal};

const PASSAGE_CHARS: usize = 800;

pub(super) fn since(session: &Session, revision: &str, terminal: &mut Terminal) -> Outcome {
    // A job that forgot to connect would otherwise pass for ever.
    if session.memory().project().is_none() {
        let hint = format!("run `{} connect` first", terminal.program);
        return Err(crate::failure::Failure::usage(
            "this checkout has no project",
            &hint,
        ));
    }
    let found = session.outdated_since(revision)?;
    terminal.result(&found, |terminal| {
        for outdated in &found.outdated {
            let key = lines::key(outdated.entry.key.as_ref());
            let title = one_line(&outdated.entry.title, 80);
            terminal.marked(DOUBTFUL, "outdated ", &format!("{key} \"{title}\""));
            for passage in &outdated.passages {
                terminal.line(&format!("  > {}", one_line(&passage.text, PASSAGE_CHARS)));
                for change in &passage.changes {
                    terminal.line(&format!("  {change}"));
                }
            }
        }
        let advice = match found.outdated.len() {
            0 => report_line!("no entry states what has changed since {revision}"),
            count => report_line!(
                "{count} to check against the changes since {revision}; correct each with `{program} edit KEY`",
                program = terminal.program
            ),
        };
        terminal.note(FAINT, "", &advice);
    });
    Ok(if found.outdated.is_empty() {
        Exit::Done
    } else {
        Exit::Outdated
    })
}
