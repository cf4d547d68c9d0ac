//! One call of a tool, and the wording that several tools share.

use mnemo_entry::{Area, EntryId, Key, ProjectKey, text};
use mnemo_index::Row;
use mnemo_local::{Local, Session};
use mnemo_orchestrator::{
    Command, ErrorKind, Fix, Layer, Memory, Outcome, Remark, Selector, Written,
};

use crate::arguments::Arguments;
use crate::catalogue::{KEY, WITHIN};
use crate::refusal::{Refusal, quoted};

/// The paragraphs of a result.
pub(super) type Answer = Result<Vec<String>, Refusal>;

pub(super) struct Call {
    pub(super) session: Session,
    pub(super) arguments: Arguments,
    /// The project that the agent has named.
    pub(super) project: Option<ProjectKey>,
    /// When the server started, in milliseconds.
    pub(super) started: i64,
}

impl Call {
    pub(super) fn local(&self) -> &Local {
        self.session.local()
    }

    pub(super) fn memory(&self) -> &Memory {
        self.session.memory()
    }

    /// Runs a command that changes or removes an entry. During a learning or a tidying, that one's code undoes it too.
    pub(super) fn run_correction(&self, command: Command) -> Result<Outcome, mnemo_local::Error> {
        self.session.run_if_learning(command, |command| {
            let tidying = self.session.within_tidying()?;
            tidying.as_ref().unwrap_or(&self.session).run(command)
        })
    }

    /// Does something with the entry that `key` and `scope` name, and words a miss for an agent.
    pub(super) fn on_entry<T, E: Into<mnemo_local::Error>>(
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
                    miss(" in the personal layer"),
                    "find its key with memory_search. This checkout has no project;",
                )
                .then_user(Fix::NameProject),
                (ErrorKind::NotFound, Some(layer)) => Refusal::new(
                    miss(&format!(" in the {} layer", layer.name())),
                    "leave scope out, or find its key with memory_search",
                ),
                _ => error.into(),
            }
        })
    }

    /// An entry's key, title and author. It is stored text, so it belongs inside a frame.
    pub(super) fn byline(&self, row: &Row) -> String {
        text::one_line(&mnemo_agent::describe(row, self.memory().now()), 1000)
    }

    /// What the agent should know of a command, apart from what it wrote.
    pub(super) fn remarks(&self, outcome: &Outcome) -> Vec<String> {
        let mut remarks: Vec<&Remark> = outcome.remarks.iter().collect();
        remarks.sort_by_key(|remark| matches!(remark, Remark::PassedOver(_)));
        let worded = |remark: &Remark| match remark {
            Remark::PassedOver(row) => format!(
                "That name also fits {} in the {} layer, which is unchanged.",
                label(row.key.as_ref(), row.id),
                Layer::of_row(row).name(),
            ),
            other => other.worded(self.local().host().wording()),
        };
        remarks.into_iter().map(worded).collect()
    }

    /// The lines that report a write.
    pub(super) fn describe_write(&self, verb: &str, written: &Written) -> Vec<String> {
        let mut lines = vec![
            format!("{verb} {}", key_and_place(written)),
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

pub(super) fn is_path(text: &str) -> bool {
    let has_drive = matches!(text.as_bytes(), [_, b':', b'/' | b'\\', ..]);
    has_drive
        || text.starts_with(['/', '\\'])
        || text.starts_with("~/")
        || text.split(['/', '\\']).any(|piece| piece == "..")
}

pub(super) fn label(key: Option<&Key>, id: EntryId) -> String {
    key.map_or_else(|| id.to_string(), Key::to_string)
}

/// `(project layer): /path`.
pub(super) fn place(layer: Layer, area: Option<&Area>, path: Option<&str>) -> String {
    let area = area.map(|area| format!(" {area}")).unwrap_or_default();
    let path = path
        .map(|path| format!(": {}", text::printable(path).replace('\n', " ")))
        .unwrap_or_default();
    format!("({} layer{area}){path}", layer.name())
}

pub(super) fn key_and_place(written: &Written) -> String {
    let place = place(
        written.layer,
        written.area.as_ref(),
        written.path.as_deref(),
    );
    format!("{} {place}", label(written.key.as_ref(), written.id))
}
