//! Where the data folder is. It must last as long as Claude Code's config folder, which held auto memory.

use std::io;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::fs::{FileLock, create_private_dir, read_limited, resolve_existing, write_private};
use mnemo_host::{Checkout, Host, Platform};
use mnemo_settings::{CONFIG_DIR_VARIABLE, Settings};

use super::{PROJECTS, named_folder};
use crate::profile::MAIN_DESK;
use crate::{Error, Local};

const VARIABLE: &str = "MNEMO_DATA_DIR";
/// The data folder's name inside a config folder.
const IN_CONFIG: &str = "mnemo-data";
/// A file with the path of such a data folder, for processes that have another config folder.
const POINTER: &str = "mnemo-data-path";
const IGNORE_ALL: &str = "# mnemo: this folder holds personal notes.\n*\n";
/// What a move leaves in the machine's folder.
const NOT_MOVED: [&str; 3] = ["credentials.json", "bin", POINTER];

/// The folder for what belongs to this machine alone. It is the data folder too, unless that is in a config folder.
fn machine_dir(host: &Host) -> Utf8PathBuf {
    named_folder(host, VARIABLE).unwrap_or_else(|| host.data_home().join("mnemo"))
}

fn default_config_dir(host: &Host) -> Utf8PathBuf {
    host.home().join(".claude")
}

fn config_dir(host: &Host) -> Utf8PathBuf {
    let settings = Settings::load(host, &Checkout::locate(host));
    settings.config_dir().to_owned()
}

pub(super) fn locate(host: &Host) -> Utf8PathBuf {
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
    let signs = ["profiles.json", "machine-id", PROJECTS, MAIN_DESK];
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

impl Local {
    /// The folder for what must not be in Claude Code's config folder, which people commit and share: tokens.
    pub fn machine_dir(&self) -> Utf8PathBuf {
        machine_dir(&self.host)
    }

    /// Whether the data folder is inside a config folder of Claude Code's, since that is what lasts here.
    pub(crate) fn is_data_in_config(&self) -> bool {
        self.data_dir != self.machine_dir()
    }

    /// Makes a data folder that is inside a config folder, hidden from git, and tells other processes where it is.
    #[doc(hidden)]
    pub fn prepare_data_dir(host: &Host, data_dir: &Utf8Path) -> Result<(), Error> {
        let machine = machine_dir(host);
        if data_dir == machine {
            return Ok(());
        }
        hide_from_git(data_dir).map_err(Error::io(data_dir))?;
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
        Ok(())
    }

    /// Where the data folder should be instead, if it is in a container's own files and the config folder is on a volume.
    pub fn lasting_data_dir(&self) -> Option<Utf8PathBuf> {
        let host = &self.host;
        if !host.in_container()
            || named_folder(host, VARIABLE).is_some()
            || self.is_data_in_config()
        {
            return None;
        }
        let config = config_dir(host);
        let target = config.join(IN_CONFIG);
        (config_outlasts_data(host, &config) && !target.exists()).then_some(target)
    }

    /// Moves the data to [`lasting_data_dir`](Self::lasting_data_dir). Gives the new folder, if there is one.
    pub(crate) fn move_data_dir(&mut self) -> Result<Option<Utf8PathBuf>, Error> {
        let Some(target) = self.lasting_data_dir() else {
            return Ok(None);
        };
        move_data(&self.data_dir, &target).map_err(Error::io(&target))?;
        self.data_dir.clone_from(&target);
        Self::prepare_data_dir(&self.host, &target)?;
        Ok(Some(target))
    }
}

fn hide_from_git(folder: &Utf8Path) -> io::Result<()> {
    let file = folder.join(".gitignore");
    if file.exists() {
        return Ok(());
    }
    create_private_dir(folder)?;
    write_private(file, IGNORE_ALL)
}

/// The copy counts from its rename, so a kill leaves one whole data folder in use.
fn move_data(from: &Utf8Path, to: &Utf8Path) -> io::Result<()> {
    let _only_mover = FileLock::exclusive(from.join("move.lock"), Duration::from_secs(300))?;
    if to.exists() {
        return Ok(());
    }
    let partial = to.with_extension("partial");
    if partial.exists() {
        std::fs::remove_dir_all(&partial)?;
    }
    hide_from_git(&partial)?;
    let mut names = Vec::new();
    for entry in from.read_dir_utf8()? {
        names.push(entry?.file_name().to_owned());
    }
    names.retain(|name| !NOT_MOVED.contains(&name.as_str()) && !name.ends_with(".lock"));
    let mut wiki_locks = Vec::new();
    // An index is rebuilt, and a copy of one that is in use may be torn.
    for name in names.iter().filter(|name| *name != "index") {
        copy_tree(&from.join(name), &partial.join(name), &mut wiki_locks)?;
    }
    std::fs::rename(&partial, to)?;
    for name in &names {
        let old = from.join(name);
        if old.symlink_metadata()?.is_dir() {
            std::fs::remove_dir_all(&old)?;
        } else {
            std::fs::remove_file(&old)?;
        }
        // A chat that is open goes on writing by the old path.
        if to.join(name).exists() {
            link(&to.join(name), &old)?;
        }
    }
    Ok(())
}

/// Locks each wiki before it reads it.
fn copy_tree(from: &Utf8Path, to: &Utf8Path, locks: &mut Vec<FileLock>) -> io::Result<()> {
    let metadata = from.symlink_metadata()?;
    if metadata.is_symlink() {
        return link(&resolve_existing(from), to);
    }
    if !metadata.is_dir() {
        std::fs::copy(from, to)?;
        // Hand edits are found by file times.
        let copy = std::fs::File::open(to)?;
        copy.set_modified(metadata.modified()?)?;
        return copy.sync_all();
    }
    if from.join(".mnemo-wiki").is_dir() {
        let lock = from.join(".mnemo-wiki/lock");
        locks.push(FileLock::exclusive(lock, Duration::from_secs(60))?);
    }
    create_private_dir(to)?;
    for entry in from.read_dir_utf8()? {
        let entry = entry?;
        copy_tree(entry.path(), &to.join(entry.file_name()), locks)?;
    }
    Ok(())
}

#[cfg(unix)]
fn link(target: &Utf8Path, path: &Utf8Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

#[cfg(not(unix))]
fn link(_: &Utf8Path, _: &Utf8Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
