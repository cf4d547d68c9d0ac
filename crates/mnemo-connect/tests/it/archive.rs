//! The rename of the folder, and how a run that was killed around it is finished.

use mnemo_connect::Request;
use mnemo_entry::Space;
use mnemo_testkit::{Utf8PathBuf, Value, json};

use crate::user::User;

/// A connected checkout, and its archive.
fn archived() -> (User, Utf8PathBuf) {
    let user = User::new();
    user.sandbox
        .remember("project_cache.md", "The cache is warmed at six.\n");
    user.connect();
    let archive = user.archives().remove(0);
    (user, archive)
}

/// Puts back the record that a run clears last. It lies beside the folder's lock.
fn leave(user: &User, record: &Value) -> Utf8PathBuf {
    let mut locks = user.site().state_dir.read_dir_utf8().unwrap();
    let lock = locks.next().unwrap().unwrap().into_path();
    assert!(locks.next().is_none(), "a finished run left its record");
    user.sandbox.write_json(lock.with_extension("json"), record)
}

#[test]
fn the_finishing_run_keeps_the_same_files_from_the_team() {
    let (user, archive) = archived();
    let options = json!({"personal": ["*late*"]});
    leave(
        &user,
        &json!({"version": 1, "archive": archive, "options": options}),
    );
    user.sandbox.write(
        archive.join("project_late.md"),
        "Written at the last moment.\n",
    );
    user.sandbox.write(
        archive.join("project_cache.md"),
        "The cache is warmed at seven.\n",
    );

    user.connect();

    let only = |file| {
        let filter = user.memory.filter();
        let found = user.memory.export(&filter).unwrap().map(Result::unwrap);
        let mut found =
            Vec::from_iter(found.filter(|it| it.version.entry.source_file() == Some(file)));
        assert_eq!(found.len(), 1, "{file}");
        found.remove(0)
    };
    assert_eq!(only("project_late.md").space, Space::Personal);
    assert!(
        only("project_cache.md")
            .version
            .entry
            .text()
            .contains("seven")
    );
}

#[test]
fn a_rename_that_never_happened_is_made() {
    let (user, archive) = archived();
    std::fs::rename(&archive, user.sandbox.memory_dir()).unwrap();
    let record = leave(
        &user,
        &json!({"version": 1, "archive": archive, "options": {}}),
    );

    user.connect();

    assert!(!record.exists() && !user.sandbox.memory_dir().exists());
    assert_eq!(user.entries().len(), 1);
}

#[test]
fn a_newer_record_is_refused_untouched() {
    let (user, archive) = archived();
    let record = leave(
        &user,
        &json!({"version": 99, "archive": archive, "options": {}}),
    );
    let before = (user.sandbox.digest(), user.entries());

    let report = user.run(&Request::default());

    assert!(!report.succeeded());
    assert!(
        report
            .steps
            .last()
            .unwrap()
            .detail
            .contains(record.as_str()),
        "{report:?}"
    );
    user.sandbox.assert_unchanged(&before.0);
    assert_eq!(user.entries(), before.1);
}

#[test]
fn a_second_archive_never_replaces_the_first() {
    let (user, first) = archived();
    user.sandbox
        .remember("project_cache.md", "The cache is warmed at seven.\n");
    user.connect();
    assert_eq!(user.archives().len(), 2);
    assert!(
        user.sandbox
            .read(first.join("project_cache.md"))
            .contains("six")
    );
}

#[cfg(unix)]
#[test]
fn a_link_is_archived_and_its_target_left() {
    let user = User::new();
    let (target, folder) = (
        user.sandbox.home().join("synced"),
        user.sandbox.memory_dir(),
    );
    user.sandbox.write(
        target.join("project_cache.md"),
        "The cache is warmed at six.\n",
    );
    std::fs::create_dir_all(folder.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(&target, &folder).unwrap();
    let before = mnemo_testkit::Digest::of(&target);

    user.connect();

    let hits = user
        .memory
        .ask(&mnemo_orchestrator::Search::new("cache"))
        .unwrap()
        .hits;
    let keys = Vec::from_iter(hits.into_iter().map(|found| found.hit.row.key));
    assert_eq!(keys, [Some("ACME-D1".parse().unwrap())]);
    assert!(!folder.is_symlink());
    assert_eq!(user.archives()[0].read_link_utf8().unwrap(), target);
    assert_eq!(mnemo_testkit::Digest::of(&target), before);
}
