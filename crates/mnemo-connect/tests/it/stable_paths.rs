//! Which paths to the programs may be written into settings.

use mnemo_connect::is_temporary_path;
use mnemo_testkit::Sandbox;

#[test]
fn paths_that_an_upgrade_removes_are_told_from_those_that_stay() {
    let user = Sandbox::new();
    let is_temporary =
        |folder: &str| is_temporary_path(&user.host(), &user.home().join(folder).join("mnemo-cli"));
    for folder in [
        ".local/share/pnpm/global/5/.pnpm/m@1.0.0/node_modules/m/bin",
        ".local/share/pnpm/global/v11/3fa85f/node_modules/m/bin",
        ".nvm/versions/node/v22.3.0/bin",
        ".local/share/fnm/node-versions/v22.3.0/installation/lib/node_modules/m/bin",
        "/run/user/1000/fnm_multishells/41_17/bin",
        ".volta/tools/image/packages/m/bin",
        ".asdf/installs/nodejs/22.3.0/bin",
        ".local/share/mise/installs/npm-m/latest/bin",
        "/opt/homebrew/Cellar/m/HEAD-3fa85f/bin",
        "/nix/store/3fa85f-m/bin",
        ".cache/uv/archive-v0/3fa85f/bin",
        ".pyenv/versions/3.12.1/bin",
        "Library/Python/3.12/bin",
    ] {
        assert!(is_temporary(folder), "{folder}");
    }
    for folder in [
        ".cargo/bin",
        ".nix-profile/bin",
        ".local/share/uv/tools/m/bin",
        ".local/pipx/venvs/m/bin",
        "/opt/homebrew/bin",
        "/usr/local/lib/node_modules/m/bin",
    ] {
        assert!(!is_temporary(folder), "{folder}");
    }
}
