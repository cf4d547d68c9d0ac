//! The hook's entry point. It never breaks a chat: whatever goes wrong ends quickly, as one line for the user.

mod call;
mod guard;
mod news;
mod trouble;

use std::ffi::OsString;
use std::io::{Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use mnemo_adapters::{Agent, Event, Kind, Reply};
use mnemo_host::{Host, HostError, Task};
use mnemo_local::{Access, Error, Local};

use self::call::Call;
use self::trouble::{Trouble, is_news};
use crate::chat::AT_TURN;
use crate::check::completion_check;
use crate::{Audience, Chat, Moment, brief};

/// A chat starts once, and can wait a little for a busy store.
const AT_START: Access = Access::Hurried(Duration::from_millis(600));
/// Git runs only when `HEAD` has moved, and a long history is read over several starts.
const GIT_AT_START: Duration = Duration::from_millis(150);

const RECOVERING: &str = "mnemo, your memory, is rebuilding its index, so this chat has no brief yet. Call memory_brief to get it.";

const USAGE: &str = "usage: mnemo-hook [--part N] [--agent NAME] [--event NAME], with the agent's hook event as JSON on stdin";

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
    let Some(call) = Call::parse(&args) else {
        let fault = format!(
            "mnemo's hook did nothing: its only arguments are --part N, --agent NAME and --event NAME; {connect} registers it again"
        );
        return Call::default().answer("", telling_user(Reply::default(), &fault), output);
    };
    let mut name = String::new();
    let answer = AssertUnwindSafe(|| {
        let Some(event) = call.read(input)? else {
            return Ok(Reply::default());
        };
        name.clone_from(&event.name);
        let host = host.map_err(|error| error.to_string())?;
        if call.is_borrowed(&host, &event) {
            return Ok(Reply::default());
        }
        let host = host.with_agent(Some(call.agent.name()));
        Ok::<_, String>(
            respond(host.clone(), &event, &call)
                .unwrap_or_else(|error| failed(&host, &event, call.part, &error)),
        )
    });
    let reply = match catch_unwind(answer)
        .unwrap_or_else(|_| Err("an internal fault; please report it".to_owned()))
    {
        Ok(reply) => reply,
        // The brief's other parts meet the same fault, and one line is enough.
        Err(_) if call.part > 1 => Reply::default(),
        Err(fault) => telling_user(
            Reply::default(),
            &format!("mnemo's hook did nothing: {fault}"),
        ),
    };
    call.answer(&name, reply, output);
}

/// Adds a line that only the user sees.
fn telling_user(mut reply: Reply, line: &str) -> Reply {
    let line = mnemo_entry::text::one_line(&mnemo_screen::redact(line), 1400);
    reply.user = Some(
        reply
            .user
            .map_or(line.clone(), |earlier| format!("{earlier}\n{line}")),
    );
    reply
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
    let reply = Reply::context(is_lasting.then(|| trouble::for_agent(&fault)));
    if is_news(host, &event.chat, &fault) {
        telling_user(reply, &format!("mnemo's hook did nothing: {fault}"))
    } else {
        reply
    }
}

fn respond(host: Host, event: &Event, call: &Call<'_>) -> Result<Reply, Error> {
    let (part, is_claude) = (call.part, call.agent == Agent::CLAUDE);
    let host = match &event.cwd {
        Some(cwd) if is_claude => host.clone().with_cwd(host.cwd().join(cwd)),
        // Copilot sets the variable to the top of the repository, wherever the chat was started.
        Some(cwd) => host
            .clone()
            .with_cwd(host.cwd().join(cwd))
            .without_var("CLAUDE_PROJECT_DIR"),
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
        Some(line) => telling_user(reply, line),
        None => reply,
    };
    let Some(project) = local.connected() else {
        return Ok(once(Reply::context(trouble.agent), trouble.user.as_deref()));
    };
    let chat = match &event.subagent {
        Some((id, name)) => Chat::new(&local, &event.chat).subagent(id, name),
        None => Chat::new(&local, &event.chat),
    };
    if !matches!(event.kind, Kind::Write(_)) && local.recovers_in_background(project) {
        if let Kind::SessionStart { agent, .. } = &event.kind {
            let _ = chat.start(agent.as_deref());
        }
        let starts = matches!(
            event.kind,
            Kind::SessionStart { .. } | Kind::SubagentStart(_)
        );
        return Ok(Reply::context(
            (starts && part == 1).then(|| RECOVERING.to_owned()),
        ));
    }
    let opened = std::cell::OnceCell::new();
    let memory = || match opened.get() {
        Some(memory) => Ok(memory),
        None => local
            .memory(Some(project), AT_START)
            .map(|memory| opened.get_or_init(|| memory)),
    };
    let briefed = |audience: &Audience, begins: bool| -> Result<Reply, Error> {
        let (memory, start) = (memory()?, std::time::Instant::now());
        let brief = brief::brief_of(
            &local,
            memory,
            audience,
            Some(trouble.agent.as_slice()),
            Access::Hurried(brief::TIME_TO_CHECK),
        )?;
        if begins && part == 1 {
            // The brief matters more than the record of it.
            let _ = chat.begin(&brief);
        }
        if part == 1 && matches!(event.kind, Kind::SessionStart { .. }) {
            let is_slow = start.elapsed() >= brief::TIME_TO_CHECK;
            local.after_start(project, is_slow || brief.left_out > 0);
        }
        // Only Claude Code needs it in parts.
        Ok(Reply::context(if is_claude {
            brief.parts().get(part - 1).cloned()
        } else {
            Some(brief.parts().join("\n"))
        }))
    };
    let tell = |moment: Moment<'_>| Ok::<_, Error>(Reply::context(chat.tell(moment)?));
    let folder = event.cwd.as_deref().unwrap_or(local.host().cwd());
    match &event.kind {
        Kind::SessionStart { source, agent } => {
            let audience = agent.clone().map_or(Audience::Chat, Audience::Subagent);
            if part > 1 {
                return briefed(&audience, false);
            }
            local.data().sweep();
            local.remember_config();
            local.refresh_past_paths(GIT_AT_START);
            local.note_chat_of(call.agent);
            let is_briefed = source == "resume" && call.agent.keeps_brief() && chat.was_started();
            if source != "compact" {
                let _ = chat.start(agent.as_deref());
            }
            let reply = if is_briefed {
                local.after_write(Some(project));
                Reply::default()
            } else {
                briefed(&audience, source != "resume" || !is_claude)?
            };
            // Until it can be told, it stays unheard.
            let unheard = memory().and_then(|memory| local.unheard(memory));
            let lines = news::lines(&local, &unheard.unwrap_or_default());
            Ok(lines
                .iter()
                .fold(once(reply, trouble.user.as_deref()), |reply, line| {
                    telling_user(reply, line)
                }))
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
            let again = (!is_claude && chat.lacks_brief())
                .then(|| {
                    let name = event.subagent.clone().map(|(_, name)| name);
                    briefed(&name.map_or(Audience::Chat, Audience::Subagent), true)
                })
                .transpose()?;
            let texts = again
                .and_then(|reply| reply.context)
                .into_iter()
                .chain(chat.tell(Moment::Prompt(prompt))?);
            Ok(once(
                Reply::context(texts.reduce(|brief, notes| format!("{brief}\n{notes}"))),
                line.as_deref(),
            ))
        }
        Kind::Compacting => chat.lose_brief().map(|()| Reply::default()),
        Kind::Touched(paths) => {
            let files = paths
                .iter()
                .map(|path| folder.join(path))
                .filter(|path| !path.is_dir());
            tell(Moment::Files(&Vec::from_iter(files)))
        }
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
            let reply = Reply::context(check.advice);
            Ok(match queued {
                Ok(()) => reply,
                Err(error) => {
                    telling_user(reply, &format!("mnemo could not queue its report: {error}"))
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
        Kind::Write(path) => {
            let mut reply = Reply::default();
            reply.denial = guard::objection(&local, &folder.join(path));
            Ok(reply)
        }
        _ => Ok(Reply::default()),
    }
}
