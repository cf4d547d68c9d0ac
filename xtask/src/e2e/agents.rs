//! The other agents, each against a scripted model: Codex writes a fact, and all are told it.

use std::fs;

use anyhow::{Result, ensure};
use camino::Utf8PathBuf;
use serde_json::{Value, json};

use super::claude::rig::{self, Rig};
use super::claude::rules;
use super::{Tally, learn};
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
    rules::add(rig)?;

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
        let [stopped, repeat] = rules::replies(agent, |line| json!({"run": line}));
        let script = json!([{"read": "valves.txt"}, {"run": "sh pump.sh"}, write(&title, &format!("The {agent} bench is by the door.")), stopped, repeat]);
        let shown = team.chat(agent, "How do I calibrate the hygrometer?", script, shell)?;
        ensure!(
            shown.len() == 6,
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
        tally.record(
            &format!("agents: a rule stops the calls of one reply of {agent}, and not the repeat"),
            rules::stopped_once(rig, agent, &shown[5]),
        );
        let receipt = rig
            .mnemo(&["knowledge", "history", &title])
            .and_then(|history| once(&history.to_string(), &format!(r#""via":"{agent}""#)));
        tally.record(
            &format!("agents: {agent} writes unprompted, and the receipt names it"),
            receipt,
        );
        tally.record(
            &format!("agents: {agent} leaves a hand-over"),
            team.left_a_handover(agent),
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
    tally.record(
        "agents: opencode sends one system message",
        team.one_system_message(),
    );
    tally.record("agents: copilot's --deny-tool holds", team.denial_holds());
    tally.record(
        "agents: copilot's search brings a note, and its subagent gets none twice",
        team.search_and_subagent(),
    );
    tally.record(
        "agents: copilot is briefed on the area where it starts",
        team.area_is_live(),
    );
    for agent in ["codex", "gemini"] {
        tally.record(
            &format!("agents: the server of {agent} gets what a push needs"),
            team.passes_variables(agent),
        );
    }
    tally.record(
        "agents: the logs of Claude Code and Codex are learnt from",
        team.learns(),
    );
    tally.record(
        "agents: a task that Claude Code began goes on in Codex",
        team.task_goes_on(),
    );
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
    /// It is forgotten afterwards, so that the next agent, with the same prompt, is not told it.
    fn left_a_handover(&self, agent: &str) -> Result<()> {
        let left = &self.rig.mnemo(&["handover"])?["handover"];
        self.rig.mnemo(&["handover", "--all", "--forget"])?;
        ensure!(
            left["agent"] == agent
                && left["task"] == "How do I calibrate the hygrometer?"
                && left["lastMessage"] == "ok"
                && left["failure"]["command"] == "sh pump.sh",
            "it left {left}"
        );
        Ok(())
    }

    fn task_goes_on(&self) -> Result<()> {
        let (rig, checkout) = (&self.rig, self.rig.sandbox.checkout());
        let (task, said) = (
            "Plan the sprinkler timer",
            "The evening run is still to do.",
        );
        let file = checkout.join("timer.txt");
        let allowed = json!({"permissions": {"allow": ["Write", "Edit", "Bash(sh pump.sh)"]}});
        fs::write(
            rig.sandbox.home().join(".claude/settings.json"),
            allowed.to_string(),
        )?;
        let script = [
            json!({"tool": "Write", "input": {"file_path": file, "content": "dawn\n"}}),
            json!({"tool": "Bash", "input": {"command": "sh pump.sh"}}),
            json!({"text": said}),
        ];
        rig.chat(&checkout, task, &script)?;
        let script = json!([{"edit": "timer.txt"}, {"text": "Both runs are in."}]);
        let shown = self.chat("codex", "Continue where we left off", script, &[])?;
        let task_line = format!("Task: {task}");
        for text in [
            "Hand-over from an earlier chat (Claude Code",
            &task_line,
            said,
            "Files edited: timer.txt",
            "Still failing: sh pump.sh",
        ] {
            once(&shown[0], text)?;
        }
        let left = rig.mnemo(&["handover"])?;
        let latest = &left["handover"];
        ensure!(
            latest["agent"] == "codex" && latest["task"] == task && left["others"] == json!([]),
            "Codex left {left}"
        );
        Ok(())
    }

    fn learns(&self) -> Result<()> {
        learn::give_claude_a_past(&self.rig)?;
        let script = json!([{"run": learn::FAILS}, {"run": learn::WORKS}]);
        self.chat("codex", learn::CORRECTION, script, &[])?;
        learn::check(&self.rig)
    }

    fn one_system_message(&self) -> Result<()> {
        let report = self.probe(json!({"agent": "opencode"}))?;
        for body in report["bodies"].as_array().into_iter().flatten() {
            let messages = body["messages"].as_array().into_iter().flatten();
            let count = messages.filter(|it| it["role"] == "system").count();
            ensure!(count == 1, "a request has {count}");
        }
        Ok(())
    }

    fn denial_holds(&self) -> Result<()> {
        let script = json!([write("Denied", "This is never stored.")]);
        let shown = self.chat(
            "copilot",
            "Hello",
            script,
            &["--deny-tool=mnemo(memory_write)"],
        )?;
        ensure!(
            shown.len() == 2 && shown[1].contains("denied"),
            "the call was not denied"
        );
        ensure!(
            self.rig.mnemo(&["knowledge", "history", "Denied"]).is_err(),
            "the entry was written"
        );
        Ok(())
    }

    fn search_and_subagent(&self) -> Result<()> {
        let fact = "Turn the compost heap every third week.";
        let body = format!("The heap needs air.\n\n{fact}");
        self.rig.mnemo(&[
            "knowledge",
            "add",
            "--title",
            "Compost heap",
            "--body",
            &body,
        ])?;
        self.rig.mnemo(&["knowledge", "pin", "Compost heap"])?;
        let task = json!({"name": "a", "agent_type": "general-purpose", "description": "Ask", "mode": "sync",
            "prompt": "How often do I turn the compost heap?"});
        let script = json!([{"tool": "grep", "input": {"pattern": "north", "paths": ["valves.txt"]}}, {"tool": "task", "input": task}]);
        let shown = self.chat("copilot", "Hello", script, &[])?;
        ensure!(
            shown.len() == 4,
            "the model was asked {} times",
            shown.len()
        );
        once(&shown[1], ON_FILE).and_then(|()| once(&shown[2], fact))
    }

    fn area_is_live(&self) -> Result<()> {
        let cwd = self.rig.sandbox.checkout().join("beds");
        let report = self.probe(json!({"agent": "copilot", "cwd": cwd}))?;
        once(&report["requests"][0].to_string(), "Valve order")
    }

    /// A stand-in for git records its environment. A variable that both agents hide tells the server's calls from the others.
    fn passes_variables(&self, agent: &str) -> Result<()> {
        let sandbox = &self.rig.sandbox;
        let (seen, programs) = (sandbox.root().join("seen"), sandbox.root().join("spy"));
        fs::create_dir_all(&programs)?;
        fs::write(&seen, "")?;
        let spy = programs.join("git");
        fs::write(
            &spy,
            format!(
                "#!/bin/sh\n[ -z \"$HOOKS_ONLY_TOKEN\" ] && env >>'{seen}'\nPATH=/usr/local/bin:/usr/bin:/bin exec git \"$@\"\n"
            ),
        )?;
        printed(sandbox.command("chmod").args(["+x", spy.as_str()]))?;
        let names = ["SSH_AUTH_SOCK", "GIT_SSH_COMMAND", "MNEMO_TOKEN"];
        let mut env = Value::from_iter(names.map(|name| (name, "passed")));
        env["HOOKS_ONLY_TOKEN"] = "1".into();
        env["PATH"] = format!("{programs}:/usr/local/bin:/usr/bin:/bin").into();
        let script = json!([write(
            &format!("Pushed by {agent}"),
            &format!("The {agent} hose is green.")
        )]);
        self.probe(json!({"agent": agent, "env": env, "script": script}))?;
        let seen = fs::read_to_string(seen)?;
        for name in names {
            ensure!(
                seen.contains(&format!("{name}=passed")),
                "git did not get {name}"
            );
        }
        ensure!(
            !seen.contains("GIT_SSL_CERT="),
            "git got a variable that is not set"
        );
        Ok(())
    }

    /// All the text of each request to the model.
    fn chat(&self, agent: &str, prompt: &str, script: Value, args: &[&str]) -> Result<Vec<String>> {
        let report =
            self.probe(json!({"agent": agent, "prompt": prompt, "script": script, "args": args}))?;
        Ok(serde_json::from_value(report["requests"].clone())?)
    }

    /// Runs an agent, in the checkout unless `request` says where.
    fn probe(&self, mut request: Value) -> Result<Value> {
        let (sandbox, agent) = (&self.rig.sandbox, request["agent"].clone());
        if request["cwd"].is_null() {
            request["cwd"] = sandbox.checkout().as_str().into();
        }
        request["home"] = sandbox.home().as_str().into();
        request["timeout"] = 300.into();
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
        Ok(report)
    }
}
