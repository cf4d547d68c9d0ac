//! One request of one viewer, and the wiki that it is about.

use std::fmt::Display;
use std::sync::Arc;

use maud::{Markup, html};
use mnemo_entry::{EntryId, Key, ProjectKey, Space};
use mnemo_index::Row;
use mnemo_orchestrator::{Found, Memory};
use mnemo_wiki::Revision;

use super::problem::Problem;
use super::request::{self, Request};
use super::session::Session;
use super::site::{Site, Viewer};
use crate::Project;

/// Stands for the personal space alone in a path. No project can have this key.
pub(crate) const PERSONAL: &str = "me";

pub(crate) struct Visit<'a> {
    pub(crate) site: &'a dyn Site,
    pub(crate) session: &'a Session,
    pub(crate) request: &'a Request,
    pub(crate) viewer: Viewer,
    pub(crate) projects: Vec<Project>,
    /// The project that the path names, else the first.
    pub(crate) project: Option<Project>,
}

impl Visit<'_> {
    pub(crate) fn memory(&self) -> Result<Arc<Memory>, Problem> {
        self.site.memory(self.project_key())
    }

    pub(crate) fn project_key(&self) -> Option<&ProjectKey> {
        self.project.as_ref().map(|project| &project.key)
    }

    /// The path of a page of this wiki. `rest` starts with `/` or `?`, or is empty.
    pub(crate) fn url(&self, rest: impl Display) -> String {
        let wiki = self.project_key().map_or(PERSONAL, ProjectKey::as_str);
        format!("/ui/wiki/{wiki}{rest}")
    }

    /// Links and forms hold ids, since a key may pass to another entry in a sync.
    pub(crate) fn entry_url(&self, id: EntryId, rest: &str) -> String {
        self.url(format_args!("/entries/{id}{rest}"))
    }

    /// A field that was filled in.
    pub(crate) fn field(&self, name: &str) -> Option<String> {
        let value = request::field(self.request, name)?;
        (!value.trim().is_empty()).then(|| value.trim().to_owned())
    }

    /// The keys of the shared wikis that are open here.
    pub(crate) fn shared_wikis(&self) -> Vec<ProjectKey> {
        let memory = self.memory().ok();
        let shared = memory.iter().flat_map(|memory| memory.shared());
        shared.filter_map(Memory::project).cloned().collect()
    }

    /// The shared wiki that a field names, as `shared:KEY`.
    pub(crate) fn shared_in(&self, name: &str) -> Option<ProjectKey> {
        self.field(name)?.strip_prefix("shared:")?.parse().ok()
    }

    pub(crate) fn may_edit(&self, space: Space) -> bool {
        match space {
            Space::Project => self
                .project
                .as_ref()
                .is_some_and(|project| project.may_edit),
            Space::Personal => self.viewer.personal.is_some(),
        }
    }

    pub(crate) fn may_change(&self, found: &Found) -> bool {
        self.may_edit(found.space) && !found.entry().external
    }

    pub(crate) fn require_edit(&self, space: Space) -> Result<(), Problem> {
        if self.may_edit(space) {
            return Ok(());
        }
        Err(
            Problem::new(403, format!("your account may not change the {space} wiki"))
                .with_hint("ask an admin for edit access"),
        )
    }

    /// The problem as this viewer may see it.
    pub(crate) fn shown(&self, problem: Problem) -> Problem {
        if self.viewer.is_local() {
            problem
        } else {
            problem.without_internals()
        }
    }

    /// A form that changes something.
    pub(crate) fn form(&self, action: &str, content: &Markup) -> Markup {
        html! { form method="post" action=(action) { (self.session.field()) (content) } }
    }

    /// The same, for a change that holds only for the revision on the screen.
    pub(crate) fn revision_form(
        &self,
        id: EntryId,
        revision: Revision,
        action: &str,
        content: &Markup,
    ) -> Markup {
        let content = html! { input type="hidden" name="revision" value=(revision); (content) };
        self.form(&self.entry_url(id, action), &content)
    }

    pub(crate) fn entry_form(&self, found: &Found, action: &str, content: &Markup) -> Markup {
        self.revision_form(found.entry().id, found.version.revision, action, content)
    }

    pub(crate) fn row_form(&self, row: &Row, action: &str, content: &Markup) -> Markup {
        self.revision_form(row.id, row.revision, action, content)
    }

    pub(crate) fn entry_link(&self, id: EntryId, key: Option<&Key>, title: &str) -> Markup {
        html! { a href=(self.entry_url(id, "")) { (title) } @if let Some(key) = key { " " span.key { (key) } } }
    }
}
