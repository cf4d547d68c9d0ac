//! Search, and the lists of entries.

use std::collections::HashSet;

use maud::{Markup, html};
use mnemo_entry::{EntryType, Space};
use mnemo_index::{Areas, Filter, Hit, Row};
use mnemo_orchestrator::{AreaScope, Layer, Memory, Search};

use crate::pages::layout::Place;
use crate::pages::paging::Paging;
use crate::pages::parts::{
    Icon, badges, counted, heading, moment, nothing, number, sentence, with_query,
};
use crate::pages::visit::Visit;
use crate::pages::{Problem, Response, markdown};

const PAGE_SIZE: usize = 50;

pub(crate) fn entries(visit: &Visit<'_>) -> Result<Response, Problem> {
    let Some(project) = &visit.project else {
        if visit.viewer.personal.is_some() {
            return personal(visit);
        }
        let content = html! { h1 { "No project" } (nothing("There is nothing for you to read here", "ask an admin for access to a project")) };
        return Ok(visit.page(Place::Elsewhere, "No project", &content));
    };
    let memory = visit.memory()?;
    let empty = nothing(
        "No entries here",
        "agents file what they learn as they work; `mnemo-cli add` files an entry by hand",
    );
    let list = listing(visit, &memory, narrowed(visit, &memory), &empty)?;
    let mut conflicts = memory.filter();
    conflicts.conflicts_only = true;
    let content = html! {
        (heading(&html! { "Entries" }, &format!("What agents remember in {}.", project.key)))
        @if project.may_edit { .actions { a.button.primary href=(visit.url("/new")) { "New entry" } } }
        @if memory.count(&conflicts)? > 0 {
            .message.warn { p { "Some edits could not be merged. " a href=(visit.url("/conflicts")) { "Resolve the conflicts" } } }
        }
        @if visit.viewer.is_local() {
            @for notice in memory.notices() { .message.warn { p { (notice.place) } p { (sentence(&notice.message)) } } }
        }
        (super::proposals::unlisted(visit, &memory)?)
        .filters { (layers(visit, &memory)) (types(visit)) }
        (list)
    };
    Ok(visit.page(Place::Entries, project.key.as_str(), &content))
}

pub(crate) fn personal(visit: &Visit<'_>) -> Result<Response, Problem> {
    let owner = visit
        .viewer
        .personal
        .as_ref()
        .ok_or_else(Problem::no_page)?;
    let title = format!("Personal memory: {owner}");
    let memory = visit.memory()?;
    let mut filter = narrowed(visit, &memory);
    (filter.space, filter.areas) = (Some(Space::Personal), Areas::All);
    let lead = if visit.viewer.is_local() {
        "Only your own agents read this. It stays on this machine unless you sync it with `connect --personal-wiki`."
    } else {
        "Teammates cannot see this. A super-admin, a backup, an export and a token that an admin issues for your account still reach it."
    };
    let empty = nothing(
        "Nothing personal here",
        "what agents learn about you, and entries without a type, land here",
    );
    let content = html! {
        (heading(&html! { (Icon::Lock) (title) }, lead))
        .actions { a.button.primary href=(visit.url("/new?scope=desk")) { "New personal entry" } }
        .filters { (types(visit)) }
        (listing(visit, &memory, filter, &empty)?)
    };
    Ok(visit.page(Place::Personal, &title, &content))
}

pub(crate) fn conflicts(visit: &Visit<'_>) -> Result<Response, Problem> {
    let memory = visit.memory()?;
    let mut filter = memory.filter();
    filter.conflicts_only = true;
    let content = html! {
        (heading(&html! { "Conflicts" }, "When two edits cannot be merged, both stay until someone chooses between the lines that clash."))
        (listing(visit, &memory, filter, &nothing("No conflicts", "every entry has one version"))?)
    };
    Ok(visit.page(Place::Conflicts, "Conflicts", &content))
}

pub(crate) fn search(visit: &Visit<'_>) -> Result<Response, Problem> {
    let query = visit.field("q").unwrap_or_default();
    let memory = visit.memory()?;
    let paging = Paging::of(visit, PAGE_SIZE);
    let mut search = Search::new(query);
    search.areas = AreaScope::All;
    search.filter = narrowed(visit, &memory);
    search.filter.offset = paging.start();
    search.filter.limit = Some(paging.size);
    let results = memory.ask(&search)?;
    // Of a conflict's versions, the one that matches best stands for all.
    let mut met = HashSet::new();
    let mut hits = Vec::from_iter(results.hits.iter().map(|one| &one.hit));
    hits.retain(|hit| met.insert(hit.row.conflict_of.unwrap_or(hit.row.id)));
    let mut rows = Vec::from_iter(hits.iter().map(|hit| hit.row.clone()));
    visit.site.flag(&memory, &mut rows, false);
    let content = html! {
        (heading(&html! { "Search" }, "The best matches first, ranked as they are for an agent."))
        (super::proposals::unlisted(visit, &memory)?)
        .filters { (layers(visit, &memory)) (types(visit)) }
        @if let Some(notice) = &results.notice { .message.warn { p { (sentence(notice)) } } }
        @if hits.is_empty() {
            (nothing("Nothing found", "try other words, or an entry's key"))
        } @else {
            ul.card.rows { @for (hit, found) in hits.iter().zip(&rows) { (row(visit, found, Some(hit))) } }
        }
        (paging.links(visit, paging.start() + results.hits.len() + usize::from(results.more)))
    };
    Ok(visit.page(Place::Elsewhere, "Search", &content))
}

/// The filter that the query asks for.
fn narrowed(visit: &Visit<'_>, memory: &Memory) -> Filter {
    let mut filter = memory.listing_filter();
    let layer = visit.field("layer").and_then(|layer| Layer::parse(&layer));
    if let Some(layer) = layer {
        layer.narrow(&mut filter);
    }
    filter.entry_type = visit
        .field("type")
        .and_then(|entry_type| EntryType::parse(&entry_type));
    filter
}

fn listing(
    visit: &Visit<'_>,
    memory: &Memory,
    mut filter: Filter,
    empty: &Markup,
) -> Result<Markup, Problem> {
    memory.refresh()?;
    filter.one_version = true;
    let total = memory.count(&filter)?;
    let paging = Paging::of(visit, PAGE_SIZE);
    (filter.offset, filter.limit) = (paging.start(), Some(paging.size));
    let mut rows = memory.list_without_refresh(&filter)?;
    visit.site.flag(memory, &mut rows, false);
    Ok(html! {
        @if rows.is_empty() { (empty) } @else {
            p.count {
                @if total > rows.len() { (number(paging.start() + 1)) "–" (number(paging.start() + rows.len())) " of " }
                (counted(total, "entry", "entries")) ", newest first"
            }
            ul.card.rows { @for found in &rows { (row(visit, found, None)) } }
        }
        (paging.links(visit, total))
    })
}

fn row(visit: &Visit<'_>, row: &Row, hit: Option<&Hit>) -> Markup {
    let query = hit.and(visit.field("q"));
    let line = hit.map_or_else(|| row.summary.clone(), Hit::line);
    let start = hit.and_then(|hit| hit.start);
    let found = [
        ("found", query.clone()),
        ("at", start.map(|it| it.to_string())),
    ];
    let is_conflict_list = visit.request.uri().path().ends_with("/conflicts");
    let page = if is_conflict_list { "/resolve" } else { "" };
    let url = with_query(&visit.entry_url(row.id, page), found);
    html! {
        li {
            .row-title {
                a href={ (url) @if start.is_some() { "#passage" } } { (row.title) }
                @if let Some(key) = &row.key { " " span.key { (key) } }
            }
            p.summary { (markdown::line(&line, &query.unwrap_or_default())) }
            .meta {
                (badges(row.space, row.shared.as_ref(), row.area.as_ref(), row.entry_type))
                @if row.pinned { span.badge { (Icon::Pin) "pinned" } }
                @if row.unreviewed { span.badge.warn { "unreviewed" } }
                @if row.conflicted { a.badge.warn href=(visit.entry_url(row.id, "/resolve")) { (Icon::Conflict) "conflict" } }
                @if let Some(drift) = row.drift.first() { span.badge.warn { "stale" } span { (drift) } }
                @if let Some(project) = row.project.as_ref().filter(|_| visit.project.is_none()) { span.badge { "in " (project) } }
                @if row.proposed { span.badge.warn { "proposed" } }
                (super::branch::badges(&row.branches))
                span { (row.editor) " · " (moment(row.updated)) }
            }
        }
    }
}

fn layers(visit: &Visit<'_>, memory: &Memory) -> Markup {
    let offered = Layer::ALL.iter().filter(|layer| match layer {
        Layer::Desk => visit.viewer.personal.is_some(),
        Layer::Shared => !memory.shared().is_empty(),
        _ => true,
    });
    choices(visit, "Where", "layer", offered.map(|layer| layer.as_str()))
}

fn types(visit: &Visit<'_>) -> Markup {
    choices(
        visit,
        "Type",
        "type",
        EntryType::ALL.iter().map(|entry_type| entry_type.as_str()),
    )
}

/// Links that set one field of the query and keep the others.
fn choices<'a>(
    visit: &Visit<'_>,
    label: &str,
    field: &str,
    values: impl Iterator<Item = &'a str>,
) -> Markup {
    let chosen = visit.field(field);
    let url = |value: Option<&str>| {
        let fields = ["q", "layer", "type"].map(|name| {
            (
                name,
                if name == field {
                    value.map(str::to_owned)
                } else {
                    visit.field(name)
                },
            )
        });
        with_query(visit.request.uri().path(), fields)
    };
    html! {
        nav.choices aria-label=(label) {
            span { (label) }
            @for value in [None].into_iter().chain(values.map(Some)) {
                a href=(url(value)) aria-current=[(chosen.as_deref() == value).then_some("true")] {
                    @match value { None => "all", Some("desk") => "personal", Some(value) => (value) }
                }
            }
        }
    }
}
