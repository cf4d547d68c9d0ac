//! `connect` with a git remote: what it shows, publishes and refuses.

use mnemo_testkit::{Json, Sandbox, Transcript, json};

use crate::chat::{Chat, start};
use crate::cli::{Cli, connected, with_memory};
use crate::team::{Remote, body, by_hand, record, sync, team, teammate, titles};

#[test]
fn one_shares_and_a_teammate_joins() {
    let ada = by_hand(with_memory());
    let remote = Remote::new(&ada, "team");
    let mut transcript = Transcript::new(&ada);
    let connect = ada.mnemo("connect --project ACME --wiki").arg(&remote.path);
    let before = ada.digest();
    transcript.run(connect.clone().arg("--dry-run"));
    ada.assert_unchanged(&before);
    transcript.run(connect);
    transcript.file(".mnemo.json");
    let bo = teammate(&ada, "Bo");
    record(
        &mut transcript,
        "Bo",
        &bo,
        &["connect --dry-run", "connect", "sync"],
    );
    insta::assert_snapshot!(transcript);

    assert!(bo.brief().contains("Run the tests first"));
    bo.add("Cache", "Warmed at six.");
    sync(&[&bo, &ada]);
    assert!(ada.brief().contains("Cache"));
    assert_eq!(
        remote.git("log -1 '--format=%an <%ae>, %cn: %s'"),
        r#"Bo Tester <bo@example.com>, Bo Tester: Add "Cache" (ACME-D4)"#
    );
}

#[test]
fn a_careful_person_shares_note_by_note() {
    let ada = by_hand(with_memory());
    let remote = Remote::new(&ada, "team");
    let connect = ada.mnemo("connect --project ACME --personal * --wiki");
    let connect = connect.arg(&remote.path);
    let plan = connect.clone().words("--dry-run --json").ok().json();
    assert_eq!(plan["publishes"], json!([]));
    connect.ok();
    assert_eq!(remote.everything(), "");

    ada.json("knowledge edit 'CI logs' --replace thirty ninety");
    ada.json("knowledge move 'CI logs' --to project");
    sync(&[&ada]);
    assert!(remote.everything().contains("ninety days"));
    remote.assert_lacks(&["thirty", "Release window", "tests first", " ME-D"]);
}

#[test]
fn an_embedded_wiki_is_published_as_it_is_now_and_as_the_dry_run_said() {
    let ada = by_hand(connected());
    let undone = ada.add("Hunch", "Undone words.");
    ada.json(&format!("knowledge undo {}", undone["receipt"].text()));
    ada.add("Salary", "Moved words.");
    ada.json("knowledge move Salary --to personal");
    ada.add("Gossip", "Deleted words.");
    ada.json("knowledge delete Gossip");
    ada.add("Cache", "Draft words.");
    ada.json("knowledge edit Cache --body 'Warmed at six.'");
    let mut transcript = Transcript::new(&ada);
    transcript.run(ada.mnemo("sync"));
    insta::assert_snapshot!(transcript);
    ada.write(ada.wiki_dir().join("by-hand.md"), "# By hand\n\nTyped.\n");

    let remote = Remote::new(&ada, "team");
    let connect = ada.mnemo("connect --wiki").arg(&remote.path);
    let before = ada.digest();
    let plan = connect.clone().words("--dry-run --json").ok().json();
    ada.assert_unchanged(&before);
    connect.ok();
    let bo = teammate(&ada, "Bo");
    bo.mnemo("connect").ok();
    let mut shown: Vec<_> = plan["publishes"].items().iter().map(Json::text).collect();
    shown.sort_unstable();
    assert_eq!(titles(&bo), shown);
    assert_eq!(body(&bo, "ACME-D7"), "Warmed at six.");
    remote.assert_lacks(&["Hunch", "Salary", "Gossip", " words."]);
}

#[test]
fn a_declaration_that_arrives_never_uploads_or_redirects() {
    let (_, ada, _) = team();
    let other = Remote::new(&ada, "other");
    let cy = by_hand(ada.second_user("Cy"));
    cy.mnemo("connect --project ACME").ok();
    cy.add("Cache", "Warmed at six.");
    let mut transcript = Transcript::new(&ada);
    for (who, user) in [("Ada shares ACME", &ada), ("Cy never did", &cy)] {
        let pulled = json!({"project": "ACME", "wiki": other.path});
        user.write_json(".mnemo.json", &pulled);
        record(&mut transcript, who, user, &["connect", "sync"]);
        user.hook(start()).ok();
    }
    assert_eq!(other.everything(), "");
    insta::assert_snapshot!(transcript);
}

#[test]
fn hooks_do_nothing_in_a_clone_until_it_is_connected() {
    let (_, ada, _) = team();
    let cy = teammate(&ada, "Cy").with_var("MNEMO_BACKGROUND_SYNC", "1");
    let before = cy.digest();
    assert_eq!(cy.context(start()), None);
    cy.assert_unchanged(&before);
}

#[test]
fn unsafe_urls_are_refused_from_the_flag_and_from_the_file() {
    let ada = by_hand(with_memory());
    let mut transcript = Transcript::new(&ada);
    let password = mnemo_testkit::secrets::password();
    let with_password = format!("https://ada:{password}@127.0.0.1:1/team.git");
    for url in ["-oProxyCommand=date", "ext::date", &with_password] {
        let before = ada.digest();
        let mut refused = (ada.mnemo("connect --project ACME --wiki").arg(url)).exits(1);
        ada.assert_unchanged(&before);
        refused.command = refused.command.replace(&password, "PASSWORD");
        transcript.record(&refused);

        let file = ada.write_json(".mnemo.json", &json!({"project": "ACME", "wiki": url}));
        let declared = ada.mnemo("connect").exits(1);
        assert!(!declared.mentions(&password) && !refused.mentions(&password));
        std::fs::remove_file(file).unwrap();
    }
    assert_eq!((ada.switch(), ada.archives().len()), (None, 0));
    insta::assert_snapshot!(transcript);
}

#[test]
fn an_unreachable_remote_stops_the_run_before_anything_changes() {
    let ada = by_hand(with_memory());
    let remote = Remote::new(&ada, "team");
    let connect = ada.mnemo("connect --project ACME --wiki").arg(&remote.path);
    let stopped = remote.offline(|| connect.clone().exits(1));
    assert!(stopped.mentions("does not appear to be a git repository"));
    assert_eq!((ada.switch(), ada.archives().len()), (None, 0));
    assert!(!ada.path(".mnemo.json").exists());
    connect.ok();
}

#[test]
fn an_import_archives_only_after_the_push_and_the_next_run_sends_the_rest() {
    let ada = by_hand(with_memory());
    let remote = Remote::new(&ada, "team");
    remote.git("config receive.hideRefs refs/heads");
    let connect = ada.mnemo("connect --project ACME --wiki").arg(&remote.path);
    let mut transcript = Transcript::new(&ada);
    transcript.run(connect);
    assert_eq!((ada.switch(), ada.archives().len()), (None, 0));
    remote.git("config --unset receive.hideRefs");
    record(
        &mut transcript,
        "pushes are taken again",
        &ada,
        &["connect"],
    );
    assert_eq!((ada.switch(), ada.archives().len()), (Some(false), 1));
    assert!(remote.everything().contains("thirty days"));
    insta::assert_snapshot!(transcript);
}

#[test]
fn one_file_imported_on_two_machines_is_one_entry() {
    let (remote, ada, _) = team();
    let cy = teammate(&ada, "Cy");
    let file = "reference_ci_logs.md";
    cy.remember(file, ada.read(ada.archives()[0].join(file)));
    cy.remember("project_cache.md", "# Cache\n\nWarmed at six.\n");
    cy.mnemo("connect --wiki").arg(&remote.path).ok();
    sync(&[&ada]);
    let all = ["CI logs", "Cache", "Release window", "Run the tests first"];
    assert_eq!([titles(&ada), titles(&cy)], [all, all]);
    assert_eq!(remote.git("rev-list --count main"), "2");
}

#[test]
fn a_personal_wiki_carries_the_desk_and_is_never_a_projects() {
    let (remote, ada, _) = team();
    let own = Remote::new(&ada, "own");
    let mut transcript = Transcript::new(&ada);
    let personal = |user: &Sandbox, remote: &Remote| {
        let connect = user.mnemo("connect --project ACME --personal-wiki");
        connect.arg(&remote.path)
    };
    transcript.run(personal(&ada, &remote));
    personal(&ada, &own).ok();
    transcript.run(ada.mnemo("connect --wiki").arg(&own.path));

    transcript.note("a machine that knows neither URL");
    let laptop = by_hand(ada.second_user("Laptop"));
    transcript.run(personal(&laptop, &remote));
    transcript.run(laptop.mnemo("connect --project ACME --wiki").arg(&own.path));
    personal(&laptop, &own).ok();
    assert!(body(&laptop, "'Night owl'").contains("Prefers terse answers."));
    laptop.json("knowledge add --type user --title Editor --body 'Uses ed.'");
    transcript.run(laptop.mnemo("sync"));
    sync(&[&ada]);
    assert_eq!(body(&ada, "Editor"), "Uses ed.");
    remote.assert_lacks(&["Night owl", "Uses ed."]);
    own.assert_lacks(&["thirty days"]);
    insta::assert_snapshot!(transcript);
}

#[test]
fn the_repository_of_the_code_is_no_wiki() {
    let ada = by_hand(with_memory());
    let code = Remote::new(&ada, "code");
    ada.git(["remote", "add", "origin", code.path.as_str()]);
    let mut transcript = Transcript::new(&ada);
    for flag in ["--wiki", "--personal-wiki"] {
        let connect = ada.mnemo("connect --project ACME");
        transcript.run(connect.args([flag, code.path.as_str()]));
    }
    assert_eq!(code.everything(), "");
    insta::assert_snapshot!(transcript);
}
