//! [`Memory`]: two spaces and their index, for one user in one project.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, PoisonError};

use mnemo_entry::{Area, Author, EntryId, ProjectKey, Space, Timestamp};
use mnemo_index::{Filter, Index, IndexError, Projects};
use mnemo_wiki::{InMemoryWiki, Notice, Version, WikiClient};

use crate::shared::or_left_out;
use crate::spaces::{Spaces, Wiki};
use crate::{Error, Found, Indexing, Setup};

/// What one user's chats in one project remember: the project's wiki, its shared wikis and the personal space.
pub struct Memory {
    pub(crate) setup: Setup,
    spaces: Spaces,
    pub(crate) shared: Vec<Memory>,
    pub(crate) branches: crate::branch::Known,
    notices: Mutex<Vec<Notice>>,
}

impl std::fmt::Debug for Memory {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Memory")
            .field("project", &self.project())
            .field("area", &self.setup.area)
            .finish_non_exhaustive()
    }
}

impl Memory {
    /// Opens the wikis of `setup`.
    pub fn new(mut setup: Setup) -> Result<Self, Error> {
        setup.for_agent |= setup.agent.is_some();
        let shared = setup.shared.iter().map(|wiki| wiki.open(&setup));
        Ok(Self {
            shared: shared.collect::<Result<_, _>>()?,
            spaces: Spaces::open(&setup)?,
            setup,
            branches: Default::default(),
            notices: Mutex::default(),
        })
    }

    /// An empty project and personal space that last as long as the value.
    pub fn in_memory(project: ProjectKey, actor: Author) -> Result<Self, Error> {
        let personal = Arc::new(InMemoryWiki::new(None));
        let mut setup = Setup::new(personal, Arc::new(Index::in_memory()?), || actor);
        setup.project = Some(Arc::new(InMemoryWiki::new(Some(project))));
        Self::new(setup)
    }

    /// What it was built from. Change a copy to open the same wikis in another way.
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// Whether the index lacks entries, and may have old versions of others. See [`Indexing`](crate::Indexing).
    pub fn is_behind(&self) -> bool {
        self.spaces.is_behind() || self.shared.iter().any(Self::is_behind)
    }

    /// An entry's history on its space's remote; empty without one.
    pub(crate) fn upstream_history(
        &self,
        space: Space,
        id: EntryId,
    ) -> Result<Vec<Version>, Error> {
        match (&self.setup.machine, self.shared_key()) {
            (Some(machine), Some(key)) => Ok(machine.shared_history(key, id)?),
            (Some(machine), None) => Ok(machine.remote_history(space, id)?),
            (None, _) => Ok(Vec::new()),
        }
    }

    pub(crate) fn random<const N: usize>(&self) -> Result<[u8; N], Error> {
        (self.setup.random.bytes()).map_err(Error::io("the system's random source"))
    }

    /// The project, if there is one.
    pub fn project(&self) -> Option<&ProjectKey> {
        self.spaces.project.as_ref().map(|(key, _)| key)
    }

    /// The live area.
    pub fn area(&self) -> Option<&Area> {
        self.setup.area.as_ref()
    }

    /// Who writes.
    pub fn actor(&self) -> &Author {
        &self.setup.actor
    }

    /// The time by this memory's clock.
    pub fn now(&self) -> Timestamp {
        Timestamp::from_millis(self.setup.clock.now_millis())
    }

    /// The project's wiki with everyone's proposals in it.
    pub fn stored_wiki(&self) -> Result<&dyn WikiClient, Error> {
        Ok(&*self
            .spaces
            .project
            .as_ref()
            .ok_or(Error::NoProject)?
            .1
            .stored)
    }

    /// The wiki that holds a space, with the actor's proposals in place, and every branch's versions as they are stored.
    pub fn wiki(&self, space: Space) -> Result<&dyn WikiClient, Error> {
        let wiki = match space {
            Space::Project => &self.spaces.project.as_ref().ok_or(Error::NoProject)?.1,
            Space::Personal => self.spaces.personal.as_ref().ok_or_else(|| {
                Error::refused(
                    "this is personal, and a shared wiki has no personal space",
                    "file it as a personal entry (scope desk)",
                )
            })?,
        };
        Ok(&*wiki.client)
    }

    /// The same for the wiki that holds this entry, which may be a shared one.
    pub fn wiki_of(&self, found: &Found) -> Result<&dyn WikiClient, Error> {
        self.part(found.shared.as_ref()).wiki(found.space)
    }

    /// A filter for every live entry that shows in this project, in all areas. Narrow it as needed.
    pub fn filter(&self) -> Filter {
        self.scoped(&Filter::default())
    }

    /// Takes in hand edits and brings the index level. Search and lists do this themselves.
    pub fn refresh(&self) -> Result<(), Error> {
        self.branches.forget_checkout();
        let mut notices = Vec::new();
        for wiki in self.spaces.wikis() {
            notices.extend(wiki.client.refresh()?);
        }
        // A hook leaves the scan of the shared wikis to the sync that a chat's start begins.
        let scanned = self
            .shared
            .iter()
            .filter(|_| self.setup.indexing == Indexing::Wait);
        for wiki in scanned.flat_map(|it| it.spaces.wikis()) {
            notices.extend(or_left_out(wiki.client.refresh().map_err(Error::from)));
        }
        *self.notices.lock().unwrap_or_else(PoisonError::into_inner) = notices;
        self.expect_changes();
        self.level()
    }

    /// What the last [`refresh`](Self::refresh) had to leave out, such as a page with a secret typed into it.
    pub fn notices(&self) -> Vec<Notice> {
        self.notices
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    /// A text that changes whenever a wiki or the checkout's branch does, as of the last [`refresh`](Self::refresh).
    /// It tells whether something worked out from them still holds.
    pub fn state(&self) -> Result<String, Error> {
        let state = |wiki: &Wiki| {
            Ok(format!(
                "{} {:?}\n",
                wiki.label,
                self.query(|index| index.cursor(&wiki.label))?
            ))
        };
        let wikis: Result<String, Error> = self.all_wikis().map(state).collect();
        Ok(wikis? + &self.differing().join(" "))
    }

    /// The [`state`](Self::state) after every recorded write, without a scan for hand edits.
    pub fn current_state(&self) -> Result<String, Error> {
        self.level()?;
        self.state()
    }

    fn all_wikis(&self) -> impl Iterator<Item = &Wiki> {
        let shared = self.shared.iter().flat_map(|it| it.spaces.wikis());
        self.spaces.wikis().chain(shared)
    }

    /// What the index knows the wikis by.
    pub(crate) fn labels(&self) -> Vec<String> {
        self.all_wikis().map(|wiki| wiki.label.clone()).collect()
    }

    /// The same, without those of [`shared`](Self::shared).
    pub(crate) fn own_labels(&self) -> Vec<String> {
        self.spaces.wikis().map(|wiki| wiki.label.clone()).collect()
    }

    /// Keeps a caller's filter within what this memory may see.
    pub(crate) fn scoped(&self, filter: &Filter) -> Filter {
        let mut filter = filter.clone();
        (filter.wikis, filter.differing) = (self.labels(), self.differing());
        let shared = self
            .shared
            .iter()
            .chain(self.setup.is_shared.then_some(self));
        filter.shared_wikis = (shared.flat_map(|it| &it.spaces.project))
            .map(|(key, wiki)| (wiki.label.clone(), key.clone()))
            .collect();
        filter.projects = match self.project() {
            None if self.setup.whole_desk => Projects::All,
            project => Projects::Visible(project.cloned()),
        };
        filter
    }

    /// Brings the index level with what the wikis have recorded, without looking for hand edits.
    pub(crate) fn level(&self) -> Result<(), Error> {
        let levelled = self.query(|_| self.update_index());
        self.branches.forget_rows();
        levelled
    }

    /// Makes the next [`level`](Self::level) look at every wiki, even in a hook.
    pub(crate) fn expect_changes(&self) {
        self.spaces.was_updated.store(false, Ordering::Relaxed);
        self.shared.iter().for_each(Self::expect_changes);
    }

    fn update_index(&self) -> Result<(), IndexError> {
        self.spaces.update_index(&self.setup)?;
        for shared in &self.shared {
            match shared.update_index() {
                Err(IndexError::Wiki(error)) => or_left_out(Err(error.into())),
                updated => updated?,
            }
            shared.branches.forget_rows();
        }
        Ok(())
    }

    /// Asks the index, and rebuilds it if it turns out to be damaged.
    pub(crate) fn query<T>(
        &self,
        ask: impl Fn(&Index) -> Result<T, IndexError>,
    ) -> Result<T, Error> {
        match ask(&self.setup.index) {
            Err(error) if error.is_damaged() => {
                tracing::debug!("rebuilding the index: {error}");
                self.setup.index.reset()?;
                self.expect_changes();
                self.update_index()?;
                Ok(ask(&self.setup.index)?)
            }
            answer => Ok(answer?),
        }
    }
}
