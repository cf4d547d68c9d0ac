//! Which URL counts for a project, and what is checked before anything is sent there.

use mnemo_entry::{Author, ProjectKey};
use mnemo_host::Task;
use mnemo_orchestrator::Error;
use mnemo_wiki::WikiClient;

use crate::backend::{Backends, Joining, WikiUrl};
use crate::syncing::{TIMEOUT, lock};
use crate::{Access, Local, WikiId};

/// A key is one wiki on a machine, and a short one is easily chosen twice. So a checkout joins a
/// team's wiki only where it, or the user, names that wiki.
pub(super) fn refuse_unrelated_checkout(
    local: &Local,
    project: &ProjectKey,
) -> Result<(), crate::Error> {
    let names_one = matches!(local.declaration(), Ok(Some(file)) if file.project == *project && file.wiki.is_some());
    let Some(url) = local
        .remotes()
        .url(WikiId::Project(project))?
        .filter(|_| local.connected() != Some(project) && !names_one)
    else {
        return Ok(());
    };
    Err(Error::refused( format!("{project} is shared through {url} on this machine, and nothing ties this checkout to that wiki"),  format!(
            "if its entries are for that team, run {}; if not, choose another key",
            local.host.words(Task::Join(Some(&url)))
        ))
    .into())
}

/// The project's URL. A `.mnemo.json` can arrive by clone or pull, so it counts only where this
/// machine has nothing of that project to redirect or upload.
pub(super) fn project_url<'a>(
    local: &Local,
    backends: &'a Backends,
    project: &ProjectKey,
    named: Option<&str>,
    joins: bool,
) -> Result<Option<WikiUrl<'a>>, crate::Error> {
    if let Some(named) = named {
        return Ok(Some(backends.parse(named, local.host().cwd())?));
    }
    let recorded = local
        .remotes()
        .url(WikiId::Project(project))?
        .map(|url| backends.parse(&url, local.host().cwd()))
        .transpose()?;
    let declaration = if joins { local.declaration()? } else { None };
    let Some((file, declared)) = declaration
        .filter(|file| file.project == *project)
        .and_then(|file| Some((file.path, file.wiki?)))
    else {
        return Ok(recorded);
    };
    let declared = backends
        .parse(&declared, file.parent().unwrap_or(&file))
        .map_err(|error| {
            let fix = error.fix().map(|fix| fix.worded(local.host().wording()));
            Error::refused(format!("{file}: {error}"), fix.unwrap_or_default())
        })?;
    let has = match &recorded {
        Some(url) if url.is(&declared) => return Ok(recorded),
        Some(url) => format!("has that project's wiki at {url}"),
        None if has_entries(local, project)? => {
            "has entries of that project which were never shared".to_owned()
        }
        None => return Ok(Some(declared)),
    };
    let fix = format!(
        "if you trust that URL, {task} shows what it would get; then run that without --dry-run",
        task = local.host.words(Task::PlanJoin(&declared.to_string()))
    );
    Err(Error::refused(
        format!("{file} names the wiki {declared} for {project}, but this machine {has}"),
        fix,
    )
    .into())
}

pub(crate) fn has_entries(local: &Local, project: &ProjectKey) -> Result<bool, Error> {
    let wiki = local.wiki(WikiId::Project(project), Access::Untouched);
    let has_pages = wiki
        .root()
        .read_dir_utf8()
        .into_iter()
        .flatten()
        .flatten()
        .any(|file| !file.file_name().starts_with('.'));
    Ok(has_pages || !wiki.changes(None)?.versions.is_empty())
}

/// A personal space is never a project's wiki, nor the reverse. A server keeps the two apart itself.
pub(super) fn keep_apart(
    local: &Local,
    team: Option<&WikiUrl<'_>>,
    personal: Option<&WikiUrl<'_>>,
) -> Result<(), crate::Error> {
    let parse = |url: &str| {
        local
            .backends
            .parse(url, local.checkout().worktree_top())
            .ok()
    };
    if personal.is_some() && local.config().memory_dir.is_some() {
        let fix = format!(
            "remove memory_dir from {}, or carry that folder between machines yourself",
            local.config_path()
        );
        return Err(Error::refused(
            "a personal wiki cannot be used together with memory_dir",
            fix,
        )
        .into());
    }
    let Some(own) = personal.cloned().or(local
        .remotes()
        .url(WikiId::Desk)?
        .as_deref()
        .and_then(parse))
    else {
        return Ok(());
    };
    let declared = local
        .declaration()
        .ok()
        .flatten()
        .and_then(|file| file.wiki);
    let others = local
        .remotes()
        .of_projects()?
        .into_iter()
        .map(|(_, url)| url)
        .chain(declared)
        .filter_map(|url| parse(&url));
    if team
        .cloned()
        .into_iter()
        .chain(others.filter(|_| personal.is_some()))
        .any(|url| !url.backend.has_accounts() && url.is(&own))
    {
        let problem = format!("{own} cannot be both a project's wiki and your personal space");
        return Err(Error::refused(
            problem,
            "give the personal space a private repository of its own",
        )
        .into());
    }
    Ok(())
}

/// Tries a URL before it is recorded, so that a typo or another project's wiki changes nothing.
/// Gives the user's account there, if it has accounts.
pub(super) fn probe(
    local: &Local,
    project: Option<&ProjectKey>,
    url: &WikiUrl<'_>,
    joining: Joining,
) -> Result<Option<Author>, Error> {
    let account = url
        .backend
        .admit(&url.target(local, project, TIMEOUT), joining)?;
    // A back end with accounts has just been asked, and its token may hold only for a typed URL.
    if !joining.dry_run && account.is_none() {
        let _lock = lock(local, WikiId::of(project), 2 * TIMEOUT)?;
        let wiki = url.open(local, project, TIMEOUT)?;
        wiki.refresh()?;
        if wiki.info()?.project.as_ref() != project {
            return Err(Error::refused(
                format!("{url} holds another project's wiki, or a personal space"),
                "name a wiki of its own",
            ));
        }
    }
    Ok(account)
}
