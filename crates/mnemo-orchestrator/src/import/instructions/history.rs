//! What git knows of an instruction file's earlier texts. A teammate's checkout may be ahead of this one or behind it,
//! so only that shows which of two texts is the later one.

use std::cell::OnceCell;

use camino::Utf8Path;
use mnemo_entry::{frontmatter, text};
use mnemo_host::Host;

use super::sections::sections;
use crate::import::source::read_file;

const MOST_COMMITS: usize = 200;

/// Git is asked only at the first question. If it gives no answer, every answer is no.
pub(super) struct History<'a> {
    host: &'a Host,
    path: &'a Utf8Path,
    /// The file as it is, and then as it was in each commit.
    versions: OnceCell<Vec<Version>>,
}

struct Version {
    whole: String,
    sections: Vec<String>,
}

impl Version {
    fn of(whole: &str) -> Self {
        let whole = whole.replace("\r\n", "\n");
        let all = sections(frontmatter::split(&whole).1, |_, _| false);
        let sections = all.iter().map(|(_, own)| own.trim().to_owned()).collect();
        Self { whole, sections }
    }

    fn has_section(&self, text: &str) -> bool {
        self.sections.iter().any(|it| it == text.trim())
    }
}

impl<'a> History<'a> {
    pub(super) fn of(host: &'a Host, path: &'a Utf8Path) -> Self {
        Self {
            host,
            path,
            versions: OnceCell::new(),
        }
    }

    /// Whether the file has had `text`, as a whole section or at all, and no longer has.
    pub(super) fn has_moved_past(&self, text: &str) -> bool {
        let has_lost = |has: &dyn Fn(&Version) -> bool| {
            let versions = self.versions();
            versions.iter().position(has).is_some_and(|at| at > 0)
        };
        has_lost(&|it| it.has_section(text)) || has_lost(&|it| it.whole.contains(text.trim()))
    }

    /// Whether the file had the section `text`, lost it, and has it again, as after a revert.
    pub(super) fn has_come_back(&self, text: &str) -> bool {
        let had = self.versions().iter().map(|it| it.has_section(text));
        had.skip_while(|had| *had).any(|had| had)
    }

    fn versions(&self) -> &[Version] {
        let read = || {
            let now = text::decode(&read_file(self.path.as_std_path()).ok()?).ok()?;
            let earlier =
                mnemo_host::git::committed_texts(self.host, self.path, MOST_COMMITS).ok()?;
            Some(
                [&now]
                    .into_iter()
                    .chain(&earlier)
                    .map(|it| Version::of(it))
                    .collect(),
            )
        };
        self.versions.get_or_init(|| read().unwrap_or_default())
    }
}
