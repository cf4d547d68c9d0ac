//! The desk's `MEMORY.md`, as a brief shows it.

use std::collections::HashSet;

use mnemo_entry::{links, listing, note, text};
use mnemo_index::Row;
use mnemo_local::Local;
use mnemo_orchestrator::Memory;

use super::item::{Claim, Item, Section, quote, section_of};

/// The lines of the desk's `MEMORY.md` that a chat may see.
#[derive(Default)]
pub(super) struct Desk {
    /// Each line, and the entry that it lists if mnemo wrote it.
    lines: Vec<(String, Option<String>)>,
    listed: HashSet<String>,
    path: String,
    /// In a user's own folder the file speaks for the entries. In mnemo's, they speak for themselves.
    users_own: bool,
}

impl Desk {
    /// Whether the file's own line stands for this entry.
    pub(super) fn speaks_for(&self, row: &Row) -> bool {
        self.users_own
            && section_of(row) == Section::Desk
            && row.loaded.is_none()
            && !row.pinned
            && !row.is_branched()
            && self.listed.contains(&row.name)
    }

    pub(super) fn read(local: &Local, memory: &Memory) -> Self {
        let mut desk = Self {
            path: local.listing_path().into_string(),
            users_own: local.config().memory_dir.is_some(),
            ..Self::default()
        };
        let text = local
            .desk_listing(memory)
            .unwrap_or_else(|error| format!("(not shown: {error})"));
        let folder = local.desk_dir();
        for line in text.lines() {
            let files: Vec<String> = links::find_in_line(line)
                .into_iter()
                .filter(|link| link.style == links::Style::Markdown)
                .map(|link| link.target)
                .collect();
            let generated = files
                .first()
                .filter(|file| line.starts_with(&format!("- [{file}](")));
            if (desk.users_own || generated.is_none())
                && files.iter().any(|file| !folder.join(file).exists())
            {
                continue;
            }
            let name = |file: &String| {
                mnemo_entry::portable_name(note::markdown_stem(file).unwrap_or(file))
            };
            if desk.users_own || generated.is_none() {
                desk.lines.push((line.to_owned(), generated.map(name)));
            }
            desk.listed.extend(files.iter().map(name));
        }
        desk
    }
}

pub(super) fn desk_lines(desk: &Desk, itemised: &HashSet<String>) -> Vec<Item> {
    let is_new = |(_, name): &&(String, Option<String>)| {
        name.as_ref().is_none_or(|name| !itemised.contains(name))
    };
    let lines: Vec<&str> = desk
        .lines
        .iter()
        .filter(is_new)
        .map(|(line, _)| line.as_str())
        .collect();
    let (first, rest) = lines.split_at(lines.len().min(listing::LOADED_LINES));
    let more = if rest.is_empty() {
        String::new()
    } else {
        format!(
            " (its first {} lines; the other {} are in {})",
            first.len(),
            rest.len(),
            text::one_line(&desk.path, 300)
        )
    };
    quote(
        first.iter().copied(),
        None,
        &Section::Text(format!("Your personal MEMORY.md{more}")),
        Claim::Recent,
    )
}
