//! The files that an import reads: a folder's, or names and contents from elsewhere.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use camino::Utf8Path;
use mnemo_entry::{EntryId, Timestamp, note};

use super::Status;
use crate::Error;
use crate::content::MOST_FILE_BYTES;

/// The most files that one folder may hold.
pub const MOST_FILES: usize = 100_000;

/// Names the files of its folder that are personal whatever their type, and the hashes of their lines, one on each line. It travels with a copy of the folder.
pub const PERSONAL_LIST: &str = ".mnemo-personal";
const MOST_DEPTH: usize = 16;

/// Who gets to read a source's entries, unless the user's globs say otherwise.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Reach {
    /// Each file goes where its type says.
    #[default]
    ByType,
    /// All of it is personal, and shows in this project.
    Personal,
    /// All of it is personal, and shows in every project. Another project's import finds it there already.
    Desk,
}

/// A list of memory files, and where they are from.
#[derive(Debug, Clone)]
pub struct Source {
    label: String,
    place: String,
    machine: String,
    pub(super) held: bool,
    pub(super) reach: Reach,
    pub(super) agent: Option<String>,
    pub(super) files: Vec<File>,
    /// What the folder's [`PERSONAL_LIST`] names.
    pub(super) personal: HashSet<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct File {
    pub(super) name: String,
    content: Content,
}

#[derive(Debug, Clone, PartialEq)]
enum Content {
    OnDisk {
        path: PathBuf,
        len: u64,
        modified: Option<SystemTime>,
    },
    Given(Vec<u8>),
    Folder(PathBuf),
    Unread(Status, String),
}

impl Source {
    /// The files of `folder` and its subfolders, without hidden ones. Contents are read during the import.
    pub fn of_folder(folder: impl AsRef<Utf8Path>) -> Result<Self, Error> {
        Self::top_level_of(folder)?.with_subfolders()
    }

    /// The files of `folder`, with or without those of its subfolders.
    pub fn read(folder: &Utf8Path, subfolders: bool) -> Result<Self, Error> {
        if subfolders {
            Self::of_folder(folder)
        } else {
            Self::top_level_of(folder)
        }
    }

    /// Like [`of_folder`](Self::of_folder), without the files in subfolders.
    pub(crate) fn top_level_of(folder: impl AsRef<Utf8Path>) -> Result<Self, Error> {
        let folder = folder.as_ref();
        let mut source = Self::sorted(
            folder.as_str(),
            list(folder.as_std_path(), "").map_err(Error::io(folder))?,
        );
        within_limit(folder.as_str(), source.files.len())?;
        let path = folder.join(PERSONAL_LIST);
        // Also a link that leads nowhere: without the list, personal files would be shared.
        if path.symlink_metadata().is_ok() {
            let bytes =
                mnemo_host::fs::read_limited(&path, MOST_FILE_BYTES).map_err(Error::io(&path))?;
            let names = mnemo_entry::text::decode(&bytes)
                .map_err(|error| Error::refused(format!("{path}: {error}"), "save it as UTF-8"))?;
            source.personal = names.lines().map(|name| name.trim().to_owned()).collect();
        }
        Ok(source)
    }

    /// With the files of its subfolders in their place, each named by its path. A link to a folder is not followed.
    pub fn with_subfolders(mut self) -> Result<Self, Error> {
        let mut open = std::mem::take(&mut self.files);
        while let Some(file) = open.pop() {
            match &file.content {
                Content::Folder(path)
                    if !path.is_symlink() && file.name.matches('/').count() < MOST_DEPTH =>
                {
                    match list(path, &format!("{}/", file.name)) {
                        Ok(below) => open.extend(below),
                        Err(error) => self.files.push(File {
                            content: unread(&error),
                            ..file
                        }),
                    }
                }
                _ => self.files.push(file),
            }
            within_limit(&self.label, self.files.len() + open.len())?;
        }
        self.files.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(self)
    }

    /// Files that are already in hand. `label` stands for their folder: a later import under the
    /// same label supersedes the entries of files that changed.
    pub fn of_files(
        label: &str,
        files: impl IntoIterator<Item = (impl Into<String>, impl Into<Vec<u8>>)>,
    ) -> Result<Self, Error> {
        let mut given = Vec::new();
        for (name, bytes) in files {
            let name: String = name.into();
            let content = if name.contains(['/', '\\']) {
                Content::Unread(Status::Refused, "a file name, not a path, is needed".into())
            } else {
                Content::Given(bytes.into())
            };
            given.push(File { name, content });
            within_limit(label, given.len())?;
        }
        given.retain(|file| {
            !file.name.starts_with('.') || matches!(file.content, Content::Unread(..))
        });
        Ok(Self::sorted(label, given))
    }

    /// Names the machine, so that equal paths on two machines are two folders. Only a hash of it is stored.
    #[must_use]
    pub fn on_machine(self, machine: impl Into<String>) -> Self {
        Self {
            machine: machine.into(),
            ..self
        }
    }

    /// Marks the entries as the own memory of this subagent.
    #[must_use]
    pub fn of_agent(self, agent: impl Into<String>) -> Self {
        Self {
            agent: Some(agent.into()),
            ..self
        }
    }

    /// Says who gets to read the entries.
    #[must_use]
    pub fn reaching(self, reach: Reach) -> Self {
        Self { reach, ..self }
    }

    /// Treats the files as those of `folder`, as for its archive.
    #[must_use]
    pub fn standing_for(self, folder: &Utf8Path) -> Self {
        Self {
            place: folder.to_string(),
            ..self
        }
    }

    /// Keeps every file personal until the folder is imported without this.
    #[must_use]
    pub fn held(self, held: bool) -> Self {
        Self { held, ..self }
    }

    /// Whether it is [`held`](Self::held).
    pub fn is_held(&self) -> bool {
        self.held
    }

    /// The folder or label.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The folder that the files count as being in.
    pub fn place(&self) -> &Utf8Path {
        Utf8Path::new(&self.place)
    }

    /// What a glob may call the files: a subagent's also `AGENT/NAME`.
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.files.iter().flat_map(|file| {
            let of_agent = self
                .agent
                .iter()
                .map(|agent| format!("{agent}/{}", file.name));
            of_agent.chain([file.name.clone()])
        })
    }

    /// Whether there are no files at all.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Whether both have the same names, sizes and times.
    pub fn looks_like(&self, other: &Self) -> bool {
        let look = |file: &File| match &file.content {
            Content::OnDisk { len, modified, .. } => (file.name.clone(), Some((*len, *modified))),
            _ => (file.name.clone(), None),
        };
        self.files.iter().map(look).eq(other.files.iter().map(look))
    }

    pub(super) fn origin(&self, held: bool) -> String {
        origin_hash(&self.machine, &self.place, held)
    }

    /// The origins that an entry can have which was imported from `folder` on `machine`.
    pub fn origins(machine: &str, folder: &Utf8Path) -> [String; 2] {
        [false, true].map(|held| origin_hash(machine, folder.as_str(), held))
    }

    pub(super) fn sorted(label: &str, mut files: Vec<File>) -> Self {
        files.sort_by(|a, b| a.name.cmp(&b.name));
        Self {
            label: label.to_owned(),
            place: label.to_owned(),
            machine: String::new(),
            held: false,
            reach: Reach::default(),
            agent: None,
            files,
            personal: HashSet::new(),
        }
    }
}

fn origin_hash(machine: &str, place: &str, held: bool) -> String {
    let hash = EntryId::derived(&[machine.as_bytes(), place.as_bytes(), &[u8::from(held)]]);
    format!("{hash:.16}")
}

/// The files of one folder that are not hidden, with `prefix` before each name. It stops one past the limit.
fn list(folder: &Path, prefix: &str) -> io::Result<Vec<File>> {
    let is_hidden =
        |file: &std::fs::DirEntry| file.file_name().as_encoded_bytes().starts_with(b".");
    let shown = std::fs::read_dir(folder)?.filter(|file| !file.as_ref().is_ok_and(is_hidden));
    let read = |file: io::Result<std::fs::DirEntry>| {
        let file = file?;
        let metadata = file.metadata().and_then(|link| {
            if link.is_symlink() {
                std::fs::metadata(file.path())
            } else {
                Ok(link)
            }
        });
        let content = match metadata {
            Ok(found) if found.is_dir() => Content::Folder(file.path()),
            Ok(found) if !found.is_file() => {
                Content::Unread(Status::Skipped, "not a regular file".into())
            }
            Ok(found) => Content::OnDisk {
                path: file.path(),
                len: found.len(),
                modified: found.modified().ok(),
            },
            Err(error) if error.kind() == ErrorKind::PermissionDenied => unread(&error),
            Err(error) if error.kind() != ErrorKind::NotFound && !file.path().is_symlink() => {
                unread(&error)
            }
            Err(_) => Content::Unread(Status::Skipped, "a link that leads to no file".into()),
        };
        let name = format!("{prefix}{}", spelled(file.file_name().as_encoded_bytes()));
        Ok(File { name, content })
    };
    shown.take(MOST_FILES + 1).map(read).collect()
}

/// How a file ends without giving an entry, and why.
pub(super) type Ending = (Status, String);

impl File {
    pub(super) fn path(&self) -> Option<&Path> {
        if let Content::OnDisk { path, .. } = &self.content {
            Some(path)
        } else {
            None
        }
    }

    /// The bytes and the file's time, or why it ends here.
    pub(super) fn read(&self) -> Result<(Cow<'_, [u8]>, Option<Timestamp>), Ending> {
        match &self.content {
            Content::Unread(status, reason) => Err((*status, reason.clone())),
            Content::Folder(path) => Err((
                Status::Skipped,
                if path.is_symlink() {
                    "a link to a folder, which is not followed"
                } else {
                    "a folder that is left out"
                }
                .to_owned(),
            )),
            _ if note::markdown_stem(&self.name).is_none() => {
                Err((Status::Skipped, "not a Markdown file".to_owned()))
            }
            Content::Given(bytes) if bytes.len() as u64 > MOST_FILE_BYTES => Err(too_large()),
            Content::Given(bytes) => Ok((bytes.into(), None)),
            Content::OnDisk { path, modified, .. } => {
                Ok((read_file(path)?.into(), modified.map(Timestamp::from)))
            }
        }
    }
}

pub(super) fn read_file(path: &Path) -> Result<Vec<u8>, Ending> {
    mnemo_host::fs::read_limited(path, MOST_FILE_BYTES).map_err(|error| match error.kind() {
        ErrorKind::FileTooLarge => too_large(),
        _ => (Status::Failed, format!("cannot read it: {error}")),
    })
}

/// A file name as text. Bytes that are not UTF-8 become `%XX`, so that two such names stay two.
fn spelled(name: &[u8]) -> String {
    let mut text = String::new();
    for chunk in name.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|byte| format!("%{byte:02X}")));
    }
    text
}

fn too_large() -> Ending {
    let reason = "it is over the limit of 16 MiB a file; split it, or pass --exclude";
    (Status::Refused, reason.to_owned())
}

fn unread(error: &io::Error) -> Content {
    Content::Unread(Status::Failed, format!("cannot read it: {error}"))
}

fn within_limit(label: &str, count: usize) -> Result<(), Error> {
    if count > MOST_FILES {
        return Err(Error::refused(
            format!("{label} holds more than the limit of 100,000 files"),
            "split it, and import each folder with --path",
        ));
    }
    Ok(())
}
