//! Uses what was built as its users do: in a new home, outside the checkout, with no Rust on the `PATH`.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Value, json};

use super::packages::Packages;
use crate::binaries::CLI;
use crate::sandbox::{Sandbox, printed};
use crate::{tools, workspace};

const NOTE: &str = "Releases go out on Tuesdays.";

/// Installs one version, and gives the command.
type Installer = fn(&Sandbox, &Packages) -> Result<Utf8PathBuf>;

pub fn packages(old: &Packages, new: &Packages) -> Result<()> {
    let installers: [(&str, Installer); 3] = [("pip", pip), ("uv tool", uv), ("npm", npm)];
    for (name, install) in installers {
        let user = user()?;
        let cli = install(&user, old)?;
        connect(&user, &|| user.command(&cli), &[])?;
        chat(&user).with_context(|| format!("after an install with {name}"))?;
        install(&user, new)?;
        chat(&user).with_context(|| format!("after an upgrade with {name}"))?;
        follow_readme(&user, &cli).with_context(|| format!("after an install with {name}"))?;
        println!("{name}: install, connect, chat, upgrade, chat again, and the README's steps");
    }

    let (first, second) = (user()?, user()?);
    let wiki = first.root().join("wiki.git");
    printed(
        first
            .command("git")
            .args(["init", "--quiet", "--bare", wiki.as_str()]),
    )?;
    let npx = || {
        let mut npx = first.command(tools::NPM);
        npx.args(["exec", "--offline", "--yes"])
            .args(old.npm.iter().map(|file| format!("--package={file}")))
            .args(["--", CLI]);
        npx.env("npm_config_cache", first.root().join("cache"));
        npx
    };
    connect(&first, &npx, &["--wiki", wiki.as_str()])?;
    fs::remove_dir_all(first.root().join("cache"))?;
    chat(&first).context("once npx's cache is gone")?;
    println!("npx: connect, clear the cache, and chat");

    // The recipe of docs/reference/packages.md, in a home that has only the code.
    fs::copy(
        first.checkout().join(".mnemo.json"),
        second.checkout().join(".mnemo.json"),
    )?;
    let mut uvx = second.command(tools::python("uv")?.with_file_name("uvx"));
    uvx.env("UV_CACHE_DIR", second.root().join("cache"))
        .env("UV_OFFLINE", "1")
        .env("UV_PYTHON", interpreter()?);
    printed(uvx.args(["--from", old.wheel.as_str(), CLI, "connect"]))?;
    fs::remove_dir_all(second.root().join("cache"))?;
    chat(&second).context("in a fresh home, once uvx's cache is gone")?;
    println!("uvx: a fresh home gets the team's memory in one command");
    Ok(())
}

/// Runs each command of the README's code blocks as it stands there. A teammate must then find the corrected entry.
fn follow_readme(author: &Sandbox, cli: &Utf8Path) -> Result<()> {
    let wiki = author.root().join("wiki.git");
    printed(
        author
            .command("git")
            .args(["init", "--quiet", "--bare", wiki.as_str()]),
    )?;
    let readme = fs::read_to_string(workspace::root()?.join("README.md"))?;
    for line in readme.lines().filter(|line| line.starts_with(CLI)) {
        let words = shlex::split(line).context("the README has an unclosed quote")?;
        let args = words[1..]
            .iter()
            .map(|word| word.replace("URL", wiki.as_str()));
        printed(author.command(cli).args(args))?;
    }
    let teammate = user()?;
    let [declared, pulled] = [author, &teammate].map(|it| it.checkout().join(".mnemo.json"));
    fs::copy(declared, pulled)?;
    printed(teammate.command(cli).arg("connect"))?;
    let found = printed(teammate.command(cli).args(["search", "release"]))?;
    ensure!(
        found.contains("go out on Thursdays"),
        "the teammate found {found}"
    );
    Ok(())
}

/// Connects with the programs in `bin`, and chats.
pub fn programs(user: &Sandbox, bin: &Utf8Path) -> Result<()> {
    connect(user, &|| user.command(bin.join(CLI)), &[])?;
    chat(user)
}

pub fn user() -> Result<Sandbox> {
    Sandbox::new(&[])?.without(&format!("cargo{EXE_SUFFIX}"))
}

fn interpreter() -> Result<Utf8PathBuf> {
    Ok(tools::python("uv")?.with_file_name(format!("python{EXE_SUFFIX}")))
}

fn pip(user: &Sandbox, packages: &Packages) -> Result<Utf8PathBuf> {
    let environment = user.home().join("venv");
    printed(user.command(interpreter()?).args([
        "-m",
        "venv",
        "--without-pip",
        environment.as_str(),
    ]))?;
    let install = [
        "--python",
        environment.as_str(),
        "install",
        "--no-index",
        "--upgrade",
        packages.wheel.as_str(),
    ];
    printed(user.command(tools::python("pip")?).args(install))?;
    Ok(environment.join(tools::SCRIPTS).join(CLI))
}

fn uv(user: &Sandbox, packages: &Packages) -> Result<Utf8PathBuf> {
    let install = [
        "tool",
        "install",
        "--offline",
        "--upgrade",
        packages.wheel.as_str(),
        "--python",
    ];
    printed(
        user.command(tools::python("uv")?)
            .args(install)
            .arg(interpreter()?),
    )?;
    Ok(user.home().join(".local/bin").join(CLI))
}

fn npm(user: &Sandbox, packages: &Packages) -> Result<Utf8PathBuf> {
    let prefix = user.home().join("npm");
    printed(
        user.command(tools::NPM)
            .args([
                "install",
                "--global",
                "--offline",
                "--prefix",
                prefix.as_str(),
            ])
            .args(&packages.npm),
    )?;
    Ok(prefix.join(if cfg!(windows) {
        "mnemo-cli.cmd"
    } else {
        "bin/mnemo-cli"
    }))
}

/// Connects a checkout whose memory folder has one note.
fn connect(user: &Sandbox, cli: &dyn Fn() -> Command, flags: &[&str]) -> Result<()> {
    let status: Value = serde_json::from_str(&printed(cli().args(["status", "--json"]))?)?;
    let folder = Utf8Path::new(status["memoryDir"].as_str().unwrap_or_default());
    ensure!(
        user.contains(folder),
        "the memory folder {folder} is outside the throw-away home"
    );
    fs::create_dir_all(folder)?;
    fs::write(folder.join("project_window.md"), NOTE)?;
    ensure!(
        printed(cli().args(["connect", "--project", "ACME"]).args(flags))?.contains("is archived"),
        "connect did not archive the folder"
    );
    Ok(())
}

/// Starts the hook and the MCP server as the settings name them. Without a `PATH`, only a native program can run.
fn chat(user: &Sandbox) -> Result<()> {
    let read =
        |path: Utf8PathBuf| -> Result<Value> { Ok(serde_json::from_slice(&fs::read(path)?)?) };
    let answers = |entry: &Value, input: Value| -> Result<()> {
        let line = entry["command"].as_str().context("nothing is registered")?;
        let (program, args) = match entry["args"].as_array() {
            Some(args) => (line, args.iter().filter_map(Value::as_str).collect()),
            None => ("/bin/sh", vec!["-c", line]),
        };
        let file = user.root().join("input.json");
        fs::write(&file, format!("{input}\n"))?;
        let answer = printed(
            user.command(program)
                .args(args)
                .env("PATH", "")
                .env("MNEMO_BACKGROUND_SYNC", "0")
                .stdin(fs::File::open(file)?),
        )?;
        ensure!(answer.contains(NOTE), "{line} gave {answer}");
        Ok(())
    };
    let hooks = read(user.checkout().join(".claude/settings.local.json"))?;
    answers(
        &hooks["hooks"]["SessionStart"][0]["hooks"][0],
        json!({"hook_event_name": "SessionStart"}),
    )?;
    let projects = read(user.home().join(".claude.json"))?;
    let project = projects["projects"]
        .as_object()
        .and_then(|all| all.values().next())
        .context("no server is registered")?;
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "memory_brief", "arguments": {}}});
    answers(&project["mcpServers"]["mnemo"], call)
}
