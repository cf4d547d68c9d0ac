//! The clones of one run, and the remote between them.

use std::sync::Arc;
use std::thread::JoinHandle;

use camino::Utf8Path;
use mnemo_host::Host;
use mnemo_server::{App, Caller, NewAccount, Role, Server};
use mnemo_wiki::WikiClient;
use mnemo_wiki_git::{GitUrl, GitWiki};
use mnemo_wiki_http::{Client, HttpWiki};
use tokio::sync::oneshot;

use super::CLONES;
use crate::{Clone, wiki};

pub struct Team {
    pub clones: Vec<Clone>,
    /// Each clone's way to the remote.
    pub remotes: Vec<Arc<dyn WikiClient>>,
    server: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
    scratch: tempfile::TempDir,
}

impl Team {
    fn empty() -> Self {
        Self {
            clones: Vec::new(),
            remotes: Vec::new(),
            server: None,
            scratch: tempfile::tempdir().unwrap(),
        }
    }

    fn root(&self) -> &Utf8Path {
        Utf8Path::from_path(self.scratch.path()).unwrap()
    }

    fn with(mut self, folders: bool, remote: impl Fn(&str) -> Arc<dyn WikiClient>) -> Self {
        for name in (0..CLONES).map(|at| format!("clone{at}")) {
            let remote = remote(&name);
            let clone = if folders {
                Clone::in_folder(&name, self.root())
            } else {
                Clone::new(&name)
            };
            self.clones.push(clone.fetching_from(remote.clone()));
            self.remotes.push(remote);
        }
        self
    }

    pub fn in_memory() -> Self {
        let remote = Arc::new(wiki());
        Self::empty().with(false, |_| remote.clone())
    }

    pub fn on_git() -> Self {
        let team = Self::empty();
        let root = team.root().to_owned();
        let inherited = ["PATH", "SYSTEMROOT"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?)));
        let host = Host::new(&root, &root)
            .with_vars(inherited)
            .with_var("HOME", &root);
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

    pub fn on_a_server() -> Self {
        let mut team = Self::empty();
        let app = App::open(team.root().join("server")).unwrap();
        let server = Server::bind(app.clone(), ([127, 0, 0, 1], 0).into()).unwrap();
        let url = format!("mnemo+http://{}", server.address());
        let (stop, stopped) = oneshot::channel();
        team.server = Some((
            stop,
            std::thread::spawn(move || server.run_until(stopped).unwrap()),
        ));
        team.with(true, |name| {
            let account = app.add_account(&Caller::operator(), NewAccount::new(name, Role::Member));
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
