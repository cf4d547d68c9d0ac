//! Files, names and values that the code has moved on from.

use crate::*;

const FLAGS: [&str; 4] = [
    "cites a file that is gone: src/pump.rs (renamed to src/motor.rs)",
    "cites a file that is gone: src/water/valve.rs",
    "cites a name that the code no longer has: drain_hose",
    "quotes MAX_RETRIES = 3, which is now 5",
];

/// The notes hold on `main`, and not on the branch that is checked out.
fn planted() -> (Sandbox, Notes) {
    let (repo, mut notes) = (Sandbox::new(), Notes::default());
    repo.write("src/pump.rs", "fn pump() {}\n");
    repo.write("src/water/valve.rs", "fn valve() {}\n");
    repo.write("src/lib.rs", "const MAX_RETRIES: u32 = 3;\nfn drain_hose() {}\n// Unlike never_there.\nfn fill_tank() {}\n");
    commit(&repo);
    for text in [
        "Set in `src/pump.rs`.",
        "See water/valve.rs for the pins.",
        "Call `drain_hose()` before frost.",
        "We run with `MAX_RETRIES = 3`.",
        "`fill_tank()` in src/lib.rs does it; `never_there()` and `MAX_LITRES = 9` are plans.",
    ] {
        notes.write(&repo, text);
    }
    repo.git(["switch", "--quiet", "-c", "rework"]);
    repo.git(["mv", "src/pump.rs", "src/motor.rs"]);
    repo.git(["rm", "--quiet", "src/water/valve.rs"]);
    repo.write(
        "src/lib.rs",
        "const MAX_RETRIES: u32 = 5;\nfn fill_tank() {}\n",
    );
    commit(&repo);
    (repo, notes)
}

#[test]
fn no_flag_comes_from_another_branch() {
    let (repo, mut notes) = planted();
    repo.write("src/new.rs", "fn spray_lawn() {}");
    commit(&repo);
    notes.write(&repo, "Call `spray_lawn()`.");
    assert_eq!(notes.flags(&repo), FLAGS);
    repo.git(["switch", "--quiet", "main"]);
    // A prompt has no time to check, and must not be told the other branch's value.
    notes.check(&repo, Duration::ZERO);
    assert!(!notes.known_flags().concat().contains("now 5"));
    assert_eq!(notes.flags(&repo), [""; 0]);
}

#[test]
fn a_confirmation_holds_until_the_code_changes_again() {
    let (repo, mut notes) = planted();
    assert_eq!(notes.flags(&repo), FLAGS);
    notes.0.iter_mut().for_each(|(_, last)| last.confirm());
    assert_eq!(notes.flags(&repo), [""; 0]);
    repo.write("src/lib.rs", "const MAX_RETRIES: u32 = 12;\n");
    let flags = notes.flags(&repo);
    assert_eq!(
        flags,
        [
            "quotes MAX_RETRIES = 3, which is now 12",
            "cites a name that the code no longer has: fill_tank"
        ]
    );
}

#[test]
fn values_and_names_are_checked_however_a_language_or_a_note_spells_them() {
    let cases = [
        (
            "a.go",
            "const MaxIdle int = 10",
            "const MaxIdle int = 20",
            "`MaxIdle = 10`",
        ),
        (
            "b.rs",
            "const GRACE_TIME: Duration = Duration::from_secs(10);",
            "const GRACE_TIME: Duration = Duration::from_secs(20);",
            "`GRACE_TIME = Duration::from_secs(10)`",
        ),
        ("c.py", "RATE_CAP = 5", "RATE_CAP = 6", "`RATE_CAP = 5`"),
        (
            "d.yml",
            "worker_count: 4",
            "worker_count: 16",
            "`worker_count: 4`",
        ),
        (
            "e.py",
            "def round_cents(): pass",
            "x = 1  # was round_cents",
            "Use `round_cents`.",
        ),
        (
            "f.py",
            "def purge_rows(): pass",
            "",
            "Call `purge_rows` to clear deleted rows.",
        ),
        (
            "g.py",
            "KEEP_DAYS = 10",
            "KEEP_DAYS = 20",
            "Files are removed after `KEEP_DAYS = 10` days.",
        ),
    ];
    let (repo, mut notes) = (Sandbox::new(), Notes::default());
    repo.write("tests/test_c.py", "RATE_CAP = 5");
    for (file, before, ..) in cases {
        repo.write(file, before);
    }
    commit(&repo);
    for (file, _, after, note) in cases {
        notes.write(&repo, note);
        repo.write(file, after);
    }
    commit(&repo);
    assert!(notes.check(&repo, AMPLE));
    for (text, last) in &notes.0 {
        assert_eq!(last.flags().len(), 1, "{text}");
    }
}
