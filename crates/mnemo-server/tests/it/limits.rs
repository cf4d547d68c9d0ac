//! Bodies, failed logins and stopping.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use mnemo_wiki_http::wire::MOST_BODY_BYTES;

use crate::running::Running;

/// Sends only the head of an add, and gives the first status line.
fn begin(server: &Running, token: &str, length: u64) -> (BufReader<TcpStream>, String) {
    let mut stream = TcpStream::connect(server.address).unwrap();
    let head = format!(
        "POST /knowledge/add HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\nexpect: 100-continue\r\ncontent-length: {length}\r\n\r\n"
    );
    stream.write_all(head.as_bytes()).unwrap();
    let (mut stream, mut line) = (BufReader::new(stream), String::new());
    stream.read_line(&mut line).unwrap();
    (stream, line)
}

#[test]
fn no_body_is_read_from_a_stranger_or_over_the_limit() {
    let server = Running::new();
    let ada = server.founder("ada");
    for (token, length, status) in [
        ("wrong", MOST_BODY_BYTES, " 401 "),
        (&ada.token, MOST_BODY_BYTES + 1, " 413 "),
        (&ada.token, MOST_BODY_BYTES, " 100 "),
    ] {
        let (_, line) = begin(&server, token, length);
        assert!(line.contains(status), "{line}");
    }
}

#[test]
fn failed_logins_are_slowed_and_lock_nobody_out() {
    let server = Running::new();
    let (ada, stranger) = (server.founder("ada"), server.with_token("wrong"));
    for _ in 0..10 {
        stranger.get("/me").fails(401);
    }
    let answer = stranger.get("/me");
    answer.fails(429);
    assert!((1..=60).contains(&answer.header("retry-after").parse::<u32>().unwrap()));
    ada.get("/me").ok();
}

#[test]
fn stopping_finishes_a_request_that_is_under_way() {
    let mut server = Running::new();
    let body = r#"{"project": "ACME", "title": "Late", "body": "Text."}"#;
    let (mut stream, _) = begin(&server, &server.founder("ada").token, body.len() as u64);
    let address = server.address;
    std::thread::scope(|scope| {
        scope.spawn(|| server.stop());
        while TcpStream::connect(address).is_ok() {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        stream.get_mut().write_all(body.as_bytes()).unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        assert!(
            answer.contains("200 OK") && answer.contains("ACME-D1"),
            "{answer}"
        );
    });
}
