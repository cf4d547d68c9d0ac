//! Checkouts that lack files or history: what is only left out is not gone, and what is gone is still flagged.

use mnemo_code::Gap;

use crate::*;

const GONE: [&str; 3] = [
    "cites a file that is gone: lib/old.rs (renamed to lib/new.rs)",
    "cites a name that the code no longer has: drain_hose",
    "quotes MAX_RETRIES = 3, which is now 5",
];

/// The first note still holds, though `fill_tank` has moved from `app` to `lib`. The others do not.
fn planted() -> (Sandbox, Notes) {
    let (repo, mut notes) = (Sandbox::new(), Notes::default());
    repo.write("app/main.rs", "fn fill_tank() {}\n");
    repo.write("lib/old.rs", "fn renamed() {}\n");
    repo.write(
        "lib/pump.rs",
        "const MAX_FLOW: u32 = 7;\nfn prime_pump() {}\n",
    );
    repo.write(
        "lib/hose.rs",
        "const MAX_RETRIES: u32 = 3;\nfn drain_hose() {}\n",
    );
    commit(&repo);
    for text in [
        "`prime_pump()` in lib/pump.rs has `MAX_FLOW = 7`. See pump.rs and `fill_tank()`.",
        "Set in lib/old.rs.",
        "Call `drain_hose()`.",
        "We run with `MAX_RETRIES = 3`.",
    ] {
        notes.write(&repo, text);
    }
    repo.git(["mv", "lib/old.rs", "lib/new.rs"]);
    repo.write("app/main.rs", "fn main() {}\n");
    repo.write(
        "lib/hose.rs",
        "const MAX_RETRIES: u32 = 5;\nfn fill_tank() {}\n",
    );
    commit(&repo);
    (repo, notes)
}

fn git(repo: &Sandbox, line: &str) -> String {
    repo.git(line.split(' '))
}

fn clone_of(origin: &Sandbox, name: &str, options: &str) -> Sandbox {
    git(origin, "config uploadpack.allowFilter true");
    let clone = origin.plain_folder(name);
    let command = format!("clone --quiet --no-local {options}");
    clone.git(command.split(' ').chain([origin.checkout().as_str(), "."]));
    let _ = std::fs::remove_dir_all(origin.data_dir());
    clone
}

impl Notes {
    fn gaps(&self) -> Vec<Gap> {
        let gaps = self.0.iter().flat_map(|(_, last)| last.gaps().clone());
        Vec::from_iter(std::collections::BTreeSet::from_iter(gaps))
    }

    /// The same notes, with their last checks.
    fn copy(&self) -> Self {
        let copy = |last| serde_json::from_value(serde_json::to_value(last).unwrap()).unwrap();
        Self(Vec::from_iter(
            self.0.iter().map(|(text, last)| (text.clone(), copy(last))),
        ))
    }
}

#[test]
fn what_a_sparse_checkout_leaves_out_is_read_from_git() {
    let (repo, written) = planted();
    for how in [
        "--cone app",
        "--sparse-index app",
        "--no-sparse-index --no-cone /app/",
    ] {
        git(&repo, &format!("sparse-checkout set {how}"));
        assert!(!repo.path("lib").exists());
        let mut notes = written.copy();
        ask(&repo, |code| code.refresh_past_paths(AMPLE));
        notes.check(&repo, Duration::ZERO);
        assert_eq!(notes.known_flags(), [""; 0], "{how}");
        assert_eq!(notes.flags(&repo), GONE, "{how}");
        assert_eq!(notes.gaps(), [], "{how}");
    }
    let (host, pattern) = (repo.host(), "/pump.rs\n".to_owned());
    let is_left_out =
        |path| mnemo_code::is_left_out(&host, &Checkout::locate(&host), &repo.path(path));
    assert!(is_left_out("lib/pump.rs") && !is_left_out("lib/old.rs"));
    assert_eq!(
        ask(&repo, |code| code.count_paths(vec![pattern.clone()], &[]))[&pattern],
        1
    );

    // No file on the disk changes with this commit.
    let mut notes = written.copy();
    notes.flags(&repo);
    git(&repo, "rm --quiet --sparse lib/pump.rs");
    git(&repo, "commit --quiet -m Remove");
    assert!(
        notes
            .flags(&repo)
            .contains(&"cites a file that is gone: lib/pump.rs".to_owned())
    );
}

#[test]
fn skip_worktree_hides_neither_a_file_nor_its_value() {
    let (repo, mut notes) = planted();
    git(&repo, "update-index --skip-worktree lib/pump.rs");
    repo.write("lib/pump.rs", "const MAX_FLOW: u32 = 99;\n");
    assert_eq!(notes.flags(&repo), GONE);
    std::fs::remove_file(repo.path("lib/pump.rs")).unwrap();
    assert_eq!(notes.flags(&repo), GONE);
}

#[test]
fn a_partial_clone_fetches_nothing_and_says_what_it_cannot_check() {
    let (origin, written) = planted();
    for (name, options, flags) in [
        ("blobless", "--filter=blob:none", &GONE[..1]),
        ("sparse", "--filter=blob:none --sparse", &GONE[..1]),
        ("treeless", "--filter=tree:0", &[]),
    ] {
        let (clone, mut notes) = (clone_of(&origin, name, options), written.copy());
        let objects = git(&clone, "count-objects -v");
        assert_eq!(notes.flags(&clone), flags, "{name}");
        assert_eq!(notes.gaps(), [Gap::NotFetched], "{name}");
        assert_eq!(git(&clone, "count-objects -v"), objects, "{name}");
    }
    let (empty, mut notes) = (clone_of(&origin, "empty", "--no-checkout"), written);
    assert_eq!(notes.flags(&empty), [""; 0]);
    assert_eq!(notes.gaps(), [Gap::NotCheckedOut]);
}

#[test]
fn a_shallow_clone_says_so_until_it_has_the_history() {
    let (origin, mut notes) = planted();
    let clone = clone_of(&origin, "shallow", "--depth=1");
    assert_eq!(notes.flags(&clone), [""; 0]);
    assert_eq!(notes.gaps(), [Gap::Shallow]);
    git(&clone, "fetch --quiet --unshallow");
    assert_eq!(notes.flags(&clone), GONE);
    assert_eq!(notes.gaps(), []);
}

#[test]
fn code_that_moved_into_a_submodule_is_not_gone() {
    let (repo, mut notes) = planted();
    let library = repo.second_checkout("library");
    library.write("pump.rs", repo.read("lib/pump.rs"));
    commit(&library);
    git(&repo, "rm --quiet -r lib");
    let add = "-c protocol.file.allow=always submodule --quiet add";
    repo.git(add.split(' ').chain([library.checkout().as_str(), "lib"]));
    repo.write("app/main.rs", "fn fill_tank() {}\nfn rinse_filter() {}\n");
    commit(&repo);
    notes.0.truncate(1);
    notes.write(&repo, "Call `rinse_filter()`.");
    repo.write("app/main.rs", "fn fill_tank() {}\n");
    commit(&repo);
    let gone = ["cites a name that the code no longer has: rinse_filter"];
    assert_eq!(notes.copy().flags(&repo), gone);

    git(&repo, "submodule --quiet deinit lib");
    assert_eq!(notes.flags(&repo), gone);
    assert_eq!(notes.gaps(), [Gap::SubmoduleMissing]);
    let host = repo.host();
    assert!(mnemo_code::is_left_out(
        &host,
        &Checkout::locate(&host),
        &repo.path("lib/pump.rs")
    ));
}

#[test]
fn generated_files_pointers_nested_repositories_and_accents_are_not_gone() {
    let (repo, mut notes) = (Sandbox::new(), Notes::default());
    for (file, code, note) in [
        (
            "gen/api.rs",
            "fn call_api() {}",
            "`call_api()` in gen/api.rs",
        ),
        (
            "gen/built.rs",
            "fn was_built() {}",
            "`was_built()` in gen/built.rs",
        ),
        ("big.json", "{\"row_count\": 1}", "`row_count` in big.json"),
        ("tool.rs", "fn run_tool() {}", "Call `run_tool()`."),
        (
            "src/cafe\u{301}.rs",
            "fn brew() {}",
            "See `src/caf\u{e9}.rs`.",
        ),
    ] {
        repo.write(file, code);
        commit(&repo);
        notes.write(&repo, note);
    }
    git(&repo, "rm --quiet gen/api.rs tool.rs");
    git(&repo, "rm --quiet --cached gen/built.rs");
    repo.write(".gitignore", "gen/\n");
    repo.write("big.json", "version https://git-lfs.github.com/spec/v1\n");
    commit(&repo);
    repo.write("tools/tool.rs", "fn run_tool() {}");
    git(&repo, "init --quiet tools");
    assert_eq!(notes.flags(&repo), [""; 0]);
    assert_eq!(notes.gaps(), [Gap::Ignored, Gap::Unreadable]);
}

#[test]
fn a_checkout_that_is_behind_a_note_or_in_a_rebase_does_not_flag_it() {
    let (repo, _) = planted();
    let mut notes = Notes::default();
    git(&repo, "revert --no-edit HEAD");
    notes.write(&repo, "lib/old.rs, `drain_hose()` and `MAX_RETRIES = 3`.");
    git(&repo, "switch --quiet --detach HEAD~");
    assert_eq!(notes.flags(&repo), [""; 0]);
    assert_eq!(notes.gaps(), [Gap::Behind]);

    git(&repo, "switch --quiet main");
    let rebase = repo
        .command("git")
        .words("rebase --force-rebase --exec false HEAD~2");
    rebase.exits(1);
    assert!(!repo.path("lib/old.rs").exists());
    assert_eq!(notes.flags(&repo), [""; 0]);
    assert_eq!(notes.gaps(), []);
}

#[test]
fn a_value_of_another_branch_is_not_stale_and_an_uncommitted_one_can_be() {
    let (repo, _) = planted();
    let mut notes = Notes::default();
    repo.write("lib/pump.rs", "const MAX_FLOW: u32 = 8;\n");
    notes.write(&repo, "`MAX_FLOW = 8`");
    assert_eq!(notes.flags(&repo), [""; 0]);
    repo.write("lib/pump.rs", "const MAX_FLOW: u32 = 10;\n");
    assert_eq!(notes.flags(&repo), ["quotes MAX_FLOW = 8, which is now 10"]);
    git(&repo, "switch --quiet -c faster");
    repo.write("lib/pump.rs", "const MAX_FLOW: u32 = 8;\n");
    commit(&repo);
    assert_eq!(notes.flags(&repo), [""; 0]);
    git(&repo, "switch --quiet main");
    assert_eq!(notes.flags(&repo), [""; 0]);
}

#[test]
#[cfg(unix)]
fn more_notes_start_no_more_processes_and_a_later_check_reads_only_what_changed() {
    let (repo, mut notes) = planted();
    let log = repo.root().join("git.log");
    let traced = repo.clone().with_var("GIT_TRACE", &log);
    let calls = |notes: &mut Notes| {
        let _ = std::fs::remove_dir_all(repo.data_dir());
        repo.write(&log, "");
        notes.flags(&traced);
        repo.read(&log).lines().count()
    };
    let mut many = Notes((0..10).flat_map(|_| notes.copy().0).collect());
    assert_eq!(calls(&mut many), calls(&mut notes));

    // A cache that claims to know the new commit shows that its files are not read again.
    let cache = repo.data_dir().join("mentions");
    assert!(repo.read(&cache).contains("drain_hose"));
    repo.write("app/new.rs", "fn drain_hose() {}\n");
    commit(&repo);
    let head = git(&repo, "rev-parse HEAD");
    let (honest, mut skipping) = (repo.read(&cache), repo.read_json(&cache));
    skipping["head"] = head.trim().into();
    repo.write_json(&cache, &skipping);
    assert_eq!(notes.copy().flags(&repo), GONE);
    repo.write(&cache, honest);
    assert_eq!(notes.flags(&repo), [GONE[0], GONE[2]]);
}
