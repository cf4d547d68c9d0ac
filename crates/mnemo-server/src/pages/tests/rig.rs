//! A site with one project, and a browser without a network.

use std::cell::Cell;
use std::sync::Arc;

use crate::pages::{LiveChat, Problem, Project, Request, Response, Session, Site, Viewer, respond};
use mnemo_entry::{Author, EntryType, ProjectKey};
use mnemo_orchestrator::{Layer, Memory, NewEntry, Written};

pub struct Rig {
    pub memory: Arc<Memory>,
    pub viewer: Viewer,
    pub may_edit: bool,
    pub chats: Vec<LiveChat>,
    pub fault: Option<Problem>,
    pub writes: Cell<usize>,
    pub session: Session,
}

impl Site for Rig {
    fn viewer(&self) -> Viewer {
        self.viewer.clone()
    }

    fn projects(&self) -> Result<Vec<Project>, Problem> {
        Ok(vec![Project::new("ACME".parse().unwrap(), self.may_edit)])
    }

    fn memory(&self, _: Option<&ProjectKey>) -> Result<Arc<Memory>, Problem> {
        self.fault
            .clone()
            .map_or_else(|| Ok(self.memory.clone()), Err)
    }

    fn live(&self) -> Result<Vec<LiveChat>, Problem> {
        Ok(self.chats.clone())
    }

    fn after_write(&self, _: Option<&ProjectKey>) {
        self.writes.set(self.writes.get() + 1);
    }
}

impl Rig {
    pub fn new() -> Self {
        let memory = Memory::in_memory("ACME".parse().unwrap(), Author::new("Tester", "")).unwrap();
        Self {
            memory: Arc::new(memory),
            viewer: Viewer::account("tester", "member"),
            may_edit: true,
            chats: Vec::new(),
            fault: None,
            writes: Cell::new(0),
            session: Session::new().unwrap(),
        }
    }

    pub fn add(&self, title: &str, body: &str) -> Written {
        self.memory.add(NewEntry::new(title, body)).unwrap()
    }

    pub fn add_personal(&self, title: &str, body: &str, entry_type: EntryType) -> Written {
        let mut new = NewEntry::new(title, body);
        (new.scope, new.entry_type) = (Some(Layer::Desk), Some(entry_type));
        self.memory.add(new).unwrap()
    }

    pub fn body(&self, entry: &str) -> String {
        self.memory.find(entry).unwrap().entry().body.clone()
    }

    pub fn send(&self, request: &Request) -> Response {
        respond(self, &self.session, request)
    }

    /// A page of the project.
    pub fn get(&self, rest: &str) -> Response {
        self.send(&Request::get(&format!("/ui/wiki/ACME{rest}")))
    }

    /// A filled-in form, with this session's token.
    pub fn form(&self, rest: &str, fields: &[(&str, &str)]) -> Request {
        let token = hidden(&self.get("/no-such-page"), "csrf");
        let form = form_urlencoded::Serializer::new(String::new())
            .append_pair("csrf", &token)
            .extend_pairs(fields)
            .finish();
        Request::post(&format!("/ui/wiki/ACME{rest}"), form)
    }

    pub fn post(&self, rest: &str, fields: &[(&str, &str)]) -> Response {
        self.send(&self.form(rest, fields))
    }
}

/// The value of a page's hidden field.
pub fn hidden(page: &Response, name: &str) -> String {
    let (_, rest) = page
        .body
        .split_once(&format!("name=\"{name}\" value=\""))
        .unwrap();
    rest.split('"').next().unwrap().to_owned()
}

#[track_caller]
pub fn shows(page: &Response, status: u16, text: &str) {
    assert!(
        page.status == status && page.body.contains(text),
        "wanted {status} with {text:?}, got {}: {}",
        page.status,
        page.body
    );
}
