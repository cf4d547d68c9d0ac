//! `sync` between teammates: races, conflicts, outages, and people who edit the remote.

use mnemo_testkit::{Json, Transcript};

use crate::chat::Chat;
use crate::cli::Cli;
use crate::team::{body, record, replace, sync, team, teammate, titles};

#[test]
fn two_who_took_one_key_and_name_both_survive_with_links_and_receipts() {
    let (remote, ada, bo) = team();
    ada.add("Cache", "Warmed at six.");
    let own = bo.add("Cache", "Cleared on Fridays.");
    bo.add("Runbook", "First read [[cache]].");
    for (user, title) in [(&ada, "Small commits"), (&bo, "Squash merges")] {
        user.json(&format!(
            "knowledge add --type feedback --title '{title}' --body Always."
        ));
    }
    sync(&[&ada]);
    let mut transcript = Transcript::new(&ada);
    record(&mut transcript, "Bo", &bo, &["sync"]);
    insta::assert_snapshot!(transcript);
    sync(&[&ada]);

    assert_eq!(titles(&ada), titles(&bo));
    assert_eq!(body(&bo, "ACME-D4"), "Warmed at six.");
    assert!(remote.page("runbook.md").contains("[cache](cache-2)"));
    assert!(remote.page("cache-2.md").contains("Cleared on Fridays."));
    let agreements = remote.page("Working-agreements.md");
    assert!(agreements.contains("Small commits") && agreements.contains("Squash merges"));
    bo.json(&format!("knowledge undo {}", own["receipt"].text()));
    sync(&[&bo, &ada]);
    assert_eq!(body(&ada, "Cache"), "Warmed at six.");
    assert!(ada.search("Fridays").is_empty());
}

#[test]
fn edits_merge_or_are_both_kept_until_someone_picks() {
    let (remote, ada, bo) = team();
    ada.add("Deploy", "Build at nine.\n\nTest.\n\nShip at noon.");
    sync(&[&ada, &bo]);
    let mut transcript = Transcript::new(&ada);
    ada.json("knowledge edit Deploy --replace nine eight");
    bo.json("knowledge edit Deploy --replace noon one");
    sync(&[&ada]);
    record(
        &mut transcript,
        "Bo, after edits of two lines",
        &bo,
        &["sync"],
    );
    sync(&[&ada]);
    assert_eq!(
        body(&ada, "Deploy"),
        "Build at eight.\n\nTest.\n\nShip at one."
    );

    ada.json("knowledge edit Deploy --replace Test Lint");
    bo.json("knowledge edit Deploy --replace Test Review");
    sync(&[&ada]);
    record(
        &mut transcript,
        "Bo, after edits of one line",
        &bo,
        &["sync"],
    );
    assert!(bo.brief().contains("conflicts with another version"));
    assert!(remote.page("deploy.md").contains("**Conflict:**"));
    let pick = [
        "sync",
        "knowledge list --conflicts",
        "tidy",
        "knowledge show ACME-D4",
        "knowledge resolve ACME-D5",
        "sync",
    ];
    record(&mut transcript, "Ada", &ada, &pick);
    insta::assert_snapshot!(transcript);
    sync(&[&bo]);
    assert_eq!(
        body(&bo, "Deploy"),
        "Build at eight.\n\nReview.\n\nShip at one."
    );
    assert!(!remote.page("Memory.md").contains("Conflict"));
    remote.assert_lacks(&["<<<<<<<", ">>>>>>>"]);
}

#[test]
fn a_restore_keeps_both_versions_of_a_conflict_and_names_their_files() {
    let (_remote, ada, bo) = team();
    ada.add("Deploy", "Ship at noon.");
    sync(&[&ada, &bo]);
    ada.json("knowledge edit Deploy --replace noon one");
    bo.json("knowledge edit Deploy --replace noon two");
    sync(&[&ada, &bo, &ada]);
    let mut transcript = Transcript::new(&bo);
    transcript.record(&bo.mnemo("disconnect --restore").ok());
    insta::assert_snapshot!(transcript);
    for (file, text) in [("deploy.md", "at one."), ("deploy-conflict.md", "at two.")] {
        let written = std::fs::read_to_string(bo.memory_dir().join(file)).unwrap();
        assert!(written.contains(text), "{written}");
    }

    ada.json("knowledge resolve ACME-D4");
    let settled = ada.mnemo("disconnect --restore").ok().stdout;
    assert!(!settled.contains("versions of one entry"), "{settled}");
}

#[test]
fn edit_beats_delete_whoever_syncs_first() {
    let (_, ada, bo) = team();
    for (key, order) in [
        ("ACME-D2", [&ada, &bo, &ada]),
        ("ACME-D3", [&bo, &ada, &bo]),
    ] {
        ada.json(&format!("knowledge delete {key}"));
        bo.json(&format!("knowledge edit {key} --body 'Still true.'"));
        sync(&order);
        assert!(body(&ada, key).contains("Still true."));
        assert_eq!(body(&ada, key), body(&bo, key));
    }
}

#[test]
fn offline_work_goes_on_and_status_and_the_brief_say_what_waits() {
    let (remote, ada, bo) = team();
    let mut transcript = Transcript::new(&ada);
    let says = |transcript: &mut Transcript, words: &str| {
        let mut output = ada.mnemo(words).ok();
        let about = output
            .stdout
            .lines()
            .filter(|line| line.contains("project wiki"));
        output.stdout = about.map(|line| format!("{line}\n")).collect();
        transcript.record(&output);
    };
    remote.offline(|| {
        transcript.run(ada.mnemo("sync"));
        says(&mut transcript, "status");
        ada.add("Cache", "Warmed at six.");
        assert_eq!(ada.search("warmed"), ["ACME-D4"]);
        ada.mnemo("sync").exits(1);
        says(&mut transcript, "status");
        says(&mut transcript, "brief");
    });
    insta::assert_snapshot!(transcript);
    sync(&[&ada, &bo]);
    assert_eq!(bo.search("warmed"), ["ACME-D4"]);
    assert!(ada.mnemo("status").ok().mentions("nothing is unpushed"));
    assert!(!ada.brief().contains("unpushed"));
}

#[test]
fn what_people_write_on_the_host_is_kept_and_searchable() {
    let (remote, ada, bo) = team();
    let handbook = "Badges   are *at* the front desk.";
    remote.commit(|web| {
        web.write("Handbook.md", handbook);
        replace(web, "reference_ci_logs.md", "thirty", "ninety");
        replace(web, "Working-agreements.md", "How we work.", "Be punctual.");
    });
    ada.json("knowledge edit 'CI logs' --title 'Build logs'");
    sync(&[&ada, &bo]);
    assert!(body(&bo, "'Build logs'").contains("ninety days"));
    for word in ["badges", "punctual"] {
        let hits = bo.json(&format!("knowledge search {word}"));
        assert_eq!(hits["hits"].items().len(), 1, "{word}");
    }

    let mut transcript = Transcript::new(&ada);
    let change = ["knowledge edit Handbook --body 'Ask Bo.'", "sync"];
    record(&mut transcript, "Bo", &bo, &change);
    insta::assert_snapshot!(transcript);
    assert_eq!(remote.page("Handbook.md"), handbook);
}

#[test]
fn a_secret_typed_on_the_host_is_not_taken_in() {
    let (remote, ada, _) = team();
    let token = mnemo_testkit::secrets::github_token();
    remote.commit(|web| replace(web, "reference_ci_logs.md", "thirty days", &token));
    let mut transcript = Transcript::new(&ada);
    transcript.run(ada.mnemo("sync"));
    insta::assert_snapshot!(transcript);
    assert!(ada.files_holding(ada.wiki_dir(), &token).is_empty());
}

#[cfg(unix)]
#[test]
fn a_symlink_or_submodule_in_the_remote_is_ignored_with_a_warning() {
    let (remote, ada, _) = team();
    let before = titles(&ada);
    remote.commit(|web| {
        std::os::unix::fs::symlink("Home.md", web.path("link.md")).unwrap();
        web.git(["clone", "--quiet", remote.path.as_str(), "module"]);
    });
    let mut transcript = Transcript::new(&ada);
    transcript.run(ada.mnemo("sync"));
    insta::assert_snapshot!(transcript);
    assert_eq!(titles(&ada), before);
}

#[test]
fn inherited_git_variables_and_signing_do_not_derail_a_sync() {
    let (_, ada, bo) = team();
    ada.git(["config", "--global", "commit.gpgSign", "true"]);
    ada.git(["config", "--global", "push.gpgSign", "true"]);
    ada.git(["config", "--global", "gpg.program", "false"]);
    ada.add("Cache", "Warmed at six.");
    (ada.mnemo("sync").var("GIT_DIR", bo.path(".git")))
        .var("GIT_INDEX_FILE", bo.path(".git/index"))
        .var("GIT_WORK_TREE", bo.checkout())
        .ok();
    sync(&[&bo]);
    assert_eq!(bo.search("warmed"), ["ACME-D4"]);
    assert_eq!(bo.git(["rev-list", "--all"]), "");
}

#[test]
fn a_remote_that_was_wound_back_gets_everything_again() {
    let (remote, ada, bo) = team();
    let early = remote.git("rev-parse main");
    ada.add("Cache", "Warmed at six.");
    ada.json("knowledge edit 'CI logs' --replace thirty ninety");
    sync(&[&ada, &bo]);
    remote.git(&format!("update-ref refs/heads/main {early}"));
    remote.git("config receive.denyNonFastForwards true");
    sync(&[&bo, &ada]);
    let cy = teammate(&ada, "Cy");
    cy.mnemo("connect").ok();
    for user in [&ada, &bo, &cy] {
        assert_eq!(user.search("warmed ninety"), ["ACME-D3", "ACME-D4"]);
    }
}

#[test]
fn a_history_squashed_from_a_stale_copy_loses_no_edit() {
    let (remote, ada, bo) = team();
    bo.json("knowledge edit 'CI logs' --replace thirty ninety");
    sync(&[&bo]);
    let squashed = remote.git("commit-tree -m Squash main~^{tree}");
    remote.git(&format!("update-ref refs/heads/main {squashed}"));
    sync(&[&ada, &bo, &ada]);
    assert_eq!(ada.search("ninety"), ["ACME-D3"]);
}

#[test]
fn pushed_edits_are_undone_one_after_the_other() {
    let (_, ada, bo) = team();
    let before = body(&bo, "ACME-D3");
    let edits = ["thirty sixty", "sixty ninety"].map(|words| {
        let edit = ada.json(&format!("knowledge edit ACME-D3 --replace {words}"));
        sync(&[&ada]);
        edit
    });
    for edit in edits.iter().rev() {
        ada.json(&format!("knowledge undo {}", edit["receipt"].text()));
        sync(&[&ada, &bo]);
    }
    assert_eq!(body(&bo, "ACME-D3"), before);
}

#[test]
fn three_who_sync_at_once_lose_nothing() {
    let (_, ada, bo) = team();
    let cy = teammate(&ada, "Cy");
    cy.mnemo("connect").ok();
    std::thread::scope(|scope| {
        for (name, user) in [("Ada", &ada), ("Bo", &bo), ("Cy", &cy)] {
            scope.spawn(move || {
                for round in 0..4 {
                    user.add(&format!("{name} {round}"), &format!("By {name}, {round}."));
                    sync(&[user]);
                }
            });
        }
    });
    sync(&[&ada, &bo, &cy]);
    assert_eq!(titles(&ada).len(), 3 + 12);
    assert_eq!([titles(&bo), titles(&cy)], [titles(&ada), titles(&ada)]);
}
