//! Tests of the public API, on real files.

mod check;
mod patch;
mod ranking;
mod round_trip;

use camino::Utf8PathBuf;
use mnemo_host::{Checkout, Host, Platform};
use mnemo_settings::{JsonFile, MANAGED_DIR_VARIABLE, SETTINGS_LIMIT, Settings};

const LOCAL: &str = "repo/.claude/settings.local.json";

/// A home, a managed folder and a checkout called `repo`.
struct Sandbox {
    root: Utf8PathBuf,
    _guard: tempfile::TempDir,
}

impl Sandbox {
    fn new() -> Self {
        let guard = tempfile::tempdir().unwrap();
        let root = mnemo_host::fs::resolve(guard.path().to_str().unwrap()).unwrap();
        std::fs::create_dir_all(root.join("repo/.git")).unwrap();
        Self {
            root,
            _guard: guard,
        }
    }

    fn path(&self, path: &str) -> Utf8PathBuf {
        self.root.join(path)
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> Utf8PathBuf {
        let path = self.path(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }

    fn json(&self, text: &str) -> JsonFile {
        JsonFile::load(self.write("file.json", text), SETTINGS_LIMIT).unwrap()
    }

    fn host(&self, cwd: &str) -> Host {
        std::fs::create_dir_all(self.path(cwd)).unwrap();
        Host::new(self.path("home"), self.path(cwd))
            .with_platform(Platform::Linux)
            .with_var(MANAGED_DIR_VARIABLE, self.path("managed"))
    }

    fn settings(&self) -> Settings {
        load(&self.host("repo"))
    }
}

fn load(host: &Host) -> Settings {
    Settings::load(host, &Checkout::locate(host))
}
