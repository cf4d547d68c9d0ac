//! Managed settings that turn mnemo's hooks or tools away.

use mnemo_doctor::Code;
use mnemo_local::Asker;
use mnemo_orchestrator::Search;
use mnemo_testkit::{Sandbox, Value, json};

use crate::{cli, connect, findings};

/// Each policy, and whether mnemo works under it. `command` starts mnemo's server.
fn policies(command: &Value) -> [(Value, bool); 14] {
    [
        (json!({"strictPluginOnlyCustomization": true}), false),
        (json!({"strictPluginOnlyCustomization": ["mcp"]}), false),
        (json!({"strictPluginOnlyCustomization": ["skills"]}), true),
        (json!({"allowManagedHooksOnly": true}), false),
        (json!({"disableAllHooks": true}), false),
        (json!({"allowedMcpServers": []}), false),
        (
            json!({"allowedMcpServers": [{"serverName": "mnemo"}]}),
            true,
        ),
        (
            json!({"allowedMcpServers": [{"serverName": "mnemo"}, {"serverCommand": ["x"]}]}),
            false,
        ),
        (
            json!({"allowedMcpServers": [{"serverCommand": command}]}),
            true,
        ),
        (
            json!({"deniedMcpServers": [{"serverName": "mnemo"}]}),
            false,
        ),
        (json!({"deniedMcpServers": [{"serverName": "other"}]}), true),
        (json!({"permissions": {"deny": ["mcp__*"]}}), false),
        (json!({"allowManagedPermissionRulesOnly": true}), false),
        (
            json!({"allowManagedPermissionRulesOnly": true, "permissions": {"allow": ["mcp__mnemo"]}}),
            true,
        ),
    ]
}

#[test]
fn a_policy_against_hooks_or_tools_leaves_auto_memory_on() {
    for row in 0..policies(&Value::Null).len() {
        let sandbox = Sandbox::new();
        let (settings, works) = policies(&json!([cli(&sandbox), "mcp", "serve"]))[row].clone();
        sandbox.write_json(
            sandbox.managed_dir().join("managed-settings.json"),
            &settings,
        );

        let local = connect(&sandbox);
        let session = local.session(Asker::Command).unwrap();

        assert_eq!(
            session.search(&Search::new("Tuesdays")).unwrap().hits.len(),
            1
        );
        drop(session);
        let state = (
            sandbox.read_json(sandbox.local_settings())["autoMemoryEnabled"] == false,
            !sandbox.memory_dir().exists(),
            findings(&sandbox, Code::SettingOutranked).is_empty(),
        );
        assert_eq!(state, (works, works, works), "{settings}");
    }
}
