//! What a browser gets before it is known who is asking.

use maud::{Markup, html};

use crate::pages::layout::{brand, document};
use crate::pages::{Problem, Request, Response};

pub(crate) const STYLE: &str = "/ui/style.css";
pub(crate) const ICON: &str = "/ui/icon.svg";

/// The built-in file at `path`: `/ui/style.css` or `/ui/icon.svg`. They hold no data, and the sign-in page needs them.
pub fn asset(path: &str) -> Option<Response> {
    let (content_type, body) = match path {
        STYLE => (
            "text/css; charset=utf-8",
            include_str!("../../assets/style.css"),
        ),
        ICON => ("image/svg+xml", include_str!("../../assets/icon.svg")),
        _ => return None,
    };
    Some(Response::new(200, content_type, body.to_owned()))
}

/// A form that posts the field `token` to `/login`, with why the last try failed.
pub fn sign_in_page(problem: Option<&Problem>) -> Response {
    sign_in_page_for(problem, None)
}

/// The same for someone who wants the page at `next`. The form posts that as the field `next`.
pub fn sign_in_page_for(problem: Option<&Problem>, next: Option<&str>) -> Response {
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
    Response::html(problem.map_or(200, Problem::status), card("Sign in", &form))
}

/// A page that tells a stranger why they cannot come in, and nothing else.
pub fn locked_out(problem: &Problem) -> Response {
    let problem = problem.clone().for_strangers();
    Response::html(
        problem.status(),
        card(problem.title(), &html! { (problem) }),
    )
}

impl Response {
    /// Adds to a page that turns `request` away the text that was typed into it, if it [is a draft](Request::is_draft).
    #[must_use]
    pub fn with_draft(mut self, request: &Request) -> Self {
        self.body = self.body.replacen(
            "</main>",
            &(kept_draft(request).into_string() + "</main>"),
            1,
        );
        self
    }
}

pub(crate) fn kept_draft(request: &Request) -> Markup {
    let typed = [
        ("title", "Title", 1),
        ("description", "Description", 2),
        ("body", "Text", 16),
    ];
    html! {
        @if request.is_draft() && request.field("body").is_some() {
            section.card.fields {
                h2 { "Your text was not saved" }
                p { "Copy it before you leave this page." }
                @for (name, label, rows) in typed {
                    label for=(name) { (label) }
                    textarea id=(name) rows=(rows) readonly { "\n" (request.field(name).unwrap_or_default()) }
                }
            }
        }
    }
}

fn card(title: &str, content: &Markup) -> Markup {
    document(
        title,
        &html! { main.signin { (brand()) .card { h1 { (title) } (content) } } },
    )
}
