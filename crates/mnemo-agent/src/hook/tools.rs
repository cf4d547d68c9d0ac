//! What the hook does around the agent's tools, in whichever repository they work.

use camino::Utf8Path;
use mnemo_adapters::{Agent, Event, Moment, Reply};
use mnemo_host::{Fate, FileChange, Platform};
use mnemo_local::{Error, Local};
use mnemo_shell::Shell;

use super::trouble::telling_user;
use crate::chat::Chat;
use crate::shell::{Place, commands_by_folder};

/// Any other moment gets no answer.
pub(super) fn respond(
    local: &Local,
    chat: &Chat<'_>,
    event: &Event<'_>,
    agent: Agent,
) -> Result<Reply, Error> {
    let folder = event.cwd.as_deref().unwrap_or(local.host().cwd());
    let notes = match event.moment {
        Moment::BeforeCommand {
            line,
            is_powershell,
        } => return before_line(local, event, agent, line, is_powershell),
        Moment::Files(paths) => {
            let paths = paths.iter().map(|path| folder.join(path));
            let files = Vec::from_iter(paths.filter(|path| !path.is_dir()));
            chat.tell_anywhere(Moment::Files(&files))
        }
        Moment::Edited(changes) => chat.tell_anywhere(Moment::Edited(&from(folder, changes))),
        Moment::Command {
            line,
            output,
            failed,
            ..
        } => chat.tell_anywhere(Moment::Command {
            line,
            folder,
            output,
            failed,
        }),
        Moment::Knows(_) => chat.tell_anywhere(event.moment),
        _ => Ok(None),
    };
    notes.map(Reply::context)
}

fn from(folder: &Utf8Path, changes: &[FileChange]) -> Vec<FileChange> {
    let mut changes = changes.to_vec();
    for change in &mut changes {
        change.path = folder.join(&change.path);
        if let Fate::Moved(target) = &mut change.fate {
            *target = folder.join(&*target);
        }
    }
    changes
}

/// Each command of the line is held against the rules of the repository that it runs in.
fn before_line(
    local: &Local,
    event: &Event<'_>,
    agent: Agent,
    line: &str,
    is_powershell: Option<bool>,
) -> Result<Reply, Error> {
    let folder = event.cwd.as_deref().unwrap_or(local.host().cwd());
    let parts = by_repository(local, &event.chat, line, folder);
    let is_whole = parts.len() == 1;
    for Part { visited, commands } in &parts {
        let there = visited.as_ref().unwrap_or(local);
        // In a parent folder, and in a repository that is not connected, the user's personal rules still hold.
        let has_rules = there.connected().or(local.connected()).is_some()
            || !local.repositories_below().is_empty();
        if !has_rules || visited.iter().any(is_recovering) {
            continue;
        }
        let is_windows = local.host().platform() == Platform::Windows;
        let script = match (is_whole, is_powershell.unwrap_or(is_windows)) {
            (true, true) => (line, Shell::PowerShell),
            (true, false) => (line, Shell::Posix),
            (false, _) => (commands.as_str(), Shell::Posix),
        };
        let reply = before_command(there, event, agent, line, script)?;
        if reply.denial.is_some() {
            return Ok(reply);
        }
    }
    Ok(Reply::default())
}

/// What a command line runs in one repository.
struct Part {
    /// `None` for the chat's own.
    visited: Option<Local>,
    commands: String,
}

/// There is at least one part.
fn by_repository(local: &Local, chat: &str, line: &str, folder: &Utf8Path) -> Vec<Part> {
    let mut commands = commands_by_folder(line, folder, local.host().home());
    if commands.is_empty() {
        commands.push((Place::at(folder), String::new()));
    }
    let top = |it: &Option<Local>| Some(it.as_ref()?.checkout().worktree_top().to_owned());
    let mut parts: Vec<Part> = Vec::new();
    for run in commands.chunk_by(|one, next| one.0 == next.0) {
        let (place, _) = &run[0];
        let commands = String::from_iter(run.iter().map(|(_, line)| format!("{line}\n")));
        let mut all = vec![local.visit(chat, &place.folder)];
        // A loop in a parent folder may enter any of its repositories.
        if place.is_open && all[0].is_none() {
            all.extend(local.repositories_below().into_iter().map(Some));
        }
        for visited in all {
            match parts
                .iter_mut()
                .find(|it| top(&it.visited) == top(&visited))
            {
                Some(part) => part.commands += &commands,
                None => parts.push(Part {
                    visited,
                    commands: commands.clone(),
                }),
            }
        }
    }
    parts
}

fn is_recovering(local: &Local) -> bool {
    let project = local.connected();
    project.is_some_and(|key| local.background().takes_over_recovery(key))
}

/// `script` is what the call of `line` runs in this repository.
fn before_command(
    local: &Local,
    event: &Event<'_>,
    agent: Agent,
    line: &str,
    (script, shell): (&str, Shell),
) -> Result<Reply, Error> {
    let chat = Chat::of(local, event);
    let rules = chat.rules_against(script, shell)?;
    if rules.is_empty() {
        return Ok(Reply::default());
    }
    let call = agent.call(event, line);
    let unnamed = (call.subagent.as_ref())
        .map(|id| Chat::new(local, &event.chat).subagent(id, "without a name"));
    let is_same_reply = |earlier: &str| agent.is_same_reply(event, &call, earlier);
    let chat = unnamed.as_ref().unwrap_or(&chat);
    let Some(refusal) = chat.refusal(&rules, call.mark.as_deref(), is_same_reply)? else {
        return Ok(Reply::default());
    };
    let project = local.connected().filter(|_| local.is_visit());
    let lead =
        project.map(|it| format!("This command runs in the repository of the project {it}. "));
    let reply = Reply {
        denial: Some(lead.unwrap_or_default() + &refusal.reason),
        ..Reply::default()
    };
    Ok(refusal
        .line
        .iter()
        .fold(reply, |reply, line| telling_user(reply, line)))
}
