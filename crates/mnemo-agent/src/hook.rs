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
use mnemo_orchestrator::connect::Site;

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
    let chat = match &event.subagent {
        Some((id, name)) => Chat::new(&local, &event.chat).subagent(id, name),
        None => Chat::new(&local, &event.chat),
    };
    let briefed = |audience: &Audience, begins: bool| -> Result<Reply, Error> {
        let brief = brief::brief_of(
            &local,
            &local.memory(Some(project), AT_START)?,
            audience,
            true,
        )?;
        if begins && part == 1 {
            // The brief matters more than the record of it.
            let _ = chat.begin(&brief);
        }
        Ok(Reply::context(event, brief.parts().get(part - 1).cloned()))
    };
    let tell = |moment: Moment<'_>| Ok(Reply::context(event, chat.tell(moment)?));
    // A fault would be told after every tool. The next prompt meets it too, and tells it once.
    let after_tool = |moment: Moment<'_>| tell(moment).or_else(|_: Error| Ok(Reply::default()));
    let folder = event.cwd.as_deref().unwrap_or(local.host().cwd());
    match &event.kind {
        Kind::SessionStart { resumed } if part == 1 => {
            state::sweep(&local);
            local.refresh_past_paths(GIT_AT_START);
            local.after_write(Some(project));
            let reply = briefed(&Audience::Chat, !resumed)?;
            let site = local.site();
            Ok(
                match still_on(&local, &site).or_else(|| outdated(&local, &site, &chat)) {
                    Some(line) => reply.telling_user(&line),
                    None => reply,
                },
            )
        }
        Kind::SessionStart { .. } => briefed(&Audience::Chat, false),
        Kind::SubagentStart(name) => {
            briefed(&Audience::Subagent(name.clone()), event.subagent.is_some())
        }
        Kind::Prompt(prompt) => tell(Moment::Prompt(prompt)),
        Kind::Touched(path) if folder.join(path).is_dir() => Ok(Reply::default()),
        Kind::Touched(path) => after_tool(Moment::File(&folder.join(path))),
        Kind::Command {
            line,
            output,
            failed,
        } => after_tool(Moment::Command {
            line,
            folder,
            output,
            failed: *failed,
        }),
        Kind::Knows(key) => after_tool(Moment::Knows(key)),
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
        Kind::Write(path) => Ok(guard::objection(&local, &folder.join(path))
            .map(Reply::denial)
            .unwrap_or_default()),
    }
}

/// Hooks in the user's settings also run in worktrees whose own settings file was never written.
fn still_on(local: &Local, site: &Site) -> Option<String> {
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

fn outdated(local: &Local, site: &Site, chat: &Chat<'_>) -> Option<String> {
    (site.has_outdated_hooks() && chat.is_first_warning()).then(|| {
        let connect = local.host().words(Task::Connect);
        format!("mnemo: run {connect} once to add the hooks that give the agent the notes about a file or an error")
    })
}
