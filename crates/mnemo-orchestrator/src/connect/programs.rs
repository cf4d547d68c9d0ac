//! The commands that Claude Code runs, as its settings spell them.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::{Host, Platform, Task};
use serde_json::{Value, json};

/// A hook that hangs is ended after this many seconds, instead of Claude Code's ten minutes.
const HOOK_SECONDS: u32 = 20;
const ALERT: &str = "mnemo is not where it was installed";

/// Where mnemo's binaries are.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Programs {
    /// `mnemo-cli`.
    pub cli: Utf8PathBuf,
    /// `mnemo-hook`. Without it, `mnemo-cli hook` serves.
    pub hook: Option<Utf8PathBuf>,
}

impl Programs {
    /// `cli`, and the `mnemo-hook` beside it if there is one.
    pub fn beside(cli: impl Into<Utf8PathBuf>) -> Self {
        let cli = cli.into();
        let hook = cli.with_file_name(format!("mnemo-hook{}", std::env::consts::EXE_SUFFIX));
        Self {
            hook: hook.is_file().then_some(hook),
            cli,
        }
    }

    /// The MCP server's entry, as Claude Code, Cursor and Gemini CLI take it.
    pub fn server(&self) -> Value {
        json!({"command": self.cli, "args": ["mcp", "serve"]})
    }

    /// One hook's entry in a settings file. One that `alerts` speaks up when the binary has gone, which Claude Code does not.
    pub(super) fn hook_entry(&self, host: &Host, part: Option<usize>, alerts: bool) -> Value {
        let program = self.hook.as_ref().unwrap_or(&self.cli);
        let mut args = Vec::from_iter(self.hook.is_none().then(|| "hook".to_owned()));
        args.extend(
            part.into_iter()
                .flat_map(|part| ["--part".to_owned(), part.to_string()]),
        );
        // Windows has no one shell to quote for, so there the hook is run without one.
        if host.platform() == Platform::Windows {
            return json!({"type": "command", "command": program, "args": args, "timeout": HOOK_SECONDS});
        }
        args.insert(0, shell_word(program));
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
        let command = entry["command"].as_str()?;
        let alert = command
            .split_once(" || echo '")
            .filter(|(_, reply)| reply.contains(ALERT));
        let command = alert.map_or(command, |(command, _)| command);
        let words = match entry["args"].as_array() {
            Some(args) => [command]
                .into_iter()
                .chain(args.iter().filter_map(Value::as_str))
                .map(str::to_owned)
                .collect(),
            None => shlex::split(command)?,
        };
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
