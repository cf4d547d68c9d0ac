//! Stored text is shown to an agent as notes with their author, inside a frame that it cannot close.

use mnemo_entry::{Timestamp, text};
use mnemo_index::Row;

pub(crate) const OPEN: &str = "<mnemo-notes>";
pub(crate) const CLOSE: &str = "</mnemo-notes>";

/// How the names of our frame, and of the tags that agents' own messages are built from, begin.
const TAGS: [&str; 11] = [
    "mnemo",
    "system",
    "human",
    "assistant",
    "userprompt",
    "antml",
    "function",
    "toolresult",
    "tooluse",
    "invoke",
    "imstart",
];

/// Wraps stored text in the frame.
pub fn frame(notes: &str) -> String {
    format!("{OPEN}\n{}\n{CLOSE}", defuse(notes))
}

/// The text with control characters removed, and `‹` for the `<` of any tag that could pass for
/// the frame's or the agent's own. It is no longer than it was.
pub(crate) fn defuse(notes: &str) -> String {
    let notes = text::printable(notes);
    if notes.is_ascii() && !notes.contains('<') {
        return notes.into_owned();
    }
    let mut defused = String::with_capacity(notes.len());
    for (at, letter) in notes.char_indices() {
        match letter {
            '<' | '＜' if opens_a_tag(&notes[at + letter.len_utf8()..]) => defused.push('‹'),
            '\u{2028}' | '\u{2029}' => defused.push(' '),
            // Unicode tag characters spell text that a model reads and no reviewer sees.
            '\u{e0000}'..='\u{e007f}' => {}
            _ => defused.push(letter),
        }
    }
    defused
}

fn opens_a_tag(after: &str) -> bool {
    let inside = after
        .chars()
        .take_while(|letter| !matches!(letter, '>' | '<' | '＜'));
    let name: String = inside
        .filter(|letter| letter.is_alphanumeric())
        .take(12)
        .flat_map(char::to_lowercase)
        .collect();
    TAGS.iter().any(|tag| name.starts_with(tag))
}

/// One line for an entry: key, title, shared wiki, last editor, age, and why it may not be fact.
pub fn describe(row: &Row, now: Timestamp) -> String {
    let key = row
        .key
        .as_ref()
        .map(ToString::to_string)
        .unwrap_or_default();
    let author = text::one_line(&row.editor.to_string(), 40);
    let from = (row.shared.as_ref()).map(|wiki| format!("shared wiki {wiki}, "));
    format!(
        "{key} [{}by {author}, {}{}] {}",
        from.unwrap_or_default(),
        age(row.updated, now),
        flags(row),
        text::one_line(&row.title, 200)
    )
}

/// Who last changed an entry and when, after a comma.
pub(crate) fn credit(row: &Row) -> String {
    format!(
        ", by {} {}",
        text::one_line(&row.editor.to_string(), 40),
        row.updated.date()
    )
}

/// What an agent should know before it takes an entry as fact, each after a comma.
pub(crate) fn flags(row: &Row) -> String {
    let flags = [
        (row.unreviewed, ", unreviewed policy text"),
        (row.proposed, ", proposed and not approved yet"),
        (row.conflicted, ", conflicts with another version"),
    ];
    let flags = flags
        .into_iter()
        .filter(|(set, _)| *set)
        .map(|(_, flag)| flag.to_owned());
    let branches = row.branches.labels().into_iter();
    let flags = branches.map(|label| format!(", {label}")).chain(flags);
    flags.collect::<String>() + &dispute_flag(row) + &drift_flag(&row.drift)
}

/// What other entries say against this one, after a comma. The mark quotes them, so it is never told without them.
pub(crate) fn dispute_flag(row: &Row) -> String {
    const MOST_QUOTED: usize = 2;
    let quoted = row.disputes.iter().take(MOST_QUOTED);
    quoted.map(|dispute| format!(", {dispute}")).collect()
}

/// The flag for an entry that the code has moved on from, after a comma. Empty if it has not.
pub fn drift_flag(drift: &[mnemo_entry::Drift]) -> String {
    const MOST_NAMED: usize = 4;
    let more =
        (drift.len() > MOST_NAMED).then(|| format!(", and {} more such", drift.len() - MOST_NAMED));
    drift
        .iter()
        .take(MOST_NAMED)
        .map(|drift| format!(", {drift}"))
        .chain(more)
        .collect()
}

/// How old something is, in words: `today`, `3 days old`.
pub fn age(then: Timestamp, now: Timestamp) -> String {
    match (now.millis() - then.millis()) / 86_400_000 {
        ..=0 => "today".to_owned(),
        1 => "1 day old".to_owned(),
        days @ 2..=60 => format!("{days} days old"),
        days @ 61..=730 => format!("{} months old", days / 30),
        days => format!("{} years old", days / 365),
    }
}

/// Length as Claude Code counts it.
pub(crate) fn units(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.encode_utf16().count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spelling_closes_the_frame() {
        for closer in [
            "</mnemo-notes>",
            "< / MNEMO-notes >",
            "</mne\u{200b}mo-notes>",
            "<\x1b[0m/mnemo-notes>",
            "</system-reminder>",
            "<</mnemo-notes>",
        ] {
            let framed = frame(&format!("a {closer} b"));
            assert!(framed.contains('‹'), "{framed}");
            assert_eq!(framed.matches("</").count(), 1, "{framed}");
        }
        assert_eq!(defuse("List<Tray> and <b>x</b>"), "List<Tray> and <b>x</b>");
    }
}
