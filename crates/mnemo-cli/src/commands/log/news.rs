//! What others have changed: `log --new`, and `news`, which adds what the user has read.

use mnemo_index::NewsFilter;
use mnemo_kit::{CommandError, Memory, NewsFeed, NewsItem, Proposed, Session};
use mnemo_orchestrator::NewsTopic;
use serde_json::json;

use super::Line;
use crate::args::LogArgs;
use crate::commands::review::proposal;
use crate::failure::{Exit, Failure, Outcome};
use crate::lines;
use crate::terminal::{FAINT, Terminal};

/// So many lines of a change are shown on a terminal.
const MOST_LINES: usize = 12;

/// `log --new`. The news counts as read only when no filter has hidden any of it.
pub(super) fn unread(session: &Session, args: &LogArgs, terminal: &mut Terminal) -> Outcome {
    let (memory, news, wanted) = (session.memory(), session.local().news(), &args.filter);
    let mut filter = NewsFilter::default();
    (filter.only_new, filter.author) = (true, wanted.author.clone());
    if let Some(entry) = &args.entry {
        filter.entry = memory.history(entry)?.1.first().map(|it| it.entry.id);
    }
    let mut feed = feed(session, &filter, terminal)?;
    let all = feed.items.len();
    feed.items
        .retain(|it| wanted.since.is_none_or(|since| it.at >= since));
    feed.items.sort_by_key(|it| it.topic);
    feed.items.truncate(wanted.limit.unwrap_or(all));
    let is_whole = feed.items.len() == all && filter.entry.is_none() && filter.author.is_none();
    let rejected = match is_whole {
        true => news.take_unread(memory)?.rejected,
        false => Vec::new(),
    };
    print(memory, &feed, &rejected, terminal)?;
    if !is_whole {
        let line = report_line!(
            "{} shown; news counts as read once `{} log --new` has shown all of it",
            lines::count(feed.items.len(), "change", "changes"),
            terminal.program
        );
        terminal.note(FAINT, "", &line);
    } else if feed.items.is_empty() && rejected.is_empty() {
        terminal.note(
            FAINT,
            "",
            &report_line!("nothing is new since you last looked"),
        );
    }
    if is_whole {
        news.mark_read(&feed.marks)?;
    }
    Ok(Exit::Done)
}

/// All that is new, and what was read already up to `limit` items in all.
pub(in crate::commands) fn news(
    session: &Session,
    limit: usize,
    terminal: &mut Terminal,
) -> Outcome {
    let (memory, news) = (session.memory(), session.local().news());
    let mut feed = feed(session, &NewsFilter::default(), terminal)?;
    let unread = feed.items.iter().filter(|it| it.is_new).count();
    feed.items.sort_by_key(|it| (!it.is_new, it.topic));
    feed.items.truncate(limit.max(unread));
    let mut rejected = memory.proposals()?;
    rejected.retain(|it| it.proposal.rejected.is_some());
    print(memory, &feed, &rejected, terminal)?;
    if feed.items.is_empty() {
        terminal.note(FAINT, "", &report_line!("nobody else has changed an entry"));
    }
    news.take_unread(memory)?;
    news.mark_read(&feed.marks)?;
    Ok(Exit::Done)
}

fn feed(
    session: &Session,
    filter: &NewsFilter,
    terminal: &mut Terminal,
) -> Result<NewsFeed, Failure> {
    let memory = session.memory();
    memory.project().ok_or(CommandError::NoProject)?;
    let fetched = session.local().background().sync_now(memory.project())?;
    for error in fetched.iter().flat_map(|space| &space.error) {
        terminal.warn(&format!("there may be more news: {error}"));
    }
    memory.refresh()?;
    Ok(session.local().news().feed(memory, filter)?)
}

fn print(
    memory: &Memory,
    feed: &NewsFeed,
    rejected: &[Proposed],
    terminal: &mut Terminal,
) -> Result<(), Failure> {
    let diff = |item| {
        memory
            .sides_of(item)
            .map(|[before, after]| after.diff_from(&before))
    };
    if terminal.is_json() {
        let mut news = Vec::new();
        for item in &feed.items {
            let mut fields = json!(item);
            (fields["diff"], fields["stands"]) = (json!(diff(item)?), json!(memory.stands(item)?));
            news.push(fields);
        }
        terminal.result(&json!({"news": news, "rejected": rejected}), |_| {});
        return Ok(());
    }
    rejected
        .iter()
        .for_each(|it| proposal(it, rejected, terminal));
    for group in feed.groups() {
        let mut line = line(group[0]);
        let [item] = group[..] else {
            line.receipt.item = None;
            line.what = format!("{} {} entries", group[0].what, group.len());
            line.print(terminal);
            continue;
        };
        let name = item
            .key
            .as_ref()
            .map_or_else(|| item.id.to_string(), ToString::to_string);
        if memory.stands(item)? {
            line.remark = report_line!(
                " - undo: `{program} news --undo {name}`",
                program = terminal.program
            );
        }
        line.print(terminal);
        let diff = diff(item)?;
        // What every chat is told to follow is worth reading whole.
        let may_cut = terminal.is_for_person() && item.topic != NewsTopic::Agreement;
        let cut = diff.match_indices('\n').nth(MOST_LINES - 1);
        let (shown, rest) =
            diff.split_at(cut.filter(|_| may_cut).map_or(diff.len(), |(at, _)| at + 1));
        lines::diff(terminal, shown);
        if !rest.is_empty() {
            let more = report_line!(
                "    and {}; `{} log {name} --diff` has all",
                lines::count(rest.lines().count(), "more line", "more lines"),
                terminal.program
            );
            terminal.marked(FAINT, &more, "");
        }
    }
    Ok(())
}

fn line(item: &NewsItem) -> Line {
    let own = match item.drops_proposal() || item.approves_proposal() {
        true => " your proposal for",
        false => "",
    };
    Line {
        receipt: item.receipt,
        at: item.at,
        what: format!(
            "{}{own} {} \"{}\"",
            item.what,
            lines::key(item.key.as_ref()),
            item.title
        ),
        by: item.by.to_string(),
        remark: String::new(),
    }
}
