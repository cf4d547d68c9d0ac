//! An agent's own settings, read to find those that switch mnemo off.

use camino::Utf8PathBuf;
use mnemo_settings::{JsonFile, SETTINGS_LIMIT};
use serde_json::Value;

use crate::files::read_text;
use crate::{Error, toml};

/// The files of one agent, the strongest first.
pub(crate) struct Settings(Vec<(Utf8PathBuf, Value)>);

impl Settings {
    /// Reads each JSON or TOML file. A broken file is the agent's to report, and says nothing here.
    pub(crate) fn load(paths: impl IntoIterator<Item = Utf8PathBuf>) -> Self {
        let read = |path: Utf8PathBuf| {
            let value = if path.extension() == Some("toml") {
                toml::to_json(&path, &read_text(&path).ok()??).ok()?
            } else {
                JsonFile::load_commented(&path, SETTINGS_LIMIT)
                    .ok()?
                    .get(&[])?
            };
            Some((path, value))
        };
        Self(paths.into_iter().filter_map(read).collect())
    }

    /// Each file that has the setting, with its value.
    fn all<'a>(&'a self, keys: &[&str]) -> impl Iterator<Item = (&'a Utf8PathBuf, &'a Value)> {
        self.0.iter().filter_map(move |(path, value)| {
            Some((
                path,
                keys.iter().try_fold(value, |value, key| value.get(key))?,
            ))
        })
    }

    /// The value that counts.
    pub(crate) fn get(&self, keys: &[&str]) -> Option<&Value> {
        self.all(keys).next().map(|(_, value)| value)
    }

    /// An error if the value that counts is `off`.
    pub(crate) fn is(&self, keys: &[&str], off: bool) -> Option<Error> {
        let (path, _) = self.all(keys).next().filter(|(_, value)| **value == off)?;
        let problem = format!("{} is {off}", keys.join("."));
        Some(Error::new(path, problem, "take that setting out"))
    }

    /// An error if any file lists mnemo there.
    pub(crate) fn lists_mnemo(&self, keys: &[&str]) -> Option<Error> {
        let (path, _) = self.all(keys).find(|(_, list)| has_mnemo(list))?;
        let problem = format!("{} lists mnemo", keys.join("."));
        Some(Error::new(path, problem, "take mnemo out of that list"))
    }

    /// An error if any file lists only others there.
    pub(crate) fn omits_mnemo(&self, keys: &[&str]) -> Option<Error> {
        let (path, _) = self
            .all(keys)
            .find(|(_, list)| list.get(0).is_some() && !has_mnemo(list))?;
        let problem = format!("{} does not list mnemo", keys.join("."));
        Some(Error::new(path, problem, "add mnemo to that list"))
    }
}

fn has_mnemo(list: &Value) -> bool {
    list.as_array()
        .is_some_and(|names| names.iter().any(|name| name == "mnemo"))
}
