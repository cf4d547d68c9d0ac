//! The open wikis and indexes that all requests share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::{Author, ProjectKey};
use mnemo_index::Index;
use mnemo_wiki::{WikiClient, WikiError};
use mnemo_wiki_folder::FolderWiki;

use crate::Error;

const SCAN_PAUSE: Duration = Duration::from_secs(1);
/// Each holds a file and a page cache.
const MOST_IDLE_INDEXES: usize = 16;

/// Which space.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    Project(ProjectKey),
    /// By its owner's name.
    Personal(String),
}

impl Place {
    pub(crate) fn project(&self) -> Option<&ProjectKey> {
        match self {
            Self::Project(key) => Some(key),
            Self::Personal(_) => None,
        }
    }

    pub(crate) fn folder(&self, data: &Utf8Path) -> Utf8PathBuf {
        match self {
            Self::Project(key) => data.join("projects").join(key.as_str()),
            // The prefix keeps a name such as `con` from being a device on Windows.
            Self::Personal(owner) => data
                .join("personal")
                .join(format!("of-{}", owner.to_ascii_lowercase())),
        }
    }
}

/// A wiki that all requests use through one handle, so that their writes are committed in groups.
#[derive(Debug)]
pub(crate) struct SharedWiki {
    wiki: FolderWiki,
    scanned: Mutex<Option<Instant>>,
}

impl SharedWiki {
    pub(crate) fn folder(&self) -> &FolderWiki {
        &self.wiki
    }

    /// Takes in hand edits, unless another thread is doing that or just has.
    pub(crate) fn refresh(&self) -> Result<(), WikiError> {
        let Ok(mut scanned) = self.scanned.try_lock() else {
            return Ok(());
        };
        if scanned.is_none_or(|at| at.elapsed() >= SCAN_PAUSE) {
            // A notice names files of the server, so it is for the operator.
            self.wiki
                .refresh()?
                .iter()
                .for_each(|notice| tracing::debug!("{notice}"));
            *scanned = Some(Instant::now());
        }
        Ok(())
    }
}

#[derive(Debug, Default)]
pub(crate) struct OpenWikis {
    wikis: Mutex<HashMap<Place, Arc<SharedWiki>>>,
    indexes: Mutex<HashMap<Option<ProjectKey>, Arc<Index>>>,
}

impl OpenWikis {
    pub(crate) fn wiki(&self, data: &Utf8Path, place: &Place) -> Arc<SharedWiki> {
        let mut wikis = self.wikis.lock().unwrap_or_else(PoisonError::into_inner);
        let wiki = wikis.entry(place.clone()).or_insert_with(|| {
            let wiki = FolderWiki::new(place.folder(data), place.project().cloned())
                .with_user(|| Author::new("(operator)", ""))
                .read_by_team()
                // A watch takes a thread, which is too much for each small personal space.
                .with_watcher(
                    place
                        .project()
                        .map(|_| mnemo_wiki_folder::Watcher::default()),
                );
            Arc::new(SharedWiki {
                wiki,
                scanned: Mutex::default(),
            })
        });
        Arc::clone(wiki)
    }

    /// A project's index, or the one for requests without a project. Each also holds its users'
    /// personal spaces, under labels that only their own requests ask for.
    pub(crate) fn index(
        &self,
        data: &Utf8Path,
        project: Option<&ProjectKey>,
    ) -> Result<Arc<Index>, Error> {
        let mut indexes = self.indexes.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(index) = indexes.get(&project.cloned()) {
            return Ok(Arc::clone(index));
        }
        if indexes.len() >= MOST_IDLE_INDEXES {
            indexes.retain(|_, index| Arc::strong_count(index) > 1);
        }
        let path = data
            .join("index")
            .join(format!("{}.db", project.map_or("me", ProjectKey::as_str)));
        let index = Arc::new(
            Index::open(&path, Duration::from_secs(30)).map_err(mnemo_orchestrator::Error::from)?,
        );
        indexes.insert(project.cloned(), Arc::clone(&index));
        Ok(index)
    }
}
