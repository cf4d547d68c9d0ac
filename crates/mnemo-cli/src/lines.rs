//! The lines that stand for a receipt, an imported file and an entry in a list.

use anstyle::Style;
use mnemo_entry::{Area, Key, ProjectKey, Space, State, text};
use mnemo_index::Row;
use mnemo_orchestrator::import::{ImportReport, Imported, Status};
use mnemo_orchestrator::{HeldBack, Outcome, OutcomeKind, Written};
use mnemo_wiki::Action;

use crate::terminal::{BAD, DOUBTFUL, FAINT, GOOD, KEY, Terminal};

pub(crate) fn key(key: Option<&Key>) -> String {
    key.map_or_else(|| "-".to_owned(), Key::to_string)
}

pub(crate) fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

/// What a write did, in a word or two.
pub(crate) fn verb(action: Action, state: State) -> &'static str {
    match (action, state) {
        (Action::Undo, State::Live) => "restored",
        (Action::Undo, _) => "took back",
        (Action::Review, _) => "accepted",
        (Action::Reject, _) => "rejected the proposal for",
        (Action::Withdraw, _) => "withdrew the proposal for",
        (Action::Branch, _) => "settled the branch of",
        (_, State::Moved) => "moved out",
        (_, State::Superseded) => "superseded",
        (_, State::Deleted) => "deleted",
        (Action::Import, _) => "imported",
        (Action::Add | Action::PageCreate | Action::AppendSection, _) => "added",
        (Action::Move, _) => "moved",
        (Action::Pin, _) => "set the pin of",
        (Action::Keep, _) => "kept",
        _ => "changed",
    }
}

pub(crate) fn receipt(terminal: &mut Terminal, written: &Written) {
    let (code, verb, key) = (
        written.receipt,
        if written.stays {
            "changed who relies on"
        } else {
            verb(written.action, written.state)
        },
        key(written.key.as_ref()),
    );
    let line = report_line!(
        " {code}: {verb} {} {key} \"{}\" - undo: `{program} knowledge undo {code}`",
        written.form,
        written.title,
        program = terminal.program
    );
    terminal.note(FAINT, "receipt", &line);
}

/// Where an entry is, as it follows "in".
pub(crate) fn place(space: Space, shared: Option<&ProjectKey>, area: Option<&Area>) -> String {
    match (space, shared, area) {
        (Space::Personal, ..) => "your personal space".to_owned(),
        (_, Some(key), _) => format!("the shared wiki {key}"),
        (_, None, Some(area)) => format!("the project's wiki, area {area}"),
        (_, None, None) => "the project's wiki".to_owned(),
    }
}

/// The result of a write: where the entry is now.
pub(crate) fn written(terminal: &mut Terminal, written: &Written) {
    let (key, title) = (key(written.key.as_ref()), &written.title);
    let place = place(
        written.space,
        written.shared.as_ref(),
        written.area.as_ref(),
    );
    let path = written
        .path
        .as_ref()
        .filter(|_| !terminal.is_for_person())
        .map(|path| format!(": {path}"))
        .unwrap_or_default();
    let line = if written.rejected {
        report_line!(" \"{title}\" stays as the team had it")
    } else if written.stays && written.action != Action::Undo {
        report_line!(" \"{title}\" was already in {place}{path}")
    } else if written.stays {
        report_line!(" \"{title}\" stays in {place}, since someone else brought it there too{path}")
    } else if written.state.is_live() {
        report_line!(" \"{title}\" is in {place}{path}")
    } else {
        report_line!(" \"{title}\" has left {place}{path}")
    };
    terminal.marked(KEY, &key, &line);
}

pub(crate) fn held_back(terminal: &mut Terminal, held: &HeldBack) {
    terminal.note(
        BAD,
        "held back",
        &report_line!(" {}: {}", key(held.key.as_ref()), held.reason),
    );
}

pub(crate) fn already_stored(terminal: &mut Terminal) {
    terminal.line(&report_line!(
        "nothing was stored: an entry has this title and text already"
    ));
}

/// Where each entry of a command is now, or why nothing changed.
pub(crate) fn outcome(terminal: &mut Terminal, outcome: &Outcome) {
    if let OutcomeKind::AlreadyStored(_) = outcome.kind {
        already_stored(terminal);
    }
    for entry in outcome.entries() {
        written(terminal, entry);
    }
    let has_items =
        |code| outcome.written.len() > 1 && outcome.written.iter().any(|done| done.receipt != code);
    match (&outcome.kind, outcome.receipt) {
        (OutcomeKind::Unchanged(_), _) => terminal.line(&report_line!(
            "nothing changed: the entry says that already"
        )),
        (OutcomeKind::Several, Some(code)) if has_items(code) => terminal.line(&report_line!(
            "`{program} undo {code}` takes all of this back",
            program = terminal.program
        )),
        (OutcomeKind::Several, None) if outcome.held_back.is_empty() => {
            terminal.line(&report_line!("nothing changed: it was so already"))
        }
        _ => {}
    }
}

/// An imported file's name, after that of its subagent.
pub(crate) fn file(entry: &Imported) -> String {
    let agent = entry.agent.as_ref().map(|agent| format!("{agent}/"));
    agent.unwrap_or_default() + &entry.file
}

pub(crate) fn imported(terminal: &mut Terminal, entry: &Imported) {
    let style: Style = match entry.status {
        Status::Imported | Status::Planned => GOOD,
        Status::Refused | Status::Failed => BAD,
        Status::Skipped | Status::Retired => DOUBTFUL,
        _ => FAINT,
    };
    let file = file(entry);
    let mut line = match (
        entry.form,
        &entry.key,
        entry.space,
        entry.title.as_deref().unwrap_or_default(),
    ) {
        (Some(form), Some(key), _, title) => report_line!(" {file} -> {form} {key} \"{title}\""),
        (Some(form), None, Some(Space::Project), title) => {
            report_line!(" {file} -> {form} (team) \"{title}\"")
        }
        (Some(form), None, _, title) => report_line!(" {file} -> {form} (personal) \"{title}\""),
        (None, ..) => report_line!(" {file} -> -"),
    };
    if let (Status::Planned, Some(kind), Some(why)) = (entry.status, entry.kind, &entry.kind_reason)
    {
        line += &format!(" [{kind}: {why}]");
    }
    if let Some(importer) = &entry.imported_by {
        line += &report_line!(" - imported by {importer}");
    }
    if entry.outside {
        line += &report_line!(" - outside the project");
    }
    if let Some(reason) = &entry.reason {
        line += &format!(" - {reason}");
    }
    if !entry.flags.is_empty() {
        line += &report_line!(
            " - flagged for {}",
            Vec::from_iter(entry.flags.iter().map(ToString::to_string)).join(", ")
        );
    }
    if !entry.supersedes.is_empty() {
        line += &report_line!(
            " - supersedes {}",
            entry
                .supersedes
                .iter()
                .map(Key::to_string)
                .collect::<Vec<_>>()
                .join(", ")
        );
    }
    terminal.marked(style, &format!("{:16}", entry.status), &line);
}

/// Who can read what an import brought, how to change that, and how to take it all back.
pub(crate) fn readers(terminal: &mut Terminal, import: &ImportReport) {
    let (team, personal) = (
        count(import.counts.team, "entry", "entries"),
        import.counts.personal,
    );
    if import.counts.team + personal > 0 {
        terminal.line(&if import.dry_run {
            report_line!("of these, the team could read {team}, and {personal} would stay personal; --personal GLOB, --share GLOB and --exclude GLOB change that")
        } else {
            report_line!(
                "of these, the team can read {team}, and {personal} stayed personal; `{program} move KEY... --to project` or `--to personal` changes that",
                program = terminal.program
            )
        });
    }
    if let Some(code) = import.receipt {
        terminal.line(&report_line!(
            "`{program} knowledge undo {code}` takes the whole import back",
            program = terminal.program
        ));
    }
}

pub(crate) fn row(terminal: &mut Terminal, row: &Row, key_width: usize) {
    let entry_type = row.entry_type.map_or("-", |entry_type| entry_type.as_str());
    let area = row.area.as_ref().map(|area| format!("area {area}"));
    let marks = [
        row.shared.as_ref().map(|key| format!("shared {key}")),
        row.pinned.then(|| "pinned".to_owned()),
        row.unreviewed.then(|| "unreviewed".to_owned()),
        row.proposed.then(|| "proposed".to_owned()),
        row.conflicted.then(|| "conflict".to_owned()),
        row.agent.as_ref().map(|agent| format!("agent {agent}")),
        area,
    ];
    let marks: String = marks
        .into_iter()
        .flatten()
        .chain(row.branches.labels())
        .map(|mark| format!(" [{mark}]"))
        .collect();
    let line = format!(
        "  {}  {entry_type:9}  {}{marks}  ({})",
        row.updated.date(),
        text::one_line(&row.title, 120),
        row.editor
    );
    terminal.marked(KEY, &format!("{:key_width$}", key(row.key.as_ref())), &line);
}

pub(crate) fn key_width<'a>(keys: impl Iterator<Item = Option<&'a Key>>) -> usize {
    keys.map(|found| key(found).len()).max().unwrap_or_default()
}

pub(crate) fn diff(terminal: &mut Terminal, lines: &str) {
    for line in lines.lines() {
        let style = match line.as_bytes().first() {
            Some(b'+') => GOOD,
            Some(b'-') => BAD,
            _ => FAINT,
        };
        terminal.marked(style, &format!("    {line}"), "");
    }
}
