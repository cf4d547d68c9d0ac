//! What a script can rely on, listed for both sets of binaries. Today's list may only be longer.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::binaries::Binaries;
use crate::e2e::Tally;
use crate::e2e::rig::{Machine, succeed};

type Facts = BTreeSet<String>;
type Lister = fn(&Machine<'_>) -> Result<Facts>;

/// Run in this order, with `--json`. `RECEIPT` stands for the last one that was given.
const COMMANDS: &str = "\
status
knowledge search window
connect --project ACME --dry-run
connect --project ACME --wiki ../team.git
knowledge add --title Cache --body Six --description Warm
knowledge add --title Cache --body Six --description Warm
knowledge add --title Twin --body Seven
knowledge edit Cache --replace Six Eight
knowledge edit Cache --title Cache
knowledge undo RECEIPT
knowledge undo RECEIPT
knowledge pin Cache
knowledge supersede Cache Twin
page create --title Runbook --body Steps
page append-section Runbook --title Drain --body First
knowledge show Runbook
knowledge show project_window
knowledge show missing
knowledge search releases
knowledge list
knowledge history Cache
knowledge move Cache --to personal
knowledge delete Runbook
knowledge audit
knowledge import-local --keep
knowledge import-instructions
brief
status
sync
doctor
mcp install
admin --data ../data add-user tester
admin --data ../data users
admin --data ../data audit
disconnect";

/// With a body, it is a POST.
const REQUESTS: [(&str, &str); 12] = [
    ("/me", ""),
    (
        "/knowledge/import-local",
        r#"{"project": "ACME", "files": [{"name": "project_a.md", "content": "Tuesdays."}]}"#,
    ),
    (
        "/knowledge/add",
        r#"{"project": "ACME", "title": "Cache", "body": "See [[project_a]]."}"#,
    ),
    ("/knowledge/add", r#"{"project": "ACME", "title": ""}"#),
    (
        "/pages/create",
        r#"{"project": "ACME", "title": "Runbook"}"#,
    ),
    (
        "/pages/append-section",
        r#"{"project": "ACME", "page": "Runbook", "title": "Drain", "body": "First."}"#,
    ),
    ("/knowledge/find?project=ACME&q=tuesdays", ""),
    ("/knowledge/entries/Runbook?project=ACME", ""),
    ("/knowledge/entries/Cache?project=ACME", ""),
    ("/knowledge/entries/missing?project=ACME", ""),
    ("/knowledge/audit?project=ACME", ""),
    ("/wikis/ACME/changes", ""),
];

pub fn compare(released: &Binaries, today: &Binaries, tally: &mut Tally) -> Result<()> {
    let listers: [(&str, Lister); 4] = [
        ("commands and flags", flags),
        ("exit codes and JSON fields", answers),
        ("tools and their arguments", tools),
        ("routes, statuses and fields", routes),
    ];
    for (what, list) in listers {
        let kept = || -> Result<()> {
            let (before, now) = (
                list(&Machine::new(released)?)?,
                list(&Machine::new(today)?)?,
            );
            ensure!(before.len() > 50, "the release has only {before:#?}");
            let lost: Vec<_> = before.difference(&now).collect();
            ensure!(lost.is_empty(), "today lacks {lost:#?}");
            Ok(())
        };
        tally.record(&format!("release: its {what} are kept"), kept());
    }
    Ok(())
}

fn flags(machine: &Machine<'_>) -> Result<Facts> {
    let (manual, mut command) = (succeed(&mut machine.cli(&["manual"])?)?, "");
    let mut facts = Facts::new();
    for line in manual.lines() {
        if let Some(heading) = line.strip_prefix("## ") {
            command = heading;
            facts.insert(command.to_owned());
        } else if let Some((usage, _)) = line.strip_prefix("- `").and_then(|it| it.split_once('`'))
        {
            let flag = usage.split(' ').next().unwrap_or_default();
            facts.extend(
                usage
                    .split([' ', '|'])
                    .map(|word| format!("{command} {flag} {word}")),
            );
        }
    }
    Ok(facts)
}

fn answers(machine: &Machine<'_>) -> Result<Facts> {
    machine.remember(
        "project_window.md",
        "Releases go out on Tuesdays. See [[user_role]].",
    )?;
    machine.remember("user_role.md", "Maintains the compiler.")?;
    fs::write(
        machine.sandbox.checkout().join("CLAUDE.md"),
        "# Style\n\nUse tabs.\n",
    )?;
    succeed(
        machine
            .sandbox
            .command("git")
            .args(["init", "--bare", "../team.git"]),
    )?;
    let (mut facts, mut receipt) = (Facts::new(), String::new());
    for (step, line) in COMMANDS.lines().enumerate() {
        let typed = line.replace("RECEIPT", &receipt);
        let words: Vec<&str> = typed.split(' ').chain(["--json"]).collect();
        let output = machine.cli(&words)?.output()?;
        let answer: Value = serde_json::from_slice(&output.stdout)
            .map_err(|_| anyhow::anyhow!("{line} printed no JSON: {output:?}"))?;
        if let Some(given) = answer["receipt"].as_str() {
            given.clone_into(&mut receipt);
        }
        fields(
            &format!("{step} {line} ({})", output.status),
            &answer,
            &mut facts,
        );
    }
    Ok(facts)
}

fn tools(machine: &Machine<'_>) -> Result<Facts> {
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "e2e", "version": "1"}});
    let hello = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello});
    let list = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"});
    let input = machine.sandbox.root().join("requests");
    fs::write(&input, format!("{hello}\n{list}\n"))?;
    let answers = succeed(
        machine
            .cli(&["mcp", "serve"])?
            .stdin(fs::File::open(input)?),
    )?;
    let listed: Value = serde_json::from_str(answers.lines().last().unwrap_or_default())?;
    let mut facts = Facts::new();
    for tool in listed["result"]["tools"].as_array().into_iter().flatten() {
        let schema = &tool["inputSchema"];
        fields(
            &format!("{} needs {}", tool["name"], schema["required"]),
            schema,
            &mut facts,
        );
    }
    Ok(facts)
}

fn routes(machine: &Machine<'_>) -> Result<Facts> {
    let bearer = format!("Bearer {}", machine.account("tester", "admin")?);
    machine.run(&["admin", "--data", "../data", "add-project", "ACME"])?;
    let (_server, url) = machine.serve()?;
    let config = ureq::config::Config::builder()
        .proxy(None)
        .http_status_as_error(false);
    let (agent, mut facts) = (config.build().new_agent(), Facts::new());
    for (step, (route, body)) in REQUESTS
        .into_iter()
        .chain([("/openapi.json", "")])
        .enumerate()
    {
        let request = ureq::http::Request::builder()
            .method(if body.is_empty() { "GET" } else { "POST" })
            .uri(format!("{url}{route}"))
            .header("authorization", &bearer);
        let mut response = agent.run(request.body(body)?)?;
        let answer: Value = serde_json::from_str(&response.body_mut().read_to_string()?)?;
        fields(
            &format!("{step} {route} ({})", response.status()),
            &answer,
            &mut facts,
        );
    }
    Ok(facts)
}

/// Adds the path and the type of each value.
fn fields(path: &str, value: &Value, facts: &mut Facts) {
    let kind = match value {
        Value::Object(members) => {
            for (name, member) in members {
                fields(&format!("{path}.{name}"), member, facts);
            }
            "an object"
        }
        Value::Array(items) => {
            for item in items {
                fields(&format!("{path}[]"), item, facts);
            }
            "a list"
        }
        Value::String(_) => "text",
        Value::Number(_) => "a number",
        Value::Bool(_) => "true or false",
        Value::Null => "null",
    };
    facts.insert(format!("{path} is {kind}"));
}
