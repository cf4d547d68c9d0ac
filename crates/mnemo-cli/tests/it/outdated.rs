//! `knowledge tidy --since`.

use insta::assert_snapshot;
use mnemo_testkit::{Transcript, json};

use crate::chat::empty_wiki;
use crate::cli::Cli;

#[test]
fn a_range_names_the_notes_that_it_outdates() {
    let sandbox = empty_wiki();
    let commit = || {
        sandbox.git(["add", "--all"]);
        sandbox.git(["commit", "--quiet", "-m", "Change"]);
    };
    sandbox.write("src/up.py", "MAX_RETRIES = 3\nPORT = 8080\n");
    sandbox.write("a ship.sh", "echo ship\n");
    sandbox.write("deploy.sh", "echo deploy\n");
    commit();
    sandbox.add("Uploads", "`MAX_RETRIES` is 3.");
    sandbox.add("Releases", "Run deploy.sh at noon.");
    sandbox.add("Dev server", "It listens on port 8080.");
    sandbox.git(["checkout", "--quiet", "-b", "trunk"]);
    sandbox.write("src/up.py", "MAX_RETRIES = 3\nPORT = 8080\nLATER = 1\n");
    commit();
    sandbox.git(["checkout", "--quiet", "-b", "feature", "HEAD^"]);
    let mut transcript = Transcript::new(&sandbox);
    transcript.run(sandbox.mnemo("knowledge tidy --since trunk"));

    sandbox.git(["mv", "deploy.sh", "release.sh"]);
    sandbox.git(["rm", "--quiet", "a ship.sh"]);
    commit();
    sandbox.write("src/up.py", "MAX_RETRIES = 5\nPORT = 8080\n");
    transcript.run(sandbox.mnemo("knowledge tidy --since trunk"));
    transcript.run(sandbox.mnemo("knowledge tidy --since nowhere"));

    sandbox
        .mnemo("knowledge edit Releases --body")
        .arg("Run release.sh, not deploy.sh.")
        .ok();
    let found = sandbox
        .mnemo("knowledge tidy --since trunk --json")
        .exits(3)
        .json();
    assert_eq!(found["outdated"].as_array().map(Vec::len), Some(1));
    let change = json!({"kind": "value", "file": "src/up.py", "name": "MAX_RETRIES", "old": "3", "new": "5"});
    assert_eq!(
        found["outdated"][0]["passages"],
        json!([{"text": "`MAX_RETRIES` is 3.", "changes": [change]}])
    );

    sandbox.mnemo("knowledge tidy --keep Uploads").ok();
    sandbox.mnemo("knowledge tidy --since trunk").ok();
    commit();
    sandbox.mnemo("knowledge tidy --since trunk").ok();
    sandbox.write("src/up.py", "MAX_RETRIES = 6\nPORT = 8080\n");
    sandbox.mnemo("knowledge tidy --since trunk").exits(3);

    sandbox.write(
        ".git/shallow",
        sandbox.git(["rev-parse", "HEAD"]).trim().to_owned() + "\n",
    );
    transcript.run(sandbox.mnemo("knowledge tidy --since trunk"));
    assert_snapshot!(transcript.to_string());
}
