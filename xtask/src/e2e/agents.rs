//! The other agents, each against a scripted model: Codex writes a fact, and all are told it.

use std::fs;

use anyhow::{Result, ensure};
use camino::Utf8PathBuf;
use serde_json::{Value, json};

use super::Tally;
use super::claude::rig::{self, Rig};
use crate::binaries::Binaries;
use crate::sandbox::printed;
use crate::tools;

const PACKAGES: [&str; 4] = [
    "@openai/codex@0.177.3",
    "@google/gemini-cli@0.72.0",
    "@github/copilot-linux-x64@1.0.102",
    "opencode-linux-x64@1.19.6",
];
/// Each agent, the flags that let it run commands, and those that resume its last chat.
const AGENTS: [(&str, &[&str], &[&str]); 4] = [
    ("codex", &[], &["resume", "--last"]),
    ("copilot", &["--allow-tool=shell"], &["--continue"]),
    (
        "gemini",
        &["--allowed-tools=run_shell_command"],
        &["--resume=latest"],
    ),
    ("opencode", &[], &["--continue"]),
];
const FACT: &str = "Seedlings are hardened off for nine days.";
/// Notes of another area are in no brief, so only their moment can bring them.
const ON_FILE: &str = "valves.txt must list the north valve first.";
const ON_ERROR: &str = "`pump stalled: impeller blocked by grit` means that the filter is torn.";
/// The brief has the first line of a long note at most.
const ON_PROMPT: &str = "Calibrate the hygrometer with saturated salt.";

struct Team {
    rig: Rig,
    agents: Utf8PathBuf,
}

pub fn run(binaries: &Binaries, tally: &mut Tally) -> Result<()> {
    let team = Team {
        rig: Rig::new(&rig::install()?, binaries)?,
        agents: tools::npm("agents", &PACKAGES)?,
    };
    let (rig, checkout) = (&team.rig, team.rig.sandbox.checkout());
    fs::write(
        rig.sandbox.root().join("agents.py"),
        include_str!("agents/probe.py"),
    )?;
    fs::write(
        checkout.join(".mnemo.json"),
        r#"{"version": 1, "project": "ACME", "areas": {"beds": "beds"}}"#,
    )?;
    fs::write(checkout.join("valves.txt"), "north\n")?;
    fs::write(
        checkout.join("pump.sh"),
        "echo 'error: pump stalled: impeller blocked by grit'; exit 1\n",
    )?;
    rig.mnemo(
        &[
            &["connect"][..],
            &AGENTS.map(|(agent, ..)| ["--for", agent]).concat(),
        ]
        .concat(),
    )?;
    let long = format!(
        "{}\n\n{ON_PROMPT}",
        "The shed is kept dry all year.\n\n".repeat(400)
    );
    for (title, body) in [
        ("Valve order", ON_FILE),
        ("Grit", ON_ERROR),
        ("Hygrometer", &long),
    ] {
        rig.mnemo(&["knowledge", "add", "--title", title, "--body", body])?;
    }
    rig.mnemo(&["knowledge", "move", "Valve order", "Grit", "--area=beds"])?;

    team.chat(
        "codex",
        "Remember this",
        json!([write("Hardening off", FACT)]),
        &[],
    )?;
    tally.record(
        "agents: Claude Code is told what Codex wrote",
        rig.chat(&checkout, "Hello", &[])
            .and_then(|chat| once(chat.first(), FACT)),
    );
    for (agent, shell, resume) in AGENTS {
        let title = format!("Seen by {agent}");
        let script = json!([{"read": "valves.txt"}, {"run": "sh pump.sh"}, write(&title, &format!("The {agent} bench is by the door."))]);
        let shown = team.chat(agent, "How do I calibrate the hygrometer?", script, shell)?;
        ensure!(
            shown.len() == 4,
            "{agent} asked the model {} times",
            shown.len()
        );
        let at = |request: usize, text: &str| {
            ensure!(
                request == 0 || !shown[request - 1].contains(text),
                "{text:?} came too early"
            );
            once(&shown[request], text).and_then(|()| once(&shown[3], text))
        };
        tally.record(
            &format!("agents: {agent} is told what Codex wrote, once"),
            at(0, FACT),
        );
        tally.record(
            &format!("agents: {agent} gets recall on a prompt"),
            at(0, ON_PROMPT),
        );
        tally.record(
            &format!("agents: {agent} gets the note on a file"),
            at(1, ON_FILE),
        );
        tally.record(
            &format!("agents: {agent} gets the note on an error"),
            at(2, "the filter is torn"),
        );
        let receipt = rig
            .mnemo(&["knowledge", "history", &title])
            .and_then(|history| once(&history.to_string(), &format!(r#""via":"{agent}""#)));
        tally.record(
            &format!("agents: {agent} writes unprompted, and the receipt names it"),
            receipt,
        );
        let resumed = team
            .chat(agent, "Go on", json!([]), resume)
            .and_then(|shown| {
                ensure!(
                    shown[0].contains("pump stalled"),
                    "the chat was not resumed"
                );
                once(&shown[0], FACT)
            });
        tally.record(
            &format!("agents: a resumed chat of {agent} has one brief"),
            resumed,
        );
    }
    let findings = rig.mnemo(&["doctor"]).and_then(|report| {
        ensure!(!report.to_string().contains("agent-"), "{report}");
        Ok(())
    });
    tally.record("agents: doctor finds each set up and running", findings);
    Ok(())
}

fn write(title: &str, body: &str) -> Value {
    json!({"mcp": "memory_write", "input": {"title": title, "body": body, "type": "project"}})
}

fn once(shown: &str, text: &str) -> Result<()> {
    let count = shown.matches(text).count();
    ensure!(
        count == 1,
        "{text:?} is there {count} times; it ends with {:?}",
        &shown[shown.floor_char_boundary(shown.len().saturating_sub(900))..]
    );
    Ok(())
}

impl Team {
    /// All the text of each request to the model.
    fn chat(&self, agent: &str, prompt: &str, script: Value, args: &[&str]) -> Result<Vec<String>> {
        let sandbox = &self.rig.sandbox;
        let request = json!({"agent": agent, "cwd": sandbox.checkout(), "home": sandbox.home(), "prompt": prompt, "script": script, "args": args, "timeout": 300});
        let file = sandbox.root().join("agent.json");
        fs::write(&file, request.to_string())?;
        let mut probe = sandbox.command("python3");
        probe
            .arg(sandbox.root().join("agents.py"))
            .env("AGENT_PROBE_PREFIX", &self.agents)
            .stdin(fs::File::open(file)?);
        let report: Value = serde_json::from_str(&printed(&mut probe)?)?;
        ensure!(
            report["exit_code"] == 0 && report["requests"][0].is_string(),
            "{agent} ended with {}: {}",
            report["exit_code"],
            report["stderr"]
        );
        Ok(serde_json::from_value(report["requests"].clone())?)
    }
}
