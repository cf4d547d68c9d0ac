//! The commands that change entries.

use mnemo_local::Local;
use mnemo_orchestrator::{Edit, Memory, NewEntry, Report, Written};
use mnemo_wiki::Receipt;

use crate::args::{Content, EditArgs, MoveArgs};
use crate::failure::{Exit, Failure, Outcome};
use crate::terminal::{FAINT, Terminal};
use crate::{input, lines};

/// What a command wrote.
pub(super) enum Wrote {
    One(Box<Written>),
    Several(Report),
    Nothing,
}

impl From<Written> for Wrote {
    fn from(written: Written) -> Self {
        Self::One(Box::new(written))
    }
}

/// Prints the receipts and the result, and starts the sync.
pub(super) fn tell(
    local: &Local,
    memory: &Memory,
    wrote: Wrote,
    terminal: &mut Terminal,
) -> Outcome {
    let mut exit = Exit::Done;
    match &wrote {
        Wrote::One(written) => {
            lines::receipt(terminal, written);
            terminal.result(written, |terminal| lines::written(terminal, written));
        }
        Wrote::Several(report) => {
            lines::report(terminal, report);
            local
                .history_note(memory.project(), report)
                .iter()
                .for_each(|note| terminal.note(FAINT, "note:", &format!(" {note}")));
            exit = Exit::unless_refused(report.held_back.is_empty());
        }
        Wrote::Nothing => terminal.result(&serde_json::json!({"receipt": null}), |terminal| {
            terminal.line(&report_line!(
                "nothing changed: the entry says that already"
            ))
        }),
    }
    local.after_write(memory.project());
    Ok(exit)
}

pub(super) fn edit(memory: &Memory, args: EditArgs) -> Result<Wrote, Failure> {
    let mut edit = Edit::default();
    edit.replace = <[String; 2]>::try_from(args.replace).ok().map(Into::into);
    edit.body = if edit.replace.is_some() {
        None
    } else {
        input::body(args.body)?
    };
    (edit.title, edit.description, edit.entry_type) =
        (args.title, args.description, args.entry_type);
    edit.kind = args.kind;
    if edit == Edit::default() {
        return Err(Failure::usage(
            "there is nothing to change",
            "pipe a new body in, or pass --title, --description, --type, --kind, --body or --replace",
        ));
    }
    (edit.revision, edit.allowed_lines) = (args.revision, args.allow_secret);
    Ok(memory
        .edit(&args.target, edit)?
        .map_or(Wrote::Nothing, Wrote::from))
}

pub(super) fn relocate(memory: &Memory, args: &MoveArgs) -> Result<Wrote, Failure> {
    let unclear = || {
        Failure::usage(
            "that names no one place to move to",
            "pass --to project, --to personal, --to desk or --area NAME",
        )
    };
    Ok(Wrote::Several(memory.move_to(
        &args.entries,
        &args.destination(memory.area()).ok_or_else(unclear)?,
    )?))
}

pub(super) fn undo(memory: &Memory, code: Receipt, skip_changed: bool) -> Result<Wrote, Failure> {
    let report = if skip_changed {
        memory.undo_unchanged(code)
    } else {
        memory.undo(code)
    };
    report.map(Wrote::Several).map_err(|error| {
        let partly =
            matches!(error, mnemo_orchestrator::Error::Changed { .. }) && code.item.is_none();
        let mut failure = Failure::from(error);
        failure.hint = failure.hint.map(|hint| {
            if partly {
                hint + "; --skip-changed undoes any other writes of this code"
            } else {
                hint
            }
        });
        failure
    })
}

pub(super) fn new_entry(content: Content, needs_body: bool) -> Result<NewEntry, Failure> {
    let body = input::body(content.body)?;
    if needs_body && body.is_none() && content.description.is_none() {
        return Err(Failure::usage(
            "the entry has no body",
            "pipe the text in, or pass --body TEXT",
        ));
    }
    let mut new = NewEntry::new(content.title, body.unwrap_or_default());
    (new.description, new.entry_type, new.scope) =
        (content.description, content.entry_type, content.scope);
    (new.name, new.allowed_lines) = (content.name, content.allow_secret);
    (new.agent, new.kind) = (content.agent, content.kind);
    Ok(new)
}
