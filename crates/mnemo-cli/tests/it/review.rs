//! Proposals, on a git remote and on a server.

use mnemo_testkit::{Json, Sandbox, Transcript, json};

use crate::cli::{Cli, with_memory};
use crate::front_ends::{Browser, call_tool, form_fields};
use crate::news::said;
use crate::served::{Served, bearer, status};
use crate::team::{body, by_hand, record, replace, sync, team, teammate, titles};

pub fn require(review: &str, users: &[&Sandbox]) {
    for user in users {
        let mut declared = user.read_json(".mnemo.json");
        declared["review"] = review.into();
        user.write_json(".mnemo.json", &declared);
    }
}

pub fn briefs(user: &Sandbox, text: &str) -> bool {
    user.mnemo("brief").ok().mentions(text)
}

pub fn on_a_server() -> (Served, Sandbox, Sandbox, String) {
    let ada = by_hand(with_memory());
    let served = Served::new(&ada);
    served.log_in(&ada, "ada");
    ada.mnemo("connect --project ACME --wiki")
        .arg(served.proxy.url())
        .ok();
    let bo = teammate(&ada, "Bo");
    let token = served.log_in(&bo, "bo");
    bo.mnemo("connect").ok();
    (served, ada, bo, token)
}

#[test]
fn an_add_an_edit_and_a_delete_reach_the_team_only_once_approved() {
    let ((_remote, ada, bo), (_served, cy, dee, _)) = (team(), on_a_server());
    for (lead, author) in [(&ada, &bo), (&cy, &dee)] {
        require("agreements", &[lead, author]);
        let steps = [
            (
                "add --type feedback --title Rebase --body 'Rebase, never merge.'",
                "ACME-D4",
                "never merge",
                true,
            ),
            (
                "edit ACME-D4 --body 'Merge on Fridays.'",
                "ACME-D4",
                "on Fridays",
                true,
            ),
            ("delete ACME-D1", "ACME-D1", "red build", false),
        ];
        for (words, key, text, is_there) in steps {
            author.mnemo(&format!("knowledge {words}")).ok();
            assert_eq!(briefs(author, text), is_there, "{words}");
            author.mnemo("knowledge review").arg(key).exits(1);
            sync(&[author, lead]);
            assert_eq!(
                [briefs(author, text), briefs(lead, text)],
                [is_there, !is_there],
                "{words}"
            );
            assert_eq!(
                lead.export().to_string().contains(text),
                !is_there,
                "{words}"
            );
            lead.mnemo("knowledge review")
                .arg(key)
                .var("CLAUDECODE", "1")
                .exits(1);
            lead.mnemo("knowledge review").arg(key).ok();
            sync(&[lead, author]);
            assert!(said(author).contains("approved your proposal"), "{words}");
            assert_eq!(said(author), "", "{words}");
            assert_eq!(
                [briefs(author, text), briefs(lead, text)],
                [is_there; 2],
                "{words}"
            );
        }
        assert_eq!(
            lead.json("knowledge list --author bo")["entries"].column("key"),
            ["ACME-D4"]
        );
        assert_eq!(author.json("knowledge review")["proposals"], json!([]));
        author.add("A fact", "Needs no approval.");
        sync(&[author, lead]);
        assert_eq!(lead.search("approval"), ["ACME-D5"]);
    }
}

#[test]
fn a_rejection_reaches_its_author_once_with_its_reason() {
    let (remote, ada, bo) = team();
    require("all", &[&ada, &bo]);
    let mut transcript = Transcript::new(&ada);
    record(
        &mut transcript,
        "Bo",
        &bo,
        &[
            "knowledge add --type feedback --title 'Force-push main' --body Always.",
            "knowledge edit ACME-D3 --replace thirty two",
        ],
    );
    sync(&[&bo, &ada]);
    assert!(!remote.page("Working-agreements.md").contains("Always"));
    transcript.note(&said(&ada));
    record(
        &mut transcript,
        "Ada",
        &ada,
        &[
            "knowledge review",
            "knowledge review ACME-D4 --reject ''",
            "knowledge review ACME-D4 ACME-D3 --reject 'It loses work.'",
        ],
    );
    sync(&[&ada, &bo]);
    transcript.note(&said(&bo));
    assert_eq!([said(&ada), said(&bo)], ["", ""]);
    assert!(!briefs(&bo, "Force-push") && body(&bo, "ACME-D3").contains("thirty"));
    assert_eq!(bo.json("knowledge list --author bo")["entries"], json!([]));
    record(
        &mut transcript,
        "Bo",
        &bo,
        &[
            "knowledge review",
            "knowledge review ACME-D4 ACME-D3 --reject ''",
            "knowledge review",
        ],
    );
    insta::assert_snapshot!(transcript);
}

#[test]
fn a_shared_note_that_is_withdrawn_is_personal_again() {
    let (_remote, ada, bo) = team();
    require("agreements", &[&ada, &bo]);
    bo.mnemo("knowledge add --type feedback --scope desk --title Mine --body 'My way.'")
        .ok();
    bo.mnemo("knowledge move Mine --to project").ok();
    sync(&[&bo, &ada]);
    ada.mnemo("knowledge review Mine --reject No.").ok();
    sync(&[&ada, &bo]);
    bo.mnemo("knowledge review Mine --reject ''").ok();
    sync(&[&bo, &ada]);
    assert_eq!(bo.json("knowledge show Mine")["space"], "personal");
    assert!(briefs(&bo, "My way") && !briefs(&ada, "My way"));
}

#[test]
fn a_hand_edit_an_undo_and_an_agent_get_no_further_than_a_proposal() {
    let (_remote, ada, bo) = team();
    require("agreements", &[&ada, &bo]);
    let file = bo.json("knowledge show ACME-D1")["path"].text().to_owned();
    replace(&bo, file, "red build", "green build");
    sync(&[&bo, &ada]);
    assert!(briefs(&bo, "green build") && briefs(&ada, "red build"));

    call_tool(
        &ada,
        "memory_edit",
        json!({"key": "ACME-D1", "old_text": "red build", "new_text": "green build"}),
    );
    let cy = teammate(&ada, "Cy");
    sync(&[&ada]);
    cy.mnemo("connect").ok();
    assert!(briefs(&cy, "red build"));
    assert!(
        cy.mnemo("knowledge review ACME-D1")
            .exits(2)
            .mentions("by Bo Tester")
    );

    let edited = ada.json("knowledge receipts --limit 1")["receipts"][0]["receipt"]
        .text()
        .to_owned();
    ada.mnemo("knowledge undo").arg(edited).ok();
    assert!(briefs(&ada, "red build"));
    let browser = Browser::open(&ada);
    let page = browser.get("review");
    browser.post(
        &format!(
            "entries/{}/review",
            ada.json("knowledge show ACME-D1")["id"].text()
        ),
        &form_fields(&page)[..2],
    );
    sync(&[&ada, &cy]);
    assert!(briefs(&cy, "green build") && said(&cy).contains("Bo Tester changed"));
}

#[test]
fn an_approval_takes_only_what_was_named_and_shown() {
    let ((_remote, ada, bo), (_served, cy, dee, _)) = (team(), on_a_server());
    for (lead, author) in [(&ada, &bo), (&cy, &dee)] {
        require("all", &[lead, author]);
        author
            .mnemo("knowledge edit ACME-D3 --replace thirty two")
            .ok();
        sync(&[author, lead]);
        lead.mnemo("knowledge review").ok();
        author
            .mnemo("knowledge edit ACME-D3 --replace two ninety")
            .ok();
        sync(&[author, lead]);
        lead.mnemo("knowledge review --all").ok();
        let refused = lead.mnemo("knowledge review ACME-D3").output();
        assert!(refused.mentions("has changed since it was shown"));
        assert!(body(lead, "ACME-D3").contains("thirty"));
        lead.mnemo("knowledge review").ok();
        lead.mnemo("knowledge review ACME-D3").ok();
        assert!(body(lead, "ACME-D3").contains("ninety"));
    }
}

#[test]
fn an_author_hears_of_a_clash_a_removal_and_a_supersede() {
    let (_remote, ada, bo) = team();
    require("all", &[&ada, &bo]);
    ada.mnemo("knowledge edit ACME-D3 --replace thirty ten")
        .ok();
    ada.mnemo("knowledge add --title Builds --body Any. --supersedes ACME-D1")
        .ok();
    bo.mnemo("knowledge edit ACME-D3 --replace thirty two").ok();
    bo.mnemo("knowledge edit ACME-D1 --replace 'red build' 'green build'")
        .ok();
    sync(&[&ada, &bo]);
    let mut transcript = Transcript::new(&ada);
    record(&mut transcript, "Bo", &bo, &["knowledge review"]);
    bo.mnemo("knowledge review ACME-D3 --by ada").ok();
    sync(&[&bo, &ada]);
    transcript.note(&said(&bo));
    record(
        &mut transcript,
        "Ada",
        &ada,
        &["knowledge review ACME-D3 --by bo"],
    );
    let cy = teammate(&ada, "Cy");
    cy.mnemo("connect").ok();
    cy.mnemo("knowledge review Builds").ok();
    sync(&[&cy, &bo]);
    transcript.note(&said(&bo));
    record(
        &mut transcript,
        "Bo",
        &bo,
        &["knowledge review", "knowledge news --limit 2"],
    );
    insta::assert_snapshot!(transcript);
}

#[test]
fn a_wiki_in_git_keeps_the_setting_and_marks_what_went_around_it() {
    let (remote, ada, bo) = team();
    require("all", &[&ada]);
    // Bo's checkout lacks the setting, and he has not heard of it when he writes.
    bo.add("Early", "Written before.");
    sync(&[&ada, &bo]);
    bo.add("Late", "Written after.");
    sync(&[&bo, &ada]);
    assert_eq!(ada.search("written"), [""; 0]);

    remote.commit(|person| replace(person, "reference_ci_logs.md", "thirty", "ninety"));
    sync(&[&ada, &bo]);
    let is_marked = |user: &Sandbox| user.json("knowledge show ACME-D3")["unreviewed"] == true;
    assert!(is_marked(&bo) && briefs(&bo, "unreviewed"));
    ada.mnemo("knowledge review --all").ok();
    assert!(is_marked(&ada));
    ada.mnemo("knowledge review ACME-D3").ok();
    sync(&[&ada, &bo]);
    assert!(!is_marked(&bo) && !is_marked(&ada));

    ada.mnemo("knowledge review --set off").exits(1);
    bo.mnemo("knowledge review --set off")
        .var("CLAUDECODE", "1")
        .exits(1);
    require("off", &[&ada]);
    bo.mnemo("knowledge review --set off").ok();
    bo.add("Free", "Needs no approval.");
    sync(&[&bo, &ada]);
    assert_eq!(ada.search("approval").len(), 1);
}

#[test]
fn the_server_holds_an_account_to_review_whatever_its_client_says() {
    let (served, ada, bo, token) = on_a_server();
    require("agreements", &[&ada]);
    sync(&[&ada]);
    bo.mnemo("knowledge edit ACME-D1 --body 'Skip them.'").ok();
    sync(&[&bo]);
    bo.mnemo("knowledge review ACME-D1").ok();
    let lowered = served.server.ask(
        "POST /wikis/ACME/review",
        &bearer(&token),
        r#"{"review": "off"}"#,
    );
    assert!(lowered.contains("agreements"), "{lowered}");
    let rule =
        json!({"project": "ACME", "type": "feedback", "title": "By HTTP", "body": "Skip more."});
    assert!(
        served
            .server
            .ask("POST /knowledge/add", &bearer(&token), &rule.to_string())
            .contains(r#""proposed":true"#)
    );
    sync(&[&bo, &ada]);
    assert!(briefs(&bo, "Skip them") && !briefs(&ada, "Skip"));

    let agent = teammate(&ada, "Bot");
    let made = served.admin("add-user bot --role agent --owner ada");
    agent
        .mnemo("login")
        .arg(served.proxy.url())
        .stdin(made["token"].text())
        .ok();
    agent.mnemo("connect").ok();
    agent.mnemo("knowledge review ACME-D1 'By HTTP'").ok();
    assert!(
        agent
            .mnemo("sync")
            .output()
            .mentions("an agent answers no proposal")
    );
    sync(&[&ada]);
    assert!(!briefs(&ada, "Skip") && !titles(&ada).contains(&"By HTTP".to_owned()));
    assert_eq!(served.admin("access ACME --review off")["review"], "off");
}

#[test]
fn a_purge_leaves_the_text_nowhere_on_the_server_and_clients_follow() {
    let (served, ada, bo, token) = on_a_server();
    bo.add("Quokka Ledger", "Quokka Ledger is the code name.");
    bo.mnemo("knowledge edit ACME-D3 --body 'Once Quokka Ledger.'")
        .ok();
    sync(&[&bo]);
    bo.mnemo("knowledge edit ACME-D3 --body Mended.").ok();
    bo.add("Plans", "See [[quokka-ledger]].");
    sync(&[&bo, &ada]);
    assert_eq!(
        served.get(&token, "/knowledge/find?project=ACME&q=quokka")["hits"]
            .items()
            .len(),
        2
    );
    assert_eq!(
        status(&served.server.ask(
            "POST /wikis/ACME/purge",
            &bearer(&token),
            r#"{"text": "Quokka Ledger"}"#
        )),
        403
    );

    let mut transcript = Transcript::new(&ada);
    transcript.run(
        ada.mnemo("admin --data")
            .arg(&served.data)
            .words("purge ACME")
            .stdin("Quokka Ledger\n"),
    );
    sync(&[&bo, &ada, &bo]);
    assert_eq!(body(&bo, "ACME-D4"), "[purged] is the code name.");
    assert!(body(&ada, "ACME-D3").contains("Mended."));
    assert_eq!(body(&ada, "ACME-D5"), "See [[purged]].");
    assert_eq!(
        served.get(&token, "/knowledge/find?project=ACME&q=code+name")["hits"][0]["title"],
        "[purged]"
    );
    assert_eq!(
        ada.command("grep")
            .args(["-rli", "quokka", served.data.as_str()])
            .output()
            .stdout,
        ""
    );

    served.admin("add-user root --role super-admin");
    for words in ["remove-user root", "change-user root --role admin"] {
        transcript.run(ada.mnemo("admin --data").arg(&served.data).words(words));
    }
    insta::assert_snapshot!(transcript);
}

#[test]
fn a_purge_takes_a_name_in_any_spelling_and_leaves_other_words_whole() {
    let (served, ada, bo, _) = on_a_server();
    bo.add("Generic errors", "Wrap them.");
    bo.add("Eric", "Eric keeps [[generic-errors]] generic.");
    bo.add("Plans", "A generic plan of [[eric]].");
    bo.add("AskEric", "A bot.");
    let folder = bo.home().join("notes");
    bo.write(
        folder.join("project_quokka_ledger.md"),
        "---\nname: quokka-ledger\n---\nThe Quokka Ledger starts in May.",
    );
    bo.write(
        folder.join("project_dates.md"),
        "See [it](project_quokka_ledger.md).",
    );
    bo.write(
        folder.join("MEMORY.md"),
        "- [Start](project_quokka_ledger.md) — in May\n",
    );
    bo.mnemo("knowledge import-local --path").arg(&folder).ok();
    sync(&[&bo]);

    for text in ["Eric", "Quokka Ledger"] {
        let admin = ada.mnemo("admin --data").arg(&served.data);
        admin.words("purge ACME").stdin(text).ok();
    }
    sync(&[&ada]);
    assert_eq!(body(&ada, "generic-errors"), "Wrap them.");
    assert_eq!(
        body(&ada, "ACME-D5"),
        "[purged] keeps [[generic-errors]] generic."
    );
    assert_eq!(body(&ada, "Plans"), "A generic plan of [[purged]].");
    let left = ["-rliE", r"quokka|\beric|askeric", served.data.as_str()];
    assert_eq!(ada.command("grep").args(left).output().stdout, "");
}

#[test]
fn someones_personal_notes_sway_neither_the_order_nor_the_spelling_of_anothers_search() {
    let (served, _ada, _bo, token) = on_a_server();
    let other = served.account("cy");
    let add = |token: &str, title: &str, scope: &str| {
        let note = json!({"project": "ACME", "title": title, "body": "A note.", "scope": scope});
        assert_eq!(
            status(
                &served
                    .server
                    .ask("POST /knowledge/add", &bearer(token), &note.to_string())
            ),
            200
        );
    };
    ["Walrus", "Narwhal", "Narwhal tusk", "Kubernetes"]
        .iter()
        .for_each(|title| add(&token, title, "project"));
    let find = || {
        ["walrus+narwhal", "kubernetis"]
            .map(|words| served.get(&token, &format!("/knowledge/find?project=ACME&q={words}")))
    };
    let before = find();
    assert_eq!(
        [
            &before[0]["hits"][0]["title"],
            &before[1]["hits"][0]["title"]
        ],
        ["Walrus", "Kubernetes"]
    );
    (0..9).for_each(|number| add(&other, &format!("Walrus kubernetis {number}"), "desk"));
    assert_eq!(find(), before);
}
