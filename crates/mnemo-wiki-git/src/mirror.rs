//! The private bare repository. Everything in it can be fetched again.

use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use camino::Utf8PathBuf;
use mnemo_host::Host;
use mnemo_host::fs::{FileLock, create_private_dir};
use mnemo_wiki::WikiError;

use crate::git::{self, Config, Failure};
use crate::reason;

/// The remote's tip, as last fetched or pushed.
pub(crate) const TIP: &str = "refs/mnemo/tip";
/// A commit that is being made.
pub(crate) const NEXT: &str = "refs/mnemo/next";

/// Each fetch has a ref of its own in this folder, since it runs without the lock.
pub(crate) const FETCHED: &str = "refs/mnemo/fetched";
const LOCAL_TIMEOUT: Duration = Duration::from_secs(600);

/// Written by hand: `git init` would bring in the user's templates, hash and ref format.
const HEAD: &str = "ref: refs/heads/main\n";
const SHA1: &str = "[core]\n\trepositoryformatversion = 0\n\tbare = true\n";
const SHA256: &str =
    "[core]\n\trepositoryformatversion = 1\n\tbare = true\n[extensions]\n\tobjectFormat = sha256\n";

#[derive(Debug)]
pub(crate) struct Mirror {
    pub(crate) host: Host,
    pub(crate) path: Utf8PathBuf,
}

impl Mirror {
    /// Takes the right to change the mirror, and clears what a killed git left. Readers never wait for it,
    /// and it is never held during a call to the remote.
    pub(crate) fn lock(&self, time_limit: Duration) -> Result<FileLock, WikiError> {
        create_private_dir(&self.path).map_err(self.io())?;
        let lock =
            FileLock::exclusive(self.path.join("mnemo-lock"), time_limit).map_err(|error| {
                match error.kind() {
                    io::ErrorKind::TimedOut => WikiError::Busy {
                        place: self.path.to_string(),
                    },
                    _ => self.io()(error),
                }
            })?;
        self.prepare().or_else(|_| self.empty())?;
        Ok(lock)
    }

    fn prepare(&self) -> Result<(), WikiError> {
        for folder in ["objects", "refs/mnemo"] {
            fs::create_dir_all(self.path.join(folder)).map_err(self.io())?;
        }
        for (name, text) in [
            ("HEAD", HEAD),
            ("config", if self.is_sha256() { SHA256 } else { SHA1 }),
        ] {
            let file = self.path.join(name);
            if fs::read(&file).ok().as_deref() != Some(text.as_bytes()) {
                mnemo_host::fs::write_disposable(file, text.as_bytes()).map_err(self.io())?;
            }
        }
        let locks = [TIP, NEXT, "packed-refs", "shallow"].map(|name| format!("{name}.lock"));
        for name in locks
            .iter()
            .map(String::as_str)
            .chain([NEXT, "packed-refs"])
        {
            self.remove(name)?;
        }
        if self.read_ref(TIP).is_none() {
            self.remove(TIP)?;
        }
        Ok(())
    }

    /// Throws away all that git keeps here.
    pub(crate) fn empty(&self) -> Result<(), WikiError> {
        tracing::debug!(mirror = %self.path, "starting the mirror afresh");
        for name in ["refs", "objects", "shallow", "HEAD", "config"] {
            self.remove(name)?;
        }
        self.prepare()
    }

    fn is_sha256(&self) -> bool {
        fs::read(self.path.join("config")).is_ok_and(|config| config == SHA256.as_bytes())
    }

    /// Starts afresh with the other of git's two hashes.
    pub(crate) fn switch_hash(&self) -> Result<(), WikiError> {
        let config = if self.is_sha256() { SHA1 } else { SHA256 };
        self.empty()?;
        mnemo_host::fs::write_disposable(self.path.join("config"), config.as_bytes())
            .map_err(self.io())
    }

    pub(crate) fn remove(&self, name: &str) -> Result<(), WikiError> {
        let path = self.path.join(name);
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() => fs::remove_dir_all(&path),
            Ok(_) => fs::remove_file(&path),
            Err(_) => Ok(()),
        }
        .map_err(WikiError::io(path))
    }

    /// Refs are never packed here, so reading one takes no process.
    pub(crate) fn read_ref(&self, name: &str) -> Option<String> {
        let text = fs::read_to_string(self.path.join(name)).ok()?;
        let id = text.trim();
        (matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
            .then(|| id.to_owned())
    }

    /// Makes `commit` the tip, or leaves none. It does nothing, and gives false, if the tip is no longer `from`:
    /// what another process has brought meanwhile may be the newer. The caller holds the lock.
    pub(crate) fn advance(
        &self,
        from: Option<&str>,
        commit: Option<&str>,
    ) -> Result<bool, WikiError> {
        let tip = self.read_ref(TIP);
        match commit {
            _ if tip.as_deref() == commit => {}
            _ if tip.as_deref() != from => return Ok(false),
            None => self.remove(TIP)?,
            Some(commit) => {
                let next = self.path.join(NEXT);
                fs::write(&next, format!("{commit}\n"))
                    .and_then(|()| fs::rename(next, self.path.join(TIP)))
                    .map_err(self.io())?;
            }
        }
        Ok(true)
    }

    /// Packs what the tip reaches and drops the rest, such as text that was purged from the remote.
    pub(crate) fn compact(&self) {
        let _ = (self.remove(NEXT), self.remove(FETCHED));
        for arguments in [["repack", "-adnq"], ["prune", "--expire=now"]] {
            if let Err(error) = self.run(&arguments, None) {
                tracing::debug!(%error, "the mirror was not compacted");
            }
        }
    }

    pub(crate) fn git(&self, config: Config) -> Command {
        git::command(&self.host, &self.path, config)
    }

    /// Runs a command that needs no network.
    pub(crate) fn run(
        &self,
        arguments: &[&str],
        input: Option<Vec<u8>>,
    ) -> Result<Vec<u8>, WikiError> {
        let mut git = self.git(Config::Isolated);
        git::run(git.args(arguments), input, LOCAL_TIMEOUT).map_err(|failure| match failure {
            Failure::NotStarted(source) => reason::not_started(source),
            other => self.io()(io::Error::other(reason::told(&other))),
        })
    }

    pub(crate) fn io(&self) -> impl FnOnce(io::Error) -> WikiError {
        WikiError::io(&self.path)
    }
}
