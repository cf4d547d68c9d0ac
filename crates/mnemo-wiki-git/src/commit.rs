//! Makes a commit without a work tree, and says in its message what changed.

use std::collections::BTreeMap;
use std::fmt::Write as _;

use mnemo_entry::text::one_line;
use mnemo_entry::{Author, Entry, State};
use mnemo_wiki::WikiError;

use crate::mirror::{Mirror, NEXT};

/// The new text of each path, or `None` to remove it.
pub(crate) type Files = BTreeMap<String, Option<String>>;

const MOST_LINES: usize = 50;

/// Commits `files` on `parent` as [`NEXT`], and gives the commit's id.
pub(crate) fn write(
    mirror: &Mirror,
    parent: Option<&str>,
    user: &Author,
    message: &str,
    files: &Files,
) -> Result<String, WikiError> {
    let user = Author::new(&user.name, &user.email);
    let name = Some(user.to_string()).filter(|name| !name.is_empty());
    let seconds = mirror.host.clock().now_millis().max(0) / 1000;
    let mut stream = format!(
        "feature done\ncommit {NEXT}\ncommitter {} <{}> {seconds} +0000\ndata {}\n{message}\n",
        name.as_deref().unwrap_or("mnemo"),
        user.email,
        message.len(),
    );
    if let Some(parent) = parent {
        let _ = writeln!(stream, "from {parent}");
    }
    for (path, text) in files {
        let path = quoted(path);
        let _ = match text {
            Some(text) => {
                let length = text.len();
                writeln!(stream, "M 100644 inline {path}\ndata {length}\n{text}")
            }
            None => writeln!(stream, "D {path}"),
        };
    }
    stream.push_str("\ndone\n");
    import(mirror, stream.into_bytes())
}

/// A path as `git fast-import` reads it.
pub(crate) fn quoted(path: &str) -> String {
    let path = path.replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", path.replace('\n', "\\n"))
}

/// Makes the commits of a `git fast-import` stream as [`NEXT`], and gives the last one's id.
pub(crate) fn import(mirror: &Mirror, stream: Vec<u8>) -> Result<String, WikiError> {
    mirror.remove(NEXT)?;
    mirror.run(&["fast-import", "--quiet"], Some(stream))?;
    mirror
        .read_ref(NEXT)
        .ok_or_else(|| mirror.io()(std::io::Error::other("git made no commit")))
}

/// The message for these changes, each a live entry before, if there was one, and its new state.
pub(crate) fn message<'a>(changes: impl Iterator<Item = (Option<&'a Entry>, &'a Entry)>) -> String {
    let mut lines = Vec::new();
    let mut counts: Vec<(&str, usize)> = Vec::new();
    for (before, after) in changes {
        let verb = match before {
            _ if after.state == State::Event => "Record",
            None if after.is_live() => "Add",
            Some(before) if after.is_live() && !after.same_content(before) => "Update",
            Some(before)
                if after.is_live() && (&after.name, &after.key) != (&before.name, &before.key) =>
            {
                "Rename"
            }
            _ if after.is_live() => "Update",
            _ if after.state == State::Superseded => "Retire",
            _ => "Remove",
        };
        let key = after.key.as_ref().map(ToString::to_string);
        // An entry that left is named by its key alone: its title may be why it left.
        lines.push(match (after.is_live(), key) {
            (true, Some(key)) => format!("{verb} \"{}\" ({key})", one_line(&after.title, 50)),
            (_, Some(key)) => format!("{verb} {key}"),
            (_, None) => format!("{verb} an entry"),
        });
        match counts.iter_mut().find(|(known, _)| *known == verb) {
            Some((_, count)) => *count += 1,
            None => counts.push((verb, 1)),
        }
    }
    if let [only] = lines.as_slice() {
        return format!("{only}\n");
    }
    let mut message = String::new();
    for (verb, count) in counts {
        let _ = match (message.is_empty(), count) {
            (true, 1) => write!(message, "{verb} 1 entry"),
            (true, _) => write!(message, "{verb} {count} entries"),
            (false, _) => write!(message, ", {} {count}", verb.to_lowercase()),
        };
    }
    message.push_str("\n\n");
    for line in lines.iter().take(MOST_LINES) {
        let _ = writeln!(message, "- {line}");
    }
    if lines.len() > MOST_LINES {
        let _ = writeln!(message, "- and {} more", lines.len() - MOST_LINES);
    }
    message
}
