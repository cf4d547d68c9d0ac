//! Twenty processes at once on one store.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use mnemo_testkit::{Json, Sandbox, Value, json};

use crate::chat::{Chat, prompt, start};
use crate::cli::{Cli, sorted};
use crate::team::{sync, team, titles};

fn write_through_mcp(user: &Sandbox, titles: &[String]) {
    let mut command = user.mnemo("mcp serve").to_command();
    let mut server = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut requests = server.stdin.take().unwrap();
    let mut answers = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut ask = |method: &str, params: Value| -> Value {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        writeln!(requests, "{request}").unwrap();
        let answer = serde_json::from_str(&answers.next().unwrap().unwrap()).unwrap();
        if method == "initialize" {
            let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
            writeln!(requests, "{ready}").unwrap();
        }
        answer
    };
    let client = json!({"name": "test", "version": "1"});
    ask(
        "initialize",
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}),
    );
    for title in titles {
        let arguments = json!({"title": title, "body": format!("About {title}.")});
        let answer = ask(
            "tools/call",
            json!({"name": "memory_write", "arguments": arguments}),
        );
        assert_eq!(answer["result"]["isError"], false, "{answer:#}");
    }
    drop(requests);
    assert!(server.wait().unwrap().success());
}

#[test]
fn imports_writes_hooks_and_syncs_lose_nothing_and_leave_no_lock() {
    let (_remote, ada, bo) = team();
    bo.add("From Bo", "Pushed meanwhile.");
    let mut expected = titles(&bo);
    let notes = |kind: &str, n: usize| [0, 1, 2].map(|note| format!("{kind} {n} {note}"));
    // Five imports read three folders, so some race for the same files.
    for folder in 0..3 {
        for title in notes("Imported", folder) {
            let file = format!("notes{folder}/project_{}.md", title.replace(' ', "_"));
            ada.write(
                ada.root().join(file),
                format!("---\nname: {title}\n---\nAbout {title}.\n"),
            );
            expected.push(title);
        }
    }
    expected.extend((0..5).flat_map(|n| notes("Written", n)));
    expected.sort();

    std::thread::scope(|scope| {
        let ada = &ada;
        scope.spawn(|| sync(&[&bo]));
        for n in 0..5 {
            scope.spawn(move || ada.import(&format!("--path {}/notes{}", ada.root(), n % 3)));
            scope.spawn(move || write_through_mcp(ada, &notes("Written", n)));
            scope.spawn(move || {
                [start(), prompt("When is the freeze?")].map(|event| ada.hook(event).ok())
            });
            scope.spawn(move || sync(&[ada]));
        }
    });

    sync(&[&ada, &bo]);
    assert_eq!([titles(&ada), titles(&bo)], [expected.clone(), expected]);
    let entries = ada.export();
    let mut keys = sorted(&entries, "key");
    keys.dedup();
    assert_eq!(keys.len(), entries.items().len());
    let locks = ada
        .command("find")
        .arg(ada.data_dir())
        .words("-name *lock")
        .ok();
    assert!(locks.stdout.lines().count() > 3, "{locks}");
    for lock in locks.stdout.lines() {
        assert!(
            !(lock.contains(".git/") && lock.ends_with(".lock")),
            "git left {lock}"
        );
        assert!(
            File::open(lock).unwrap().try_lock().is_ok(),
            "{lock} is held"
        );
    }
}
