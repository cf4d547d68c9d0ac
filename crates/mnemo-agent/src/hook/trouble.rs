//! What a chat's user and its agent must hear when the memory does not work as it should.

use mnemo_adapters::{Agent, Reply};
use mnemo_connect::{Cause, Lack, Obstacle, Site};
use mnemo_discovery::SwitchReason;
use mnemo_host::{Host, Task};
use mnemo_local::{DataDir, Local};

/// Whether this chat has not been told `line` yet. From now on it has.
pub(super) fn is_first_time(host: &Host, chat: &str, line: &str) -> bool {
    let data = DataDir::locate(host);
    // A hook may be the first to write there.
    let _ = data.prepare(host);
    data.store().chat(chat).is_first_time(line)
}

/// Adds a line that only the user sees.
pub(super) fn telling_user(mut reply: Reply, line: &str) -> Reply {
    let line = mnemo_entry::text::one_line(&mnemo_screen::redact(line), 1400);
    reply.user = Some(match reply.user {
        Some(earlier) => format!("{earlier}\n{line}"),
        None => line,
    });
    reply
}

/// The first obstacle, apart from those that say that the hooks do not run: this one does.
fn obstacle(obstacles: Vec<Obstacle>) -> Option<Obstacle> {
    let is_about_hooks = |it: &Obstacle| {
        it.lack == Lack::Brief && matches!(it.cause, Cause::Setting | Cause::Missing | Cause::Moved)
    };
    obstacles.into_iter().find(|it| !is_about_hooks(it))
}

/// One line each for the user and the agent.
#[derive(Default)]
pub(super) struct Trouble {
    pub(super) user: Option<String>,
    pub(super) agent: Option<String>,
}

impl Trouble {
    pub(super) fn of(local: &Local) -> Self {
        if Agent::of(local.host()) != Some(Agent::CLAUDE) {
            let line = local
                .own_obstacles()
                .first()
                .map(|it| mnemo_screen::redact(&it.to_string()).into_owned());
            return Self {
                agent: line.as_deref().map(for_agent),
                user: line.map(|line| format!("mnemo: {line}")),
            };
        }
        let site = local.site();
        let mut obstacles = local.obstacles(&site);
        let has_no_tools_yet = local.restore_server(&site, &obstacles);
        if has_no_tools_yet {
            obstacles = local.obstacles(&site);
        }
        match obstacle(obstacles) {
            Some(obstacle) => Self::of_obstacle(local, &site, &obstacle),
            None => Self::of_minor_faults(local, &site, has_no_tools_yet),
        }
    }

    /// What is worth a line although the chat is briefed and can write.
    fn of_minor_faults(local: &Local, site: &Site, has_no_tools_yet: bool) -> Self {
        let user = local
            .connected()
            .and_then(|_| auto_memory_still_on(local, site).or_else(|| outdated_hooks(local, site)))
            .or_else(|| Some(format!("mnemo: {}", local.mixed_desk()?)));
        let agent = has_no_tools_yet.then(|| {
                let instead = local.host().words(Task::AddFromShell);
                format!("If this chat lacks the memory tools, file facts with {instead}. The next chat has them.")
            });
        Self { user, agent }
    }

    fn of_obstacle(local: &Local, site: &Site, obstacle: &Obstacle) -> Self {
        let (problem, is_on) = (&obstacle.problem, site.discovery.auto_memory.enabled);
        let line = match obstacle.cause {
            Cause::Setting if is_on || local.has_insisted() => {
                let instead = if is_on {
                    "your memory folder".to_owned()
                } else {
                    local.host().words(Task::AddFromShell)
                };
                return Self {
                    user: None,
                    agent: Some(format!("Here {problem}, so file facts with {instead}.")),
                };
            }
            Cause::Setting => format!(
                "{problem} ({}); run {} to go back to auto memory",
                obstacle.place,
                local.host().words(Task::GoBack)
            ),
            Cause::Damaged => format!("{}: {problem}; {}", obstacle.place, obstacle.fix),
            _ => format!("{problem}; {}", obstacle.fix),
        };
        let line = mnemo_screen::redact(&line);
        Self {
            user: Some(format!("mnemo: {line}")),
            agent: Some(for_agent(&line)),
        }
    }
}

pub(super) fn for_agent(line: &str) -> String {
    let line = crate::frame::defuse(&mnemo_entry::text::one_line(
        &mnemo_screen::redact(line),
        500,
    ));
    format!("Your memory (mnemo) is not set up correctly, and the user must fix it: {line}")
}

/// Hooks in the user's settings also run in worktrees whose own settings file was never written.
fn auto_memory_still_on(local: &Local, site: &Site) -> Option<String> {
    let auto_memory = &site.discovery.auto_memory;
    let decided = auto_memory
        .origin()
        .is_some_and(|origin| origin.scope == mnemo_settings::Scope::Local);
    let elsewhere =
        !site.settings.placement().is_at_root() || auto_memory.reason == SwitchReason::Default;
    (auto_memory.enabled && !decided && elsewhere).then(|| {
        format!(
            "mnemo: auto memory is still on in {}; run {} there to make the wiki its one memory",
            site.checkout.launch_dir(),
            local.host().words(Task::Connect)
        )
    })
}

fn outdated_hooks(local: &Local, site: &Site) -> Option<String> {
    site.has_outdated_hooks().then(|| {
        let connect = local.host().words(Task::Connect);
        format!("mnemo: run {connect} once to add the hooks that give the agent the entries about a command, a file or an error")
    })
}
