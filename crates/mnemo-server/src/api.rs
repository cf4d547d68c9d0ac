//! The HTTP API. A route is declared once, for the router and the OpenAPI document alike.

mod accounts;
mod agents;
mod body_limit;
mod call;
mod exports;
mod knowledge;
mod wikis;

use axum::http::{HeaderValue, header};
use axum::response::IntoResponse;
use axum::response::Response;
use axum::{Json, Router};
use serde_json::{Value, json};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};
use utoipa::{OpenApi, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use self::body_limit::BodyBudget;
use self::call::{Answer, Call};
use crate::{App, Error};

/// The body of every answer that is not a success.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes `wire::Problem`")]
struct Problem {
    /// A stable code, such as `errors.docs.personal_space_not_wiki`.
    error: String,
    /// The cause, for a person.
    message: String,
}

#[derive(OpenApi)]
#[openapi(
    info(
        title = "mnemo",
        description = "The HTTP API of a mnemo server. Every route but /health takes `Authorization: Bearer TOKEN`."
    ),
    components(schemas(Problem))
)]
struct Document;

fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::with_openapi(Document::openapi())
        .routes(routes!(health))
        .routes(routes!(document))
        .merge(accounts::routes())
        .merge(agents::routes())
        .merge(exports::routes())
        .merge(knowledge::routes())
        .merge(wikis::routes())
}

pub(crate) fn router(app: &App) -> Router<App> {
    let private = async |mut response: Response| {
        response
            .headers_mut()
            .insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        response.headers_mut().insert(
            header::X_CONTENT_TYPE_OPTIONS,
            HeaderValue::from_static("nosniff"),
        );
        response
    };
    Router::from(routes())
        .layer(axum::middleware::from_fn_with_state(
            BodyBudget(app.bytes_in_flight()),
            body_limit::bound,
        ))
        .layer(axum::middleware::map_response(private))
        .fallback(no_route)
}

/// A person who mistypes an address gets a page, and a program JSON.
async fn no_route(headers: axum::http::HeaderMap) -> Response {
    if headers
        .get(header::ACCEPT)
        .and_then(|types| types.to_str().ok())
        .is_some_and(|types| types.contains("text/html"))
    {
        let problem = crate::pages::Problem::new(404, "there is no such page")
            .with_hint("check the address, or start again from the name above");
        return crate::web::bridge::Reply::from(problem).into_response();
    }
    Error::NotFound("there is no such route".to_owned()).into_response()
}

/// The OpenAPI document of the HTTP API, as JSON.
pub fn openapi() -> Value {
    let mut document = routes().into_openapi();
    document
        .components
        .get_or_insert_default()
        .add_security_scheme(
            "token",
            SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)),
        );
    document.security = Some(vec![SecurityRequirement::new("token", [""; 0])]);
    let problem = Content::new(Some(Ref::from_schema_name("Problem")));
    let problem = ResponseBuilder::new()
        .description("Turned down or failed")
        .content("application/json", problem)
        .build();
    for path in document.paths.paths.values_mut() {
        for operation in [
            &mut path.get,
            &mut path.put,
            &mut path.post,
            &mut path.patch,
            &mut path.delete,
        ]
        .into_iter()
        .flatten()
        {
            operation
                .responses
                .responses
                .insert("default".to_owned(), problem.clone().into());
        }
    }
    let mut document = json!(document);
    // The order of keys must not depend on which features of serde_json a build has.
    document.sort_all_objects();
    document
}

/// Says that the server is up
#[utoipa::path(get, path = "/health", tag = "server", security(()), responses((status = 200, description = "`{\"status\": \"ok\"}`", body = Object)))]
async fn health() -> Json<Value> {
    Json(json!({"status": "ok"}))
}

/// This document
#[utoipa::path(get, path = "/openapi.json", tag = "server", responses((status = 200, description = "The document", body = Object)))]
async fn document(call: Call) -> Answer {
    call.answer(|_| Ok(openapi())).await
}
