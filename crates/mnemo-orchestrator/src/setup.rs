//! [`Setup`]: all that a [`Memory`](crate::Memory) is built from.

use std::sync::{Arc, LazyLock};

use mnemo_entry::{Area, Author, BranchRef, EntryId, Evidence, ProjectKey, Space};
use mnemo_host::git::NoAnswer;
use mnemo_host::{Clock, Random, Wording};
use mnemo_index::{Index, Rests, WriteText};
use mnemo_wiki::{Receipt, Review, Version, WikiClient, WikiError};

use crate::branch::Sight;
use crate::{Destination, Ranker, SharedWiki};

/// Who writes. It is looked up on first use, since that may run git and most reads do not need it.
pub(crate) type Actor = Arc<LazyLock<Author, Box<dyn FnOnce() -> Author + Send>>>;

/// What a [`Memory`](crate::Memory) is built from. Start with [`new`](Self::new), and set the fields that you need.
#[derive(Clone)]
pub struct Setup {
    pub(crate) personal: Arc<dyn WikiClient>,
    pub(crate) index: Arc<Index>,
    pub(crate) actor: Actor,
    pub(crate) sight: Sight,
    /// Whether `project` is a shared wiki, which is then all that the memory has.
    pub(crate) is_shared: bool,
    /// The project's wiki.
    pub project: Option<Arc<dyn WikiClient>>,
    /// Which changes to it are proposals until another person approves them.
    pub review: Review,
    /// The wikis that the project reads beside its own.
    pub shared: Vec<SharedWiki>,
    /// The keys of those that it names and that this user cannot read.
    pub closed_shared: Vec<ProjectKey>,
    /// The live area: writes with no scope land there, and its entries are looked at first.
    pub area: Option<Area>,
    /// Whether writes with no scope land on the desk, as for a user who has named their own `memory_dir`.
    pub desk_first: bool,
    /// Without a project, also shows the personal entries that belong to one, as to a person who looks through them all.
    pub whole_desk: bool,
    /// Whether an agent writes. It answers no proposal, and shares no private matter.
    pub for_agent: bool,
    /// The coding agent through which the actor writes. Naming one implies `for_agent`.
    pub agent: Option<String>,
    /// The receipt for the next command's writes, so that one code undoes several commands.
    pub receipt: Option<Receipt>,
    /// Whether other people's memories use the index too. It then gets only what is approved.
    pub shares_index: bool,
    /// Who brings the index up to date.
    pub indexing: Indexing,
    /// A second ranking for searches.
    pub ranker: Option<Arc<dyn Ranker>>,
    /// What only a user's machine can look up or start.
    pub machine: Option<Arc<dyn Machine>>,
    /// The front end's words for what an import's warnings advise.
    pub wording: Wording,
    /// The time of writes.
    pub clock: Clock,
    /// The source of ids and receipts.
    pub random: Random,
}

impl Setup {
    /// A personal space alone. `actor` names who writes, and is called only when that is needed.
    ///
    /// Several memories may share an index: it tells wikis apart by their location.
    pub fn new(
        personal: Arc<dyn WikiClient>,
        index: Arc<Index>,
        actor: impl FnOnce() -> Author + Send + 'static,
    ) -> Self {
        Self {
            personal,
            index,
            actor: Arc::new(LazyLock::new(Box::new(actor))),
            sight: Sight::Checkout,
            is_shared: false,
            shared: Vec::new(),
            closed_shared: Vec::new(),
            project: None,
            review: Review::Off,
            area: None,
            desk_first: false,
            whole_desk: false,
            for_agent: false,
            agent: None,
            receipt: None,
            shares_index: false,
            indexing: Indexing::Wait,
            ranker: None,
            machine: None,
            wording: Wording::default(),
            clock: Clock::default(),
            random: Random::default(),
        }
    }

    pub(crate) fn without_shared(&self) -> Self {
        let mut setup = self.clone();
        setup.shared.clear();
        setup.closed_shared.clear();
        setup
    }
}

impl std::fmt::Debug for Setup {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Setup")
            .field("review", &self.review)
            .field("area", &self.area)
            .finish_non_exhaustive()
    }
}

/// What a reader does when the index lacks changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Indexing {
    /// It takes them all in, however long that takes.
    Wait,
    /// It takes in one page, leaves the rest to [`Machine::start_indexing`], and answers from what there is.
    Background,
    /// It answers from what there is, since another process is indexing already.
    AlreadyRunning,
}

/// What only a user's machine can do. Each call is slow and seldom needed, so none is made in advance.
pub trait Machine: Send + Sync {
    /// An entry's history on its space's remote. An undo needs it for a state that no sync has brought here.
    fn remote_history(&self, space: Space, id: EntryId) -> Result<Vec<Version>, WikiError>;

    /// The same for an entry of the shared wiki with this key.
    fn shared_history(&self, _key: &ProjectKey, _id: EntryId) -> Result<Vec<Version>, WikiError> {
        Ok(Vec::new())
    }

    /// Where this subagent's writes go when they name no scope, if its own memory was personal:
    /// [`Destination::Personal`] for this project, [`Destination::Desk`] for all.
    fn subagent_home(&self, _agent: &str) -> Option<Destination> {
        None
    }

    /// The changes of the checkout's branch that a write rests on. `None` if it holds everywhere at once.
    fn evidence_for(
        &self,
        _write: &WriteText<'_>,
        _rests: Rests,
    ) -> Result<Option<Evidence>, NoAnswer> {
        Ok(None)
    }

    /// For each version, whether the checkout has the changes that it rests on.
    fn has_changes(&self, versions: &[&BranchRef]) -> Vec<bool> {
        versions.iter().map(|it| !it.is_pending()).collect()
    }

    /// Whether the checkout has a file at this path from its top.
    fn has_file(&self, _path: &str) -> bool {
        false
    }

    /// Starts to bring the index up to date, and returns at once.
    fn start_indexing(&self) {}
}
