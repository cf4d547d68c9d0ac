//! Learning from the logs that a real Claude Code and a real Codex have written.

use std::fs;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::claude::rig::Rig;

/// Each agent is told this once.
pub const CORRECTION: &str = "No, use rainwater! I told you already";
pub const FAILS: &str = "sh water.sh";
pub const WORKS: &str = "sh water.sh --slowly";

/// Has that chat with Claude Code, from a subfolder.
pub fn give_claude_a_past(rig: &Rig) -> Result<()> {
    let (top, folder) = (rig.sandbox.checkout(), rig.sandbox.checkout().join("beds"));
    let script = "[ \"$1\" = --slowly ] || { echo 'error: the tray overflows'; exit 1; }\n";
    fs::write(top.join("water.sh"), script)?;
    fs::write(folder.join("water.sh"), script)?;
    let settings = rig.sandbox.home().join(".claude/settings.json");
    let mut allowed: Value = serde_json::from_slice(&fs::read(&settings).unwrap_or("{}".into()))?;
    allowed["permissions"]["allow"] = json!(["Bash(sh water.sh:*)"]);
    fs::write(settings, allowed.to_string())?;
    let run = |line| json!({"tool": "Bash", "input": {"command": line}});
    rig.chat(&folder, CORRECTION, &[run(FAILS), run(WORKS)])?;
    Ok(())
}

/// Claude Code runs the prompt `learn`, once both agents have had that chat.
pub fn check(rig: &Rig) -> Result<()> {
    let digest = rig.mnemo(&["knowledge", "learn"])?;
    let items = digest["items"].as_array().context("no items")?;
    ensure!(
        matches!(&items[..], [said, ran] if said["text"] == CORRECTION && said["times"] == 2
            && ran["kind"] == "command" && ran["times"] == 2),
        "{digest}"
    );
    let mut skipped = digest["skipped"].as_object().context("no counts")?.values();
    ensure!(skipped.all(|count| count == 0), "{digest}");

    let note = json!({"title": "Soft water", "body": "Take it from the barrel."});
    let script = [json!({"tool": "mcp__mnemo__memory_write", "input": note})];
    let chat = rig.chat(&rig.sandbox.checkout(), "/mcp__mnemo__learn", &script)?;
    ensure!(chat.first().contains(WORKS), "the model got no digest");
    let (_, rest) = (chat.first().split_once("memory_undo with ")).context("no code")?;
    let code = rest.split(' ').next().unwrap_or_default();
    let is_personal = || -> Result<bool> {
        let listed = rig.mnemo(&["knowledge", "list", "--space=personal"])?;
        Ok(listed.to_string().contains("Soft water"))
    };
    ensure!(is_personal()?, "the note is not personal");
    rig.mnemo(&["knowledge", "undo", code])?;
    ensure!(!is_personal()?, "the code did not undo the note");
    Ok(())
}
