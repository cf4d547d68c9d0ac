use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::Command;
use std::{fmt, io};

use camino::{Utf8Path, Utf8PathBuf};

use crate::{Clock, Platform, Task, User, Wording};

/// Everything that mnemo's libraries may know about the process and the machine.
///
/// `Debug` shows the names of the environment variables but not their values, which may be secret.
#[derive(Clone)]
pub struct Host {
    home: Utf8PathBuf,
    cwd: Utf8PathBuf,
    vars: BTreeMap<OsString, OsString>,
    platform: Platform,
    user: User,
    foreign: Vec<Utf8PathBuf>,
    clock: Clock,
    program: String,
    wording: Wording,
    agent: Option<String>,
    has_container_file: bool,
}

/// Why the process cannot be described as a [`Host`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum HostError {
    /// The variable that names the home folder is unset, empty or relative.
    #[error("{variable} does not name the home folder by an absolute path")]
    NoHome {
        /// `HOME`, or `USERPROFILE` on Windows.
        variable: &'static str,
    },
    /// The working folder is gone or out of reach.
    #[error("cannot find the current folder: {0}")]
    NoCwd(io::Error),
    /// The home or working folder has a name that is not UTF-8.
    #[error("the path {0:?} is not UTF-8")]
    NotUtf8(PathBuf),
}

impl HostError {
    /// What the user can do about it.
    pub fn advice(&self) -> Option<String> {
        Some(match self {
            Self::NoHome { variable } => format!("set {variable} to your home folder"),
            Self::NoCwd(_) => "change to a folder that exists".to_owned(),
            Self::NotUtf8(_) => "rename the folder so that its path is valid UTF-8".to_owned(),
        })
    }
}

impl Host {
    /// A host with these absolute folders, no environment, an unknown user, the current platform
    /// and the system clock.
    pub fn new(home: impl Into<Utf8PathBuf>, cwd: impl Into<Utf8PathBuf>) -> Self {
        Self {
            home: home.into(),
            cwd: cwd.into(),
            vars: BTreeMap::new(),
            platform: Platform::CURRENT,
            user: User::default(),
            foreign: Vec::new(),
            clock: Clock::default(),
            program: "mnemo-cli".to_owned(),
            wording: Wording::default(),
            agent: None,
            has_container_file: false,
        }
    }

    /// Names the command-line program, if it is an embedder's own and not `mnemo-cli`.
    #[must_use]
    pub fn with_program(self, program: impl Into<String>) -> Self {
        Self {
            program: program.into(),
            ..self
        }
    }

    /// The name of the command-line program, by which its hooks and its server are recognised.
    pub fn program(&self) -> &str {
        &self.program
    }

    /// Names the coding agent that this process acts for, such as `codex`. Receipts record it.
    #[must_use]
    pub fn with_agent(self, agent: Option<&str>) -> Self {
        Self {
            agent: agent.map(str::to_owned),
            ..self
        }
    }

    /// The coding agent that this process acts for.
    pub fn agent(&self) -> Option<&str> {
        self.agent.as_deref()
    }

    /// Sets the front end's words for what reports and hints advise.
    #[must_use]
    pub fn with_wording(self, wording: Wording) -> Self {
        Self { wording, ..self }
    }

    /// The front end's words for what reports and hints advise.
    pub fn wording(&self) -> &Wording {
        &self.wording
    }

    /// The front end's words for one task.
    pub fn words(&self, task: Task<'_>) -> String {
        self.wording.of(task)
    }

    /// Describes the running process. No other function in mnemo's libraries reads it.
    pub fn from_process() -> Result<Self, HostError> {
        let utf8 = |path| Utf8PathBuf::from_path_buf(path).map_err(HostError::NotUtf8);
        let variable = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
        let home = std::env::var_os(variable)
            .map(PathBuf::from)
            .filter(|home| home.is_absolute())
            .ok_or(HostError::NoHome { variable })?;
        let cwd = std::env::current_dir().map_err(HostError::NoCwd)?;
        let mut host = Self::new(utf8(home)?, utf8(cwd)?).with_vars(std::env::vars_os());
        host.has_container_file = cfg!(target_os = "linux")
            && ["/.dockerenv", "/run/.containerenv"]
                .iter()
                .any(|file| Utf8Path::new(file).exists());

        let mut user = User::default();
        #[cfg(unix)]
        {
            user = user.with_uid(rustix::process::geteuid().as_raw());
        }
        let login = ["USER", "LOGNAME", "USERNAME"]
            .into_iter()
            .find_map(|name| host.var(name).filter(|login| !login.is_empty()));
        if let Some(login) = login {
            user = user.with_login(login);
        }
        Ok(host.with_user(user))
    }

    /// Changes the working folder.
    #[must_use]
    pub fn with_cwd(mut self, cwd: impl Into<Utf8PathBuf>) -> Self {
        self.cwd = cwd.into();
        self
    }

    /// Sets one environment variable.
    #[must_use]
    pub fn with_var(self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        let name = name.as_ref();
        let mut host = self.without_var(name);
        host.vars.insert(name.to_owned(), value.as_ref().to_owned());
        host
    }

    /// Sets several environment variables.
    #[must_use]
    pub fn with_vars(
        self,
        vars: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>,
    ) -> Self {
        vars.into_iter()
            .fold(self, |host, (name, value)| host.with_var(name, value))
    }

    /// Unsets one environment variable.
    #[must_use]
    pub fn without_var(mut self, name: impl AsRef<OsStr>) -> Self {
        let name = name.as_ref();
        if self.platform == Platform::Windows {
            self.vars
                .retain(|known, _| !known.eq_ignore_ascii_case(name));
        } else {
            self.vars.remove(name);
        }
        self
    }

    /// Applies another platform's rules.
    #[must_use]
    pub fn with_platform(mut self, platform: Platform) -> Self {
        self.platform = platform;
        self
    }

    /// Acts as `user`.
    #[must_use]
    pub fn with_user(mut self, user: User) -> Self {
        self.user = user;
        self
    }

    /// Makes [`owns`](Self::owns) deny `path`, so that ownership rules can be tested without root.
    #[must_use]
    pub fn with_foreign_path(mut self, path: impl Into<Utf8PathBuf>) -> Self {
        self.foreign.push(path.into());
        self
    }

    /// Replaces the clock.
    #[must_use]
    pub fn with_clock(mut self, clock: Clock) -> Self {
        self.clock = clock;
        self
    }

    /// The user's home folder, as given: symlinks are not resolved.
    pub fn home(&self) -> &Utf8Path {
        &self.home
    }

    /// The working folder.
    pub fn cwd(&self) -> &Utf8Path {
        &self.cwd
    }

    /// The value of a variable, if it is set and UTF-8. On Windows, names ignore case.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.var_os(name)?.to_str()
    }

    /// The value of a variable, whatever its encoding.
    pub fn var_os(&self, name: &str) -> Option<&OsStr> {
        let value = if self.platform == Platform::Windows {
            self.vars
                .iter()
                .find(|(known, _)| known.eq_ignore_ascii_case(name))?
                .1
        } else {
            self.vars.get(OsStr::new(name))?
        };
        Some(value)
    }

    /// Every variable whose name and value are UTF-8, ordered by name.
    pub fn vars(&self) -> impl Iterator<Item = (&str, &str)> {
        self.vars
            .iter()
            .filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?)))
    }

    /// Whether this is a container, whose own files a rebuild throws away. If the variable `container` is set, it
    /// decides: an empty one means no.
    pub fn in_container(&self) -> bool {
        const SIGNS: [&str; 7] = [
            "REMOTE_CONTAINERS",
            "DEVCONTAINER",
            "CODESPACES",
            "DEVPOD",
            "GITPOD_WORKSPACE_ID",
            "CODER_WORKSPACE_NAME",
            "KUBERNETES_SERVICE_HOST",
        ];
        let is_set = |name: &&str| self.var(name).is_some_and(|value| !value.is_empty());
        match self.var("container") {
            Some(kind) => !kind.is_empty(),
            None => self.has_container_file || SIGNS.iter().any(is_set),
        }
    }

    /// Whose rules apply.
    pub fn platform(&self) -> Platform {
        self.platform
    }

    /// The account that this host acts as.
    pub fn user(&self) -> &User {
        &self.user
    }

    /// The clock.
    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    /// False when `path` exists and belongs to another user. A symlink is judged by its own
    /// owner. A user without a uid owns everything.
    pub fn owns(&self, path: &Utf8Path) -> bool {
        #[cfg(unix)]
        if let Some(uid) = self.user.uid()
            && let Ok(entry) = path.symlink_metadata()
            && std::os::unix::fs::MetadataExt::uid(&entry) != uid
        {
            return false;
        }
        !self.foreign.iter().any(|foreign| foreign == path)
    }

    /// Where programs keep data: `XDG_DATA_HOME` or `~/.local/share`; on Windows `LOCALAPPDATA`.
    pub fn data_home(&self) -> Utf8PathBuf {
        match self.platform {
            Platform::Windows => self.base_dir("LOCALAPPDATA", ["AppData", "Local"]),
            _ => self.base_dir("XDG_DATA_HOME", [".local", "share"]),
        }
    }

    /// Where programs keep configuration: `XDG_CONFIG_HOME` or `~/.config`; on Windows `APPDATA`.
    pub fn config_home(&self) -> Utf8PathBuf {
        match self.platform {
            Platform::Windows => self.base_dir("APPDATA", ["AppData", "Roaming"]),
            _ => self.base_dir("XDG_CONFIG_HOME", [".config"]),
        }
    }

    /// A command that runs in this host's working folder, with its environment and nothing else.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.cwd).env_clear().envs(&self.vars);
        command
    }

    // The XDG specification says to ignore a relative value.
    fn base_dir<const N: usize>(&self, variable: &str, below_home: [&str; N]) -> Utf8PathBuf {
        match self.var(variable) {
            Some(dir) if self.platform.is_absolute(dir) => dir.into(),
            _ => below_home
                .iter()
                .fold(self.home.clone(), |dir, name| dir.join(name)),
        }
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host")
            .field("home", &self.home)
            .field("cwd", &self.cwd)
            .field("vars", &self.vars.keys())
            .field("platform", &self.platform)
            .field("user", &self.user)
            .field("clock", &self.clock)
            .finish_non_exhaustive()
    }
}
