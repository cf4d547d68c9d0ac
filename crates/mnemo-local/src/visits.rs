//! The other repositories that a chat works in: those that it touches, and those below the folder where it started.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_connect::{ConnectReport, Obstacle, Request, Site, Step, StepName, StepStatus};
use mnemo_host::fs::resolve_existing;
use mnemo_host::{Checkout, Task};
use serde::{Deserialize, Serialize};

use crate::binding::Binding;
use crate::{Error, Local, Record};

const MOST_VISITS: usize = 200;
/// A visit's time is written again only after this long.
const RENEWAL_MILLIS: i64 = 3_600_000;
/// How far below a parent folder, and in how many folders, repositories are looked for.
const DEPTH: usize = 2;
const MOST_FOLDERS: usize = 400;

/// That a chat has touched a repository.
#[derive(Serialize, Deserialize)]
pub(crate) struct Visit {
    pub(crate) chat: String,
    pub(crate) top: Utf8PathBuf,
    pub(crate) at: i64,
}

/// Which repository holds a path.
pub(crate) enum Holder {
    /// This one, in any of its worktrees.
    Own,
    /// Another. It counts as connected only if this profile connected it.
    Other(Box<Local>),
    Nobody,
}

impl Local {
    /// This user's mnemo as seen from the other repository that holds the absolute `path`, if one does.
    /// From now on the `chat` has touched that repository.
    ///
    /// A repository that is not connected counts as a part of the connected one around it, if there is one.
    pub fn visit(&self, chat: &str, path: &Utf8Path) -> Option<Self> {
        let Holder::Other(nearest) = self.holder(path) else {
            return None;
        };
        let around = nearest.checkout.worktree_top().parent();
        let around = around
            .filter(|_| nearest.connected().is_none())
            .map(Utf8Path::to_owned);
        if self.connected().or(nearest.connected()).is_some() {
            self.note_visit(chat, &nearest);
        }
        match around {
            Some(folder) if self.is_inside_own(&folder) => self.visit(chat, &folder),
            Some(folder) => self.visit(chat, &folder).or(Some(*nearest)),
            None => Some(*nearest),
        }
    }

    /// The repositories that this `chat` has touched.
    pub fn visited_by(&self, chat: &str) -> Vec<Self> {
        let visits = self.visits().into_iter().filter(|it| it.chat == chat);
        visits.map(|it| self.seen_from(&it.top)).collect()
    }

    /// Whether this is the view of a [`visit`](Self::visit).
    pub fn is_visit(&self) -> bool {
        self.came_from.is_some()
    }

    fn is_inside_own(&self, folder: &Utf8Path) -> bool {
        folder.starts_with(self.checkout.worktree_top()) || folder.starts_with(self.checkout.root())
    }

    pub(crate) fn holder(&self, path: &Utf8Path) -> Holder {
        let (path, own_top) = (resolve_existing(path), self.checkout.worktree_top());
        let mut folders = path.ancestors().skip_while(|it| !it.is_dir());
        let Some(folder) = folders.next() else {
            return Holder::Nobody;
        };
        let is_top = |it: &&Utf8Path| *it == own_top || it.join(".git").exists();
        let top = folder.ancestors().find(is_top);
        if top == Some(own_top) && self.checkout.in_git() {
            return Holder::Own;
        }
        let other = self.seen_from(folder);
        if other.checkout.root() == self.checkout.root() {
            return Holder::Own;
        }
        if other.checkout.in_git() {
            // A repository of dotfiles does not make the whole home folder a project.
            let is_home = other.checkout.root() == resolve_existing(self.host.home());
            return match is_home && other.connected().is_none() {
                true => Holder::Nobody,
                false => Holder::Other(Box::new(other)),
            };
        }
        // Outside git, only a binding marks the top of a project.
        let above = folder.ancestors().take_while(|it| *it != own_top);
        match above
            .map(|it| self.seen_from(it))
            .find(|it| it.connected().is_some())
        {
            Some(other) => Holder::Other(Box::new(other)),
            None if top == Some(own_top) => Holder::Own,
            None => Holder::Nobody,
        }
    }

    /// The same user and profile in another folder. A binding that is broken or another profile's is no binding.
    pub(crate) fn seen_from(&self, folder: &Utf8Path) -> Self {
        let host = self.host.clone().with_cwd(folder).without_var("MNEMO_AREA");
        let checkout = Checkout::locate(&host);
        let binding = Binding::load(&host, &self.data.binding(&checkout));
        self.moved_to(host, checkout)
            .bound_if_own(binding.ok().flatten())
    }

    /// The connected repositories below this folder, if it is outside git, no project itself and not the home folder.
    pub fn repositories_below(&self) -> Vec<Self> {
        let is_home = || self.checkout.launch_dir() == resolve_existing(self.host.home());
        if self.checkout.in_git() || self.connected().is_some() || is_home() {
            return Vec::new();
        }
        let (mut found, mut level) = (Vec::new(), vec![self.checkout.launch_dir().to_owned()]);
        for _ in 0..DEPTH {
            let children = level.iter().flat_map(|it| crate::folders::children(it));
            let is_shown = |it: &Utf8PathBuf| !it.file_name().unwrap_or(".").starts_with('.');
            let folders = children.filter(is_shown).filter(|it| it.is_dir());
            let (tops, rest): (Vec<_>, Vec<_>) = folders
                .take(MOST_FOLDERS)
                .partition(|it| it.join(".git").exists());
            found.extend(tops.iter().map(|top| self.seen_from(top)));
            level = rest;
        }
        found.retain(|it| it.connected().is_some());
        found
    }

    /// The projects of the [repositories below](Self::repositories_below), as `ACME (shop), BETA (tools)`.
    pub fn projects_below(&self) -> Option<String> {
        let named = |other: &Self| {
            let top = other.checkout.worktree_top();
            let folder = top.strip_prefix(self.checkout.launch_dir()).unwrap_or(top);
            Some(format!("{} ({folder})", other.connected()?))
        };
        let all = Vec::from_iter(self.repositories_below().iter().filter_map(named));
        (!all.is_empty()).then(|| all.join(", "))
    }

    /// Registers the hooks and tools for chats that start in a parent folder of connected repositories.
    /// It makes no project, and leaves auto memory alone.
    pub fn connect_parent_folder(&self, request: &Request) -> Result<ConnectReport, Error> {
        let projects = self
            .projects_below()
            .ok_or(mnemo_orchestrator::Error::NoProject)?;
        let (site, mut report) = (self.site(), ConnectReport::default());
        mnemo_connect::check(&site)?;
        let detail = report_line!(
            "this folder holds {projects}; it gets no project of its own, and auto memory stays as it is"
        );
        report
            .steps
            .push(Step::new(StepName::Project, StepStatus::Unchanged, detail));
        if let Some(programs) = &request.programs {
            let (user_hooks, dry_run) = (request.user_hooks, request.import.dry_run);
            report.steps.extend(mnemo_connect::register(
                &site, programs, user_hooks, dry_run,
            )?);
        }
        if !request.agents.is_empty() {
            report.warnings.push(
                "other agents are set up from inside a repository, and then work here too"
                    .to_owned(),
            );
        }
        Ok(report)
    }

    /// In a parent folder of connected repositories, what keeps its chats from their notes.
    pub(crate) fn obstacles_of_parent_folder(&self, site: &Site) -> Option<Vec<Obstacle>> {
        let is_parent =
            matches!(self.declaration(), Ok(None)) && !self.repositories_below().is_empty();
        is_parent.then(|| site.obstacles())
    }

    /// Why a parent folder of connected repositories has no project.
    pub(crate) fn parent_folder_reason(&self) -> Option<String> {
        Some(report_line!(
            "this folder holds {projects}; after {task} here, a chat gets the entries of each one that it touches",
            projects = self.projects_below()?,
            task = self.host.words(Task::Connect)
        ))
    }

    /// The visits of all chats that started in this checkout, the latest first.
    pub(crate) fn visits(&self) -> Vec<Visit> {
        self.visits_record().load().unwrap_or_default()
    }

    pub(crate) fn note_visit(&self, chat: &str, other: &Self) {
        let (top, at) = (
            other.checkout.worktree_top(),
            self.host.clock().now_millis(),
        );
        let is_same = |visit: &Visit| visit.chat == chat && visit.top == top;
        if (self.visits().iter()).any(|it| is_same(it) && at.saturating_sub(it.at) < RENEWAL_MILLIS)
        {
            return;
        }
        // Without the record, the agent only has to give whole paths.
        let _ = self.data.prepare(&self.host);
        let _ = self.visits_record().update(|visits: &mut Vec<Visit>| {
            visits.retain(|it| !is_same(it));
            let (chat, top) = (chat.to_owned(), top.to_owned());
            visits.insert(0, Visit { chat, top, at });
            visits.truncate(MOST_VISITS);
        });
    }

    /// It is kept with the checkout, because most agents do not tell their tools the chat's id.
    fn visits_record(&self) -> Record {
        self.data
            .store()
            .checkout(&self.checkout)
            .record("visits.json")
    }
}
