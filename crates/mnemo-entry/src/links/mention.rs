//! Paths that may name a memory file, such as `memory/netty-protocol.md` in backticks.
//!
//! Such a path may as well name a file of the code. So it is a link only while an entry fits it,
//! and nothing about it is stored.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::percent_decoded;
use crate::note::{is_index, markdown_stem, type_prefix};

/// Without a folder, these names mean the repository's own files.
const REPOSITORY_FILES: [&str; 9] = [
    "agents",
    "changelog",
    "claude",
    "claude.local",
    "contributing",
    "gemini",
    "license",
    "readme",
    "skill",
];
/// The stem of a memory file is often cited alone, if it starts with one of these.
const TYPE_PREFIXES: [&str; 4] = ["`feedback_", "`project_", "`reference_", "`user_"];

/// A path to a Markdown file that may be a memory file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mention {
    /// The path as written, without a heading or a line number.
    pub target: String,
    /// The path below the memory folder.
    pub file: String,
    /// Whether the path leads through a folder that is named like a memory folder.
    pub names_folder: bool,
}

/// The mentions in the inline code of `body`, and in its Markdown links to other folders.
pub fn mentions(body: &str) -> Vec<Mention> {
    let mut signs = [".md", ".MD", ".markdown"].iter().chain(&TYPE_PREFIXES);
    if !signs.any(|sign| body.contains(sign)) {
        return Vec::new();
    }
    let (mut mentions, mut is_in_link) = (Vec::new(), false);
    for event in Parser::new(body) {
        match event {
            Event::Code(code) if !is_in_link => mentions.extend(Mention::parse(&code)),
            Event::Start(Tag::Link { dest_url, .. }) => {
                is_in_link = true;
                mentions.extend(Mention::parse(&dest_url).filter(|_| dest_url.contains('/')));
            }
            Event::End(TagEnd::Link) => is_in_link = false,
            _ => {}
        }
    }
    mentions
}

impl Mention {
    /// Reads one path. `None` if it cannot name a memory file.
    pub fn parse(text: &str) -> Option<Self> {
        let target = without_place(text.trim());
        let mut path = percent_decoded(target).replace('\\', "/");
        // Two words, as in `user_id`, are more often a name from the code.
        let is_stem = type_prefix(&path, &['_']).is_some_and(|(_, rest)| rest.contains('_'));
        if is_stem && !path.contains(['.', '/']) {
            path.push_str(".md");
        }
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", &path));
        let stem = markdown_stem(name)?.to_lowercase();
        let folders = Vec::from_iter(folder.split('/').filter(|it| !matches!(*it, "" | ".")));
        let is_command = folders.first().is_some_and(|first| first.contains(' '));
        if is_command || is_index(name) || path.contains("://") {
            return None;
        }
        let below = below_memory_folder(&folders);
        if folders.iter().all(|it| *it == "..") && REPOSITORY_FILES.contains(&stem.as_str()) {
            return None;
        }
        Some(Self {
            target: target.to_owned(),
            file: [below.unwrap_or(&folders), &[name]].concat().join("/"),
            names_folder: below.is_some(),
        })
    }

    /// The paths below the memory folder that it may mean in the memory file `from`, the likelier first.
    pub fn files_from(&self, from: Option<&str>) -> Vec<String> {
        let mut files = Vec::new();
        if let Some((folder, _)) = from.and_then(|from| from.rsplit_once('/'))
            && !self.names_folder
        {
            let (mut folders, mut rest) = (Vec::from_iter(folder.split('/')), &*self.file);
            while let Some(below) = rest.strip_prefix("../")
                && folders.pop().is_some()
            {
                rest = below;
            }
            folders.push(rest);
            files.push(folders.join("/"));
        }
        files.push(self.file.clone());
        files
    }

    /// The name under which an index keeps the mentions of `file`, apart from its links.
    pub fn index_name(file: &str) -> String {
        format!("/{}", file.rsplit('/').next().unwrap_or(file))
    }
}

/// `text` without a `#heading` or a `:12` at its end.
fn without_place(text: &str) -> &str {
    let text = text.split('#').next().unwrap_or(text);
    match text.rsplit_once(':') {
        Some((path, _)) if markdown_stem(path).is_some() => path,
        _ => text,
    }
}

/// The folders after the memory folder, as in `memory/`, `docs/agent-memory/` or
/// `~/.claude/projects/x/memory/`. A `src/memory/` holds code.
fn below_memory_folder<'a>(folders: &'a [&'a str]) -> Option<&'a [&'a str]> {
    let is_memory = |folder: &&str| {
        let mut words = folder.split(['-', '_', '.']);
        words.any(|word| word.eq_ignore_ascii_case("memory"))
    };
    let at = folders.iter().rposition(is_memory)?;
    let (above, mut below) = (&folders[..at], &folders[at + 1..]);
    let is_hidden = |folder: &&str| folder.starts_with('.') && *folder != "..";
    let is_usual = |folder: &&str| matches!(*folder, ".." | "docs" | "claude");
    if !above.iter().any(is_hidden) && !above.iter().all(is_usual) {
        return None;
    }
    // Each subagent has a memory folder of its own in there.
    if folders[at].starts_with("agent-memory") && above.last() == Some(&".claude") {
        below = below.get(1..).unwrap_or_default();
    }
    Some(below)
}
