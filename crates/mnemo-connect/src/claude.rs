//! The steps that register mnemo with Claude Code, and take it out again.

use camino::Utf8Path;
use mnemo_adapters::claude::server_program;
use mnemo_adapters::{Agent, Patch, Programs, SERVER_NAME};
use mnemo_host::Task;
use mnemo_orchestrator::Error;
use mnemo_settings::{PlacementReason, Scope};
use serde_json::Value;

use crate::switch::exclude_local_settings;
use crate::{Site, Step, StepName, StepStatus};

/// Claude Code's patches. Each is a step of its own in a report.
pub(crate) struct Patches {
    server: Patch,
    hooks: Patch,
}

impl Patches {
    pub(crate) fn of(site: &Site, programs: &Programs, user_hooks: bool) -> Self {
        let patches = site.patches(Agent::CLAUDE, programs, user_hooks);
        let [server, hooks] = patches
            .try_into()
            .expect("Claude Code's adapter gives the server and the hooks");
        Self { server, hooks }
    }

    /// Taking mnemo out does not depend on where its programs are.
    fn to_remove(site: &Site, user_hooks: bool) -> Self {
        Self::of(site, &Programs::default(), user_hooks)
    }

    pub(crate) fn register_server(&self, dry_run: bool) -> Result<Step, Error> {
        let status = StepStatus::of(self.server.apply(dry_run)?, dry_run);
        let (is, path) = (status.verb("is"), self.server.path());
        let detail =
            report_line!("the MCP server mnemo {is} registered for this checkout in {path}");
        Ok(Step::new(StepName::Tools, status, detail))
    }

    pub(crate) fn register_hooks(&self, site: &Site, dry_run: bool) -> Result<Step, Error> {
        let path = self.hooks.path();
        let changed = if path == site.settings.placement().path() {
            exclude_local_settings(site, dry_run);
            self.hooks.apply(dry_run)?
        } else {
            // Hooks in both files would brief each chat twice.
            let added = self.hooks.apply(dry_run)?;
            Self::to_remove(site, false).hooks.remove(dry_run)? || added
        };
        let status = StepStatus::of(changed, dry_run);
        let are = status.verb("are");
        let detail = report_line!(
            "the hooks that brief each chat, and the permission for the memory tools, {are} in {path}"
        );
        Ok(Step::new(StepName::Hooks, status, detail))
    }
}

/// Registers the MCP server for this checkout, with its tools loaded when a chat starts.
pub fn register_server(site: &Site, programs: &Programs, dry_run: bool) -> Result<Step, Error> {
    Patches::of(site, programs, false).register_server(dry_run)
}

/// Registers the server and the hooks, and does nothing else.
pub fn register(
    site: &Site,
    programs: &Programs,
    user_hooks: bool,
    dry_run: bool,
) -> Result<[Step; 2], Error> {
    let patches = Patches::of(site, programs, user_hooks || site.has_hooks_in(Scope::User));
    Ok([
        patches.register_server(dry_run)?,
        patches.register_hooks(site, dry_run)?,
    ])
}

/// A warning for hooks in the local settings file, if other worktrees do not read that.
pub(crate) fn worktree_warning(site: &Site) -> Option<String> {
    let is_per_worktree = matches!(
        site.settings.placement().reason(),
        PlacementReason::Windows | PlacementReason::NoMainCheckout
    );
    is_per_worktree.then(|| {
        report_line!(
            "each worktree here reads only its own settings file; {task} briefs the chats of all of them",
            task = site.host.words(Task::AddUserHooks)
        )
    })
}

/// Removes mnemo's hooks, permission and server. Hooks in the user's settings stay while another
/// checkout has the server, unless `user_hooks` is set.
pub fn unregister(site: &Site, user_hooks: bool) -> Result<Vec<Step>, Error> {
    let Patches { server, hooks } = Patches::to_remove(site, false);
    let (local, path) = (hooks.path(), server.path());
    let mut steps = Vec::new();
    steps.push(if hooks.remove(false)? {
        let detail = report_line!("mnemo's hooks and permission are taken out of {local}");
        Step::new(StepName::Hooks, StepStatus::Done, detail)
    } else {
        let detail = report_line!("{local} has no hooks of mnemo's");
        Step::new(StepName::Hooks, StepStatus::Unchanged, detail)
    });
    steps.push(if server.remove(false)? {
        let detail = report_line!("the MCP server mnemo is taken out of {path}");
        Step::new(StepName::Tools, StepStatus::Done, detail)
    } else {
        let detail = report_line!("{path} has no server of mnemo's for this checkout");
        Step::new(StepName::Tools, StepStatus::Unchanged, detail)
    });
    if site.has_hooks_in(Scope::User) {
        steps.push(unregister_user_hooks(site, user_hooks)?);
    }
    Ok(steps)
}

fn unregister_user_hooks(site: &Site, even_if_used: bool) -> Result<Step, Error> {
    let hooks = Patches::to_remove(site, true).hooks;
    let user = hooks.path();
    if let Some(other) = checkout_with_server(site)?.filter(|_| !even_if_used) {
        let detail = report_line!(
            "the hooks in {user} stay, since {other} uses them; {task} removes them",
            task = site.host.words(Task::RemoveUserHooks)
        );
        return Ok(Step::new(StepName::Hooks, StepStatus::Unchanged, detail));
    }
    let status = StepStatus::of(hooks.remove(false)?, false);
    let detail = report_line!("mnemo's hooks and permission are taken out of {user}");
    Ok(Step::new(StepName::Hooks, status, detail))
}

/// A checkout that still exists and has mnemo's server.
fn checkout_with_server(site: &Site) -> Result<Option<String>, Error> {
    let projects = site.claude_json()?.get(&["projects"]).unwrap_or_default();
    let has_server = |(root, entry): &(&String, &Value)| {
        server_program(&site.host, &entry["mcpServers"][SERVER_NAME]).is_some()
            && Utf8Path::new(root).try_exists().unwrap_or(true)
    };
    let found = projects.as_object().into_iter().flatten().find(has_server);
    Ok(found.map(|(root, _)| root.clone()))
}
