//! A real `mnemo-cli serve`, behind a loopback proxy that records requests and can misbehave.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use mnemo_testkit::{Json, Run, Sandbox, Utf8PathBuf, Value};

use crate::cli::Cli;

/// A command that prints its URL and then listens until this is dropped.
pub struct Listening {
    child: Child,
    pub address: String,
    pub path: String,
}

impl Listening {
    pub fn start(run: Run, log: &Utf8PathBuf) -> Self {
        let mut command = run.to_command();
        command.stdin(Stdio::null()).stdout(Stdio::piped());
        let child = command.stderr(File::create(log).unwrap()).spawn().unwrap();
        let mut listening = Self {
            child,
            address: String::new(),
            path: String::new(),
        };
        let mut line = String::new();
        let mut stdout = BufReader::new(listening.child.stdout.as_mut().unwrap());
        stdout.read_line(&mut line).unwrap();
        let (_, url) = line.trim().split_once("http://").expect("it prints a URL");
        let (address, path) = url.split_once('/').unwrap_or((url, ""));
        (listening.address, listening.path) = (address.to_owned(), format!("/{path}"));
        listening
    }

    /// The whole answer to `request`, such as `GET /me`. Each of `headers` ends with CRLF.
    pub fn ask(&self, request: &str, headers: &str, body: &str) -> String {
        let (address, length) = (&self.address, body.len());
        let request = format!(
            "{request} HTTP/1.0\r\nhost: {address}\r\n{headers}content-length: {length}\r\n\r\n{body}"
        );
        exchange(address, &request)
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn exchange(address: &str, request: &str) -> String {
    let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
    stream.write_all(request.as_bytes()).unwrap();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

/// A request that reached a proxy. For a TLS handshake, `head` and `body` are empty.
#[derive(Debug, Clone)]
pub struct Seen {
    pub head: String,
    pub body: String,
    pub at: SystemTime,
}

impl Seen {
    pub fn is_batch(&self) -> bool {
        self.head.contains("/batches ")
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

/// What a proxy does with a request.
pub enum Move {
    Pass,
    /// Answers by itself, with a status line's tail and any headers, and a body.
    Answer(String, String),
    /// The server gets the request, and the client no answer.
    LoseAnswer,
    HangUp,
}

type Script = Box<dyn FnMut(&Seen) -> Move + Send>;

struct State {
    seen: Vec<Seen>,
    /// `None` once the proxy is dropped.
    script: Option<Script>,
}

pub struct Proxy {
    pub address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl Proxy {
    pub fn to(server: &Listening) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let state = Arc::new(Mutex::new(State {
            seen: Vec::new(),
            script: Some(Box::new(|_| Move::Pass)),
        }));
        let (address, shared, server) = (
            listener.local_addr().unwrap(),
            state.clone(),
            server.address.clone(),
        );
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let seen = read_request(&stream);
                let mut state = shared.lock().unwrap();
                let Some(script) = &mut state.script else {
                    return;
                };
                let chosen = if seen.head.is_empty() {
                    Move::HangUp
                } else {
                    script(&seen)
                };
                let onward = format!("{}connection: close\r\n\r\n{}", seen.head, seen.body);
                state.seen.push(seen);
                drop(state);
                let answer = match chosen {
                    Move::Pass => exchange(&server, &onward),
                    Move::Answer(status, body) => format!(
                        "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
                        body.len()
                    ),
                    Move::LoseAnswer => {
                        exchange(&server, &onward);
                        continue;
                    }
                    Move::HangUp => continue,
                };
                let _ = stream.write_all(answer.as_bytes());
            }
        });
        Self { address, state }
    }

    pub fn url(&self) -> String {
        format!("mnemo+http://{}", self.address)
    }

    /// Forgets what was seen, and follows `script` from now on.
    pub fn follow(&self, script: impl FnMut(&Seen) -> Move + Send + 'static) {
        *self.state.lock().unwrap() = State {
            seen: Vec::new(),
            script: Some(Box::new(script)),
        };
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.state.lock().unwrap().seen.clone()
    }

    pub fn batches(&self) -> Vec<Seen> {
        self.seen().into_iter().filter(Seen::is_batch).collect()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        // Held until the connection is made, so that the port is still this proxy's.
        if let Ok(mut state) = self.state.lock() {
            state.script = None;
            let _ = TcpStream::connect(self.address);
        }
    }
}

fn read_request(stream: &TcpStream) -> Seen {
    let (mut reader, mut head, mut length) = (BufReader::new(stream), String::new(), 0);
    let is_http = reader
        .fill_buf()
        .is_ok_and(|bytes| bytes.first().is_some_and(u8::is_ascii_uppercase));
    let mut line = String::new();
    while is_http && reader.read_line(&mut line).is_ok_and(|read| read > 2) {
        if let Some(value) = line.to_lowercase().strip_prefix("content-length:") {
            length = value.trim().parse().unwrap();
        }
        head += &std::mem::take(&mut line);
    }
    let mut body = String::new();
    reader.take(length).read_to_string(&mut body).unwrap();
    Seen {
        head,
        body,
        at: SystemTime::now(),
    }
}

pub struct Served {
    pub proxy: Proxy,
    pub server: Listening,
    pub data: Utf8PathBuf,
    pub log: Utf8PathBuf,
    operator: Sandbox,
}

impl Served {
    pub fn new(sandbox: &Sandbox) -> Self {
        let (data, log) = (sandbox.root().join("srv"), sandbox.root().join("srv.log"));
        let serve = sandbox
            .mnemo("-vv serve --listen 127.0.0.1:0 --data")
            .arg(&data);
        let server = Listening::start(serve, &log);
        Self {
            proxy: Proxy::to(&server),
            server,
            data,
            log,
            operator: sandbox.clone(),
        }
    }

    #[track_caller]
    pub fn admin(&self, words: &str) -> Value {
        let admin = self.operator.mnemo("admin --data").arg(&self.data);
        admin.words(words).arg("--json").ok().json()
    }

    /// Makes a member, and gives their token.
    #[track_caller]
    pub fn account(&self, name: &str) -> String {
        self.admin(&format!("add-user {name}"))["token"]
            .text()
            .to_owned()
    }

    /// Makes a member, logs `user` in as them, and gives the token.
    #[track_caller]
    pub fn log_in(&self, user: &Sandbox, name: &str) -> String {
        let token = self.account(name);
        user.mnemo("login").arg(self.proxy.url()).stdin(&token).ok();
        token
    }

    /// The JSON of a GET that does not pass the proxy.
    #[track_caller]
    pub fn get(&self, token: &str, route: &str) -> Value {
        let answer = self.server.ask(&format!("GET {route}"), &bearer(token), "");
        assert_eq!(status(&answer), 200, "{answer}");
        serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap()
    }
}

pub fn bearer(token: &str) -> String {
    format!("authorization: Bearer {token}\r\n")
}

pub fn status(answer: &str) -> u16 {
    answer.split(' ').nth(1).unwrap().parse().unwrap()
}
