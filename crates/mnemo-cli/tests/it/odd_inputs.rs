//! Files that nobody means to write, and the limits, under a cap on memory.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::net::TcpStream;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use mnemo_testkit::{Json, Run, Sandbox, Utf8Path, Utf8PathBuf};

use crate::cli::{Cli, declared, with_memory};
use crate::served::{Listening, bearer, status};

const IMPORT: &str = "knowledge import-local --project ACME";

/// A run that may use this much memory. One that hangs or spins is ended, and fails its test.
fn capped(user: &Sandbox, mebibytes: u32, words: &str) -> Run {
    capped_under("timeout 600", user, mebibytes, words)
}

fn capped_under(wrapper: &str, user: &Sandbox, mebibytes: u32, words: &str) -> Run {
    let script = format!(
        "ulimit -d {}; ulimit -t 60; exec {wrapper} \"$@\"",
        mebibytes << 10
    );
    let program = env!("CARGO_BIN_EXE_mnemo-cli");
    user.command("sh")
        .args(["-c", &script, "sh", program])
        .words(words)
}

/// A file of 4 GiB that takes no room.
fn huge(user: &Sandbox, path: &Utf8Path) {
    File::create(user.write(path, ""))
        .unwrap()
        .set_len(4 << 30)
        .unwrap();
}

/// The files that `connect` must read before it may change them.
fn settings_files(user: &Sandbox) -> [Utf8PathBuf; 4] {
    [
        user.local_settings(),
        user.path(".mnemo.json"),
        user.config_dir().join("config.json"),
        user.home().join(".claude.json"),
    ]
}

#[test]
fn files_with_nearly_the_same_name_each_keep_their_text() {
    let user = declared();
    let names: [&[u8]; 9] = [
        b"project_cache.md",
        b"project_Cache.md",
        b"project_cache.MD",
        "project_caf\u{e9}.md".as_bytes(),
        "project_cafe\u{301}.md".as_bytes(),
        b"project_caf\xe9.md",
        b"project_caf\xe8.md",
        b"project_two\nlines.md",
        b"project_two lines.md",
    ];
    fs::create_dir_all(user.memory_dir()).unwrap();
    let write = |n: usize, text: &str| {
        let path = user
            .memory_dir()
            .as_std_path()
            .join(OsStr::from_bytes(names[n]));
        fs::write(path, format!("{text} {n}.\n")).unwrap();
    };
    (0..names.len()).for_each(|n| write(n, "Note"));
    user.import("");
    // An edit replaces its own file's entry, and not that of a look-alike.
    [0, 3, 5, 7].into_iter().for_each(|n| write(n, "Edited"));
    user.mnemo(IMPORT).ok();

    let entries = user.export();
    let mut texts: Vec<_> = (entries.column("body").into_iter())
        .map(|body| body.lines().next().unwrap())
        .collect();
    texts.sort_by_key(|text| text.split(' ').nth(1));
    assert_eq!(
        texts.concat(),
        "Edited 0.Note 1.Note 2.Edited 3.Note 4.Edited 5.Note 6.Edited 7.Note 8."
    );
}

#[test]
fn pipes_and_link_loops_among_notes_and_pages_are_passed_over() {
    let user = with_memory();
    user.import("");
    for folder in [
        user.memory_dir(),
        user.wiki_dir(),
        user.checkout().to_owned(),
    ] {
        user.command("mkfifo").arg(folder.join("CLAUDE.md")).ok();
        symlink("CLAUDE.local.md", folder.join("CLAUDE.local.md")).unwrap();
    }
    let report = capped(&user, 64, IMPORT).arg("--json").ok().json();
    for file in ["CLAUDE.md", "CLAUDE.local.md"] {
        assert_eq!(report["entries"].only("file", file)["status"], "skipped");
    }
    let output = capped(&user, 64, "knowledge import-instructions --project ACME").output();
    assert!(output.code <= 1, "{output}");
    let entries = capped(&user, 64, "knowledge export --project ACME").ok();
    assert_eq!(entries.json_lines().items().len(), 4);
}

#[test]
fn an_odd_settings_file_is_named_and_nothing_is_archived() {
    for which in 0..4 {
        let user = with_memory();
        let file = &settings_files(&user)[which];
        let refuses = |reason: &str| {
            let output = capped(&user, 64, "connect --project ACME").exits(1);
            assert!(
                output.mentions(file.as_str()) && output.mentions(reason),
                "{output}"
            );
            assert!(user.memory_dir().exists(), "{output}");
            fs::remove_file(file).unwrap();
        };
        huge(&user, file);
        refuses(if which == 3 { "64 MiB" } else { "4 MiB" });
        user.command("mkfifo").arg(file).ok();
        refuses("regular file");
        symlink(file, file).unwrap();
        refuses("link");
        user.write(file, format!("{{\"a\": {}", "[".repeat(200_000)));
        refuses("");
    }
}

#[test]
fn deep_yaml_and_alias_bombs_are_kept_as_text() {
    let user = declared();
    let levels = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1));
    let blocks = [
        format!(
            "a0: &a0 [x, x]\n{}description: *a39",
            levels.collect::<String>()
        ),
        format!("deep: {}{}", "[".repeat(20_000), "]".repeat(20_000)),
        format!("deep: {}", "{a: ".repeat(20_000)),
        format!("deep:\n{}x", "- ".repeat(20_000)),
        (0..500).map(|n| format!("{}a:\n", " ".repeat(n))).collect(),
    ];
    for (n, block) in blocks.iter().enumerate() {
        let text = format!("---\nname: Odd {n}\n{block}\n---\nSurvivor {n}.\n");
        user.remember(&format!("project_{n}.md"), text);
    }
    capped(&user, 64, IMPORT).ok();
    let shown = user.export().to_string();
    for n in 0..blocks.len() {
        assert!(shown.contains(&format!("Survivor {n}.")), "{n} is lost");
    }
}

#[test]
#[ignore = "slow in a debug build"]
fn a_line_of_ten_megabytes_is_imported_whole() {
    let user = declared();
    user.remember("project_long.md", "wordy—".repeat(1_250_000));
    capped(&user, 256, IMPORT).ok();
    let entries = user.export();
    let dashes = entries
        .column("body")
        .into_iter()
        .map(|body| body.matches('—').count());
    assert_eq!(dashes.sum::<usize>(), 1_250_000);
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let user = with_memory();
    huge(&user, &user.memory_dir().join("project_huge.md"));
    huge(&user, &user.path("CLAUDE.md"));
    for words in [IMPORT, "knowledge import-instructions --project ACME"] {
        let output = capped(&user, 64, words).exits(1);
        assert!(output.mentions("16 MiB"), "{output}");
    }
    assert_eq!(user.export().items().len(), 4);
    assert!(user.memory_dir().exists());
}

#[test]
fn a_folder_past_the_limit_is_refused() {
    let user = declared();
    let mut note = Utf8PathBuf::new();
    for n in 0..=100_000 {
        // Links are far quicker to make than files, but one file can have only so many.
        if n % 10_000 == 0 {
            note = user.remember(&format!("{n}.md"), "Note.");
        } else {
            fs::hard_link(&note, note.with_file_name(format!("{n}.md"))).unwrap();
        }
    }
    let output = capped(&user, 64, IMPORT).exits(1);
    assert!(output.mentions("100,000 files"), "{output}");
}

#[test]
fn endless_input_is_refused() {
    let user = declared();
    for (words, code, limit) in [
        ("hook", 0, "32 MiB"),
        ("knowledge add --title Endless", 1, "16 MiB"),
    ] {
        let output = capped(&user, 128, words)
            .stdin(vec![b'a'; 160 << 20])
            .exits(code);
        assert!(output.mentions(limit), "{output}");
    }
}

#[test]
fn the_server_cuts_off_a_body_without_end_and_goes_on() {
    let user = Sandbox::new();
    let token = user.mnemo("admin --data srv add-user ada --role super-admin --json");
    let headers = bearer(token.ok().json()["token"].text());
    let serve = capped_under("", &user, 192, "serve --data srv --listen 127.0.0.1:0");
    let server = Listening::start(serve, &user.root().join("srv.log"));
    let mut stream = TcpStream::connect(&server.address).unwrap();
    let head = format!(
        "POST /knowledge/add HTTP/1.1\r\nhost: localhost\r\n{headers}transfer-encoding: chunked\r\n\r\n"
    );
    stream.write_all(head.as_bytes()).unwrap();
    let mebibyte = format!("100000\r\n{}\r\n", " ".repeat(1 << 20));
    let sent = (0..1024).take_while(|_| stream.write_all(mebibyte.as_bytes()).is_ok());
    assert!((32..96).contains(&sent.count()));
    assert_eq!(status(&server.ask("GET /me", &headers, "")), 200);
}
