//! A project key for a checkout that has none.

use mnemo_entry::ProjectKey;

use crate::Local;

const MOST_LETTERS: usize = 24;

impl Local {
    /// A key made from the repository's name. One key is one wiki, so it is none that this machine has already.
    pub fn suggested_key(&self) -> Option<ProjectKey> {
        let folder = self.checkout().root().file_name().map(str::to_owned);
        let mut names = self.name_of_origin().into_iter().chain(folder);
        let stem = names.find_map(|name| stem_of(&name));
        let stem = stem.unwrap_or_else(|| "PROJECT".to_owned());
        let numbered = (2..1000).map(|number| format!("{stem}{number}"));
        let keys = std::iter::once(stem.clone()).chain(numbered);
        keys.filter_map(|key| key.parse::<ProjectKey>().ok())
            .find(|key| !self.projects_dir().join(key.as_str()).exists())
    }

    fn name_of_origin(&self) -> Option<String> {
        let mut git = mnemo_host::git::command(self.host());
        let output = git.args(["config", "remote.origin.url"]).output().ok()?;
        let url = String::from_utf8(output.stdout).ok()?;
        // A remote on this machine is mostly called `origin.git` or the like.
        if !url.contains([':', '@']) || url.starts_with("file:") {
            return None;
        }
        let path = url.trim().trim_end_matches('/').trim_end_matches(".git");
        let name = path.rsplit(['/', '\\', ':']).find(|it| !it.is_empty())?;
        // What has an @ or a ? in it may be a login, and is no repository's name.
        (!name.contains(['@', '?'])).then(|| name.to_owned())
    }
}

fn stem_of(name: &str) -> Option<String> {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric());
    let mut stem = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    stem.truncate(MOST_LETTERS);
    Some(stem.trim_end_matches('-').to_ascii_uppercase()).filter(|it| !it.is_empty())
}
