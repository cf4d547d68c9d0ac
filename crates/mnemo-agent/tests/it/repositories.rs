//! A file's notes come from the repository and the area that hold it.

use mnemo_connect::Request;
use mnemo_entry::EntryType;
use mnemo_local::{Asker, Local};
use mnemo_orchestrator::{Command, NewEntry};
use mnemo_testkit::{Json, Sandbox, Value, json};

use crate::chat::{context, prompt, reply, start};

const RETRY: &str = "src/retry.py";

pub(crate) fn connect(sandbox: &Sandbox, project: &str) {
    let mut local = Local::open(sandbox.host()).unwrap();
    let report = local.connect(&project.parse().unwrap(), &Request::default(), &mut |_| {});
    assert!(report.unwrap().succeeded());
}

fn add(sandbox: &Sandbox, folder: &str, new: NewEntry) {
    let local = Local::open(sandbox.host().with_cwd(sandbox.path(folder))).unwrap();
    local
        .session(Asker::Command)
        .unwrap()
        .run(Command::Add(new))
        .unwrap();
}

fn about_retry(name: &str) -> NewEntry {
    let body = format!("In src/retry.py `MAX_RETRIES` is 3, says {name}.");
    NewEntry::new(format!("Retries of {name}"), body)
}

/// A connected repository with a note on its `src/retry.py`, and an agreement that stops `npm install`.
fn repository(sandbox: Sandbox, project: &str) -> Sandbox {
    sandbox.write(RETRY, "MAX_RETRIES = 3\n");
    sandbox.git(["add", "--all"]);
    sandbox.git(["commit", "--quiet", "-m", "Start"]);
    connect(&sandbox, project);
    add(&sandbox, "", about_retry(project));
    let mut rule = NewEntry::new("Packages", format!("{project} installs with pnpm."));
    (rule.entry_type, rule.commands) =
        (Some(EntryType::Feedback), vec!["npm install *".to_owned()]);
    add(&sandbox, "", rule);
    sandbox
}

fn user() -> Sandbox {
    Sandbox::new().with_var("MNEMO_BACKGROUND_SYNC", "0")
}

fn tool(chat: &str, name: &str, input: Value) -> Value {
    json!({"hook_event_name": "PostToolUse", "session_id": chat, "tool_name": name, "tool_input": input})
}

fn read(chat: &str, path: impl AsRef<str>) -> Value {
    tool(chat, "Read", json!({"file_path": path.as_ref()}))
}

fn raise_retries(sandbox: &Sandbox, chat: &str, file: &str) -> Value {
    let path = sandbox.write(file, "MAX_RETRIES = 5\n");
    let edit = json!({"file_path": path, "old_string": "MAX_RETRIES = 3", "new_string": "MAX_RETRIES = 5"});
    tool(chat, "Edit", edit)
}

#[track_caller]
fn assert_told(told: Option<String>, wanted: &[&str], unwanted: &[&str]) {
    let told = told.unwrap_or_default();
    assert!(
        wanted.iter().all(|it| told.contains(it)),
        "no {wanted:?} in: {told}"
    );
    assert!(
        !unwanted.iter().any(|it| told.contains(it)),
        "{unwanted:?} in: {told}"
    );
}

#[test]
fn another_repository_gives_its_own_notes_agreements_and_rules() {
    let acme = repository(user(), "ACME");
    let beta = repository(acme.second_checkout("beta"), "BETA");
    let all = [
        "From the project BETA",
        "says BETA",
        "BETA installs with pnpm",
    ];
    assert_told(
        context(&acme, read("one", beta.path(RETRY))),
        &all,
        &["ACME"],
    );
    assert_eq!(context(&acme, read("one", beta.path(RETRY))), None);
    assert_told(
        context(&acme, read("one", RETRY)),
        &["says ACME"],
        &["BETA"],
    );

    let mut in_subagent = read("one", beta.path(RETRY));
    (in_subagent["agent_id"], in_subagent["agent_type"]) = (json!("a1"), json!("Explore"));
    assert_told(context(&acme, in_subagent), &all, &["ACME"]);
    reply(&acme, start());
    assert_told(
        context(&acme, read("one", beta.path(RETRY))),
        &all,
        &["ACME"],
    );

    let in_beta = |line: &str| json!({"command": format!("cd {} && {line}", beta.checkout())});
    assert_told(
        context(&acme, tool("shell", "Bash", in_beta("cat src/retry.py"))),
        &all,
        &["ACME"],
    );
    let mut install = tool("rule", "Bash", in_beta("npm install left-pad"));
    install["hook_event_name"] = json!("PreToolUse");
    let denial = reply(&acme, install).unwrap()["hookSpecificOutput"]["permissionDecisionReason"]
        .text()
        .to_owned();
    assert_told(Some(denial), &["BETA installs with pnpm"], &["ACME"]);

    let there = beta.checkout();
    for (line, stops, passes) in [
        (
            format!("git -C {there} status && npm install x"),
            "ACME installs",
            "BETA",
        ),
        (
            format!("cd {there} && ls && cd - && npm install x"),
            "ACME installs",
            "BETA",
        ),
        (
            format!("(cd {there} && ls); npm install"),
            "ACME installs",
            "BETA",
        ),
        (
            format!("(cd {there}; ls); (npm install)"),
            "ACME installs",
            "BETA",
        ),
        (
            format!("(cd {there}; (ls); npm install)"),
            "BETA installs",
            "ACME",
        ),
        (
            format!("bash -c 'cd {there}; ls'; npm install"),
            "ACME installs",
            "BETA",
        ),
        (
            format!("bash <<E\ncd {there}\nE\nnpm install"),
            "ACME installs",
            "BETA",
        ),
        (
            format!("pushd {there}; ls; popd; npm install"),
            "ACME installs",
            "BETA",
        ),
        (
            format!("echo $(npm install); cd {there}; ls"),
            "ACME installs",
            "BETA",
        ),
        (
            format!("npm install --prefix={there}"),
            "BETA installs",
            "ACME",
        ),
        (
            format!("git status; cd {there} && npm install 'x y'"),
            "BETA installs",
            "ACME",
        ),
    ] {
        let mut call = tool(&line, "Bash", json!({"command": line}));
        call["hook_event_name"] = json!("PreToolUse");
        assert_told(
            reply(&acme, call).map(|it| it.to_string()),
            &[stops],
            &[passes],
        );
    }

    let worktree = beta.worktree("beta-feature");
    assert_told(
        context(&acme, read("worktree", worktree.path(RETRY))),
        &all,
        &["ACME"],
    );
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(beta.checkout(), acme.path("linked")).unwrap();
        assert_told(
            context(&acme, read("link", "linked/src/retry.py")),
            &all,
            &["ACME"],
        );
    }
    let edit = raise_retries(&beta, "edit", RETRY);
    assert_told(
        context(&acme, edit),
        &["changed from 3 to 5", "says BETA"],
        &["ACME"],
    );

    let parent = acme.plain_folder("parent");
    repository(acme.second_checkout("parent/gamma"), "GAMMA");
    assert_told(context(&parent, start()), &["GAMMA (gamma)"], &[]);
    assert_told(
        context(&parent, read("one", "gamma/src/retry.py")),
        &["says GAMMA", "GAMMA installs"],
        &[],
    );

    let mut asked = prompt("What is MAX_RETRIES in the retries of GAMMA?");
    asked["session_id"] = json!("asking");
    let recalled = ["From the project GAMMA", "says GAMMA"];
    assert_told(context(&parent, asked.clone()), &recalled, &["ACME"]);
    assert_eq!(context(&parent, asked), None);

    let mut own = NewEntry::new("Stashes", "I lose what I stash.");
    (own.entry_type, own.commands) = (Some(EntryType::User), vec!["git stash *".to_owned()]);
    add(&acme, "", own);
    let before = |line: &str| {
        let mut call = tool(line, "Bash", json!({"command": line}));
        call["hook_event_name"] = json!("PreToolUse");
        reply(&parent, call).map(|it| it.to_string())
    };
    assert_told(before("git stash"), &["I lose what I stash"], &[]);
    assert_eq!(before("(cd gamma; ls); npm install"), None);
    for line in [
        "(cd gamma && npm install)",
        "npm --prefix gamma install",
        "for name in */; do (cd \"$name\" && npm install); done",
    ] {
        assert_told(before(line), &["GAMMA installs"], &[]);
    }
}

#[test]
fn only_a_repository_that_this_profile_connected_gives_notes() {
    let acme = repository(user(), "ACME");
    let nested = acme.second_checkout(acme.path("vendor/lib").as_str());
    for clone in [&acme.second_checkout("clone"), &nested] {
        clone.write(".mnemo.json", r#"{"project": "ACME"}"#);
        let file = clone.write(RETRY, "MAX_RETRIES = 3\n");
        assert_eq!(context(&acme, read("one", file)), None);
    }
    let at_work = acme
        .second_checkout("work")
        .with_var("CLAUDE_CONFIG_DIR", acme.home().join(".claude-work"));
    let work = repository(at_work, "WORK");
    assert_eq!(context(&acme, read("one", work.path(RETRY))), None);

    let second = acme.second_checkout("second");
    connect(&second, "ACME");
    let file = second.write(RETRY, "MAX_RETRIES = 3\n");
    assert_told(context(&acme, read("one", file)), &["says ACME"], &["pnpm"]);
    assert_eq!(context(&acme, read("one", RETRY)), None);
}

#[test]
fn a_note_of_an_area_means_that_areas_file() {
    let sandbox = user();
    let areas = json!({"api": "services/api", "jobs": "jobs", "web": "web"});
    sandbox.write_json(".mnemo.json", &json!({"project": "ACME", "areas": areas}));
    for folder in ["services/api", "jobs", "web"] {
        sandbox.write(format!("{folder}/{RETRY}"), "MAX_RETRIES = 3\n");
    }
    sandbox.write("lib/clock.py", "");
    sandbox.git(["add", "--all"]);
    sandbox.git(["commit", "--quiet", "-m", "Start"]);
    connect(&sandbox, "ACME");
    add(&sandbox, "services/api", about_retry("api"));
    add(
        &sandbox,
        "services/api",
        NewEntry::new("Clock", "lib/clock.py counts in UTC."),
    );
    let error = "PoolExhaustedError: no free connection in upstream pool";
    add(
        &sandbox,
        "services/api",
        NewEntry::new("Pool", format!("`{error}` from retry.py means a leak.")),
    );
    for (title, glob) in [("Any depth", "*.py"), ("From inside", "src/*.py")] {
        let mut new = NewEntry::new(title, format!("{title}: keep it typed."));
        new.paths = vec![glob.to_owned()];
        add(&sandbox, "services/api", new);
    }
    let web = sandbox
        .clone()
        .with_var("CLAUDE_PROJECT_DIR", sandbox.path("web"));
    let of_api = ["says api", "Any depth", "From inside"];
    assert_eq!(context(&web, read("one", "web/src/retry.py")), None);
    assert_eq!(
        context(
            &web,
            tool(
                "one",
                "Bash",
                json!({"command": "cd web; cat src/retry.py"})
            )
        ),
        None
    );
    assert_eq!(
        context(&web, raise_retries(&web, "one", "web/src/retry.py")),
        None
    );
    assert_told(
        context(&web, read("one", "services/api/src/retry.py")),
        &of_api,
        &[],
    );
    assert_told(
        context(&web, read("one", "lib/clock.py")),
        &["counts in UTC"],
        &[],
    );
    let edit = raise_retries(&web, "one", "services/api/src/retry.py");
    assert_told(context(&web, edit), &["changed from 3 to 5"], &[]);

    let fails_in = |folder: &str| {
        let mut event = tool("failure", "Bash", json!({"command": "pytest"}));
        event["hook_event_name"] = json!("PostToolUseFailure");
        (event["cwd"], event["error"]) = (
            json!(web.path(folder)),
            json!(format!("Exit code 1\nsrc/retry.py:4: {error}")),
        );
        context(&web, event)
    };
    assert_eq!(fails_in("web"), None);
    assert_told(fails_in("services/api"), &["means a leak"], &[]);
}
