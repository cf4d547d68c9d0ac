//! The calls that go over the network.

use std::sync::OnceLock;
use std::time::Duration;

use mnemo_wiki::WikiError;

use crate::access::Access;
use crate::git::{self, Config, Failure};
use crate::mirror::{FETCHED, Mirror, TIP};
use crate::{GitUrl, reason};

/// What git says when the repository that it fetches into is damaged.
const DAMAGE: &[&str] = &[
    "bad object",
    "broken",
    "cannot lock ref",
    "corrupt",
    "did not send all necessary objects",
    "does not point to a valid object",
    "inflate",
    "index file",
    "is empty",
    "packfile",
    "unable to read",
    "unable to update local ref",
    "unresolved delta",
];

/// What it says when the two repositories name their objects by different hashes.
pub(crate) const OTHER_HASH: &[&str] = &[
    "mismatched algorithms",
    "hash algorithm",
    "mismatched object format",
];

const MOST_FETCHES: usize = 3;

pub(crate) struct Remote<'a> {
    pub(crate) url: &'a GitUrl,
    pub(crate) mirror: &'a Mirror,
    pub(crate) access: &'a OnceLock<Access>,
    pub(crate) timeout: Duration,
}

/// The branch that holds the wiki, and its commit.
pub(crate) struct Branch {
    pub(crate) name: String,
    pub(crate) tip: String,
}

impl Remote<'_> {
    /// Brings the mirror's tip to the remote's. The caller does not hold the lock.
    pub(crate) fn fetch(&self) -> Result<(), WikiError> {
        let lock = || self.mirror.lock(self.timeout);
        for _ in 0..MOST_FETCHES {
            let (mut before, into) = (
                lock().map(|_| self.mirror.read_ref(TIP))?,
                self.own_name(&format!("{FETCHED}/"))?,
            );
            let mut fetched = self.fetch_wiki(&into);
            for (signs, mend) in [
                (DAMAGE, Mirror::empty as fn(&Mirror) -> _),
                (OTHER_HASH, Mirror::switch_hash),
            ] {
                if fetched.as_ref().is_err_and(|why| why.mentions(signs)) {
                    lock().and_then(|_lock| mend(self.mirror))?;
                    (before, fetched) = (None, self.fetch_wiki(&into));
                }
            }
            let has_commits = fetched.map_err(|failure| self.error(failure))?;
            let (_lock, tip) = (lock()?, self.mirror.read_ref(&into));
            self.mirror.remove(&into)?;
            if has_commits && tip.is_none() && self.mirror.read_ref(TIP) == before {
                return Err(WikiError::Invalid {
                    place: self.url.to_string(),
                    reason: "it is a shallow clone; use a repository that has its whole history"
                        .into(),
                });
            }
            if self.mirror.advance(before.as_deref(), tip.as_deref())? {
                return Ok(());
            }
        }
        // Others have moved the tip each time, so it is no older than this call.
        Ok(())
    }

    /// A name in the mirror that no other call uses.
    fn own_name(&self, start: &str) -> Result<String, WikiError> {
        let random = mnemo_host::random_bytes().map_err(self.mirror.io())?;
        Ok(format!("{start}{:016x}", u64::from_le_bytes(random)))
    }

    /// False when the remote has no commit yet.
    fn fetch_wiki(&self, into: &str) -> Result<bool, Failure> {
        let fetch = |source: &str| {
            let options = ["fetch", "--no-tags", "--no-write-fetch-head"];
            self.call(&options, &[&format!("+{source}:{into}")])
                .map(|_| true)
        };
        match fetch("HEAD") {
            Err(failure) if failure.mentions(&["couldn't find remote ref"]) => {
                self.list()?.map_or(Ok(false), |branch| fetch(&branch.name))
            }
            other => other,
        }
    }

    /// Where the remote stands now, or `None` if it has no commit.
    pub(crate) fn branch(&self) -> Result<Option<Branch>, WikiError> {
        self.list().map_err(|failure| self.error(failure))
    }

    fn list(&self) -> Result<Option<Branch>, Failure> {
        let listed = self.call(&["ls-remote", "--symref"], &["HEAD", "refs/heads/*"])?;
        let lines: Vec<(&str, &str)> = listed
            .lines()
            .filter_map(|line| line.split_once('\t'))
            .collect();
        let head = || lines.iter().filter(|(_, name)| *name == "HEAD");
        let named = head().find_map(|(value, _)| value.strip_prefix("ref: "));
        let head_tip = head().find(|(value, _)| !value.starts_with("ref: "));
        let branches: Vec<&(&str, &str)> = lines
            .iter()
            .filter(|(value, name)| name.starts_with("refs/heads/") && !value.starts_with("ref: "))
            .filter(|(tip, _)| head_tip.is_none_or(|(head, _)| head == tip))
            .collect();
        // HEAD may name a branch that nobody made: `git init --bare` said master, the first push main.
        let chosen = named
            .into_iter()
            .chain(["refs/heads/main", "refs/heads/master"])
            .find_map(|wanted| branches.iter().find(|(_, name)| *name == wanted))
            .or(branches.first());
        Ok(chosen.map(|(tip, name)| Branch {
            name: (*name).to_owned(),
            tip: (*tip).to_owned(),
        }))
    }

    /// The branch that an empty remote's HEAD waits for. Only a clone is told its name.
    pub(crate) fn unborn_branch(&self) -> Result<String, WikiError> {
        let name = self.own_name("probe-")?;
        let probe = self.mirror.path.join(&name);
        let options = ["clone", "--bare", "--no-local", "--template="];
        let head = self.call(&options, &[probe.as_str()]).and_then(|_| {
            let mut git = git::command(&self.mirror.host, &probe, Config::Isolated);
            git::run(git.args(["symbolic-ref", "HEAD"]), None, self.timeout)
        });
        self.mirror.remove(&name)?;
        let head = head.map_err(|failure| self.error(failure))?;
        Ok(String::from_utf8_lossy(&head).trim().to_owned())
    }

    /// Moves `branch` forward to `commit`.
    pub(crate) fn push(&self, commit: &str, branch: &str) -> Result<(), Failure> {
        let options = ["push", "--quiet", "--no-verify"];
        self.call(&options, &[&format!("{commit}:{branch}")])
            .map(drop)
    }

    /// Puts `commit` in the place of `branch`, unless that has moved.
    pub(crate) fn replace(&self, commit: &str, branch: &Branch) -> Result<(), Failure> {
        let lease = format!("--force-with-lease={}:{}", branch.name, branch.tip);
        let options = ["push", "--quiet", "--no-verify", &lease];
        self.call(&options, &[&format!("{commit}:{}", branch.name)])
            .map(drop)
    }

    /// The remote's branches, tags and other refs, but for `branch`.
    pub(crate) fn other_refs(&self, branch: &Branch) -> Result<Vec<String>, WikiError> {
        let listed = self.call(&["ls-remote", "--refs"], &[]);
        let listed = listed.map_err(|failure| self.error(failure))?;
        let names = listed.lines().filter_map(|line| line.split('\t').nth(1));
        Ok(names
            .filter(|name| *name != branch.name)
            .map(str::to_owned)
            .collect())
    }

    /// Has a remote on this machine drop what no ref reaches. Gives whether it did.
    pub(crate) fn drop_old_commits(&self) -> bool {
        let Some(path) = self.url.local_path() else {
            return false;
        };
        let inner = path.join(".git");
        let repository = if inner.is_dir() { &inner } else { &path };
        let steps = [
            ["reflog", "expire", "--expire-unreachable=now", "--all"],
            ["gc", "--quiet", "--no-aggressive", "--prune=now"],
        ];
        steps.iter().all(|arguments| {
            let mut git = git::command(&self.mirror.host, repository, Config::Isolated);
            git::run(git.args(arguments), None, self.timeout).is_ok()
        })
    }

    pub(crate) fn error(&self, failure: Failure) -> WikiError {
        reason::of_remote(self.url, failure)
    }

    /// A personal wiki may need the user's own key in a checkout that has another, so a refusal is tried without that.
    fn call(&self, before: &[&str], after: &[&str]) -> Result<String, Failure> {
        let access = self.access.get_or_init(|| {
            if self.url.is_local() {
                Access::default()
            } else {
                Access::of(&self.mirror.host)
            }
        });
        let is_refusal = |failure: &Failure| {
            failure.mentions(reason::REFUSALS) || failure.mentions(reason::ABSENCES)
        };
        match self.call_with(access, access.is_scoped, before, after) {
            Err(failure) if access.is_scoped && is_refusal(&failure) => self
                .call_with(access, false, before, after)
                .map_err(|_| failure),
            done => done,
        }
    }

    fn call_with(
        &self,
        access: &Access,
        scoped: bool,
        before: &[&str],
        after: &[&str],
    ) -> Result<String, Failure> {
        let (host, mut git) = (&self.mirror.host, self.mirror.git(Config::User));
        if scoped {
            access.give_to(&mut git, host);
        }
        let seconds = self.timeout.as_secs().saturating_add(1).min(86_400);
        let has_own_ssh = access.has_ssh_command()
            || ["GIT_SSH_COMMAND", "GIT_SSH"]
                .iter()
                .any(|name| host.var_os(name).is_some());
        if self.url.is_ssh() && !has_own_ssh {
            let ssh = format!("ssh -o BatchMode=yes -o ConnectTimeout={seconds}");
            git.env("GIT_SSH_COMMAND", ssh);
        }
        // If this process is killed, nobody is left to end a git that waits on a silent server.
        git.env("GIT_HTTP_LOW_SPEED_LIMIT", "1")
            .env("GIT_HTTP_LOW_SPEED_TIME", seconds.to_string())
            .args(before)
            .args(["--", self.url.as_str()])
            .args(after);
        let output = git::run(&mut git, None, self.timeout)?;
        Ok(String::from_utf8_lossy(&output).into_owned())
    }
}
