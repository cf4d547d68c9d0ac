//! What must not be in the remote or its history, and how to get text out of it.

use mnemo_testkit::{Json, Transcript, secrets};

use crate::cli::{Cli, with_memory};
use crate::team::{Remote, body, by_hand, record, replace, sync, team, teammate, titles};

#[test]
fn nothing_personal_and_no_path_of_the_machine() {
    let ada = by_hand(with_memory());
    ada.remember("project_pay.md", "# Salary talk\n\nAsk in March.\n");
    let index = ada.read(ada.memory_dir().join("MEMORY.md"));
    let more = "  - Sleeps until ten\n- [Salary talk](project_pay.md) — A raise is due\n";
    ada.remember("MEMORY.md", index + more);
    let remote = Remote::new(&ada, "team");
    let connect = ada.mnemo("connect --project ACME --personal *pay* --json --wiki");
    let report = connect.arg(&remote.path).ok().json();
    let added = ada.json("knowledge add --type user --title Allergies --body Peanuts.");
    ada.add("Lunch", "Mind [[ME-D1]]. <private>Table nine</private>");
    sync(&[&ada]);

    let owl = report["import"]["entries"].only("file", "user_role.md");
    let id = ada.json("knowledge show 'Night owl'");
    remote.assert_lacks(&["Night owl", "terse", "compiler", "Sleeps", "Table nine"]);
    remote.assert_lacks(&["Salary", "in March", "raise", "Allergies", "Peanuts"]);
    let receipt = format!("\"{}\"", owl["receipt"].text());
    remote.assert_lacks(&[&receipt, added["receipt"].text(), id["id"].text()]);
    remote.assert_lacks(&[ada.root().file_name().unwrap(), ".claude", "widgets"]);
}

#[test]
fn what_left_before_its_first_push_never_leaves() {
    let (remote, ada, _) = team();
    remote.offline(|| {
        ada.add("Salary", "Moved words.");
        ada.add("Gossip", "Deleted words.");
        let undone = ada.add("Hunch", "Undone words.");
        let edit = ada.json("knowledge edit ACME-D2 --title Rant --body 'Edited words.'");
        ada.json("knowledge edit ACME-D3 --title Diary --body 'Late words.'");
        ada.mnemo("sync").exits(1);
        ada.json("knowledge move Salary Diary --to personal");
        ada.json("knowledge delete Gossip");
        for write in [undone, edit] {
            ada.json(&format!("knowledge undo {}", write["receipt"].text()));
        }
    });
    sync(&[&ada]);
    remote.assert_lacks(&["Salary", "Gossip", "Hunch", "Rant", "Diary", " words."]);
}

#[test]
fn a_hand_edited_page_is_screened_before_it_is_pushed() {
    let (remote, ada, bo) = team();
    let token = secrets::github_token();
    let page = |name: &str| ada.wiki_dir().join(name);
    let private = "ninety <private>Table nine</private>";
    replace(&ada, page("reference_ci_logs.md"), "thirty", private);
    replace(&ada, page("project_release_window.md"), "noon", &token);
    ada.write(
        page("me.md"),
        "---\ntype: user\n---\nAllergic to peanuts.\n",
    );
    let mut transcript = Transcript::new(&ada);
    transcript.run(ada.mnemo("sync"));
    insta::assert_snapshot!(transcript);
    sync(&[&bo]);
    assert!(body(&bo, "ACME-D3").contains("ninety"));
    remote.assert_lacks(&[&token, "Table nine", "peanuts"]);
}

#[test]
fn undo_delete_and_move_say_that_history_keeps_the_text() {
    let (_, ada, _) = team();
    let added = ada.add("Cache", "Warmed at six.");
    sync(&[&ada]);
    let mut transcript = Transcript::new(&ada);
    let commands = [
        &format!("knowledge undo {}", added["receipt"].text()),
        "knowledge delete ACME-D2",
        "knowledge move ACME-D3 --to personal",
        "knowledge delete ME-D1",
    ];
    record(&mut transcript, "Ada", &ada, &commands);
    insta::assert_snapshot!(transcript);
}

/// Someone replaces the history by hand. Bo has the text, and sleeps through all of it.
#[test]
fn purged_text_is_not_pushed_back() {
    let (remote, ada, bo) = team();
    ada.add("Gossip", "Zebra one.");
    ada.add("Rumour", "Zebra two.");
    ada.add("Cache", "Warmed at six. Zebra three.");
    let edit = ada.json("knowledge edit ACME-D3 --replace thirty Zebra");
    sync(&[&ada]);
    remote.commit(|web| _ = web.write("Handbook.md", "Badges. Zebra five."));
    sync(&[&ada, &bo]);
    bo.add("Unpushed", "Written meanwhile.");

    ada.json("knowledge delete Gossip");
    ada.json("knowledge move Rumour --to personal");
    ada.json("knowledge edit Cache --body 'Warmed at six.'");
    ada.json(&format!("knowledge undo {}", edit["receipt"].text()));
    remote.commit(|web| _ = web.write("Handbook.md", "Badges."));
    ada.add("Reminder", "Mind what you share.");
    sync(&[&ada]);
    ada.git(["clone", "--quiet", remote.path.as_str(), "purge"]);
    let git = |words: &str| ada.command("git").cwd("purge").words(words).ok();
    let start = git("commit-tree -m 'Start the history afresh' HEAD^{tree}").stdout;
    git(&format!("reset {start}"));
    git("push --force-with-lease");
    remote.git("gc --quiet --prune=now");
    remote.assert_lacks(&["Zebra"]);

    sync(&[&bo, &ada, &bo]);
    remote.assert_lacks(&["Zebra", "Gossip", "Rumour"]);
    let cy = teammate(&ada, "Cy");
    cy.mnemo("connect").ok();
    assert!(bo.search("zebra").is_empty());
    assert_eq!(body(&cy, "Unpushed"), "Written meanwhile.");
    assert_eq!([titles(&ada), titles(&bo)], [titles(&cy), titles(&cy)]);

    std::fs::remove_dir_all(bo.wiki_dir()).unwrap();
    std::fs::remove_dir_all(bo.data_dir().join("index")).unwrap();
    sync(&[&bo]);
    assert_eq!(titles(&bo), titles(&cy));
    assert_eq!(bo.files_holding(bo.data_dir(), "Zebra"), [""; 0]);
}
