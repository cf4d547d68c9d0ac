//! What the pages read from a request.

use std::borrow::Cow;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::{self, Method};
use mnemo_wiki_http::wire::MOST_BODY_BYTES;

use super::problem::Problem;
use crate::Error;

pub(crate) const MOST_FORM_BYTES: usize = MOST_BODY_BYTES as usize;
const FORM_TIME: Duration = Duration::from_secs(60);

/// Its body is the form of a POST, and is empty until [`read_form`].
pub(crate) type Request = http::Request<Bytes>;

/// Takes the body off unread, so that a large one is held in memory only once its sender is known.
pub(crate) fn split(request: http::Request<Body>) -> (Request, Body) {
    let (head, body) = request.into_parts();
    (Request::from_parts(head, Bytes::new()), body)
}

/// Reads the `body` of a POST into `request`.
pub(crate) async fn read_form(
    request: &mut Request,
    body: Body,
    most_bytes: usize,
) -> Result<(), Problem> {
    if !is_post(request) {
        return Ok(());
    }
    let limit = most_bytes >> 10;
    *request.body_mut() = tokio::time::timeout(FORM_TIME, axum::body::to_bytes(body, most_bytes))
        .await
        .map_err(|_| Problem::new(408, Error::TooSlow))?
        .map_err(|_| {
            Problem::new(
                413,
                format!("the form is cut short, or over the limit of {limit} KiB"),
            )
        })?;
    Ok(())
}

pub(crate) fn is_post(request: &Request) -> bool {
    request.method() == Method::POST
}

/// The first header with this name. One that is not ASCII still counts as sent.
pub(crate) fn header<'a>(request: &'a Request, name: &str) -> Option<Cow<'a, str>> {
    Some(String::from_utf8_lossy(
        request.headers().get(name)?.as_bytes(),
    ))
}

/// The value of a cookie. Other programs on the same host may set cookies that are not text.
pub(crate) fn cookie<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    let headers = request.headers().get_all(http::header::COOKIE);
    headers
        .into_iter()
        .flat_map(|cookies| cookies.as_bytes().split(|byte| *byte == b';'))
        .filter_map(|cookie| str::from_utf8(cookie).ok())
        .find_map(|cookie| cookie.trim().strip_prefix(name)?.strip_prefix('='))
}

/// A field of the form for a POST, of the query for a GET.
pub(crate) fn field<'a>(request: &'a Request, name: &str) -> Option<Cow<'a, str>> {
    let fields: &[u8] = if is_post(request) {
        request.body()
    } else {
        request.uri().query()?.as_bytes()
    };
    form_urlencoded::parse(fields).find_map(|(given, value)| (given == name).then_some(value))
}

/// The page to go on to after signing in: this one, the editor that sent it, or the one that a sign-in form names.
/// It is always one of the pages.
pub(crate) fn wanted_page(request: &Request) -> Option<String> {
    let target = if is_post(request) && !is_draft(request) {
        field(request, "next")?.into_owned()
    } else {
        request.uri().path_and_query()?.to_string()
    };
    let is_plain = target
        .bytes()
        .all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    (target.starts_with("/ui/") && is_plain && !target.contains("..")).then_some(target)
}

/// Whether it is the editor's form, which holds what someone has typed.
pub(crate) fn is_draft(request: &Request) -> bool {
    let path = request.uri().path();
    is_post(request)
        && (path.ends_with("/edit") || path.ends_with("/new"))
        && !is_cross_origin(request)
}

/// Whether a browser says that a page of another origin made this request.
pub(crate) fn is_cross_origin(request: &Request) -> bool {
    // The browser's own verdict comes first, since a reverse proxy may rewrite Host.
    if let Some(site) = header(request, "sec-fetch-site") {
        return !matches!(&*site, "same-origin" | "none");
    }
    let Some(origin) = header(request, "origin") else {
        return false;
    };
    match (origin.split_once("://"), header(request, "host")) {
        (Some((_, authority)), Some(host)) => !authority.eq_ignore_ascii_case(&host),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cookie_is_found_beside_one_that_is_not_text() {
        let request = http::Request::get("/").header("cookie", &b"other=\xff; own=secret"[..]);
        assert_eq!(
            cookie(&request.body(Bytes::new()).unwrap(), "own"),
            Some("secret")
        );
    }
}
