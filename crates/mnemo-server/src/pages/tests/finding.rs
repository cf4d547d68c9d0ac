//! Times, links, search hits, restoring, and what the brief leaves out.

use mnemo_entry::Timestamp;
use mnemo_orchestrator::Command;

use crate::pages::parts::time_ago;
use crate::pages::tests::rig::{Rig, hidden, shows};

#[test]
fn times_are_relative_even_if_a_clock_is_ahead() {
    let now: Timestamp = "2026-06-15T12:00:00Z".parse().unwrap();
    for (at, words) in [
        ("2026-06-15T11:59:30Z", "just now"),
        ("2026-06-15T15:00:00Z", "just now"),
        ("2026-06-18T12:00:00Z", "2026-06-18"),
        ("2026-06-15T11:59:00Z", "1 minute ago"),
        ("2026-06-14T12:00:01Z", "23 hours ago"),
        ("2026-06-13", "2 days ago"),
        ("2026-03-01", "3 months ago"),
        ("1970-01-01", "56 years ago"),
    ] {
        assert_eq!(time_ago(at.parse().unwrap(), now), words);
    }
}

#[test]
fn a_path_in_backticks_is_a_link_only_if_an_entry_fits() {
    let rig = Rig::new();
    let id = rig.add("Netty", "Frames.").id;
    rig.add("Client", "`memory/netty.md#top` `docs/netty.md`");
    let html = format!("{id}\"><code>memory/netty.md#top</code></a> <code>docs/netty.md</code>");
    shows(&rig.get("/entries/ACME-D2"), 200, &html);
    shows(&rig.get("/entries/ACME-D1"), 200, ">Client</a>");
}

#[test]
fn a_hit_opens_at_its_passage_and_marks_nothing_else() {
    let rig = Rig::new();
    let filler = "The beds are watered daily. ".repeat(30);
    let body = format!(
        "# Log\n\nFog.\n\n{filler}\n\n## Frost\n\nFog on the <nozzles> ices `nozzle_2`.\n\n## End\n\n{filler}"
    );
    rig.add("Log", &body);
    let results = rig.get("/search?q=fog+nozzles").into_body();
    let (before, _) = results.split_once("#passage\">Log").unwrap();
    let link = before.rsplit("/ui/wiki/ACME").next().unwrap();
    let page = rig.get(&link.replace("&amp;", "&"));
    shows(&page, 200, "id=\"passage\">Frost</span>");
    shows(&page, 200, "<mark>Fog</mark> on the ");
    shows(&page, 200, "&lt;<mark>nozzles</mark>&gt;");
    shows(&page, 200, "<p>Fog.</p>");
    shows(&page, 200, ">End</h");
    for odd in ["at=99999999&found=x", "at=-1", "at=3&found=%22%3E"] {
        shows(&rig.get(&format!("/entries/ACME-D1?{odd}")), 200, "Frost");
    }
}

#[test]
fn history_restores_a_deleted_entry_only_from_the_page_as_it_was_shown() {
    let mut rig = Rig::new();
    rig.add("Pumps", "One.");
    let stale = rig.memory.find("ACME-D1").unwrap().version.revision;
    (rig.memory.run(Command::Delete(vec!["ACME-D1".into()]))).unwrap();
    let page = rig.get("/entries/ACME-D1");
    let (to, shown) = (hidden(&page, "to"), hidden(&page, "revision"));
    let restore = |rig: &Rig, revision: &str| {
        let fields = [("to", &*to), ("revision", revision)];
        rig.post("/entries/ACME-D1/restore", &fields).status()
    };
    assert!(restore(&rig, &stale.to_string()).is_client_error());
    rig.may_edit = false;
    assert_eq!(restore(&rig, &shown), 403);
    rig.may_edit = true;
    assert!(restore(&rig, &shown).is_redirection());
    assert_eq!(rig.body("ACME-D1"), "One.");
    shows(&rig.get("/entries/ACME-D1/history"), 200, "Restored by");
}

#[test]
fn the_brief_page_leads_with_what_is_cut_and_a_pin_returns_to_it() {
    let rig = Rig::new();
    shows(&rig.get("/brief"), 200, "Nothing is cut or left out.");
    rig.add("Pumps", "First paragraph.\n\nSecond paragraph.");
    let page = rig.get("/brief");
    let place = |text| page.body().find(text).unwrap();
    assert!(place("cut short") < place("class=\"brief\""));
    let fields = [("revision", &*hidden(&page, "revision")), ("from", "brief")];
    let pinned = rig.post("/entries/ACME-D1/pin", &fields);
    assert_eq!(pinned.headers()["location"], "/ui/wiki/ACME/brief");
    shows(&rig.get("/brief"), 200, "Nothing is cut or left out.");
}
