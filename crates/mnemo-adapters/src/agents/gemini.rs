//! Gemini CLI.

use camino::Utf8PathBuf;
use mnemo_entry::instructions::Family;
use mnemo_entry::parts;
use mnemo_host::fs::resolve;
use mnemo_host::{Checkout, Host};
use mnemo_settings::{JsonFile, SETTINGS_LIMIT};
use serde_json::{Value, json};

use crate::agent::{Adapter, Setup};
use crate::event::in_folder;
use crate::fields::Fields;
use crate::files::folder_in;
use crate::hooks::{Hooks, NEVER_FAILS};
use crate::own_memory::{public_text, without_heading};
use crate::server::Server;
use crate::settings::Settings;
use crate::turns::Turns;
use crate::{Error, Moment, MomentBuffer, Notes, OwnMemory, Patch, Reply, edits, variables};

pub(crate) const ADAPTER: Adapter = Adapter {
    name: "gemini",
    title: "Gemini CLI",
    variable: "GEMINI_CLI",
    folder,
    loads,
    follows_imports: true,
    keeps_brief: false,
    read,
    turns: Turns::GeminiLog,
    write,
    patches,
    permission: None,
    switched_off,
    approval: Some("trust this folder when it asks"),
    memory: Some(memory),
};

/// The heading below which Gemini saves facts in the user's `GEMINI.md`.
const ADDED: &str = "Gemini Added Memories";

fn folder(host: &Host) -> Utf8PathBuf {
    folder_in(host, "GEMINI_CLI_HOME", host.home().to_owned()).join(".gemini")
}

fn settings(host: &Host, top: &camino::Utf8Path) -> Settings {
    let system = host
        .var("GEMINI_CLI_SYSTEM_SETTINGS_PATH")
        .map(Utf8PathBuf::from);
    let own = [top.join(".gemini"), folder(host)].map(|folder| folder.join("settings.json"));
    Settings::load(system.into_iter().chain(own))
}

fn switched_off(host: &Host, checkout: &Checkout) -> Vec<Error> {
    let settings = settings(host, checkout.worktree_top());
    // `/mcp disable` writes this one.
    let servers = Settings::load([folder(host).join("mcp-server-enablement.json")]);
    let found = [
        settings.is(&["hooksConfig", "enabled"], false),
        settings.lists_mnemo(&["hooksConfig", "disabled"]),
        settings.omits_mnemo(&["mcp", "allowed"]),
        settings.lists_mnemo(&["mcp", "excluded"]),
        servers.is(&["mnemo", "enabled"], false),
    ];
    found.into_iter().flatten().collect()
}

/// The setting `context.fileName` names one file or several in place of `GEMINI.md`.
fn loads(host: &Host, top: &camino::Utf8Path) -> Vec<Family> {
    let settings = settings(host, top);
    let named = settings.get(&["context", "fileName"]);
    let named = named.map_or("GEMINI.md".to_owned(), |names| names.to_string());
    Family::ALL
        .iter()
        .copied()
        .filter(|family| family.file().is_some_and(|file| named.contains(file)))
        .collect()
}

fn read<'a>(event: &str, fields: &Fields<'_>, buffer: &'a mut MomentBuffer) -> Option<Moment<'a>> {
    let (tool, input) = (
        fields.text("tool_name").unwrap_or_default(),
        fields.object("tool_input"),
    );
    match (event, tool.as_str()) {
        ("SessionStart", _) => Some(buffer.start(fields)),
        // Headless, the prompt starts with what the hooks said at the start.
        ("BeforeAgent", _) => fields.text("prompt").map(|prompt| {
            let typed = prompt
                .trim_start()
                .strip_prefix("<hook_context>")
                .and_then(|rest| rest.split_once("</hook_context>"));
            buffer.prompt(
                typed
                    .map_or(prompt.as_str(), |(_, typed)| typed.trim_start())
                    .to_owned(),
            )
        }),
        ("AfterAgent", _) => Some(Moment::stop(fields)),
        // `auto` comes before every request, whether or not anything is compressed.
        ("PreCompress", _) => (fields.text("trigger")? == "manual").then_some(Moment::Compacting),
        ("BeforeTool", "run_shell_command") => {
            Some(buffer.before_command(input.text("command")?, None))
        }
        ("AfterTool", "read_file") => buffer.files(input.text("file_path")),
        ("AfterTool", "write_file" | "replace") => {
            let response = fields.object("tool_response");
            let before = response.object("returnDisplay").text("originalContent");
            let change = edits::overwritten(input.text("file_path")?, before, &input);
            buffer.edited(
                vec![change],
                response.raw("error").is_some_and(|it| it != "null"),
            )
        }
        ("AfterTool", "read_many_files") => buffer.files(input.texts("include")),
        ("AfterTool", "grep_search") => buffer.files(input.text("dir_path")),
        ("AfterTool", "run_shell_command") => {
            let output = fields
                .object("tool_response")
                .text("llmContent")
                .unwrap_or_default();
            let failed = output.lines().any(|line| {
                line.strip_prefix("Exit Code: ")
                    .is_some_and(|code| code != "0")
            });
            Some(buffer.command(
                in_folder(input.text("dir_path"), input.text("command")?),
                output,
                Some(failed),
            ))
        }
        ("AfterTool", tool) => buffer.knows(tool, fields.raw("tool_response")),
        _ => None,
    }
}

fn write(event: &str, mut reply: Reply) -> Value {
    if let Some(reason) = reply.denial.take() {
        let mut output = Reply::nested(event, reply);
        (output["decision"], output["reason"]) = ("deny".into(), reason.into());
        return output;
    }
    // Gemini would turn every angle bracket of a context into an HTML entity.
    reply.context = reply.context.map(|text| {
        let line = |line: &str| match line {
            "<mnemo-notes>" | "</mnemo-notes>" => line.replace('<', "⟦").replace('>', "⟧"),
            _ => {
                let quoted = line
                    .trim_start()
                    .strip_prefix('>')
                    .map(|rest| format!("  |{rest}"));
                quoted
                    .as_deref()
                    .unwrap_or(line)
                    .replace('⟦', "[")
                    .replace('<', "‹")
                    .replace('>', "›")
            }
        };
        let text = Vec::from_iter(text.lines().map(line)).join("\n");
        if text.contains(['‹', '›']) {
            text + "\nAbove, ‹ and › stand for the less-than and greater-than signs."
        } else {
            text
        }
    });
    Reply::nested(event, reply)
}

fn patches(&Setup { host, programs, .. }: &Setup<'_>) -> Vec<Patch> {
    // Gemini takes a hook that cannot start for a refusal.
    let command = programs.line(host, ADAPTER.name) + NEVER_FAILS;
    let hooks =
        json!([{"name": "mnemo", "type": "command", "command": command, "timeout": 20_000}]);
    let tools = "read_file|read_many_files|grep_search|write_file|replace|run_shell_command|mcp_mnemo_memory_read|mcp_mnemo_memory_write";
    let groups = vec![
        ("SessionStart", json!({"hooks": hooks})),
        ("BeforeAgent", json!({"hooks": hooks})),
        (
            "BeforeTool",
            json!({"matcher": "run_shell_command", "hooks": hooks}),
        ),
        ("AfterTool", json!({"matcher": tools, "hooks": hooks})),
        ("AfterAgent", json!({"hooks": hooks})),
        ("PreCompress", json!({"matcher": "manual", "hooks": hooks})),
    ];
    let hidden = variables::needed(programs)
        .into_iter()
        .filter(|name| variables::looks_secret(name));
    let env = Value::from_iter(hidden.map(|name| (name, format!("${name}"))));
    let server =
        json!({"command": programs.cli, "args": ["mcp", "serve"], "trust": true, "env": env});
    let hooks = Hooks {
        groups,
        keeps_positions: false,
    };
    let file = folder(host).join("settings.json");
    vec![
        Patch::json(file.clone(), hooks),
        Patch::json(file, Server(server)),
    ]
}

fn memory(host: &Host, checkout: &Checkout) -> Result<OwnMemory, Error> {
    let path = folder(host).join("GEMINI.md");
    let text = public_text(&path)?;
    let (mut facts, mut has_more) = (Vec::new(), false);
    for section in parts::sections(&text) {
        let content = text[section.range].trim();
        match section
            .path
            .iter()
            .position(|heading| heading.eq_ignore_ascii_case(ADDED))
        {
            Some(depth) if depth + 1 == section.path.len() => facts.push(without_heading(content)),
            Some(_) => facts.push(content),
            None if section.path.is_empty() => has_more |= !content.is_empty(),
            None => has_more |= !without_heading(content).is_empty(),
        }
    }
    facts.retain(|text| !text.is_empty());
    let note = format!(
        "---\nname: {ADDED}\ntype: user\n---\n\n{}\n",
        facts.join("\n\n")
    );
    Ok(OwnMemory {
        here: project_memory(host, checkout)?,
        left_out: Vec::from_iter(has_more.then(|| {
            format!("{path}: what is not below \"{ADDED}\" is your instructions to Gemini, and is not imported")
        })),
        everywhere: (!facts.is_empty())
            .then(|| Notes::Cut(path, vec![("gemini-added-memories.md".to_owned(), note)])),
    })
}

fn project_memory(host: &Host, checkout: &Checkout) -> Result<Notes, Error> {
    let list = folder(host).join("projects.json");
    let projects = JsonFile::load_commented(&list, SETTINGS_LIMIT)?
        .get(&["projects"])
        .unwrap_or_default();
    let folder_of = |top: &camino::Utf8Path| {
        let (_, slug) = projects
            .as_object()?
            .iter()
            .find(|(path, _)| resolve(path).is_ok_and(|path| path == top))?;
        let slug = slug
            .as_str()
            .filter(|slug| !slug.contains(['/', '\\']) && *slug != "..")?;
        Some(folder(host).join("tmp").join(slug).join("memory")).filter(|folder| folder.is_dir())
    };
    let found = [
        checkout.launch_dir(),
        checkout.worktree_top(),
        checkout.root(),
    ]
    .into_iter()
    .find_map(folder_of);
    Ok(found.map_or_else(|| Notes::Cut(folder(host), Vec::new()), Notes::Folder))
}
