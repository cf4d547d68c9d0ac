//! `tidy`.

use mnemo_entry::text::one_line;
use mnemo_kit::Session;
use serde_json::json;

use crate::failure::{Exit, Outcome};
use crate::lines;
use crate::terminal::{DOUBTFUL, FAINT, Terminal};

const SHOWN: usize = 20;

pub(super) fn tidy(
    session: &Session,
    keep: &[String],
    limit: Option<usize>,
    terminal: &mut Terminal,
) -> Outcome {
    if !keep.is_empty() {
        return keep_all(session, keep, terminal);
    }
    let queue = session.tidy()?;
    let (mut items, coverage) = (queue.items, queue.coverage);
    let total = items.len();
    items.truncate(limit.unwrap_or(if terminal.is_json() { total } else { SHOWN }));
    terminal.result(&json!({"queue": items, "total": total, "check": coverage}), |terminal| {
        let named = |row: &mnemo_kit::Row| {
            format!(
                "{} \"{}\"",
                lines::key(row.key.as_ref()),
                one_line(&row.title, 80)
            )
        };
        for item in &items {
            terminal.marked(
                DOUBTFUL,
                &format!("{:15}", item.reason),
                &named(&item.entry),
            );
            let other = item
                .other
                .as_ref()
                .map(|other| format!(": {}", named(other)))
                .unwrap_or_default();
            terminal.marked(FAINT, &format!("{:15}{}{other}", "", item.evidence), "");
            if item.entry.conflicted {
                let line = report_line!(
                    "{:15}`{program} show {key}` names the other version, and `{program} resolve KEY` keeps one",
                    "",
                    key = lines::key(item.entry.key.as_ref()),
                    program = terminal.program
                );
                terminal.marked(FAINT, &line, "");
            }
            if let Some(branch) = &item.branch {
                let line = report_line!(
                    "{:15}`{program} branch --keep {key} --of {}` lets it hold everywhere, and `--drop {key}` drops it",
                    "",
                    one_line(branch, 200),
                    key = lines::key(item.entry.key.as_ref()),
                    program = terminal.program
                );
                terminal.marked(FAINT, &line, "");
            }
        }
        if let Some(warning) = coverage.warning() {
            terminal.warn(&format!("{warning}; run this again later for the rest"));
        }
        let advice = match total {
            0 if coverage.cut_short => return,
            0 => report_line!("nothing needs a look"),
            _ => report_line!(
                "{} of {total}; `{program} edit KEY` corrects one, `{program} tidy --keep KEY` says that it is right, and `{program} delete KEY` removes it",
                items.len(),
                program = terminal.program
            ),
        };
        terminal.note(FAINT, "", &advice);
    });
    Ok(Exit::Done)
}

fn keep_all(session: &Session, entries: &[String], terminal: &mut Terminal) -> Outcome {
    let (mut rows, outcome) = session.keep(entries)?;
    rows.retain(|row| outcome.held_back.iter().all(|held| held.id != row.id));
    let mut fields = json!(outcome);
    fields["kept"] = json!(rows);
    terminal.result(&fields, |terminal| {
        for row in &rows {
            terminal.line(&report_line!(
                "{} \"{}\" is not flagged again until it or what was found changes",
                lines::key(row.key.as_ref()),
                row.title
            ));
        }
    });
    (outcome.written.iter()).for_each(|written| lines::receipt(terminal, written));
    (outcome.held_back.iter()).for_each(|held| lines::held_back(terminal, held));
    for remark in &outcome.remarks {
        terminal.warn(&remark.worded(session.local().host().wording()));
    }
    Ok(Exit::unless_refused(outcome.held_back.is_empty()))
}
