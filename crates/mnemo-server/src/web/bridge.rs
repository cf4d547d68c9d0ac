//! Between axum's requests and responses, and those of the pages.

use std::time::Duration;

use crate::pages::{Problem, Request, Response};
use axum::body::Body;
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::IntoResponse;
use mnemo_wiki_http::wire::MOST_BODY_BYTES;

use crate::Error;

pub(crate) const MOST_FORM_BYTES: usize = MOST_BODY_BYTES as usize;
/// The most that is read for someone who is not signed in.
const MOST_DRAFT_BYTES: usize = 256 << 10;
const FORM_TIME: Duration = Duration::from_secs(60);

/// A request whose body is still unread, so that little of a stranger's is ever held.
pub(crate) struct Incoming(Parts, Body);

impl Incoming {
    pub(crate) fn new(request: axum::extract::Request) -> Self {
        let (head, body) = request.into_parts();
        Self(head, body)
    }

    /// The request without its form.
    pub(crate) fn head(&self) -> Request {
        convert(&self.0, Vec::new())
    }

    /// Turns the request away with `reply`, and gives back what was typed into the editor.
    pub(crate) async fn turn_away(self, Reply(page): Reply) -> Reply {
        if !self.head().is_draft() {
            return Reply(page);
        }
        Reply(match self.whole(MOST_DRAFT_BYTES).await {
            Ok(request) => page.with_draft(&request),
            Err(_) => page,
        })
    }

    pub(crate) async fn whole(self, most_bytes: usize) -> Result<Request, Problem> {
        if self.0.method != Method::POST {
            return Ok(self.head());
        }
        match tokio::time::timeout(FORM_TIME, axum::body::to_bytes(self.1, most_bytes)).await {
            Ok(Ok(form)) => Ok(convert(&self.0, form.into())),
            Ok(Err(_)) => Err(Problem::new(
                413,
                format!(
                    "the form is cut short, or over the limit of {} KiB",
                    most_bytes >> 10
                ),
            )),
            Err(_) => Err(Problem::new(408, Error::TooSlow)),
        }
    }
}

fn convert(head: &Parts, form: Vec<u8>) -> Request {
    let target = head
        .uri
        .path_and_query()
        .map_or("/", |target| target.as_str());
    let request = if head.method == Method::POST {
        Request::post(target, form)
    } else {
        Request::get(target)
    };
    head.headers.iter().fold(request, |request, (name, value)| {
        request.with_header(name.as_str(), &String::from_utf8_lossy(value.as_bytes()))
    })
}

/// A response of the pages, as axum sends it.
pub(crate) struct Reply(pub(crate) Response);

impl IntoResponse for Reply {
    fn into_response(self) -> axum::response::Response {
        let mut response = axum::response::Response::new(Body::from(self.0.body));
        *response.status_mut() =
            StatusCode::from_u16(self.0.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        for (name, value) in self.0.headers {
            if let Ok(value) = HeaderValue::try_from(value) {
                response.headers_mut().append(name, value);
            }
        }
        response
    }
}

impl From<Problem> for Reply {
    fn from(problem: Problem) -> Self {
        Self(crate::pages::locked_out(&problem))
    }
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        super::site::problem(error).into()
    }
}
