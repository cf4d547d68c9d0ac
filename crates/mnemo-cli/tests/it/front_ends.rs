//! One action, carried out through any of the ways to reach a wiki.

use mnemo_testkit::{Json, Sandbox, Value, json};

use crate::cli::Cli;
use crate::served::{Listening, Served, bearer, status};
use crate::team::{Remote, by_hand, sync};

#[derive(Debug, Clone, Copy)]
pub enum FrontEnd {
    Cli,
    Mcp,
    Http,
    Pages,
    HandEdit,
    GitHost,
}

/// Each names its entry first.
#[derive(Debug, Clone, Copy)]
pub enum Action {
    Add(&'static str, &'static str),
    Read(&'static str),
    Replace(&'static str, &'static str, &'static str),
    Describe(&'static str, &'static str),
    Retype(&'static str, &'static str),
    Delete(&'static str),
    /// Adds this title and body in the place of the entry that comes last.
    Supersede(&'static str, &'static str, &'static str),
    /// Takes back the newest write.
    Undo,
}

/// A user who is connected to ACME, with whatever the front end needs.
pub struct Rig {
    pub user: Sandbox,
    front_end: FrontEnd,
    remote: Option<Remote>,
    server: Option<(Served, String)>,
}

impl Rig {
    pub fn connect(user: Sandbox, front_end: FrontEnd) -> Self {
        let user = by_hand(user);
        let (mut connect, mut remote, mut server) =
            (user.mnemo("connect --project ACME"), None, None);
        match front_end {
            FrontEnd::GitHost => {
                let made = remote.insert(Remote::new(&user, "team"));
                connect = connect.arg("--wiki").arg(&made.path);
            }
            FrontEnd::Http => {
                let served = Served::new(&user);
                let (url, token) = (served.proxy.url(), served.log_in(&user, "ada"));
                connect = connect.args(["--wiki", &url, "--personal-wiki", &url]);
                server = Some((served, token));
            }
            _ => {}
        }
        connect.ok();
        Self {
            user,
            front_end,
            remote,
            server,
        }
    }

    /// For a user who is connected already, and a front end that needs nothing more.
    pub fn of(user: Sandbox, front_end: FrontEnd) -> Self {
        Self {
            user,
            front_end,
            remote: None,
            server: None,
        }
    }

    /// Carries out an action that must succeed, and gives what the front end answered.
    pub fn perform(&self, action: Action) -> String {
        let shared: &[&Sandbox] = if self.remote.is_some() || self.server.is_some() {
            &[&self.user]
        } else {
            &[]
        };
        sync(shared);
        let answer = match self.front_end {
            FrontEnd::Cli => self.cli(action),
            FrontEnd::Mcp => self.mcp(action),
            FrontEnd::Http => self.http(action),
            FrontEnd::Pages => self.pages(action),
            FrontEnd::HandEdit | FrontEnd::GitHost => self.in_a_file(action),
        };
        sync(shared);
        answer
    }

    fn shown(&self, entry: &str) -> Value {
        self.user.json(&format!("knowledge show '{entry}'"))
    }

    fn last_receipt(&self) -> String {
        let writes = self.user.json("knowledge audit");
        writes["entries"][0]["receipt"].text().to_owned()
    }

    fn cli(&self, action: Action) -> String {
        let args: &[&str] = match action {
            Action::Add(title, body) => &["add", "--title", title, "--body", body],
            Action::Read(entry) => &["show", entry],
            Action::Replace(entry, old, new) => &["edit", entry, "--replace", old, new],
            Action::Describe(entry, text) => &["edit", entry, "--description", text],
            Action::Retype(entry, word) => &["edit", entry, "--type", word],
            Action::Delete(entry) => &["delete", entry],
            Action::Supersede(title, body, old) => {
                &["add", "--title", title, "--body", body, "--supersedes", old]
            }
            Action::Undo => &["undo", &self.last_receipt()],
        };
        let output = self.user.mnemo("knowledge").args(args).ok();
        output.stdout + &output.stderr
    }

    fn mcp(&self, action: Action) -> String {
        let (tool, arguments) = match action {
            Action::Add(title, body) => ("memory_write", json!({"title": title, "body": body})),
            Action::Read(key) => ("memory_read", json!({"key": key})),
            Action::Replace(key, old, new) => (
                "memory_edit",
                json!({"key": key, "old_text": old, "new_text": new}),
            ),
            Action::Describe(key, text) => {
                ("memory_edit", json!({"key": key, "description": text}))
            }
            Action::Delete(key) => ("memory_delete", json!({"key": key})),
            Action::Supersede(title, body, old) => (
                "memory_write",
                json!({"title": title, "body": body, "supersedes": [old]}),
            ),
            Action::Undo => ("memory_undo", json!({"receipt": self.last_receipt()})),
            Action::Retype(..) => panic!("no tool changes a type"),
        };
        call_tool(&self.user, tool, arguments)
    }

    fn http(&self, action: Action) -> String {
        let (served, token) = self.server.as_ref().unwrap();
        let (request, body) = match action {
            Action::Add(title, body) => (
                "POST /knowledge/add".to_owned(),
                json!({"project": "ACME", "title": title, "body": body}).to_string(),
            ),
            Action::Read(entry) => (
                format!("GET /knowledge/entries/{}?project=ACME", encoded(entry)),
                String::new(),
            ),
            Action::Undo => (
                format!("POST /knowledge/undo/{}?project=ACME", self.last_receipt()),
                String::new(),
            ),
            _ => panic!("no route edits, supersedes or deletes"),
        };
        let headers = bearer(token) + "content-type: application/json\r\n";
        let answer = served.server.ask(&request, &headers, &body);
        assert_eq!(status(&answer), 200, "{answer}");
        answer
    }

    fn pages(&self, action: Action) -> String {
        let browser = Browser::open(&self.user);
        let (entry, verb) = match action {
            Action::Read("Working agreements") => return browser.get("agreements"),
            Action::Read(entry) => return browser.get(&format!("entries/{}", encoded(entry))),
            Action::Replace(entry, ..) | Action::Describe(entry, _) | Action::Retype(entry, _) => {
                (entry, "edit")
            }
            Action::Delete(entry) => (entry, "delete"),
            Action::Supersede(..) => panic!("no form adds an entry in another's place"),
            Action::Undo => {
                let mut token = form_fields(&browser.get("new"));
                token.truncate(1);
                browser.post(&format!("receipts/{}/undo", self.last_receipt()), &token);
                return browser.get("");
            }
            Action::Add(title, body) => {
                let mut fields = form_fields(&browser.get("new"));
                fields.retain(|(name, _)| name != "title" && name != "body");
                fields.extend(
                    [("title", title), ("body", body)]
                        .map(|(name, value)| (name.to_owned(), value.to_owned())),
                );
                browser.post("new", &fields);
                return browser.get("");
            }
        };
        let path = format!("entries/{}/{verb}", encoded(entry));
        let mut fields = form_fields(&browser.get(&path));
        for (name, value) in &mut fields {
            match (name.as_str(), action) {
                ("body" | "description", Action::Replace(_, old, new)) => {
                    *value = value.replace(old, new)
                }
                ("description", Action::Describe(_, text)) => *value = text.to_owned(),
                _ => {}
            }
        }
        if let Action::Retype(_, word) = action {
            fields.push(("type".to_owned(), word.to_owned()));
        }
        browser.post(&path, &fields);
        browser.get("")
    }

    fn in_a_file(&self, action: Action) -> String {
        let (Action::Replace(entry, ..) | Action::Describe(entry, _) | Action::Retype(entry, _)) =
            action
        else {
            panic!("a file is only edited");
        };
        let shown = self.shown(entry);
        let edited = |text: String| {
            let field = |name: &str, value: &str| {
                let line = regex::Regex::new(&format!("(?m)^{name}: .*$")).unwrap();
                assert!(line.is_match(&text), "no {name} in {text}");
                line.replace(&text, format!("{name}: \"{value}\""))
                    .into_owned()
            };
            match action {
                Action::Replace(_, old, new) => {
                    let (head, tail) = text.rsplit_once(old).unwrap();
                    format!("{head}{new}{tail}")
                }
                Action::Describe(_, description) => field("description", description),
                Action::Retype(_, word) => field("type", word),
                _ => unreachable!(),
            }
        };
        let Some(remote) = &self.remote else {
            let path = shown["path"].text();
            self.user.write(path, edited(self.user.read(path)));
            return String::new();
        };
        let title = format!("title: {}", shown["title"].text());
        remote.commit(|person| {
            let [path] = &person.files_holding(person.checkout(), &title)[..] else {
                panic!("not one file has {title}");
            };
            person.write(path, edited(person.read(path)));
        });
        String::new()
    }
}

/// The text that a memory tool answers with. It must not be an error.
#[track_caller]
pub fn call_tool(user: &Sandbox, tool: &str, arguments: Value) -> String {
    let result = tool_result(user, tool, arguments);
    assert_ne!(result["isError"], true, "{result}");
    result["content"][0]["text"].text().to_owned()
}

#[track_caller]
pub fn tool_result(user: &Sandbox, tool: &str, arguments: Value) -> Value {
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let lines = [
        json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}),
    ];
    let served = user.mnemo("mcp serve");
    let answers = served.stdin(format!("{}\n{}\n", lines[0], lines[1])).ok();
    answers.json_lines()[1]["result"].clone()
}

/// A browser that has opened the link of `browse`.
pub struct Browser {
    pages: Listening,
    cookie: String,
}

impl Browser {
    pub fn open(user: &Sandbox) -> Self {
        let browse = user.mnemo("browse --no-open --listen 127.0.0.1:0");
        let pages = Listening::start(browse, &user.root().join("browse.log"));
        let entered = pages.ask(&format!("GET {}", pages.path), "", "");
        let (_, cookie) = entered.split_once("set-cookie: ").unwrap();
        let cookie = format!("cookie: {}\r\n", cookie.split(';').next().unwrap());
        Self { pages, cookie }
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> String {
        let request = format!("GET /ui/wiki/ACME/{path}");
        let answer = self.pages.ask(&request, &self.cookie, "");
        assert_eq!(status(&answer), 200, "{answer}");
        answer
    }

    pub fn post(&self, path: &str, fields: &[(String, String)]) {
        let form: Vec<String> = fields
            .iter()
            .map(|(name, value)| format!("{name}={}", encoded(value)))
            .collect();
        let request = format!("POST /ui/wiki/ACME/{path}");
        let answer = self.pages.ask(&request, &self.cookie, &form.join("&"));
        assert_eq!(status(&answer), 303, "{answer}");
    }
}

/// What a browser would send for the inputs and text areas of a page's main part.
pub fn form_fields(page: &str) -> Vec<(String, String)> {
    let field = r#"<input[^>]* name="(\w+)"[^>]* value="([^"]*)"|<textarea[^>]* name="(\w+)"[^>]*>\n([^<]*)"#;
    let (_, main) = page.split_once("<main").unwrap();
    let fields = regex::Regex::new(field).unwrap();
    let fields = fields.captures_iter(main).map(|found| found.extract().1);
    fields
        .map(|[name, value]| (name.to_owned(), value.to_owned()))
        .collect()
}

fn encoded(text: &str) -> String {
    text.bytes().map(|byte| format!("%{byte:02X}")).collect()
}
