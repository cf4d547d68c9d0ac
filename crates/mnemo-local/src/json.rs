//! mnemo's own small JSON files. Each carries a version, and a newer one is refused untouched.

use std::io::ErrorKind;

use camino::Utf8Path;
use mnemo_host::fs::{create_private_dir, read_limited, write_private};
use mnemo_host::{Host, Task};
use mnemo_settings::SETTINGS_LIMIT;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Error;

pub(crate) const FORMAT: u64 = 1;

/// The fix for a broken file that `task` writes anew.
pub fn redo(host: &Host, task: Task<'_>) -> String {
    format!("remove it, and run {} again", host.words(task))
}

/// Reads a file; `None` if it is missing or blank. `fix` is the hint for one that cannot be understood.
pub fn read<T: DeserializeOwned>(path: &Utf8Path, fix: &str) -> Result<Option<T>, Error> {
    let bytes = match read_limited(path, SETTINGS_LIMIT) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        read => read.map_err(|error| Error::file(path, error, fix))?,
    };
    let text = mnemo_entry::text::decode(&bytes)
        .map_err(|error| Error::file(path, error, "save it as UTF-8"))?;
    if text.trim().is_empty() {
        return Ok(None);
    }
    let invalid =
        |error: serde_json::Error| Error::file(path, mnemo_screen::redact(&error.to_string()), fix);
    let value: Value = serde_json::from_str(&text).map_err(invalid)?;
    if !value.is_object() {
        return Err(Error::file(path, "it is not a JSON object", fix));
    }
    if let Some(found) = value["version"].as_u64().filter(|found| *found > FORMAT) {
        return Err(Error::file(
            path,
            format!("it has format {found}, which is newer than this mnemo reads"),
            "upgrade mnemo; nothing was changed",
        ));
    }
    T::deserialize(value).map(Some).map_err(invalid)
}

/// Like [`read`], for a file that only mnemo writes. A blank one has lost what it said.
pub fn read_own<T: DeserializeOwned>(path: &Utf8Path, fix: &str) -> Result<Option<T>, Error> {
    match read(path, fix)? {
        None if path.exists() => Err(Error::file(path, "it is empty", fix)),
        read => Ok(read),
    }
}

/// Writes a file for its owner alone, unless it says that already.
pub fn write(path: &Utf8Path, content: &impl Serialize) -> Result<(), Error> {
    let mut value = serde_json::to_value(content).map_err(|error| Error::io(path)(error.into()))?;
    if let Some(fields) = value.as_object_mut() {
        fields.insert("version".to_owned(), FORMAT.into());
    }
    let text = format!("{value:#}\n");
    if read_limited(path, SETTINGS_LIMIT).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    path.parent()
        .map(create_private_dir)
        .transpose()
        .and_then(|_| write_private(path, text))
        .map_err(Error::io(path))
}
