//! `config.json`: this user's choices for every project.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::Host;
use serde::Deserialize;

use crate::{Error, json};

/// What `config.json` says. Every field is optional.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Config {
    /// A folder of the user's own that serves as the desk.
    pub memory_dir: Option<Utf8PathBuf>,
    /// Where the projects' folders are, instead of `memory-projects` in the data folder.
    pub project_memory_dir: Option<Utf8PathBuf>,
    /// The URL of a wiki that carries the personal space between the user's machines.
    pub personal_wiki: Option<String>,
    /// `false` leaves syncing to the user.
    pub background_sync: Option<bool>,
    /// Switches search by meaning on.
    pub embeddings: Option<Embeddings>,
    /// How long the brief may be, in UTF-16 units.
    pub brief_budget: Option<usize>,
}

/// An OpenAI-compatible embeddings endpoint. Only the user's own config can name one.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Embeddings {
    /// Its base, such as `http://localhost:11434/v1`.
    pub url: String,
    /// The model to ask for.
    pub model: String,
    /// The environment variable that holds its key, if it needs one.
    pub api_key_env: Option<String>,
    /// What the model wants in front of a query, such as `query: `.
    #[serde(default)]
    pub query_prefix: String,
    /// What it wants in front of a stored text.
    #[serde(default)]
    pub document_prefix: String,
}

impl Config {
    pub(crate) fn load(host: &Host, path: &Utf8Path) -> Result<Self, Error> {
        let mut config: Self =
            json::read(path, "correct it, or remove it to get the defaults")?.unwrap_or_default();
        for (key, folder) in [
            ("memory_dir", &mut config.memory_dir),
            ("project_memory_dir", &mut config.project_memory_dir),
        ] {
            let Some(named) = folder.take().filter(|named| named != "") else {
                continue;
            };
            let named = named
                .strip_prefix("~")
                .map_or(named.clone(), |rest| host.home().join(rest));
            if !named.is_absolute() || host.home().starts_with(&named) {
                return Err(Error::file(
                    path,
                    format!("{key} is \"{named}\""),
                    "give it a folder of its own, as an absolute path or one below ~/",
                ));
            }
            *folder = Some(named);
        }
        if config.memory_dir.is_some() && config.personal_wiki.is_some() {
            return Err(Error::file(
                path,
                "memory_dir and personal_wiki cannot be used together",
                "remove one of them",
            ));
        }
        Ok(config)
    }
}
