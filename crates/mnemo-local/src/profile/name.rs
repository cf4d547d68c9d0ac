//! [`Profile`]: the name of a Claude Code profile.

use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::EntryId;
use mnemo_host::Host;
use mnemo_host::fs::resolve_existing;
use mnemo_settings::CONFIG_DIR_VARIABLE;
use serde::{Deserialize, Serialize};

use crate::DataDir;

/// A Claude Code profile, named by its config folder.
///
/// A folder below the home folder is named from `~/`, so that the name holds under another home, as in a container.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Profile(String);

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Profile {
    pub(super) fn at(host: &Host, folder: &Utf8Path) -> Self {
        let folder = resolve_existing(folder);
        Self(match folder.strip_prefix(resolve_existing(host.home())) {
            Ok(below) => format!("~/{}", Vec::from_iter(below).join("/")),
            Err(_) => folder.to_string(),
        })
    }

    /// The profile of a Claude Code that is started without the variable.
    pub(super) fn default_on(host: &Host) -> Self {
        Self::at(host, &host.home().join(".claude"))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn folder(&self, host: &Host) -> Utf8PathBuf {
        match self.0.strip_prefix("~/") {
            Some(below) => below
                .split('/')
                .fold(host.home().to_owned(), |path, name| path.join(name)),
            None => self.0.as_str().into(),
        }
    }

    /// Whether both names lead to one folder.
    pub(crate) fn is(&self, other: &Self, host: &Host) -> bool {
        self == other
            || resolve_existing(&self.folder(host)) == resolve_existing(&other.folder(host))
    }

    pub(super) fn is_default(&self, host: &Host) -> bool {
        self.is(&Self::default_on(host), host)
    }

    /// `host` with the environment that this profile's Claude Code has.
    pub(super) fn enter(&self, host: Host) -> Host {
        if self.is_default(&host) {
            host.without_var(CONFIG_DIR_VARIABLE)
        } else {
            let folder = self.folder(&host);
            host.with_var(CONFIG_DIR_VARIABLE, folder)
        }
    }

    /// A name for its files, such as `claude-work-3fa85f64`.
    pub(crate) fn file_name(&self) -> String {
        let name = self.0.rsplit(['/', '\\']).next().unwrap_or_default();
        let letters = name
            .chars()
            .filter(|it| it.is_ascii_alphanumeric() || *it == '-');
        let hash = EntryId::derived(&[self.0.as_bytes()]);
        format!("{}-{hash:.8}", String::from_iter(letters.take(32)))
    }

    /// Its desk, for when it does not use the main one.
    pub(super) fn own_desk(&self, data_dir: &DataDir) -> Utf8PathBuf {
        data_dir.other_desks().join(self.file_name())
    }
}
