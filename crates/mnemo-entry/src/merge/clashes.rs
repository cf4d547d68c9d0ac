//! Where the versions of an entry differ, and the entry that a pick in each place makes.

use std::collections::HashSet;

use super::lines;
use crate::Entry;

/// A field, or some lines of the text, that the versions of an entry disagree on.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Clash {
    /// The field's name; none in the text.
    pub field: Option<&'static str>,
    /// In the text, the last line with words above the clash, unless that clashes too.
    pub above: Option<String>,
    /// What each version has there.
    pub texts: Vec<String>,
}

/// What to keep in one [`Clash`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pick {
    /// What the version at this position has.
    Version(usize),
    /// The lines of all versions, one after the other. A field has no room for that.
    All,
}

/// A field's name, how to show it, and how to copy it from another version.
type Field = (&'static str, fn(&Entry) -> String, fn(&mut Entry, &Entry));

const FIELDS: [Field; 10] = [
    (
        "Title",
        |it| it.title.clone(),
        |to, from| to.title.clone_from(&from.title),
    ),
    (
        "Description",
        |it| shown(it.description.as_ref()),
        |to, from| to.description.clone_from(&from.description),
    ),
    (
        "Type",
        |it| shown(it.entry_type),
        |to, from| (to.entry_type, to.form) = (from.entry_type, from.form),
    ),
    ("Kind", |it| shown(it.kind), |to, from| to.kind = from.kind),
    (
        "Area",
        |it| shown(it.area.as_ref()),
        |to, from| to.area.clone_from(&from.area),
    ),
    (
        "Subagent",
        |it| shown(it.agent.as_ref()),
        |to, from| to.agent.clone_from(&from.agent),
    ),
    (
        "Shows only in",
        |it| shown(it.project.as_ref()),
        |to, from| to.project.clone_from(&from.project),
    ),
    (
        "Pinned",
        |it| shown(it.pinned.then_some("yes")),
        |to, from| to.pinned = from.pinned,
    ),
    (
        "Paths",
        |it| it.paths().join("\n"),
        |to, from| to.set_paths(&from.paths()),
    ),
    (
        "Commands",
        |it| it.commands().join("\n"),
        |to, from| to.set_commands(&from.commands()),
    ),
];

fn shown(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn differ(texts: &[String]) -> bool {
    texts.iter().any(|text| *text != texts[0])
}

fn clashing_fields(versions: &[Entry]) -> impl Iterator<Item = (Field, Vec<String>)> {
    let with_texts = |field: Field| (field, Vec::from_iter(versions.iter().map(field.1)));
    let all = FIELDS.into_iter().map(with_texts);
    all.filter(|(_, texts)| differ(texts))
}

fn text_pieces(versions: &[Entry]) -> Vec<Vec<String>> {
    lines::pieces(&Vec::from_iter(versions.iter().map(Entry::text)))
}

impl Entry {
    /// All that `versions` disagree on: the fields first, then the places in the text from the top.
    pub fn clashes(versions: &[Self]) -> Vec<Clash> {
        let mut clashes = Vec::from_iter(clashing_fields(versions).map(|(field, texts)| Clash {
            field: Some(field.0),
            above: None,
            texts,
        }));
        let mut above = None;
        for texts in text_pieces(versions) {
            if differ(&texts) {
                let (field, above) = (None, above.take());
                clashes.push(Clash {
                    field,
                    above,
                    texts,
                });
            } else if let Some(common) = texts.first() {
                let last = common.lines().rfind(|line| !line.trim().is_empty());
                above = last.map(str::to_owned);
            }
        }
        clashes
    }

    /// This one of the `versions`, with one pick for each of their [`clashes`](Self::clashes). `None` if the picks do not fit those.
    pub fn with_picks(&self, versions: &[Self], picks: &[Pick]) -> Option<Self> {
        let (mut entry, mut picks) = (self.clone(), picks.iter().copied());
        for ((_, show, copy), _) in clashing_fields(versions) {
            let Pick::Version(version) = picks.next()? else {
                return None;
            };
            if show(&entry) != show(versions.get(version)?) {
                copy(&mut entry, &versions[version]);
            }
        }
        let mut text = String::new();
        for texts in text_pieces(versions) {
            let pick = if differ(&texts) {
                picks.next()?
            } else {
                Pick::Version(0)
            };
            match pick {
                Pick::Version(version) => text.push_str(texts.get(version)?),
                Pick::All => {
                    let mut met = HashSet::new();
                    text.extend(
                        texts
                            .iter()
                            .map(String::as_str)
                            .filter(|it| met.insert(*it)),
                    );
                }
            }
        }
        if text.trim_end() != self.text() || entry.description != self.description {
            entry.set_text(&text);
        }
        if entry != *self {
            entry.keeping_reach(|entry| entry.drop_outdated_source_text(self));
            versions.iter().for_each(|version| entry.adopt(version));
        }
        picks.next().is_none().then_some(entry)
    }
}
