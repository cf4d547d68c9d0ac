//! What a browser gets before it is known who is asking.

use axum::body::Body;
use axum::response::IntoResponse;
use maud::{Markup, html};

use super::layout::{brand, document};
use super::problem::Problem;
use super::request::{self, Request};
use super::response::{self, Response, with_status};

/// The most that is read from someone who is not signed in.
const MOST_DRAFT_BYTES: usize = 256 << 10;

/// A form that posts a token to `/login`, with why the last try failed and the page to go on to.
pub(crate) fn sign_in_page(problem: Option<&Problem>, next: Option<&str>) -> Response {
    let form = html! {
        @if let Some(problem) = problem { (problem) }
        form.fields method="post" action="/login" {
            @if let Some(next) = next { input type="hidden" name="next" value=(next); }
            label for="token" { "API token" }
            input #token type="password" name="token" required autofocus autocomplete="current-password" aria-describedby="token-help";
            p.help #token-help { "The one you use with " code { "mnemo-cli login" } ". An admin of this server can issue one." }
            button.primary { "Sign in" }
        }
    };
    with_status(card("Sign in", &form), problem.map_or(200, Problem::status))
}

/// A page that tells a stranger why they cannot come in, and nothing else.
pub(crate) fn locked_out(problem: Problem) -> Response {
    let problem = problem.without_internals();
    with_status(
        card(problem.title(), &html! { (problem) }),
        problem.status(),
    )
}

impl IntoResponse for Problem {
    fn into_response(self) -> axum::response::Response {
        locked_out(self).into_response()
    }
}

/// Turns a request away with `page`. If it came from the editor, the page also shows what was typed.
pub(crate) async fn turn_away(page: Response, mut request: Request, body: Body) -> Response {
    if !request::is_draft(&request)
        || request::read_form(&mut request, body, MOST_DRAFT_BYTES)
            .await
            .is_err()
    {
        return page;
    }
    let draft = unsaved_draft(&request).into_string() + "</main>";
    page.map(|html| html.replacen("</main>", &draft, 1))
}

pub(super) fn unsaved_draft(request: &Request) -> Markup {
    let typed = [
        ("title", "Title", 1),
        ("description", "Description", 2),
        ("body", "Text", 16),
        ("commands", "Commands", 2),
    ];
    html! {
        @if request::is_draft(request) && request::field(request, "body").is_some() {
            section.card.fields {
                h2 { "Your text was not saved" }
                p { "Copy it before you sign in or leave this page." }
                @for (name, label, rows) in typed {
                    @if let Some(text) = request::field(request, name).filter(|text| !text.is_empty()) {
                        label for=(name) { (label) }
                        textarea id=(name) rows=(rows) readonly { "\n" (text) }
                    }
                }
            }
        }
    }
}

fn card(title: &str, content: &Markup) -> Response {
    response::page(document(
        title,
        &html! { main.signin { (brand()) .card { h1 { (title) } (content) } } },
    ))
}
