//! Where a wiki is and how it was opened: all that work on it needs besides the locks.

use std::sync::LazyLock;

use camino::Utf8PathBuf;
use mnemo_entry::{Author, ProjectKey, Timestamp};
use mnemo_host::{Clock, Random};
use mnemo_wiki::WikiError;

use crate::STATE_DIR;
use crate::listing::Listing;
use crate::pages::Pages;

pub(crate) struct Folder {
    pub(crate) root: Utf8PathBuf,
    pub(crate) project: Option<ProjectKey>,
    pub(crate) listing: Listing,
    pub(crate) read_only: bool,
    pub(crate) is_read_by_team: bool,
    pub(crate) clock: Clock,
    pub(crate) random: Random,
    pub(crate) user: LazyLock<Author, Box<dyn FnOnce() -> Author + Send>>,
}

impl Folder {
    pub(crate) fn new(root: Utf8PathBuf, project: Option<ProjectKey>) -> Self {
        Self {
            root,
            project,
            listing: Listing::default(),
            read_only: false,
            is_read_by_team: false,
            clock: Clock::default(),
            random: Random::default(),
            user: LazyLock::new(Box::new(|| Author::new("unknown", ""))),
        }
    }

    pub(crate) fn user(&self) -> Author {
        self.user.clone()
    }

    pub(crate) fn now(&self) -> Timestamp {
        Timestamp::from_millis(self.clock.now_millis())
    }

    pub(crate) fn random<const N: usize>(&self) -> Result<[u8; N], WikiError> {
        (self.random.bytes()).map_err(WikiError::io("the system's random source"))
    }

    pub(crate) fn pages(&self) -> Pages<'_> {
        Pages {
            root: &self.root,
            private: self.project.is_none(),
        }
    }

    pub(crate) fn journal_path(&self) -> Utf8PathBuf {
        self.root.join(STATE_DIR).join("journal")
    }

    pub(crate) fn catalog_path(&self) -> Utf8PathBuf {
        self.root.join(STATE_DIR).join("catalog")
    }

    pub(crate) fn table_path(&self) -> Utf8PathBuf {
        self.root.join(STATE_DIR).join("catalog-table")
    }

    pub(crate) fn stale_caches_path(&self) -> Utf8PathBuf {
        self.root.join(STATE_DIR).join("stale-caches")
    }
}
