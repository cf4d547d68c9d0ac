//! What an adapter has to say about its agent.

use std::fmt;
use std::str::FromStr;

use camino::Utf8PathBuf;
use mnemo_entry::ParseError;
use mnemo_entry::instructions::Family;
use mnemo_host::fs::{read_limited, resolve};
use mnemo_host::{Checkout, Host};
use serde_json::Value;

use crate::fields::Fields;
use crate::turns::{Call, Turns};
use crate::{Error, Event, Moment, MomentBuffer, OwnMemory, Patch, Programs, Reply};

type MemoryOf = fn(&Host, &Checkout) -> Result<OwnMemory, Error>;

/// What an agent is to be set up with, and where.
#[derive(Debug, Clone, Copy)]
pub struct Setup<'a> {
    /// The machine.
    pub host: &'a Host,
    /// The checkout.
    pub checkout: &'a Checkout,
    /// Claude Code's settings in that checkout.
    pub settings: &'a mnemo_settings::Settings,
    /// What the agent is to run.
    pub programs: &'a Programs,
    /// Whether Claude Code's hooks go into the user's settings, and not the checkout's. The other agents' always do.
    pub user_hooks: bool,
}

pub(crate) struct Adapter {
    /// Its command, and its name in flags and receipts. The name of its MCP client holds it too.
    pub(crate) name: &'static str,
    pub(crate) title: &'static str,
    /// A variable that it sets for the commands that it runs.
    pub(crate) variable: &'static str,
    /// Its folder of user-wide settings.
    pub(crate) folder: fn(&Host) -> Utf8PathBuf,
    /// The instruction files that it loads itself, in the checkout with this top.
    pub(crate) loads: fn(&Host, &camino::Utf8Path) -> Vec<Family>,
    /// Whether it follows `@path` in those.
    pub(crate) follows_imports: bool,
    /// Whether a resumed chat still has the brief that it began with.
    pub(crate) keeps_brief: bool,
    /// What an event of this name means to mnemo.
    pub(crate) read: for<'a> fn(&str, &Fields<'_>, &'a mut MomentBuffer) -> Option<Moment<'a>>,
    /// How it tells which reply of the model a call is from.
    pub(crate) turns: Turns,
    /// The answer to an event of this name.
    pub(crate) write: fn(&str, Reply) -> Value,
    /// The changes that register the hooks and the MCP server.
    pub(crate) patches: fn(&Setup<'_>) -> Vec<Patch>,
    /// What lets its model use the memory tools in the checkout with this root, if `patches` cannot.
    pub(crate) permission: Option<fn(&Host, &camino::Utf8Path) -> Patch>,
    /// The user's settings that keep it from using mnemo in this checkout.
    pub(crate) switched_off: fn(&Host, &Checkout) -> Vec<Error>,
    /// What only the user may grant.
    pub(crate) approval: Option<&'static str>,
    pub(crate) memory: Option<MemoryOf>,
}

/// A kind of coding agent. `Display` gives its title.
#[derive(Clone, Copy)]
pub struct Agent(pub(crate) &'static Adapter);

impl Agent {
    /// Its name in flags and receipts.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// The agent that `host` [acts for](Host::agent), if it has an adapter.
    pub fn of(host: &Host) -> Option<Self> {
        host.agent()?.parse().ok()
    }

    /// The agent whose MCP client has this name.
    pub fn of_client(client: &str) -> Option<Self> {
        let client = client.to_lowercase();
        Self::ALL
            .iter()
            .copied()
            .find(|agent| client.contains(agent.name()))
    }

    /// The agent that started this process, as far as the environment tells.
    pub fn running(host: &Host) -> Option<Self> {
        Self::ALL
            .iter()
            .rev()
            .copied()
            .find(|agent| host.var(agent.0.variable).is_some())
    }

    /// Its folder of user-wide settings.
    pub fn folder(self, host: &Host) -> Utf8PathBuf {
        (self.0.folder)(host)
    }

    /// Whether this machine has its command or its settings.
    pub fn is_installed(self, host: &Host) -> bool {
        let mut folders = std::env::split_paths(host.var_os("PATH").unwrap_or_default());
        let has_it = |folder: std::path::PathBuf| {
            ["", "exe", "cmd"]
                .iter()
                .any(|end| folder.join(self.name()).with_extension(end).is_file())
        };
        (self.0.folder)(host)
            .read_dir()
            .is_ok_and(|mut files| files.next().is_some())
            || folders.any(has_it)
    }

    /// Whether a resumed chat still has the brief that it began with.
    pub fn keeps_brief(self) -> bool {
        self.0.keeps_brief
    }

    /// What the user must grant in the agent before it runs mnemo.
    pub fn approval(self) -> Option<&'static str> {
        self.0.approval
    }

    /// The changes to its settings that register the hooks and the MCP server.
    pub fn patches(self, setup: &Setup<'_>) -> Vec<Patch> {
        (self.0.patches)(setup)
    }

    /// What lets it use the memory tools without a question in the checkout with this root, if it grants that by checkout.
    pub fn permission(self, host: &Host, root: &camino::Utf8Path) -> Option<Patch> {
        self.0.permission.map(|permission| permission(host, root))
    }

    /// Each of its settings that keeps it from using mnemo's hooks or tools in this checkout.
    pub fn switched_off(self, host: &Host, checkout: &Checkout) -> Vec<Error> {
        (self.0.switched_off)(host, checkout)
    }

    /// What it remembers of this checkout, if it keeps that on this machine.
    pub fn own_memory(self, host: &Host, checkout: &Checkout) -> Option<Result<OwnMemory, Error>> {
        self.0.memory.map(|memory| memory(host, checkout))
    }

    /// Reads a hook's input. `name` is the event's, for an agent that does not send it. `None` is
    /// an event that is none of mnemo's business.
    pub fn read<'a>(
        self,
        name: Option<&str>,
        json: &[u8],
        buffer: &'a mut MomentBuffer,
    ) -> Result<Option<Event<'a>>, String> {
        let fields = Fields::parse(json)?;
        let name = name
            .map(str::to_owned)
            .or_else(|| fields.text("hook_event_name"))
            .unwrap_or_default();
        let moment = (self.0.read)(&name, &fields, buffer);
        Ok(moment.map(|moment| Event::new(name, &fields, moment, self.0.turns.mark_in(&fields))))
    }

    /// The call that is about to run the command `line`. This may read the chat's log.
    pub fn call(self, event: &Event<'_>, line: &str) -> Call {
        self.0.turns.call(event, line)
    }

    /// Whether `call` is from the same reply of the model as the call with the `earlier` mark. `None` if that cannot
    /// be told. This may wait a moment for the chat's log.
    pub fn is_same_reply(self, event: &Event<'_>, call: &Call, earlier: &str) -> Option<bool> {
        self.0
            .turns
            .is_same_reply(event, call.mark.as_deref()?, earlier)
    }

    /// The hook's output for the event of this name, unless there is nothing to say.
    pub fn write(self, event: &str, reply: Reply) -> Option<Value> {
        (reply != Reply::default()).then(|| (self.0.write)(event, reply))
    }

    /// The instruction files that it does not load itself here, neither by name nor through a link, a copy or an import.
    pub fn unloaded(self, host: &Host, checkout: &Checkout) -> Vec<Family> {
        let top = checkout.worktree_top();
        let own = (self.0.loads)(host, top);
        let is_reached = |other: &Family| {
            let Some(name) = other.file().filter(|name| top.join(name).is_file()) else {
                return false;
            };
            let read = |path| read_limited(path, 1 << 20).ok();
            let mut files = own
                .iter()
                .filter_map(|family| family.file())
                .chain(own.contains(&Family::Other).then_some(".claude/CLAUDE.md"));
            files.any(|file| {
                let (path, wanted) = (top.join(file), top.join(name));
                let Some(bytes) = read(path.clone()) else {
                    return false;
                };
                let text = String::from_utf8_lossy(&bytes);
                let mut imports = text
                    .split_whitespace()
                    .filter_map(|word| word.strip_prefix('@'));
                let leads_there = |import: &str| {
                    resolve(path.with_file_name(import.trim_end_matches(['.', ',']))).ok()
                        == resolve(&wanted).ok()
                };
                (self.0.follows_imports && imports.any(leads_there))
                    || read(wanted.clone()).as_ref() == Some(&bytes)
            })
        };
        Family::ALL
            .iter()
            .copied()
            .filter(|family| !own.contains(family) && !is_reached(family))
            .collect()
    }
}

impl FromStr for Agent {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let known = Self::ALL
            .iter()
            .find(|agent| agent.name().eq_ignore_ascii_case(text.trim()));
        known.copied().ok_or_else(|| {
            ParseError::new(text, "an agent: claude, codex, copilot, gemini or opencode")
        })
    }
}

impl PartialEq for Agent {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Agent {}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.title)
    }
}
