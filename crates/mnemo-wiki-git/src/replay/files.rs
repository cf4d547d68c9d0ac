//! Sorts the files of one commit into pages, mnemo's own files, and what is ignored.

use std::collections::BTreeMap;
use std::io;

use mnemo_entry::{Entry, EntryId, Form, note, page, text};

use super::Replay;
use crate::catalog::{Role, Tracked, digest};
use crate::hidden::{self, Marker, Record};
use crate::history::{Commit, MOST_FILE_BYTES, Mode, Touched};
use crate::{generated, host_page, page_names};

#[derive(Default)]
pub(super) struct CommitFiles {
    pub(super) pages: Vec<Found>,
    /// What people typed into generated pages.
    pub(super) typed: Vec<Entry>,
    pub(super) tombstones: BTreeMap<EntryId, Entry>,
    /// The entries whose file was changed or removed, with the blob that it had.
    pub(super) vacated: BTreeMap<EntryId, String>,
    pub(super) record: Option<Record>,
}

/// A page that was added or changed.
pub(super) struct Found {
    pub(super) path: String,
    pub(super) blob: String,
    /// Without what publishing added.
    pub(super) text: String,
    /// The page on its own, with no earlier revision to fill its gaps.
    pub(super) entry: Entry,
    pub(super) is_foreign: bool,
    /// The id in its frontmatter.
    pub(super) stated: Option<EntryId>,
    /// The entry that had this path.
    pub(super) owner: Option<EntryId>,
}

/// A file's role, or why it is ignored.
type Verdict = Result<Role, String>;

impl Replay<'_> {
    pub(super) fn read(&mut self, commit: &Commit) -> io::Result<CommitFiles> {
        let mut reading = CommitFiles::default();
        let (removed, present): (Vec<&Touched>, Vec<&Touched>) =
            (commit.files.iter()).partition(|file| file.mode == Mode::Removed);
        for file in removed {
            if let Some(before) = self.catalog.files.remove(&file.path)
                && let Role::Page(id) = before.role
            {
                reading.vacated.insert(id, before.blob);
                let name = host_page::page_name(&file.path).unwrap_or_default();
                self.names.remove(&name.to_lowercase());
            }
        }
        for file in present {
            let before = self.catalog.files.remove(&file.path);
            let mut tracked = Tracked {
                blob: file.blob.clone(),
                digest: None,
                role: Role::Other,
                notice: None,
            };
            let verdict = match wanted(file) {
                Err(cause) => Err(cause.to_owned()),
                Ok(false) => Ok(Role::Other),
                Ok(true) => match self.blobs.read(&file.blob)? {
                    None => Err(format!("it is larger than {} MiB", MOST_FILE_BYTES >> 20)),
                    Some(bytes) => {
                        tracked.digest = Some(digest(&bytes));
                        if file.path.starts_with(hidden::FOLDER) {
                            self.hidden_file(&file.path, &bytes, &mut reading);
                            Ok(Role::Other)
                        } else {
                            self.page(commit, file, &bytes, before.as_ref(), &mut reading)?
                        }
                    }
                },
            };
            match verdict {
                Ok(role) => tracked.role = role,
                Err(cause) => {
                    tracked.notice = Some(format!("ignored: {cause}"));
                    // The entry stays as it was last read.
                    let role = before.map(|before| before.role);
                    tracked.role = role
                        .filter(|role| matches!(role, Role::Page(_)))
                        .unwrap_or(Role::Other);
                }
            }
            self.catalog.files.insert(file.path.clone(), tracked);
        }
        Ok(reading)
    }

    fn hidden_file(&mut self, path: &str, bytes: &[u8], reading: &mut CommitFiles) {
        if path == hidden::MARKER {
            // A marker that was damaged or removed still holds; the next commit restores it.
            let marker = &mut self.catalog.summary.marker;
            *marker = Some(Marker::read(bytes).or(marker.take()).unwrap_or_default());
        } else if path == hidden::RECORD {
            reading.record = serde_json::from_slice(bytes).ok();
        } else if let Ok(read) = serde_json::from_slice::<Entry>(bytes)
            && !read.is_live()
            && hidden::tombstone_id(path) == Some(read.id)
        {
            let mut entry = read.tombstone(read.state, read.updated);
            entry.successor = read.successor;
            reading.tombstones.insert(entry.id, entry);
        }
    }

    fn page(
        &mut self,
        commit: &Commit,
        file: &Touched,
        bytes: &[u8],
        before: Option<&Tracked>,
        reading: &mut CommitFiles,
    ) -> io::Result<Verdict> {
        let text = match text::decode(bytes) {
            Ok(text) => text,
            Err(error) => return Ok(Err(error.to_string())),
        };
        let name = host_page::page_name(&file.path).unwrap_or_default();
        let name = name.as_str();
        let owner = before.and_then(|before| match before.role {
            Role::Page(id) => Some((id, before.blob.clone())),
            _ => None,
        });

        let is_listing = page_names::is_listing(name);
        if (is_listing || page_names::is_home_or_sidebar(name)) && generated::is_untouched(&text) {
            if let Some((id, blob)) = owner {
                reading.vacated.insert(id, blob);
                self.names.remove(&name.to_lowercase());
            }
            return Ok(Ok(Role::Generated));
        }
        let was_generated = before.filter(|before| before.role == Role::Generated);
        if is_listing && owner.is_none() && (was_generated.is_some() || generated::has_stamp(&text))
        {
            let old = was_generated.map(|before| self.blobs.read(&before.blob));
            let old = old.transpose()?.flatten().unwrap_or_default();
            let entry = typed_into(name, &text::decode(&old).unwrap_or_default(), &text, commit);
            if !entry.body.is_empty() {
                reading.typed.push(entry);
            }
            return Ok(Ok(Role::Generated));
        }
        if page_names::is_frame(name) {
            return Ok(Ok(Role::Other));
        }

        // No page has this id, so it shows whether the file gave one.
        let unstated = EntryId::derived(&[b"no id", file.blob.as_bytes()]);
        let mut known = blank(unstated, commit);
        name.clone_into(&mut known.name);
        let text = host_page::without_additions(&text);
        let page = match page::parse(&text, &known) {
            Ok(page) => page,
            Err(newer) => return Ok(Err(newer.to_string())),
        };
        let owner = owner.or_else(|| self.take_over(&file.path, name));
        let holder = self.names.entry(name.to_lowercase());
        if *holder.or_insert_with(|| file.path.clone()) != file.path {
            let cause =
                "another file has this name, apart from letter case or extension; rename it";
            return Ok(Err(cause.to_owned()));
        }
        reading.pages.push(Found {
            path: file.path.clone(),
            blob: file.blob.clone(),
            text,
            is_foreign: page.foreign,
            stated: Some(page.entry.id).filter(|id| *id != unstated),
            entry: page.entry,
            owner: owner.as_ref().map(|(id, _)| *id),
        });
        reading.vacated.extend(owner);
        // It becomes a page once its entry is known.
        Ok(Ok(Role::Other))
    }

    /// Gitea saves an edit of `café.md` as `caf%C3%A9.md`, and never shows the first file again.
    /// Gives the entry of the file that `path` hides in this way, and that file's blob.
    fn take_over(&mut self, path: &str, name: &str) -> Option<(EntryId, String)> {
        let plain = Some(format!("{name}.md")).filter(|_| !path.starts_with(name))?;
        let hidden = self.catalog.files.get_mut(&plain)?;
        let (Role::Page(id), None) = (hidden.role, &hidden.notice) else {
            return None;
        };
        let is_external = self.catalog.heads.get(&id)?.external;
        hidden.role = if is_external {
            Role::Other
        } else {
            Role::Hidden
        };
        self.names.remove(&name.to_lowercase());
        Some((id, hidden.blob.clone()))
    }
}

fn blank(id: EntryId, commit: &Commit) -> Entry {
    Entry::new(id, Form::Page, commit.author.clone(), commit.at)
}

/// An entry with the lines that a person added to the generated page `name`.
fn typed_into(name: &str, old: &str, new: &str, commit: &Commit) -> Entry {
    let mut entry = blank(
        EntryId::derived(&[commit.id.as_bytes(), name.as_bytes()]),
        commit,
    );
    entry.name = format!("edits-to-{}-{:.7}", name.to_lowercase(), commit.id);
    entry.title = format!("Edits to {} by {}", name.replace('-', " "), commit.author);
    entry.body = generated::typed_lines(old, new);
    entry.normalise();
    entry
}

/// Whether the file is to be read, or why it cannot be.
fn wanted(file: &Touched) -> Result<bool, &'static str> {
    let parts = || file.path.split('/');
    let is_odd = file.path.len() > 400
        || text::printable(&file.path) != file.path
        || file.path.contains(['\\', '\u{fffd}', '\n', '\t'])
        || parts().any(|part| matches!(part, "" | "." | "..") || part.eq_ignore_ascii_case(".git"));
    match file.mode {
        Mode::Symlink => Err("it is a symbolic link"),
        Mode::Submodule => Err("it is a submodule"),
        _ if is_odd => Err("its path is not a safe file name; rename it"),
        _ if [hidden::MARKER, hidden::RECORD].contains(&file.path.as_str()) => Ok(true),
        _ if hidden::tombstone_id(&file.path).is_some() => Ok(true),
        _ => {
            Ok(note::markdown_stem(&file.path).is_some()
                && !parts().any(|part| part.starts_with('.')))
        }
    }
}
