use mnemo_testkit::{Sandbox, secrets};

use crate::{findings, texts};

const TRAP: &str = "The driver silently drops rows over 4 KB, so a batch must be split first.";

fn commit(sandbox: &Sandbox, message: &str) -> String {
    sandbox.git(["commit", "--allow-empty", "-m", message]);
    sandbox.git(["rev-parse", "HEAD"]).trim().to_owned()
}

#[test]
fn reverts_and_traps_come_with_their_reasons_unless_they_are_known() {
    let sandbox = Sandbox::new();
    let plain = commit(&sandbox, "Cache prices\n\nThis makes the list faster.");
    let revert = |subject: &str, of: &str, reason: &str| {
        let message = format!("Revert \"{subject}\"\n\nThis reverts commit {of}.\n\n{reason}");
        commit(&sandbox, &message)
    };
    let reason = "Prices differ by region.\n\nSigned-off-by: Ada <ada@lovelace.dev>";
    let kept = revert("Cache prices", &plain, reason);
    let undone = revert("Add a queue", &plain, "It is slow.");
    revert("Revert \"Add a queue\"", &undone, "It was not.");
    revert(
        "Log in",
        &plain,
        &format!("See {}", secrets::github_token()),
    );
    revert("Hand over", &plain, "She is on sick leave until May.");
    commit(&sandbox, &format!("Split batches\n\n{TRAP}"));

    let digest = findings(&sandbox).digest();
    assert_eq!(
        texts(&digest),
        [
            "1 Revert \"Cache prices\" — Prices differ by region.".to_owned(),
            format!("1 Split batches — {TRAP}"),
        ]
    );
    assert_eq!(digest.items[0].source, format!("commit {}", &kept[..8]));
    assert_eq!(digest.left_out.private, 2);

    let mut known = findings(&sandbox);
    known.drop_known("No cache", &format!("Tried in {}.", &kept[..7]));
    known.drop_known(
        "",
        "- Split each batch first: the driver\n  drops rows over 4 KB.",
    );
    let digest = known.digest();
    assert_eq!((digest.items.len(), digest.left_out.known), (0, 2));

    sandbox.write(".git/shallow", format!("{kept}\n"));
    assert!(findings(&sandbox).digest().summary().contains("is shallow"));
}

#[test]
fn no_commits_and_no_git_are_no_errors() {
    let sandbox = Sandbox::new();
    sandbox.git(["checkout", "--orphan", "empty"]);
    let summary = |sandbox| findings(sandbox).digest().summary();
    assert_eq!(summary(&sandbox), "Read 0 chats and 0 commits.");
    let plain = sandbox.plain_folder("plain");
    assert!(summary(&plain).ends_with("not in a git repository."));
}
