//! The commands that change entries.

use mnemo_orchestrator::{Edit, Layer, Memory, NewEntry, Report, Selector, Written};
use mnemo_wiki::Receipt;

use crate::args::{Content, EditArgs, MoveArgs};
use crate::failure::{Exit, Failure, Outcome};
use crate::terminal::Terminal;
use crate::{input, lines};

pub(super) fn add(memory: &Memory, content: Content, terminal: &mut Terminal) -> Outcome {
    one(&memory.add(new_entry(content, true)?)?, terminal)
}

pub(super) fn create_page(memory: &Memory, content: Content, terminal: &mut Terminal) -> Outcome {
    one(&memory.create_page(new_entry(content, false)?)?, terminal)
}

pub(super) fn append_section(
    memory: &Memory,
    page: &str,
    content: Content,
    terminal: &mut Terminal,
) -> Outcome {
    one(
        &memory.append_section(page, new_entry(content, true)?)?,
        terminal,
    )
}

pub(super) fn edit(memory: &Memory, args: EditArgs, terminal: &mut Terminal) -> Outcome {
    let mut edit = Edit::default();
    edit.replace = <[String; 2]>::try_from(args.replace).ok().map(Into::into);
    edit.body = if edit.replace.is_some() {
        None
    } else {
        input::body(args.body)?
    };
    (edit.title, edit.description, edit.entry_type) =
        (args.title, args.description, args.entry_type);
    if [&edit.title, &edit.description, &edit.body]
        .iter()
        .all(|text| text.is_none())
        && edit.replace.is_none()
        && edit.entry_type.is_none()
    {
        return Err(Failure::usage(
            "there is nothing to change",
            "pipe a new body in, or pass --title, --description, --type, --body or --replace",
        ));
    }
    (edit.revision, edit.allowed_lines) = (args.revision, args.allow_secret);
    match memory.edit(
        Selector::from(args.target.entry).within(args.target.scope),
        edit,
    )? {
        Some(written) => one(&written, terminal),
        None => {
            terminal.result(&serde_json::json!({"receipt": null}), |terminal| {
                terminal.line(&report_line!(
                    "nothing changed: the entry says that already"
                ))
            });
            Ok(Exit::Done)
        }
    }
}

pub(super) fn delete(
    memory: &Memory,
    entries: &[String],
    scope: Option<Layer>,
    terminal: &mut Terminal,
) -> Outcome {
    several(
        &memory.delete(
            entries
                .iter()
                .map(|entry| Selector::from(entry).within(scope)),
        )?,
        terminal,
    )
}

pub(super) fn relocate(memory: &Memory, args: &MoveArgs, terminal: &mut Terminal) -> Outcome {
    let unclear = || {
        Failure::usage(
            "that names no one place to move to",
            "pass --to project, --to personal, --to desk or --area NAME",
        )
    };
    several(
        &memory.move_to(
            &args.entries,
            &args.destination(memory.area()).ok_or_else(unclear)?,
        )?,
        terminal,
    )
}

pub(super) fn undo(
    memory: &Memory,
    code: Receipt,
    skip_changed: bool,
    terminal: &mut Terminal,
) -> Outcome {
    let report = if skip_changed {
        memory.undo_unchanged(code)
    } else {
        memory.undo(code)
    };
    let report = report.map_err(|error| {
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
    })?;
    several(&report, terminal)
}

pub(super) fn several(report: &Report, terminal: &mut Terminal) -> Outcome {
    lines::report(terminal, report);
    Ok(Exit::unless_refused(report.held_back.is_empty()))
}

fn one(written: &Written, terminal: &mut Terminal) -> Outcome {
    lines::receipt(terminal, written);
    terminal.result(written, |terminal| lines::written(terminal, written));
    Ok(Exit::Done)
}

fn new_entry(content: Content, needs_body: bool) -> Result<NewEntry, Failure> {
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
    Ok(new)
}
