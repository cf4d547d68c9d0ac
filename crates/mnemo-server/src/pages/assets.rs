//! The style sheet and the icon. They hold no data, and the sign-in page needs them, so anyone gets them.

use super::request::{Request, is_post};
use super::response::{self, Response};

pub(super) const STYLE: &str = "/ui/style.css";
pub(super) const ICON: &str = "/ui/icon.svg";

/// The built-in file that `request` asks for, if it asks for one.
pub(crate) fn asset(request: &Request) -> Option<Response> {
    let (content_type, body) = match request.uri().path() {
        _ if is_post(request) => return None,
        STYLE => (
            "text/css; charset=utf-8",
            include_str!("../../assets/style.css"),
        ),
        ICON => ("image/svg+xml", include_str!("../../assets/icon.svg")),
        _ => return None,
    };
    Some(response::text(content_type, body.to_owned()))
}
