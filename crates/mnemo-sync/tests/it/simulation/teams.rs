//! The clones of one run, and the remote between them.

use std::sync::Arc;
use std::thread::JoinHandle;

use camino::Utf8Path;
use mnemo_entry::Space;
use mnemo_host::{Clock, Host, Random};
use mnemo_server::{App, Caller, NewAccount, Role, Server};
use mnemo_wiki::{Version, WikiClient};
use mnemo_wiki_git::{GitUrl, GitWiki};
use mnemo_wiki_http::{Client, HttpWiki};
use tokio::sync::oneshot;

use super::CLONES;
use crate::{Clone, Sources, versions, wiki};

pub struct Team {
    pub clones: Vec<Clone>,
    /// Each clone's way to the remote.
    pub remotes: Vec<Arc<dyn WikiClient>>,
    pub sources: Sources,
    server: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
    scratch: tempfile::TempDir,
}

impl Team {
    fn empty(seed: u64) -> Self {
        Self {
            sources: Sources {
                clock: Clock::stepping(1_800_000_000_000, 1),
                random: Random::seeded(seed),
            },
            clones: Vec::new(),
            remotes: Vec::new(),
            server: None,
            scratch: tempfile::tempdir().unwrap(),
        }
    }

    fn root(&self) -> &Utf8Path {
        Utf8Path::from_path(self.scratch.path()).unwrap()
    }

    fn host(&self) -> Host {
        let inherited = ["PATH", "SYSTEMROOT"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?)));
        Host::new(self.root(), self.root())
            .with_vars(inherited)
            .with_var("HOME", self.root())
            .with_clock(Clock::fixed(1_800_000_000_000))
    }

    /// Its revisions, and every git object, reachable or not, or every file of the server.
    pub fn everything_on_the_remote(&self) -> String {
        let mut bytes = serde_json::to_vec(&versions(&*self.remotes[0])).unwrap();
        if self.root().join("remote.git").exists() {
            let mut git = self.host().command("git");
            git.args([
                "-C",
                "remote.git",
                "cat-file",
                "--batch-all-objects",
                "--batch",
            ]);
            let objects = git.output().unwrap();
            assert!(objects.status.success());
            bytes.extend(objects.stdout);
        }
        let mut open = Vec::from_iter(self.server.as_ref().map(|_| self.root().join("server")));
        while let Some(path) = open.pop() {
            match path.read_dir_utf8() {
                Ok(files) => open.extend(files.map(|file| file.unwrap().into_path())),
                Err(_) => bytes.extend(std::fs::read(path).unwrap()),
            }
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Every revision of every wiki, in the order of its writing.
    pub fn trace(&self) -> Vec<String> {
        let mut all = versions(&*self.remotes[0]);
        for clone in &self.clones {
            all.extend(versions(&*clone.wiki));
            all.extend(versions(clone.memory.wiki(Space::Personal).unwrap()));
        }
        let line = |mut version: Version| {
            // A server's key for seals is a secret, and never comes from a seed.
            version.change.seal = None;
            serde_json::to_string(&version).unwrap()
        };
        all.into_iter().map(line).collect()
    }

    fn with(mut self, folders: bool, remote: impl Fn(&str) -> Arc<dyn WikiClient>) -> Self {
        for name in (0..CLONES).map(|at| format!("clone{at}")) {
            let remote = remote(&name);
            let clone = if folders {
                Clone::in_folder(&name, self.root(), &self.sources)
            } else {
                Clone::on(&name, Arc::new(wiki()), &self.sources)
            };
            self.clones.push(clone.fetching_from(remote.clone()));
            self.remotes.push(remote);
        }
        self
    }

    pub fn in_memory(seed: u64) -> Self {
        let remote = Arc::new(wiki());
        Self::empty(seed).with(false, |_| remote.clone())
    }

    /// Folders, for hand edits, without the time that a real remote takes.
    pub fn in_folders(seed: u64) -> Self {
        let remote = Arc::new(wiki());
        Self::empty(seed).with(true, |_| remote.clone())
    }

    pub fn on_git(seed: u64) -> Self {
        let team = Self::empty(seed);
        let root = team.root().to_owned();
        let host = team.host();
        let made = host
            .command("git")
            .args(["init", "--quiet", "--bare", "remote.git"])
            .status();
        assert!(made.unwrap().success());
        let url = GitUrl::parse("./remote.git", &root).unwrap();
        team.with(true, |name| {
            let mirror = root.join(format!("{name}-mirror"));
            Arc::new(GitWiki::new(
                host.clone(),
                url.clone(),
                mirror,
                "ACME".parse().ok(),
            ))
        })
    }

    pub fn on_a_server(seed: u64) -> Self {
        let mut team = Self::empty(seed);
        let app = App::open_with(
            team.root().join("server"),
            team.sources.clock.clone(),
            team.sources.random.clone(),
        )
        .unwrap();
        let server = Server::bind(app.clone(), ([127, 0, 0, 1], 0).into()).unwrap();
        let url = format!("mnemo+http://{}", server.address());
        let (stop, stopped) = oneshot::channel();
        team.server = Some((
            stop,
            std::thread::spawn(move || server.run_until(stopped).unwrap()),
        ));
        team.with(true, |name| {
            let account = app.add_account(&Caller::operator(), NewAccount::new(name, Role::Admin));
            let client = Client::new(url.parse().unwrap(), &account.unwrap().token).unwrap();
            let remote = HttpWiki::new(client, "ACME".parse().ok());
            remote.create().unwrap();
            Arc::new(remote)
        })
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        self.clones.clear();
        self.remotes.clear();
        if let Some((stop, thread)) = self.server.take() {
            drop(stop);
            thread.join().unwrap();
        }
    }
}
