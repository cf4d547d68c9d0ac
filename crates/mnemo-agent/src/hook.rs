//! The hook's entry point. It never breaks a chat: whatever goes wrong ends quickly, as one line for the user.

mod args;
mod guard;
mod moments;
mod news;
mod rule_changes;
mod tasks;
mod tools;
mod trouble;
mod unconnected;

use std::ffi::OsString;
use std::io::{Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use mnemo_adapters::{Event, Moment, MomentBuffer, Reply};
use mnemo_host::{Host, HostError, Task};
use mnemo_local::Error;

use self::args::Args;
use self::trouble::{is_first_time, telling_user};

const USAGE: &str = "usage: mnemo-hook [--part N] [--agent NAME] [--event NAME], with the agent's hook event as JSON on stdin";

/// Reads one event from `input` and writes the reply, if there is one, to `output`. `args` are the
/// arguments after the program's name. The caller exits with 0 whatever happened.
pub fn run(
    host: Result<Host, HostError>,
    args: impl IntoIterator<Item = OsString>,
    input: impl Read,
    mut output: impl Write,
) {
    let words = Vec::from_iter(
        args.into_iter()
            .map(|arg| arg.to_string_lossy().into_owned()),
    );
    let words = Vec::from_iter(words.iter().map(String::as_str));
    let host = host.map(crate::naming_commands);
    let connect = host.as_ref().map_or_else(
        |_| Task::Connect.to_string(),
        |host| host.words(Task::Connect),
    );
    if let [flag @ ("--help" | "-h" | "--version" | "-V")] = words[..] {
        let _ = writeln!(output, "mnemo-hook {}", env!("CARGO_PKG_VERSION"));
        if matches!(flag, "--help" | "-h") {
            let _ = writeln!(output, "{USAGE}\n{connect} registers it.");
        }
        return;
    }
    let Some(args) = Args::parse(&words) else {
        let fault = format!(
            "its only arguments are --part N, --agent NAME and --event NAME; {connect} registers it again"
        );
        return Args::default().answer("", did_nothing(Reply::default(), &fault), output);
    };
    let mut event_name = String::new();
    let answered = catch_unwind(AssertUnwindSafe(|| {
        answer(host, &args, input, &mut event_name)
    }))
    .unwrap_or_else(|_| Err("an internal fault; please report it".to_owned()));
    let reply = match answered {
        Ok(reply) => reply,
        // The brief's other parts meet the same fault, and one line is enough.
        Err(_) if args.part > 1 => Reply::default(),
        Err(fault) => did_nothing(Reply::default(), &fault),
    };
    args.answer(&event_name, reply, output);
}

/// Sets `event_name` as soon as it is known, since the reply to a panic needs it too.
fn answer(
    host: Result<Host, HostError>,
    args: &Args<'_>,
    input: impl Read,
    event_name: &mut String,
) -> Result<Reply, String> {
    let mut buffer = MomentBuffer::default();
    let Some(event) = args.read(input, &mut buffer)? else {
        return Ok(Reply::default());
    };
    event_name.clone_from(&event.name);
    let host = host.map_err(|error| error.to_string())?;
    if args.is_run_by_wrong_agent(&host, &event) {
        return Ok(Reply::default());
    }
    let host = host.with_agent(Some(args.agent.name()));
    Ok(moments::respond(host.clone(), &event, args)
        .unwrap_or_else(|error| failed(&host, &event, args.part, &error)))
}

/// A chat hears of each fault once, and not at a tool: the next prompt meets it too.
fn failed(host: &Host, event: &Event<'_>, part: usize, error: &Error) -> Reply {
    let is_at_tool = matches!(
        event.moment,
        Moment::BeforeCommand { .. }
            | Moment::Files(_)
            | Moment::Edited(_)
            | Moment::Command { .. }
            | Moment::Knows(_)
    );
    if part > 1 || is_at_tool {
        return Reply::default();
    }
    let fault = error.fix().map_or_else(
        || error.to_string(),
        |fix| format!("{error}; {}", fix.worded(host.wording())),
    );
    let is_lasting = matches!(
        (event.moment, error),
        (Moment::Start { .. }, Error::File { .. })
    );
    let reply = Reply::context(is_lasting.then(|| trouble::for_agent(&fault)));
    if is_first_time(host, &event.chat, &fault) {
        did_nothing(reply, &fault)
    } else {
        reply
    }
}

fn did_nothing(reply: Reply, fault: &str) -> Reply {
    telling_user(reply, &format!("mnemo's hook did nothing: {fault}"))
}
