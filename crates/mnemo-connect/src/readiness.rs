//! Will the next chat here be briefed, and can it write? Connecting, status, the checkup and the hook all ask this.

mod links;

use camino::Utf8Path;
use mnemo_adapters::claude::server_program;
use mnemo_adapters::{Programs, SERVER_NAME};
use mnemo_host::Task;
use mnemo_settings::{FileState, JsonFile, SETTINGS_LIMIT};
use serde_json::Value;

use crate::{Cause, Lack, Obstacle, Site};

impl Site {
    /// What keeps the next chat here from being briefed, or from writing. It starts no process.
    pub fn obstacles(&self) -> Vec<Obstacle> {
        let mut obstacles = self.against_hooks();
        let programs = self.hook_programs();
        if programs.is_empty() {
            obstacles.push(self.missing_hooks());
        }
        for program in programs.iter().filter(|program| has_moved(program)) {
            let problem = report_line!("the hooks run this binary, which is not there");
            obstacles.push(self.fixed_by_connect(Cause::Moved, Lack::Brief, program, problem));
        }
        match self.claude_json() {
            Ok(file) => obstacles.extend(self.server_obstacles(&file)),
            Err(error) => {
                let (path, fix) = (
                    self.settings.claude_json(),
                    error.advice().unwrap_or_default(),
                );
                obstacles.push(Obstacle::new(
                    Cause::Damaged,
                    Lack::Tools,
                    path.as_str(),
                    error.to_string(),
                    fix,
                ));
            }
        }
        obstacles
    }

    fn missing_hooks(&self) -> Obstacle {
        let local = self.settings.placement().path();
        let flaw = self
            .settings
            .files()
            .iter()
            .find_map(|file| match file.state() {
                FileState::Void(flaw) if file.path() == local => Some(flaw),
                _ => None,
            });
        if let Some(flaw) = flaw {
            let problem = format!("Claude Code ignores the file with mnemo's hooks: {flaw}");
            let fix = flaw.advice().unwrap_or_default();
            return Obstacle::new(Cause::Damaged, Lack::Brief, local.as_str(), problem, fix);
        }
        let problem = report_line!("mnemo's hooks are not registered, so no chat is briefed");
        self.fixed_by_connect(Cause::Missing, Lack::Brief, local, problem)
    }

    fn server_obstacles(&self, claude_json: &JsonFile) -> Vec<Obstacle> {
        let project = self.project_in(claude_json);
        let committed = || {
            let path = self.checkout.worktree_top().join(".mcp.json");
            JsonFile::load(path, SETTINGS_LIMIT)
                .ok()?
                .get(&["mcpServers", SERVER_NAME])
        };
        // In the order in which Claude Code prefers them.
        let server = (self.managed_server().filter(Value::is_object))
            .or_else(|| project["mcpServers"].get(SERVER_NAME).cloned())
            .or_else(committed)
            .or_else(|| claude_json.get(&["mcpServers", SERVER_NAME]))
            .unwrap_or_default();
        let mut obstacles = self.against_tools(&server, &project);
        match server_program(&self.host, &server) {
            Some(program) if has_moved(&program) => {
                let problem = report_line!("the MCP server runs this binary, which is not there");
                obstacles.push(self.fixed_by_connect(Cause::Moved, Lack::Tools, &program, problem));
            }
            Some(_) => {}
            None => {
                let problem = report_line!(
                    "mnemo's MCP server is not registered, so agents cannot search or write"
                );
                obstacles.push(self.fixed_by_connect(
                    Cause::Missing,
                    Lack::Tools,
                    claude_json.path(),
                    problem,
                ));
            }
        }
        obstacles
    }

    fn fixed_by_connect(
        &self,
        cause: Cause,
        lack: Lack,
        place: &Utf8Path,
        problem: String,
    ) -> Obstacle {
        let fix = format!("run {}", self.host.words(Task::Connect));
        Obstacle::new(cause, lack, place.as_str(), problem, fix)
    }

    /// The obstacles that would remain once `programs` are registered.
    pub(crate) fn obstacles_to(&self, programs: &Programs) -> Vec<Obstacle> {
        let project = self.claude_json().map(|file| self.project_in(&file));
        let against_tools = self.against_tools(&programs.server(), &project.unwrap_or_default());
        [self.against_hooks(), against_tools].concat()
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
}

/// A bare name is looked up on Claude Code's `PATH`, which may not be ours.
fn has_moved(program: &Utf8Path) -> bool {
    program.is_absolute() && !program.is_file()
}
