//! The routes of `WikiClient`, and of who may use a wiki.

use axum::Json;
use mnemo_wiki::{Cursor, WikiClient};
use mnemo_wiki_http::wire::SentBatch;
use serde::{Deserialize, Serialize};

use super::call::Call;
use super::route::routes;
use crate::guarded::GuardedWiki;
use crate::personal::PersonalSpace;
use crate::{Error, Project};
#[cfg(test)]
use crate::{ProjectAccess, ProjectChange};

routes! {
    sent as Json;
    GET "/wikis" => list_wikis,
    GET "/wikis/{wiki}" => get_wiki,
    PUT "/wikis/{wiki}" => create_wiki,
    GET "/wikis/{wiki}/changes" => get_changes,
    GET "/wikis/{wiki}/entries/{id}" => get_entry,
    GET "/wikis/{wiki}/entries/{id}/history" => get_history,
    POST "/wikis/{wiki}/batches" => apply_batch,
    GET "/wikis/{wiki}/access" => get_access,
    PATCH "/wikis/{wiki}/access" => change_access,
    POST "/wikis/{wiki}/review" => ask_for_review,
    POST "/wikis/{wiki}/purge" => purge,
    POST "/wikis/{wiki}/purge/preview" => preview_purge,
}

fn wiki(call: &Call) -> Result<GuardedWiki, Error> {
    GuardedWiki::named(&call.app, &call.caller, call.param("wiki"))
}

#[derive(Serialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
struct Spaces {
    projects: Vec<Project>,
    personal_spaces: Vec<PersonalSpace>,
}

/// The spaces that the caller may read
#[cfg_attr(test, utoipa::path(get, path = "/wikis", tag = "wikis", responses((status = 200, description = "The spaces", body = Spaces))))]
fn list_wikis(call: &mut Call) -> Result<impl Serialize, Error> {
    Ok(Spaces {
        projects: call.app.projects(&call.caller)?,
        personal_spaces: call.app.personal_spaces(&call.caller)?,
    })
}

/// Says which space this is
#[cfg_attr(test, utoipa::path(get, path = "/wikis/{wiki}", tag = "wikis",
    params(("wiki" = String, Path, description = "A project's key, `me`, or a personal space's id")),
    responses((status = 200, description = "`{project, location}`", body = Object))))]
fn get_wiki(call: &mut Call) -> Result<impl Serialize, Error> {
    Ok(wiki(call)?.info()?)
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
struct NewWiki {
    /// The space to link as the project's wiki. Only the project's own is accepted.
    space: Option<String>,
}

/// Turns the wiki on for a project, open to members, unless it is on
#[cfg_attr(test, utoipa::path(put, path = "/wikis/{wiki}", tag = "wikis", request_body = NewWiki,
    params(("wiki" = String, Path, description = "A project's key")),
    responses((status = 200, description = "`{project, location}`", body = Object), (status = 409, description = "`errors.docs.personal_space_not_wiki`"))))]
fn create_wiki(call: &mut Call) -> Result<impl Serialize, Error> {
    let key = call.project_key(call.param("wiki"))?;
    if let Some(space) = call.json::<NewWiki>()?.space
        && call.project_key(&space)? != key
    {
        return Err(Error::invalid(
            "a project's wiki is its own space; leave `space` out",
        ));
    }
    call.app.create_project(&call.caller, &key)?;
    Ok(wiki(call)?.info()?)
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(utoipa::IntoParams))]
#[cfg_attr(test, into_params(parameter_in = Query))]
struct After {
    /// The last page's `cursor`.
    cursor: Option<String>,
}

/// One page of revisions, oldest first
#[cfg_attr(test, utoipa::path(get, path = "/wikis/{wiki}/changes", tag = "wikis", params(("wiki" = String, Path), After),
    responses((status = 200, description = "`{versions, cursor, more, reset}`", body = Object))))]
fn get_changes(call: &mut Call) -> Result<impl Serialize, Error> {
    let wiki = wiki(call)?;
    wiki.refresh()?;
    Ok(wiki.changes(call.query::<After>()?.cursor.map(Cursor::new).as_ref())?)
}

/// An entry's current revision, which may be a tombstone
#[cfg_attr(test, utoipa::path(get, path = "/wikis/{wiki}/entries/{id}", tag = "wikis", params(("wiki" = String, Path), ("id" = String, Path)),
    responses((status = 200, description = "`{revision, parents, change, entry}`, or `null` for an unknown id", body = Option<Object>))))]
fn get_entry(call: &mut Call) -> Result<impl Serialize, Error> {
    Ok(wiki(call)?.get(call.parsed("id")?)?)
}

/// All of an entry's revisions, oldest first
#[cfg_attr(test, utoipa::path(get, path = "/wikis/{wiki}/entries/{id}/history", tag = "wikis", params(("wiki" = String, Path), ("id" = String, Path)),
    responses((status = 200, description = "The revisions", body = Vec<Object>))))]
fn get_history(call: &mut Call) -> Result<impl Serialize, Error> {
    Ok(wiki(call)?.history(call.parsed("id")?)?)
}

/// Screens and stores a batch of writes
///
/// Each write lands or not on its own, as the caller's. Sending a batch again stores nothing twice.
#[cfg_attr(test, utoipa::path(post, path = "/wikis/{wiki}/batches", tag = "wikis", params(("wiki" = String, Path)),
    request_body(content = Object, description = "`{id, writes: [{expected, change, entry}]}`"),
    responses((status = 200, description = "For each write `{outcome, detail}`: `applied`, `stale`, `refused` or `failed`", body = Vec<Object>))))]
fn apply_batch(call: &mut Call) -> Result<impl Serialize, Error> {
    let wiki = wiki(call)?;
    wiki.check_edit()?;
    let batch: SentBatch = call.json()?;
    wiki.receive(batch.id, batch.writes)
}

/// Who may read or edit a project (admins)
#[cfg_attr(test, utoipa::path(get, path = "/wikis/{wiki}/access", tag = "wikis", params(("wiki" = String, Path)),
    responses((status = 200, description = "The access", body = ProjectAccess))))]
fn get_access(call: &mut Call) -> Result<impl Serialize, Error> {
    call.app
        .project_access(&call.caller, &call.project_key(call.param("wiki"))?)
}

/// Changes who may read or edit a project (admins)
#[cfg_attr(test, utoipa::path(patch, path = "/wikis/{wiki}/access", tag = "wikis", params(("wiki" = String, Path)), request_body = ProjectChange,
    responses((status = 200, description = "The access now", body = ProjectAccess))))]
fn change_access(call: &mut Call) -> Result<impl Serialize, Error> {
    let change = call.json()?;
    call.app.change_project_access(
        &call.caller,
        &call.project_key(call.param("wiki"))?,
        &change,
    )
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
struct Reviewed {
    /// `off`, `agreements` or `all`.
    #[cfg_attr(test, schema(value_type = String))]
    review: mnemo_wiki::Review,
}

/// Makes a project review at least this much; only an admin lowers it, through `access`
#[cfg_attr(test, utoipa::path(post, path = "/wikis/{wiki}/review", tag = "wikis", params(("wiki" = String, Path)), request_body = Reviewed,
    responses((status = 200, description = "What it reviews now", body = Reviewed))))]
fn ask_for_review(call: &mut Call) -> Result<impl Serialize, Error> {
    let (key, asked) = (
        call.project_key(call.param("wiki"))?,
        call.json::<Reviewed>()?,
    );
    Ok(Reviewed {
        review: call.app.ask_for_review(&call.caller, &key, asked.review)?,
    })
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
struct Leak {
    /// The text. Letter case, spacing and line breaks do not matter.
    text: String,
}

/// Replaces a text with `[purged]` in every revision of a space (admins, or the owner of a personal one; audited)
#[cfg_attr(test, utoipa::path(post, path = "/wikis/{wiki}/purge", tag = "wikis", params(("wiki" = String, Path)), request_body = Leak,
    responses((status = 200, description = "`{revisions, entries, files}`: what had it", body = Object))))]
fn purge(call: &mut Call) -> Result<impl Serialize, Error> {
    let leak = call.json::<Leak>()?;
    call.app
        .purge_space(&call.caller, call.param("wiki"), &leak.text, false)
}

/// Says what a purge would change, and changes nothing
#[cfg_attr(test, utoipa::path(post, path = "/wikis/{wiki}/purge/preview", tag = "wikis", params(("wiki" = String, Path)), request_body = Leak,
    responses((status = 200, description = "`{revisions, entries, files}`: what has it", body = Object))))]
fn preview_purge(call: &mut Call) -> Result<impl Serialize, Error> {
    let leak = call.json::<Leak>()?;
    call.app
        .purge_space(&call.caller, call.param("wiki"), &leak.text, true)
}
