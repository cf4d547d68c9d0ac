//! The data folder: its version, and backups.

use std::sync::atomic::{AtomicBool, Ordering};

use camino::Utf8Path;
use mnemo_server::{App, Caller, Error};

use crate::running::Running;

#[test]
fn a_newer_database_is_refused_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let data = Utf8Path::from_path(folder.path()).unwrap();
    drop(App::open(data).unwrap());
    let file = data.join("accounts.db");
    rusqlite::Connection::open(&file)
        .unwrap()
        .pragma_update(None, "user_version", 2)
        .unwrap();
    let before = std::fs::read(&file).unwrap();
    assert!(matches!(
        App::open(data),
        Err(Error::NewerFormat { found: 2, .. })
    ));
    assert!(std::fs::read(&file).unwrap() == before);
}

#[test]
fn a_backup_of_a_busy_server_can_be_served() {
    let server = Running::new();
    let ada = server.founder("ada");
    ada.add("user", "Okapi").ok();
    ada.add("project", "Pumps").ok();
    let (admin, done) = (
        App::open_existing(server.data()).unwrap(),
        AtomicBool::new(false),
    );
    let restored = std::thread::scope(|scope| {
        scope.spawn(|| {
            for number in (0..500).take_while(|_| !done.load(Ordering::Relaxed)) {
                ada.add("project", &format!("Note {number}")).ok();
            }
        });
        let restored = Running::prepared(|data| admin.backup(&Caller::operator(), data).unwrap());
        done.store(true, Ordering::Relaxed);
        restored
    });

    let again = restored.with_token(&ada.token);
    assert_eq!(
        [again.find("okapi"), again.find("pumps")],
        [["Okapi"], ["Pumps"]]
    );
    assert!(!again.get("/wikis/ACME/changes").text.contains("hand_edit"));
    again.add("project", "Valves").ok();
    assert_eq!(ada.audited("backup"), ["(operator)"]);
    for taken in [restored.data(), server.data().join("inside")] {
        assert!(matches!(
            admin.backup(&Caller::operator(), &taken),
            Err(Error::Invalid(_))
        ));
    }
}

#[cfg(unix)]
#[test]
fn only_its_owner_reads_the_data() {
    use std::os::unix::fs::PermissionsExt;
    let server = Running::new();
    server.founder("ada").add("user", "Okapi").ok();
    for path in [
        "",
        "accounts.db",
        "accounts.db-wal",
        "personal/of-ada",
        "index/ACME.db",
    ] {
        assert_eq!(
            server
                .data()
                .join(path)
                .metadata()
                .unwrap()
                .permissions()
                .mode()
                & 0o077,
            0,
            "{path}"
        );
    }
}
