//! Files that an entry cites, and that the checkout once had and no longer has.

mod history;
mod past;

use std::cell::OnceCell;
use std::collections::HashSet;
use std::time::Duration;

use camino::Utf8PathBuf;
use mnemo_entry::{EntryId, Space};
use mnemo_orchestrator::{Found, Memory};

use self::past::PastPaths;
use crate::{Access, Local};

/// How long git may run for a search. A later one goes on from there.
const FOR_A_SEARCH: Duration = Duration::from_secs(1);
/// How long git may run when nothing is kept for later.
const FOR_A_CHECKUP: Duration = Duration::from_secs(30);
const LONGEST_PATH: usize = 1024;

/// Tells which of an entry's paths are gone. It looks at git's history only once a path is missing.
#[derive(Debug)]
pub struct GoneFiles<'a> {
    /// `None` if the entries are about some other checkout.
    local: Option<&'a Local>,
    access: Access,
    past: OnceCell<PastPaths>,
}

impl Local {
    /// For the entries of `memory`. [`Access::Write`] brings the cached history up to date,
    /// [`Access::Hurried`] only reads it, and [`Access::Untouched`] asks git and keeps nothing.
    pub fn gone_files(&self, memory: &Memory, access: Access) -> GoneFiles<'_> {
        let is_here = self.checkout.git_dir().is_some()
            && self
                .project()
                .is_ok_and(|own| own.as_ref() == memory.project());
        GoneFiles {
            local: is_here.then_some(self),
            access,
            past: OnceCell::new(),
        }
    }

    /// Brings the cached history up to `HEAD`, as far as git gets `within` this time.
    #[doc(hidden)]
    pub fn refresh_past_paths(&self, within: Duration) {
        let Some(head) = history::head(&self.host, &self.checkout) else {
            return;
        };
        if !PastPaths::is_level(&self.past_paths_file(), &head) {
            self.past_paths(Access::Write, within);
        }
    }

    fn past_paths(&self, access: Access, within: Duration) -> PastPaths {
        let file = self.past_paths_file();
        let mut past = PastPaths::load(&file);
        let changed = !matches!(access, Access::Hurried(_))
            && history::head(&self.host, &self.checkout)
                .is_some_and(|head| past.extend(&self.host, head, within));
        if changed
            && access == Access::Write
            && let Err(error) = past.save(&file)
        {
            tracing::debug!("cannot keep {file}: {error}");
        }
        past
    }

    fn past_paths_file(&self) -> Utf8PathBuf {
        let id = EntryId::derived(&[self.checkout.worktree_top().as_str().as_bytes()]);
        self.data_dir().join(format!("past-paths/{id}"))
    }
}

impl GoneFiles<'_> {
    /// The gone files that the entry cites, from the top of the checkout.
    pub fn cited_by(&self, found: &Found) -> Vec<String> {
        let entry = found.entry();
        // What holds in every project does not speak of this checkout's files.
        let everywhere = found.space == Space::Personal && entry.project.is_none();
        let Some(local) = self.local.filter(|_| !everywhere) else {
            return Vec::new();
        };
        let top = local.checkout.worktree_top();
        let tops =
            [top, local.checkout.root()].map(|top| format!("{}/", top.as_str().replace('\\', "/")));
        let texts = [
            entry.title.as_str(),
            entry.description.as_deref().unwrap_or_default(),
            entry.text(),
        ];
        let mut seen = HashSet::new();
        let paths = texts.into_iter().flat_map(|text| paths_in(text, &tops));
        paths
            .filter(|path| seen.insert(path.clone()))
            .filter(|path| {
                let is_missing = || top.join(path).symlink_metadata().is_err();
                match self.past.get() {
                    Some(past) => past.had(path) && is_missing(),
                    None => is_missing() && self.past(local).had(path),
                }
            })
            .collect()
    }

    fn past(&self, local: &Local) -> &PastPaths {
        let within = if self.access == Access::Untouched {
            FOR_A_CHECKUP
        } else {
            FOR_A_SEARCH
        };
        self.past
            .get_or_init(|| local.past_paths(self.access, within))
    }
}

/// The words that could be paths below one of `tops`, and the code spans that could be paths with spaces.
fn paths_in<'a>(text: &'a str, tops: &'a [String]) -> impl Iterator<Item = String> {
    let words = text.split(|letter: char| {
        letter.is_whitespace() || "`'\"()[]<>{},;*|=#，。、（）".contains(letter)
    });
    let spans = text
        .split('`')
        .skip(1)
        .step_by(2)
        .filter(|span| span.contains([' ', '[', '(']) && !span.contains('\n'));
    words
        .chain(spans)
        .filter(|word| word.len() <= LONGEST_PATH && word.contains(['.', '/', '\\']))
        .filter_map(move |word| {
            let word = word.replace('\\', "/");
            let path = tops
                .iter()
                .find_map(|top| word.strip_prefix(top))
                .unwrap_or(&word);
            // What follows a colon is a line number or a symbol.
            let path = path.split(':').next()?.trim_end_matches(['.', '!', '?']);
            let path = path.trim_start_matches('@').trim_start_matches("./");
            let stays_inside = path.split('/').all(|part| !matches!(part, "" | "." | ".."));
            (stays_inside && path.contains(['.', '/'])).then(|| path.to_owned())
        })
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_are_read_out_of_prose() {
        let text = "See ./src/a.rs:12, (docs/b.md#top) and /top/c.toml. Not https://x.org/d.rs, ../e.rs or /etc/f.conf; `app/[id].tsx`.";
        let found: Vec<_> = super::paths_in(text, &["/top/".to_owned()]).collect();
        assert_eq!(
            found,
            ["src/a.rs", "docs/b.md", "c.toml", ".tsx", "app/[id].tsx"]
        );
    }
}
