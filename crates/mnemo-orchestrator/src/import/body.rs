//! A draft's text. An import of very many files reads each again when it needs it, so that it does not hold them all.

use std::borrow::Cow;
use std::cell::Cell;
use std::path::{Path, PathBuf};

use mnemo_entry::note::Note;
use mnemo_entry::{Ref, text};

use super::source::read_file;

pub(super) enum Body {
    Held(String),
    InFile {
        path: PathBuf,
        hash: Ref,
        /// Once it could not be read, whatever was decided without it must not be written.
        is_lost: Cell<bool>,
    },
}

impl Body {
    pub(super) fn unload(&mut self, path: &Path) {
        *self = Self::InFile {
            path: path.to_owned(),
            hash: Ref::derived(&[self.text().as_bytes()]),
            is_lost: Cell::new(false),
        };
    }

    /// `None` if the file no longer has it.
    pub(super) fn whole(&self) -> Option<Cow<'_, str>> {
        let (path, hash, is_lost) = match self {
            Self::Held(text) => return Some(text.into()),
            Self::InFile {
                path,
                hash,
                is_lost,
            } => (path, hash, is_lost),
        };
        let read = || {
            let whole = text::decode(&read_file(path).ok()?).ok()?;
            Some(
                Note::parse(
                    &path.file_name()?.to_string_lossy(),
                    mnemo_screen::remove_private(&whole).ok()?.text(),
                )
                .body,
            )
        };
        let body =
            read().filter(|body| !is_lost.get() && Ref::derived(&[body.as_bytes()]) == *hash);
        is_lost.set(body.is_none());
        body.map(Cow::Owned)
    }

    pub(super) fn text(&self) -> Cow<'_, str> {
        self.whole().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_read_again_without_its_private_passages_unless_the_file_has_changed() {
        let file = tempfile::NamedTempFile::with_suffix(".md").unwrap();
        let saved = "---\ntype: project\n---\nShip<private> late</private>.";
        std::fs::write(&file, saved).unwrap();
        let mut body = Body::Held("Ship.".to_owned());
        body.unload(file.path());
        assert_eq!(body.whole().as_deref(), Some("Ship."));
        for text in ["Wait.", saved] {
            std::fs::write(&file, text).unwrap();
            assert_eq!(body.whole(), None);
        }
    }
}
