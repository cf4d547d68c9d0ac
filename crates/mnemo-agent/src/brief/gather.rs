//! Collects what a brief could show, in its order: pinned, the user's own, then teammates', newest first.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use mnemo_entry::instructions::Family;
use mnemo_entry::{EntryType, Space, Surface, links, listing, note, text};
use mnemo_index::{Areas, Filter, Instructions, Lookup, Order, Row};
use mnemo_local::Local;
use mnemo_orchestrator::{Error, Memory};

use super::Audience;
use super::item::{Claim, Item, Section};

/// No entry's line is shorter, so no more than the budget over this can be shown.
const LEAST_LINE_UNITS: usize = 14;
const FRESH_ENTRIES: usize = 60;
const RECENT_ENTRIES: usize = 20;
const QUOTED_LINE_CHARS: usize = 1000;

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

/// The items, and how many entries there are in all.
pub(super) fn gather(
    memory: &Memory,
    audience: &Audience,
    unloaded: &[Family],
    desk: &Desk,
    budget: usize,
) -> Result<(Vec<Item>, usize), Error> {
    let mut visible = memory.filter();
    visible.areas = Areas::Visible(memory.area().cloned());
    visible.instructions = Instructions::From(unloaded.to_vec());
    let agent = if let Audience::Subagent(name) = audience {
        Some(name.clone())
    } else {
        None
    };
    let mut total = memory.count(&visible)?;
    let mut rows = candidates(
        memory,
        &visible,
        agent.as_ref(),
        total,
        budget / LEAST_LINE_UNITS,
    )?;
    let fetched = rows.len();
    if memory.is_behind() {
        rows.retain(|row| {
            memory
                .get(row.space, row.id)
                .is_ok_and(|now| now.is_some_and(|now| now.version.revision == row.revision))
        });
    }
    // One `user` file that was imported in several projects is one note.
    let mut refs = HashSet::new();
    rows.retain(|row| {
        (row.agent.is_none() || row.agent == agent)
            && (row.conflicted || row.import_ref.is_none_or(|import| refs.insert(import)))
    });
    total = total.saturating_sub(fetched - rows.len());

    let is_own = |row: &Row| row.space == Space::Personal || row.author.is(memory.actor());
    rows.sort_by_cached_key(|row| {
        (
            !row.pinned,
            !is_own(row),
            Reverse(row.updated),
            row.key.clone(),
        )
    });
    let claims = claims(&rows, is_own);
    let (mut items, mut itemised) = (Vec::with_capacity(rows.len()), HashSet::new());
    let mut groups: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (mut row, claim) in rows.into_iter().zip(claims) {
        // An entry that a teammate has changed keeps its place, and is shown as theirs.
        let (own, section) = (
            row.space == Space::Personal || row.editor.is(memory.actor()),
            section_of(&row),
        );
        if row.surface == Some(Surface::Index) {
            itemised.insert(row.name.clone());
            items.extend(index_page(memory, row, own, claim)?);
        } else if desk.users_own
            && section == Section::Desk
            && row.loaded.is_none()
            && !row.pinned
            && desk.listed.contains(&row.name)
        {
            total = total.saturating_sub(1);
        } else {
            if own && row.loaded.is_some() {
                if let (Some(heading), Some(key)) = (row.index_heading.take(), &row.key) {
                    groups.entry(heading).or_default().push(key.to_string());
                }
                if let Some(line) = fuller_line(&row) {
                    row.summary = line;
                } else if row.summary.ends_with('…')
                    && let Some(found) = memory.get(row.space, row.id)?
                {
                    found.entry().summary().clone_into(&mut row.summary);
                }
            }
            itemised.extend((row.space == Space::Personal).then(|| row.name.clone()));
            items.push(Item::entry(row, own, section, claim));
        }
    }
    let groups: Vec<String> = groups
        .iter()
        .map(|(heading, keys)| format!("{heading}: {}", keys.join(" ")))
        .collect();
    let section = Section::Text("How MEMORY.md grouped these notes".to_owned());
    items.extend(quote(
        groups.iter().map(String::as_str),
        None,
        &section,
        Claim::Recent,
    ));
    items.extend(desk_lines(desk, &itemised));
    Ok((items, total))
}

/// What `MEMORY.md` said of an entry, if that was more than a link text and a summary: words in
/// front of the link, or a second line.
fn fuller_line(row: &Row) -> Option<String> {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        let between = |mark: char| {
            mark.is_whitespace() || mark.is_ascii_punctuation() || "—–·•→".contains(mark)
        };
        text.split(between).filter(|word| !word.is_empty())
    }
    let file = row.source_file.as_ref()?;
    let known = row.index_title.iter().chain([&row.summary, file]);
    let known: HashSet<&str> = known.flat_map(|text| words(text)).collect();
    let line = (row.index_line.as_ref()?).replace(&format!("]({file})"), "]");
    let lines: Vec<&str> = line
        .lines()
        .map(|line| line.trim().trim_start_matches("- "))
        .collect();
    words(&line)
        .any(|word| !known.contains(word))
        .then(|| lines.join("; "))
}

/// All entries of a small wiki. Of a large one, those that could get a place.
fn candidates(
    memory: &Memory,
    visible: &Filter,
    agent: Option<&String>,
    total: usize,
    most: usize,
) -> Result<Vec<Row>, Error> {
    let narrowed = |limit: usize, narrow: &dyn Fn(&mut Filter)| {
        let mut filter = visible.clone();
        filter.limit = Some(limit);
        narrow(&mut filter);
        memory.list_without_refresh(&filter)
    };
    let mut rows = narrowed(most, &|filter| {
        filter.order = Order::Brief(memory.actor().clone())
    })?;
    if total > most {
        rows.extend(narrowed(FRESH_ENTRIES, &|_| {})?);
        rows.extend(narrowed(most, &|filter| {
            filter.lookup = Some(Lookup::LoadedBy(memory.actor().clone()))
        })?);
        rows.extend(narrowed(RECENT_ENTRIES, &|filter| {
            filter.lookup = Some(Lookup::ImportedFrom(Surface::Index))
        })?);
        for (entry_type, limit) in [
            (EntryType::User, RECENT_ENTRIES),
            (EntryType::Feedback, most),
        ] {
            rows.extend(narrowed(limit, &|filter| {
                filter.entry_type = Some(entry_type)
            })?);
        }
        if agent.is_some() {
            rows.extend(narrowed(most, &|filter| {
                filter.lookup = agent.cloned().map(Lookup::OfSubagent)
            })?);
        }
        let mut seen = HashSet::new();
        rows.retain(|row| seen.insert((row.space, row.id)));
    }
    Ok(rows)
}

fn claims(rows: &[Row], is_own: impl Fn(&Row) -> bool) -> Vec<Claim> {
    let imported = rows
        .iter()
        .filter(|row| is_own(row))
        .filter_map(|row| row.loaded)
        .max()
        .unwrap_or_default();
    let mut newest: Vec<usize> = (0..rows.len()).collect();
    newest.sort_by_key(|&at| Reverse(rows[at].updated));
    let mut claims = vec![Claim::Rest; rows.len()];
    let (mut fresh, mut recent) = (0, HashMap::new());
    for at in newest {
        let row = &rows[at];
        claims[at] = if row.agent.is_none() && !row.pinned && row.loaded.is_some() && is_own(row) {
            Claim::Loaded
        } else if row.pinned
            || row.agent.is_some()
            || (row.updated > imported && fresh < FRESH_ENTRIES)
        {
            fresh += usize::from(!row.pinned && row.agent.is_none());
            Claim::Fresh
        } else {
            let count = recent.entry((section_of(row), is_own(row))).or_insert(0);
            *count += 1;
            if *count <= RECENT_ENTRIES {
                Claim::Recent
            } else {
                Claim::Rest
            }
        };
    }
    claims
}

fn section_of(row: &Row) -> Section {
    match (row.entry_type, row.space) {
        _ if row.agent.is_some() => Section::OwnMemory,
        (Some(EntryType::Feedback), _) => Section::Agreements,
        (Some(EntryType::User), _) => Section::User,
        (_, Space::Personal) => Section::Desk,
        _ if row.area.is_some() => Section::Area,
        _ => Section::Project,
    }
}

/// What an imported `MEMORY.md` said beside listing files.
fn index_page(memory: &Memory, row: Row, own: bool, claim: Claim) -> Result<Vec<Item>, Error> {
    // Side indexes were never loaded, so their line is enough.
    if row.source_file.as_deref() != Some("MEMORY.md") {
        let section = section_of(&row);
        return Ok(vec![Item::entry(row, own, section, claim)]);
    }
    let Some(found) = memory.get(row.space, row.id)? else {
        return Ok(Vec::new());
    };
    let by = if own {
        String::new()
    } else {
        crate::frame::credit(&row)
    };
    let heading = format!("{} ({}{by})", text::one_line(&row.title, 80), found.label());
    let section = if row.agent.is_some() {
        Section::OwnMemory
    } else {
        Section::Text(heading)
    };
    let claim = match own {
        _ if row.pinned => claim,
        true => Claim::Prose,
        false => Claim::OthersProse,
    };
    let (loaded, rest) = listing::loaded(found.entry().text());
    Ok(quote(
        loaded.lines().chain(rest.lines()),
        Some(row),
        &section,
        claim,
    ))
}

fn desk_lines(desk: &Desk, itemised: &HashSet<String>) -> Vec<Item> {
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
        &Section::Text(format!("The desk's MEMORY.md{more}")),
        Claim::Recent,
    )
}

fn quote<'a>(
    lines: impl Iterator<Item = &'a str>,
    mut row: Option<Row>,
    section: &Section,
    claim: Claim,
) -> Vec<Item> {
    let mut items = Vec::new();
    for mut line in lines.filter(|line| !line.trim().is_empty()) {
        while !line.is_empty() {
            let limit = line
                .char_indices()
                .nth(QUOTED_LINE_CHARS)
                .map(|(end, _)| end);
            let (piece, rest) = line.split_at(limit.map_or(line.len(), |end| {
                line[..end].rfind(' ').map_or(end, |space| space + 1)
            }));
            items.push(Item::quoted(piece, row.take(), section.clone(), claim));
            line = rest;
        }
    }
    items
}
