//! `connect` with remotes: which URL counts, and what is checked before anything is sent there.

use mnemo_connect::{self as steps, ConnectReport, Mode, Request, Step, StepName, StepStatus};
use mnemo_entry::{Author, ProjectKey, Space};
use mnemo_host::Task;
use mnemo_orchestrator::Error;
use mnemo_orchestrator::import::Event;
use mnemo_orchestrator::import::Summary;
use mnemo_orchestrator::{Command, Destination};
use mnemo_wiki::WikiClient;

use crate::backend::{Backends, Joining, WikiUrl};
use crate::preview::Preview;
use crate::publishes::outlook;
use crate::syncing::{TIMEOUT, lock};
use crate::{Access, Local};

/// The remotes that the user names on the command line.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Wikis {
    /// The project's wiki. Naming it publishes the project's current entries there.
    pub project: Option<String>,
    /// A home for the personal space.
    pub personal: Option<String>,
    /// Accepts a remote that anyone can read.
    pub public: bool,
}

impl Local {
    /// Like [`connect`](Self::connect), with the remotes that `wikis` names.
    pub fn join(
        &mut self,
        project: &ProjectKey,
        request: &Request,
        wikis: &Wikis,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Result<ConnectReport, crate::Error> {
        request.import.check()?;
        let (site, dry_run) = (self.site(), request.import.dry_run);
        if request.switches(&site) && steps::check(&site).is_err() {
            return self.run_steps(project, request, &Preview::default(), events);
        }
        let joins = request.mode == Mode::Connect
            || (self.connected().is_none() && request.switches(&site));
        if wikis.project.is_none() && (joins || request.path.is_none()) {
            refuse_stranger(self, project)?;
        }
        let backends = self.backends.clone();
        let team = choose(self, &backends, project, wikis.project.as_deref(), joins)?;
        let personal = wikis
            .personal
            .as_deref()
            .map(|url| backends.parse(url, self.host().cwd()))
            .transpose()?;
        keep_apart(self, team.as_ref(), personal.as_ref())?;
        let mut new = Vec::new();
        for (space, url) in [(Some(project), &team), (None, &personal)] {
            let recorded = self.remote(space)?;
            // Naming a server for the personal space also says which account's it is.
            let is_new = |url: &&WikiUrl| {
                recorded != Some(url.to_string()) || (space.is_none() && url.backend.has_accounts())
            };
            if let Some(url) = url.as_ref().filter(is_new) {
                let typed = space.is_none() || wikis.project.is_some();
                let joining = Joining {
                    typed,
                    public: wikis.public,
                    dry_run,
                };
                new.push((space, url, probe(self, space, url, joining)?));
            }
        }

        let is_new = team
            .as_ref()
            .map(|_| new.iter().any(|(space, ..)| space.is_some()));
        let mut request = request.clone();
        let is_unnamed = wikis.project.is_none() && request.import.share.is_empty();
        let reads_own_folder =
            request.switches(&site) || (request.mode == Mode::Keep && request.path.is_none());
        request.import.joining |= is_unnamed
            && reads_own_folder
            && is_new.is_some_and(|is_new| is_new || !self.has_joined(project));
        let foreseen = (!dry_run && is_new == Some(true))
            .then(|| self.before_first_push(project, &request, team.as_ref(), events))
            .transpose()?;
        let mut said = Vec::new();
        for (space, url, account) in &new {
            let name = if space.is_some() {
                Space::Project
            } else {
                Space::Personal
            };
            said.push(if dry_run {
                Step::new(
                    StepName::Wiki,
                    StepStatus::Planned,
                    report_line!("the {name} wiki would be at {url}"),
                )
            } else {
                self.set_remote(*space, &url.to_string(), account.clone())?;
                Step::new(
                    StepName::Wiki,
                    StepStatus::Done,
                    report_line!("the {name} wiki is at {url}"),
                )
            });
        }
        if let Some(url) = team
            .as_ref()
            .filter(|_| wikis.project.is_some() && !dry_run)
            && let Some(file) = self.declare_remote(project, &url.to_string())?
        {
            said.push(Step::new(
                StepName::Wiki,
                StepStatus::Done,
                report_line!(
                    "{file} names the wiki; commit it, and a teammate only runs {task}",
                    task = self.host.words(Task::Connect)
                ),
            ));
        }
        request.shared = team.is_some();
        if let Some(programs) = request.programs.as_ref().filter(|_| !dry_run) {
            self.set_sync_program(&programs.cli)?;
        }
        let (mut preview, mut unseen) = (Preview::default(), Vec::new());
        for (space, url) in [(Some(project), &team), (None, &personal)] {
            if let Some(url) = url.as_ref().filter(|_| dry_run)
                && let Err(error) = preview.pull(self, space, url)
            {
                unseen.push(format!(
                    "the plan leaves out what {url} has already: {error}"
                ));
            }
        }
        let mut report = self.run_steps(project, &request, &preview, events)?;
        report.warnings.append(&mut unseen);
        if !dry_run && self.config().embeddings.is_some() {
            self.after_write(Some(project));
        }
        let after_binding = usize::from(
            report
                .steps
                .first()
                .is_some_and(|step| step.name == StepName::Project),
        );
        report.steps.splice(after_binding..after_binding, said);
        report.summary = foreseen;
        if !dry_run {
            self.start_hearing(project)?;
            return Ok(report);
        }
        let seen = outlook(
            self,
            project,
            &report,
            &preview,
            is_new,
            request.import.personal_flagged,
        )?;
        events(Event::Summary(report.summary.insert(seen.summary)));
        if let Some(url) = &team {
            report.warnings.extend(
                url.backend
                    .crowding(&url.to_string(), preview.shared.len() + seen.titles.len()),
            );
            report.publishes = Some(seen.titles);
        }
        Ok(report)
    }

    /// Whether this profile has finished a `connect` here, so that it wrote its later notes with the team in mind.
    fn has_joined(&self, project: &ProjectKey) -> bool {
        self.binding.as_ref().is_some_and(|binding| {
            binding.project == *project
                && !binding.joining
                && (binding.profiles.is_empty() || binding.profiles == self.bound_profiles())
        })
    }

    /// Tells who is about to read what, and makes the entries personal that do not pass the gate.
    fn before_first_push(
        &self,
        project: &ProjectKey,
        request: &Request,
        url: Option<&WikiUrl<'_>>,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Result<Summary, crate::Error> {
        let mut trial = request.clone();
        (trial.import.dry_run, trial.shared) = (true, true);
        let look = |preview: &Preview| {
            let plan = self
                .clone()
                .run_steps(project, &trial, preview, &mut |_| {})?;
            outlook(
                self,
                project,
                &plan,
                preview,
                Some(true),
                request.import.personal_flagged,
            )
        };
        let mut preview = Preview::default();
        let mut seen = look(&preview)?;
        // The URL may be a new name of the same wiki. What that has already must not be taken from the team.
        if let Some(url) = url.filter(|_| !seen.kept.is_empty()) {
            if preview.pull(self, Some(project), url).is_ok() {
                seen = look(&preview)?;
            }
            seen.kept.retain(|id| preview.is_absent(*id));
        }
        events(Event::Summary(&seen.summary));
        if !seen.kept.is_empty() {
            let kept = seen.kept.into_iter().map(Into::into).collect();
            let moved = self
                .memory(Some(project), Access::Write)?
                .run(Command::Move(kept, Destination::Personal))?;
            moved
                .written
                .iter()
                .for_each(|written| events(Event::Written(written)));
            if let Some(held) = moved.held_back.first() {
                return Err(Error::Refused {
                    problem: format!("a flagged entry cannot be made personal: {}", held.reason),
                    fix: "mend or delete it, then run the command again".to_owned(),
                }
                .into());
            }
        }
        Ok(seen.summary)
    }
}

/// A key is one wiki on a machine, and a short one is easily chosen twice. So a checkout joins a
/// team's wiki only where it, or the user, names that wiki.
fn refuse_stranger(local: &Local, project: &ProjectKey) -> Result<(), crate::Error> {
    let names_one = matches!(local.declaration(), Ok(Some(file)) if file.project == *project && file.wiki.is_some());
    let Some(url) = local
        .remote(Some(project))?
        .filter(|_| local.connected() != Some(project) && !names_one)
    else {
        return Ok(());
    };
    Err(Error::Refused {
        problem: format!("{project} is shared through {url} on this machine, and nothing ties this checkout to that wiki"),
        fix: format!(
            "if its notes are for that team, run {}; if not, choose another key",
            local.host.words(Task::Join(Some(&url)))
        ),
    }
    .into())
}

/// The project's URL. A `.mnemo.json` can arrive by clone or pull, so it counts only where this
/// machine has nothing of that project to redirect or upload.
fn choose<'a>(
    local: &Local,
    backends: &'a Backends,
    project: &ProjectKey,
    named: Option<&str>,
    joins: bool,
) -> Result<Option<WikiUrl<'a>>, crate::Error> {
    if let Some(named) = named {
        return Ok(Some(backends.parse(named, local.host().cwd())?));
    }
    let recorded = local
        .remote(Some(project))?
        .map(|url| backends.parse(&url, local.host().cwd()))
        .transpose()?;
    let declaration = if joins { local.declaration()? } else { None };
    let Some((file, declared)) = declaration
        .filter(|file| file.project == *project)
        .and_then(|file| Some((file.path, file.wiki?)))
    else {
        return Ok(recorded);
    };
    let declared = backends
        .parse(&declared, file.parent().unwrap_or(&file))
        .map_err(|error| Error::Refused {
            problem: format!("{file}: {error}"),
            fix: error.hint().unwrap_or_default(),
        })?;
    let has = match &recorded {
        Some(url) if url.is(&declared) => return Ok(recorded),
        Some(url) => format!("has that project's wiki at {url}"),
        None if has_entries(local, project)? => {
            "has entries of that project which were never shared".to_owned()
        }
        None => return Ok(Some(declared)),
    };
    let fix = format!(
        "if you trust that URL, {task} shows what it would get; then run that without --dry-run",
        task = local.host.words(Task::PlanJoin(&declared.to_string()))
    );
    Err(Error::Refused {
        problem: format!("{file} names the wiki {declared} for {project}, but this machine {has}"),
        fix,
    }
    .into())
}

pub(crate) fn has_entries(local: &Local, project: &ProjectKey) -> Result<bool, Error> {
    let wiki = local.wiki(Some(project), Access::Untouched);
    let has_pages = wiki
        .root()
        .read_dir_utf8()
        .into_iter()
        .flatten()
        .flatten()
        .any(|file| !file.file_name().starts_with('.'));
    Ok(has_pages || !wiki.changes(None)?.versions.is_empty())
}

/// A personal space is never a project's wiki, nor the reverse. A server keeps the two apart itself.
fn keep_apart(
    local: &Local,
    team: Option<&WikiUrl<'_>>,
    personal: Option<&WikiUrl<'_>>,
) -> Result<(), crate::Error> {
    let parse = |url: &str| {
        local
            .backends
            .parse(url, local.checkout().worktree_top())
            .ok()
    };
    if personal.is_some() && local.config().memory_dir.is_some() {
        let fix = format!(
            "remove memory_dir from {}, or carry that folder between machines yourself",
            local.config_path()
        );
        return Err(Error::Refused {
            problem: "a personal wiki cannot be used together with memory_dir".to_owned(),
            fix,
        }
        .into());
    }
    let Some(own) = personal
        .cloned()
        .or(local.remote(None)?.as_deref().and_then(parse))
    else {
        return Ok(());
    };
    let declared = local
        .declaration()
        .ok()
        .flatten()
        .and_then(|file| file.wiki);
    let others = local
        .remotes()?
        .into_iter()
        .map(|(_, url)| url)
        .chain(declared)
        .filter_map(|url| parse(&url));
    if team
        .cloned()
        .into_iter()
        .chain(others.filter(|_| personal.is_some()))
        .any(|url| !url.backend.has_accounts() && url.is(&own))
    {
        let problem = format!("{own} cannot be both a project's wiki and your personal space");
        return Err(Error::Refused {
            problem,
            fix: "give the personal space a private repository of its own".to_owned(),
        }
        .into());
    }
    Ok(())
}

/// Tries a URL before it is recorded, so that a typo or another project's wiki changes nothing.
/// Gives the user's account there, if it has accounts.
fn probe(
    local: &Local,
    project: Option<&ProjectKey>,
    url: &WikiUrl<'_>,
    joining: Joining,
) -> Result<Option<Author>, Error> {
    let account = url
        .backend
        .admit(&url.target(local, project, TIMEOUT), joining)?;
    // A back end with accounts has just been asked, and its token may hold only for a typed URL.
    if !joining.dry_run && account.is_none() {
        let _lock = lock(local, project, 2 * TIMEOUT)?;
        let wiki = url.open(local, project, TIMEOUT)?;
        wiki.refresh()?;
        if wiki.info()?.project.as_ref() != project {
            return Err(Error::Refused {
                problem: format!("{url} holds another project's wiki, or a personal space"),
                fix: "name a wiki of its own".to_owned(),
            });
        }
    }
    Ok(account)
}
