//! Claude Code and mnemo, installed for one user of a sandbox.

use std::collections::BTreeMap;
use std::fs;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Value, json};

use crate::binaries::{Binaries, CLI};
use crate::sandbox::{Sandbox, printed};
use crate::tools;

const VERSION: &str = "2.1.358";
/// Runs one chat in its own namespaces, where the only host is a mock of the model.
const PROBE: &str = include_str!("probe.py");

/// Installs the pinned Claude Code below `target/tools`, unless it is there, and gives its binary.
pub fn install() -> Result<Utf8PathBuf> {
    ensure!(
        cfg!(target_os = "linux"),
        "cutting Claude Code off from the network takes Linux"
    );
    let mut trial = Command::new("unshare");
    trial.args(["--net", "--mount", "ip", "link", "set", "lo", "up"]);
    printed(&mut trial)
        .context("cannot cut off the network; this takes root, `unshare` and `ip`")?;

    let prefix = tools::npm(
        &format!("claude-{VERSION}"),
        &[&format!("@anthropic-ai/claude-code@{VERSION}")],
    )?;
    let arch = if cfg!(target_arch = "aarch64") {
        "arm64"
    } else {
        "x64"
    };
    let binary = prefix.join(format!(
        "node_modules/@anthropic-ai/claude-code-linux-{arch}/claude"
    ));
    ensure!(binary.is_file(), "npm did not install {binary}");
    Ok(binary)
}

pub struct Rig {
    pub sandbox: Sandbox,
    /// What its chats and `mnemo-cli` get beside the sandbox's environment.
    pub variables: BTreeMap<&'static str, &'static str>,
    claude: Utf8PathBuf,
    cli: Utf8PathBuf,
}

impl Rig {
    /// A checkout with a subfolder and a worktree, and mnemo's binaries in a path with a space.
    pub fn new(claude: &Utf8Path, binaries: &Binaries) -> Result<Self> {
        let sandbox = Sandbox::new(&[])?;
        let folder = sandbox.root().join("my tools");
        fs::create_dir(&folder)?;
        for name in [CLI, "mnemo-hook"] {
            fs::copy(binaries.path(name)?, folder.join(name))?;
        }
        fs::write(sandbox.root().join("probe.py"), PROBE)?;
        fs::create_dir_all(sandbox.checkout().join("beds/north"))?;
        printed(
            sandbox
                .command("git")
                .args(["commit", "--allow-empty", "-m", "Start"]),
        )?;
        printed(sandbox.command("git").args(["worktree", "add", "../annex"]))?;
        Ok(Self {
            sandbox,
            variables: BTreeMap::new(),
            claude: claude.to_owned(),
            cli: folder.join(CLI),
        })
    }

    /// The folders that chats start in, the checkout's root first.
    pub fn places(&self) -> [(&'static str, Utf8PathBuf); 3] {
        let checkout = self.sandbox.checkout();
        [
            ("root", checkout.clone()),
            ("subfolder", checkout.join("beds/north")),
            ("worktree", self.sandbox.root().join("annex")),
        ]
    }

    /// The JSON result of a `mnemo-cli` command, run in the checkout's root.
    pub fn mnemo(&self, args: &[&str]) -> Result<Value> {
        let mut cli = self.sandbox.command(&self.cli);
        let printed = printed(cli.envs(&self.variables).args(args).arg("--json"))?;
        Ok(serde_json::from_str(&printed)?)
    }

    /// Where mnemo takes Claude Code's memory folder to be.
    pub fn memory_dir(&self) -> Result<Utf8PathBuf> {
        let status = self.mnemo(&["status"])?;
        let folder = Utf8PathBuf::from(status["memoryDir"].as_str().context("no memoryDir")?);
        ensure!(
            self.sandbox.contains(&folder),
            "{folder} is outside the sandbox"
        );
        Ok(folder)
    }

    /// Runs one chat, in which the model gives the replies of `script` and then says "ok".
    pub fn chat(&self, folder: &Utf8Path, prompt: &str, script: &[Value]) -> Result<Chat> {
        let mut env = json!(self.variables);
        env["MNEMO_MANAGED_SETTINGS_DIR"] = json!(self.sandbox.managed_settings());
        let request = json!({
            "claude": self.claude, "cwd": folder, "home": self.sandbox.home(),
            "env": env,
            // In this mode a tool that needs approval is denied, since nobody can give it.
            "args": ["--permission-mode", "default"],
            "prompt": prompt, "script": script, "timeout": 300,
        });
        let file = self.sandbox.root().join("chat.json");
        fs::write(&file, request.to_string())?;
        let mut probe = self.sandbox.command("python3");
        probe
            .arg(self.sandbox.root().join("probe.py"))
            .stdin(Stdio::from(fs::File::open(file)?));
        let report: Value = serde_json::from_str(&printed(&mut probe)?)?;
        ensure!(
            report["exit_code"] == 0 && report["version"] == VERSION,
            "Claude Code {} ended with {}: {}",
            report["version"],
            report["exit_code"],
            report["stderr"]
        );
        let shown: Vec<String> = serde_json::from_value(report["shown"].clone())?;
        ensure!(!shown.is_empty(), "the model was asked nothing");
        Ok(Chat { report, shown })
    }
}

/// What happened in a chat.
pub struct Chat {
    report: Value,
    /// All the text of each request to the model. There is at least one.
    pub shown: Vec<String>,
}

impl Chat {
    /// The auto-memory folder that Claude Code reports, if auto memory is on.
    pub fn memory_dir(&self) -> Option<&Utf8Path> {
        self.report["memory_dir"].as_str().map(Utf8Path::new)
    }

    /// What the model saw when it was first asked.
    pub fn first(&self) -> &str {
        &self.shown[0]
    }

    /// What the model saw when it was last asked.
    pub fn last(&self) -> &str {
        &self.shown[self.shown.len() - 1]
    }

    /// The text that the last tool gave, if it gave any.
    pub fn last_result(&self) -> Option<&str> {
        let events = self.report["events"].as_array()?.iter();
        let mut blocks = events.map(|event| &event["message"]["content"][0]);
        let content = &blocks.rfind(|block| block["type"] == "tool_result")?["content"];
        content.as_str().or(content[0]["text"].as_str())
    }

    /// Whether the model was offered this tool from the start.
    pub fn offers(&self, tool: &str) -> bool {
        let requests = self.report["requests"].as_array().into_iter().flatten();
        let mut tools = requests.filter_map(|request| request["tools"].as_array());
        let first = tools.find(|tools| !tools.is_empty());
        first
            .into_iter()
            .flatten()
            .any(|offered| offered["name"] == tool && offered["defer_loading"] != true)
    }

    /// The tools whose use was denied.
    pub fn denied(&self) -> Vec<&str> {
        let events = self.report["events"].as_array().into_iter().flatten();
        let denials = events.filter_map(|event| event["permission_denials"].as_array());
        denials
            .flatten()
            .filter_map(|denial| denial["tool_name"].as_str())
            .collect()
    }
}
