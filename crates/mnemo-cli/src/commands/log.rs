//! `history`, `receipts` and `audit`: three views of the journal.

use mnemo_entry::{Branched, State};
use mnemo_index::{LogFilter, Logged};
use mnemo_orchestrator::{Error, Memory};
use serde_json::json;

use crate::args::{LogArgs, Target};
use crate::failure::{Exit, Failure, Outcome};
use crate::lines;
use crate::terminal::{FAINT, KEY, Terminal};

const SHOWN: usize = 50;

pub(super) fn history(
    memory: &Memory,
    target: &Target,
    with_text: bool,
    terminal: &mut Terminal,
) -> Outcome {
    let (space, mut versions) = memory.history(target)?;
    versions.reverse();
    terminal.result(
        &json!({"space": space, "revisions": versions}),
        |terminal| {
            for version in &versions {
                let (change, entry) = (&version.change, &version.entry);
                let title = if entry.is_live() {
                    format!("\"{}\"", entry.title)
                } else {
                    format!("({})", entry.state)
                };
                let line = report_line!(
                    "  {}  {} by {}  {title}  receipt {}",
                    change.at.minute(),
                    change.action,
                    change.writer(),
                    change.receipt
                );
                terminal.marked(KEY, &version.revision.short(), &line);
                if with_text && entry.is_live() {
                    terminal.text(&format!("\n{}\n", entry.body));
                    for it in Branched::of(entry.clone()).pending() {
                        let (name, state) = (it.branch.name(), &it.change.entry);
                        let text = if state.is_live() {
                            &state.body
                        } else {
                            state.state.as_str()
                        };
                        terminal.text(&format!("On the branch {name}: {text}\n"));
                    }
                }
            }
        },
    );
    Ok(Exit::Done)
}

pub(super) fn receipts(memory: &Memory, args: &LogArgs, terminal: &mut Terminal) -> Outcome {
    let mut filter = filter(memory, args)?;
    filter.without_events = true;
    let writes = memory.log(&filter)?;
    terminal.result(&json!({"receipts": writes}), |terminal| {
        print(&writes, args, terminal, |terminal, write| {
            let (change, key) = (&write.change, lines::key(write.key.as_ref()));
            let line = format!(
                "  {}  {} {key} \"{}\"{}",
                change.at.minute(),
                lines::verb(change.action, write.state),
                write.title,
                change
                    .via
                    .as_ref()
                    .map(|agent| format!(" via {agent}"))
                    .unwrap_or_default()
            );
            terminal.marked(KEY, &format!("{:16}", change.receipt), &line);
        });
    });
    Ok(Exit::Done)
}

pub(super) fn audit(memory: &Memory, args: &LogArgs, terminal: &mut Terminal) -> Outcome {
    let writes = memory.log(&filter(memory, args)?)?;
    terminal.result(&json!({"entries": writes}), |terminal| {
        print(&writes, args, terminal, |terminal, write| {
            let (change, key) = (&write.change, lines::key(write.key.as_ref()));
            let what = if write.state == State::Event {
                String::new()
            } else {
                format!(" {key} \"{}\" ({})", write.title, write.state)
            };
            terminal.marked(
                FAINT,
                &change.at.minute(),
                &format!(
                    "  {:20}{what} by {}, receipt {}",
                    change.action,
                    change.writer(),
                    change.receipt
                ),
            );
        });
    });
    Ok(Exit::Done)
}

fn filter(memory: &Memory, args: &LogArgs) -> Result<LogFilter, Failure> {
    memory.project().ok_or(Error::NoProject)?;
    let mut filter = LogFilter::default();
    (filter.actor, filter.action, filter.since, filter.limit) =
        (args.author.clone(), args.action, args.since, args.limit);
    Ok(filter)
}

fn print(
    writes: &[Logged],
    args: &LogArgs,
    terminal: &mut Terminal,
    line: impl Fn(&mut Terminal, &Logged),
) {
    let shown = args.limit.unwrap_or(SHOWN);
    writes
        .iter()
        .take(shown)
        .for_each(|write| line(terminal, write));
    if writes.len() > shown {
        terminal.note(
            FAINT,
            "",
            &format!(
                "{} older ones are not shown; --limit {} shows all",
                writes.len() - shown,
                writes.len()
            ),
        );
    }
}
