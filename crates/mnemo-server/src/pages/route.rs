//! From a path to its page.

use maud::{Markup, html};
use percent_encoding::percent_decode_str;

use super::layout::Place;
use super::problem::Problem;
use super::request::{Request, is_post};
use super::response::{Response, redirect, with_status};
use super::session::Session;
use super::sign_in::{locked_out, unsaved_draft};
use super::site::Site;
use super::views::{
    agreements, area, branch, brief, change, conflict, edit, entry, history, lists, live, news,
    receipts, review, tidy, told,
};
use super::visit::{PERSONAL, Visit};

/// Answers a request for `/` or for a path below `/ui`. Only a POST changes anything, and only one
/// that passes [`Session::check`].
pub(crate) fn respond(site: &dyn Site, session: &Session, request: &Request) -> Response {
    let projects = match site.projects() {
        Ok(projects) => projects,
        Err(problem) => return locked_out(problem),
    };
    let mut visit = Visit {
        site,
        session,
        request,
        viewer: site.viewer(),
        project: projects.first().cloned(),
        projects,
    };
    route(&mut visit).unwrap_or_else(|problem| {
        let problem = visit.shown(problem);
        let content =
            html! { h1 { (problem.title()) } (problem) (unsaved_draft(request)) (way_on(&visit)) };
        let page = visit.page(Place::Elsewhere, problem.title(), &content);
        with_status(page, problem.status())
    })
}

/// Leads from a refusal to the entry that it is about, or else to the list.
fn way_on(visit: &Visit<'_>) -> Markup {
    let entry = visit.request.uri().path().split_once("/entries/");
    let id = entry.and_then(|(_, rest)| rest.split('/').next()?.parse().ok());
    html! {
        .actions { @match id.filter(|_| is_post(visit.request)) {
            Some(id) => a.button href=(visit.entry_url(id, "")) { "Open the entry" },
            None => a.button href=(visit.url("")) { "Open the entries" },
        } }
    }
}

fn route(visit: &mut Visit<'_>) -> Result<Response, Problem> {
    let request = visit.request;
    if is_post(request) {
        visit.session.check(request)?;
    }
    let pieces = request
        .uri()
        .path()
        .split('/')
        .filter(|piece| !piece.is_empty());
    let pieces: Vec<_> = pieces
        .map(|piece| percent_decode_str(piece).decode_utf8_lossy())
        .collect();
    let path: Vec<&str> = pieces.iter().map(AsRef::as_ref).collect();
    match (path.as_slice(), is_post(request)) {
        ([] | ["ui"], false) => Ok(redirect(&visit.url(""))),
        (["ui", "agents", "live"], false) if visit.viewer.is_admin() => live::page(visit),
        (["ui", "wiki", wiki, rest @ ..], is_write) => {
            visit.project = if *wiki == PERSONAL {
                None
            } else {
                let mut projects = visit.projects.iter();
                let named =
                    projects.find(|project| project.key.as_str().eq_ignore_ascii_case(wiki));
                Some(named.ok_or_else(Problem::no_page)?.clone())
            };
            if is_write {
                visit.session.once(request, || write(visit, rest))
            } else {
                read(visit, rest)
            }
        }
        _ => Err(Problem::no_page()),
    }
}

fn read(visit: &Visit<'_>, path: &[&str]) -> Result<Response, Problem> {
    match path {
        [] => lists::entries(visit),
        ["search"] => lists::search(visit),
        ["personal"] => lists::personal(visit),
        ["conflicts"] => lists::conflicts(visit),
        ["agreements"] => agreements::page(visit),
        ["news"] => news::page(visit),
        ["review"] => review::page(visit),
        ["tidy"] => tidy::page(visit),
        ["told"] => told::page(visit),
        ["entries", name, "told"] => told::why(visit, name),
        ["new"] => edit::blank(visit),
        ["receipts", code, "undo"] => {
            receipts::confirm_undo(visit, code.parse().map_err(|_| Problem::no_page())?)
        }
        ["brief"] => brief::page(visit),
        ["receipts"] => receipts::page(visit, None),
        ["receipts", code] => {
            receipts::page(visit, Some(code.parse().map_err(|_| Problem::no_page())?))
        }
        ["entries", name] => entry::page(visit, name),
        ["entries", name, "history"] => history::page(visit, name),
        ["entries", name, "edit"] => edit::page(visit, name),
        ["entries", name, "delete"] => change::confirm_delete(visit, name),
        ["entries", name, "move"] => change::confirm_move(visit, name),
        ["entries", name, "resolve"] => conflict::page(visit, name),
        _ => Err(Problem::no_page()),
    }
}

fn write(visit: &Visit<'_>, path: &[&str]) -> Result<Response, Problem> {
    match path {
        ["receipts", code, "undo"] => {
            change::undo(visit, code.parse().map_err(|_| Problem::no_page())?)
        }
        ["entries", name, "edit"] => edit::save(visit, name),
        ["entries", name, "delete"] => change::delete(visit, name),
        ["entries", name, "move"] => change::relocate(visit, name),
        ["entries", name, "area"] => area::set(visit, name),
        ["entries", name, "review"] => review::answer(visit, name),
        ["entries", name, "take-back"] => news::take_back(visit, name),
        ["new"] => edit::create(visit),
        ["entries", name, "branch"] => branch::choose(visit, name),
        ["entries", name, "keep"] => tidy::keep(visit, name),
        ["entries", name, "supersede"] => tidy::supersede(visit, name),
        ["entries", name, "mute"] => told::mute(visit, name),
        ["entries", name, "restore"] => history::restore(visit, name),
        ["entries", name, "pin"] => change::pin(visit, name),
        ["entries", name, "resolve"] => conflict::resolve(visit, name),
        _ => Err(Problem::no_page()),
    }
}
