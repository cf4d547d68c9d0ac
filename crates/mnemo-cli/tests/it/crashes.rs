//! Whatever cuts a command short, nothing is lost, and the same command finishes the job.

mod job;

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Stdio;

use mnemo_testkit::{Json, Output};

use self::job::Job;
use crate::cli::{Cli, connected, sorted};
use crate::dice::Dice;

const PROGRAM: &str = env!("CARGO_BIN_EXE_mnemo-cli");

/// Aborts at every `step`th fault point in turn, until the command outlives them. Gives their names.
fn at_points(job: &Job, step: usize) -> Vec<String> {
    let mut seen = Vec::new();
    for nth in (step..).step_by(step) {
        job.rewind();
        let run = job.run().var("MNEMO_FAULT_AT", nth.to_string());
        let ended = run.to_command().output().unwrap();
        if ended.status.success() {
            break;
        }
        let stderr = String::from_utf8_lossy(&ended.stderr);
        let (_, point) = stderr.rsplit_once("fault at ").expect(&stderr);
        job.assert_recovers(&format!("point {nth}, {}", point.trim()));
        seen.push(point.trim().to_owned());
    }
    seen
}

fn at_every_point(job: &Job, expected: &[&str]) {
    let seen = at_points(job, 1);
    for point in expected {
        assert!(
            seen.iter().any(|seen| seen == point),
            "no {point} in {seen:?}"
        );
    }
}

fn killed(job: &Job) {
    let mut dice = Dice(7);
    for _ in 0..4 {
        job.rewind();
        let percent = dice.roll(100) as u32;
        let mut command = job.run().to_command();
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        std::thread::sleep(job.takes * percent / 100);
        child.kill().unwrap();
        child.wait().unwrap();
        job.assert_recovers(&format!("a kill at {percent}%"));
    }
}

/// Whether the run failed or had to leave a page for later, which it must do with a reason.
fn failed_cleanly(output: &Output, reasons: &[&str]) -> bool {
    let explained = (output.code == 1 || output.mentions("has to wait"))
        && reasons.iter().any(|reason| output.mentions(reason));
    assert!(output.code == 0 || explained, "{output}");
    explained
}

/// No file may grow past a size, which tears writes in the middle.
fn without_room(job: &Job) {
    let mut failures = 0;
    for blocks in [0, 1, 6, 64] {
        job.rewind();
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\"");
        let shell = job.user.command("sh").args(["-c", &script, "sh", PROGRAM]);
        let output = shell.words(&job.words).output();
        failures += usize::from(failed_cleanly(&output, &["too large", "disk", "git"]));
        job.assert_truthful(&output);
        job.assert_recovers(&format!("a limit of {blocks} blocks:\n{output}"));
    }
    assert!(failures > 0);
}

fn with_a_read_only_folder(job: &Job) {
    let user = &job.user;
    let folders = [
        user.wiki_dir(),
        user.data_dir().join("desk"),
        user.data_dir().join("index"),
        user.home().join(".claude"),
        user.checkout().to_owned(),
    ];
    let mut failures = 0;
    for folder in folders {
        job.rewind();
        if !folder.exists() {
            continue;
        }
        let root = user.root().metadata().unwrap();
        let owner = format!("{}:{}", root.uid(), root.gid());
        // The journal stays writable, so that a write fails half-way.
        let find = user.command("find").arg(&folder);
        find.words("-type d ! -name .mnemo-wiki -exec chmod a-w {} +")
            .ok();
        let output = user.unprivileged(PROGRAM).words(&job.words).output();
        user.command("chown")
            .args(["-hR", &owner, user.root().as_str()])
            .ok();
        user.command("chmod")
            .args(["-R", "u+w", folder.as_str()])
            .ok();
        failures += usize::from(failed_cleanly(&output, &["ermission denied", "readonly"]));
        job.assert_recovers(&format!("{folder} was read-only:\n{output}"));
    }
    assert!(failures > 0);
}

/// The home is a small file system that only this run sees.
fn on_a_full_disk(job: &Job) {
    let script = r#"set -e; room=$1; shift
        cp -a "$HOME" "$TMPDIR/in"; mount -t tmpfs tmpfs "$HOME"; cp -a "$TMPDIR/in/." "$HOME"
        mount -o "remount,size=$(($(df -k --output=used "$HOME" | tail -1) + room))k" "$HOME"
        code=0; "$@" || code=$?
        cp -a "$HOME" "$TMPDIR/out"; exit $code"#;
    let (user, mut failures) = (&job.user, 0);
    for room in (0..48).step_by(4).chain([64, 128, 192]) {
        job.rewind();
        let shell = user
            .command("unshare")
            .args(["-m", "sh", "-c", script, "sh"]);
        let output = shell
            .args([&room.to_string(), PROGRAM])
            .words(&job.words)
            .output();
        failures += usize::from(failed_cleanly(&output, &["No space", "disk", "git"]));
        fs::remove_dir_all(user.home()).unwrap();
        fs::rename(user.root().join("tmp/out"), user.home()).unwrap();
        job.assert_truthful(&output);
        job.assert_recovers(&format!("{room} KiB of room:\n{output}"));
    }
    assert!(failures > 0);
}

macro_rules! jobs {
    ($($(#[$slow:meta])? $job:ident: $points:expr,)*) => {$(
        mod $job {
            use super::*;

            #[test]
            #[cfg_attr(not(debug_assertions), ignore = "only a debug build has fault points")]
            $(#[$slow])?
            fn survives_every_fault_point() {
                at_every_point(&Job::$job(), &$points);
            }

            #[test]
            fn survives_kills_and_failing_writes() {
                let job = Job::$job();
                killed(&job);
                without_room(&job);
                with_a_read_only_folder(&job);
            }

            #[test]
            #[ignore = "needs Linux and the right to mount in a namespace of its own"]
            fn survives_a_full_disk() {
                on_a_full_disk(&Job::$job());
            }
        }
    )*};
}

jobs! {
    connect: ["file-filled", "journal-committed", "index-tables", "archive-renamed"],
    #[ignore = "slow: some of these points are tried below"]
    connect_to_a_remote: ["pushed", "archive-renamed"],
    import: ["page-removed", "archive-read"],
    add: ["page-empty", "catalog-saved"],
    edit: ["page-filled"],
    relocate: ["page-placed", "page-removed"],
    undo_a_move: ["page-placed", "page-removed"],
    #[ignore = "slow: some of these points are tried below"]
    sync: ["journal-committed", "pushed", "ledger-unsaved"],
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only a debug build has fault points")]
fn work_with_a_remote_survives_some_fault_points() {
    assert!(at_points(&Job::connect_to_a_remote(), 11).len() > 2);
    assert!(at_points(&Job::sync(), 5).len() > 2);
}

#[test]
fn damage_to_any_bookkeeping_file_loses_no_entry() {
    let job = Job::add();
    let user = &job.user;
    let state = user.wiki_dir().join(".mnemo-wiki");
    let index = user.data_dir().join("index/ACME.sqlite");
    let expected = sorted(&user.export(), "body");
    for file in [state.join("journal"), state.join("catalog"), index] {
        for (percent, cut) in [(0, true), (45, true), (0, false), (30, false), (80, false)] {
            job.rewind();
            let mut bytes = fs::read(&file).unwrap();
            let at = bytes.len() * percent / 100;
            if cut {
                bytes.truncate(at);
            } else {
                let len = bytes.len() / 6;
                bytes[at..at + len].fill(0xff);
            }
            user.write(&file, bytes);
            job.run().ok();
            let damage = format!("{file} at {percent}%, cut: {cut}");
            assert_eq!(sorted(&user.export(), "body"), expected, "{damage}");
            assert_eq!(user.search("freeze"), ["ACME-D2"], "{damage}");
        }
    }
}

#[test]
fn only_an_exact_repeat_of_a_live_write_is_the_same_write() {
    let user = connected();
    let first = user.add("Cache", "Warmed at six.\n");
    assert_eq!(user.add("Cache", "Warmed at six.\n"), first);
    assert_ne!(user.add("Cache", "Warmed at ten.\n")["id"], first["id"]);
    user.mnemo("knowledge undo")
        .arg(first["receipt"].text())
        .ok();
    assert_eq!(user.add("Cache", "Warmed at six.\n")["state"], "live");
}
