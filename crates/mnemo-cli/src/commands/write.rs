//! The commands that change entries.

use mnemo_entry::{Entry, ProjectKey};
use mnemo_index::LogFilter;
use mnemo_local::{Error, Session};
use mnemo_orchestrator::{Command, Edit, Fix, Memory, NewEntry, OutcomeKind, Remark, Selector};
use mnemo_wiki::Action;

use super::read::not_found;
use crate::args::{Content, EditArgs};
use crate::editor::{self, Words};
use crate::failure::{Exit, Failure, Outcome};
use crate::terminal::{FAINT, KEY, Terminal};
use crate::{input, lines};

const MOST_NAMED: usize = 5;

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
                terminal.worded(fix)
                    + "; add --skip-changed to undo only what has not changed since",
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
    terminal.shorten_paths(session.local().host());
    if terminal.is_for_person() && outcome.kind == OutcomeKind::Repeated {
        lines::already_stored(terminal);
        (outcome.written.iter()).for_each(|written| lines::written(terminal, written));
    } else if terminal.is_for_person() && outcome.written.iter().any(|it| !it.stays) {
        in_short(session.memory(), outcome, terminal);
    } else {
        (outcome.written.iter()).for_each(|written| lines::receipt(terminal, written));
        terminal.result(outcome, |terminal| lines::outcome(terminal, outcome));
    }
    for held in &outcome.held_back {
        lines::held_back(terminal, held);
    }
    for remark in &outcome.remarks {
        let text = remark.worded(session.local().host().wording());
        match remark {
            Remark::UnclosedPrivate => terminal.warn(&text),
            _ => terminal.note(FAINT, "note:", &format!(" {text}")),
        }
    }
    Exit::unless_refused(outcome.held_back.is_empty())
}

/// For a person: where each entry is now, the lines that an edit changed, and the one command that undoes it all.
fn in_short(memory: &Memory, outcome: &mnemo_kit::Outcome, terminal: &mut Terminal) {
    let entries = Vec::from_iter(outcome.entries());
    for written in entries.iter().take(MOST_NAMED) {
        let mut filter = LogFilter::default();
        (filter.receipt, filter.entry) = (Some(written.receipt), Some(written.id));
        // The write has landed, so a failure here only costs the diff.
        let logged = (entries.len() == 1)
            .then(|| memory.log(&filter).ok()?.pop())
            .flatten();
        let sides = logged.and_then(|it| memory.sides_of_write(&it).ok()?);
        match sides.filter(|sides| sides.iter().all(Entry::is_live)) {
            Some([before, after]) if !written.rejected && !written.stays => {
                let line = match written.action {
                    Action::Review => report_line!(" \"{}\" is approved", written.title),
                    _ => report_line!(" \"{}\" has changed", written.title),
                };
                terminal.marked(KEY, &lines::key(written.key.as_ref()), &line);
                lines::diff(terminal, &after.diff_from(&before));
            }
            _ => lines::written(terminal, written),
        }
    }
    if entries.len() > MOST_NAMED {
        terminal.line(&report_line!(
            "and {} more entries",
            entries.len() - MOST_NAMED
        ));
    }
    if let Some(code) = outcome.receipt {
        let line = report_line!("to take it back: `{} undo {code}`", terminal.program);
        terminal.note(FAINT, &line, "");
    }
    if memory.project().is_none() && entries.iter().any(|it| it.action == Action::Add) {
        let line = report_line!(" this folder has no project, so it is personal, in every project");
        terminal.note(FAINT, "note:", &line);
    }
}

/// `edit`. With nothing to change, it opens the editor on a terminal.
pub(super) fn edit(
    session: &Session,
    named: Option<ProjectKey>,
    args: EditArgs,
    terminal: &mut Terminal,
) -> Outcome {
    let selector = Selector::from(&args.target);
    if let Some(revision) = args.restore {
        return run_in_its_repository(
            session,
            named,
            Command::Restore(selector, revision),
            terminal,
        );
    }
    let mut edit = Edit::default();
    edit.replace = <[String; 2]>::try_from(args.replace).ok().map(Into::into);
    if edit.replace.is_none() {
        edit.body = input::body(args.body)?;
    }
    (edit.title, edit.description, edit.entry_type) =
        (args.title, args.description, args.entry_type);
    (edit.kind, edit.paths) = (args.kind, args.paths);
    (edit.commands, edit.holds) = (args.commands, args.holds);
    let is_empty = edit == Edit::default();
    (edit.revision, edit.allowed_lines) = (args.revision, args.allow_secret);
    edit.share = args.share;
    if is_empty && editor::is_possible() {
        let lookup = Command::Edit(selector.clone(), edit.clone());
        let other = session.repositories(named, None).for_command(&lookup)?;
        return edit_in_editor(other.as_ref().unwrap_or(session), selector, edit, terminal);
    }
    if is_empty && !edit.share {
        return Err(Failure::usage(
            "there is nothing to change, and no terminal for an editor",
            "pipe the new text in, or pass --replace OLD NEW, --body, --title, --description, --type, --paths or --commands",
        ));
    }
    run_in_its_repository(session, named, Command::Edit(selector, edit), terminal)
}

fn edit_in_editor(
    session: &Session,
    selector: Selector,
    mut edit: Edit,
    terminal: &mut Terminal,
) -> Outcome {
    let found = (session.memory().find(selector.clone()))
        .map_err(|error| not_found(session.memory(), selector, error, terminal.program))?;
    let entry = found.entry();
    let words = Words {
        title: entry.title.clone(),
        description: entry.description.clone().unwrap_or_default(),
        text: entry.text().to_owned(),
    };
    // A chat or a sync may change the entry while the editor is open.
    edit.merge = edit.revision.is_none();
    edit.revision
        .get_or_insert(found.version.revision.to_string());
    editor::edit(
        session.local().host(),
        &words,
        terminal,
        |old, new, terminal| {
            edit.title = Some(new.title).filter(|it| *it != old.title);
            edit.description = Some(new.description).filter(|it| *it != old.description);
            edit.body = Some(new.text).filter(|it| *it != old.text);
            run(session, Command::Edit(entry.id.into(), edit), terminal)
        },
    )
}

/// `add`, and the commands of `page`. `command` makes the entry into the one that is meant.
pub(super) fn add(
    session: &Session,
    named: Option<ProjectKey>,
    content: Content,
    command: impl Fn(NewEntry) -> Command,
    terminal: &mut Terminal,
) -> Outcome {
    let mut new = NewEntry::default();
    (new.description, new.entry_type, new.scope) =
        (content.description, content.entry_type, content.scope);
    new.supersedes = content.supersedes.iter().map(Into::into).collect();
    (new.name, new.allowed_lines) = (content.name, content.allow_secret);
    (new.agent, new.kind, new.paths) = (content.agent, content.kind, content.paths);
    (new.shared, new.commands, new.holds) = (content.shared, content.commands, content.holds);
    new.starts_personal = content.personal;
    if let [word] = &content.text[..]
        && session.local().host().cwd().join(word).is_file()
    {
        let hint = format!(
            "to store what it holds, run `{} add < FILE`; to store only its name, pass --body",
            terminal.program
        );
        return Err(Failure::usage("the text is the name of a file", &hint));
    }
    let typed = (!content.text.is_empty()).then(|| content.text.join(" "));
    if typed.as_ref().is_some_and(|it| it != "-") && input::is_waiting() {
        terminal.warn(&report_line!(
            "stdin was not stored, since the argument is the text; to give stdin a title, pass --title"
        ));
    }
    new.body = input::body(typed.or(content.body))?.unwrap_or_default();
    let save = |mut new: NewEntry, title: Option<String>, terminal: &mut Terminal| {
        match title {
            Some(title) => new.title = title,
            None => new.take_title_from_text(),
        }
        run_in_its_repository(session, named, command(new), terminal)
    };
    // A page may start with its title alone.
    let is_page = matches!(command(NewEntry::default()), Command::CreatePage(_));
    if !new.body.is_empty() || new.description.is_some() || (is_page && content.title.is_some()) {
        return save(new, content.title, terminal);
    }
    if !editor::is_possible() {
        return Err(Failure::usage(
            "the entry has no text",
            "give the text as an argument, or pipe it in",
        ));
    }
    let words = Words {
        title: content.title.unwrap_or_default(),
        ..Words::default()
    };
    editor::edit(
        session.local().host(),
        &words,
        terminal,
        |_, typed, terminal| {
            new.body = typed.text;
            new.description = Some(typed.description).filter(|it| !it.is_empty());
            save(new, Some(typed.title).filter(|it| !it.is_empty()), terminal)
        },
    )
}
