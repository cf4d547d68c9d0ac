//! `config.json`: this user's choices for every project.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::Host;
use serde::Deserialize;

use crate::DataDir;
use crate::{Error, Profile, json};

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
    /// `false` keeps chats from leaving hand-overs and from getting them.
    pub handover: Option<bool>,
    pub(crate) profiles: BTreeMap<Profile, ProfileConfig>,
}

/// What `config.json` says about one profile's personal space.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub(crate) struct ProfileConfig {
    /// Joins the profile to the main desk, which the keys at the top of the file describe.
    pub(crate) main_desk: bool,
    memory_dir: Option<Utf8PathBuf>,
    personal_wiki: Option<String>,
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
        let at_top = [
            ("memory_dir", &mut config.memory_dir),
            ("project_memory_dir", &mut config.project_memory_dir),
        ];
        let of_profiles = config
            .profiles
            .values_mut()
            .map(|own| ("memory_dir", &mut own.memory_dir));
        for (key, folder) in at_top.into_iter().chain(of_profiles) {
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
        for (profile, own) in &config.profiles {
            if !profile.folder(host).is_absolute() {
                let fix = "name its config folder, as an absolute path or one below ~/";
                return Err(Error::file(
                    path,
                    format!("a profile is named \"{profile}\""),
                    fix,
                ));
            }
            if own.main_desk && (own.memory_dir.is_some() || own.personal_wiki.is_some()) {
                let problem =
                    format!("{profile} has main_desk, and also a personal space of its own");
                return Err(Error::file(
                    path,
                    problem,
                    "remove main_desk, or its other keys",
                ));
            }
        }
        let has_both =
            |own: &ProfileConfig| own.memory_dir.is_some() && own.personal_wiki.is_some();
        if (config.memory_dir.is_some() && config.personal_wiki.is_some())
            || config.profiles.values().any(has_both)
        {
            return Err(Error::file(
                path,
                "memory_dir and personal_wiki cannot be used together",
                "remove one of them",
            ));
        }
        Ok(config)
    }

    /// A profile's section, under whichever spelling of its folder the file has.
    pub(crate) fn section(
        &self,
        host: &Host,
        profile: &Profile,
    ) -> Option<(&Profile, &ProfileConfig)> {
        self.profiles
            .iter()
            .find(|(name, _)| name.is(profile, host))
    }

    /// The config as it holds for one profile. The keys at the top describe the main desk only.
    pub(crate) fn for_profile(&self, host: &Host, profile: &Profile, uses_main_desk: bool) -> Self {
        let own = self
            .section(host, profile)
            .map(|(_, own)| own.clone())
            .unwrap_or_default();
        if uses_main_desk && own.memory_dir.is_none() && own.personal_wiki.is_none() {
            return self.clone();
        }
        Self {
            memory_dir: own.memory_dir,
            personal_wiki: own.personal_wiki,
            ..self.clone()
        }
    }

    pub(crate) fn main_desk_dir(&self, data_dir: &DataDir) -> Utf8PathBuf {
        self.memory_dir
            .clone()
            .unwrap_or_else(|| data_dir.main_desk())
    }

    /// Every `memory_dir` in the file.
    pub(crate) fn memory_dirs(&self) -> impl Iterator<Item = &Utf8PathBuf> {
        let of_profiles = self.profiles.values().flat_map(|own| &own.memory_dir);
        self.memory_dir.iter().chain(of_profiles)
    }
}
