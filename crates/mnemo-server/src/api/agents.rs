//! The completion check's reports.

use axum::Json;
use serde::Serialize;
use serde_json::json;

use super::call::Call;
use super::route::routes;
use crate::Error;
#[cfg(test)]
use crate::live::{Chat, Unfinished};

routes! {
    sent as Json;
    POST "/agents/session/report" => report,
    GET "/agents/session/unfinished" => get_unfinished,
    GET "/agents/live" => get_live,
}

/// Takes a Stop hook's completion check
///
/// With `autoMemory: "off"`, a pending local write of this account and checkout is closed by one
/// `knowledge.local_off`. An older report never overrides a newer one.
#[cfg_attr(test, utoipa::path(post, path = "/agents/session/report", tag = "agents",
    request_body(content = Object, description = "`{project, autoMemory: \"on\" | \"off\", session, checkout, pendingFiles, at}`; the first two are needed"),
    responses((status = 200, description = "`{}`", body = Object))))]
fn report(call: &mut Call) -> Result<impl Serialize, Error> {
    let report = call.json()?;
    call.app.report(&call.caller, &report).map(|()| json!({}))
}

/// The caller's checkouts with knowledge written locally, not in the wiki
#[cfg_attr(test, utoipa::path(get, path = "/agents/session/unfinished", tag = "agents", responses((status = 200, description = "Newest first", body = Vec<Unfinished>))))]
fn get_unfinished(call: &mut Call) -> Result<impl Serialize, Error> {
    call.app.unfinished(&call.caller)
}

/// Every account's chats (admins)
#[cfg_attr(test, utoipa::path(get, path = "/agents/live", tag = "agents", responses((status = 200, description = "By account, then newest first", body = Vec<Chat>))))]
fn get_live(call: &mut Call) -> Result<impl Serialize, Error> {
    call.app.live(&call.caller)
}
