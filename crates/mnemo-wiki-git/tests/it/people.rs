//! What people commit to the remote.

use std::fs;

use mnemo_entry::{EntryType, Form, State};
use mnemo_wiki::{Action, Outcome, WikiClient};

use crate::{Team, batch, entry, id};

fn with_pumps() -> Team {
    let team = Team::new();
    let mut pumps = entry("Pumps", "At dawn.");
    pumps.entry_type = Some(EntryType::Project);
    team.store([pumps, entry("Valves", "Shut.")]);
    team
}

#[test]
fn an_edit_is_a_revision_whatever_became_of_the_frontmatter() {
    let team = with_pumps();
    let first = team.latest("pumps");
    team.by_hand(|desk| desk.write("pumps.md", desk.read("pumps.md").replace('\n', "\r\n")));
    assert_eq!(team.latest("pumps"), first);

    team.by_hand(|desk| {
        desk.replace("pumps.md", "At dawn.", "At noon.");
        desk.replace("pumps.md", "ACME-D1", "ACME-D2");
        desk.replace("pumps.md", "type: project", "type: user\r\nexternal: true");
        desk.replace(
            "pumps.md",
            &id("Pumps").to_string(),
            &id("Valves").to_string(),
        );
    });
    let second = team.latest("pumps");
    assert_eq!(
        (second.change.action, second.change.actor.name.as_str()),
        (Action::HandEdit, "Editor")
    );
    assert_eq!(second.parents, [first.revision]);
    let mut expected = first.entry;
    (expected.body, expected.updated) = ("At noon.".into(), second.change.at);
    assert_eq!(second.entry, expected);

    team.by_hand(|desk| desk.write("pumps.md", "At dusk.\n"));
    expected.body = "At dusk.".into();
    assert!(team.latest("pumps").entry.same_content(&expected));
    let count = team.log().len();
    team.store([entry("Hoses", "Coiled.")]);
    assert!(team.file("pumps.md").contains("key: ACME-D1"));
    assert_eq!(team.log().len(), count + 1, "mending a page is no revision");
}

#[test]
fn renames_copies_removals_and_reverts() {
    let team = with_pumps();
    team.by_hand(|desk| {
        desk.write("a-copy.md", desk.read("valves.md"));
        desk.rename("pumps.md", "Big-Pumps.md");
    });
    let (renamed, copy) = (team.latest("Big-Pumps").entry, team.latest("a-copy").entry);
    assert_eq!(
        (renamed.id, renamed.key),
        (id("Pumps"), "ACME-D1".parse().ok())
    );
    assert_eq!((copy.key, copy.external), ("ACME-D3".parse().ok(), false));
    assert_ne!(copy.id, id("Valves"));

    team.by_hand(|desk| fs::remove_file(desk.0.join("valves.md")).unwrap());
    let gone = team.log().pop().unwrap();
    assert_eq!(
        (gone.entry.id, gone.entry.state),
        (id("Valves"), State::Deleted)
    );

    team.store([entry("Hoses", "Coiled.")]);
    team.store([entry("Hoses", "Unrolled.")]);
    team.by_hand(|_| drop(team.git("desk", &["revert", "--no-edit", "HEAD"])));
    let reverted = team.latest("hoses");
    assert_eq!(
        (reverted.entry.body.as_str(), reverted.change.action),
        ("Coiled.", Action::HandEdit)
    );
    assert_eq!(team.wiki("a").get(id("Valves")).unwrap(), Some(gone));
}

#[test]
fn a_page_that_a_person_wrote_is_read_and_never_changed() {
    let team = Team::new();
    let text = "---\ntype: user\n---\n# On call\r\nRing twice.";
    team.by_hand(|desk| {
        desk.write("Home.md", "Welcome.");
        desk.write("On-Call.md", text);
        desk.write("Memory.md", "Ours has 64 GB.");
        desk.write("guides/setup.md", "Run make.");
        desk.write("logo.png", [0, 1]);
    });
    let page = team.latest("On-Call").entry;
    assert_eq!(
        (page.external, page.form, page.entry_type),
        (true, Form::Page, None)
    );
    assert_eq!(page.key, "ACME-D900003".parse().ok());
    assert!(team.latest("guides/setup").entry.external);

    let wiki = team.wiki("a");
    let gone = page.tombstone(State::Deleted, page.updated);
    let outcomes = wiki
        .apply(&batch(&wiki, [gone, entry("On call", "Mine.")]))
        .unwrap();
    assert!(matches!(outcomes[0], Outcome::Refused(_)));
    assert_eq!(outcomes[1].applied().unwrap().entry.name, "on-call-2");
    assert_eq!(
        [
            team.file("On-Call.md"),
            team.file("Home.md"),
            team.file("Memory.md")
        ],
        [text, "Welcome.", "Ours has 64 GB."]
    );
    assert!(team.file("_Sidebar.md").contains("(Memory-2)"));
    assert!(team.files().contains(&"logo.png".to_owned()));

    team.by_hand(|desk| desk.rename("On-Call.md", "Rota.md"));
    assert_eq!(team.latest("Rota").entry.id, page.id);
}

#[cfg(unix)]
#[test]
fn what_cannot_be_read_is_reported_and_left_alone() {
    let team = with_pumps();
    team.by_hand(|desk| {
        std::os::unix::fs::symlink("pumps.md", desk.0.join("link.md")).unwrap();
        desk.write("binary.md", [b'a', 0]);
        desk.write("huge.md", vec![b'a'; 17 << 20]);
        desk.write("odd\n\x1b[2J.md", "Text.");
        desk.write("folder.md/kept.txt", "Text.");
        desk.replace("pumps.md", "mnemo: 1", "mnemo: 2");
        team.git("desk", &["clone", "../remote.git", "module"]);
    });
    let wiki = team.wiki("a");
    let notices = wiki.refresh().unwrap();
    let places: Vec<&str> = notices.iter().map(|notice| notice.place.as_str()).collect();
    assert_eq!(
        places,
        [
            "binary.md",
            "huge.md",
            "link.md",
            "module",
            "odd\u{fffd}\u{fffd}[2J.md",
            "pumps.md"
        ]
    );
    assert_eq!(team.log().len(), 2);

    let writes = ["Pumps", "Link", "Binary", "Huge", "Folder"].map(|title| entry(title, "Mine."));
    let outcomes = wiki.apply(&batch(&wiki, writes)).unwrap();
    assert!(matches!(&outcomes[0], Outcome::Refused(why) if why.contains("upgrade")));
    assert_eq!(outcomes.iter().filter_map(Outcome::applied).count(), 4);
    assert_eq!(wiki.refresh().unwrap(), notices);
    assert_eq!(team.file("folder.md/kept.txt"), "Text.");
}

#[test]
fn an_edit_that_gitea_saves_under_an_encoded_name_stays_one_entry() {
    let team = Team::new();
    team.store([entry("Café", "Opens at 8.")]);
    team.by_hand(|desk| desk.write("caf%C3%A9.md", desk.read("café.md").replace("at 8", "at 9")));
    let edited = team.latest("café").entry;
    assert_eq!(
        (edited.id, edited.body.as_str()),
        (id("Café"), "Opens at 9.")
    );

    team.store([entry("Café", "Opens at 10.")]);
    assert!(team.file("caf%C3%A9.md").contains("at 10"));
    assert_eq!(
        team.files()
            .iter()
            .filter(|file| file.contains("caf"))
            .count(),
        1
    );
    assert_eq!(team.log().len(), 3);
}
