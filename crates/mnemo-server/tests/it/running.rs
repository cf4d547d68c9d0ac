//! A running server, and accounts that call it.

use std::net::SocketAddr;
use std::thread::JoinHandle;

use camino::{Utf8Path, Utf8PathBuf};
use mnemo_server::{App, Caller, NewAccount, Role, Server};
use mnemo_wiki_http::{Client, HttpWiki};
use serde_json::{Value, json};
use tokio::sync::oneshot;

pub struct Running {
    pub app: App,
    pub address: SocketAddr,
    /// The server's `Debug` form, which lists its router's paths.
    pub debug: String,
    stop: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
    folder: tempfile::TempDir,
}

impl Running {
    pub fn new() -> Self {
        Self::prepared(|_| {})
    }

    /// `prepare` may make the data folder.
    pub fn prepared(prepare: impl FnOnce(&Utf8Path)) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let data = Utf8Path::from_path(folder.path()).unwrap().join("data");
        prepare(&data);
        let app = App::open(data).unwrap();
        let server = Server::bind(app.clone(), ([127, 0, 0, 1], 0).into()).unwrap();
        let (address, debug) = (server.address(), format!("{server:?}"));
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::spawn(move || server.run_until(stopped).unwrap());
        Self {
            app,
            address,
            debug,
            stop: Some((stop, thread)),
            folder,
        }
    }

    pub fn data(&self) -> Utf8PathBuf {
        Utf8Path::from_path(self.folder.path())
            .unwrap()
            .join("data")
    }

    pub fn user(&self, name: &str, role: Role) -> User {
        let mut new = NewAccount::new(name, role);
        new.may_create_agents = role == Role::Member;
        self.account(new)
    }

    pub fn account(&self, new: NewAccount) -> User {
        self.with_token(
            &self
                .app
                .add_account(&Caller::operator(), new)
                .unwrap()
                .token,
        )
    }

    /// A member who has made the project ACME.
    pub fn founder(&self, name: &str) -> User {
        let member = self.user(name, Role::Member);
        member.send("PUT /wikis/ACME", json!({})).ok();
        member
    }

    pub fn with_token(&self, token: &str) -> User {
        User {
            address: self.address,
            token: token.to_owned(),
        }
    }

    pub fn stop(&mut self) {
        if let Some((stop, thread)) = self.stop.take() {
            drop(stop);
            thread.join().unwrap();
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.stop();
    }
}

#[derive(Clone)]
pub struct User {
    address: SocketAddr,
    /// Empty for none.
    pub token: String,
}

impl User {
    pub fn get(&self, path: &str) -> Answer {
        self.request("GET", path, "", &[])
    }

    /// `route` is a method and a path.
    pub fn send(&self, route: &str, body: Value) -> Answer {
        let (method, path) = route.split_once(' ').unwrap();
        self.request(method, path, &body.to_string(), &[])
    }

    pub fn request(
        &self,
        method: &str,
        path: &str,
        body: &str,
        headers: &[(&str, &str)],
    ) -> Answer {
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None);
        let agent = ureq::Agent::from(config.build());
        let mut request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("http://{}{path}", self.address));
        if !self.token.is_empty() {
            request = request.header("authorization", format!("Bearer {}", self.token));
        }
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        let answer = if method.starts_with('P') {
            agent.run(request.body(body).unwrap())
        } else {
            agent.run(request.body(()).unwrap())
        };
        let (head, mut body) = answer.unwrap().into_parts();
        Answer {
            status: head.status.as_u16(),
            headers: head.headers,
            text: body.read_to_string().unwrap(),
        }
    }

    pub fn client(&self) -> Client {
        Client::new(
            format!("http://{}", self.address).parse().unwrap(),
            &self.token,
        )
        .unwrap()
    }

    pub fn wiki(&self, project: Option<&str>) -> HttpWiki {
        HttpWiki::new(self.client(), project.map(|key| key.parse().unwrap()))
    }

    /// The holder of the token in the answer to `route`.
    #[track_caller]
    pub fn obtain(&self, route: &str, body: Value) -> Self {
        let token = self.send(route, body).ok()["token"]
            .as_str()
            .unwrap()
            .to_owned();
        Self { token, ..*self }
    }

    #[track_caller]
    pub fn make_agent(&self, name: &str, owner: &str) -> Self {
        self.obtain(
            "POST /accounts",
            json!({"name": name, "role": "agent", "owner": owner}),
        )
    }

    /// Adds an entry of this type, working in ACME.
    pub fn add(&self, entry_type: &str, title: &str) -> Answer {
        self.send(
            "POST /knowledge/add",
            json!({"project": "ACME", "type": entry_type, "title": title, "body": format!("About {title}.")}),
        )
    }

    #[track_caller]
    pub fn find(&self, word: &str) -> Vec<String> {
        column(
            &self
                .get(&format!("/knowledge/find?project=ACME&q={word}"))
                .ok()["hits"],
            "title",
        )
    }

    /// Who did `action`, newest first, as far as this account sees the audit log.
    #[track_caller]
    pub fn audited(&self, action: &str) -> Vec<String> {
        column(&self.get(&format!("/audit?action={action}")).ok(), "actor")
    }
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub text: String,
}

impl Answer {
    #[track_caller]
    pub fn ok(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text);
        serde_json::from_str(&self.text).unwrap()
    }

    /// The error's code.
    #[track_caller]
    pub fn fails(&self, status: u16) -> String {
        assert_eq!(self.status, status, "{}", self.text);
        serde_json::from_str::<mnemo_wiki_http::wire::Problem>(&self.text)
            .unwrap()
            .error
    }

    #[track_caller]
    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }
}

#[track_caller]
pub fn column(rows: &Value, field: &str) -> Vec<String> {
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| row[field].as_str().unwrap().to_owned())
        .collect()
}

/// A write of a new entry as a client sends it, claiming another author.
pub fn write(number: u32, body: &str) -> Value {
    let at = "2026-01-02T03:04:05Z";
    json!({
        "change": {"receipt": format!("{number:012x}"), "action": "knowledge.add", "actor": "someone else", "at": at},
        "entry": {"id": format!("{number:032x}"), "title": format!("Note {number}"), "form": "source", "author": "someone else", "created": at, "updated": at, "body": body},
    })
}

pub fn batch(number: u32, writes: impl IntoIterator<Item = Value>) -> Value {
    json!({"id": format!("{number:032x}"), "writes": Vec::from_iter(writes)})
}
