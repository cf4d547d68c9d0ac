//! The hook's entry point. It never breaks a chat: whatever goes wrong ends quickly, as one line for the user.

mod guard;
mod wire;

use std::ffi::OsString;
use std::io::{Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use mnemo_discovery::SwitchReason;
use mnemo_host::{Host, HostError, Task};
use mnemo_local::{Access, Error, Local};

use self::wire::{Event, Kind, Reply};
use crate::check::completion_check;
use crate::{Audience, brief, recall, state};

/// The largest event that is read, in bytes.
pub(crate) const MOST_EVENT_BYTES: u64 = 32 << 20;

/// A chat starts once, and can wait a little for a busy store. A prompt should not.
const AT_START: Access = Access::Hurried(Duration::from_millis(1500));
const AT_TURN: Access = Access::Hurried(Duration::from_millis(400));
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
        let wording = host.wording().clone();
        respond(host, &event, part).map_err(|error| {
            error.fix().map_or_else(
                || error.to_string(),
                |fix| format!("{error}; {}", fix.worded(&wording)),
            )
        })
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

fn respond(host: Host, event: &Event, part: usize) -> Result<Reply, Error> {
    let host = match &event.cwd {
        Some(cwd) => host.clone().with_cwd(host.cwd().join(cwd)),
        None => host,
    };
    let local = Local::for_chat(host)?;
    let Some(project) = local.connected() else {
        return Ok(Reply::default());
    };
    let briefed = |audience: &Audience| -> Result<Reply, Error> {
        let brief = brief::brief_of(
            &local,
            &local.memory(Some(project), AT_START)?,
            audience,
            true,
        )?;
        Ok(Reply::context(event, brief.parts().get(part - 1).cloned()))
    };
    match &event.kind {
        Kind::SessionStart if part == 1 => {
            state::sweep(&local);
            local.refresh_past_paths(GIT_AT_START);
            local.after_write(Some(project));
            let reply = briefed(&Audience::Chat)?;
            Ok(match still_on(&local) {
                Some(line) => reply.telling_user(&line),
                None => reply,
            })
        }
        Kind::SessionStart => briefed(&Audience::Chat),
        Kind::SubagentStart(name) => briefed(&Audience::Subagent(name.clone())),
        Kind::Prompt(prompt) => Ok(Reply::context(
            event,
            recall::recall(
                &local,
                &local.memory(Some(project), AT_TURN)?,
                &event.chat,
                prompt,
            )?,
        )),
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
        Kind::Write(path) => Ok(guard::objection(
            &local,
            &event
                .cwd
                .as_deref()
                .unwrap_or(local.host().cwd())
                .join(path),
        )
        .map(Reply::denial)
        .unwrap_or_default()),
    }
}

/// Hooks in the user's settings also run in worktrees whose own settings file was never written.
fn still_on(local: &Local) -> Option<String> {
    let site = local.site();
    let auto_memory = &site.discovery.auto_memory;
    let decided = auto_memory
        .origin()
        .is_some_and(|origin| origin.scope == mnemo_settings::Scope::Local);
    let elsewhere =
        !site.settings.placement().is_at_root() || auto_memory.reason == SwitchReason::Default;
    (auto_memory.enabled && !decided && elsewhere).then(|| {
        format!(
            "mnemo: auto memory is still on in {}; run {} there to make the wiki its one memory",
            site.checkout.launch_dir(),
            local.host().words(Task::Connect)
        )
    })
}
