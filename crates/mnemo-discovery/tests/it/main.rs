//! Tests of the public API. They build their folders with symlinks and Unix paths.
#![cfg(unix)]

mod recorded;
mod rules;

use camino::{Utf8Path, Utf8PathBuf};

fn sandbox() -> (tempfile::TempDir, Utf8PathBuf) {
    let guard = tempfile::tempdir().unwrap();
    let root = mnemo_host::fs::resolve(guard.path().to_str().unwrap()).unwrap();
    (guard, root)
}

fn write(path: &Utf8Path, text: &str) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}
