//! `knowledge review` and `knowledge news`.

use mnemo_kit::{Command, CommandError, Proposed, Selector, Session};
use serde_json::json;

use crate::args::ReviewArgs;
use crate::failure::{Exit, Outcome};
use crate::lines;
use crate::terminal::{BAD, FAINT, GOOD, KEY, Terminal};

pub(super) fn review(session: &Session, args: ReviewArgs, terminal: &mut Terminal) -> Outcome {
    let memory = session.memory();
    if !args.entries.is_empty() {
        let named = args
            .entries
            .iter()
            .map(|entry| Selector::from(entry).proposed_by(args.by.clone()))
            .collect();
        let command = match args.reject {
            Some(reason) => Command::Reject(named, reason),
            None => Command::Review(named),
        };
        return super::write::run(session, command, terminal);
    }
    memory.project().ok_or(CommandError::NoProject)?;
    let (rows, proposals) = (memory.unreviewed()?, memory.proposals()?);
    let others = proposals
        .iter()
        .filter(|it| !it.proposal.by.is(memory.actor()));
    if args.all {
        let others = others.map(|it| {
            Selector::from(it.approved.id).proposed_by(Some(it.proposal.by.clone().into()))
        });
        return super::write::run(
            session,
            Command::Review(others.chain(rows.iter().map(|row| row.id.into())).collect()),
            terminal,
        );
    }
    let is_open = others.count() + rows.len() > 0;
    terminal.result(
        &json!({"entries": rows, "proposals": proposals}),
        |terminal| {
            proposals
                .iter()
                .for_each(|proposed| proposal(proposed, terminal));
            let width = lines::key_width(rows.iter().map(|row| row.key.as_ref()));
            rows.iter().for_each(|row| lines::row(terminal, row, width));
            let advice = match (is_open, proposals.is_empty()) {
                (false, true) => report_line!("nothing waits for review"),
                (false, false) => report_line!(
                    "these are your own; `{program} knowledge review ENTRY --reject ''` withdraws one, and a note that you shared is personal again",
                    program = terminal.program
                ),
                (true, true) => report_line!(
                    "`{program} knowledge review ENTRY...` accepts some of these, and --all every one",
                    program = terminal.program
                ),
                (true, false) => report_line!(
                    "`{program} knowledge review ENTRY...` approves some of these, and --reject REASON turns them down",
                    program = terminal.program
                ),
            };
            terminal.note(FAINT, "", &advice);
        },
    );
    Ok(Exit::Done)
}

fn proposal(proposed: &Proposed, terminal: &mut Terminal) {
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
    diff(&proposal.entry.diff_from(&proposed.approved), terminal);
}

pub(super) fn news(session: &Session, limit: usize, terminal: &mut Terminal) -> Outcome {
    let memory = session.memory();
    memory.project().ok_or(CommandError::NoProject)?;
    memory.refresh()?;
    let unheard = session.local().unheard(memory)?;
    let mut news = Vec::new();
    for happening in memory.news(limit.max(unheard.news.len()))? {
        let [before, after] = memory.sides_of(&happening)?;
        news.push((
            after.diff_from(&before),
            memory.stands(&happening)?,
            happening,
        ));
    }
    let told = news.iter().map(|(diff, stands, happening)| {
        let mut fields = json!(happening);
        fields["diff"] = json!(diff);
        fields["stands"] = json!(stands);
        fields
    });
    let mut rejected = memory.proposals()?;
    rejected.retain(|it| it.proposal.rejected.is_some());
    terminal.result(
        &json!({"news": Vec::from_iter(told), "rejected": rejected}),
        |terminal| {
            rejected
                .iter()
                .for_each(|proposed| proposal(proposed, terminal));
            for (lines, stands, it) in &news {
                let mut line = report_line!(
                    " \"{}\" was {} by {}, {}",
                    it.title,
                    it.what,
                    it.by,
                    it.at.minute()
                );
                if *stands {
                    let name = it
                        .key
                        .as_ref()
                        .map_or_else(|| it.id.to_string(), ToString::to_string);
                    line += &report_line!(
                        " - undo: `{program} knowledge news --undo {name}`",
                        program = terminal.program
                    );
                }
                terminal.marked(KEY, &lines::key(it.key.as_ref()), &line);
                diff(lines, terminal);
            }
            if news.is_empty() {
                terminal.note(
                    FAINT,
                    "",
                    &report_line!("nobody else has changed a working agreement"),
                );
            }
        },
    );
    Ok(Exit::Done)
}

fn diff(lines: &str, terminal: &mut Terminal) {
    for line in lines.lines() {
        let style = match line.as_bytes().first() {
            Some(b'+') => GOOD,
            Some(b'-') => BAD,
            _ => FAINT,
        };
        terminal.marked(style, &format!("    {line}"), "");
    }
}
