//! What a command does and says about private text. The rule itself is [`Write::private_matters`].

use mnemo_entry::Entry;

use mnemo_screen::Matter;
use mnemo_wiki::{Action, Write, name_matters};

use crate::{Error, Fix, Memory, Share};

impl Memory {
    /// Lets `entry` through the gate, since its writer has named it to be shared. This does nothing for an agent.
    pub(crate) fn share_by_name(&self, entry: &mut Entry) {
        if !self.setup.for_agent {
            entry.allow_matters();
        }
    }

    /// Why the gate has stopped `write`, and how a person gets it through.
    pub(crate) fn private_refusal(&self, write: &Write, matters: &[Matter]) -> Error {
        let (entry, matters) = (&write.entry, name_matters(matters));
        let key = entry.key.as_ref().map(ToString::to_string);
        let label = key.unwrap_or_else(|| "the entry".to_owned());
        let (problem, how) = match (write.change.action, write.change.undoes) {
            (_, Some(undone)) => (
                format!("the team would read {label} again, and it holds {matters}"),
                Share::Undo(undone.to_string()),
            ),
            (action, _) if action.is_answer() => {
                return Error::refused(
                    format!("the team reads the answer, and it holds {matters}"),
                    "leave that out",
                );
            }
            (Action::Move | Action::Import, _) => (
                format!("it holds {matters}, which only a person can share"),
                Share::Move,
            ),
            _ => (
                format!(
                    "the team reads {label}, and the new text holds {matters}, so nothing was changed"
                ),
                Share::Edit(label),
            ),
        };
        Error::unmet(problem, Fix::Share(how))
    }
}
