//! Decides a batch against the tip, and works out the files of its commit.

use std::collections::{HashMap, HashSet};
use std::io;

use camino::Utf8Path;
use mnemo_entry::{Entry, EntryId, page};
use mnemo_wiki::{Batch, Heads, Outcome, Revision, Version, Write, stage};

use crate::catalog::{Catalog, Revisions, Role, digest};
use crate::commit::{self, Files};
use crate::generated;
use crate::hidden::{self, Marker, Record, Recorded};
use crate::history::MOST_FILE_BYTES;
use crate::host_page::{self, Site};

/// A batch, decided. Without files there is nothing to push.
pub(crate) struct Plan {
    pub(crate) outcomes: Vec<Outcome>,
    pub(crate) message: String,
    pub(crate) files: Files,
}

/// `hides_fields` is for a host that would show the frontmatter above each page.
pub(crate) fn plan(
    batch: &Batch,
    catalog: &Catalog,
    folder: &Utf8Path,
    hides_fields: bool,
) -> io::Result<Plan> {
    let landed = Revisions::read_all(folder, catalog.rows_of(batch.id))?;
    let repeated: HashSet<EntryId> = landed.iter().map(|version| version.entry.id).collect();
    let refusals: Vec<Option<String>> = (batch.writes.iter())
        .map(|write| refusal(write, catalog).filter(|_| !repeated.contains(&write.entry.id)))
        .collect();
    let allowed = batch.writes.iter().zip(&refusals);
    let allowed = allowed.filter(|(_, refusal)| refusal.is_none());
    let allowed = Batch::new(batch.id, allowed.map(|(write, _)| write.clone()).collect());
    let heads = Heads::new(catalog.summary.project.as_ref(), catalog.stage_heads())
        .with_landed(landed)
        .with_reserved(names_of(catalog, &[Role::Generated, Role::Other]).collect());
    let staged = stage(&allowed, heads);

    let versions: Vec<&Version> = staged.versions().collect();
    let (mut message, mut files) = Default::default();
    if !versions.is_empty() {
        let heads = catalog.heads.keys().filter_map(|id| catalog.head_row(*id));
        let mut before = Revisions::read_all(folder, heads)?;
        // A tombstone that has its file is needed only to lead a link to its successor.
        before.retain(|Version { entry, .. }| {
            entry.is_live()
                || entry.successor.is_some()
                || !catalog
                    .files
                    .contains_key(&hidden::tombstone_path(entry.id))
        });
        let mut entries: HashMap<EntryId, &Entry> = (before.iter())
            .map(|version| (version.entry.id, &version.entry))
            .collect();
        message = commit::message(versions.iter().map(|version| {
            let before = entries.insert(version.entry.id, &version.entry);
            (before.filter(|entry| entry.is_live()), &version.entry)
        }));
        files = changed_files(
            batch,
            &versions,
            entries.into_values().collect(),
            catalog,
            hides_fields,
        );
    }
    let mut decided = staged.into_outcomes().into_iter();
    let outcomes = refusals
        .into_iter()
        .filter_map(|refusal| refusal.map(Outcome::Refused).or_else(|| decided.next()));
    Ok(Plan {
        outcomes: outcomes.collect(),
        message,
        files,
    })
}

fn refusal(write: &Write, catalog: &Catalog) -> Option<String> {
    let head = catalog.heads.get(&write.entry.id);
    if write.entry.external || head.is_some_and(|head| head.external) {
        return Some("a person wrote this entry on the wiki's host; change it there".to_owned());
    }
    if let Some(path) = head.and_then(|head| head.file.as_ref())
        && let Some(notice) = catalog
            .files
            .get(path)
            .and_then(|file| file.notice.as_ref())
    {
        return Some(format!("its file in the remote is {notice}"));
    }
    // Half is left for what publishing adds.
    let most = MOST_FILE_BYTES / 2;
    (page::render(&write.entry).len() > most)
        .then(|| format!("it is larger than {} MiB; split it", most >> 20))
}

/// The page names that files of these roles take up. A folder `x.md/` takes up `x`.
fn names_of<'a>(catalog: &'a Catalog, roles: &'a [Role]) -> impl Iterator<Item = String> + 'a {
    catalog.files.iter().filter_map(|(path, file)| {
        let first = match path.split_once('/') {
            Some((folder, _)) => folder,
            None if roles.contains(&file.role) => path,
            None => return None,
        };
        Some(host_page::page_name(first)?.to_lowercase())
    })
}

/// Brings every file that is mnemo's to what `entries` say, which also mends the links to a page
/// that a person renamed.
fn changed_files(
    batch: &Batch,
    versions: &[&Version],
    mut entries: Vec<&Entry>,
    catalog: &Catalog,
    hides_fields: bool,
) -> Files {
    let project = catalog.summary.project.as_ref();
    entries.sort_by_key(|entry| (entry.created, entry.key.clone(), entry.id));
    let (live, gone): (Vec<&Entry>, Vec<&Entry>) =
        entries.iter().partition(|entry| entry.is_live());
    let site = Site::new(&live, &gone);
    let written: HashSet<EntryId> = versions.iter().map(|version| version.entry.id).collect();

    let mut files = removals(catalog, &site, &written);
    let mut contents = HashMap::new();
    for entry in live.iter().filter(|entry| !entry.external) {
        let head = catalog.heads.get(&entry.id);
        let kept = head.filter(|head| head.name.as_ref() == Some(&entry.name));
        let path = kept.and_then(|head| head.file.clone());
        let path = path.unwrap_or_else(|| format!("{}.md", entry.name));
        let text = site.page(entry, hides_fields);
        if written.contains(&entry.id) {
            // The record vouches for the entry as other clones will read it.
            let read = page::parse(&host_page::without_additions(&text), entry);
            contents.extend(read.map(|page| (entry.id, hidden::content_of(&page.entry))));
        } else if (catalog.files.get(&path))
            .is_some_and(|file| file.role != Role::Page(entry.id) || file.notice.is_some())
        {
            continue;
        }
        files.insert(path, Some(text));
    }
    for entry in gone {
        contents.insert(entry.id, hidden::content_of(entry));
        let path = hidden::tombstone_path(entry.id);
        if written.contains(&entry.id) || !catalog.files.contains_key(&path) {
            files.insert(path, Some(hidden::json(entry)));
        }
    }

    let taken = names_of(catalog, &[Role::Other])
        .chain(live.iter().map(|entry| entry.name.to_lowercase()))
        .collect();
    for (name, text) in generated::pages(&site, project, &taken) {
        files.insert(format!("{name}.md"), Some(text));
    }
    let record = record_of(batch, versions, &contents);
    files.insert(hidden::RECORD.to_owned(), Some(hidden::json(&record)));
    let marker = hidden::json(&Marker::new(project));
    files.insert(hidden::MARKER.to_owned(), Some(marker));
    files.retain(|path, text| {
        let known = catalog
            .files
            .get(path)
            .and_then(|file| file.digest.as_ref());
        text.as_ref()
            .is_none_or(|text| known != Some(&digest(text.as_bytes())))
    });
    files
}

/// Marks for removal each file that this commit writes anew. Those that are still needed are put back later.
fn removals(catalog: &Catalog, site: &Site<'_>, written: &HashSet<EntryId>) -> Files {
    let mut files = Files::new();
    for (path, file) in &catalog.files {
        let is_revived = site.get(hidden::tombstone_id(path)).is_some();
        match file.role {
            Role::Generated | Role::Hidden => {}
            Role::Page(id) if written.contains(&id) => {}
            _ if is_revived && file.notice.is_none() => {}
            _ => continue,
        }
        files.insert(path.clone(), None);
    }
    files
}

fn record_of(
    batch: &Batch,
    versions: &[&Version],
    contents: &HashMap<EntryId, Revision>,
) -> Record {
    let writes = versions.iter().filter_map(|version| {
        Some(Recorded {
            id: version.entry.id,
            content: *contents.get(&version.entry.id)?,
            change: version.change.clone(),
        })
    });
    Record {
        batch: batch.id,
        writes: writes.collect(),
    }
}
