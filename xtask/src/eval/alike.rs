//! Writes a memory folder's notes one by one, to see which earlier ones each is called much like. A reader judges the pairs.

use std::fs;

use anyhow::Result;
use camino::Utf8Path;
use regex::Regex;
use serde_json::{Value, json};

use crate::binaries::{Binaries, CLI};
use crate::sandbox::{Sandbox, printed};

/// Prints the titles of each pair that a write shows, and then of each that the tidy queue does.
pub fn replay(binaries: &Binaries, folder: &Utf8Path) -> Result<()> {
    let notes = notes_in(binaries, folder)?;
    let sandbox = Sandbox::new(&binaries.folders())?;
    let requests = notes.iter().enumerate().map(|(id, note)| {
        let params = json!({"name": "memory_write", "arguments": note});
        json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}).to_string()
            + "\n"
    });
    let file = sandbox.root().join("requests");
    fs::write(&file, requests.collect::<String>())?;
    let answers = printed(
        sandbox
            .command(CLI)
            .args(["mcp", "serve"])
            .stdin(fs::File::open(file)?),
    )?;
    let byline = Regex::new(r"(?m)^[A-Z]+-D\d+ \[by .*?\] (.*)$")?;
    println!("{folder}: {} notes", notes.len());
    for (note, answer) in notes.iter().zip(answers.lines()) {
        let answer: Value = answer.parse()?;
        let text = answer["result"]["content"][0]["text"].as_str();
        for other in byline.captures_iter(text.unwrap_or_default()) {
            println!("write\t{}\t{}", note["title"], json!(other[1]));
        }
    }
    let queue: Value =
        printed(sandbox.command(CLI).args(["knowledge", "tidy", "--json"]))?.parse()?;
    let items = queue["queue"].as_array().into_iter().flatten();
    for item in items.filter(|item| item["other"].is_object()) {
        println!(
            "tidy\t{}\t{}",
            item["entry"]["title"], item["other"]["title"]
        );
    }
    Ok(())
}

/// The title, description and text that an import gives each file, but for indexes and files that it splits.
fn notes_in(binaries: &Binaries, folder: &Utf8Path) -> Result<Vec<Value>> {
    let sandbox = Sandbox::new(&binaries.folders())?;
    printed(sandbox.command("git").arg("init"))?;
    fs::write(
        sandbox.checkout().join(".mnemo.json"),
        r#"{"version": 1, "project": "ACME"}"#,
    )?;
    // It fails if any note has a secret, and imports the others.
    let import = [
        "knowledge",
        "import-local",
        "--keep",
        "--path",
        folder.as_str(),
    ];
    sandbox.command(CLI).args(import).output()?;
    let mut notes = Vec::new();
    for line in printed(sandbox.command(CLI).args(["knowledge", "export", "--json"]))?.lines() {
        let entry: Value = line.parse()?;
        let (source, description) = (&entry["source"], entry["description"].as_str());
        if source["surface"] != "index" && source["part"].is_null() {
            let body = entry["body"].as_str().unwrap_or_default();
            let body = body.rsplit_once("\nref ").map_or(body, |(text, _)| text);
            let body = body
                .strip_prefix(description.unwrap_or_default())
                .unwrap_or(body);
            notes.push(
                json!({"title": entry["title"], "description": description, "body": body.trim()}),
            );
        }
    }
    Ok(notes)
}
