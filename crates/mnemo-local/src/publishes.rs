//! What a dry run says that the team would get.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::note::markdown_stem;
use mnemo_entry::{Author, Entry, EntryId, Form, ProjectKey, Space, Timestamp, page};

use mnemo_connect::ConnectReport;
use mnemo_orchestrator::import::Status;
use mnemo_orchestrator::import::Summary;

use crate::preview::Preview;
use crate::{Access, Local, WikiId};

/// What a real run would give the team.
#[derive(Default)]
pub(crate) struct Outlook {
    pub(crate) titles: Vec<String>,
    pub(crate) summary: Summary,
    /// The entries of the project's wiki that the team is not to get.
    pub(crate) kept: Vec<EntryId>,
}

/// What the team would get: the entries that the dry run `report` imports, and those that wait to be pushed.
/// `is_new` is `None` without a remote. A new remote gets every entry.
pub(crate) fn outlook(
    local: &Local,
    project: &ProjectKey,
    report: &ConnectReport,
    preview: &Preview,
    is_new: Option<bool>,
    keeps_flagged: bool,
) -> Result<Outlook, crate::Error> {
    let mut outlook = Outlook::default();
    report
        .import
        .iter()
        .for_each(|plan| outlook.summary.add_plan(plan));
    let Some(is_new) = is_new else {
        return Ok(outlook);
    };
    let planned = report
        .import
        .iter()
        .flat_map(|import| &import.entries)
        .filter(|entry| entry.status == Status::Planned);
    let leaving: HashSet<_> = planned
        .clone()
        .flat_map(|entry| entry.supersedes.iter().chain(&entry.moved_from))
        .collect();

    let memory = local.memory(Some(project), Access::Untouched)?;
    let mut filter = memory.filter();
    (filter.space, filter.shared) = (Some(Space::Project), Some(false));
    let mut rows = memory.list(&filter)?;
    let by_hand = added_by_hand(local, project, rows.iter().map(|row| row.name.as_str()));
    rows.retain(|row| {
        !preview.shared.contains(&row.id)
            && row.key.as_ref().is_none_or(|key| !leaving.contains(key))
    });
    if !is_new {
        let waiting = local
            .remotes()
            .sharing(Some(project))?
            .into_iter()
            .flat_map(|sharing| sharing.unpushed.entries)
            .collect::<HashSet<_>>();
        rows.retain(|row| waiting.contains(&row.id));
    }
    for row in rows {
        match memory.get(row.space, row.id)? {
            Some(found) if !outlook.summary.add_entry(&found, keeps_flagged) => {
                outlook.kept.push(row.id)
            }
            _ => outlook.titles.push(row.title),
        }
    }
    outlook.summary.team += by_hand.len();
    outlook.titles.extend(by_hand);
    outlook.titles.extend(
        planned
            .filter(|entry| entry.space == Some(Space::Project))
            .filter_map(|entry| entry.title.clone()),
    );
    Ok(outlook)
}

/// The titles of files that no command has adopted yet. A dry run may not, and the real run will.
fn added_by_hand<'a>(
    local: &Local,
    project: &ProjectKey,
    adopted: impl Iterator<Item = &'a str>,
) -> Vec<String> {
    let known: HashSet<String> = adopted.chain(["MEMORY"]).map(str::to_lowercase).collect();
    let below = |folder: &Utf8Path| -> Vec<Utf8PathBuf> {
        let found = folder.read_dir_utf8().into_iter().flatten().flatten();
        found.map(|file| file.into_path()).collect()
    };
    let wiki = local.wiki(WikiId::Project(project), Access::Untouched);
    let mut files = below(wiki.root());
    files.extend(
        below(&wiki.root().join("areas"))
            .iter()
            .flat_map(|area| below(area)),
    );
    files.sort();
    let title = |file: &Utf8PathBuf| {
        let name = file.file_name().filter(|name| !name.starts_with('.'))?;
        markdown_stem(name).filter(|stem| !known.contains(&stem.to_lowercase()))?;
        let bytes = mnemo_host::fs::read_limited(file, 16 << 20).ok()?;
        let text = mnemo_entry::text::decode(&bytes).ok()?;
        let mut blank = Entry::new(
            EntryId::from_bytes([0; 16]),
            Form::Page,
            Author::default(),
            Timestamp::default(),
        );
        blank.name = markdown_stem(name)?.to_owned();
        let entry = page::parse(mnemo_screen::remove_private(&text).ok()?.text(), &blank)
            .ok()?
            .entry;
        entry.unallowed_matters().is_empty().then_some(entry.title)
    };
    files.iter().filter_map(title).collect()
}
