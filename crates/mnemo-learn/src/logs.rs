//! Finds a checkout's chat logs, and reads them a line at a time.

mod claude;
mod codex;
mod event;
mod lines;

use std::collections::HashMap;
use std::fs::File;
use std::ops::ControlFlow;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_discovery::project_dir_name;
use mnemo_host::{Checkout, Host};
use serde::{Deserialize, Serialize};

pub(crate) use self::event::{Event, Stamp};
use self::event::{Fault, Format};

/// Claude Code cuts a longer folder name, and adds a hash.
const NAME_CHARS: usize = 200;

/// Where the agents keep their files.
#[derive(Debug, Clone)]
pub struct LogFolders {
    /// Claude Code's config folder.
    pub claude: Utf8PathBuf,
    /// Codex's home.
    pub codex: Utf8PathBuf,
}

/// How much of the logs could not be read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Skipped {
    /// Records that are not UTF-8, not JSON or not of the usual shape.
    pub damaged: usize,
    /// Records of a type that mnemo does not know.
    pub unknown: usize,
    /// Records of over 8 MiB.
    pub too_large: usize,
    /// Files that could not be read to their end.
    pub unreadable_files: usize,
}

/// Takes in what happened in the chats.
pub(crate) trait Listener {
    /// The events that follow are those of another log.
    fn begin(&mut self, source: String);

    /// Whether a command that worked is of interest now. Most are not, and need not be parsed.
    fn awaits_success(&self) -> bool;

    fn hear(&mut self, event: Event);
}

/// Reads the logs of one checkout.
pub(crate) struct Logs<'a> {
    host: &'a Host,
    checkout: &'a Checkout,
    /// For each folder that a chat began in, whether it is this checkout's.
    is_own: HashMap<Utf8PathBuf, bool>,
    pub(crate) chats: usize,
    pub(crate) skipped: Skipped,
}

impl<'a> Logs<'a> {
    pub(crate) fn new(host: &'a Host, checkout: &'a Checkout) -> Self {
        Self {
            host,
            checkout,
            is_own: HashMap::new(),
            chats: 0,
            skipped: Skipped::default(),
        }
    }

    /// The newest log comes first.
    pub(crate) fn read(&mut self, folders: &LogFolders, listener: &mut dyn Listener) {
        let mut files = Vec::new();
        for folder in self.claude_folders(&folders.claude) {
            files.extend(logs_in(&folder, 4).into_iter().map(|path| (path, true)));
        }
        for name in ["sessions", "archived_sessions"] {
            let paths = logs_in(&folders.codex.join(name), 3);
            files.extend(paths.into_iter().map(|path| (path, false)));
        }
        let changed = |path: &Utf8Path| path.metadata().and_then(|it| it.modified()).ok();
        files.sort_by_cached_key(|(path, _)| std::cmp::Reverse((changed(path), path.clone())));
        for (path, is_claudes) in files {
            if is_claudes {
                self.read_file(&path, &mut claude::Claude::of(&path), listener);
            } else {
                self.read_file(&path, &mut codex::Codex::default(), listener);
            }
        }
    }

    /// The folders whose names fit. `/srv/app-old` gets the same name as `/srv/app/old`, so each log is checked too.
    fn claude_folders(&self, config: &Utf8Path) -> Vec<Utf8PathBuf> {
        let mut tops = self.checkout.other_worktrees();
        tops.extend([self.checkout.worktree_top(), self.checkout.root()].map(ToOwned::to_owned));
        let mut names = Vec::from_iter(tops.iter().map(project_dir_name));
        names.iter_mut().for_each(|name| name.truncate(NAME_CHARS));
        let chosen = self.host.var("CLAUDE_CODE_PROJECT_DIR_NAME");
        names.extend(chosen.map(str::to_owned));
        let mut folders = children(&config.join("projects"));
        folders.retain(|folder| {
            let name = folder.file_name().unwrap_or_default().to_lowercase();
            names.iter().any(|it| name.starts_with(&it.to_lowercase()))
        });
        folders
    }

    /// Another project's log is read only as far as the record that names its folder.
    fn read_file(&mut self, path: &Utf8Path, format: &mut dyn Format, listener: &mut dyn Listener) {
        let (mut skipped, mut is_own) = (self.skipped, None);
        listener.begin(format.source(path));
        let each = |line: Result<&str, Fault>| {
            if is_own.is_none() {
                is_own = line.ok().and_then(folder_in).map(|it| self.owns(it));
            }
            if is_own == Some(false) {
                return ControlFlow::Break(());
            }
            match line.and_then(|line| format.read(line, listener.awaits_success())) {
                Ok(events) if is_own.is_none() => drop(events),
                Ok(events) => events.into_iter().for_each(|event| listener.hear(event)),
                Err(Fault::Damaged) => skipped.damaged += 1,
                Err(Fault::Unknown) => skipped.unknown += 1,
                Err(Fault::TooLarge) => skipped.too_large += 1,
            }
            ControlFlow::Continue(())
        };
        let read = File::open(path).and_then(|file| lines::read(file, each));
        skipped.unreadable_files += usize::from(read.is_err());
        if is_own != Some(false) {
            self.skipped = skipped;
        }
        self.chats += usize::from(is_own == Some(true) && !format.is_subagent());
    }

    /// A repository within the checkout is another project, and so is any folder within a home that is no repository.
    fn owns(&mut self, folder: Utf8PathBuf) -> bool {
        let (host, own) = (self.host, self.checkout);
        *self.is_own.entry(folder).or_insert_with_key(|folder| {
            let other = Checkout::locate(&host.clone().with_cwd(folder));
            let is_below = !other.in_git()
                && other.root().starts_with(own.root())
                && !host.home().starts_with(own.root());
            folder.is_absolute() && (other.root() == own.root() || is_below)
        })
    }
}

/// The working folder that a record of either agent names.
fn folder_in(line: &str) -> Option<Utf8PathBuf> {
    #[derive(Deserialize)]
    struct Place {
        cwd: Option<Utf8PathBuf>,
        payload: Option<Box<Place>>,
    }
    memchr::memmem::find(line.as_bytes(), b"\"cwd\"")?;
    // Codex names it early in a line that goes on with pages of instructions.
    if let Some((head, rest)) = line[..line.floor_char_boundary(1024)].split_once("\"cwd\":")
        && head.contains("\"type\":\"session_meta\"")
        && let Some(Ok(folder)) = serde_json::Deserializer::from_str(rest).into_iter().next()
    {
        return Some(folder);
    }
    let place: Place = serde_json::from_str(line).ok()?;
    place.cwd.or(place.payload.and_then(|it| it.cwd))
}

/// The `.jsonl` files in `folder`, and up to `depth` folders below it.
fn logs_in(folder: &Utf8Path, depth: usize) -> Vec<Utf8PathBuf> {
    let mut logs = Vec::new();
    for path in children(folder) {
        if path.extension() == Some("jsonl") && path.is_file() {
            logs.push(path);
        } else if depth > 0 && path.is_dir() {
            logs.extend(logs_in(&path, depth - 1));
        }
    }
    logs
}

fn children(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let listed = folder.read_dir_utf8().into_iter().flatten().flatten();
    listed.map(|entry| entry.into_path()).collect()
}
