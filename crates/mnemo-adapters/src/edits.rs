//! What the agents' edit tools say about the text that they replaced.

use mnemo_host::{Fate, FileChange, Hunk};

use crate::fields::Fields;

/// What the agents call the old and the new text.
const SPELLINGS: [(&str, &str); 3] = [
    ("old_string", "new_string"),
    ("old_str", "new_str"),
    ("oldString", "newString"),
];

/// The change of a tool that replaces one text, or each of its `edits`. One that names no old text wrote the whole file.
pub(crate) fn replaced(path: String, input: &Fields<'_>) -> FileChange {
    let several = input.objects("edits");
    let hunks = Vec::from_iter([input].into_iter().chain(&several).filter_map(|edit| {
        SPELLINGS.iter().find_map(|(old, new)| {
            Some(Hunk {
                removed: edit.text(old)?,
                added: edit.text(new).unwrap_or_default(),
            })
        })
    }));
    if hunks.is_empty() {
        FileChange::new(path, Fate::Unknown)
    } else {
        FileChange::edit(path, hunks)
    }
}

/// The change of a tool that wrote its `content` over the text `before`.
pub(crate) fn overwritten(path: String, before: Option<String>, input: &Fields<'_>) -> FileChange {
    match before.zip(input.text("content")) {
        Some((removed, added)) => FileChange::edit(path, [Hunk { removed, added }]),
        None => replaced(path, input),
    }
}

/// The changes of a patch in the format of `apply_patch`.
pub(crate) fn patched(patch: &str) -> Vec<FileChange> {
    let mut changes = Vec::new();
    for line in patch.lines() {
        let header = line.strip_prefix("*** ").and_then(|it| it.split_once(": "));
        let header = header.map(|(verb, path)| (verb, path.trim()));
        match (header, changes.last_mut()) {
            (Some(("Update File", path)), _) => changes.push(FileChange::edit(path, [])),
            // It may replace a file.
            (Some(("Add File", path)), _) => changes.push(FileChange::new(path, Fate::Unknown)),
            (Some(("Delete File", path)), _) => changes.push(FileChange::new(path, Fate::Deleted)),
            (Some(("Move to", path)), Some(change)) => change.fate = Fate::Moved(path.into()),
            (_, Some(change)) => change.push_diff_line(line),
            (_, None) => {}
        }
    }
    changes
}

/// Claude Code's answer has the changed lines whole, also for a file that was overwritten.
pub(crate) fn answered(path: String, input: &Fields<'_>, response: &Fields<'_>) -> FileChange {
    let patch = response.objects("structuredPatch");
    if patch.is_empty() && response.text("type").as_deref() != Some("create") {
        return overwritten(path, response.text("originalFile"), input);
    }
    let mut change = FileChange::edit(path, []);
    for hunk in patch {
        change.push_diff_line("@@");
        for line in hunk.texts("lines") {
            change.push_diff_line(&line);
        }
    }
    change
}
