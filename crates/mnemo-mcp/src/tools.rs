//! What the tools do. All of it is synchronous, and knows no transport.

mod brief;
mod change;
mod listing;
mod read;
mod search;
mod window;
mod write;

use mnemo_entry::{Area, EntryId, Key, Space, text};
use mnemo_host::Host;
use mnemo_index::Row;
use mnemo_local::{Access, Local};
use mnemo_orchestrator::{Error, Found, Layer, Memory, Selector, Written};
use serde_json::Value;

use crate::arguments::Arguments;
use crate::catalogue::{KEY, WITHIN};
use crate::refusal::{CONNECT, quoted};
use crate::{Refusal, Tool};

impl Tool {
    /// Runs the tool for a chat on `host`, and gives the text that the agent reads.
    ///
    /// The memory is opened for this call alone, so no lock outlives it, and a `connect` since the
    /// last call counts.
    pub fn call(self, host: &Host, arguments: Value) -> Result<String, Refusal> {
        let arguments = Arguments::new(self, arguments)?;
        let local = Local::for_chat(host.clone())?;
        let memory = local.memory(local.connected(), Access::Write)?;
        let call = Call {
            local,
            memory,
            arguments,
        };
        let mut result = match self {
            Self::Search => call.search(),
            Self::Read => call.read(),
            Self::Write => call.write(),
            Self::Edit => call.edit(),
            Self::Delete => call.delete(),
            Self::Undo => call.undo(),
            Self::Brief => call.brief(),
        }?;
        if call.memory.project().is_none() {
            result.push(format!(
                "This checkout is not connected to a project, so it has only the desk; {CONNECT}."
            ));
        }
        let paragraphs: Vec<_> = result.iter().map(|text| text.trim_end()).collect();
        Ok(paragraphs.join("\n"))
    }
}

/// The paragraphs of a result.
type Outcome = Result<Vec<String>, Refusal>;

struct Call {
    local: Local,
    memory: Memory,
    arguments: Arguments,
}

impl Call {
    /// The entry that `key` and `scope` name.
    fn find(&self) -> Result<Found, Refusal> {
        let (key, scope) = (
            self.arguments.required(KEY)?.trim(),
            self.arguments.word(WITHIN)?,
        );
        if is_path(key) {
            return Err(Refusal::new(
                format!("{} is a path", quoted(key)),
                "give the entry's key or name; memory_search finds them",
            ));
        }
        self.layer(scope, None)?;
        if scope.is_none() && key.parse::<Key>().is_err() {
            // An area's entry gets a number when the project has its name, and only a search
            // within that layer still knows it by the name it asked for.
            let layers = [Layer::Area, Layer::Project].map(Some).into_iter();
            for layer in layers.filter(|layer| self.layer(*layer, None).is_ok()) {
                match self.memory.find(Selector::from(key).within(layer)) {
                    Err(Error::NotFound(_) | Error::Gone { .. }) => {}
                    outcome => return Ok(outcome?),
                }
            }
        }
        self.memory.find(Selector::from(key).within(scope)).map_err(|error| {
            let cause = |place: &str| format!("no entry{place} has the key or name {}", quoted(key));
            match (error, scope) {
                (Error::NoProject, _) => Refusal::new(
                    cause(" on the desk"),
                    format!("find its key with memory_search. This checkout has no project; {CONNECT}"),
                ),
                (Error::NotFound(_), Some(layer)) => Refusal::new(
                    cause(&format!(" in the {layer} layer")),
                    "leave scope out, or find its key with memory_search",
                ),
                (error, _) => error.into(),
            }
        })
    }

    /// Where a write would land. It refuses a layer that this chat does not have.
    fn layer(
        &self,
        scope: Option<Layer>,
        entry_type: Option<mnemo_entry::EntryType>,
    ) -> Result<Layer, Refusal> {
        self.memory
            .layer_for(scope, entry_type)
            .map_err(|error| match error {
                Error::Invalid { .. } => Refusal::new(
                    "this chat is in no area",
                    "use scope project, or leave scope out",
                ),
                error => error.into(),
            })
    }

    fn row(&self, space: Space, id: EntryId) -> Result<Row, Refusal> {
        let mut filter = self.memory.filter();
        (filter.space, filter.ids) = (Some(space), vec![id]);
        Ok(self
            .memory
            .list(&filter)?
            .pop()
            .ok_or_else(|| Error::NotFound(id.to_string()))?)
    }

    /// An entry's key, title and author. It is stored text, so it belongs inside a frame.
    fn byline(&self, row: &Row) -> String {
        text::one_line(&mnemo_agent::describe(row, self.memory.now()), 500)
    }

    /// Starts what follows a write, and gives the lines that report it.
    fn landed(&self, verb: &str, written: &Written) -> Vec<String> {
        self.local.after_write(self.memory.project());
        let mut lines = vec![
            format!("{verb} {}", whereabouts(written)),
            format!(
                "Revision {}. Receipt {}, for memory_undo.",
                written.revision.short(),
                written.receipt
            ),
        ];
        if written.unclosed_private {
            lines.push(
                "A <private> passage was never closed, so all that followed it was left out."
                    .to_owned(),
            );
        } else if written.removed_private {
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
