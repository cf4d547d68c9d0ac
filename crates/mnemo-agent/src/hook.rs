//! The hook's entry point. It never breaks a chat: whatever goes wrong ends quickly, as one line for the user.

mod guard;
mod trouble;
mod wire;

use std::ffi::OsString;
use std::io::{Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use mnemo_host::{Host, HostError, Task};
use mnemo_local::{Access, Error, Local};

use self::trouble::{Trouble, is_news};
use self::wire::{Event, Kind, Reply};
use crate::chat::AT_TURN;
use crate::check::completion_check;
use crate::{Audience, Chat, Moment, brief, state};

/// The largest event that is read, in bytes.
pub(crate) const MOST_EVENT_BYTES: u64 = 32 << 20;

/// A chat starts once, and can wait a little for a busy store.
const AT_START: Access = Access::Hurried(Duration::from_millis(1500));
/// Git runs only when `HEAD` has moved, and a long history is read over several starts.
const GIT_AT_START: Duration = Duration::from_millis(250);

const USAGE: &str = "usage: mnemo-hook [--part N], with Claude Code's hook event as JSON on stdin";

/// Reads one event from `input` and writes the reply, if there is one, to `output`. `args` are the
/// arguments after the program's name. The caller exits with 0 whatever happened.
pub fn run(
    host: Result<Host, HostError>,
    args: impl IntoIterator<Item = OsString>,
    input: impl Read,
    mut output: impl Write,
) {
    let args: Vec<String> = args
        .into_iter()
        .map(|arg| arg.to_string_lossy().into_owned())
        .collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    let host = host.map(crate::naming_commands);
    let connect = host.as_ref().map_or_else(
        |_| Task::Connect.to_string(),
        |host| host.words(Task::Connect),
    );
    if let [flag @ ("--help" | "-h" | "--version" | "-V")] = args[..] {
        let _ = writeln!(output, "mnemo-hook {}", env!("CARGO_PKG_VERSION"));
        if matches!(flag, "--help" | "-h") {
            let _ = writeln!(output, "{USAGE}\n{connect} registers it.");
        }
        return;
    }
    let part = match args[..] {
        [] => Some(1),
        ["--part", part] => part.parse().ok(),
        [flag] => flag
            .strip_prefix("--part=")
            .and_then(|part| part.parse().ok()),
        _ => None,
    };
    let answer = AssertUnwindSafe(|| {
        let part = part.filter(|part| *part > 0).ok_or_else(|| {
            format!("its only argument is --part N; {connect} registers it again")
        })?;
        let Some(event) = Event::read(input)? else {
            return Ok(Reply::default());
        };
        let host = host.map_err(|error| error.to_string())?;
        Ok::<_, String>(
            respond(host.clone(), &event, part)
                .unwrap_or_else(|error| failed(&host, &event, part, &error)),
        )
    });
    let reply = match catch_unwind(answer)
        .unwrap_or_else(|_| Err("an internal fault; please report it".to_owned()))
    {
        Ok(reply) => reply,
        // The brief's other parts meet the same fault, and one line is enough.
        Err(_) if part.is_some_and(|part| part > 1) => Reply::default(),
        Err(fault) => Reply::default().telling_user(&format!("mnemo's hook did nothing: {fault}")),
    };
    // If Claude Code has gone there is nobody to tell.
    let _ = reply.write(output);
}

/// A chat hears of each fault once, and not after a tool: the next prompt meets it too.
fn failed(host: &Host, event: &Event, part: usize, error: &Error) -> Reply {
    let fault = error.fix().map_or_else(
        || error.to_string(),
        |fix| format!("{error}; {}", fix.worded(host.wording())),
    );
    let is_lasting = matches!(
        (&event.kind, error),
        (Kind::SessionStart { .. }, Error::File { .. })
    );
    let is_after_tool = matches!(
        event.kind,
        Kind::Touched(_) | Kind::Command { .. } | Kind::Knows(_)
    );
    if part > 1 || is_after_tool {
        return Reply::default();
    }
    let reply = Reply::context(event, is_lasting.then(|| trouble::for_agent(&fault)));
    if is_news(host, &event.chat, &fault) {
        reply.telling_user(&format!("mnemo's hook did nothing: {fault}"))
    } else {
        reply
    }
}

fn respond(host: Host, event: &Event, part: usize) -> Result<Reply, Error> {
    let host = match &event.cwd {
        Some(cwd) => host.clone().with_cwd(host.cwd().join(cwd)),
        None => host,
    };
    let local = Local::for_chat(host)?;
    let trouble = match &event.kind {
        Kind::SessionStart { .. } if part == 1 || local.connected().is_some() => {
            Trouble::of(&local)
        }
        _ => Trouble::default(),
    };
    let once = |reply: Reply, line: Option<&str>| match line
        .filter(|line| is_news(local.host(), &event.chat, line))
    {
        Some(line) => reply.telling_user(line),
        None => reply,
    };
    let Some(project) = local.connected() else {
        return Ok(once(
            Reply::context(event, trouble.agent),
            trouble.user.as_deref(),
        ));
    };
    let chat = match &event.subagent {
        Some((id, name)) => Chat::new(&local, &event.chat).subagent(id, name),
        None => Chat::new(&local, &event.chat),
    };
    let briefed = |audience: &Audience, begins: bool| -> Result<Reply, Error> {
        let brief = brief::brief_of(
            &local,
            &local.memory(Some(project), AT_START)?,
            audience,
            Some(trouble.agent.as_slice()),
        )?;
        if begins && part == 1 {
            // The brief matters more than the record of it.
            let _ = chat.begin(&brief);
        }
        Ok(Reply::context(event, brief.parts().get(part - 1).cloned()))
    };
    let tell = |moment: Moment<'_>| Ok::<_, Error>(Reply::context(event, chat.tell(moment)?));
    let folder = event.cwd.as_deref().unwrap_or(local.host().cwd());
    match &event.kind {
        Kind::SessionStart { source, agent } => {
            let audience = agent.clone().map_or(Audience::Chat, Audience::Subagent);
            if part > 1 {
                return briefed(&audience, false);
            }
            state::sweep(&local);
            local.remember_config();
            local.refresh_past_paths(GIT_AT_START);
            local.after_write(Some(project));
            if source != "compact" {
                let _ = chat.start(agent.as_deref());
            }
            Ok(once(
                briefed(&audience, source != "resume")?,
                trouble.user.as_deref(),
            ))
        }
        Kind::SubagentStart(name) => {
            briefed(&Audience::Subagent(name.clone()), event.subagent.is_some())
        }
        Kind::Prompt(prompt) => {
            // A file may break, or a pull may bring conflict markers, in the middle of a chat.
            let line = local
                .is_damaged()
                .then(|| Trouble::of(&local).user)
                .flatten();
            Ok(once(tell(Moment::Prompt(prompt))?, line.as_deref()))
        }
        Kind::Touched(path) if folder.join(path).is_dir() => Ok(Reply::default()),
        Kind::Touched(path) => tell(Moment::File(&folder.join(path))),
        Kind::Command {
            line,
            output,
            failed,
        } => tell(Moment::Command {
            line,
            folder,
            output,
            failed: *failed,
        }),
        Kind::Knows(key) => tell(Moment::Knows(key)),
        Kind::Stop { active } => {
            let check = completion_check(&local, AT_TURN, !active)?;
            let queued = local.queue_report(&event.chat, check.auto_memory, check.pending.len());
            let reply = Reply::context(event, check.advice);
            Ok(match queued {
                Ok(()) => reply,
                Err(error) => {
                    reply.telling_user(&format!("mnemo could not queue its report: {error}"))
                }
            })
        }
        // A chat that was open during `connect` has the hooks at once, and the tools not at all.
        Kind::Write(_)
            if event.transcript.as_ref().is_some_and(|path| path.exists())
                && !chat.was_started() =>
        {
            Ok(Reply::default())
        }
        Kind::Write(path) => Ok(guard::objection(&local, &folder.join(path))
            .map(Reply::denial)
            .unwrap_or_default()),
    }
}
