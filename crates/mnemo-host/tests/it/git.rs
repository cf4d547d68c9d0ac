use mnemo_host::git::{Identity, add_exclude, identity, tracks};

use crate::Sandbox;

#[test]
fn the_repository_identity_wins_field_by_field() {
    let sandbox = Sandbox::new();
    sandbox.repo("repo");
    sandbox.repo("other");
    assert_eq!(identity(&sandbox.host("repo")), Identity::default());

    sandbox.write(
        "home/.gitconfig",
        "[user]\nname = Test User\nemail = home@example.com\n",
    );
    sandbox.git("repo", "config user.email work@example.com");
    let found = identity(
        &sandbox
            .host("repo")
            .with_var("GIT_DIR", sandbox.path("other/.git")),
    );
    assert_eq!(found.name.as_deref(), Some("Test User"));
    assert_eq!(found.email.as_deref(), Some("work@example.com"));
}

#[test]
fn only_a_folder_with_tracked_files_is_tracked() {
    let sandbox = Sandbox::new();
    sandbox.repo("repo");
    sandbox.write("repo/notes/deep/a.md", "a");
    sandbox.write("repo/loose/a.md", "a");
    sandbox.git("repo", "add notes");

    let host = sandbox
        .host("elsewhere")
        .with_var("GIT_INDEX_FILE", sandbox.path("no-index"));
    assert_eq!(tracks(&host, sandbox.path("repo/notes")), Ok(true));
    for other in ["repo/loose", "repo/missing", "elsewhere"] {
        assert_eq!(tracks(&host, sandbox.path(other)), Ok(false), "{other}");
    }
}

#[cfg(unix)]
#[test]
fn a_missing_git_knows_nothing() {
    let sandbox = Sandbox::new();
    sandbox.repo("repo");
    sandbox.git("repo", "config user.name Test");
    sandbox.write("repo/a.md", "a");
    sandbox.git("repo", "add a.md");

    let host = sandbox
        .host("repo")
        .with_var("PATH", sandbox.path("no-bin"));
    assert_eq!(identity(&host), Identity::default());
    assert!(tracks(&host, ".").is_err() && tracks(&host, "a.md").is_err());
    assert_eq!(tracks(&host, "not-in-the-index.md"), Ok(false));
    assert_eq!(tracks(&host, sandbox.path("elsewhere")), Ok(false));
}

#[cfg(unix)]
#[test]
fn a_git_that_hangs_is_stopped() {
    let mut hanging = std::process::Command::new("sleep");
    let limit = std::time::Duration::from_millis(1);
    let cause = mnemo_host::git::output_within(hanging.arg("600"), limit).unwrap_err();
    assert!(cause.to_string().contains("did not answer"), "{cause}");
}

#[test]
fn an_exclude_line_is_added_once() {
    let sandbox = Sandbox::new();
    sandbox.repo("repo");
    sandbox.git("repo", "worktree add --detach ../tree");
    let exclude = sandbox.write("repo/.git/info/exclude", "*.log\r\n# mine");
    sandbox.write("tree/mine", "");
    let checkout = sandbox.locate("tree");

    assert!(add_exclude(&checkout, "mine").unwrap());
    assert!(!add_exclude(&checkout, "mine").unwrap());
    assert_eq!(sandbox.git("tree", "status --porcelain"), "");
    assert_eq!(
        std::fs::read_to_string(&exclude).unwrap(),
        "*.log\r\n# mine\nmine\n"
    );

    std::fs::remove_dir_all(exclude.parent().unwrap()).unwrap();
    assert!(add_exclude(&checkout, "mine").unwrap());
    assert!(add_exclude(&checkout, "two\nlines").is_err());
    assert!(!add_exclude(&sandbox.locate("plain"), "mine").unwrap());
}
