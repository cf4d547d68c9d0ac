//! The MCP server's entry under `mcpServers`, as most agents take it.

use camino::Utf8Path;
use mnemo_settings::JsonFile;
use serde_json::Value;

use crate::Error;
use crate::part::JsonPart;

/// The MCP server's name.
pub const SERVER_NAME: &str = "mnemo";
const SERVER: [&str; 2] = ["mcpServers", SERVER_NAME];

/// The entry's fields.
#[derive(Debug)]
pub(crate) struct Server(pub(crate) Value);

impl JsonPart for Server {
    fn add_to(&self, file: &mut JsonFile) -> Result<(), Error> {
        let old = file.get(&SERVER);
        if old.is_some() && !self.is_in(file) {
            return Err(name_is_taken(file.path()));
        }
        for (name, value) in self.0.as_object().into_iter().flatten() {
            // The user may have narrowed what the server is allowed.
            if name == "command" || old.as_ref().is_none_or(|old| old.get(name).is_none()) {
                file.set(&[SERVER[0], SERVER[1], name], value)?;
            }
        }
        for (name, value) in lacking_variables(file, &self.0) {
            file.set(&[SERVER[0], SERVER[1], "env", name], value)?;
        }
        Ok(())
    }

    fn remove_from(&self, file: &mut JsonFile) -> Result<(), Error> {
        if self.is_in(file) && file.remove(&SERVER) {
            file.prune(&SERVER[..1]);
        }
        Ok(())
    }

    fn is_in(&self, file: &JsonFile) -> bool {
        file.get(&SERVER)
            .is_some_and(|old| is_our_server(&old, &self.0))
    }

    fn is_outdated_in(&self, file: &JsonFile) -> bool {
        !lacking_variables(file, &self.0).is_empty()
    }

    fn is_server(&self) -> bool {
        true
    }
}

pub(crate) fn name_is_taken(path: &Utf8Path) -> Error {
    Error::new(
        path,
        "it has another tool's server named mnemo",
        "give that server another name",
    )
}

pub(crate) fn is_our_server(old: &Value, ours: &Value) -> bool {
    let name = |server: &Value| {
        let file = server["command"].as_str()?.rsplit(['/', '\\']).next()?;
        Some(file.trim_end_matches(".exe").to_owned())
    };
    old["args"] == ours["args"]
        && (name(old) == name(ours) || name(old).as_deref() == Some("mnemo-cli"))
}

/// What the server's `env` lacks. A value that the user gave stays.
fn lacking_variables<'a>(file: &JsonFile, fields: &'a Value) -> Vec<(&'a String, &'a Value)> {
    let wanted = fields["env"].as_object().into_iter().flatten();
    wanted
        .filter(|(name, _)| file.get(&[SERVER[0], SERVER[1], "env", name]).is_none())
        .collect()
}
