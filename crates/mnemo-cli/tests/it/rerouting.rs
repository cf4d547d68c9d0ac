//! `--personal`, `--share` and `--exclude` also hold for what an earlier run has imported.

use insta::assert_snapshot;
use mnemo_testkit::{Json, Run, Sandbox, Transcript};

use crate::cli::{Cli, declared, sorted};
use crate::team::{Remote, body, by_hand, sync, teammate};

const PAY: &str = "Ask for a raise in March.";
const CACHE: &str = "The cache is warmed at six.";

fn with_notes() -> Sandbox {
    let ada = by_hand(declared());
    ada.remember("project_pay.md", PAY);
    ada.remember("project_cache.md", CACHE);
    ada
}

fn publish(user: &Sandbox, remote: &Remote, flags: &str) -> Run {
    let words = format!("connect {flags} --wiki");
    user.mnemo(&words).arg(&remote.path)
}

#[test]
fn a_file_is_kept_from_the_first_push_wherever_it_lies() {
    for flag in ["--personal", "--exclude"] {
        for first_run in ["connect", "import-local --keep"] {
            let ada = with_notes();
            ada.mnemo(first_run).ok();
            let (remote, flags) = (Remote::new(&ada, "team"), format!("{flag} project_pay.md"));
            let plan = publish(&ada, &remote, &format!("{flags} --dry-run --json"));
            assert_eq!(plan.ok().json()["publishes"].items().len(), 1);
            publish(&ada, &remote, &flags).ok();
            publish(&ada, &remote, &flags).ok();
            sync(&[&ada]);
            assert!(
                remote.everything().contains("warmed at six"),
                "{flag}, {first_run}"
            );
            remote.assert_lacks(&[PAY, "project_pay"]);
            assert!(body(&ada, "ME-D1").contains(PAY));
        }
    }
}

#[test]
fn a_later_subagents_file_is_kept_back_before_an_earlier_folder_is_pushed() {
    let ada = by_hand(declared());
    ada.write(".claude/agent-memory/builder/project_cache.md", CACHE);
    ada.write(".claude/agent-memory/coach/project_pay.md", PAY);
    ada.mnemo("connect").ok();
    let remote = Remote::new(&ada, "team");
    publish(&ada, &remote, "--personal coach/project_pay.md").ok();
    assert!(remote.everything().contains("warmed at six"));
    remote.assert_lacks(&[PAY]);
}

#[test]
fn a_glob_that_nearly_fits_an_archived_file_stops_the_first_push_for_good() {
    let ada = with_notes();
    ada.mnemo("connect").ok();
    let remote = Remote::new(&ada, "team");
    let stopped = publish(&ada, &remote, "--personal pay").exits(1);
    assert!(stopped.mentions("write '*pay*'"), "{stopped}");
    ada.mnemo("sync").ok();
    assert_eq!(remote.everything(), "");
}

#[test]
fn a_glob_brings_nothing_else_back_from_the_archive() {
    let ada = with_notes();
    ada.remember("project_gossip.md", "Left out at first.");
    ada.remember("hunch.md", "Undone later.");
    ada.remember("ports.md", "The API is on port 8080.");
    let first = ada.json("connect --exclude project_gossip.md");
    let hunch = first["import"]["entries"].only("file", "hunch.md");
    ada.json(&format!("undo {}", hunch["receipt"].text()));
    let second = ada.json("connect --share *");
    assert_eq!(second["import"]["entries"].column("file"), ["ports.md"]);
    assert_eq!(ada.json("list --space project")["entries"].items().len(), 3);
    ada.json(&format!("undo {}", second["import"]["receipt"].text()));
    assert_eq!(ada.json("list --personal")["entries"].items().len(), 1);
}

#[test]
fn notes_without_a_type_are_shared_after_the_archive() {
    let ada = by_hand(declared());
    ada.remember("ports.md", "The API is on port 8080.");
    ada.remember("cache.md", CACHE);
    ada.remember("cover.md", "Bo is on sick leave until May.");
    let remote = Remote::new(&ada, "team");
    let mut transcript = Transcript::new(&ada);
    for run in [
        ada.mnemo("connect"),
        publish(&ada, &remote, "--dry-run"),
        publish(&ada, &remote, "--share * --dry-run --list"),
        publish(&ada, &remote, "--share *"),
        ada.mnemo("connect --share prots.md"),
        ada.mnemo("sync"),
    ] {
        transcript.record(&run.on_terminal());
    }
    assert_snapshot!(transcript);
    assert!(remote.everything().contains("warmed at six"));
    remote.assert_lacks(&["sick leave"]);
}

#[test]
fn sharing_everything_leaves_what_was_kept_on_purpose() {
    for run in ["connect", "import-local --keep"] {
        let ada = with_notes();
        ada.remember("diary.md", "A slow week.");
        ada.remember("ports.md", "The API is on port 8080.");
        ada.json(&format!(
            "{run} --personal project_pay.md --personal diary.md"
        ));
        ada.json("move ACME-D1 --to personal");
        let shared = || sorted(&ada.json("list --space project")["entries"], "title");
        for glob in ["*", "*", "*.md", "?*"] {
            ada.json(&format!("{run} --share {glob}"));
            assert_eq!(shared(), ["Ports"], "{run} {glob}");
        }
        ada.json(&format!("{run} --share diary.md --share project_pay.md"));
        assert_eq!(shared().len(), 3, "{run}");
    }
}

#[test]
fn an_entry_is_kept_back_whatever_became_of_its_file() {
    let changes: [fn(&Sandbox); 3] = [
        |ada| std::fs::remove_dir_all(&ada.archives()[0]).unwrap(),
        |ada| _ = ada.write(ada.archives()[0].join("project_pay.md"), [0, 1, 0, 2]),
        |ada| {
            ada.mnemo("disconnect --restore").ok();
            ada.remember("project_pay.md", "Other words.");
        },
    ];
    for (number, change) in changes.iter().enumerate() {
        for flags in ["--personal", "--exclude", "--auto-memory on --personal"] {
            let ada = with_notes();
            ada.mnemo("connect").ok();
            change(&ada);
            let remote = Remote::new(&ada, "team");
            publish(&ada, &remote, &format!("{flags} project_pay.md")).ok();
            let pushed = remote.everything();
            let is_right = pushed.contains("warmed at six") && !pushed.contains("a raise");
            assert!(is_right, "change {number}, {flags}");
        }
    }
}

#[test]
fn a_wish_holds_in_later_runs_although_it_moved_nothing_or_had_no_remote() {
    let ada = with_notes();
    ada.remember("diary.md", "A slow week.");
    ada.remember("ports.md", "The API is on port 8080.");
    ada.mnemo("connect --exclude ports.md").ok();
    ada.mnemo("connect --personal diary.md --exclude project_pay.md")
        .ok();
    let remote = Remote::new(&ada, "team");
    publish(&ada, &remote, "--share *").ok();
    remote.assert_lacks(&[PAY, "slow week", "port 8080"]);
    ada.mnemo("connect --share ports.md").ok();
    assert!(remote.everything().contains("port 8080"));
}

#[test]
fn no_other_files_index_line_is_shared_and_none_is_kept_back_too_late() {
    let ada = with_notes();
    let index = "- [Pay](project_pay.md) — overdue\n- [Cache](project_cache.md) — warm\n\nDeploys go out at noon.";
    ada.remember("MEMORY.md", index);
    ada.mnemo("connect --personal project_pay.md").ok();
    let remote = Remote::new(&ada, "team");
    let late = publish(&ada, &remote, "--personal MEMORY.md").exits(1);
    assert!(late.mentions("undo that import"), "{late}");
    publish(&ada, &remote, "--share *").ok();
    assert!(remote.everything().contains("go out at noon"));
    remote.assert_lacks(&["overdue", "project_pay"]);
}

#[test]
fn a_teammates_file_of_the_same_name_stays() {
    let ada = with_notes();
    let remote = Remote::new(&ada, "team");
    publish(&ada, &remote, "").ok();
    let bo = teammate(&ada, "Bo");
    bo.mnemo("connect --personal project_pay.md --exclude project_cache.md")
        .ok();
    sync(&[&bo, &ada]);
    assert_eq!(ada.json("list --space project")["entries"].items().len(), 2);
}

#[test]
fn a_glob_for_new_files_leaves_the_earlier_ones_alone() {
    let ada = with_notes();
    ada.remember("diary.md", "A slow week.");
    ada.mnemo("connect").ok();
    let shared = || sorted(&ada.json("list --space project")["entries"], "title");
    let second = ada.second_checkout("second");
    second.mnemo("connect --project ACME --personal *").ok();
    ada.remember("project_late.md", "Written later.");
    ada.mnemo("connect --personal *").ok();
    ada.remember("ports.md", "The API is on port 8080.");
    ada.mnemo("connect --share *").ok();
    assert_eq!(shared(), ["Cache", "Pay", "Ports"]);
}
