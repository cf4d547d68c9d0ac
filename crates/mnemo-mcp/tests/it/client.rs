//! A client that talks to a server on another thread, and keeps a transcript.

use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Write, pipe};

use mnemo_connect::{Mode, Request};
use mnemo_host::Host;
use mnemo_local::Local;
use mnemo_testkit::{Json, Sandbox, Utf8PathBuf, Value, json};

pub struct Client {
    sandbox: Sandbox,
    requests: PipeWriter,
    answers: BufReader<PipeReader>,
    transcript: String,
}

/// A checkout that is connected to ACME.
pub fn connected() -> Sandbox {
    let sandbox = Sandbox::new();
    connect(&sandbox, "ACME");
    sandbox
}

pub fn connect(sandbox: &Sandbox, project: &str) {
    let mut request = Request::default();
    request.mode = Mode::Connect;
    let mut local = Local::open(sandbox.host()).unwrap();
    local
        .connect(&project.parse().unwrap(), &request, &mut |_| {})
        .unwrap();
}

/// Sets a folder in `config.json`, and gives its path.
pub fn configure(sandbox: &Sandbox, key: &str) -> Utf8PathBuf {
    let folder = sandbox.home().join("notes");
    sandbox.write_json(
        sandbox.config_dir().join("config.json"),
        &json!({key: folder.as_str()}),
    );
    folder
}

/// The word that follows `label` in a result.
#[track_caller]
pub fn after(label: &str, result: &str) -> String {
    let (_, rest) = result
        .split_once(label)
        .unwrap_or_else(|| panic!("no {label} in:\n{result}"));
    rest.split_whitespace()
        .next()
        .unwrap()
        .trim_end_matches(['.', ','])
        .to_owned()
}

#[track_caller]
pub fn assert_holds(result: &str, text: &str) {
    assert!(result.contains(text), "no {text:?} in:\n{result}");
}

#[track_caller]
pub fn assert_lacks(result: &str, text: &str) {
    assert!(!result.contains(text), "{text:?} in:\n{result}");
}

pub fn initialize(version: &str) -> Value {
    let client = json!({"name": "test", "version": "1"});
    let params =
        json!({"protocolVersion": version, "capabilities": {"roots": {}}, "clientInfo": client});
    json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params})
}

pub fn serve(host: Host, mut input: impl BufRead, mut output: impl Write) -> io::Result<()> {
    mnemo_mcp::serve(host, Default::default(), &mut input, &mut output)
}

impl Client {
    /// A server that has heard nothing yet.
    pub fn start(sandbox: &Sandbox) -> Self {
        let ((input, requests), (answers, output)) = (pipe().unwrap(), pipe().unwrap());
        let host = sandbox.host();
        std::thread::spawn(move || serve(host, BufReader::new(input), output));
        Self {
            sandbox: sandbox.clone(),
            requests,
            answers: BufReader::new(answers),
            transcript: String::new(),
        }
    }

    pub fn new(sandbox: &Sandbox) -> Self {
        let mut client = Self::start(sandbox);
        client.ask(initialize("2025-11-25"));
        client.tell(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    pub fn in_area(sandbox: &Sandbox, area: &str) -> Self {
        Self::new(&sandbox.clone().with_var("MNEMO_AREA", area))
    }

    pub fn tell(&mut self, line: impl ToString) {
        self.requests
            .write_all((line.to_string() + "\n").as_bytes())
            .unwrap();
    }

    pub fn ask(&mut self, line: impl ToString) -> Value {
        self.tell(line);
        let mut answer = String::new();
        self.answers.read_line(&mut answer).unwrap();
        serde_json::from_str(&answer).expect("the server answers with a line of JSON")
    }

    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments, false)
    }

    #[track_caller]
    pub fn refused(&mut self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments, true)
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value, is_error: bool) -> String {
        let params = json!({"name": format!("memory_{tool}"), "arguments": arguments});
        let answer =
            self.ask(json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}));
        assert_eq!(answer["result"]["isError"], is_error, "{answer:#}");
        let text = answer["result"]["content"][0]["text"].text();
        let most = if tool == "brief" { 10_250 } else { 10_000 };
        assert!(
            text.chars().count() <= most,
            "{} characters",
            text.chars().count()
        );
        // The order of an object's fields depends on serde_json's features.
        let mut fields: Vec<_> = (arguments.as_object().unwrap().iter())
            .map(|(name, value)| format!(" {name}={value}"))
            .collect();
        fields.sort();
        self.transcript += &format!("> memory_{tool}{}\n{text}\n\n", fields.concat());
        text.to_owned()
    }

    /// The calls since this was last asked for.
    pub fn transcript(&mut self) -> String {
        self.sandbox.scrub(&std::mem::take(&mut self.transcript))
    }
}
