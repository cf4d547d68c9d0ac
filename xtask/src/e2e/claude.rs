//! The hooks and tools inside a real Claude Code. The model is a script, so this shows what a
//! model is told, and not what it would do.

pub(super) mod rig;
pub(super) mod rules;
mod shared;
mod subagents;

use std::fs;

use anyhow::{Context, Result, ensure};
use camino::Utf8Path;
use serde_json::{Value, json};

use self::rig::{Chat, Rig};
use super::Tally;
use crate::binaries::Binaries;
use crate::notes;

const WRITE_TOOL: &str = "mcp__mnemo__memory_write";
const CHECK: &str = "knowledge written locally, not in the wiki";
const PROMPT: &str = "Good morning.";

pub fn run(binaries: &Binaries, tally: &mut Tally) -> Result<()> {
    let claude = rig::install()?;
    subagents::run(&Rig::new(&claude, binaries)?, tally)?;
    rules::run(&Rig::new(&claude, binaries)?, tally)?;
    tally.record(
        "claude: a rule in a shared wiki reaches another repository and machine",
        shared::run(Rig::new(&claude, binaries)?, Rig::new(&claude, binaries)?),
    );
    small_wiki(&Rig::new(&claude, binaries)?, tally)?;
    large_wiki(&Rig::new(&claude, binaries)?, tally)
}

/// Runs one case from each place.
fn everywhere(
    rig: &Rig,
    tally: &mut Tally,
    case: &str,
    test: impl Fn(&str, &Utf8Path) -> Result<()>,
) {
    for (place, folder) in rig.places() {
        tally.record(&format!("claude, {place}: {case}"), test(place, &folder));
    }
}

fn small_wiki(rig: &Rig, tally: &mut Tally) -> Result<()> {
    let old = rig.memory_dir()?;
    notes::write(&old, 10)?;
    let index = fs::read_to_string(old.join("MEMORY.md"))?;
    everywhere(
        rig,
        tally,
        "before connect, auto memory loads MEMORY.md",
        |_, folder| {
            let chat = rig.chat(folder, PROMPT, &[])?;
            ensure!(
                chat.memory_dir() == Some(old.as_path()),
                "it uses {:?}",
                chat.memory_dir()
            );
            holds(chat.first(), index.lines())
        },
    );

    rig.mnemo(&["connect", "--project", "ACME"])?;
    briefed(rig, tally, "10 entries", &index, 1)?;
    everywhere(
        rig,
        tally,
        "memory_write needs no approval, and the next chat is briefed and reminded",
        |place, folder| a_write_reaches_the_next_chat(rig, place, folder),
    );
    everywhere(
        rig,
        tally,
        "a Write into the old folder is turned down",
        |_, folder| {
            let chat = rig.chat(folder, PROMPT, &[write_file(&old.join("stray.md"))])?;
            ensure!(!old.join("stray.md").exists(), "the file was written");
            ensure!(
                chat.last().contains("File this with the memory_write tool"),
                "the model was not told why"
            );
            Ok(())
        },
    );

    everywhere(
        rig,
        tally,
        "a file's note reaches a chat and a subagent, an error's a chat, and a task's a subagent",
        |place, folder| notes_follow_tools(rig, place, folder),
    );

    rig.mnemo(&["connect", "--auto-memory", "on"])?;
    everywhere(
        rig,
        tally,
        "with auto memory on, the Stop hook speaks once",
        |place, folder| {
            let name = format!("project_{place}.md");
            let chat = rig.chat(folder, PROMPT, &[write_file(&old.join(&name))])?;
            let advice: Vec<&str> = chat
                .last()
                .lines()
                .filter(|line| line.contains(CHECK))
                .collect();
            ensure!(
                matches!(advice[..], [line] if line.contains(&name)),
                "it said {advice:?}"
            );
            // The Write, the reply that the hook answers, and the last reply.
            ensure!(
                chat.shown.len() == 3,
                "the chat took {} turns",
                chat.shown.len()
            );
            ensure!(
                !rig.chat(folder, PROMPT, &[])?.last().contains(CHECK),
                "it spoke in the next chat too"
            );
            Ok(())
        },
    );

    rig.mnemo(&["connect", "--auto-memory", "off"])?;
    let [(_, root), ..] = rig.places();
    ensure!(
        rig.chat(&root, PROMPT, &[])?.memory_dir().is_none(),
        "auto memory did not go off again"
    );
    rig.mnemo(&["mcp", "uninstall"])?;
    everywhere(
        rig,
        tally,
        "after mcp uninstall, auto memory is back",
        |_, folder| {
            let chat = rig.chat(folder, PROMPT, &[])?;
            ensure!(
                chat.memory_dir() == Some(old.as_path()),
                "it uses {:?}",
                chat.memory_dir()
            );
            ensure!(
                !chat.first().contains("<mnemo-notes>"),
                "the chat is still briefed"
            );
            ensure!(!chat.offers(WRITE_TOOL), "the tools are still there");
            Ok(())
        },
    );
    Ok(())
}

fn large_wiki(rig: &Rig, tally: &mut Tally) -> Result<()> {
    let old = rig.memory_dir()?;
    notes::write(&old, 10_000)?;
    let [(_, root), ..] = rig.places();
    let before = rig.chat(&root, PROMPT, &[])?;
    let index = fs::read_to_string(old.join("MEMORY.md"))?;
    let loaded: Vec<&str> = index
        .lines()
        .filter(|line| before.first().contains(line))
        .collect();
    ensure!(
        loaded.len() > 150,
        "auto memory gave only {} lines",
        loaded.len()
    );
    rig.mnemo(&["connect", "--project", "ACME"])?;
    briefed(rig, tally, "10,000 entries", &loaded.join("\n"), 3)
}

/// `index` is what `MEMORY.md` gave the last chat before `connect`.
fn briefed(rig: &Rig, tally: &mut Tally, size: &str, index: &str, parts: usize) -> Result<()> {
    let brief = |args: &[&str]| -> Result<Vec<String>> {
        Ok(serde_json::from_value(rig.mnemo(args)?["parts"].take())?)
    };
    let for_chat = brief(&["brief"])?;
    ensure!(
        for_chat.len() == parts,
        "the brief of {size} has {} parts",
        for_chat.len()
    );
    let for_subagent = brief(&["brief", "--agent", "general-purpose"])?;
    for (place, folder) in rig.places() {
        let task = json!({"description": "Count", "prompt": "Count the trays.", "subagent_type": "general-purpose"});
        let chat = rig.chat(&folder, PROMPT, &[json!({"tool": "Agent", "input": task})])?;
        let mut record = |case: &str, outcome| {
            tally.record(&format!("claude, {place}, {size}: {case}"), outcome)
        };
        record("auto memory is off", is_off(&chat));
        record(
            "the brief reaches the model whole",
            holds(chat.first(), &for_chat),
        );
        let texts = index.lines().flat_map(|line| {
            let title = line.split(['[', ']']).nth(1);
            // A full MEMORY.md sets the budget, and who the user is goes before the hooks.
            let hook = line.split(" — ").nth(1).filter(|_| parts == 1);
            title.into_iter().chain(hook)
        });
        record(
            "it has a line for each that MEMORY.md gave",
            holds(chat.first(), texts),
        );
        let subagent = chat
            .shown
            .iter()
            .find(|shown| shown.contains("Count the trays.") && !shown.contains(PROMPT));
        let subagent = subagent.context("no subagent ran");
        record(
            "the brief reaches a subagent whole",
            subagent.and_then(|shown| holds(shown, &for_subagent)),
        );
    }
    Ok(())
}

fn is_off(chat: &Chat) -> Result<()> {
    ensure!(
        chat.memory_dir().is_none(),
        "it uses {:?}",
        chat.memory_dir()
    );
    Ok(())
}

fn holds(shown: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
    for text in texts {
        let text = text.as_ref();
        ensure!(
            shown.contains(text),
            "the model did not get the text that starts {text:.80}"
        );
    }
    Ok(())
}

fn a_write_reaches_the_next_chat(rig: &Rig, place: &str, folder: &Utf8Path) -> Result<()> {
    let title = format!("Misting nozzles of the {place}");
    let body = format!("Soak the {place} misting nozzles in vinegar.");
    let input = json!({"title": title, "description": "They clog", "body": body});
    // The second call does need approval, which shows that the first could have been denied.
    let script = [
        json!({"tool": WRITE_TOOL, "input": input}),
        write_file(&folder.join("pump.md")),
    ];
    let chat = rig.chat(folder, PROMPT, &script)?;
    ensure!(
        chat.offers(WRITE_TOOL),
        "the tool was not loaded at the start"
    );
    ensure!(chat.denied() == ["Write"], "denied: {:?}", chat.denied());
    let next = rig.chat(
        folder,
        &format!("Do the {place} misting nozzles clog?"),
        &[],
    )?;
    holds(
        next.first(),
        [format!("{title} — They clog"), format!(">{body}")],
    )
}

fn notes_follow_tools(rig: &Rig, place: &str, folder: &Utf8Path) -> Result<()> {
    let file = folder.join(format!("valve_{place}.rs"));
    fs::write(&file, "fn open() {}\n")?;
    let notes = [
        format!("Open valve_{place}.rs slowly, or the pipes knock."),
        format!(
            "`unknown revision or path not in the working tree` in the {place} means that the gasket is out."
        ),
    ];
    for (title, body) in ["Knocking", "Gasket"].iter().zip(&notes) {
        rig.mnemo(&[
            "knowledge",
            "add",
            "--title",
            title,
            "--description",
            "A trap",
            "--body",
            body,
        ])?;
    }
    let read = json!({"tool": "Read", "input": {"file_path": file}});
    let fail = json!({"tool": "Bash", "input": {"command": "git log spare"}});
    let chat = rig.chat(folder, PROMPT, &[read.clone(), fail])?;
    ensure!(
        !chat.first().contains(&notes[0]),
        "the note came before the file"
    );
    holds(chat.last(), [&notes[0], "means that the gasket is out"])?;

    let task = json!({"description": "Look", "prompt": "Look at the valve.", "subagent_type": "Explore", "run_in_background": false});
    let chat = rig.chat(
        folder,
        PROMPT,
        &[json!({"tool": "Agent", "input": task}), read],
    )?;
    let subagent = chat
        .shown
        .iter()
        .rfind(|shown| shown.contains("Look at the valve.") && !shown.contains(PROMPT));
    holds(subagent.context("no subagent ran")?, &notes[..1])?;

    let prompt = format!("Why do the pipes knock when valve_{place}.rs is opened?");
    let task = json!({"description": "Ask", "prompt": prompt, "subagent_type": "Explore", "run_in_background": false});
    let chat = rig.chat(folder, PROMPT, &[json!({"tool": "Agent", "input": task})])?;
    let mut shown = chat.shown.iter();
    let subagent = shown.find(|shown| shown.contains(&prompt) && !shown.contains(PROMPT));
    holds(subagent.context("no subagent got the task")?, &notes[..1])
}

fn write_file(path: &Utf8Path) -> Value {
    let content = format!(
        "The pump in {} runs at dawn.\n",
        path.file_stem().unwrap_or_default()
    );
    json!({"tool": "Write", "input": {"file_path": path, "content": content}})
}
