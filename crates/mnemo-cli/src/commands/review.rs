//! `review`.

use mnemo_kit::{Command, CommandError, Proposed, Selector, Session, Shown};
use serde_json::json;

use crate::args::ReviewArgs;
use crate::failure::{Exit, Outcome};
use crate::lines;
use crate::terminal::{BAD, FAINT, KEY, Terminal};

pub(super) fn review(session: &Session, args: ReviewArgs, terminal: &mut Terminal) -> Outcome {
    let memory = session.memory();
    if let Some(level) = args.set {
        session.local().reviews().set_level(memory, level)?;
        terminal.result(&json!({"review": level}), |terminal| {
            terminal.line(&format!("review: {level}"))
        });
        return Ok(Exit::Done);
    }
    if args.all || !args.entries.is_empty() {
        return answer(session, args, terminal);
    }
    let project = memory.project().ok_or(CommandError::NoProject)?;
    let (rows, proposals) = (memory.unreviewed()?, memory.proposals()?);
    let mut shown = Vec::from_iter(proposals.iter().map(Proposed::shown));
    let mut outside = Vec::new();
    for row in &rows {
        let entry = memory.find(row.id)?.version.entry;
        shown.push(Shown::of(&entry));
        outside.push(entry.skipped_review().then(|| entry.as_lines()));
    }
    session.local().reviews().note_shown(project, &shown)?;
    let is_open = !rows.is_empty()
        || proposals
            .iter()
            .any(|it| !it.proposal.by.is(memory.part(it.shared.as_ref()).actor()));
    terminal.result(
        &json!({"entries": rows, "proposals": proposals}),
        |terminal| {
            for proposed in &proposals {
                proposal(proposed, &proposals, terminal);
            }
            let width = lines::key_width(rows.iter().map(|row| row.key.as_ref()));
            for (row, text) in rows.iter().zip(&outside) {
                lines::row(terminal, row, width);
                lines::diff(terminal, text.as_deref().unwrap_or_default());
            }
            let only_instructions = proposals.is_empty() && outside.iter().all(Option::is_none);
            let advice = advice(is_open, only_instructions, terminal.program);
            terminal.note(FAINT, "", &advice);
        },
    );
    Ok(Exit::Done)
}

/// What to do next. `is_open` says that something waits for this user's answer.
fn advice(is_open: bool, only_instructions: bool, program: &str) -> String {
    match (is_open, only_instructions) {
        (false, true) => report_line!("nothing waits for review"),
        (false, false) => report_line!(
            "these are your own; `{program} review ENTRY --reject ''` withdraws one, and an entry that you shared is personal again"
        ),
        (true, true) => {
            report_line!("`{program} review ENTRY...` accepts some of these, and --all every one")
        }
        (true, false) => report_line!(
            "`{program} review ENTRY...` approves some of these, and --reject REASON turns them down"
        ),
    }
}

fn answer(session: &Session, args: ReviewArgs, terminal: &mut Terminal) -> Outcome {
    let (memory, local) = (session.memory(), session.local());
    let mut named = Vec::from_iter(args.entries.iter().map(Selector::from));
    if args.all {
        named.extend(memory.unreviewed_instructions()?);
    }
    let shown = memory
        .project()
        .map(|project| local.reviews().shown(project));
    let shown = shown.transpose()?.unwrap_or_default();
    let named = named.into_iter().map(|it| it.as_shown(shown.clone()));
    let named = named.map(|it| it.proposed_by(args.by.clone())).collect();
    let command = match args.reject {
        Some(reason) => Command::Reject(named, reason),
        None => Command::Review(named),
    };
    let exit = super::write::run(session, command, terminal)?;
    if let Some(project) = memory.project() {
        // The next proposal for an entry that is settled is another matter.
        let proposals = memory.proposals()?.into_iter().map(|it| it.approved.id);
        let open = Vec::from_iter(proposals.chain(memory.unreviewed()?.iter().map(|row| row.id)));
        let left = Vec::from_iter(shown.into_iter().filter(|it| open.contains(&it.id())));
        local.reviews().note_shown(project, &left)?;
    }
    Ok(exit)
}

pub(super) fn proposal(proposed: &Proposed, all: &[Proposed], terminal: &mut Terminal) {
    let proposal = &proposed.proposal;
    let line = report_line!(
        " \"{}\" would be {}: proposed by {}, {}",
        proposed.entry().title,
        proposed.what(),
        proposal.by,
        proposal.at.minute()
    );
    terminal.marked(KEY, &proposed.label(), &line);
    if let Some(rejection) = &proposal.rejected {
        terminal.marked(
            BAD,
            &report_line!("  rejected by {}: {}", rejection.by, rejection.reason),
            "",
        );
    }
    if proposed.clashes && proposal.rejected.is_none() {
        let line =
            report_line!("  it clashes with a later change, so its author must edit it again");
        terminal.marked(BAD, &line, "");
    }
    let others = Vec::from_iter(
        proposed.answered_with(all, true)[1..]
            .iter()
            .map(|it| it.label()),
    );
    if !others.is_empty() {
        terminal.marked(
            FAINT,
            &report_line!("  one proposal with {}", others.join(", ")),
            "",
        );
    }
    lines::diff(terminal, &proposal.entry.diff_from(&proposed.approved));
}
