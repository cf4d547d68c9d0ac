//! The completion check's reports.

use serde_json::json;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::call::{Answer, Call};
use crate::{App, Chat, Unfinished};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(report))
        .routes(routes!(get_unfinished))
        .routes(routes!(get_live))
}

/// Takes a Stop hook's completion check
///
/// With `autoMemory: "off"`, a pending local write of this account and checkout is closed by one
/// `knowledge.local_off`. An older report never overrides a newer one.
#[utoipa::path(post, path = "/agents/session/report", tag = "agents",
    request_body(content = Object, description = "`{project, autoMemory: \"on\" | \"off\", session, checkout, pendingFiles, at}`; the first two are needed"),
    responses((status = 200, description = "`{}`", body = Object)))]
async fn report(call: Call) -> Answer {
    call.answer(|call| {
        let report = call.json()?;
        call.app.report(&call.caller, &report).map(|()| json!({}))
    })
    .await
}

/// The caller's checkouts with knowledge written locally, not in the wiki
#[utoipa::path(get, path = "/agents/session/unfinished", tag = "agents", responses((status = 200, description = "Newest first", body = Vec<Unfinished>)))]
async fn get_unfinished(call: Call) -> Answer {
    call.answer(|call| call.app.unfinished(&call.caller)).await
}

/// Every account's chats (admins)
#[utoipa::path(get, path = "/agents/live", tag = "agents", responses((status = 200, description = "By account, then newest first", body = Vec<Chat>)))]
async fn get_live(call: Call) -> Answer {
    call.answer(|call| call.app.live(&call.caller)).await
}
