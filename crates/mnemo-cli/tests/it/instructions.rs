//! `knowledge import-instructions` and `knowledge review`.

use insta::assert_snapshot;
use mnemo_testkit::{Sandbox, Transcript, Value, json, secrets};

use crate::chat::{Chat, empty_wiki, prompt, subagent};
use crate::cli::{Cli, declared};
use crate::team::{sync, team};

const IMPORT: &str = "knowledge import-instructions";
const CLAUDE_MD: &str = "# Widgets\n\n## Commands\n\nnpm run dev serves on port 3000.\n\n\
    ```sh\n# no heading\n```\n\n## Testing\n\nNever mock the zeppelin database.\n";

fn import(sandbox: &Sandbox, flags: &str) -> Value {
    sandbox.json(&format!("{IMPORT} {flags}"))
}

/// `file title` of each current entry of a space, sorted.
fn entries(sandbox: &Sandbox, space: &str) -> Vec<String> {
    let listed = sandbox.json(&format!("knowledge list --project ACME --space {space}"));
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut entries: Vec<_> = (listed["entries"].as_array().unwrap().iter())
        .map(|row| format!("{} {}", text(&row["sourceFile"]), text(&row["title"])))
        .collect();
    entries.sort();
    entries
}

#[test]
fn plan_import_review_edit_and_undo() {
    let sandbox = declared();
    let mut transcript = Transcript::new(&sandbox);
    transcript.run(sandbox.mnemo(IMPORT));
    let imports = "\n## More\n\n@docs/style.md @~/mine.md @gone.md @logo.png\n";
    sandbox.write("CLAUDE.md", format!("{CLAUDE_MD}{imports}"));
    sandbox.write("docs/style.md", "Keep functions short. See @../CLAUDE.md.");
    sandbox.write("logo.png", "not text");
    sandbox.write(sandbox.home().join("mine.md"), "My own habits.");
    let rule = "---\npaths:\n  - \"src/api/**\"\n---\n# Handlers\nValidate all input.\n";
    sandbox.write(".claude/rules/backend/api.md", rule);
    let before = sandbox.digest();
    transcript.run(sandbox.mnemo(IMPORT).arg("--dry-run"));
    sandbox.assert_unchanged(&before);
    transcript.run(sandbox.mnemo(IMPORT));
    let changed = sandbox.digest().changed_since(&before);
    assert!(
        changed.iter().all(|path| !path.starts_with("widgets")),
        "{changed:?}"
    );
    for line in [
        "show ACME-D3",
        "review ACME-D1",
        "search zeppelin",
        "review ACME-D3",
        "review",
        "review --all",
        "review",
    ] {
        transcript.run(sandbox.mnemo("knowledge").words(line));
    }
    transcript.note("One section is edited, and the rule is deleted.");
    sandbox.write("CLAUDE.md", CLAUDE_MD.replace("Never", "Do not"));
    std::fs::remove_file(sandbox.path(".claude/rules/backend/api.md")).unwrap();
    transcript.run(sandbox.mnemo(IMPORT));
    assert_snapshot!(transcript);
}

#[test]
fn a_removed_section_is_retired_and_comes_back_with_its_text() {
    let sandbox = declared();
    sandbox.write("CLAUDE.md", CLAUDE_MD);
    import(&sandbox, "");
    let both = ["CLAUDE.md Commands", "CLAUDE.md Testing"];
    sandbox.write("CLAUDE.md", CLAUDE_MD.split("## Testing").next().unwrap());
    assert_eq!(import(&sandbox, "--dry-run")["counts"]["retired"], 1);
    assert_eq!(entries(&sandbox, "project"), both);
    let code = import(&sandbox, "")["receipt"].clone();
    assert_eq!(entries(&sandbox, "project"), both[..1]);
    sandbox
        .mnemo("knowledge undo")
        .arg(code.as_str().unwrap())
        .ok();
    assert_eq!(entries(&sandbox, "project"), both);
    import(&sandbox, "");
    sandbox.write("CLAUDE.md", CLAUDE_MD);
    assert_eq!(import(&sandbox, "")["counts"]["imported"], 1);
    assert_eq!(entries(&sandbox, "project"), both);
}

#[test]
fn local_user_and_managed_files_wait_for_their_flags_and_share_one_code() {
    let sandbox = declared();
    sandbox.write(".claude/CLAUDE.md", "For the team.");
    sandbox.write("CLAUDE.local.md", "For me here. @notes.md");
    sandbox.write("notes.md", "Reached from a local file.");
    sandbox.write(sandbox.home().join(".claude/CLAUDE.md"), "For me anywhere.");
    sandbox.write(sandbox.home().join(".claude/rules/a.md"), "My rule.");
    let managed = sandbox.write(sandbox.managed_dir().join("CLAUDE.md"), "Policy.");
    assert_eq!(
        import(&sandbox, "--dry-run")["entries"]
            .as_array()
            .unwrap()
            .len(),
        1
    );

    let report = import(
        &sandbox,
        "--local --scope user --managed --expand-imports --share a.md",
    );
    let lines = report["entries"].as_array().unwrap().iter();
    let routed: Vec<_> = lines
        .map(|line| json!([line["file"], line["space"]]))
        .collect();
    let expected = json!([
        [".claude/CLAUDE.md", "project"],
        ["CLAUDE.local.md", "personal"],
        ["notes.md", "personal"],
        ["~/.claude/CLAUDE.md", "personal"],
        ["~/.claude/rules/a.md", "personal"],
        [managed, "personal"],
    ]);
    assert_eq!(json!(routed), expected);
    assert_eq!(import(&sandbox, "")["counts"]["retired"], 0);
    let elsewhere = sandbox
        .second_checkout("other")
        .json("knowledge list --project OTHER");
    assert_eq!(elsewhere["entries"].as_array().unwrap().len(), 3);

    sandbox
        .mnemo("knowledge undo")
        .arg(report["receipt"].as_str().unwrap())
        .ok();
    assert_eq!(sandbox.export(), json!([]));
}

#[cfg(unix)]
#[test]
fn what_leaves_the_project_or_is_ignored_stays_personal() {
    use std::os::unix::fs::symlink;

    let sandbox = declared();
    let outside = |name: &str, text: &str| sandbox.write(sandbox.root().join(name), text);
    outside("up.md", "Mine. @widgets/back.md");
    let absolute = outside("absolute.md", "Mine.");
    symlink(outside("linked.md", "Mine."), sandbox.path("link.md")).unwrap();
    sandbox.write(sandbox.home().join("home.md"), "Mine.");
    for name in [
        "back.md",
        "ignored.md",
        "CLAUDE.local.md",
        "hidden.md",
        "unseen.md",
    ] {
        sandbox.write(name, "Mine.");
    }
    symlink("hidden.md", sandbox.path("alias.md")).unwrap();
    sandbox.write(".gitignore", "ignored.md\nhidden.md\n");
    sandbox.write("docs/team.md", "Ours.");
    let door = sandbox.root().join("door");
    symlink(sandbox.path("docs"), &door).unwrap();
    let imports = format!(
        "@../up.md @{absolute} @link.md @~/home.md @ignored.md @alias.md @CLAUDE.local.md @{door}/team.md \
         <private>and @unseen.md </private>"
    );
    sandbox.write("CLAUDE.md", imports);
    sandbox.write(".claude/rules/own.md", "Ours.");
    symlink(
        outside("whole.md", "Mine."),
        sandbox.path(".claude/CLAUDE.md"),
    )
    .unwrap();
    symlink(".", sandbox.path(".claude/rules/loop")).unwrap();

    let report = import(&sandbox, "--expand-imports --share link.md");
    assert_eq!(
        entries(&sandbox, "project"),
        [".claude/rules/own.md own.md", "docs/team.md team.md"]
    );
    assert_eq!(report["counts"]["personal"], 9);
    let lines = report["entries"].as_array().unwrap().iter();
    assert_eq!(lines.filter(|line| line["outside"] == true).count(), 5);
    assert!(
        sandbox
            .files_holding(sandbox.wiki_dir(), "Mine.")
            .is_empty()
    );

    sandbox
        .mnemo("knowledge move absolute.md --to project")
        .ok();
    assert!(
        sandbox
            .files_holding(sandbox.wiki_dir(), sandbox.root().as_str())
            .is_empty()
    );
    for flags in ["--expand-imports", ""] {
        assert_eq!(import(&sandbox, flags)["receipt"], Value::Null);
    }
}

#[test]
fn imports_are_followed_four_deep() {
    let sandbox = declared();
    sandbox.write("CLAUDE.md", "@docs/1.md @alice");
    for at in 1..=6 {
        sandbox.write(format!("docs/{at}.md"), format!("Step. @{}.md", at + 1));
    }
    let report = import(&sandbox, "--expand-imports");
    assert_eq!(report["counts"]["imported"], 4);
    let last = report["entries"].as_array().unwrap().last().unwrap();
    assert_eq!(
        json!([last["file"], last["status"]]),
        json!(["docs/5.md", "skipped"])
    );
    assert_eq!(
        import(&sandbox, "--dry-run --exclude docs/2.md")["counts"]["alreadyImported"],
        1
    );
}

#[test]
fn forgetting_a_flag_publishes_nothing() {
    let sandbox = declared();
    sandbox.write("CLAUDE.md", CLAUDE_MD);
    import(&sandbox, "--personal CLAUDE.md");
    sandbox.write("CLAUDE.md", format!("{CLAUDE_MD}# New\n@more.md too"));
    sandbox.write("more.md", "More.");
    import(&sandbox, "--expand-imports");
    assert_eq!(entries(&sandbox, "project"), [""; 0]);

    import(&sandbox, "--share CLAUDE.md");
    sandbox.mnemo("knowledge move Testing --to personal").ok();
    for edited in [
        CLAUDE_MD.replace("Never", "Do not"),
        CLAUDE_MD.replace("Testing", "Tests"),
    ] {
        sandbox.write("CLAUDE.md", edited);
        assert_eq!(import(&sandbox, "")["counts"]["imported"], 1);
        assert_eq!(entries(&sandbox, "project"), ["CLAUDE.md Commands"]);
    }
}

#[test]
fn a_secret_refuses_its_file_and_retires_nothing() {
    let sandbox = declared();
    sandbox.write("CLAUDE.md", CLAUDE_MD);
    import(&sandbox, "");
    let token = secrets::github_token();
    sandbox.write(
        "CLAUDE.md",
        format!("<private>\nquokka\n</private>\n# Access\nUse {token}\n"),
    );
    let refused = sandbox.mnemo(IMPORT).exits(1);
    assert!(refused.mentions("--allow-secret CLAUDE.md:5") && !refused.mentions(&token));
    assert_eq!(entries(&sandbox, "project").len(), 2);
    import(&sandbox, "--allow-secret CLAUDE.md:5");
    assert_eq!(entries(&sandbox, "project"), ["CLAUDE.md Access"]);
    assert!(
        sandbox
            .files_holding(sandbox.data_dir(), "quokka")
            .is_empty()
    );
}

#[test]
fn a_long_section_is_split_and_keeps_its_provenance() {
    let sandbox = declared();
    let long = "A line of policy.\n".repeat(3000);
    sandbox.write(
        ".claude/rules/big.md",
        format!("---\nowner: web\n---\n# A\n## B\n{long}"),
    );
    assert_eq!(import(&sandbox, "")["counts"]["imported"], 2);
    let source = &sandbox.json("knowledge show ACME-D1")["source"];
    assert_eq!(source["file"], ".claude/rules/big.md");
    assert_eq!(source["surface"], "instructions");
    assert_eq!(source["headings"], json!(["A", "B"]));
    assert_eq!(source["frontmatter"].as_str().unwrap().trim(), "owner: web");
}

#[test]
fn claude_code_is_not_told_what_it_loads_itself() {
    let sandbox = empty_wiki();
    sandbox.write("CLAUDE.md", CLAUDE_MD);
    import(&sandbox, "");
    let question = || sandbox.context(prompt("may I mock the zeppelin database in testing?"));
    for _ in ["unreviewed", "reviewed"] {
        assert!(!sandbox.brief().contains("Testing"));
        assert!(
            !sandbox
                .context(subagent("any"))
                .unwrap()
                .contains("Testing")
        );
        assert_eq!(question(), None);
        sandbox.mnemo("knowledge review --all").ok();
    }
    // The same words, filed as a fact, are recalled and briefed.
    sandbox.add("Testing", "Never mock the zeppelin database.");
    assert!(question().unwrap().contains("zeppelin"));
    assert!(sandbox.brief().contains("Testing"));
}

#[test]
fn with_a_remote_a_teammate_has_the_entries_at_once() {
    let sandbox = declared();
    let remote = sandbox.root().join("wiki.git");
    sandbox.git(["init", "--quiet", "--bare", remote.as_str()]);
    sandbox.mnemo("connect --wiki").arg(&remote).ok();
    sandbox.write("CLAUDE.md", CLAUDE_MD);
    sandbox.write("CLAUDE.local.md", "Mine.");
    import(&sandbox, "--local");

    let teammate = sandbox.second_user("Ben");
    teammate
        .mnemo("connect --project ACME --wiki")
        .arg(&remote)
        .ok();
    assert_eq!(
        teammate.json("knowledge review")["entries"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    teammate.write("CLAUDE.md", CLAUDE_MD);
    assert_eq!(import(&teammate, "")["counts"]["alreadyImported"], 2);
}

#[test]
fn a_teammates_text_is_replaced_only_by_one_that_comes_later_in_the_history() {
    let (_remote, ada, bo) = team();
    let commit = |user: &Sandbox, tool: &str| {
        user.write(
            "CLAUDE.md",
            format!("# Build\n\nUse {tool} for everything.\n"),
        );
        user.git(["add", "CLAUDE.md"]);
        user.git(["commit", "--quiet", "-m", tool]);
    };
    let builds = |user: &Sandbox| {
        import(user, "");
        sync(&[user, &ada, &bo]);
        let all = user.export();
        let bodies = all
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["body"].to_string());
        let all = String::from_iter(bodies);
        ["make", "just", "bazel"].map(|tool| all.contains(&format!("Use {tool} for")))
    };
    commit(&ada, "make");
    assert_eq!(builds(&ada), [true, false, false]);
    commit(&bo, "make");
    commit(&bo, "just");
    assert_eq!(builds(&bo), [false, true, false]);
    assert_eq!(builds(&ada), [false, true, false]);
    // She pulls his change and reverts it, and he is the one who is behind.
    commit(&ada, "just");
    commit(&ada, "make");
    assert_eq!(builds(&ada), [true, false, false]);
    assert_eq!(builds(&bo), [true, false, false]);
    // A text that only adds to hers replaces it too.
    commit(&bo, "make");
    commit(&bo, "make for everything. Use just");
    builds(&bo);
    assert_eq!(bo.search("everything").len(), 1);
    // Her history has never had his text, so neither is known to be the later one.
    commit(&ada, "bazel");
    assert_eq!(builds(&ada), [true, true, true]);
}

#[test]
fn a_checkout_that_is_behind_does_not_bring_back_what_a_teammate_took_out() {
    let (_remote, ada, bo) = team();
    for user in [&ada, &bo] {
        user.write("CLAUDE.md", "# Build\n\nUse make.\n");
        user.git(["add", "CLAUDE.md"]);
        user.git(["commit", "--quiet", "-m", "Make"]);
    }
    bo.write("CLAUDE.md", "# Tests\n\nUse nextest.\n");
    for user in [&ada, &bo, &ada] {
        import(user, "");
        sync(&[user, &ada, &bo]);
    }
    let all = ada.export().to_string();
    assert!(
        all.contains("Use nextest") && !all.contains("Use make"),
        "{all}"
    );
}

#[test]
fn a_subfolders_file_is_named_until_it_is_imported() {
    let sandbox = declared();
    sandbox.write("CLAUDE.md", CLAUDE_MD);
    sandbox.write("web/CLAUDE.md", "# Styles\n\nUse the tokens.\n");
    sandbox.git(["add", "--all"]);
    let is_named = || {
        sandbox
            .mnemo(IMPORT)
            .ok()
            .mentions("not imported: web/CLAUDE.md;")
    };
    assert!(is_named());
    sandbox.mnemo(IMPORT).cwd(sandbox.path("web")).ok();
    assert!(!is_named());
}
