//! The desk's `MEMORY.md`, as a chat reads and edits it.

use std::collections::HashSet;
use std::io::ErrorKind;

use camino::Utf8PathBuf;
use mnemo_entry::{Space, links, note, text};
use mnemo_host::fs::{create_private_dir, read_limited, write_atomic};
use mnemo_orchestrator::Memory;
use mnemo_orchestrator::import::MOST_FILE_BYTES;
use mnemo_wiki_folder::{LISTING, STATE_DIR};

use crate::{Error, Local};

impl Local {
    /// The path of the desk's `MEMORY.md`.
    pub fn listing_path(&self) -> Utf8PathBuf {
        self.desk_dir().join(LISTING)
    }

    /// The desk's `MEMORY.md` as a chat may see it: screened, and without the lines of other projects' entries,
    /// as of the memory's last refresh.
    pub fn desk_listing(&self, memory: &Memory) -> Result<String, Error> {
        let whole = self.read_listing()?;
        if whole.is_empty() {
            return Ok(whole);
        }
        let public = mnemo_screen::remove_private(&whole).map_err(|stray| {
            Error::file(self.listing_path(), stray, "add the <private> before it")
        })?;
        let mut filter = memory.filter();
        filter.space = Some(Space::Personal);
        let visible: HashSet<String> = memory
            .list_without_refresh(&filter)?
            .into_iter()
            .map(|row| row.name)
            .collect();
        let desk = self.desk_dir();
        let hidden = |link: &links::Link| {
            let stem = note::markdown_stem(&link.target);
            stem.is_some_and(|stem| !visible.contains(&mnemo_entry::portable_name(stem)))
                && desk.join(&link.target).exists()
        };
        let lines = public
            .text()
            .lines()
            .filter(|line| !links::find_in_line(line).iter().any(hidden));
        Ok(mnemo_screen::redact(&lines.collect::<Vec<_>>().join("\n")).into_owned())
    }

    /// Replaces a text that occurs once in the desk's `MEMORY.md`, and gives the path of a copy of the file as it was.
    pub fn edit_listing(&self, old: &str, new: &str) -> Result<Utf8PathBuf, Error> {
        let path = self.listing_path();
        let new = mnemo_screen::screen(new.to_owned()).map_err(mnemo_orchestrator::Error::from)?;
        // The bytes are patched as they are, so that the user's line ends stay.
        let bytes = read_limited(&path, MOST_FILE_BYTES).map_err(Error::io(&path))?;
        let whole = String::from_utf8(bytes)
            .map_err(|_| Error::file(&path, "it is not UTF-8", "edit it by hand"))?;
        let count = whole.matches(old).count();
        let Some((before, after)) = whole
            .split_once(old)
            .filter(|_| count == 1 && !old.is_empty())
        else {
            return Err(Error::file(
                path,
                format!("the text to replace occurs {count} times in it"),
                "quote a text that occurs there once",
            ));
        };
        let whole_line =
            new.is_empty() && (before.is_empty() || before.ends_with('\n')) && !old.ends_with('\n');
        let after = after
            .strip_prefix("\r\n")
            .or(after.strip_prefix('\n'))
            .filter(|_| whole_line)
            .unwrap_or(after);
        let copy = self.set_listing_aside(&whole)?;
        write_atomic(&path, [before, &new, after].concat()).map_err(Error::io(&path))?;
        Ok(copy)
    }

    /// The file is no entry and has no history, although it may be the user's own prose.
    fn set_listing_aside(&self, whole: &str) -> Result<Utf8PathBuf, Error> {
        let folder = self.desk_dir().join(STATE_DIR).join("set-aside");
        create_private_dir(&folder).map_err(Error::io(&folder))?;
        let (mut number, mut copy) = (1, folder.join(format!("1-{LISTING}")));
        while copy.exists() {
            number += 1;
            copy = folder.join(format!("{number}-{LISTING}"));
        }
        write_atomic(&copy, whole).map_err(Error::io(&copy))?;
        Ok(copy)
    }

    fn read_listing(&self) -> Result<String, Error> {
        let path = self.listing_path();
        match read_limited(&path, 4 * MOST_FILE_BYTES) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
            read => text::decode(&read.map_err(Error::io(&path))?)
                .map_err(|error| Error::file(&path, error, "save it as UTF-8")),
        }
    }
}
