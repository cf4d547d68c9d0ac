//! Which checkouts have a branch's changes.

use std::time::{Duration, SystemTime};

use mnemo_code::Fate;
use mnemo_code::Presence::{No, Unknown, Yes};
use mnemo_entry::FileEvidence;

use super::*;

/// On the branch `redis`, after an unrelated commit and the move.
fn moved() -> (Sandbox, Evidence) {
    let sandbox = project();
    git(&sandbox, "tag start; switch -qc redis");
    change(&sandbox, "app/banner.py", "print(\"Welcome aboard\")\n");
    sandbox.write(STORE, store("redis"));
    let evidence = edit(&sandbox, OLD_NOTE, NEW_NOTE);
    assert_eq!(here(&sandbox, &evidence), Yes, "uncommitted");
    git(&sandbox, "stash -q");
    assert_eq!(here(&sandbox, &evidence), No, "stashed");
    git(&sandbox, "stash pop -q; commit -qam Move");
    (sandbox, evidence)
}

#[test]
fn changes_count_however_they_arrive_until_they_are_reverted() {
    let (sandbox, evidence) = moved();
    git(&sandbox, "switch -q main");
    change(&sandbox, "app/other.py", "print(\"Meanwhile\")\n");
    git(&sandbox, "tag before; cherry-pick redis~1");
    assert_eq!(
        [here(&sandbox, &evidence), landed(&sandbox, &evidence)],
        [No, No]
    );
    for way in [
        "merge -q --no-ff --no-edit redis",
        "merge -q --squash redis; commit -qm Squash",
        "switch -qc copy redis; rebase -q main; commit -q --amend -m New; switch -q main; merge -q copy",
        "cherry-pick redis",
    ] {
        git(&sandbox, &format!("reset -q --hard before; {way}"));
        let found = [here(&sandbox, &evidence), landed(&sandbox, &evidence)];
        assert_eq!(found, [Yes, Yes], "{way}");
    }
    git(&sandbox, "switch -qc release start");
    assert_eq!(
        [here(&sandbox, &evidence), landed(&sandbox, &evidence)],
        [No, Yes]
    );
    git(&sandbox, "cherry-pick redis");
    assert_eq!(here(&sandbox, &evidence), Yes, "backport");
    git(&sandbox, "switch -q main; revert --no-edit HEAD");
    assert_eq!(
        [here(&sandbox, &evidence), landed(&sandbox, &evidence)],
        [No, No]
    );
    change(&sandbox, STORE, &store("mysql"));
    assert_eq!(
        here(&sandbox, &evidence),
        No,
        "another change after the revert"
    );
    git(&sandbox, "reset -q --hard redis~1; branch -qD redis copy");
    let fates = ask(&sandbox, |it| it.fates(&[&evidence]));
    assert_eq!(fates, [Fate::Gone], "only its earlier commit was merged");
}

#[test]
fn later_edits_keep_a_change_and_a_rival_edit_is_not_it() {
    let (sandbox, evidence) = moved();
    let edited = store("redis").replace("\"redis\"", "env(\"STORE\", \"redis\")");
    change(&sandbox, STORE, &edited.replace('\n', "\r\n"));
    git(
        &sandbox,
        "mv src/session.py src/store.py; commit -qm Rename",
    );
    git(&sandbox, "switch -qc rival main");
    change(
        &sandbox,
        STORE,
        &store("mysql").replace("import", "# BACKEND could be redis\nimport"),
    );
    assert_eq!(here(&sandbox, &evidence), No);

    git(
        &sandbox,
        "switch -q main; merge -q --squash redis; commit -qm Squash",
    );
    assert_eq!(
        landed(&sandbox, &evidence),
        Yes,
        "edited and renamed on the branch"
    );
    git(
        &sandbox,
        "reset -q --hard start; cherry-pick redis~2; branch -qD redis",
    );
    change(&sandbox, STORE, &store("valkey"));
    assert_eq!(
        landed(&sandbox, &evidence),
        Yes,
        "rewritten after the merge"
    );
}

#[test]
fn added_and_deleted_code_is_followed_in_one_batch() {
    let sandbox = project();
    git(&sandbox, "branch old");
    change(
        &sandbox,
        "app/legacy.py",
        "def export_csv():\n    write_rows()\n",
    );
    git(&sandbox, "switch -qc work; rm -q app/legacy.py");
    let queue = "import celery\n\ndef enqueue_job(job):\n    celery.send_task(job)\n";
    sandbox.write("app/queue.py", queue);
    change(&sandbox, STORE, &(store("postgres") + "MAX_RETRIES = 5\n"));
    let all = [
        edit(&sandbox, "Reports use `export_csv`.", ""),
        edit(&sandbox, "", "Jobs go through `enqueue_job`."),
        edit(&sandbox, "", "MAX_RETRIES is 5."),
    ];
    let found = || ask(&sandbox, |it| it.in_checkout(&all.each_ref()));
    assert_eq!(found(), [Yes; 3]);
    git(&sandbox, "switch -q old");
    assert_eq!(found(), [No; 3], "a checkout from before the deleted file");
    git(
        &sandbox,
        "switch -qc other main; mv app/legacy.py app/csv.py",
    );
    change(
        &sandbox,
        "app/mail.py",
        "import celery\n\ndef send_mail():\n    pass\n",
    );
    assert_eq!(
        found(),
        [No; 3],
        "a rename, and a file with a line in common"
    );

    git(
        &sandbox,
        "switch -q main; merge -q --squash work; commit -qm Squash; tag squash",
    );
    git(&sandbox, "mv app/queue.py app/jobs.py");
    change(&sandbox, STORE, &(store("postgres") + "MAX_RETRIES = 8\n"));
    assert_eq!(found(), [Yes; 3]);
    git(&sandbox, "reset -q --hard squash; revert --no-edit HEAD");
    assert_eq!(found(), [No; 3]);
}

#[test]
fn a_stacked_branch_does_not_land_with_the_one_below_it() {
    let (sandbox, below) = moved();
    git(&sandbox, "switch -qc timeout");
    // File times are coarse, and this edit must be later than the switch.
    let file = sandbox.write(STORE, store("redis").replace("30", "90"));
    let file = std::fs::File::options().write(true).open(file).unwrap();
    file.set_modified(SystemTime::now() + Duration::from_secs(1))
        .unwrap();
    let uncommitted = edit(&sandbox, "Logins are brief.", "Logins last longer.");
    sandbox.write("app/main.py", "print(\"A stray edit\")\n");
    git(&sandbox, "commit -qm Timeout src");
    let cited = edit(
        &sandbox,
        "The timeout is 30 s.",
        "The Redis timeout is 90 s.",
    );
    let uncited = edit(&sandbox, "Logins are brief.", "Logins last longer.");
    git(&sandbox, "reset -q --hard");
    let all = [&below, &uncommitted, &cited, &uncited];
    git(
        &sandbox,
        "switch -q main; merge -q --squash redis; commit -qm Squash",
    );
    assert_eq!(ask(&sandbox, |it| it.on_default(&all)), [Yes, No, No, No]);
    git(&sandbox, "cherry-pick timeout");
    assert_eq!(ask(&sandbox, |it| it.on_default(&all)), [Yes; 4]);
}

#[test]
fn teammates_go_by_the_remote_in_whole_and_partial_clones() {
    let (origin, _) = moved();
    let evidence = edit(&origin, OLD_NOTE, NEW_NOTE);
    git(
        &origin,
        "switch -q main; config uploadpack.allowFilter true",
    );
    let fate = |sandbox| ask(sandbox, |it| it.fates(&[&evidence]))[0];
    let unaware = clone(&origin, "unaware", "--single-branch");
    assert_eq!(fate(&unaware), Fate::Unseen);

    let teammate = clone(&origin, "teammate", "--origin team");
    assert!(matches!(fate(&teammate), Fate::Open { last_active } if last_active >= evidence.at));
    git(&teammate, "merge -q team/redis");
    assert_eq!(
        [here(&teammate, &evidence), landed(&teammate, &evidence)],
        [Yes, No]
    );
    git(&origin, "tag kept redis; branch -qD redis");
    git(&teammate, "reset -q --hard team/main; fetch -q --prune");
    assert_eq!([fate(&teammate), fate(&origin)], [Fate::Gone; 2]);

    git(&origin, "merge -q --squash kept; commit -qm Squash");
    git(&teammate, "fetch -q");
    assert_eq!(
        [here(&teammate, &evidence), landed(&teammate, &evidence)],
        [No, Yes]
    );
    let sparse = clone(&origin, "sparse", "--depth 1 --sparse");
    assert!(!sparse.path(STORE).exists());
    assert_eq!(
        [here(&sparse, &evidence), landed(&sparse, &evidence)],
        [Yes, Yes]
    );
    let blobless = clone(&origin, "blobless", "--filter=blob:none --sparse");
    assert_eq!(here(&blobless, &evidence), Unknown, "it must not fetch");
}

#[test]
fn hooks_get_a_stamp_and_a_time_limit_and_bad_evidence_is_harmless() {
    let (sandbox, evidence) = moved();
    let without_git = sandbox.clone().with_var("PATH", "");
    let stamp = || ask(&without_git, |it| it.stamp(&[&evidence]));
    let mut stamps = vec![stamp()];
    assert_eq!(stamps, [stamp()]);
    sandbox.write(STORE, store("postgres"));
    stamps.push(stamp());
    git(&sandbox, "update-ref refs/remotes/origin/main HEAD");
    stamps.push(stamp());
    git(&sandbox, "switch -qc next");
    stamps.push(stamp());
    assert!(stamps.windows(2).all(|pair| pair[0] != pair[1]));
    assert_eq!(landed(&without_git, &evidence), Unknown);

    let host = sandbox.host();
    let checkout = Checkout::locate(&host);
    let late = Branches::new(&host, &checkout, Duration::ZERO);
    assert_eq!(late.in_checkout(&[&evidence]), [Unknown]);
    assert!(late.evidence_for(&MOVE, Rests::IfChanged).is_err());

    let outside = sandbox.write(sandbox.root().join("outside.py"), store("redis"));
    for path in ["../outside.py", outside.as_str(), ":(glob)**", ""] {
        let file = FileEvidence {
            path: path.to_owned(),
            ..evidence.files[0].clone()
        };
        let bad = Evidence {
            base: Some("--output=written".to_owned()),
            files: vec![file],
            ..evidence.clone()
        };
        assert_eq!(
            [here(&sandbox, &bad), landed(&sandbox, &bad)],
            [No, No],
            "{path}"
        );
    }
}

#[test]
fn an_older_checkout_lacks_a_branch_that_restores_its_lines() {
    let sandbox = project();
    git(&sandbox, "branch release; mv app/main.py app/run.py");
    change(&sandbox, STORE, &store("mysql"));
    git(&sandbox, "switch -qc work");
    change(&sandbox, STORE, &store("postgres"));
    let restored = edit(&sandbox, "Logins are quick.", "Logins are slow.");
    git(&sandbox, "mv app/run.py app/start.py");
    let renamed = edit(&sandbox, "Run app/run.py.", "Run app/start.py.");
    let found = || ask(&sandbox, |it| it.in_checkout(&[&restored, &renamed]));
    assert_eq!(found(), [Yes, Yes]);
    let tip = ask(&sandbox, |it| it.default_tip()).unwrap();
    let contains = || {
        ask(&sandbox, |it| {
            it.contains(&[&tip, "0123456789abcdef", "--all"])
        })
    };
    assert_eq!(contains(), [Yes, No, No]);
    git(&sandbox, "switch -qf release");
    assert_eq!(found(), [No, No]);
    assert_eq!(contains(), [No, No, No]);
}
