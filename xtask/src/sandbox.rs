//! A throw-away home and git checkout. mnemo rewrites Claude Code's settings, so tasks run it
//! nowhere else.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use tempfile::TempDir;

const GIT_CONFIG: &str = "\
[user]
\tname = Demo User
\temail = demo@example.com
[init]
\tdefaultBranch = main
";

/// Programs on Windows do not start reliably without these.
const WINDOWS_VARIABLES: [&str; 4] = ["SystemRoot", "SystemDrive", "ComSpec", "PATHEXT"];

/// A temporary folder with a home and a checkout in it, removed on drop.
pub struct Sandbox {
    folder: TempDir,
    root: Utf8PathBuf,
    search_path: OsString,
}

impl Sandbox {
    /// Makes the home, its git user and an empty repository. `tools` go first on the `PATH`.
    pub fn new(tools: &[&Utf8Path]) -> Result<Self> {
        let folder = TempDir::with_prefix("mnemo-").context("cannot make a temporary folder")?;
        // The temporary folder is behind a symlink on macOS. On Windows the resolved form is a
        // `\\?\` path, which git does not take.
        let root = if cfg!(windows) {
            folder.path().to_owned()
        } else {
            folder.path().canonicalize()?
        };
        let inherited = env::var_os("PATH").unwrap_or_default();
        let tools = tools.iter().map(|tool| tool.as_std_path().to_owned());
        let sandbox = Self {
            folder,
            root: root.try_into()?,
            search_path: env::join_paths(tools.chain(env::split_paths(&inherited)))?,
        };

        for folder in [
            sandbox.home(),
            sandbox.checkout(),
            sandbox.managed_settings(),
            sandbox.temp(),
        ] {
            fs::create_dir(&folder).with_context(|| format!("cannot make {folder}"))?;
        }
        fs::write(sandbox.home().join(".gitconfig"), GIT_CONFIG)?;
        let init = sandbox.command("git").args(["init", "--quiet"]).status();
        let init = init.context("cannot start git; install it and put it on the PATH")?;
        ensure!(init.success(), "`git init` failed ({init})");
        Ok(sandbox)
    }

    /// The same, with no folder on the `PATH` that has this program.
    pub fn without(mut self, program: &str) -> Result<Self> {
        let kept: Vec<_> = env::split_paths(&self.search_path)
            .filter(|folder| !folder.join(program).exists())
            .collect();
        self.search_path = env::join_paths(kept)?;
        Ok(self)
    }

    /// The folder that holds everything else.
    pub fn root(&self) -> &Utf8Path {
        &self.root
    }

    /// The home folder that commands see.
    pub fn home(&self) -> Utf8PathBuf {
        self.root.join("home")
    }

    /// The git checkout that commands start in.
    pub fn checkout(&self) -> Utf8PathBuf {
        self.root.join("greenhouse")
    }

    /// What `MNEMO_MANAGED_SETTINGS_DIR` names.
    pub fn managed_settings(&self) -> Utf8PathBuf {
        self.root.join("managed-settings")
    }

    fn temp(&self) -> Utf8PathBuf {
        self.root.join("tmp")
    }

    /// A command in the checkout, with no stdin and none of the caller's configuration.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.checkout())
            .stdin(Stdio::null())
            .env_clear()
            .env("PATH", &self.search_path)
            .env("HOME", self.home())
            .env("TMPDIR", self.temp())
            .env("container", "")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("MNEMO_MANAGED_SETTINGS_DIR", self.managed_settings());
        if cfg!(windows) {
            command
                .env("USERPROFILE", self.home())
                .env("TEMP", self.temp())
                .env("TMP", self.temp())
                .envs(inherit(&WINDOWS_VARIABLES));
        }
        command
    }

    /// Whether `path` is inside the sandbox, however either is spelt. It need not exist yet.
    pub fn contains(&self, path: &Utf8Path) -> bool {
        let existing = path.ancestors().find_map(|path| path.canonicalize().ok());
        match (existing, self.root.canonicalize()) {
            (Some(existing), Ok(root)) => {
                existing.starts_with(root) && path.iter().all(|part| part != "..")
            }
            _ => false,
        }
    }

    /// Leaves the folder on disk when the sandbox is dropped.
    pub fn keep(&mut self) {
        self.folder.disable_cleanup(true);
    }
}

/// The caller's values of those of `names` that are set.
pub fn inherit<'a>(names: &[&'a str]) -> impl Iterator<Item = (&'a str, OsString)> {
    names
        .iter()
        .filter_map(|&name| Some((name, env::var_os(name)?)))
}

/// What a command printed. It must succeed.
pub fn printed(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let ended = command.output();
    let ended = ended.with_context(|| format!("cannot start {program}; put it on the PATH"))?;
    let [stdout, stderr] =
        [&ended.stdout, &ended.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let last: Vec<&str> = stdout
        .lines()
        .rev()
        .take(5)
        .chain(stderr.lines().rev().take(5))
        .collect();
    ensure!(
        ended.status.success(),
        "{program} failed ({}): {last:#?}",
        ended.status
    );
    Ok(stdout.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn git_sees_only_the_sandbox_user() {
        let sandbox = Sandbox::new(&[]).unwrap();
        let mut git = sandbox.command("git");
        let output = git.args(["config", "--get-all", "user.email"]).output();
        assert_eq!(output.unwrap().stdout, b"demo@example.com\n");
    }

    #[test]
    fn only_paths_below_the_root_are_inside() {
        let sandbox = Sandbox::new(&[]).unwrap();
        assert!(sandbox.contains(&sandbox.home().join("not/made/yet")));
        assert!(!sandbox.contains(&sandbox.root().with_file_name("elsewhere")));
        assert!(!sandbox.contains(&sandbox.root().join("missing/../../elsewhere")));
    }

    #[test]
    fn the_folder_is_removed_unless_kept() {
        let dropped = Sandbox::new(&[]).unwrap().root().to_owned();
        assert!(!dropped.exists());

        let mut sandbox = Sandbox::new(&[]).unwrap();
        sandbox.keep();
        let kept = sandbox.root().to_owned();
        drop(sandbox);
        assert!(kept.exists());
        fs::remove_dir_all(kept).unwrap();
    }
}
