//! From a parsed command to the function that carries it out.

mod admin;
mod branch;
mod brief;
mod browse;
mod connect;
mod connect_screen;
mod doctor;
mod handover;
mod instructions;
mod learn;
mod log;
mod login;
mod manual;
mod mcp;
mod outdated;
mod purge;
mod read;
mod review;
mod serve;
mod status;
mod sync;
mod tidy;
mod told;
mod write;

use mnemo_entry::ProjectKey;
use mnemo_local::{Asker, Backends, Local, Session};
use mnemo_orchestrator::{Command as Change, Selector};

use crate::args::{Command, Knowledge, OnEntries, PageCommand, Where};
use crate::failure::{Failure, Outcome};
use crate::terminal::Terminal;

pub(crate) fn run(command: Command, backends: Backends, terminal: &mut Terminal) -> Outcome {
    let open = |terminal: &mut Terminal| open(backends.clone(), terminal);
    match command {
        Command::Connect(args) => {
            connect::connect(&mut open(terminal)?.for_connecting()?, args, terminal)
        }
        Command::Disconnect { restore } => {
            connect::disconnect(&mut open(terminal)?, restore, terminal)
        }
        Command::Status => status::status(&open(terminal)?, terminal),
        Command::Doctor { strict } => doctor::doctor(strict, terminal),
        Command::Knowledge { place, command } => {
            let mut local = open(terminal)?;
            match command {
                Knowledge::ImportLocal(args) => {
                    connect::import_local(&mut local, place.project, args, terminal)
                }
                Knowledge::ImportInstructions(args) => {
                    instructions::import(&mut local, place.project, args, terminal)
                }
                Knowledge::OnEntries(command) => {
                    // Outside a project, wrong usage must not make the data folder.
                    if let OnEntries::Undo { code, .. } = &command
                        && project_of(&local, place.project.clone())?.is_none()
                    {
                        log::receipt(None, code.as_deref(), terminal.program)?;
                    }
                    let project = place.project.clone();
                    in_session(&local, place, terminal, |session, terminal| {
                        on_entries(session, project, command, terminal)
                    })
                }
            }
        }
        Command::Page { place, command } => {
            let project = place.project.clone();
            in_session(
                &open(terminal)?,
                place,
                terminal,
                |session, terminal| match command {
                    PageCommand::Create(content) => {
                        write::add(session, project, content, Change::CreatePage, terminal)
                    }
                    PageCommand::AppendSection { page, content } => {
                        let section = |new| Change::AppendSection(page.as_str().into(), new);
                        write::add(session, project, content, section, terminal)
                    }
                },
            )
        }
        Command::Sync {
            place,
            background,
            confirm_removals,
        } => sync::sync(
            &open(terminal)?,
            place.project,
            background,
            confirm_removals,
            terminal,
        ),
        Command::Login {
            url,
            allow_plain_http,
        } => login::login(&mut open(terminal)?, &url, allow_plain_http, terminal),
        Command::Logout { url } => login::logout(&open(terminal)?, &url, terminal),
        Command::Mcp(command) => mcp::run(command, backends.clone(), open, terminal),
        Command::Brief { place, part, agent } => {
            brief::brief(&open(terminal)?, place.project, part, agent, terminal)
        }
        Command::Told { chat, why, place } => in_session(
            &open(terminal)?,
            place,
            terminal,
            |session, terminal| match &why {
                Some(entry) => told::why(session, entry, chat.as_deref(), terminal),
                None => told::told(session, chat.as_deref(), terminal),
            },
        ),
        Command::Handover(args) => handover::handover(&open(terminal)?, &args, terminal),
        Command::Browse { listen, no_open } => {
            browse::browse(open(terminal)?, listen, no_open, terminal)
        }
        Command::Serve(args) => serve::serve(args, terminal),
        Command::Admin(args) => admin::admin(args, terminal),
        Command::Completions { shell } => manual::completions(shell, terminal),
        Command::Manual { folder } => manual::manual(folder.as_deref(), terminal),
    }
}

fn on_entries(
    session: &Session,
    project: Option<ProjectKey>,
    command: OnEntries,
    terminal: &mut Terminal,
) -> Outcome {
    let memory = session.memory();
    let named = |entries: Vec<String>| entries.into_iter().map(Selector::from).collect();
    let change = match command {
        OnEntries::Search(args) => return read::search(session, &args, terminal),
        OnEntries::List { limit, filter } => return read::list(memory, limit, &filter, terminal),
        OnEntries::Show(target) => return read::show(session, &target, terminal),
        OnEntries::Export(filter) => return read::export(memory, &filter, terminal),
        OnEntries::Log(args) => return log::log(session, &args, terminal),
        OnEntries::History { target, text } => {
            return log::history(memory, &target, text, terminal);
        }
        OnEntries::Receipts(args) => return log::receipts(memory, &args, terminal),
        OnEntries::Audit(args) => return log::audit(memory, &args, terminal),
        OnEntries::Review(args) => return review::review(session, args, terminal),
        OnEntries::News {
            undo: Some(entry), ..
        } => Change::TakeBack(entry.as_str().into()),
        OnEntries::News { limit, .. } => return log::news(session, limit, terminal),
        OnEntries::Tidy {
            since: Some(revision),
            ..
        } => return outdated::since(session, &revision, terminal),
        OnEntries::Tidy { keep, limit, .. } => return tidy::tidy(session, &keep, limit, terminal),
        OnEntries::Mute { entry, file, off } => {
            return told::mute(session, &entry, file.as_deref(), off, terminal);
        }
        OnEntries::Branch(args) => return branch::branch(session, args, terminal),
        OnEntries::Learn { share: None } => return learn::learn(session, terminal),
        OnEntries::Learn { share: Some(code) } => {
            return Ok(write::report(
                session,
                &session.share_learnt(code)?,
                terminal,
            ));
        }
        OnEntries::Purge { space, apply } => return purge::purge(session, space, apply, terminal),
        OnEntries::Add(content) => {
            return write::add(session, project, content, Change::Add, terminal);
        }
        OnEntries::Edit(args) => return write::edit(session, project, args, terminal),
        OnEntries::Delete { entries, scope } => Change::Delete(
            entries
                .iter()
                .map(|entry| Selector::from(entry).within(scope))
                .collect(),
        ),
        OnEntries::Move(args) => {
            let to = args.destination(memory.area())?;
            Change::Move(named(args.entries), to)
        }
        OnEntries::Pin { entries, off } => Change::Pin(named(entries), !off),
        OnEntries::Supersede { keep, others } => Change::Supersede(keep.into(), named(others)),
        OnEntries::Resolve(target) => Change::Resolve((&target).into()),
        OnEntries::Undo {
            code,
            skip_changed,
            share,
        } => {
            let code = log::receipt(Some(memory), code.as_deref(), terminal.program)?;
            match (skip_changed, share) {
                (true, _) => Change::UndoUnchanged(code),
                (_, true) => Change::UndoAndShare(code),
                _ => Change::Undo(code),
            }
        }
    };
    write::run_in_its_repository(session, project, change, terminal)
}

/// The project that `--project` names, else the checkout's.
fn project_of(local: &Local, named: Option<ProjectKey>) -> Result<Option<ProjectKey>, Failure> {
    Ok(named.map_or_else(|| local.project(), |project| Ok(Some(project)))?)
}

fn open(backends: Backends, terminal: &mut Terminal) -> Result<Local, Failure> {
    let local = mnemo_kit::open(crate::host(terminal.program)?)?.with_backends(backends);
    let left = local.left_behind();
    if !left.is_empty() {
        let named: Vec<&str> = left.iter().take(10).map(|path| path.as_str()).collect();
        let more = if left.len() > named.len() {
            format!(" and {} more", left.len() - named.len())
        } else {
            String::new()
        };
        terminal.warn(&report_line!(
            "project_memory_dir is set, so no chat sees these files; move their folders to {} by hand: {}{more}",
            local.projects_dir(),
            named.join(", ")
        ));
    }
    let left = local.left_on_desk();
    if let Some(folder) = left.first().and_then(|page| page.parent()) {
        terminal.warn(&report_line!(
            "memory_dir is set, so no chat sees the personal entries in {folder}; move them to {} by hand",
            local.desk_dir()
        ));
    }
    Ok(local)
}

fn in_session(
    local: &Local,
    place: Where,
    terminal: &mut Terminal,
    run: impl FnOnce(&Session, &mut Terminal) -> Outcome,
) -> Outcome {
    let session = local.session_in(project_of(local, place.project)?.as_ref(), Asker::Command)?;
    let outcome = run(&session, terminal);
    let mut notices = session.take_replaced_pages();
    notices.retain(|notice| !session.memory().notices().contains(notice));
    for notice in notices.into_iter().chain(session.memory().notices()) {
        terminal.warn(&notice.to_string());
    }
    for notice in local.take_purge_notices(session.memory().project()) {
        terminal.warn(&notice);
    }
    outcome
}
