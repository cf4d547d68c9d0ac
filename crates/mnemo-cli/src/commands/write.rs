//! The commands that change entries.

use mnemo_entry::ProjectKey;
use mnemo_local::{Error, Session};
use mnemo_orchestrator::{Command, Edit, Fix, NewEntry, Remark};

use crate::args::{Content, EditArgs};
use crate::failure::{Exit, Failure, Outcome};
use crate::terminal::{FAINT, Terminal};
use crate::{input, lines};

/// Like [`run`], in the repository that the command is about. `named` is the value of `--project`.
pub(super) fn run_in_its_repository(
    session: &Session,
    named: Option<ProjectKey>,
    command: Command,
    terminal: &mut Terminal,
) -> Outcome {
    let other = session.repositories(named, None).for_command(&command)?;
    run(other.as_ref().unwrap_or(session), command, terminal)
}

/// Carries a command out, and prints the receipts and the result.
pub(super) fn run(session: &Session, command: Command, terminal: &mut Terminal) -> Outcome {
    let undoes_several = matches!(command, Command::Undo(code) if code.item.is_none());
    let outcome = session.run(command).map_err(|error: Error| {
        let mut failure = Failure::from(error);
        if let Some(fix @ Fix::ReadAgain(_)) = failure.fix.as_mut().filter(|_| undoes_several) {
            *fix = Fix::Advice(
                terminal.worded(fix) + "; --skip-changed undoes any other writes of this code",
            );
        }
        failure
    })?;
    Ok(report(session, &outcome, terminal))
}

/// Prints the receipts and the result of a command.
pub(super) fn report(
    session: &Session,
    outcome: &mnemo_kit::Outcome,
    terminal: &mut Terminal,
) -> Exit {
    for written in &outcome.written {
        lines::receipt(terminal, written);
    }
    for held in &outcome.held_back {
        lines::held_back(terminal, held);
    }
    terminal.result(outcome, |terminal| lines::outcome(terminal, outcome));
    for remark in &outcome.remarks {
        let text = remark.worded(session.local().host().wording());
        match remark {
            Remark::UnclosedPrivate => terminal.warn(&text),
            _ => terminal.note(FAINT, "note:", &format!(" {text}")),
        }
    }
    Exit::unless_refused(outcome.held_back.is_empty())
}

pub(super) fn edit(args: EditArgs) -> Result<Command, Failure> {
    let mut edit = Edit::default();
    edit.replace = <[String; 2]>::try_from(args.replace).ok().map(Into::into);
    edit.body = if edit.replace.is_some() {
        None
    } else {
        input::body(args.body)?
    };
    (edit.title, edit.description, edit.entry_type) =
        (args.title, args.description, args.entry_type);
    (edit.kind, edit.paths, edit.share) = (args.kind, args.paths, args.share);
    edit.commands = args.commands;
    edit.holds = args.holds;
    if edit == Edit::default() {
        return Err(Failure::usage(
            "there is nothing to change",
            "pipe a new body in, or pass --title, --description, --type, --kind, --paths, --commands, --body or --replace",
        ));
    }
    (edit.revision, edit.allowed_lines) = (args.revision, args.allow_secret);
    Ok(Command::Edit((&args.target).into(), edit))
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
    new.supersedes = content.supersedes.iter().map(Into::into).collect();
    (new.name, new.allowed_lines) = (content.name, content.allow_secret);
    (new.agent, new.kind, new.paths) = (content.agent, content.kind, content.paths);
    new.shared = content.shared;
    new.commands = content.commands;
    new.holds = content.holds;
    Ok(new)
}
