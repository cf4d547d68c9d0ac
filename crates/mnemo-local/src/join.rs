//! `connect` with remotes: it records the new ones, runs the steps, and says what the team gets.

mod checks;
mod shared;

use mnemo_connect::{
    self as steps, ConnectReport, Mode, Request, Site, Step, StepName, StepStatus,
};
use mnemo_entry::{Author, ProjectKey, Space};
use mnemo_host::Task;
use mnemo_orchestrator::Error;
use mnemo_orchestrator::import::Event;
use mnemo_orchestrator::import::Summary;
use mnemo_orchestrator::{Command, Destination};

pub(crate) use self::checks::has_entries;
use self::checks::{keep_apart, probe, project_url, refuse_unrelated_checkout};
use crate::backend::{Backends, Joining, WikiUrl};
use crate::preview::Preview;
use crate::publishes::outlook;
use crate::{Access, Local, WikiId};

/// The remotes that the user names on the command line.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Wikis {
    /// The project's wiki. Naming it publishes the project's current entries there.
    pub project: Option<String>,
    /// A home for the personal space.
    pub personal: Option<String>,
    /// Shared wikis to add, each with its URL. Nothing is published there.
    pub shared: Vec<(ProjectKey, String)>,
    /// Shared wikis that the project is to stop reading.
    pub drop_shared: Vec<ProjectKey>,
    /// Accepts a remote that anyone can read.
    pub public: bool,
}

/// The remotes that count for one run.
struct Urls<'a> {
    team: Option<WikiUrl<'a>>,
    personal: Option<WikiUrl<'a>>,
}

impl<'a> Urls<'a> {
    /// Each remote with its project, which the personal space lacks.
    fn each<'b>(
        &'b self,
        project: &'b ProjectKey,
    ) -> Vec<(Option<&'b ProjectKey>, &'b WikiUrl<'a>)> {
        let team = self.team.iter().map(|url| (Some(project), url));
        team.chain(self.personal.iter().map(|url| (None, url)))
            .collect()
    }
}

/// A remote that has passed its checks, and that this machine has not recorded yet.
struct NewRemote<'a> {
    space: Option<&'a ProjectKey>,
    url: String,
    account: Option<Author>,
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
        let backends = self.backends.clone();
        let urls = self.urls(&backends, project, request, wikis, &site)?;
        let typed = self.admit_typed((project, urls.team.as_ref()), wikis, dry_run)?;
        let new = self.new_remotes(project, &urls, wikis, dry_run)?;
        let is_new = urls
            .team
            .as_ref()
            .map(|_| new.iter().any(|it| it.space.is_some()));
        let mut request = request.clone();
        let is_unnamed = wikis.project.is_none() && request.import.share.is_empty();
        let reads_own_folder =
            request.switches(&site) || (request.mode == Mode::Keep && request.path.is_none());
        request.import.joining |= is_unnamed
            && reads_own_folder
            && is_new.is_some_and(|is_new| is_new || !self.has_joined(project));
        request.shared = urls.team.is_some();
        request.is_first_push = is_new == Some(true);
        let summary = (!dry_run && is_new == Some(true))
            .then(|| self.before_first_push(project, &request, urls.team.as_ref(), events))
            .transpose()?;
        let mut wiki_steps = self.record_remotes(new, dry_run)?;
        let mut report = if dry_run {
            self.plan_join(project, &request, &urls, is_new, events)?
        } else {
            if let Some(url) = urls.team.as_ref().filter(|_| wikis.project.is_some()) {
                wiki_steps.extend(self.declare_wiki(project, url)?);
            }
            let mut report = self.run_join(project, &request, events)?;
            report.summary = summary;
            report
        };
        if request.mode == Mode::Connect && (dry_run || self.connected() == Some(project)) {
            wiki_steps.extend(self.join_shared(project, wikis, typed, dry_run)?);
        }
        let first = report.steps.first().map(|step| step.name);
        let after_binding = usize::from(first == Some(StepName::Project));
        report
            .steps
            .splice(after_binding..after_binding, wiki_steps);
        Ok(report)
    }

    fn urls<'a>(
        &self,
        backends: &'a Backends,
        project: &ProjectKey,
        request: &Request,
        wikis: &Wikis,
        site: &Site,
    ) -> Result<Urls<'a>, crate::Error> {
        let joins =
            request.mode == Mode::Connect || (self.connected().is_none() && request.switches(site));
        if wikis.project.is_none() && (joins || request.path.is_none()) {
            refuse_unrelated_checkout(self, project)?;
        }
        let team = project_url(self, backends, project, wikis.project.as_deref(), joins)?;
        let personal = (wikis.personal.as_deref())
            .map(|url| backends.parse(url, self.host().cwd()))
            .transpose()?;
        keep_apart(self, team.as_ref(), personal.as_ref())?;
        Ok(Urls { team, personal })
    }

    fn new_remotes<'a>(
        &self,
        project: &'a ProjectKey,
        urls: &'a Urls<'_>,
        wikis: &Wikis,
        dry_run: bool,
    ) -> Result<Vec<NewRemote<'a>>, crate::Error> {
        let mut new = Vec::new();
        for (space, url) in urls.each(project) {
            // Naming a server for the personal space also says which account's it is.
            if self.remotes().url(WikiId::of(space))? != Some(url.to_string())
                || (space.is_none() && url.backend.has_accounts())
            {
                let joining = Joining {
                    typed: space.is_none() || wikis.project.is_some(),
                    public: wikis.public,
                    dry_run,
                };
                let account = probe(self, space, url, joining)?;
                new.push(NewRemote {
                    space,
                    url: url.to_string(),
                    account,
                });
            }
        }
        Ok(new)
    }

    fn record_remotes(
        &mut self,
        new: Vec<NewRemote<'_>>,
        dry_run: bool,
    ) -> Result<Vec<Step>, crate::Error> {
        let mut steps = Vec::new();
        for NewRemote {
            space,
            url,
            account,
        } in new
        {
            let name = space.map_or(Space::Personal, |_| Space::Project);
            let (status, detail) = if dry_run {
                (
                    StepStatus::Planned,
                    report_line!("the {name} wiki would be at {url}"),
                )
            } else {
                self.set_remote(WikiId::of(space), &url, account)?;
                (
                    StepStatus::Done,
                    report_line!("the {name} wiki is at {url}"),
                )
            };
            steps.push(Step::new(StepName::Wiki, status, detail));
        }
        Ok(steps)
    }

    /// Names the wiki in `.mnemo.json`. There is no step if the file did so already.
    fn declare_wiki(
        &self,
        project: &ProjectKey,
        url: &WikiUrl<'_>,
    ) -> Result<Option<Step>, crate::Error> {
        Ok(self
            .remotes()
            .declare(project, &url.to_string())?
            .map(|file| {
                let detail = report_line!(
                    "{file} names the wiki; commit it, and a teammate only runs {task}",
                    task = self.host.words(Task::Connect)
                );
                Step::new(StepName::Wiki, StepStatus::Done, detail)
            }))
    }

    fn run_join(
        &mut self,
        project: &ProjectKey,
        request: &Request,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Result<ConnectReport, crate::Error> {
        if let Some(programs) = &request.programs {
            self.background().set_program(&programs.cli)?;
        }
        let report = self.run_steps(project, request, &Preview::default(), events)?;
        if self.config().embeddings.is_some() {
            self.background().after_write(Some(project));
        }
        self.news().mark_all_read(project)?;
        Ok(report)
    }

    /// A dry run against what the remotes have. `is_new` is whether the project's remote is new here, if it has one.
    fn plan_join(
        &mut self,
        project: &ProjectKey,
        request: &Request,
        urls: &Urls<'_>,
        is_new: Option<bool>,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Result<ConnectReport, crate::Error> {
        let (mut preview, mut unread) = (Preview::default(), Vec::new());
        for (space, url) in urls.each(project) {
            if let Err(error) = preview.pull(self, space, url) {
                unread.push(format!(
                    "the plan leaves out what {url} has already: {error}"
                ));
            }
        }
        let mut report = self.run_steps(project, request, &preview, events)?;
        report.warnings.append(&mut unread);
        let seen = outlook(
            self,
            project,
            &report,
            &preview,
            is_new,
            request.import.personal_flagged,
        )?;
        events(Event::Summary(report.summary.insert(seen.summary)));
        if let Some(url) = &urls.team {
            let entries = preview.shared.len() + seen.titles.len();
            report
                .warnings
                .extend(url.backend.crowding(&url.to_string(), entries));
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

    /// Reports what the team is about to get, and first makes the entries personal that must not be shared.
    fn before_first_push(
        &self,
        project: &ProjectKey,
        request: &Request,
        url: Option<&WikiUrl<'_>>,
        events: &mut dyn FnMut(Event<'_>),
    ) -> Result<Summary, crate::Error> {
        let mut trial = request.clone();
        trial.import.dry_run = true;
        let look = |preview: &Preview| {
            let plan = self
                .clone()
                .run_steps(project, &trial, preview, &mut |_| {})?;
            let keeps_flagged = request.import.personal_flagged;
            let seen = outlook(self, project, &plan, preview, Some(true), keeps_flagged)?;
            // Once the remote is recorded, any sync pushes what a glob was meant to keep back.
            let is_at_stake = request.import.has_globs() && !seen.titles.is_empty();
            let mut imports = plan.steps.iter().filter(|it| it.name == StepName::Import);
            match imports.find_map(|it| Some((&it.detail, it.hint.as_ref()?))) {
                Some((problem, fix)) if is_at_stake => Err(Error::refused(problem, fix).into()),
                _ => Ok::<_, crate::Error>(seen),
            }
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
                return Err(Error::refused(
                    format!("a flagged entry cannot be made personal: {}", held.reason),
                    "fix or delete it, then run the command again",
                )
                .into());
            }
        }
        Ok(seen.summary)
    }
}
