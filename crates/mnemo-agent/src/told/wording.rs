//! The log's moments and verdicts in words.

use mnemo_index::{Certainty, Scorer};

use crate::chat::log::{Occasion, Verdict, Weighing};

const MOST_REASONS: usize = 3;

pub(super) fn occasion(occasion: Occasion, file: Option<&str>) -> String {
    match occasion {
        Occasion::Brief => "the brief".to_owned(),
        Occasion::Resume => "the changes to the brief, at a resume".to_owned(),
        Occasion::Prompt => "a prompt".to_owned(),
        Occasion::File => format!("the file {}", file.unwrap_or_default()),
        Occasion::Edit => format!("a change to {}", file.unwrap_or_default()),
        Occasion::Command => "a command that a rule matches".to_owned(),
        Occasion::Error => "a command's output".to_owned(),
        Occasion::Git => "a git command".to_owned(),
        Occasion::Reminder => "a reminder to file the user's correction".to_owned(),
        Occasion::HandoverLine => "the brief's line about a hand-over".to_owned(),
        Occasion::Handover => "the hand-over of an earlier chat".to_owned(),
        Occasion::Earlier => "earlier events, which the log no longer has".to_owned(),
    }
}

pub(super) fn times(count: u32) -> String {
    match count {
        1 => "once".to_owned(),
        _ => format!("{count} times"),
    }
}

pub(super) fn briefed(is_whole: bool) -> &'static str {
    if is_whole {
        "the brief had its whole text"
    } else {
        "the brief had a line for it"
    }
}

pub(super) fn why(weighing: &Weighing, scorer: &Scorer) -> String {
    let (chance, bar) = (100.0 * weighing.chance, 100.0 * scorer.bar);
    let reasons = reasons(weighing, scorer);
    match weighing.verdict {
        Verdict::Told if reasons.is_empty() => "told: several weak matches added up".to_owned(),
        Verdict::Told => format!("told: {reasons}"),
        Verdict::Corrected => "corrected: it had changed since the chat was told it".to_owned(),
        Verdict::Outdated => {
            "outdated: it states what the change took away, and the agent was asked to correct it"
                .to_owned()
        }
        Verdict::Stopped => "stopped: the command was turned down with its text".to_owned(),
        Verdict::Passed => "passed: the agent had seen the refusal, and went on".to_owned(),
        Verdict::BelowBar => {
            let though = if reasons.is_empty() { "" } else { ", though " };
            format!("below the bar: a chance of {chance:.1}% against {bar:.1}%{though}{reasons}")
        }
        Verdict::InBrief => "in the brief: the chat had those lines from its start".to_owned(),
        Verdict::ToldBefore => "told before: the chat had those lines already".to_owned(),
        Verdict::NoRoom => "no room: the limit for this moment or this chat was reached".to_owned(),
        Verdict::Muted => "muted on this machine".to_owned(),
    }
}

/// What spoke for the entry, the weightiest first.
fn reasons(weighing: &Weighing, scorer: &Scorer) -> String {
    let certain = weighing.certainty.map(|certainty| match certainty {
        Certainty::StatedPath => "one of its paths matches the file",
        Certainty::NamedKey => "the prompt names its key",
        Certainty::QuotedError => "it quotes the error",
        Certainty::OwnFile => "it is about this file and little else",
    });
    let scored = weighing.features.iter().flat_map(|it| scorer.reasons(it));
    Vec::from_iter(certain.into_iter().chain(scored).take(MOST_REASONS)).join("; ")
}
