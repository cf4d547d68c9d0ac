//! `log`, the one view of history, and its presets `history`, `receipts`, `audit` and `news`.

mod news;

use std::collections::HashMap;

use mnemo_entry::{Branched, Entry, Space, State, Timestamp};
use mnemo_index::{LogFilter, Logged};
use mnemo_kit::Session;
use mnemo_orchestrator::{Error, Memory, Selector};
use mnemo_wiki::{Action, Receipt};
use serde_json::json;

pub(super) use self::news::news;
use super::read::not_found;
use crate::args::{LogArgs, LogFilterArgs, Target};
use crate::failure::{Exit, Failure, Outcome};
use crate::lines;
use crate::terminal::{FAINT, KEY, Terminal};

const SHOWN: usize = 50;
/// A command that wrote more entries than this takes one line.
const MOST_UNFOLDED: usize = 5;

/// Which writes to show, and how.
#[derive(Default)]
struct View {
    entry: Option<Selector>,
    with_events: bool,
    /// Whether a large command takes one line, and what a sync only adjusted takes none.
    is_short: bool,
    space: Option<Space>,
    below: Below,
}

/// What stands below a write's line.
#[derive(Default, Clone, Copy, PartialEq)]
enum Below {
    #[default]
    Nothing,
    Diff,
    Text,
}

/// One write, or all writes of a large command.
struct Line {
    receipt: Receipt,
    at: Timestamp,
    what: String,
    by: String,
    remark: String,
}

impl Line {
    fn print(&self, terminal: &mut Terminal) {
        let (
            at,
            Self {
                what, by, remark, ..
            },
        ) = (self.at.minute(), self);
        let text = report_line!("  {at}  {by} {what}{remark}");
        terminal.marked(KEY, &format!("{:16}", self.receipt), &text);
    }
}

pub(super) fn log(session: &Session, args: &LogArgs, terminal: &mut Terminal) -> Outcome {
    if args.new {
        return news::unread(session, args, terminal);
    }
    let view = View {
        entry: args.entry.as_ref().map(Selector::from),
        with_events: args.all,
        is_short: !args.all,
        space: args.space.chosen(),
        below: if args.diff {
            Below::Diff
        } else {
            Below::Nothing
        },
    };
    view.show(session.memory(), &args.filter, "entries", terminal)
}

pub(super) fn receipts(memory: &Memory, args: &LogFilterArgs, terminal: &mut Terminal) -> Outcome {
    View::default().show(memory, args, "receipts", terminal)
}

pub(super) fn audit(memory: &Memory, args: &LogFilterArgs, terminal: &mut Terminal) -> Outcome {
    let view = View {
        with_events: true,
        ..View::default()
    };
    view.show(memory, args, "entries", terminal)
}

pub(super) fn history(
    memory: &Memory,
    target: &Target,
    with_text: bool,
    terminal: &mut Terminal,
) -> Outcome {
    if terminal.is_json() {
        let (space, mut versions) = memory.history(target)?;
        versions.reverse();
        terminal.result(&json!({"space": space, "revisions": versions}), |_| {});
        return Ok(Exit::Done);
    }
    let view = View {
        entry: Some(target.into()),
        below: if with_text {
            Below::Text
        } else {
            Below::Nothing
        },
        ..View::default()
    };
    let all = LogFilterArgs {
        limit: Some(usize::MAX),
        ..LogFilterArgs::default()
    };
    view.show(memory, &all, "entries", terminal)
}

/// The receipt that `undo` was given. Without one, the error names the write that was likely meant.
pub(super) fn receipt(
    memory: Option<&Memory>,
    typed: Option<&str>,
    program: &str,
) -> Result<Receipt, Failure> {
    let problem = match typed.map(str::parse::<Receipt>) {
        Some(Ok(receipt)) => return Ok(receipt),
        Some(Err(error)) => error.to_string(),
        None => "undo needs the code of a write".to_owned(),
    };
    let mut hint = format!("`{program} log` lists the writes, each with its code");
    if let Some(Line {
        receipt, by, what, ..
    }) = memory.and_then(|it| last_write(it, typed, program))
    {
        hint +=
            &report_line!("; `{program} undo {receipt}` takes back the last, where {by} {what}");
    }
    Err(Failure::usage(problem, &hint))
}

/// The last write to the entry that `typed` names, or else the last of all.
fn last_write(memory: &Memory, typed: Option<&str>, program: &str) -> Option<Line> {
    let entry = typed.filter(|it| memory.history(*it).is_ok());
    let view = View {
        entry: entry.map(Selector::from),
        is_short: true,
        ..View::default()
    };
    let writes = view
        .writes(memory, &LogFilterArgs::default(), program)
        .ok()?;
    view.groups(&writes)
        .first()
        .map(|group| view.line(memory, group))
}

impl View {
    /// `name` is what the JSON calls the list.
    fn show(
        &self,
        memory: &Memory,
        args: &LogFilterArgs,
        name: &str,
        terminal: &mut Terminal,
    ) -> Outcome {
        let writes = self.writes(memory, args, terminal.program)?;
        if terminal.is_json() {
            let mut shown = Vec::new();
            for write in writes.iter().take(args.limit.unwrap_or(usize::MAX)) {
                let mut fields = json!(write);
                if self.below == Below::Diff {
                    fields["diff"] = json!(self.text_below(memory, write)?);
                }
                shown.push(fields);
            }
            terminal.result(&json!({name: shown}), |_| {});
            return Ok(Exit::Done);
        }
        let (groups, most) = (self.groups(&writes), args.limit.unwrap_or(SHOWN));
        for group in groups.iter().take(most) {
            self.line(memory, group).print(terminal);
            match (&group[..], self.below) {
                ([write], Below::Diff) => lines::diff(terminal, &self.text_below(memory, write)?),
                ([write], Below::Text) if write.state.is_live() => {
                    terminal.text(&self.text_below(memory, write)?)
                }
                _ => {}
            }
        }
        match groups.len() {
            0 => terminal.note(FAINT, "", &report_line!("no writes")),
            all if all > most => terminal.note(
                FAINT,
                "",
                &report_line!("these are the last {most}; --limit {all} shows all"),
            ),
            _ => {}
        }
        Ok(Exit::Done)
    }

    /// Newest first.
    fn writes(
        &self,
        memory: &Memory,
        args: &LogFilterArgs,
        program: &str,
    ) -> Result<Vec<Logged>, Failure> {
        let mut filter = LogFilter::default();
        (filter.actor, filter.action, filter.since) =
            (args.author.clone(), args.action, args.since);
        filter.without_events = !self.with_events;
        if let Some(entry) = &self.entry {
            let (_, versions) = (memory.history(entry.clone()))
                .map_err(|error| not_found(memory, entry.clone(), error, program))?;
            filter.entry = versions.first().map(|it| it.entry.id);
        } else {
            memory.project().ok_or(Error::NoProject)?;
        }
        let mut writes = memory.log(&filter)?;
        let hides_renames = self.is_short && args.action.is_none();
        writes.retain(|it| !(hides_renames && it.change.action == Action::Rename));
        writes.retain(|it| self.space.is_none_or(|space| it.space == space));
        Ok(writes)
    }

    fn groups<'a>(&self, writes: &'a [Logged]) -> Vec<Vec<&'a Logged>> {
        let command = |it: &Logged| {
            (
                it.change.receipt.code,
                lines::verb(it.change.action, it.state),
            )
        };
        let mut commands: HashMap<_, Vec<&Logged>> = HashMap::new();
        for write in writes.iter().filter(|_| self.is_short) {
            commands.entry(command(write)).or_default().push(write);
        }
        let groups = writes.iter().filter_map(|write| {
            match commands
                .get(&command(write))
                .filter(|all| all.len() > MOST_UNFOLDED)
            {
                Some(all) => std::ptr::eq(all[0], write).then(|| all.clone()),
                None => Some(vec![write]),
            }
        });
        groups.collect()
    }

    fn line(&self, memory: &Memory, group: &[&Logged]) -> Line {
        let (write, change) = (group[0], &group[0].change);
        // A sync sends several writes as one, under the last one's action.
        let hides_edit = matches!(change.action, Action::Pin | Action::Keep)
            && matches!(memory.sides_of_write(write), Ok(Some([old, new])) if !old.same_words(&new));
        let action = if hides_edit {
            Action::Edit
        } else {
            change.action
        };
        let verb = match action {
            Action::Rename => "synced the key, name or date of",
            _ => lines::verb(action, write.state),
        };
        let mut line = Line {
            receipt: change.receipt,
            at: change.at,
            what: format!(
                "{verb} {} \"{}\"",
                lines::key(write.key.as_ref()),
                write.title
            ),
            by: change.writer(),
            remark: String::new(),
        };
        if group.len() > 1 {
            (line.receipt.item, line.what) = (None, format!("{verb} {} entries", group.len()));
        } else if write.state == State::Event {
            line.what = format!("({})", change.action);
        } else if self.entry.is_some() {
            line.remark = format!(", revision {}", write.revision.short());
        } else if self.with_events {
            line.remark = format!(" ({})", change.action);
        }
        line
    }

    fn text_below(&self, memory: &Memory, write: &Logged) -> Result<String, Failure> {
        let Some([before, after]) = memory.sides_of_write(write)? else {
            return Ok(String::new());
        };
        Ok(match self.below {
            Below::Text => whole_text(&after),
            _ => after.diff_from(&before),
        })
    }
}

fn whole_text(entry: &Entry) -> String {
    let mut text = format!("\n{}\n", entry.body);
    for it in Branched::of(entry.clone()).pending() {
        let state = &it.change.entry;
        let body = match state.is_live() {
            true => &state.body,
            false => state.state.as_str(),
        };
        text += &format!("\nOn the branch {}: {body}\n", it.branch.name());
    }
    text
}
