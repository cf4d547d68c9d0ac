//! From a parsed command to the function that carries it out.

mod admin;
mod brief;
mod browse;
mod connect;
mod doctor;
mod instructions;
mod log;
mod login;
mod manual;
mod mcp;
mod read;
mod review;
mod serve;
mod status;
mod sync;
mod write;

use mnemo_host::Host;
use mnemo_local::{Access, Asker, Local};
use mnemo_orchestrator::{Memory, Selector};

use self::write::Wrote;
use crate::args::{Command, Knowledge, OnEntries, Page, Where};
use crate::failure::{Failure, Outcome};
use crate::terminal::Terminal;

pub(crate) fn run(command: Command, terminal: &mut Terminal) -> Outcome {
    match command {
        Command::Connect(args) => connect::connect(&mut open(terminal)?, args, terminal),
        Command::Disconnect { restore } => {
            connect::disconnect(&mut open(terminal)?, restore, terminal)
        }
        Command::Status => status::status(&open(terminal)?, terminal),
        Command::Doctor { strict } => doctor::doctor(strict, terminal),
        Command::Knowledge { place, command } => {
            knowledge(&mut open(terminal)?, place, command, terminal)
        }
        Command::Page { place, command } => {
            let local = open(terminal)?;
            with_memory(&local, place, terminal, |memory, terminal| {
                let written = match command {
                    Page::Create(content) => {
                        memory.create_page(write::new_entry(content, false)?)?
                    }
                    Page::AppendSection { page, content } => {
                        local.check_keys(memory, Asker::Command, &[&page])?;
                        memory.append_section(&page, write::new_entry(content, true)?)?
                    }
                };
                write::tell(&local, memory, written.into(), terminal)
            })
        }
        Command::Sync { place, background } => {
            sync::sync(&open(terminal)?, place.project, background, terminal)
        }
        Command::Login {
            url,
            allow_plain_http,
        } => login::login(&mut open(terminal)?, &url, allow_plain_http, terminal),
        Command::Logout { url } => login::logout(&open(terminal)?, &url, terminal),
        Command::Mcp(command) => mcp::run(command, terminal),
        Command::Brief { part, agent } => brief::brief(&open(terminal)?, part, agent, terminal),
        Command::Browse { listen, no_open } => {
            browse::browse(open(terminal)?, listen, no_open, terminal)
        }
        Command::Serve(args) => serve::serve(args, terminal),
        Command::Admin(args) => admin::admin(args, terminal),
        Command::Completions { shell } => manual::completions(shell, terminal),
        Command::Manual { folder } => manual::manual(folder.as_deref(), terminal),
    }
}

fn knowledge(
    local: &mut Local,
    place: Where,
    command: Knowledge,
    terminal: &mut Terminal,
) -> Outcome {
    let command = match command {
        Knowledge::ImportLocal(args) => {
            return connect::import_local(local, place.project, args, terminal);
        }
        Knowledge::ImportInstructions(args) => {
            return instructions::import(local, place.project, args, terminal);
        }
        Knowledge::OnEntries(command) => command,
    };
    with_memory(local, place, terminal, |memory, terminal| {
        local.check_keys(memory, Asker::Command, &command.changes())?;
        let wrote = match command {
            OnEntries::Search {
                query,
                limit,
                all_areas,
                filter,
            } => {
                return read::search(
                    local,
                    memory,
                    &query.join(" "),
                    limit,
                    all_areas,
                    &filter,
                    terminal,
                );
            }
            OnEntries::List { limit, filter } => {
                return read::list(memory, limit, &filter, terminal);
            }
            OnEntries::Review { entries, all } => {
                return review::review(local, memory, &entries, all, terminal);
            }
            OnEntries::Show(target) => return read::show(memory, &target, terminal),
            OnEntries::Export(filter) => return read::export(memory, &filter, terminal),
            OnEntries::History { target, text } => {
                return log::history(memory, &target, text, terminal);
            }
            OnEntries::Receipts(args) => return log::receipts(memory, &args, terminal),
            OnEntries::Audit(args) => return log::audit(memory, &args, terminal),
            OnEntries::Add(content) => memory.add(write::new_entry(content, true)?)?.into(),
            OnEntries::Edit(args) => write::edit(memory, args)?,
            OnEntries::Delete { entries, scope } => Wrote::Several(
                memory.delete(
                    entries
                        .iter()
                        .map(|entry| Selector::from(entry).within(scope)),
                )?,
            ),
            OnEntries::Move(args) => write::relocate(memory, &args)?,
            OnEntries::Pin { entries, off } => Wrote::Several(memory.pin(&entries, !off)?),
            OnEntries::Supersede { keep, others } => {
                Wrote::Several(memory.supersede(&keep, &others)?)
            }
            OnEntries::Resolve(target) => Wrote::Several(memory.resolve(&target)?),
            OnEntries::Undo { code, skip_changed } => write::undo(memory, code, skip_changed)?,
        };
        write::tell(local, memory, wrote, terminal)
    })
}

fn open(terminal: &mut Terminal) -> Result<Local, Failure> {
    let local = Local::open(Host::from_process()?)?;
    let left = local.left_behind();
    if !left.is_empty() {
        let named: Vec<&str> = left.iter().take(10).map(|path| path.as_str()).collect();
        let more = if left.len() > named.len() {
            format!(" and {} more", left.len() - named.len())
        } else {
            String::new()
        };
        terminal.warn(&report_line!("project_memory_dir is set, so no chat sees these files; move their folders to {} by hand: {}{more}", local.projects_dir(), named.join(", ")));
    }
    let left = local.left_on_desk();
    if let Some(folder) = left.first().and_then(|page| page.parent()) {
        terminal.warn(&report_line!("memory_dir is set, so no chat sees the personal notes in {folder}; move them to {} by hand", local.desk_dir()));
    }
    Ok(local)
}

fn with_memory(
    local: &Local,
    place: Where,
    terminal: &mut Terminal,
    run: impl FnOnce(&Memory, &mut Terminal) -> Outcome,
) -> Outcome {
    let project = place
        .project
        .map_or_else(|| local.project(), |project| Ok(Some(project)))?;
    let memory = local.memory(project.as_ref(), Access::Write)?;
    let outcome = run(&memory, terminal);
    memory
        .notices()
        .iter()
        .for_each(|notice| terminal.warn(&notice.to_string()));
    outcome
}
