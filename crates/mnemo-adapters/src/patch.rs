//! mnemo's part of one of an agent's files: how it goes in, is found, and comes out. No other byte changes.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::fs::{link_target, write_atomic};
use mnemo_settings::{JsonFile, SETTINGS_LIMIT};
use serde_json::{Value, json};

use crate::agent::read_text;
use crate::hooks::Hooks;
use crate::{Error, toml};

const SERVER: [&str; 2] = ["mcpServers", "mnemo"];
/// Every file and hook of ours has this flag.
pub(crate) const MARK: &str = "--agent";

/// mnemo's part of one file.
#[derive(Debug)]
pub struct Patch {
    path: Utf8PathBuf,
    part: Part,
}

#[derive(Debug)]
pub(crate) enum Part {
    Hooks(Hooks),
    /// Copilot's saved approval of the memory tools, in the checkout with this root.
    Permission(String),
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
            Part::Hooks(hooks) => self.edit_json(dry_run, |file| hooks.add_to(file)),
            Part::Permission(_) if self.is_in_place()? => Ok(false),
            Part::Permission(root) => self.edit_json(dry_run, |file| {
                Ok(file.push(&approvals(root), &permission())?)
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
                for (name, value) in lacking_variables(file, fields) {
                    file.set(&[SERVER[0], SERVER[1], "env", name], value)?;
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
            Part::Hooks(hooks) => self.edit_json(false, |file| hooks.remove_from(file)),
            Part::Permission(root) => self.edit_json(false, |file| {
                if file.remove_elements(&approvals(root), |rule| *rule == permission()) > 0 {
                    file.prune(&approvals(root));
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
            Part::Hooks(hooks) => hooks.are_in(&json()?),
            Part::Permission(root) => {
                let rules = json()?.get(&approvals(root)).unwrap_or_default();
                rules
                    .as_array()
                    .is_some_and(|rules| rules.contains(&permission()))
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

    /// Whether it is in place as an earlier version wrote it, and lacks something that this one needs.
    pub fn is_outdated(&self) -> Result<bool, Error> {
        let json = || JsonFile::load_commented(&self.path, SETTINGS_LIMIT);
        let text = || read_text(&self.path).map(Option::unwrap_or_default);
        Ok(self.is_in_place()?
            && match &self.part {
                Part::Hooks(hooks) => !hooks.match_all_tools_in(&json()?),
                Part::Permission(_) => false,
                Part::Server(fields) => !lacking_variables(&json()?, fields).is_empty(),
                Part::TomlServer(fields) => toml::server(&self.path, &text()?)?
                    .is_some_and(|old| !toml::lacking_variables(&old, fields).is_empty()),
                Part::Whole(new) => !text()?.lines().eq(new.lines()),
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

/// What the server's `env` lacks. A value that the user gave stays.
fn lacking_variables<'a>(file: &JsonFile, fields: &'a Value) -> Vec<(&'a String, &'a Value)> {
    let wanted = fields["env"].as_object().into_iter().flatten();
    wanted
        .filter(|(name, _)| file.get(&[SERVER[0], SERVER[1], "env", name]).is_none())
        .collect()
}

fn approvals(root: &str) -> [&str; 3] {
    ["locations", root, "tool_approvals"]
}

fn permission() -> Value {
    json!({"kind": "mcp", "serverName": "mnemo", "toolName": null})
}
