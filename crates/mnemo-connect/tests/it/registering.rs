//! Claude Code's hooks and server, beside what its settings have already.

use mnemo_connect::{Programs, Request};
use mnemo_testkit::{Json, json};

use crate::user::User;

/// Connects with programs in `folder`, which only have to exist.
fn connect_from(user: &User, folder: &str, names: &[&str]) {
    let folder = user.sandbox.root().join(folder);
    for name in names {
        user.sandbox.write(folder.join(name), "");
    }
    let mut request = Request::default();
    request.programs = Some(Programs::beside(folder.join("mnemo-cli")));
    user.connect_with(&request);
}

#[test]
fn a_new_location_replaces_the_old_hooks() {
    let user = User::new();
    let sandbox = &user.sandbox;
    connect_from(&user, "Ada's tools", &["mnemo-cli", "mnemo-hook"]);
    connect_from(&user, "bin", &["mnemo-cli"]);
    for file in [
        sandbox.local_settings(),
        sandbox.home().join(".claude.json"),
    ] {
        assert!(!sandbox.read(file).contains("s tools"));
    }
    let settings = sandbox.read(sandbox.local_settings());
    assert_eq!(settings.matches(r#""timeout""#).count(), 11);
}

#[test]
fn the_hooks_of_a_windows_host_stay() {
    let user = User::new();
    let sandbox = &user.sandbox;
    let theirs =
        json!({"hooks": [{"type": "command", "command": "C:\\bin\\mnemo-hook.exe", "args": []}]});
    sandbox.write_json(
        sandbox.local_settings(),
        &json!({"hooks": {"Stop": [theirs]}}),
    );
    connect_from(&user, "bin", &["mnemo-cli"]);
    let settings = sandbox.read_json(sandbox.local_settings());
    assert_eq!(settings["hooks"]["Stop"][0], theirs);
    assert_eq!(settings["hooks"]["Stop"].items().len(), 2);
}
