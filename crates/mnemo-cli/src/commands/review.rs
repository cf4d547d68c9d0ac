//! `knowledge review`.

use mnemo_local::Session;
use mnemo_orchestrator::{Command, Error};

use crate::failure::{Exit, Outcome};
use crate::lines;
use crate::terminal::{FAINT, Terminal};

/// Lists the entries that wait for review, or accepts them `all`.
pub(super) fn waiting(session: &Session, all: bool, terminal: &mut Terminal) -> Outcome {
    session.memory().project().ok_or(Error::NoProject)?;
    let rows = session.memory().unreviewed()?;
    if all {
        let entries = rows.iter().map(|row| row.id.into()).collect();
        return super::write::run(session, Command::Review(entries), terminal);
    }
    terminal.result(&serde_json::json!({"entries": rows}), |terminal| {
        let width = lines::key_width(rows.iter().map(|row| row.key.as_ref()));
        rows.iter().for_each(|row| lines::row(terminal, row, width));
        let advice = if rows.is_empty() {
            report_line!("nothing waits for review")
        } else {
            report_line!(
                "`{program} knowledge review ENTRY...` accepts some of these, and --all every one",
                program = terminal.program
            )
        };
        terminal.note(FAINT, "", &advice);
    });
    Ok(Exit::Done)
}
