//! Will the next chat here be briefed, and can it write? Connecting, status, the checkup and the hook all ask this.

mod links;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::Task;
use mnemo_settings::{FileState, JsonFile, Origin, SETTINGS_LIMIT, Scope};
use serde::Serialize;
use serde_json::Value;

use crate::register::SERVER_NAME;
use crate::{Programs, Site};

/// Why chats here get less than the wiki and its tools.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Obstacle {
    /// What sort it is.
    pub cause: Cause,
    /// What a chat does without.
    pub lack: Lack,
    /// The file or URL that it is about.
    pub place: String,
    /// What is wrong.
    pub problem: String,
    /// What ends it.
    pub fix: String,
}

/// The sorts of [`Obstacle`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Cause {
    /// A setting turns the hooks or the tools away. mnemo cannot change that.
    Setting,
    /// The local settings file also counts for people or checkouts that have no mnemo.
    SharedFile,
    /// They are not registered.
    Missing,
    /// Their binary is not there.
    Moved,
    /// A file that decides this cannot be read.
    Damaged,
    /// The wiki is not on this machine, or not joined to the team's.
    NoWiki,
    /// The data folder that the memory folder was imported into is gone, and the archive is left.
    Lost,
}

/// What an [`Obstacle`] keeps from a chat.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Lack {
    /// The brief, or some of its entries.
    Brief,
    /// Writing with the tools.
    Tools,
}

impl Obstacle {
    /// An obstacle with these fields.
    pub fn new(
        cause: Cause,
        lack: Lack,
        place: impl Into<String>,
        problem: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self {
            cause,
            lack,
            place: place.into(),
            problem: problem.into(),
            fix: fix.into(),
        }
    }

    pub(crate) fn of_setting(origin: &Origin, lack: Lack, problem: String) -> Self {
        Self::new(
            Cause::Setting,
            lack,
            origin.path.as_str(),
            problem,
            removal(origin.scope),
        )
    }
}

impl std::fmt::Display for Obstacle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({}); {}", self.problem, self.place, self.fix)
    }
}

/// How to be rid of a setting in a file of this scope.
pub fn removal(scope: Scope) -> &'static str {
    match scope {
        Scope::Managed => "ask whoever manages this machine to take it out",
        _ => "take it out of that file",
    }
}

impl Site {
    /// What keeps the next chat here from being briefed, or from writing. It starts no process.
    pub fn obstacles(&self) -> Vec<Obstacle> {
        let connect = format!("run {}", self.host.words(Task::Connect));
        let mended = |cause, lack, place: &Utf8Path, problem: String| {
            Obstacle::new(cause, lack, place.as_str(), problem, &connect)
        };
        let mut obstacles = self.against_hooks();
        let (programs, local) = (self.hook_programs(), self.settings.placement().path());
        if programs.is_empty() {
            let flaw = self
                .settings
                .files()
                .iter()
                .find_map(|file| match file.state() {
                    FileState::Void(flaw) if file.path() == local => Some(flaw),
                    _ => None,
                });
            obstacles.push(match flaw {
                Some(flaw) => {
                    let problem =
                        format!("Claude Code ignores the file with mnemo's hooks: {flaw}");
                    Obstacle::new(
                        Cause::Damaged,
                        Lack::Brief,
                        local.as_str(),
                        problem,
                        flaw.hint().unwrap_or_default(),
                    )
                }
                None => mended(
                    Cause::Missing,
                    Lack::Brief,
                    local,
                    report_line!("mnemo's hooks are not registered, so no chat is briefed"),
                ),
            });
        }
        for program in programs.iter().filter(|program| has_moved(program)) {
            obstacles.push(mended(
                Cause::Moved,
                Lack::Brief,
                program,
                report_line!("the hooks run this binary, which is not there"),
            ));
        }

        let path = self.settings.claude_json();
        let file = match self.claude_json() {
            Ok(file) => file,
            Err(error) => {
                let fix = error.hint().unwrap_or_default();
                obstacles.push(Obstacle::new(
                    Cause::Damaged,
                    Lack::Tools,
                    path.as_str(),
                    error.to_string(),
                    fix,
                ));
                return obstacles;
            }
        };
        let project = file
            .get(&["projects", &self.project_entry()])
            .unwrap_or_default();
        let committed = || {
            JsonFile::load(
                self.checkout.worktree_top().join(".mcp.json"),
                SETTINGS_LIMIT,
            )
            .ok()?
            .get(&["mcpServers", SERVER_NAME])
        };
        let server = (self.managed_server().filter(Value::is_object))
            .or_else(|| project["mcpServers"].get(SERVER_NAME).cloned())
            .or_else(committed)
            .or_else(|| file.get(&["mcpServers", SERVER_NAME]))
            .unwrap_or_default();
        obstacles.extend(self.against_tools(&server, &project));
        match Programs::of_server(&self.host, &server) {
            Some(program) if has_moved(&program) => {
                obstacles.push(mended(
                    Cause::Moved,
                    Lack::Tools,
                    &program,
                    report_line!("the MCP server runs this binary, which is not there"),
                ));
            }
            Some(_) => {}
            None => obstacles.push(mended(
                Cause::Missing,
                Lack::Tools,
                path,
                report_line!(
                    "mnemo's MCP server is not registered, so agents cannot search or write"
                ),
            )),
        }
        obstacles
    }

    /// The obstacles that would remain once `programs` are registered.
    pub(crate) fn obstacles_to(&self, programs: &Programs) -> Vec<Obstacle> {
        let project = self
            .claude_json()
            .ok()
            .and_then(|file| file.get(&["projects", &self.project_entry()]));
        [
            self.against_hooks(),
            self.against_tools(&programs.server(), &project.unwrap_or_default()),
        ]
        .concat()
    }

    /// Whether what is written to the local settings file reaches others, whose auto memory it would switch off. It runs git.
    pub fn shared_settings(&self) -> Option<Obstacle> {
        let path = self.settings.placement().path();
        let real = crate::exposure::target_of(path)?;
        let tracked = mnemo_host::git::tracks(&self.host, &real);
        let (problem, fix) = if let Err(cause) = &tracked
            && real.exists()
        {
            (
                report_line!(
                    "git cannot tell whether it tracks the local settings file ({cause}), and whoever pulled it would lose auto memory"
                ),
                "make `git status` work in this checkout",
            )
        } else if tracked == Ok(true) {
            (
                report_line!(
                    "git tracks the local settings file, so whoever pulls it would lose auto memory"
                ),
                "stop tracking it with `git rm --cached`, and commit that",
            )
        } else {
            let other = self.other_reader_of(&real)?;
            (
                format!(
                    "{other} has the same local settings file through a link, and would lose auto memory"
                ),
                "give this checkout a file of its own",
            )
        };
        Some(Obstacle::new(
            Cause::SharedFile,
            Lack::Brief,
            path.as_str(),
            problem,
            fix,
        ))
    }

    /// The folders of other repositories that Claude Code has been started in, as far as they pass `test`.
    pub(crate) fn other_checkouts(&self, test: impl Fn(&Utf8PathBuf) -> bool) -> Vec<Utf8PathBuf> {
        let projects = self
            .claude_json()
            .ok()
            .and_then(|file| file.get(&["projects"]))
            .unwrap_or_default();
        let paths = projects
            .as_object()
            .into_iter()
            .flat_map(|projects| projects.keys());
        let is_other = |path: &Utf8PathBuf| {
            path.is_absolute()
                && path.is_dir()
                && mnemo_host::Checkout::locate(&self.host.clone().with_cwd(path)).root()
                    != self.checkout.root()
        };
        paths
            .map(Utf8PathBuf::from)
            .filter(test)
            .filter(is_other)
            .collect()
    }
}

/// A bare name is looked up on Claude Code's `PATH`, which may not be ours.
fn has_moved(program: &Utf8Path) -> bool {
    program.is_absolute() && !program.is_file()
}
