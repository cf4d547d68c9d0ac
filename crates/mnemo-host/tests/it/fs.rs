use std::io::ErrorKind;
use std::time::Duration;

use mnemo_host::fs::{FileLock, check_writable, read_limited, write_atomic};

use crate::Sandbox;

#[test]
fn a_read_stops_at_its_limit_and_names_it() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("file", "12345");
    assert_eq!(read_limited(&file, 5).unwrap(), b"12345");
    let error = read_limited(&file, 4).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::FileTooLarge);
    assert_eq!(error.to_string(), "it is larger than the limit of 4 bytes");
    assert_eq!(
        read_limited(&sandbox.root, 5).unwrap_err().kind(),
        ErrorKind::IsADirectory
    );
}

#[test]
fn a_write_leaves_nothing_else_behind() {
    let sandbox = Sandbox::new();
    sandbox.write("folder/inside", "");
    write_atomic(sandbox.path("file"), "new").unwrap();
    assert!(write_atomic(sandbox.path("folder"), "new").is_err());
    assert!(write_atomic(sandbox.path("missing/file"), "new").is_err());
    assert_eq!(sandbox.root.read_dir().unwrap().count(), 2);
}

#[test]
fn checking_a_folder_creates_nothing() {
    let sandbox = Sandbox::new();
    check_writable(sandbox.path("a/b")).unwrap();
    assert!(!sandbox.path("a").exists());
    assert!(check_writable(sandbox.write("file", "").join("below")).is_err());
}

#[test]
fn readers_share_a_lock_and_a_writer_has_it_alone() {
    let sandbox = Sandbox::new();
    let (path, brief) = (sandbox.path("lock"), Duration::from_millis(5));
    let readers = [
        FileLock::shared(&path, brief).unwrap(),
        FileLock::shared(&path, brief).unwrap(),
    ];
    assert_eq!(
        FileLock::exclusive(&path, brief).unwrap_err().kind(),
        ErrorKind::TimedOut
    );

    let writer = std::thread::scope(|scope| {
        let waiting = scope.spawn(|| FileLock::exclusive(&path, Duration::MAX).unwrap());
        drop(readers);
        waiting.join().unwrap()
    });
    assert_eq!(
        FileLock::shared(&path, Duration::ZERO).unwrap_err().kind(),
        ErrorKind::TimedOut
    );
    drop(writer);
    assert!(FileLock::shared(&path, Duration::ZERO).is_ok());
}

#[cfg(unix)]
mod unix {
    use std::fs::{Permissions, read_to_string, set_permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    use mnemo_host::Utf8Path;
    use mnemo_host::fs::{create_private_dir, write_private};

    use super::*;

    fn mode(path: &Utf8Path) -> u32 {
        path.metadata().unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn a_pipe_is_neither_waited_for_nor_replaced() {
        let sandbox = Sandbox::new();
        assert!(
            sandbox
                .host(".")
                .command("mkfifo")
                .arg("pipe")
                .status()
                .unwrap()
                .success()
        );
        let pipe = sandbox.path("pipe");
        assert_eq!(
            read_limited(&pipe, 5).unwrap_err().kind(),
            ErrorKind::InvalidInput
        );
        assert_eq!(
            write_atomic(&pipe, "").unwrap_err().kind(),
            ErrorKind::InvalidInput
        );
    }

    #[test]
    fn modes_are_kept_or_private() {
        let sandbox = Sandbox::new();
        let file = sandbox.write("file", "old");
        set_permissions(&file, Permissions::from_mode(0o464)).unwrap();
        write_atomic(&file, "new").unwrap();
        assert_eq!(
            (mode(&file), read_to_string(&file).unwrap()),
            (0o464, "new".to_owned())
        );
        write_private(&file, "newer").unwrap();
        assert_eq!(mode(&file), 0o600);

        create_private_dir(sandbox.path("a/b")).unwrap();
        assert_eq!(
            [mode(&sandbox.path("a")), mode(&sandbox.path("a/b"))],
            [0o700; 2]
        );
    }

    #[test]
    fn a_write_goes_through_dangling_links_but_not_round_a_loop() {
        let sandbox = Sandbox::new();
        symlink("second", sandbox.path("first")).unwrap();
        symlink("target", sandbox.path("second")).unwrap();
        write_atomic(sandbox.path("first"), "new").unwrap();
        assert!(sandbox.path("first").is_symlink() && sandbox.path("second").is_symlink());
        assert_eq!(read_to_string(sandbox.path("target")).unwrap(), "new");

        symlink("loop", sandbox.path("loop")).unwrap();
        assert!(write_atomic(sandbox.path("loop"), "new").is_err());
    }

    /// Root may write there and others may not; the check has to be right for both.
    #[test]
    fn the_check_predicts_a_write_to_a_read_only_folder() {
        let sandbox = Sandbox::new();
        set_permissions(&sandbox.root, Permissions::from_mode(0o555)).unwrap();
        let predicted = check_writable(&sandbox.root).is_ok();
        let written = write_atomic(sandbox.path("file"), "").is_ok();
        set_permissions(&sandbox.root, Permissions::from_mode(0o755)).unwrap();
        assert_eq!(predicted, written);
    }
}
