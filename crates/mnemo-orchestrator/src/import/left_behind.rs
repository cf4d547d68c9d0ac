//! The notes in a folder that an import does not read.

use camino::Utf8Path;
use mnemo_entry::{note, text};
use mnemo_host::{Task, Wording};

use super::{Options, Source};
use crate::Error;

/// The endings of text files that people keep notes in, beside Markdown's.
const TEXT_ENDINGS: [&str; 7] = ["txt", "text", "mdx", "mdc", "rst", "org", "adoc"];

/// Notes that an import skips, for one reason.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LeftBehind {
    /// Their paths in the folder.
    pub files: Vec<String>,
    /// What to do to them before another import. With `None`, they are in subfolders.
    pub remedy: Option<&'static str>,
}

impl LeftBehind {
    /// Tells the user that this file of `folder` was not imported, and why.
    pub fn warning(&self, folder: &Utf8Path, wording: &Wording) -> String {
        let mut files = self.files[..self.files.len().min(10)].join(", ");
        if self.files.len() > 10 {
            files += &format!(" and {} more", self.files.len() - 10);
        }
        let fix = match self.remedy {
            Some(remedy) => format!(
                "{remedy}, then run {}",
                wording.of(Task::ImportFolder(Some(folder.as_str())))
            ),
            None => format!(
                "{} brings them over",
                wording.of(Task::ImportSubfolders(folder.as_str()))
            ),
        };
        format!(
            "memory files in {folder} are left behind, and no chat gets them: {}; {fix}",
            mnemo_screen::redact(&files)
        )
    }
}

impl Source {
    /// What an import with these options would skip although it looks like a note. Excluded files do not count.
    pub fn left_behind(&self, options: &Options) -> Result<Vec<LeftBehind>, Error> {
        let rules = options.rules()?.within(self);
        let mut groups = [
            None,
            Some("save them as UTF-8"),
            Some("give them the ending .md"),
        ]
        .map(|remedy| LeftBehind {
            files: Vec::new(),
            remedy,
        });
        // A folder that cannot be listed is skipped as before.
        let all = self
            .clone()
            .with_subfolders()
            .unwrap_or_else(|_| self.clone());
        for file in &all.files {
            let top = file.name.split('/').next().unwrap_or_default();
            let ending = file.name.rsplit_once('.').unwrap_or_default().1;
            let group = match note::markdown_stem(&file.name) {
                _ if rules.excludes(&file.name) || rules.excludes(top) => continue,
                Some(_) if top != file.name && !options.subfolders => 0,
                Some(_)
                    if file
                        .read()
                        .is_ok_and(|(bytes, _)| text::decode(&bytes).is_err()) =>
                {
                    1
                }
                None if TEXT_ENDINGS
                    .iter()
                    .any(|text| text.eq_ignore_ascii_case(ending)) =>
                {
                    2
                }
                _ => continue,
            };
            groups[group].files.push(file.name.clone());
        }
        Ok(groups
            .into_iter()
            .filter(|group| !group.files.is_empty())
            .collect())
    }
}
