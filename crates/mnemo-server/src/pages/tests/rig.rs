//! A site with one project, and a browser without a network.

use std::cell::Cell;
use std::sync::Arc;

use crate::pages::{Problem, Request, Response, Session, Site, Viewer, respond};
use axum::http;
use mnemo_entry::{Author, EntryType, ProjectKey};
use mnemo_orchestrator::{Command, Layer, Memory, NewEntry, Outcome, Written};

use crate::live::Chat;
use crate::{Project, Role};

pub struct Rig {
    pub memory: Arc<Memory>,
    pub viewer: Viewer,
    pub may_edit: bool,
    pub chats: Vec<Chat>,
    pub fault: Option<Problem>,
    pub writes: Cell<usize>,
    pub session: Session,
}

impl Site for Rig {
    fn viewer(&self) -> Viewer {
        self.viewer.clone()
    }

    fn projects(&self) -> Result<Vec<Project>, Problem> {
        Ok(vec![Project {
            key: "ACME".parse().unwrap(),
            may_edit: self.may_edit,
            visible_to_guests: false,
        }])
    }

    fn memory(&self, _: Option<&ProjectKey>) -> Result<Arc<Memory>, Problem> {
        self.fault
            .clone()
            .map_or_else(|| Ok(self.memory.clone()), Err)
    }

    fn live(&self) -> Result<Vec<Chat>, Problem> {
        Ok(self.chats.clone())
    }

    fn run(&self, memory: &Memory, command: Command) -> Result<Outcome, Problem> {
        let outcome = memory.run(command)?;
        if outcome.receipt.is_some() {
            self.writes.set(self.writes.get() + 1);
        }
        Ok(outcome)
    }
}

impl Rig {
    pub fn new() -> Self {
        let memory = Memory::in_memory("ACME".parse().unwrap(), Author::new("Tester", "")).unwrap();
        Self {
            memory: Arc::new(memory),
            viewer: Viewer {
                role: Some(Role::Member),
                ..Viewer::local("tester")
            },
            may_edit: true,
            chats: Vec::new(),
            fault: None,
            writes: Cell::new(0),
            session: Session::new().unwrap(),
        }
    }

    pub fn add(&self, title: &str, body: &str) -> Written {
        self.memory
            .run(Command::Add(NewEntry::new(title, body)))
            .unwrap()
            .entries()[0]
            .clone()
    }

    pub(crate) fn add_personal(&self, title: &str, body: &str, entry_type: EntryType) -> Written {
        let mut new = NewEntry::new(title, body);
        (new.scope, new.entry_type) = (Some(Layer::Desk), Some(entry_type));
        self.memory.run(Command::Add(new)).unwrap().entries()[0].clone()
    }

    pub fn body(&self, entry: &str) -> String {
        self.memory.find(entry).unwrap().entry().body.clone()
    }

    pub fn send(&self, request: &Request) -> Response {
        respond(self, &self.session, request)
    }

    /// A page of the project.
    pub fn get(&self, rest: &str) -> Response {
        self.send(&get_request(&format!("/ui/wiki/ACME{rest}")))
    }

    /// A filled-in form, with this session's token.
    pub fn form(&self, rest: &str, fields: &[(&str, &str)]) -> Request {
        let token = hidden(&self.get("/no-such-page"), "csrf");
        let form = form_urlencoded::Serializer::new(String::new())
            .append_pair("csrf", &token)
            .extend_pairs(fields)
            .finish();
        post_request(&format!("/ui/wiki/ACME{rest}"), form)
    }

    pub fn post(&self, rest: &str, fields: &[(&str, &str)]) -> Response {
        self.send(&self.form(rest, fields))
    }
}

pub fn get_request(target: &str) -> Request {
    http::Request::get(target).body("".into()).unwrap()
}

pub fn post_request(target: &str, form: impl Into<String>) -> Request {
    http::Request::post(target)
        .body(form.into().into())
        .unwrap()
}

pub fn with_header(mut request: Request, name: &'static str, value: &str) -> Request {
    let value = http::HeaderValue::from_bytes(value.as_bytes()).unwrap();
    request.headers_mut().append(name, value);
    request
}

/// The value of a page's hidden field.
pub fn hidden(page: &Response, name: &str) -> String {
    let (_, rest) = page
        .body()
        .split_once(&format!("name=\"{name}\" value=\""))
        .unwrap();
    rest.split('"').next().unwrap().to_owned()
}

#[track_caller]
pub fn shows(page: &Response, status: u16, text: &str) {
    assert!(
        page.status().as_u16() == status && page.body().contains(text),
        "wanted {status} with {text:?}, got {}: {}",
        page.status().as_u16(),
        page.body()
    );
}
