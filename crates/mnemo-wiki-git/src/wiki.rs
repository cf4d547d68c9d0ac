//! The [`WikiClient`]: reads come from the catalog, and a write is one pushed commit.

mod purging;

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use camino::Utf8PathBuf;
use mnemo_entry::{Author, EntryId, ProjectKey};
use mnemo_host::Host;
use mnemo_host::fs::FileLock;
use mnemo_wiki::{
    Batch, Changes, Cursor, Notice, Outcome, Purge, PurgeReport, Version, WikiClient, WikiError,
    WikiInfo,
};

use crate::access::Access;
use crate::catalog::{self, CATALOG, Catalog, Revisions, Summary};
use crate::git::Failure;
use crate::mirror::{Mirror, TIP};
use crate::publish::{self, Plan};
use crate::remote::{OTHER_HASH, Remote};
use crate::{GitUrl, commit, hidden, history, replay};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const MOST_PUSHES: u32 = 10;
/// A page of changes ends with the commit that brings it to this many revisions.
const PAGE: usize = 500;
const COMMITS_BETWEEN_REPACKS: usize = 256;

/// What git says when another push is landing at the same moment.
const CONTENTION: &[&str] = &["cannot lock ref", "failed to update ref", "failed to lock"];

/// One space of a wiki, in a git remote.
///
/// [`refresh`](WikiClient::refresh) fetches, and reads see the remote as it was then; before the
/// first one they see an empty wiki. [`apply`](WikiClient::apply) pushes one commit, never by
/// force (only [`purge`](WikiClient::purge) does that), and fetches first if the remote has moved.
///
/// A page that a person wrote is an entry with `external` set, and writes to it are refused. Its
/// name, like that of a page that a person renamed, is its path without `.md`, portable or not.
/// Nothing that is read has been screened.
#[derive(Debug)]
pub struct GitWiki {
    url: GitUrl,
    mirror: Mirror,
    project: Option<ProjectKey>,
    user: Option<Author>,
    timeout: Duration,
    access: OnceLock<Access>,
    loaded: Mutex<Option<Arc<Catalog>>>,
    /// The threads of one handle push in turn, since only one push could land.
    pushing: Mutex<()>,
}

impl GitWiki {
    /// The wiki of `project` (a personal space without one) at `url`. Nothing is touched yet.
    ///
    /// `mirror` is a folder for this remote alone. It may be deleted at any time.
    pub fn new(host: Host, url: GitUrl, mirror: Utf8PathBuf, project: Option<ProjectKey>) -> Self {
        let path = host.cwd().join(mirror);
        Self {
            url,
            mirror: Mirror { host, path },
            project,
            user: None,
            timeout: DEFAULT_TIMEOUT,
            access: OnceLock::new(),
            loaded: Mutex::default(),
            pushing: Mutex::default(),
        }
    }

    /// Sets the author and committer of commits. The default is git's `user.name` and `user.email`.
    #[must_use]
    pub fn with_user(mut self, user: Author) -> Self {
        self.user = Some(user);
        self
    }

    /// Sets how long each network call may take. The default is a minute.
    #[must_use]
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    fn remote(&self) -> Remote<'_> {
        Remote {
            url: &self.url,
            mirror: &self.mirror,
            access: &self.access,
            timeout: self.timeout,
        }
    }

    fn lock(&self) -> Result<FileLock, WikiError> {
        self.mirror.lock(self.timeout)
    }

    fn loaded(&self) -> MutexGuard<'_, Option<Arc<Catalog>>> {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn summary(&self) -> Option<Summary> {
        Summary::load(&self.mirror.path, self.project.as_ref())
    }

    /// The catalog as it was last saved, by any process.
    fn saved(&self) -> Option<Arc<Catalog>> {
        let summary = self.summary()?;
        let mut loaded = self.loaded();
        if loaded.as_ref().is_none_or(|known| known.summary != summary) {
            *loaded = Catalog::load(&self.mirror.path, self.project.as_ref()).map(Arc::new);
        }
        loaded.clone()
    }

    fn admit(&self, summary: &Summary) -> Result<(), WikiError> {
        let marker = summary.marker.as_ref();
        marker.map_or(Ok(()), |marker| {
            marker.admit(self.project.as_ref(), self.url.as_str())
        })
    }

    /// Brings the catalog to the mirror's tip. The caller holds the lock.
    fn catch_up(&self) -> Result<Arc<Catalog>, WikiError> {
        let tip = self.mirror.read_ref(TIP);
        let saved = self.saved();
        if let Some(saved) = saved.as_ref().filter(|saved| saved.summary.tip == tip) {
            return Ok(Arc::clone(saved));
        }
        *self.loaded() = None;
        let known = saved.as_ref().and_then(|saved| saved.summary.tip.clone());
        let onward = (tip.as_deref().zip(known.as_deref()))
            .and_then(|(tip, known)| history::commits(&self.mirror, Some(known), tip).ok())
            .filter(|commits| commits.first().is_some_and(|first| first.parent == known));
        let is_rewritten = known.is_some() && onward.is_none();
        let (mut catalog, commits) = match saved.zip(onward) {
            Some((saved, commits)) => (Arc::unwrap_or_clone(saved), commits),
            None => {
                let all = tip.map(|tip| history::commits(&self.mirror, None, &tip));
                let all = all.transpose()?.unwrap_or_default();
                self.mirror.remove(CATALOG)?;
                (Catalog::new(self.project.as_ref()), all)
            }
        };
        let repacks = |catalog: &Catalog| catalog.commits.len() / COMMITS_BETWEEN_REPACKS;
        let repacked = repacks(&catalog);
        replay::replay(&self.mirror, &mut catalog, &commits)?;
        if is_rewritten || (known.is_some() && repacks(&catalog) > repacked) {
            self.mirror.compact();
        }
        Ok(Arc::clone(self.loaded().insert(Arc::new(catalog))))
    }

    /// Does `work` under the lock, and if the mirror fails it, does it again on a new one.
    fn repairing<T>(&self, work: impl Fn() -> Result<T, WikiError>) -> Result<T, WikiError> {
        let lock = self.lock()?;
        match work() {
            Err(error @ WikiError::Io { .. }) => {
                tracing::debug!(%error, "the mirror may be damaged");
                self.mirror.empty()?;
                self.mirror.remove(CATALOG)?;
                drop(lock);
                self.remote().fetch()?;
                self.lock().and_then(|_lock| work())
            }
            done => done,
        }
    }

    fn read<T>(&self, reader: impl Fn(&Catalog) -> io::Result<T>) -> Result<T, WikiError> {
        let read = |catalog: &Catalog| {
            self.admit(&catalog.summary)?;
            reader(catalog).map_err(self.mirror.io())
        };
        match self.saved().map(|catalog| read(&catalog)) {
            None if !self.mirror.path.exists() => read(&Catalog::new(self.project.as_ref())),
            None | Some(Err(WikiError::Io { .. })) => {
                self.lock().and_then(|_lock| self.mirror.remove(CATALOG))?;
                self.repairing(|| read(&*self.catch_up()?))
            }
            Some(done) => done,
        }
    }

    /// Decides `batch` on the mirror's tip and, if that changes anything, commits it there.
    fn prepare(&self, batch: &Batch) -> Result<(Plan, Option<String>), WikiError> {
        let catalog = self.catch_up()?;
        self.admit(&catalog.summary)?;
        let plan = publish::plan(
            batch,
            &catalog,
            &self.mirror.path,
            self.url.is_github_wiki(),
        )
        .map_err(self.mirror.io())?;
        let blocking = [hidden::FOLDER, hidden::TOMBSTONES].into_iter();
        let mut blocking = blocking.filter(|folder| catalog.files.contains_key(*folder));
        if let Some(folder) = blocking.next() {
            return Err(WikiError::Invalid {
                place: self.url.to_string(),
                reason: format!("its {folder} is not a folder; remove it or rename it"),
            });
        }
        if plan.files.is_empty() {
            return Ok((plan, None));
        }
        let user = self.user.clone().unwrap_or_else(|| {
            let identity = mnemo_host::git::identity(&self.mirror.host);
            let (name, email) = (identity.name, identity.email);
            Author::new(&name.unwrap_or_default(), &email.unwrap_or_default())
        });
        let parent = catalog.summary.tip.as_deref();
        let commit = commit::write(&self.mirror, parent, &user, &plan.message, &plan.files)?;
        Ok((plan, Some(commit)))
    }

    /// The outcomes of a batch that was pushed, with each revision as every clone will read it.
    fn confirm(
        &self,
        batch: &Batch,
        (parent, commit): (Option<&str>, &str),
        mut outcomes: Vec<Outcome>,
    ) -> Result<Vec<Outcome>, WikiError> {
        mnemo_host::fault::point("pushed");
        if !self
            .lock()
            .and_then(|_lock| self.mirror.advance(parent, Some(commit)))?
        {
            self.remote().fetch()?;
        }
        let landed = self.repairing(|| {
            let catalog = self.catch_up()?;
            Revisions::read_all(&self.mirror.path, catalog.rows_of(batch.id))
                .map_err(self.mirror.io())
        })?;
        let mut landed: HashMap<EntryId, Version> = (landed.into_iter())
            .map(|version| (version.entry.id, version))
            .collect();
        for outcome in &mut outcomes {
            if let Some(id) = outcome.applied().map(|version| version.entry.id) {
                *outcome = match landed.remove(&id) {
                    Some(version) => Outcome::Applied(Box::new(version)),
                    None => Outcome::Failed("its file did not read back as written".to_owned()),
                };
            }
        }
        Ok(outcomes)
    }
}

impl WikiClient for GitWiki {
    fn info(&self) -> Result<WikiInfo, WikiError> {
        Ok(WikiInfo::new(self.project.clone(), self.url.as_str()))
    }

    fn refresh(&self) -> Result<Vec<Notice>, WikiError> {
        self.remote().fetch()?;
        let tip = self.mirror.read_ref(TIP);
        let summary = match self.summary().filter(|summary| summary.tip == tip) {
            Some(summary) => summary,
            None => self.repairing(|| self.catch_up())?.summary.clone(),
        };
        self.admit(&summary)?;
        Ok(summary.notices)
    }

    fn changes(&self, cursor: Option<&Cursor>) -> Result<Changes, WikiError> {
        if let Some((cursor, summary)) = cursor.zip(self.summary())
            && *cursor == catalog::cursor(summary.tip.as_deref())
        {
            self.admit(&summary)?;
            return Ok(Changes::new(Vec::new(), cursor.clone(), false));
        }
        self.read(|catalog| {
            let commits = catalog.commits.as_slice();
            let last = |count: usize| commits.get(count.checked_sub(1)?);
            let cursor_at = |count| catalog::cursor(last(count).map(|(id, _)| id.as_str()));
            let rows_at = |count| last(count).map_or(0, |(_, rows)| *rows);
            let known = cursor
                .and_then(|cursor| (0..=commits.len()).rfind(|count| cursor_at(*count) == *cursor));
            let start = known.unwrap_or(0);
            let end = (start..commits.len())
                .find(|count| rows_at(*count) >= rows_at(start) + PAGE)
                .unwrap_or(commits.len());
            let rows = catalog.rows.get(rows_at(start)..rows_at(end));
            let rows = rows.ok_or_else(|| io::Error::other("its catalog is damaged"))?;
            let versions = Revisions::read_all(&self.mirror.path, rows)?;
            Ok(Changes::new(versions, cursor_at(end), end < commits.len())
                .with_reset(cursor.is_some() && known.is_none()))
        })
    }

    fn get(&self, id: EntryId) -> Result<Option<Version>, WikiError> {
        self.read(|catalog| Ok(Revisions::read_all(&self.mirror.path, catalog.head_row(id))?.pop()))
    }

    fn history(&self, id: EntryId) -> Result<Vec<Version>, WikiError> {
        self.read(|catalog| {
            let rows = catalog.rows.iter().filter(|row| row.id == id);
            Revisions::read_all(&self.mirror.path, rows)
        })
    }

    fn purge(&self, purge: &Purge) -> Result<PurgeReport, WikiError> {
        self.rewrite_remote(purge)
    }

    fn apply(&self, batch: &Batch) -> Result<Vec<Outcome>, WikiError> {
        if batch.writes.is_empty() {
            return Ok(Vec::new());
        }
        let _turn = self.pushing.lock().unwrap_or_else(PoisonError::into_inner);
        // Git needs the mirror to be in order.
        drop(self.lock()?);
        let (remote, mut parent) = (self.remote(), None);
        let mut failed: Option<Failure> = None;
        let mut pushes = 0;
        loop {
            // Pushing blind onto a branch that was wound back would restore what was purged from it.
            let branch = remote.branch()?;
            let tip = branch.as_ref().map(|branch| branch.tip.clone());
            let has_moved = tip != self.mirror.read_ref(TIP);
            let is_final = |failure: &mut Failure| {
                pushes >= MOST_PUSHES
                    || !(has_moved || tip != parent || failure.mentions(CONTENTION))
            };
            if let Some(failure) = failed.take_if(is_final) {
                return Err(remote.error(failure));
            }
            if has_moved {
                remote.fetch()?;
            }
            let ((plan, commit), built_on) =
                self.repairing(|| Ok((self.prepare(batch)?, self.mirror.read_ref(TIP))))?;
            parent = built_on;
            let Some(commit) = commit else {
                return Ok(plan.outcomes);
            };
            let name = branch.map_or_else(|| remote.unborn_branch(), |branch| Ok(branch.name))?;
            match remote.push(&commit, &name) {
                Ok(()) => return self.confirm(batch, (parent.as_deref(), &commit), plan.outcomes),
                // An empty remote tells its hash no sooner.
                Err(failure) if pushes == 0 && failure.mentions(OTHER_HASH) => {
                    self.lock().and_then(|_lock| self.mirror.switch_hash())?
                }
                Err(failure @ Failure::Said(_)) => failed = Some(failure),
                Err(failure) => return Err(remote.error(failure)),
            }
            pushes += 1;
            // Writers that lost to the same push must not meet again.
            let [chance] = mnemo_host::random_bytes().unwrap_or([128]);
            std::thread::sleep(Duration::from_micros(u64::from(chance) * 200) * pushes);
        }
    }
}
