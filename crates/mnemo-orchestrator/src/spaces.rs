//! The two wikis of a memory, and the index that follows them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use mnemo_entry::{Author, ProjectKey};
use mnemo_index::{Index, IndexError};
use mnemo_wiki::{AsSeenBy, Gate, WikiClient};

use crate::{Error, Indexing, Setup};

/// The wiki of one space.
pub(crate) struct Wiki {
    /// What the index knows this wiki by.
    pub(crate) label: String,
    /// The wiki as the actor reads and writes it.
    pub(crate) client: Arc<dyn WikiClient>,
    /// The wiki as it is stored, with everyone's proposals.
    pub(crate) stored: Arc<dyn WikiClient>,
}

impl Wiki {
    fn personal(wiki: &Arc<dyn WikiClient>) -> Result<Self, Error> {
        let info = wiki.info()?;
        if info.project.is_some() {
            return Err(Error::invalid(
                "a project's wiki cannot be a personal space",
                "open a wiki that has no project",
            ));
        }
        Ok(Self {
            label: format!("personal {}", info.location),
            client: wiki.clone(),
            stored: wiki.clone(),
        })
    }

    fn project(wiki: &Arc<dyn WikiClient>, setup: &Setup) -> Result<(ProjectKey, Self), Error> {
        let info = wiki.info()?;
        let key = info.project.ok_or_else(|| {
            Error::invalid(
                "a personal space is never a project's wiki",
                "open a wiki that has a project",
            )
        })?;
        let gate = Arc::new(Gate::for_commands(wiki.clone(), setup.review));
        let actor = setup.actor.clone();
        let wiki = Self {
            label: format!("{key} {}", info.location),
            client: Arc::new(AsSeenBy::new(gate, move || Some(Author::clone(&actor)))),
            stored: wiki.clone(),
        };
        Ok((key, wiki))
    }
}

pub(crate) struct Spaces {
    pub(crate) project: Option<(ProjectKey, Wiki)>,
    /// The memory of a shared wiki alone has none.
    pub(crate) personal: Option<Wiki>,
    is_behind: AtomicBool,
    /// Whether the index was updated since a change was last expected.
    pub(crate) was_updated: AtomicBool,
}

impl Spaces {
    pub(crate) fn open(setup: &Setup) -> Result<Self, Error> {
        let personal = (!setup.is_shared).then(|| Wiki::personal(&setup.personal));
        let project = (setup.project.as_ref()).map(|wiki| Wiki::project(wiki, setup));
        Ok(Self {
            personal: personal.transpose()?,
            project: project.transpose()?,
            was_updated: AtomicBool::new(false),
            is_behind: AtomicBool::new(setup.indexing == Indexing::AlreadyRunning),
        })
    }

    /// The project's wiki first.
    pub(crate) fn wikis(&self) -> impl Iterator<Item = &Wiki> {
        let project = self.project.iter().map(|(_, wiki)| wiki);
        project.chain(&self.personal)
    }

    pub(crate) fn is_behind(&self) -> bool {
        self.is_behind.load(Ordering::Relaxed)
    }

    /// Gives the index the wikis' changes, as far as `setup` can wait for that.
    pub(crate) fn update_index(&self, setup: &Setup) -> Result<(), IndexError> {
        // A hook asks several times within milliseconds, and must not pay each time for each shared wiki.
        let looks_once = setup.is_shared && setup.indexing != Indexing::Wait;
        if self.is_behind() || (looks_once && self.was_updated.swap(true, Ordering::Relaxed)) {
            return Ok(());
        }
        let index: &Index = &setup.index;
        let mut is_level = true;
        for wiki in self.wikis() {
            let approved = AsSeenBy::new(wiki.stored.clone(), || None);
            let client: &dyn WikiClient = if setup.shares_index {
                &approved
            } else {
                &*wiki.client
            };
            if setup.indexing == Indexing::Wait {
                index.update(&wiki.label, client)?;
            } else {
                is_level &= index.advance(&wiki.label, client)?;
            }
        }
        if !is_level {
            self.is_behind.store(true, Ordering::Relaxed);
            if let Some(machine) = &setup.machine {
                machine.start_indexing();
            }
        }
        Ok(())
    }
}
