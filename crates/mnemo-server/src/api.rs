//! The HTTP API.

mod about;
mod accounts;
mod agents;
mod body_limit;
mod call;
mod exports;
mod knowledge;
#[cfg(test)]
mod openapi;
mod route;
mod wikis;

use axum::Router;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::middleware::{from_fn_with_state, map_response};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, on};

use self::body_limit::BodyBudget;
use self::call::Call;
use self::route::Route;
use crate::pages::Problem;
use crate::{App, Error};

const ROUTES: [&[Route]; 6] = [
    about::ROUTES,
    accounts::ROUTES,
    agents::ROUTES,
    exports::ROUTES,
    knowledge::ROUTES,
    wikis::ROUTES,
];

pub(crate) fn router() -> Router<App> {
    let mut router = Router::new().route("/health", get(about::health));
    for route in ROUTES.into_iter().flatten() {
        let handler = move |call: Call| call.run(route.answer);
        router = router.route(route.path, on(route.method, handler));
    }
    router
        .layer(from_fn_with_state(BodyBudget::new(), body_limit::bound))
        .layer(map_response(forbid_caching))
        .fallback(no_route)
}

async fn forbid_caching(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(
        header::X_CONTENT_TYPE_OPTIONS,
        HeaderValue::from_static("nosniff"),
    );
    response
}

/// A person who mistypes an address gets a page, and a program gets JSON.
async fn no_route(headers: HeaderMap) -> Response {
    let accepted = headers
        .get(header::ACCEPT)
        .and_then(|types| types.to_str().ok());
    if accepted.is_some_and(|types| types.contains("text/html")) {
        return Problem::new(404, "there is no such page")
            .with_hint("check the address, or start again from the name above")
            .into_response();
    }
    Error::NotFound("there is no such route".to_owned()).into_response()
}
