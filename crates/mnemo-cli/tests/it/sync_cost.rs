//! What syncing costs, counted in git processes.

use mnemo_testkit::Sandbox;

use crate::cli::Cli;
use crate::team::{Remote, by_hand, team, with_git_wrapper};

/// The subcommand of each git that mnemo starts for `words`.
fn git_calls(user: &Sandbox, words: &str) -> Vec<String> {
    let log = user.write(user.home().join("git.log"), "");
    let counted = with_git_wrapper(user, &format!("echo \"$*\" >> '{log}'"));
    counted.mnemo(words).ok();
    let subcommand = |line: &str| {
        let mut words = line.split(' ');
        let found = words.find(|word| !word.starts_with(['-', '/']) && !word.contains('='));
        found.unwrap().to_owned()
    };
    user.read(log).lines().map(subcommand).collect()
}

#[test]
fn a_sync_with_nothing_to_do_is_one_fetch() {
    let (_, ada, bo) = team();
    for user in [ada, bo] {
        assert_eq!(git_calls(&user, "sync"), ["fetch"]);
    }
}

#[test]
fn an_import_of_a_thousand_notes_is_one_commit_and_one_push() {
    let ada = by_hand(Sandbox::new());
    for number in 0..1000 {
        let kind = ["project", "feedback", "reference"][number % 3];
        let text = format!("Fact {number} is kept here.\n").repeat(100);
        let note = format!("---\nname: Note {number}\ntype: {kind}\n---\n\n{text}");
        ada.remember(&format!("note-{number}.md"), note);
    }
    let remote = Remote::new(&ada, "team");
    let calls = git_calls(
        &ada,
        &format!("connect --project ACME --wiki '{}'", remote.path),
    );
    let pushes = calls.iter().filter(|call| *call == "push").count();
    assert_eq!((pushes, &*remote.git("rev-list --count main")), (1, "1"));
    assert!(calls.len() <= 25, "{calls:?}");
    let files = remote.git("ls-tree --name-only main");
    assert_eq!(files.matches("note-").count(), 1000);
    assert!(files.contains("Working-agreements-2.md"));
}
