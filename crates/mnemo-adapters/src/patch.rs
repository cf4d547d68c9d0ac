//! mnemo's part of one of an agent's files: how it goes in, is found, and comes out. No other byte changes.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::fs::{link_target, write_atomic};
use mnemo_settings::JsonFile;
use serde_json::Value;

use crate::files::read_text;
use crate::part::{JsonPart, MARK};
use crate::server::is_our_server;
use crate::{Error, toml};

/// mnemo's part of one file.
#[derive(Debug)]
pub struct Patch {
    path: Utf8PathBuf,
    part: Part,
}

#[derive(Debug)]
enum Part {
    Json(Box<dyn JsonPart>),
    /// The fields of the MCP server, in a TOML file.
    TomlServer(Value),
    /// All of the file.
    Whole(String),
}

impl Patch {
    pub(crate) fn json(path: Utf8PathBuf, part: impl JsonPart + 'static) -> Self {
        let part = Part::Json(Box::new(part));
        Self { path, part }
    }

    pub(crate) fn toml_server(path: Utf8PathBuf, fields: Value) -> Self {
        let part = Part::TomlServer(fields);
        Self { path, part }
    }

    pub(crate) fn whole_file(path: Utf8PathBuf, text: String) -> Self {
        let part = Part::Whole(text);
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
            Part::Json(part) => {
                let _lock = if dry_run { None } else { part.lock(path)? };
                edit_json(dry_run, || part.open_to_add(path), |file| part.add_to(file))
            }
            Part::TomlServer(fields) => {
                self.edit_text(dry_run, |text| toml::with_server(path, text, fields))
            }
            Part::Whole(new) => self.edit_text(dry_run, |old| {
                if old.trim().is_empty() || old.contains(MARK) {
                    Ok(new.clone())
                } else {
                    Err(Error::new(
                        path,
                        "it is not mnemo's",
                        "give that file another name",
                    ))
                }
            }),
        }
    }

    /// Takes it out, and gives whether it was there.
    pub fn remove(&self, dry_run: bool) -> Result<bool, Error> {
        let path = &self.path;
        match &self.part {
            Part::Json(part) => {
                let _lock = if dry_run || !path.exists() {
                    None
                } else {
                    part.lock(path)?
                };
                edit_json(dry_run, || part.open(path), |file| part.remove_from(file))
            }
            Part::TomlServer(fields) => {
                self.edit_text(dry_run, |text| toml::without_server(path, text, fields))
            }
            Part::Whole(_) => {
                let is_in_place = self.is_in_place()?;
                if is_in_place && !dry_run {
                    std::fs::remove_file(path).map_err(Error::io(path))?;
                    // Left empty, its folder would pass for a sign that the agent is installed.
                    let _ = path.parent().map(std::fs::remove_dir);
                }
                Ok(is_in_place)
            }
        }
    }

    /// Deletes the file if nothing is left in it. This is for a file that mnemo created.
    pub fn delete_file_if_empty(&self) -> Result<(), Error> {
        if read_text(&self.path)?.is_some_and(|text| matches!(text.trim(), "" | "{}")) {
            std::fs::remove_file(&self.path).map_err(Error::io(&self.path))?;
        }
        Ok(())
    }

    /// Whether the file has it, whichever path it names the programs by.
    pub fn is_in_place(&self) -> Result<bool, Error> {
        Ok(match &self.part {
            Part::Json(part) => part.is_in(&part.open(&self.path)?),
            Part::TomlServer(fields) => toml::server(&self.path, &self.text()?)?
                .is_some_and(|old| is_our_server(&old, fields)),
            Part::Whole(_) => self.text()?.contains(MARK),
        })
    }

    /// Whether it is an MCP server, which the user may have entered by hand before.
    pub fn is_server(&self) -> bool {
        match &self.part {
            Part::Json(part) => part.is_server(),
            Part::TomlServer(_) => true,
            Part::Whole(_) => false,
        }
    }

    /// Whether it is in place as an earlier version wrote it, and lacks something that this one needs.
    pub fn is_outdated(&self) -> Result<bool, Error> {
        Ok(self.is_in_place()?
            && match &self.part {
                Part::Json(part) => part.is_outdated_in(&part.open(&self.path)?),
                Part::TomlServer(fields) => toml::server(&self.path, &self.text()?)?
                    .is_some_and(|old| !toml::lacking_variables(&old, fields).is_empty()),
                Part::Whole(new) => !self.text()?.lines().eq(new.lines()),
            })
    }

    fn text(&self) -> Result<String, Error> {
        Ok(read_text(&self.path)?.unwrap_or_default())
    }

    fn edit_text(
        &self,
        dry_run: bool,
        edit: impl Fn(&str) -> Result<String, Error>,
    ) -> Result<bool, Error> {
        let old = self.text()?;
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

/// Edits a JSON file, and starts over if another program saves it meanwhile. Gives whether there was anything to change.
pub fn edit_json(
    dry_run: bool,
    open: impl Fn() -> Result<JsonFile, Error>,
    edit: impl Fn(&mut JsonFile) -> Result<(), Error>,
) -> Result<bool, Error> {
    let mut retries = 5;
    loop {
        let mut file = open()?;
        edit(&mut file)?;
        if dry_run {
            return Ok(file.changed());
        }
        match file.save() {
            Err(mnemo_settings::Error::ChangedMeanwhile { .. }) if retries > 0 => retries -= 1,
            saved => return Ok(saved?),
        }
    }
}
