//! Notes that the code has moved on from, clashes, and the tidying of both.

use mnemo_testkit::{Json, Sandbox, Transcript};
use serde_json::json;

use crate::chat::{Chat, empty_wiki, prompt};
use crate::cli::Cli;
use crate::front_ends::{Browser, call_tool, form_fields};

/// Each note's title and text, and the flag that it gets once the code has changed.
const PLANTED: [(&str, &str, &str); 4] = [
    (
        "Pump timing",
        "Set in `src/pump.rs`.",
        "src/pump.rs (renamed to src/motor.rs)",
    ),
    (
        "Valve wiring",
        "See water/valve.rs for the pins.",
        "src/water/valve.rs",
    ),
    (
        "Hose draining",
        "Call `drain_hose()` before frost.",
        "no longer has: drain_hose",
    ),
    (
        "Sprinkler retries",
        "We run with `MAX_RETRIES = 3`.",
        "MAX_RETRIES = 3, which is now 5",
    ),
];

fn commit(user: &Sandbox) {
    user.git(["add", "--all"]);
    user.git(["commit", "--quiet", "-m", "Change"]);
}

/// The notes hold on `main`, and not on the branch that is checked out.
fn planted() -> Sandbox {
    let user = empty_wiki();
    user.write("src/pump.rs", "fn pump() {}\n");
    user.write("src/water/valve.rs", "fn valve() {}\n");
    user.write(
        "src/lib.rs",
        "const MAX_RETRIES: u32 = 3;\nfn drain_hose() {}\n// Unlike never_there.\nfn fill_tank() {}\n",
    );
    commit(&user);
    for (title, body, _) in PLANTED {
        user.add(title, body);
    }
    user.add(
        "Tank filling",
        "`fill_tank()` in src/lib.rs does it; `never_there()` and `MAX_LITRES = 9` are plans.",
    );
    user.git(["switch", "--quiet", "-c", "rework"]);
    user.git(["mv", "src/pump.rs", "src/motor.rs"]);
    user.git(["rm", "--quiet", "src/water/valve.rs"]);
    user.write(
        "src/lib.rs",
        "const MAX_RETRIES: u32 = 5;\nfn fill_tank() {}\n",
    );
    commit(&user);
    user
}

fn queue(user: &Sandbox, reason: &str) -> Vec<String> {
    let all = user.json("knowledge tidy");
    let items = all["queue"]
        .items()
        .iter()
        .filter(|item| item["reason"] == reason);
    let mut titles: Vec<String> = items
        .map(|item| item["entry"]["title"].text().to_owned())
        .collect();
    titles.sort();
    titles
}

#[test]
fn each_kind_of_change_is_named_wherever_its_note_goes() {
    let user = planted();
    let doctor = user.mnemo("doctor").output().stdout;
    let (brief, browser) = (user.brief(), Browser::open(&user));
    for (at, (title, _, flag)) in PLANTED.into_iter().enumerate() {
        let key = format!("ACME-D{}", at + 1);
        let mut asking = prompt(&format!("What about the {title}?"));
        asking["session_id"] = json!(key);
        let places = [
            doctor.clone(),
            brief.clone(),
            user.context(asking).unwrap(),
            call_tool(&user, "memory_read", json!({"key": key})),
            call_tool(&user, "memory_search", json!({"query": title})),
            user.mnemo("knowledge search").arg(title).ok().stdout,
            user.mnemo("knowledge show").arg(&key).ok().stdout,
            browser.get(&format!("entries/{key}")),
            browser.get("tidy"),
        ];
        for told in places {
            assert!(told.contains(flag), "no {flag} in {told}");
        }
    }
    assert_eq!(queue(&user, "stale").len(), 4);
    assert!(!user.export().to_string().contains("motor"));
    user.git(["switch", "--quiet", "main"]);
    assert_eq!(queue(&user, "stale"), [""; 0]);
}

#[test]
fn still_true_holds_until_the_code_changes_again() {
    let user = planted();
    let mut transcript = Transcript::new(&user);
    transcript.run(user.mnemo("knowledge tidy"));
    transcript.note(&crate::cli::doctor_printed(&user));
    transcript.run(user.mnemo("knowledge tidy --still-true ACME-D4 ACME-D1"));
    call_tool(
        &user,
        "memory_tidy",
        json!({"action": "keep", "key": "ACME-D2"}),
    );
    let browser = Browser::open(&user);
    browser.post(
        "entries/ACME-D3/keep",
        &form_fields(&browser.get("tidy"))[..2],
    );
    transcript.run(user.mnemo("knowledge tidy"));
    insta::assert_snapshot!(transcript);
    assert!(!user.brief().contains("gone"));
    user.write(
        "src/lib.rs",
        "const MAX_RETRIES: u32 = 12;\nfn fill_tank() {}\n",
    );
    assert_eq!(queue(&user, "stale"), ["Sprinkler retries"]);
}

#[test]
fn a_write_shows_what_it_may_clash_with() {
    let user = empty_wiki();
    user.add("Deploy on Tuesdays", "We deploy on Tuesdays.");
    let write =
        |title, body| call_tool(&user, "memory_write", json!({"title": title, "body": body}));
    let answer = write("Deploys happen on Thursdays", "Thursday is deploy day.");
    assert!(
        answer.contains("We deploy on Tuesdays.") && answer.contains("settle"),
        "{answer}"
    );
    let answer = write("Logo colour", "It is teal.");
    assert!(!answer.contains("settle"), "{answer}");
    assert_eq!(queue(&user, "clashing"), ["Deploy on Tuesdays"]);
}

#[test]
fn one_write_replaces_a_fact_and_one_undo_brings_it_back() {
    let user = empty_wiki();
    user.add("Deploy on Tuesdays", "In the morning.");
    user.mnemo("knowledge add --title Lost --body Lost. --supersedes ACME-D9")
        .exits(1);
    let answer = call_tool(
        &user,
        "memory_write",
        json!({"title": "Deploy on Thursdays", "body": "At noon.", "supersedes": ["ACME-D1"]}),
    );
    assert!(answer.contains("It supersedes ACME-D1."), "{answer}");
    assert_eq!(user.search("deploy lost"), ["ACME-D2"]);
    let receipt = answer.split_once("Receipt ").unwrap().1.split(',').next();
    call_tool(&user, "memory_undo", json!({"receipt": receipt}));
    assert_eq!(user.search("deploy"), ["ACME-D1"]);
}

#[test]
fn an_edit_says_when_the_line_in_the_brief_keeps_the_old_fact() {
    let user = empty_wiki();
    user.mnemo("knowledge add --title Rounding --description 'Money rounds half even' --body 'We round money half even, per line.'")
        .ok();
    let edit = |old, new| {
        call_tool(
            &user,
            "memory_edit",
            json!({"key": "ACME-D1", "old_text": old, "new_text": new}),
        )
    };
    assert!(!edit("per line", "per invoice").contains("still says"));
    assert!(edit("half even", "half up").contains("the description still says \"even\""));
}

#[test]
fn a_correction_gets_a_reminder_twice_a_chat() {
    let user = empty_wiki();
    let prompts = [
        "Add a test.",
        "No, use pnpm.",
        "Never mind.",
        "From now on, sign commits.",
        "I told you not to push.",
    ];
    let reminded = prompts.map(|text| {
        user.context(prompt(text))
            .is_some_and(|told| told.contains("memory_write"))
    });
    assert_eq!(reminded, [false, true, false, true, false]);
}

#[test]
fn an_agent_works_through_the_queue_under_one_code() {
    let user = planted();
    user.add("Deploy on Tuesdays", "We deploy on Tuesdays.");
    user.add("Deploy on Thursdays", "We deploy on Thursdays.");
    user.add("Migration COMPLETE", "All tables are moved.");
    user.mnemo("knowledge add --title 'Billing quirk' --body 'Cents.' --agent reviewer")
        .ok();
    user.brief();
    call_tool(&user, "memory_read", json!({"key": "ACME-D5"}));
    assert_eq!(
        [queue(&user, "finished diary"), queue(&user, "never used")],
        [["Migration COMPLETE"], ["Billing quirk"]]
    );
    let texts = || user.json("knowledge list")["entries"].items().len();
    let before = texts();
    let listed = call_tool(&user, "memory_tidy", json!({}));
    let code = listed
        .split_once("memory_undo with ")
        .unwrap()
        .1
        .split(' ')
        .next();
    call_tool(
        &user,
        "memory_edit",
        json!({"key": "ACME-D4", "old_text": "= 3", "new_text": "= 5"}),
    );
    call_tool(
        &user,
        "memory_tidy",
        json!({"action": "supersede", "key": "ACME-D6", "by": "ACME-D7"}),
    );
    call_tool(&user, "memory_delete", json!({"key": "ACME-D8"}));
    assert_eq!((texts(), queue(&user, "stale").len()), (before - 2, 3));
    call_tool(&user, "memory_undo", json!({"receipt": code}));
    assert_eq!((texts(), queue(&user, "stale").len()), (before, 4));
}

#[test]
fn the_tool_definitions_stay_short() {
    let asked = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"});
    let listed = empty_wiki()
        .mnemo("mcp serve")
        .stdin(format!("{asked}\n"))
        .ok()
        .json();
    let tools = &listed["result"]["tools"];
    assert_eq!(tools.items().len(), 8);
    assert!(
        tools.to_string().len() < 5000,
        "{}",
        tools.to_string().len()
    );
}
