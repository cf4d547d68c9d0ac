//! What is measured. Each answers with the stems of the set's files.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use rusqlite::Connection;
use serde_json::{Value, json};

use super::set::Set;
use crate::binaries::{Binaries, CLI};
use crate::peers::Memgit;
use crate::sandbox::Sandbox;

const HITS: usize = 10;

pub trait Contender {
    /// The best hits, best first. A file that was stored in parts may take several places.
    fn search(&self, query: &str) -> Result<Vec<String>>;

    /// What its hook adds to the first prompt of a chat; none if it has no hook.
    fn recall(&self, _chat: usize, _prompt: &str) -> Result<Option<Vec<String>>> {
        Ok(None)
    }
}

/// The real commands, in a checkout that has imported the set.
pub struct Mnemo {
    sandbox: Sandbox,
    cli: Utf8PathBuf,
    hook: Utf8PathBuf,
    /// The file that each entry came from, by its key.
    files: HashMap<String, String>,
}

impl Mnemo {
    /// `config` is the text of the user's config file.
    pub fn new(binaries: &Binaries, set: &Set, config: Option<&str>) -> Result<Self> {
        Self::connect(
            binaries,
            Sandbox::new(&binaries.folders())?,
            config,
            |folder| set.write(folder),
        )
    }

    /// Connects the sandbox's checkout, once `fill` has made its memory folder.
    pub fn connect(
        binaries: &Binaries,
        sandbox: Sandbox,
        config: Option<&str>,
        fill: impl FnOnce(&Utf8Path) -> Result<()>,
    ) -> Result<Self> {
        let mut mnemo = Self {
            sandbox,
            cli: binaries.path(CLI)?.to_owned(),
            hook: binaries.path("mnemo-hook")?.to_owned(),
            files: HashMap::new(),
        };
        if let Some(config) = config {
            let folder = mnemo.sandbox.home().join(".config/mnemo");
            fs::create_dir_all(&folder)?;
            fs::write(folder.join("config.json"), config)?;
        }
        let status = mnemo.json(&["status", "--json"])?;
        let folder = Utf8Path::new(status["memoryDir"].as_str().unwrap_or_default());
        ensure!(
            mnemo.sandbox.contains(folder),
            "the memory folder {folder} is outside the throw-away home"
        );
        fill(folder)?;
        // It does not exit with 0 when it refuses a file, and real folders have such files.
        mnemo
            .sandbox
            .command(&mnemo.cli)
            .args(["connect", "--project", "EVAL"])
            .output()?;
        ensure!(
            !mnemo.json(&["status", "--json"])?["project"].is_null(),
            "connect failed"
        );
        // This waits until every entry is embedded.
        config
            .map(|_| mnemo.json(&["sync", "--json"]))
            .transpose()?;
        let listing = mnemo.json(&["knowledge", "list", "--json", "--limit", "1000000"])?;
        for entry in listing["entries"]
            .as_array()
            .context("no entries are listed")?
        {
            let key = entry["key"].as_str().unwrap_or_default();
            mnemo.files.insert(key.to_owned(), source(entry));
        }
        Ok(mnemo)
    }

    pub fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    pub fn checkout(&self) -> Utf8PathBuf {
        self.sandbox.checkout()
    }

    /// The whole brief of a new chat.
    pub fn brief(&self) -> Result<String> {
        let brief = self.json(&["brief", "--json"])?;
        let parts = brief["parts"]
            .as_array()
            .context("the brief has no `parts`")?;
        Ok(parts.iter().filter_map(Value::as_str).collect())
    }

    /// Makes the hook go by this table.
    pub fn use_weights(&self, table: &str) -> Result<()> {
        Ok(fs::write(self.sandbox.root().join("weights.tsv"), table)?)
    }

    /// The passages that the hook weighs on this event.
    pub fn weighed(&self, chat: &str, event: Value) -> Result<Vec<Value>> {
        let file = self.sandbox.root().join("weighed.jsonl");
        fs::write(&file, "")?;
        self.hook(chat, event)?;
        let lines = fs::read_to_string(&file)?;
        fs::remove_file(file)?;
        Ok(lines
            .lines()
            .map(serde_json::from_str)
            .collect::<Result<_, _>>()?)
    }

    /// What the hook adds to a chat on this event, and the key and the stem of each note in that.
    pub fn hook(&self, chat: &str, mut event: Value) -> Result<(String, Vec<(String, String)>)> {
        (event["session_id"], event["cwd"]) =
            (chat.into(), self.sandbox.checkout().as_str().into());
        let mut hook = self.sandbox.command(&self.hook);
        hook.env("MNEMO_TUNING", self.sandbox.root())
            .env("MNEMO_BACKGROUND_SYNC", "0");
        let printed = output(&mut hook, &event.to_string())?;
        if printed.trim().is_empty() {
            return Ok(Default::default());
        }
        let reply: Value = serde_json::from_str(&printed)?;
        let added = reply["hookSpecificOutput"]["additionalContext"].as_str();
        let added = added.with_context(|| format!("the hook added nothing, but said {printed}"))?;
        let keys = added
            .lines()
            .filter_map(|line| line.strip_prefix("- ")?.split(' ').next());
        let notes = keys.filter_map(|key| Some((key.to_owned(), self.files.get(key)?.clone())));
        Ok((added.to_owned(), notes.collect()))
    }

    fn json(&self, args: &[&str]) -> Result<Value> {
        let printed = output(self.sandbox.command(&self.cli).args(args), "")?;
        serde_json::from_str(&printed).with_context(|| format!("{CLI} printed no JSON: {printed}"))
    }
}

impl Contender for Mnemo {
    fn search(&self, query: &str) -> Result<Vec<String>> {
        let limit = HITS.to_string();
        let found = self.json(&[
            "knowledge",
            "search",
            "--json",
            "--limit",
            &limit,
            "--",
            query,
        ])?;
        let hits = found["hits"].as_array().context("search gave no `hits`")?;
        Ok(hits.iter().map(source).collect())
    }

    fn recall(&self, chat: usize, prompt: &str) -> Result<Option<Vec<String>>> {
        let event = json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt});
        let (_, notes) = self.hook(&chat.to_string(), event)?;
        Ok(Some(notes.into_iter().map(|(_, stem)| stem).collect()))
    }
}

fn source(entry: &Value) -> String {
    let file = entry["sourceFile"].as_str().unwrap_or_default();
    file.trim_end_matches(".md").to_owned()
}

/// SQLite's FTS5 over whole files, with every word of the query quoted and ORed.
pub struct Bm25(Connection);

impl Bm25 {
    pub fn new(set: &Set) -> Result<Self> {
        let db = Connection::open_in_memory()?;
        db.execute_batch("CREATE VIRTUAL TABLE files USING fts5(stem UNINDEXED, text, tokenize='porter unicode61')")?;
        for file in &set.files {
            db.execute("INSERT INTO files VALUES(?, ?)", file)?;
        }
        Ok(Self(db))
    }
}

impl Contender for Bm25 {
    fn search(&self, query: &str) -> Result<Vec<String>> {
        let words = query.split(|letter: char| !letter.is_alphanumeric());
        let quoted: Vec<_> = words.map(|word| format!("\"{word}\"")).collect();
        let sql = format!("SELECT stem FROM files(?) ORDER BY rank LIMIT {HITS}");
        let mut statement = self.0.prepare_cached(&sql)?;
        let hits = statement.query_map([quoted.join(" OR ")], |row| row.get(0))?;
        Ok(hits.collect::<Result<_, _>>()?)
    }
}

/// memgit, with the set imported.
pub struct MemgitStore {
    memgit: Memgit,
    sandbox: Sandbox,
}

impl MemgitStore {
    pub fn new(set: &Set) -> Result<Self> {
        let (memgit, sandbox) = (Memgit::install()?, Sandbox::new(&[])?);
        let folder = Memgit::memory_dir(&sandbox);
        output(&mut memgit.init(&sandbox), "")?;
        set.write(&folder)?;
        output(&mut memgit.import(&sandbox, &folder), "")?;
        Ok(Self { memgit, sandbox })
    }
}

impl Contender for MemgitStore {
    fn search(&self, query: &str) -> Result<Vec<String>> {
        let printed = output(&mut self.memgit.search(&self.sandbox, query, HITS), "")?;
        if printed.starts_with("No results") {
            return Ok(Vec::new());
        }
        let hits: Vec<Value> =
            serde_json::from_str(&printed).with_context(|| format!("memgit printed {printed}"))?;
        let slugs = hits.iter().filter_map(|hit| hit["slug"].as_str());
        Ok(slugs.map(str::to_owned).collect())
    }

    fn recall(&self, chat: usize, prompt: &str) -> Result<Option<Vec<String>>> {
        let event = event(&self.sandbox, chat, prompt);
        let printed = output(&mut self.memgit.recall(&self.sandbox), &event)?;
        let slugs = printed
            .lines()
            .filter_map(|line| line.strip_prefix("- [")?.split_once(']'));
        Ok(Some(slugs.map(|(slug, _)| slug.to_owned()).collect()))
    }
}

fn event(sandbox: &Sandbox, chat: usize, prompt: &str) -> String {
    let event = json!({
        "hook_event_name": "UserPromptSubmit",
        "session_id": format!("chat-{chat}"),
        "cwd": sandbox.checkout().as_str(),
        "prompt": prompt,
    });
    event.to_string()
}

/// What a command prints. Any exit code but 0 is an error.
fn output(command: &mut Command, input: &str) -> Result<String> {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let line = format!(
        "{:?} {:?}",
        command.get_program(),
        command.get_args().collect::<Vec<_>>()
    );
    let mut child = command
        .spawn()
        .with_context(|| format!("cannot start {line}"))?;
    if let Some(mut stdin) = child.stdin.take() {
        stdin.write_all(input.as_bytes())?;
    }
    let output = child.wait_with_output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{line} failed ({}): {errors}",
        output.status
    );
    Ok(String::from_utf8(output.stdout)?)
}
