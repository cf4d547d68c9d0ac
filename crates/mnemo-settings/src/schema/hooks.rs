//! Claude Code skips a broken hook, unless it is one that could have blocked a tool call: then
//! it rejects the file.

use super::Shape::{self, AnyList, Null, Number, Object, Text, Word};
use super::{Verdict, each_element, misfit, within};
use crate::json::{Kind, Node};

const GUARD_EVENTS: [&str; 2] = ["PreToolUse", "PermissionRequest"];

const GROUP: Shape = Object {
    required: &["hooks"],
    fields: &[(&["matcher"], Text), (&["hooks"], AnyList)],
};

const HOOK: Shape = Object {
    required: &["type"],
    fields: &[
        (
            &["type"],
            Word(&["command", "prompt", "agent", "http", "mcp_tool"]),
        ),
        (
            &["timeout"],
            Number(|seconds| seconds > 0.0, "a number above 0"),
        ),
    ],
};

/// Checks a top-level member that has no plain shape.
pub(super) fn check<'a>(name: &str, value: Node<'a>) -> Verdict<'a> {
    match (name, value.kind()) {
        ("hooks", Kind::Object) => (value.members().iter())
            .filter(|(event, _)| GUARD_EVENTS.contains(&event.as_ref()))
            .try_for_each(|(event, groups)| within(event, check_groups(*groups))),
        ("hooks", Kind::Array) if value.items().iter().any(|item| may_guard(item.value)) => {
            misfit(value, Kind::Object.name())
        }
        (_, Kind::Null) => Ok(()),
        (_, kind)
            if GUARD_EVENTS.contains(&name)
                && (kind != Kind::Array || !value.items().is_empty()) =>
        {
            misfit(value, "inside \"hooks\"")
        }
        _ => Ok(()),
    }
}

fn may_guard(node: Node<'_>) -> bool {
    node.members()
        .keys()
        .any(|name| name == "hooks" || GUARD_EVENTS.contains(&name.as_ref()))
}

fn check_groups(groups: Node<'_>) -> Verdict<'_> {
    Shape::Either(&[AnyList, Null]).check(groups)?;
    each_element(groups, |group| {
        GROUP.check(group)?;
        let hooks = group.child("hooks");
        within(
            "hooks",
            hooks.map_or(Ok(()), |hooks| each_element(hooks, check_hook)),
        )
    })
}

fn check_hook(hook: Node<'_>) -> Verdict<'_> {
    HOOK.check(hook)?;
    let required: &[&str] = match hook.child("type").and_then(Node::as_str).as_deref() {
        Some("command") => &["command"],
        Some("http") => &["url"],
        Some("mcp_tool") => &["server", "tool"],
        _ => &["prompt"],
    };
    required.iter().try_for_each(|name| match hook.child(name) {
        Some(value) => within(name, Text.check(value)),
        None => misfit(hook, format!("an object with {name:?}")),
    })
}
