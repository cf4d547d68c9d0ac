//! What the server says about itself.

use axum::Json;
use serde_json::{Value, json};

use super::call::Call;
use super::route::routes;
use crate::Error;

/// The test in `openapi.rs` keeps this file equal to what the code declares.
pub(super) const OPENAPI: &str = include_str!("../../../../docs/reference/openapi.json");

routes! {
    sent as Json;
    GET "/openapi.json" => document,
}

/// Says that the server is up
#[cfg_attr(test, utoipa::path(get, path = "/health", tag = "server", security(()), responses((status = 200, description = "`{\"status\": \"ok\"}`", body = Object))))]
pub(super) async fn health() -> Json<Value> {
    Json(json!({"status": "ok"}))
}

/// This document
#[cfg_attr(test, utoipa::path(get, path = "/openapi.json", tag = "server", responses((status = 200, description = "The document", body = Object))))]
fn document(_: &mut Call) -> Result<Value, Error> {
    serde_json::from_str(OPENAPI).map_err(|error| Error::io("the OpenAPI document")(error.into()))
}
