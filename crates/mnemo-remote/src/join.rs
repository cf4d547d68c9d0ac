//! `connect` with remotes: which URL counts, and what is checked before anything is sent there.

use std::collections::HashSet;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_entry::note::{Note, markdown_stem};
use mnemo_entry::{Author, ProjectKey, Space};
use mnemo_local::{Access, Local};
use mnemo_orchestrator::Error;
use mnemo_orchestrator::connect::{
    self as steps, ConnectReport, Mode, Request, Step, StepName, StepStatus,
};
use mnemo_orchestrator::import::{Event, Status};
use mnemo_wiki::WikiClient;

use mnemo_wiki_http::HttpWiki;

use crate::WikiUrl;
use crate::login::client;
use crate::syncing::{Remotes, TIMEOUT, lock};

/// The remotes that the user names on the command line.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Wikis {
    /// The project's wiki. Naming it publishes the project's current entries there.
    pub project: Option<String>,
    /// A home for the personal space.
    pub personal: Option<String>,
    /// Accepts a remote that anyone can read.
    pub public: bool,
}

/// Like [`Local::connect`], with the remotes that `wikis`, this machine or `.mnemo.json` name.
/// An import then counts as landed, and archives, only after the push.
pub fn connect(
    local: &mut Local,
    project: &ProjectKey,
    request: &Request,
    wikis: &Wikis,
    events: &mut dyn FnMut(Event<'_>),
) -> Result<ConnectReport, mnemo_local::Error> {
    request.import.check()?;
    let (site, dry_run) = (local.site(), request.import.dry_run);
    if request.switches(&site) && steps::check(&site).is_err() {
        return local.connect(project, request, events);
    }
    let joins =
        request.mode == Mode::Connect || (local.connected().is_none() && request.switches(&site));
    let team = choose(local, project, wikis.project.as_deref(), joins)?;
    let personal = wikis
        .personal
        .as_deref()
        .map(|url| WikiUrl::parse(url, local.host().cwd()))
        .transpose()?;
    keep_apart(local, team.as_ref(), personal.as_ref())?;
    let mut new = Vec::new();
    for (space, url) in [(Some(project), &team), (None, &personal)] {
        let recorded = local.remote(space)?;
        // Naming a server for the personal space also says which account's it is.
        let is_new = |url: &&WikiUrl| {
            recorded != Some(url.to_string())
                || (space.is_none() && matches!(url, WikiUrl::Server(_)))
        };
        if let Some(url) = url.as_ref().filter(is_new) {
            let named = space.is_none() || wikis.project.is_some();
            new.push((
                space,
                url,
                probe(local, space, url, wikis.public, named, dry_run)?,
            ));
        }
    }

    let mut said = Vec::new();
    for (space, url, account) in &new {
        let name = if space.is_some() {
            Space::Project
        } else {
            Space::Personal
        };
        said.push(if dry_run {
            Step::new(
                StepName::Wiki,
                StepStatus::Planned,
                report_line!("the {name} wiki would be at {url}"),
            )
        } else {
            local.set_remote(*space, &url.to_string(), account.clone())?;
            Step::new(
                StepName::Wiki,
                StepStatus::Done,
                report_line!("the {name} wiki is at {url}"),
            )
        });
    }
    if let Some(url) = team
        .as_ref()
        .filter(|_| wikis.project.is_some() && !dry_run)
        && let Some(file) = local.declare_remote(project, &url.to_string())?
    {
        said.push(Step::new(
            StepName::Wiki,
            StepStatus::Done,
            report_line!(
                "{file} names the wiki; commit it, and a teammate only runs `mnemo-cli connect`"
            ),
        ));
    }
    let mut request = request.clone();
    request.shared = team.is_some();
    if let Some(programs) = request.programs.as_ref().filter(|_| !dry_run) {
        local.set_sync_program(&programs.cli)?;
    }
    if !dry_run && !local.shared(Some(project))?.is_empty() {
        request.remote = Some(Arc::new(Remotes {
            local: local.clone(),
            project: project.clone(),
        }));
    }
    let mut report = local.connect(project, &request, events)?;
    if !dry_run && local.config().embeddings.is_some() {
        local.after_write(Some(project));
    }
    let after_binding = usize::from(
        report
            .steps
            .first()
            .is_some_and(|step| step.name == StepName::Project),
    );
    report.steps.splice(after_binding..after_binding, said);
    if dry_run && team.is_some() {
        report.publishes = Some(publishes(
            local,
            project,
            &report,
            new.iter().any(|(space, ..)| space.is_some()),
        )?);
    }
    Ok(report)
}

/// The project's URL. A `.mnemo.json` can arrive by clone or pull, so it counts only where this
/// machine has nothing of that project to redirect or upload.
fn choose(
    local: &Local,
    project: &ProjectKey,
    named: Option<&str>,
    joins: bool,
) -> Result<Option<WikiUrl>, mnemo_local::Error> {
    if let Some(named) = named {
        return Ok(Some(WikiUrl::parse(named, local.host().cwd())?));
    }
    let recorded = local
        .remote(Some(project))?
        .map(|url| WikiUrl::parse(&url, local.host().cwd()))
        .transpose()?;
    let declaration = if joins { local.declaration()? } else { None };
    let Some((file, declared)) = declaration
        .filter(|file| file.project == *project)
        .and_then(|file| Some((file.path, file.wiki?)))
    else {
        return Ok(recorded);
    };
    let declared = WikiUrl::parse(&declared, file.parent().unwrap_or(&file)).map_err(|error| {
        Error::Refused {
            problem: format!("{file}: {error}"),
            fix: error.hint().unwrap_or_default(),
        }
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
        "if you trust that URL, `mnemo-cli connect --wiki {declared} --dry-run` shows what it would get; then run that without --dry-run"
    );
    Err(Error::Refused {
        problem: format!("{file} names the wiki {declared} for {project}, but this machine {has}"),
        fix,
    }
    .into())
}

fn has_entries(local: &Local, project: &ProjectKey) -> Result<bool, Error> {
    let wiki = local.wiki(Some(project), Access::Untouched);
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
fn keep_apart(
    local: &Local,
    team: Option<&WikiUrl>,
    personal: Option<&WikiUrl>,
) -> Result<(), mnemo_local::Error> {
    let parse = |url: &str| WikiUrl::parse(url, local.checkout().worktree_top()).ok();
    if personal.is_some() && local.config().memory_dir.is_some() {
        let fix = format!(
            "remove memory_dir from {}, or carry that folder between machines yourself",
            local.config_path()
        );
        return Err(Error::Refused {
            problem: "a personal wiki cannot be used together with memory_dir".to_owned(),
            fix,
        }
        .into());
    }
    let Some(own) = personal
        .cloned()
        .or(local.remote(None)?.as_deref().and_then(parse))
    else {
        return Ok(());
    };
    let declared = local
        .declaration()
        .ok()
        .flatten()
        .and_then(|file| file.wiki);
    let others = local
        .remotes()?
        .into_iter()
        .map(|(_, url)| url)
        .chain(declared)
        .filter_map(|url| parse(&url));
    if team
        .cloned()
        .into_iter()
        .chain(others.filter(|_| personal.is_some()))
        .any(|url| matches!(url, WikiUrl::Git(_)) && url.is(&own))
    {
        let problem = format!("{own} cannot be both a project's wiki and your personal space");
        return Err(Error::Refused {
            problem,
            fix: "give the personal space a private repository of its own".to_owned(),
        }
        .into());
    }
    Ok(())
}

/// Tries a URL before it is recorded, so that a typo or another project's wiki changes nothing.
/// For a server it gives the account, which is the author there.
fn probe(
    local: &Local,
    project: Option<&ProjectKey>,
    url: &WikiUrl,
    public: bool,
    named: bool,
    dry_run: bool,
) -> Result<Option<Author>, Error> {
    if let WikiUrl::Server(server) = url {
        let client = client(local, server, named)?;
        let me = client.me()?;
        if project.is_none() && me.role == "guest" {
            return Err(Error::Refused {
                problem: format!(
                    "{} is a guest at {url}, and a guest has no personal space there",
                    me.name
                ),
                fix: "leave --personal-wiki out, or name a private git repository".to_owned(),
            });
        }
        (!dry_run)
            .then(|| HttpWiki::new(client, project.cloned()).create())
            .transpose()?;
        return Ok(Some(me.author));
    }
    if is_the_codes_remote(local, url) {
        return Err(Error::Refused {
            problem: format!(
                "{url} is a remote of this checkout, so notes would be pushed into the code's branch"
            ),
            fix: "name a repository of its own; a host's wiki has a URL that ends in .wiki.git"
                .to_owned(),
        });
    }
    if !public && url.is_public(local, TIMEOUT)? {
        let problem = format!(
            "{url} can be read without logging in, so anyone could read what is pushed there"
        );
        return Err(Error::Refused {
            problem,
            fix: "make it private, or pass --public if that is what you want".to_owned(),
        });
    }
    if !dry_run {
        let _lock = lock(local, project, 2 * TIMEOUT)?;
        url.open(local, project, TIMEOUT)?.refresh()?;
    }
    Ok(None)
}

/// A wiki's URL differs from its project's by one word, and a push cannot be taken back.
fn is_the_codes_remote(local: &Local, url: &WikiUrl) -> bool {
    let mut git = mnemo_host::git::command(local.host());
    git.args(["config", "--null", "--get-regexp", r"^remote\..*\.url$"]);
    let listed = git.output().map(|ended| ended.stdout).unwrap_or_default();
    String::from_utf8_lossy(&listed)
        .split('\0')
        .filter_map(|setting| setting.split_once('\n'))
        .filter_map(|(_, code)| WikiUrl::parse(code, local.checkout().worktree_top()).ok())
        .any(|code| code.is(url))
}

/// The titles that a real run would give the team: what it imports and, to a new remote, what is here already.
fn publishes(
    local: &Local,
    project: &ProjectKey,
    report: &ConnectReport,
    is_new: bool,
) -> Result<Vec<String>, mnemo_local::Error> {
    let planned: Vec<_> = report
        .import
        .iter()
        .flat_map(|import| &import.entries)
        .filter(|entry| entry.status == Status::Planned)
        .collect();
    let leaving: HashSet<_> = planned
        .iter()
        .flat_map(|entry| entry.supersedes.iter().chain(&entry.moved_from))
        .collect();
    let memory = local.memory(Some(project), Access::Untouched)?;
    let mut filter = memory.filter();
    filter.space = Some(Space::Project);
    let mut rows = memory.list(&filter)?;
    let by_hand = added_by_hand(local, project, rows.iter().map(|row| row.name.as_str()));
    if !is_new {
        let waiting = local
            .sharing(Some(project))?
            .into_iter()
            .flat_map(|sharing| sharing.unpushed.entries)
            .collect::<HashSet<_>>();
        rows.retain(|row| waiting.contains(&row.id));
    }
    let here = rows
        .into_iter()
        .filter(|row| row.key.as_ref().is_none_or(|key| !leaving.contains(key)))
        .map(|row| row.title);
    Ok(here
        .chain(by_hand)
        .chain(
            planned
                .iter()
                .filter(|entry| entry.space == Some(Space::Project))
                .filter_map(|entry| entry.title.clone()),
        )
        .collect())
}

/// The titles of files that no command has adopted yet. A dry run may not, and the real run will.
fn added_by_hand<'a>(
    local: &Local,
    project: &ProjectKey,
    adopted: impl Iterator<Item = &'a str>,
) -> Vec<String> {
    let known: HashSet<String> = adopted.chain(["MEMORY"]).map(str::to_lowercase).collect();
    let below = |folder: &Utf8Path| -> Vec<Utf8PathBuf> {
        let found = folder.read_dir_utf8().into_iter().flatten().flatten();
        found.map(|file| file.into_path()).collect()
    };
    let wiki = local.wiki(Some(project), Access::Untouched);
    let mut files = below(wiki.root());
    files.extend(
        below(&wiki.root().join("areas"))
            .iter()
            .flat_map(|area| below(area)),
    );
    files.sort();
    let title = |file: &Utf8PathBuf| {
        let name = file.file_name().filter(|name| !name.starts_with('.'))?;
        markdown_stem(name).filter(|stem| !known.contains(&stem.to_lowercase()))?;
        let bytes = mnemo_host::fs::read_limited(file, 16 << 20).ok()?;
        Some(Note::parse(name, &String::from_utf8_lossy(&bytes)).title(None))
    };
    files.iter().filter_map(title).collect()
}
