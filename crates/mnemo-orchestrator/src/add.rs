//! New entries, pages and sections.

use mnemo_entry::kind::{Basis, classify};
use mnemo_entry::note::{self, Note};
use mnemo_entry::{
    Area, Author, Entry, EntryId, EntryType, Form, Holds, Kind, ProjectKey, Space, Target,
};
use mnemo_index::{Instructions, Lookup};
use mnemo_screen::Matter;
use mnemo_wiki::Action;

use crate::content::{self, public};
use crate::supersede::{may_supersede, supersede};
use crate::transaction::Transaction;
use crate::{
    Destination, Error, ErrorKind, Fix, Found, HeldBack, Layer, Memory, Outcome, OutcomeKind,
    Remark, Selector, Written, is_working_agreements,
};

/// What to remember.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct NewEntry {
    /// One line.
    pub title: String,
    /// Markdown.
    pub body: String,
    /// One line for lists and briefs.
    pub description: Option<String>,
    /// Without one it is `project`.
    pub entry_type: Option<EntryType>,
    /// What sort of knowledge it is. Without one, its type and wording decide.
    pub kind: Option<Kind>,
    /// Where it goes. Without one: the live area, else the project, else the desk. A `user` entry
    /// always goes to the desk, and so does one for a subagent whose own memory was personal.
    pub scope: Option<Layer>,
    /// The shared wiki that it goes to. With only one, the scope is enough.
    pub shared: Option<ProjectKey>,
    /// Whether it is personal whatever its `scope`. Unless that is the desk, it then shows in this project only.
    pub starts_personal: bool,
    /// The name to link it by. Without one it is made from the title.
    pub name: Option<String>,
    /// The subagent whose own memory this is.
    pub agent: Option<String>,
    /// Globs of the files that it is about, from the top of the checkout. A chat that touches one is given the entry.
    pub paths: Vec<String>,
    /// Patterns of the shell commands that it stops once in a chat, such as `npm install *`. Without any, an agreement
    /// stops what its words forbid; `none` switches that off.
    pub commands: Vec<String>,
    /// Where it is true. Unless stated, it rests on the changes of the writer's branch if it cites them
    /// or supersedes an entry. An agreement holds everywhere.
    pub holds: Option<Holds>,
    /// Lines of the body on which a finding of the secret check is passed on purpose.
    pub allowed_lines: Vec<usize>,
    /// The entries whose place it takes, under the same receipt. What it does not state of its type, scope, subagent, paths and commands, it takes from the first.
    pub supersedes: Vec<Selector>,
}

impl NewEntry {
    /// An entry with this title and body.
    pub fn new(title: impl Into<String>, body: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            body: body.into(),
            ..Self::default()
        }
    }

    pub(crate) fn is_for_shared(&self) -> bool {
        self.scope == Some(Layer::Shared) || self.shared.is_some()
    }

    /// Takes what the writer has not stated from the entry that this one supersedes.
    fn inherit_from(&mut self, old: &Found, live_area: Option<&Area>) {
        let entry = old.entry();
        self.entry_type = self.entry_type.or(entry.entry_type);
        if old.layer() != Layer::Area || entry.area.as_ref() == live_area {
            self.scope = self.scope.or(Some(old.layer()));
        }
        self.agent = self.agent.take().or(entry.agent.clone());
        if self.paths.is_empty() {
            self.paths = entry.paths();
        }
        if self.commands.is_empty() {
            self.commands = entry.commands();
        }
    }

    /// Unless the writer has said otherwise, takes the type `user` from where a memory file has it:
    /// its frontmatter, or the start of its name.
    fn infer_user_type(&mut self) {
        let is_open =
            self.entry_type.is_none() && self.scope.is_none_or(|scope| scope == Layer::Desk);
        let name = self.name.as_deref().unwrap_or_default();
        if is_open && Note::parse(name, &self.body).entry_type == Some(EntryType::User) {
            self.entry_type = Some(EntryType::User);
        }
    }
}

/// What a new entry is to be.
#[derive(Clone, Copy)]
pub(crate) enum Placement<'a> {
    Fact,
    Page,
    /// A section of this page.
    Section(&'a Selector),
}

/// Where a new entry goes.
pub(crate) struct Route {
    pub(crate) layer: Layer,
    /// The page that it is a section of, unless that is Working agreements.
    parent: Option<Found>,
    /// Whether it shows in this project only, although it is personal.
    stays_in_project: bool,
    /// Why it is personal, although it was meant for the team.
    held: Option<Matter>,
}

pub(crate) fn store(
    memory: &Memory,
    placement: Placement<'_>,
    mut new: NewEntry,
) -> Result<Outcome, Error> {
    let action = match placement {
        Placement::Fact => Action::Add,
        Placement::Section(_) => Action::AppendSection,
        Placement::Page if is_working_agreements(&new.title) => {
            return Err(Error::unmet(
                "every project has Working agreements already",
                Fix::AddAgreement,
            ));
        }
        Placement::Page => Action::PageCreate,
    };
    if action == Action::PageCreate && new.body.trim().is_empty() {
        new.body = format!("# {}", new.title);
    }
    let route = route(memory, placement, &mut new)?;
    let mut entry = compose(memory, &route, &new)?;
    if action == Action::PageCreate {
        entry.form = Form::Page;
    }
    let remark = check_superseded(memory, &route, &mut entry, &mut new)?;
    let replaced = new.supersedes.iter().map(|old| memory.find(old.clone()));
    let replaced = replaced.collect::<Result<Vec<_>, _>>()?;
    let place = (route.layer.space(), &entry);
    let target = memory.target_of_new(place, &replaced, route.parent.as_ref(), new.holds)?;
    let mut outcome = put(memory, (action, target.clone()), &route, entry, &new)?;
    if !new.supersedes.is_empty() {
        outcome = retire_superseded(memory, outcome, &new.supersedes, target)?;
    }
    outcome.remarks.extend(remark);
    Ok(outcome)
}

/// Checks that `entry` may replace what `new` supersedes, and gives it their pins and allowances.
/// If it was kept personal, the team's entries are taken off that list, and the remark says so.
fn check_superseded(
    memory: &Memory,
    route: &Route,
    entry: &mut Entry,
    new: &mut NewEntry,
) -> Result<Option<Remark>, Error> {
    let (space, mut staying) = (route.layer.space(), Vec::new());
    for selector in std::mem::take(&mut new.supersedes) {
        let old = memory.find_to_change(&selector)?;
        if (route.held.is_some() || new.starts_personal) && old.space == Space::Project {
            staying.push(old.label());
            continue;
        }
        may_supersede(memory, (space, None), &old)?;
        entry.pinned |= old.entry().pinned;
        if space == Space::Project {
            entry.allow_matters_of(old.entry());
        }
        new.supersedes.push(selector);
    }
    Ok((!staying.is_empty()).then(|| {
        Remark::Other(format!(
            "the team keeps {}, since a personal entry replaces none of theirs",
            staying.join(", ")
        ))
    }))
}

/// Retires `old` in favour of the entry that was just `stored`, and gives the outcome of both.
fn retire_superseded(
    memory: &Memory,
    stored: Outcome,
    old: &[Selector],
    target: Target,
) -> Result<Outcome, Error> {
    let Some(mut kept) = stored.entries().first().cloned() else {
        return Ok(stored);
    };
    // An entry that was there before has a receipt of its own, whose undo would delete it.
    let is_new = stored.kind == OutcomeKind::Wrote;
    let shared_receipt = is_new.then_some(kept.receipt);
    let mut outcome = match supersede(memory, kept.id.into(), old, (shared_receipt, Some(target))) {
        // The new entry is stored, and an error would say that nothing is.
        Err(error) if is_new => Outcome {
            held_back: vec![HeldBack {
                id: kept.id,
                key: kept.key.clone(),
                reason: format!("it is stored, but what it replaces is not retired: {error}"),
            }],
            ..Outcome::new(OutcomeKind::Several)
        },
        outcome => outcome?,
    };
    if let Some(receipt) = shared_receipt.or(outcome.receipt) {
        (kept.receipt, kept.stays) = (receipt, !is_new);
        outcome.receipt = Some(receipt);
        outcome.written.insert(0, kept);
    }
    outcome.remarks.extend(stored.remarks);
    Ok(outcome)
}

/// Writes `entry`, unless one with the same words is stored already.
fn put(
    memory: &Memory,
    (action, target): (Action, Target),
    route: &Route,
    entry: Entry,
    new: &NewEntry,
) -> Result<Outcome, Error> {
    let (space, mut transaction) = (route.layer.space(), Transaction::new(memory, action)?);
    transaction.target = Some(target);
    transaction.put(transaction.receipt(), space, entry, None)?;
    let Some(old) = stored_already(memory, space, transaction.first_entry(), new, action)? else {
        let stops = transaction
            .first_entry()
            .and_then(|new| crate::rules::remark(None, new));
        let written = Written {
            kept_personal: route.held,
            ..transaction.commit_one()?
        };
        let mut outcome = Outcome::one(OutcomeKind::Wrote, written);
        outcome.remarks.extend(stops);
        return Ok(outcome);
    };
    let rests_here = old
        .branch_versions
        .iter()
        .any(|it| memory.has_changes(&it.branch));
    if rests_here && new.holds == Some(Holds::Everywhere) {
        return crate::branch::choose(memory, &old.entry().id.into(), &Holds::Everywhere.into());
    }
    let mut written = transaction.instead_of_first(&old);
    let rests_on = old.branches.versions.iter().rfind(|it| it.holds_here);
    written.branch = rests_on.map(|it| it.name.clone());
    written.kept_personal = route.held;
    let change = &old.version.change;
    if change.action == action && change.actor.is(memory.actor()) {
        return Ok(Outcome::one(OutcomeKind::Repeated, written));
    }
    // The entry's own receipt would let this writer undo what someone else did.
    written.receipt = transaction.receipt();
    written.action = action;
    Ok(Outcome::new(OutcomeKind::AlreadyStored(Box::new(written))))
}

/// Decides the layer, and gives `new` the type that follows from its place.
pub(crate) fn route(
    memory: &Memory,
    placement: Placement<'_>,
    new: &mut NewEntry,
) -> Result<Route, Error> {
    new.infer_user_type();
    let old = new
        .supersedes
        .first()
        .map(|old| memory.find(old.clone()))
        .transpose()?;
    if let Some(old) = &old {
        new.inherit_from(old, memory.area());
    }
    new.agent = new
        .agent
        .as_deref()
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .map(str::to_owned);
    let parent = match placement {
        Placement::Section(page) if !new.starts_personal => page_for_section(memory, page, new)?,
        _ => None,
    };
    let unscoped = new.agent.as_deref().filter(|_| new.scope.is_none());
    let home = unscoped.and_then(|agent| memory.setup.machine.as_ref()?.subagent_home(agent));
    let is_personal = home
        .as_ref()
        .is_some_and(|home| home.space() == Space::Personal);
    let waits = new.starts_personal && new.scope != Some(Layer::Desk);
    let scope = if waits {
        Some(Layer::Desk)
    } else {
        new.scope.or(is_personal.then_some(Layer::Desk))
    };
    let layer = layer_for(memory, scope, new.entry_type)?;
    let held = match layer.space() {
        Space::Project => private_matter(memory, new)?,
        Space::Personal => None,
    };
    Ok(match held {
        None => Route {
            layer,
            parent,
            stays_in_project: (waits
                || home == Some(Destination::Personal)
                || old.is_some_and(|old| old.entry().project.is_some()))
                && layer == Layer::Desk
                && new.entry_type != Some(EntryType::User),
            held: None,
        },
        held => Route {
            layer: Layer::Desk,
            parent: None,
            stays_in_project: true,
            held,
        },
    })
}

/// The first private matter for which the team may not get `new`.
pub(crate) fn private_matter(memory: &Memory, new: &NewEntry) -> Result<Option<Matter>, Error> {
    let mut draft = Entry::new(
        EntryId::from_bytes([0; 16]),
        Form::Source,
        Author::default(),
        memory.now(),
    );
    (draft.title, draft.description, draft.body) = (
        public(&new.title),
        new.description.as_deref().map(public),
        public(&new.body),
    );
    draft.set_paths(&new.paths);
    content::set_commands(&mut draft, &new.commands)?;
    (draft.name, draft.agent) = (new.name.clone().unwrap_or_default(), new.agent.clone());
    for old in &new.supersedes {
        draft.allow_matters_of(memory.find(old.clone())?.entry());
    }
    Ok(draft.unallowed_matters().first().copied())
}

/// Finds the page, and gives `new` that page's type and layer. Working agreements is no stored page.
fn page_for_section(
    memory: &Memory,
    page: &Selector,
    new: &mut NewEntry,
) -> Result<Option<Found>, Error> {
    let parent = (!page.is_working_agreements())
        .then(|| memory.find(page.clone()))
        .transpose()?;
    let is_users = new.entry_type == Some(EntryType::User);
    let on_desk = new.scope == Some(Layer::Desk);
    let would_be_shared = match &parent {
        Some(parent) => parent.space == Space::Project && (is_users || on_desk),
        None => is_users && !on_desk,
    };
    if would_be_shared {
        let problem =
            "the team reads every section of that page, and this one is meant to be personal";
        return Err(Error::unmet(problem, Fix::AddPersonal));
    }
    let (entry_type, layer) = match &parent {
        None => (
            Some(EntryType::Feedback),
            new.scope.unwrap_or(Layer::Project),
        ),
        Some(parent) if parent.entry().form == Form::Section => {
            return Err(Error::invalid(
                format!("{} is a section itself", parent.label()),
                "name the page that it belongs to",
            ));
        }
        Some(parent) => (parent.entry().entry_type, Layer::of(parent.space, None)),
    };
    if !is_users {
        new.entry_type = entry_type;
    }
    new.scope = Some(layer);
    Ok(parent)
}

fn layer_for(
    memory: &Memory,
    scope: Option<Layer>,
    entry_type: Option<EntryType>,
) -> Result<Layer, Error> {
    let layer = match scope {
        _ if entry_type == Some(EntryType::User) => Layer::Desk,
        Some(layer) => layer,
        None if memory.setup.desk_first || memory.project().is_none() => Layer::Desk,
        None => Layer::of(Space::Project, memory.area()),
    };
    memory.wiki(layer.space())?;
    if layer == Layer::Area && memory.area().is_none() {
        return Err(Error::Unmet {
            kind: ErrorKind::Invalid,
            problem: "this folder is in no area".to_owned(),
            fix: Fix::EnterArea,
        });
    }
    Ok(layer)
}

fn compose(memory: &Memory, route: &Route, new: &NewEntry) -> Result<Entry, Error> {
    let entry_type = new.entry_type.unwrap_or(EntryType::Project);
    let form = Form::of(route.layer.space(), Some(entry_type));
    let mut entry = Entry::new(
        EntryId::from_bytes(memory.random()?),
        form,
        memory.actor().clone(),
        memory.now(),
    );
    content::allow_lines(&mut entry, &new.body, &new.allowed_lines)?;
    entry.title.clone_from(&new.title);
    entry.description.clone_from(&new.description);
    entry.body.clone_from(&new.body);
    entry.agent.clone_from(&new.agent);
    content::set_paths(&mut entry, &new.paths)?;
    content::set_commands(&mut entry, &new.commands)?;
    entry.entry_type = Some(entry_type);
    let name = new.name.as_deref().unwrap_or_default();
    entry.name = note::markdown_stem(name).unwrap_or(name).to_owned();
    entry.project = memory.project().filter(|_| route.stays_in_project).cloned();
    entry.area = memory
        .area()
        .filter(|_| route.layer == Layer::Area)
        .cloned();
    if let Some(page) = route.parent.as_ref().map(Found::entry) {
        entry.form = Form::Section;
        entry.parent = Some(page.id);
        entry.area.clone_from(&page.area);
        entry.project.clone_from(&page.project);
    }
    content::check(&entry)?;
    entry.links = memory.tie_links(route.layer.space(), &entry)?;
    entry.kind = new.kind.or_else(|| {
        let (title, body) = (public(&entry.title), public(&entry.body));
        let description = public(entry.description.as_deref().unwrap_or_default());
        Some(classify(Basis::Type(entry_type), &title, &description, &body).kind)
    });
    Ok(entry)
}

/// An entry with the title and text of `screened` that reaches everyone whom it would reach, and
/// agrees with all else that the writer `stated`.
fn stored_already(
    memory: &Memory,
    space: Space,
    screened: Option<&Entry>,
    stated: &NewEntry,
    action: Action,
) -> Result<Option<Found>, Error> {
    let Some(mut new) = screened.cloned() else {
        return Ok(None);
    };
    new.normalise();
    let name = mnemo_entry::portable_name(&new.name);
    let agrees = |old: &Entry| {
        let reaches = (old.area == new.area || (old.area.is_none() && stated.scope.is_none()))
            && (old.project.is_none() || old.project == new.project)
            && old.agent == new.agent;
        old.is_live()
            && reaches
            && (&old.title, old.text()) == (&new.title, &new.body)
            && (action == Action::Add || (old.form, old.parent) == (new.form, new.parent))
            && (new.description.is_none() || old.description == new.description)
            && (stated.entry_type.is_none() || old.entry_type == new.entry_type)
            && (stated.paths.is_empty() || old.paths() == new.paths())
            && (stated.commands.is_empty() || old.commands() == new.commands())
            && (stated.kind.is_none() || old.kind == new.kind)
            && (stated.name.is_none()
                || old.name == name
                || crate::find::is_renumbered(&old.name, &name))
    };
    let mut filter = memory.filter();
    filter.space = Some(space);
    // Chats are not told those, and the writer wants this one told.
    filter.instructions = Instructions::Excluded;
    filter.lookup = Some(Lookup::Titled(new.title.clone()));
    memory.level()?;
    for row in memory.rows(&filter)? {
        if let Some(found) = memory
            .get(space, row.id)?
            .filter(|found| agrees(found.entry()))
        {
            return Ok(Some(found));
        }
    }
    Ok(None)
}
