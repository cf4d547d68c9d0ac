//! Claude Code's logs: `projects/NAME/SESSION.jsonl`, and its subagents' in `SESSION/subagents/`.

use std::collections::VecDeque;
use std::sync::LazyLock;

use camino::Utf8Path;
use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::event::{Event, Fault, Format, Stamp, first_value, has, parse, short_id};

/// How many commands may wait for their results at once.
const MOST_CALLS: usize = 16;
const MOST_CALL_BYTES: usize = 64 << 10;
const SHELLS: [&str; 2] = ["Bash", "PowerShell"];
const EDITORS: [&str; 4] = ["Edit", "Write", "MultiEdit", "NotebookEdit"];

/// Whether records of this type hold nothing of the conversation, or only repeat it.
fn is_bookkeeping(kind: &str) -> bool {
    const TYPES: &str = "attachment system summary progress queue-operation last-prompt tools-used \
        call-started atis-latch cost-state mode permission-mode file-history-snapshot custom-title ai-title";
    static KNOWN: LazyLock<Vec<&str>> = LazyLock::new(|| TYPES.split(' ').collect());
    kind.starts_with("api-request") || KNOWN.contains(&kind)
}

struct Marks {
    kind: Finder<'static>,
    attachment: Finder<'static>,
    assistant: Finder<'static>,
    tool: Finder<'static>,
    result: Finder<'static>,
    error: Finder<'static>,
}

static MARKS: LazyLock<Marks> = LazyLock::new(|| Marks {
    kind: Finder::new(r#""type":""#),
    attachment: Finder::new(r#","attachment":{"#),
    assistant: Finder::new(r#""type":"assistant""#),
    tool: Finder::new(r#""name":""#),
    result: Finder::new(r#""tool_use_id":""#),
    error: Finder::new(r#""is_error":true"#),
});

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record<'a> {
    #[serde(rename = "type")]
    kind: String,
    uuid: String,
    timestamp: String,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    is_sidechain: bool,
    is_meta: bool,
    is_compact_summary: bool,
    row_source: Option<String>,
    prompt_source: Option<String>,
    origin: Option<Origin>,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Origin {
    kind: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block<'a> {
    text: Option<String>,
    id: String,
    name: String,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    tool_use_id: Option<String>,
    is_error: bool,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Input {
    command: String,
    #[serde(default)]
    run_in_background: bool,
}

impl<'a> Record<'a> {
    fn blocks(&self) -> Result<Vec<Block<'a>>, Fault> {
        let content = self.message.as_ref().and_then(|it| it.content);
        blocks(content.ok_or(Fault::Damaged)?)
    }

    fn is_users(&self) -> bool {
        !(self.is_sidechain || self.is_meta || self.is_compact_summary)
            && self.row_source.as_deref() != Some("harness")
            && self.prompt_source.as_deref() != Some("system")
            && self.origin.as_ref().is_none_or(|it| it.kind == "human")
    }

    fn stamp(&self) -> Stamp {
        Stamp {
            id: self.uuid.clone(),
            time: self.timestamp.clone(),
        }
    }
}

/// A string counts as one block of text.
fn blocks(content: &RawValue) -> Result<Vec<Block<'_>>, Fault> {
    if !content.get().starts_with('"') {
        return parse(content.get());
    }
    Ok(vec![Block {
        text: parse(content.get())?,
        ..Block::default()
    }])
}

pub(super) struct Claude {
    is_subagent: bool,
    /// The last records that called a shell, not parsed yet.
    calls: VecDeque<String>,
}

impl Claude {
    pub(super) fn of(path: &Utf8Path) -> Self {
        Self {
            is_subagent: path.file_name().is_some_and(|it| it.starts_with("agent-")),
            calls: VecDeque::new(),
        }
    }

    fn on_tools<'a>(&mut self, line: &str, names: impl Iterator<Item = &'a str>) -> Vec<Event> {
        let mut events = Vec::new();
        for name in names {
            if EDITORS.contains(&name) {
                events.push(Event::Edit);
            } else if SHELLS.contains(&name) && line.len() <= MOST_CALL_BYTES {
                self.calls.truncate(MOST_CALLS - 1);
                self.calls.push_front(line.to_owned());
            }
        }
        events
    }

    fn on_user(&self, record: &Record<'_>) -> Result<Vec<Event>, Fault> {
        let blocks = record.blocks()?;
        if blocks.iter().any(|block| block.tool_use_id.is_some()) {
            let ran = blocks.iter().filter_map(|it| self.ran(record, it));
            return Ok(ran.collect());
        }
        // An editor puts blocks such as `<ide_selection>` before the prompt.
        let mut texts = blocks.into_iter().filter_map(|block| block.text);
        let text = texts.find(|text| !text.starts_with('<') || text.starts_with("<private"));
        let own = text.filter(|_| record.is_users() && !self.is_subagent);
        Ok(Vec::from_iter(
            own.map(|text| Event::Prompt(record.stamp(), text)),
        ))
    }

    fn ran(&self, record: &Record<'_>, result: &Block<'_>) -> Option<Event> {
        let id = result.tool_use_id.as_deref()?;
        let quoted = format!("\"{id}\"");
        let wanted = Finder::new(&quoted);
        let line = self.calls.iter().find(|line| has(line, &wanted))?;
        let calls = parse::<Record<'_>>(line).ok()?.blocks().ok()?;
        let is_it = |call: &&Block<'_>| call.id == id && SHELLS.contains(&call.name.as_str());
        let input: Input = parse(calls.iter().find(is_it)?.input?.get()).ok()?;
        let mut failure = None;
        if result.is_error {
            let printed = blocks(result.content?).ok()?.into_iter().next()?.text?;
            // Any other error is a refusal or an interruption.
            let (_, output) = printed.strip_prefix("Exit code ")?.split_once('\n')?;
            failure = Some(output.to_owned());
        }
        (!input.run_in_background).then(|| Event::Ran {
            stamp: record.stamp(),
            command: input.command,
            failure,
        })
    }
}

impl Format for Claude {
    fn source(&self, path: &Utf8Path) -> String {
        let session = path.ancestors().find(|it| it.ends_with("subagents"));
        let session = session
            .filter(|_| self.is_subagent)
            .and_then(Utf8Path::parent);
        let name = session.unwrap_or(path).file_stem().unwrap_or_default();
        format!("claude chat {}", short_id(name.chars()))
    }

    fn read(&mut self, line: &str, awaits_success: bool) -> Result<Vec<Event>, Fault> {
        let marks = &*MARKS;
        let leading = first_value(line, &marks.kind).filter(|_| line.starts_with(r#"{"type":""#));
        if leading.is_some_and(|(kind, _)| is_bookkeeping(kind))
            || has(&line[..line.floor_char_boundary(256)], &marks.attachment)
        {
            return Ok(Vec::new());
        }
        if has(line, &marks.result) {
            if !awaits_success && !has(line, &marks.error) {
                return Ok(Vec::new());
            }
        } else if has(line, &marks.assistant) {
            let keys = marks.tool.find_iter(line.as_bytes());
            let names = keys.filter_map(|at| Some(first_value(&line[at..], &marks.tool)?.0));
            return Ok(self.on_tools(line, names));
        }
        let record: Record<'_> = parse(line)?;
        match record.kind.as_str() {
            "user" => self.on_user(&record),
            "assistant" => {
                let blocks = record.blocks()?;
                Ok(self.on_tools(line, blocks.iter().map(|block| block.name.as_str())))
            }
            kind if is_bookkeeping(kind) => Ok(Vec::new()),
            _ => Err(Fault::Unknown),
        }
    }

    fn is_subagent(&self) -> bool {
        self.is_subagent
    }
}
