//! The body of an entry, from `--body` or stdin.

use std::io::{self, IsTerminal, Read};

use mnemo_orchestrator::import::MOST_FILE_BYTES;

use crate::failure::Failure;

/// The body that was given. A terminal is never waited for: nothing prompts.
pub(crate) fn body(flag: Option<String>) -> Result<Option<String>, Failure> {
    if let Some(text) = flag.filter(|text| text != "-") {
        return Ok(Some(text));
    }
    if io::stdin().is_terminal() {
        return Ok(None);
    }
    Ok(Some(text("stdin", io::stdin())?).filter(|text| !text.trim().is_empty()))
}

/// Whether text has arrived on stdin. It reads none, since that may belong to a shell's loop.
pub(crate) fn is_waiting() -> bool {
    #[cfg(unix)]
    let bytes = rustix::io::ioctl_fionread(io::stdin()).unwrap_or_default();
    #[cfg(not(unix))]
    let bytes = 0;
    bytes != 0 && !io::stdin().is_terminal()
}

/// All the text of `source`, which messages call `name`.
pub(crate) fn text(name: &str, source: impl Read) -> Result<String, Failure> {
    let mut bytes = Vec::new();
    let unreadable =
        |error: io::Error| Failure::refused(format!("cannot read {name}: {error}"), None);
    source
        .take(MOST_FILE_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(unreadable)?;
    if bytes.len() as u64 > MOST_FILE_BYTES {
        return Err(Failure::refused(
            "the body is over the limit of 16 MiB",
            Some("split it into several entries".to_owned()),
        ));
    }
    mnemo_entry::text::decode(&bytes)
        .map_err(|error| Failure::refused(format!("{name}: {error}"), error.advice()))
}
