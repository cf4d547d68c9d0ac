//! Every repository layout, with git in every state: a dry run says what the real run does.

use std::os::unix::fs::symlink;

use insta::assert_snapshot;
use mnemo_connect::Site;
use mnemo_testkit::{Json, Sandbox, Transcript, Value, json};

use super::NOTE;
use crate::cli::{Cli, declared};
use crate::team::{Remote, by_hand, with_git_wrapper};

type Layout = fn(Sandbox) -> Sandbox;

const LAYOUTS: [(&str, Layout); 9] = [
    ("plain", |user| user),
    ("worktree", |user| user.worktree("feature")),
    ("submodule", |user| {
        let library = user.second_checkout("library");
        library.git(["commit", "--quiet", "--allow-empty", "-m", "Start"]);
        let add = "-c protocol.file.allow=always submodule add --quiet ../library library";
        user.command("git").words(add).ok();
        user.plain_folder("widgets/library")
    }),
    ("nested", |user| user.second_checkout("widgets/inner")),
    ("separate git dir", |user| {
        let apart = user.plain_folder("apart");
        apart.git(["init", "--quiet", "--separate-git-dir", "../apart.git"]);
        apart
    }),
    ("worktree of a bare repository", |user| {
        user.git(["commit", "--quiet", "--allow-empty", "-m", "Start"]);
        user.git(["clone", "--quiet", "--bare", ".", "../bare.git"]);
        user.git(["-C", "../bare.git", "worktree", "add", "--quiet", "../work"]);
        user.plain_folder("work")
    }),
    ("entered by a link", |user| {
        symlink(user.checkout(), user.root().join("link")).unwrap();
        user.plain_folder("link")
    }),
    ("linked git folder", |user| {
        std::fs::rename(user.path(".git"), user.root().join("moved.git")).unwrap();
        symlink(user.root().join("moved.git"), user.path(".git")).unwrap();
        user
    }),
    ("no git", |user| user.plain_folder("plain")),
];

const FAILING_GITS: [(&str, Layout); 4] = [
    ("refusing", refusing),
    ("missing", |user| user.with_var("PATH", "/nonexistent")),
    ("silent failure", |user| with_git_wrapper(&user, "exit 1")),
    ("silent success", |user| with_git_wrapper(&user, "exit 0")),
];

/// Git's own switch for its check of ownership.
fn refusing(user: Sandbox) -> Sandbox {
    user.with_var("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
}

/// The steps' names and statuses, and each file's place.
fn outline(report: &Value) -> String {
    let steps = report["steps"].items().iter();
    // `import-local` gives the import's fields at the top.
    let import = report.get("import").unwrap_or(report);
    let steps = steps.map(|step| json!([step["name"], step["status"]]));
    let entries = import["entries"].items().iter();
    let entries = entries.map(|it| json!([it["file"], it["space"], it["status"]]));
    let outline = Value::from_iter(steps.chain(entries)).to_string();
    outline
        .replace("planned", "done")
        .replace("imported", "done")
}

#[track_caller]
fn run_as_planned(user: &Sandbox, words: &str, case: &str) {
    let before = user.digest();
    let plan = user.mnemo(words).words("--json --dry-run").output();
    user.assert_unchanged(&before);
    let real = user.mnemo(words).arg("--json").output();
    assert_eq!((plan.code, real.code), (0, 0), "{case}:\n{plan}{real}");
    assert_eq!(outline(&plan.json()), outline(&real.json()), "{case}");
}

#[test]
fn a_dry_run_agrees_with_the_real_run_and_no_tracked_folder_is_renamed() {
    let working: (&str, Layout) = ("working", |user| user);
    for (layout, lay_out) in LAYOUTS {
        let failing = FAILING_GITS
            .iter()
            .take(if layout == "plain" { 4 } else { 1 });
        for (git, with_git) in failing.chain([&working]) {
            let (user, case) = (lay_out(Sandbox::new()), format!("{layout}, git {git}"));
            let tracked = user.write("tracked/project_cache.md", NOTE);
            let loose = user.write("loose/project_pump.md", "The pump runs at dawn.\n");
            let in_git = layout != "no git";
            if in_git {
                user.git(["add", "tracked"]);
            }
            let own = Site::new(user.host(), "").discovery.folder.path;
            user.write(own.join("project_own.md"), "Releases are on Tuesdays.\n");
            let user = with_git(user);

            run_as_planned(&user, "connect --project ACME", &case);
            for folder in ["tracked", "loose"] {
                let import = format!("knowledge import-local --path {folder}");
                run_as_planned(&user, &import, &case);
            }

            let left = [&tracked, &loose, &own].map(|path| path.exists());
            assert_eq!(left, [in_git, false, false], "{case}");
        }
    }
}

#[test]
fn what_git_cannot_vouch_for_is_left_and_named() {
    let user = declared();
    user.write("notes/project_cache.md", NOTE);
    let settings = user.write(".claude/settings.local.json", "{}");
    user.git(["add", "--force", "notes", settings.as_str()]);
    let user = with_git_wrapper(&user, "echo 'fatal: out of order' >&2; exit 128");
    let mut transcript = Transcript::new(&user);
    transcript.record(&user.mnemo("knowledge import-local --path notes").ok());
    transcript.record(&user.mnemo("knowledge import-local").ok());
    assert_eq!(user.read(settings), "{}");
    assert_snapshot!(transcript);
}

#[test]
fn a_failing_git_publishes_nothing_and_uncovers_nothing() {
    for (git, with_git) in FAILING_GITS {
        let user = by_hand(declared());
        let code = Remote::new(&user, "code");
        user.git(["remote", "add", "origin", code.path.as_str()]);
        user.write(".gitignore", "CLAUDE.md\n");
        user.write("CLAUDE.md", "# Mine\n\nAnswer tersely.\n");
        user.write("loose/project_cache.md", NOTE);
        user.mnemo("connect").ok();
        user.mnemo("knowledge import-local --path loose").ok();
        let failing = with_git(user.clone());

        let joined = failing.mnemo("connect --wiki").arg(&code.path).output();
        failing.mnemo("knowledge import-instructions").ok();
        failing.mnemo("disconnect").ok();

        assert_eq!(joined.code, 1, "{git}: {joined}");
        assert_eq!(code.git("for-each-ref"), "", "{git}");
        assert!(
            user.files_holding(user.wiki_dir(), "tersely").is_empty(),
            "{git}"
        );
        assert!(!user.git(["status", "--short"]).contains("loose"), "{git}");
    }
}
