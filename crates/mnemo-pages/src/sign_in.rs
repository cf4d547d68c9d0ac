//! What a browser gets before it is known who is asking.

use maud::{Markup, html};

use crate::layout::{brand, document};
use crate::{Problem, Response};

pub(crate) const STYLE: &str = "/ui/style.css";
pub(crate) const ICON: &str = "/ui/icon.svg";

/// The built-in file at `path`: `/ui/style.css` or `/ui/icon.svg`. They hold no data, and the sign-in page needs them.
pub fn asset(path: &str) -> Option<Response> {
    let (content_type, body) = match path {
        STYLE => (
            "text/css; charset=utf-8",
            include_str!("../assets/style.css"),
        ),
        ICON => ("image/svg+xml", include_str!("../assets/icon.svg")),
        _ => return None,
    };
    Some(Response::new(200, content_type, body.to_owned()))
}

/// A form that posts the field `token` to `/login`, with why the last try failed.
pub fn sign_in_page(problem: Option<&Problem>) -> Response {
    let form = html! {
        @if let Some(problem) = problem { (problem) }
        form.fields method="post" action="/login" {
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

fn card(title: &str, content: &Markup) -> Markup {
    document(
        title,
        &html! { main.signin { (brand()) .card { h1 { (title) } (content) } } },
    )
}
