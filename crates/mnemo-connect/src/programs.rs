//! The commands that Claude Code runs, as its settings spell them.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::{Host, Platform, Task};
use serde_json::{Value, json};

/// A hook that hangs is ended after this many seconds, instead of Claude Code's ten minutes.
const HOOK_SECONDS: u32 = 20;
/// The most paths that one hook tries. The oldest is dropped first.
const MOST_PATHS: usize = 6;
/// What stands between two ways to run a hook. A hook exits with 0, so the next runs only if this one could not start.
const OR_ELSE: &str = " 2>/dev/null || ";
const ALERT: &str = "mnemo is not where it was installed";

/// Where mnemo's binaries are.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Programs {
    /// `mnemo-cli`.
    pub cli: Utf8PathBuf,
    /// `mnemo-hook`. Without it, `mnemo-cli hook` serves.
    pub hook: Option<Utf8PathBuf>,
    /// A copy of the hook's program, which runs if the installed one is gone.
    pub spare: Option<Utf8PathBuf>,
}

impl Programs {
    /// `cli`, and the `mnemo-hook` beside it if there is one.
    pub fn beside(cli: impl Into<Utf8PathBuf>) -> Self {
        let cli = cli.into();
        let hook = cli.with_file_name(format!("mnemo-hook{}", std::env::consts::EXE_SUFFIX));
        Self {
            hook: hook.is_file().then_some(hook),
            cli,
            spare: None,
        }
    }

    /// The MCP server's entry, as Claude Code, Cursor and Gemini CLI take it.
    pub fn server(&self) -> Value {
        json!({"command": self.cli, "args": ["mcp", "serve"]})
    }

    /// The paths for a hook to try: these programs, and the `earlier` ones that another machine with this checkout may need.
    /// Those beside `replaced`, this machine's last program, are dropped.
    pub(crate) fn hook_paths(
        &self,
        earlier: Vec<Utf8PathBuf>,
        replaced: Option<&Utf8Path>,
    ) -> Vec<Utf8PathBuf> {
        let own = self.hook.as_ref().unwrap_or(&self.cli);
        let own_folders = [Some(own.as_path()), replaced].map(|it| it.and_then(Utf8Path::parent));
        let mut paths = earlier;
        paths.retain(|path| {
            path == own || (path.is_absolute() && !own_folders.contains(&path.parent()))
        });
        if !paths.contains(own) {
            paths.insert(0, own.clone());
        }
        paths.retain(|path| path == own || Some(path) != self.spare.as_ref());
        paths.truncate(MOST_PATHS);
        paths.extend(self.spare.clone().filter(|spare| spare != own));
        paths
    }

    /// One hook's entry in a settings file. It runs the first of `paths` that is there, else the program on the `PATH`.
    /// One that `alerts` speaks up when none is, which Claude Code does not.
    pub(crate) fn hook_entry(
        &self,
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
            let program = self.hook.as_ref().unwrap_or(&self.cli);
            return json!({"type": "command", "command": program, "args": args_of(program), "timeout": HOOK_SECONDS});
        }
        let programs = paths.iter().map(Utf8PathBuf::as_path);
        let ways = programs.chain([host.program().into()]).map(|program| {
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
    pub(crate) fn of_hook(host: &Host, entry: &Value) -> Option<Utf8PathBuf> {
        let paths = Self::all_of_hook(host, entry)?;
        let present = paths.iter().find(|it| it.is_absolute() && it.is_file());
        present.or(paths.first()).cloned()
    }

    /// Every binary that a hook entry tries, if all are mnemo's.
    pub(crate) fn all_of_hook(host: &Host, entry: &Value) -> Option<Vec<Utf8PathBuf>> {
        let command = entry["command"].as_str()?;
        if let Some(args) = entry["args"].as_array() {
            let args = args.iter().filter_map(Value::as_str);
            let words = Vec::from_iter([command].into_iter().chain(args).map(str::to_owned));
            return Some(vec![Self::of_hook_words(host, &words)?]);
        }
        let alert = command
            .split_once(" || echo '")
            .filter(|(_, reply)| reply.contains(ALERT));
        let ways = alert.map_or(command, |(command, _)| command).split(OR_ELSE);
        ways.map(|way| Self::of_hook_words(host, &shlex::split(way)?))
            .collect()
    }

    /// Whether a hook entry was written by Windows for itself and this is its container or WSL, or the reverse.
    pub(crate) fn is_for_other_system(host: &Host, entry: &Value) -> bool {
        let command = entry["command"].as_str().unwrap_or_default();
        if host.platform() == Platform::Windows {
            entry["args"].is_null() && command.trim_start_matches(['\'', '"']).starts_with('/')
        } else {
            entry["args"].is_array() && command.get(1..2) == Some(":")
        }
    }

    fn of_hook_words(host: &Host, words: &[String]) -> Option<Utf8PathBuf> {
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
    #[doc(hidden)]
    pub fn of_server(host: &Host, entry: &Value) -> Option<Utf8PathBuf> {
        let command = entry["command"].as_str()?;
        (is_cli(host, command) && entry["args"] == json!(["mcp", "serve"])).then(|| command.into())
    }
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
