//! [`Local`]: where this user's things are, and the wikis opened from there.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_adapters::Agent;
use mnemo_code::{Rests, WriteText};
use mnemo_connect::Obstacle;
use mnemo_entry::{Area, Author, BranchRef, EntryId, Evidence, ProjectKey, Space};
use mnemo_host::fs::resolve;
use mnemo_host::git::NoAnswer;
use mnemo_host::{Checkout, Host};
use mnemo_index::{Index, IndexError};
use mnemo_orchestrator::{Destination, Indexing, Machine, Memory, Ranker, Setup, SharedWiki};
use mnemo_wiki::{Version, WikiClient, WikiError};
use mnemo_wiki_folder::Watcher;
use mnemo_wiki_folder::{FolderWiki, Listing};

use crate::binding::Binding;
use crate::data_dir::named_folder;
use crate::folders::pages_in;
use crate::profile::active::ActiveProfile;
use crate::{Backends, Config, DataDir, Declaration, Error, Record, WikiId, subagents};

/// How the wikis are opened.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// For a command: it waits for other processes, and takes in hand edits.
    Write,
    /// For a hook: the same, but it gives up on a lock, or on git, after this long.
    TimeLimited(Duration),
    /// For a dry run: no byte changes on disk. Search is not available.
    Untouched,
}

/// This user's mnemo, seen from one folder.
#[derive(Debug, Clone)]
pub struct Local {
    pub(crate) host: Host,
    pub(crate) checkout: Checkout,
    pub(crate) data: DataDir,
    config_path: Utf8PathBuf,
    pub(crate) config: Config,
    pub(crate) binding: Option<Binding>,
    pub(crate) active: ActiveProfile,
    pub(crate) backends: Backends,
    /// Where copies of remotes go instead of the data folder.
    pub(crate) cache_dir: Option<Utf8PathBuf>,
    /// For a visit to another repository, the folder where the chat or the command started.
    pub(crate) came_from: Option<Utf8PathBuf>,
    /// A chat goes on in spite of a broken `config.json` or `.mnemo.json`.
    is_for_chat: bool,
    /// What is wrong with the `config.json` that it passed over.
    pub(crate) config_fault: Option<Obstacle>,
    ranker: SharedRanker,
    watcher: Option<Watcher>,
    user: Arc<OnceLock<Author>>,
}

#[derive(Clone, Default)]
struct SharedRanker(Option<Arc<AssertUnwindSafe<Arc<dyn Ranker>>>>);

impl std::fmt::Debug for SharedRanker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.is_some().fmt(f)
    }
}

impl Local {
    /// Reads the config and the checkout's binding. It writes nothing.
    pub fn open(host: Host) -> Result<Self, Error> {
        Self::open_for(host, false)
    }

    fn open_for(host: Host, is_for_chat: bool) -> Result<Self, Error> {
        let data = DataDir::locate(&host);
        let config_path = data.config_file(&host);
        let checkout = Checkout::locate(&host);
        let binding = Binding::load(&host, &data.binding(&checkout))?;
        let (config, config_fault) = match Config::load(&host, &config_path) {
            Err(error) if is_for_chat && binding.is_some() => {
                let _ = data.prepare(&host);
                let earlier = Config::load(&host, last_config(&data).path());
                (earlier.unwrap_or_default(), Some(error.obstacle(&host)))
            }
            config => (config?, None),
        };
        let (active, host, config) =
            ActiveProfile::choose(host, &checkout, binding.as_ref(), &data, config)?;
        let local = Self {
            host,
            checkout,
            data,
            config_path,
            config,
            binding,
            active,
            backends: Backends::default(),
            cache_dir: None,
            came_from: None,
            is_for_chat,
            config_fault,
            ranker: SharedRanker::default(),
            watcher: None,
            user: Arc::default(),
        };
        if local.desk_dir().starts_with(local.projects_dir())
            && local.projects_dir() != local.data.root()
        {
            let problem = "the desk is inside the projects' folder, where it could be taken for a project's wiki";
            return Err(Error::file(
                &local.config_path,
                problem,
                "give memory_dir and project_memory_dir separate folders",
            ));
        }
        Ok(local)
    }

    /// Like [`open`](Self::open), from the folder that the chat was started in. An agent's `cd` does not change its memory.
    ///
    /// In a connected checkout with a broken `config.json` it goes by the last one that worked, and [`obstacles`](Self::obstacles) says so.
    pub fn for_chat(host: Host) -> Result<Self, Error> {
        let host = mnemo_adapters::without_blank_variables(host);
        // Another agent may have inherited the variable from a Claude Code in some other checkout.
        let is_inherited = Agent::of(&host).is_some_and(|agent| agent != Agent::CLAUDE)
            && host.var("CLAUDECODE").is_some();
        let folder = named_folder(&host, "CLAUDE_PROJECT_DIR")
            .filter(|_| !is_inherited)
            .unwrap_or_else(|| host.cwd().to_owned());
        Self::open_for(host.with_cwd(folder), true)
    }

    pub(crate) fn with_profile(self, active: ActiveProfile, host: Host, config: Config) -> Self {
        Self {
            active,
            host,
            config,
            ..self
        }
    }

    /// The same user in a checkout that they have not connected.
    pub(crate) fn moved_to(&self, host: Host, checkout: Checkout) -> Self {
        Self {
            host,
            checkout,
            binding: None,
            came_from: Some(self.checkout.launch_dir().to_owned()),
            // Git may know the user by another name there.
            user: Arc::default(),
            ..self.clone()
        }
    }

    /// Keeps a copy of a `config.json` that works, for the chats that meet a broken one.
    pub fn remember_config(&self) {
        let read = |path: &Utf8Path| std::fs::read(path).unwrap_or_default();
        let (now, copy) = (read(&self.config_path), last_config(&self.data));
        if self.config_fault.is_none() && now != read(copy.path()) {
            let _ = copy.path().parent().map(mnemo_host::fs::create_private_dir);
            let _ = mnemo_host::fs::write_private(copy.path(), now);
        }
    }

    /// Sets the back ends through which remotes are joined and synced. Without any, none is reached.
    #[must_use]
    pub fn with_backends(self, backends: Backends) -> Self {
        Self { backends, ..self }
    }

    /// The back ends.
    pub fn backends(&self) -> &Backends {
        &self.backends
    }

    /// Gives the searches of every memory that is opened from here a second ranking.
    #[must_use]
    pub fn with_ranker(self, ranker: Arc<dyn Ranker>) -> Self {
        Self {
            ranker: SharedRanker(Some(Arc::new(AssertUnwindSafe(ranker)))),
            ..self
        }
    }

    /// For a process that lives long: its wikis learn of hand edits from `watcher`, and do not scan for them.
    pub fn with_watcher(self, watcher: Watcher) -> Self {
        Self {
            watcher: Some(watcher),
            ..self
        }
    }

    /// The machine.
    pub fn host(&self) -> &Host {
        &self.host
    }

    /// The checkout.
    pub fn checkout(&self) -> &Checkout {
        &self.checkout
    }

    /// The user's config, as it holds for the [profile](Self::profile).
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Where `config.json` is, or would be.
    pub fn config_path(&self) -> &Utf8Path {
        &self.config_path
    }

    /// mnemo's data folder.
    pub fn data(&self) -> &DataDir {
        &self.data
    }

    /// The personal space's folder.
    pub fn desk_dir(&self) -> Utf8PathBuf {
        self.config
            .memory_dir
            .clone()
            .unwrap_or_else(|| self.default_desk_dir())
    }

    /// The folder that holds one folder for each project.
    pub fn projects_dir(&self) -> Utf8PathBuf {
        self.config
            .project_memory_dir
            .clone()
            .unwrap_or_else(|| self.data.projects())
    }

    /// The project that `connect` bound this checkout to.
    pub fn connected(&self) -> Option<&ProjectKey> {
        self.binding.as_ref().map(|binding| &binding.project)
    }

    /// The checkout's `.mnemo.json`.
    pub fn declaration(&self) -> Result<Option<Declaration>, Error> {
        Declaration::load(&self.checkout)
    }

    /// The project that the checkout is connected to, else the one that it declares.
    pub fn project(&self) -> Result<Option<ProjectKey>, Error> {
        match self.connected() {
            Some(project) => Ok(Some(project.clone())),
            None => Ok(self.declaration()?.map(|declared| declared.project)),
        }
    }

    /// The live area: `MNEMO_AREA`, else the declared area whose folder holds the working folder.
    pub fn area(&self) -> Result<Option<Area>, Error> {
        self.area_from(self.declaration())
    }

    fn area_from(
        &self,
        declared: Result<Option<Declaration>, Error>,
    ) -> Result<Option<Area>, Error> {
        const NAME: &str = "MNEMO_AREA";
        if let Some(name) = self.host.var(NAME).filter(|name| !name.trim().is_empty()) {
            return name
                .parse()
                .map(Some)
                .map_err(|error: mnemo_entry::ParseError| Error::Variable {
                    name: NAME,
                    problem: error.to_string(),
                });
        }
        let folder = self
            .checkout
            .launch_dir()
            .strip_prefix(self.checkout.worktree_top())
            .unwrap_or("".into());
        Ok(declared?.and_then(|declared| declared.area_of(folder).cloned()))
    }

    /// The user as git knows them, else by their login name.
    pub fn user(&self) -> Author {
        self.find_user(Access::Write)()
    }

    /// Like [`user`](Self::user), but as recorded when the checkout was connected, which saves running git.
    pub fn known_user(&self) -> Author {
        self.find_user(Access::TimeLimited(Duration::ZERO))()
    }

    /// Opens a wiki's folder.
    pub fn wiki(&self, id: WikiId<'_>, access: Access) -> FolderWiki {
        let root = match id {
            WikiId::Project(key) => self.projects_dir().join(key.as_str()),
            WikiId::Desk => self.desk_dir(),
        };
        let users_own = id == WikiId::Desk && self.config.memory_dir.is_some();
        let wiki = FolderWiki::new(root, id.project().cloned())
            .with_clock(self.host.clock().clone())
            .with_user(self.find_user(access))
            .with_watcher(self.watcher.clone())
            .with_listing(if users_own {
                Listing::AppendOnly
            } else {
                Listing::KeptTrue
            });
        match access {
            Access::Write => wiki,
            Access::TimeLimited(wait) => wiki.with_wait(wait),
            Access::Untouched => wiki.read_only(),
        }
    }

    /// The memory of `project`, or the desk alone without one.
    pub fn memory(&self, project: Option<&ProjectKey>, access: Access) -> Result<Memory, Error> {
        Ok(Memory::new(self.setup(project, access)?)?)
    }

    /// What [`memory`](Self::memory) is built from, for a caller who changes it first.
    pub fn setup(&self, project: Option<&ProjectKey>, access: Access) -> Result<Setup, Error> {
        if access == Access::Write {
            self.remember_config();
        }
        let mut setup = self.setup_with(project, access, |_| None)?;
        if let Access::TimeLimited(_) = access {
            setup.indexing = if self.background().is_indexing(project) {
                Indexing::AlreadyRunning
            } else {
                Indexing::Background
            };
        }
        Ok(setup)
    }

    /// Like [`memory`](Self::memory), with whatever wiki `instead` gives for a space.
    pub(crate) fn memory_of(
        &self,
        project: Option<&ProjectKey>,
        access: Access,
        instead: impl Fn(Option<&ProjectKey>) -> Option<Arc<dyn WikiClient>>,
    ) -> Result<Memory, Error> {
        Ok(Memory::new(self.setup_with(project, access, instead)?)?)
    }

    fn setup_with(
        &self,
        project: Option<&ProjectKey>,
        access: Access,
        instead: impl Fn(Option<&ProjectKey>) -> Option<Arc<dyn WikiClient>>,
    ) -> Result<Setup, Error> {
        if access != Access::Untouched {
            self.record_profile()?;
        }
        let wiki = |space| {
            instead(space).unwrap_or_else(|| Arc::new(self.wiki(WikiId::of(space), access)))
        };
        let index = self
            .index(project, access)
            .map_err(mnemo_orchestrator::Error::from)?;
        let (account, user) = (
            project.and_then(|project| self.remotes().account(project)),
            self.find_user(access),
        );
        let mut setup = Setup::new(wiki(None), Arc::new(index), || account.unwrap_or_else(user));
        if let Some(key) = project {
            (setup.review, setup.area) = self.review_and_area(key, access)?;
            setup.project = Some(wiki(project));
            self.add_shared(&mut setup, key, access);
        }
        setup.machine = Some(Arc::new(ThisMachine {
            local: self.clone(),
            project: project.cloned(),
            access,
        }));
        setup.clock = self.host.clock().clone();
        setup.ranker = self.ranker.0.as_ref().map(|ranker| ranker.0.clone());
        setup.wording = self.host.wording().clone();
        setup.agent = self.host.agent().map(str::to_owned);
        setup.desk_first = self.config.memory_dir.is_some();
        Ok(setup)
    }

    fn add_shared(&self, setup: &mut Setup, project: &ProjectKey, access: Access) {
        for (key, url) in self.accepted_shared(Some(project)) {
            let Some(recorded) = self.joined_shared(key, url).filter(|it| !it.is_refused) else {
                setup.closed_shared.push(key.clone());
                continue;
            };
            let (wiki, user) = (
                self.wiki(WikiId::Project(key), access),
                self.find_user(access),
            );
            let mut shared =
                SharedWiki::new(Arc::new(wiki), || recorded.account.unwrap_or_else(user));
            if access == Access::Write {
                shared.review = self.reviews().level_from(key, None);
            }
            setup.shared.push(shared);
        }
    }

    /// What `.mnemo.json` means for a memory, from one reading of it.
    fn review_and_area(
        &self,
        project: &ProjectKey,
        access: Access,
    ) -> Result<(mnemo_wiki::Review, Option<Area>), Error> {
        let declared = self.declaration();
        let file = declared.as_ref().ok().and_then(Option::as_ref);
        if access == Access::Write {
            self.reviews().remember(project, file)?;
        }
        let review = self.reviews().level_from(project, file);
        match self.area_from(declared) {
            Err(_) if self.is_for_chat => Ok((review, None)),
            area => Ok((review, area?)),
        }
    }

    /// With `project_memory_dir` set: the pages still in the default folder, which no chat sees.
    pub fn left_behind(&self) -> Vec<Utf8PathBuf> {
        pages_left_in(self.data.projects(), &self.projects_dir())
    }

    /// The same for the personal space, with `memory_dir` set.
    pub fn left_on_desk(&self) -> Vec<Utf8PathBuf> {
        pages_left_in(self.default_desk_dir(), &self.desk_dir())
    }

    /// Each project has its own index, with a copy of the desk, so that one query ranks both.
    fn index(&self, project: Option<&ProjectKey>, access: Access) -> Result<Index, IndexError> {
        let wait = match access {
            Access::Write => Duration::from_secs(60),
            Access::TimeLimited(wait) => wait,
            Access::Untouched => return Index::without_search(),
        };
        let path = self.data.index(&self.cache_name(project));
        match Index::open(&path, wait) {
            Err(error) if !matches!(error, IndexError::Busy) => {
                tracing::debug!("keeping the index in memory: {error}");
                Index::in_memory()
            }
            opened => opened,
        }
    }

    fn find_user(&self, access: Access) -> impl FnOnce() -> Author + Send + 'static {
        let (host, cache) = (self.host.clone(), self.user.clone());
        let bound = self
            .binding
            .as_ref()
            .filter(|_| matches!(access, Access::TimeLimited(_)))
            .map(|binding| binding.user_on(&self.host).clone());
        move || {
            let ask = || {
                let identity = mnemo_host::git::identity(&host);
                let email = identity.email.unwrap_or_default();
                let login = host.user().login().unwrap_or("unknown");
                Author::new(
                    identity
                        .name
                        .as_deref()
                        .unwrap_or(if email.is_empty() { login } else { "" }),
                    &email,
                )
            };
            bound.unwrap_or_else(|| cache.get_or_init(ask).clone())
        }
    }
}

/// The copy of the last `config.json` that worked.
fn last_config(data: &DataDir) -> Record {
    data.store().machine().record("config.json")
}

fn pages_left_in(default: Utf8PathBuf, chosen: &Utf8Path) -> Vec<Utf8PathBuf> {
    if default == chosen || resolve(&default).ok() == resolve(chosen).ok() {
        return Vec::new();
    }
    pages_in(&default)
}

/// What a memory asks of the machine that it runs on.
struct ThisMachine {
    local: Local,
    project: Option<ProjectKey>,
    access: Access,
}

impl Machine for ThisMachine {
    fn remote_history(&self, space: Space, id: EntryId) -> Result<Vec<Version>, WikiError> {
        let project = self.project.as_ref().filter(|_| space == Space::Project);
        self.local.remotes().history(WikiId::of(project), id)
    }

    fn shared_history(&self, key: &ProjectKey, id: EntryId) -> Result<Vec<Version>, WikiError> {
        self.local.remotes().history(WikiId::Project(key), id)
    }

    fn subagent_home(&self, agent: &str) -> Option<Destination> {
        subagents::home_of(&self.local.host, agent)
    }

    fn evidence_for(
        &self,
        write: &WriteText<'_>,
        rests: Rests,
    ) -> Result<Option<Evidence>, NoAnswer> {
        let git = self.local.branches(self.project.as_ref(), self.access);
        git.map_or(Ok(None), |git| git.evidence_for(write, rests))
    }

    fn has_changes(&self, versions: &[&BranchRef]) -> Vec<bool> {
        self.local
            .has_changes(self.project.as_ref(), versions, self.access)
    }

    fn start_indexing(&self) {
        self.local
            .background()
            .start_indexing(self.project.as_ref());
    }
}
