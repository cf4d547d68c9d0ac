//! The checkout that connecting and importing act on.

use camino::Utf8PathBuf;
use mnemo_adapters::{Agent, Patch, Programs, Setup, claude};
use mnemo_discovery::Discovery;
use mnemo_host::{Checkout, Host};
use mnemo_settings::{CLAUDE_JSON_LIMIT, JsonFile, Scope, Settings};
use serde_json::Value;

/// The checkout that the steps act on, and what mnemo keeps on this machine.
#[derive(Debug, Clone)]
pub struct Site {
    /// The machine.
    pub host: Host,
    /// The checkout.
    pub checkout: Checkout,
    /// Claude Code's settings, as they were when the site was made.
    pub settings: Settings,
    /// The memory folder and the switch.
    pub discovery: Discovery,
    /// A folder for the records of unfinished archives, and of files that stay personal. It is made when needed.
    pub state_dir: Utf8PathBuf,
    /// Tells this machine's folders from another's at the same path.
    pub machine: String,
    /// Folders that hold wikis. None of them is ever imported or archived.
    pub wiki_dirs: Vec<Utf8PathBuf>,
    /// The folder of the personal space, for reports that say where a note is.
    pub personal_dir: Option<Utf8PathBuf>,
    /// Whether other people read the project's wiki.
    pub shared: bool,
}

impl Site {
    /// Looks at the checkout around the host's working folder.
    pub fn new(host: Host, state_dir: impl Into<Utf8PathBuf>) -> Self {
        let checkout = Checkout::locate(&host);
        let settings = Settings::load(&host, &checkout);
        let discovery = Discovery::new(&host, &checkout, &settings);
        let (machine, wiki_dirs, shared) = Default::default();
        Self {
            host,
            checkout,
            settings,
            discovery,
            state_dir: state_dir.into(),
            machine,
            wiki_dirs,
            personal_dir: None,
            shared,
        }
    }

    pub(crate) fn patches(
        &self,
        agent: Agent,
        programs: &Programs,
        user_hooks: bool,
    ) -> Vec<Patch> {
        agent.patches(&Setup {
            host: &self.host,
            checkout: &self.checkout,
            settings: &self.settings,
            programs,
            user_hooks,
        })
    }

    /// The binaries that mnemo's hooks run, in the settings files that count here.
    pub(crate) fn hook_programs(&self) -> Vec<Utf8PathBuf> {
        let programs = self
            .hooks_by_file()
            .flat_map(|hooks| claude::hook_programs(&self.host, &hooks));
        let mut programs = Vec::from_iter(programs);
        programs.sort();
        programs.dedup();
        programs
    }

    /// Whether mnemo's hooks are registered, but not for all the events and tools that this version answers.
    pub fn has_outdated_hooks(&self) -> bool {
        claude::are_hooks_outdated(&self.host, &Vec::from_iter(self.hooks_by_file()))
    }

    /// Whether the settings of this scope have mnemo's hooks.
    pub fn has_hooks_in(&self, scope: Scope) -> bool {
        let hooks = self.settings.get_in(scope, "hooks");
        hooks.is_some_and(|hooks| !claude::hook_programs(&self.host, &hooks.value).is_empty())
    }

    fn hooks_by_file(&self) -> impl Iterator<Item = Value> {
        self.settings
            .files()
            .iter()
            .filter_map(|file| file.get("hooks"))
    }

    pub(crate) fn claude_json(&self) -> Result<JsonFile, mnemo_settings::Error> {
        JsonFile::load(self.settings.claude_json(), CLAUDE_JSON_LIMIT)
    }

    /// This checkout's entry in `.claude.json`, or null.
    pub(crate) fn project_in(&self, claude_json: &JsonFile) -> Value {
        let key = claude::project_key(&self.host, &self.checkout);
        claude_json.get(&["projects", &key]).unwrap_or_default()
    }

    /// The folders of other repositories that Claude Code has been started in, as far as they pass `test`.
    pub(crate) fn other_checkouts(&self, test: impl Fn(&Utf8PathBuf) -> bool) -> Vec<Utf8PathBuf> {
        let projects = self
            .claude_json()
            .ok()
            .and_then(|file| file.get(&["projects"]))
            .unwrap_or_default();
        let paths = projects
            .as_object()
            .into_iter()
            .flat_map(|projects| projects.keys());
        let is_other = |path: &Utf8PathBuf| {
            path.is_absolute()
                && path.is_dir()
                && mnemo_host::Checkout::locate(&self.host.clone().with_cwd(path)).root()
                    != self.checkout.root()
        };
        paths
            .map(Utf8PathBuf::from)
            .filter(test)
            .filter(is_other)
            .collect()
    }
}
