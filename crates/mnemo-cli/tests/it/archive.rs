//! A run that was killed around the rename is finished by the same command.

use insta::assert_snapshot;
use mnemo_testkit::{Sandbox, Transcript, Utf8PathBuf, Value, json, secrets};

use crate::cli::{Cli, declared};

/// A connected checkout, and its archive.
fn archived() -> (Sandbox, Utf8PathBuf) {
    let sandbox = declared();
    sandbox.remember("project_cache.md", "The cache is warmed at six.\n");
    sandbox.mnemo("connect").ok();
    let archive = sandbox.archives().remove(0);
    (sandbox, archive)
}

/// Puts back the record that a run clears last. It lies beside the folder's lock.
fn leave(sandbox: &Sandbox, record: &Value) -> Utf8PathBuf {
    let mut locks = sandbox.data_dir().join("imports").read_dir_utf8().unwrap();
    let lock = locks.next().unwrap().unwrap().into_path();
    assert!(locks.next().is_none(), "a finished run left its record");
    sandbox.write_json(lock.with_extension("json"), record)
}

#[test]
fn what_a_chat_wrote_meanwhile_is_imported_from_the_archive() {
    let (sandbox, archive) = archived();
    let record = leave(
        &sandbox,
        &json!({"version": 1, "archive": archive, "options": {}}),
    );
    let late = sandbox.write(archive.join("project_late.md"), secrets::github_token());
    let mut transcript = Transcript::new(&sandbox);

    transcript.record(&sandbox.mnemo("connect").exits(1));
    assert!(record.exists());

    transcript.note("the token is taken out");
    sandbox.write(late, "Written at the last moment.\n");
    transcript.record(&sandbox.mnemo("connect").ok());
    assert_eq!(sandbox.search("moment"), ["ACME-D2"]);
    assert!(!record.exists());
    assert_snapshot!(transcript);
}
