//! Git as people have it set up.

use mnemo_testkit::{Json, Sandbox};

use crate::cli::{Cli, declared};
use crate::team::{Remote, by_hand};

const GITHUB: &str = "git@github.example.invalid:team/app.wiki.git";

fn round_trip(sandbox: &Sandbox, url: &str, teammate: &Sandbox) {
    sandbox.add("Pump [bay 3]", "It runs at dawn --> always.");
    sandbox.mnemo("connect --wiki").arg(url).ok();
    teammate.write(".mnemo.json", sandbox.read(".mnemo.json"));
    teammate.mnemo("connect").ok();
    teammate
        .mnemo("knowledge edit ACME-D1 --replace dawn dusk")
        .ok();
    teammate.mnemo("sync").ok();
    sandbox.mnemo("sync").ok();
    assert_eq!(sandbox.search("dusk"), ["ACME-D1"]);
    assert_eq!(sandbox.export().column("title"), ["Pump [bay 3]"]);
}

#[test]
fn a_sha256_remote_and_push_options_work() {
    let sandbox = by_hand(declared());
    let path = sandbox.root().join("team.git");
    sandbox.git([
        "init",
        "--quiet",
        "--bare",
        "--object-format=sha256",
        path.as_str(),
    ]);
    sandbox.git(["config", "--global", "push.pushOption", "ci.skip"]);
    round_trip(&sandbox, path.as_str(), &by_hand(sandbox.second_user("Bo")));
}

/// The URL leads to the folder only by settings that are scoped to each checkout.
#[test]
fn the_checkouts_settings_hold_and_github_gets_no_frontmatter() {
    let sandbox = by_hand(declared());
    let (remote, teammate) = (
        Remote::new(&sandbox, "team"),
        by_hand(sandbox.second_user("Bo")),
    );
    let rewrite = format!("url.{}.insteadOf", remote.path);
    sandbox.git(["config", &rewrite, GITHUB]);
    let included = teammate.home().join("work");
    teammate.git(["config", "--file", included.as_str(), &rewrite, GITHUB]);
    teammate.git([
        "config",
        "--global",
        &format!("includeIf.gitdir:{}/.path", teammate.checkout()),
        included.as_str(),
    ]);

    round_trip(&sandbox, GITHUB, &teammate);

    let page = remote.page("pump-bay-3.md");
    assert!(
        page.starts_with("<!--")
            && page.lines().next().unwrap().ends_with("-->")
            && !page.contains("title:"),
        "{page}"
    );
    for number in 0..4500 {
        sandbox.remember(&format!("project_{number}.md"), format!("Bed {number}."));
    }
    let plan = sandbox.json("connect --dry-run");
    assert!(plan["warnings"].to_string().contains("beyond 5,000"));
}
