//! The cache of the paths that the history has had.

use mnemo_testkit::json;

use crate::*;

/// `src/pump.rs` was renamed, `src/valve.rs` is there, and `src/hose.rs` never was.
fn after_a_rename() -> (Sandbox, Notes) {
    let (repo, mut notes) = (Sandbox::new(), Notes::default());
    repo.write("src/pump.rs", "pump");
    repo.write("src/valve.rs", "valve");
    commit(&repo);
    repo.git(["mv", "src/pump.rs", "src/motor.rs"]);
    commit(&repo);
    notes.write(
        &repo,
        "Set in `src/pump.rs:12`, not in src/valve.rs or src/hose.rs.",
    );
    (repo, notes)
}

fn gone(repo: &Sandbox, notes: &mut Notes, within: Duration) -> Vec<String> {
    notes.check(repo, within);
    let flags = notes.0[0].1.flags();
    flags
        .iter()
        .map(|flag| flag.path().unwrap().to_owned())
        .collect()
}

/// The same repository, where `git` runs `script` and then fails.
#[cfg(unix)]
fn with_fake_git(repo: &Sandbox, script: &str) -> Sandbox {
    use std::os::unix::fs::PermissionsExt;

    let git = repo.write(
        repo.root().join("fake/git"),
        format!("#!/bin/sh\n{script}\nexit 1\n"),
    );
    std::fs::set_permissions(&git, PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!(
        "{}:{}",
        git.parent().unwrap(),
        repo.host().var("PATH").unwrap()
    );
    repo.clone().with_var("PATH", path)
}

#[test]
fn the_cache_follows_commits_branches_and_damage() {
    let (repo, mut notes) = after_a_rename();
    assert_eq!(gone(&repo, &mut notes, AMPLE), ["src/pump.rs"]);
    repo.git(["switch", "--quiet", "-c", "hose"]);
    repo.write("src/hose.rs", "hose");
    commit(&repo);
    repo.git(["rm", "--quiet", "src/hose.rs"]);
    repo.git(["pack-refs", "--all"]);
    assert_eq!(
        gone(&repo, &mut notes, AMPLE),
        ["src/pump.rs", "src/hose.rs"]
    );
    repo.git(["switch", "--quiet", "--force", "main"]);
    assert_eq!(gone(&repo, &mut notes, AMPLE), ["src/pump.rs"]);

    let lost_commit = json!({"version": 1, "head": "1".repeat(40), "walks": []});
    for damage in [
        "junk".to_owned(),
        format!("{lost_commit}\nsrc/hose.rs\t1\n"),
    ] {
        repo.write(repo.data_dir().join("past-paths"), damage);
        notes.0[0].1 = LastCheck::default();
        assert_eq!(gone(&repo, &mut notes, AMPLE), ["src/pump.rs"]);
    }
    repo.write("src/pump.rs", "back");
    assert_eq!(gone(&repo, &mut notes, AMPLE), [""; 0]);
}

#[test]
#[cfg(unix)]
fn a_check_without_time_runs_no_git_and_a_refresh_only_when_head_has_moved() {
    let (repo, mut notes) = after_a_rename();
    let log = repo.write(repo.root().join("git.log"), "");
    let watched = with_fake_git(&repo, &format!("echo \"$*\" >> '{log}'"));
    assert_eq!(gone(&watched, &mut notes, Duration::ZERO), [""; 0]);

    ask(&repo, |code| code.refresh_past_paths(AMPLE));
    assert_eq!(gone(&watched, &mut notes, Duration::ZERO), ["src/pump.rs"]);
    ask(&watched, |code| code.refresh_past_paths(AMPLE));
    assert_eq!(repo.read(&log), "");

    repo.write("src/new.rs", "new");
    commit(&repo);
    ask(&watched, |code| code.refresh_past_paths(AMPLE));
    assert!(repo.read(&log).contains("--name-status"));
}

#[test]
#[cfg(unix)]
fn a_git_that_hangs_is_given_up_on_and_the_next_check_goes_on() {
    let (repo, mut notes) = after_a_rename();
    // The newest commit, and the mark of the next. The outcome is the same whether or not that arrives in time.
    let script = r"printf '\001\000\nA\000src/motor.rs\000\001\000'; exec sleep 600";
    assert!(!notes.check(&with_fake_git(&repo, script), Duration::from_millis(500)));
    assert_eq!(notes.known_flags(), [""; 0]);
    assert_eq!(gone(&repo, &mut notes, AMPLE), ["src/pump.rs"]);
    assert!(
        repo.read(repo.data_dir().join("past-paths"))
            .contains("src/motor.rs\t1\n")
    );
}
