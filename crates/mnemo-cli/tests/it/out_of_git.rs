//! Neither an archive nor a restore puts a personal note where `git add -A` stages it.

use std::fs;
use std::os::unix::fs::symlink;

use insta::assert_snapshot;
use mnemo_testkit::{Sandbox, Transcript, Utf8Path, json};

use crate::cli::{Cli, declared};

const PERSONAL: [&str; 5] = ["violin", "cellar", "garden", "pager", "diary"];

/// Connects with a personal note and a private passage in `folder`, then files more personal notes: one on the
/// desk from another project, one for that project only, and one for this project only.
fn connect(user: &Sandbox, folder: &Utf8Path) {
    user.write(folder.join("user_violin.md"), "Plays the violin.\n");
    user.write(
        folder.join("project_cache.md"),
        "Warmed at six. <private>In the cellar.</private>\n",
    );
    user.write(
        folder.join("MEMORY.md"),
        "- [Music](user_violin.md) — plays the violin\n",
    );
    user.mnemo("connect").ok();
    for (project, word, to) in [
        ("OTHER", "garden", "desk"),
        ("OTHER", "pager", "personal"),
        ("ACME", "diary", "personal"),
    ] {
        user.mnemo(&format!(
            "knowledge add --project {project} --title {word} --body 'About the {word}.'"
        ))
        .ok();
        user.mnemo(&format!(
            "knowledge move --project {project} {word} --to {to}"
        ))
        .ok();
    }
}

fn in_checkout() -> Sandbox {
    let user = declared();
    user.write_json(
        user.local_settings(),
        &json!({"autoMemoryDirectory": user.path("mem")}),
    );
    user
}

#[track_caller]
fn assert_none_is_staged(user: &Sandbox, repository: &Utf8Path) {
    let git = |words: &str| user.command("git").cwd(repository).words(words).ok().stdout;
    git("add -A");
    let staged = git("diff --cached");
    git("read-tree --empty");
    assert!(
        PERSONAL.iter().all(|word| !staged.contains(word)),
        "{staged}"
    );
}

fn words_in(user: &Sandbox, folder: &Utf8Path) -> Vec<&'static str> {
    let has = |word: &&str| !user.files_holding(folder, word).is_empty();
    PERSONAL.into_iter().filter(has).collect()
}

#[test]
fn an_untracked_folder_is_ignored_and_gets_no_note_of_other_projects() {
    let user = in_checkout();
    user.write("mem/.gitignore", "!*.md");
    connect(&user, &user.path("mem"));
    let mut transcript = Transcript::new(&user);
    transcript.run(user.mnemo("disconnect --restore"));
    user.mnemo("disconnect --restore").ok();
    transcript.file("mem/.gitignore");

    assert_none_is_staged(&user, user.checkout());
    assert_eq!(
        words_in(&user, &user.path("mem")),
        ["violin", "cellar", "diary"]
    );
    assert_snapshot!(transcript);
}

#[test]
fn an_ignored_folder_gets_all_that_shows_in_the_project() {
    let user = in_checkout();
    user.write(".gitignore", "mem/\n");
    connect(&user, &user.path("mem"));
    user.mnemo("disconnect --restore").ok();
    assert_none_is_staged(&user, user.checkout());
    assert_eq!(
        words_in(&user, &user.path("mem")),
        ["violin", "cellar", "garden", "diary"]
    );
}

#[test]
fn a_dotfiles_repository_stages_neither_the_archive_nor_the_restored_folder() {
    for rules in ["", "*\n!*/\n!projects/**\n"] {
        let user = declared();
        let dotfiles = user.second_checkout("dotfiles");
        dotfiles.write(".gitignore", rules);
        symlink(dotfiles.checkout(), user.home().join(".claude")).unwrap();
        connect(&user, &user.memory_dir());
        assert_none_is_staged(&user, dotfiles.checkout());

        user.mnemo("disconnect --restore").ok();
        assert_none_is_staged(&user, dotfiles.checkout());
        assert_eq!(
            words_in(&user, &user.memory_dir()),
            ["violin", "cellar", "diary"]
        );
    }
}

#[test]
fn a_folder_that_links_into_a_repository_is_judged_by_its_target() {
    let user = declared();
    fs::create_dir_all(user.memory_dir().parent().unwrap()).unwrap();
    fs::create_dir(user.path("mem")).unwrap();
    symlink(user.path("mem"), user.memory_dir()).unwrap();
    connect(&user, &user.memory_dir());
    user.mnemo("disconnect --restore").ok();
    assert!(user.memory_dir().is_symlink());
    assert_none_is_staged(&user, user.checkout());
}

#[test]
fn an_index_that_links_into_a_repository_gets_no_personal_line() {
    let user = declared();
    connect(&user, &user.memory_dir());
    fs::create_dir(user.memory_dir()).unwrap();
    symlink(
        user.write("NOTES.md", ""),
        user.memory_dir().join("MEMORY.md"),
    )
    .unwrap();
    user.mnemo("disconnect --restore").ok();
    assert_none_is_staged(&user, user.checkout());
}

#[test]
fn a_folder_that_was_committed_since_gets_nothing_from_the_archive() {
    let user = in_checkout();
    connect(&user, &user.path("mem"));
    user.write("mem/MEMORY.md", "");
    user.git(["add", "mem"]);
    fs::remove_dir_all(user.path("mem")).unwrap();
    user.mnemo("disconnect --restore").ok();
    assert_eq!(words_in(&user, &user.path("mem")), [""; 0]);
    assert!(user.read("mem/project_cache.md").contains("six"));
}

#[test]
fn without_an_answer_from_git_personal_notes_wait_for_the_next_restore() {
    let user = in_checkout();
    connect(&user, &user.path("mem"));
    let mut transcript = Transcript::new(&user);
    transcript.run(user.mnemo("disconnect --restore").var("PATH", user.home()));
    assert_eq!(words_in(&user, &user.path("mem")), [""; 0]);

    user.mnemo("disconnect --restore").ok();
    assert_none_is_staged(&user, user.checkout());
    assert!(user.path("mem/user_violin.md").exists());
    assert_snapshot!(transcript);
}

#[test]
fn a_subagents_folder_is_ignored_or_passed_over() {
    for is_tracked in [false, true] {
        let user = declared();
        let folder = user.path(".claude/agent-memory-local/reviewer");
        user.write(folder.join("project_style.md"), "Short functions.\n");
        user.mnemo("connect").ok();
        if is_tracked {
            user.git(["add", folder.as_str()]);
        }
        user.mnemo("knowledge add --agent reviewer --title diary --body 'About the diary.'")
            .ok();
        user.mnemo("disconnect --restore").ok();
        assert_none_is_staged(&user, user.checkout());
        let home = if is_tracked {
            user.memory_dir()
        } else {
            folder
        };
        assert_eq!(words_in(&user, &home), ["diary"]);
    }
}
