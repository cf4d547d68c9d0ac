//! What an agent remembers by itself.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::text;
use mnemo_host::fs::read_limited;

use crate::Error;

/// One checkout's share of what an agent remembers by itself.
#[derive(Debug)]
pub struct OwnMemory {
    /// What it remembers of this checkout.
    pub here: Notes,
    /// What it remembers of the user, in every checkout.
    pub everywhere: Option<Notes>,
    /// A sentence on each part of its files that is in neither.
    pub left_out: Vec<String>,
}

/// Where some notes are.
#[derive(Debug)]
pub enum Notes {
    /// A folder of Markdown files.
    Folder(Utf8PathBuf),
    /// Names and texts that were cut from this file.
    Cut(Utf8PathBuf, Vec<(String, String)>),
}

/// A file's text without its private passages, which may span several sections. A missing file is empty.
pub(crate) fn public_text(path: &Utf8Path) -> Result<String, Error> {
    let bytes = match read_limited(path, 16 << 20) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
        read => read.map_err(Error::io(path))?,
    };
    let whole =
        text::decode(&bytes).map_err(|error| Error::new(path, error, "save it as UTF-8"))?;
    let public = mnemo_screen::remove_private(&whole).map_err(|stray| {
        let problem = format!(
            "line {} closes a private passage that was never opened",
            stray.line
        );
        Error::new(path, problem, "add the <private> before it")
    })?;
    Ok(public.text().to_owned())
}

/// A section's text below its heading.
pub(crate) fn without_heading(section: &str) -> &str {
    section
        .trim()
        .split_once('\n')
        .map_or("", |(_, body)| body.trim())
}
