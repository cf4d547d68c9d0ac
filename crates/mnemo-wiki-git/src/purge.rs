//! Writes the mirror's history again without a text.
//!
//! Each commit keeps its author, its time and the receipts of its writes, so clients still know what
//! they have seen. Pages are written from the purged revisions, since the files have checksums and
//! escapes in which a text could survive. The next commit makes the generated pages again.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write as _};

use mnemo_entry::{Entry, EntryId, page, text};
use mnemo_wiki::{BatchId, Purge, PurgeReport, Rewritten, Version, WikiError};

use crate::catalog::{Catalog, Revisions};
use crate::hidden::{self, Record, Recorded};
use crate::history::{self, Blobs, Commit, Mode, Touched};
use crate::mirror::{Mirror, NEXT};
use crate::{commit, generated, host_page, page_names};

/// A history without the text, not stored yet.
pub(crate) struct NewHistory {
    /// The revisions as they were.
    pub(crate) before: Vec<Version>,
    pub(crate) after: Rewritten,
    /// What `git fast-import` makes the commits from.
    stream: Vec<u8>,
}

impl NewHistory {
    pub(crate) fn plan(
        mirror: &Mirror,
        catalog: &Catalog,
        purge: &Purge,
    ) -> Result<Self, WikiError> {
        let before = Revisions::read_all(&mirror.path, &catalog.rows).map_err(mirror.io())?;
        let mut after = purge.rewrite(&before);
        let mut stream = Vec::new();
        if let Some(tip) = &catalog.summary.tip {
            let mut writer = Writer {
                purge,
                blobs: Blobs::open(mirror)?,
                stream: b"feature done\n".to_vec(),
                heads: HashMap::new(),
                paths: HashMap::new(),
                found: BTreeSet::new(),
            };
            let mut start = 0;
            let commits = history::commits(mirror, None, tip)?;
            for (commit, (_, end)) in commits.iter().zip(&catalog.commits) {
                let batch = catalog.rows[start..*end].iter().find_map(|row| row.batch);
                let versions = (&before[start..*end], &after.versions[start..*end]);
                writer
                    .commit(commit, batch, versions)
                    .map_err(mirror.io())?;
                start = *end;
            }
            after.report.files = writer.found.into_iter().collect();
            stream = writer.stream;
            stream.extend(b"done\n");
            note_merged_commits(mirror, tip, purge, &mut after.report)?;
        }
        Ok(Self {
            before,
            after,
            stream,
        })
    }

    /// Makes the commits in the mirror, and gives the last one.
    pub(crate) fn store(&mut self, mirror: &Mirror) -> Result<String, WikiError> {
        commit::import(mirror, std::mem::take(&mut self.stream))
    }
}

/// The new history has first parents only, so it also loses what only a merged branch had.
fn note_merged_commits(
    mirror: &Mirror,
    tip: &str,
    purge: &Purge,
    report: &mut PurgeReport,
) -> Result<(), WikiError> {
    if report.is_empty() && !mirror.run(&["rev-list", "--merges", tip], None)?.is_empty() {
        let log = mirror.run(&["log", "-p", "--format=%an %ae%n%B", tip], None)?;
        if purge.is_in(&String::from_utf8_lossy(&log).replace("\n+", "\n")) {
            report.files.push("a merged branch".to_owned());
        }
    }
    Ok(())
}

struct Writer<'a> {
    purge: &'a Purge,
    blobs: Blobs,
    stream: Vec<u8>,
    /// Each entry as the commits so far leave it: before the purge, and after it.
    heads: HashMap<EntryId, (&'a Entry, &'a Entry)>,
    /// The new path of each file whose path had the text.
    paths: HashMap<String, String>,
    /// The places that had the text, beside revisions.
    found: BTreeSet<String>,
}

impl<'a> Writer<'a> {
    fn commit(
        &mut self,
        commit: &Commit,
        batch: Option<BatchId>,
        (before, after): (&'a [Version], &'a [Version]),
    ) -> io::Result<()> {
        self.header(commit, batch.is_some(), after)?;
        // The pages that are written from revisions, by the names that the old commit has for them.
        let (mut own, mut external) = (BTreeSet::new(), HashMap::new());
        let mut recorded = Vec::new();
        for (old, new) in before.iter().zip(after) {
            let earlier = self.heads.insert(new.entry.id, (&old.entry, &new.entry));
            if new.entry.external {
                external.insert(old.entry.name.as_str(), new.entry.name.as_str());
            } else if !earlier.is_some_and(|(was, _)| was.external) {
                own.extend([old.entry.name.as_str()]);
                own.extend(earlier.map(|(was, _)| was.name.as_str()));
                if let Some((_, was)) = earlier {
                    self.remove(&path_of(was))?;
                }
                recorded.push(new);
            }
        }
        for file in &commit.files {
            let name = host_page::page_name(&file.path).unwrap_or_default();
            let is_record =
                file.path == hidden::RECORD || hidden::tombstone_id(&file.path).is_some();
            let is_own = !name.is_empty() && own.contains(name.as_str());
            if !is_record && !is_own {
                self.carry(file, &name, external.get(name.as_str()).copied())?;
            }
        }
        let batch = batch.unwrap_or_else(|| BatchId::derived(&[b"commit", commit.id.as_bytes()]));
        self.record(batch, &recorded)
    }

    fn header(&mut self, commit: &Commit, is_ours: bool, versions: &[Version]) -> io::Result<()> {
        let mut author = commit.author.clone();
        if self.purge.out_of_author(&mut author) || (!is_ours && self.purge.is_in(&commit.message))
        {
            self.found.insert("a commit's author or message".to_owned());
        }
        // Our messages cut titles short, which may leave half of the text.
        let message = match is_ours {
            true => commit::message(versions.iter().map(|version| {
                let before = self.heads.get(&version.entry.id).map(|(_, entry)| *entry);
                (before.filter(|entry| entry.is_live()), &version.entry)
            })),
            false => self.purge.out_of(&commit.message),
        };
        let (name, email) = (&author.name, &author.email);
        let (seconds, length) = (commit.at.millis().max(0) / 1000, message.len());
        write!(
            self.stream,
            "commit {NEXT}\ncommitter {name} <{email}> {seconds} +0000\ndata {length}\n{message}\n"
        )
    }

    /// Writes the pages and tombstones of `versions`, and the record that vouches for them.
    fn record(&mut self, batch: BatchId, versions: &[&Version]) -> io::Result<()> {
        let mut writes = Vec::new();
        for Version { entry, change, .. } in versions {
            let (text, read) = if entry.is_live() {
                let text = page::render(entry);
                let read = page::parse(&text, entry).map_err(io::Error::other)?.entry;
                (host_page::literal(&text), read)
            } else {
                (hidden::json(entry), entry.clone())
            };
            self.put(&path_of(entry), text.as_bytes())?;
            writes.push(Recorded {
                id: entry.id,
                content: hidden::content_of(&read),
                change: change.clone(),
            });
        }
        if writes.is_empty() {
            return Ok(());
        }
        let record = hidden::json(&Record { batch, writes });
        self.put(hidden::RECORD, record.as_bytes())
    }

    /// Takes over a file that is not written from a revision. `new_name` is that of a person's page.
    fn carry(&mut self, file: &Touched, name: &str, new_name: Option<&str>) -> io::Result<()> {
        let path = self.new_path(&file.path, name, new_name);
        let mode = match file.mode {
            Mode::Removed => return self.remove(&path),
            Mode::File => "100644",
            Mode::Symlink => "120000",
            Mode::Submodule => "160000",
        };
        let is_read = file.mode != Mode::Submodule && file.path != hidden::MARKER;
        let bytes = is_read.then(|| self.blobs.read(&file.blob)).transpose()?;
        let text = bytes.flatten().and_then(|bytes| text::decode(&bytes).ok());
        if let Some(text) = text {
            let is_generated = (page_names::is_listing(name) && generated::has_stamp(&text))
                || (page_names::is_home_or_sidebar(name) && generated::is_untouched(&text));
            if is_generated {
                return self.remove(&path);
            }
            let plain = host_page::without_additions(&text);
            let new = self.purge.out_of(&plain);
            // A page of ours that only gained a link stays as its last revision left it.
            let is_ours = |(old, _): &(&Entry, &Entry)| !old.external && old.name == name;
            if !name.is_empty() && self.heads.values().any(is_ours) {
                return Ok(());
            }
            if new != plain && new_name.is_none() {
                self.found.insert(path.clone());
            }
            if new != text {
                return self.put(&path, new.as_bytes());
            }
        }
        writeln!(
            self.stream,
            "M {mode} {} {}",
            file.blob,
            commit::quoted(&path)
        )
    }

    fn new_path(&mut self, path: &str, name: &str, new_name: Option<&str>) -> String {
        if let Some(known) = self.paths.get(path) {
            return known.clone();
        }
        let mut new = match new_name {
            Some(new) if new != name => format!("{new}.md"),
            _ if path == hidden::MARKER => path.to_owned(),
            _ => self.purge.out_of_name(path),
        };
        if new != path {
            while self.paths.values().any(|taken| *taken == new) {
                new = new.replacen("purged", "purged-2", 1);
            }
            self.paths.insert(path.to_owned(), new.clone());
            let is_entry =
                new_name.is_some() || self.heads.values().any(|(old, _)| old.name == name);
            self.found.extend((!is_entry).then(|| new.clone()));
        }
        new
    }

    fn put(&mut self, path: &str, bytes: &[u8]) -> io::Result<()> {
        let (path, length) = (commit::quoted(path), bytes.len());
        writeln!(self.stream, "M 100644 inline {path}\ndata {length}")?;
        self.stream.extend(bytes);
        writeln!(self.stream)
    }

    fn remove(&mut self, path: &str) -> io::Result<()> {
        writeln!(self.stream, "D {}", commit::quoted(path))
    }
}

fn path_of(entry: &Entry) -> String {
    if entry.is_live() {
        format!("{}.md", entry.name)
    } else {
        hidden::tombstone_path(entry.id)
    }
}
