//! Which lines of a note a chat is told, and when it is told them again.

use mnemo_orchestrator::{Command, Edit, NewEntry};
use mnemo_testkit::{Sandbox, Value, json};

use crate::chat::{connect, connected, context, memory, prompt, reply, start, with_memory};

pub fn read(sandbox: &Sandbox, file: &str, content: &str) -> Value {
    sandbox.write(file, content);
    json!({"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": sandbox.path(file)}})
}

pub fn add(sandbox: &Sandbox, title: &str, body: &str) {
    memory(sandbox)
        .run(Command::Add(NewEntry::new(title, body)))
        .unwrap();
}

fn rewrite(sandbox: &Sandbox, title: &str, body: String) {
    let mut edit = Edit::default();
    edit.body = Some(body);
    memory(sandbox)
        .run(Command::Edit(title.into(), edit))
        .unwrap();
}

/// About 10 KB, with a section on each of three files.
fn handbook() -> String {
    let facts = [
        ("Money", "Amounts in src/ledger.rs are cents."),
        ("Water", "src/pump.rs stalls below five degrees."),
        ("Light", "src/lamp.rs dims at dusk."),
    ];
    let section = |(heading, fact): (&str, &str)| {
        let days = (0..60)
            .map(|day| format!("- On day {day} the {heading} meeting ended as was planned.\n"));
        format!("## {heading}\n\n{fact}\n\n{}\n", String::from_iter(days))
    };
    facts.map(section).concat()
}

#[test]
fn each_file_brings_its_own_passage_of_a_long_note() {
    let sandbox = connected();
    add(&sandbox, "Handbook", &handbook());
    let first = context(&sandbox, read(&sandbox, "src/ledger.rs", "")).unwrap();
    let second = context(&sandbox, read(&sandbox, "src/pump.rs", "")).unwrap();
    assert!(
        first.contains(">## Money") && first.contains("are cents") && !first.contains("stalls"),
        "{first}"
    );
    assert!(
        second.contains("stalls") && !second.contains("cents") && second.len() < 1000,
        "{second}"
    );
    assert_eq!(context(&sandbox, read(&sandbox, "src/pump.rs", "")), None);
}

#[test]
fn only_a_told_line_that_changes_comes_as_a_correction() {
    let sandbox = connected();
    add(&sandbox, "Handbook", &handbook());
    context(&sandbox, read(&sandbox, "src/pump.rs", "")).unwrap();

    let elsewhere = handbook().replace(
        "are cents.",
        "are whole euros now, as the bank has asked of us for years.",
    );
    rewrite(&sandbox, "Handbook", elsewhere.clone());
    assert_eq!(context(&sandbox, prompt("go on")), None);

    rewrite(
        &sandbox,
        "Handbook",
        elsewhere.replace("five degrees", "nine degrees"),
    );
    let told = context(&sandbox, prompt("go on")).unwrap();
    assert!(
        told.contains("corrected") && told.contains("nine degrees") && !told.contains("euros"),
        "{told}"
    );
    assert_eq!(context(&sandbox, prompt("go on")), None);

    memory(&sandbox)
        .run(Command::Delete(vec!["Handbook".into()]))
        .unwrap();
    let told = context(&sandbox, read(&sandbox, "src/other.rs", "")).unwrap();
    assert!(
        told.contains("[removed; do not rely on it] Handbook"),
        "{told}"
    );
    assert_eq!(context(&sandbox, prompt("go on")), None);
}

#[test]
fn what_the_brief_says_does_not_come_again_until_it_changes() {
    let sandbox = connected();
    add(&sandbox, "Cents", "Amounts in src/ledger.rs are cents.");
    memory(&sandbox)
        .run(Command::Pin(vec!["Cents".into()], true))
        .unwrap();
    add(&sandbox, "Stalls", "src/pump.rs stalls in frost.");
    let brief = reply(&sandbox, start()).unwrap().to_string();
    assert!(
        brief.contains("are cents") && brief.contains("in frost"),
        "{brief}"
    );
    for file in ["src/ledger.rs", "src/pump.rs"] {
        assert_eq!(context(&sandbox, read(&sandbox, file, "")), None);
    }
    rewrite(
        &sandbox,
        "Cents",
        "Amounts in src/ledger.rs are euros.".to_owned(),
    );
    assert!(
        context(&sandbox, prompt("go on"))
            .unwrap()
            .contains("are euros")
    );
}

#[test]
fn a_change_late_in_a_note_that_the_brief_had_whole_is_the_one_that_is_told() {
    let sandbox = connected();
    let rule = |number| {
        format!(
            "## Rule {number}\n\n{}\n\n",
            format!("Valve {number} stays shut. ").repeat(14)
        )
    };
    let rules = String::from_iter((0..5).map(rule)) + "Amounts are cents.\n";
    add(&sandbox, "Rules", &rules);
    memory(&sandbox)
        .run(Command::Pin(vec!["Rules".into()], true))
        .unwrap();
    assert!(
        reply(&sandbox, start())
            .unwrap()
            .to_string()
            .contains("are cents")
    );
    rewrite(&sandbox, "Rules", rules.replace("cents", "euros"));
    let told = context(&sandbox, prompt("go on")).unwrap();
    assert!(
        told.contains("are euros") && !told.contains("Valve 0"),
        "{told}"
    );
}

#[test]
fn a_barrel_brings_nothing() {
    let sandbox = connected();
    add(
        &sandbox,
        "Invoices",
        "`renderInvoice` is exported by web/index.ts.",
    );
    let barrel = "// All of it.\nexport { renderInvoice } from './invoice';\nexport {\n  type A,\n} from './a';\n";
    assert_eq!(
        context(&sandbox, read(&sandbox, "web/index.ts", barrel)),
        None
    );
    let program = "import { app } from './app';\napp.listen(0);\n";
    assert!(context(&sandbox, read(&sandbox, "web/index.ts", program)).is_some());
}

#[test]
fn a_note_comes_with_the_index_line_that_takes_it_back() {
    let sandbox = with_memory();
    let note = "---\nname: Ledger\ndescription: How amounts are kept\n---\nAmounts in src/ledger.rs are cents.\n";
    sandbox.remember("project_ledger.md", note);
    sandbox.remember(
        "MEMORY.md",
        "- [Ledger](project_ledger.md) — SUPERSEDED by the bank's API\n",
    );
    connect(&sandbox);
    reply(&sandbox, start());
    let told = context(&sandbox, read(&sandbox, "src/ledger.rs", "")).unwrap();
    assert!(
        told.contains("are cents") && told.contains("SUPERSEDED by the bank's API"),
        "{told}"
    );
}

#[test]
fn filler_recalls_nothing_in_any_language() {
    let sandbox = connected();
    add(
        &sandbox,
        "Por qué no funciona la bomba",
        "La bomba no funciona por la helada.",
    );
    add(
        &sandbox,
        "Was jetzt zu tun ist",
        "Und was ist mit der Pumpe zu tun? Ok, jetzt tauschen.",
    );
    add(&sandbox, "为什么水泵不行", "水泵还是不行，因为结冰。");
    for filler in [
        "por qué no funciona?",
        "ok, und was ist jetzt zu tun?",
        "为什么还是不行？",
        "why does it not work?",
    ] {
        assert_eq!(context(&sandbox, prompt(filler)), None, "{filler}");
    }
    assert!(
        context(&sandbox, prompt("por qué no funciona la bomba?"))
            .unwrap()
            .contains("helada")
    );
}
