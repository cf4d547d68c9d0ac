//! What a release stored opens whole. The samples in `fixtures/formats` are never written again: a new format adds a folder.

use mnemo_testkit::{Json, Sandbox, Value, fixture};

use crate::cli::{Cli, declared, sorted};
use crate::served::{Listening, Served};
use crate::team::body;

const REMOTE: &str = "ssh://wiki.example.invalid/acme.git";

/// The samples of format 1: every kind of field, and two people's work with each release.
const FIELDS: &str = "formats/1";
const RELEASES: [&str; 2] = ["formats/7c2692d", "formats/48fa07b"];

fn sample(set: &str, name: &str) -> String {
    std::fs::read_to_string(fixture(&format!("{set}/{name}"))).unwrap()
}

fn exported(set: &str, name: &str) -> Vec<Value> {
    sample(set, name)
        .lines()
        .map(|line| line.parse().unwrap())
        .collect()
}

/// A checkout that declares the sample's project, whose remote is the sample's.
fn with_remote(set: &str) -> Sandbox {
    let sandbox = Sandbox::new().with_var("MNEMO_BACKGROUND_SYNC", "0");
    let remote = sandbox.root().join("remote.git");
    sandbox.git(["init", "--bare", "--initial-branch=main", remote.as_str()]);
    sandbox
        .command("git")
        .words("fast-import --quiet")
        .cwd(&remote)
        .stdin(sample(set, "remote.fast-export"))
        .ok();
    sandbox.git([
        "config",
        "--global",
        &format!("url.{remote}.insteadOf"),
        REMOTE,
    ]);
    sandbox.write(".mnemo.json", sample(set, "declaration.json"));
    sandbox
}

/// Later versions may add fields.
#[track_caller]
fn assert_holds(entries: &Value, expected: &[Value], except: &str) {
    assert_eq!(entries.as_array().unwrap().len(), expected.len());
    for (entry, expected) in entries.as_array().unwrap().iter().zip(expected) {
        for (field, value) in expected
            .as_object()
            .unwrap()
            .iter()
            .filter(|(field, _)| *field != except)
        {
            assert_eq!(&entry[field], value, "{field} of {}", expected["key"]);
        }
    }
}

#[test]
fn a_data_folder_of_format_1_opens_with_its_history_and_goes_on_syncing() {
    let sandbox = with_remote(FIELDS);
    sandbox.copy_fixture("formats/1/data", sandbox.data_dir());
    sandbox.write(
        sandbox.config_dir().join("config.json"),
        sample(FIELDS, "config.json"),
    );
    sandbox.write(".git/mnemo.json", sample(FIELDS, "binding.json"));

    assert_holds(&sandbox.export(), &exported(FIELDS, "export.jsonl"), "");
    assert_eq!(sandbox.json("brief")["budget"], 20_000);
    assert_eq!(sandbox.json("status")["sync"][0]["unpushed"]["count"], 1);
    let report = &sandbox.json("sync")["wikis"][0]["report"];
    assert_eq!(
        (report["pushed"].as_u64(), report["pulled"].as_u64()),
        (Some(1), Some(0))
    );
    let deletion = &sandbox.json("knowledge history mistake")["revisions"][0]["change"]["receipt"];
    sandbox
        .mnemo("knowledge undo")
        .arg(deletion.as_str().unwrap())
        .ok();
    assert_eq!(
        sandbox.json("knowledge show mistake")["body"],
        "Never mind."
    );
}

#[test]
fn a_git_remote_of_format_1_gives_a_new_teammate_every_shared_entry() {
    let sandbox = with_remote(FIELDS);
    sandbox.mnemo("connect").ok();
    let mut shared = exported(FIELDS, "export.jsonl");
    shared.retain(|entry| entry["space"] == "project" && entry["title"] != "Unpushed");
    assert_holds(&sandbox.export(), &shared, "revision");
}

/// The entries of an account that joins a server on the sample's folder.
fn joined_to_server(set: &str) -> Sandbox {
    let sandbox = Sandbox::new().with_var("MNEMO_BACKGROUND_SYNC", "0");
    sandbox.copy_fixture(&format!("{set}/server"), sandbox.path("server"));
    let token = sandbox.json("admin --data server add-token tester");
    let serve = sandbox.mnemo("serve --data server --listen 127.0.0.1:0");
    let server = Listening::start(serve, &sandbox.root().join("server.log"));
    let url = format!("mnemo+http://{}", server.address);
    let join = sandbox.mnemo(&format!(
        "connect --project ACME --wiki {url} --personal-wiki {url}"
    ));
    join.var("MNEMO_TOKEN", token["token"].text()).ok();
    sandbox
}

#[test]
fn a_server_folder_of_format_1_keeps_its_account_and_both_spaces() {
    let bodies = sorted(&joined_to_server(FIELDS).export(), "body");
    assert_eq!(bodies, ["Kept for one account.", "Kept on a server."]);
    for release in RELEASES {
        let served = exported(release, "served.jsonl");
        assert_holds(&joined_to_server(release).export(), &served, "revision");
    }
}

#[test]
fn each_releases_data_folder_opens_whole_undoes_its_receipts_and_pushes_the_rest() {
    RELEASES.into_iter().for_each(open_undo_and_push);
}

/// The machine of the sample's first user.
fn with_data(release: &str) -> Sandbox {
    let sandbox = with_remote(release);
    sandbox.copy_fixture(&format!("{release}/data"), sandbox.data_dir());
    sandbox.write(".git/mnemo.json", sample(release, "binding.json"));
    sandbox
}

fn open_undo_and_push(release: &str) {
    let sandbox = with_data(release);
    assert_holds(&sandbox.export(), &exported(release, "export.jsonl"), "");
    let audit: Value = sample(release, "audit.json").parse().unwrap();
    let writes = audit["entries"].as_array().unwrap();
    assert_holds(&sandbox.json("knowledge audit")["entries"], writes, "");
    let conflicts = sandbox.json("knowledge list --conflicts");
    assert_eq!(conflicts["entries"].column("title"), ["Cache", "Cache"]);
    let runbook = sandbox.json("knowledge show Runbook");
    assert_eq!(runbook["sections"].column("title"), ["Drain", "Refill"]);

    let edit = writes
        .iter()
        .find(|write| write["title"] == "Window" && write["action"] == "knowledge.edit");
    sandbox
        .mnemo("knowledge undo")
        .arg(edit.unwrap()["receipt"].text())
        .ok();
    assert!(body(&sandbox, "project_window").contains("Tuesdays"));
    let report = &sandbox.json("sync")["wikis"][0]["report"];
    assert_eq!([&report["pushed"], &report["pulled"]], [3, 0]);
}

#[test]
fn each_releases_git_remote_gives_a_new_teammate_the_conflict_and_the_sections() {
    for release in RELEASES {
        let sandbox = with_remote(release);
        sandbox.mnemo("connect").ok();
        let shared = exported(release, "shared.jsonl");
        assert_holds(&sandbox.export(), &shared, "revision");
    }
}

#[test]
fn a_stored_proposal_still_waits_and_can_be_approved() {
    let [_, release] = RELEASES;
    let sandbox = with_data(release);
    let review: Value = sample(release, "review.json").parse().unwrap();
    let proposals = review["proposals"].as_array().unwrap();
    assert_holds(
        &sandbox.json("knowledge review")["proposals"],
        proposals,
        "",
    );
    assert!(body(&sandbox, "feedback_tests").contains("each commit"));
    sandbox.mnemo("knowledge review feedback_tests").ok();
    assert!(body(&sandbox, "feedback_tests").contains("each push"));
}

/// A sample of `machine/`, with this run's values for its placeholders.
fn filled(name: &str, values: &[(&str, &str)]) -> String {
    let fill = |text: String, (placeholder, value): &(&str, &str)| {
        text.replace(
            &format!("\"{placeholder}\""),
            &Value::from(*value).to_string(),
        )
    };
    values
        .iter()
        .fold(sample(FIELDS, &format!("machine/{name}")), fill)
}

#[test]
fn a_login_of_format_1_keeps_its_token_its_account_and_its_queued_report() {
    let sandbox = declared().with_var("MNEMO_BACKGROUND_SYNC", "0");
    let served = Served::new(&sandbox);
    let (url, token) = (served.proxy.url(), served.log_in(&sandbox, "ada"));
    sandbox
        .mnemo(&format!("connect --wiki {url} --personal-wiki {url}"))
        .ok();
    for (name, place) in [
        ("credentials.json", "credentials.json"),
        ("remote.json", "remotes/_desk/remote.json"),
        ("report.json", "remotes/ACME/reports/queued.json"),
    ] {
        let text = filled(name, &[("SERVER_URL", &url), ("TOKEN", &token)]);
        sandbox.write(sandbox.data_dir().join(place), text);
    }
    let synced = sandbox.mnemo("sync").exits(1);
    assert!(
        synced.mentions("is tester's, and the token is ada's"),
        "{synced}"
    );
    assert!(
        served
            .proxy
            .seen()
            .iter()
            .any(|seen| seen.body.contains("chat-1"))
    );
}

#[test]
fn import_records_of_format_1_keep_their_files_personal() {
    let sandbox = declared();
    sandbox.remember("project_first.md", "First.");
    sandbox.mnemo("connect --personal project_first.md").ok();
    let mut records = sandbox.data_dir().join("imports").read_dir_utf8().unwrap();
    let record = records.next().unwrap().unwrap().into_path();
    let archive = &sandbox.archives()[0];
    sandbox.write(record.with_extension("kept"), filled("folder.kept", &[]));
    let unfinished = filled("archive.json", &[("ARCHIVE", archive.as_str())]);
    sandbox.write(record.with_extension("json"), unfinished);
    for name in ["project_pay.md", "project_late.md"] {
        sandbox.write(archive.join(name), "A pangolin.");
    }
    sandbox.mnemo("connect").ok();
    let mut keys = sandbox.search("pangolin");
    keys.sort();
    assert_eq!(keys, ["ME-D2", "ME-D3"]);
}
