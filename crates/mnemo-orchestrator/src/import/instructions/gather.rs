//! The files of an import of instructions: their order, their names, and which are not the team's.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_discovery::{instruction_files, other_instruction_files};
use mnemo_entry::instructions::MOST_HOPS;
use mnemo_host::{Checkout, Host};
use mnemo_settings::{Scope, Settings};

use super::Instructions;
use crate::import::ImportState;
use crate::import::imports::{Walk, real};
use crate::import::options::Rules;

/// The checkout whose instruction files are read.
pub(super) struct Site {
    host: Host,
    pub(super) checkout: Checkout,
    settings: Settings,
}

impl Site {
    pub(super) fn of(host: &Host) -> Self {
        let checkout = Checkout::locate(host);
        Self {
            host: host.clone(),
            settings: Settings::load(host, &checkout),
            checkout,
        }
    }
}

pub(super) struct Gathered {
    pub(super) path: Utf8PathBuf,
    pub(super) name: String,
    /// The name of the file that imports it.
    pub(super) importer: Option<String>,
    /// Whether it is, or is reached from, a user file or managed policy.
    pub(super) on_desk: bool,
    /// Whether a file of the checkout leads out of it to this one.
    pub(super) outside: bool,
    /// Why it is personal although it lies in the checkout.
    pub(super) personal: Option<&'static str>,
    /// Why it is not read.
    pub(super) skipped: Option<String>,
}

impl Gathered {
    pub(super) fn is_expanded(&self) -> bool {
        self.importer.is_some() && self.skipped.is_none()
    }
}

/// Names a file from the top of the worktree, else from `~`, else in full.
pub(super) struct Names {
    top: Utf8PathBuf,
    home: Utf8PathBuf,
    real_home: Utf8PathBuf,
    host: mnemo_host::Host,
    checkout: mnemo_host::Checkout,
}

impl Names {
    fn of(&self, path: &Utf8Path, on_desk: bool) -> String {
        let below = |path: &Utf8Path, folder: &Utf8Path| {
            let parts: Vec<&str> = path.strip_prefix(folder).ok()?.iter().collect();
            Some(parts.join("/"))
        };
        // A desk entry shows in every project, so its name cannot depend on this one.
        let in_checkout = below(path, &self.top)
            .or_else(|| below(&real(path), &self.top))
            .filter(|_| !on_desk);
        let in_home = || below(path, &self.home).or_else(|| below(path, &self.real_home));
        in_checkout
            .or_else(|| Some(format!("~/{}", in_home()?)))
            .unwrap_or_else(|| path.to_string())
    }

    /// Whether the file of this name is known not to exist, here or in a fuller checkout.
    pub(super) fn is_gone(&self, name: &str) -> bool {
        let path = (name.strip_prefix("~/"))
            .map_or_else(|| self.top.join(name), |rest| self.home.join(rest));
        path.try_exists().is_ok_and(|exists| !exists) && !self.is_left_out(&path)
    }

    fn is_left_out(&self, path: &Utf8Path) -> bool {
        mnemo_code::is_left_out(&self.host, &self.checkout, path)
    }
}

/// Each instruction file that was asked for, followed by what it imports.
pub(super) fn gather(
    site: &Site,
    which: Instructions,
    dry_run: bool,
    rules: &Rules<'_>,
) -> (Vec<Gathered>, Names) {
    let names = Names {
        top: site.checkout.worktree_top().to_owned(),
        home: site.host.home().to_owned(),
        real_home: real(site.host.home()),
        host: site.host.clone(),
        checkout: site.checkout.clone(),
    };
    let mut walk = Walk::new(&site.host, &site.checkout, true);
    let mut asked = instruction_files(&site.host, &site.checkout, &site.settings);
    let own = asked
        .iter()
        .take_while(|file| file.scope == Scope::Shared)
        .count();
    asked.splice(own..own, other_instruction_files(&site.checkout));
    asked.retain(|file| {
        let wanted = match file.scope {
            Scope::Shared => true,
            Scope::Local => which.local,
            Scope::User => which.user,
            Scope::Managed => which.managed,
            _ => false,
        };
        wanted && walk.is_new(&file.path)
    });

    let expands = which.expand_imports || dry_run;
    let mut files = Vec::new();
    for file in asked {
        let on_desk = file.scope.is_global();
        let name = |path: &Utf8Path| names.of(path, on_desk);
        let mut add = |path: &Utf8Path, importer: Option<&Utf8Path>, skipped: Option<String>| {
            let outside = !on_desk && !real(path).starts_with(&names.top);
            let name = name(path);
            let skipped = (rules.excludes(&name))
                .then(|| "excluded by --exclude".to_owned())
                .or(skipped);
            files.push(Gathered {
                path: path.to_owned(),
                name,
                importer: importer.map(|importer| names.of(importer, on_desk)),
                on_desk,
                outside,
                personal: (!on_desk && !outside && skipped.is_none())
                    .then(|| why_personal(site, &names, path, importer.is_some()))
                    .flatten(),
                skipped,
            });
        };
        add(&file.path, None, None);
        let follows =
            |path: &Utf8Path| (expands || path == file.path) && !rules.excludes(&name(path));
        for import in walk.imports_of(&file.path, &follows) {
            let skipped = match import.state {
                ImportState::Loaded if expands => None,
                ImportState::Loaded => Some("--expand-imports brings it in".to_owned()),
                ImportState::Missing if names.is_left_out(&import.path) => {
                    Some("it is not checked out here".to_owned())
                }
                ImportState::Missing => Some("there is no such file".to_owned()),
                ImportState::NotText => Some("Claude Code does not load this format".to_owned()),
                ImportState::TooDeep => Some(format!(
                    "Claude Code follows only {MOST_HOPS} imports in a row"
                )),
            };
            add(&import.path, Some(&import.importer), skipped);
        }
    }
    (files, names)
}

fn why_personal(
    site: &Site,
    names: &Names,
    path: &Utf8Path,
    imported: bool,
) -> Option<&'static str> {
    let target = real(path);
    let is_local = |part: &str| {
        [
            "CLAUDE.local.md",
            "settings.local.json",
            "agent-memory-local",
            ".git",
        ]
        .iter()
        .any(|local| local.eq_ignore_ascii_case(part))
    };
    let parts = [path, &target].map(|path| path.strip_prefix(&names.top).unwrap_or(path));
    if parts.into_iter().flatten().any(is_local) {
        return Some("a local file is personal");
    }
    // A checkout of dotfiles has all of the user's files inside it.
    if target.starts_with(real(site.settings.config_dir()))
        || ((imported || target != path) && names.real_home.starts_with(&names.top))
    {
        return Some("a file of your home folder is personal");
    }
    if !site.checkout.in_git() {
        return None;
    }
    // Git answers for a link, but not for what lies beyond one.
    let link = path.ancestors().filter(|it| it.is_symlink()).last();
    (link.filter(|link| link.starts_with(&names.top)).into_iter())
        .chain([target.as_path()])
        .find_map(|path| ignored(site, &names.top, path))
}

fn ignored(site: &Site, top: &Utf8Path, path: &Utf8Path) -> Option<&'static str> {
    // A file in a submodule is asked of the submodule, and that of the checkout.
    let inner = (path.ancestors().skip(1))
        .take_while(|folder| *folder != top && folder.starts_with(top))
        .find(|folder| folder.join(".git").exists());
    let repository = inner.unwrap_or(top);
    match mnemo_host::git::ignores(&site.host, repository, path) {
        Ok(false) => inner.and_then(|inner| ignored(site, top, inner)),
        Ok(true) => Some("git ignores it, so it is personal"),
        Err(_) => Some("git cannot say whether it ignores it, so it is personal"),
    }
}
