//! The two exports.

use std::fs::File;
use std::io::{BufWriter, Seek, Write};

use axum::body::Body;
use axum::http::header;
use axum::response::IntoResponse;
use tokio_util::io::ReaderStream;

use super::call::Call;
use super::route::routes;
use crate::{App, Caller, Error};

routes! {
    sent as stream;
    GET "/me/export" => export_own,
    GET "/export" => export_workspace,
}

/// The caller's own data, with the personal space (audited)
#[cfg_attr(test, utoipa::path(get, path = "/me/export", tag = "exports",
    responses((status = 200, description = "JSON Lines of `{kind, data}`", body = String, content_type = "application/jsonl"))))]
fn export_own(call: &mut Call) -> Result<File, Error> {
    into_file(call, App::export_own)
}

/// Every space, personal ones too (super-admins; audited)
#[cfg_attr(test, utoipa::path(get, path = "/export", tag = "exports",
    responses((status = 200, description = "JSON Lines of `{kind, data}`", body = String, content_type = "application/jsonl"))))]
fn export_workspace(call: &mut Call) -> Result<File, Error> {
    into_file(call, App::export_workspace)
}

/// An export goes through a temporary file, so that a slow reader holds neither memory nor a worker.
fn into_file(
    Call { app, caller, .. }: &Call,
    export: fn(&App, &Caller, &mut dyn Write) -> Result<(), Error>,
) -> Result<File, Error> {
    let mut file = tempfile::tempfile_in(app.data()).map_err(Error::io(app.data()))?;
    export(app, caller, &mut BufWriter::new(&file))?;
    file.rewind().map_err(Error::io("the export"))?;
    Ok(file)
}

fn stream(file: File) -> impl IntoResponse {
    let chunks = ReaderStream::with_capacity(tokio::fs::File::from_std(file), 64 << 10);
    (
        [(header::CONTENT_TYPE, "application/jsonl")],
        Body::from_stream(chunks),
    )
}
