//! The files that keep a sync's state: JSON with a format version, and the remote that it is about.

use std::io::ErrorKind;

use camino::Utf8Path;
use mnemo_host::fs::{read_limited, write_private};
use mnemo_wiki::WikiError;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const FORMAT: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u64,
    remote: String,
    #[serde(flatten)]
    content: T,
}

pub(crate) fn read<T: DeserializeOwned + Default>(
    path: &Utf8Path,
    remote: &str,
) -> Result<T, WikiError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    let bytes = match read_limited(path, 1 << 30) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(T::default());
        }
        read => read.map_err(WikiError::io(path))?,
    };
    if let Some(newer) = serde_json::from_slice::<Versioned>(&bytes)
        .ok()
        .filter(|found| found.version > FORMAT)
    {
        return Err(WikiError::NewerFormat {
            place: path.to_string(),
            found: newer.version,
        });
    }
    let stored = serde_json::from_slice::<Stored<T>>(&bytes)
        .ok()
        .filter(|stored| stored.remote == remote);
    Ok(stored.map(|stored| stored.content).unwrap_or_default())
}

pub(crate) fn write(
    path: &Utf8Path,
    remote: &str,
    content: &impl Serialize,
) -> Result<(), WikiError> {
    let json = serde_json::to_vec(&Stored {
        version: FORMAT,
        remote: remote.to_owned(),
        content,
    });
    json.map_err(Into::into)
        .and_then(|json| write_private(path, json))
        .map_err(WikiError::io(path))
}
