//! What others have done to the team's entries.

use axum::http::Method;
use maud::{Markup, html};
use mnemo_entry::Space;
use mnemo_index::NewsFilter;
use mnemo_orchestrator::{Command, Memory, NewsItem, NewsTopic};

use crate::pages::layout::Place;
use crate::pages::paging::Paging;
use crate::pages::parts::{counted, heading, moment, nothing, number};
use crate::pages::visit::Visit;
use crate::pages::{Problem, Response, diff};

const TOPICS: [(NewsTopic, &str); 3] = [
    (NewsTopic::Agreement, "Working agreements"),
    (NewsTopic::Proposal, "Your proposals"),
    (NewsTopic::Entry, "Other entries"),
];
/// Of each topic. The first page has more if more is new.
const PAGE_SIZE: usize = 10;
/// Of each topic. A diff reads its entry's history.
const MOST_DIFFS: usize = 30;
/// Of one group. Its receipt has them all.
const MOST_NAMED: usize = 100;

pub(crate) fn page(visit: &Visit<'_>) -> Result<Response, Problem> {
    visit.project.as_ref().ok_or_else(Problem::no_page)?;
    let (memory, paging) = (visit.memory()?, Paging::of(visit, PAGE_SIZE));
    memory.refresh()?;
    let read = visit.site.news_marks(&memory)?;
    let feed = memory.news_feed(&NewsFilter::default(), &read)?;
    let (groups, is_first_page) = (feed.groups(), paging.start() == 0);
    let of_topic = |topic| groups.iter().filter(move |group| group[0].topic == topic);
    let is_shown = |(place, group): &(usize, &Vec<&NewsItem>)| {
        (paging.start()..paging.end()).contains(place) || (is_first_page && group[0].is_new)
    };
    let new = groups.iter().filter(|group| group[0].is_new).count();
    let longest = TOPICS
        .map(|(topic, _)| of_topic(topic).count())
        .into_iter()
        .max();
    let content = html! {
        (heading(&html! { "News" }, "What others have done to the team's entries, the latest first."))
        @if groups.is_empty() { (nothing("No news", "nobody else has changed an entry")) }
        @else if new == 0 { p.count { "Nothing new since you last looked" } }
        @else { p.count { (number(new)) " new since you last looked" } }
        @for (topic, title) in TOPICS {
            @let shown = Vec::from_iter(of_topic(topic).enumerate().filter(is_shown));
            @if !shown.is_empty() {
                h2.topic { (title) }
                ul.card.rows.news {
                    @for (at, (_, group)) in shown.into_iter().enumerate() {
                        li { @match group[..] {
                            [item] => (one(visit, &memory, item, at < MOST_DIFFS)?),
                            _ => (several(visit, group)),
                        } }
                    }
                }
            }
        }
        (paging.links(visit, longest.unwrap_or_default()))
    };
    // The menu is made first, so that its count is that of this page.
    let page = visit.page(Place::News, "News", &content);
    if is_first_page && visit.request.method() == Method::GET {
        visit.site.mark_news_read(&feed.marks)?;
    }
    Ok(page)
}

fn one(
    visit: &Visit<'_>,
    memory: &Memory,
    item: &NewsItem,
    has_diff: bool,
) -> Result<Markup, Problem> {
    // An Undo would settle a conflict for one side, unseen.
    let row = memory.row(Space::Project, item.id).ok();
    let clashes = row.is_some_and(|row| row.conflicted);
    Ok(html! {
        .receipt {
            div { .row-title { (link(visit, item)) } (meta(item)) }
            @if clashes { a.button href=(visit.entry_url(item.id, "/resolve")) { "Resolve the conflict" } }
            @else if has_diff && visit.may_edit(Space::Project) && memory.stands(item)? {
                (visit.revision_form(item.id, item.revision, "/take-back", &html! {
                    button { @if item.drops_proposal() { "Propose again" } @else { "Undo" } }
                }))
            }
        }
        @if has_diff {
            @let [before, after] = memory.sides_of(item)?;
            @if clashes && after.conflict_of.is_some() && !before.is_live() { p.summary { "This is their version of an entry that was also edited elsewhere." } }
            @else { details.source open[item.is_new] { summary { "What changed" } (diff::entries(Some(&before), &after)) } }
        }
    })
}

/// The many entries of one command, such as an import.
fn several(visit: &Visit<'_>, items: &[&NewsItem]) -> Markup {
    let receipt = visit.url(format_args!("/receipts/{}", items[0].receipt.code));
    html! {
        .row-title { a href=(receipt) { (counted(items.len(), "entry", "entries")) " at once" } }
        (meta(items[0]))
        details.source {
            summary { "Which ones" }
            @for item in items.iter().rev().take(MOST_NAMED) { p { (link(visit, item)) } }
            @if items.len() > MOST_NAMED { p { a href=(receipt) { "and " (number(items.len() - MOST_NAMED)) " more" } } }
        }
    }
}

fn link(visit: &Visit<'_>, item: &NewsItem) -> Markup {
    visit.entry_link(item.id, item.key.as_ref(), &item.title)
}

fn meta(item: &NewsItem) -> Markup {
    html! {
        .meta {
            @if item.is_new { span.badge.new { "new" } }
            @if let Some(key) = &item.shared { span.badge.team { "shared · " (key) } }
            span { @if item.drops_proposal() { "ended by a change of " } @else { (item.what) " by " } (item.by) " · " (moment(item.at)) }
        }
    }
}

pub(crate) fn take_back(visit: &Visit<'_>, name: &str) -> Result<Response, Problem> {
    let named = visit.as_seen(name);
    let outcome = visit.run(Command::TakeBack(named))?;
    Ok(visit.report("Undone.", &outcome, &visit.url("/news")))
}
