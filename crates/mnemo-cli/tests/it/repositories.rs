//! The command line in a parent folder, and with another repository's files.

use insta::assert_snapshot;
use mnemo_testkit::{Json, Sandbox, Transcript};

use crate::cli::Cli;

#[test]
fn a_parent_folder_is_connected_without_a_project() {
    let parent = Sandbox::new().plain_folder("work");
    let [shop, beta] = [("shop", "ACME"), ("beta", "BETA")].map(|(folder, project)| {
        let checkout = parent.second_checkout(&format!("work/{folder}"));
        checkout.write("src/retry.py", "");
        checkout.mnemo("connect --project").arg(project).ok();
        checkout
    });
    let mut transcript = Transcript::new(&parent);
    let status = parent.json("status");
    transcript.run(parent.mnemo("status"));
    assert!(
        status["obstacles"][0]["problem"]
            .text()
            .contains("hooks are not registered")
    );
    assert!(
        parent
            .mnemo("doctor")
            .output()
            .mentions("hooks are not registered")
    );
    transcript.run(parent.mnemo("connect"));
    assert!(parent.json("status")["obstacles"][0].is_null());
    assert!(!parent.path(".mnemo.json").exists() && parent.switch().is_none());
    let by_agent = parent.mnemo("knowledge add --title Tabs --body 'We use tabs.'");
    transcript.run(by_agent.var("CLAUDE_CODE_SESSION_ID", "one"));
    assert_snapshot!(transcript);
    let by_hand = parent.json("knowledge add --title Mine --body 'See beta/src/retry.py.'");
    assert_eq!(by_hand["layer"], "desk");

    let added = shop
        .json("knowledge add --title Backoff --body 'It doubles.' --paths ../beta/src/retry.py");
    assert_eq!(added["key"], "BETA-D1");
    assert!(
        beta.mnemo("knowledge show BETA-D1")
            .ok()
            .mentions("src/retry.py")
    );
    shop.mnemo("knowledge undo")
        .arg(added["receipt"].text())
        .ok();
    assert!(!beta.mnemo("knowledge list").ok().mentions("Backoff"));

    parent.mnemo("disconnect").ok();
    assert!(!parent.json("status")["obstacles"][0].is_null());
}
