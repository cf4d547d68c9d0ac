//! A custom subagent keeps its own memory when auto memory goes off.

use std::fs;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::rig::Rig;
use super::{PROMPT, WRITE_TOOL, holds};
use crate::e2e::Tally;

const TASK: &str = "Inspect the seedlings.";
const PROSE: &str = "Always look under the leaves first.";
const LISTED: &str = "they hide in the north bed";
const TEAM_FACT: &str = "Gates close at dusk";

/// Each subagent, and its `tools`.
const SUBAGENTS: [(&str, &str); 3] = [
    ("scout", ""),
    ("listed", "tools: Read, mcp__mnemo\n"),
    ("narrow", "tools: Read\n"),
];

pub fn run(rig: &Rig, tally: &mut Tally) -> Result<()> {
    let [(_, root), ..] = rig.places();
    fs::create_dir_all(root.join(".claude/agents"))?;
    for (name, tools) in SUBAGENTS {
        let fields = format!("name: {name}\ndescription: Inspects beds\nmemory: project\n{tools}");
        fs::write(
            root.join(format!(".claude/agents/{name}.md")),
            format!("---\n{fields}---\nYou inspect beds.\n"),
        )?;
        let folder = root.join(".claude/agent-memory").join(name);
        fs::create_dir_all(&folder)?;
        fs::write(
            folder.join("MEMORY.md"),
            format!("{PROSE}\n- [Aphids](project_aphids.md) — {LISTED}\n"),
        )?;
        fs::write(
            folder.join("project_aphids.md"),
            "Aphids come back in May.\n",
        )?;
    }
    let mut record =
        |case: &str, outcome| tally.record(&format!("claude, subagent: {case}"), outcome);
    record(
        "before connect, it has its MEMORY.md",
        shown_to(rig, "scout", None).and_then(|shown| holds(&shown, [PROSE, LISTED])),
    );

    rig.mnemo(&["connect", "--project", "ACME"])?;
    rig.mnemo(&[
        "knowledge",
        "add",
        "--type",
        "feedback",
        "--title",
        TEAM_FACT,
        "--body",
        "Lock up.",
    ])?;
    for (name, _) in SUBAGENTS {
        record(
            &format!(
                "after connect, the brief of {name} leads with its entries and its index's text"
            ),
            leads_with_its_own(rig, name),
        );
    }
    record(
        "without a tools list, it adds to its memory",
        writes(rig, "scout", true),
    );
    record(
        "with mcp__mnemo in its tools, it adds to its memory",
        writes(rig, "listed", true),
    );
    record(
        "with other tools only, it cannot",
        writes(rig, "narrow", false),
    );
    record("doctor names just that one", doctor_names_narrow(rig));
    Ok(())
}

/// All that the subagent had seen when it was last asked. It makes the `call`, if there is one.
fn shown_to(rig: &Rig, name: &str, call: Option<Value>) -> Result<String> {
    let [(_, root), ..] = rig.places();
    let task = json!({"description": "Inspect", "prompt": TASK, "subagent_type": name, "run_in_background": false});
    let script: Vec<Value> = [json!({"tool": "Agent", "input": task})]
        .into_iter()
        .chain(call)
        .collect();
    let mut shown = rig.chat(&root, PROMPT, &script)?.shown.into_iter();
    shown
        .rfind(|shown| shown.contains(TASK) && !shown.contains(PROMPT))
        .context("no subagent ran")
}

fn leads_with_its_own(rig: &Rig, name: &str) -> Result<()> {
    let shown = shown_to(rig, name, None)?;
    let (before, brief) = shown
        .split_once("<mnemo-notes>\n")
        .context("it was not briefed")?;
    let (head, _) = brief
        .split_once(TEAM_FACT)
        .context("it lacks the team's entries")?;
    ensure!(
        !before.contains(PROSE) && shown.matches(PROSE).count() == 1,
        "it has its index twice"
    );
    holds(head, [PROSE, "Aphids", LISTED])
}

fn writes(rig: &Rig, name: &str, can: bool) -> Result<()> {
    let title = format!("Slugs seen by {name}");
    let input = json!({"title": title, "body": "They like the lettuce.", "agent": name});
    let shown = shown_to(rig, name, Some(json!({"tool": WRITE_TOOL, "input": input})))?;
    holds(
        &shown,
        [if can {
            "for memory_undo"
        } else {
            "No such tool"
        }],
    )?;
    ensure!(
        shown_to(rig, name, None)?.contains(&title) == can,
        "its next brief is wrong about the note"
    );
    ensure!(
        !rig.mnemo(&["brief"])?.to_string().contains(&title),
        "the main chat is briefed with it"
    );
    Ok(())
}

fn doctor_names_narrow(rig: &Rig) -> Result<()> {
    let findings = rig.mnemo(&["doctor"])?["findings"].take();
    let named = |finding: &Value| {
        finding["code"] == "subagent-without-tools"
            && finding["place"]
                .as_str()
                .is_some_and(|place| place.ends_with("narrow.md"))
    };
    ensure!(
        matches!(findings.as_array().map(Vec::as_slice), Some([only]) if named(only)),
        "it found {findings}"
    );
    Ok(())
}
