//! Which profile a process acts for.

use mnemo_adapters::Agent;
use mnemo_host::{Checkout, Host};
use mnemo_settings::Settings;

use super::known::KnownProfiles;
use super::name::Profile;
use super::setup::Setup;
use crate::binding::Binding;
use crate::{Config, DataDir, Error};

/// The profile that a process acts for.
#[derive(Debug, Clone)]
pub(crate) struct ActiveProfile {
    pub(super) profile: Profile,
    /// The environment before the checkout's profile replaced its own, if it did.
    pub(super) started_as: Option<Box<Host>>,
    /// The profiles that connected the checkout, its owner first.
    pub(super) of_checkout: Vec<Profile>,
    pub(super) uses_main_desk: bool,
    pub(super) known: KnownProfiles,
    /// Whether `profiles.json` has this profile already.
    pub(super) is_recorded: bool,
    /// `config.json` as written, for every profile.
    pub(super) whole_config: Config,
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
        let setup = Setup {
            host: &host,
            data_dir,
            config: &config,
        };
        let settings = Settings::load(&host, checkout);
        let own = Profile::at(&host, settings.config_dir());
        let (mut known, was_stored) = setup.known_profiles(&own)?;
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
        let profile = known.add(&setup, chosen);
        let uses_main_desk = known.uses_main_desk(&setup, &profile);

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
