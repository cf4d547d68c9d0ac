//! The commands that Claude Code runs, as its settings spell them.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::{Host, Platform, Task};
use serde_json::{Value, json};

use crate::Programs;

/// A hook that hangs is ended after this many seconds, instead of Claude Code's ten minutes.
const HOOK_SECONDS: u32 = 20;
/// The most paths that one hook tries. The oldest is dropped first.
const MOST_PATHS: usize = 6;
/// What stands between two ways to run a hook. A hook exits with 0, so the next runs only if this one could not start.
const OR_ELSE: &str = " 2>/dev/null || ";
const ALERT: &str = "mnemo is not where it was installed";

/// The paths for a hook to try: these programs, and the `earlier` ones that another machine with this checkout may need.
/// Those beside `replaced`, this machine's last program, are dropped.
pub(super) fn hook_paths(
    programs: &Programs,
    earlier: Vec<Utf8PathBuf>,
    replaced: Option<&Utf8Path>,
) -> Vec<Utf8PathBuf> {
    let own = programs.hook.as_ref().unwrap_or(&programs.cli);
    let own_folders = [Some(own.as_path()), replaced].map(|it| it.and_then(Utf8Path::parent));
    let mut paths = earlier;
    paths.retain(|path| {
        path == own || (path.is_absolute() && !own_folders.contains(&path.parent()))
    });
    if !paths.contains(own) {
        paths.insert(0, own.clone());
    }
    paths.retain(|path| path == own || Some(path) != programs.spare.as_ref());
    paths.truncate(MOST_PATHS);
    paths.extend(programs.spare.clone().filter(|spare| spare != own));
    paths
}

/// One hook's entry in a settings file. It runs the first of `paths` that is there, else the program on the `PATH`.
/// With `alerts`, it also tells the user when none is there, since Claude Code would stay silent.
pub(super) fn hook_entry(
    programs: &Programs,
    host: &Host,
    paths: &[Utf8PathBuf],
    part: Option<usize>,
    alerts: bool,
) -> Value {
    let args_of = |program: &Utf8Path| {
        let is_cli = !is_named(program.as_str(), "mnemo-hook");
        let part = part.map(|part| ["--part".to_owned(), part.to_string()]);
        let subcommand = is_cli.then(|| "hook".to_owned());
        Vec::from_iter(subcommand.into_iter().chain(part.into_iter().flatten()))
    };
    // Windows has no one shell to quote for, so there the hook is run without one.
    if host.platform() == Platform::Windows {
        let program = programs.hook.as_ref().unwrap_or(&programs.cli);
        return json!({"type": "command", "command": program, "args": args_of(program), "timeout": HOOK_SECONDS});
    }
    let candidates = paths.iter().map(Utf8PathBuf::as_path);
    let ways = candidates.chain([host.program().into()]).map(|program| {
        [vec![shell_word(program)], args_of(program)]
            .concat()
            .join(" ")
    });
    let mut args = vec![Vec::from_iter(ways).join(OR_ELSE)];
    if alerts {
        let line = format!(
            "{ALERT}, so this chat has no memory; run {}",
            host.words(Task::Connect)
        );
        let context = json!({"hookEventName": "SessionStart", "additionalContext": line});
        let reply = json!({"systemMessage": line, "hookSpecificOutput": context});
        args.push(format!("|| echo '{}'", reply.to_string().replace('\'', "")));
    }
    json!({"type": "command", "command": args.join(" "), "timeout": HOOK_SECONDS})
}

/// The binary that a hook entry runs, if it is one of mnemo's, wherever that was installed.
pub(super) fn hook_program(host: &Host, entry: &Value) -> Option<Utf8PathBuf> {
    let paths = hook_candidates(host, entry)?;
    let present = paths.iter().find(|it| it.is_absolute() && it.is_file());
    present.or(paths.first()).cloned()
}

/// Every binary that a hook entry tries, if all are mnemo's.
pub(super) fn hook_candidates(host: &Host, entry: &Value) -> Option<Vec<Utf8PathBuf>> {
    let command = entry["command"].as_str()?;
    if let Some(args) = entry["args"].as_array() {
        let args = args.iter().filter_map(Value::as_str);
        let words = Vec::from_iter([command].into_iter().chain(args).map(str::to_owned));
        return Some(vec![program_in_words(host, &words)?]);
    }
    let alert = command
        .split_once(" || echo '")
        .filter(|(_, reply)| reply.contains(ALERT));
    let ways = alert.map_or(command, |(command, _)| command).split(OR_ELSE);
    ways.map(|way| program_in_words(host, &shlex::split(way)?))
        .collect()
}

/// Whether a hook entry is for Windows and this is not, or the reverse. Windows shares settings with WSL and containers.
pub(super) fn is_for_other_system(host: &Host, entry: &Value) -> bool {
    let command = entry["command"].as_str().unwrap_or_default();
    if host.platform() == Platform::Windows {
        entry["args"].is_null() && command.trim_start_matches(['\'', '"']).starts_with('/')
    } else {
        entry["args"].is_array() && command.get(1..2) == Some(":")
    }
}

fn program_in_words(host: &Host, words: &[String]) -> Option<Utf8PathBuf> {
    let (program, args) = words.split_first()?;
    let args = if is_named(program, "mnemo-hook") {
        args
    } else {
        args.strip_prefix(&["hook".to_owned()])
            .filter(|_| is_cli(host, program))?
    };
    // A command that goes on to do more is the user's own.
    (args.is_empty() || (args.len() == 2 && args[0] == "--part")).then(|| program.into())
}

/// The binary that a server entry runs, if it is mnemo's.
pub fn server_program(host: &Host, entry: &Value) -> Option<Utf8PathBuf> {
    let command = entry["command"].as_str()?;
    (is_cli(host, command) && entry["args"] == json!(["mcp", "serve"])).then(|| command.into())
}

fn is_cli(host: &Host, program: &str) -> bool {
    is_named(program, "mnemo-cli") || is_named(program, host.program())
}

fn is_named(program: &str, name: &str) -> bool {
    let file = program.rsplit(['/', '\\']).next().unwrap_or(program);
    file.strip_suffix(".exe").unwrap_or(file) == name
}

/// A path as a POSIX shell takes it.
fn shell_word(path: &Utf8Path) -> String {
    shlex::try_quote(path.as_str()).map_or_else(|_| path.to_string(), Into::into)
}
