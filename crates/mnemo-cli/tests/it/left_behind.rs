//! What an import skips is named, and only what the user meant reaches a team.

use std::fs;

use insta::assert_snapshot;
use mnemo_testkit::{Json, Sandbox, Transcript, json};

use crate::cli::{Cli, declared, sorted, with_memory};
use crate::team::{Remote, by_hand};

const PAY: &str =
    "The walrus earns more than the rest of us.\nNobody else is meant to know that.\n";

fn team(sandbox: &Sandbox) -> Remote {
    let remote = Remote::new(sandbox, "team");
    sandbox.add("Pump", "It runs at dawn.");
    sandbox
        .mnemo("connect --project ACME --wiki")
        .arg(&remote.path)
        .ok();
    remote
}

#[test]
fn skipped_notes_are_named_with_the_way_to_bring_them() {
    let sandbox = declared();
    sandbox.remember("daily/project_log-2026-03-14.md", "The walrus came.");
    sandbox.remember("personal/project_pay.md", PAY);
    sandbox.remember("latin.md", b"caf\xe9\n");
    sandbox.remember("todo.txt", "Buy fish.");
    sandbox.remember("project_a.md", "---\ntitle: Tide tables\n---\nTwice a day.");
    let mut transcript = Transcript::new(&sandbox);
    transcript.run(sandbox.mnemo("connect --subfolders=false"));
    let findings = || sandbox.json("doctor")["findings"].take();
    let first = findings();
    transcript.run(sandbox.mnemo("doctor"));
    assert_eq!(first.column("code"), ["left-behind"; 3]);

    transcript.run(
        sandbox.mnemo(
            first[0]["fix"]["command"]
                .text()
                .trim_start_matches("mnemo-cli "),
        ),
    );

    assert_eq!(findings().items().len(), 2);
    assert_eq!(
        sorted(&sandbox.export(), "title"),
        ["Log 2026-03-14", "Pay", "Tide tables"]
    );
    assert_snapshot!(transcript);
}

#[test]
fn underlined_headings_split_an_instruction_file() {
    let sandbox = declared();
    sandbox.write(
        "CLAUDE.md",
        "Guide\n=====\n\nRead on.\n\nTests\n-----\nRun them.\n\n- item\n---\n",
    );
    sandbox.mnemo("knowledge import-instructions").ok();
    assert_eq!(sorted(&sandbox.export(), "title"), ["Guide", "Tests"]);
    assert_eq!(
        sandbox.json("knowledge import-instructions")["counts"]["imported"],
        0
    );
}

#[test]
fn an_old_title_and_a_file_name_stay_at_home() {
    let sandbox = by_hand(declared());
    sandbox.remember("walrus_is_leaving.md", "We need one more keeper.");
    let remote = team(&sandbox);
    sandbox.add("Narwhal is leaving", "Hire a diver.");
    for command in [
        "edit ME-D1 --title Staffing",
        "move ME-D1 --to project",
        "edit narwhal-is-leaving --title Divers",
    ] {
        sandbox.mnemo(&format!("knowledge {command}")).ok();
    }
    sandbox.mnemo("sync").ok();
    assert!(
        remote.page("staffing.md").contains("keeper") && remote.page("divers.md").contains("diver")
    );
    remote.assert_lacks(&["walrus", "narwhal"]);
}

#[test]
fn what_was_kept_back_stays_so_under_any_name() {
    for flag in ["--personal", "--exclude"] {
        let sandbox = by_hand(declared());
        let remote = team(&sandbox);
        sandbox.remember("project_pay.md", PAY);
        sandbox
            .mnemo(&format!("connect {flag} project_pay.md"))
            .ok();
        sandbox
            .mnemo("knowledge import-local --path")
            .arg(&sandbox.archives()[0])
            .ok();
        sandbox.remember(
            "project_wages.md",
            format!("{PAY}One more line, written later on.\n"),
        );
        sandbox.mnemo("connect").ok();
        remote.assert_lacks(&["walrus"]);
    }
}

#[test]
fn marks_count_as_editors_write_them() {
    let sandbox = by_hand(declared());
    for (number, text) in [
        "Open. \\<private\\>walrus\\</private\\>",
        "Open. \\<private>walrus\\</private>",
        "Open. &lt;private&gt;walrus&lt;/private&gt;",
        "Open. &#x3C;private>walrus&#x3C;/private>",
        "Open. ＜private＞walrus＜／private＞",
        "# Me\n\n---\ntype: user\n---\nwalrus one",
        "---\nname: a\n---\n---\nmetadata:\n  type: user\n---\nwalrus two",
        "+++\ntype = \"user\"\n+++\nwalrus three",
    ]
    .iter()
    .enumerate()
    {
        sandbox.remember(&format!("project_{number}.md"), text);
    }
    let remote = team(&sandbox);
    remote.assert_lacks(&["walrus"]);
    assert!(remote.page("project_0.md").contains("Open."));
}

#[test]
fn a_restored_personal_note_is_personal_on_another_machine() {
    let sandbox = declared();
    sandbox.remember("project_pay.md", PAY);
    sandbox.mnemo("connect --personal project_pay.md").ok();
    sandbox
        .mnemo("knowledge add --scope desk --title Rent --body 'The walrus pays late.'")
        .ok();
    sandbox.mnemo("disconnect --restore").ok();
    let other = by_hand(sandbox.second_user("Bo"));
    fs::create_dir_all(other.memory_dir().parent().unwrap()).unwrap();
    fs::rename(sandbox.memory_dir(), other.memory_dir()).unwrap();
    team(&other).assert_lacks(&["walrus"]);
    assert_eq!(other.search("walrus").len(), 2);
}

#[test]
fn a_folder_that_two_checkouts_use_stays_personal_and_in_place() {
    let first = by_hand(Sandbox::new());
    let (one, other) = (first.second_checkout("가나"), first.second_checkout("다라"));
    let projects =
        json!({"projects": {one.checkout().as_str(): {}, other.checkout().as_str(): {}}});
    one.write_json(one.home().join(".claude.json"), &projects);
    other.remember("project_pay.md", PAY);
    let mut transcript = Transcript::new(&one);
    transcript.run(one.mnemo("connect --project ACME"));
    team(&one).assert_lacks(&["walrus"]);
    assert!(other.memory_dir().join("project_pay.md").exists());
    assert_snapshot!(transcript);
}

#[test]
fn a_key_alone_does_not_lead_to_its_team() {
    let sandbox = by_hand(declared());
    let remote = team(&sandbox);
    let stranger = sandbox.second_checkout("other");
    stranger.remember("project_pay.md", PAY);
    for command in ["connect", "knowledge import-local"] {
        let refusal = stranger.mnemo(command).words("--project ACME").exits(1);
        assert!(refusal.mentions(&format!("connect --wiki {}", remote.path)));
    }
    remote.assert_lacks(&["walrus"]);
    stranger
        .mnemo("connect --project ACME --wiki")
        .arg(&remote.path)
        .ok();
}

#[test]
fn a_joiners_dry_run_counts_what_the_team_has() {
    let sandbox = by_hand(with_memory());
    let joiner = by_hand(sandbox.second_user("Bo"));
    for file in ["project_release_window.md", "reference_ci_logs.md"] {
        joiner.remember(file, sandbox.read(sandbox.memory_dir().join(file)));
    }
    joiner.remember("project_tides.md", "Twice a day.");
    team(&sandbox);
    joiner.write(".mnemo.json", sandbox.read(".mnemo.json"));

    let plan = joiner.json("connect --dry-run");

    assert!(!joiner.data_dir().exists());
    assert_eq!(plan["publishes"], json!([]));
    let by_type = joiner.json("connect --dry-run --share project_tides.md");
    assert_eq!(by_type["publishes"], json!(["Tides"]));
    let (planned, done) = (
        &plan["import"]["counts"],
        &joiner.json("connect")["import"]["counts"],
    );
    assert_eq!(
        (&planned["alreadyImported"], &planned["planned"]),
        (&done["alreadyImported"], &done["imported"])
    );
}
