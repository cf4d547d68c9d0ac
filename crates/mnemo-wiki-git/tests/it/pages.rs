//! How the wiki reads on its host.

use mnemo_entry::{Entry, Form, State};

use crate::{Team, entry, id};

fn section(title: &str, body: &str) -> Entry {
    let mut section = entry(title, body);
    section.form = Form::Section;
    section
}

#[test]
fn links_follow_their_target_and_read_back_as_written() {
    let team = Team::new();
    let body = "See [[old_valves|the valves]], [v](valves.md#care) and [[nowhere]]. <!--mnemo:x 1.00000000 -->";
    let mut pumps = entry("Pumps", body);
    pumps.links = ["old_valves", "valves.md"]
        .map(|target| (target.to_owned(), id("Valves")))
        .into();
    team.store([pumps, entry("Valves", "Shut.")]);
    let mut valves = entry("Valves", "Shut.");
    valves.name = "taps".into();
    team.store([valves]);
    let page = team.file("pumps.md");
    for shown in ["[the valves](taps)", "[v](taps#care)", "and nowhere<!--"] {
        assert!(page.contains(shown), "{page}");
    }
    assert!(
        team.file("Memory.md")
            .contains("See the valves, v and nowhere.")
    );
    assert_eq!(team.log().len(), 3);
    assert_eq!(team.latest("pumps").entry.body, body);

    team.by_hand(|desk| {
        desk.replace("pumps.md", "See ", "Première: see ");
        desk.replace("pumps.md", "[v](taps#care)", "[v](hoses)");
    });
    let edited = body
        .replace("See ", "Première: see ")
        .replace("valves.md#care", "hoses");
    assert_eq!(team.latest("pumps").entry.body, edited);
}

#[test]
fn sections_and_conflicts_are_reachable_and_titles_are_escaped() {
    let team = Team::new();
    let mut care = section("Care", "Oil it.");
    care.parent = Some(id("Pumps"));
    let mut rival = entry("<b>[Pumps](x)", "At dusk.");
    (rival.conflict_of, rival.name) = (Some(id("Pumps")), "pumps-conflict".into());
    let written = team.store([entry("Pumps", "At dawn."), care, rival]);
    let link = "[&lt;b>&#91;Pumps&#93;(x)](pumps-conflict)";
    let page = team.file("pumps.md");
    assert!(
        page.contains("**Sections:** [Care](care)") && page.contains(link),
        "{page}"
    );
    assert!(team.file("pumps-conflict.md").contains("**Conflict:**"));
    assert!(
        team.file("Memory.md")
            .contains(&format!("## Conflicts to settle\n\n- {link}"))
    );
    assert_eq!(team.log(), written);

    team.by_hand(|desk| desk.write("pumps.md", desk.read("pumps.md") + "\nAnd at noon.\n"));
    assert_eq!(team.latest("pumps").entry.body, "At dawn.\n\nAnd at noon.");
}

#[test]
fn long_working_agreements_take_several_pages_while_they_are_long() {
    let team = Team::new();
    let rules =
        || (0..10).map(|number| section(&format!("Rule {number}"), &"Be kind. ".repeat(1000)));
    team.store(rules());
    let pages = ["", "-2", "-3"].map(|suffix| team.file(&format!("Working-agreements{suffix}.md")));
    assert!(pages.iter().all(|page| page.len() <= 45_000));
    assert_eq!(pages.concat().matches("Be kind.").count(), 10_000);
    assert!(pages[1].contains("[Previous](Working-agreements) · [Next](Working-agreements-3)"));

    team.store(
        rules()
            .skip(1)
            .map(|rule| rule.tombstone(State::Deleted, rule.updated)),
    );
    assert_eq!(
        team.files(),
        [
            ".mnemo-wiki",
            "Home.md",
            "Memory.md",
            "Working-agreements.md",
            "_Sidebar.md",
            "rule-0.md"
        ]
    );
}

#[test]
fn what_a_person_types_into_a_generated_page_is_kept() {
    let team = Team::new();
    team.store([section("Reviews", "Two eyes.")]);
    team.by_hand(|desk| {
        desk.replace("Working-agreements.md", "Two eyes.", "Four eyes.");
        desk.replace("Home.md", "This wiki", "Hello. This wiki");
        desk.write("_Sidebar.md", "My menu");
    });
    let typed = team.log().pop().unwrap().entry;
    assert_eq!(typed.title, "Edits to Working agreements by Editor");
    assert_eq!(typed.body, "## [Reviews](reviews)\n\nFour eyes.");

    team.store([entry("Pumps", "At dawn.")]);
    assert!(
        team.file(&format!("{}.md", typed.name))
            .contains("Four eyes.")
    );
    assert!(team.file("Working-agreements.md").contains("Two eyes."));
    assert!(team.file("Home.md").starts_with("Hello."));
    assert_eq!(team.file("_Sidebar.md"), "My menu");
    assert_eq!(team.log().len(), 4);
}
