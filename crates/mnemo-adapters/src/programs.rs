//! How an agent starts mnemo's two programs.

use camino::Utf8PathBuf;
use mnemo_host::{Host, Platform};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// mnemo's programs, as an agent's settings name them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Programs {
    /// The command line.
    pub cli: Utf8PathBuf,
    /// The hook. Without it, the command line serves.
    pub hook: Option<Utf8PathBuf>,
    /// A copy of the hook's program, which runs if the installed one is gone.
    #[serde(skip)]
    pub spare: Option<Utf8PathBuf>,
    /// The variables that the user's configuration makes the server read, beside the usual ones.
    #[serde(skip)]
    pub variables: Vec<String>,
}

impl Programs {
    /// `cli`, and the `mnemo-hook` beside it if there is one.
    pub fn beside(cli: impl Into<Utf8PathBuf>) -> Self {
        let cli = cli.into();
        let hook = cli.with_file_name(format!("mnemo-hook{}", std::env::consts::EXE_SUFFIX));
        Self {
            hook: hook.is_file().then_some(hook),
            cli,
            ..Self::default()
        }
    }

    /// The MCP server's entry, as Claude Code, Cursor and Gemini CLI take it.
    pub fn server(&self) -> Value {
        json!({"command": self.cli, "args": ["mcp", "serve"]})
    }

    /// The same by name alone, for a file that travels to other machines.
    pub fn by_name(&self) -> Self {
        let name = |path: &Utf8PathBuf| {
            path.file_name()
                .unwrap_or_default()
                .trim_end_matches(".exe")
                .into()
        };
        Self {
            cli: name(&self.cli),
            hook: self.hook.as_ref().map(name),
            ..self.clone()
        }
    }

    /// The hook's program and arguments.
    pub(crate) fn words(&self, agent: &str) -> Vec<String> {
        let program = self.hook.as_ref().unwrap_or(&self.cli).as_str();
        let words = [program]
            .into_iter()
            .chain(self.hook.is_none().then_some("hook"))
            .chain(["--agent", agent]);
        words.map(str::to_owned).collect()
    }

    /// The hook, for a POSIX shell.
    pub(crate) fn posix(&self, agent: &str) -> String {
        let words = self.words(agent);
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
    }

    /// The hook, for PowerShell.
    pub(crate) fn powershell(&self, agent: &str) -> String {
        let words = self.words(agent);
        format!(
            "& '{}' {}",
            words[0].replace('\'', "''"),
            words[1..].join(" ")
        )
    }

    /// The hook, for the platform's own shell.
    pub(crate) fn line(&self, host: &Host, agent: &str) -> String {
        match host.platform() {
            Platform::Windows => self.powershell(agent),
            _ => self.posix(agent),
        }
    }
}
