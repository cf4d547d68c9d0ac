//! The files that the user keeps from the team. Their entries cannot always tell: a file may have
//! been excluded or refused, or its entry undone or made in another project.
//!
//! A record only grows, by lines of `personal HASH` or `project HASH`, and a hash's last line counts.

use std::collections::{BTreeSet, HashSet};
use std::fs::OpenOptions;
use std::io::{ErrorKind, Write};

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::note::Note;
use mnemo_entry::{EntryId, EntryType, Space};
use mnemo_host::fs::{create_private_dir, read_limited, write_atomic};
use mnemo_orchestrator::Error;
use mnemo_orchestrator::import::{PERSONAL_LIST, Source};

use crate::Site;
use crate::archives::{original, record_of};

pub(crate) struct Kept {
    /// The record of one folder and its archives.
    own: Record,
    /// What every folder's record holds. A file's lines stay the same when it is renamed or copied.
    anywhere: HashSet<EntryId>,
}

/// Hashes of names and lines, since either may be a secret.
struct Record {
    path: Utf8PathBuf,
    personal: HashSet<EntryId>,
}

fn hash(text: &str) -> EntryId {
    EntryId::derived(&[text.as_bytes()])
}

impl Kept {
    pub(crate) fn load(site: &Site, folder: &Utf8Path) -> Result<Self, Error> {
        let own = Record::load(record_of(site, original(folder)).with_extension("kept"))?;
        let mut anywhere = HashSet::new();
        let files = match site.state_dir.read_dir_utf8() {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            listed => listed.and_then(Iterator::collect),
        };
        for file in files.map_err(Error::io(&site.state_dir))? {
            if file.path().extension() == Some("kept") {
                anywhere.extend(Record::load(file.into_path())?.personal);
            }
        }
        Ok(Self { own, anywhere })
    }

    pub(crate) fn has(&self, file: &str) -> bool {
        !self.own.personal.is_empty() && self.own.personal.contains(&hash(file))
    }

    pub(crate) fn lines(&self) -> &HashSet<EntryId> {
        &self.anywhere
    }

    /// Stores who is to read these files of `source`.
    pub(crate) fn note<'a>(
        &mut self,
        source: &Source,
        wishes: impl IntoIterator<Item = (&'a str, Space)> + Clone,
    ) -> Result<(), Error> {
        let lines = |(file, space)| {
            source
                .lines_of(file)
                .into_iter()
                .map(move |line| (line, space))
        };
        self.own.note(wishes.clone().into_iter().flat_map(lines))?;
        self.note_names(wishes)
    }

    /// Lists the kept files in their own folder, so that a copy on another machine keeps them too.
    pub(crate) fn mark(&self, folder: &Utf8Path) -> Result<(), Error> {
        if self.own.personal.is_empty() {
            return Ok(());
        }
        let source = Source::of_folder(folder)?;
        let kept: Vec<String> = source.names().filter(|name| self.has(name)).collect();
        list_personal(&source, &kept, |_| false)
    }

    pub(crate) fn note_names<'a>(
        &mut self,
        wishes: impl IntoIterator<Item = (&'a str, Space)>,
    ) -> Result<(), Error> {
        self.own
            .note(wishes.into_iter().map(|(file, space)| (hash(file), space)))
    }
}

/// Adds these files of `source` to its folder's list, by name and by their lines, unless they say
/// themselves that they are personal. The names that are `shared` go.
pub(crate) fn list_personal(
    source: &Source,
    files: &[String],
    shared: impl Fn(&str) -> bool,
) -> Result<(), Error> {
    let path = source.place().join(PERSONAL_LIST);
    let listed = match read_text(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => read.map_err(Error::io(&path))?,
    };
    let would_be_shared = |file: &&String| {
        let text = match read_text(&source.place().join(file)) {
            Ok(text) => text,
            // What cannot be read today may be shared once it can.
            Err(_) => return mnemo_entry::note::markdown_stem(file).is_some(),
        };
        let note = Note::parse(file.rsplit('/').next().unwrap_or(file), &text);
        !note.is_personal && note.entry_type.is_some_and(|it| it != EntryType::User)
    };
    let files = files.iter().filter(would_be_shared);
    let lines = files
        .clone()
        .flat_map(|file| source.lines_of(file))
        .map(|line| line.to_string());
    let kept = listed
        .lines()
        .filter(|file| !shared(file))
        .map(str::to_owned);
    let all: BTreeSet<String> = kept.chain(files.cloned()).chain(lines).collect();
    let text: String = all.iter().flat_map(|line| [line, "\n"]).collect();
    if text == listed {
        Ok(())
    } else {
        write_atomic(&path, text).map_err(Error::io(path))
    }
}

fn read_text(path: &Utf8Path) -> std::io::Result<String> {
    let bytes = read_limited(path, mnemo_orchestrator::import::MOST_FILE_BYTES)?;
    mnemo_entry::text::decode(&bytes).map_err(|error| std::io::Error::other(error.to_string()))
}

impl Record {
    fn load(path: Utf8PathBuf) -> Result<Self, Error> {
        let bytes = match read_limited(&path, 256 << 20) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.map_err(Error::io(&path))?,
        };
        let mut personal = HashSet::new();
        for line in String::from_utf8_lossy(&bytes).lines() {
            let (space, name) = line.split_once(' ').unwrap_or((line, ""));
            let is_cut_short = Space::ALL
                .iter()
                .any(|whole| whole.as_str().starts_with(space))
                && name.bytes().all(|byte| byte.is_ascii_hexdigit());
            match (space.parse(), name.parse()) {
                (Ok(Space::Personal), Ok(name)) => personal.insert(name),
                (Ok(Space::Project), Ok(name)) => personal.remove(&name),
                _ if is_cut_short => continue,
                _ => {
                    return Err(Error::refused(
                        format!("{path}, the record of the files that stay personal, is damaged"),
                        "remove it, and read the plan of a dry run before you import again",
                    ));
                }
            };
        }
        Ok(Self { path, personal })
    }

    fn note(&mut self, wishes: impl Iterator<Item = (EntryId, Space)>) -> Result<(), Error> {
        let mut lines = String::new();
        for (hash, space) in wishes {
            let changed = match space {
                Space::Personal => self.personal.insert(hash),
                Space::Project => self.personal.remove(&hash),
            };
            if changed {
                // The line end comes first, so that a line which was cut short costs only itself.
                lines += &format!("\n{space} {hash}");
            }
        }
        if lines.is_empty() {
            return Ok(());
        }
        let append = || {
            self.path.parent().map(create_private_dir).transpose()?;
            let mut file = OpenOptions::new()
                .append(true)
                .create(true)
                .open(&self.path)?;
            file.write_all(lines.as_bytes())?;
            file.sync_data()
        };
        append().map_err(Error::io(&self.path))
    }
}
