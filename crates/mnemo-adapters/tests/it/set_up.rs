//! Patches, and the settings that switch mnemo off.

use mnemo_adapters::{Patch, Programs, Setup, without_blank_variables};
use mnemo_host::Checkout;
use mnemo_testkit::{Sandbox, Value, json};

use crate::agent;

fn patches(user: &Sandbox, name: &str, folder: &str) -> Vec<Patch> {
    let mut programs = Programs::beside(format!("{folder}/mnemo-cli"));
    programs.variables.push("EMBED_API_KEY".to_owned());
    let host = user.host();
    let checkout = Checkout::locate(&host);
    agent(name).patches(&Setup {
        host: &host,
        checkout: &checkout,
        settings: &mnemo_settings::Settings::load(&host, &checkout),
        programs: &programs,
        user_hooks: false,
    })
}

fn connect(user: &Sandbox, name: &str, folder: &str) {
    for patch in patches(user, name, folder) {
        patch.apply(false).unwrap();
        assert!(!patch.apply(true).unwrap() && !patch.is_outdated().unwrap());
    }
}

fn disconnect(user: &Sandbox, name: &str) {
    for patch in patches(user, name, "/a") {
        assert!(patch.remove(false).unwrap());
        patch.delete_file_if_empty().unwrap();
    }
}

#[test]
fn every_agent_is_registered_found_and_unregistered_without_a_trace() {
    for agent in mnemo_adapters::Agent::ALL {
        let user = Sandbox::new();
        let found = || {
            patches(&user, agent.name(), "/b")
                .into_iter()
                .map(|patch| patch.is_in_place().unwrap())
        };
        assert!(found().len() > 0 && found().all(|is| !is), "{agent}");
        connect(&user, agent.name(), "/a");
        assert!(found().all(|is| is), "{agent}");
        disconnect(&user, agent.name());
        for patch in patches(&user, agent.name(), "/a") {
            assert!(!patch.path().exists(), "{}", patch.path());
        }
    }
}

#[cfg(unix)]
#[test]
fn claude_json_is_read_and_written_under_claude_codes_lock() {
    let user = Sandbox::new();
    let [file, lock] = [".claude.json", ".claude.json.lock"].map(|name| user.home().join(name));
    let server = patches(&user, "claude", "/a").remove(0);
    // Claude Code saves the file after the patch was planned, and crashes with the lock held.
    user.write(&file, "{\"numStartups\": 2}");
    std::fs::create_dir(&lock).unwrap();
    let folder = std::fs::File::open(&lock).unwrap();
    folder.set_modified(std::time::UNIX_EPOCH).unwrap();

    assert!(server.apply(false).unwrap());

    let text = user.read(file);
    assert!(text.contains("numStartups") && text.contains("mnemo-cli") && !lock.exists());
}

#[test]
fn the_users_codex_hooks_never_move() {
    let (user, own) = (
        Sandbox::new(),
        json!({"type": "command", "command": "date"}),
    );
    connect(&user, "codex", "/a");
    let path = user.home().join(".codex/hooks.json");
    let mut file = user.read_json(&path);
    let mut push = |pointer: &str, value: Value| {
        file.pointer_mut(pointer)
            .unwrap()
            .as_array_mut()
            .unwrap()
            .push(value);
    };
    push("/hooks/SessionStart", json!({"hooks": [own]}));
    push("/hooks/UserPromptSubmit/0/hooks", own.clone());
    user.write_json(&path, &file);
    let stayed = || {
        let hooks = &user.read_json(&path)["hooks"];
        assert_eq!(hooks["SessionStart"][1]["hooks"][0], own);
        assert_eq!(hooks["UserPromptSubmit"][0]["hooks"][1], own);
        assert_eq!(hooks["SessionStart"].as_array().unwrap().len(), 2);
    };

    connect(&user, "codex", "/moved");
    stayed();
    for _ in 0..2 {
        disconnect(&user, "codex");
        stayed();
        assert!(!user.read(&path).contains("mnemo") && !user.read(&path).contains("PostToolUse"));
        connect(&user, "codex", "/a");
        stayed();
    }
}

#[test]
fn an_older_server_entry_gains_the_variables_and_keeps_the_users() {
    let toml = |list: &str| {
        format!(
            "[mcp_servers.mnemo]\ncommand = 'mnemo-cli'\nargs = ['mcp', 'serve']\nenv_vars = [{list}]\n"
        )
    };
    let gemini = json!({"mcpServers": {"mnemo": {"command": "mnemo-cli", "args": ["mcp", "serve"], "env": {"GH_TOKEN": "MINE"}}}});
    for (name, file, old, wanted) in [
        (
            "codex",
            ".codex/config.toml",
            toml("'SSH_AUTH_SOCK',\n'MINE', # why\n"),
            "\"GIT_SSH_COMMAND\"",
        ),
        (
            "codex",
            ".codex/config.toml",
            toml("") + "# MINE\n",
            "\"SSH_AUTH_SOCK\"",
        ),
        (
            "gemini",
            ".gemini/settings.json",
            gemini.to_string(),
            "\"$SSH_AUTH_SOCK\"",
        ),
    ] {
        let user = Sandbox::new();
        let path = user.write(user.home().join(file), old);
        assert!(patches(&user, name, "/a")[1].is_outdated().unwrap());
        connect(&user, name, "/a");
        let new = user.read(&path);
        for part in [wanted, "MNEMO_TOKEN", "EMBED_API_KEY", "MINE"] {
            assert!(new.contains(part), "{part}: {new}");
        }
        disconnect(&user, name);
        assert!(!path.exists() || !user.read(&path).contains("MNEMO"));
    }
}

#[test]
fn what_gemini_passes_for_an_unset_variable_is_unset() {
    let host = without_blank_variables(Sandbox::new().host().with_vars([
        ("GEMINI_CLI", "1"),
        ("GIT_SSL_CERT", ""),
        ("MNEMO_TOKEN", "$MNEMO_TOKEN"),
        ("SSH_AUTH_SOCK", "/run/agent"),
    ]));
    let values = ["GIT_SSL_CERT", "MNEMO_TOKEN", "SSH_AUTH_SOCK"].map(|name| host.var(name));
    assert_eq!(values, [None, None, Some("/run/agent")]);
}

#[test]
fn each_setting_that_switches_mnemo_off_is_named() {
    let (codex, gemini) = ("~/.codex/config.toml", "~/.gemini/settings.json");
    for (name, file, text, named) in [
        (
            "codex",
            codex,
            "[features]\nhooks = false",
            "features.hooks is false",
        ),
        (
            "codex",
            ".codex/config.toml",
            "features = { hooks = false }",
            "features.hooks is false",
        ),
        (
            "codex",
            codex,
            "profile = 'p'\nprofiles.p.features.hooks = false",
            "profiles.p.features.hooks is false",
        ),
        (
            "codex",
            codex,
            "features = { hooks = true, codex_hooks = false }",
            "",
        ),
        (
            "codex",
            codex,
            "[hooks.state.'HOOKS:session_start:0:0']\nenabled = false",
            "enabled is false",
        ),
        (
            "codex",
            codex,
            "[hooks.state.'HOOKS:session_start:1:0']\nenabled = false",
            "",
        ),
        (
            "gemini",
            gemini,
            r#"{"hooksConfig": {"enabled": false}}"#,
            "hooksConfig.enabled is false",
        ),
        (
            "gemini",
            gemini,
            r#"{"hooksConfig": {"disabled": ["mnemo"]}}"#,
            "hooksConfig.disabled lists mnemo",
        ),
        (
            "gemini",
            ".gemini/settings.json",
            r#"{"mcp": {"allowed": ["x"]}}"#,
            "mcp.allowed does not list mnemo",
        ),
        (
            "gemini",
            gemini,
            r#"{"mcp": {"allowed": ["x", "mnemo"], "excluded": ["y"]}}"#,
            "",
        ),
        (
            "gemini",
            gemini,
            r#"{"mcp": {"excluded": ["mnemo"]}}"#,
            "mcp.excluded lists mnemo",
        ),
        (
            "gemini",
            "~/.gemini/mcp-server-enablement.json",
            r#"{"mnemo": {"enabled": false}}"#,
            "mnemo.enabled is false",
        ),
        (
            "copilot",
            "~/.copilot/settings.json",
            r#"{"disabledMcpServers": ["mnemo"]}"#,
            "disabledMcpServers lists mnemo",
        ),
        (
            "copilot",
            "~/.copilot/config.json",
            "// x\n{\"disableAllHooks\": true}",
            "disableAllHooks is true",
        ),
        (
            "opencode",
            "opencode.json",
            r#"{"mcp": {"mnemo": {"enabled": false}}}"#,
            "mcp.mnemo.enabled is false",
        ),
    ] {
        let user = Sandbox::new();
        connect(&user, name, "/a");
        let path = file
            .strip_prefix("~/")
            .map_or_else(|| user.path(file), |file| user.home().join(file));
        user.write(
            &path,
            text.replace(
                "HOOKS",
                user.home().join(".codex").join("hooks.json").as_str(),
            ),
        );
        let found = agent(name).switched_off(&user.host(), &Checkout::locate(&user.host()));
        assert_eq!(found.len(), usize::from(!named.is_empty()), "{text}");
        assert!(
            found.iter().all(|it| it.problem.ends_with(named)),
            "{found:?}"
        );
    }
}
