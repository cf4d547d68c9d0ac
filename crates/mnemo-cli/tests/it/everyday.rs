//! The commands at the top, the help, and what a person at a terminal sees.

use insta::assert_snapshot;
use mnemo_testkit::{Json, Sandbox, Transcript, secrets};

use crate::cli::{Cli, connected, with_memory};
use crate::team::{Remote, body, by_hand, record, sync, team, teammate};

#[test]
fn help_is_grouped() {
    let sandbox = Sandbox::new();
    let mut transcript = Transcript::new(&sandbox);
    for words in ["--help", "knowledge --help", "add --help", "serch fog"] {
        transcript.run(sandbox.mnemo(words));
    }
    assert_snapshot!(transcript);
}

#[test]
fn a_short_form_answers_as_its_knowledge_form_does() {
    let sandbox = connected();
    let elsewhere = sandbox.plain_folder("elsewhere");
    for words in ["search freeze", "show ACME-D2", "tidy", "log", "list"] {
        let long = sandbox.json(&format!("knowledge {words}"));
        assert_eq!(sandbox.json(words), long, "{words}");
    }
    let found = elsewhere.mnemo("--json search freeze --project ACME").ok();
    assert_eq!(found.json()["hits"].column("key"), ["ACME-D2"]);
}

#[test]
fn add_needs_only_the_text() {
    let sandbox = connected();
    let added = sandbox.json("add 'use pnpm'");
    assert_eq!(added["title"], "use pnpm");
    assert_eq!(body(&sandbox, added["key"].text()), "use pnpm");
    assert_eq!(sandbox.json("add use turbo too")["title"], "use turbo too");
    let piped = sandbox
        .mnemo("add --json")
        .stdin("\u{feff}# Ports\r\nUse 8080.\r\n");
    assert_eq!(piped.ok().json()["title"], "Ports");
    sandbox.mnemo("add").exits(2);
    let with_secret = || {
        sandbox
            .mnemo("add")
            .arg(format!("Use {}", secrets::github_token()))
    };
    assert!(with_secret().exits(1).mentions("line 1 of the body"));
    let allowed = with_secret().words("--allow-secret 1 --json").ok().json();
    assert!(!allowed["title"].text().contains("ghp_"), "{allowed}");
    sandbox
        .mnemo("add '<private>the door code</private>'")
        .exits(2);
    sandbox.json(&format!("undo {}", added["receipt"].text()));
    assert_eq!(sandbox.search("pnpm"), [""; 0]);
}

#[test]
fn a_write_on_a_terminal_says_what_changed_once() {
    let sandbox = connected();
    for number in 0..3 {
        sandbox.add(&format!("Tide {number}"), "The tide turns at noon.");
    }
    sandbox.write("notes.md", "A file.");
    let mut transcript = Transcript::new(&sandbox);
    for words in [
        "add 'use pnpm'",
        "add 'use pnpm'",
        "edit 'use pnpm' --replace pnpm yarn",
        "add notes.md",
        "add '-f is banned'",
        "edit 'Working agreements'",
        "add '- a list item'",
        "add --type feedback 'Never run terraform apply'",
        "add --personal 'Cy is on sick leave for migraine.'",
        "move ME-D2 --to project",
        "edit ACME-D2 --replace noon ten",
        "show ACME-D2",
        "search freeze",
        "undo",
        "undo ACME-D7",
        "rm ACME-D1 ACME-D2 ACME-D3 ACME-D4 ACME-D5 ACME-D6 ACME-D7",
    ] {
        transcript.record(&sandbox.mnemo(words).var("NO_COLOR", "1").on_terminal());
    }
    let outside = sandbox.plain_folder("elsewhere");
    transcript.record(
        &outside
            .mnemo("add 'Drink tea'")
            .var("NO_COLOR", "1")
            .on_terminal(),
    );
    assert_snapshot!(transcript);
}

#[test]
fn a_title_that_repeats_the_first_sentence_follows_it() {
    let sandbox = connected();
    for (added, text, title) in [
        ("'use pnpm'", "never use pnpm", "never use pnpm"),
        (
            "'Tag it. Then push.'",
            "Intro\nTag it. Then rest.",
            "Tag it",
        ),
        ("'# Ports\nUse 80.'", "Use 8080.", "Ports"),
        ("--title Tides 'Tides turn at six.'", "At ten.", "Tides"),
        ("'Lock up'", "<private>Code 12</private> Shut it", "Shut it"),
    ] {
        let key = sandbox.json(&format!("add {added}"))["key"].clone();
        let edit = sandbox.mnemo("edit --json").arg(key.text()).stdin(text);
        assert_eq!(edit.ok().json()["title"], title);
    }
}

#[test]
fn add_tells_of_piped_text_that_it_does_not_store() {
    let sandbox = connected();
    let log = sandbox.write("build.log", "It failed.");
    let editor = format!(
        "'{}' add 'Build log' < '{log}'; true",
        env!("CARGO_BIN_EXE_mnemo-cli")
    );
    let output = sandbox
        .mnemo("add")
        .var("EDITOR", editor)
        .var("NO_COLOR", "1")
        .on_terminal();
    assert_snapshot!(output.stdout.lines().next().unwrap());
}

#[test]
fn an_approval_on_a_terminal_says_so() {
    let (_remote, ada, bo) = team();
    ada.mnemo("review --set all").ok();
    sync(&[&ada, &bo]);
    bo.mnemo("edit ACME-D2 --replace noon ten").ok();
    sync(&[&bo, &ada]);
    let mut transcript = Transcript::new(&ada);
    transcript.record(
        &ada.mnemo("review ACME-D2")
            .var("NO_COLOR", "1")
            .on_terminal(),
    );
    assert_snapshot!(transcript);
}

#[test]
fn connect_claims_no_more_than_it_did() {
    let ada = with_memory();
    let mut transcript = Transcript::new(&ada);
    let mut connect = || {
        let run = ada.mnemo("connect --project ACME").var("NO_COLOR", "1");
        transcript.record(&run.on_terminal());
    };
    ada.write(".claude/settings.local.json", "{ // no JSON");
    connect();
    ada.write(".claude/settings.local.json", "{}");
    ada.remember("project_key.md", secrets::github_token());
    ada.remember("project_tide.md", "The tide turns at noon.");
    ada.write(
        ".claude/agent-memory-local/reviewer/habits.md",
        "Read the tests first.",
    );
    connect();
    ada.remember("project_key.md", "The key is in the vault.");
    ada.remember("project_tide.md", "The tide turns at ten.");
    ada.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    connect();
    assert_snapshot!(transcript);
}

#[test]
fn what_is_new_is_fetched_first() {
    let (remote, ada, bo) = team();
    bo.mnemo("add 'use pnpm'").ok();
    sync(&[&bo]);
    let new = || {
        ada.mnemo("log --new --json")
            .var("MNEMO_BACKGROUND_SYNC", "1")
            .ok()
    };
    assert!(
        remote
            .offline(new)
            .stderr
            .contains("there may be more news")
    );
    assert_eq!(new().json()["news"].column("title"), ["use pnpm"]);
}

#[test]
fn log_is_the_one_view() {
    let (_remote, ada, bo) = team();
    for day in 1..=6 {
        bo.remember(
            &format!("project_day{day}.md"),
            format!("Day {day} has {day} tides."),
        );
    }
    bo.mnemo("import-local").ok();
    bo.mnemo("edit ACME-D1 --body 'Run the linter first.'").ok();
    bo.mnemo("edit ACME-D2 --body 'Releases go out on Fridays.'")
        .ok();
    bo.mnemo("pin ACME-D2").ok();
    sync(&[&bo, &ada]);
    let mut transcript = Transcript::new(&ada);
    let commands = [
        "log --limit 3",
        "log ACME-D2 --diff --author bo",
        "log --author nobody",
        "log 'Working agreements'",
        "log --new --author nobody",
        "log --new ACME-D2",
        "log --new",
        "log --new",
    ];
    record(&mut transcript, "Ada", &ada, &commands);
    assert_snapshot!(transcript);
    let first = ada.json("log ACME-D2")["entries"][1]["revision"].clone();
    ada.json(&format!("edit ACME-D2 --restore {}", first.text()));
    assert!(body(&ada, "ACME-D2").contains("Freeze at noon."));
    assert_eq!(ada.json("log --all"), ada.json("knowledge audit"));
    assert_eq!(
        ada.json("log")["entries"],
        ada.json("knowledge receipts")["receipts"]
    );
}

#[test]
fn a_long_change_buries_no_other_on_a_terminal() {
    let (_remote, ada, bo) = team();
    let steps = String::from_iter((1..=20).map(|step| format!("Step {step}.\n")));
    bo.add("Deploy", &steps);
    let agreement = bo.mnemo("add --type feedback --title Checks");
    agreement.stdin(steps.replace("Step", "Check")).ok();
    sync(&[&bo, &ada]);
    let shown = ada.mnemo("log --new").on_terminal();
    assert!(
        shown.mentions("Check 20.") && shown.mentions("Step 5."),
        "{shown}"
    );
    assert!(!shown.mentions("Step 20."), "{shown}");
    let mut transcript = Transcript::new(&ada);
    transcript.record(&shown);
    assert_snapshot!(transcript);
    assert!(ada.mnemo("log ACME-D4 --diff").ok().mentions("Step 20."));
}

#[test]
fn disconnect_leaves_no_empty_settings_file_unless_git_tracks_it() {
    for is_tracked in [false, true] {
        let sandbox = connected();
        if is_tracked {
            sandbox.git(["add", "--force", ".claude"]);
        }
        sandbox.mnemo("disconnect").ok();
        assert_eq!(sandbox.local_settings().exists(), is_tracked);
    }
}

#[test]
fn a_deleted_entry_is_found_by_its_title_and_of_several_the_last() {
    let (_remote, ada, _) = team();
    for (name, text) in [("early", "At dawn."), ("late", "At dusk.")] {
        let add = ada.mnemo("add --title 'When the pumps run' --name");
        add.arg(name).stdin(text).ok();
        ada.mnemo("delete 'When the pumps run'").ok();
    }
    let log = ada.mnemo("log 'when the pumps run' --diff").ok().stdout;
    assert!(
        log.contains("At dusk.") && !log.contains("At dawn."),
        "{log}"
    );
    let shown = ada.mnemo("show 'When the pumps run'").output().stderr;
    assert!(shown.contains("deleted"), "{shown}");
}

#[test]
fn without_a_key_connect_prints_a_command_that_works() {
    let sandbox = with_memory();
    let before = sandbox.digest();
    let command = |user: &Sandbox, words: &str| {
        let output = user.mnemo(words).output();
        let text = output.stdout + &output.stderr;
        text.split('`').nth(1).unwrap().replace("mnemo-cli ", "")
    };
    assert_eq!(
        command(&sandbox, "connect --dry-run"),
        "connect --dry-run --project WIDGETS"
    );
    assert_eq!(
        command(&sandbox, "connect --wiki '../my wiki'"),
        "connect --wiki '../my wiki' --project WIDGETS"
    );
    sandbox.assert_unchanged(&before);
    sandbox.mnemo(&command(&sandbox, "connect")).ok();

    // Another repository of that name must not get this one's wiki.
    let other = sandbox.second_checkout("other");
    other.git([
        "remote",
        "add",
        "origin",
        "git@example.org:other/widgets.git",
    ]);
    assert_eq!(command(&other, "connect"), "connect --project WIDGETS2");
    for (name, key) in [
        ("my app.v2", "MY-APP-V2"),
        ("温室", "PROJECT"),
        ("me", "ME2"),
    ] {
        let words = command(&sandbox.second_checkout(name), "connect");
        assert_eq!(words, format!("connect --project {key}"));
    }
}

#[test]
fn connect_fits_a_screen() {
    let ada = by_hand(with_memory());
    for number in 0..8 {
        ada.remember(&format!("project_key{number}.md"), secrets::github_token());
    }
    ada.remember("hints.md", "The build cache is in `target/`.");
    ada.remember("project_tool.md", "The tool is in /home/ada/bin/tool.");
    ada.remember("project_leave.md", "Bo is on sick leave for depression.");
    let remote = Remote::new(&ada, "team");
    let mut transcript = Transcript::new(&ada);
    let mut show = |user: &Sandbox, words: &str| {
        transcript.record(&user.mnemo(words).var("NO_COLOR", "1").on_terminal());
    };
    show(&ada, "connect --project ACME --dry-run");
    show(&ada, "connect --project ACME --exclude *key* --dry-run");
    show(&ada, "connect --project ACME --exclude *key*");
    ada.write(
        ada.wiki_dir().join("away.md"),
        "# Away\n\nCy is on sick leave for migraine.\n",
    );
    ada.mnemo("list").ok();
    show(&ada, &format!("connect --wiki {} --dry-run", remote.path));
    show(&ada, &format!("connect --wiki {}", remote.path));
    let bo = teammate(&ada, "Bo");
    bo.remember("project_own.md", "Staging resets at night.");
    show(&bo, "connect");
    show(&by_hand(ada.plain_folder("empty")), "connect --project NEW");
    assert_snapshot!(transcript);

    let listed = with_memory()
        .mnemo("connect --project ACME --list")
        .on_terminal();
    assert_eq!(listed.stdout.matches("receipt").count(), 4, "{listed}");
    assert!(
        listed.mentions("✓ import") && !listed.mentions("switch:"),
        "{listed}"
    );
    assert!(listed.mentions("user_role.md ->"), "{listed}");
}

#[test]
fn edit_opens_the_editor_and_loses_nothing() {
    let sandbox = connected();
    let drafts = sandbox.write(sandbox.home().join("tmp/.keep"), "");
    let drafts = drafts.parent().unwrap();
    let edit = |words: &str, script: &str| {
        let editor = sandbox.write(sandbox.home().join("my editor.sh"), script);
        let run = sandbox.mnemo(words).var("EDITOR", format!("sh '{editor}'"));
        run.var("TMPDIR", drafts.as_str())
            .var("NO_COLOR", "1")
            .on_terminal()
    };
    let rewrite = |sed: &str| format!("sed '{sed}' \"$1\" > \"$1.new\"; mv \"$1.new\" \"$1\"\n");
    sandbox
        .mnemo("add --title Steps")
        .stdin("one\n\ntwo\n\nthree")
        .ok();
    let mut transcript = Transcript::new(&sandbox);

    transcript.record(&edit("edit Steps", "true"));
    let meanwhile = format!(
        "'{}' edit Steps --replace three 3\n",
        env!("CARGO_BIN_EXE_mnemo-cli")
    );
    let merged = edit(
        "edit Steps",
        &(meanwhile + &rewrite("s/^one/1/; s/^description:.*/description: Counts/")),
    );
    assert_eq!(merged.code, 0, "{merged}");
    let shown = sandbox.json("show Steps");
    assert_eq!(
        (shown["body"].text(), shown["description"].text()),
        ("1\n\ntwo\n\n3", "Counts")
    );
    assert_eq!(edit("add", "printf 'Use pnpm.\\r\\n' >> \"$1\"").code, 0);
    assert_eq!(body(&sandbox, "'Use pnpm'"), "Use pnpm.");
    // Ctrl-C reaches mnemo too, which is the parent of the editor's shell.
    let interrupted = sandbox
        .mnemo("add")
        .var("EDITOR", "kill -INT $PPID $$; echo Go on. >>");
    assert_eq!(interrupted.on_terminal().code, 0);
    assert_eq!(body(&sandbox, "'Go on'"), "Go on.");
    assert_eq!(drafts.read_dir().unwrap().count(), 1);

    let refused = edit(
        "edit Steps",
        &format!("echo 'quokka {}' >> \"$1\"", secrets::github_token()),
    );
    let mut failed = edit("edit Steps", "echo wombat >> \"$1\"; exit 1");
    for (output, word) in [(&refused, "quokka"), (&failed, "wombat")] {
        let kept = sandbox.files_holding(drafts, word);
        assert!(
            output.code == 1 && output.mentions(kept[0].file_name().unwrap()),
            "{output}"
        );
    }
    assert_eq!(body(&sandbox, "Steps"), "1\n\ntwo\n\n3");
    assert_eq!(sandbox.files_holding(drafts, "title: Steps").len(), 1);
    let name = sandbox.files_holding(drafts, "wombat").remove(0);
    failed.stdout = failed.stdout.replace(name.file_name().unwrap(), "[draft]");
    transcript.record(&failed);
    assert_snapshot!(transcript);
}

#[test]
fn filters_are_spelt_alike_and_the_log_leaves_out_what_a_sync_adjusted() {
    let (_, ada, bo) = team();
    let edit = bo.json("edit ACME-D2 --replace noon dusk");
    sync(&[&bo, &ada]);
    ada.json(&format!("undo {}", edit["receipt"].text()));
    sync(&[&ada]);
    ada.json("add --personal 'The dusk train is slow'");
    let actions = |words: &str| ada.json(words)["entries"].column("action").join(" ");
    assert_eq!(actions("log --personal -n 1"), "knowledge.add");
    let of_team = "log --space project -n 1 --since yesterday";
    assert_eq!(actions(of_team), "knowledge.undo");
    assert!(ada.mnemo("log --all").ok().mentions("synced the key"));
    assert_eq!(ada.json("search dusk --personal")["hits"].items().len(), 1);
    let listed = |words: &str| ada.json(words)["entries"].items().len();
    assert_eq!(listed("list -n 2"), 2);
    assert_eq!(listed("list --personal --since 1h"), 1);
    assert_eq!(
        listed("list --personal --until 1h"),
        listed("list --personal") - 1
    );
}
