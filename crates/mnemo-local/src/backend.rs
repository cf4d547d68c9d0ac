//! The back ends that wiki URLs can name, by their scheme.

use std::collections::BTreeMap;
use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::{Author, ProjectKey};
use mnemo_orchestrator::Error;
use mnemo_wiki::{WikiClient, WikiError};

use crate::Local;
use crate::WikiId;

/// A kind of remote wiki. Only [`open`](Self::open) is required: joining, syncing in the
/// background, status and the checkup all work from it.
pub trait Backend: Send + Sync {
    /// The wiki at the target. It is opened for each sync. Its [`info`](WikiClient::info) should name
    /// the project that is really stored there, since a wiki of another one is then refused.
    fn open(&self, target: &Target<'_>) -> Result<Box<dyn WikiClient>, WikiError>;

    /// Checks a URL that a user typed, or that a `.mnemo.json` in `folder` names, and gives the
    /// spelling to store. That is committed for teammates, so it must hold no password.
    fn parse(&self, url: &str, _folder: &Utf8Path) -> Result<String, Error> {
        let authority = url.split('/').nth(2).unwrap_or_default();
        let has_password = authority
            .rsplit_once('@')
            .is_some_and(|(user, _)| user.contains(':'));
        if has_password
            || url.contains(char::is_control)
            || !mnemo_screen::find_secrets(url).is_empty()
        {
            return Err(Error::refused(
                "the wiki URL holds a password, a token or a control character",
                "take it out of the URL",
            ));
        }
        Ok(url.trim().to_owned())
    }

    /// Whether two URLs that [`parse`](Self::parse) gave are spellings of one wiki.
    fn is_same(&self, one: &str, other: &str) -> bool {
        one.trim_end_matches('/') == other.trim_end_matches('/')
    }

    /// Whether one URL serves each account its projects and its own personal space, as a mnemo
    /// server does. Otherwise a URL is one wiki, and a personal space must not share it with a team.
    fn has_accounts(&self) -> bool {
        false
    }

    /// Refuses a URL that must not be joined, before anything is recorded or sent. A back end with
    /// accounts gives the user's, which is then the author of their writes.
    fn admit(&self, _target: &Target<'_>, _joining: Joining) -> Result<Option<Author>, Error> {
        Ok(None)
    }

    /// Whether `error` says that this user may not use the wiki, and not only that it cannot be reached.
    /// A shared wiki that refuses reading leaves the user's chats.
    fn is_refusal(&self, error: &WikiError) -> bool {
        matches!(error, WikiError::Denied { .. })
    }

    /// What to tell the user when the wiki at `url` holds this many entries, live or removed, if its host has a limit.
    fn crowding(&self, _url: &str, _entries: usize) -> Option<String> {
        None
    }

    /// Called before each push to a project that has review on. Gives whether the wiki now checks writes
    /// itself; if not, this machine checks its own.
    fn enforce_review(
        &self,
        _target: &Target<'_>,
        _review: mnemo_wiki::Review,
    ) -> Result<bool, WikiError> {
        Ok(false)
    }

    /// Which changes the remote makes proposals, if it checks writes itself and says so. Asked after each sync of a shared wiki.
    fn review_level(&self, _target: &Target<'_>) -> Option<mnemo_wiki::Review> {
        None
    }

    /// Called after each push that ran to its end.
    fn after_push(&self, _target: &Target<'_>) -> Result<(), WikiError> {
        Ok(())
    }
}

/// One space of one remote, as a [`Backend`] is asked for it.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Target<'a> {
    /// The user's set-up, with their host.
    pub local: &'a Local,
    /// The URL, scheme included.
    pub url: &'a str,
    /// The project, or `None` for the personal space.
    pub project: Option<&'a ProjectKey>,
    /// The longest that one network call may take.
    pub timeout: Duration,
}

impl Target<'_> {
    /// A path that is this target's alone, for a disposable copy of the remote. Nothing is made there.
    pub fn cache_path(&self) -> Utf8PathBuf {
        let id = mnemo_entry::EntryId::derived(&[self.url.as_bytes()]);
        let folder = self.local.cache_dir.clone();
        folder
            .unwrap_or_else(|| {
                self.local
                    .remotes()
                    .folder(WikiId::of(self.project))
                    .root()
                    .to_owned()
            })
            .join(format!("{id:.12}"))
    }
}

/// How a user asks to join a wiki.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Joining {
    /// Whether they typed the URL just now. Otherwise a `.mnemo.json` names it, which anyone may have written.
    pub typed: bool,
    /// Whether they accept a wiki that anyone can read.
    pub public: bool,
    /// Whether nothing may be changed.
    pub dry_run: bool,
}

/// The back ends that a program knows.
#[derive(Clone, Default)]
pub struct Backends(BTreeMap<String, Arc<AssertUnwindSafe<Box<dyn Backend>>>>);

impl Backends {
    /// Adds the back end for URLs that start with `scheme://`, in place of any earlier one. That
    /// of the empty scheme gets paths, and every other URL that has none of its own.
    #[must_use]
    pub fn with(mut self, scheme: &str, backend: impl Backend + 'static) -> Self {
        self.0.insert(
            scheme.to_ascii_lowercase(),
            Arc::new(AssertUnwindSafe(Box::new(backend))),
        );
        self
    }

    /// Whether there is none, so that no remote can be reached.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Reads a URL, or a path relative to `folder`.
    pub(crate) fn parse(&self, text: &str, folder: &Utf8Path) -> Result<WikiUrl<'_>, Error> {
        let scheme = text
            .trim()
            .split_once("://")
            .map_or("", |(scheme, _)| scheme)
            .to_ascii_lowercase();
        let Some((scheme, backend)) = self
            .0
            .get_key_value(&scheme)
            .or_else(|| self.0.get_key_value(""))
        else {
            return Err(Error::refused(
                "this program has no back end for the wiki's URL, so nothing can be pushed there",
                "connect with one that has, such as one that is built on mnemo-kit",
            ));
        };
        Ok(WikiUrl {
            text: backend.parse(text, folder)?,
            scheme,
            backend: backend.0.as_ref(),
        })
    }
}

impl fmt::Debug for Backends {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.keys()).finish()
    }
}

/// Where a remote wiki is, and the back end that serves it. It never holds a password.
#[derive(Clone)]
pub(crate) struct WikiUrl<'a> {
    text: String,
    scheme: &'a str,
    pub(crate) backend: &'a dyn Backend,
}

impl WikiUrl<'_> {
    /// Whether both are spellings of one wiki.
    pub(crate) fn is(&self, other: &Self) -> bool {
        self.scheme == other.scheme && self.backend.is_same(&self.text, &other.text)
    }

    pub(crate) fn target<'a>(
        &'a self,
        local: &'a Local,
        project: Option<&'a ProjectKey>,
        timeout: Duration,
    ) -> Target<'a> {
        Target {
            local,
            url: &self.text,
            project,
            timeout,
        }
    }

    pub(crate) fn open(
        &self,
        local: &Local,
        project: Option<&ProjectKey>,
        timeout: Duration,
    ) -> Result<Box<dyn WikiClient>, WikiError> {
        self.backend.open(&self.target(local, project, timeout))
    }
}

impl fmt::Display for WikiUrl<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// For each network call while nobody waits.
pub(crate) const BACKGROUND_TIMEOUT: Duration = Duration::from_secs(45);
