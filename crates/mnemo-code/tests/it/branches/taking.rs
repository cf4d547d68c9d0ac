//! What a write rests on.

use mnemo_code::Fate;
use mnemo_code::Presence::{No, Yes};
use mnemo_testkit::secrets;

use super::*;

fn cites(sandbox: &Sandbox, after: &str, paths: &[&str]) -> bool {
    let paths = &Vec::from_iter(paths.iter().map(|path| (*path).to_owned()));
    let before = "";
    take(
        sandbox,
        WriteText {
            before,
            after,
            paths,
        },
        Rests::IfCited,
    )
    .is_some()
}

#[test]
fn a_new_note_rests_on_the_names_values_and_paths_that_it_cites() {
    let sandbox = project();
    git(&sandbox, "switch -qc work");
    change(&sandbox, STORE, &store("redis").replace("30", "90"));
    sandbox.write(
        "src/billing/tax.py",
        "import stripe\n# Ask Priya before a release.\ndef vat_rate(tests):\n    \
         review(\"friday\")\n    return tests * 2\n",
    );
    for note in [
        NEW_NOTE,
        "Redis holds them now.",
        "We left Postgres.",
        "The timeout is 90s.",
        "Tune TIMEOUT_SECONDS with care.",
        "Call vat_rate for every invoice.",
        "Payments go through Stripe.",
        "See tax.py:3.",
        "Invoices are made in `src/billing/`.",
    ] {
        assert!(cites(&sandbox, note, &[]), "{note}");
    }
    for note in [
        "We deploy on Friday, after a review.",
        "Ask Priya about a release.",
        "Run the tests 2 times; they take 90 minutes.",
        "A session with the customer is planned.",
        "All code is in src/ and app/main.py.",
    ] {
        assert!(!cites(&sandbox, note, &[]), "{note}");
    }
    assert!(cites(&sandbox, "Round half up.", &["src/billing/**"]));
    assert!(!cites(&sandbox, "Use type hints.", &["src/**", "**/*.py"]));
}

#[test]
fn the_default_branch_holds_back_only_what_cites_its_unshared_work() {
    let origin = project();
    git(&origin, "branch -m stable");
    let sandbox = clone(&origin, "clone", "--origin team");
    let correction = WriteText {
        before: "Ask Sam about src/session.py.",
        after: "Ask Kim about src/session.py.",
        paths: &[],
    };
    assert_eq!(take(&sandbox, MOVE, Rests::Always), None);
    sandbox.write("scratch.txt", "a stray file\n");
    for checkout in [&origin, &sandbox] {
        checkout.write(STORE, store("redis"));
        assert_eq!(take(checkout, correction, Rests::IfChanged), None);
        assert_eq!(edit(checkout, OLD_NOTE, NEW_NOTE).branch, "stable");
        commit(checkout);
    }
    assert_eq!(take(&origin, MOVE, Rests::IfChanged), None, "no remote");
    git(&sandbox, "remote set-head team --delete");
    assert_eq!(take(&sandbox, correction, Rests::IfChanged), None);
    let unpushed = edit(&sandbox, OLD_NOTE, NEW_NOTE);
    assert_eq!(
        [here(&sandbox, &unpushed), landed(&sandbox, &unpushed)],
        [Yes, No]
    );

    git(&origin, "switch -qc a-feature");
    change(&origin, "app/new.py", "print(\"A feature\")\n");
    let uncited = take(&origin, correction, Rests::IfChanged).unwrap();
    assert_eq!(
        [here(&origin, &uncited), landed(&origin, &uncited)],
        [Yes, No]
    );
    git(&origin, "switch -q stable");
    let single = clone(&origin, "single", "--depth 1 --branch a-feature");
    assert_eq!(landed(&single, &uncited), Presence::Unknown);
}

#[test]
fn a_clone_of_one_feature_branch_does_not_take_it_for_the_default() {
    let origin = project();
    git(&origin, "switch -qc redis");
    change(&origin, STORE, &store("redis"));
    let evidence = edit(&origin, OLD_NOTE, NEW_NOTE);
    git(&origin, "switch -q main");

    // These are the ways of CI services, which set no remote `HEAD`.
    let job = origin.second_checkout("job");
    let url = format!("file://{}", origin.checkout());
    job.git(["remote", "add", "origin", &url]);
    for step in [
        "fetch -q --depth 1 origin redis; checkout -q --detach FETCH_HEAD",
        "checkout -qB redis origin/redis",
        "switch -qc fix",
        "switch -qc main",
    ] {
        git(&job, step);
        let found = [here(&job, &evidence), landed(&job, &evidence)];
        assert_eq!(found, [Yes, Presence::Unknown], "{step}");
    }

    let single = clone(&origin, "single", "--single-branch --branch redis");
    let pushed = edit(&single, OLD_NOTE, NEW_NOTE);
    assert_eq!([here(&single, &pushed), here(&origin, &pushed)], [Yes, No]);

    let blind = edit(&job, OLD_NOTE, NEW_NOTE);
    assert_eq!([here(&job, &blind), landed(&origin, &blind)], [Yes, No]);
    let shared = edit(&job, "", "`TIMEOUT_SECONDS` is for the store.");
    assert_eq!(landed(&origin, &shared), Yes);
    git(&origin, "merge -q --squash redis; commit -qm Squash");
    assert_eq!(landed(&origin, &blind), Yes);
}

#[test]
fn worktrees_and_detached_and_unborn_heads_have_changes_of_their_own() {
    let sandbox = project();
    let worktree = sandbox.worktree("redis");
    worktree.write(STORE, store("redis"));
    git(&worktree, "add .");
    let staged = edit(&worktree, OLD_NOTE, NEW_NOTE);
    assert_eq!(staged.branch, "redis");
    assert_eq!(
        [here(&worktree, &staged), here(&sandbox, &staged)],
        [Yes, No]
    );
    git(&worktree, "switch -q --detach; commit -qm Move");
    let detached = edit(&worktree, OLD_NOTE, NEW_NOTE);
    assert!(detached.branch.starts_with("detached-"));
    let fate = || ask(&sandbox, |it| it.fates(&[&detached]))[0];
    assert!(matches!(fate(), Fate::Open { .. }));
    let shallow = clone(&worktree, "shallow", "--depth 1 --no-single-branch");
    let evidence = edit(&shallow, OLD_NOTE, NEW_NOTE);
    assert_eq!(
        [here(&worktree, &evidence), here(&sandbox, &evidence)],
        [Yes, No]
    );

    git(&worktree, "switch -q --detach main");
    assert_eq!(fate(), Fate::Gone);

    let unborn = sandbox.second_checkout("unborn");
    unborn.write(STORE, store("redis"));
    let first = edit(&unborn, "", NEW_NOTE);
    assert_eq!(here(&unborn, &first), Yes);
    commit(&unborn);
    assert_eq!(landed(&unborn, &first), Yes);
    let plain = sandbox.plain_folder("plain");
    assert_eq!(take(&plain, MOVE, Rests::Always), None);
    assert_eq!([here(&plain, &first), landed(&plain, &first)], [No, No]);
}

#[test]
fn a_note_that_is_written_before_the_code_waits_for_it() {
    let sandbox = project();
    git(&sandbox, "switch -qc redis");
    let correction = WriteText {
        before: "Sessions live in Oracle.",
        after: OLD_NOTE,
        paths: &[],
    };
    assert_eq!(take(&sandbox, correction, Rests::IfChanged), None);
    let early = edit(&sandbox, OLD_NOTE, NEW_NOTE);
    let stated = take(&sandbox, correction, Rests::Always).unwrap();
    let all = [&early, &stated];
    assert_eq!(ask(&sandbox, |it| it.in_checkout(&all)), [Yes, Yes]);
    assert_eq!(ask(&sandbox, |it| it.on_default(&all)), [No, No]);
    let renewed = |old| ask(&sandbox, |it| it.renewed(old, &MOVE));
    assert_eq!(renewed(&early), None);

    change(&sandbox, STORE, &store("redis"));
    let caught_up = renewed(&stated).unwrap();
    assert_eq!(renewed(&caught_up), None);
    git(
        &sandbox,
        "switch -q main; merge -q --squash redis; commit -qm Squash",
    );
    assert_eq!(
        ask(&sandbox, |it| it.on_default(&[&early, &caught_up])),
        [Yes, Yes]
    );
}

#[test]
fn evidence_is_small_and_gives_nothing_away() {
    let sandbox = project();
    git(&sandbox, "switch -qc work");
    let line = format!("GITHUB_TOKEN = \"{}\"\n", secrets::github_token());
    change(&sandbox, STORE, &(store("postgres") + &line));
    assert_eq!(edit(&sandbox, "", "Set GITHUB_TOKEN first.").files, []);

    let mut note = String::new();
    for number in 0..8 {
        let lines = (0..20).map(|line| format!("widget_{number}_{line} = build()\n"));
        let path = format!("{}file{number}.py", "a_long_folder_name/".repeat(8));
        sandbox.write(path, String::from_iter(lines));
        note += &format!("See widget_{number}_1, widget_{number}_2 and widget_{number}_3. ");
    }
    let evidence = edit(&sandbox, "", &note);
    let json = serde_json::to_string(&evidence).unwrap();
    assert!(json.len() <= 1000 && !json.contains("widget"), "{json}");
    assert!(mnemo_screen::find_secrets(&json).is_empty());
    assert_eq!(serde_json::from_str::<Evidence>(&json).unwrap(), evidence);
    assert_eq!(here(&sandbox, &evidence), Yes);
}
