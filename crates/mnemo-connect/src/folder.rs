//! Whether a folder is ours to import and to rename. Settings can name any folder at all.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_discovery::{AgentMemory, FolderSource};
use mnemo_host::Task;
use mnemo_host::fs::resolve_existing as real;
use mnemo_orchestrator::Error;
use mnemo_orchestrator::import::Source;
use mnemo_settings::{AUTO_MEMORY_DIRECTORY, Scope};

use crate::Site;
use crate::archives::{self, is_archive};
use crate::foreign::is_auto_memory;

/// The folder that a run works on.
pub(crate) struct Folder {
    /// As the user or the settings spell it.
    pub(crate) path: Utf8PathBuf,
    /// With the folders above it resolved, and itself not: a symlink stays the link.
    pub(crate) entry: Utf8PathBuf,
    /// With every symlink resolved.
    real: Utf8PathBuf,
    /// Whether it is the checkout's own memory folder.
    pub(crate) own: bool,
    /// Whether `--path` named it.
    pub(crate) named: bool,
}

impl Folder {
    pub(crate) fn of(site: &Site, path: Option<&Utf8Path>) -> Self {
        let own_path = &site.discovery.folder.path;
        let spelled: Utf8PathBuf = site
            .host
            .cwd()
            .join(path.unwrap_or(own_path))
            .components()
            .collect();
        let (entry, own_entry) = (entry_of(&spelled), entry_of(own_path));
        let own = entry == own_entry || real(&spelled) == real(own_path);
        // The target of the checkout's own link is that folder too, and it is the link that gets archived.
        let (path_shown, entry) = if own {
            (own_path.clone(), own_entry)
        } else {
            (spelled.clone(), entry)
        };
        let path_shown = if path_shown.components().any(|part| part.as_str() == "..") {
            entry.clone()
        } else {
            path_shown
        };
        Self {
            real: real(&spelled),
            path: path_shown,
            entry,
            own,
            named: path.is_some(),
        }
    }

    /// The files at `path`, which is this folder or its archive.
    pub(crate) fn source(&self, site: &Site, path: &Utf8Path) -> Result<Source, Error> {
        self.source_with(site, path, true)
    }

    pub(crate) fn source_with(
        &self,
        site: &Site,
        path: &Utf8Path,
        subfolders: bool,
    ) -> Result<Source, Error> {
        if let Some(memory) = self.subagents(site) {
            return site.agent_source_with(&memory, subfolders);
        }
        let held = !self.named
            && ((site.shared && self.is_global(site)) || self.other_user(site).is_some());
        Ok(Source::read(path, subfolders)?
            .on_machine(&site.machine)
            .standing_for(&self.entry)
            .held(held))
    }

    /// The subagent memory that `--path` named, if it is one.
    fn subagents(&self, site: &Site) -> Option<AgentMemory> {
        let all =
            (!self.own).then(|| mnemo_discovery::agent_memories(&site.checkout, &site.settings))?;
        all.into_iter()
            .find(|memory| real(&memory.path) == self.real)
    }

    /// Refuses a folder that holds the home folder, the checkout or a wiki, or that only a committed file names.
    pub(crate) fn admit(&self, site: &Site) -> Result<(), Error> {
        let precious = [
            (site.host.home(), "your home folder"),
            (site.checkout.root(), "the checkout"),
            (site.checkout.worktree_top(), "the checkout"),
            (site.settings.config_dir(), "Claude Code's config folder"),
        ];
        let wikis = site
            .wiki_dirs
            .iter()
            .map(|folder| (folder.as_path(), "mnemo's own store"));
        for (folder, what) in precious.into_iter().chain(wikis) {
            if real(folder).starts_with(&self.real) || entry_of(folder).starts_with(&self.entry) {
                let problem = format!(
                    "{} is or holds {what}, so it is not treated as a memory folder",
                    self.path
                );
                return Err(Error::refused(
                    problem,
                    "copy the memory files into a folder of their own, and name that with --path or autoMemoryDirectory",
                ));
            }
        }
        if site
            .wiki_dirs
            .iter()
            .any(|folder| self.real.starts_with(real(folder)))
        {
            return Err(Error::refused(
                format!("{} is part of mnemo's own store", self.path),
                "its entries are in a wiki already",
            ));
        }
        if !self.named && self.is_named_by_repository(site) {
            let problem = format!(
                "{} is outside the checkout and only the committed settings.json names it, so it is not touched",
                self.path
            );
            return Err(Error::refused(
                problem,
                format!(
                    "if it is your memory folder, run {task}",
                    task = site
                        .host
                        .words(Task::ImportFolder(Some(self.path.as_str())))
                ),
            ));
        }
        Ok(())
    }

    fn is_named_by_repository(&self, site: &Site) -> bool {
        let FolderSource::Setting(origin) = &site.discovery.folder.source else {
            return false;
        };
        let inside = [site.checkout.root(), site.checkout.worktree_top()]
            .iter()
            .any(|top| self.real.starts_with(top));
        origin.scope == Scope::Shared && !inside && !self.is_global(site)
    }

    /// Whether user or managed settings give this folder to every project.
    pub(crate) fn is_global(&self, site: &Site) -> bool {
        [Scope::Managed, Scope::User]
            .into_iter()
            .filter_map(|scope| site.settings.get_in(scope, AUTO_MEMORY_DIRECTORY))
            .any(|set| {
                let value = set.value.as_str().unwrap_or_default();
                let path = value
                    .strip_prefix("~/")
                    .map_or_else(|| value.into(), |rest| site.host.home().join(rest));
                let chose = matches!(&site.discovery.folder.source, FolderSource::Setting(origin) if *origin == set.origin);
                (self.own && chose) || (path.is_absolute() && real(&path) == self.real)
            })
    }

    /// Another checkout whose chats have this folder too, as two paths that differ only in punctuation or script do.
    pub(crate) fn other_user(&self, site: &Site) -> Option<Utf8PathBuf> {
        let is_set = matches!(site.discovery.folder.source, FolderSource::Setting(_));
        let projects = site.settings.config_dir().join("projects");
        let uses_it = |other: &Utf8PathBuf| {
            let folder = if is_set || !self.own {
                mnemo_discovery::discover(&site.host.clone().with_cwd(other))
                    .folder
                    .path
            } else {
                projects
                    .join(mnemo_discovery::project_dir_name(other))
                    .join("memory")
            };
            real(&folder) == self.real
        };
        (!self.is_global(site)).then(|| site.other_checkouts(uses_it).pop())?
    }

    /// Why the folder stays where it is although all of it is in the wiki.
    pub(crate) fn why_left(&self, site: &Site) -> Option<String> {
        let path = &self.path;
        if is_archive(&self.entry) {
            Some(report_line!(
                "{path} is an archive already, and stays where it is"
            ))
        } else if self.subagents(site).is_some() {
            Some(report_line!("{path} stays where it is: it is a subagent's"))
        } else if self.is_global(site) {
            Some(report_line!(
                "{path} stays where it is: user or managed settings give it to every project"
            ))
        } else if let Some(other) = self.other_user(site) {
            Some(report_line!(
                "{path} stays where it is: it is also the memory of {other}"
            ))
        } else if let Err(error) = site.claude_json() {
            Some(format!(
                "{path} stays where it is: mnemo cannot tell whether other checkouts use it ({error})"
            ))
        } else if !self.own && !is_auto_memory(site, &self.real) {
            Some(report_line!(
                "{path} stays where it is: it is not Claude Code's, and another program may be using it"
            ))
        } else if is_mount_point(&self.entry) {
            Some(format!("{path} stays where it is: it is a mount point"))
        } else {
            self.why_git_keeps_it(site)
        }
    }

    fn why_git_keeps_it(&self, site: &Site) -> Option<String> {
        let path = &self.path;
        match mnemo_host::git::tracks(&site.host, &self.entry) {
            Ok(false) => None,
            Ok(true) => Some(report_line!("{path} stays where it is: git tracks it")),
            Err(cause) => Some(report_line!(
                "{path} stays where it is: git cannot tell whether it tracks it ({cause})"
            )),
        }
    }

    /// Fails if the rename would, so that a dry run says so too.
    pub(crate) fn check_renamable(&self) -> Result<(), Error> {
        let parent = self.entry.parent().unwrap_or(&self.entry);
        mnemo_host::fs::check_writable(parent).map_err(Error::io(parent))
    }
}

impl Site {
    /// Whether the memory folder is safe to import. It is not if settings name the home folder or the checkout itself.
    pub fn has_plain_folder(&self) -> bool {
        Folder::of(self, None).admit(self).is_ok()
    }

    /// Whether the checkout's memory folder stays where it is after an import, as one that git tracks does.
    pub fn keeps_folder(&self) -> bool {
        Folder::of(self, None).why_left(self).is_some()
    }

    /// The archives of the checkout's memory folder since its last restore, the oldest first.
    pub fn unrestored_archives(&self) -> Vec<Utf8PathBuf> {
        archives::unrestored(self, &Folder::of(self, None).entry)
    }

    /// The checkout's memory folder, if it is safe to import, and all its archives.
    pub fn memory_folder_and_archives(&self) -> Vec<Utf8PathBuf> {
        let folder = Folder::of(self, None);
        let mut folders = archives::archives(&folder.entry);
        folders.extend(self.has_plain_folder().then_some(folder.path));
        folders
    }

    /// The files of the checkout's memory folder, as an import of it would see them.
    pub fn source(&self) -> Result<mnemo_orchestrator::import::Source, mnemo_orchestrator::Error> {
        let folder = Folder::of(self, None);
        folder.admit(self)?;
        folder.source(self, &folder.path)
    }
}

/// A container's volume is one, and cannot be renamed.
#[cfg(unix)]
fn is_mount_point(folder: &Utf8Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let device = |path: &Utf8Path| Some(path.symlink_metadata().ok()?.dev());
    let devices = device(folder).zip(folder.parent().and_then(device));
    folder.is_dir() && !folder.is_symlink() && devices.is_some_and(|(own, above)| own != above)
}

#[cfg(not(unix))]
fn is_mount_point(_: &Utf8Path) -> bool {
    false
}

fn entry_of(path: &Utf8Path) -> Utf8PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real(parent).join(name),
        _ => real(path),
    }
}
