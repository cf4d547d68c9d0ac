//! Each Claude Code profile has its own personal space.

use std::fs;

use insta::assert_snapshot;
use mnemo_testkit::{Json, Sandbox, Transcript, Utf8PathBuf, json};

use crate::chat::{Chat, start};
use crate::cli::{Cli, doctor_printed};
use crate::team::Remote;

const VARIABLE: &str = "CLAUDE_CONFIG_DIR";
/// A word of each note that the tests write.
const WORDS: [&str; 4] = ["violin", "pager", "garden", "standup"];

/// The same user and checkout, with the variable naming `folder` below the home folder.
fn profile(user: &Sandbox, folder: &str) -> Sandbox {
    let folder = user.home().join(folder);
    fs::create_dir_all(&folder).unwrap();
    user.clone().with_var(VARIABLE, folder)
}

/// Connects the checkout, with a `user` note about `word` in its memory folder.
fn connect(user: &Sandbox, project: &str, word: &str) {
    let folder = Utf8PathBuf::from(user.json("status")["memoryDir"].text());
    user.write(
        folder.join(format!("user_{word}.md")),
        format!("Talks about the {word}.\n"),
    );
    user.mnemo("connect --project").arg(project).ok();
}

fn note(user: &Sandbox, word: &str) {
    user.mnemo(&format!(
        "knowledge add --type user --title {word} --body 'Thinks of the {word}.'"
    ))
    .ok();
}

fn words_in(text: &str) -> Vec<&'static str> {
    WORDS
        .into_iter()
        .filter(|word| text.contains(word))
        .collect()
}

fn in_terminal(user: &Sandbox) -> Vec<&'static str> {
    words_in(&user.mnemo("knowledge export").ok().stdout)
}

fn in_chat(user: &Sandbox, agent: &str) -> Vec<&'static str> {
    words_in(&user.hook(start()).args(["--agent", agent]).ok().stdout)
}

fn in_tools(user: &Sandbox, client: &str) -> Vec<&'static str> {
    let hello = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {
        "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": client, "version": "1"}}});
    let call = json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "memory_brief"}});
    words_in(
        &user
            .mnemo("mcp serve")
            .stdin(format!("{hello}\n{call}\n"))
            .ok()
            .stdout,
    )
}

fn desk(user: &Sandbox) -> Utf8PathBuf {
    user.json("status")["personalDir"].text().into()
}

/// Two checkouts without the variable. `.claude-private` connected the first, and `.claude-work` the second.
fn two_checkouts(config: mnemo_testkit::Value) -> (Sandbox, Sandbox) {
    let hobby = Sandbox::new();
    let job = hobby.second_checkout("job");
    hobby.configure(config);
    connect(&profile(&hobby, ".claude-private"), "HOBBY", "violin");
    connect(&profile(&job, ".claude-work"), "JOB", "pager");
    (hobby, job)
}

/// Leaves what a release without profiles would have stored.
fn forget_profiles(checkouts: &[&Sandbox]) {
    fs::remove_file(checkouts[0].data_dir().join("profiles.json")).unwrap();
    checkouts[0].configure(json!({}));
    for checkout in checkouts {
        let mut binding = checkout.read_json(".git/mnemo.json");
        binding.as_object_mut().unwrap().remove("profiles");
        checkout.write_json(".git/mnemo.json", &binding);
    }
}

fn joined(work: &str) -> mnemo_testkit::Value {
    json!({"profiles": {"~/.claude-private": {"main_desk": true}, work: {"main_desk": true}}})
}

#[test]
fn a_checkout_belongs_to_the_profile_that_connected_it() {
    let (hobby, job) = two_checkouts(json!({}));
    for (checkout, folder, word) in [
        (&hobby, ".claude-private", "violin"),
        (&job, ".claude-work", "pager"),
    ] {
        assert_eq!(in_chat(&profile(checkout, folder), "claude"), [word]);
        assert_eq!(in_terminal(checkout), [word]);
        assert_eq!(in_tools(checkout, "codex-mcp-client"), [word]);
        assert_eq!(in_tools(checkout, "some-editor"), [word]);
        assert_eq!(in_chat(checkout, "codex"), [word]);
        assert_eq!(
            in_chat(&profile(checkout, ".claude-private"), "gemini"),
            [word]
        );
    }
    assert_eq!(
        in_chat(&profile(&job, ".claude-private"), "claude"),
        ["violin"]
    );
    assert_eq!(in_chat(&job, "claude"), [""; 0]);
    assert_eq!(in_tools(&job, "claude-code"), [""; 0]);

    let loose = job.plain_folder("loose");
    assert_eq!(in_tools(&loose, "codex"), [""; 0]);
    assert_eq!(
        in_tools(&profile(&loose, ".claude-work"), "codex"),
        ["pager"]
    );
    assert_eq!(job.files_holding(desk(&job), "violin"), [""; 0]);
    assert!(job.json("status")["obstacles"].items().is_empty());
}

#[test]
fn two_profiles_connect_one_checkout() {
    let plain = Sandbox::new();
    let work = profile(&plain, ".claude-work");
    connect(&work, "ACME", "pager");
    plain.remember("user_violin.md", "Talks about the violin.\n");
    plain.mnemo("connect").ok();
    for _ in 0..2 {
        assert_eq!(in_chat(&plain, "claude"), ["violin"]);
        assert_eq!(in_chat(&work, "claude"), ["pager"]);
    }
    assert_eq!(in_terminal(&plain), ["violin"]);
    assert_eq!(in_chat(&plain, "codex"), ["pager"]);

    let status = plain.json("status");
    let mut transcript = Transcript::new(&plain);
    transcript.run(plain.mnemo("disconnect --restore"));
    assert_eq!(plain.files_holding(plain.memory_dir(), "pager"), [""; 0]);
    assert_snapshot!(format!(
        "{}: {}\n{transcript}",
        status["profile"].text(),
        status["profileWhy"].text()
    ));
}

#[test]
fn those_keys_wait_for_a_default_profile_that_is_in_use() {
    let user = Sandbox::new();
    user.write(user.home().join(".claude.json"), "{}");
    user.configure(json!({"memory_dir": "~/notes"}));
    let work = profile(&user, ".claude-work");
    connect(&work, "ACME", "pager");
    assert_eq!(desk(&user.plain_folder("loose")), user.home().join("notes"));
    assert!(!user.home().join("notes").exists());
    assert_snapshot!(user.scrub(work.json("status")["warnings"][0].text()));
}

#[test]
fn each_profile_syncs_its_own_personal_wiki() {
    let plain = Sandbox::new().with_var("MNEMO_BACKGROUND_SYNC", "0");
    let work = profile(&plain, ".claude-work");
    let remotes = ["private", "work"].map(|name| Remote::new(&plain, name));
    for (user, remote, word) in [
        (&plain, &remotes[0], "violin"),
        (&work, &remotes[1], "pager"),
    ] {
        connect(user, "ACME", word);
        user.mnemo("sync").ok();
        user.mnemo("connect --personal-wiki").arg(&remote.path).ok();
    }
    plain.mnemo("sync").ok();
    assert_eq!(words_in(&remotes[0].git("log --all -p")), ["violin"]);
    assert_eq!(words_in(&remotes[1].git("log --all -p")), ["pager"]);
}

#[cfg(unix)]
#[test]
fn a_background_sync_acts_for_the_chat_that_started_it() {
    use std::os::unix::fs::PermissionsExt;

    let plain = Sandbox::new();
    connect(&profile(&plain, ".claude-work"), "ACME", "pager");
    let seen = plain.root().join("seen");
    let program = plain.write(
        "sync.sh",
        format!("#!/bin/sh\necho \"${VARIABLE}\" > {seen}\n"),
    );
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    plain.write_json(
        plain.data_dir().join("remotes/program.json"),
        &json!({"cli": program}),
    );
    plain.configure(
        json!({"profiles": {"~/.claude": {"personal_wiki": plain.root().join("notes.git")}}}),
    );

    plain
        .mnemo("knowledge add --type user --title violin --body Plays.")
        .var("CLAUDECODE", "1")
        .ok();

    let read = |_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        fs::read_to_string(&seen)
            .ok()
            .filter(|text| text.ends_with('\n'))
    };
    let named = (0..3000).find_map(read).expect("no sync was started");
    assert_eq!(named.trim(), plain.home().join(".claude"));
}

#[test]
fn joining_is_one_key_and_names_the_notes_that_it_leaves() {
    let (hobby, job) = two_checkouts(json!({}));
    let own = desk(&job);
    job.configure(joined("~/.claude-work/"));
    assert_eq!(in_terminal(&job), ["violin"]);
    let printed = doctor_printed(&job);

    fs::rename(own.join("user_pager.md"), desk(&job).join("user_pager.md")).unwrap();
    assert_eq!(in_terminal(&hobby), ["violin", "pager"]);
    assert!(job.json("status")["warnings"].items().is_empty());
    assert_snapshot!(printed);
}

#[test]
fn the_notes_of_a_renamed_profile_are_named() {
    let user = Sandbox::new();
    connect(&profile(&user, ".claude-old"), "ACME", "violin");
    fs::rename(
        user.home().join(".claude-old"),
        user.home().join(".claude-new"),
    )
    .unwrap();
    let renamed = profile(&user, ".claude-new");
    let warnings = renamed.json("status")["warnings"].clone();
    user.configure(json!({"profiles": {"~/.claude-new": {"main_desk": true}}}));
    assert_eq!(in_terminal(&renamed), ["violin"]);
    assert_snapshot!(user.scrub(warnings[0].text()));
}

#[test]
fn an_old_desk_of_one_profile_stays_its_own_whoever_comes_first() {
    for folder in [".claude-private", "far/away/private"] {
        for first in [None, Some(".claude-work"), Some(folder)] {
            let plain = Sandbox::new();
            let private = profile(&plain, folder);
            connect(&private, "ACME", "violin");
            note(&private, "garden");
            forget_profiles(&[&plain]);

            let seen = in_terminal(&first.map_or(plain.clone(), |first| profile(&plain, first)));
            assert_eq!(
                seen.is_empty(),
                first == Some(".claude-work"),
                "{folder} {first:?}"
            );
            assert_eq!(in_chat(&private, "claude"), ["violin", "garden"]);
            assert_eq!(in_chat(&plain, "codex"), ["violin", "garden"]);
            assert_eq!(in_chat(&plain, "claude"), [""; 0]);
            assert_eq!(desk(&private), plain.data_dir().join("desk"));
        }
    }
}

#[test]
fn a_copy_of_a_profile_starts_with_an_empty_desk() {
    let user = Sandbox::new();
    connect(&user, "ACME", "violin");
    forget_profiles(&[&user]);
    assert_eq!(in_terminal(&user), ["violin"]);
    let copy = profile(&user, ".claude-work");
    fs::copy(
        user.home().join(".claude.json"),
        user.home().join(".claude-work/.claude.json"),
    )
    .unwrap();
    assert_eq!(in_terminal(&copy), [""; 0]);
    assert_eq!(desk(&user), user.data_dir().join("desk"));
}

#[test]
fn an_old_desk_of_two_profiles_is_handed_out_and_loses_nothing() {
    for folder in [".claude-work", "far/away/work"] {
        let hobby = Sandbox::new();
        let job = hobby.second_checkout("job");
        let (private, work) = (profile(&hobby, ".claude-private"), profile(&job, folder));
        hobby.configure(joined(&format!("~/{folder}")));
        connect(&private, "HOBBY", "violin");
        connect(&work, "JOB", "pager");
        note(&private, "garden");
        work.mnemo("knowledge add --title standup --body 'Skips the standup.'")
            .ok();
        work.mnemo("knowledge move standup --to personal").ok();
        forget_profiles(&[&hobby, &job]);

        in_terminal(&private);
        assert_eq!(in_terminal(&work), ["pager", "standup"]);
        assert_eq!(in_terminal(&job), ["pager", "standup"]);
        assert_eq!(in_chat(&hobby, "codex"), ["violin"]);
        assert!(
            private
                .hook(start())
                .ok()
                .mentions("several profiles shared this personal space")
        );

        hobby.configure(json!({"personal_wiki": "https://example.com/notes.git"}));
        let status = private.json("status");
        assert!(status["sync"].items().is_empty());
        insta::allow_duplicates! { assert_snapshot!(hobby.scrub(status["warnings"][0].text())) }
        hobby.configure(json!({}));

        let old = hobby.data_dir().join("desk");
        fs::rename(old.join("garden.md"), desk(&private).join("garden.md")).unwrap();
        assert_eq!(in_terminal(&private), ["violin", "garden"]);
        assert!(private.json("status")["warnings"].items().is_empty());
    }
}
