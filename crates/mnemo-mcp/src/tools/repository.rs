//! Takes a call to the repository that it is about.

use mnemo_entry::ProjectKey;
use mnemo_local::Repositories;
use mnemo_orchestrator::{Command, Edit};
use serde_json::{Map, Value};

use super::call::Call;
use crate::catalogue::{KEY, PATHS, RECEIPT, Tool};
use crate::refusal::Refusal;

/// Takes out the argument `project`. Every tool accepts it and none lists it, since few chats have several projects.
pub(super) fn take_project(
    arguments: &mut Map<String, Value>,
) -> Result<Option<ProjectKey>, Refusal> {
    let fix = "set project to a project's key, such as ACME, or leave it out";
    match arguments.remove("project") {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(key)) if key.trim().is_empty() => Ok(None),
        Some(Value::String(key)) => match key.trim().to_uppercase().parse() {
            Ok(key) => Ok(Some(key)),
            Err(error) => Err(Refusal::new(error, fix)),
        },
        Some(_) => Err(Refusal::new("project is not a text", fix)),
    }
}

impl Call {
    pub(super) fn repositories(&self) -> Repositories<'_> {
        self.session
            .repositories(self.project.clone(), Some(self.started))
    }

    /// The same call with the session of the repository that it is about, and a line on that choice if the agent needs one.
    pub(super) fn in_its_repository(self, tool: Tool) -> Result<(Self, Option<String>), Refusal> {
        let (all, key) = (self.repositories(), self.arguments.text(KEY));
        let other = match (tool, key) {
            (Tool::Write, _) => all.for_command(&Command::Add(self.new_entry()?)),
            (Tool::Edit, Some(key)) => {
                let mut edit = Edit::default();
                edit.paths = self.arguments.list(PATHS);
                all.for_command(&Command::Edit(key.trim().into(), edit))
            }
            (Tool::Undo, _) => match self.arguments.word(RECEIPT)? {
                Some(receipt) => all.for_receipt(receipt),
                None => Ok(None),
            },
            (_, Some(key)) => all.for_entry(key),
            (_, None) => all.named(),
        }?;
        let projects = Vec::from_iter(all.other_projects().into_iter().map(ToString::to_string));
        let is_by_default = other.is_none() && self.project.is_none() && !projects.is_empty();
        let line = (is_by_default && tool == Tool::Write).then(|| {
            let projects = projects.join(" or ");
            format!("An entry about {projects} needs its files in paths, or the argument project.")
        });
        let session = other.unwrap_or(self.session);
        Ok((Self { session, ..self }, line))
    }
}
