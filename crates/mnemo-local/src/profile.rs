//! Claude Code's profiles. Each config folder is one, and has a personal space of its own.

mod known;
mod upgrade;

use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_adapters::Agent;
use mnemo_entry::{EntryId, ProjectKey};
use mnemo_host::fs::resolve_existing;
use mnemo_host::{Checkout, Host};
use mnemo_settings::{CONFIG_DIR_VARIABLE, Settings};
use serde::{Deserialize, Serialize};

use self::known::{KnownProfiles, Store};
use crate::binding::Binding;
use crate::folders::pages_in;
use crate::{Config, DataDir, Error, Local};

/// A Claude Code profile, named by its config folder.
///
/// A folder below the home folder is named from `~/`, so that the name holds under another home, as in a container.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Profile(String);

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Profile {
    fn at(host: &Host, folder: &Utf8Path) -> Self {
        let folder = resolve_existing(folder);
        Self(match folder.strip_prefix(resolve_existing(host.home())) {
            Ok(below) => format!("~/{}", Vec::from_iter(below).join("/")),
            Err(_) => folder.to_string(),
        })
    }

    /// The profile of a Claude Code that is started without the variable.
    fn default_on(host: &Host) -> Self {
        Self::at(host, &host.home().join(".claude"))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn folder(&self, host: &Host) -> Utf8PathBuf {
        match self.0.strip_prefix("~/") {
            Some(below) => below
                .split('/')
                .fold(host.home().to_owned(), |path, name| path.join(name)),
            None => self.0.as_str().into(),
        }
    }

    /// Whether both names lead to one folder.
    pub(crate) fn is(&self, other: &Self, host: &Host) -> bool {
        self == other
            || resolve_existing(&self.folder(host)) == resolve_existing(&other.folder(host))
    }

    fn is_default(&self, host: &Host) -> bool {
        self.is(&Self::default_on(host), host)
    }

    /// `host` with the environment that this profile's Claude Code has.
    fn enter(&self, host: Host) -> Host {
        if self.is_default(&host) {
            host.without_var(CONFIG_DIR_VARIABLE)
        } else {
            let folder = self.folder(&host);
            host.with_var(CONFIG_DIR_VARIABLE, folder)
        }
    }

    /// A name for its files, such as `claude-work-3fa85f64`.
    fn file_name(&self) -> String {
        let name = self.0.rsplit(['/', '\\']).next().unwrap_or_default();
        let letters = name
            .chars()
            .filter(|it| it.is_ascii_alphanumeric() || *it == '-');
        let hash = EntryId::derived(&[self.0.as_bytes()]);
        format!("{}-{hash:.8}", String::from_iter(letters.take(32)))
    }

    /// Its desk, for when it does not use the main one.
    fn own_desk(&self, data_dir: &DataDir) -> Utf8PathBuf {
        data_dir.other_desks().join(self.file_name())
    }
}

/// The profile that a process acts for.
#[derive(Debug, Clone)]
pub(crate) struct ActiveProfile {
    profile: Profile,
    /// The environment before the checkout's profile replaced its own, if it did.
    started_as: Option<Box<Host>>,
    /// The profiles that connected the checkout, its owner first.
    of_checkout: Vec<Profile>,
    uses_main_desk: bool,
    known: KnownProfiles,
    /// Whether `profiles.json` has this profile already.
    is_recorded: bool,
    /// `config.json` as written, for every profile.
    whole_config: Config,
}

impl ActiveProfile {
    /// Chooses the profile, and gives the host and the config as they are for it. It writes nothing.
    pub(crate) fn choose(
        host: Host,
        checkout: &Checkout,
        binding: Option<&Binding>,
        data_dir: &DataDir,
        config: Config,
    ) -> Result<(Self, Host, Config), Error> {
        let store = Store {
            host: &host,
            data_dir,
            config: &config,
        };
        let settings = Settings::load(&host, checkout);
        let own = Profile::at(&host, settings.config_dir());
        let (mut known, was_stored) = store.load(&own)?;
        let of_checkout =
            binding.map_or_else(Vec::new, |it| known.of_checkout(&host, checkout, it));

        let is_own = |profile: &Profile| profile.is(&own, &host);
        let keeps_own = match host.agent() {
            // A Claude Code chat never gets the notes of another profile, whoever connected the checkout.
            Some(agent) => agent == Agent::CLAUDE.name(),
            None => settings.config_dir_is_set() || of_checkout.iter().any(is_own),
        };
        let owner = of_checkout.first().filter(|it| !keeps_own && !is_own(it));
        let chosen = owner.unwrap_or(&own);
        let is_recorded = was_stored && known.find(&host, chosen).is_some();
        let profile = known.add(&store, chosen);
        let uses_main_desk = known.uses_main_desk(&store, &profile);

        let own_config = config.for_profile(&host, &profile, uses_main_desk);
        let started_as = owner.map(|_| Box::new(host.clone()));
        let host = if owner.is_some() {
            profile.enter(host)
        } else {
            host
        };
        let active = Self {
            profile,
            started_as,
            of_checkout,
            uses_main_desk,
            known,
            is_recorded,
            whole_config: config,
        };
        Ok((active, host, own_config))
    }
}

/// Personal notes that no chat gets until the user says which profile they belong to.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnassignedNotes {
    /// Where they are.
    pub folder: Utf8PathBuf,
    /// Why no chat gets them.
    pub problem: String,
    /// What to do.
    pub fix: String,
}

impl fmt::Display for UnassignedNotes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}; {}", self.folder, self.problem, self.fix)
    }
}

impl Local {
    /// The Claude Code profile whose personal space this is.
    pub fn profile(&self) -> &Profile {
        &self.active.profile
    }

    /// Why that one.
    pub(crate) fn profile_why(&self) -> String {
        let (own, active) = (self.profile(), &self.active);
        match active.of_checkout.first() {
            Some(owner) if owner == own => report_line!("it connected this checkout"),
            Some(owner) => report_line!(
                "this checkout belongs to {owner}, whose personal space the other agents use here"
            ),
            None => report_line!("each Claude Code config folder has its own personal space"),
        }
    }

    /// For connecting. A terminal without `CLAUDE_CONFIG_DIR` acts for the checkout's profile, and so could never
    /// connect the default one too. This acts for the default one, if that has had chats or memory here.
    pub fn for_connecting(self) -> Result<Self, Error> {
        let Some(host) = self.active.started_as.as_deref() else {
            return Ok(self);
        };
        let projects = Settings::load(host, &self.checkout)
            .config_dir()
            .join("projects");
        let chats = projects.join(mnemo_discovery::project_dir_name(self.checkout.root()));
        if host.agent().is_some() || !chats.is_dir() {
            return Ok(self);
        }
        let whole_config = self.active.whole_config.clone();
        let (mut active, host, config) = ActiveProfile::choose(
            host.clone(),
            &self.checkout,
            None,
            self.data(),
            whole_config,
        )?;
        active.of_checkout.clone_from(&self.active.of_checkout);
        Ok(self.with_profile(active, host, config))
    }

    /// What the binding lists once this profile has connected the checkout.
    pub(crate) fn bound_profiles(&self) -> Vec<Profile> {
        let mut profiles = match &self.binding {
            Some(binding) if !binding.profiles.is_empty() => binding.profiles.clone(),
            Some(_) => self.active.of_checkout.clone(),
            None => Vec::new(),
        };
        if !profiles.iter().any(|it| it.is(self.profile(), &self.host)) {
            profiles.push(self.profile().clone());
        }
        profiles
    }

    /// The other profiles that connected this checkout.
    pub(crate) fn other_profiles(&self) -> impl Iterator<Item = &Profile> {
        let all = self.active.of_checkout.iter();
        all.filter(|it| *it != self.profile())
    }

    /// Records whose the main desk is. Everything that writes calls this first.
    #[doc(hidden)]
    pub fn record_profile(&self) -> Result<(), Error> {
        self.data.prepare(&self.host)?;
        if self.active.is_recorded {
            return Ok(());
        }
        let (host, data_dir, config) = (&self.host, self.data(), &self.active.whole_config);
        Store {
            host,
            data_dir,
            config,
        }
        .record(self.profile(), self.active.uses_main_desk)
    }

    /// The host for a process that must act for this profile, whatever the checkout says.
    pub(crate) fn host_naming_profile(&self) -> Host {
        if self.other_profiles().next().is_none() {
            return self.host.clone();
        }
        let folder = self.profile().folder(&self.host);
        self.host.clone().with_var(CONFIG_DIR_VARIABLE, folder)
    }

    /// The name of a project's files, or the desk's, that hold something of this profile's personal space.
    #[doc(hidden)]
    pub fn cache_name(&self, project: Option<&ProjectKey>) -> String {
        let name = project.map_or("_desk", ProjectKey::as_str);
        if self.active.uses_main_desk
            && self.config.memory_dir == self.active.whole_config.memory_dir
        {
            name.to_owned()
        } else {
            format!("{name}@{}", self.profile().file_name())
        }
    }

    /// Where the desk is unless `memory_dir` is set.
    pub(crate) fn default_desk_dir(&self) -> Utf8PathBuf {
        if self.active.uses_main_desk {
            self.data.main_desk()
        } else {
            self.profile().own_desk(self.data())
        }
    }

    /// The folders that hold any profile's desk.
    pub(crate) fn all_desk_dirs(&self) -> Vec<Utf8PathBuf> {
        let defaults = [self.data.main_desk(), self.data.other_desks()];
        let named = self.active.whole_config.memory_dirs().cloned();
        defaults.into_iter().chain(named).collect()
    }

    /// Where `personal_wiki` goes in `config.json`. The file may travel to machines where the main desk is
    /// another profile's, so only the default profile adds the key at the top.
    pub(crate) fn personal_wiki_key(&self) -> Vec<&str> {
        let config = &self.active.whole_config;
        let section = config.section(&self.host, self.profile());
        let is_at_top = self.active.uses_main_desk
            && section.is_none_or(|(_, own)| own.main_desk)
            && (section.is_some()
                || config.personal_wiki.is_some()
                || self.profile().is_default(&self.host));
        if is_at_top {
            return vec!["personal_wiki"];
        }
        let name = section.map_or(self.profile(), |(name, _)| name);
        vec!["profiles", name.as_str(), "personal_wiki"]
    }

    /// The personal notes that wait for the user to say whose they are.
    pub fn unassigned_notes(&self) -> Vec<UnassignedNotes> {
        let all = [
            self.mixed_desk(),
            self.unused_main_desk(),
            self.left_by_joining(),
            self.desk_of_gone_profile(),
        ];
        all.into_iter().flatten().collect()
    }

    fn advice_to_take(&self) -> String {
        report_line!(
            "move the pages that are this profile's to {}, or see \"Profiles\" in docs/reference/storage.md",
            self.desk_dir()
        )
    }

    /// Those of them on a desk that several profiles filled before each had its own.
    pub fn mixed_desk(&self) -> Option<UnassignedNotes> {
        let (known, config) = (&self.active.known, &self.active.whole_config);
        if !known.is_mixed() || config.profiles.values().any(|it| it.main_desk) {
            return None;
        }
        let left = known.unassigned().filter(|page| page.exists()).count();
        let mut problem = report_line!(
            "several profiles shared this desk, and each has a copy of the notes that came from it"
        );
        if left > 0 {
            problem += &report_line!("; no chat gets the others ({left})");
        }
        if config.personal_wiki.is_some() {
            problem += &report_line!("; personal_wiki at the top of config.json is not synced");
        }
        (left > 0 || config.personal_wiki.is_some()).then(|| UnassignedNotes {
            folder: config.main_desk_dir(self.data()),
            problem,
            fix: self.advice_to_take(),
        })
    }

    /// The keys at the top of `config.json` wait for a default profile that has never run mnemo.
    fn unused_main_desk(&self) -> Option<UnassignedNotes> {
        let (known, config) = (&self.active.known, &self.active.whole_config);
        let is_set = config.memory_dir.is_some() || config.personal_wiki.is_some();
        let is_used = known.has_main() || config.profiles.values().any(|it| it.main_desk);
        let has_section = config.section(&self.host, self.profile()).is_some();
        (is_set && !is_used && !has_section && !known.is_mixed()).then(|| UnassignedNotes {
            folder: config.main_desk_dir(self.data()),
            problem: report_line!(
                "memory_dir and personal_wiki at the top of config.json are for the default profile"
            ),
            fix: report_line!(
                "to use them here, set main_desk to true for \"{}\" under profiles in {}",
                self.profile(),
                self.config_path()
            ),
        })
    }

    fn left_by_joining(&self) -> Option<UnassignedNotes> {
        let (folder, desk) = (self.profile().own_desk(self.data()), self.desk_dir());
        let is_left = |page: &Utf8PathBuf| {
            let name = page.strip_prefix(&folder).unwrap_or(page);
            std::fs::read(page).ok() != std::fs::read(desk.join(name)).ok()
        };
        (self.active.uses_main_desk && pages_in(&folder).iter().any(is_left)).then(|| {
            UnassignedNotes {
                folder: folder.clone(),
                problem: report_line!(
                    "this profile uses the main desk, so no chat gets its earlier notes"
                ),
                fix: self.advice_to_take(),
            }
        })
    }

    /// A config folder that was renamed is a new profile, with an empty desk.
    fn desk_of_gone_profile(&self) -> Option<UnassignedNotes> {
        let (host, data_dir, config) = (&self.host, self.data(), &self.active.whole_config);
        let (store, known) = (
            Store {
                host,
                data_dir,
                config,
            },
            &self.active.known,
        );
        let mut gone = known
            .all()
            .filter(|it| *it != self.profile() && !it.folder(host).exists());
        gone.find_map(|profile| {
            let folder = if known.uses_main_desk(&store, profile) {
                config.main_desk_dir(data_dir)
            } else {
                profile.own_desk(data_dir)
            };
            let is_unseen = folder != self.desk_dir() && !pages_in(&folder).is_empty();
            (is_unseen && !profile.is_default(host)).then(|| UnassignedNotes {
                folder,
                problem: report_line!(
                    "these are the personal notes of {profile}, which has moved or gone"
                ),
                fix: self.advice_to_take(),
            })
        })
    }
}
