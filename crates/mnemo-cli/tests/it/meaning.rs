//! Search by meaning, against a scripted endpoint that knows two subjects.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use insta::assert_snapshot;
use mnemo_testkit::{Sandbox, Transcript, Value, json, secrets};

use crate::cli::{Cli, declared};

/// Starts the endpoint, names it in the config, and gives every request body that it has had.
fn endpoint(sandbox: &Sandbox) -> Arc<Mutex<String>> {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    configure(sandbox, listener.local_addr().unwrap().port());
    let seen = Arc::new(Mutex::new(String::new()));
    let log = seen.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut reader = BufReader::new(&stream);
            let head: Vec<String> = reader
                .by_ref()
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty())
                .collect();
            assert_eq!(head[0], "POST /v1/embeddings HTTP/1.1");
            let length = head
                .iter()
                .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            let mut body = String::new();
            reader
                .take(length.unwrap())
                .read_to_string(&mut body)
                .unwrap();
            let request: Value = body.parse().unwrap();
            *log.lock().unwrap() += &body;
            // As llama.cpp answers, for which each digit of a commit id is a token.
            let digits = |text: &Value| text.to_string().matches(char::is_numeric).count();
            if request["input"]
                .as_array()
                .unwrap()
                .iter()
                .any(|text| digits(text) > 256)
            {
                write!(
                    stream,
                    "HTTP/1.1 500 Too Large\r\nconnection: close\r\ncontent-length: 0\r\n\r\n"
                )
                .unwrap();
                continue;
            }
            let about = |text: &Value, words: [&str; 2]| {
                f32::from(
                    words
                        .iter()
                        .any(|word| text.as_str().unwrap().contains(word)),
                )
            };
            let embed = |text| json!({"embedding": [about(text, ["automobile", "car"]), about(text, ["physician", "doctor"]), 0.1]});
            let answer = json!({"data": request["input"].as_array().unwrap().iter().map(embed).collect::<Vec<_>>()}).to_string();
            write!(
                stream,
                "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{answer}",
                answer.len()
            )
            .unwrap();
        }
    });
    seen
}

fn configure(sandbox: &Sandbox, port: u16) {
    let embeddings = json!({"url": format!("http://127.0.0.1:{port}/v1"), "model": "scripted"});
    sandbox.write_json(
        sandbox.config_dir().join("config.json"),
        &json!({"embeddings": embeddings}),
    );
}

#[test]
fn it_finds_what_shares_no_word_and_follows_edits() {
    let sandbox = declared().with_var("MNEMO_BACKGROUND_SYNC", "0");
    endpoint(&sandbox);
    sandbox.add("Fleet", "The automobile is serviced in May.");
    sandbox.add("Clinic", "The physician comes on Mondays.");
    let mut transcript = Transcript::new(&sandbox);
    for command in ["knowledge search car", "sync", "knowledge search car"] {
        transcript.run(sandbox.mnemo(command));
    }
    sandbox
        .mnemo("knowledge edit fleet --body 'Nothing is serviced.'")
        .ok();
    assert_eq!(sandbox.search("car"), [""; 0]);
    assert_eq!(sandbox.json("sync")["embedded"], 1);
    assert_eq!(sandbox.search("doctor"), ["ACME-D2"]);
    assert_snapshot!(transcript);
}

#[test]
fn a_passage_over_the_models_limit_holds_nothing_up() {
    let sandbox = declared().with_var("MNEMO_BACKGROUND_SYNC", "0");
    endpoint(&sandbox);
    let ids = format!("{}\n", "1234567890".repeat(4)).repeat(16);
    sandbox.add("Commits", &format!("{ids}They mend the automobile."));
    sandbox.add("Clinic", "The physician comes on Mondays.");
    assert_eq!(sandbox.json("sync")["embedded"], 2);
    assert_eq!(sandbox.search("car"), ["ACME-D1"]);
    assert_eq!(sandbox.search("doctor"), ["ACME-D2"]);
}

#[test]
fn a_write_feeds_it_in_the_background_with_screened_text_only() {
    let sandbox = declared();
    sandbox.mnemo("connect").ok();
    let (seen, token) = (endpoint(&sandbox), secrets::github_token());
    let body = format!("The automobile.<private>aside</private>\n{token}");
    sandbox
        .mnemo("knowledge add --title Fleet --allow-secret 2")
        .stdin(body)
        .ok();
    let start = Instant::now();
    while !seen.lock().unwrap().contains("automobile") {
        assert!(
            start.elapsed() < Duration::from_secs(120),
            "nothing was embedded"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
    sandbox.mnemo("sync").ok();
    assert_eq!(
        sandbox.search(&format!("'car <private>aside</private> {token}'")),
        ["ACME-D1"]
    );
    let seen = seen.lock().unwrap();
    assert!(!seen.contains("aside") && !seen.contains(&token), "{seen}");
}

#[test]
fn when_it_is_down_search_says_so_and_uses_keywords() {
    let sandbox = declared().with_var("MNEMO_BACKGROUND_SYNC", "0");
    // It takes the connection and never speaks HTTP.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    configure(&sandbox, listener.local_addr().unwrap().port());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    sandbox.add("Fleet", "The automobile is serviced in May.");
    let found = sandbox.json("knowledge search automobile");
    assert_eq!(found["hits"][0]["key"], "ACME-D1");
    assert!(
        found["notice"]
            .as_str()
            .unwrap()
            .contains("only keywords were used")
    );
    sandbox.mnemo("sync").exits(1);
}
