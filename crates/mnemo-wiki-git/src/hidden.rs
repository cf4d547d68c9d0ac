//! The files under `.mnemo-wiki/`, which wiki hosts keep and do not show.

use mnemo_entry::{Entry, EntryId, ProjectKey, Space};
use mnemo_wiki::{BatchId, Change, Revision, WikiError};
use serde::{Deserialize, Serialize};

pub(crate) const FOLDER: &str = ".mnemo-wiki";
pub(crate) const MARKER: &str = ".mnemo-wiki/wiki.json";
pub(crate) const RECORD: &str = ".mnemo-wiki/batch.json";
pub(crate) const TOMBSTONES: &str = ".mnemo-wiki/tombstones";

const FORMAT: u64 = 1;

/// Says whose wiki a remote is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Marker {
    format: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    space: Option<Space>,
    #[serde(skip_serializing_if = "Option::is_none")]
    project: Option<ProjectKey>,
}

impl Marker {
    pub(crate) fn new(project: Option<&ProjectKey>) -> Self {
        Self {
            format: FORMAT,
            space: Some(project.map_or(Space::Personal, |_| Space::Project)),
            project: project.cloned(),
        }
    }

    /// A later format may have other fields, so its number is read on its own.
    pub(crate) fn read(bytes: &[u8]) -> Option<Self> {
        let fields: serde_json::Value = serde_json::from_slice(bytes).ok()?;
        let format = fields.get("format")?.as_u64()?;
        if format > FORMAT {
            return Some(Self {
                format,
                ..Self::default()
            });
        }
        let marker: Self = serde_json::from_value(fields).ok()?;
        (marker == Self::new(marker.project.as_ref())).then_some(marker)
    }

    /// Whether the remote at `place` may be used as the wiki of `project`.
    pub(crate) fn admit(&self, project: Option<&ProjectKey>, place: &str) -> Result<(), WikiError> {
        let place = place.to_owned();
        if self.format > FORMAT {
            let found = self.format;
            return Err(WikiError::NewerFormat { place, found });
        }
        let reason = match (self.project.as_ref(), project) {
            _ if self.space.is_none() => {
                format!("its {MARKER} is damaged; restore that file from the history")
            }
            (Some(theirs), Some(ours)) if theirs != ours => format!(
                "it is the wiki of project {theirs}, not {ours}; give each project a remote of its own"
            ),
            (Some(theirs), None) => format!(
                "it is the wiki of project {theirs}, which its team reads; give the personal space a remote of its own"
            ),
            (None, Some(ours)) => format!(
                "it holds someone's personal space; give project {ours} a remote of its own"
            ),
            _ => return Ok(()),
        };
        Err(WikiError::Invalid { place, reason })
    }
}

/// What the pages of one commit do not say about its writes.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) batch: BatchId,
    pub(crate) writes: Vec<Recorded>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Recorded {
    pub(crate) id: EntryId,
    /// Ties the record to one state of the entry. Any other state is a person's edit.
    pub(crate) content: Revision,
    pub(crate) change: Change,
}

pub(crate) fn content_of(entry: &Entry) -> Revision {
    Revision::of(entry, &[])
}

pub(crate) fn tombstone_path(id: EntryId) -> String {
    format!("{TOMBSTONES}/{id}.json")
}

pub(crate) fn tombstone_id(path: &str) -> Option<EntryId> {
    let name = path.strip_prefix(TOMBSTONES)?.strip_prefix('/')?;
    name.strip_suffix(".json")?.parse().ok()
}

pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}
