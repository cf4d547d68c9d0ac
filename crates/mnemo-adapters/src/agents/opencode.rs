//! OpenCode. Its hooks are a plugin, `opencode.js`, which only hands each event on.

use camino::Utf8PathBuf;
use mnemo_entry::instructions::Family;
use mnemo_host::{Checkout, Host};
use serde_json::json;

use crate::agent::{Adapter, Setup};
use crate::event::in_folder;
use crate::fields::Fields;
use crate::files::folder_in;
use crate::settings::Settings;
use crate::turns::Turns;
use crate::{Error, Moment, MomentBuffer, Patch, Reply, edits};

pub(crate) const ADAPTER: Adapter = Adapter {
    name: "opencode",
    title: "OpenCode",
    variable: "OPENCODE",
    folder,
    loads: |_, top| match top.join("AGENTS.md").is_file() {
        true => vec![Family::Agents],
        false => vec![Family::Agents, Family::Claude],
    },
    follows_imports: false,
    keeps_brief: false,
    read,
    turns: Turns::Field("request"),
    write: Reply::flat,
    patches,
    permission: None,
    switched_off,
    approval: None,
    memory: None,
};

fn folder(host: &Host) -> Utf8PathBuf {
    folder_in(host, "XDG_CONFIG_HOME", host.home().join(".config")).join("opencode")
}

fn read<'a>(event: &str, fields: &Fields<'_>, buffer: &'a mut MomentBuffer) -> Option<Moment<'a>> {
    let (tool, args) = (
        fields.text("tool").unwrap_or_default(),
        fields.object("args"),
    );
    match (event, tool.as_str()) {
        ("start", _) => Some(buffer.start(fields)),
        ("prompt", _) => Some(buffer.prompt(as_typed(fields.text("prompt")?))),
        ("compacting", _) => Some(Moment::Compacting),
        ("before", "bash") => Some(buffer.before_command(args.text("command")?, None)),
        ("stop", _) => Some(Moment::stop(fields)),
        ("tool", "read") => buffer.files(args.text("filePath")),
        ("tool", "edit" | "write" | "multiedit") => {
            buffer.edited(vec![edits::replaced(args.text("filePath")?, &args)], false)
        }
        ("tool", "grep") => buffer.files(args.text("path")),
        ("tool", "apply_patch") => buffer.edited(edits::patched(&args.text("patchText")?), false),
        ("tool", "bash") => Some(buffer.command(
            in_folder(args.text("workdir"), args.text("command")?),
            fields.text("output").unwrap_or_default(),
            fields.raw("exit").map(|code| code != "0"),
        )),
        ("tool", tool) => buffer.knows(tool, fields.raw("output")),
        _ => None,
    }
}

/// `opencode run` puts an argument with spaces in quotes, and a backslash before each quote in it.
fn as_typed(prompt: String) -> String {
    let inner = prompt.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    match inner.filter(|it| !it.replace("\\\"", "").contains('"')) {
        Some(inner) => inner.replace("\\\"", "\""),
        None => prompt,
    }
}

fn switched_off(host: &Host, checkout: &Checkout) -> Vec<Error> {
    let top = checkout.worktree_top();
    let folders = [top.join(".opencode"), top.to_owned(), folder(host)];
    let files = folders
        .iter()
        .flat_map(|folder| ["opencode.jsonc", "opencode.json"].map(|name| folder.join(name)));
    let settings = Settings::load(files);
    let switches: [&[&str]; 3] = [
        &["mcp", "mnemo", "enabled"],
        &["tools", "mnemo*"],
        &["tools", "mnemo_*"],
    ];
    switches
        .iter()
        .filter_map(|keys| settings.is(keys, false))
        .collect()
}

fn patches(&Setup { host, programs, .. }: &Setup<'_>) -> Vec<Patch> {
    let plugin = include_str!("opencode.js")
        .replace(
            r#"["HOOK"]"#,
            &json!(programs.words(ADAPTER.name)).to_string(),
        )
        .replace(r#""CLI""#, &json!(programs.cli).to_string());
    vec![Patch::whole_file(
        folder(host).join("plugins/mnemo.js"),
        plugin,
    )]
}

#[cfg(test)]
mod tests {
    use super::as_typed;

    #[test]
    fn only_the_quotes_of_opencode_run_are_taken_off() {
        for (sent, typed) in [
            (r#""Rename \"a\" here""#, r#"Rename "a" here"#),
            (r#""a" should be "b""#, r#""a" should be "b""#),
            ("\"", "\""),
        ] {
            assert_eq!(as_typed(sent.to_owned()), typed);
        }
    }
}
