//! The record that this user connected a checkout. Unlike `.mnemo.json`, it never arrives by clone or pull.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_connect::Site;
use mnemo_entry::{Author, ProjectKey};
use mnemo_host::{Host, Task};
use mnemo_settings::{AUTO_MEMORY_ENABLED, LOCAL_EXCLUDE_PATTERN, Scope};
use serde::{Deserialize, Serialize};

use crate::{Error, Profile, json};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Binding {
    pub(crate) project: ProjectKey,
    /// Who connected. Hooks go by this, since asking git would double their time.
    pub(crate) user: Author,
    /// The same for each home folder. A container that shares the checkout may have another git identity.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) users: BTreeMap<Utf8PathBuf, Author>,
    /// What the user had set up before the first connect, which a disconnect leaves.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) found: Vec<Found>,
    /// Whether the user had auto memory switched off although a setting stands in mnemo's way.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) insisted: bool,
    /// Whether a `connect` that joins a team by `.mnemo.json` alone has yet to import all of the old notes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) joining: bool,
    /// The names of the other agents that the user had set up.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) agents: BTreeSet<String>,
    /// The profiles that connected the checkout. It belongs to the first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) profiles: Vec<Profile>,
    /// The shared wikis that the user has accepted here, with their URLs.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) shared: BTreeMap<ProjectKey, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Found {
    /// `false` in the local settings file.
    AutoMemoryOff,
    /// The line for that file in git's `info/exclude`.
    SettingsExcluded,
    #[serde(other)]
    Unknown,
}

impl Found {
    /// What is the user's own in a checkout that mnemo has not touched.
    pub(crate) fn at(site: &Site) -> Vec<Self> {
        let is_off = site
            .settings
            .get_in(Scope::Local, AUTO_MEMORY_ENABLED)
            .is_some_and(|set| set.value == false);
        let is_excluded = mnemo_host::git::has_exclude(&site.checkout, LOCAL_EXCLUDE_PATTERN);
        let found = [
            is_off.then_some(Self::AutoMemoryOff),
            is_excluded.then_some(Self::SettingsExcluded),
        ];
        found
            .into_iter()
            .flatten()
            .filter(|_| !site.has_hooks_in(Scope::Local))
            .collect()
    }
}

impl Binding {
    pub(crate) fn user_on(&self, host: &Host) -> &Author {
        self.users.get(host.home()).unwrap_or(&self.user)
    }

    pub(crate) fn load(host: &Host, path: &Utf8Path) -> Result<Option<Self>, Error> {
        json::read_own(path, &json::redo(host, Task::Connect))
    }
}
