//! What goes back to the browser.

use axum::http::{self, HeaderName, HeaderValue, StatusCode, header};
use maud::Markup;

const POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// Every response carries these.
const SECURITY_HEADERS: [(&str, &str); 7] = [
    ("content-security-policy", POLICY),
    ("cache-control", "no-store"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    // With `no-referrer`, browsers would send `Origin: null` on our own forms.
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

pub(crate) type Response = http::Response<String>;

pub(super) fn text(content_type: &'static str, body: String) -> Response {
    let mut response = Response::new(body);
    for (name, value) in SECURITY_HEADERS
        .into_iter()
        .chain([("content-type", content_type)])
    {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    response
}

pub(super) fn page(document: Markup) -> Response {
    text("text/html; charset=utf-8", document.into_string())
}

/// Sends the browser on to `path`, with a GET.
pub(crate) fn redirect(path: &str) -> Response {
    let empty = text("text/plain; charset=utf-8", String::new());
    with_header(with_status(empty, 303), header::LOCATION, path)
}

pub(super) fn with_status(mut response: Response, status: u16) -> Response {
    *response.status_mut() =
        StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    response
}

/// A value that no header can hold is left out.
pub(crate) fn with_header(mut response: Response, name: HeaderName, value: &str) -> Response {
    if let Ok(value) = HeaderValue::from_str(value) {
        response.headers_mut().insert(name, value);
    }
    response
}
