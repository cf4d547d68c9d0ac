//! The wiki and the hooks last as long as the memory folder would have: through rebuilds, upgrades and shared checkouts.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;

use mnemo_testkit::{Json, Sandbox, Utf8PathBuf, Value};

use crate::chat::{Chat, start};
use crate::cli::{Cli, connected, declared, sorted, with_memory};

fn in_container(sandbox: Sandbox) -> Sandbox {
    sandbox.with_var("container", "docker")
}

/// Throws away the home folder, except for `.claude` and git's settings.
fn rebuild(sandbox: &Sandbox) {
    for entry in sandbox.home().read_dir_utf8().unwrap() {
        let path = entry.unwrap().into_path();
        if !matches!(path.file_name(), Some(".claude" | ".gitconfig")) {
            fs::remove_dir_all(&path)
                .or_else(|_| fs::remove_file(&path))
                .unwrap();
        }
    }
}

fn install(sandbox: &Sandbox, folder: &str) -> Utf8PathBuf {
    let cli = sandbox.root().join(folder).join("mnemo-cli");
    fs::create_dir_all(cli.parent().unwrap()).unwrap();
    let built = env!("CARGO_BIN_EXE_mnemo-cli");
    if fs::hard_link(built, &cli).is_err() {
        sandbox.command("cp").args([built, cli.as_str()]).ok();
    }
    cli
}

/// What the first registered hook tells a new chat, run as Claude Code runs it.
fn registered_brief(sandbox: &Sandbox) -> String {
    let settings = sandbox.read_json(sandbox.local_settings());
    let command = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"].text();
    let shell = sandbox.command("sh").args(["-c", command]);
    let output = shell.stdin(start().to_string()).ok();
    assert_eq!(output.stderr, "");
    let reply = output.json();
    reply["hookSpecificOutput"]["additionalContext"]
        .text()
        .to_owned()
}

fn server(sandbox: &Sandbox) -> Utf8PathBuf {
    let file = sandbox.read_json(sandbox.home().join(".claude.json"));
    let entry = &file["projects"][sandbox.checkout().as_str()]["mcpServers"]["mnemo"];
    entry["command"].text().into()
}

fn codes(sandbox: &Sandbox) -> Vec<String> {
    let doctor = sandbox.mnemo("doctor --json").output().json();
    let mut codes = sorted(&doctor["findings"], "code");
    // A team note of the sample links to a personal one.
    codes.retain(|code| code != "dangling-link");
    codes
}

fn data_dir(sandbox: &Sandbox) -> Utf8PathBuf {
    mnemo_local::DataDir::locate(&sandbox.host())
        .root()
        .to_owned()
}

#[test]
fn a_rebuilt_container_briefs_its_chats_without_a_command() {
    let user = in_container(with_memory());
    let cli = install(&user, "home/bin");
    user.command(&cli).words("connect --project ACME").ok();
    user.add("Pump", "It runs at dawn.");
    let before = user.export();

    rebuild(&user);

    let brief = registered_brief(&user);
    assert!(
        brief.contains("Pump") && brief.contains("Night owl"),
        "{brief}"
    );
    assert!(server(&user).is_file());
    assert_eq!(user.export(), before);
    assert_eq!(codes(&user), [""; 0]);
}

#[test]
fn data_in_the_config_folder_is_hidden_from_git_and_holds_no_tokens() {
    let user = in_container(with_memory());
    let claude = user.home().join(".claude");
    let before = user.digest();
    user.mnemo("connect --project ACME --dry-run").ok();
    user.assert_unchanged(&before);
    user.add("Pump", "It runs at dawn.");

    assert!(data_dir(&user).starts_with(&claude));
    user.git(["-C", claude.as_str(), "init", "--quiet"]);
    let status = user.command("git").args(["-C", claude.as_str()]);
    let status = status.words("status --short -uall").ok().stdout;
    assert!(!status.contains("mnemo-data"), "{status}");
    let local = mnemo_local::Local::open(user.host()).unwrap();
    assert_eq!(
        local.data().credentials(),
        user.data_dir().join("credentials.json")
    );
    assert!(local.config_path().starts_with(&claude));
}

#[test]
fn the_data_folder_follows_what_lasts() {
    let user = Sandbox::new();
    let [volume, named] = ["volume", "named"].map(|name| user.root().join(name));
    let with_config = |folder| user.clone().with_var("CLAUDE_CONFIG_DIR", folder);
    assert_eq!(data_dir(&user), user.data_dir());
    let work = user.home().join(".claude-work");
    assert_eq!(data_dir(&with_config(&work)), user.data_dir());
    assert!(data_dir(&in_container(with_config(&work))).starts_with(&work));
    assert!(data_dir(&with_config(&volume)).starts_with(&volume));
    let chosen = in_container(user.clone()).with_var("MNEMO_DATA_DIR", &named);
    assert_eq!(data_dir(&chosen), named);

    fs::create_dir(&volume).unwrap();
    symlink(&volume, user.home().join(".claude")).unwrap();
    assert_eq!(data_dir(&user), user.home().join(".claude/mnemo-data"));
    user.write(user.data_dir().join("machine-id"), "an earlier one");
    fs::create_dir(volume.join("mnemo-data")).unwrap();
    assert_eq!(data_dir(&user), user.data_dir());
}

#[test]
fn processes_without_the_variable_find_the_same_data() {
    let plain = in_container(declared());
    let [first, second] = ["first", "second"].map(|name| {
        let config = plain.root().join(name);
        fs::create_dir(&config).unwrap();
        plain.clone().with_var("CLAUDE_CONFIG_DIR", config)
    });
    first.add("Pump", "It runs at dawn.");
    assert_eq!(plain.search("dawn"), ["ACME-D1"]);
    assert_eq!(second.search("dawn"), ["ACME-D1"]);

    rebuild(&plain);

    assert_eq!(second.search("dawn"), ["ACME-D1"]);
}

#[test]
fn connect_moves_a_containers_earlier_data_to_where_it_lasts() {
    let user = in_container(connected());
    user.add("Pump", "It runs at dawn.");
    user.write(
        user.data_dir().join("credentials.json"),
        r#"{"servers": {}}"#,
    );
    let before = user.export();
    assert_eq!(codes(&user), ["data-in-container"]);

    user.mnemo("connect").ok();

    assert!(user.wiki_dir().join("pump.md").is_file());
    assert!(!data_dir(&user).join("credentials.json").exists());
    assert_eq!(codes(&user), [""; 0]);
    rebuild(&user);
    assert_eq!(user.export(), before);
}

#[test]
fn a_lost_wiki_is_noticed_and_comes_back_from_the_archive() {
    for lost in ["", "memory-projects"] {
        let user = with_memory();
        user.remember("project_pay.md", "The walrus earns most.");
        user.mnemo("connect --project ACME --personal project_pay.md")
            .ok();
        let notes = || {
            let note = |it: &Value| format!("{} {}", it["title"], it["space"]);
            let mut notes = Vec::from_iter(user.export().items().iter().map(note));
            notes.sort();
            notes
        };
        let before = notes();
        fs::remove_dir_all(user.data_dir().join(lost)).unwrap();
        if lost.is_empty() {
            user.add("Pump", "It runs at dawn.");
            assert!(user.hook(start()).ok().mentions("mnemo-cli connect"));
        }
        assert_ne!(codes(&user), [""; 0]);

        user.mnemo("connect").ok();

        let mut after = notes();
        after.retain(|note| !note.contains("Pump"));
        assert_eq!(after, before);
        assert_eq!(user.files_holding(user.wiki_dir(), "walrus"), [""; 0]);
        assert_eq!(codes(&user), [""; 0]);
    }
}

#[test]
fn deleted_and_excluded_notes_are_not_taken_for_lost() {
    let user = connected();
    for key in ["ACME-D1", "ACME-D2", "ACME-D3"] {
        user.mnemo("knowledge delete").arg(key).ok();
    }
    user.mnemo("connect").ok();
    assert_eq!(sorted(&user.export(), "title"), ["Night owl"]);

    let user = declared();
    user.remember("project_pay.md", "The walrus earns most.");
    user.mnemo("connect --exclude project_pay.md").ok();
    user.mnemo("connect").ok();
    assert_eq!(user.search("walrus"), [""; 0]);
}

#[test]
fn a_host_and_its_container_share_a_checkout() {
    let host = with_memory();
    let container = in_container(host.second_user("Bo"));
    let [outside, inside] = ["host-bin", "container-bin"].map(|folder| install(&host, folder));
    // Each side sees the checkout at its own path, and only its own program.
    let switch = |from: &Sandbox, to: &Sandbox, hidden: &Utf8PathBuf, shown: &Utf8PathBuf| {
        let _ = fs::remove_dir_all(to.checkout());
        fs::rename(from.checkout(), to.checkout()).unwrap();
        fs::rename(hidden, hidden.with_extension("hidden")).unwrap();
        let _ = fs::rename(shown.with_extension("hidden"), shown);
    };
    host.command(&outside).words("connect --project ACME").ok();

    switch(&host, &container, &outside, &inside);
    let path = format!("{}:/usr/bin:/bin", inside.parent().unwrap());
    let brief = registered_brief(&container.clone().with_var("PATH", path));
    assert!(brief.contains("ACME"), "{brief}");
    assert_eq!(server(&container), inside);
    container.command(&inside).words("connect").ok();
    container.add("Pump", "It runs at dawn.");
    assert!(registered_brief(&container).contains("Pump"));

    switch(&container, &host, &inside, &outside);
    fs::rename(container.home(), host.root().join("hidden-home")).unwrap();
    assert!(registered_brief(&host).contains("Release window"));
    assert_eq!(codes(&host), [""; 0]);
    let hurried = mnemo_local::Access::TimeLimited(std::time::Duration::from_secs(60));
    let local = mnemo_local::Local::open(host.host()).unwrap();
    let memory = local.memory(local.connected(), hurried).unwrap();
    assert!(memory.actor().to_string().contains("Ada"));
    let settings = host.read(host.local_settings());
    host.command(&outside).words("connect").ok();
    assert_eq!(host.read(host.local_settings()), settings);
    host.mnemo("disconnect").ok();
    assert!(host.files_holding(".claude", "mnemo").is_empty());
}

#[test]
fn hooks_and_tools_outlast_a_pruned_version() {
    let user = with_memory();
    let real = install(&user, "home/.nvm/versions/node/v22.3.0/lib/m");
    let link = user.home().join(".nvm/versions/node/v22.3.0/mnemo-cli");
    symlink(real, &link).unwrap();
    user.command(&link).words("connect --project ACME").ok();

    fs::remove_dir_all(user.home().join(".nvm")).unwrap();

    assert!(registered_brief(&user).contains("Release window"));
    assert!(server(&user).is_file());
}

#[test]
fn a_linked_settings_file_keeps_the_other_checkouts_auto_memory() {
    for kind in ["file", "dangling", "folder", "hard", "to here"] {
        let user = with_memory();
        let is_far = matches!(kind, "file" | "dangling" | "folder");
        let other = user.second_checkout(if is_far {
            "far/away/gadgets"
        } else {
            "gadgets"
        });
        let shared = user.root().join("dotfiles/settings.local.json");
        fs::create_dir(shared.parent().unwrap()).unwrap();
        if !matches!(kind, "dangling" | "folder") {
            user.write(&shared, "{}\n");
        }
        for file in [user.local_settings(), other.local_settings()] {
            let folder = file.parent().unwrap();
            if kind != "folder" {
                fs::create_dir(folder).unwrap();
            }
            match kind {
                "folder" => symlink(shared.parent().unwrap(), folder),
                "hard" => fs::hard_link(&shared, &file),
                "to here" if file == user.local_settings() => fs::write(&file, "{}\n"),
                "to here" => symlink(user.local_settings(), &file),
                _ => symlink(&shared, &file),
            }
            .unwrap();
        }

        let connect = user.mnemo("connect --project ACME").ok();

        assert!(connect.mentions("through a link"), "{kind}");
        assert_eq!((user.switch(), other.switch()), (None, None), "{kind}");
        assert!(user.archives().is_empty(), "{kind}");
    }
}

#[test]
fn subfolders_are_imported_unless_turned_off() {
    for (flag, found) in [("", 1), ("--subfolders", 1), ("--subfolders=false", 0)] {
        let user = declared();
        user.remember("daily/project_log.md", "The walrus came.");
        user.remember("private/project_pay.md", "The narwhal earns most.");
        user.remember("MEMORY.md", "- [Log](daily/project_log.md) — a visit\n");
        let source = mnemo_orchestrator::import::Source::of_folder(user.memory_dir()).unwrap();
        let options = mnemo_orchestrator::import::Options::default();
        assert!(options.subfolders && source.left_behind(&options).unwrap().is_empty());

        user.mnemo("connect").words(flag).ok();

        assert_eq!(user.search("walrus").len(), found, "{flag}");
        let private = user.search("narwhal");
        assert!(private.len() == found && private.iter().all(|key| key.starts_with("ME-")));
    }
}
