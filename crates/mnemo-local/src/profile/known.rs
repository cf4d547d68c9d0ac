//! `profiles.json`: the profiles that have used this data folder, and which of them has the main desk.

use std::collections::BTreeSet;
use std::time::Duration;

use camino::Utf8PathBuf;
use mnemo_host::fs::{FileLock, create_private_dir};
use mnemo_host::{Checkout, Host};
use serde::{Deserialize, Serialize};

use super::name::Profile;
use super::setup::Setup;
use super::upgrade::{OldDesk, Traces, profiles_nearby};
use crate::binding::Binding;
use crate::{Error, json};

const WAIT: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct KnownProfiles {
    profiles: Vec<Known>,
    /// The owner of the main desk. One that several profiles filled has none.
    main: Option<Profile>,
    /// Whether the main desk is from a release that gave every profile the same one.
    has_old_desk: bool,
    /// The pages of such a desk that could be any profile's.
    unassigned: Vec<Utf8PathBuf>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Known {
    profile: Profile,
    #[serde(default)]
    used_old_desk: bool,
    /// The checkouts that it connected before bindings named profiles.
    #[serde(default)]
    checkouts: BTreeSet<Utf8PathBuf>,
}

impl Setup<'_> {
    fn path(&self) -> Utf8PathBuf {
        self.data_dir.profiles()
    }

    /// The record, and whether it was stored. Without one, it looks for the users of an old desk around `near`.
    pub(super) fn known_profiles(&self, near: &Profile) -> Result<(KnownProfiles, bool), Error> {
        let fix = "remove it; mnemo then works out again which profile the main personal space belongs to";
        if let Some(known) = json::read_own(&self.path(), fix)? {
            return Ok((known, true));
        }
        let mut known = KnownProfiles {
            has_old_desk: OldDesk::exists(self),
            ..KnownProfiles::default()
        };
        if known.has_old_desk {
            let desk = OldDesk::read(self);
            for profile in profiles_nearby(self, near) {
                let traces = Traces::of(self, &profile);
                if traces.has_imported(&desk) || !traces.checkouts.is_empty() {
                    known.add_old_user(profile, traces);
                }
            }
            known.assign_old_desk(self, &desk);
        }
        Ok((known, false))
    }

    /// Adds `profile` to the stored record. The caller has gone by `uses_main_desk`, so that must still hold.
    pub(super) fn record(&self, profile: &Profile, uses_main_desk: bool) -> Result<(), Error> {
        let path = self.path();
        let lock = create_private_dir(self.data_dir.root())
            .and_then(|()| FileLock::exclusive(path.with_extension("lock"), WAIT))
            .map_err(Error::io(&path));
        let (mut known, _) = self.known_profiles(profile)?;
        known.add(self, profile);
        let stored = lock.and_then(|_lock| {
            if known.is_mixed() {
                OldDesk::read(self).hand_out(self, &known.old_users(self))?;
            }
            json::write(&path, &known)
        });
        // A full or read-only disk must not stop a reader whose next run would decide the same.
        let is_repeatable =
            !known.is_mixed() && (known.has_old_desk || profile.is_default(self.host));
        match stored {
            Err(error) if is_repeatable => tracing::debug!("the profile is not recorded: {error}"),
            stored => stored?,
        }
        if known.uses_main_desk(self, profile) == uses_main_desk {
            return Ok(());
        }
        Err(Error::file(
            path,
            "another profile was added at the same moment",
            "run the command again",
        ))
    }
}

impl KnownProfiles {
    pub(super) fn all(&self) -> impl Iterator<Item = &Profile> {
        self.profiles.iter().map(|known| &known.profile)
    }

    /// The name under which the profile is recorded.
    pub(super) fn find(&self, host: &Host, profile: &Profile) -> Option<&Profile> {
        let same_name = self.all().find(|known| *known == profile);
        same_name.or_else(|| self.all().find(|known| known.is(profile, host)))
    }

    pub(super) fn unassigned(&self) -> impl Iterator<Item = &Utf8PathBuf> {
        self.unassigned.iter()
    }

    pub(super) fn has_main(&self) -> bool {
        self.main.is_some()
    }

    /// Whether several profiles filled the main desk.
    pub(super) fn is_mixed(&self) -> bool {
        self.profiles.iter().filter(|it| it.used_old_desk).count() > 1
    }

    pub(super) fn uses_main_desk(&self, setup: &Setup<'_>, profile: &Profile) -> bool {
        let section = setup.config.section(setup.host, profile);
        self.main.as_ref() == Some(profile) || section.is_some_and(|(_, own)| own.main_desk)
    }

    /// The profiles that connected a checkout, its owner first.
    pub(super) fn of_checkout(
        &self,
        host: &Host,
        checkout: &Checkout,
        binding: &Binding,
    ) -> Vec<Profile> {
        if !binding.profiles.is_empty() {
            // A container that shares the checkout may have profiles that this machine lacks.
            let here = |profile: &Profile| {
                let exists = || profile.folder(host).exists().then_some(profile);
                self.find(host, profile).or_else(exists).cloned()
            };
            return binding.profiles.iter().filter_map(here).collect();
        }
        let connected = self
            .profiles
            .iter()
            .filter(|it| it.checkouts.contains(checkout.root()));
        let mut profiles = Vec::from_iter(connected.map(|it| it.profile.clone()));
        if profiles.is_empty() {
            profiles.extend(self.main.clone().filter(|_| self.has_old_desk));
        }
        profiles
    }

    /// Adds a profile unless it is known, and gives its recorded name.
    pub(super) fn add(&mut self, setup: &Setup<'_>, profile: &Profile) -> Profile {
        if let Some(known) = self.find(setup.host, profile) {
            return known.clone();
        }
        let may_own = if self.has_old_desk {
            let (desk, traces) = (OldDesk::read(setup), Traces::of(setup, profile));
            if self.has_used(setup, &desk, &traces) {
                self.add_late_user(setup, &desk, profile, traces);
                return profile.clone();
            }
            // Imported notes came from some profile, and not from this one.
            !self.is_mixed() && (profile.is_default(setup.host) || !desk.has_imports())
        } else {
            profile.is_default(setup.host) || !is_for_default_profile(setup, profile)
        };
        if may_own && self.main.is_none() && !profile.own_desk(setup.data_dir).exists() {
            self.main = Some(profile.clone());
        }
        self.profiles.push(Known {
            profile: profile.clone(),
            used_old_desk: false,
            checkouts: BTreeSet::new(),
        });
        profile.clone()
    }

    /// A new profile that was copied from another names the same checkouts, and has not used the desk for that.
    fn has_used(&self, setup: &Setup<'_>, desk: &OldDesk, traces: &Traces) -> bool {
        let others = self
            .all()
            .flat_map(|other| Traces::of(setup, other).checkouts);
        traces.has_imported(desk) || !traces.checkouts.is_subset(&others.collect())
    }

    /// For a user of the old desk whose folder is in no usual place, and so was not found at first.
    fn add_late_user(
        &mut self,
        setup: &Setup<'_>,
        desk: &OldDesk,
        profile: &Profile,
        traces: Traces,
    ) {
        let owner = self
            .profiles
            .iter_mut()
            .find(|it| Some(&it.profile) == self.main.as_ref());
        if let Some(owner) = owner {
            let own = Traces::of(setup, &owner.profile);
            owner.used_old_desk |= own.has_imported(desk) || !own.checkouts.is_empty();
        }
        self.add_old_user(profile.clone(), traces);
        self.assign_old_desk(setup, desk);
    }

    fn add_old_user(&mut self, profile: Profile, traces: Traces) {
        self.profiles.push(Known {
            profile,
            used_old_desk: true,
            checkouts: traces.checkouts,
        });
    }

    fn old_users(&self, setup: &Setup<'_>) -> Vec<(Profile, Traces)> {
        let users = self.profiles.iter().filter(|it| it.used_old_desk);
        users
            .map(|it| (it.profile.clone(), Traces::of(setup, &it.profile)))
            .collect()
    }

    fn assign_old_desk(&mut self, setup: &Setup<'_>, desk: &OldDesk) {
        let users = self.old_users(setup);
        (self.main, self.unassigned) = match &users[..] {
            [] => (None, Vec::new()),
            [(only, _)] => (Some(only.clone()), Vec::new()),
            _ => (None, desk.unassigned(&users)),
        };
    }
}

/// Whether a new main desk, with the keys at the top of `config.json`, must wait for the default profile.
fn is_for_default_profile(setup: &Setup<'_>, asking: &Profile) -> bool {
    let in_use = |name| setup.host.home().join(name).exists();
    in_use(".claude.json")
        || in_use(".claude/projects")
        || setup.config.section(setup.host, asking).is_some()
}
