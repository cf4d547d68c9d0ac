//! Opens this user's wikis, and builds a [`Memory`] from them.

use std::sync::Arc;
use std::time::Duration;

use camino::{Utf8Component, Utf8Path};
use mnemo_code::{Rests, WriteText};
use mnemo_entry::{Area, BranchRef, EntryId, Evidence, ProjectKey, Space};
use mnemo_host::git::NoAnswer;
use mnemo_index::{Index, IndexError};
use mnemo_orchestrator::{Destination, Indexing, Machine, Memory, Setup, SharedWiki};
use mnemo_wiki::{Version, WikiClient, WikiError};
use mnemo_wiki_folder::{FolderWiki, Listing};

use super::{Access, Local};
use crate::{Error, WikiId, subagents};

impl Local {
    /// Opens a wiki's folder.
    pub fn wiki(&self, id: WikiId<'_>, access: Access) -> FolderWiki {
        let root = match id {
            WikiId::Project(key) => self.projects_dir().join(key.as_str()),
            WikiId::Desk => self.desk_dir(),
        };
        let users_own = id == WikiId::Desk && self.config.memory_dir.is_some();
        let wiki = FolderWiki::new(root, id.project().cloned())
            .with_clock(self.host.clock().clone())
            .with_user(self.find_user(access))
            .with_watcher(self.watcher.clone())
            .with_listing(if users_own {
                Listing::AppendOnly
            } else {
                Listing::KeptTrue
            });
        match access {
            Access::Write => wiki,
            Access::TimeLimited(wait) => wiki.with_wait(wait),
            Access::Untouched => wiki.read_only(),
        }
    }

    /// The memory of `project`, or the desk alone without one.
    pub fn memory(&self, project: Option<&ProjectKey>, access: Access) -> Result<Memory, Error> {
        Ok(Memory::new(self.setup(project, access)?)?)
    }

    /// What [`memory`](Self::memory) is built from, for a caller who changes it first.
    pub fn setup(&self, project: Option<&ProjectKey>, access: Access) -> Result<Setup, Error> {
        if access == Access::Write {
            self.remember_config();
        }
        let mut setup = self.setup_with(project, access, |_| None)?;
        if let Access::TimeLimited(_) = access {
            setup.indexing = if self.background().is_indexing(project) {
                Indexing::AlreadyRunning
            } else {
                Indexing::Background
            };
        }
        Ok(setup)
    }

    /// Like [`memory`](Self::memory), with whatever wiki `instead` gives for a space.
    pub(crate) fn memory_of(
        &self,
        project: Option<&ProjectKey>,
        access: Access,
        instead: impl Fn(Option<&ProjectKey>) -> Option<Arc<dyn WikiClient>>,
    ) -> Result<Memory, Error> {
        Ok(Memory::new(self.setup_with(project, access, instead)?)?)
    }

    fn setup_with(
        &self,
        project: Option<&ProjectKey>,
        access: Access,
        instead: impl Fn(Option<&ProjectKey>) -> Option<Arc<dyn WikiClient>>,
    ) -> Result<Setup, Error> {
        if access != Access::Untouched {
            self.record_profile()?;
        }
        let wiki = |space| {
            instead(space).unwrap_or_else(|| Arc::new(self.wiki(WikiId::of(space), access)))
        };
        let index = self
            .index(project, access)
            .map_err(mnemo_orchestrator::Error::from)?;
        let (account, user) = (
            project.and_then(|project| self.remotes().account(project)),
            self.find_user(access),
        );
        let mut setup = Setup::new(wiki(None), Arc::new(index), || account.unwrap_or_else(user));
        if let Some(key) = project {
            (setup.review, setup.area) = self.review_and_area(key, access)?;
            setup.project = Some(wiki(project));
            self.add_shared(&mut setup, key, access);
        }
        setup.machine = Some(Arc::new(ThisMachine {
            local: self.clone(),
            project: project.cloned(),
            access,
        }));
        setup.clock = self.host.clock().clone();
        setup.ranker = self.ranker.0.as_ref().map(|ranker| ranker.0.clone());
        setup.wording = self.host.wording().clone();
        setup.agent = self.host.agent().map(str::to_owned);
        setup.desk_first = self.config.memory_dir.is_some();
        Ok(setup)
    }

    fn add_shared(&self, setup: &mut Setup, project: &ProjectKey, access: Access) {
        for (key, url) in self.accepted_shared(Some(project)) {
            let Some(recorded) = self.joined_shared(key, url).filter(|it| !it.is_refused) else {
                setup.closed_shared.push(key.clone());
                continue;
            };
            let (wiki, user) = (
                self.wiki(WikiId::Project(key), access),
                self.find_user(access),
            );
            let mut shared =
                SharedWiki::new(Arc::new(wiki), || recorded.account.unwrap_or_else(user));
            if access == Access::Write {
                let enforced = self.remote_review(key).load().unwrap_or_default();
                shared.review = self.reviews().level_from(key, None).max(enforced);
            }
            setup.shared.push(shared);
        }
    }

    /// What `.mnemo.json` means for a memory, from one reading of it.
    fn review_and_area(
        &self,
        project: &ProjectKey,
        access: Access,
    ) -> Result<(mnemo_wiki::Review, Option<Area>), Error> {
        let declared = self.declaration();
        let file = declared.as_ref().ok().and_then(Option::as_ref);
        if access == Access::Write {
            self.reviews().remember(project, file)?;
        }
        let review = self.reviews().level_from(project, file);
        match self.area_from(declared) {
            Err(_) if self.is_for_chat => Ok((review, None)),
            area => Ok((review, area?)),
        }
    }

    /// Each project has its own index, with a copy of the desk, so that one query ranks both.
    fn index(&self, project: Option<&ProjectKey>, access: Access) -> Result<Index, IndexError> {
        let wait = match access {
            Access::Write => Duration::from_secs(60),
            Access::TimeLimited(wait) => wait,
            Access::Untouched => return Index::without_search(),
        };
        let path = self.data.index(&self.cache_name(project));
        match Index::open(&path, wait) {
            Err(error) if !matches!(error, IndexError::Busy) => {
                tracing::debug!("keeping the index in memory: {error}");
                Index::in_memory()
            }
            opened => opened,
        }
    }
}

/// What a memory asks of the machine that it runs on.
struct ThisMachine {
    local: Local,
    project: Option<ProjectKey>,
    access: Access,
}

impl Machine for ThisMachine {
    fn remote_history(&self, space: Space, id: EntryId) -> Result<Vec<Version>, WikiError> {
        let project = self.project.as_ref().filter(|_| space == Space::Project);
        self.local.remotes().history(WikiId::of(project), id)
    }

    fn shared_history(&self, key: &ProjectKey, id: EntryId) -> Result<Vec<Version>, WikiError> {
        self.local.remotes().history(WikiId::Project(key), id)
    }

    fn subagent_home(&self, agent: &str) -> Option<Destination> {
        subagents::home_of(&self.local.host, agent)
    }

    fn has_file(&self, path: &str) -> bool {
        // The path comes from an entry's text, and must not probe the rest of the disk.
        let mut steps = Utf8Path::new(path).components();
        steps.all(|step| matches!(step, Utf8Component::Normal(_)))
            && self.local.checkout.worktree_top().join(path).is_file()
    }

    fn evidence_for(
        &self,
        write: &WriteText<'_>,
        rests: Rests,
    ) -> Result<Option<Evidence>, NoAnswer> {
        let git = self.local.branches(self.project.as_ref(), self.access);
        git.map_or(Ok(None), |git| git.evidence_for(write, rests))
    }

    fn has_changes(&self, versions: &[&BranchRef]) -> Vec<bool> {
        self.local
            .has_changes(self.project.as_ref(), versions, self.access)
    }

    fn start_indexing(&self) {
        self.local
            .background()
            .start_indexing(self.project.as_ref());
    }
}
