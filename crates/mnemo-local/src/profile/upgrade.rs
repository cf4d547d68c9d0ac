//! Finds out whose notes are on a desk from a release that gave every profile the same one.
//!
//! That desk is only read. Where several profiles filled it, each gets a copy of the pages that are surely its own.

use std::collections::{BTreeSet, HashSet};

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_connect::SERVER_NAME;
use mnemo_entry::ProjectKey;
use mnemo_entry::frontmatter::{self, Fields};
use mnemo_host::fs::{create_private_dir, read_limited, resolve_existing, write_private};
use mnemo_host::{Checkout, Host};
use mnemo_orchestrator::import::{MOST_FILE_BYTES, Source};
use mnemo_settings::{CLAUDE_JSON_LIMIT, JsonFile};
use serde_json::Value;

use super::name::Profile;
use super::setup::Setup;
use crate::Error;
use crate::binding::Binding;
use crate::folders::pages_in;

pub(super) struct OldDesk {
    folder: Utf8PathBuf,
    pages: Vec<Page>,
}

struct Page {
    path: Utf8PathBuf,
    /// The hash of the folder that it was imported from.
    origin: Option<String>,
    /// The one project that it shows in.
    project: Option<ProjectKey>,
}

impl Page {
    fn read(path: Utf8PathBuf) -> Self {
        let bytes = read_limited(&path, MOST_FILE_BYTES).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let block = frontmatter::split(&text).0.unwrap_or_default();
        let source = block.lines().find_map(|line| line.strip_prefix("source: "));
        let source: Value = source
            .and_then(|json| serde_json::from_str(json).ok())
            .unwrap_or_default();
        Self {
            path,
            origin: source["origin"]
                .as_str()
                .filter(|it| !it.is_empty())
                .map(str::to_owned),
            project: Fields::parse(block)
                .text("project")
                .and_then(|key| key.parse().ok()),
        }
    }

    /// Those whose folder it came from, else the only one that connected its project.
    fn owners<'a>(&self, users: &'a [(Profile, Traces)]) -> Vec<&'a Profile> {
        let those = |test: &dyn Fn(&Traces) -> bool| -> Vec<&'a Profile> {
            users
                .iter()
                .filter(|(_, traces)| test(traces))
                .map(|(profile, _)| profile)
                .collect()
        };
        let importers = those(&|traces| traces.is_source_of(self));
        let in_project = those(&|traces| {
            self.project
                .as_ref()
                .is_some_and(|key| traces.projects.contains(key))
        });
        if importers.is_empty() && in_project.len() == 1 {
            in_project
        } else {
            importers
        }
    }
}

impl OldDesk {
    pub(super) fn exists(setup: &Setup<'_>) -> bool {
        let desk = setup.config.main_desk_dir(setup.data_dir);
        desk.join(mnemo_wiki_folder::STATE_DIR).exists() || setup.data_dir.machine_id().exists()
    }

    pub(super) fn read(setup: &Setup<'_>) -> Self {
        let folder = setup.config.main_desk_dir(setup.data_dir);
        let pages = pages_in(&folder).into_iter().map(Page::read).collect();
        Self { folder, pages }
    }

    pub(super) fn has_imports(&self) -> bool {
        self.pages.iter().any(|page| page.origin.is_some())
    }

    /// The pages that could be any of these users'.
    pub(super) fn unassigned(&self, users: &[(Profile, Traces)]) -> Vec<Utf8PathBuf> {
        let pages = self
            .pages
            .iter()
            .filter(|page| page.owners(users).is_empty());
        pages.map(|page| page.path.clone()).collect()
    }

    /// Gives each user that has no desk yet one with its pages. A desk appears whole or not at all.
    pub(super) fn hand_out(
        &self,
        setup: &Setup<'_>,
        users: &[(Profile, Traces)],
    ) -> Result<(), Error> {
        for (profile, _) in users {
            let desk = profile.own_desk(setup.data_dir);
            if !desk.exists() {
                let own = self
                    .pages
                    .iter()
                    .filter(|page| page.owners(users).contains(&profile));
                self.copy(own, &desk).map_err(Error::io(&desk))?;
            }
        }
        Ok(())
    }

    fn copy<'a>(
        &self,
        pages: impl Iterator<Item = &'a Page>,
        desk: &Utf8Path,
    ) -> std::io::Result<()> {
        let next = desk.with_extension("new");
        create_private_dir(&next)?;
        for page in pages {
            let copy = next.join(
                page.path
                    .strip_prefix(&self.folder)
                    .map_err(std::io::Error::other)?,
            );
            copy.parent().map(create_private_dir).transpose()?;
            write_private(&copy, std::fs::read(&page.path)?)?;
        }
        std::fs::rename(next, desk)
    }
}

/// What shows that a profile has used mnemo.
#[derive(Default)]
pub(super) struct Traces {
    /// The checkouts for which it has mnemo's MCP server.
    pub(super) checkouts: BTreeSet<Utf8PathBuf>,
    projects: Vec<ProjectKey>,
    /// The origins of what was imported from its memory folders.
    origins: HashSet<String>,
}

impl Traces {
    pub(super) fn of(setup: &Setup<'_>, profile: &Profile) -> Self {
        let (host, folder) = (
            profile.enter(setup.host.clone()),
            profile.folder(setup.host),
        );
        let mut traces = Self {
            checkouts: checkouts_of(&host, profile),
            ..Self::default()
        };
        let projects = folders_in(&folder.join("projects"));
        let mut memories = Vec::from_iter(projects.map(|project| project.join("memory")));
        memories.extend(folders_in(&folder.join("agent-memory")));
        for root in &traces.checkouts {
            let host = host.clone().with_cwd(root);
            let binding = Binding::load(&host, &setup.data_dir.binding(&Checkout::locate(&host)));
            traces
                .projects
                .extend(binding.ok().flatten().map(|binding| binding.project));
            memories.push(mnemo_discovery::discover(&host).claude_folder.path);
        }
        let machine = std::fs::read_to_string(setup.data_dir.machine_id()).unwrap_or_default();
        for memory in memories {
            // An import resolves the folders above the memory folder, and not that one itself.
            let resolved = memory
                .parent()
                .zip(memory.file_name())
                .map(|(up, name)| resolve_existing(up).join(name));
            for place in resolved.iter().chain([&memory]) {
                traces
                    .origins
                    .extend(Source::origins(machine.trim(), place));
            }
        }
        traces
    }

    fn is_source_of(&self, page: &Page) -> bool {
        page.origin
            .as_ref()
            .is_some_and(|it| self.origins.contains(it))
    }

    pub(super) fn has_imported(&self, desk: &OldDesk) -> bool {
        desk.pages.iter().any(|page| self.is_source_of(page))
    }
}

fn checkouts_of(host: &Host, profile: &Profile) -> BTreeSet<Utf8PathBuf> {
    let folders = [
        Some(profile.folder(host)),
        profile.is_default(host).then(|| host.home().to_owned()),
    ];
    let mut checkouts = BTreeSet::new();
    for folder in folders.into_iter().flatten() {
        let file = JsonFile::load(folder.join(".claude.json"), CLAUDE_JSON_LIMIT).ok();
        let projects = file
            .and_then(|file| file.get(&["projects"]))
            .unwrap_or_default();
        let all = projects.as_object().into_iter().flatten();
        let connected = all.filter(|(_, entry)| entry["mcpServers"][SERVER_NAME].is_object());
        checkouts.extend(connected.map(|(root, _)| root.into()));
    }
    checkouts
}

/// `near`, the default profile, and the config folders in the usual places and beside `near`. One that has a
/// desk of its own has not used the main one.
pub(super) fn profiles_nearby(setup: &Setup<'_>, near: &Profile) -> Vec<Profile> {
    let host = setup.host;
    let is_about_claude = |folder: &Utf8PathBuf| {
        folder
            .file_name()
            .is_some_and(|name| name.contains("claude"))
    };
    let mut places = vec![host.home().to_owned(), host.config_home()];
    let groups = Vec::from_iter(
        places
            .iter()
            .flat_map(|place| folders_in(place))
            .filter(is_about_claude),
    );
    places.extend(groups);
    places.extend(near.folder(host).parent().map(ToOwned::to_owned));
    let folders = places.iter().flat_map(|place| folders_in(place));
    // The home folder has the default profile's `.claude.json`, and is no profile itself.
    let found =
        folders.filter(|folder| folder != host.home() && folder.join(".claude.json").is_file());
    let mut profiles = BTreeSet::from([
        Profile::default_on(host),
        Profile::at(host, &near.folder(host)),
    ]);
    profiles.extend(found.map(|folder| Profile::at(host, &folder)));
    profiles.retain(|profile| {
        !profile
            .own_desk(setup.data_dir)
            .join(mnemo_wiki_folder::STATE_DIR)
            .exists()
    });
    Vec::from_iter(profiles)
}

fn folders_in(folder: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> + use<> {
    let listed = folder.read_dir_utf8().into_iter().flatten().flatten();
    listed
        .map(|entry| entry.into_path())
        .filter(|path| path.is_dir())
}
