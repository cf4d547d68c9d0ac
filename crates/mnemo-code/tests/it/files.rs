//! Touched files, and how many others their anchors fit.

use mnemo_code::Rivals;

use crate::*;

#[test]
fn only_files_inside_the_checkout_count_as_touched() {
    let repo = Sandbox::new();
    let paths = [
        repo.write("src/a.rs", ""),
        repo.write(".claude/worktrees/task/src/b.rs", ""),
        repo.write(repo.home().join("c.rs"), ""),
    ];
    let touched = ask(&repo, |code| code.touched(&paths));
    let paths: Vec<&str> = touched.iter().map(|file| file.path()).collect();
    assert_eq!(paths, ["src/a.rs", "src/b.rs"]);
}

#[test]
fn a_bare_name_has_rivals_and_a_whole_path_has_none() {
    let repo = Sandbox::new();
    let paths = ["cart/index.ts", "menu/index.ts"].map(|path| repo.write(path, ""));
    ask(&repo, |code| {
        let touched = code.touched(&paths[..1]);
        let fits = touched[0].fits();
        let rivals = |cited| &fits.iter().find(|fit| fit.cited == cited).unwrap().rivals;
        assert_eq!(*rivals("cart/index.ts"), Rivals::None);

        let pattern = rivals("index.ts").pattern().unwrap();
        let cache = repo.data_dir().join("files");
        assert!(code.count_paths(Vec::new(), &touched).is_empty() && !cache.exists());
        repo.write(&cache, "/cart/index.ts\n/menu/index.ts\n/cached/index.ts\n");
        assert_eq!(
            code.count_paths(vec![pattern.to_owned()], &touched)[pattern],
            3
        );
    });
}
