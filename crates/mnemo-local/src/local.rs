//! [`Local`]: where this user's things are.

mod opening;

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_adapters::Agent;
use mnemo_connect::Obstacle;
use mnemo_entry::{Area, Author, ProjectKey};
use mnemo_host::fs::resolve;
use mnemo_host::{Checkout, Host};
use mnemo_orchestrator::Ranker;
use mnemo_wiki_folder::Watcher;

use crate::binding::Binding;
use crate::data_dir::named_folder;
use crate::folders::pages_in;
use crate::profile::active::ActiveProfile;
use crate::{Backends, Config, DataDir, Declaration, Error, Record};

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
            let problem = "the personal space is inside the projects' folder, where it could be taken for a project's wiki";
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

    /// With `project_memory_dir` set: the pages still in the default folder, which no chat sees.
    pub fn left_behind(&self) -> Vec<Utf8PathBuf> {
        pages_left_in(self.data.projects(), &self.projects_dir())
    }

    /// The same for the personal space, with `memory_dir` set.
    pub fn left_on_desk(&self) -> Vec<Utf8PathBuf> {
        pages_left_in(self.default_desk_dir(), &self.desk_dir())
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
