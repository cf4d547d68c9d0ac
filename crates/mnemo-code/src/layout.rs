//! The ways in which a checkout is partial, as far as git's own files tell. A hook has no time to start git.

use std::io::Read;

use camino::{Utf8Path, Utf8PathBuf};
use ignore::gitignore::GitignoreBuilder;
use mnemo_host::Checkout;
use mnemo_host::fs::read_limited;

/// Each holds the commit that a rebase set out from.
const REBASES: [&str; 2] = ["rebase-merge/orig-head", "rebase-apply/orig-head"];
const SPARSE: &str = "info/sparse-checkout";
/// This version of the index has no room for the skip-worktree bit.
const PLAIN_INDEX: &[u8; 8] = b"DIRC\0\0\0\x02";

pub(crate) struct Layout<'a> {
    top: &'a Utf8Path,
    git_dir: &'a Utf8Path,
    common_dir: &'a Utf8Path,
}

impl<'a> Layout<'a> {
    pub(crate) fn of(checkout: &'a Checkout) -> Option<Self> {
        Some(Self {
            top: checkout.worktree_top(),
            git_dir: checkout.git_dir()?,
            common_dir: checkout.git_common_dir()?,
        })
    }

    /// Whether it is sure that a file which is not on the disk is not in the checkout either.
    pub(crate) fn is_all_on_disk(&self) -> bool {
        let mut header = [0; 8];
        let index = std::fs::File::open(self.git_dir.join("index"));
        let is_split = |name: &str| name.starts_with("sharedindex.");
        index.is_ok_and(|mut index| index.read_exact(&mut header).is_ok())
            && header == *PLAIN_INDEX
            && !has_file(self.git_dir, is_split)
            && !self.top.join(".gitmodules").exists()
            && !self.git_dir.join("MERGE_HEAD").exists()
            && self.rebased_from().is_none()
    }

    /// False after `git clone --no-checkout`.
    pub(crate) fn has_index(&self) -> bool {
        self.git_dir.join("index").exists()
    }

    pub(crate) fn is_sparse(&self) -> bool {
        self.git_dir.join(SPARSE).exists()
    }

    pub(crate) fn is_shallow(&self) -> bool {
        self.shallow_file().exists()
    }

    /// Lists the commits at which the history is cut off.
    pub(crate) fn shallow_file(&self) -> Utf8PathBuf {
        self.common_dir.join("shallow")
    }

    pub(crate) fn is_partial_clone(&self) -> bool {
        has_file(&self.packs(), |name| name.ends_with(".promisor"))
    }

    fn packs(&self) -> Utf8PathBuf {
        self.common_dir.join("objects/pack")
    }

    /// During a rebase, the commit that has all the work which is being replayed.
    pub(crate) fn rebased_from(&self) -> Option<String> {
        let read = |file: &&str| read_limited(self.git_dir.join(file), 256).ok();
        let id = String::from_utf8(REBASES.iter().find_map(read)?).ok()?;
        Some(id.trim().to_owned())
    }

    /// Git's files that change when the checkout gains what it lacked, though `HEAD` stays.
    pub(crate) fn files_to_watch(&self) -> impl Iterator<Item = String> {
        let own = [SPARSE, "MERGE_HEAD", "FETCH_HEAD", "modules"];
        let own = own.into_iter().chain(REBASES);
        own.map(|file| self.git_dir.join(file))
            .chain([self.shallow_file(), self.packs()])
            .map(Utf8PathBuf::into_string)
    }

    /// Whether the repository's own rules ignore this path.
    pub(crate) fn ignores(&self, path: &str) -> bool {
        let file = self.top.join(path);
        let folders = file.ancestors().skip(1);
        let rules = folders
            .take_while(|folder| folder.starts_with(self.top))
            .map(|folder| (folder, folder.join(".gitignore")))
            .chain([(self.top, self.common_dir.join("info/exclude"))]);
        let mut rules = rules.filter(|(_, rules)| file.starts_with(self.top) && rules.is_file());
        let verdict = rules.find_map(|(folder, rules)| {
            let mut builder = GitignoreBuilder::new(folder);
            builder.add(rules);
            let rules = builder.build().ok()?;
            let found = rules.matched_path_or_any_parents(&file, false);
            (!found.is_none()).then(|| found.is_ignore())
        });
        verdict == Some(true)
    }
}

fn has_file(folder: &Utf8Path, fits: impl Fn(&str) -> bool) -> bool {
    let files = folder.read_dir_utf8().into_iter().flatten().flatten();
    files.into_iter().any(|file| fits(file.file_name()))
}
