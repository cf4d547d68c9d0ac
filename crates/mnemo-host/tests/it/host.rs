use mnemo_host::{Clock, Host, Platform, random_bytes};

#[test]
fn debug_hides_the_values_of_variables() {
    let shown = format!("{:?}", Host::new("/h", "/c").with_var("NAME", "hidden"));
    assert!(
        shown.contains("NAME") && !shown.contains("hidden"),
        "{shown}"
    );
}

#[test]
fn base_folders_follow_the_platform() {
    let mac = Host::new("/h", "/c").with_platform(Platform::MacOs);
    assert_eq!(
        mac.clone()
            .with_var("XDG_DATA_HOME", "relative")
            .data_home(),
        "/h/.local/share"
    );
    assert_eq!(
        mac.clone().with_var("XDG_CONFIG_HOME", "/x").config_home(),
        "/x"
    );
    assert_eq!(mac.with_var("APPDATA", "/x").config_home(), "/h/.config");

    let windows = Host::new("C:/h", "C:/c")
        .with_platform(Platform::Windows)
        .with_var("LOCALAPPDATA", r"D:\old")
        .with_var("LocalAppData", r"D:\local")
        .with_var("XDG_CONFIG_HOME", "C:/x");
    assert_eq!(windows.data_home(), r"D:\local");
    assert_eq!(windows.config_home(), "C:/h/AppData/Roaming");
}

#[test]
fn paths_are_tidied_by_the_platform_rules() {
    for (platform, path, tidied) in [
        (Platform::Linux, "//a/./b/../c//", "/a/c"),
        (Platform::Linux, "/../..", "/"),
        (Platform::Linux, r"a/../../b\c", r"../b\c"),
        (Platform::Linux, "", "."),
        (Platform::Windows, r"C:/a\..\..\b/", r"C:\b"),
        (Platform::Windows, "//server/share/./a", r"\\server\share\a"),
    ] {
        assert_eq!(platform.tidy(path).as_str(), tidied);
    }
}

#[test]
fn clocks_and_random_bytes() {
    assert_eq!(Clock::fixed(-5).now_millis(), -5);
    assert!(Clock::default().now_millis() > 1_700_000_000_000);
    assert_ne!(random_bytes::<16>().unwrap(), random_bytes::<16>().unwrap());
}

#[cfg(unix)]
#[test]
fn a_command_sees_only_the_host_even_what_is_not_utf8() {
    use std::os::unix::ffi::OsStrExt;

    let sandbox = crate::Sandbox::new();
    let odd = std::ffi::OsStr::from_bytes(b"\xff");
    let host = Host::new("/h", &sandbox.root)
        .with_var("A", "1")
        .with_var("ODD", odd);
    assert_eq!(host.vars().collect::<Vec<_>>(), [("A", "1")]);
    assert_eq!((host.var("ODD"), host.var_os("ODD")), (None, Some(odd)));
    assert_eq!(
        host.command("/usr/bin/env").output().unwrap().stdout,
        b"A=1\nODD=\xff\n"
    );
    let cwd = host.command("/bin/pwd").output().unwrap().stdout;
    assert_eq!(cwd.trim_ascii_end(), sandbox.root.as_str().as_bytes());
}

#[cfg(unix)]
#[test]
fn ownership_is_judged_by_the_uid_of_the_host() {
    use mnemo_host::User;
    use std::os::unix::fs::MetadataExt;

    let sandbox = crate::Sandbox::new();
    let file = sandbox.write("file", "");
    let owner = file.metadata().unwrap().uid();
    let acting_as = |uid| sandbox.host("cwd").with_user(User::default().with_uid(uid));
    assert!(acting_as(owner).owns(&file));
    assert!(!acting_as(owner + 1).owns(&file));
    assert!(acting_as(owner + 1).owns(&sandbox.path("missing")));
    assert!(!acting_as(owner).with_foreign_path(&file).owns(&file));
}

#[cfg(target_os = "linux")]
#[test]
fn a_detached_program_starts_in_a_session_of_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_str().unwrap();
    let script = "read -r stat < /proc/$$/stat; echo $stat > stat";
    let host = Host::new(path, path);
    host.detach("/bin/sh".into(), &["-c", script]).unwrap();
    let read = |_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        let stat = std::fs::read_to_string(folder.path().join("stat")).ok();
        stat.filter(|it| it.ends_with('\n'))
    };
    let stat = (0..6000).find_map(read).unwrap();
    let fields = Vec::from_iter(stat.split(' '));
    let (process, session) = (fields[0], fields[5]);
    assert_eq!(session, process);
}
