//! From the name of a folder under `projects` back to its path. The name alone has lost too much.

use std::collections::{BTreeSet, HashMap};
use std::io::Read;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_connect::Site;
use mnemo_discovery::project_dir_name;
use mnemo_settings::{CLAUDE_JSON_LIMIT, JsonFile};
use serde::Deserialize;

const MOST_TRANSCRIPTS: usize = 20;
const TRANSCRIPT_HEAD_BYTES: u64 = 256 << 10;
/// Links can make a file system endless.
const MOST_FOLDERS_ENTERED: usize = 500;
/// Past this length a name is a hash.
const SPELLED_OUT: usize = 200;

pub(super) struct Owners {
    /// The paths that `.claude.json` and git know, by the name that each would get.
    known: HashMap<String, Vec<Utf8PathBuf>>,
    drives: BTreeSet<Utf8PathBuf>,
    subfolders: HashMap<Utf8PathBuf, Vec<(String, Utf8PathBuf)>>,
}

impl Owners {
    pub(super) fn new(site: &Site) -> Self {
        let file = JsonFile::load(site.settings.claude_json(), CLAUDE_JSON_LIMIT).ok();
        let projects = file
            .and_then(|file| file.get(&["projects"]))
            .unwrap_or_default();
        let listed = projects
            .as_object()
            .into_iter()
            .flat_map(|projects| projects.keys());
        let mut known: HashMap<_, Vec<_>> = HashMap::new();
        for path in listed
            .map(Utf8PathBuf::from)
            .chain(site.checkout.other_worktrees())
        {
            known.entry(project_dir_name(&path)).or_default().push(path);
        }
        let drives = [site.checkout.root(), site.host.home()]
            .into_iter()
            .filter_map(|path| path.ancestors().last());
        Self {
            known,
            drives: drives.map(Utf8Path::to_owned).collect(),
            subfolders: HashMap::new(),
        }
    }

    /// The paths that `project` may be named after: those on record while one of them is there,
    /// and else also any folder that has such a name today.
    pub(super) fn of(&mut self, project: &Utf8Path) -> BTreeSet<Utf8PathBuf> {
        let name = project.file_name().unwrap_or_default();
        let cwds = working_folders(project);
        let above = cwds
            .iter()
            .flat_map(|cwd| cwd.ancestors())
            .filter(|path| project_dir_name(path) == name);
        let known = self.known.get(name).into_iter().flatten().cloned();
        let mut paths: BTreeSet<_> = above
            .map(Utf8Path::to_owned)
            .chain(known)
            .filter(|path| path.is_absolute())
            .collect();
        if !paths.iter().any(|path| path.is_dir()) {
            paths.extend(self.folders_named(name));
        }
        paths
    }

    fn folders_named(&mut self, name: &str) -> Vec<Utf8PathBuf> {
        let mut open: Vec<Utf8PathBuf> = self.drives.iter().cloned().collect();
        let mut found = Vec::new();
        for _ in 0..MOST_FOLDERS_ENTERED {
            let Some(folder) = open.pop() else { break };
            let children = self.subfolders.entry(folder).or_insert_with_key(|folder| {
                let listed = folder.read_dir_utf8().into_iter().flatten().flatten();
                listed
                    .map(|child| (project_dir_name(child.path()), child.into_path()))
                    .collect()
            });
            for (own, path) in &*children {
                let leads_there = match own.get(..SPELLED_OUT) {
                    Some(spelled) => name.starts_with(spelled),
                    None => name
                        .strip_prefix(own)
                        .is_some_and(|rest| rest.starts_with('-')),
                };
                if (own == name || leads_there) && path.is_dir() {
                    if own == name { &mut found } else { &mut open }.push(path.clone());
                }
            }
        }
        found
    }
}

/// The first `cwd` of each transcript in the folder.
fn working_folders(project: &Utf8Path) -> BTreeSet<Utf8PathBuf> {
    let first_cwd = |path: Utf8PathBuf| {
        let mut head = Vec::new();
        std::fs::File::open(path)
            .ok()?
            .take(TRANSCRIPT_HEAD_BYTES)
            .read_to_end(&mut head)
            .ok()?;
        // The line may be longer than what was read, so only the value is parsed.
        let head = String::from_utf8_lossy(&head);
        let value = head
            .split_once("\"cwd\"")?
            .1
            .trim_start()
            .strip_prefix(':')?;
        Utf8PathBuf::deserialize(&mut serde_json::Deserializer::from_str(value)).ok()
    };
    let files = project
        .read_dir_utf8()
        .into_iter()
        .flatten()
        .flatten()
        .map(|file| file.into_path());
    let transcripts = files.filter(|path| path.extension() == Some("jsonl") && path.is_file());
    transcripts
        .take(MOST_TRANSCRIPTS)
        .filter_map(first_cwd)
        .collect()
}
