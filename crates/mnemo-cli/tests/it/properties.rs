//! What holds for any memory folder and any run of writes, tried on seeded ones.

use mnemo_testkit::{Digest, Json, Sandbox, Value, json};

use crate::cli::{Cli, connected, declared};
use crate::dice::Dice;

fn text(dice: &mut Dice) -> String {
    let pieces = [
        "plain words",
        "\n",
        "\r\n",
        "\n\n# Heading\n",
        "\n---\n",
        "[[note_1]]",
        "[x](project_note_2.md)",
        "<private>hidden</private>",
        "é 漢",
        "\n```\n",
        "  ",
        "\nref lm-0123\n",
        "key: value",
    ];
    let rest: String = (0..dice.roll(8)).map(|_| dice.pick(&pieces)).collect();
    format!("Fact {} {rest}", dice.roll(4))
}

fn remember(user: &Sandbox, dice: &mut Dice) {
    let prefix = dice.pick(&[
        "project_",
        "feedback_",
        "reference_",
        "user_",
        "",
        "Project_",
    ]);
    let name = format!("{prefix}note_{}.md", dice.roll(3));
    let head = dice.pick(&[
        "",
        "---\nname: Same name\n---\n",
        "---\ntype: user\n---\n",
        "---\nname: [broken\n",
        "\u{feff}---\nmetadata:\n  type: project\ndescription: In short\n---\n",
    ]);
    user.remember(&name, format!("{head}{}", text(dice)));
    if dice.roll(3) == 0 {
        user.remember(
            "MEMORY.md",
            format!("- [Listed]({name}) — so\n{}", text(dice)),
        );
    }
}

/// Every entry, without what any write changes.
fn state(user: &Sandbox) -> Value {
    let mut entries = user.export();
    for entry in entries.as_array_mut().unwrap() {
        (entry["revision"], entry["updated"]) = (json!(null), json!(null));
    }
    entries
}

#[test]
fn importing_twice_equals_importing_once() {
    for seed in 0..8 {
        let (user, mut dice) = (declared(), Dice(seed));
        // The second round edits and adds files.
        for round in 0..2 {
            (0..8).for_each(|_| remember(&user, &mut dice));
            user.import("");
            let (once, pages) = (user.export(), Digest::of(&user.wiki_dir()));
            let again = user.import("");
            assert!(!once.items().is_empty());
            assert_eq!(
                again["receipt"],
                json!(null),
                "seed {seed}, round {round}: {again:#}"
            );
            assert_eq!(user.export(), once, "seed {seed}, round {round}");
            assert_eq!(
                Digest::of(&user.wiki_dir()),
                pages,
                "seed {seed}, round {round}"
            );
        }
    }
}

#[test]
fn undoing_writes_from_the_last_to_the_first_restores_each_state() {
    let mut undone = 0;
    for seed in 0..5 {
        let (user, mut dice) = (connected(), Dice(seed));
        let mut done = Vec::new();
        for _ in 0..8 {
            let before = state(&user);
            let key = dice.pick(&before.column("key")).to_owned();
            let words = match dice.roll(7) {
                0 => format!("add --title New --body '{}'", text(&mut dice)),
                1 => format!("edit {key} --body '{}'", text(&mut dice)),
                2 => format!(
                    "edit {key} --title Renamed --type {}",
                    dice.pick(&["feedback", "reference"])
                ),
                3 => format!(
                    "move {key} --to {}",
                    dice.pick(&["project", "personal", "desk"])
                ),
                4 => format!("pin {key}"),
                5 if before.items().len() > 1 => format!("delete {key}"),
                _ => {
                    (0..3).for_each(|_| remember(&user, &mut dice));
                    "import-local --keep".to_owned()
                }
            };
            let output = user.mnemo(&format!("knowledge {words} --json")).output();
            let result = serde_json::from_str::<Value>(&output.stdout).unwrap_or_default();
            match result["receipt"].as_str() {
                Some(receipt) => done.push((words, receipt.to_owned(), before)),
                None => assert_eq!(state(&user), before, "seed {seed}:\n{output}"),
            }
        }
        while let Some((words, receipt, before)) = done.pop() {
            let output = user.mnemo("knowledge undo").arg(receipt).output();
            let earlier: Vec<_> = done.iter().map(|(words, ..)| words).collect();
            assert_eq!(
                output.code, 0,
                "seed {seed}: {words} after {earlier:?}\n{output}"
            );
            assert_eq!(
                state(&user),
                before,
                "seed {seed}: {words} after {earlier:?}"
            );
            undone += 1;
        }
    }
    assert!(undone > 25, "only {undone} writes landed");
}
