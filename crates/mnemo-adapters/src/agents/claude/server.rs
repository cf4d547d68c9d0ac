//! The MCP server's entry for one checkout in `.claude.json`.

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_host::fs::write_private;
use mnemo_host::{Checkout, Host, Platform};
use mnemo_settings::{CLAUDE_JSON_LIMIT, JsonFile};
use serde_json::json;

use super::hook_command::server_program;
use crate::lock::FolderLock;
use crate::part::JsonPart;
use crate::{Error, SERVER_NAME};

/// The key under `projects` that Claude Code gives this checkout.
pub fn project_key(host: &Host, checkout: &Checkout) -> String {
    let root = checkout.root().as_str();
    if host.platform() == Platform::Windows {
        root.replace('\\', "/")
    } else {
        root.to_owned()
    }
}

#[derive(Debug)]
pub(super) struct Server {
    pub(super) host: Host,
    pub(super) project_key: String,
    pub(super) cli: Utf8PathBuf,
}

impl Server {
    fn keys(&self) -> [&str; 4] {
        ["projects", &self.project_key, "mcpServers", SERVER_NAME]
    }

    /// The binary that the file has registered, if that is mnemo's.
    pub(super) fn program_in(&self, file: &JsonFile) -> Option<Utf8PathBuf> {
        server_program(&self.host, &file.get(&self.keys())?)
    }
}

impl JsonPart for Server {
    fn add_to(&self, file: &mut JsonFile) -> Result<(), Error> {
        let old = file.get(&self.keys());
        if !self.is_in(file)
            && old
                .as_ref()
                .is_some_and(|old| old["command"] != self.cli.as_str())
        {
            return Err(Error {
                problem: format!("{} has a server named {SERVER_NAME} for this checkout already", file.path()),
                fix: "it is another tool's; add it again under another name, and remove it with `claude mcp remove mnemo -s local`".to_owned(),
            });
        }
        // An entry that comes this far has a `command`, so it is an object.
        let mut entry = old.unwrap_or_else(|| json!({"env": {}}));
        entry["type"] = json!("stdio");
        entry["command"] = json!(self.cli);
        entry["args"] = json!(["mcp", "serve"]);
        // Earlier versions set this, and it would load every tool. Each tool now says so for itself.
        if let Some(fields) = entry.as_object_mut() {
            fields.retain(|name, _| name != "alwaysLoad");
        }
        file.set(&self.keys(), &entry)?;
        Ok(())
    }

    fn remove_from(&self, file: &mut JsonFile) -> Result<(), Error> {
        let keys = self.keys();
        // A project with more in it is Claude Code's, and had its empty `mcpServers` before.
        if self.is_in(file)
            && file.remove(&keys)
            && file.get(&keys[..2]) == Some(json!({"mcpServers": {}}))
        {
            file.prune(&keys[..3]);
        }
        Ok(())
    }

    fn is_in(&self, file: &JsonFile) -> bool {
        self.program_in(file).is_some()
    }

    fn is_server(&self) -> bool {
        true
    }

    fn open(&self, path: &Utf8Path) -> Result<JsonFile, Error> {
        Ok(JsonFile::load(path, CLAUDE_JSON_LIMIT)?)
    }

    fn lock(&self, path: &Utf8Path) -> Result<Option<FolderLock>, Error> {
        let lock = FolderLock::beside(path)?;
        if path.symlink_metadata().is_err() {
            // Claude Code keeps account details in this file, and would keep a looser mode.
            write_private(path, "{}\n").map_err(Error::unusable(path))?;
        }
        Ok(Some(lock))
    }
}
