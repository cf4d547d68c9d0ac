//! The settings with which Claude Code turns hooks and MCP servers away.

use mnemo_adapters::SERVER_NAME;
use mnemo_adapters::claude::{PERMISSION, server_program};
use mnemo_settings::{JsonFile, Origin, SETTINGS_LIMIT, Scope, Sourced, managed_dir};
use serde_json::{Value, json};

use crate::{Cause, Lack, Obstacle, Site, how_to_remove_setting};

const PLUGINS_ONLY: &str = "strictPluginOnlyCustomization";
const MANAGED_RULES_ONLY: &str = "allowManagedPermissionRulesOnly";

impl Site {
    /// What keeps the hooks from running, wherever they are registered.
    pub(crate) fn against_hooks(&self) -> Vec<Obstacle> {
        let are_managed = self.has_hooks_in(Scope::Managed);
        let disabled = self
            .settings
            .get("disableAllHooks")
            .filter(|set| set.value == true);
        let disabled = disabled.filter(|set| !are_managed || set.origin.scope == Scope::Managed);
        let rules = [
            ("disableAllHooks", disabled.map(|set| set.origin)),
            (
                "allowManagedHooksOnly",
                self.managed_flag("allowManagedHooksOnly")
                    .filter(|_| !are_managed),
            ),
            (
                PLUGINS_ONLY,
                self.only_from_plugins("hooks").filter(|_| !are_managed),
            ),
        ];
        let obstacle = |(key, origin): (&str, Option<Origin>)| {
            let problem =
                report_line!("{key} keeps mnemo's hooks from running, so no chat is briefed");
            Some(Obstacle::of_setting(&origin?, Lack::Brief, problem))
        };
        rules.into_iter().filter_map(obstacle).collect()
    }

    /// What keeps an agent from writing with the tools of `server`. `project` is the checkout's entry in `.claude.json`.
    pub(crate) fn against_tools(&self, server: &Value, project: &Value) -> Vec<Obstacle> {
        let obstacle = |key: &str, path: &str, scope| {
            let problem = report_line!("{key} keeps the agent from writing with mnemo's tools");
            Obstacle::new(
                Cause::Setting,
                Lack::Tools,
                path,
                problem,
                how_to_remove_setting(scope),
            )
        };
        let mut obstacles = Vec::new();
        let managed = self.managed_server();
        if managed
            .as_ref()
            .is_some_and(|entry| server_program(&self.host, entry).is_none())
        {
            let path = managed_dir(&self.host).join("managed-mcp.json");
            obstacles.push(obstacle(
                "a managed list of MCP servers",
                path.as_str(),
                Scope::Managed,
            ));
        }
        if items(&project["disabledMcpServers"]).any(|name| name == SERVER_NAME) {
            let path = self.settings.claude_json();
            obstacles.push(obstacle("disabledMcpServers", path.as_str(), Scope::User));
        }
        let command = json!([server["command"], "mcp", "serve"]);
        let plugins_only = self.only_from_plugins("mcp").filter(|_| managed.is_none());
        let rules = [
            (PLUGINS_ONLY, plugins_only),
            ("allowedMcpServers", self.allow_list_without(&command)),
            ("deniedMcpServers", self.deny_list_with(&command)),
            ("permissions.deny", self.rules_on_writing("deny").next()),
            (MANAGED_RULES_ONLY, self.managed_rules_without_writing()),
        ];
        for (key, origin) in rules {
            obstacles.extend(origin.map(|it| obstacle(key, it.path.as_str(), it.scope)));
        }
        obstacles
    }

    /// The first list of allowed servers, if none lets mnemo's `command` run.
    fn allow_list_without(&self, command: &Value) -> Option<Origin> {
        let mut lists = self.in_every_file("allowedMcpServers");
        if self.managed_flag("allowManagedMcpServersOnly").is_some() {
            lists.retain(|set| set.origin.scope == Scope::Managed);
        }
        let mut rules = lists.iter().flat_map(|set| items(&set.value));
        // Once the list has a command, a name is not enough.
        let is_allowed = if rules.clone().any(|rule| rule["serverCommand"].is_array()) {
            rules.any(|rule| rule["serverCommand"] == *command)
        } else {
            rules.any(|rule| rule["serverName"] == SERVER_NAME)
        };
        lists
            .first()
            .filter(|_| !is_allowed)
            .map(|set| set.origin.clone())
    }

    fn deny_list_with(&self, command: &Value) -> Option<Origin> {
        let is_ours =
            |rule: &Value| rule["serverName"] == SERVER_NAME || rule["serverCommand"] == *command;
        let mut lists = self.in_every_file("deniedMcpServers").into_iter();
        lists
            .find(|set| items(&set.value).any(is_ours))
            .map(|set| set.origin)
    }

    /// The files whose `permissions.<list>` covers the tool that writes.
    fn rules_on_writing(&self, list: &str) -> impl Iterator<Item = Origin> {
        let covers = move |set: &Sourced<Value>| {
            items(&set.value[list])
                .filter_map(Value::as_str)
                .any(covers_writing)
        };
        self.in_every_file("permissions")
            .into_iter()
            .filter(covers)
            .map(|set| set.origin)
    }

    fn managed_rules_without_writing(&self) -> Option<Origin> {
        let is_granted = self
            .rules_on_writing("allow")
            .any(|origin| origin.scope == Scope::Managed);
        self.managed_flag(MANAGED_RULES_ONLY)
            .filter(|_| !is_granted)
    }

    /// Our entry in `managed-mcp.json`, or null in one that lacks it. That file takes the place of every other list.
    pub(crate) fn managed_server(&self) -> Option<Value> {
        let path = managed_dir(&self.host).join("managed-mcp.json");
        let entry = || {
            JsonFile::load(&path, SETTINGS_LIMIT)
                .ok()?
                .get(&["mcpServers", SERVER_NAME])
        };
        path.exists().then(|| entry().unwrap_or_default())
    }

    fn managed_flag(&self, key: &str) -> Option<Origin> {
        let set = self.settings.get_in(Scope::Managed, key)?;
        (set.value == true).then_some(set.origin)
    }

    fn only_from_plugins(&self, surface: &str) -> Option<Origin> {
        let set = self.settings.get_in(Scope::Managed, PLUGINS_ONLY)?;
        (set.value == true || items(&set.value).any(|named| named == surface)).then_some(set.origin)
    }

    /// Claude Code joins the lists of all files.
    fn in_every_file(&self, key: &str) -> Vec<Sourced<Value>> {
        self.settings
            .all(key)
            .filter(|set| !set.value.is_null())
            .collect()
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> + Clone {
    list.as_array().into_iter().flatten()
}

fn covers_writing(rule: &str) -> bool {
    let tool = format!("{PERMISSION}__memory_write");
    rule == PERMISSION
        || rule == tool
        || rule
            .strip_suffix('*')
            .is_some_and(|start| tool.starts_with(start))
}
