//! Follows the `@path` imports of an instruction file, as Claude Code does.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::instructions::{self, MOST_HOPS};
use mnemo_entry::{ParseError, frontmatter, text, words};
use mnemo_host::fs::{read_limited, resolve};
use mnemo_host::{Checkout, Host};

use super::{MOST_FILE_BYTES, MOST_FILES};

words! {
    /// What Claude Code finds at the end of an `@path`.
    ImportState, "the state of an import", {
        /// A file that it loads. For a project's file, one outside the project needs the user's approval.
        Loaded = "loaded",
        /// No file.
        Missing = "missing",
        /// A file of a format that it does not load.
        NotText = "not_text",
        /// A file that is more imports away than it follows.
        TooDeep = "too_deep",
    }
}

/// One file that an instruction file imports, itself or through others.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PathImport {
    /// The file, as an absolute path with its links not followed.
    pub path: Utf8PathBuf,
    /// The file that names it.
    pub importer: Utf8PathBuf,
    /// 1 for the instruction file's own imports, 2 for theirs, and so on.
    pub depth: usize,
    /// Whether it really lies outside this worktree.
    pub outside: bool,
    /// Whether it is loaded, or why not.
    pub state: ImportState,
}

/// The imports of `file` in the order of loading, each file once. A word such as `@alice` that
/// names no file and does not look like one is left out.
pub fn path_imports(host: &Host, checkout: &Checkout, file: &Utf8Path) -> Vec<PathImport> {
    let mut walk = Walk::new(host, checkout, false);
    walk.is_new(file);
    walk.imports_of(file, &|_| true)
}

/// Remembers the files that it has met, which also ends cycles.
pub(super) struct Walk<'a> {
    host: &'a Host,
    top: &'a Utf8Path,
    /// Whether an import in a private passage is passed over.
    public_only: bool,
    met: HashSet<Utf8PathBuf>,
}

type Follows<'a> = &'a dyn Fn(&Utf8Path) -> bool;

impl<'a> Walk<'a> {
    pub(super) fn new(host: &'a Host, checkout: &'a Checkout, public_only: bool) -> Self {
        Self {
            host,
            top: checkout.worktree_top(),
            public_only,
            met: HashSet::new(),
        }
    }

    pub(super) fn is_new(&mut self, file: &Utf8Path) -> bool {
        self.met.insert(real(file))
    }

    /// Only the files that `follows` admits are looked into.
    pub(super) fn imports_of(&mut self, file: &Utf8Path, follows: Follows<'_>) -> Vec<PathImport> {
        let mut found = Vec::new();
        self.follow(file, 1, follows, &mut found);
        found.retain(|it| it.state != ImportState::TooDeep || !self.met.contains(&real(&it.path)));
        found
    }

    fn follow(
        &mut self,
        importer: &Utf8Path,
        depth: usize,
        follows: Follows<'_>,
        found: &mut Vec<PathImport>,
    ) {
        if !follows(importer) {
            return;
        }
        let target = real(importer);
        let folder = target.parent().unwrap_or(&target);
        for written in self.written_in(importer).unwrap_or_default() {
            let path = self.host.platform().tidy(match written.strip_prefix("~/") {
                Some(rest) => self.host.home().join(rest),
                None => folder.join(&written),
            });
            let state = match (path.is_file(), instructions::is_text(path.as_str())) {
                (false, _) if instructions::looks_like_file(&written) => ImportState::Missing,
                (false, _) => continue,
                (true, false) => ImportState::NotText,
                (true, true) if depth > MOST_HOPS => ImportState::TooDeep,
                (true, true) => ImportState::Loaded,
            };
            let target = real(&path);
            if self.met.contains(&target) || found.len() >= MOST_FILES {
                continue;
            }
            found.push(PathImport {
                path: path.clone(),
                importer: importer.to_owned(),
                depth,
                outside: !target.starts_with(self.top),
                state,
            });
            // A shorter way may still reach a file that is too deep on this one.
            if state != ImportState::TooDeep {
                self.met.insert(target);
            }
            if state == ImportState::Loaded {
                self.follow(&path, depth + 1, follows, found);
            }
        }
    }

    fn written_in(&self, file: &Utf8Path) -> Option<Vec<String>> {
        let mut whole = text::decode(&read_limited(file, MOST_FILE_BYTES).ok()?).ok()?;
        if self.public_only {
            whole = mnemo_screen::remove_private(&whole).ok()?.text().to_owned();
        }
        Some(instructions::imports(frontmatter::split(&whole).1))
    }
}

/// The path with its links followed, if it leads anywhere.
pub(super) fn real(path: &Utf8Path) -> Utf8PathBuf {
    resolve(path).unwrap_or_else(|_| path.to_owned())
}
