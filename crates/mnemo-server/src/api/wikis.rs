//! The routes of `WikiClient`, and of who may use a wiki.

use mnemo_wiki::{Cursor, WikiClient};
use mnemo_wiki_http::wire::SentBatch;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::call::{Answer, Call};
use crate::guarded::GuardedWiki;
use crate::{App, Error, PersonalSpace, Project, ProjectAccess, ProjectChange};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list_wikis))
        .routes(routes!(get_wiki, create_wiki))
        .routes(routes!(get_changes))
        .routes(routes!(get_entry))
        .routes(routes!(get_history))
        .routes(routes!(apply_batch))
        .routes(routes!(ask_for_review))
        .routes(routes!(purge))
        .routes(routes!(preview_purge))
        .routes(routes!(get_access, change_access))
}

fn wiki(call: &Call) -> Result<GuardedWiki, Error> {
    GuardedWiki::named(&call.app, &call.caller, call.param("wiki"))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Spaces {
    projects: Vec<Project>,
    personal_spaces: Vec<PersonalSpace>,
}

/// The spaces that the caller may read
#[utoipa::path(get, path = "/wikis", tag = "wikis", responses((status = 200, description = "The spaces", body = Spaces)))]
async fn list_wikis(call: Call) -> Answer {
    call.answer(|call| {
        Ok(Spaces {
            projects: call.app.projects(&call.caller)?,
            personal_spaces: call.app.personal_spaces(&call.caller)?,
        })
    })
    .await
}

/// Says which space this is
#[utoipa::path(get, path = "/wikis/{wiki}", tag = "wikis",
    params(("wiki" = String, Path, description = "A project's key, `me`, or a personal space's id")),
    responses((status = 200, description = "`{project, location}`", body = Object)))]
async fn get_wiki(call: Call) -> Answer {
    call.answer(|call| Ok(wiki(call)?.info()?)).await
}

#[derive(Deserialize, ToSchema)]
struct NewWiki {
    /// The space to link as the project's wiki. Only the project's own is accepted.
    space: Option<String>,
}

/// Turns the wiki on for a project, open to members, unless it is on
#[utoipa::path(put, path = "/wikis/{wiki}", tag = "wikis", request_body = NewWiki,
    params(("wiki" = String, Path, description = "A project's key")),
    responses((status = 200, description = "`{project, location}`", body = Object), (status = 409, description = "`errors.docs.personal_space_not_wiki`")))]
async fn create_wiki(call: Call) -> Answer {
    call.answer(|call| {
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
    })
    .await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct After {
    /// The last page's `cursor`.
    cursor: Option<String>,
}

/// One page of revisions, oldest first
#[utoipa::path(get, path = "/wikis/{wiki}/changes", tag = "wikis", params(("wiki" = String, Path), After),
    responses((status = 200, description = "`{versions, cursor, more, reset}`", body = Object)))]
async fn get_changes(call: Call) -> Answer {
    call.answer(|call| {
        let wiki = wiki(call)?;
        wiki.refresh()?;
        Ok(wiki.changes(call.query::<After>()?.cursor.map(Cursor::new).as_ref())?)
    })
    .await
}

/// An entry's current revision, which may be a tombstone
#[utoipa::path(get, path = "/wikis/{wiki}/entries/{id}", tag = "wikis", params(("wiki" = String, Path), ("id" = String, Path)),
    responses((status = 200, description = "`{revision, parents, change, entry}`, or `null` for an unknown id", body = Option<Object>)))]
async fn get_entry(call: Call) -> Answer {
    call.answer(|call| Ok(wiki(call)?.get(call.parsed("id")?)?))
        .await
}

/// All of an entry's revisions, oldest first
#[utoipa::path(get, path = "/wikis/{wiki}/entries/{id}/history", tag = "wikis", params(("wiki" = String, Path), ("id" = String, Path)),
    responses((status = 200, description = "The revisions", body = Vec<Object>)))]
async fn get_history(call: Call) -> Answer {
    call.answer(|call| Ok(wiki(call)?.history(call.parsed("id")?)?))
        .await
}

/// Screens and stores a batch of writes
///
/// Each write lands or not on its own, as the caller's. Sending a batch again stores nothing twice.
#[utoipa::path(post, path = "/wikis/{wiki}/batches", tag = "wikis", params(("wiki" = String, Path)),
    request_body(content = Object, description = "`{id, writes: [{expected, change, entry}]}`"),
    responses((status = 200, description = "For each write `{outcome, detail}`: `applied`, `stale`, `refused` or `failed`", body = Vec<Object>)))]
async fn apply_batch(call: Call) -> Answer {
    call.answer(|call| {
        let wiki = wiki(call)?;
        wiki.check_edit()?;
        let batch: SentBatch = call.json()?;
        wiki.receive(batch.id, batch.writes)
    })
    .await
}

/// Who may read or edit a project (admins)
#[utoipa::path(get, path = "/wikis/{wiki}/access", tag = "wikis", params(("wiki" = String, Path)),
    responses((status = 200, description = "The access", body = ProjectAccess)))]
async fn get_access(call: Call) -> Answer {
    call.answer(|call| {
        call.app
            .project_access(&call.caller, &call.project_key(call.param("wiki"))?)
    })
    .await
}

/// Changes who may read or edit a project (admins)
#[utoipa::path(patch, path = "/wikis/{wiki}/access", tag = "wikis", params(("wiki" = String, Path)), request_body = ProjectChange,
    responses((status = 200, description = "The access now", body = ProjectAccess)))]
async fn change_access(call: Call) -> Answer {
    call.answer(|call| {
        let change = call.json()?;
        call.app.change_project_access(
            &call.caller,
            &call.project_key(call.param("wiki"))?,
            &change,
        )
    })
    .await
}

#[derive(Serialize, Deserialize, ToSchema)]
struct Reviewed {
    /// `off`, `agreements` or `all`.
    #[schema(value_type = String)]
    review: mnemo_wiki::Review,
}

/// Makes a project review at least this much; only an admin lowers it, through `access`
#[utoipa::path(post, path = "/wikis/{wiki}/review", tag = "wikis", params(("wiki" = String, Path)), request_body = Reviewed,
    responses((status = 200, description = "What it reviews now", body = Reviewed)))]
async fn ask_for_review(call: Call) -> Answer {
    call.answer(|call| {
        let (key, asked) = (
            call.project_key(call.param("wiki"))?,
            call.json::<Reviewed>()?,
        );
        Ok(Reviewed {
            review: call.app.ask_for_review(&call.caller, &key, asked.review)?,
        })
    })
    .await
}

#[derive(Deserialize, ToSchema)]
struct Leak {
    /// The text. Letter case, spacing and line breaks do not matter.
    text: String,
}

/// Replaces a text with `[purged]` in every revision of a project's wiki (admins; audited)
#[utoipa::path(post, path = "/wikis/{wiki}/purge", tag = "wikis", params(("wiki" = String, Path)), request_body = Leak,
    responses((status = 200, description = "`{revisions, entries, files}`: what had it", body = Object)))]
async fn purge(call: Call) -> Answer {
    call.answer(|call| {
        let (key, leak) = (call.project_key(call.param("wiki"))?, call.json::<Leak>()?);
        call.app.purge(&call.caller, &key, &leak.text)
    })
    .await
}

/// Says what a purge would change, and changes nothing (admins)
#[utoipa::path(post, path = "/wikis/{wiki}/purge/preview", tag = "wikis", params(("wiki" = String, Path)), request_body = Leak,
    responses((status = 200, description = "`{revisions, entries, files}`: what has it", body = Object)))]
async fn preview_purge(call: Call) -> Answer {
    call.answer(|call| {
        let (key, leak) = (call.project_key(call.param("wiki"))?, call.json::<Leak>()?);
        call.app.preview_purge(&call.caller, &key, &leak.text)
    })
    .await
}
