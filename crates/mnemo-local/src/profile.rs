//! Claude Code's profiles. Each config folder is one, and has a personal space of its own.

pub(crate) mod active;
mod known;
mod name;
mod setup;
mod unassigned;
mod upgrade;

use camino::Utf8PathBuf;
use mnemo_entry::ProjectKey;
use mnemo_host::Host;
use mnemo_settings::{CONFIG_DIR_VARIABLE, Settings};

use self::active::ActiveProfile;
pub use self::name::Profile;
use self::setup::Setup;
pub use self::unassigned::UnassignedNotes;
use crate::binding::Binding;
use crate::{Error, Local};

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

    /// Takes on the checkout's `binding`, unless only other profiles have connected it.
    pub(crate) fn bound_if_own(mut self, binding: Option<Binding>) -> Self {
        let known = &self.active.known;
        let profiles = binding
            .iter()
            .flat_map(|it| known.of_checkout(&self.host, &self.checkout, it));
        let profiles = Vec::from_iter(profiles);
        let is_own = profiles.iter().any(|it| it.is(self.profile(), &self.host));
        self.binding =
            binding.filter(|it| is_own || (it.profiles.is_empty() && profiles.is_empty()));
        self.active.of_checkout = profiles;
        self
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
    pub fn record_profile(&self) -> Result<(), Error> {
        self.data.prepare(&self.host)?;
        if self.active.is_recorded {
            return Ok(());
        }
        let (host, data_dir, config) = (&self.host, self.data(), &self.active.whole_config);
        Setup {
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
}
