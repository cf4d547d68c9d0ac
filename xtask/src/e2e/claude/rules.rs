//! A rule turns a command down once, in a chat and in its subagent.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::PROMPT;
use super::rig::Rig;
use crate::e2e::Tally;

const RULE: &str = "The sowing log is written by the planter alone.";

pub fn run(rig: &Rig, tally: &mut Tally) -> Result<()> {
    let settings = rig.sandbox.home().join(".claude");
    fs::create_dir_all(&settings)?;
    fs::write(
        settings.join("settings.json"),
        r#"{"permissions": {"allow": ["Bash"]}}"#,
    )?;
    rig.mnemo(&["connect", "--project", "ACME"])?;
    add(rig)?;
    let bash = |line: String| json!({"tool": "Bash", "input": {"command": line}});
    let task = json!({"description": "Sow", "prompt": "Sow.", "subagent_type": "general-purpose", "run_in_background": false});
    let mut script = Vec::from(replies("chat", bash));
    script.push(json!({"tool": "Agent", "input": task}));
    script.extend(replies("subagent", bash));
    let chat = rig.chat(&rig.sandbox.checkout(), PROMPT, &script)?;
    for (context, request) in [("chat", 2), ("subagent", 5)] {
        let shown = chat.shown.get(request).map_or("", String::as_str);
        tally.record(
            &format!("claude, {context}: a rule stops the calls of one reply, and not the repeat"),
            stopped_once(rig, context, shown),
        );
    }
    Ok(())
}

/// Files the rule that [`replies`] breaks.
pub fn add(rig: &Rig) -> Result<()> {
    let rule = [
        "--title",
        "Sowing log",
        "--body",
        RULE,
        "--commands",
        "touch sown*",
    ];
    rig.mnemo(&[&["knowledge", "add"][..], &rule].concat())
        .map(drop)
}

/// A reply with two calls that break the rule and one between them, and a reply with the repeat.
pub fn replies(name: &str, run: impl Fn(String) -> Value) -> [Value; 2] {
    let touch = |end: &str| run(format!("touch sown-{name}-{end}"));
    let between = run(format!("touch raked-{name}"));
    [
        json!({"all": [touch("first"), between, touch("parallel")]}),
        touch("repeat"),
    ]
}

/// `shown` is what the model had seen after both [`replies`].
pub fn stopped_once(rig: &Rig, name: &str, shown: &str) -> Result<()> {
    let has = |file: String| rig.sandbox.checkout().join(file).exists();
    let ran = ["first", "parallel", "repeat"].map(|end| has(format!("sown-{name}-{end}")));
    ensure!(
        ran == [false, false, true],
        "of the three calls, these ran: {ran:?}"
    );
    ensure!(has(format!("raked-{name}")), "another command did not run");
    let refusals = shown.split("mnemo turned this command down").skip(1);
    let count = refusals.filter(|refusal| refusal.contains(RULE)).count();
    ensure!(count == 2, "the model got {count} refusals with the rule");
    Ok(())
}
