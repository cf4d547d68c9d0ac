//! `knowledge review`.

use mnemo_local::Local;
use mnemo_orchestrator::{Error, Memory};

use super::write::{self, Wrote};
use crate::failure::{Exit, Outcome};
use crate::lines;
use crate::terminal::{FAINT, Terminal};

pub(super) fn review(
    local: &Local,
    memory: &Memory,
    entries: &[String],
    all: bool,
    terminal: &mut Terminal,
) -> Outcome {
    if !entries.is_empty() {
        let accepted = Wrote::Several(memory.review(entries)?);
        return write::tell(local, memory, accepted, terminal);
    }
    memory.project().ok_or(Error::NoProject)?;
    let rows = memory.unreviewed()?;
    if all {
        let keys = rows.iter().filter_map(|row| row.key.as_ref());
        let accepted = Wrote::Several(memory.review(keys)?);
        return write::tell(local, memory, accepted, terminal);
    }
    terminal.result(&serde_json::json!({"entries": rows}), |terminal| {
        let width = lines::key_width(rows.iter().map(|row| row.key.as_ref()));
        rows.iter().for_each(|row| lines::row(terminal, row, width));
        let advice = if rows.is_empty() {
            report_line!("nothing waits for review")
        } else {
            report_line!(
                "`mnemo-cli knowledge review ENTRY...` accepts some of these, and --all every one"
            )
        };
        terminal.note(FAINT, "", &advice);
    });
    Ok(Exit::Done)
}
