//! Lists, and what a viewer is not shown.

use mnemo_orchestrator::Command;
use std::collections::HashSet;

use crate::Role;
use crate::pages::tests::rig::{Rig, get_request, shows};
use crate::pages::{Problem, Viewer};

#[test]
fn paging_reaches_every_entry_once() {
    let rig = Rig::new();
    for number in 0..120 {
        rig.add(&format!("Note {number}"), "About valves.");
    }
    for list in ["?layer=project&", "/search?q=valves&", "/receipts?"] {
        let mut seen = HashSet::new();
        for (number, rows) in [(1, 50), (2, 50), (3, 20), (4, 0)] {
            let page = rig.get(&format!("{list}page={number}")).into_body();
            let titles: Vec<_> = page
                .split(">Note ")
                .skip(1)
                .filter_map(|rest| Some(rest.split_once("</a>")?.0.to_owned()))
                .collect();
            assert_eq!(
                (titles.len(), page.contains("rel=\"next\"")),
                (rows, number < 3),
                "{list} {number}"
            );
            seen.extend(titles);
        }
        assert_eq!(seen.len(), 120, "{list}");
    }
    shows(
        &rig.get("/search?q=valves&layer=project"),
        200,
        "href=\"?q=valves&amp;layer=project&amp;page=2\"",
    );
}

#[test]
fn odd_requests_get_a_page() {
    let rig = Rig::new();
    rig.add("Note", "Text.");
    for (path, status) in [
        ("?page=0&layer=x&type=%ff", 200),
        ("/receipts?page=18446744073709551615", 200),
        ("/search?q=%22(*%00&page=999999999", 200),
        ("/search", 200),
        ("/entries/ACME-D9", 404),
        ("/entries/ACME-D1/pin", 404),
        ("/receipts/x", 404),
        ("/receipts/000000000000", 404),
    ] {
        shows(&rig.get(path), status, "<h1>");
    }
}

#[test]
fn a_deleted_entry_shows_its_history() {
    let rig = Rig::new();
    rig.add("Note", "The last text.");
    rig.memory
        .run(Command::Delete(vec!["ACME-D1".into()]))
        .unwrap();
    shows(&rig.get("/entries/ACME-D1"), 410, "The last text.");
}

#[test]
fn other_projects_and_live_are_not_found_without_the_right() {
    let mut rig = Rig::new();
    shows(
        &rig.send(&get_request("/ui/wiki/OTHER")),
        404,
        "no such page",
    );
    shows(
        &rig.send(&get_request("/ui/agents/live")),
        404,
        "no such page",
    );
    rig.viewer.role = Some(Role::Admin);
    shows(
        &rig.send(&get_request("/ui/agents/live")),
        200,
        "No reports yet",
    );
}

#[test]
fn only_the_machines_user_is_told_the_cause_of_a_fault() {
    let mut rig = Rig::new();
    rig.fault = Some(Problem::new(500, "cannot use /srv/wiki"));
    let page = rig.get("");
    assert!(page.status().as_u16() == 500 && !page.body().contains("/srv/wiki"));
    rig.viewer = Viewer::local("Tester");
    shows(&rig.get(""), 500, "/srv/wiki");
}
