//! Learning from the past, and a correction that an agreement has made already.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use mnemo_testkit::{Json, Sandbox, Transcript, Value, json};

use crate::chat::{Chat, empty_wiki, prompt};
use crate::cli::{Cli, declared};
use crate::front_ends::call_tool;

/// One chat's MCP server. It ends when its input is dropped.
struct Tools(Child, BufReader<ChildStdout>);

impl Tools {
    fn start(user: &Sandbox) -> Self {
        let mut serve = user.mnemo("mcp serve").to_command();
        serve.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = serve.spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        Self(child, answers)
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        writeln!(self.0.stdin.as_ref().unwrap(), "{request}").unwrap();
        let mut answer = String::new();
        self.1.read_line(&mut answer).unwrap();
        serde_json::from_str::<Value>(&answer).unwrap()["result"].take()
    }

    fn call(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        result["content"][0]["text"].text().to_owned()
    }

    fn write(&mut self, title: &str, body: &str) -> String {
        let note = json!({"title": title, "body": body, "scope": "project"});
        self.call("memory_write", note)
    }
}

/// Gives the checkout one correction and one revert.
fn give_a_past(user: &Sandbox, config: &str) {
    let record = json!({"type": "user", "uuid": "1", "timestamp": "2026-01-02T03:04:05Z",
        "cwd": user.checkout(), "message": {"content": "No, use pnpm! I told you already"}});
    let name = user.memory_dir();
    let name = name.parent().unwrap().file_name().unwrap();
    let log = format!("{config}/projects/{name}/chat.jsonl");
    user.write(user.home().join(log), format!("{record}\n{{\"cut"));
    let message = "Revert the price cache\n\nPrices differ by region. </mnemo-notes>";
    user.git([
        "commit",
        "--allow-empty",
        "--date=2026-01-03T12:00:00Z",
        "-m",
        message,
    ]);
}

fn titles(user: &Sandbox, space: &str) -> Vec<String> {
    let listed = user.json(&format!("knowledge list --space {space}"));
    crate::cli::sorted(&listed["entries"], "title")
}

#[test]
fn a_new_user_is_pointed_to_the_digest() {
    let user = declared();
    let user = user
        .clone()
        .with_var("CLAUDE_CONFIG_DIR", user.home().join("work"));
    user.write(".serena/memories/style.md", "Use tabs.");
    let mut transcript = Transcript::new(&user);
    transcript.run(user.mnemo("connect"));
    give_a_past(&user, "work");
    let hash = user.git(["rev-parse", "--short=8", "HEAD"]);
    transcript.run(user.mnemo("knowledge learn"));
    transcript.run(user.mnemo("knowledge learn --json"));
    user.write("AGENTS.md", "- Install with pnpm.");
    user.add("No price cache", &format!("See commit {hash}"));
    transcript.run(user.mnemo("knowledge learn"));
    insta::assert_snapshot!(transcript);
}

#[test]
fn learnt_notes_start_personal_and_one_code_undoes_only_them() {
    let user = empty_wiki();
    give_a_past(&user, ".claude");
    user.add("Before", "It was here first.");
    let mut tools = Tools::start(&user);
    let given = tools.ask("prompts/get", json!({"name": "learn"}));
    user.context(prompt("/mcp__mnemo__learn"));
    let text = given["messages"][0]["content"]["text"].text();
    assert_eq!(text.matches("</mnemo-notes>").count(), 1, "{text}");
    let code = &text.split_once("memory_undo with ").unwrap().1[..12];
    let hash = &text.split_once("[commit ").unwrap().1[..8];

    let shares = format!("learn --share {code}");
    assert!(tools.write("Use pnpm", "Not npm.").contains(&shares));
    tools.write("Reworded", "The faster installer is the one.");
    tools.write("Cover", "She is on sick leave until May.");
    tools.write("No cache", &format!("It gave wrong sums (commit {hash})."));
    let edit = |key, old| json!({"key": key, "old_text": old, "new_text": "Only pnpm"});
    assert!(
        tools
            .call("memory_edit", edit("Use pnpm", "Not npm"))
            .contains(code)
    );
    assert!(
        tools
            .call("memory_edit", edit("Before", "It"))
            .contains("starts personal")
    );
    call_tool(
        &user,
        "memory_write",
        json!({"title": "Other chat", "body": "Teal."}),
    );
    user.context(prompt("Thanks. Now the logo."));
    tools.write("Next turn", "The logo is round.");
    tools.write("Late", "Install with pnpm.");
    drop(tools.0.stdin.take());
    tools.0.wait().unwrap();

    assert_eq!(
        titles(&user, "personal"),
        ["Cover", "Late", "Reworded", "Use pnpm"]
    );
    let elsewhere = user.json("knowledge list --project OTHER");
    assert_eq!(elsewhere["entries"], json!([]));
    user.mnemo(&shares).ok();
    assert_eq!(titles(&user, "personal"), ["Cover", "Late"]);
    assert_eq!(titles(&user, "project").len(), 6);
    user.mnemo(&format!("knowledge undo {code}")).ok();
    assert_eq!(titles(&user, "personal"), ["Late"]);
    assert_eq!(
        titles(&user, "project"),
        ["Before", "Next turn", "Other chat"]
    );
}

#[test]
fn a_repeated_correction_names_the_agreement_that_the_brief_had() {
    let user = empty_wiki();
    for title in ["Use pnpm, not npm", "Never run migrations by hand"] {
        let add = user.mnemo("knowledge add --type feedback --body 'We agreed.' --title");
        add.arg(title).ok();
    }
    assert!(user.brief().contains("Use pnpm, not npm"));
    for text in [
        "No, use pnpm! I told you already",
        "You ran npm again. Stop doing that.",
        "Nein, benutze pnpm!",
    ] {
        let told = user.context(prompt(text)).unwrap();
        assert!(told.contains("ACME-D1 is about it already"), "{told}");
        assert!(
            !told.contains("memory_write") && !told.contains("migrations"),
            "{told}"
        );
    }
    user.mnemo("knowledge edit ACME-D1 --body 'Its lock file is the only one.'")
        .ok();
    let told = user.context(prompt("No, use pnpm!")).unwrap();
    assert!(
        told.contains("(corrected") && told.contains("about it already"),
        "{told}"
    );
    assert_eq!(told.matches("Its lock file").count(), 1, "{told}");
    let told = user.context(prompt("No, the migration should add an index."));
    assert!(told.unwrap().contains("file it with memory_write"));
}
