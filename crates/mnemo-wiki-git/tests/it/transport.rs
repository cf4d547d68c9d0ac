//! Remotes that refuse or say nothing, and environments that get in the way.
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use mnemo_wiki::{WikiClient, WikiError};
use mnemo_wiki_git::{GitUrl, is_public};

use crate::{Team, batch, entry, id, store};

const PATIENCE: Duration = Duration::from_secs(60);

fn script(team: &Team, path: &str, body: &str) {
    let path = team.root.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, format!("#!/bin/sh\n{body}\n")).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// Serves an empty repository at `/open`, the same at `/closed` to any login, and nothing else.
fn serve() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request = lines
                .take_while(|line| !line.is_empty())
                .collect::<String>();
            let known = request.contains("Authorization:");
            let status = match request.split(['/', ' ']).nth(2) {
                Some("closed") if !known => "401 No\r\nWWW-Authenticate: Basic realm=\"x\"",
                Some("open" | "closed") => {
                    "200 OK\r\nContent-Type: application/x-git-upload-pack-advertisement"
                }
                _ => "404 No",
            };
            let body = "001e# service=git-upload-pack\n00000000";
            let _ = write!(
                stream,
                "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
                body.len()
            );
        }
    });
    address
}

#[test]
fn a_refused_push_gives_the_reason_and_leaves_no_trace() {
    let team = Team::new();
    let first = team.store([entry("Pumps", "At dawn.")]);
    script(
        &team,
        "remote.git/hooks/pre-receive",
        "echo frozen for the audit >&2; exit 1",
    );
    let wiki = team.wiki("a");
    let sent = batch(&wiki, [entry("Valves", "Shut.")]);
    let error = wiki.apply(&sent).unwrap_err();
    let expected = "remote: frozen for the audit; pre-receive hook declined";
    assert!(
        matches!(&error, WikiError::Denied { reason, .. } if reason == expected),
        "{error:?}"
    );
    assert_eq!(wiki.get(id("Valves")).unwrap(), None);
    assert_eq!(team.log(), first);

    fs::remove_file(team.root.join("remote.git/hooks/pre-receive")).unwrap();
    assert!(wiki.apply(&sent).unwrap()[0].applied().is_some());
}

#[test]
fn a_hostile_environment_does_not_derail_a_sync() {
    let team = Team::new();
    let root = &team.root;
    for hook in ["pre-push", "reference-transaction"] {
        script(
            &team,
            &format!("hooks/{hook}"),
            &format!("case $GIT_DIR in */a) touch {root}/ran; exit 1;; esac"),
        );
    }
    let config = format!(
        "[core]\nhooksPath={root}/hooks\nautocrlf=true\nabbrev=5\n[commit]\ngpgSign=true\n[push]\ngpgSign=true\n\
         [gpg]\nprogram=false\n[log]\nshowSignature=true\nshowRoot=false\n[diff]\norderFile=/missing\n\
         [safe]\nbareRepository=explicit\n[i18n]\nlogOutputEncoding=UTF-16\n[url \"{root}/\"]\ninsteadOf=file:///alias/\n"
    );
    fs::write(root.join("config"), config).unwrap();
    let redirected = [
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_OBJECT_DIRECTORY",
        "GIT_QUARANTINE_PATH",
    ];
    let host = (team.host.clone().with_cwd(root.join("removed")))
        .with_vars(redirected.map(|name| (name, root.join("elsewhere"))))
        .with_vars([
            ("GIT_NAMESPACE", "x"),
            ("GIT_AUTHOR_NAME", "Other"),
            ("GIT_TRACE", "1"),
        ])
        .with_var("GIT_CONFIG_GLOBAL", root.join("config"));
    let wiki = team.open(host, "file:///alias/remote.git", "a", Some("ACME"));
    let written = store(&wiki, [entry("Pumps", "At dawn.")]);
    assert_eq!(team.log(), written);
    assert!(!root.join("ran").exists() && !root.join("elsewhere").exists());
}

#[test]
fn a_sync_with_nothing_to_do_starts_one_git() {
    let team = Team::new();
    team.store([entry("Pumps", "At dawn.")]);
    let cursor = team.wiki("a").changes(None).unwrap().cursor;
    let (root, path) = (&team.root, team.host.var("PATH").unwrap());
    script(
        &team,
        "bin/git",
        &format!("echo \"$*\" >> {root}/calls; PATH='{path}' exec git \"$@\""),
    );
    let host = team.host.clone().with_var("PATH", root.join("bin"));
    let wiki = team.open(host, "remote.git", "a", Some("ACME"));
    wiki.refresh().unwrap();
    assert_eq!(wiki.changes(Some(&cursor)).unwrap().versions, []);
    assert!(wiki.get(id("Pumps")).unwrap().is_some());
    let calls = fs::read_to_string(root.join("calls")).unwrap();
    assert!(
        calls.lines().count() == 1 && calls.contains(" fetch "),
        "{calls}"
    );
}

#[test]
fn a_silent_server_is_given_up_on() {
    let team = Team::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/w.git", listener.local_addr().unwrap());
    let wiki = team.open(team.host.clone(), &url, "a", None);
    let error = wiki
        .with_timeout(Duration::from_secs(1))
        .refresh()
        .unwrap_err();
    assert!(
        matches!(&error, WikiError::Unreachable { reason, .. } if reason.contains("within 1s")),
        "{error:?}"
    );
}

#[test]
fn the_users_ssh_command_is_used_and_killed_at_the_timeout() {
    let team = Team::new();
    let root = &team.root;
    assert!(
        team.host
            .command("mkfifo")
            .arg("alive")
            .status()
            .unwrap()
            .success()
    );
    script(
        &team,
        "own-ssh",
        &format!("exec 3>{root}/alive; echo started >&3; sleep 120; echo survived >&3"),
    );
    fs::write(
        root.join(".gitconfig"),
        format!("[core]\nsshCommand={root}/own-ssh\n[ssh]\nvariant=ssh\n"),
    )
    .unwrap();
    // Opened for writing too, so that opening it does not wait for the script.
    let held = fs::File::options()
        .read(true)
        .write(true)
        .open(root.join("alive"))
        .unwrap();
    let mut pipe = fs::File::open(root.join("alive")).unwrap();
    let wiki = team.open(team.host.clone(), "git@example.invalid:w.git", "a", None);
    wiki.with_timeout(Duration::from_secs(2))
        .refresh()
        .unwrap_err();
    drop(held);
    let mut said = String::new();
    pipe.read_to_string(&mut said).unwrap();
    assert_eq!(said, "started\n");
}

#[test]
fn logins_come_from_helpers_and_never_from_a_prompt() {
    let (team, server) = (Team::new(), serve());
    script(
        &team,
        "askpass",
        &format!("touch {}/asked; echo x", team.root),
    );
    let host = team
        .host
        .clone()
        .with_var("GIT_ASKPASS", team.root.join("askpass"));
    let refresh = |path| {
        team.open(host.clone(), &format!("{server}/{path}"), "a", None)
            .refresh()
    };
    assert!(matches!(refresh("closed"), Err(WikiError::Denied { .. })));
    assert!(!team.root.join("asked").exists());
    team.git(
        ".",
        &[
            "config",
            "--global",
            "credential.helper",
            "!f() { echo username=u; echo password=p; }; f",
        ],
    );
    assert_eq!(refresh("closed").unwrap(), []);
    let error = refresh("app.wiki.git").unwrap_err();
    assert!(
        error.to_string().contains("create its first page"),
        "{error}"
    );
}

#[test]
fn a_remote_is_public_only_if_a_stranger_can_read_it() {
    let (team, server) = (Team::new(), serve());
    fs::write(
        team.root.join(".netrc"),
        "machine 127.0.0.1 login u password p\n",
    )
    .unwrap();
    let set = |name: &str, value: &str| team.git(".", &["config", "--global", name, value]);
    set(
        "credential.helper",
        "!f() { echo username=u; echo password=p; }; f",
    );
    set(&format!("http.{server}/.extraHeader"), "Authorization: x");
    let public = |text: &str| {
        is_public(
            &team.host,
            &GitUrl::parse(text, &team.root).unwrap(),
            PATIENCE,
        )
        .unwrap()
    };
    assert!(public(&format!("{server}/open")));
    assert!(!public(&format!("{server}/closed")));
    assert!(!public(&format!("{server}/missing")));
    assert!(!public("remote.git"));
    set(&format!("url.{server}/.insteadOf"), "git@example.invalid:");
    assert!(public("git@example.invalid:open"));
    assert!(!public("git@example.invalid:closed"));

    // As a proxy, the server finds no repository under the whole URL that it is then asked for.
    set("http.proxy", &server);
    assert!(!public(&format!("{server}/open")));
}

#[cfg(unix)]
#[test]
fn the_mirror_is_free_while_a_push_waits_for_the_remote() {
    let team = Team::new();
    let (arrived, gate) = (team.root.join("arrived"), team.root.join("gate"));
    let script = format!(
        "#!/bin/sh\ntouch '{arrived}'\nwhile [ -d '{}' ] && [ ! -e '{gate}' ]; do sleep 0.05; done\n",
        team.root
    );
    std::fs::write(team.root.join("hook"), script).unwrap();
    let installed = team
        .host
        .command("install")
        .args(["-D", "-m755", "hook", "remote.git/hooks/pre-receive"])
        .status();
    assert!(installed.unwrap().success());
    std::thread::scope(|scope| {
        let pushing = scope.spawn(|| team.store([crate::entry("Pumps", "At dawn.")]));
        while !arrived.exists() && !pushing.is_finished() {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        let refreshed = team.wiki("a").refresh();
        std::fs::write(&gate, "").unwrap();
        refreshed.unwrap();
    });
    assert_eq!(team.log().len(), 1);
}
