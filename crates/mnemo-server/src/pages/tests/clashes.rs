//! Conflicts and duplicates.

use std::sync::Arc;

use mnemo_entry::{EntryType, Space};
use mnemo_orchestrator::{Command, Destination, Edit, Memory, NewEntry};
use mnemo_testkit::secrets;
use mnemo_wiki::{Batch, BatchId, Review, Write};

use crate::pages::tests::going_back::{Tab, edit_elsewhere, undo_last};
use crate::pages::tests::rig::{Rig, hidden, shows};

const PROBES: &str = "Soil probes report moisture every ten minutes over the radio link.";

/// Gives ACME-D1 another version, as a sync does.
fn add_version(rig: &Rig, title: &str, body: &str) {
    let first = rig.memory.find("ACME-D1").unwrap().version;
    let mut sibling = first.entry.as_sibling(body.as_bytes());
    (sibling.title, sibling.body) = (title.to_owned(), body.to_owned());
    let write = Write::new(sibling, None, first.change).screen().unwrap();
    let batch = Batch::new(BatchId::derived(&[body.as_bytes()]), vec![write]);
    rig.memory
        .wiki(Space::Project)
        .unwrap()
        .apply(&batch)
        .unwrap();
}

#[test]
fn a_conflict_is_one_item_with_a_choice_in_each_place() {
    let rig = Rig::new();
    rig.add("Ours", "at six\nfor an hour\nfar from all\nsame\nour end");
    add_version(
        &rig,
        "Theirs",
        "at ten\nfor a day\nfar from all\nsame\ntheir end",
    );
    add_version(
        &rig,
        "Ours",
        "at two\nfor an hour\nfar from all\nsame\nour end",
    );
    edit_elsewhere(&rig, "ACME-D2", "far from all", "edited later");
    for list in ["/tidy", "/conflicts", ""] {
        shows(&rig.get(list), 200, r#"class="count">1 entry"#);
    }
    let page = rig.get("/entries/ACME-D2/resolve");
    shows(&page, 200, "clash in 4 places");
    assert!(!page.body().contains("edited later"));
    let settle = |picks: &[&str]| {
        let shown = ["revision", "others", "places"].map(|name| (name, hidden(&page, name)));
        let mut fields = Vec::from_iter(shown.iter().map(|(name, value)| (*name, value.as_str())));
        let places = ["place-0", "place-1", "place-2", "place-3", "place-4"];
        fields.extend(places.into_iter().zip(picks.iter().copied()));
        rig.post("/entries/ACME-D1/resolve", &fields)
    };
    for unfit in [
        &["0"][..],
        &["all", "0", "0", "0"],
        &["0", "3", "0", "0"],
        &["0"; 5],
    ] {
        shows(&settle(unfit), 422, "do not fit");
    }
    shows(&settle(&["1", "2", "0", "all"]), 303, "");
    let entry = rig.memory.find("ACME-D1").unwrap().version.entry;
    assert_eq!(entry.title, "Theirs");
    assert_eq!(
        entry.body,
        "at two\nfor an hour\nedited later\nsame\nour end\ntheir end"
    );
    shows(&rig.get("/conflicts"), 200, "No conflicts");
    undo_last(&rig, "ACME-D1");
    shows(
        &rig.get("/entries/ACME-D1/resolve"),
        200,
        "clash in 4 places",
    );
}

/// The editor that the tidy page's button opens.
fn open_merge(rig: &Rig) -> Tab<'_> {
    let page = rig.get("/tidy").into_body();
    let (before, _) = page.split_once("\">Merge into one").unwrap();
    let (_, link) = before.rsplit_once("/ui/wiki/ACME").unwrap();
    Tab::open(rig, &link.replace("&amp;", "&"))
}

#[test]
fn duplicates_are_merged_as_they_were_shown_and_one_undo_parts_them() {
    let rig = Rig::new();
    rig.add("Note", &format!("{PROBES}\nKept."));
    rig.add("Probes", &format!("Retired.\n{PROBES}"));
    rig.memory
        .run(Command::Pin(vec!["ACME-D1".into()], true))
        .unwrap();
    shows(&rig.get("/tidy"), 200, "<del>Retired.</del>");
    let (mut tab, both) = (open_merge(&rig), format!("Retired.\n{PROBES}\nKept."));
    shows(&tab.page, 200, &format!("\n{both}</textarea>"));
    shows(
        &tab.send(&[("body", &secrets::github_token())]),
        422,
        "Saving retires ACME-D2",
    );
    for (entry, old, new) in [
        ("ACME-D2", "Retired", "Newer"),
        ("ACME-D1", "Kept", "Stays"),
    ] {
        edit_elsewhere(&rig, entry, old, new);
        tab.page = tab.send(&[("body", &both)]);
        shows(&tab.page, 409, new);
    }
    assert_eq!(rig.writes.get(), 0);

    tab.save(&[("body", "One txet.")]);
    assert!(rig.memory.find("ACME-D2").is_err());
    undo_last(&rig, "ACME-D1");
    assert_eq!(rig.body("ACME-D1"), format!("{PROBES}\nStays."));
    assert_eq!(rig.body("ACME-D2"), format!("Newer.\n{PROBES}"));

    let tab = open_merge(&rig);
    tab.save(&[("body", "One txet.")]);
    tab.save(&[("body", "One text.")]);
    assert_eq!(rig.body("ACME-D1"), "One text.");
}

#[test]
fn a_merge_gives_the_team_a_personal_text_only_on_request() {
    let rig = Rig::new();
    rig.add("Note", PROBES);
    let mine = format!("{PROBES}\nI doubt it.");
    rig.add_personal("Probes", &mine, EntryType::Project);
    rig.memory
        .run(Command::Move(vec!["ME-D1".into()], Destination::Personal))
        .unwrap();
    let tab = open_merge(&rig);
    shows(&tab.page, 200, "ME-D1 is personal");
    shows(
        &tab.send(&[("body", &mine)]),
        422,
        "Save and share with the team",
    );
    assert_eq!(rig.body("ACME-D1"), PROBES);
    tab.save(&[("body", &mine), ("share", "yes")]);
    assert_eq!(rig.body("ACME-D1"), mine);

    rig.add_personal("Me", "About me.", EntryType::User);
    let mut edit = Edit::default();
    (edit.body, edit.share) = (Some("About me.".to_owned()), true);
    for (keep, other) in [("ACME-D1", "ME-D2"), ("ME-D2", "ACME-D1")] {
        let merge = Command::Merge(keep.into(), other.into(), edit.clone());
        assert!(rig.memory.run(merge).is_err());
    }
    assert_eq!(rig.body("ACME-D1"), mine);
}

#[test]
fn under_review_a_merge_is_one_proposal_and_a_new_entry_stays_one() {
    let mut rig = Rig::new();
    for title in ["Note", "Probes"] {
        let mut new = NewEntry::new(title, PROBES);
        new.entry_type = Some(EntryType::Feedback);
        rig.memory.run(Command::Add(new)).unwrap();
    }
    rig.add("Radio", "Not an agreement.");
    let mut setup = rig.memory.setup().clone();
    setup.review = Review::Agreements;
    rig.memory = Arc::new(Memory::new(setup).unwrap());

    let mut edit = Edit::default();
    edit.body = Some("One text.".to_owned());
    let merge = |other: &str| {
        rig.memory
            .run(Command::Merge("ACME-D1".into(), other.into(), edit.clone()))
    };
    assert!(
        merge("Radio")
            .unwrap_err()
            .to_string()
            .contains("needs approval")
    );
    merge("ACME-D2").unwrap();
    let proposals = rig.memory.proposals().unwrap();
    assert_eq!(proposals[0].answered_with(&proposals, true).len(), 2);

    let tab = Tab::open(&rig, "/new");
    for body in ["Tpyo.", "Typo."] {
        tab.save(&[("title", "New"), ("body", body), ("type", "feedback")]);
    }
    assert_eq!(rig.memory.proposals().unwrap().len(), 3);
    assert_eq!(rig.body("New"), "Typo.");
}

fn add_agreement(rig: &Rig, body: &str) {
    let mut new = NewEntry::new("Commits", body);
    new.entry_type = Some(EntryType::Feedback);
    rig.memory.run(Command::Add(new)).unwrap();
}

#[test]
fn a_conflict_is_one_item_in_every_list_and_one_proposal_under_review() {
    let mut rig = Rig::new();
    add_agreement(&rig, "One fix a commit.\nSay why.");
    add_version(&rig, "Commits", "One idea a commit.\nSay why.");
    for list in [
        "/agreements",
        "/search?q=commit",
        "/search?q=idea",
        "/brief",
    ] {
        let page = rig.get(list).into_body();
        assert!(page.matches(">Commits</a>").count() <= 1, "{list}");
        assert!(page.contains("Commits"), "{list}");
    }
    let mut setup = rig.memory.setup().clone();
    setup.review = Review::Agreements;
    rig.memory = Arc::new(Memory::new(setup).unwrap());
    rig.memory.run(Command::Resolve("ACME-D2".into())).unwrap();
    let page = rig.get("/review");
    for text in [
        "1 item",
        "would be changed",
        "would be removed",
        "Review <span class=\"tally\">1<",
    ] {
        shows(&page, 200, text);
    }
    assert_eq!(page.body().matches(">Withdraw<").count(), 1);
    assert!(!page.body().contains("Kind:"));
}
