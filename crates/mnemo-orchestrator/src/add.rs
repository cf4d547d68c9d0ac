//! New entries, pages and sections.

use mnemo_entry::kind::{Basis, classify};
use mnemo_entry::note::Note;
use mnemo_entry::{Entry, EntryId, EntryType, Form, Kind, Space};
use mnemo_screen::Waiver;
use mnemo_wiki::Action;

use crate::import::MOST_FILE_BYTES;
use crate::transaction::random;
use crate::{Destination, Error, Layer, Memory, Written, is_working_agreements};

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
    /// The name to link it by. Without one it is made from the title.
    pub name: Option<String>,
    /// The subagent whose own memory this is.
    pub agent: Option<String>,
    /// Lines of the body on which a finding of the secret check is passed on purpose.
    pub allowed_lines: Vec<usize>,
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

    /// Unless the writer has said otherwise, takes the type `user` from where a memory file has it:
    /// its frontmatter, or the start of its name.
    fn heed_user(&mut self) {
        let is_open =
            self.entry_type.is_none() && self.scope.is_none_or(|scope| scope == Layer::Desk);
        let name = self.name.as_deref().unwrap_or_default();
        if is_open && Note::parse(name, &self.body).entry_type == Some(EntryType::User) {
            self.entry_type = Some(EntryType::User);
        }
    }
}

impl Memory {
    /// Files a fact. In the project's wiki, `feedback` becomes a section of Working agreements.
    ///
    /// Repeating a recent write gives that write again, and makes no second entry.
    pub fn add(&self, new: NewEntry) -> Result<Written, Error> {
        let (space, entry) = self.compose(new)?;
        self.write_one(Action::Add, space, entry, None)
    }

    /// Makes a page that sections can be appended to. Its body may be empty.
    pub fn create_page(&self, mut new: NewEntry) -> Result<Written, Error> {
        if is_working_agreements(&new.title) {
            let fix = "add to it with `mnemo-cli page append-section \"Working agreements\" --title TITLE`";
            return Err(Error::refused(
                "every project has a Working agreements page already",
                fix,
            ));
        }
        if new.body.trim().is_empty() {
            new.body = format!("# {}", new.title);
        }
        let (space, mut entry) = self.compose(new)?;
        entry.form = Form::Page;
        self.write_one(Action::PageCreate, space, entry, None)
    }

    /// Adds a section to a page, or to Working agreements. It is stored and undone on its own.
    /// It takes the page's type and layer, so a personal section is refused for a team page.
    pub fn append_section(&self, page: &str, mut new: NewEntry) -> Result<Written, Error> {
        let parent = if is_working_agreements(page) {
            None
        } else {
            Some(self.find(page)?)
        };
        new.heed_user();
        let (is_users, on_desk) = (
            new.entry_type == Some(EntryType::User),
            new.scope == Some(Layer::Desk),
        );
        let would_be_shared = match &parent {
            Some(parent) => parent.space == Space::Project && (is_users || on_desk),
            None => is_users && !on_desk,
        };
        if would_be_shared {
            return Err(Error::refused(
                "the team reads every section of that page, and this one is meant to be personal",
                "file it with `mnemo-cli knowledge add`, which keeps it personal",
            ));
        }
        let Some(parent) = parent else {
            if !is_users {
                new.entry_type = Some(EntryType::Feedback);
            }
            new.scope = new.scope.or(Some(Layer::Project));
            let (space, entry) = self.compose(new)?;
            return self.write_one(Action::AppendSection, space, entry, None);
        };
        if parent.entry().form == Form::Section {
            return Err(Error::invalid(
                format!("{} is a section itself", parent.label()),
                "name the page that it belongs to",
            ));
        }
        if !is_users {
            new.entry_type = parent.entry().entry_type;
        }
        new.scope = Some(if parent.space == Space::Personal {
            Layer::Desk
        } else {
            Layer::Project
        });
        let (space, mut entry) = self.compose(new)?;
        (entry.form, entry.parent) = (Form::Section, Some(parent.entry().id));
        (entry.area, entry.project) = (parent.entry().area.clone(), parent.entry().project.clone());
        self.write_one(Action::AppendSection, space, entry, None)
    }

    /// The layer that a write with this scope and type lands in.
    pub fn layer_for(
        &self,
        scope: Option<Layer>,
        entry_type: Option<EntryType>,
    ) -> Result<Layer, Error> {
        let layer = match scope {
            _ if entry_type == Some(EntryType::User) => Layer::Desk,
            Some(layer) => layer,
            None if self.desk_first || self.project().is_none() => Layer::Desk,
            None => Layer::of(Space::Project, self.area()),
        };
        self.wiki(layer.space())?;
        if layer == Layer::Area && self.area().is_none() {
            return Err(Error::invalid(
                "there is no live area here",
                "set MNEMO_AREA, or work in a folder that .mnemo.json gives to an area",
            ));
        }
        Ok(layer)
    }

    fn compose(&self, mut new: NewEntry) -> Result<(Space, Entry), Error> {
        new.heed_user();
        let unscoped = new.agent.as_deref().filter(|_| new.scope.is_none());
        let home = unscoped.and_then(|agent| (self.home_of)(agent));
        new.scope = new.scope.or(home
            .as_ref()
            .filter(|home| home.space() == Space::Personal)
            .map(|_| Layer::Desk));
        let layer = self.layer_for(new.scope, new.entry_type)?;
        let entry_type = new.entry_type.unwrap_or(EntryType::Project);
        let form = form_for(layer.space(), Some(entry_type));
        let mut entry = Entry::new(
            EntryId::from_bytes(random()?),
            form,
            self.actor().clone(),
            self.now(),
        );
        entry.waivers = waivers_for(&new.body, &new.allowed_lines);
        (entry.title, entry.description, entry.body) = (new.title, new.description, new.body);
        (entry.entry_type, entry.kind, entry.agent) = (Some(entry_type), new.kind, new.agent);
        entry.name = new
            .name
            .as_deref()
            .map(|name| {
                mnemo_entry::note::markdown_stem(name)
                    .unwrap_or(name)
                    .to_owned()
            })
            .unwrap_or_default();
        let is_local = home == Some(Destination::Personal) && entry_type != EntryType::User;
        entry.project = self.project().filter(|_| is_local).cloned();
        entry.area = self.area().filter(|_| layer == Layer::Area).cloned();
        self.finish(layer.space(), &mut entry)?;
        entry.kind = entry.kind.or_else(|| {
            let (title, body) = (public(&entry.title), public(&entry.body));
            let description = public(entry.description.as_deref().unwrap_or_default());
            Some(classify(Basis::Type(entry_type), &title, &description, &body).kind)
        });
        Ok((layer.space(), entry))
    }

    /// Checks a new or edited text and resolves its links.
    pub(crate) fn finish(&self, space: Space, entry: &mut Entry) -> Result<(), Error> {
        if entry.title.len() + entry.body.len() + entry.description.as_ref().map_or(0, String::len)
            > MOST_FILE_BYTES as usize
        {
            return Err(Error::refused(
                "an entry may hold 16 MiB at most",
                "split it into several entries",
            ));
        }
        // A link inside a private passage must leave no trace, so links are read from the public text.
        let body = public(&entry.body);
        if public(&entry.title).trim().is_empty() {
            return Err(Error::invalid(
                "the title is empty",
                "give the entry a title that is not private",
            ));
        }
        if body.trim().is_empty()
            && public(entry.description.as_deref().unwrap_or_default())
                .trim()
                .is_empty()
        {
            return Err(Error::invalid(
                "there is nothing to store: the text is empty or private throughout",
                "give the entry a body",
            ));
        }
        entry.links = self.resolve_links(space, &body, &entry.links)?;
        Ok(())
    }
}

/// The text without its private passages. One with a stray marker is left for the screen to refuse.
fn public(text: &str) -> String {
    mnemo_screen::remove_private(text).map_or_else(
        |_| text.to_owned(),
        |public| public.into_text().into_owned(),
    )
}

/// The form that an entry of this type takes in a space.
pub(crate) fn form_for(space: Space, entry_type: Option<EntryType>) -> Form {
    match (space, entry_type) {
        (Space::Personal, _) => Form::Page,
        (Space::Project, Some(EntryType::Feedback)) => Form::Section,
        (Space::Project, _) => Form::Source,
    }
}

pub(crate) fn waivers_for(body: &str, lines: &[usize]) -> Vec<Waiver> {
    let Some(public) = mnemo_screen::remove_private(body)
        .ok()
        .filter(|_| !lines.is_empty())
    else {
        return Vec::new();
    };
    let findings = mnemo_screen::find_secrets(public.text()).into_iter();
    let placed = findings.map(|finding| (public.original_line(finding.offset()), finding));
    placed
        .filter(|(line, _)| lines.contains(line))
        .map(|(line, finding)| finding.waiver().at(format!("body:{line}")))
        .collect()
}
