//! mnemo's part of one of an agent's files: how it goes in, is found, and comes out. No other byte changes.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::fs::{link_target, write_atomic};
use mnemo_settings::{JsonFile, SETTINGS_LIMIT};
use serde_json::{Value, json};

use crate::agent::read_text;
use crate::{Error, toml};

const SERVER: [&str; 2] = ["mcpServers", "mnemo"];
/// Every file and hook of ours has this flag.
const MARK: &str = "--agent";

/// mnemo's part of one file.
#[derive(Debug)]
pub struct Patch {
    path: Utf8PathBuf,
    part: Part,
}

#[derive(Debug)]
pub(crate) enum Part {
    /// Groups of hooks by their event, laid out as Claude Code's.
    Hooks(Vec<(&'static str, Value)>),
    /// The fields of the MCP server, in JSON.
    Server(Value),
    /// The same in TOML.
    TomlServer(Value),
    /// All of the file.
    Whole(String),
}

impl Patch {
    pub(crate) fn new(path: Utf8PathBuf, part: Part) -> Self {
        Self { path, part }
    }

    /// The file.
    pub fn path(&self) -> &Utf8Path {
        &self.path
    }

    /// Puts it in, and gives whether that changed the file.
    pub fn apply(&self, dry_run: bool) -> Result<bool, Error> {
        let path = &self.path;
        match &self.part {
            Part::Hooks(groups) => self.edit_json(dry_run, |file| {
                for (event, group) in groups {
                    let now = file.get(&["hooks", event]).unwrap_or_default();
                    if !entries(&now)
                        .filter(|entry| is_our_hook(entry))
                        .eq(entries(&json!([group])))
                    {
                        file.remove_hooks(event, is_our_hook);
                        file.push(&["hooks", event], group)?;
                    }
                }
                Ok(())
            }),
            Part::Server(fields) => self.edit_json(dry_run, |file| {
                let old = file.get(&SERVER);
                if old.as_ref().is_some_and(|old| !is_our_server(old, fields)) {
                    return Err(taken(path));
                }
                for (name, value) in fields.as_object().into_iter().flatten() {
                    // The user may have narrowed what the server is allowed.
                    if name == "command" || old.as_ref().is_none_or(|old| old.get(name).is_none()) {
                        file.set(&[SERVER[0], SERVER[1], name], value)?;
                    }
                }
                Ok(())
            }),
            Part::TomlServer(fields) => {
                self.edit_text(dry_run, |text| toml::with_server(path, text, fields))
            }
            Part::Whole(new) => self.edit_text(dry_run, |old| {
                match old.trim().is_empty() || old.contains(MARK) {
                    true => Ok(new.clone()),
                    false => Err(Error::new(
                        path,
                        "it is not mnemo's",
                        "give that file another name",
                    )),
                }
            }),
        }
    }

    /// Takes it out, and gives whether it was there. A file that mnemo `made` goes once it says nothing.
    pub fn remove(&self, made: bool) -> Result<bool, Error> {
        let path = &self.path;
        let removed = match &self.part {
            Part::Hooks(groups) => self.edit_json(false, |file| {
                for (event, _) in groups.iter().rev() {
                    if file.remove_hooks(event, is_our_hook) {
                        file.prune(&["hooks", event]);
                    }
                }
                Ok(())
            }),
            Part::Server(fields) => self.edit_json(false, |file| {
                if file
                    .get(&SERVER)
                    .is_some_and(|old| is_our_server(&old, fields))
                    && file.remove(&SERVER)
                {
                    file.prune(&SERVER[..1]);
                }
                Ok(())
            }),
            Part::TomlServer(fields) => {
                self.edit_text(false, |text| toml::without_server(path, text, fields))
            }
            Part::Whole(_) if self.is_in_place()? => {
                std::fs::remove_file(path).map_err(Error::io(path))?;
                // Left empty, its folder would pass for a sign that the agent is installed.
                let _ = path.parent().map(std::fs::remove_dir);
                return Ok(true);
            }
            Part::Whole(_) => Ok(false),
        }?;
        if made && read_text(path)?.is_some_and(|text| matches!(text.trim(), "" | "{}")) {
            std::fs::remove_file(path).map_err(Error::io(path))?;
        }
        Ok(removed)
    }

    /// Whether the file has it, whichever path it names the programs by.
    pub fn is_in_place(&self) -> Result<bool, Error> {
        let json = || JsonFile::load_commented(&self.path, SETTINGS_LIMIT);
        let text = || read_text(&self.path).map(Option::unwrap_or_default);
        Ok(match &self.part {
            Part::Hooks(groups) => {
                let hooks = json()?.get(&["hooks"]).unwrap_or_default();
                groups
                    .iter()
                    .all(|(event, _)| entries(&hooks[event]).any(is_our_hook))
            }
            Part::Server(fields) => json()?
                .get(&SERVER)
                .is_some_and(|old| is_our_server(&old, fields)),
            Part::TomlServer(fields) => {
                toml::server(&self.path, &text()?)?.is_some_and(|old| is_our_server(&old, fields))
            }
            Part::Whole(_) => text()?.contains(MARK),
        })
    }

    /// Whether it is an MCP server, which the user may have entered by hand before.
    pub fn is_server(&self) -> bool {
        matches!(self.part, Part::Server(_) | Part::TomlServer(_))
    }

    /// Fails if a setting in the file keeps the agent from using it.
    pub fn check_is_on(&self) -> Result<(), Error> {
        let setting = match &self.part {
            Part::Hooks(_) => (JsonFile::load_commented(&self.path, SETTINGS_LIMIT)?
                .get(&["hooksConfig", "enabled"])
                == Some(false.into()))
            .then_some("hooksConfig.enabled"),
            Part::TomlServer(_) => {
                toml::server(&self.path, &read_text(&self.path)?.unwrap_or_default())?
                    .filter(|server| server["enabled"] == false)
                    .map(|_| "mcp_servers.mnemo.enabled")
            }
            _ => None,
        };
        setting.map_or(Ok(()), |setting| {
            Err(Error::new(
                &self.path,
                format!("{setting} is false"),
                "take that setting out",
            ))
        })
    }

    fn edit_json(
        &self,
        dry_run: bool,
        edit: impl Fn(&mut JsonFile) -> Result<(), Error>,
    ) -> Result<bool, Error> {
        let mut file = JsonFile::load_commented(&self.path, SETTINGS_LIMIT)?;
        edit(&mut file)?;
        Ok(if dry_run {
            file.changed()
        } else {
            file.save()?
        })
    }

    fn edit_text(
        &self,
        dry_run: bool,
        edit: impl Fn(&str) -> Result<String, Error>,
    ) -> Result<bool, Error> {
        let old = read_text(&self.path)?.unwrap_or_default();
        let new = edit(&old)?;
        if new != old && !dry_run {
            let write = || {
                link_target(&self.path)?
                    .parent()
                    .map(std::fs::create_dir_all)
                    .transpose()?;
                write_atomic(&self.path, &new)
            };
            write().map_err(Error::io(&self.path))?;
        }
        Ok(new != old)
    }
}

pub(crate) fn taken(path: &Utf8Path) -> Error {
    Error::new(
        path,
        "it has another tool's server named mnemo",
        "give that server another name",
    )
}

pub(crate) fn is_our_server(old: &Value, ours: &Value) -> bool {
    let name = |server: &Value| {
        let file = server["command"].as_str()?.rsplit(['/', '\\']).next()?;
        Some(file.trim_end_matches(".exe").to_owned())
    };
    old["args"] == ours["args"]
        && (name(old) == name(ours) || name(old).as_deref() == Some("mnemo-cli"))
}

fn entries(groups: &Value) -> impl Iterator<Item = &Value> {
    groups
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|group| group["hooks"].as_array())
        .flatten()
}

/// A command that goes on to do more is the user's own.
fn is_our_hook(entry: &Value) -> bool {
    let command = entry["command"]
        .as_str()
        .and_then(|command| command.rsplit_once(MARK));
    command.is_some_and(|(program, agent)| {
        let program = program
            .trim_end_matches([' ', '\''])
            .trim_end_matches(".exe");
        (program.ends_with("mnemo-hook") || program.ends_with(" hook"))
            && agent.parse::<crate::Agent>().is_ok()
    })
}
