//! Each example, run in a throw-away home.

use std::time::Duration;

use mnemo_testkit::{Json, Run, Sandbox, fixture, json};

#[test]
fn each_example_does_its_job() {
    let notes = fixture("memory-shapes/folder");
    for (program, argument, expected) in [
        (env!("CARGO_BIN_EXE_find-memory"), None, "auto memory is on"),
        (
            env!("CARGO_BIN_EXE_patch-setting"),
            None,
            "\"Bash(make test)\"",
        ),
        (
            env!("CARGO_BIN_EXE_import-folder"),
            Some(&notes),
            "20 for the team, 7 personal",
        ),
        (
            env!("CARGO_BIN_EXE_own-back-end"),
            None,
            "the back end passed",
        ),
        (
            env!("CARGO_BIN_EXE_connect-and-brief"),
            None,
            "connected: true\nfound: Release window",
        ),
    ] {
        let output = Sandbox::new().command(program).args(argument).ok();
        assert!(output.stdout.contains(expected), "{output}");
    }
}

fn lines_memory(user: &Sandbox, words: &str) -> Run {
    user.command(env!("CARGO_BIN_EXE_lines-memory"))
        .words(words)
}

#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    for _ in 0..1200 {
        if holds() {
            return;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    panic!("no background sync did it");
}

#[test]
fn an_outside_back_end_is_joined_synced_in_the_background_and_shown() {
    let ada = Sandbox::new().with_var("MNEMO_BACKGROUND_SYNC", "1");
    ada.remember("project_window.md", "Releases go out on Tuesdays.");
    let file = ada.root().join("acme.jsonl");
    let url = format!("lines://{file}");
    lines_memory(&ada, "connect --project ACME --wiki")
        .arg(&url)
        .ok();
    assert!(ada.read(&file).contains("Tuesdays") && !ada.memory_dir().exists());

    let bo = ada.second_user("Bo").with_var("MNEMO_BACKGROUND_SYNC", "1");
    bo.write(".mnemo.json", ada.read(".mnemo.json"));
    lines_memory(&bo, "connect").ok();
    assert!(lines_memory(&bo, "brief").ok().mentions("Tuesdays"));

    lines_memory(&ada, "knowledge add --title Cache --body 'Warmed at six.'").ok();
    eventually(|| ada.read(&file).contains("Warmed at six."));
    let start = json!({"hook_event_name": "SessionStart", "cwd": bo.checkout()});
    eventually(|| {
        lines_memory(&bo, "hook")
            .stdin(start.to_string())
            .ok()
            .mentions("Cache")
    });

    let status = lines_memory(&ada, "status --json").ok().json();
    assert_eq!(status["sync"].column("url"), [url.as_str()]);
    assert!(lines_memory(&ada, "status").ok().mentions(&url));
    assert!(
        lines_memory(&bo, "doctor")
            .ok()
            .mentions("nothing is wrong")
    );
}

#[test]
fn a_program_without_the_back_end_keeps_the_folder() {
    let user = Sandbox::new();
    user.remember("project_window.md", "Releases go out on Tuesdays.");
    let declared = json!({"project": "ACME", "wiki": user.root().join("team.git")});
    user.write_json(".mnemo.json", &declared);
    let mut local = mnemo_kit::Local::open(user.host()).unwrap();
    let connected = local.connect(&"ACME".parse().unwrap(), &Default::default(), &mut |_| {});
    assert!(!connected.is_ok_and(|report| report.succeeded()));
    assert!(user.memory_dir().exists() && !user.local_settings().exists());
}
