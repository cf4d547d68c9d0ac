//! Each Claude Code profile has its own personal space.

use mnemo_local::{Local, Session};
use mnemo_testkit::{Sandbox, Value, json};

use crate::user::{connect, local, profile, session};

fn configure(user: &Sandbox, config: Value) {
    user.write_json(user.config_dir().join("config.json"), &config);
}

/// Which of the tests' notes the session has.
fn notes_in(session: &Session) -> Vec<&'static str> {
    let memory = session.memory();
    let rows = format!("{:?}", memory.list(&memory.filter()).unwrap());
    let words = ["violin", "pager"].into_iter();
    words.filter(|word| rows.contains(word)).collect()
}

#[cfg(unix)]
#[test]
fn spellings_and_links_of_one_folder_are_one_profile() {
    use std::os::unix::fs::symlink;

    use mnemo_local::Asker;

    let in_chat = |user: &Sandbox| {
        let local = Local::for_chat(user.host().with_agent(Some("claude"))).unwrap();
        notes_in(&local.session(Asker::Chat).unwrap())
    };
    let user = Sandbox::new();
    connect(&user, "ACME", "violin");
    connect(&profile(&user, ".claude-work"), "ACME", "pager");
    symlink(user.home().join(".claude-work"), user.home().join("link")).unwrap();
    for (folder, word) in [
        (".claude", "violin"),
        (".claude-work/", "pager"),
        (".claude/../.claude-work", "pager"),
        ("link", "pager"),
    ] {
        assert_eq!(in_chat(&profile(&user, folder)), [word], "{folder}");
    }

    std::fs::rename(user.home().join(".claude"), user.home().join("dotfiles")).unwrap();
    symlink(user.home().join("dotfiles"), user.home().join(".claude")).unwrap();
    assert_eq!(in_chat(&user), ["violin"]);
}

#[test]
fn the_keys_at_the_top_of_the_config_are_the_main_desks_alone() {
    let hobby = Sandbox::new();
    let job = hobby.second_checkout("job");
    configure(&hobby, json!({"memory_dir": "~/notes"}));
    connect(&profile(&hobby, ".claude-private"), "HOBBY", "violin");
    connect(&profile(&job, ".claude-work"), "JOB", "pager");
    assert_eq!(local(&hobby).desk_dir(), hobby.home().join("notes"));
    assert_eq!(notes_in(&session(&job)), ["pager"]);
}

#[test]
fn a_profile_section_that_cannot_work_is_refused() {
    let user = Sandbox::new();
    for (profiles, problem) in [
        (json!({"work": {}}), "a profile is named \"work\""),
        (
            json!({"~/w": {"main_desk": true, "memory_dir": "~/n"}}),
            "also a personal space of its own",
        ),
        (
            json!({"~/w": {"personal_wiki": "u", "memory_dir": "~/n"}}),
            "cannot be used together",
        ),
    ] {
        configure(&user, json!({"profiles": profiles}));
        let error = Local::open(user.host()).unwrap_err();
        assert!(error.to_string().contains(problem), "{error}");
    }
}
