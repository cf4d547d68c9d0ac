//! How a module declares its routes.

use axum::response::Response;
use axum::routing::MethodFilter;

use super::call::Call;
use crate::Error;

/// A route that needs a token.
pub(super) struct Route {
    pub(super) method: MethodFilter,
    pub(super) path: &'static str,
    /// A plain function that may block. All routes share one async handler, which keeps the binary small.
    pub(super) answer: fn(&mut Call) -> Result<Response, Error>,
}

/// Declares `ROUTES`, and in tests `Document`, their part of the OpenAPI document.
/// `sent as` names the function that turns each handler's value into a response.
macro_rules! routes {
    (sent as $send:ident; $($method:ident $path:literal => $handler:ident,)+) => {
        pub(super) const ROUTES: &[$crate::api::route::Route] = &[$($crate::api::route::Route {
            method: axum::routing::MethodFilter::$method,
            path: $path,
            answer: |call| Ok(axum::response::IntoResponse::into_response($send($handler(call)?))),
        }),+];

        #[cfg(test)]
        #[derive(utoipa::OpenApi)]
        #[openapi(paths($($handler),+))]
        pub(super) struct Document;
    };
}
pub(super) use routes;
