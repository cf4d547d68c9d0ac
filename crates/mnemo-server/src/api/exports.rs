//! The two exports.

use std::io::{BufWriter, Seek, Write};

use axum::body::Body;
use axum::http::header;
use axum::response::IntoResponse;
use tokio_util::io::ReaderStream;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::call::{Answer, Call};
use crate::{App, Caller, Error};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(export_own))
        .routes(routes!(export_workspace))
}

/// The caller's own data, with the personal space (audited)
#[utoipa::path(get, path = "/me/export", tag = "exports",
    responses((status = 200, description = "JSON Lines of `{kind, data}`", body = String, content_type = "application/jsonl")))]
async fn export_own(call: Call) -> Answer {
    send(call, App::export_own).await
}

/// Every space, personal ones too (super-admins; audited)
#[utoipa::path(get, path = "/export", tag = "exports",
    responses((status = 200, description = "JSON Lines of `{kind, data}`", body = String, content_type = "application/jsonl")))]
async fn export_workspace(call: Call) -> Answer {
    send(call, App::export_workspace).await
}

/// By way of a file with no name, so that a slow reader holds neither memory nor a worker.
async fn send(
    call: Call,
    export: fn(&App, &Caller, &mut dyn Write) -> Result<(), Error>,
) -> Answer {
    let file = call.run(move |call| {
        let mut file =
            tempfile::tempfile_in(call.app.data()).map_err(Error::io(call.app.data()))?;
        export(&call.app, &call.caller, &mut BufWriter::new(&file))?;
        file.rewind().map_err(Error::io("the export"))?;
        Ok(tokio::fs::File::from_std(file))
    });
    let body = Body::from_stream(ReaderStream::with_capacity(file.await?, 64 << 10));
    Ok(([(header::CONTENT_TYPE, "application/jsonl")], body).into_response())
}
