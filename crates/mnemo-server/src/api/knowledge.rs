//! What the CLI's `knowledge` and `page` commands do, for agents without the CLI.

use axum::Json;
use mnemo_entry::{Area, EntryType, Kind, Space};
use mnemo_index::LogFilter;
use mnemo_orchestrator::import::{Options, Source};
use mnemo_orchestrator::{AreaScope, Command, Layer, Memory, NewEntry, Outcome, Search};
use mnemo_wiki::Action;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::call::Call;
use super::route::routes;
use crate::guarded::GuardedWiki;
use crate::{AuditAction, AuditFilter, Error};

const MOST_ROWS: usize = 1000;

routes! {
    sent as Json;
    POST "/knowledge/import-local" => import_local,
    POST "/knowledge/add" => add_entry,
    POST "/pages/create" => create_page,
    POST "/pages/append-section" => append_section,
    GET "/knowledge/find" => find_entries,
    GET "/knowledge/entries/{key}" => show_entry,
    GET "/knowledge/audit" => get_receipts,
    POST "/knowledge/undo/{code}" => undo,
}

fn memory(call: &Call, project: Option<&str>) -> Result<Memory, Error> {
    memory_in(call, project, None)
}

fn memory_in(call: &Call, project: Option<&str>, area: Option<Area>) -> Result<Memory, Error> {
    let project = project.map(|name| call.project_key(name)).transpose()?;
    let mut setup = call.app.setup(&call.caller, project.as_ref())?;
    setup.area = area;
    Ok(Memory::new(setup)?)
}

/// The wiki would refuse the write in any case. Asking first gives the refusal its own status.
fn check_edit(call: &Call, memory: &Memory, space: Space) -> Result<(), Error> {
    match memory.project().filter(|_| space == Space::Project) {
        Some(key) => GuardedWiki::project(&call.app, &call.caller, key)?.check_edit(),
        None => GuardedWiki::own(&call.app, &call.caller).check_edit(),
    }
}

fn run(call: &Call, memory: &Memory, command: Command) -> Result<Outcome, Error> {
    for space in memory.spaces(&command)? {
        check_edit(call, memory, space)?;
    }
    Ok(memory.run(command)?)
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Upload {
    /// The project's key.
    project: String,
    /// The memory folder's top-level files.
    files: Vec<UploadedFile>,
    /// Any name for the folder; it is never opened. A later import under the same one supersedes changed files.
    folder: Option<String>,
    /// Plan only: nothing is written, not even the personal space.
    #[serde(default)]
    dry_run: bool,
    /// Globs of files that stay personal.
    #[serde(default)]
    personal: Vec<String>,
    /// Globs of files that go to the team. A `user` file never does.
    #[serde(default)]
    share: Vec<String>,
    /// Globs of files to skip.
    #[serde(default)]
    exclude: Vec<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
struct UploadedFile {
    /// The file's name, not a path.
    name: String,
    /// Its text.
    content: String,
}

/// Imports a memory folder from its files' names and contents
#[cfg_attr(test, utoipa::path(post, path = "/knowledge/import-local", tag = "knowledge", request_body = Upload,
    responses((status = 200, description = "`{entries: [{file, status, form, space, key, title, receipt, reason}], counts, receipt}`", body = Object))))]
fn import_local(call: &mut Call) -> Result<impl Serialize, Error> {
    let upload: Upload = call.json()?;
    let memory = memory(call, Some(&upload.project))?;
    let files = upload
        .files
        .into_iter()
        .map(|file| (file.name, file.content));
    // One account's upload never supersedes another's.
    let source = Source::of_files(upload.folder.as_deref().unwrap_or("upload"), files)?
        .on_machine(format!("account {}", call.caller.name()));
    let options = Options {
        dry_run: upload.dry_run,
        personal: upload.personal,
        share: upload.share,
        exclude: upload.exclude,
        ..Options::default()
    };
    Ok(memory.import(&source, &options, &mut |_| {})?)
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
struct Content {
    /// The project's key. Without one, the write goes to the personal space.
    project: Option<String>,
    /// For append-section: the page's key, name or title, or "Working agreements".
    page: Option<String>,
    /// One line.
    title: String,
    /// Markdown.
    #[serde(default)]
    body: String,
    /// One line for lists and briefs.
    description: Option<String>,
    /// `project` (the default), `reference`, `feedback` or `user`, which is always personal.
    #[serde(rename = "type")]
    #[cfg_attr(test, schema(value_type = Option<String>))]
    entry_type: Option<EntryType>,
    /// What sort of knowledge it is.
    #[cfg_attr(test, schema(value_type = Option<String>))]
    kind: Option<Kind>,
    /// `desk`, `project` or `area`.
    #[cfg_attr(test, schema(value_type = Option<String>))]
    scope: Option<Layer>,
    /// The area to write to.
    #[cfg_attr(test, schema(value_type = Option<String>))]
    area: Option<Area>,
    /// The name to link it by.
    name: Option<String>,
    /// Globs of the files that it is about.
    #[serde(default)]
    paths: Vec<String>,
    /// Patterns of the shell commands that it stops once in a chat, such as `npm install *`; or `none`.
    #[serde(default)]
    commands: Vec<String>,
}

fn content(call: &mut Call) -> Result<(Memory, NewEntry, Option<String>), Error> {
    let given: Content = call.json()?;
    let memory = memory_in(call, given.project.as_deref(), given.area)?;
    let mut new = NewEntry::new(given.title, given.body);
    (new.description, new.entry_type, new.kind) = (given.description, given.entry_type, given.kind);
    (new.scope, new.name, new.paths) = (given.scope, given.name, given.paths);
    new.commands = given.commands;
    Ok((memory, new, given.page))
}

/// Files a fact
#[cfg_attr(test, utoipa::path(post, path = "/knowledge/add", tag = "knowledge", request_body = Content,
    responses((status = 200, description = "`{key, id, layer, receipt, …}`", body = Object), (status = 422, description = "It holds a secret"))))]
fn add_entry(call: &mut Call) -> Result<impl Serialize, Error> {
    let (memory, new, _) = content(call)?;
    run(call, &memory, Command::Add(new))
}

/// Makes a page that sections can be appended to
#[cfg_attr(test, utoipa::path(post, path = "/pages/create", tag = "knowledge", request_body = Content,
    responses((status = 200, description = "`{key, id, layer, receipt, …}`", body = Object))))]
fn create_page(call: &mut Call) -> Result<impl Serialize, Error> {
    let (memory, new, _) = content(call)?;
    run(call, &memory, Command::CreatePage(new))
}

/// Adds a section to a page, or to Working agreements
#[cfg_attr(test, utoipa::path(post, path = "/pages/append-section", tag = "knowledge", request_body = Content,
    responses((status = 200, description = "`{key, id, layer, receipt, …}`", body = Object))))]
fn append_section(call: &mut Call) -> Result<impl Serialize, Error> {
    let (memory, new, page) = content(call)?;
    let page = page.ok_or_else(|| Error::invalid("the body names no `page`"))?;
    run(call, &memory, Command::AppendSection(page.into(), new))
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(utoipa::IntoParams))]
#[cfg_attr(test, into_params(parameter_in = Query))]
struct SearchQuery {
    /// The project's key. Without one, only the personal space is searched.
    project: Option<String>,
    /// The words to look for.
    #[serde(alias = "query")]
    q: String,
    /// Leaves out the other areas.
    #[cfg_attr(test, param(value_type = Option<String>))]
    area: Option<Area>,
    /// Only this sort of knowledge.
    #[cfg_attr(test, param(value_type = Option<String>))]
    kind: Option<Kind>,
    /// At most this many: 10 unless given, and never over 100.
    limit: Option<usize>,
}

/// Searches a project's wiki and the caller's personal space
#[cfg_attr(test, utoipa::path(get, path = "/knowledge/find", tag = "knowledge", params(SearchQuery),
    responses((status = 200, description = "`{hits: [{key, title, space, sourceFile, snippet, …}]}`", body = Object))))]
fn find_entries(call: &mut Call) -> Result<impl Serialize, Error> {
    let query: SearchQuery = call.query()?;
    let mut search = Search::new(query.q);
    search.filter.limit = Some(query.limit.unwrap_or(10).min(100));
    search.filter.kind = query.kind;
    if query.area.is_none() {
        search.areas = AreaScope::All;
    }
    let results = memory_in(call, query.project.as_deref(), query.area)?.ask(&search)?;
    let mut hits: Vec<_> = results.hits.iter().map(|one| json!(one.hit)).collect();
    // Only the order is part of the API.
    for hit in hits.iter_mut().filter_map(serde_json::Value::as_object_mut) {
        hit.remove("score");
    }
    Ok(json!({"hits": hits}))
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(utoipa::IntoParams, utoipa::ToSchema))]
#[cfg_attr(test, into_params(parameter_in = Query))]
struct InProject {
    /// The project's key. Without one, only the personal space counts.
    project: Option<String>,
}

/// An entry with its sections, links and backlinks
#[cfg_attr(test, utoipa::path(get, path = "/knowledge/entries/{key}", tag = "knowledge", params(("key" = String, Path, description = "A key, name or title, or \"Working agreements\""), InProject),
    responses((status = 200, description = "`{key, title, body, sections, linksTo, backlinks, …}`", body = Object))))]
fn show_entry(call: &mut Call) -> Result<impl Serialize, Error> {
    Ok(memory(call, call.query::<InProject>()?.project.as_deref())?
        .open(call.param("key"), AreaScope::All)?)
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(utoipa::IntoParams))]
#[cfg_attr(test, into_params(parameter_in = Query))]
struct Recent {
    /// The project's key. Without one, only the personal space counts.
    project: Option<String>,
    /// At most this many: 100 unless given, and never over 1,000.
    limit: Option<usize>,
}

/// The knowledge audit log: each write with its receipt, and each `knowledge.local_off`, newest first
#[cfg_attr(test, utoipa::path(get, path = "/knowledge/audit", tag = "knowledge", params(Recent),
    responses((status = 200, description = "`{entries: [{action, actor, at, receipt, key, title, …}]}`", body = Object))))]
fn get_receipts(call: &mut Call) -> Result<impl Serialize, Error> {
    let recent: Recent = call.query()?;
    let memory = memory(call, recent.project.as_deref())?;
    let limit = recent.limit.unwrap_or(100).min(MOST_ROWS);
    let mut of_writes = LogFilter::default();
    of_writes.limit = Some(limit);
    let of_events = AuditFilter {
        action: Some(AuditAction::LocalOff),
        project: memory.project().cloned(),
        before: None,
        limit: u32::try_from(limit).ok(),
    };
    // A synced personal space holds the client's own record of the same event.
    let writes = memory
        .log(&of_writes)?
        .into_iter()
        .filter(|write| write.change.action != Action::LocalOff);
    let mut entries: Vec<_> = writes
        .map(|write| (write.change.at, json!(write)))
        .collect();
    entries.extend(
        call.app
            .audit(&call.caller, &of_events)?
            .into_iter()
            .map(|event| (event.at, json!(event))),
    );
    entries.sort_by_key(|(at, _)| std::cmp::Reverse(*at));
    let newest: Vec<_> = entries
        .into_iter()
        .take(limit)
        .map(|(_, entry)| entry)
        .collect();
    Ok(json!({"entries": newest}))
}

/// Takes a write back, or a whole import
#[cfg_attr(test, utoipa::path(post, path = "/knowledge/undo/{code}", tag = "knowledge", params(("code" = String, Path, description = "A receipt"), InProject),
    request_body = Option<InProject>,
    responses((status = 200, description = "`{receipt, written, heldBack}`", body = Object), (status = 409, description = "The entry has changed since, or the write is undone already"))))]
fn undo(call: &mut Call) -> Result<impl Serialize, Error> {
    let project = call
        .json::<InProject>()?
        .project
        .or(call.query::<InProject>()?.project);
    let memory = memory(call, project.as_deref())?;
    let outcome = run(call, &memory, Command::Undo(call.parsed("code")?))?;
    match &outcome.held_back[..] {
        [held, ..] if outcome.written.is_empty() => Err(Error::Conflict(held.reason.clone())),
        _ => Ok(outcome),
    }
}
