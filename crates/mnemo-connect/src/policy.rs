//! The settings with which Claude Code turns hooks and MCP servers away.

use mnemo_settings::{JsonFile, Origin, SETTINGS_LIMIT, Scope, Sourced, managed_dir};
use serde_json::{Value, json};

use crate::readiness::{Cause, Lack, Obstacle};
use crate::register::{PERMISSION, SERVER_NAME, programs_in};
use crate::{Programs, Site};

const PLUGINS_ONLY: &str = "strictPluginOnlyCustomization";

impl Site {
    /// What keeps the hooks from running, wherever they are registered.
    pub(crate) fn against_hooks(&self) -> Vec<Obstacle> {
        let managed = self.settings.get_in(Scope::Managed, "hooks");
        let are_managed =
            managed.is_some_and(|hooks| !programs_in(&self.host, &hooks.value).is_empty());
        let disabled = self
            .settings
            .get("disableAllHooks")
            .filter(|set| set.value == true);
        let disabled = disabled.filter(|set| !are_managed || set.origin.scope == Scope::Managed);
        let rules = [
            ("disableAllHooks", disabled.map(|set| set.origin)),
            (
                "allowManagedHooksOnly",
                self.decreed("allowManagedHooksOnly")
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
        let problem =
            |key: &str| report_line!("{key} keeps the agent from writing with mnemo's tools");
        let mut obstacles = Vec::new();
        let mut in_file = |path: &str, scope, key: &str| {
            let advice = crate::readiness::removal(scope);
            obstacles.push(Obstacle::new(
                Cause::Setting,
                Lack::Tools,
                path,
                problem(key),
                advice,
            ));
        };
        let managed = self.managed_server();
        if managed
            .as_ref()
            .is_some_and(|entry| Programs::of_server(&self.host, entry).is_none())
        {
            let path = managed_dir(&self.host).join("managed-mcp.json");
            in_file(
                path.as_str(),
                Scope::Managed,
                "a managed list of MCP servers",
            );
        }
        if items(&project["disabledMcpServers"]).any(|name| name == SERVER_NAME) {
            in_file(
                self.settings.claude_json().as_str(),
                Scope::User,
                "disabledMcpServers",
            );
        }

        let command = json!([server["command"], "mcp", "serve"]);
        let by_name = |rule: &Value| rule["serverName"] == SERVER_NAME;
        let by_command = |rule: &Value| rule["serverCommand"] == command;
        let mut allowed = self.everywhere("allowedMcpServers");
        if self.decreed("allowManagedMcpServersOnly").is_some() {
            allowed.retain(|set| set.origin.scope == Scope::Managed);
        }
        let mut rules = allowed.iter().flat_map(|set| items(&set.value));
        // Once the list has a command, a name is not enough.
        let is_allowed = if rules.clone().any(|rule| rule["serverCommand"].is_array()) {
            rules.any(by_command)
        } else {
            rules.any(by_name)
        };
        let denied = self.everywhere("deniedMcpServers").into_iter();
        let mut denied =
            denied.filter(|set| items(&set.value).any(|rule| by_name(rule) || by_command(rule)));
        let permissions = self.everywhere("permissions");
        let says = |set: &Sourced<Value>, list: &str| {
            items(&set.value[list])
                .filter_map(Value::as_str)
                .any(covers_writing)
        };
        let is_granted = permissions
            .iter()
            .any(|set| set.origin.scope == Scope::Managed && says(set, "allow"));
        let rules = [
            (
                PLUGINS_ONLY,
                self.only_from_plugins("mcp").filter(|_| managed.is_none()),
            ),
            (
                "allowedMcpServers",
                allowed
                    .first()
                    .filter(|_| !is_allowed)
                    .map(|set| set.origin.clone()),
            ),
            ("deniedMcpServers", denied.next().map(|set| set.origin)),
            (
                "permissions.deny",
                permissions
                    .iter()
                    .find(|set| says(set, "deny"))
                    .map(|set| set.origin.clone()),
            ),
            (
                "allowManagedPermissionRulesOnly",
                self.decreed("allowManagedPermissionRulesOnly")
                    .filter(|_| !is_granted),
            ),
        ];
        let of_setting = |(key, origin): (&str, Option<Origin>)| {
            Some(Obstacle::of_setting(&origin?, Lack::Tools, problem(key)))
        };
        obstacles.extend(rules.into_iter().filter_map(of_setting));
        obstacles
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

    fn decreed(&self, key: &str) -> Option<Origin> {
        let set = self.settings.get_in(Scope::Managed, key)?;
        (set.value == true).then_some(set.origin)
    }

    fn only_from_plugins(&self, surface: &str) -> Option<Origin> {
        let set = self.settings.get_in(Scope::Managed, PLUGINS_ONLY)?;
        (set.value == true || items(&set.value).any(|named| named == surface)).then_some(set.origin)
    }

    /// Claude Code joins the lists of all files.
    fn everywhere(&self, key: &str) -> Vec<Sourced<Value>> {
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
