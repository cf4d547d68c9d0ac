use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::fs::resolve;
use mnemo_host::{Checkout, Host, Platform};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use crate::placement::local_file_in;
use crate::{
    CONFIG_DIR_VARIABLE, FileState, MANAGED_DIR_VARIABLE, Origin, Placement, Scope, SettingsFile,
};

/// Variables that a checkout's own files may not set.
const GLOBAL_ONLY_VARIABLES: [&str; 3] = [
    CONFIG_DIR_VARIABLE,
    "CLAUDE_CODE_SAFE_MODE",
    "CLAUDE_CODE_SIMPLE",
];

/// How often `env` blocks may move the config folder on. It ends a cycle.
const MAX_CONFIG_MOVES: usize = 2;

/// A value and the file that gave it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sourced<T> {
    /// The value.
    pub value: T,
    /// The file.
    pub origin: Origin,
}

/// The settings files that count for a Claude Code started in one folder, as they were when loaded.
#[derive(Clone, Debug)]
pub struct Settings {
    /// From the highest rank to the lowest.
    files: Vec<SettingsFile>,
    placement: Placement,
    config_dir: Utf8PathBuf,
    config_dir_is_set: bool,
    claude_json: Utf8PathBuf,
}

/// The machine's managed-settings folder, or the one that `MNEMO_MANAGED_SETTINGS_DIR` names.
pub fn managed_dir(host: &Host) -> Utf8PathBuf {
    match (
        host.var(MANAGED_DIR_VARIABLE).filter(|dir| !dir.is_empty()),
        host.platform(),
    ) {
        (Some(dir), _) => host.cwd().join(dir),
        (None, Platform::MacOs) => "/Library/Application Support/ClaudeCode".into(),
        (None, Platform::Windows) => r"C:\Program Files\ClaudeCode".into(),
        (None, _) => "/etc/claude-code".into(),
    }
}

impl Settings {
    /// Reads every file that counts. One that cannot be used is listed as [`FileState::Void`].
    pub fn load(host: &Host, checkout: &Checkout) -> Self {
        let mut settings = Self {
            files: managed_files(&managed_dir(host)),
            placement: Placement::of(host, checkout),
            config_dir: host.home().join(".claude"),
            config_dir_is_set: false,
            claude_json: host.home().join(".claude.json"),
        };
        let launch_dir = checkout.launch_dir();
        let mut locals = vec![
            settings.placement.path().to_owned(),
            local_file_in(launch_dir),
        ];
        locals.dedup();
        settings.files.extend(
            locals
                .into_iter()
                .map(|path| SettingsFile::read(Scope::Local, path)),
        );

        let shared_rank = settings.files.len();
        settings.load_user_files(host, launch_dir);
        let shared = SettingsFile::read(
            Scope::Shared,
            launch_dir.join(".claude").join("settings.json"),
        );
        if !settings.is_user_file(&shared) {
            settings.files.insert(shared_rank, shared);
        }
        settings
    }

    /// An `env` block that moves the config folder brings in the user file there as well.
    fn load_user_files(&mut self, host: &Host, launch_dir: &Utf8Path) {
        let absolute = |dir: &str| {
            let dir: String = dir.nfc().collect();
            let platform = host.platform();
            platform.tidy(if platform.is_absolute(&dir) {
                dir.into()
            } else {
                launch_dir.join(dir)
            })
        };
        if let Some(dir) = host.var(CONFIG_DIR_VARIABLE).filter(|dir| !dir.is_empty()) {
            self.move_config_dir(absolute(dir));
        }
        let rank = self.files.len();
        self.files.push(SettingsFile::read(
            Scope::User,
            self.config_dir.join("settings.json"),
        ));
        for _ in 0..MAX_CONFIG_MOVES {
            let Some(dir) = self
                .env(CONFIG_DIR_VARIABLE)
                .filter(|dir| !dir.value.is_empty())
            else {
                break;
            };
            let before = self.config_dir.clone();
            self.move_config_dir(absolute(&dir.value));
            if self.config_dir == before {
                break;
            }
            self.files
                .iter_mut()
                .skip(rank)
                .for_each(SettingsFile::keep_only_env);
            let moved = SettingsFile::read(Scope::User, self.config_dir.join("settings.json"));
            self.files.insert(rank, moved);
        }
    }

    fn move_config_dir(&mut self, dir: Utf8PathBuf) {
        self.claude_json = dir.join(".claude.json");
        self.config_dir = dir;
        self.config_dir_is_set = true;
    }

    /// In the home folder, the "shared" file is the user's own, and speaks for every project.
    fn is_user_file(&self, shared: &SettingsFile) -> bool {
        let Some(folder) = shared.path().parent() else {
            return false;
        };
        folder == self.config_dir
            || (*shared.state() != FileState::Missing
                && resolve(&self.config_dir).is_ok_and(|config_dir| config_dir == folder))
    }

    /// Every file that was looked for, from the highest rank to the lowest.
    pub fn files(&self) -> &[SettingsFile] {
        &self.files
    }

    /// The highest-ranking value of a top-level key. Objects and arrays are not merged.
    pub fn get(&self, key: &str) -> Option<Sourced<Value>> {
        self.first(|_| true, |file| file.get(key))
    }

    /// Like [`get`](Self::get), among the files of one scope.
    pub fn get_in(&self, scope: Scope, key: &str) -> Option<Sourced<Value>> {
        self.first(|candidate| candidate == scope, |file| file.get(key))
    }

    /// Each file's value of a top-level key, from the highest rank to the lowest.
    pub fn all(&self, key: &str) -> impl Iterator<Item = Sourced<Value>> {
        self.files.iter().filter_map(move |file| {
            Some(Sourced {
                value: file.get(key)?,
                origin: file.origin().clone(),
            })
        })
    }

    /// The value that the `env` blocks give a variable. It beats the process's own.
    ///
    /// Only managed and user files can set `CLAUDE_CONFIG_DIR`, `CLAUDE_CODE_SIMPLE` and
    /// `CLAUDE_CODE_SAFE_MODE`.
    pub fn env(&self, name: &str) -> Option<Sourced<String>> {
        let restricted = GLOBAL_ONLY_VARIABLES.contains(&name);
        self.first(
            |scope| scope.is_global() || !restricted,
            |file| file.env(name),
        )
    }

    /// A managed file that keeps Claude Code from starting, if there is one.
    pub fn blocker(&self) -> Option<&SettingsFile> {
        self.files.iter().find(|file| file.stops_claude())
    }

    /// The local file to write, and why that one.
    pub fn placement(&self) -> &Placement {
        &self.placement
    }

    /// Claude Code's config folder, absolute: `CLAUDE_CONFIG_DIR`, or `~/.claude`.
    pub fn config_dir(&self) -> &Utf8Path {
        &self.config_dir
    }

    /// Whether `CLAUDE_CONFIG_DIR` names the config folder, in the process or in an `env` block.
    pub fn config_dir_is_set(&self) -> bool {
        self.config_dir_is_set
    }

    /// The path of `.claude.json`: in `CLAUDE_CONFIG_DIR`, or in the home folder.
    pub fn claude_json(&self) -> &Utf8Path {
        &self.claude_json
    }

    fn first<T>(
        &self,
        counts: impl Fn(Scope) -> bool,
        value: impl Fn(&SettingsFile) -> Option<T>,
    ) -> Option<Sourced<T>> {
        (self.files.iter().filter(|file| counts(file.scope()))).find_map(|file| {
            Some(Sourced {
                value: value(file)?,
                origin: file.origin().clone(),
            })
        })
    }
}

/// The drop-ins, last name first, and then the main file.
fn managed_files(dir: &Utf8Path) -> Vec<SettingsFile> {
    let listed = dir.join("managed-settings.d").read_dir_utf8();
    let mut paths: Vec<_> = (listed.into_iter().flatten().flatten())
        .filter(|entry| entry.file_name().ends_with(".json") && !entry.file_name().starts_with('.'))
        .filter(|entry| !entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.into_path())
        .collect();
    paths.sort_by(|a, b| b.as_str().encode_utf16().cmp(a.as_str().encode_utf16()));
    paths.push(dir.join("managed-settings.json"));
    paths
        .into_iter()
        .map(|path| SettingsFile::read(Scope::Managed, path))
        .collect()
}
