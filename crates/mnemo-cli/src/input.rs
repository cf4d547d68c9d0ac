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
    let mut bytes = Vec::new();
    let unreadable =
        |error: io::Error| Failure::refused(format!("cannot read stdin: {error}"), None);
    io::stdin()
        .take(MOST_FILE_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(unreadable)?;
    if bytes.len() as u64 > MOST_FILE_BYTES {
        return Err(Failure::refused(
            "the body is over the limit of 16 MiB",
            Some("split it into several entries".to_owned()),
        ));
    }
    let text = mnemo_entry::text::decode(&bytes)
        .map_err(|error| Failure::refused(format!("stdin: {error}"), error.advice()))?;
    Ok(Some(text).filter(|text| !text.trim().is_empty()))
}
