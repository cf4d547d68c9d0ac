//! Where the data folder is. It must last as long as Claude Code's config folder, which held auto memory.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::fs::{create_private_dir, read_limited, resolve_existing, write_private};
use mnemo_host::{Checkout, Host, Platform};
use mnemo_settings::{CONFIG_DIR_VARIABLE, Settings};

// The names by which a data folder that is in use is recognised.
pub(super) const PROFILES: &str = "profiles.json";
pub(super) const MACHINE_ID: &str = "machine-id";
pub(super) const PROJECTS: &str = "memory-projects";
pub(super) const MAIN_DESK: &str = "desk";

const VARIABLE: &str = "MNEMO_DATA_DIR";
/// The data folder's name inside a config folder.
const IN_CONFIG: &str = "mnemo-data";
/// A file with the path of such a data folder, for processes that have another config folder.
pub(super) const POINTER: &str = "mnemo-data-path";

/// The folder for what belongs to this machine alone. It is the data folder too, unless that is in a config folder.
pub(super) fn machine_dir(host: &Host) -> Utf8PathBuf {
    named_folder(host, VARIABLE).unwrap_or_else(|| host.data_home().join("mnemo"))
}

fn default_config_dir(host: &Host) -> Utf8PathBuf {
    host.home().join(".claude")
}

fn config_dir(host: &Host) -> Utf8PathBuf {
    let settings = Settings::load(host, &Checkout::locate(host));
    settings.config_dir().to_owned()
}

pub(super) fn data_dir(host: &Host) -> Utf8PathBuf {
    let usual = machine_dir(host);
    if named_folder(host, VARIABLE).is_some() {
        return usual;
    }
    let is_used = has_data(&usual);
    // A host keeps its own data when a container has put some into the config folder that they share.
    if is_used && !host.in_container() {
        return usual;
    }
    // Hooks come here, so the settings are read only if the environment does not lead to the folder.
    let named = named_folder(host, CONFIG_DIR_VARIABLE).unwrap_or_else(|| default_config_dir(host));
    let found = data_in(&named).or_else(|| pointed_to(&usual));
    if is_used {
        return found
            .filter(|_| config_outlasts_data(host, &named))
            .unwrap_or(usual);
    }
    found.unwrap_or_else(|| {
        let config = config_dir(host);
        match data_in(&config).or_else(|| data_in(&default_config_dir(host))) {
            Some(found) => found,
            None if config_outlasts_data(host, &config) => config.join(IN_CONFIG),
            None => usual,
        }
    })
}

/// `config.json`. Where the data is in a config folder of Claude Code's, a new one goes there too, and lasts as long.
pub(super) fn config_file(host: &Host, data_dir: &Utf8Path) -> Utf8PathBuf {
    let named = named_folder(host, "MNEMO_CONFIG_DIR");
    let is_fixed = named.is_some() || data_dir == machine_dir(host);
    let usual = named
        .unwrap_or_else(|| host.config_home().join("mnemo"))
        .join("config.json");
    if is_fixed || usual.exists() {
        usual
    } else {
        data_dir.join("config.json")
    }
}

fn has_data(folder: &Utf8Path) -> bool {
    let signs = [PROFILES, MACHINE_ID, PROJECTS, MAIN_DESK];
    signs.iter().any(|name| folder.join(name).exists())
}

fn data_in(config: &Utf8Path) -> Option<Utf8PathBuf> {
    let own = Some(config.join(IN_CONFIG)).filter(|folder| folder.is_dir());
    own.or_else(|| pointed_to(config))
}

fn pointed_to(folder: &Utf8Path) -> Option<Utf8PathBuf> {
    let path = String::from_utf8(read_limited(folder.join(POINTER), 1 << 16).ok()?).ok()?;
    Some(Utf8PathBuf::from(path)).filter(|path| path.is_absolute() && path.is_dir())
}

/// Whether `config` may well be kept when the usual data folder is thrown away.
fn config_outlasts_data(host: &Host, config: &Utf8Path) -> bool {
    let [home, usual, real] = [host.home(), &machine_dir(host), config].map(resolve_existing);
    let mounts = mount_points(host);
    let mount_of = |path: &Utf8Path| {
        let around = mounts.iter().filter(|mount| path.starts_with(mount));
        around.max_by_key(|mount| mount.as_str().len())
    };
    let is_apart = |path: &Utf8Path| !path.starts_with(&home) || mount_of(path) != mount_of(&home);
    if is_apart(&usual) && mount_of(&usual) != mount_of(&home) {
        // The user has given the data a volume of its own.
        return false;
    }
    if host.in_container() {
        return is_apart(&real) || !is_apart(&usual);
    }
    // One profile among several must not hold the notes of all.
    let default = default_config_dir(host);
    is_apart(&real) && (config == default || !default.join("projects").exists())
}

/// The places where file systems are mounted. A bind mount does not show in a file's device number.
fn mount_points(host: &Host) -> Vec<Utf8PathBuf> {
    if host.platform() != Platform::Linux {
        return Vec::new();
    }
    let table = std::fs::read("/proc/self/mountinfo").unwrap_or_default();
    String::from_utf8_lossy(&table)
        .lines()
        .filter_map(|line| line.split(' ').nth(4))
        .map(|path| path.replace("\\040", " ").into())
        .collect()
}

/// The folder that `variable` names, unless it is unset or empty.
pub(crate) fn named_folder(host: &Host, variable: &str) -> Option<Utf8PathBuf> {
    host.var(variable)
        .filter(|value| !value.is_empty())
        .map(|value| host.cwd().join(value))
}

/// Tells other profiles and agents where a data folder inside a config folder is.
pub(super) fn leave_pointers(host: &Host, data_dir: &Utf8Path) {
    let machine = machine_dir(host);
    let other_profile = named_folder(host, CONFIG_DIR_VARIABLE)
        .filter(|config| config.is_dir() && data_in(config).is_none());
    let pointers = other_profile
        .into_iter()
        .chain(pointed_to(&machine).is_none().then_some(machine));
    for folder in pointers {
        // The home folder may be read-only, and this process does not need the pointer.
        let written = create_private_dir(&folder)
            .and_then(|()| write_private(folder.join(POINTER), data_dir.as_str()));
        if let Err(error) = written {
            tracing::debug!("cannot note the data folder's place in {folder}: {error}");
        }
    }
}

/// The free place in a config folder that would outlast a container's usual data folder.
pub(super) fn lasting_place(host: &Host) -> Option<Utf8PathBuf> {
    if !host.in_container() || named_folder(host, VARIABLE).is_some() {
        return None;
    }
    let config = config_dir(host);
    let target = config.join(IN_CONFIG);
    (config_outlasts_data(host, &config) && !target.exists()).then_some(target)
}
