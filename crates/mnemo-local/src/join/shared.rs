//! The part of `connect` that adds, joins and removes shared wikis.

use std::collections::BTreeMap;

use mnemo_connect::{Step, StepName, StepStatus};
use mnemo_entry::{Author, ProjectKey};
use mnemo_host::Task;
use mnemo_orchestrator::Error as CommandError;

use super::Wikis;
use super::checks::{has_entries, keep_apart, probe};
use crate::backend::{Joining, WikiUrl};
use crate::{Declaration, Error, Local, WikiId, json};

/// A shared wiki that has passed its checks.
pub(super) struct Admitted {
    key: ProjectKey,
    /// As this machine spells it, if it has the wiki already.
    url: String,
    is_new: bool,
    account: Option<Author>,
}

impl Local {
    /// Tries the shared wikis that the user has typed, so that a typo changes nothing. `team` is the project's own wiki.
    pub(super) fn admit_typed(
        &self,
        (project, team): (&ProjectKey, Option<&WikiUrl<'_>>),
        wikis: &Wikis,
        dry_run: bool,
    ) -> Result<Vec<Admitted>, Error> {
        let mut named = Vec::from_iter(team.map(|url| (project, url.clone())));
        let mut checked = Vec::new();
        for (key, url) in &wikis.shared {
            let url = self.backends.parse(url, self.host().cwd())?;
            refuse_own_key(project, key)?;
            for (other, theirs) in &named {
                refuse_clash((key, &url), (other, theirs))?;
            }
            checked.push((key, url.clone(), self.known_as(key, &url)?));
            named.push((key, url));
        }
        let declared = self.declaration().ok().flatten().map(|file| file.shared);
        for key in &wikis.drop_shared {
            let is_named = declared.iter().any(|all| all.contains_key(key))
                || self.accepted_shared(Some(project)).any(|it| it.0 == key);
            if !is_named {
                return Err(CommandError::invalid(
                    format!("{key} is not a shared wiki of this checkout"),
                    format!("`{} status` lists them", self.host().program()),
                )
                .into());
            }
        }
        let joining = Joining {
            typed: true,
            public: wikis.public,
            dry_run,
        };
        let admit = |(key, url, known): (_, WikiUrl<'_>, _)| self.admit(key, &url, known, joining);
        checked.into_iter().map(admit).collect()
    }

    /// Makes the checkout read the shared wikis that `.mnemo.json` and the user name. One that cannot be joined fails nothing.
    pub(super) fn join_shared(
        &mut self,
        project: &ProjectKey,
        wikis: &Wikis,
        typed: Vec<Admitted>,
        dry_run: bool,
    ) -> Result<Vec<Step>, Error> {
        let accepted = self.accepted_shared(Some(project));
        let before = BTreeMap::from_iter(accepted.map(|(key, url)| (key.clone(), url.clone())));
        let (mut named, folder) = match self.declaration()? {
            Some(file) if file.project == *project => {
                let folder = file.path.parent().unwrap_or(&file.path).to_owned();
                (file.shared, folder)
            }
            _ => (before.clone(), self.checkout.worktree_top().to_owned()),
        };
        named.retain(|key, _| {
            !wikis.drop_shared.contains(key) && typed.iter().all(|it| it.key != *key)
        });
        let mut steps = Vec::from_iter(self.declare_shared(project, wikis, &typed, dry_run)?);
        let (mut now, mut joined) = (BTreeMap::new(), Vec::new());
        for wiki in typed {
            joined.push(wiki.key.clone());
            now.insert(wiki.key.clone(), self.record_shared(wiki, dry_run)?);
        }
        for (key, url) in &named {
            let mut join = || {
                refuse_own_key(project, key)?;
                let url = self.backends.parse(url, &folder)?;
                let known = self.known_as(key, &url)?;
                // If it cannot be reached now, a later sync joins it.
                now.insert(key.clone(), known.unwrap_or_else(|| url.to_string()));
                self.join_declared(key, &url, wikis.public, dry_run)
            };
            match join() {
                Ok(()) => joined.push(key.clone()),
                Err(error) => steps.push(left_out(key, &self.with_fix(&error))),
            }
        }
        if !dry_run {
            self.accept_shared(now.clone())?;
        }
        for (key, url) in now.iter().filter(|(key, _)| joined.contains(key)) {
            steps.push(self.first_pull(key, url, before.get(key) == Some(url), dry_run));
        }
        let gone = before.keys().filter(|key| !now.contains_key(key));
        steps.extend(gone.map(|key| dropped(key, dry_run)));
        Ok(steps)
    }

    /// Joins a wiki that only a `.mnemo.json` names. It is recorded only once it has let this user in,
    /// since a recorded server is trusted with a token.
    pub(crate) fn join_declared(
        &self,
        key: &ProjectKey,
        url: &WikiUrl<'_>,
        public: bool,
        dry_run: bool,
    ) -> Result<(), Error> {
        let joining = Joining {
            typed: false,
            public,
            dry_run,
        };
        let admitted = (self.known_as(key, url)).and_then(|it| self.admit(key, url, it, joining));
        if let (Err(error), false) = (&admitted, dry_run) {
            // Without the record, `status` only lacks the reason.
            let _ = self.why_unjoined(key).save(&self.with_fix(error));
        }
        self.record_shared(admitted?, dry_run).map(drop)
    }

    fn admit(
        &self,
        key: &ProjectKey,
        url: &WikiUrl<'_>,
        known: Option<String>,
        joining: Joining,
    ) -> Result<Admitted, Error> {
        let is_new = known.is_none();
        let account = is_new.then(|| probe(self, Some(key), url, joining));
        Ok(Admitted {
            key: key.clone(),
            url: known.unwrap_or_else(|| url.to_string()),
            is_new,
            account: account.transpose()?.flatten(),
        })
    }

    /// How this machine spells `url`, if that is the wiki of `key` here. Refuses if the key or the URL stands for something else.
    fn known_as(&self, key: &ProjectKey, url: &WikiUrl<'_>) -> Result<Option<String>, Error> {
        keep_apart(self, Some(url), None)?;
        let mut known = None;
        for (other, recorded) in self.remotes().of_projects()? {
            match self.backends.parse(&recorded, self.host().cwd()) {
                Ok(theirs) => refuse_clash((key, url), (&other, &theirs))?,
                Err(_) if other == *key => return Err(key_taken(key, &recorded)),
                Err(_) => {}
            }
            known = known.or((other == *key).then_some(recorded));
        }
        if known.is_none() && has_entries(self, key)? {
            return Err(CommandError::refused(
                format!("{key} is a project on this machine, with entries that were never shared"),
                format!(
                    "give the shared wiki another key; to publish those entries, run {} in that project",
                    self.host.words(Task::Join(Some(&url.to_string())))
                ),
            )
            .into());
        }
        Ok(known)
    }

    /// Gives its URL.
    fn record_shared(&self, wiki: Admitted, dry_run: bool) -> Result<String, Error> {
        if !dry_run {
            if wiki.is_new {
                (self.remotes()).record(WikiId::Project(&wiki.key), &wiki.url, wiki.account)?;
            }
            self.remotes().mark_shared(&wiki.key, None)?;
            self.why_unjoined(&wiki.key).remove();
        }
        Ok(wiki.url)
    }

    fn accept_shared(&mut self, shared: BTreeMap<ProjectKey, String>) -> Result<(), Error> {
        let path = self.binding_path();
        self.binding.as_mut().map_or(Ok(()), |binding| {
            binding.shared = shared;
            json::write(&path, binding)
        })
    }

    /// Changes `.mnemo.json` as the user has asked. There is no step if it says so already.
    fn declare_shared(
        &self,
        project: &ProjectKey,
        wikis: &Wikis,
        typed: &[Admitted],
        dry_run: bool,
    ) -> Result<Option<Step>, Error> {
        let added = typed.iter().map(|it| (&it.key, Some(it.url.as_str())));
        let changes = Vec::from_iter(wikis.drop_shared.iter().map(|key| (key, None)).chain(added));
        if changes.is_empty() {
            return Ok(None);
        }
        let file = Declaration::write_shared(&self.checkout, project, &changes, dry_run)?;
        Ok(file.filter(|_| !dry_run).map(|file| {
            let detail = report_line!(
                "the shared wikis in {file} have changed; commit it, and a teammate only runs {task}",
                task = self.host.words(Task::Connect)
            );
            Step::new(StepName::Wiki, StepStatus::Done, detail)
        }))
    }

    fn first_pull(&self, key: &ProjectKey, url: &str, was_read: bool, dry_run: bool) -> Step {
        if dry_run && !was_read {
            let detail = report_line!("chats here would read the shared wiki {key} at {url}");
            return Step::new(StepName::Wiki, StepStatus::Planned, detail);
        }
        if let Some(error) = (!dry_run).then(|| self.pull_shared(key, url)).flatten() {
            return left_out(key, &error.to_string());
        }
        let detail = report_line!("chats here read the shared wiki {key} at {url}");
        let status = match was_read {
            true => StepStatus::Unchanged,
            false => StepStatus::Done,
        };
        Step::new(StepName::Wiki, status, detail)
    }

    fn with_fix(&self, error: &Error) -> String {
        match error.fix() {
            Some(fix) => format!("{error}; {}", fix.worded(self.host.wording())),
            None => error.to_string(),
        }
    }
}

fn left_out(key: &ProjectKey, reason: &str) -> Step {
    let detail = report_line!("the shared wiki {key} was not fetched: {reason}");
    Step::new(StepName::Wiki, StepStatus::Skipped, detail)
}

fn dropped(key: &ProjectKey, dry_run: bool) -> Step {
    let (status, verb) = match dry_run {
        true => (StepStatus::Planned, "would stop"),
        false => (StepStatus::Done, "have stopped"),
    };
    let detail = report_line!("chats here {verb} reading the shared wiki {key}");
    Step::new(StepName::Wiki, status, detail)
}

fn refuse_own_key(project: &ProjectKey, key: &ProjectKey) -> Result<(), Error> {
    if key != project {
        return Ok(());
    }
    Err(CommandError::invalid(
        format!("{key} is this checkout's own project, so it cannot be a shared wiki of it"),
        "give the shared wiki a key of its own; --wiki names the project's wiki",
    )
    .into())
}

/// One key is one wiki, and one repository has one key. A server has a wiki for each key.
fn refuse_clash(
    (key, url): (&ProjectKey, &WikiUrl<'_>),
    (other, theirs): (&ProjectKey, &WikiUrl<'_>),
) -> Result<(), Error> {
    match (key == other, url.is(theirs)) {
        (true, false) => Err(key_taken(key, &theirs.to_string())),
        (false, true) if !url.backend.has_accounts() => Err(CommandError::refused(
            format!("{url} is the wiki of {other}, so it cannot be that of {key} too"),
            "name a repository of its own",
        )
        .into()),
        _ => Ok(()),
    }
}

fn key_taken(key: &ProjectKey, url: &str) -> Error {
    CommandError::refused(
        format!("{key} is another wiki on this machine, at {url}"),
        "name that URL, or give this wiki another key",
    )
    .into()
}
