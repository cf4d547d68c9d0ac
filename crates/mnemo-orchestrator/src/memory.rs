//! [`Memory`]: two spaces and their index, for one user in one project.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use mnemo_entry::{Area, Author, EntryId, ProjectKey, Space, Timestamp};
use mnemo_host::{Clock, Random, Wording};
use mnemo_index::{Filter, Index, IndexError, Projects};
use mnemo_wiki::{AsSeenBy, Gate, Review};
use mnemo_wiki::{InMemoryWiki, Notice, Version, WikiClient, WikiError};

use crate::{Destination, Error, Ranker};

type Actor = LazyLock<Author, Box<dyn FnOnce() -> Author + Send>>;
type HomeOf = dyn Fn(&str) -> Option<Destination> + Send + Sync;

type Upstream = dyn Fn(Space, EntryId) -> Result<Vec<Version>, WikiError> + Send + Sync;

struct Mounted {
    /// What the index knows this wiki by.
    label: String,
    client: Arc<dyn WikiClient>,
    /// The wiki as it is stored, with everyone's proposals.
    stored: Arc<dyn WikiClient>,
}

/// What one user's chats in one project remember: the project's wiki and the personal space.
pub struct Memory {
    project: Option<(ProjectKey, Mounted)>,
    personal: Mounted,
    index: Arc<Index>,
    actor: Arc<Actor>,
    pub(crate) review: Review,
    pub(crate) shares_index: bool,
    whole_desk: bool,
    pub(crate) receipt: Option<mnemo_wiki::Receipt>,
    pub(crate) for_agent: bool,
    clock: Clock,
    random: Random,
    area: Option<Area>,
    pub(crate) desk_first: bool,
    pub(crate) home_of: Box<HomeOf>,
    upstream: Box<Upstream>,
    pub(crate) ranker: Option<Arc<dyn Ranker>>,
    pub(crate) wording: Wording,
    pub(crate) via: Option<String>,
    notices: Mutex<Vec<Notice>>,
    /// For a reader who cannot wait: whom to call when the index is far behind.
    hand_over: Option<Box<dyn Fn() + Send + Sync>>,
    is_behind: AtomicBool,
}

impl std::fmt::Debug for Memory {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Memory")
            .field("project", &self.project())
            .field("area", &self.area)
            .finish_non_exhaustive()
    }
}

impl Memory {
    /// A personal space alone; add a project with [`with_project`](Self::with_project).
    /// `actor` names who writes, and is called only when that is needed.
    ///
    /// Several memories may share an index: it tells wikis apart by their location.
    pub fn new(
        personal: Arc<dyn WikiClient>,
        index: Arc<Index>,
        actor: impl FnOnce() -> Author + Send + 'static,
    ) -> Result<Self, Error> {
        let info = personal.info()?;
        if info.project.is_some() {
            return Err(Error::invalid(
                "a project's wiki cannot be a personal space",
                "open a wiki that has no project",
            ));
        }
        Ok(Self {
            project: None,
            personal: Mounted {
                label: format!("personal {}", info.location),
                stored: personal.clone(),
                client: personal,
            },
            index,
            actor: Arc::new(LazyLock::new(Box::new(actor))),
            review: Review::Off,
            shares_index: false,
            whole_desk: false,
            receipt: None,
            for_agent: false,
            clock: Clock::default(),
            random: Random::default(),
            area: None,
            desk_first: false,
            home_of: Box::new(|_| None),
            upstream: Box::new(|_, _| Ok(Vec::new())),
            ranker: None,
            wording: Wording::default(),
            via: None,
            notices: Mutex::default(),
            hand_over: None,
            is_behind: AtomicBool::new(false),
        })
    }

    /// An empty project and personal space that last as long as the value.
    pub fn in_memory(project: ProjectKey, actor: Author) -> Result<Self, Error> {
        Self::new(
            Arc::new(InMemoryWiki::new(None)),
            Arc::new(Index::in_memory()?),
            || actor,
        )?
        .with_project(Arc::new(InMemoryWiki::new(Some(project))))
    }

    /// Adds the project's wiki.
    pub fn with_project(self, wiki: Arc<dyn WikiClient>) -> Result<Self, Error> {
        let info = wiki.info()?;
        let key = info.project.ok_or_else(|| {
            Error::invalid(
                "a personal space is never a project's wiki",
                "open a wiki that has a project",
            )
        })?;
        let label = format!("{key} {}", info.location);
        let (review, stored) = (self.review, wiki.clone());
        Ok(Self {
            project: Some((
                key,
                Mounted {
                    label,
                    stored,
                    client: wiki,
                },
            )),
            ..self
        }
        .with_review(review))
    }

    /// Says which changes to the project's wiki are proposals until another person approves them.
    pub fn with_review(mut self, review: Review) -> Self {
        if let Some((_, wiki)) = &mut self.project {
            let (gate, actor) = (
                Gate::for_commands(wiki.stored.clone(), review),
                self.actor.clone(),
            );
            wiki.client = Arc::new(AsSeenBy::new(Arc::new(gate), move || {
                Some(Author::clone(&actor))
            }));
        }
        Self { review, ..self }
    }

    /// For an index that other people's memories use too: it gets only what is approved.
    pub fn with_shared_index(self) -> Self {
        Self {
            shares_index: true,
            ..self
        }
    }

    /// Without a project, also shows the personal entries that belong to one, as to a person who looks through them all.
    pub fn with_whole_desk(self) -> Self {
        Self {
            whole_desk: true,
            ..self
        }
    }

    /// Gives the next command's writes this receipt, so that one code undoes several commands.
    pub fn with_receipt(self, receipt: mnemo_wiki::Receipt) -> Self {
        Self {
            receipt: Some(receipt),
            ..self
        }
    }

    /// Says that an agent writes. It answers no proposal, and shares no private matter.
    pub fn for_agent(self) -> Self {
        Self {
            for_agent: true,
            ..self
        }
    }

    /// Sets the live area: writes with no scope land there, and its entries are looked at first.
    #[must_use]
    pub fn with_area(self, area: Option<Area>) -> Self {
        Self { area, ..self }
    }

    /// Makes writes with no scope land on the desk, as for a user who has named their own `memory_dir`.
    #[must_use]
    pub fn with_desk_first(self, desk_first: bool) -> Self {
        Self { desk_first, ..self }
    }

    /// Says which subagents' writes stay personal when they name no scope: [`Destination::Personal`]
    /// for this project, [`Destination::Desk`] for all. It is called only for such a write.
    #[must_use]
    pub fn with_subagents(
        self,
        home_of: impl Fn(&str) -> Option<Destination> + Send + Sync + 'static,
    ) -> Self {
        Self {
            home_of: Box::new(home_of),
            ..self
        }
    }

    /// Says how to read an entry's history on its space's remote. An undo calls it for a state that no
    /// sync has brought here, and is refused without one.
    #[must_use]
    pub fn with_upstream(
        self,
        history: impl Fn(Space, EntryId) -> Result<Vec<Version>, WikiError> + Send + Sync + 'static,
    ) -> Self {
        Self {
            upstream: Box::new(history),
            ..self
        }
    }

    pub(crate) fn upstream_history(
        &self,
        space: Space,
        id: EntryId,
    ) -> Result<Vec<Version>, Error> {
        Ok((self.upstream)(space, id)?)
    }

    /// Gives [`ask`](Self::ask) a second ranking.
    #[must_use]
    pub fn with_ranker(self, ranker: Option<Arc<dyn Ranker>>) -> Self {
        Self { ranker, ..self }
    }

    /// Sets the front end's words for what an import's warnings advise.
    #[must_use]
    pub fn with_wording(self, wording: Wording) -> Self {
        Self { wording, ..self }
    }

    /// Names the coding agent through which the actor writes, which implies [`for_agent`](Self::for_agent).
    #[must_use]
    pub fn with_agent(self, agent: Option<&str>) -> Self {
        Self {
            via: agent.map(str::to_owned),
            for_agent: self.for_agent || agent.is_some(),
            ..self
        }
    }

    /// For a reader who cannot wait. If the index lacks more than a page of changes, it calls `hand_over` once, so that
    /// someone else does the rest, and answers from what there is. If someone `is_at_it` already, it does so at once.
    pub fn hurried(self, is_at_it: bool, hand_over: impl Fn() + Send + Sync + 'static) -> Self {
        Self {
            hand_over: Some(Box::new(hand_over)),
            is_behind: AtomicBool::new(is_at_it),
            ..self
        }
    }

    /// Whether a [`hurried`](Self::hurried) memory's index lacks entries, and may have old versions of others.
    pub fn is_behind(&self) -> bool {
        self.is_behind.load(Ordering::Relaxed)
    }

    /// Replaces the clock.
    #[must_use]
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// Replaces the source of ids and receipts.
    #[must_use]
    pub fn with_random(self, random: Random) -> Self {
        Self { random, ..self }
    }

    pub(crate) fn random<const N: usize>(&self) -> Result<[u8; N], Error> {
        (self.random.bytes()).map_err(Error::io("the system's random source"))
    }

    /// The project, if there is one.
    pub fn project(&self) -> Option<&ProjectKey> {
        self.project.as_ref().map(|(key, _)| key)
    }

    /// The live area.
    pub fn area(&self) -> Option<&Area> {
        self.area.as_ref()
    }

    /// Who writes.
    pub fn actor(&self) -> &Author {
        &self.actor
    }

    /// The time by this memory's clock.
    pub fn now(&self) -> Timestamp {
        Timestamp::from_millis(self.clock.now_millis())
    }

    /// The project's wiki with everyone's proposals in it.
    pub fn stored_wiki(&self) -> Result<&dyn WikiClient, Error> {
        Ok(&*self.project.as_ref().ok_or(Error::NoProject)?.1.stored)
    }

    /// The wiki that holds a space, as the actor reads it.
    pub fn wiki(&self, space: Space) -> Result<&dyn WikiClient, Error> {
        match (space, &self.project) {
            (Space::Personal, _) => Ok(&*self.personal.client),
            (Space::Project, Some((_, wiki))) => Ok(&*wiki.client),
            (Space::Project, None) => Err(Error::NoProject),
        }
    }

    /// A filter for every live entry that shows in this project, in all areas. Narrow it as needed.
    pub fn filter(&self) -> Filter {
        self.scoped(&Filter::default())
    }

    /// Takes in hand edits and brings the index level. Search and lists do this themselves.
    pub fn refresh(&self) -> Result<(), Error> {
        let mut notices = Vec::new();
        for wiki in self.mounted() {
            notices.extend(wiki.client.refresh()?);
        }
        *self.notices.lock().unwrap_or_else(PoisonError::into_inner) = notices;
        self.level()
    }

    /// What the last [`refresh`](Self::refresh) had to leave out, such as a page with a secret typed into it.
    pub fn notices(&self) -> Vec<Notice> {
        self.notices
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    /// A text that changes whenever either space does, as of the last [`refresh`](Self::refresh).
    /// It tells whether something worked out from them still holds.
    pub fn state(&self) -> Result<String, Error> {
        let state = |wiki: &Mounted| {
            Ok(format!(
                "{} {:?}\n",
                wiki.label,
                self.query(|index| index.cursor(&wiki.label))?
            ))
        };
        self.mounted().map(state).collect()
    }

    /// Keeps a caller's filter within what this memory may see.
    pub(crate) fn scoped(&self, filter: &Filter) -> Filter {
        let mut filter = filter.clone();
        filter.wikis = self.mounted().map(|wiki| wiki.label.clone()).collect();
        filter.projects = match self.project() {
            None if self.whole_desk => Projects::All,
            project => Projects::Visible(project.cloned()),
        };
        filter
    }

    /// Brings the index level with what the wikis have recorded, without looking for hand edits.
    pub(crate) fn level(&self) -> Result<(), Error> {
        self.query(|_| self.update())
    }

    /// Asks the index, and rebuilds it if it turns out to be damaged.
    pub(crate) fn query<T>(
        &self,
        ask: impl Fn(&Index) -> Result<T, IndexError>,
    ) -> Result<T, Error> {
        match ask(&self.index) {
            Err(error) if error.is_damaged() => {
                tracing::debug!("rebuilding the index: {error}");
                self.index.reset()?;
                self.update()?;
                Ok(ask(&self.index)?)
            }
            answer => Ok(answer?),
        }
    }

    fn update(&self) -> Result<(), IndexError> {
        if self.is_behind() {
            return Ok(());
        }
        let mut is_level = true;
        for wiki in self.mounted() {
            let approved = self
                .shares_index
                .then(|| AsSeenBy::new(wiki.stored.clone(), || None));
            let client = approved
                .as_ref()
                .map_or(&*wiki.client, |approved| approved as &dyn WikiClient);
            match self.hand_over {
                Some(_) => is_level &= self.index.advance(&wiki.label, client)?,
                None => self.index.update(&wiki.label, client)?,
            }
        }
        if let Some(hand_over) = self.hand_over.as_ref().filter(|_| !is_level) {
            self.is_behind.store(true, Ordering::Relaxed);
            hand_over();
        }
        Ok(())
    }

    fn mounted(&self) -> impl Iterator<Item = &Mounted> {
        self.project
            .iter()
            .map(|(_, wiki)| wiki)
            .chain([&self.personal])
    }
}
