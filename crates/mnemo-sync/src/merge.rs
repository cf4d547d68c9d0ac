//! The three-way merge of two edits of one entry, field by field and the body line by line.

use std::collections::BTreeSet;

use mnemo_entry::Entry;
use serde_json::{Map, Value};

/// Fields whose loss would be the loss of someone's words.
const WORDS: [&str; 3] = ["title", "description", "body"];

/// Both edits in one entry, or `None` if they changed the same words in different ways.
/// Where other fields disagree the remote's value stands, as it does for everybody else.
pub(crate) fn merge(base: Option<&Entry>, ours: &Entry, theirs: &Entry) -> Option<Entry> {
    let (before, mine, other) = (
        base.map(fields).unwrap_or_default(),
        fields(ours),
        fields(theirs),
    );
    let mut merged = Map::new();
    for name in mine.keys().chain(other.keys()).collect::<BTreeSet<_>>() {
        let (was, ours, theirs) = (before.get(name), mine.get(name), other.get(name));
        let value = match name.as_str() {
            _ if ours == theirs || (base.is_some() && ours == was) => theirs.cloned(),
            _ if base.is_some() && theirs == was => ours.cloned(),
            "body" => Some(merge_lines(was?.as_str()?, ours?.as_str()?, theirs?.as_str()?)?.into()),
            words if WORDS.contains(&words) => return None,
            _ => theirs.cloned(),
        };
        merged.extend(value.map(|value| (name.clone(), value)));
    }
    let mut merged: Entry = serde_json::from_value(merged.into()).ok()?;
    merged.updated = ours.updated.max(theirs.updated);
    merged.links = ours
        .links
        .iter()
        .chain(&theirs.links)
        .map(|(target, id)| (target.clone(), *id))
        .collect();
    // The screen drops those that the merged text does not need.
    merged.waivers = theirs
        .waivers
        .iter()
        .chain(
            ours.waivers
                .iter()
                .filter(|waiver| !theirs.waivers.contains(waiver)),
        )
        .cloned()
        .collect();
    Some(merged)
}

fn fields(entry: &Entry) -> Map<String, Value> {
    match serde_json::to_value(entry) {
        Ok(Value::Object(fields)) => fields,
        _ => Map::new(),
    }
}

fn merge_lines(base: &str, ours: &str, theirs: &str) -> Option<String> {
    // A diff of two long, unlike texts takes quadratic time. Keeping both costs nothing.
    const MOST_LINES: usize = 20_000;
    if [base, ours, theirs]
        .iter()
        .any(|text| text.lines().nth(MOST_LINES).is_some())
    {
        return None;
    }
    let [base, ours, theirs] = [base, ours, theirs].map(|text| format!("{text}\n"));
    Some(
        diffy::merge(&base, &ours, &theirs)
            .ok()?
            .trim_end()
            .to_owned(),
    )
}
