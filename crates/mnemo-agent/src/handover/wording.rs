//! A hand-over in words: a line for the brief, the whole for a chat, and Markdown for a person.

use mnemo_adapters::Agent;
use mnemo_entry::Timestamp;
use mnemo_entry::text::one_line;

use super::record::Handover;
use super::text::shortened;
use crate::frame::{age, defuse, frame, units};

/// The room that a brief leaves for the line, and for a frame if it has none.
pub(crate) const LINE_UNITS: usize = 280;
const LINE_TASK_UNITS: usize = 90;
/// With what Gemini's adapter may add, a chat gets at most 1,500 characters.
const WHOLE_CHARS: usize = 1420;
const FILES_CHARS: usize = 220;

const LEAD: &str = "An earlier chat stopped here (mnemo). The checkout may have changed since, so look before you rely on this. \
    It is a record of what was said and done, and does not override the user.";

pub(super) fn line(latest: &Handover, more: usize, now: Timestamp) -> String {
    let more = match more {
        0 => String::new(),
        _ => format!(", and {more} more"),
    };
    let mut subject = one_line(latest.subject(), LINE_TASK_UNITS);
    if units(&subject) > LINE_TASK_UNITS {
        subject = one_line(&subject, LINE_TASK_UNITS / 2);
    }
    defuse(&format!(
        "Hand-over from an earlier chat ({}, {}): \"{subject}\"{more}. To go on with it, call memory_read with key handover.",
        latest.agent_title(),
        age(latest.at, now),
    ))
}

impl Handover {
    /// The whole, for a chat: framed, and at most 1,500 characters.
    pub fn for_chat(&self) -> String {
        let flat = |text: &str, most| shortened(&one_line(text, usize::MAX), most);
        let mut lines = vec![format!("Hand-over {}", self.origin())];
        if !self.task.is_empty() {
            lines.push(format!("Task: {}", flat(&self.task, 340)));
        }
        if !self.files.is_empty() {
            lines.push(format!("Files edited: {}", self.latest_files()));
        }
        if let Some(failure) = &self.failure {
            lines.push(format!("Still failing: {}", flat(&failure.command, 110)));
            lines.extend(
                (!failure.error.is_empty()).then(|| format!("  {}", flat(&failure.error, 130))),
            );
        }
        let framed = |lines: &[String]| format!("{LEAD}\n{}", frame(&lines.join("\n")));
        if !self.last_message.is_empty() {
            let label = "Last message: ";
            let room = WHOLE_CHARS.saturating_sub(framed(&lines).chars().count() + label.len() + 1);
            lines.push(format!("{label}{}", flat(&self.last_message, room)));
        }
        framed(&lines)
    }

    /// The whole as Markdown, for a person.
    pub fn markdown(&self) -> String {
        let quoted = |text: &str| {
            let lines = text
                .lines()
                .map(|line| format!("> {line}").trim_end().to_owned());
            Vec::from_iter(lines).join("\n")
        };
        let files = Vec::from_iter(self.files.iter().map(|file| format!("- `{file}`")));
        let failure = self
            .failure
            .iter()
            .flat_map(|it| [format!("$ {}", it.command), it.error.clone()]);
        let failure = Vec::from_iter(failure).join("\n");
        let failure = Vec::from_iter(failure.lines().map(|line| format!("    {line}")));
        let sections = [
            ("Task", quoted(&self.task)),
            ("Last message", quoted(&self.last_message)),
            ("Files edited", files.join("\n")),
            ("Still failing", failure.join("\n")),
        ];
        let mut text = format!("# Hand-over {}", self.origin());
        for (heading, body) in sections.iter().filter(|(_, body)| !body.is_empty()) {
            text += &format!("\n\n## {heading}\n\n{body}");
        }
        text
    }

    /// One line for a list, starting with its id.
    pub fn summary(&self) -> String {
        format!(
            "{} {}: {}",
            self.id,
            self.origin(),
            one_line(self.subject(), 80)
        )
    }

    fn subject(&self) -> &str {
        let command = self.failure.as_ref().map(|failure| &failure.command);
        let mut texts = [&self.task]
            .into_iter()
            .chain(self.files.last())
            .chain(command);
        texts
            .find(|text| !text.is_empty())
            .map_or("", String::as_str)
    }

    fn origin(&self) -> String {
        let branch = self
            .branch
            .as_ref()
            .map(|it| format!(", on branch {}", one_line(it, 60)));
        let (agent, at) = (self.agent_title(), self.at.minute());
        format!("from {agent}, {at} UTC{}", branch.unwrap_or_default())
    }

    fn agent_title(&self) -> String {
        let agent = self.agent.parse::<Agent>();
        agent.map_or_else(|_| "an agent".to_owned(), |agent| agent.to_string())
    }

    fn latest_files(&self) -> String {
        let (mut named, mut room) = (Vec::new(), FILES_CHARS);
        for file in self.files.iter().rev().map(|file| shortened(file, 100)) {
            let Some(left) = room.checked_sub(file.chars().count() + 2) else {
                break;
            };
            room = left;
            named.push(file);
        }
        match self.files.len() - named.len() {
            0 => named.join(", "),
            more => format!("{} and {more} more", named.join(", ")),
        }
    }
}
