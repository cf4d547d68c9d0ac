use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::Host;
use serde_json::Value;
use tempfile::TempDir;

use crate::{Digest, Run};

/// What programs need to start, and coverage tools to report. Nothing else is inherited.
const INHERITED: [&str; 6] = [
    "PATH",
    "PATHEXT",
    "SYSTEMROOT",
    "COMSPEC",
    "DEVELOPER_DIR",
    "LLVM_PROFILE_FILE",
];

/// One user in one checkout, below a temporary root that goes when the last clone is dropped.
///
/// Methods that take a path resolve a relative one against the checkout.
#[derive(Debug, Clone)]
pub struct Sandbox {
    _folder: Arc<TempDir>,
    root: Utf8PathBuf,
    home: Utf8PathBuf,
    checkout: Utf8PathBuf,
    main_checkout: Utf8PathBuf,
    vars: BTreeMap<String, OsString>,
}

/// A file or folder below the repository's `fixtures/`.
pub fn fixture(path: &str) -> Utf8PathBuf {
    let repository = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
    below(repository.unwrap(), &format!("fixtures/{path}"))
}

/// Joins with the platform's separator, so that the result equals what mnemo prints.
fn below(folder: &Utf8Path, path: &str) -> Utf8PathBuf {
    if Utf8Path::new(path).is_absolute() {
        return path.into();
    }
    path.split('/')
        .fold(folder.to_owned(), |path, name| path.join(name))
}

fn without_agents(path: &std::ffi::OsStr) -> OsString {
    let has = |folder: &std::path::Path, name: &str| folder.join(name).exists();
    let is_kept = |folder: &std::path::PathBuf| {
        has(folder, "git")
            || !["codex", "copilot", "gemini", "opencode"]
                .iter()
                .any(|name| has(folder, name))
    };
    std::env::join_paths(std::env::split_paths(path).filter(is_kept)).unwrap()
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Sandbox {
    /// Ada Tester, with the home `<root>/home` and the empty git checkout `<root>/widgets`.
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("mnemo").tempdir().unwrap();
        let real = folder.path().canonicalize().unwrap();
        let root = Utf8PathBuf::from(real.to_str().unwrap().trim_start_matches(r"\\?\"));
        for name in ["managed", "tmp"] {
            fs::create_dir(root.join(name)).unwrap();
        }
        Self::settle(Arc::new(folder), root.clone(), &root, "Ada")
    }

    /// Another user, `<first_name> Tester`, with a home and an empty checkout below the same root.
    pub fn second_user(&self, first_name: &str) -> Self {
        let base = self.root.join(first_name.to_lowercase());
        Self::settle(self._folder.clone(), self.root.clone(), &base, first_name)
    }

    fn settle(folder: Arc<TempDir>, root: Utf8PathBuf, base: &Utf8Path, name: &str) -> Self {
        let (home, login) = (base.join("home"), name.to_lowercase());
        let (managed, tmp) = (root.join("managed"), root.join("tmp"));
        let own = [
            ("HOME", home.as_str()),
            ("USERPROFILE", home.as_str()),
            ("USER", &login),
            ("TMPDIR", tmp.as_str()),
            ("TEMP", tmp.as_str()),
            ("TMP", tmp.as_str()),
            ("MNEMO_MANAGED_SETTINGS_DIR", managed.as_str()),
            // The tests behave the same in a container as outside one.
            ("container", ""),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_TERMINAL_PROMPT", "0"),
        ];
        let inherited = INHERITED
            .into_iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?)));
        // `connect` names the agents on the `PATH`, and those of whoever runs the tests are no part of one.
        let inherited = inherited.map(|(name, value)| {
            (
                name,
                if name == "PATH" {
                    without_agents(&value)
                } else {
                    value
                },
            )
        });
        let vars = inherited
            .chain(own.map(|(name, value)| (name, value.into())))
            .map(|(name, value)| (name.to_owned(), value))
            .collect();
        let sandbox = Self {
            _folder: folder,
            root,
            home: home.clone(),
            checkout: base.to_owned(),
            main_checkout: base.to_owned(),
            vars,
        };
        // Git's background maintenance would change the tree under a digest.
        sandbox.write(
            home.join(".gitconfig"),
            format!(
                "[user]\nname = {name} Tester\nemail = {login}@example.com\n\
                 [init]\ndefaultBranch = main\n[maintenance]\nauto = false\n"
            ),
        );
        sandbox.repository(base.join("widgets"))
    }

    /// The same user in another, empty git checkout, `<root>/<name>`.
    pub fn second_checkout(&self, name: &str) -> Self {
        self.repository(below(&self.root, name))
    }

    fn repository(&self, folder: Utf8PathBuf) -> Self {
        let sandbox = self.plain_folder(folder.as_str());
        sandbox.git(["init", "--quiet", "--template="]);
        sandbox
    }

    /// The same user in `<root>/<name>`, a folder outside git.
    pub fn plain_folder(&self, name: &str) -> Self {
        let folder = below(&self.root, name);
        fs::create_dir_all(&folder).unwrap();
        Self {
            checkout: folder.clone(),
            main_checkout: folder,
            ..self.clone()
        }
    }

    /// The same user in a new worktree of this checkout, `<root>/<name>`, on the branch `name`.
    pub fn worktree(&self, name: &str) -> Self {
        let checkout = below(&self.root, name);
        self.git(["commit", "--quiet", "--allow-empty", "-m", "Start"]);
        self.git(["worktree", "add", "--quiet", "-b", name, checkout.as_str()]);
        Self {
            checkout,
            ..self.clone()
        }
    }

    /// Sets a variable for every later host and run.
    #[must_use]
    pub fn with_var(mut self, name: &str, value: impl AsRef<std::ffi::OsStr>) -> Self {
        self.vars.insert(name.to_owned(), value.as_ref().to_owned());
        self
    }

    /// The folder that holds everything else.
    pub fn root(&self) -> &Utf8Path {
        &self.root
    }

    /// The user's home.
    pub fn home(&self) -> &Utf8Path {
        &self.home
    }

    /// Where runs start.
    pub fn checkout(&self) -> &Utf8Path {
        &self.checkout
    }

    /// What `MNEMO_MANAGED_SETTINGS_DIR` names.
    pub fn managed_dir(&self) -> Utf8PathBuf {
        self.root.join("managed")
    }

    /// Claude Code's default memory folder for this checkout. It is not made.
    pub fn memory_dir(&self) -> Utf8PathBuf {
        let project = mnemo_discovery::project_dir_name(&self.main_checkout);
        below(&self.home, &format!(".claude/projects/{project}/memory"))
    }

    /// mnemo's default data folder.
    pub fn data_dir(&self) -> Utf8PathBuf {
        self.host().data_home().join("mnemo")
    }

    /// mnemo's default config folder.
    pub fn config_dir(&self) -> Utf8PathBuf {
        self.host().config_home().join("mnemo")
    }

    /// The main checkout's `.claude/settings.local.json`.
    pub fn local_settings(&self) -> Utf8PathBuf {
        below(&self.main_checkout, ".claude/settings.local.json")
    }

    /// `path`, made absolute.
    pub fn path(&self, path: impl AsRef<Utf8Path>) -> Utf8PathBuf {
        below(&self.checkout, path.as_ref().as_str())
    }

    /// This user in this checkout, for a library.
    pub fn host(&self) -> Host {
        Host::new(&self.home, &self.checkout).with_vars(&self.vars)
    }

    /// Prepares a run of `program`, such as `env!("CARGO_BIN_EXE_mnemo-cli")`, in the checkout.
    pub fn command(&self, program: impl AsRef<Utf8Path>) -> Run {
        Run::new(self.host(), program.as_ref())
    }

    /// Like [`command`](Self::command), but file permissions bind the program even when the tests
    /// run as root: then the sandbox is handed to `nobody`, who runs a copy of the program.
    #[cfg(unix)]
    pub fn unprivileged(&self, program: impl AsRef<Utf8Path>) -> Run {
        use std::os::unix::fs::{MetadataExt, lchown};
        const NOBODY: u32 = 65534;

        let program = program.as_ref();
        if self.root.metadata().unwrap().uid() != 0 {
            return self.command(program);
        }
        let copy = self.root.join("tmp").join(program.file_name().unwrap());
        // A file that this process wrote may still be open in another test's fork, and then cannot run.
        self.command("cp").args([program, &copy]).ok();
        for path in crate::digest::walk(&self.root).iter().chain([&self.root]) {
            lchown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        self.command(copy).with_uid(NOBODY)
    }

    /// Runs git, which must succeed, and returns its trimmed stdout.
    #[track_caller]
    pub fn git(&self, args: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        self.command("git").args(args).ok().stdout.trim().to_owned()
    }

    /// Writes a file and the folders above it, and returns its absolute path.
    #[track_caller]
    pub fn write(&self, path: impl AsRef<Utf8Path>, content: impl AsRef<[u8]>) -> Utf8PathBuf {
        let path = self.path(path);
        assert!(path.starts_with(&self.root), "{path} is not in the sandbox");
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Writes a JSON file.
    #[track_caller]
    pub fn write_json(&self, path: impl AsRef<Utf8Path>, value: &Value) -> Utf8PathBuf {
        self.write(path, format!("{value:#}\n"))
    }

    /// Writes a file into [`memory_dir`](Self::memory_dir).
    #[track_caller]
    pub fn remember(&self, name: &str, content: impl AsRef<[u8]>) -> Utf8PathBuf {
        self.write(below(&self.memory_dir(), name), content)
    }

    /// Reads a text file.
    #[track_caller]
    pub fn read(&self, path: impl AsRef<Utf8Path>) -> String {
        let path = self.path(path);
        match fs::read_to_string(&path) {
            Ok(text) => text,
            Err(error) => panic!("cannot read {path}: {error}"),
        }
    }

    /// Reads a JSON file.
    #[track_caller]
    pub fn read_json(&self, path: impl AsRef<Utf8Path>) -> Value {
        crate::json::parse(&self.read(path))
    }

    /// Copies the [`fixture`] folder `name` to `to`, and returns the copy's absolute path.
    pub fn copy_fixture(&self, name: &str, to: impl AsRef<Utf8Path>) -> Utf8PathBuf {
        let (from, to) = (fixture(name), self.path(to));
        for entry in from.read_dir_utf8().unwrap().map(Result::unwrap) {
            let copy = to.join(entry.file_name());
            if entry.path().is_dir() {
                self.copy_fixture(&format!("{name}/{}", entry.file_name()), copy);
            } else {
                self.write(copy, fs::read(entry.path()).unwrap());
            }
        }
        to
    }

    /// The state of everything below the root.
    pub fn digest(&self) -> Digest {
        Digest::of(&self.root)
    }

    /// Fails, naming the paths, if anything below the root was made, changed or removed.
    #[track_caller]
    pub fn assert_unchanged(&self, before: &Digest) {
        let changed = self.digest().changed_since(before);
        assert!(changed.is_empty(), "these changed: {changed:#?}");
    }

    /// The files below `folder` whose bytes hold `text`, databases and journals too.
    pub fn files_holding(&self, folder: impl AsRef<Utf8Path>, text: &str) -> Vec<Utf8PathBuf> {
        let pattern = regex::bytes::Regex::new(&regex::escape(text)).unwrap();
        let mut paths = crate::digest::walk(&self.path(folder));
        paths.retain(|path| path.is_file() && pattern.is_match(&fs::read(path).unwrap()));
        paths
    }
}
