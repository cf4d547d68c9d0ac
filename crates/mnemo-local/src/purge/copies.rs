//! The copies of a purged text outside the wiki: caches are cleared, and the user's own files are only named.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::purge::PurgedText;
use mnemo_host::fs::read_limited;
use mnemo_index::Index;
use mnemo_orchestrator::import::MOST_FILE_BYTES;
use mnemo_wiki::{WikiError, follow};

use crate::folders::{children, files_below};
use crate::{Access, Error, Local, WikiId};

const INDEX_WAIT: Duration = Duration::from_secs(60);

impl Local {
    /// Clears the caches of a wiki that a purge has changed. After a crash, `texts` are no longer known.
    pub(crate) fn clear_stale_caches(
        &self,
        wiki_id: WikiId<'_>,
        texts: &[PurgedText],
    ) -> Result<(), Error> {
        let wiki = self.wiki(wiki_id, Access::Write);
        if !wiki.has_stale_caches() {
            return Ok(());
        }
        self.clear_indexes(wiki_id)?;
        self.clear_store(texts)?;
        self.clear_handovers_of(wiki_id)?;
        Ok(wiki
            .caches_cleared()
            .map_err(mnemo_orchestrator::Error::from)?)
    }

    /// Each profile has an index of the project, and any index may have a copy of a desk or a shared wiki.
    fn clear_indexes(&self, wiki_id: WikiId<'_>) -> Result<(), Error> {
        let is_shared = self
            .remotes()
            .recorded(wiki_id)?
            .is_some_and(|it| it.is_shared);
        for path in children(&self.data().indexes()) {
            let owner = path
                .file_name()
                .and_then(|name| name.split(['.', '@']).next());
            if wiki_id
                .project()
                .is_some_and(|project| !is_shared && owner != Some(project.as_str()))
            {
                continue;
            }
            if path.extension() == Some("sqlite") {
                let reset = Index::open(&path, INDEX_WAIT).and_then(|index| index.reset());
                reset.map_err(mnemo_orchestrator::Error::from)?;
            } else if path.extension().is_some_and(|it| it.starts_with("vectors")) {
                fs::remove_file(&path).map_err(Error::io(&path))?;
            }
        }
        Ok(())
    }

    fn clear_store(&self, texts: &[PurgedText]) -> Result<(), Error> {
        // This also takes in what an earlier release left outside the store.
        self.data().sweep();
        let store = self.data().store();
        let briefs = store.briefs();
        for path in files_below(store.root()) {
            // A brief may have cut the text short, so that it is not found, and a chat's notes have its hash.
            let is_chats = path
                .file_name()
                .is_some_and(|name| name.starts_with("notes"));
            if path.starts_with(briefs.folder()) || is_chats || holds(&path, texts) {
                match fs::remove_file(&path) {
                    Err(error) if path.exists() => return Err(Error::io(&path)(error)),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// The personal notes, memory files and archives that have one of `texts`, outside the `purged` wiki.
    pub(super) fn untouched_copies(&self, purged: WikiId<'_>, texts: &[PurgedText]) -> Vec<String> {
        let mut files = Vec::from_iter(self.memory_folders().iter().flat_map(|it| files_below(it)));
        files.retain(|path| holds(path, texts));
        let named = |path: Utf8PathBuf| {
            let without = |name: String, text: &PurgedText| text.out_of_name(&name, false);
            texts.iter().fold(path.into_string(), without)
        };
        let notes = purged
            .project()
            .map_or(Ok(Vec::new()), |_| self.personal_notes_with(texts));
        let notes = notes.unwrap_or_else(|error| {
            tracing::warn!("the personal entries were not searched for the purged text: {error}");
            Vec::new()
        });
        notes
            .into_iter()
            .chain(files.into_iter().map(named))
            .collect()
    }

    fn personal_notes_with(&self, texts: &[PurgedText]) -> Result<Vec<String>, WikiError> {
        // Whether each note that ever had the text has it now.
        let mut found = BTreeMap::new();
        follow::<WikiError>(&self.wiki(WikiId::Desk, Access::Untouched), None, |page| {
            for entry in page.versions.into_iter().map(|version| version.entry) {
                let holds = entry.holds(texts);
                if let Some(key) = entry.key.filter(|key| holds || found.contains_key(key)) {
                    found.insert(key, holds);
                }
            }
            Ok(())
        })?;
        let describe = |(key, is_current)| match is_current {
            true => format!("your personal entry {key} (--space personal purges it)"),
            false => {
                format!("the history of your personal entry {key} (--space personal purges it)")
            }
        };
        Ok(found.into_iter().map(describe).collect())
    }

    /// This checkout's memory folder and those of the profile's other checkouts, with their archives.
    fn memory_folders(&self) -> Vec<Utf8PathBuf> {
        let site = self.site();
        let checkouts = children(&site.settings.config_dir().join("projects"));
        let mut folders = Vec::from_iter(checkouts.iter().flat_map(|it| children(it)));
        folders.retain(|it| {
            it.file_name()
                .is_some_and(|name| name.starts_with("memory"))
        });
        folders.extend(site.memory_folder_and_archives());
        folders.sort();
        folders.dedup();
        folders
    }
}

fn holds(path: &Utf8Path, texts: &[PurgedText]) -> bool {
    let Ok(bytes) = read_limited(path, MOST_FILE_BYTES) else {
        return false;
    };
    let content = mnemo_entry::text::decode(&bytes).unwrap_or_default();
    // In JSON, a text with a quote or a line break stands escaped.
    let content = match path.extension() {
        Some("json") => {
            content
                .replace("\\\"", "\"")
                .replace("\\n", "\n")
                .replace("\\\\", "\\")
                + "\n"
                + &content
        }
        _ => content.to_string(),
    };
    let name = path.file_name().unwrap_or_default();
    (texts.iter()).any(|text| text.out_of_markdown(&content) != content || text.is_in_name(name))
}
