//! A throw-away Gitea on the loopback interface.

use std::fs;
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use tempfile::TempDir;

use crate::sandbox::inherit;
use crate::sandbox::printed;
use crate::workspace;

const PACKAGE: &str = "gitea=1.25";
const NOBODY: u32 = 65534;

/// Installs Gitea below `target/tools`, unless it is there, and gives its binary.
pub fn install() -> Result<Utf8PathBuf> {
    let prefix = workspace::root()?.join("target/tools/gitea");
    let binary = prefix.join("bin/gitea");
    if !binary.is_file() {
        println!("installing {PACKAGE} into {prefix}");
        let mut micromamba = Command::new("micromamba");
        micromamba.args(["create", "--yes", "--quiet", "--prefix", prefix.as_str()]);
        printed(micromamba.args(["--override-channels", "--channel", "conda-forge", PACKAGE]))?;
    }
    Ok(binary)
}

/// The server, which ends when this is dropped.
pub struct Gitea {
    pub url: String,
    root: Utf8PathBuf,
    /// Gitea refuses to run as root.
    as_nobody: bool,
    server: Option<Child>,
    _folder: TempDir,
}

impl Gitea {
    pub fn start(binary: &Utf8Path) -> Result<Self> {
        let folder = TempDir::with_prefix("mnemo-gitea-")?;
        let root = Utf8PathBuf::try_from(folder.path().to_owned())?;
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let me = printed(Command::new("id").arg("-un"))?;
        let as_nobody = me.trim() == "root";
        let user = if as_nobody { "nobody" } else { me.trim() };
        let settings = format!(
            "RUN_USER = {user}\nWORK_PATH = {root}\n{}",
            include_str!("app.ini")
        );
        fs::write(
            root.join("app.ini"),
            settings.replace("$PORT", &port.to_string()),
        )?;
        // The repository may lie where `nobody` cannot reach.
        fs::copy(binary, root.join("gitea"))?;
        if as_nobody {
            printed(Command::new("chown").args(["-R", &NOBODY.to_string(), root.as_str()]))?;
        }
        let mut gitea = Self {
            url: format!("http://127.0.0.1:{port}"),
            root,
            as_nobody,
            server: None,
            _folder: folder,
        };
        printed(&mut gitea.command("migrate"))?;
        let log = gitea.root.join("web.log");
        let mut web = gitea.command("web");
        let file = fs::File::create(&log)?;
        gitea.server = Some(web.stdout(file.try_clone()?).stderr(file).spawn()?);
        for _ in 0..1200 {
            if std::net::TcpStream::connect(("127.0.0.1", port)).is_ok() {
                return Ok(gitea);
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        bail!("Gitea did not start: {}", fs::read_to_string(log)?)
    }

    /// Makes an account, and gives a token for git and the API that may `read` or `write`.
    pub fn add_user(&self, name: &str, password: &str, access: &str) -> Result<String> {
        printed(&mut self.command(&format!(
            "admin user create --username {name} --password {password} \
             --email {name}@example.com --must-change-password=false"
        )))?;
        let printed = printed(&mut self.command(&format!(
            "admin user generate-access-token -u {name} --raw --scopes {access}:repository,{access}:user"
        )))?;
        let token = printed.lines().last().context("Gitea printed no token")?;
        Ok(token.to_owned())
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(self.root.join("gitea"));
        command
            .current_dir(&self.root)
            .stdin(Stdio::null())
            .env_clear()
            .envs(inherit(&["PATH"]))
            .env("HOME", &self.root)
            .args(["--config", self.root.join("app.ini").as_str()])
            .args(words.split(' '));
        if self.as_nobody {
            #[cfg(unix)]
            std::os::unix::process::CommandExt::uid(&mut command, NOBODY);
            #[cfg(unix)]
            std::os::unix::process::CommandExt::gid(&mut command, NOBODY);
        }
        command
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        if let Some(server) = &mut self.server {
            let _ = server.kill();
            let _ = server.wait();
        }
    }
}
