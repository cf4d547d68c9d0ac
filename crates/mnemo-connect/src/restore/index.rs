//! Changes a `MEMORY.md` in place, so that the lines which Claude Code loaded still load.

use std::collections::HashSet;

use mnemo_entry::listing::{self, LOADED_LINES, LOADED_UNITS, Listing};
use mnemo_entry::{Entry, text};

pub(super) const INDEX: &str = "MEMORY.md";

/// An index's lines, without their ends.
pub(super) struct Index {
    lines: Vec<String>,
    /// What it said before any change.
    listing: Listing,
}

/// The line for an entry's file, with a summary of at most `room` characters.
pub(super) fn line(file: &str, entry: &Entry, room: usize) -> String {
    let link = file
        .replace(' ', "%20")
        .replace('(', "%28")
        .replace(')', "%29");
    format!(
        "- [{}]({link}) — {}",
        entry.title,
        text::one_line(entry.summary(), room)
    )
}

fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

impl Index {
    /// One index of these, the oldest first. The newest leads if all of them load. `exists` says whether the folder has, or had, a file.
    pub(super) fn of(texts: &[String], exists: &dyn Fn(&str) -> bool) -> Self {
        let mut texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        if !texts.is_empty() && listing::loaded(&texts.join("\n")).1.is_empty() {
            texts.rotate_right(1);
        }
        let lines = texts.iter().take(1).flat_map(|text| text.lines());
        let mut index = Self {
            lines: lines.map(str::to_owned).collect(),
            listing: Listing::default(),
        };
        index.append(texts.iter().skip(1).flat_map(|text| text.lines()));
        let whole = index.text();
        let public = mnemo_screen::remove_private(&whole);
        index.listing = Listing::parse(
            public.as_ref().map_or(&whole, |public| public.text()),
            exists,
        );
        index
    }

    pub(super) fn text(&self) -> String {
        self.lines.iter().flat_map(|line| [line, "\n"]).collect()
    }

    pub(super) fn lists(&self, file: &str) -> bool {
        self.listing.get(file).is_some()
            || self
                .lines
                .iter()
                .any(|line| line.contains(&format!("]({file})")))
    }

    /// Adds the lines that it lacks, at its end.
    pub(super) fn append<'a>(&mut self, lines: impl IntoIterator<Item = &'a str>) {
        let known: HashSet<&String> = self.lines.iter().collect();
        let new: Vec<String> = lines
            .into_iter()
            .map(str::to_owned)
            .filter(|line| !known.contains(line))
            .collect();
        self.lines.extend(new);
    }

    /// Makes what it says of `file` true of the entry that is now in the file `now`, or takes that out.
    pub(super) fn relist(&mut self, file: &str, now: Option<(&str, &Entry)>) {
        let said = self
            .listing
            .get(file)
            .map(|listed| listed.line.clone())
            .unwrap_or_default();
        for (number, old) in said.lines().enumerate() {
            let Some(at) = self.lines.iter().position(|line| line.contains(old.trim())) else {
                continue;
            };
            let is_whole = self.lines[at].trim() == old.trim();
            let new = now.filter(|_| number == 0).map(|(file, entry)| {
                let room =
                    (units(old) + self.room().1).saturating_sub(units(&line(file, entry, 0)));
                line(file, entry, room.min(150))
            });
            match new {
                Some(new) if is_whole => self.lines[at] = new,
                None if is_whole => drop(self.lines.remove(at)),
                new => {
                    self.lines[at] = self.lines[at].replacen(
                        old.trim(),
                        new.unwrap_or_default().trim_start_matches("- "),
                        1,
                    )
                }
            }
        }
    }

    /// Applies to its prose the edit that made `now` of it.
    pub(super) fn rewrite(&mut self, now: &str) {
        let before = self.listing.knowledge().unwrap_or_default().to_owned();
        let (old, new): (HashSet<&str>, HashSet<&str>) =
            (before.lines().collect(), now.lines().collect());
        let is_gone = |line: &str| {
            old.contains(line)
                && !new.contains(line)
                && !line.trim().is_empty()
                && !line.starts_with('#')
        };
        let mut at = 0;
        for line in now.lines().filter(|line| !line.trim().is_empty()) {
            if old.contains(line) {
                at = self.lines[at..]
                    .iter()
                    .position(|own| own == line)
                    .map_or(at, |ahead| at + ahead + 1);
                continue;
            }
            let next = self.lines[at..]
                .iter()
                .position(|own| old.contains(own.as_str()) && !own.trim().is_empty());
            let replaced = next
                .map(|ahead| at + ahead)
                .filter(|next| is_gone(&self.lines[*next]));
            let (lines, room) = self.room();
            match replaced {
                Some(next) if units(line) <= room + units(&self.lines[next]) => {
                    (self.lines[next], at) = (line.to_owned(), next + 1)
                }
                None if lines > 0 && units(line) < room => {
                    self.lines.insert(at, line.to_owned());
                    at += 1;
                }
                _ => self.lines.push(line.to_owned()),
            }
        }
        self.lines.retain(|line| !is_gone(line));
    }

    /// How many more lines and units would load.
    fn room(&self) -> (usize, usize) {
        let loaded = listing::loaded(&self.text()).0;
        (
            LOADED_LINES.saturating_sub(loaded.lines().count()),
            LOADED_UNITS.saturating_sub(units(&loaded)),
        )
    }
}
