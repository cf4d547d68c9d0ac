//! What the tools do. All of it is synchronous, and knows no transport.

mod brief;
mod change;
mod listing;
mod read;
mod search;
mod tidy;
mod window;
mod write;

use mnemo_entry::{Area, EntryId, Key, text};
use mnemo_host::Host;
use mnemo_index::Row;
use mnemo_local::{Asker, Backends, Local, Session};
use mnemo_orchestrator::Command;
use mnemo_orchestrator::{ErrorKind, Fix, Layer, Memory, Selector, Written};
use mnemo_wiki_folder::Watcher;
use serde_json::Value;

use crate::arguments::Arguments;
use crate::catalogue::{KEY, WITHIN};
use crate::refusal::{how_to_connect, quoted};
use crate::{Refusal, Tool};

pub(crate) use self::tidy::PROMPT as TIDY_PROMPT;

impl Tool {
    /// Runs the tool for a chat on `host`, and gives the text that the agent reads.
    ///
    /// The memory is opened for this call alone, so no lock outlives it, and a `connect` since the
    /// last call counts.
    pub fn call(self, host: &Host, arguments: Value) -> Result<String, Refusal> {
        self.call_with(host, &mnemo_remote::backends(), None, arguments)
    }

    pub(crate) fn call_with(
        self,
        host: &Host,
        backends: &Backends,
        watcher: Option<&Watcher>,
        arguments: Value,
    ) -> Result<String, Refusal> {
        let host = mnemo_agent::naming_commands(host.clone());
        self.answer(&host, backends, watcher, arguments)
            .map_err(|refusal| refusal.worded(host.wording()))
    }

    fn answer(
        self,
        host: &Host,
        backends: &Backends,
        watcher: Option<&Watcher>,
        arguments: Value,
    ) -> Result<String, Refusal> {
        let arguments = Arguments::new(self, arguments)?;
        let local = watcher
            .cloned()
            .into_iter()
            .fold(Local::for_chat(host.clone())?, Local::with_watcher)
            .with_backends(backends.clone());
        let call = Call {
            arguments,
            session: mnemo_meaning::attach(local).session(Asker::Chat)?,
        };
        let mut result = match self {
            Self::Search => call.search(),
            Self::Read => call.read(),
            Self::Write => call.write(),
            Self::Edit => call.edit(),
            Self::Delete => call.delete(),
            Self::Undo => call.undo(),
            Self::Brief => call.brief(),
            Self::Tidy => call.tidy(),
        }?;
        let replaced = call.session.take_replaced_pages();
        result.extend(
            replaced
                .iter()
                .map(|page| format!("Tell the user about {page}.")),
        );
        if call.memory().project().is_none() {
            result.push(format!(
                "This checkout is not connected to a project, so it has only the desk; {}.",
                how_to_connect(host.wording())
            ));
        }
        let paragraphs: Vec<_> = result.iter().map(|text| text.trim_end()).collect();
        Ok(paragraphs.join("\n"))
    }
}

/// The paragraphs of a result.
type Outcome = Result<Vec<String>, Refusal>;

struct Call {
    session: Session,
    arguments: Arguments,
}

impl Call {
    fn local(&self) -> &Local {
        self.session.local()
    }

    fn memory(&self) -> &Memory {
        self.session.memory()
    }

    /// Runs a command that changes or removes an entry. During a tidying, that one's code undoes it too.
    fn correct(&self, command: Command) -> Result<mnemo_orchestrator::Outcome, mnemo_local::Error> {
        self.session
            .within_tidying()?
            .as_ref()
            .unwrap_or(&self.session)
            .run(command)
    }

    /// Does something with the entry that `key` and `scope` name, and words a miss for an agent.
    fn on_entry<T, E: Into<mnemo_local::Error>>(
        &self,
        act: impl FnOnce(Selector) -> Result<T, E>,
    ) -> Result<T, Refusal> {
        let key = self.arguments.required(KEY)?.trim();
        let scope = self.arguments.word(WITHIN)?;
        act(Selector::from(key).within(scope)).map_err(|error| {
            let error = error.into();
            let miss = |place: &str| format!("no entry{place} has the key or name {}", quoted(key));
            match (error.kind(), scope) {
                (ErrorKind::NoProject | ErrorKind::NotFound, _) if is_path(key) => Refusal::new(
                    format!("{} is a path", quoted(key)),
                    "give the entry's key or name; memory_search finds them",
                ),
                (ErrorKind::NoProject, None) => Refusal::new(
                    miss(" on the desk"),
                    "find its key with memory_search. This checkout has no project;",
                )
                .then_user(Fix::NameProject),
                (ErrorKind::NotFound, Some(layer)) => Refusal::new(
                    miss(&format!(" in the {layer} layer")),
                    "leave scope out, or find its key with memory_search",
                ),
                _ => error.into(),
            }
        })
    }

    /// An entry's key, title and author. It is stored text, so it belongs inside a frame.
    fn byline(&self, row: &Row) -> String {
        text::one_line(&mnemo_agent::describe(row, self.memory().now()), 1000)
    }

    /// All that the agent should know of a command beside what it wrote.
    fn remarks(&self, outcome: &mnemo_orchestrator::Outcome) -> Vec<String> {
        let passed_over = outcome.passed_over.iter().map(|row| {
            let (key, layer) = (
                label(row.key.as_ref(), row.id),
                Layer::of(row.space, row.area.as_ref()),
            );
            format!("That name also fits {key} in the {layer} layer, which is as it was.")
        });
        (outcome.history_note.iter().cloned())
            .chain(outcome.worded_remarks(self.local().host().wording()))
            .chain(passed_over)
            .collect()
    }

    /// The lines that report a write.
    fn landed(&self, verb: &str, written: &Written) -> Vec<String> {
        let mut lines = vec![
            format!("{verb} {}", whereabouts(written)),
            format!(
                "Revision {}. Receipt {}, for memory_undo.",
                written.revision.short(),
                written.receipt
            ),
        ];
        if written.removed_private && !written.unclosed_private {
            lines.push("What was marked <private> was left out.".to_owned());
        }
        lines
    }
}

fn is_path(text: &str) -> bool {
    let has_drive = matches!(text.as_bytes(), [_, b':', b'/' | b'\\', ..]);
    has_drive
        || text.starts_with(['/', '\\'])
        || text.starts_with("~/")
        || text.split(['/', '\\']).any(|piece| piece == "..")
}

fn label(key: Option<&Key>, id: EntryId) -> String {
    key.map_or_else(|| id.to_string(), Key::to_string)
}

/// `(project layer): /path`.
fn place(layer: Layer, area: Option<&Area>, path: Option<&str>) -> String {
    let area = area.map(|area| format!(" {area}")).unwrap_or_default();
    let path = path
        .map(|path| format!(": {}", text::printable(path).replace('\n', " ")))
        .unwrap_or_default();
    format!("({layer} layer{area}){path}")
}

fn whereabouts(written: &Written) -> String {
    let place = place(
        written.layer,
        written.area.as_ref(),
        written.path.as_deref(),
    );
    format!("{} {place}", label(written.key.as_ref(), written.id))
}
