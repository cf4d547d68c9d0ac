//! Which repositories have the files that a note states or cites.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_code::anchors::comparable_path;
use mnemo_host::fs::resolve_existing;

use crate::visits::Holder;
use crate::{Access, Local};

const MOST_FILES: usize = 100;
const LONGEST_BYTES: usize = 1000;
const WILDCARDS: [char; 3] = ['*', '?', '{'];

/// A repository.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Place {
    Own,
    /// The top of its worktree.
    Other(Utf8PathBuf),
}

/// A path that some repository has.
pub(super) struct File {
    pub(super) spelt: String,
    /// Whether the spelling alone says where it is.
    pub(super) is_exact: bool,
    /// There is at least one.
    pub(super) places: Vec<Place>,
}

pub(super) struct Cited<'a> {
    pub(super) local: &'a Local,
    pub(super) others: &'a [Local],
}

impl Cited<'_> {
    /// A stated file may not exist yet. Then its folder tells.
    pub(super) fn in_paths(&self, paths: &[String]) -> Vec<File> {
        let globs = paths.iter().flat_map(|it| it.split(',')).map(str::trim);
        let file = |glob: &str| {
            let fixed = fixed_part(glob);
            let mut starts = fixed.ancestors().filter(|it| it.file_name().is_some());
            starts.find_map(|start| self.file(glob, start))
        };
        globs.take(MOST_FILES).filter_map(file).collect()
    }

    pub(super) fn in_text(&self, text: &str) -> Vec<File> {
        let is_gap = |it: char| it.is_whitespace() || "`\"'()<>,;|=#".contains(it);
        let mut seen = HashSet::new();
        let words = text
            .split(is_gap)
            .filter(|it| it.len() < LONGEST_BYTES && !it.contains("://"));
        let paths = words
            .map(without_line_number)
            .filter(|it| looks_like_a_path(it) && seen.insert(*it));
        let file = |word: &str| self.file(word, &fixed_part(word));
        paths.take(MOST_FILES).filter_map(file).collect()
    }

    fn file(&self, spelt: &str, path: &Utf8Path) -> Option<File> {
        path.file_name()?;
        let home = self.local.host.home();
        let path = path
            .strip_prefix("~")
            .map_or(path.to_owned(), |rest| home.join(rest));
        let is_exact = path.is_absolute() || path.starts_with("..");
        let checkout = &self.local.checkout;
        let mut found = vec![
            checkout.launch_dir().join(&path),
            checkout.worktree_top().join(&path),
        ];
        for other in self.others.iter().filter(|_| !is_exact) {
            let top = other.checkout.worktree_top();
            found.push(top.join(&path));
            found.extend(below_name_of(top, &path));
        }
        found.retain(|it| it.exists());
        let mut places = Vec::from_iter(found.iter().filter_map(|it| self.place(it)));
        if places.is_empty() && !is_exact && !self.others.is_empty() {
            places = self.having_end(&path);
        }
        (!places.is_empty()).then(|| File {
            spelt: mnemo_screen::redact(spelt).into_owned(),
            is_exact,
            places,
        })
    }

    /// The repositories in which some file's path ends like this, as `retry.py` does.
    fn having_end(&self, path: &Utf8Path) -> Vec<Place> {
        let pattern = format!("/{}\n", comparable_path(&Vec::from_iter(path).join("/")));
        let has_it = |local: &&Local| {
            let counts = local
                .codebase(Access::Write)
                .count_paths(vec![pattern.clone()], &[]);
            counts.values().any(|count| *count > 0)
        };
        // A parent folder's own list would have the files of all its repositories.
        let own = Some(self.local).filter(|it| it.checkout.in_git() || it.connected().is_some());
        let having = own.into_iter().chain(self.others).filter(has_it);
        having
            .filter_map(|it| self.place(it.checkout.worktree_top()))
            .collect()
    }

    pub(super) fn place(&self, path: &Utf8Path) -> Option<Place> {
        match self.local.holder(path) {
            Holder::Own => Some(Place::Own),
            Holder::Other(other) => Some(Place::Other(other.checkout.worktree_top().to_owned())),
            Holder::Nobody => None,
        }
    }
}

/// The whole path of a `glob` that fits nothing from the top of the checkout, but leads into it from where the
/// writer is: an area's folder, a parent folder or another repository.
pub(crate) fn from_working_folder(local: &Local, glob: &str) -> Option<Utf8PathBuf> {
    let (glob, top) = (Utf8Path::new(glob.trim()), local.checkout.worktree_top());
    if let Ok(rest) = glob.strip_prefix("~") {
        return Some(resolve_existing(&local.host.home().join(rest)))
            .filter(|it| it.starts_with(top));
    }
    // A glob without a slash holds at any depth, unless it is the repository's own name.
    if glob.is_absolute() || (glob.iter().count() < 2 && !local.is_visit()) {
        return None;
    }
    let folder = local
        .came_from
        .as_deref()
        .unwrap_or(local.checkout.launch_dir());
    let fixed = fixed_part(glob.as_str());
    for start in fixed.ancestors().filter(|it| it.file_name().is_some()) {
        if !start.starts_with("..") && top.join(start).exists() {
            return None;
        }
        let places = [folder.join(start)]
            .into_iter()
            .chain(below_name_of(top, start));
        let mut places = places
            .filter(|it| it.exists())
            .map(|it| resolve_existing(&it));
        if let Some(place) = places.find(|it| it.starts_with(top)) {
            let whole = place.join(glob.strip_prefix(start).ok()?);
            return Some(if whole == top { top.join("**") } else { whole });
        }
    }
    None
}

/// Where a `path` leads that starts with the name of the folder `top`.
fn below_name_of(top: &Utf8Path, path: &Utf8Path) -> Option<Utf8PathBuf> {
    Some(top.join(path.strip_prefix(top.file_name()?).ok()?))
}

/// The folders of a glob before its first wildcard.
fn fixed_part(glob: &str) -> Utf8PathBuf {
    let parts = Utf8Path::new(glob).iter();
    parts.take_while(|part| !part.contains(WILDCARDS)).collect()
}

/// Also without what ends a sentence, or marks emphasis.
fn without_line_number(word: &str) -> &str {
    let after_drive = word.char_indices().skip(2);
    let end = after_drive
        .filter(|(_, letter)| *letter == ':')
        .map(|(at, _)| at)
        .next();
    word[..end.unwrap_or(word.len())]
        .trim_start_matches(['*', '[', '@'])
        .trim_end_matches(['.', '!', '?', '*', ']'])
}

fn looks_like_a_path(word: &str) -> bool {
    let has_extension = Utf8Path::new(word)
        .extension()
        .is_some_and(|it| it.starts_with(char::is_alphabetic));
    has_extension || word.contains(['/', '\\'])
}
