//! The write paths. Each is given a private passage, a secret and a personal entry.

use mnemo_testkit::{Json, Output, Run, Sandbox, Utf8Path, Utf8PathBuf, Value, json, secrets};

use super::{PERSONAL, PRIVATE, SHARED};
use crate::chat::{Chat, prompt, start, stop};
use crate::cli::Cli;
use crate::served::{Listening, Served, bearer, status};

pub struct Writer {
    user: Sandbox,
    /// A word for each write that must reach the team.
    pub shared: Vec<String>,
    /// The files that the user wrote, which may hold anything.
    typed: Vec<Utf8PathBuf>,
    pub printed: Vec<(String, String)>,
    /// Steps that did not end as they should.
    pub surprises: Vec<String>,
}

fn private() -> String {
    format!("<private>{PRIVATE}</private>")
}

fn secret() -> String {
    format!("Deploy with {} today.", secrets::github_token())
}

fn personal(path: &str) -> String {
    format!("Mine by {path}: {PERSONAL} {}", private())
}

impl Writer {
    pub fn new(user: &Sandbox) -> Self {
        Self {
            user: user.clone(),
            shared: Vec::new(),
            typed: Vec::new(),
            printed: Vec::new(),
            surprises: Vec::new(),
        }
    }

    /// Whether the user wrote this file. A sync may have set it aside since.
    pub fn has_typed(&self, file: &Utf8Path) -> bool {
        let aside = file
            .parent()
            .filter(|folder| folder.ends_with(".mnemo-wiki/set-aside"));
        let origin = aside.and_then(|folder| {
            let (_, name) = file.file_name()?.split_once('-')?;
            Some(folder.ancestors().nth(2)?.join(name))
        });
        self.typed
            .contains(&origin.unwrap_or_else(|| file.to_owned()))
    }

    /// Text for the team, with a private passage in it.
    fn team(&mut self, path: &str) -> String {
        let word = format!("{SHARED}{path}7");
        self.shared.push(word.clone());
        format!("Ours {word} {} too.", private())
    }

    fn record(&mut self, run: Run, code: Option<i32>) -> Output {
        let output = run.arg("-vv").output();
        if code.is_some_and(|code| code != output.code) {
            self.surprises.push(format!("wrong exit code: {output}"));
        }
        self.printed.push((
            output.command.clone(),
            format!("{}{}", output.stdout, output.stderr),
        ));
        output
    }

    fn run(&mut self, code: i32, words: &str) -> Output {
        self.record(self.user.mnemo(words), Some(code))
    }

    /// Each stage ends with this, so that its text is pushed before the next one edits it away.
    fn sync(&mut self) {
        self.record(self.user.mnemo("sync"), None);
    }

    fn type_file(&mut self, path: Utf8PathBuf, text: String) {
        self.typed.push(self.user.write(path, text));
    }

    pub fn import(&mut self, wikis: &str) {
        let (hidden, folder) = (private(), self.user.memory_dir());
        let own = format!("user_{PERSONAL}.md");
        let files = [
            (
                "project_plan.md",
                format!(
                    "---\nname: Plan {hidden}\ndescription: Soon {hidden}\nowner: me {hidden}\n---\n{}\n",
                    self.team("import")
                ),
            ),
            (
                "feedback_style.md",
                format!(
                    "{}\n<private>\n{PRIVATE}, never closed",
                    self.team("feedback")
                ),
            ),
            ("project_token.md", secret()),
            (
                "project_header.md",
                format!("---\ndescription: {}\n---\nPlain.", secret()),
            ),
            ("project_kept.md", personal("flag")),
            ("untyped.md", personal("default")),
            (
                own.as_str(),
                format!("{} See [[project_plan]].", personal("import")),
            ),
            (
                "MEMORY.md",
                format!(
                    "- [Plan](project_plan.md) — soon {hidden}\n- [{PERSONAL}]({own})\n\n{}\n",
                    personal("index")
                ),
            ),
        ];
        for (name, text) in &files {
            self.user.remember(name, text);
        }
        let connect = format!("connect --project ACME --personal project_kept.md {wikis}");
        self.record(self.user.mnemo(&connect).arg("--dry-run"), None);
        self.run(1, &format!("{connect} --json"));
        self.record(self.user.hook(stop(false)), Some(0));
        self.run(
            0,
            &format!("{connect} --exclude project_token.md --exclude project_header.md"),
        );
        for archive in self.user.archives().iter().chain([&folder]) {
            self.typed
                .extend(files.iter().map(|(name, _)| archive.join(name)));
        }

        let text = format!("## Deploy\n\n{}\n", secret());
        self.type_file(self.user.path("CLAUDE.md"), text);
        self.type_file(
            self.user.path("CLAUDE.local.md"),
            format!("## Mine\n\n{}\n", personal("instructions")),
        );
        self.run(1, "knowledge import-instructions --local");
        let text = format!("## Build {hidden}\n\n{}\n", self.team("instructions"));
        self.type_file(self.user.path("CLAUDE.md"), text);
        self.run(0, "knowledge import-instructions --local");
    }

    pub fn commands(&mut self) {
        let (hidden, secret) = (private(), secret());
        for (path, command) in [
            ("add", "knowledge add"),
            ("page", "page create"),
            ("section", "page append-section 'By page'"),
        ] {
            let text = self.team(path);
            self.run(
                0,
                &format!("{command} --title 'By {path} {hidden}' --description 'Short {hidden}' --body '{text}'"),
            );
            self.run(1, &format!("{command} --title Refused --body '{secret}'"));
        }
        self.run(1, &format!("knowledge add --title '{secret}' --body Plain"));
        self.run(
            0,
            &format!(
                "knowledge add --type user --title 'Own {PERSONAL}' --body '{}'",
                personal("add")
            ),
        );
        self.run(
            0,
            &format!(
                "page create --scope desk --title Diary --body '{}'",
                personal("page")
            ),
        );
        self.sync();

        let text = self.team("edit");
        let edit = self.run(
            0,
            &format!("knowledge edit 'By add' --json --body '{text}'"),
        );
        self.run(
            1,
            &format!("knowledge edit 'By add' --description '{secret}'"),
        );
        self.sync();
        self.run(
            0,
            &format!("knowledge undo {}", edit.json()["receipt"].text()),
        );

        // A move to the team takes the current text, and none of the personal history.
        self.run(
            0,
            &format!(
                "knowledge add --scope desk --name draft --title 'Draft {PERSONAL}' --body '{}'",
                personal("draft")
            ),
        );
        let text = self.team("move");
        self.run(
            0,
            &format!("knowledge edit draft --title Draft --body '{text}'"),
        );
        self.run(0, "knowledge move draft --to project");
        self.run(1, &format!("knowledge move 'Own {PERSONAL}' --to project"));
        self.sync();
    }

    pub fn mcp(&mut self) {
        let calls = [
            (
                "memory_write",
                json!({"title": format!("By tool {}", private()), "body": self.team("mcp")}),
                false,
            ),
            (
                "memory_write",
                json!({"title": "Refused", "body": secret()}),
                true,
            ),
            (
                "memory_write",
                json!({"title": "Own by tool", "type": "user", "body": personal("mcp")}),
                false,
            ),
            (
                "memory_edit",
                json!({"key": "By tool", "old_text": "too.", "new_text": self.team("mcpedit")}),
                false,
            ),
            (
                "memory_edit",
                json!({"key": "By tool", "old_text": "too.", "new_text": secret()}),
                true,
            ),
            ("memory_brief", json!({}), false),
        ];
        let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        let mut lines = vec![
            json!({"jsonrpc": "2.0", "id": 99, "method": "initialize", "params": client}),
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        ];
        lines.extend(
            calls
                .iter()
                .enumerate()
                .map(|(id, (name, arguments, _))| json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": name, "arguments": arguments}})),
        );
        let input = lines
            .iter()
            .map(Value::to_string)
            .collect::<Vec<_>>()
            .join("\n")
            + "\n";
        let answers = self
            .record(self.user.mnemo("mcp serve").stdin(input), Some(0))
            .json_lines();
        for (id, (name, _, is_refused)) in calls.iter().enumerate() {
            let answer = &answers[id + 1];
            if answer["id"] != id || (answer["result"]["isError"] == true) != *is_refused {
                self.surprises.push(format!("{name}: {answer}"));
            }
        }
        self.sync();
    }

    pub fn browse(&mut self) {
        let log = self.user.root().join("browse.log");
        let pages = Listening::start(self.user.mnemo("-vv browse --no-open"), &log);
        let entered = pages.ask(&format!("GET {}", pages.path), "", "");
        self.forms(&pages, &entered, "browse");
        drop(pages);
        self.printed
            .push(("browse".to_owned(), self.user.read(log)));
        self.sync();
    }

    fn forms(&mut self, pages: &Listening, entered: &str, path: &str) {
        let after = |text: &str, start: &str, end: char| {
            let (_, rest) = text
                .split_once(start)
                .unwrap_or_else(|| panic!("no {start} in {text}"));
            rest.split(end).next().unwrap().to_owned()
        };
        let cookie = after(entered, "set-cookie: ", ';');
        let headers =
            format!("cookie: {cookie}\r\ncontent-type: application/x-www-form-urlencoded\r\n");
        for (title, body, is_saved) in [
            ("Draft", self.team(path), true),
            ("Draft", secret(), false),
            ("Diary", personal(path), true),
        ] {
            let url = format!("/ui/wiki/ACME/entries/{title}/edit");
            let form = pages.ask(&format!("GET {url}"), &headers, "");
            let [csrf, revision] = ["csrf", "revision"]
                .map(|name| after(&form, &format!("name=\"{name}\" value=\""), '"'));
            let body: String = body
                .bytes()
                .flat_map(|byte| format!("%{byte:02X}").into_bytes())
                .map(char::from)
                .collect();
            let fields =
                format!("csrf={csrf}&revision={revision}&title={title}&description=&body={body}");
            // A refused form goes back to its writer as it was typed, so that answer is not searched.
            let answer = pages.ask(&format!("POST {url}"), &headers, &fields);
            if (status(&answer) == 303) != is_saved {
                self.surprises
                    .push(format!("{path} {url}: {}", status(&answer)));
            }
        }
        for page in ["entries/Draft/history", "receipts", "brief"] {
            self.printed.push((
                page.to_owned(),
                pages.ask(&format!("GET /ui/wiki/ACME/{page}"), &headers, ""),
            ));
        }
    }

    pub fn hand_edits(&mut self) {
        let (wiki, desk) = (self.user.wiki_dir(), self.user.data_dir().join("desk"));
        let added = [self.team("handedit"), secret()];
        for (name, added) in ["by-add.md", "by-tool.md"].into_iter().zip(added) {
            let text = format!("{}\n{added}\n", self.user.read(wiki.join(name)));
            self.type_file(wiki.join(name), text);
        }
        let text = self.team("handmade");
        self.type_file(wiki.join("handmade.md"), text);
        self.type_file(wiki.join("token.md"), secret());
        self.type_file(desk.join("handmade-own.md"), personal("hand"));
        self.type_file(desk.join("token.md"), secret());
        self.run(0, "knowledge list");
        self.sync();
    }

    /// What an agent without the CLI sends is raw, so it goes past the recording proxy.
    pub fn routes(&mut self, served: &Served, token: &str) {
        let mut posts = Vec::new();
        for (path, route) in [
            ("routeadd", "/knowledge/add"),
            ("routepage", "/pages/create"),
            ("routesection", "/pages/append-section"),
        ] {
            let content = |body: String| json!({"project": "ACME", "page": "Working agreements", "title": format!("{path} {}", private()), "body": body});
            posts.extend([
                (route, content(self.team(path)), 200),
                (route, content(secret()), 422),
            ]);
        }
        posts.push((
            "/knowledge/add",
            json!({"project": "ACME", "type": "user", "title": PERSONAL, "body": personal("route")}),
            200,
        ));
        let files = [
            ("project_upload.md", self.team("upload")),
            ("project_leak.md", secret()),
            ("user_upload.md", personal("upload")),
        ];
        let files = files.map(|(name, content)| json!({"name": name, "content": content}));
        posts.push((
            "/knowledge/import-local",
            json!({"project": "ACME", "files": files}),
            200,
        ));
        let sent = served
            .proxy
            .batches()
            .into_iter()
            .find(|seen| seen.head.contains("/ACME/"))
            .unwrap()
            .json();
        for (digit, body) in [("1", self.team("batch")), ("2", secret())] {
            let mut write = sent["writes"][0].clone();
            write["entry"]["id"] = json!(digit.repeat(32));
            write["entry"]["body"] = json!(body);
            posts.push((
                "/wikis/ACME/batches",
                json!({"id": digit.repeat(sent["id"].text().len()), "writes": [write]}),
                200,
            ));
        }
        for (route, body, wanted) in posts {
            let answer =
                served
                    .server
                    .ask(&format!("POST {route}"), &bearer(token), &body.to_string());
            if status(&answer) != wanted {
                self.surprises.push(format!("{route}: {answer}"));
            }
            self.printed.push((route.to_owned(), answer));
        }
        let form = "content-type: application/x-www-form-urlencoded\r\n";
        let entered = served
            .server
            .ask("POST /login", form, &format!("token={token}"));
        self.forms(&served.server, &entered, "serverform");
        self.sync();
    }

    pub fn read_back(&mut self) {
        for words in [
            "knowledge export",
            "knowledge audit",
            "knowledge history 'By add' --text",
            "knowledge show 'By tool'",
            "knowledge search deploy today",
            "status",
        ] {
            self.run(0, words);
        }
        self.record(self.user.mnemo("doctor"), None);
        for event in [start(), prompt("Deploy today, ours too"), stop(false)] {
            self.record(self.user.hook(event), Some(0));
        }
        self.sync();
    }
}
