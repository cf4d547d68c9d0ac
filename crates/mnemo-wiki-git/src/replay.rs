//! Turns commits into revisions. The result depends on the history alone, so all clones agree.

mod files;
mod identity;

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;

use mnemo_entry::links::Targets;
use mnemo_entry::note::Note;
use mnemo_entry::{
    Entry, EntryId, EntryType, Key, Neighbours, ProjectKey, Space, State, page, text,
};
use mnemo_wiki::{Action, BatchId, Change, Code, Receipt, Review, Version, WikiError};

use crate::catalog::{Catalog, Revisions, Role};
use crate::hidden::{self, Recorded};
use crate::history::{Blobs, Commit};
use crate::host_page;
use crate::mirror::Mirror;
use crate::url::decoded;
use files::{CommitFiles, Found};

/// A page's wish for a higher number is ignored, so that none can use the numbers up.
const MOST_NUMBER: u32 = 1_000_000_000;

/// Reads `commits` into `catalog`, which must end at their parent, and saves it.
pub(crate) fn replay(
    mirror: &Mirror,
    catalog: &mut Catalog,
    commits: &[Commit],
) -> Result<(), WikiError> {
    let revisions = Revisions::extend(&mirror.path, catalog).map_err(mirror.io())?;
    if !commits.is_empty() {
        let mut replay = Replay::new(catalog, revisions, Blobs::open(mirror)?);
        for commit in commits {
            replay.commit(commit).map_err(mirror.io())?;
        }
    }
    catalog.save(&mirror.path).map_err(mirror.io())
}

struct Replay<'a> {
    catalog: &'a mut Catalog,
    revisions: Revisions,
    blobs: Blobs,
    batches: HashSet<BatchId>,
    /// The numbers in the keys of live entries.
    numbers: HashSet<u32>,
    highest: u32,
    highest_external: u32,
    /// The path that has each page name, by the name in lower case.
    names: HashMap<String, String>,
}

/// An entry's state after a commit, before its key is settled.
struct Next<'r> {
    entry: Entry,
    file: Option<String>,
    before: Option<Version>,
    /// The write that made it, with its place in the batch. Without one, a person did.
    recorded: Option<(usize, &'r Recorded)>,
}

/// The writes in a commit's record, each with its place in the batch.
type Writes<'r> = HashMap<EntryId, (usize, &'r Recorded)>;

/// The recorded write that made `entry`, unless a person has changed its file since.
fn write_of<'r>(writes: &Writes<'r>, entry: &Entry) -> Option<(usize, &'r Recorded)> {
    let write = writes.get(&entry.id).copied();
    write.filter(|(_, write)| write.content == hidden::content_of(entry))
}

impl<'a> Replay<'a> {
    fn new(catalog: &'a mut Catalog, revisions: Revisions, blobs: Blobs) -> Self {
        let heads = || catalog.heads.values();
        let numbers = || heads().filter_map(|head| head.number);
        let live = || heads().filter(|head| head.name.is_some());
        Self {
            batches: catalog.rows.iter().filter_map(|row| row.batch).collect(),
            numbers: live().filter_map(|head| head.number).collect(),
            highest: numbers()
                .filter(|number| !Key::EXTERNAL.contains(number))
                .max()
                .unwrap_or(0),
            highest_external: numbers()
                .filter(|number| Key::EXTERNAL.contains(number))
                .max()
                .unwrap_or(Key::EXTERNAL.start - 1),
            names: live()
                .filter_map(|head| Some((head.name.as_ref()?.to_lowercase(), head.file.clone()?)))
                .collect(),
            catalog,
            revisions,
            blobs,
        }
    }

    fn commit(&mut self, commit: &Commit) -> io::Result<()> {
        let mut reading = self.read(commit)?;
        // `git revert` brings an earlier record back, which says nothing about this commit.
        let record = (reading.record.take()).filter(|record| self.batches.insert(record.batch));
        let writes = record.iter().flat_map(|record| &record.writes).enumerate();
        let writes: Writes<'_> = writes.map(|(at, write)| (write.id, (at, write))).collect();

        let ids = identity::of_pages(self.catalog, commit, &reading);
        for (found, id) in reading.pages.iter().zip(&ids) {
            if let Some(file) = self.catalog.files.get_mut(&found.path) {
                file.role = Role::Page(*id);
            }
        }
        let earlier = self.earlier_pages(&ids, &reading.vacated)?;
        let mut settled: HashSet<EntryId> = ids.iter().copied().collect();
        let pages = std::mem::take(&mut reading.pages).into_iter().zip(ids);
        let mut nexts = self.after_pages(pages, commit, &writes, &earlier)?;
        nexts.extend(self.without_pages(reading, commit, &writes, &mut settled)?);
        for id in writes.keys().filter(|id| !settled.contains(id)) {
            nexts.extend(self.repeated_write(*id, &writes)?);
        }
        nexts.sort_by_key(|next| next.recorded.map_or(usize::MAX, |(at, _)| at));
        self.give_keys(&mut nexts);
        self.store(nexts, commit, record.as_ref().map(|record| record.batch))
    }

    /// The entries whose pages the commit added or changed.
    fn after_pages<'r>(
        &self,
        pages: impl Iterator<Item = (Found, EntryId)>,
        commit: &Commit,
        writes: &Writes<'r>,
        earlier: &HashMap<EntryId, Entry>,
    ) -> io::Result<Vec<Next<'r>>> {
        let neighbours = CommitNeighbours {
            replay: self,
            names: OnceCell::new(),
        };
        let mut nexts = Vec::new();
        for (found, id) in pages {
            let before = self.current(id)?;
            let is_external = before.as_ref().is_some_and(|before| before.entry.external);
            let recorded =
                write_of(writes, &found.entry).filter(|_| found.stated == Some(id) && !is_external);
            let file = Some(found.path.clone());
            let entry = match recorded {
                Some(_) => found.entry,
                None => {
                    let before = before.as_ref().map(|before| &before.entry);
                    let mut entry = edited(found, id, before, commit);
                    let before = before.filter(|before| before.is_live());
                    if let Some((before, file)) = before.zip(earlier.get(&id)) {
                        keep_corrected_description(&mut entry, before, file);
                    }
                    entry.revised_from(before, &neighbours)
                }
            };
            nexts.push(Next {
                entry,
                file,
                before,
                recorded,
            });
        }
        Ok(nexts)
    }

    /// The entries that the commit leaves without a page: tombstones, removed pages, and text typed into generated pages.
    fn without_pages<'r>(
        &self,
        files: CommitFiles,
        commit: &Commit,
        writes: &Writes<'r>,
        settled: &mut HashSet<EntryId>,
    ) -> io::Result<Vec<Next<'r>>> {
        let CommitFiles {
            typed,
            tombstones,
            vacated,
            ..
        } = files;
        let mut nexts = Vec::new();
        for entry in typed.into_iter().chain(tombstones.into_values()) {
            let before = self.current(entry.id)?;
            let recorded = write_of(writes, &entry);
            // A tombstone counts only where the page is gone, and once.
            let counts = before.as_ref().is_none_or(|before| {
                if before.entry.is_live() {
                    vacated.contains_key(&entry.id)
                        || self
                            .catalog
                            .heads
                            .get(&entry.id)
                            .is_some_and(|head| head.file.is_none())
                } else {
                    recorded.is_some()
                }
            });
            if counts && settled.insert(entry.id) {
                nexts.push(Next {
                    entry,
                    file: None,
                    before,
                    recorded,
                });
            }
        }
        for id in vacated.into_keys().filter(|id| settled.insert(*id)) {
            if let Some(before) = self.current(id)? {
                let entry = before.entry.tombstone(State::Deleted, commit.at);
                nexts.push(Next {
                    entry,
                    file: None,
                    before: Some(before),
                    recorded: None,
                });
            }
        }
        Ok(nexts)
    }

    /// A write of what the entry said already, which changes no file.
    fn repeated_write<'r>(&self, id: EntryId, writes: &Writes<'r>) -> io::Result<Option<Next<'r>>> {
        let Some(before) = self.current(id)? else {
            return Ok(None);
        };
        let written =
            as_published(&before.entry).find_map(|entry| Some((write_of(writes, &entry)?, entry)));
        let head = self.catalog.heads.get(&id);
        Ok(written.map(|(write, entry)| Next {
            entry,
            file: head.and_then(|head| head.file.clone()),
            before: Some(before),
            recorded: Some(write),
        }))
    }

    fn store(
        &mut self,
        nexts: Vec<Next<'_>>,
        commit: &Commit,
        batch: Option<BatchId>,
    ) -> io::Result<()> {
        let code = Code::derived(&[b"commit", commit.id.as_bytes()]);
        let mut item = 0;
        let review = self.review_for(&nexts)?;
        for mut next in nexts {
            let before = next.before.as_ref().map(|before| &before.entry);
            if self.catalog.summary.project.is_some()
                && next.entry.entry_type == Some(EntryType::User)
            {
                next.entry.entry_type = before.and_then(|before| before.entry_type);
            }
            let action = next.recorded.map(|(_, write)| write.change.action);
            next.entry.unreviewed |= review.was_bypassed(before, &next.entry, action);
            let (change, batch) = match next.recorded {
                Some((_, write)) => (write.change.clone(), batch),
                None if before == Some(&next.entry) => {
                    if let Some(head) = self.catalog.heads.get_mut(&next.entry.id) {
                        head.file = next.file;
                    }
                    continue;
                }
                None => {
                    if before.is_some_and(|before| before.updated == next.entry.updated) {
                        next.entry.updated = commit.at;
                    }
                    item += 1;
                    let (receipt, actor) = (Receipt::item(code, item), commit.author.clone());
                    (
                        Change::new(receipt, Action::HandEdit, actor, commit.at),
                        None,
                    )
                }
            };
            let version = Version::new(
                next.entry,
                next.before.map(|before| before.revision),
                change,
            );
            self.catalog
                .push(&self.revisions, &version, batch, next.file)?;
        }
        let count = self.catalog.rows.len();
        self.catalog.commits.push((commit.id.clone(), count));
        Ok(())
    }

    /// The review that a commit's writes are held to. One that lowers the setting is held to the new one.
    fn review_for(&self, nexts: &[Next<'_>]) -> io::Result<Review> {
        let id = Review::setting_id();
        let kept = self
            .current(id)?
            .map_or(Review::Off, |it| Review::in_setting(&it.entry));
        let set = nexts.iter().find(|next| next.entry.id == id);
        Ok(set.map_or(kept, |next| kept.min(Review::in_setting(&next.entry))))
    }

    /// An entry keeps its key, else gets the one that its page asks for, else the next.
    fn give_keys(&mut self, nexts: &mut [Next<'_>]) {
        let project = self.catalog.summary.project.as_ref();
        let prefix = project.map_or(Key::PERSONAL, ProjectKey::as_str);
        let mut wishing = Vec::new();
        for next in nexts {
            let before = next.before.as_ref().map(|before| &before.entry);
            let held = before.filter(|before| before.is_live());
            let held = held.and_then(|before| before.key.as_ref());
            let entry = &mut next.entry;
            if entry.is_live() && held.is_some() && entry.key.as_ref() == held {
                continue;
            }
            if let Some(key) = held {
                self.numbers.remove(&key.number());
            }
            // Counting on from the highest wish goes past the limit, and such keys must stand.
            let most = MOST_NUMBER.max(self.highest.saturating_add(1));
            entry
                .key
                .take_if(|key| key.prefix() != prefix || key.number() > most);
            match entry.key.as_ref().map_or(0, Key::number) {
                number if Key::EXTERNAL.contains(&number) => {
                    self.highest_external = self.highest_external.max(number)
                }
                number => self.highest = self.highest.max(number),
            }
            if entry.is_live() {
                wishing.push(entry);
            }
        }
        for entry in wishing {
            if !entry
                .key
                .as_ref()
                .is_some_and(|key| self.numbers.insert(key.number()))
            {
                let number =
                    if entry.external && Key::EXTERNAL.contains(&(self.highest_external + 1)) {
                        self.highest_external += 1;
                        self.highest_external
                    } else {
                        self.highest = Key::number_after(self.highest);
                        self.highest
                    };
                self.numbers.insert(number);
                entry.key = Some(Key::new(project, number));
            }
        }
    }

    /// What the files of these pages said before the commit, where a person had written them last.
    fn earlier_pages(
        &mut self,
        ids: &[EntryId],
        blobs: &BTreeMap<EntryId, String>,
    ) -> io::Result<HashMap<EntryId, Entry>> {
        let mut pages = HashMap::new();
        for id in ids {
            let by_hand = self
                .current(*id)?
                .filter(|it| it.change.action == Action::HandEdit);
            if let Some((before, blob)) = by_hand.zip(blobs.get(id)) {
                let text =
                    text::decode(&self.blobs.read(blob)?.unwrap_or_default()).unwrap_or_default();
                let page = page::parse(&host_page::without_additions(&text), &before.entry);
                pages.extend(page.map(|page| (*id, page.entry)));
            }
        }
        Ok(pages)
    }

    fn current(&self, id: EntryId) -> io::Result<Option<Version>> {
        let row = self.catalog.head_row(id);
        row.map(|row| self.revisions.read(row)).transpose()
    }
}

/// What the page of `entry` may say. The mark on a change that went around review is in no file.
fn as_published(entry: &Entry) -> impl Iterator<Item = Entry> + use<> {
    let mut unmarked = entry.clone();
    unmarked.unreviewed = false;
    [entry.clone(), unmarked].into_iter()
}

/// The pages that a commit leaves, as the rules for a person's edit see them.
struct CommitNeighbours<'a> {
    replay: &'a Replay<'a>,
    names: OnceCell<Targets<EntryId>>,
}

impl Neighbours for CommitNeighbours<'_> {
    fn space(&self) -> Space {
        (self.replay.catalog.summary.project.as_ref()).map_or(Space::Personal, |_| Space::Project)
    }

    fn named(&self, target: &str) -> Option<EntryId> {
        let pages = self
            .replay
            .catalog
            .files
            .iter()
            .filter_map(|(path, file)| match file.role {
                Role::Page(id) => Some((host_page::page_name(path)?, id)),
                _ => None,
            });
        self.names.get_or_init(|| pages.collect()).resolve(target)
    }

    fn has_sections(&self, page: EntryId) -> bool {
        let ids = self.replay.catalog.heads.keys();
        let mut versions = ids.filter_map(|id| self.replay.current(*id).ok().flatten());
        versions.any(|version| version.entry.parent == Some(page))
    }
}

/// An imported page has its description twice. When a person corrects one copy, the other stays in
/// the `file` until mnemo next writes it, and must not come back with their next edit.
fn keep_corrected_description(entry: &mut Entry, before: &Entry, file: &Entry) {
    if entry.description == file.description {
        entry.description.clone_from(&before.description);
    }
    let first = file.body.split_inclusive("\n\n").next().unwrap_or_default();
    let is_outdated = before.import_ref().is_some() && !before.body.starts_with(first);
    if let Some(rest) = entry.body.strip_prefix(first).filter(|_| is_outdated) {
        entry.body = format!(
            "{}\n\n{rest}",
            before.description.as_deref().unwrap_or_default()
        );
    }
}

/// The entry `id` as a person's commit left its page.
fn edited(found: Found, id: EntryId, before: Option<&Entry>, commit: &Commit) -> Entry {
    let mut entry = match before.filter(|before| before.is_live()) {
        Some(before) => {
            let mut known = before.clone();
            known.name.clone_from(&found.entry.name);
            if before.external {
                // Such a page's title may come from its first heading or its name, and follows them.
                known.title.clear();
            }
            let mut entry = page::parse(&found.text, &known).map_or(found.entry, |page| page.entry);
            (entry.key, entry.external) = (before.key.clone(), before.external);
            entry
        }
        None => {
            let mut entry = found.entry;
            if found.stated != Some(id) {
                entry.key = before.and_then(|before| before.key.clone());
                entry.author = commit.author.clone();
                (entry.created, entry.updated) = (commit.at, commit.at);
            }
            entry.external = found.is_foreign;
            entry
        }
    };
    (entry.id, entry.state) = (id, State::Live);
    if entry.external
        && entry.title == Note::parse(&format!("{}.md", entry.name), "").title(None)
        && let Some(title) = encoded_title(&entry.name)
    {
        entry.title = title;
    }
    entry.normalise();
    entry
}

/// The title that Gitea put into a file's name. `.-` at its end says that dashes are dashes.
fn encoded_title(name: &str) -> Option<String> {
    match name.strip_suffix(".-") {
        Some(literal) => Some(decoded(&literal.replace('+', " "))),
        None => (name.contains('%')).then(|| decoded(&name.replace(['-', '+'], " "))),
    }
}
