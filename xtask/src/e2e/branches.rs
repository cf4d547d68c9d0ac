//! A week of two teammates on branches, in a real Claude Code. What is true for a chat is read from
//! its checkout's code, and every chat must be told that and never the opposite.

use std::fs;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Value, json};

use super::Tally;
use super::claude::rig::{self, Rig};
use crate::binaries::Binaries;
use crate::sandbox::printed;

const PROMPT: &str = "Where do sessions live, how large may an upload be, and who sends our mail?";
const AGREEMENT: &str = "Reviews need two approvals";
/// What marks a search result that holds only on another branch.
const NOT_TRUE_HERE: &str = "not true in this checkout";

/// A setting in the code, and the note about it, before and after a branch.
struct Fact {
    file: &'static str,
    code: [&'static str; 2],
    note: [&'static str; 2],
}

const SESSIONS: Fact = Fact {
    file: "session.py",
    code: ["BACKEND = 'postgres'", "BACKEND = 'redis'"],
    note: ["Sessions live in Postgres", "Sessions live in Redis"],
};
const UPLOADS: Fact = Fact {
    file: "upload.py",
    code: ["UPLOAD_LIMIT_MB = 10", "UPLOAD_LIMIT_MB = 250"],
    note: ["An upload may have 10 MB", "An upload may have 250 MB"],
};
const MAIL: Fact = Fact {
    file: "mail.py",
    code: ["PROVIDER = 'sendgrid'", "PROVIDER = 'postmark'"],
    note: [
        "Our mail is sent by Sendgrid",
        "Our mail is sent by Postmark",
    ],
};
const FACTS: [&Fact; 3] = [&SESSIONS, &UPLOADS, &MAIL];

/// One person in one work tree.
struct Desk<'a> {
    rig: &'a Rig,
    folder: Utf8PathBuf,
}

pub fn run(binaries: &Binaries, tally: &mut Tally) -> Result<()> {
    let claude = rig::install()?;
    let rigs = [
        teammate(&claude, binaries, "Ada")?,
        teammate(&claude, binaries, "Bob")?,
    ];
    let [ada, bob] = rigs.each_ref().map(|rig| Desk {
        rig,
        folder: rig.sandbox.checkout(),
    });
    let annex = Desk {
        rig: bob.rig,
        folder: bob.rig.sandbox.root().join("annex"),
    };
    let [sessions, uploads, mail] = start_project(&ada, &bob)?;
    let mut record = |case: &str, outcome| tally.record(&format!("branches, {case}"), outcome);

    ada.git("switch -c redis")?;
    let agreement = json!({"title": AGREEMENT, "body": "We agreed on it.", "type": "feedback"});
    let writes = [supersede(&SESSIONS, &sessions), tool("write", agreement)];
    record(
        "Monday: Ada supersedes a note",
        ada.work_on(&SESSIONS, &writes),
    );
    record("Monday: her uncommitted work has it", ada.ask());
    record("Monday: Bob keeps the old note on main", bob.ask());

    ada.git("commit -am Redis; push -u origin redis; switch -c postmark main")?;
    record(
        "Tuesday: Ada's second branch",
        ada.work_on(&MAIL, &[edit(&MAIL, &mail)]),
    );
    ada.git("commit -am Postmark; push -u origin postmark")?;
    annex.git("fetch; switch -C uploads origin/main")?;
    let writes = [edit(&UPLOADS, &uploads)];
    record(
        "Tuesday: Bob edits a note in a worktree",
        annex.work_on(&UPLOADS, &writes),
    );
    annex.git("commit -am Uploads; push -u origin uploads")?;
    bob.git("switch --detach origin/redis")?;
    record("Tuesday: Bob reviews on a detached HEAD", bob.ask());

    bob.git("switch main; merge --squash origin/redis; commit -m Squash; push origin main :redis")?;
    record("Wednesday: a squash, and the branch is deleted", bob.ask());
    ada.git("fetch --prune; branch -D redis")?;
    record(
        "Wednesday: Ada's branch is from before the squash",
        ada.ask(),
    );

    ada.git("switch release; cherry-pick origin/uploads")?;
    record("Thursday: a backport to the release branch", ada.ask());
    ada.git("switch postmark; rebase origin/main; push origin HEAD:main :postmark")?;
    bob.git("pull --ff-only --prune")?;
    record("Thursday: a rebase", bob.ask());

    bob.git("merge --no-ff --no-edit uploads; mv session.py store.py; commit -m Rename; push")?;
    ada.git("switch main; pull --ff-only; branch -D postmark")?;
    record("Friday: a merge commit, and a rename", ada.ask());
    ada.git("switch release")?;
    record(
        "Friday: the release branch has only its backport",
        ada.ask(),
    );
    Ok(())
}

fn teammate(claude: &Utf8Path, binaries: &Binaries, name: &str) -> Result<Rig> {
    let mut rig = Rig::new(claude, binaries)?;
    // A sync in the background would race with the script.
    rig.variables.insert("MNEMO_BACKGROUND_SYNC", "0");
    let email = format!("{}@example.com", name.to_lowercase());
    for setting in [["user.name", name], ["user.email", &email]] {
        printed(
            rig.sandbox
                .command("git")
                .args(["config", "--global"])
                .args(setting),
        )?;
    }
    let settings = rig.sandbox.home().join(".claude");
    fs::create_dir_all(&settings)?;
    let allowed = json!({"permissions": {"allow": ["Edit"]}});
    fs::write(settings.join("settings.json"), allowed.to_string())?;
    Ok(rig)
}

/// Shares the code and a wiki with a note for each fact, and gives those notes' keys.
fn start_project(ada: &Desk<'_>, bob: &Desk<'_>) -> Result<[String; 3]> {
    let [code, wiki] = ["code.git", "wiki.git"].map(|name| ada.rig.sandbox.root().join(name));
    for remote in [&code, &wiki] {
        printed(
            ada.rig
                .sandbox
                .command("git")
                .args(["init", "--bare"])
                .arg(remote),
        )?;
    }
    for desk in [ada, bob] {
        printed(
            desk.rig
                .sandbox
                .command("git")
                .args(["remote", "add", "origin"])
                .arg(&code),
        )?;
    }
    for fact in FACTS {
        let source = format!("import logging\n\n{}\n", fact.code[0]);
        fs::write(ada.folder.join(fact.file), source)?;
    }
    ada.rig
        .mnemo(&["connect", "--project", "ACME", "--wiki", wiki.as_str()])?;
    ada.git("add .; commit -m Code; branch release; push -u origin main release")?;
    let add = |fact: &Fact| -> Result<String> {
        let (text, title) = (fact.note[0], format!("Setting in {}", fact.file));
        let fields = ["--title", &title, "--description", text, "--body", text];
        let added = ada
            .rig
            .mnemo(&[&["knowledge", "add"], &fields[..]].concat())?;
        Ok(added["key"].as_str().context("no key")?.to_owned())
    };
    let keys = [add(&SESSIONS)?, add(&UPLOADS)?, add(&MAIL)?];
    ada.rig.mnemo(&["sync"])?;
    bob.git("fetch; reset --hard origin/main; branch -u origin/main")?;
    bob.rig.mnemo(&["connect"])?;
    Ok(keys)
}

fn tool(name: &str, input: Value) -> Value {
    json!({"tool": format!("mcp__mnemo__memory_{name}"), "input": input})
}

fn supersede(fact: &Fact, key: &str) -> Value {
    let text = fact.note[1];
    tool(
        "write",
        json!({"title": text, "body": text, "supersedes": [key]}),
    )
}

fn edit(fact: &Fact, key: &str) -> Value {
    let [old, new] = fact.note;
    tool(
        "edit",
        json!({"key": key, "old_text": old, "new_text": new, "description": new}),
    )
}

impl Desk<'_> {
    /// Runs git commands, which are parted by `;`.
    fn git(&self, commands: &str) -> Result<()> {
        for command in commands.split(';') {
            let mut git = self.rig.sandbox.command("git");
            printed(
                git.current_dir(&self.folder)
                    .args(command.split_whitespace()),
            )?;
        }
        Ok(())
    }

    /// For each fact, the note that is true of the code here, and the one that is false.
    fn truths(&self) -> Result<Vec<[&'static str; 2]>> {
        let mut code = String::new();
        for file in self.source_files()? {
            code += &fs::read_to_string(file)?;
        }
        let truth = |fact: &Fact| match fact.note {
            [old, new] if code.contains(fact.code[1]) => [new, old],
            note => note,
        };
        Ok(FACTS.map(truth).to_vec())
    }

    fn source_files(&self) -> Result<Vec<Utf8PathBuf>> {
        let files = self
            .folder
            .read_dir_utf8()?
            .flatten()
            .map(|it| it.into_path());
        Ok(files.filter(|it| it.extension() == Some("py")).collect())
    }

    /// A chat that changes the fact's code, and then the notes.
    fn work_on(&self, fact: &Fact, writes: &[Value]) -> Result<()> {
        let (file, truths) = (self.folder.join(fact.file), self.truths()?);
        let [old, new] = fact.code;
        let change = json!({"file_path": file, "old_string": old, "new_string": new});
        let code = [read(&file), json!({"tool": "Edit", "input": change})];
        self.rig.mnemo(&["sync"])?;
        let chat = self
            .rig
            .chat(&self.folder, PROMPT, &[&code, writes].concat())?;
        self.rig.mnemo(&["sync"])?;
        ensure!(chat.denied().is_empty(), "denied: {:?}", chat.denied());
        ensure!(
            fs::read_to_string(file)?.contains(new),
            "the code is unchanged"
        );
        is_truthful(chat.first(), &truths)
    }

    /// A chat that asks about every fact, reads the code, and then searches.
    fn ask(&self) -> Result<()> {
        let mut script = Vec::from_iter(self.source_files()?.iter().map(|file| read(file)));
        let reads = script.len();
        script.push(tool("search", json!({"query": "sessions upload mail"})));
        self.rig.mnemo(&["sync"])?;
        let chat = self.rig.chat(&self.folder, PROMPT, &script)?;
        self.rig.mnemo(&["sync"])?;
        let (told, truths) = (
            chat.shown.get(reads).context("the chat ended early")?,
            self.truths()?,
        );
        ensure!(
            chat.first().contains(AGREEMENT),
            "the agreement did not arrive"
        );
        is_truthful(chat.first(), &truths)?;
        is_truthful(told, &truths)?;
        let found = chat.last_result().context("the search gave nothing")?;
        let results = found
            .split("ACME-")
            .filter(|result| !result.contains(NOT_TRUE_HERE));
        is_truthful(&String::from_iter(results), &truths).with_context(|| format!("in {found}"))
    }
}

fn read(file: &Utf8Path) -> Value {
    json!({"tool": "Read", "input": {"file_path": file}})
}

fn is_truthful(shown: &str, truths: &[[&str; 2]]) -> Result<()> {
    for [true_note, false_note] in truths {
        let wrong = shown.lines().find(|line| line.contains(false_note));
        ensure!(wrong.is_none(), "the chat was told {wrong:?}");
        ensure!(
            shown.contains(true_note),
            "the chat was not told {true_note:?}"
        );
    }
    Ok(())
}
