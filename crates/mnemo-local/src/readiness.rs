//! Will the next chat here be briefed, and can it write? The checkout's answer, with what this machine adds.

use mnemo_connect::{Cause, Lack, Obstacle, Site};
use mnemo_entry::ProjectKey;
use mnemo_host::{Host, Task};
use mnemo_settings::Scope;

use crate::join::has_entries;
use crate::{Error, Local, WikiId};

impl Error {
    pub(crate) fn obstacle(&self, host: &Host) -> Obstacle {
        let (place, problem) = match self {
            Self::File { path, problem, .. } => (path.to_string(), problem.clone()),
            Self::Variable { name, problem } => ((*name).to_owned(), problem.clone()),
            Self::Command(error) => (host.cwd().to_string(), error.to_string()),
        };
        let fix = self.fix().map(|fix| fix.worded(host.wording()));
        Obstacle::new(
            Cause::Damaged,
            Lack::Brief,
            place,
            problem,
            fix.unwrap_or_else(|| "fix what the message names".to_owned()),
        )
    }
}

impl Local {
    /// What keeps the next chat here from the whole wiki and its tools. It starts no process.
    pub fn obstacles(&self, site: &Site) -> Vec<Obstacle> {
        if self.connected().is_some() {
            let mut own = self.own_obstacles();
            if own.is_empty() && !site.discovery.by_files.enabled && site.has_unread_archives() {
                own.push(Obstacle::new(
                    Cause::Lost,
                    Lack::Brief,
                    self.data().root().as_str(),
                    "the memory folder was archived, but its entries are not in this data folder",
                    format!("run {}", self.host.words(Task::Connect)),
                ));
            }
            return [own, site.obstacles()].concat();
        }
        // The settings came with a pull or a copy, or the checkout is outside git and has moved.
        let switch = &site.discovery.by_files;
        let is_off = !switch.enabled
            && switch
                .origin()
                .is_some_and(|origin| origin.scope == Scope::Local);
        let problem = report_line!(
            "mnemo's settings switch auto memory off here, but you have not connected this checkout"
        );
        match self.obstacles_of_parent_folder(site) {
            Some(obstacles) => obstacles,
            None => Vec::from_iter(
                (is_off && site.has_hooks_in(Scope::Local)).then(|| self.no_wiki(problem)),
            ),
        }
    }

    /// Those of the [`obstacles`](Self::obstacles) that hold for every agent.
    pub fn own_obstacles(&self) -> Vec<Obstacle> {
        let Some(project) = self.connected() else {
            return Vec::new();
        };
        let faults = [
            self.area().err(),
            self.remotes().of_layers(Some(project)).err(),
        ]
        .into_iter()
        .flatten();
        let mut obstacles = Vec::from_iter(self.config_fault.clone());
        obstacles.extend(faults.map(|error| error.obstacle(&self.host)));
        let wiki = self.projects_dir().join(project.as_str());
        if !wiki.exists() && !self.data().machine_id().exists() {
            obstacles.push(self.no_wiki(report_line!(
                "this checkout was connected to {project} elsewhere, and its wiki is not on this machine"
            )));
        } else {
            obstacles.extend(self.unjoined(project));
        }
        obstacles
    }

    fn no_wiki(&self, problem: String) -> Obstacle {
        let connect = format!("run {}", self.host.words(Task::Connect));
        Obstacle::new(
            Cause::NoWiki,
            Lack::Brief,
            self.checkout.root().as_str(),
            problem,
            connect,
        )
    }

    /// Whether `config.json` or `.mnemo.json` is being passed over. It is quicker than [`obstacles`](Self::obstacles).
    pub fn is_damaged(&self) -> bool {
        self.config_fault.is_some() || self.area().is_err()
    }

    /// Whether the user knows of the settings that stand in mnemo's way, and had auto memory switched off all the same.
    pub fn has_insisted(&self) -> bool {
        self.binding
            .as_ref()
            .is_some_and(|binding| binding.insisted)
    }

    fn unjoined(&self, project: &ProjectKey) -> Option<Obstacle> {
        let file = self.declaration().ok()??;
        let is_alone = file.project == *project
            && self
                .remotes()
                .url(WikiId::Project(project))
                .is_ok_and(|url| url.is_none());
        let url = file.wiki.filter(|_| is_alone)?;
        let url = mnemo_screen::redact(&url);
        let fix = match has_entries(self, project) {
            Ok(false) => format!("run {}", self.host.words(Task::Connect)),
            _ => format!(
                "if you trust it, run {}, which also shares your entries",
                self.host.words(Task::Join(Some(&url)))
            ),
        };
        let problem =
            report_line!("the team's wiki is at {url} now, and this machine has not joined it");
        Some(Obstacle::new(
            Cause::NoWiki,
            Lack::Brief,
            file.path,
            problem,
            fix,
        ))
    }
}
