//! Someone with a Gitea account, a browser and a machine of their own.

use std::fs;

use anyhow::{Context, Result, ensure};
use camino::Utf8PathBuf;
use serde_json::Value;

use super::server::Gitea;
use crate::binaries::{Binaries, CLI};
use crate::sandbox::{Sandbox, printed};

pub struct User {
    pub sandbox: Sandbox,
    pub token: String,
    name: &'static str,
    site: String,
    cli: Utf8PathBuf,
}

impl User {
    /// Signed in to the web interface, and with a token in git's credential store.
    pub fn new(
        name: &'static str,
        access: &str,
        gitea: &Gitea,
        binaries: &Binaries,
    ) -> Result<Self> {
        let password = format!("{name}-{}-test", std::process::id());
        let user = Self {
            sandbox: Sandbox::new(&[])?,
            token: gitea.add_user(name, &password, access)?,
            name,
            site: gitea.url.clone(),
            cli: binaries.path(CLI)?.to_owned(),
        };
        for setting in [
            ["user.name", name],
            ["user.email", &format!("{name}@example.com")],
            ["credential.helper", "store"],
        ] {
            let mut git = user.sandbox.command("git");
            printed(git.args(["config", "--global"]).args(setting))?;
        }
        user.store_token(&user.token)?;
        user.open("/user/login")?;
        user.submit(
            "/user/login",
            &[("user_name", name), ("password", &password)],
        )?;
        Ok(user)
    }

    pub fn store_token(&self, token: &str) -> Result<()> {
        let login = (self.site).replace("://", &format!("://{}:{token}@", self.name));
        let store = self.sandbox.home().join(".git-credentials");
        Ok(fs::write(store, login + "\n")?)
    }

    /// Both streams of `mnemo-cli`, which must end with `code`.
    pub fn exits(&self, code: i32, arguments: &[&str]) -> Result<String> {
        let mut mnemo = self.sandbox.command(&self.cli);
        let ended = mnemo
            .env("MNEMO_BACKGROUND_SYNC", "0")
            .args(arguments)
            .output()?;
        let printed = String::from_utf8([ended.stdout, ended.stderr].concat())?;
        let status = ended.status;
        ensure!(
            status.code() == Some(code),
            "{arguments:?} ended with {status}: {printed}"
        );
        ensure!(
            !printed.contains(&self.token),
            "{arguments:?} printed the token"
        );
        Ok(printed)
    }

    pub fn mnemo(&self, arguments: &[&str]) -> Result<String> {
        self.exits(0, arguments)
    }

    pub fn api(&self, method: &str, path: &str, body: &Value) -> Result<String> {
        let login = format!("Authorization: token {}", self.token);
        let json = "Content-Type: application/json";
        let options = [
            "-X",
            method,
            "-H",
            &login,
            "-H",
            json,
            "-d",
            &body.to_string(),
        ];
        self.curl(&format!("/api/v1{path}"), &options)
    }

    /// A page of the web interface. Gitea redirects from a wiki page that is missing, so that fails.
    pub fn open(&self, path: &str) -> Result<String> {
        self.browse(path, &[], "200")
    }

    /// Sends a form as a browser does, with CRLF line ends.
    pub fn submit(&self, path: &str, fields: &[(&str, &str)]) -> Result<()> {
        let cookies = fs::read_to_string(self.sandbox.home().join("cookies"))?;
        let csrf = cookies
            .lines()
            .find_map(|line| line.split_once("\t_csrf\t"));
        let csrf = csrf.map(|(_, value)| ("_csrf", value));
        let fields: Vec<String> = (fields.iter().copied().chain(csrf))
            .map(|(name, value)| format!("{name}={}", value.replace('\n', "\r\n")))
            .collect();
        let options = fields.iter().flat_map(|field| ["--data-urlencode", field]);
        self.browse(path, &options.collect::<Vec<_>>(), "303")
            .map(drop)
    }

    fn browse(&self, path: &str, options: &[&str], expected: &str) -> Result<String> {
        let jar = self.sandbox.home().join("cookies");
        let browser = [
            "-b",
            jar.as_str(),
            "-c",
            jar.as_str(),
            "-w",
            "\n%{http_code}",
        ];
        let answer = self.curl(path, &[&browser, options].concat())?;
        let (page, status) = answer.rsplit_once('\n').context("curl gave no status")?;
        ensure!(status == expected, "{path} answers with {status}");
        Ok(page.to_owned())
    }

    fn curl(&self, path: &str, options: &[&str]) -> Result<String> {
        let mut curl = self.sandbox.command("curl");
        curl.args(["-fsS", "--globoff", "--max-time", "120"])
            .args(options);
        printed(curl.arg(format!("{}{path}", self.site))).with_context(|| path.to_owned())
    }
}
