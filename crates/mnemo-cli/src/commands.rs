//! From a parsed command to the function that carries it out.

mod brief;
mod connect;
mod log;
mod mcp;
mod read;
mod status;
mod write;

use clap::CommandFactory;
use mnemo_host::Host;
use mnemo_local::{Access, Local};
use mnemo_orchestrator::Memory;

use crate::args::{Cli, Command, Knowledge, Page, Where};
use crate::failure::{Exit, Failure, Outcome};
use crate::terminal::Terminal;

pub(crate) fn run(command: Command, terminal: &mut Terminal) -> Outcome {
    match command {
        Command::Connect(args) => connect::connect(&mut open(terminal)?, args, terminal),
        Command::Disconnect { restore } => {
            connect::disconnect(&mut open(terminal)?, restore, terminal)
        }
        Command::Status => status::status(&open(terminal)?, terminal),
        Command::Knowledge { place, command } => {
            knowledge(&mut open(terminal)?, place, command, terminal)
        }
        Command::Page { place, command } => with_memory(
            &open(terminal)?,
            place,
            terminal,
            |memory, terminal| match command {
                Page::Create(content) => write::create_page(memory, content, terminal),
                Page::AppendSection { page, content } => {
                    write::append_section(memory, &page, content, terminal)
                }
            },
        ),
        Command::Mcp(command) => mcp::run(command, terminal),
        Command::Brief { part, agent } => brief::brief(&open(terminal)?, part, agent, terminal),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "mnemo-cli", &mut script);
            terminal.text(String::from_utf8_lossy(&script).trim_end());
            Ok(Exit::Done)
        }
    }
}

fn knowledge(
    local: &mut Local,
    place: Where,
    command: Knowledge,
    terminal: &mut Terminal,
) -> Outcome {
    let mut call = |run: &mut dyn FnMut(&Memory, &mut Terminal) -> Outcome| {
        with_memory(
            local,
            Where {
                project: place.project.clone(),
            },
            terminal,
            run,
        )
    };
    match command {
        Knowledge::ImportLocal(args) => connect::import_local(local, place.project, args, terminal),
        Knowledge::Add(content) => with_memory(local, place, terminal, |memory, terminal| {
            write::add(memory, content, terminal)
        }),
        Knowledge::Edit(args) => with_memory(local, place, terminal, |memory, terminal| {
            write::edit(memory, args, terminal)
        }),
        Knowledge::Delete { entries, scope } => {
            call(&mut |memory, terminal| write::delete(memory, &entries, scope, terminal))
        }
        Knowledge::Move(args) => {
            call(&mut |memory, terminal| write::relocate(memory, &args, terminal))
        }
        Knowledge::Pin { entries, off } => {
            call(&mut |memory, terminal| write::several(&memory.pin(&entries, !off)?, terminal))
        }
        Knowledge::Undo { code, skip_changed } => {
            call(&mut |memory, terminal| write::undo(memory, code, skip_changed, terminal))
        }
        Knowledge::Search {
            query,
            limit,
            all_areas,
            filter,
        } => call(&mut |memory, terminal| {
            read::search(
                memory,
                &query.join(" "),
                limit,
                all_areas,
                &filter,
                terminal,
            )
        }),
        Knowledge::List { limit, filter } => {
            call(&mut |memory, terminal| read::list(memory, limit, &filter, terminal))
        }
        Knowledge::Show(target) => {
            call(&mut |memory, terminal| read::show(memory, &target, terminal))
        }
        Knowledge::Export(filter) => {
            call(&mut |memory, terminal| read::export(memory, &filter, terminal))
        }
        Knowledge::History { target, text } => {
            call(&mut |memory, terminal| log::history(memory, &target, text, terminal))
        }
        Knowledge::Receipts(args) => {
            call(&mut |memory, terminal| log::receipts(memory, &args, terminal))
        }
        Knowledge::Audit(args) => call(&mut |memory, terminal| log::audit(memory, &args, terminal)),
    }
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
