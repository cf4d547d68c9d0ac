//! `knowledge purge` on each kind of wiki, and the old copies that could bring the text back.

use mnemo_testkit::{Json, Run, Sandbox, Transcript, json};

use crate::cli::{Cli, with_memory};
use crate::front_ends::tool_result;
use crate::served::Served;
use crate::team::{Remote, body, by_hand, replace, sync, team, teammate, titles};

const TEXT: &str = "Dates are fixed.\nAsk Quokka Ledger about them.\nMay comes first.\n\nThe end.";
const PURGED: &str = "Dates are fixed.\nAsk [purged] about them.\nMay comes first.\n\nThe end.";

fn purge(user: &Sandbox, flags: &str) -> Run {
    let command = user.mnemo(&format!("knowledge purge {flags}"));
    command.stdin("quokka ledger\n")
}

/// The files of the data folder that have the text, in any case, but for those that were set aside.
#[track_caller]
fn copies(user: &Sandbox) -> String {
    let grep = user
        .command("grep")
        .words("-rli --exclude-dir=set-aside quokka");
    let mut found = grep.arg(user.data_dir()).output().stdout;
    let remotes = ["ACME", "_desk"].map(|name| user.data_dir().join("remotes").join(name));
    for mirror in remotes
        .iter()
        .flat_map(|it| it.read_dir_utf8())
        .flatten()
        .map(|it| it.unwrap().into_path())
    {
        if mirror.extension() == Some("git") {
            let git = user.command("git").args(["-C", mirror.as_str()]);
            let objects = git
                .words("cat-file --batch-all-objects --batch")
                .to_command()
                .output();
            if String::from_utf8_lossy(&objects.unwrap().stdout)
                .to_lowercase()
                .contains("quokka")
            {
                found += mirror.as_str();
            }
        }
    }
    found
}

#[test]
fn a_git_wiki_is_rewritten_only_when_asked_and_a_teammate_follows() {
    let (remote, ada, bo) = team();
    ada.add("Plans", TEXT);
    ada.add(
        "A title that a commit message cuts short: Quokka Ledger",
        "See [[plans]].",
    );
    ada.add("Old", "QUOKKA\nLEDGER was here.");
    sync(&[&ada, &bo]);
    let mended = ada.json("knowledge edit Old --body Mended.");
    sync(&[&ada]);
    remote.commit(|web| {
        web.write("Quokka-Ledger.md", "A person wrote of the Quokka Ledger.");
        web.write("Handbook.md", "Badges for Quokka Ledger.");
        web.write("notes.txt", "quokka ledger");
        replace(web, "plans.md", "The end.", "The very end.");
    });
    sync(&[&ada, &bo]);
    bo.mnemo("brief").ok();
    bo.json("knowledge edit Plans --replace 'about them' 'about that'");
    bo.json("knowledge add --scope desk --title Mine --body 'I like Quokka Ledger.'");
    let commits = |remote: &Remote| remote.git("rev-list main");
    let before = commits(&remote);

    let mut transcript = Transcript::new(&ada);
    transcript.run(purge(&ada, ""));
    assert_eq!(commits(&remote), before);
    transcript.run(purge(&ada, "--apply"));
    transcript.run(purge(&ada, "--apply"));
    assert_eq!(commits(&remote).lines().count(), before.lines().count() + 1);
    assert_eq!(copies(&ada), "");
    transcript.note("Bo");
    transcript.run(bo.mnemo("sync"));
    let shown = regex::Regex::new(r"unpushed-\S+").unwrap();
    insta::assert_snapshot!(shown.replace_all(&transcript.to_string(), "unpushed-[name]"));

    sync(&[&ada, &bo]);
    remote.assert_lacks(&["quokka"]);
    assert!(remote.page("Memory.md").contains("Plans"));
    let merged = PURGED
        .replace("them", "that")
        .replace("The end", "The very end");
    assert_eq!(body(&ada, "Plans"), merged);
    let cy = teammate(&ada, "Cy");
    cy.mnemo("connect").ok();
    assert_eq!([titles(&ada), titles(&bo)], [titles(&cy), titles(&cy)]);
    assert_eq!(titles(&cy).len(), 8);
    for words in ["history Old --text", "receipts", "audit", "news"] {
        let said = bo.mnemo(&format!("knowledge {words}")).ok().stdout;
        assert!(!said.to_lowercase().contains("quokka"), "{said}");
    }
    // The index has a copy of the personal note.
    let outside = |line: &&str| !line.contains("/desk/") && !line.contains("/index/");
    assert_eq!(Vec::from_iter(copies(&bo).lines().filter(outside)), [""; 0]);
    assert_eq!(
        bo.files_holding(bo.wiki_dir(), "Quokka Ledger about that")
            .len(),
        1
    );

    bo.json(&format!("knowledge undo {}", mended["receipt"].text()));
    assert_eq!(body(&bo, "Old"), "[purged]\n[purged] was here.");
}

#[test]
fn a_personal_space_is_purged_in_git_and_on_a_second_machine() {
    let laptop = by_hand(with_memory());
    let (remote, desktop) = (
        Remote::new(&laptop, "own"),
        by_hand(laptop.second_user("Ada")),
    );
    for machine in [&laptop, &desktop] {
        let connect = machine.mnemo("connect --project ACME --personal-wiki");
        connect.arg(&remote.path).ok();
    }
    for title in ["Plans", "Quokka Ledger"] {
        let add = laptop.mnemo("add --scope desk --title").arg(title);
        add.stdin(if title == "Plans" { TEXT } else { "A client." })
            .ok();
    }
    sync(&[&laptop, &desktop]);
    assert_eq!(desktop.search("quokka").len(), 2);
    desktop.mnemo("brief").ok();
    desktop.json("edit Plans --replace May June");

    let mut transcript = Transcript::new(&laptop);
    transcript.run(purge(&laptop, "--space personal --apply"));
    insta::assert_snapshot!(transcript);
    sync(&[&desktop, &laptop, &desktop]);
    remote.assert_lacks(&["quokka"]);
    for machine in [&laptop, &desktop] {
        assert_eq!(body(machine, "Plans"), PURGED.replace("May", "June"));
        assert_eq!(copies(machine), "");
    }
    assert_eq!(laptop.files_holding(laptop.home(), "Quokka"), [""; 0]);
}

#[test]
fn the_first_sync_after_an_upgrade_follows_a_purge_that_the_older_client_passed_over() {
    let (_remote, ada, bo) = team();
    ada.add("Plans", TEXT);
    sync(&[&ada, &bo]);
    purge(&ada, "--apply").ok();
    // The older client has read the remote to its end, and says nothing of purges.
    let pairs = |user: &Sandbox| user.wiki_dir().join(".mnemo-wiki/sync-pairs.json");
    let mut ledger = bo.read_json(pairs(&bo));
    ledger["remoteCursor"] = ada.read_json(pairs(&ada))["remoteCursor"].clone();
    ledger
        .as_object_mut()
        .unwrap()
        .remove("knowsPurges")
        .unwrap();
    bo.write_json(pairs(&bo), &ledger);
    assert!(bo.mnemo("sync").ok().stderr.contains("purged a text"));
    assert_eq!(copies(&bo), "");
}

#[test]
fn a_server_is_purged_by_an_admin_and_a_teammate_keeps_no_copy() {
    let ada = by_hand(with_memory());
    let served = Served::new(&ada);
    served.log_in(&ada, "ada");
    let connect = ada.mnemo("connect --project ACME --wiki");
    connect.arg(served.proxy.url()).ok();
    let bo = teammate(&ada, "Bo");
    served.log_in(&bo, "bo");
    bo.mnemo("connect").ok();
    ada.add("Quokka Ledger", TEXT);
    sync(&[&ada, &bo]);
    assert_eq!(bo.search("quokka").len(), 1);
    bo.mnemo("brief").ok();

    assert!(purge(&ada, "--apply").output().stderr.contains("admin"));
    assert_eq!(body(&ada, "ACME-D4"), TEXT);
    let admin = ada.mnemo("admin --data").arg(&served.data);
    admin.words("change-user ada --role admin").ok();
    assert_eq!(purge(&ada, "--json").ok().json()["remote"]["revisions"], 1);
    purge(&ada, "--apply").ok();
    sync(&[&bo]);
    assert_eq!(body(&bo, "ACME-D4"), PURGED);
    assert_eq!([copies(&ada), copies(&bo)], ["", ""]);
}

#[test]
fn a_personal_space_on_a_server_is_purged_by_its_owner_and_no_index_keeps_a_copy() {
    let laptop = by_hand(with_memory());
    let (served, desktop) = (Served::new(&laptop), by_hand(laptop.second_user("Ada")));
    let token = served.log_in(&laptop, "ada");
    let login = desktop.mnemo("login").arg(served.proxy.url());
    login.stdin(&token).ok();
    for machine in [&laptop, &desktop] {
        let connect = machine.mnemo("connect --project ACME --wiki");
        let connect = connect.arg(served.proxy.url()).arg("--personal-wiki");
        connect.arg(served.proxy.url()).ok();
    }
    let add = laptop.mnemo("add --scope desk --title Plans");
    add.stdin(TEXT).ok();
    sync(&[&laptop, &desktop]);
    assert_eq!(desktop.search("quokka").len(), 1);
    let hits = |query| {
        served.get(&token, &format!("/knowledge/find?{query}"))["hits"]
            .items()
            .len()
    };
    assert_eq!([hits("project=ACME&q=quokka"), hits("q=quokka")], [1, 1]);

    let preview = purge(&laptop, "--space personal --json").ok().json();
    assert_eq!(preview["remote"]["revisions"], 1);
    assert_eq!(hits("q=quokka"), 1);
    purge(&laptop, "--space personal --apply").ok();
    let on_server = laptop.command("grep").words("-rli quokka");
    assert_eq!(on_server.arg(&served.data).output().stdout, "");
    assert_eq!(hits("project=ACME&q=dates+fixed"), 1);
    let audit = served.get(&token, "/audit?action=personal.purge");
    assert_eq!(audit[0]["detail"], "revisions: 1");
    sync(&[&desktop, &laptop]);
    for machine in [&laptop, &desktop] {
        assert_eq!(body(machine, "Plans"), PURGED);
        assert_eq!(copies(machine), "");
    }
}

/// A wiki on one machine in which ACME-D4 was imported from the file that this gives.
fn alone() -> (Sandbox, mnemo_testkit::Utf8PathBuf) {
    let ada = by_hand(with_memory());
    ada.mnemo("connect --project ACME").ok();
    let file = ada.write(ada.home().join("notes/project_plans.md"), TEXT);
    import(&ada);
    (ada, file)
}

fn import(user: &Sandbox) -> String {
    let import = user.mnemo("knowledge import-local --keep --path");
    import.arg(user.home().join("notes")).ok().stdout
}

#[test]
fn a_local_wiki_is_purged_for_good_and_an_archive_is_only_named() {
    let (ada, _) = alone();
    let archived = ada.write(ada.archives()[0].join("project_old.md"), TEXT);
    let mut transcript = Transcript::new(&ada);
    transcript.run(purge(&ada, "--apply"));
    let audit = ada.json("knowledge audit");
    assert_eq!(audit["entries"][0]["action"], "knowledge.purge");
    let undo = format!("knowledge undo {}", audit["entries"][0]["receipt"].text());
    transcript.run(ada.mnemo(&undo));
    transcript.run(ada.mnemo("knowledge purge").stdin("abc"));
    insta::assert_snapshot!(transcript);
    assert_eq!(
        (copies(&ada).as_str(), ada.read(archived).as_str()),
        ("", TEXT)
    );
}

#[test]
fn a_file_that_is_imported_again_brings_its_change_and_not_the_text() {
    let (ada, file) = alone();
    purge(&ada, "--apply").ok();
    import(&ada);
    assert_eq!(titles(&ada).len(), 4);
    for (old, new) in [
        ("May", "June"),
        ("about them", "about that"),
        ("Dates", "Days"),
    ] {
        replace(&ada, &file, old, new);
        assert!(import(&ada).contains("purged"));
        let expected = ada.read(&file).replace("Quokka Ledger", "[purged]");
        assert!(body(&ada, "Plans").starts_with(&expected));
        assert_eq!((copies(&ada).as_str(), titles(&ada).len()), ("", 4));
    }
    std::fs::rename(&file, file.with_file_name("project_renamed.md")).unwrap();
    import(&ada);
    assert_eq!(copies(&ada), "");
}

#[test]
fn an_editor_that_was_open_saves_its_change_and_not_the_text() {
    for title in ["Plans", "Quokka Ledger"] {
        let (_remote, ada, _) = team();
        let page = ada.add(title, TEXT)["path"].text().to_owned();
        let buffer = ada.read(&page);
        purge(&ada, "--apply").ok();
        ada.json("knowledge edit ACME-D4 --replace 'The end' Finis");
        ada.write(&page, buffer.replace("May", "June"));
        sync(&[&ada]);
        let expected = PURGED.replace("May", "June").replace("The end", "Finis");
        assert_eq!(body(&ada, "ACME-D4"), expected);
        assert_eq!((copies(&ada).as_str(), titles(&ada).len()), ("", 4));
    }
}

#[test]
fn a_chat_that_read_the_entry_earlier_cannot_write_the_text_back() {
    let (ada, _) = alone();
    let revision = |user: &Sandbox| user.json("knowledge show ACME-D4")["revision"].clone();
    let old = revision(&ada);
    purge(&ada, "--apply").ok();
    let text = TEXT.replace("May", "June");
    for (tool, arguments) in [
        (
            "memory_edit",
            json!({"entry": "ACME-D4", "body": text, "revision": old}),
        ),
        (
            "memory_write",
            json!({"title": "Again", "body": text, "type": "project"}),
        ),
    ] {
        let is_stale = arguments.get("revision").is_some();
        let result = tool_result(&ada, tool, arguments);
        assert_eq!(result["isError"], true, "{result}");
        assert!(
            is_stale || result.to_string().contains("was purged from"),
            "{result}"
        );
    }
    let edit = ada.mnemo("knowledge edit ACME-D4").stdin(&text);
    assert!(edit.output().stderr.contains("was purged from"));
    assert_eq!(copies(&ada), "");

    let edit = ada
        .mnemo("knowledge edit ACME-D4 --revision")
        .arg(revision(&ada).text());
    edit.stdin(PURGED.replace("[purged]", "the client")).ok();
    assert!(body(&ada, "ACME-D4").contains("Ask the client"));
}

#[test]
fn an_allowed_secret_and_a_shared_private_matter_go_with_their_digests() {
    let (remote, ada, bo) = team();
    let (password, address) = (["Zq8", "vT3xk", "Lm92w"].concat(), "dana.q@gmail.com");
    let text = format!("The staging password: {password}\nDana's private address is {address}");
    ada.add("Staging", "Soon.");
    let edit = ada.mnemo("knowledge edit Staging --allow-secret 1 --share");
    edit.stdin(text).ok();
    sync(&[&ada, &bo]);
    assert!(remote.page("staging.md").contains("allowedSecrets"));
    assert!(remote.page("staging.md").contains("allowedMatters"));
    for text in [&password, address] {
        ada.mnemo("knowledge purge --apply").stdin(text).ok();
    }
    assert!(!bo.mnemo("sync").ok().stderr.contains("not synced"));
    assert_eq!(body(&bo, "Staging").matches("[purged]").count(), 2);
    let gone = [&password, address, "allowedSecrets", "allowedMatters"];
    remote.assert_lacks(&gone);
    for text in gone {
        assert_eq!(bo.files_holding(bo.data_dir(), text), [""; 0]);
    }
}

#[test]
fn a_proposal_loses_the_text_and_can_still_be_approved() {
    let (remote, ada, bo) = team();
    ada.add("Plans", TEXT);
    sync(&[&ada, &bo]);
    for user in [&ada, &bo] {
        let mut declared = user.read_json(".mnemo.json");
        declared["review"] = "all".into();
        user.write_json(".mnemo.json", &declared);
    }
    bo.json("knowledge edit Plans --replace May June");
    purge(&ada, "--apply").ok();
    sync(&[&bo, &ada]);
    ada.json("knowledge review ACME-D4");
    sync(&[&ada, &bo]);
    assert_eq!(body(&bo, "Plans"), PURGED.replace("May", "June"));
    remote.assert_lacks(&["quokka"]);
    assert_eq!(copies(&bo), "");
}
