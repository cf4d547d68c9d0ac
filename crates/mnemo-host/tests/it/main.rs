//! Tests of the public API, on real folders and a real git.

mod checkout;
mod fs;
mod git;
mod host;

use mnemo_host::{Checkout, Host, Utf8PathBuf};

struct Sandbox {
    root: Utf8PathBuf,
    _guard: tempfile::TempDir,
}

impl Sandbox {
    fn new() -> Self {
        let guard = tempfile::tempdir().unwrap();
        let root = mnemo_host::fs::resolve(guard.path().to_str().unwrap()).unwrap();
        Self {
            root,
            _guard: guard,
        }
    }

    fn path(&self, path: &str) -> Utf8PathBuf {
        self.root.join(path)
    }

    fn write(&self, path: &str, text: &str) -> Utf8PathBuf {
        let path = self.path(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        path
    }

    fn host(&self, cwd: &str) -> Host {
        std::fs::create_dir_all(self.path(cwd)).unwrap();
        Host::new(self.path("home"), self.path(cwd))
            .with_var("PATH", std::env::var_os("PATH").unwrap())
            .with_var("HOME", self.path("home"))
            .with_var("GIT_CONFIG_NOSYSTEM", "1")
    }

    fn locate(&self, cwd: &str) -> Checkout {
        Checkout::locate(&self.host(cwd))
    }

    fn git(&self, cwd: &str, args: &str) -> String {
        let mut git = self.host(cwd).command("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
        let output = git.args(args.split(' ')).output().unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    fn repo(&self, path: &str) {
        self.git(path, "init");
        self.git(path, "commit --allow-empty -m first");
    }
}
