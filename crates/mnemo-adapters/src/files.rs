//! Finding and reading an agent's files.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::Host;
use mnemo_host::fs::read_limited;

use crate::Error;

/// The folder that `variable` names, else `default`.
pub(crate) fn folder_in(host: &Host, variable: &str, default: Utf8PathBuf) -> Utf8PathBuf {
    host.var(variable)
        .filter(|value| !value.is_empty())
        .map_or(default, |value| host.cwd().join(value))
}

/// A file's text, or `None` if there is no such file.
pub(crate) fn read_text(path: &Utf8Path) -> Result<Option<String>, Error> {
    match read_limited(path, 16 << 20) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        read => String::from_utf8(read.map_err(Error::io(path))?)
            .map(Some)
            .map_err(|_| Error::new(path, "it is not UTF-8", "save it as UTF-8")),
    }
}
