//! What the hook does at each [`Moment`].

use std::cell::OnceCell;
use std::time::{Duration, Instant};

use camino::Utf8Path;
use mnemo_adapters::{Agent, Event, Moment, Reply, StartSource};
use mnemo_entry::ProjectKey;
use mnemo_host::Host;
use mnemo_local::{Access, Error, Local};
use mnemo_orchestrator::Memory;

use super::args::Args;
use super::tasks::Tasks;
use super::trouble::{Trouble, is_first_time, telling_user};
use super::{guard, news, rule_changes, tools, unconnected};
use crate::brief::{Audience, Brief, Changes, MOST_PARTS, TIME_TO_CHECK, brief_for_hook};
use crate::chat::{AT_TURN, Chat};
use crate::check::completion_check;
use crate::handover::Recorder;

/// A chat starts once, and can wait a little for a busy store.
const AT_START: Access = Access::TimeLimited(Duration::from_millis(600));
/// Git runs only when `HEAD` has moved, and a long history is read over several starts.
const GIT_AT_START: Duration = Duration::from_millis(150);

const RECOVERING: &str = "mnemo, your memory, is rebuilding its index, so this chat has no brief yet. Call memory_brief to get it.";

pub(super) fn respond(host: Host, event: &Event<'_>, args: &Args<'_>) -> Result<Reply, Error> {
    let local = Local::for_chat(in_folder_of(event, args.agent, host))?;
    let reply = respond_in(&local, event, args)?;
    Ok(match args.part {
        1 => rule_changes::tell(&local, event, args.agent, reply),
        _ => reply,
    })
}

fn respond_in(local: &Local, event: &Event<'_>, args: &Args<'_>) -> Result<Reply, Error> {
    let is_start = matches!(event.moment, Moment::Start { .. });
    let trouble = if is_start && (args.part == 1 || local.connected().is_some()) {
        Trouble::of(local)
    } else {
        Trouble::default()
    };
    let chat = Chat::of(local, event);
    let recorder = Recorder::of(local, event, args.agent).filter(|_| args.part == 1);
    let handover = recorder.as_ref().and_then(Recorder::follow);
    let Some(project) = local.connected() else {
        let mut reply = unconnected::respond(local, &chat, recorder.as_ref(), event, args)?;
        let texts = [trouble.agent, reply.context, handover]
            .into_iter()
            .flatten();
        reply.context = texts.reduce(|one, next| format!("{one}\n{next}"));
        return Ok(telling_once(local, event, reply, trouble.user.as_deref()));
    };
    let hook = Hook {
        local,
        project,
        chat: chat.after(handover.as_deref()),
        recorder,
        event,
        agent: args.agent,
        part: args.part,
        trouble,
        memory: OnceCell::new(),
    };
    let Some(handover) = handover else {
        return hook.respond();
    };
    // It counts as told, so a fault must not lose it. The next prompt meets that fault too.
    let mut reply = hook.respond().unwrap_or_default();
    reply.context = Some(
        reply
            .context
            .map_or(handover.clone(), |text| format!("{text}\n{handover}")),
    );
    Ok(reply)
}

fn in_folder_of(event: &Event<'_>, agent: Agent, host: Host) -> Host {
    let Some(cwd) = &event.cwd else {
        return host;
    };
    let folder = host.cwd().join(cwd);
    if agent == Agent::CLAUDE {
        host.with_cwd(folder)
    } else {
        // Copilot sets the variable to the top of the repository, wherever the chat was started.
        host.with_cwd(folder).without_var("CLAUDE_PROJECT_DIR")
    }
}

/// Adds `line` for the user, unless this chat has had it.
fn telling_once(local: &Local, event: &Event<'_>, reply: Reply, line: Option<&str>) -> Reply {
    match line {
        Some(line) if is_first_time(local.host(), &event.chat, line) => telling_user(reply, line),
        _ => reply,
    }
}

/// One call of the hook in a connected checkout.
struct Hook<'a> {
    local: &'a Local,
    project: &'a ProjectKey,
    chat: Chat<'a>,
    /// Only the first part's hook has one.
    recorder: Option<Recorder<'a>>,
    event: &'a Event<'a>,
    agent: Agent,
    /// Which part of the brief is wanted, from 1.
    part: usize,
    /// What is wrong with the set-up. It is looked for only at a start.
    trouble: Trouble,
    memory: OnceCell<Memory>,
}

impl Hook<'_> {
    fn respond(&self) -> Result<Reply, Error> {
        if self.part == 1
            && let Moment::Start { source, .. } = self.event.moment
            && source != StartSource::Resume
        {
            self.chat.forget_stops();
        }
        match self.event.moment {
            Moment::BeforeWrite(path) => Ok(self.before_write(path)),
            Moment::Delegating { name, task } => {
                Tasks::of(self.local, &self.event.chat).add(name, task);
                Ok(Reply::default())
            }
            // The completion check is about Claude Code's memory folder.
            Moment::Stop { .. } if self.agent != Agent::CLAUDE => Ok(Reply::default()),
            // Every moment below opens the memory.
            _ if self.local.background().takes_over_recovery(self.project) => {
                Ok(self.while_recovering())
            }
            Moment::Start { source, agent } => self.on_start(source, agent),
            Moment::SubagentStart(name) => self.on_subagent_start(name),
            Moment::Compacting => self.chat.lose_brief().map(|()| Reply::default()),
            Moment::Prompt(prompt) => self.on_prompt(prompt),
            Moment::Stop { after_hook } => self.on_stop(after_hook),
            _ => tools::respond(self.local, &self.chat, self.event, self.agent),
        }
    }

    fn while_recovering(&self) -> Reply {
        let starts = match self.event.moment {
            Moment::Start { agent, .. } => {
                let _ = self.chat.start(agent);
                true
            }
            other => matches!(other, Moment::SubagentStart(_)),
        };
        Reply::context((starts && self.part == 1).then(|| RECOVERING.to_owned()))
    }

    fn on_start(&self, source: StartSource, agent: Option<&str>) -> Result<Reply, Error> {
        let local = self.local;
        let audience = agent.map_or(Audience::Chat, |name| Audience::ChatAs(name.to_owned()));
        let resumes = source == StartSource::Resume;
        let kept = (resumes && self.agent.keeps_brief())
            .then(|| self.chat.brief_text())
            .flatten();
        if self.part > 1 {
            return Ok(Reply::context(match kept {
                Some(_) => None,
                None => self.part_of(&self.brief(&audience)?),
            }));
        }
        local.data().sweep();
        local.remember_config();
        local
            .codebase(Access::TimeLimited(GIT_AT_START))
            .refresh_past_paths(GIT_AT_START);
        local.note_chat_of(self.agent);
        if source != StartSource::Compact {
            let _ = self.chat.start(agent);
        }
        let brief = self.brief(&audience)?;
        let reply = Reply::context(match kept {
            Some(earlier) => self.changes(&earlier, &brief)?,
            // No record is made now, because the other parts' hooks would then think that the chat has them.
            None if resumes && self.agent == Agent::CLAUDE => {
                self.chat.log_brief(&brief);
                self.part_of(&brief)
            }
            None => self.begin(&brief),
        });
        let reply = telling_once(local, self.event, reply, self.trouble.user.as_deref());
        Ok(self.with_news(reply))
    }

    fn with_news(&self, reply: Reply) -> Reply {
        // If the store is busy, leave the news unread for the next chat.
        let unread = self
            .memory()
            .and_then(|memory| self.local.news().take_unread(memory));
        let lines = news::lines(self.local, &unread.unwrap_or_default());
        lines
            .iter()
            .fold(reply, |reply, line| telling_user(reply, line))
    }

    /// What a resumed chat lacks of this brief.
    fn changes(&self, earlier: &str, brief: &Brief) -> Result<Option<String>, Error> {
        let changes = Changes::since(earlier, brief, self.memory()?)?;
        if let Some(text) = &changes.text {
            self.chat.log_resume(text);
            if changes.is_complete {
                let _ = self.chat.resume(brief);
            }
        }
        Ok(changes.text)
    }

    fn on_subagent_start(&self, name: &str) -> Result<Reply, Error> {
        let brief = self.brief(&Audience::Subagent(name.to_owned()))?;
        // Claude Code caps each hook's text, and the last hook is the one that a brief seldom needs.
        let is_last = self.agent != Agent::CLAUDE || self.part == MOST_PARTS;
        if !is_last || self.event.subagent.is_none() {
            return Ok(Reply::context(self.part_of(&brief)));
        }
        let task = Tasks::of(self.local, &self.event.chat).take(name);
        match (self.begin(&brief), task) {
            (None, Some(task)) => self.tell(Moment::Prompt(&task)),
            (part, _) => Ok(Reply::context(part)),
        }
    }

    fn on_prompt(&self, prompt: &str) -> Result<Reply, Error> {
        // A file may break, or a pull may bring conflict markers, in the middle of a chat.
        let damage = (self.local.is_damaged())
            .then(|| Trouble::of(self.local).user)
            .flatten();
        let brief = if self.agent != Agent::CLAUDE && self.chat.lacks_brief() {
            let subagent = self.event.subagent.clone();
            let audience = subagent.map_or(Audience::Chat, |(_, name)| Audience::Subagent(name));
            self.begin(&self.brief(&audience)?)
        } else {
            None
        };
        let notes = self.chat.tell(Moment::Prompt(prompt))?;
        let text = brief
            .into_iter()
            .chain(notes)
            .reduce(|brief, notes| format!("{brief}\n{notes}"));
        let reply = Reply::context(text);
        Ok(telling_once(
            self.local,
            self.event,
            reply,
            damage.as_deref(),
        ))
    }

    fn before_write(&self, path: &Utf8Path) -> Reply {
        let has_log = self.event.transcript.as_ref().is_some_and(|it| it.exists());
        // A chat that was open during `connect` has the hooks at once, and the tools not at all.
        if has_log && !self.chat.was_started() {
            return Reply::default();
        }
        Reply {
            denial: guard::objection(self.local, &self.folder().join(path)),
            ..Reply::default()
        }
    }

    fn on_stop(&self, after_hook: bool) -> Result<Reply, Error> {
        let check = completion_check(self.local, AT_TURN, !after_hook)?;
        let queued =
            self.local
                .reports()
                .queue(&self.event.chat, check.auto_memory, check.pending.len());
        self.local.background().after_turn(self.project);
        let reply = Reply::context(check.advice);
        Ok(match queued {
            Ok(()) => reply,
            Err(error) => {
                telling_user(reply, &format!("mnemo could not queue its report: {error}"))
            }
        })
    }

    fn brief(&self, audience: &Audience) -> Result<Brief, Error> {
        let (memory, start) = (self.memory()?, Instant::now());
        let brief = brief_for_hook(self.local, memory, audience, self.trouble.agent.as_slice())?;
        if self.part == 1 && matches!(self.event.moment, Moment::Start { .. }) {
            let has_unchecked = start.elapsed() >= TIME_TO_CHECK || brief.left_out > 0;
            self.local
                .background()
                .after_start(self.project, has_unchecked);
        }
        Ok(brief)
    }

    /// This call's part of a brief with which the context starts afresh, so that every note may come again.
    fn begin(&self, brief: &Brief) -> Option<String> {
        // The brief matters more than the record of it.
        let _ = self.chat.give_brief(brief);
        self.part_of(brief)
    }

    /// Only Claude Code needs a brief in parts.
    fn part_of(&self, brief: &Brief) -> Option<String> {
        let brief = brief.with_line(|| self.recorder.as_ref()?.line());
        if self.agent == Agent::CLAUDE {
            brief.parts().get(self.part - 1).cloned()
        } else {
            Some(brief.parts().join("\n"))
        }
    }

    fn tell(&self, moment: Moment<'_>) -> Result<Reply, Error> {
        self.chat.tell(moment).map(Reply::context)
    }

    fn memory(&self) -> Result<&Memory, Error> {
        if let Some(memory) = self.memory.get() {
            return Ok(memory);
        }
        let memory = self.local.memory(Some(self.project), AT_START)?;
        Ok(self.memory.get_or_init(|| memory))
    }

    /// The agent's working folder.
    fn folder(&self) -> &Utf8Path {
        self.event.cwd.as_deref().unwrap_or(self.local.host().cwd())
    }
}
