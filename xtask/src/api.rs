//! `cargo xtask api`: the libraries' documentation has no warning, and their API still holds all of the release's.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result, ensure};
use camino::Utf8Path;
use regex::Regex;
use serde_json::Value;

use crate::binaries::{self, RELEASE};
use crate::workspace;

/// Check the libraries' documentation, and their API against the release's
#[derive(clap::Args)]
pub struct Api {
    /// Write the release's listing from its commit, after a new release
    #[arg(long)]
    record: bool,
}

impl Api {
    pub fn run(self) -> Result<()> {
        let root = workspace::root()?;
        let recorded = root.join(format!("fixtures/api-{RELEASE}.txt"));
        if self.record {
            let lines = listing(&binaries::released_source()?)?;
            let text: String = lines.into_iter().map(|line| line + "\n").collect();
            return Ok(fs::write(recorded, text)?);
        }
        let (released, today) = (fs::read_to_string(recorded)?, listing(&root)?);
        let lost: Vec<&str> = released
            .lines()
            .filter(|line| !today.contains(*line))
            .collect();
        ensure!(
            lost.is_empty(),
            "these parts of the released API are gone or changed:\n{}",
            lost.join("\n")
        );
        println!(
            "all {} items of the released API are kept",
            released.lines().count()
        );
        Ok(())
    }
}

/// One line for each public item of the workspace in `folder`.
fn listing(folder: &Utf8Path) -> Result<BTreeSet<String>> {
    let root = workspace::root()?;
    let mut cargo = if folder == root {
        workspace::cargo("doc")?
    } else {
        workspace::cargo_beside("doc", folder)?
    };
    cargo.args(["--workspace", "--lib", "--no-deps", "--locked"]);
    cargo.env("RUSTDOC", root.join("xtask/rustdoc-json.sh"));
    cargo.env("RUSTDOCFLAGS", "-D warnings");
    ensure!(
        cargo.status()?.success(),
        "the documentation does not build"
    );

    // A type is printed with the module that defines it, which is private and may change.
    let modules = Regex::new(r"\b(?:[a-z_][a-z0-9_]*::)+([A-Z])")?;
    let parameter = Regex::new(r"(\(|, )[a-z_][a-z0-9_]*: ")?;
    let mut lines = BTreeSet::new();
    for member in folder.join("crates").read_dir_utf8()? {
        let name = member?.file_name().replace('-', "_");
        let json = folder.join(format!("target/doc/{name}.json"));
        if !folder
            .join("crates")
            .join(name.replace('_', "-"))
            .join("src/lib.rs")
            .exists()
        {
            continue;
        }
        let api = public_api::Builder::from_rustdoc_json(&json)
            .omit_blanket_impls(true)
            .build()?;
        for item in api.items().map(ToString::to_string) {
            // Where it can be named from; then what it is, whichever crate holds it now.
            lines.extend(exported_path(&item));
            let item = modules.replace_all(&item, "$1");
            // To gain a trait breaks nobody.
            if !item.starts_with("pub use ") && !item.contains(" !") {
                lines.insert(parameter.replace_all(&item, "$1").into_owned());
            }
        }
        let document: Value = serde_json::from_str(&fs::read_to_string(&json)?)?;
        let index = &document["index"];
        let items = index.as_object().context("no index")?.values();
        lines.extend(items.filter_map(|item| closed_set(item, index)));
    }
    Ok(lines)
}

fn exported_path(item: &str) -> Option<String> {
    let kinds = [
        "pub struct ",
        "pub enum ",
        "pub trait ",
        "pub type ",
        "pub use ",
        "pub const ",
    ];
    let (_, rest) = kinds.iter().find_map(|kind| item.split_once(kind))?;
    let path = rest.split(['<', '(', ' ']).next()?.trim_end_matches(':');
    (path.starts_with("mnemo_") && path.contains(char::is_uppercase) && !is_member(path))
        .then(|| format!("path {path}"))
}

fn is_member(path: &str) -> bool {
    path.rsplit("::")
        .skip(1)
        .any(|owner| owner.starts_with(char::is_uppercase))
}

/// The members that other code may list in full, so that one more would break it.
fn closed_set(item: &Value, index: &Value) -> Option<String> {
    let (name, inner) = (item["name"].as_str()?, &item["inner"]);
    if item["attrs"].to_string().contains("non_exhaustive") {
        return None;
    }
    let with_fields = [
        &inner["struct"]["kind"]["plain"],
        &inner["variant"]["kind"]["struct"],
    ];
    let with_fields = with_fields
        .into_iter()
        .find(|kind| kind["has_stripped_fields"] == false);
    let members = with_fields.map(|kind| &kind["fields"]);
    let members = members
        .into_iter()
        .chain([&inner["enum"]["variants"], &inner["trait"]["items"]]);
    let members = members
        .filter_map(Value::as_array)
        .next()?
        .iter()
        .map(|id| &index[id.to_string()]);
    let required = members.filter(|member| member["inner"]["function"]["has_body"] != true);
    let names: BTreeSet<&str> = required
        .filter_map(|member| member["name"].as_str())
        .collect();
    Some(format!("closed {name} {names:?}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_new_required_method_changes_a_traits_line_and_a_provided_one_does_not() {
        let method =
            |name, has_body| json!({"name": name, "inner": {"function": {"has_body": has_body}}});
        let index = json!({"1": method("get", false), "2": method("locate", true), "3": method("put", false)});
        let line = |items| {
            closed_set(
                &json!({"name": "Wiki", "inner": {"trait": {"items": items}}}),
                &index,
            )
        };
        assert_eq!(line(json!([1])), line(json!([1, 2])));
        assert_ne!(line(json!([1])), line(json!([1, 3])));
    }
}
