//! The checkout's auto-memory folder and its subagents': their indexes, secrets and what waits in them.

use std::collections::{BTreeSet, HashSet};

use camino::Utf8Path;
use mnemo_entry::links::{self, Style};
use mnemo_entry::listing::{self, LOADED_LINES, LOADED_UNITS, Listing};
use mnemo_entry::{note, text};
use mnemo_screen::{redact, remove_private};
use mnemo_settings::{AUTO_MEMORY_ENABLED, Scope};

use crate::inspection::Inspection;
use crate::{Code, Cost, Finding, Fix, Loads, SurfaceKind};

const INDEX: &str = "MEMORY.md";
const MOST_QUOTED_CHARS: usize = 200;

/// The names of the Markdown files at the top of a folder.
pub(crate) fn markdown_files(folder: &Utf8Path) -> BTreeSet<String> {
    let files = folder.read_dir_utf8().into_iter().flatten().flatten();
    let files = files
        .take(mnemo_orchestrator::import::MOST_FILES)
        .filter(|file| file.path().is_file());
    let names = files.map(|file| file.file_name().to_owned());
    names
        .filter(|name| !name.starts_with('.') && note::markdown_stem(name).is_some())
        .collect()
}

impl Inspection {
    pub(crate) fn memory_folders(&mut self) {
        let discovery = self.site.discovery.clone();
        let (own, claudes) = (&discovery.folder.path, &discovery.claude_folder.path);
        let when = |loads, used| {
            if discovery.auto_memory.enabled && used {
                loads
            } else {
                Loads::Never
            }
        };
        self.memory_folder(
            SurfaceKind::AutoMemory,
            own,
            when(Loads::Startup, own == claudes),
        );
        if own != claudes {
            self.memory_folder(SurfaceKind::AutoMemory, claudes, when(Loads::Startup, true));
        }
        let agents = mnemo_discovery::agent_memories(&self.site.checkout, &self.site.settings);
        let nested = self.nested_agent_memories().into_iter();
        for agent in agents.into_iter().chain(nested.map(|(_, agent)| agent)) {
            self.memory_folder(
                SurfaceKind::SubagentMemory,
                &agent.path,
                when(Loads::Subagent, true),
            );
        }
    }

    fn memory_folder(&mut self, kind: SurfaceKind, folder: &Utf8Path, loads: Loads) {
        if folder.is_dir()
            && let Err(source) = folder.read_dir()
        {
            self.attempt(Err::<(), _>(mnemo_orchestrator::Error::Io {
                path: folder.to_owned(),
                source,
            }));
        }
        let files = markdown_files(folder);
        let mut index = None;
        for file in &files {
            let text = self.read_for_secrets(&folder.join(file));
            index = index.or(text.filter(|_| file == INDEX));
        }
        let (loaded, cut) = listing::loaded(index.as_deref().unwrap_or_default());
        let cost = if loads == Loads::Never {
            Cost::default()
        } else {
            Cost::of(&loaded)
        };
        self.surface(kind, folder, loads, cost, files.len());
        // Claude Code rebuilds a missing index. A subagent's folder outlives `connect`, but its index no longer matters.
        if let Some(index) =
            index.filter(|_| loads != Loads::Never || kind == SurfaceKind::AutoMemory)
        {
            let public = remove_private(&index).map(|public| redact(public.text()).into_owned());
            let public = public.unwrap_or_default();
            self.lines_over_limit(folder, &public, &cut);
            self.unlisted_files(folder, &files, &index);
            self.dangling_lines(folder, &files, &public);
        }
    }

    /// `public` is the index without secrets and private passages, and `cut` the part that does not load.
    fn lines_over_limit(&mut self, folder: &Utf8Path, public: &str, cut: &str) {
        if !cut.is_empty() {
            let public_lines: HashSet<&str> = public.lines().map(str::trim).collect();
            let lines = cut.lines().map(str::trim).filter(|line| !line.is_empty());
            let lines = lines.map(|line| {
                if public_lines.contains(line) {
                    quote(line)
                } else {
                    "(not shown)".to_owned()
                }
            });
            let message = report_line!(
                "Claude Code loads only {LOADED_LINES} lines or {LOADED_UNITS} characters; lines that no longer load: {}",
                cut.lines().count()
            );
            let fix = self.mend_index(folder, "shorten it");
            self.report(
                Finding::new(Code::IndexOverLimit, folder.join(INDEX), message, fix).listing(lines),
            );
        }
    }

    fn unlisted_files(&mut self, folder: &Utf8Path, files: &BTreeSet<String>, index: &str) {
        let listing = Listing::parse(index, &|name| files.contains(name));
        let unlisted: Vec<_> = files
            .iter()
            .filter(|file| !note::is_index(file) && listing.get(file).is_none())
            .collect();
        if !unlisted.is_empty() {
            let message = report_line!(
                "memory files that it does not list, so that no chat knows of them: {}",
                unlisted.len()
            );
            let fix = self.mend_index(folder, "add a line for each");
            self.report(
                Finding::new(Code::UnlistedFile, folder.join(INDEX), message, fix)
                    .listing(unlisted),
            );
        }
    }

    fn dangling_lines(&mut self, folder: &Utf8Path, files: &BTreeSet<String>, public: &str) {
        let mut targets = links::Targets::default();
        files.iter().for_each(|file| targets.insert(file, ()));
        let dangles = |link: &links::Link| {
            link.style == Style::Markdown && targets.resolve(&link.target).is_none()
        };
        let (shown, tail) = listing::loaded(public);
        let dangling: Vec<_> = shown
            .lines()
            .chain(tail.lines())
            .filter(|line| links::find_in_line(line).iter().any(dangles))
            .collect();
        if !dangling.is_empty() {
            let message = report_line!(
                "lines that list a file which is not there: {}",
                dangling.len()
            );
            let fix = self.mend_index(folder, "remove those lines");
            self.report(
                Finding::new(Code::DanglingIndexLine, folder.join(INDEX), message, fix)
                    .listing(dangling.into_iter().map(quote)),
            );
        }
    }

    /// Where `connect` would archive the folder, that fixes any fault of its index.
    fn mend_index(&self, folder: &Utf8Path, by_hand: &str) -> Fix {
        let site = &self.site;
        let setting = site.settings.get_in(Scope::Local, AUTO_MEMORY_ENABLED);
        let stays = site.discovery.once_switched_off.enabled
            || setting.is_some_and(|set| set.value == true)
            || !site.has_plain_folder()
            || (folder == site.discovery.folder.path && site.keeps_folder());
        if stays {
            return Fix::by_hand(by_hand);
        }
        self.fix_in_project(
            &["connect"],
            &format!("{by_hand}, or move it all to the wiki, which needs no index"),
        )
    }
}

fn quote(line: &str) -> String {
    text::one_line(line, MOST_QUOTED_CHARS)
}
