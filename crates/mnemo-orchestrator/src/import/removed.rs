//! A file's new text must not bring back what was taken out of the wiki. Only its other lines are imported.

use std::collections::HashSet;

use mnemo_entry::{Entry, text};

use super::draft::Draft;

const TITLE_CHARS: usize = 80;

/// What a file's removed entries said, and none of its live entries says.
#[derive(Default)]
pub(super) struct Removed {
    pub(super) lines: HashSet<String>,
    pub(super) titles: HashSet<String>,
    pub(super) descriptions: HashSet<String>,
    /// The descriptions of its live entries.
    pub(super) live_descriptions: HashSet<String>,
}

impl Removed {
    /// Takes the removed words out of a new import.
    pub(super) fn leave_out_of(&self, entry: &mut Entry) {
        let text = self.rest_of(entry.text());
        let is_retitled = self.titles.contains(title_of_file(entry));
        let description = (entry.description).take_if(|it| self.descriptions.contains(it));
        if is_retitled {
            let first = text.lines().find(|line| has_words(line));
            let first = first.or(entry.description.as_deref()).unwrap_or_default();
            entry.title = text::one_line(first.trim_start_matches(['#', '-', ' ']), TITLE_CHARS);
        }
        entry.keeping_reach(|entry| {
            if let Some(source) = &mut entry.provenance
                && (is_retitled || description.is_some())
            {
                (source.index_line, source.index_title) = (None, None);
                (source.index_summary, source.frontmatter) = (None, None);
            }
        });
        entry.set_text(&text);
    }

    /// `text` without the removed lines, and without the paragraphs that have no words left.
    fn rest_of(&self, text: &str) -> String {
        let rest = text.split("\n\n").filter_map(|paragraph| {
            let is_removed = |line: &str| self.lines.contains(line.trim());
            if !paragraph.lines().any(is_removed) {
                return Some(paragraph.to_owned());
            }
            let mut kept: Vec<&str> = Vec::new();
            for line in paragraph.lines().filter(|line| !is_removed(line)) {
                let ends_empty_block = is_fence(line)
                    && !line.contains(char::is_alphanumeric)
                    && kept.pop_if(|last| is_fence(last)).is_some();
                kept.extend((!ends_empty_block).then_some(line));
            }
            // A fence whose other half is in another paragraph must stay.
            let fences = kept.iter().filter(|line| is_fence(line)).count();
            (fences % 2 == 1 || kept.iter().any(|line| has_words(line))).then(|| kept.join("\n"))
        });
        rest.collect::<Vec<_>>().join("\n\n")
    }

    pub(super) fn has_new_description(&self, draft: &Draft) -> bool {
        (draft.description.as_ref()).is_some_and(|it| {
            !self.descriptions.contains(it) && !self.live_descriptions.contains(it)
        })
    }
}

fn is_fence(line: &str) -> bool {
    ["```", "~~~"]
        .iter()
        .any(|fence| line.trim_start().starts_with(fence))
}

fn has_words(line: &str) -> bool {
    line.contains(char::is_alphanumeric) && !is_fence(line)
}

pub(super) fn lines_of(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| has_words(line))
}

/// An entry's title without the number of its part.
pub(super) fn title_of_file(entry: &Entry) -> &str {
    let split = entry
        .title
        .rsplit_once(" (part ")
        .filter(|_| entry.is_part());
    split.map_or(&entry.title, |(title, _)| title)
}
