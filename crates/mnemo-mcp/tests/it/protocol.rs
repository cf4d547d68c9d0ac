//! The handshake, and input that is not what it should be.

use std::io::{self, BufReader, Cursor, Read, pipe};

use mnemo_testkit::{Json, Sandbox, Value, json};

use crate::client::{Client, assert_holds, initialize, serve};

fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params})
}

#[test]
fn discover_is_answered_and_initialize_follows() {
    let mut client = Client::start(&Sandbox::new());
    let meta = json!({"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}});
    let probe = client.ask(request("probe-1", "server/discover", meta));
    assert_eq!(
        (&probe["id"], &probe["error"]["code"]),
        (&json!("probe-1"), &json!(-32601))
    );

    let mut opened = client.ask(initialize("2025-11-25"))["result"].take();
    assert_eq!(
        opened["serverInfo"]["version"].take(),
        env!("CARGO_PKG_VERSION")
    );
    opened.sort_all_objects();
    insta::assert_snapshot!("initialize", format!("{opened:#}"));

    client.tell(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    let mut tools = client.ask(request(1, "tools/list", json!({})))["result"].take();
    tools.sort_all_objects();
    insta::assert_snapshot!("tools", format!("{tools:#}"));
}

#[test]
fn the_tools_that_load_at_the_start_take_3500_characters() {
    let answer = Client::new(&Sandbox::new()).ask(request(1, "tools/list", json!({})));
    let tools = answer["result"]["tools"].as_array().unwrap().iter();
    let loaded = Vec::from_iter(tools.filter(|tool| tool["_meta"]["anthropic/alwaysLoad"] == true));
    assert_eq!(
        Vec::from_iter(loaded.iter().map(|tool| tool["name"].text())),
        [
            "memory_search",
            "memory_read",
            "memory_write",
            "memory_edit"
        ]
    );
    let size: usize = loaded.iter().map(|tool| tool.to_string().len()).sum();
    assert!(size <= 3500, "{size}");
}

#[test]
fn agrees_on_a_version() {
    let sandbox = Sandbox::new();
    for (asked, agreed) in [("2024-11-05", "2024-11-05"), ("2099-01-01", "2025-11-25")] {
        assert_eq!(
            Client::start(&sandbox).ask(initialize(asked))["result"]["protocolVersion"],
            agreed
        );
    }
}

#[test]
fn bad_lines_are_answered_and_end_nothing() {
    let sandbox = Sandbox::new();
    for mut client in [Client::start(&sandbox), Client::new(&sandbox)] {
        for (line, id, code) in [
            ("{not json".to_owned(), Value::Null, -32700),
            ("[".repeat(100_000), Value::Null, -32700),
            ("[]".to_owned(), Value::Null, -32600),
            (
                r#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#.to_owned(),
                Value::Null,
                -32600,
            ),
            (r#"{"id":3}"#.to_owned(), json!(3), -32600),
            (
                request(4, "no/such", json!({})).to_string(),
                json!(4),
                -32601,
            ),
            (
                request(5, "tools/call", json!({"name": "nope"})).to_string(),
                json!(5),
                -32602,
            ),
        ] {
            let answer = client.ask(&line);
            assert_eq!(
                (&answer["id"], &answer["error"]["code"]),
                (&id, &json!(code)),
                "{answer}"
            );
        }
        for params in [
            json!(7),
            json!({}),
            json!({"name": "memory_read", "arguments": 7}),
        ] {
            let answer = client.ask(request(6, "tools/call", params));
            assert!(answer["id"] == 6 && answer["error"].is_object(), "{answer}");
        }
        client.tell("");
        client.tell(json!({"jsonrpc": "2.0", "id": 9, "result": {}}));
        client.tell(json!({"jsonrpc": "2.0", "method": "no/such"}));
        assert_eq!(
            client.ask(request(7, "ping", json!({}))),
            json!({"jsonrpc": "2.0", "id": 7, "result": {}})
        );
    }
}

#[test]
fn an_over_long_line_is_refused_under_its_id() {
    let mut client = Client::new(&Sandbox::new());
    let params = format!(r#""params":{{"id":1,"body":"{}"}}"#, "x".repeat(32 << 20));
    for line in [
        format!(r#"{{"jsonrpc":"2.0","id":8,"method":"tools/call",{params}}}"#),
        format!(r#"{{"method":"tools/call",{params},"jsonrpc":"2.0","id":8}}"#),
    ] {
        let answer = client.ask(line);
        assert_eq!(answer["id"], 8);
        assert_holds(answer["error"]["message"].text(), "32 MiB");
    }
    assert_eq!(client.ask(request(9, "ping", json!({})))["id"], 9);
}

#[test]
fn the_end_of_input_comes_after_every_answer() {
    let sandbox = Sandbox::new();
    let write =
        json!({"name": "memory_write", "arguments": {"title": "Pump", "body": "It runs at dawn."}});
    let read = json!({"name": "memory_read", "arguments": {"key": "pump"}});
    let mut input = format!("{}\r\n", initialize("2025-11-25")).into_bytes();
    input.extend(b"\xff\xfe\n");
    input.extend(
        format!(
            "{}\n{}",
            request(1, "tools/call", write),
            request(2, "tools/call", read)
        )
        .bytes(),
    );
    let (answers, output) = pipe().unwrap();
    let host = sandbox.host();
    let server = std::thread::spawn(move || serve(host, Cursor::new(input), output));

    let answers: Vec<Value> = (io::read_to_string(answers).unwrap().lines())
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    server.join().unwrap().unwrap();
    let ids: Value = answers.iter().map(|answer| answer["id"].clone()).collect();
    assert_eq!(ids, json!([0, null, 1, 2]));
    assert_holds(
        answers[3]["result"]["content"][0]["text"].text(),
        "It runs at dawn.",
    );
}

#[test]
fn a_client_that_leaves_is_no_error_but_a_broken_stream_is() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("unplugged"))
        }
    }
    let sandbox = Sandbox::new();
    serve(sandbox.host(), io::empty(), io::sink()).unwrap();
    let (_, closed) = pipe().unwrap();
    serve(
        sandbox.host(),
        Cursor::new(initialize("2025-11-25").to_string()),
        closed,
    )
    .unwrap();
    let error = serve(sandbox.host(), BufReader::new(Broken), io::sink()).unwrap_err();
    assert_holds(&error.to_string(), "unplugged");
}

#[test]
fn a_broken_config_is_a_tool_error_until_it_is_mended() {
    let sandbox = Sandbox::new();
    let config = sandbox.write(sandbox.config_dir().join("config.json"), "{");
    let mut client = Client::new(&sandbox);
    assert_holds(
        &client.refused("search", json!({"query": "pump"})),
        "config.json",
    );
    sandbox.write(config, "{}");
    client.ok("search", json!({"query": "pump"}));
}

#[test]
fn a_batch_gets_one_array_of_answers_in_order() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox);
    let agreed = client.ask(initialize("2025-03-26"));
    assert_eq!(agreed["result"]["protocolVersion"], "2025-03-26");
    let notification = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    client.tell(json!([notification]));

    let write =
        json!({"name": "memory_write", "arguments": {"title": "Pump", "body": "It runs at dawn."}});
    let read = json!({"name": "memory_read", "arguments": {"key": "pump"}});
    let answers = client.ask(json!([
        request(1, "tools/call", write),
        notification,
        [7],
        request(2, "tools/call", read)
    ]));
    let ids: Value = (answers.as_array().unwrap().iter())
        .map(|answer| answer["id"].clone())
        .collect();
    assert_eq!(ids, json!([1, null, 2]));
    assert_eq!(answers[1]["error"]["code"], -32600);
    assert_holds(
        answers[2]["result"]["content"][0]["text"].text(),
        "It runs at dawn.",
    );
    assert_eq!(client.ask(request(3, "ping", json!({})))["id"], 3);
}

#[test]
fn the_tidy_prompt_is_listed_and_given() {
    let mut client = Client::new(&Sandbox::new());
    let listed = client.ask(request(1, "prompts/list", json!({})));
    assert_eq!(listed["result"]["prompts"][0]["name"], "tidy");
    let given = client.ask(request(2, "prompts/get", json!({"name": "tidy"})));
    let message = &given["result"]["messages"][0];
    assert_eq!(message["role"], "user");
    assert_holds(message["content"]["text"].text(), "memory_tidy");
    let unknown = client.ask(request(3, "prompts/get", json!({"name": "other"})));
    assert_eq!(unknown["error"]["code"], -32602);
}

#[test]
fn a_request_of_a_later_version_is_told_which_ones_are_spoken() {
    let meta = json!({"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}});
    let answer = Client::start(&Sandbox::new()).ask(request(1, "tools/list", meta));
    assert_eq!(answer["error"]["code"], -32022);
    assert_eq!(answer["error"]["data"]["supported"][3], "2025-11-25");
}

#[test]
fn a_line_of_too_many_values_is_refused_under_its_id() {
    let crowded = request(4, "ping", json!({"values": vec![0; 100_001]}));
    let answer = Client::new(&Sandbox::new()).ask(crowded);
    assert_eq!(answer["id"], 4);
    assert_holds(answer["error"]["message"].text(), "100,000 values");
}
