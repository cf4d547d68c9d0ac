//! `.mnemo.json`: what a repository says about its project. It is meant to be committed.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::{Area, ProjectKey};
use mnemo_host::Checkout;
use mnemo_settings::{JsonFile, SETTINGS_LIMIT};
use mnemo_wiki::Review;
use serde::Deserialize;
use serde_json::Value;

use crate::{Error, json};

/// The file's name, at the top of the checkout.
pub(crate) const DECLARATION: &str = ".mnemo.json";

const FIX: &str =
    r#"correct it; a whole one is {"project": "ACME", "areas": {"billing": "services/billing"}}"#;

/// A checkout's `.mnemo.json`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Declaration {
    /// The file.
    pub path: Utf8PathBuf,
    /// The project.
    pub project: ProjectKey,
    /// The URL of its wiki. It counts only once the user has connected to it.
    pub wiki: Option<String>,
    /// The shared wikis, each with its URL. They too count only once the user has connected to them.
    pub shared: BTreeMap<ProjectKey, String>,
    /// The areas, each with a folder below the checkout's top. An area may have several.
    pub areas: Vec<(Area, Utf8PathBuf)>,
    /// Which changes need another person's approval.
    pub review: Review,
}

#[derive(Deserialize)]
struct Fields {
    #[serde(alias = "key")]
    project: ProjectKey,
    #[serde(default)]
    wiki: Option<String>,
    #[serde(default)]
    shared: Value,
    #[serde(default)]
    areas: Value,
    #[serde(default)]
    review: Value,
}

impl Declaration {
    /// The file of this worktree, else of the main checkout.
    pub(crate) fn load(checkout: &Checkout) -> Result<Option<Self>, Error> {
        let mut tops = vec![checkout.worktree_top(), checkout.root()];
        tops.dedup();
        for path in tops.into_iter().map(|top| top.join(DECLARATION)) {
            if let Some(Fields {
                project,
                wiki,
                shared,
                areas,
                review,
            }) = json::read(&path, FIX)?
            {
                let areas =
                    read_areas(&areas).map_err(|problem| Error::file(&path, problem, FIX))?;
                let review = match &review {
                    Value::Null | Value::Bool(false) => Some(Review::Off),
                    other => other.as_str().and_then(Review::parse),
                };
                let review = review.ok_or_else(|| {
                    Error::file(
                        &path,
                        "review is not off, agreements or all",
                        r#"set it to "agreements", "all" or "off""#,
                    )
                })?;
                let shared = Option::deserialize(shared).map_err(|_| {
                    let fix = r#"write it as "shared": {"CORP": "URL"}"#;
                    Error::file(&path, "shared is not a set of keys with their URLs", fix)
                })?;
                return Ok(Some(Self {
                    shared: shared.unwrap_or_default(),
                    path,
                    project,
                    wiki,
                    areas,
                    review,
                }));
            }
        }
        Ok(None)
    }

    /// Makes the checkout's file say `fields`, and leaves the rest of it alone. Gives its path if it changed.
    pub(crate) fn write(
        checkout: &Checkout,
        fields: &[(&str, &str)],
        dry_run: bool,
    ) -> Result<Option<Utf8PathBuf>, Error> {
        Self::change(checkout, dry_run, |file| {
            for &(name, value) in fields {
                let name = if name == "project" && file.get(&["key"]).is_some() {
                    "key"
                } else {
                    name
                };
                file.set(&[name], value)?;
            }
            Ok(())
        })
    }

    /// The same for the shared wikis of `project`. One without a URL is taken out.
    pub(crate) fn write_shared(
        checkout: &Checkout,
        project: &ProjectKey,
        wikis: &[(&ProjectKey, Option<&str>)],
        dry_run: bool,
    ) -> Result<Option<Utf8PathBuf>, Error> {
        let declared = Self::load(checkout)?.map(|file| file.project);
        if declared.as_ref().is_some_and(|other| other != project) {
            return Ok(None);
        }
        Self::change(checkout, dry_run, |file| {
            if declared.is_none() {
                file.set(&["project"], project.as_str())?;
            }
            let named = file.get(&["shared"]).unwrap_or_default();
            for (key, url) in wikis {
                // A person may have written the key in small letters.
                let mut names = named.as_object().into_iter().flat_map(|all| all.keys());
                let name = names.find(|name| name.trim().eq_ignore_ascii_case(key.as_str()));
                let place = ["shared", name.map_or(key.as_str(), String::as_str)];
                match url {
                    Some(url) => _ = file.set(&place, *url)?,
                    None => _ = file.remove(&place),
                }
            }
            file.prune(&["shared"]);
            Ok(())
        })
    }

    fn change(
        checkout: &Checkout,
        dry_run: bool,
        change: impl FnOnce(&mut JsonFile) -> Result<(), Error>,
    ) -> Result<Option<Utf8PathBuf>, Error> {
        let path = Self::load(checkout)?.map_or_else(
            || checkout.worktree_top().join(DECLARATION),
            |found| found.path,
        );
        // A link that came with a clone could point at any file of the user's.
        if path.is_symlink() {
            return Err(Error::file(
                path,
                "it is a symlink, and mnemo does not write through one here",
                "replace it with a plain file",
            ));
        }
        let mut file = JsonFile::load(&path, SETTINGS_LIMIT)?;
        if file.is_empty() {
            file.set(&["version"], &json::FORMAT)?;
        }
        change(&mut file)?;
        let changed = if dry_run {
            file.changed()
        } else {
            file.save()?
        };
        Ok(changed.then_some(path))
    }

    /// The area whose folder holds `folder`, which is relative to the checkout's top. The deepest wins.
    pub(crate) fn area_of(&self, folder: &Utf8Path) -> Option<&Area> {
        let holding = self.areas.iter().filter(|(_, top)| folder.starts_with(top));
        holding
            .max_by_key(|(_, top)| top.components().count())
            .map(|(area, _)| area)
    }
}

/// Takes `{"name": "path"}`, `{"name": ["path", …]}` and `[{"name": …, "path": …}]`.
fn read_areas(areas: &Value) -> Result<Vec<(Area, Utf8PathBuf)>, String> {
    let named: Vec<(&str, &Value)> = match areas {
        Value::Null => Vec::new(),
        Value::Object(map) => map
            .iter()
            .map(|(name, paths)| (name.as_str(), paths))
            .collect(),
        Value::Array(list) => list
            .iter()
            .map(|area| (area["name"].as_str().unwrap_or_default(), area))
            .collect(),
        _ => return Err("areas is not an object".to_owned()),
    };
    let mut found = Vec::new();
    for (name, paths) in named {
        let area: Area = name.parse().map_err(|error| format!("areas: {error}"))?;
        let paths = paths.get("path").or(paths.get("paths")).unwrap_or(paths);
        for path in paths
            .as_array()
            .map_or(std::slice::from_ref(paths), Vec::as_slice)
        {
            let path = path
                .as_str()
                .ok_or_else(|| format!("the area {area} has no folder"))?
                .replace('\\', "/");
            let parts = path
                .split('/')
                .filter(|part| !matches!(*part, "" | "." | "**"));
            found.push((area.clone(), parts.collect()));
        }
    }
    Ok(found)
}
