//! What Codex and Gemini remember.

use mnemo_adapters::{Notes, OwnMemory};
use mnemo_host::Checkout;
use mnemo_testkit::Sandbox;

use crate::agent;

fn memory(user: &Sandbox, name: &str, file: &str, text: &str) -> OwnMemory {
    user.write(user.home().join(file), text);
    let host = user.host();
    agent(name)
        .own_memory(&host, &Checkout::locate(&host))
        .unwrap()
        .unwrap()
}

fn text_of(notes: &Notes) -> String {
    let Notes::Cut(_, notes) = notes else {
        panic!("{notes:?}")
    };
    notes.iter().map(|(_, text)| text.as_str()).collect()
}

#[test]
fn a_codex_task_group_is_imported_or_named_however_its_folders_are_written() {
    let user = Sandbox::new().second_checkout("my pumps");
    let other = user.second_checkout("my pumps 2");
    for (applies_to, left_out) in [
        ("cwd=HERE; reuse_rule=any", ""),
        ("cwd=OTHER, HERE; reuse_rule=any", ""),
        ("cwd=OTHER and cwd=HERE", ""),
        ("cwd=[\"OTHER\", \"HERE\"]", ""),
        ("cwd=OTHER|HERE", ""),
        ("cwd=HERE and its worktrees (mostly)", ""),
        ("cwd=mainly `HERE/gone/*`.", ""),
        ("cwd=HERE.", ""),
        ("\n  - cwd=OTHER\n  - HERE", ""),
        ("cwd=OTHER", "other folders (1)"),
        ("cwd=OTHER; reuse_rule=never in HERE", "other folders (1)"),
        ("cwd=HERE-old", "\"Pumps\" is not imported"),
        ("cwd=any pump project", "\"Pumps\" is not imported"),
    ] {
        let line = applies_to
            .replace("HERE", user.checkout().as_str())
            .replace("OTHER", other.checkout().as_str());
        let text = format!(
            "# Task Group: Pumps\nscope: water\napplies_to: {line}\n\nPrime it.\n\n## Task runner\nUse just.\n"
        );
        let found = memory(&user, "codex", ".codex/memories/MEMORY.md", &text);
        let notes = text_of(&found.here);
        assert_eq!(
            ["Prime it.", "Use just."].map(|fact| notes.contains(fact)),
            [left_out.is_empty(); 2],
            "{applies_to}"
        );
        assert!(
            found.left_out.concat().contains(left_out),
            "{applies_to}: {found:?}"
        );
    }
}

#[test]
fn geminis_added_memories_are_the_users_in_every_checkout() {
    let text =
        "# Style\nBe brief.\n\n## Gemini Added Memories\n- I use fish. <private>PIN 12</private>\n";
    let found = memory(&Sandbox::new(), "gemini", ".gemini/GEMINI.md", text);
    let note = text_of(&found.everywhere.unwrap());
    assert!(note.contains("type: user") && note.contains("I use fish."));
    assert!(!note.contains("PIN") && !note.contains("Be brief"));
    assert!(found.left_out[0].contains("your instructions to Gemini"));
}
