//! The checkout's own way to reach a remote. Git runs in the mirror, where settings that are scoped to the checkout do not hold.

use std::process::Command;

use mnemo_host::Host;

/// The starts of the settings that say how to reach a server, and who is asking.
const TRANSPORT: [&str; 6] = [
    "core.gitproxy",
    "core.sshcommand",
    "credential.",
    "http.",
    "ssh.",
    "url.",
];
/// Settings whose values add up, until an empty one.
const LISTS: [&str; 2] = [".helper", ".extraheader"];

/// What git's configuration says about transport, in the host's working folder.
#[derive(Debug, Default)]
pub(crate) struct Access {
    settings: Vec<(String, String)>,
    /// Whether any of it may be the checkout's alone.
    pub(crate) is_scoped: bool,
}

impl Access {
    pub(crate) fn of(host: &Host) -> Self {
        let listed = mnemo_host::git::command(host)
            .args(["config", "--null", "--list", "--show-scope"])
            .output();
        let listed = listed.map(|ended| ended.stdout).unwrap_or_default();
        let listed = String::from_utf8_lossy(&listed);
        let (mut access, mut pieces, mut is_conditional) =
            (Self::default(), listed.split('\0'), false);
        while let (Some(scope), Some(setting)) = (pieces.next(), pieces.next()) {
            let (name, value) = setting.split_once('\n').unwrap_or((setting, "true"));
            is_conditional |= name.starts_with("includeif.");
            if TRANSPORT.iter().any(|start| name.starts_with(start)) {
                access.is_scoped |= is_conditional || matches!(scope, "local" | "worktree");
                access.settings.push((name.to_owned(), value.to_owned()));
            }
        }
        access
    }

    pub(crate) fn settings(&self) -> impl Iterator<Item = (&str, &str)> + Clone {
        self.settings
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub(crate) fn has_ssh_command(&self) -> bool {
        self.settings().any(|(name, _)| name == "core.sshcommand")
    }

    /// Gives `git` these settings, above those that it reads itself.
    pub(crate) fn give_to(&self, git: &mut Command, host: &Host) {
        let lists = self
            .settings()
            .filter(|(name, _)| LISTS.iter().any(|end| name.ends_with(end)));
        let first = host
            .var("GIT_CONFIG_COUNT")
            .and_then(|count| count.parse().ok());
        configure(
            git,
            first.unwrap_or(0),
            lists.map(|(name, _)| (name, "")).chain(self.settings()),
        );
        // A command may name its key by a path from there.
        git.current_dir(mnemo_host::Checkout::locate(host).worktree_top());
    }
}

/// Passes settings in the environment, where other users cannot read a token.
pub(crate) fn configure<'a>(
    git: &mut Command,
    mut count: usize,
    settings: impl Iterator<Item = (&'a str, impl AsRef<std::ffi::OsStr>)>,
) {
    for (name, value) in settings {
        git.env(format!("GIT_CONFIG_KEY_{count}"), name)
            .env(format!("GIT_CONFIG_VALUE_{count}"), value);
        count += 1;
    }
    git.env("GIT_CONFIG_COUNT", count.to_string());
}
