//! Starts the detached sync that follows a write.

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::ProjectKey;
use mnemo_host::Task;
use mnemo_host::fs::FileLock;
use serde::{Deserialize, Serialize};

use crate::{Error, Local, SpaceSync, WikiId, json};

/// The program that hooks and tools start for a background sync.
#[derive(Serialize, Deserialize)]
struct Program {
    cli: Utf8PathBuf,
}

/// The work that is left to a detached process.
#[derive(Debug, Clone, Copy)]
pub struct Background<'a> {
    local: &'a Local,
}

impl Local {
    /// See [`Background`].
    pub fn background(&self) -> Background<'_> {
        Background { local: self }
    }
}

impl Background<'_> {
    /// Records which program runs background syncs. One that lacks the back end of some remote
    /// on this machine does not take the place of another.
    pub(crate) fn set_program(&self, cli: &Utf8Path) -> Result<(), Error> {
        let urls = self
            .local
            .remotes()
            .of_projects()?
            .into_iter()
            .map(|(_, url)| url);
        let mut urls = urls.chain(self.local.config.personal_wiki.clone());
        let reaches_all = urls.all(|url| {
            self.local
                .backends
                .parse(&url, self.local.host.cwd())
                .is_ok()
        });
        if !reaches_all && self.sync_program().is_ok_and(|known| known.is_some()) {
            return Ok(());
        }
        json::write(
            &self.local.data().sync_program(),
            &Program {
                cli: cli.to_owned(),
            },
        )
    }

    fn sync_program(&self) -> Result<Option<Utf8PathBuf>, Error> {
        let program: Option<Program> = json::read(
            &self.local.data().sync_program(),
            &json::redo(&self.local.host, Task::Connect),
        )?;
        Ok(program
            .map(|program| program.cli)
            .filter(|cli| cli.is_file()))
    }

    /// Starts one detached sync, if entries are embedded, or a space has a remote and no sync is running. It never waits.
    pub fn after_write(&self, project: Option<&ProjectKey>) {
        if let Err(error) = self.start_sync(project, false) {
            tracing::debug!("no background sync: {error}");
        }
    }

    /// Like [`after_write`](Self::after_write). With entries that the start of a chat has `not_checked` against
    /// the code, it starts the sync for that too, once for each commit. So it does if a branch may have been merged.
    pub fn after_start(&self, project: &ProjectKey, not_checked: bool) {
        let has_work = (not_checked && self.local.is_check_due()) || self.local.may_have_merges();
        if let Err(error) = self.start_sync(Some(project), has_work) {
            tracing::debug!("no background sync: {error}");
        }
    }

    /// At the end of a turn: starts the sync if the code has changed while a version waits for its branch,
    /// since that version must know its changes before they are squashed.
    pub fn after_turn(&self, project: &ProjectKey) {
        if self.local.may_have_merges() {
            self.after_start(project, false);
        }
    }

    /// For a caller who cannot wait: if the memory would take long to open, leaves that work to the background, and says so.
    pub fn takes_over_recovery(&self, project: &ProjectKey) -> bool {
        let is_slow = |wiki_id| {
            self.local
                .wiki(wiki_id, crate::Access::Untouched)
                .needs_long_recovery()
        };
        let hands_over =
            self.has_background() && self.local.layers(Some(project)).into_iter().any(is_slow);
        if hands_over && !self.is_indexing(Some(project)) {
            self.start_indexing(Some(project));
        }
        hands_over
    }

    /// Does the background's sync at once, for a person who waits for the others' work. With that switched off, it does nothing.
    pub fn sync_now(&self, project: Option<&ProjectKey>) -> Result<Vec<SpaceSync>, Error> {
        match self.has_background() {
            true => Ok(self.local.syncer().run(project)?),
            false => Ok(Vec::new()),
        }
    }

    fn has_background(&self) -> bool {
        self.local.config.background_sync != Some(false)
            && self.local.host.var("MNEMO_BACKGROUND_SYNC") != Some("0")
    }

    /// Leaves the rest of a long update of the index to the background sync.
    pub(crate) fn start_indexing(&self, project: Option<&ProjectKey>) {
        let path = self.indexing_path(project);
        let folder = path
            .parent()
            .map_or(Ok(()), mnemo_host::fs::create_private_dir);
        if let Err(error) = folder
            .and_then(|()| std::fs::write(&path, ""))
            .map_err(Error::io(&path))
            .and_then(|()| self.start_sync(project, true))
        {
            tracing::debug!("no background update of the index: {error}");
        }
    }

    pub(crate) fn is_indexing(&self, project: Option<&ProjectKey>) -> bool {
        let path = self.indexing_path(project);
        path.exists()
            && FileLock::shared(path, Duration::ZERO)
                .is_err_and(|error| error.kind() == std::io::ErrorKind::TimedOut)
    }

    /// Does what [`start_indexing`](Self::start_indexing) has asked for, unless another process does.
    pub(crate) fn finish_indexing(&self, project: Option<&ProjectKey>) -> Result<(), Error> {
        let path = self.indexing_path(project);
        if path.exists()
            && let Ok(_lock) = FileLock::exclusive(&path, Duration::from_millis(50))
        {
            self.local
                .memory(project, crate::Access::Write)?
                .refresh()?;
            let _ = std::fs::remove_file(path);
        }
        Ok(())
    }

    fn indexing_path(&self, project: Option<&ProjectKey>) -> Utf8PathBuf {
        self.local
            .data()
            .index_behind(&self.local.cache_name(project))
    }

    fn start_sync(&self, project: Option<&ProjectKey>, has_work: bool) -> Result<(), Error> {
        // A running sync looks for new writes after it lets go of its lock.
        let is_idle = |wiki_id: WikiId<'_>| {
            !FileLock::exclusive(self.local.remotes().folder(wiki_id).lock(), Duration::ZERO)
                .is_err_and(|error| error.kind() == std::io::ErrorKind::TimedOut)
        };
        let own = || self.local.remotes().of_layers(project);
        let mut shared = self.local.accepted_shared(project);
        if !self.has_background()
            || (!has_work
                && self.local.config.embeddings.is_none()
                && !own()?.iter().any(|(wiki_id, _)| is_idle(*wiki_id))
                && !shared.any(|(key, _)| is_idle(WikiId::Project(key))))
        {
            return Ok(());
        }
        let cli = self
            .sync_program()?
            .or_else(|| self.local.installed_cli(&self.local.site()))
            .unwrap_or_else(|| self.local.host.program().into());
        let project = project
            .iter()
            .flat_map(|project| ["--project", project.as_str()]);
        let args: Vec<&str> = ["sync", "--background"]
            .into_iter()
            .chain(project)
            .collect();
        self.local
            .host_naming_profile()
            .detach(&cli, &args)
            .map_err(Error::io(cli))
    }
}
