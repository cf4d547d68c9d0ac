//! `memory_read`.

use std::ops::Range;

use mnemo_entry::{parts, text};
use mnemo_orchestrator::{AreaScope, Document, Found, Opened, WORKING_AGREEMENTS};

use super::call::{Answer, Call, place};
use super::{listing, window};
use crate::catalogue::{KEY, OFFSET, SECTION};
use crate::refusal::{Refusal, quoted};

/// The `section` that reads a long page straight through.
const ALL: &str = "all";

/// An entry's text with the sections appended to it, as one text.
struct Outlined {
    head: String,
    text: String,
    outline: Vec<Heading>,
}

struct Heading {
    title: String,
    depth: usize,
    /// Up to the next heading of any depth.
    range: Range<usize>,
    /// For a section that is an entry of its own, with its own author.
    byline: Option<String>,
}

impl Call {
    pub(super) fn read(&self) -> Answer {
        let key = self.arguments.required(KEY)?;
        if let Some(answer) = self.handover(key) {
            return answer;
        }
        let (lead, page) = if listing::is_listing(key) {
            let text = self.listing()?;
            (
                format!("MEMORY.md {}", self.listing_place()),
                Outlined::new(self.listing_byline(), &text),
            )
        } else {
            match self.on_entry(|entry| self.memory().open(entry, AreaScope::Live))? {
                Opened::Entry(document) => self.entry(&document)?,
                Opened::Agreements(page) => self.agreements(&page.sections)?,
            }
        };
        let shown = page.show(
            self.arguments.text(SECTION),
            self.arguments.number(OFFSET)?.unwrap_or(0),
        )?;
        Ok([vec![lead], shown].concat())
    }

    fn agreements(&self, sections: &[Found]) -> Result<(String, Outlined), Refusal> {
        let lead = if sections.is_empty() {
            "There are no working agreements yet: memory_write with type feedback adds one."
        } else {
            "Each agreement is an entry: edit or delete it by its key. memory_write with type feedback adds one."
        };
        let mut page = Outlined::new(WORKING_AGREEMENTS.to_owned(), "");
        self.append(&mut page, sections)?;
        Ok((lead.to_owned(), page))
    }

    fn entry(&self, document: &Document) -> Result<(String, Outlined), Refusal> {
        let (found, entry) = (&document.found, document.found.entry());
        let rows = self.session.reading([found])?;
        let mut head: String = rows.iter().map(|row| self.byline(row)).collect();
        if let Some(description) = &entry.description {
            head += &format!("\nDescription: {}", text::one_line(description, 400));
        }
        if !entry.paths().is_empty() {
            head += &format!(
                "\nPaths: {}",
                text::one_line(&entry.paths().join(", "), 400)
            );
        }
        if let Some(stops) = entry.describe_stops() {
            head += &format!("\nStops: {}", text::one_line(&stops, 600));
        }
        let mut page = Outlined::new(head, entry.text());
        self.append(&mut page, &document.sections)?;
        let place = place(found.layer(), entry.area.as_ref(), document.path.as_deref());
        let mut lead = format!(
            "{} {place}\nRevision {}.",
            found.label(),
            found.version.revision.short()
        );
        if found.branches.only_on.is_some() {
            lead +=
                " It rests on changes that this checkout does not have, so do not rely on it here.";
        }
        if rows.iter().any(|row| !row.drift.is_empty()) {
            lead += " The code has changed since. Check it, then correct the entry, or call memory_tidy with action keep if it is still true.";
        }
        if (rows.iter().flat_map(|row| &row.disputes)).any(|it| !it.is_version) {
            lead += " A newer entry seems to say otherwise, so read that one too before you rely on this one.";
        }
        if !document.sections.is_empty() {
            lead += " A section that has a key is an entry of its own: edit it by that key.";
        }
        Ok((lead, page))
    }

    fn append(&self, page: &mut Outlined, sections: &[Found]) -> Result<(), Refusal> {
        for (section, row) in sections.iter().zip(self.session.reading(sections)?) {
            page.append(section, self.byline(&row));
        }
        Ok(())
    }
}

impl Outlined {
    fn new(head: String, text: &str) -> Self {
        let outline = parts::sections(text)
            .into_iter()
            .map(|mut section| Heading {
                depth: section.path.len(),
                title: section.path.pop().unwrap_or_else(|| "(start)".to_owned()),
                range: section.range,
                byline: None,
            });
        Self {
            head,
            text: text.to_owned(),
            outline: outline.collect(),
        }
    }

    fn append(&mut self, section: &Found, byline: String) {
        if !self.text.is_empty() {
            self.text += "\n\n";
        }
        let (start, entry) = (self.text.len(), section.entry());
        self.text += &format!(
            "## {byline}\nRevision {}.\n\n",
            section.version.revision.short()
        );
        self.text += match entry.text() {
            "" => entry.summary(),
            text => text,
        };
        self.outline.push(Heading {
            title: entry.title.clone(),
            depth: 1,
            range: start..self.text.len(),
            byline: Some(byline),
        });
    }

    fn show(&self, section: Option<&str>, offset: usize) -> Answer {
        let range = match section.map(str::trim) {
            Some(ALL) => 0..self.text.len(),
            Some(wanted) => self.section(wanted)?,
            None if self.outline.len() < 2
                || window::fits(&format!("{}\n\n{}", self.head, self.text)) =>
            {
                0..self.text.len()
            }
            None => return self.show_outline(offset),
        };
        let at = range.start.saturating_add(offset);
        let entered = self
            .outline
            .iter()
            .find(|heading| heading.range.start < at && at < heading.range.end);
        let head = match entered.and_then(|heading| heading.byline.as_ref()) {
            Some(byline) => format!("{}\nContinuing {byline}", self.head),
            None => self.head.clone(),
        };
        window::show(&head, &self.text[range], offset)
    }

    fn show_outline(&self, offset: usize) -> Answer {
        let lines = self.outline.iter().zip(1..).map(|(heading, number)| {
            let indent = "  ".repeat(heading.depth.saturating_sub(1));
            let title = heading.byline.as_ref().unwrap_or(&heading.title);
            format!(
                "{indent}{number}. {title} ({} bytes)\n",
                heading.range.len()
            )
        });
        let advice = format!(
            "It is long, so this is its outline. Call again with section set to a number, a heading or \"{ALL}\"."
        );
        Ok([
            vec![advice],
            window::show(&self.head, &lines.collect::<String>(), offset)?,
        ]
        .concat())
    }

    /// A section with those below it: by number, else by its heading, else by a part of that.
    fn section(&self, wanted: &str) -> Result<Range<usize>, Refusal> {
        let words = wanted.trim_start_matches('#').trim().to_lowercase();
        let numbered = wanted
            .parse::<usize>()
            .ok()
            .and_then(|number| number.checked_sub(1));
        let titles = || {
            self.outline
                .iter()
                .map(|heading| heading.title.to_lowercase())
        };
        let at = (numbered.filter(|at| *at < self.outline.len()))
            .or_else(|| titles().position(|title| title == words))
            .or_else(|| titles().position(|title| numbered.is_none() && title.contains(&words)));
        let Some((heading, later)) = at.and_then(|at| self.outline[at..].split_first()) else {
            return Err(Refusal::new(
                format!("there is no section {}", quoted(wanted)),
                "leave section out to see the text or its outline",
            ));
        };
        let below = later
            .iter()
            .take_while(|next| heading.depth > 0 && next.depth > heading.depth);
        Ok(heading.range.start..below.last().unwrap_or(heading).range.end)
    }
}
