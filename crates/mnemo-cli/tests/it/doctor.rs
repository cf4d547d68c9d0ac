//! `doctor`: each finding, and that its command ends it.

use std::fs;

use insta::assert_snapshot;
use mnemo_testkit::{Json, Sandbox, Transcript, Utf8Path, Utf8PathBuf, Value, json, secrets};

use crate::cli::{Cli, connected, declared, doctor_printed, with_memory};
use crate::team::{sync, team};

/// The checkup, which must have changed nothing.
#[track_caller]
fn checkup(sandbox: &Sandbox) -> Value {
    let before = sandbox.digest();
    let checkup = sandbox.json("doctor");
    sandbox.assert_unchanged(&before);
    checkup
}

#[track_caller]
pub fn findings(sandbox: &Sandbox, code: &str) -> Vec<Value> {
    let mut all = checkup(sandbox)["findings"].items().to_vec();
    all.retain(|finding| finding["code"] == code);
    all
}

/// Runs the command of each such finding in a shell, and sees them all go.
#[track_caller]
pub fn mend(sandbox: &Sandbox, code: &str) {
    let found = findings(sandbox, code);
    assert!(!found.is_empty(), "there is no {code}");
    for finding in found {
        let arguments = finding["fix"]["command"]
            .text()
            .strip_prefix("mnemo-cli ")
            .unwrap();
        let script = format!("\"$0\" {arguments}");
        sandbox
            .command("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_mnemo-cli")])
            .ok();
    }
    assert_eq!(findings(sandbox, code), [] as [Value; 0]);
}

fn edit_json(sandbox: &Sandbox, path: &Utf8Path, edit: impl FnOnce(&mut Value)) {
    let mut value = sandbox.read_json(path);
    edit(&mut value);
    sandbox.write_json(path, &value);
}

/// The folder under `projects` of a chat that was started in `path`, with one memory file.
fn left_by(sandbox: &Sandbox, path: &Utf8Path) -> Utf8PathBuf {
    let name = path
        .as_str()
        .replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    let project = sandbox.home().join(".claude/projects").join(name);
    let file = format!("memory/project_{}.md", path.file_name().unwrap());
    sandbox.write(project.join(file), format!("A fact from {path}."));
    project
}

#[test]
fn every_surface_is_listed_with_what_it_costs() {
    let sandbox = with_memory();
    sandbox.write("CLAUDE.md", "# Rules\nBe brief 🙂\n");
    sandbox.write("CLAUDE.local.md", "@fork.md @lost.md\n");
    sandbox.write("fork.md", "Use my fork.\n");
    sandbox.write(
        ".claude/rules/api.md",
        "---\npaths: [\"api/**\"]\n---\nVersion each route.\n",
    );
    sandbox.write(sandbox.home().join(".claude/CLAUDE.md"), "Say less.\n");
    sandbox.write(
        ".claude/agent-memory/reviewer/MEMORY.md",
        "Read the tests first.\n",
    );
    let mut transcript = Transcript::new(&sandbox);
    transcript.run(sandbox.mnemo("doctor --strict"));
    assert_snapshot!(transcript);

    sandbox.mnemo("connect --project ACME").ok();
    let (checkup, brief) = (checkup(&sandbox), sandbox.json("brief"));
    let surface = |kind| checkup["surfaces"].only("kind", kind);
    assert_eq!(
        (&surface("brief")["units"], surface("brief")["loads"].text()),
        (&brief["units"], "startup")
    );
    assert_eq!(surface("subagent-memory")["loads"], "never");
    assert_eq!(
        checkup["startup"]["units"],
        brief["units"].as_u64().unwrap() + 19 + 17 + 12 + 9
    );
    assert_eq!(
        checkup["findings"].column("code"),
        ["dangling-import", "dangling-link"]
    );
    sandbox.mnemo("doctor --strict").ok();
}

#[test]
fn a_rotting_index_is_reported_and_connect_ends_that() {
    let sandbox = with_memory();
    let mut index = "- [Lost](lost.md) — was deleted\n- [Role](user_role.md) — who\n".to_owned();
    index.extend((3..=212).map(|line| format!("- fact {line}\n")));
    sandbox.remember("MEMORY.md", index);
    assert_snapshot!(doctor_printed(&sandbox));
    sandbox.mnemo("doctor --strict").exits(1);
    assert_eq!(checkup(&sandbox)["startup"]["lines"], 200);
    mend(&sandbox, "index-over-limit");
    assert!(findings(&sandbox, "unlisted-file").is_empty());
    assert!(findings(&sandbox, "dangling-index-line").is_empty());
}

#[test]
fn secrets_and_private_passages_are_never_printed() {
    let sandbox = Sandbox::new();
    let (token, key) = (secrets::github_token(), secrets::private_key());
    let head = "- fact\n".repeat(199);
    sandbox.remember(
        "MEMORY.md",
        format!(
            "{head}<private>\n- [My rash](rash.md)\n</private>\n- [CI](ci.md) {token}\n{key}\n"
        ),
    );
    sandbox.remember(&format!("{token}.md"), "A name can leak too.");
    sandbox.write("CLAUDE.local.md", format!("\nLog in with {token}\n"));
    let longest = key
        .lines()
        .filter(|line| !line.contains("---"))
        .max_by_key(|line| line.len());
    for words in ["doctor", "doctor --json"] {
        let output = sandbox.mnemo(words).ok();
        for hidden in [&token, "rash", longest.unwrap()] {
            assert!(!output.mentions(hidden), "{}", output.stdout);
        }
    }
    // A scanner would take even the key's markers in a snapshot for a key.
    assert_snapshot!(doctor_printed(&sandbox).replace("PRIVATE KEY", "[marker]"));
}

#[test]
fn stranded_folders_are_told_from_other_checkouts() {
    let sandbox = connected();
    let root = sandbox.root();
    sandbox.git(["commit", "--quiet", "--allow-empty", "-m", "Start"]);
    left_by(&sandbox, sandbox.worktree("annex").checkout());
    sandbox.write("web_app/index.html", "");
    left_by(&sandbox, &sandbox.path("web_app"));
    let moved = root.join("old/widgets");
    sandbox.write(
        left_by(&sandbox, &moved).join("one.jsonl"),
        json!({"cwd": moved.join("src")}).to_string(),
    );
    let unrelated = root.join("gad.gets");
    left_by(&sandbox, &unrelated);
    edit_json(&sandbox, &sandbox.home().join(".claude.json"), |file| {
        file["projects"][unrelated.as_str()] = json!({})
    });
    left_by(&sandbox, &root.join("unrecorded"));

    // This checkout's `api` and the checkout `widgets-api` get one name.
    sandbox.write("api/main.rs", "");
    let other = sandbox.second_checkout("widgets-api");
    left_by(&sandbox, other.checkout());
    left_by(
        &sandbox,
        sandbox.second_checkout("widgets/vendor").checkout(),
    );
    let deleted = other.path("deleted");
    sandbox.write(
        left_by(&sandbox, &deleted).join("two.jsonl"),
        json!({"cwd": deleted}).to_string(),
    );
    let archived = left_by(&sandbox, &root.join("archived"));
    fs::rename(
        archived.join("memory"),
        archived.join("memory-imported-20260101T000000Z"),
    )
    .unwrap();
    fs::create_dir(archived.join("memory")).unwrap();

    assert_snapshot!(doctor_printed(&sandbox));
    mend(&sandbox, "stranded-folder");
    assert_eq!(sandbox.search("annex").len(), 1);
}

#[test]
fn a_checkout_without_a_project_still_gets_a_command_that_works() {
    let sandbox = Sandbox::new();
    left_by(&sandbox, &sandbox.root().join("old/widgets"));
    mend(&sandbox, "stranded-folder");
}

#[test]
fn a_lost_installation_is_put_back() {
    let sandbox = declared();
    let mut seen = vec![doctor_printed(&sandbox)];
    mend(&sandbox, "not-connected");

    sandbox.mnemo("mcp uninstall").ok();
    seen.push(doctor_printed(&sandbox));
    mend(&sandbox, "mcp-missing");
    mend(&sandbox, "hooks-missing");
    edit_json(&sandbox, &sandbox.local_settings(), |file| {
        drop(file.as_object_mut().unwrap().remove("autoMemoryEnabled"))
    });
    mend(&sandbox, "auto-memory-on");
    edit_json(&sandbox, &sandbox.local_settings(), |file| {
        drop(file["hooks"].as_object_mut().unwrap().remove("PostToolUse"))
    });
    seen.push(doctor_printed(&sandbox));
    mend(&sandbox, "hooks-outdated");

    let (from, to) = (
        Utf8Path::new(env!("CARGO_BIN_EXE_mnemo-cli"))
            .parent()
            .unwrap(),
        sandbox.root().join("old"),
    );
    for file in [
        sandbox.local_settings(),
        sandbox.home().join(".claude.json"),
    ] {
        sandbox.write(
            &file,
            sandbox.read(&file).replace(from.as_str(), to.as_str()),
        );
    }
    sandbox.remember("project_late.md", "A late fact.");
    seen.push(doctor_printed(&sandbox).replace("old/mnemo-hook", "old/mnemo-cli"));
    mend(&sandbox, "mcp-moved");
    mend(&sandbox, "hook-moved");
    sandbox.remember("project_later.md", "A later fact.");
    sandbox.write(
        ".claude/agent-memory/reviewer/project_flaky.md",
        "The upload spec is flaky.",
    );
    assert_eq!(findings(&sandbox, "not-imported").len(), 2);
    mend(&sandbox, "not-imported");
    assert_eq!(checkup(&sandbox)["findings"], json!([]));
    assert_snapshot!(seen.join("\n# later\n"));
}

#[test]
fn settings_that_void_or_outrank_ours_are_named() {
    let sandbox = crate::chat::empty_wiki();
    let managed =
        json!({"autoMemoryEnabled": true, "disableAllHooks": true, "autoMemoryDirectory": "notes"});
    sandbox.write_json(
        sandbox.managed_dir().join("managed-settings.json"),
        &managed,
    );
    sandbox.write(sandbox.local_settings(), r#"{"model": 5}"#);
    assert_snapshot!(doctor_printed(&sandbox));
}

#[test]
fn hand_edits_are_named_and_not_taken_in() {
    let sandbox = crate::chat::empty_wiki();
    sandbox.add("Release window", "We ship on Tuesdays.");
    let page = sandbox.wiki_dir().join("typed.md");
    sandbox.write(&page, format!("# Typed\n{}\n", secrets::github_token()));
    assert_snapshot!(doctor_printed(&sandbox));
    sandbox.write(&page, "# Typed\nBy hand.\n");
    mend(&sandbox, "hand-edit");
    assert_snapshot!("healthy", doctor_printed(&sandbox));
}

#[test]
fn conflicts_links_and_a_failing_sync_each_have_a_command() {
    let (remote, ada, bo) = team();
    ada.json("knowledge edit ACME-D3 --replace thirty forty");
    bo.json("knowledge edit ACME-D3 --replace thirty fifty");
    sync(&[&ada, &bo]);
    remote.offline(|| {
        for severity in ["note", "note", "error"] {
            bo.mnemo("sync").exits(1);
            assert_eq!(findings(&bo, "sync-failing")[0]["severity"], severity);
        }
    });
    // What follows the counts is in git's words.
    let cause = regex::Regex::new(r"(entries that wait: \d+; ).*").unwrap();
    assert_snapshot!(cause.replace(&doctor_printed(&bo), "$1[cause]"));
    for code in ["sync-failing", "conflict", "dangling-link"] {
        mend(&bo, code);
    }
}

#[test]
fn a_subagent_without_the_memory_tools_is_named() {
    let sandbox = crate::chat::empty_wiki();
    for (name, fields) in [
        ("reviewer", "memory: project\ntools: Read, Grep"),
        ("reader", "tools:\n  - Read"),
        ("barred", "memory: user\ndisallowedTools: mcp__mnemo"),
        ("writer", "memory: project\ntools: [Read, mcp__mnemo]"),
        ("free", "memory: project"),
    ] {
        sandbox.write(
            format!(".claude/agents/{name}.md"),
            format!("---\nname: {name}\n{fields}\n---\nWork.\n"),
        );
    }
    assert_snapshot!(doctor_printed(&sandbox));
}
