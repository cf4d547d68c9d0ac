//! What the user has kept from the team stays so, whatever way it takes back in.

use mnemo_testkit::{Json, Sandbox, secrets};

use crate::cli::{Cli, declared};

const PAY: &str = "The pangolin raise is in June.";

fn with_pay() -> Sandbox {
    let sandbox = declared();
    sandbox.remember("project_pay.md", PAY);
    sandbox
}

#[track_caller]
fn assert_personal(sandbox: &Sandbox) {
    let keys = sandbox.search("pangolin");
    assert!(
        !keys.is_empty() && keys.iter().all(|key| key.starts_with("ME-")),
        "{keys:?}"
    );
}

#[test]
fn after_an_undo_and_an_import_of_the_archive() {
    let sandbox = with_pay();
    let report = sandbox.json("connect --personal project_pay.md");
    sandbox
        .mnemo("knowledge undo")
        .arg(report["import"]["receipt"].text())
        .ok();
    let import = sandbox
        .mnemo("knowledge import-local --path")
        .arg(&sandbox.archives()[0]);
    import.clone().ok();
    assert_personal(&sandbox);
    import.words("--share project_pay.md").ok();
    assert_eq!(sandbox.search("pangolin"), ["ACME-D1"]);
}

#[test]
fn after_a_refusal_and_after_gaining_a_type() {
    let sandbox = declared();
    sandbox.remember("project_pay.md", secrets::github_token());
    sandbox.remember("notes.md", "A pangolin.");
    sandbox
        .mnemo("connect --personal project_pay.md --personal notes.md")
        .exits(1);
    sandbox.remember("project_pay.md", PAY);
    sandbox.remember("notes.md", "---\ntype: project\n---\nA pangolin.");
    sandbox.mnemo("connect").ok();
    assert_personal(&sandbox);
}

#[test]
fn after_a_restore_and_a_connect_to_another_project() {
    let sandbox = with_pay();
    sandbox.mnemo("connect").ok();
    sandbox.mnemo("knowledge move ACME-D1 --to personal").ok();
    sandbox
        .mnemo("knowledge add --scope desk --agent reviewer --title Mine --body Pangolin.")
        .ok();
    sandbox.mnemo("disconnect --restore").ok();
    sandbox.mnemo("connect --project BETA").ok();
    assert_personal(&sandbox);
}

#[test]
fn when_the_file_of_a_moved_entry_changes() {
    for (filler, moved, then) in [
        (0, "ACME-D1", "edit ME-D1 --type user"),
        (5000, "ACME-D2", "list"),
    ] {
        let sandbox = declared();
        let text = format!("{}{PAY}", "A line of filler.\n".repeat(filler));
        sandbox.remember("project_pay.md", &text);
        sandbox.mnemo("knowledge import-local --keep").ok();
        sandbox
            .mnemo(&format!("knowledge move {moved} --to personal"))
            .ok();
        sandbox.mnemo(&format!("knowledge {then}")).ok();
        sandbox.remember("project_pay.md", text + "\nOr July.");
        sandbox.mnemo("knowledge import-local --keep").ok();
        assert_personal(&sandbox);
    }
}

#[test]
fn when_a_write_says_user_as_a_memory_file_would() {
    let sandbox = declared();
    let add = || sandbox.mnemo("knowledge add --title Me");
    add().words("--name user_role.md --body Pangolin.").ok();
    add()
        .stdin("---\nname: me\nmetadata:\n  type: user\n---\nA pangolin.")
        .ok();
    sandbox.mnemo("page create --title Draft --scope desk").ok();
    sandbox
        .mnemo("page append-section Draft --title Mine --type user --body Pangolins.")
        .ok();
    sandbox.mnemo("knowledge move Draft --to project").exits(1);
    assert_eq!(sandbox.search("pangolin").len(), 3);
    assert_personal(&sandbox);
}

#[test]
fn in_a_subagents_local_memory() {
    let sandbox = declared();
    let folder = ".claude/agent-memory-local/reviewer";
    sandbox.write(format!("{folder}/project_pay.md"), PAY);
    let import = sandbox
        .mnemo("knowledge import-local --path")
        .arg(folder)
        .ok();
    insta::assert_snapshot!(sandbox.scrub(&import.stdout));
    sandbox.json("knowledge add --agent reviewer --scope project --title Ours --body Shared.");
    sandbox
        .mnemo("knowledge add --agent reviewer --title More --body Pangolin.")
        .ok();
    assert_eq!(sandbox.search("pangolin").len(), 2);
    assert_personal(&sandbox);
}

#[test]
fn a_dry_run_counts_the_readers_of_every_folder() {
    let sandbox = declared();
    sandbox.remember("project_pump.md", "At dawn.");
    sandbox.write(".claude/agent-memory/reviewer/project_fan.md", "At noon.");
    sandbox.write(".claude/agent-memory-local/reviewer/project_pay.md", PAY);
    let plan = sandbox.mnemo("connect --dry-run").ok();
    assert!(
        plan.mentions("the team could read 2 entries, and 1 would stay personal"),
        "{plan}"
    );
}

#[test]
fn the_lines_of_a_personal_index() {
    let sandbox = declared();
    sandbox.remember("project_pump.md", "---\nname: pump-times\n---\nAt dawn.");
    sandbox.remember(
        "MEMORY.md",
        "## Pangolin\n- [Pangolin](project_pump.md) — pangolin\n",
    );
    sandbox.mnemo("connect --personal MEMORY.md").ok();
    assert_eq!(
        sandbox.files_holding(sandbox.wiki_dir(), "angolin"),
        [""; 0]
    );
    assert_eq!(sandbox.search("dawn"), ["ACME-D1"]);
}

#[test]
fn after_a_run_that_was_stopped_before_it_could_share() {
    let sandbox = declared();
    let import = |flags: &str| sandbox.mnemo(&format!("knowledge import-local --keep {flags}"));
    sandbox.remember("project_pay.md", "</private>");
    import("--personal project_pay.md").exits(1);
    sandbox.remember("project_pay.md", PAY);
    import("--share 'project_*' --personal pay").exits(1);
    import("").ok();
    assert_personal(&sandbox);
}

#[test]
fn but_what_the_user_has_shared_goes_to_the_team() {
    let sandbox = declared();
    let named = sandbox
        .json("knowledge add --name user_service --scope project --title Service --body Up.");
    assert_eq!(named["key"], "ACME-D1");
    sandbox.json("knowledge add --scope desk --title Tip --body One.");
    let restore = || sandbox.mnemo("disconnect --restore").ok();
    restore();
    sandbox.mnemo("connect").ok();
    sandbox.json("knowledge move Tip --to project");
    restore();
    sandbox.remember("tip.md", "---\ntype: project\n---\nA pangolin.");
    sandbox.mnemo("connect").ok();
    assert!(sandbox.search("pangolin")[0].starts_with("ACME-"));
}

#[test]
fn in_a_copy_of_the_archive_or_the_restored_folder_on_another_machine_under_any_name() {
    for (flag, is_restored) in [
        ("--personal", false),
        ("--exclude", false),
        ("--personal", true),
        ("--exclude", true),
    ] {
        let sandbox = with_pay();
        sandbox
            .mnemo(&format!("connect {flag} project_pay.md"))
            .ok();
        let mut folder = sandbox.archives().remove(0);
        if is_restored {
            let restored = sandbox.mnemo("disconnect --restore").ok();
            let (_, told) = restored.stdout.split_once("in the archive").unwrap();
            insta::assert_snapshot!("the_list_is_named", told.lines().next().unwrap());
            folder = sandbox.memory_dir();
        }
        let other = sandbox.second_user("Bo");
        other.remember(
            ".mnemo-personal",
            sandbox.read(folder.join(".mnemo-personal")),
        );
        other.remember("project_renamed.md", PAY);
        other.import("");
        assert_personal(&other);
    }
}

#[test]
fn however_its_frontmatter_says_so() {
    for opening in [
        "---\npersonal: yes\n---",
        "---\nprivate: true\n---",
        "---\ntype: personal\n---",
        "# Pay\n\n---\npersonal: true\n---",
    ] {
        let sandbox = declared();
        sandbox.remember("project_pay.md", format!("{opening}\n{PAY}"));
        sandbox.import("");
        assert_personal(&sandbox);
    }
}

#[test]
fn between_markers_that_were_escaped_twice_or_by_number() {
    for (open, close) in [(r"\\<", r"\\>"), (r"\u003c", r"\u003E")] {
        let sandbox = declared();
        sandbox.remember(
            "project_pay.md",
            format!("Public. {open}private{close}{PAY}{open}/private{close}"),
        );
        sandbox.import("");
        assert_eq!(
            (
                sandbox.search("public").len(),
                sandbox.search("pangolin").len()
            ),
            (1, 0)
        );
    }
}
