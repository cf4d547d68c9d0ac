use crate::Sandbox;

#[test]
fn worktrees_share_a_root_and_know_each_other() {
    let sandbox = Sandbox::new();
    sandbox.repo("main");
    for name in ["one", "two", "gone"] {
        sandbox.git("main", &format!("worktree add --detach ../{name}"));
    }
    std::fs::remove_dir_all(sandbox.path("gone")).unwrap();

    let one = sandbox.locate("one/deep");
    assert_eq!(one.launch_dir(), sandbox.path("one/deep"));
    assert_eq!(one.worktree_top(), sandbox.path("one"));
    assert_eq!(one.root(), sandbox.path("main"));
    assert_eq!(
        one.git_dir().unwrap(),
        sandbox.path("main/.git/worktrees/one")
    );
    assert_eq!(one.git_common_dir().unwrap(), sandbox.path("main/.git"));
    assert_eq!(
        one.other_worktrees(),
        [sandbox.path("main"), sandbox.path("two")]
    );
    assert_eq!(
        sandbox.locate("main").other_worktrees(),
        [sandbox.path("one"), sandbox.path("two")]
    );
}

#[test]
fn a_moved_worktree_is_its_own_root_but_keeps_its_repository() {
    let sandbox = Sandbox::new();
    sandbox.repo("main");
    sandbox.git("main", "worktree add --detach ../old");
    std::fs::rename(sandbox.path("old"), sandbox.path("new")).unwrap();

    let moved = sandbox.locate("new");
    assert_eq!(moved.root(), sandbox.path("new"));
    assert_eq!(moved.git_common_dir().unwrap(), sandbox.path("main/.git"));
}

#[test]
fn a_junk_marker_makes_a_root_without_a_repository() {
    let sandbox = Sandbox::new();
    sandbox.write("junk/.git", "junk\n");
    sandbox.write("blank/.git", "gitdir:\n");
    sandbox.write("dangling/.git", "gitdir: ../nowhere\n");
    sandbox.write("folder/.git/stray", "");
    for name in ["junk", "blank", "dangling", "folder"] {
        let checkout = sandbox.locate(&format!("{name}/deep"));
        assert_eq!(checkout.root(), sandbox.path(name));
        assert_eq!(
            (checkout.in_git(), checkout.git_common_dir()),
            (true, None),
            "{name}"
        );
    }
}

#[test]
fn outside_git_the_launch_folder_is_the_root() {
    let sandbox = Sandbox::new();
    let checkout = sandbox.locate("plain/deep");
    assert_eq!(checkout.root(), sandbox.path("plain/deep"));
    assert_eq!((checkout.in_git(), checkout.git_dir()), (false, None));
    assert!(checkout.other_worktrees().is_empty());
}
