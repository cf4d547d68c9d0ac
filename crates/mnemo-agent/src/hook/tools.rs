//! What the hook does around the agent's tools, in whichever repository they work.

use camino::Utf8Path;
use mnemo_adapters::{Agent, Event, Moment, Reply};
use mnemo_host::{Fate, FileChange, Platform};
use mnemo_local::{Error, Local};
use mnemo_shell::Shell;

use super::trouble::telling_user;
use crate::chat::Chat;
use crate::shell::working_folder;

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
        } => {
            let runs_in = working_folder(line, folder, local.host().home());
            let visited = local.visit(&event.chat, &runs_in);
            let there = visited.as_ref().unwrap_or(local);
            let is_recovering = |it: &Local| {
                it.connected()
                    .is_some_and(|key| it.background().takes_over_recovery(key))
            };
            // In a repository that is not connected, the user's personal rules still hold.
            if there.connected().or(local.connected()).is_none()
                || visited.iter().any(is_recovering)
            {
                return Ok(Reply::default());
            }
            return before_command(there, event, agent, line, is_powershell);
        }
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

fn before_command(
    local: &Local,
    event: &Event<'_>,
    agent: Agent,
    line: &str,
    is_powershell: Option<bool>,
) -> Result<Reply, Error> {
    let is_windows = local.host().platform() == Platform::Windows;
    let shell = match is_powershell.unwrap_or(is_windows) {
        true => Shell::PowerShell,
        false => Shell::Posix,
    };
    let chat = Chat::of(local, event);
    let rules = chat.rules_against(line, shell)?;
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
