//! The hook's arguments, and the input and output that they choose.

use std::io::{Read, Write};

use mnemo_adapters::{Agent, Event, MomentBuffer, Reply};
use mnemo_host::Host;

/// The largest event that is read, in bytes.
const MOST_EVENT_BYTES: u64 = 32 << 20;

pub(super) struct Args<'a> {
    pub(super) agent: Agent,
    /// Which part of the brief is wanted, from 1.
    pub(super) part: usize,
    event: Option<&'a str>,
}

impl Default for Args<'_> {
    fn default() -> Self {
        Self {
            agent: Agent::CLAUDE,
            part: 1,
            event: None,
        }
    }
}

impl<'a> Args<'a> {
    pub(super) fn parse(args: &[&'a str]) -> Option<Self> {
        let (mut parsed, mut words) = (
            Self::default(),
            args.iter().flat_map(|arg| arg.splitn(2, '=')),
        );
        while let Some(flag) = words.next() {
            match (flag, words.next()?) {
                ("--part", part) => parsed.part = part.parse().ok().filter(|part| *part > 0)?,
                ("--agent", name) => parsed.agent = name.parse().ok()?,
                ("--event", name) => parsed.event = Some(name),
                _ => return None,
            }
        }
        Some(parsed)
    }

    pub(super) fn read<'b>(
        &self,
        input: impl Read,
        buffer: &'b mut MomentBuffer,
    ) -> Result<Option<Event<'b>>, String> {
        let mut bytes = Vec::new();
        input
            .take(MOST_EVENT_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| format!("cannot read the event: {error}"))?;
        if bytes.len() as u64 > MOST_EVENT_BYTES {
            return Err("the event is over the limit of 32 MiB".to_owned());
        }
        self.agent.read(self.event, &bytes, buffer)
    }

    /// Whether Copilot runs a hook that is meant for Claude Code. It would drop the answer, and the
    /// notes in it would count as told. The variable alone may be inherited by a real Claude Code.
    pub(super) fn is_run_by_wrong_agent(&self, host: &Host, event: &Event<'_>) -> bool {
        self.agent == Agent::CLAUDE
            && host.var("COPILOT_CLI").is_some()
            && (event.is_stamped || event.transcript.is_none())
    }

    pub(super) fn answer(&self, event: &str, reply: Reply, mut output: impl Write) {
        if let Some(json) = self.agent.write(event, reply) {
            // If the agent has gone there is nobody to tell.
            let _ = output.write_all(format!("{json}\n").as_bytes());
        }
    }
}
