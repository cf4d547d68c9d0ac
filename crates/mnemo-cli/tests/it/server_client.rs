//! Users who share ACME through a server, and a network that fails them.

use std::time::Duration;

use mnemo_testkit::{Json, Sandbox, Transcript, Value, json};

use crate::chat::{Chat, stop};
use crate::cli::{Cli, with_memory};
use crate::served::{Move, Seen, Served, bearer};
use crate::team::{body, by_hand, sync, teammate, titles};

/// Ada, who has [`with_memory`] and is logged in, and her token.
fn logged_in() -> (Served, Sandbox, String) {
    let ada = by_hand(with_memory());
    let served = Served::new(&ada);
    let token = served.log_in(&ada, "ada");
    (served, ada, token)
}

fn connect(served: &Served, user: &Sandbox) -> mnemo_testkit::Run {
    let url = served.proxy.url();
    user.mnemo(&format!(
        "connect --json --project ACME --wiki {url} --personal-wiki {url}"
    ))
}

pub fn sharing() -> (Served, Sandbox, String) {
    let (served, ada, token) = logged_in();
    connect(&served, &ada).ok();
    (served, ada, token)
}

fn for_batches(
    mut chosen: impl FnMut() -> Move + Send + 'static,
) -> impl FnMut(&Seen) -> Move + Send + 'static {
    move |seen| {
        if seen.is_batch() {
            chosen()
        } else {
            Move::Pass
        }
    }
}

fn revisions(served: &Served, token: &str, written: &Value) -> usize {
    let route = format!("/wikis/ACME/entries/{}/history", written["id"].text());
    served.get(token, &route).items().len()
}

#[test]
fn teammates_share_the_project_and_a_second_machine_gets_the_personal_space() {
    let (served, ada, token) = sharing();
    assert_eq!((ada.switch(), ada.archives().len()), (Some(false), 1));
    let bo = teammate(&ada, "Bo");
    served.log_in(&bo, "robert");
    bo.mnemo("connect").ok();
    assert_eq!(
        titles(&bo),
        ["CI logs", "Release window", "Run the tests first"]
    );
    assert!(bo.search("terse").is_empty());

    let laptop = teammate(&ada, "Laptop").with_var("MNEMO_TOKEN", token);
    laptop
        .mnemo("connect --personal-wiki")
        .arg(served.proxy.url())
        .ok();
    assert_eq!(laptop.search("terse"), ["ME-D1"]);

    ada.add("Queue", "Drained at noon.");
    let added = bo.add("Cache", "Warmed at six.");
    let edited = bo.json("knowledge edit ACME-D3 --replace thirty ninety");
    sync(&[&ada, &bo, &ada]);
    assert_eq!(ada.json("knowledge show Cache")["author"], "robert");
    assert!(body(&ada, "ACME-D3").contains("ninety"));
    let mut transcript = Transcript::new(&bo);
    for written in [added, edited] {
        transcript.record(
            &bo.mnemo("knowledge undo")
                .arg(written["receipt"].text())
                .ok(),
        );
    }
    transcript.run(bo.mnemo("sync"));
    sync(&[&ada]);
    assert!(ada.search("warmed").is_empty() && body(&ada, "ACME-D3").contains("thirty"));
    assert_eq!(titles(&ada), titles(&bo));
    let address = served.proxy.address.to_string();
    insta::assert_snapshot!(transcript.to_string().replace(&address, "[address]"));
}

#[test]
fn a_refusal_is_refused_an_error_is_failed_and_neither_archives() {
    let (served, ada, _) = logged_in();
    served.admin("add-project ACME");
    served.admin("access ACME --members read");
    let attempt = |code: i32| {
        let entries = connect(&served, &ada).exits(code).json()["import"]["entries"].clone();
        assert_eq!(ada.archives().len(), usize::from(code == 0));
        assert_eq!(ada.switch(), (code == 0).then_some(false));
        entries.only("file", "reference_ci_logs.md").clone()
    };
    let refused = attempt(1);
    assert_eq!(refused["status"], "refused");
    assert!(refused["reason"].text().contains("ACME"), "{refused}");

    served.admin("access ACME --members edit");
    let problem = || json!({"error": "", "message": "the disk is full"}).to_string();
    served.proxy.follow(for_batches(move || {
        Move::Answer("500 Oops\r\nretry-after: 0".into(), problem())
    }));
    let failed = attempt(1);
    assert_eq!(failed["status"], "failed");
    assert!(
        failed["reason"].text().contains("the disk is full"),
        "{failed}"
    );
    assert_eq!(served.proxy.batches().len(), 4);

    served.proxy.follow(|_| Move::Pass);
    assert_eq!(attempt(0)["status"], "already_imported");
}

#[test]
fn a_lost_login_or_connection_stops_the_run_and_the_next_sends_only_the_rest() {
    let cuts: [fn() -> Move; 2] = [
        || Move::HangUp,
        || Move::Answer("401 No".into(), String::new()),
    ];
    for (cut, said) in cuts.into_iter().zip(["cannot reach", "mnemo-cli login"]) {
        let (served, ada, token) = logged_in();
        let mut batches = 0;
        served.proxy.follow(for_batches(move || {
            batches += 1;
            if batches == 1 { Move::Pass } else { cut() }
        }));
        let stopped = connect(&served, &ada).exits(1);
        assert!(stopped.mentions(said), "{stopped}");
        assert!(ada.archives().is_empty() && ada.switch().is_none());
        let first = served.proxy.batches()[0].json()["writes"].items().len();

        served.proxy.follow(|_| Move::Pass);
        connect(&served, &ada).ok();
        let rest = served.proxy.batches();
        assert_eq!(rest.len(), 1);
        assert_eq!(first + rest[0].json()["writes"].items().len(), 4);
        let receipts = served.get(&token, "/knowledge/audit?project=ACME");
        assert_eq!(
            (receipts["entries"].items().len(), ada.archives().len()),
            (4, 1)
        );
    }
}

#[test]
fn a_batch_whose_answer_is_lost_is_stored_once() {
    let (served, ada, token) = sharing();
    for (lost, title, code) in [(1, "Cache", 0), (usize::MAX, "Queue", 1)] {
        let added = ada.add(title, &format!("{title} is checked at six."));
        let mut tries = 0;
        served.proxy.follow(for_batches(move || {
            tries += 1;
            if tries <= lost {
                Move::LoseAnswer
            } else {
                Move::Pass
            }
        }));
        ada.mnemo("sync").exits(code);
        let sent = served.proxy.batches();
        assert!(sent.len() > 1 && sent.iter().all(|batch| batch.body == sent[0].body));
        served.proxy.follow(|_| Move::Pass);
        sync(&[&ada]);
        assert!(served.proxy.batches().is_empty());
        assert_eq!(revisions(&served, &token, &added), 1);
    }
    assert_eq!(titles(&ada).len(), 5);
}

#[test]
fn retry_after_is_waited_for_or_left_to_the_next_run() {
    let (served, ada, token) = sharing();
    let added = ada.add("Cache", "Warmed at six.");
    let busy = |wait: &str| Move::Answer(format!("429 Busy\r\nretry-after: {wait}"), String::new());
    for wait in ["3600", "Fri, 01 Jan 2100 00:00:00 GMT"] {
        served.proxy.follow(for_batches(move || busy(wait)));
        ada.mnemo("sync").exits(1);
        assert_eq!(served.proxy.batches().len(), 1);
    }
    let mut once = Some(busy("1"));
    served
        .proxy
        .follow(for_batches(move || once.take().unwrap_or(Move::Pass)));
    sync(&[&ada]);
    let sent = served.proxy.batches();
    // A lower bound, which no load on the machine can break.
    assert!(sent[1].at.duration_since(sent[0].at).unwrap() >= Duration::from_secs(1));
    assert_eq!(revisions(&served, &token, &added), 1);
}

#[test]
fn offline_the_brief_and_search_work_and_writes_and_reports_wait() {
    let (served, ada, token) = sharing();
    let unfinished = || served.get(&token, "/agents/session/unfinished");
    served.proxy.follow(|_| Move::HangUp);
    let added = ada.add("Cache", "Warmed at six.");
    assert!(ada.brief().contains("Release window"));
    assert_eq!(ada.search("warmed"), ["ACME-D4"]);
    ada.write_json(ada.local_settings(), &json!({"autoMemoryEnabled": true}));
    ada.remember("project_stray.md", "Written by a chat.");
    ada.hook(stop(false)).ok();
    assert!(served.proxy.seen().is_empty());
    ada.mnemo("sync").exits(1);
    let status = ada.json("status");
    assert_eq!(
        status["sync"].only("space", "project")["unpushed"]["count"],
        1
    );
    assert_eq!(unfinished(), json!([]));

    served.proxy.follow(|_| Move::Pass);
    sync(&[&ada, &ada]);
    assert_eq!(revisions(&served, &token, &added), 1);
    assert_eq!(unfinished()[0]["pendingFiles"], 1);
    let mut reports = served.proxy.seen();
    reports.retain(|seen| seen.head.contains("/session/report"));
    assert_eq!(reports.len(), 1);
    assert!(!reports[0].body.contains("stray") && !reports[0].body.contains("widgets"));

    ada.write_json(ada.local_settings(), &json!({"autoMemoryEnabled": false}));
    ada.hook(stop(false)).ok();
    ada.mnemo("sync --background").ok();
    assert_eq!(unfinished(), json!([]));
}

#[test]
fn another_accounts_token_neither_gets_nor_gives_personal_notes() {
    let (served, ada, _) = sharing();
    let other = served.account("robert");
    let note = r#"{"title": "Robert", "body": "Keeps a pangolin.", "type": "user"}"#;
    served
        .server
        .ask("POST /knowledge/add", &bearer(&other), note);
    let theirs = |word: &str| {
        served.get(&other, &format!("/knowledge/find?q={word}"))["hits"]
            .items()
            .len()
    };
    assert_eq!(theirs("pangolin"), 1);

    let by_variable = ada.mnemo("sync").var("MNEMO_TOKEN", &other).exits(1);
    assert!(by_variable.mentions("log in as ada"), "{by_variable}");
    ada.mnemo("login")
        .arg(served.proxy.url())
        .stdin(&other)
        .ok();
    ada.mnemo("sync").exits(1);
    assert_eq!((theirs("terse"), ada.search("pangolin").len()), (0, 0));

    connect(&served, &ada).ok();
    assert_eq!((theirs("terse"), ada.search("pangolin").len()), (1, 1));
}

#[test]
fn a_url_that_cannot_work_is_refused_before_it_is_kept() {
    let (served, ada, _) = logged_in();
    let url = served.proxy.url();
    assert!(
        ada.mnemo("connect --wiki")
            .arg(&url)
            .exits(2)
            .mentions("--project")
    );
    let bare = format!(
        "connect --project ACME --wiki http://{}",
        served.proxy.address
    );
    assert!(ada.mnemo(&bare).exits(1).mentions(&url));

    let guest = served.admin("add-user gus --role guest");
    ada.mnemo("login")
        .arg(&url)
        .stdin(guest["token"].text())
        .ok();
    let refused = ada
        .mnemo("connect --project ACME --personal-wiki")
        .arg(&url)
        .exits(1);
    assert!(
        refused.mentions("a guest has no personal space"),
        "{refused}"
    );
    assert!(!ada.config_dir().join("config.json").exists());
}

#[test]
fn the_server_searches_by_kind() {
    let (served, ada, token) = sharing();
    ada.mnemo("knowledge add --title Heron --body Heron. --kind decision")
        .ok();
    sync(&[&ada]);
    for (kind, hits) in [("decision", 1), ("config", 0)] {
        let found = served.get(
            &token,
            &format!("/knowledge/find?project=ACME&q=heron&kind={kind}"),
        );
        assert_eq!(found["hits"].items().len(), hits, "{kind}");
    }
}
