//! Several clones of one remote, rewritten history, and damaged mirrors.

use std::fs;

use mnemo_entry::State;
use mnemo_wiki::{Outcome, WikiClient, WikiError};

use crate::{Team, batch, entry, id, store};

#[test]
fn another_clone_reads_exactly_what_was_written() {
    let team = Team::new();
    let sent = batch(
        &team.wiki("b"),
        [entry("Pumps", "At dawn."), entry("Valves", "Shut.")],
    );
    let outcomes = team.wiki("b").apply(&sent).unwrap();
    let mut written: Vec<_> = outcomes
        .iter()
        .filter_map(Outcome::applied)
        .cloned()
        .collect();
    // The same text again, then a new entry that takes the name of one that leaves.
    written.extend(team.store([entry("Valves", "Shut.")]));
    let mut heir = entry("Pumps, again", "At dusk.");
    heir.name = "pumps".into();
    let mut gone = entry("Pumps", "");
    (gone.state, gone.successor) = (State::Superseded, Some(heir.id));
    written.extend(team.store([gone, heir]));

    assert_eq!(team.log(), written);
    assert_eq!(written[0].change, sent.writes[0].change);
    assert_eq!(written[4].entry.name, "pumps");
    assert_eq!(team.wiki("c").apply(&sent).unwrap(), outcomes);
    assert_eq!(
        team.git("remote.git", &["log", "--format=%an, %cn: %s", "trunk"]),
        "Tester, Tester: Retire 1 entry, add 1\nTester, Tester: Update \"Valves\" (ACME-D2)\nTester, Tester: Add 2 entries\n"
    );
}

#[test]
fn racing_clones_all_land_under_keys_of_their_own() {
    let team = Team::new();
    std::thread::scope(|scope| {
        for clone in ["a", "b", "c", "d"] {
            let wiki = team.wiki(clone);
            scope.spawn(move || {
                for round in 0..3 {
                    store(&wiki, [entry(&format!("{clone} {round}"), "Text.")]);
                }
            });
        }
    });
    let log = team.log();
    let numbers = log
        .iter()
        .map(|version| version.entry.key.as_ref().unwrap().number());
    assert_eq!(Vec::from_iter(numbers), Vec::from_iter(1..=12));
}

#[test]
fn what_a_force_push_purged_does_not_come_back() {
    let team = Team::new();
    team.store([entry("Pumps", "At dawn.")]);
    team.store([entry("Oops", "Not for the team.")]);
    let purged = team.git("remote.git", &["rev-parse", "HEAD:oops.md"]);
    let wiki = team.wiki("a");
    let cursor = wiki.changes(None).unwrap().cursor;
    team.git("remote.git", &["update-ref", "refs/heads/trunk", "trunk~"]);

    wiki.apply(&batch(&wiki, [entry("Valves", "Shut.")]))
        .unwrap();
    let page = wiki.changes(Some(&cursor)).unwrap();
    assert!(page.reset);
    assert_eq!(page.versions, team.log());
    assert_eq!(wiki.get(id("Oops")).unwrap(), None);
    let objects = team.git("a", &["cat-file", "--batch-all-objects", "--batch-check"]);
    assert!(!objects.contains(purged.trim()));
}

#[test]
fn a_squashed_history_keeps_ids_keys_and_tombstones() {
    let team = Team::new();
    team.store([entry("Pumps", "At dawn."), entry("Old", "Gone soon.")]);
    let mut old = entry("Old", "");
    old.state = State::Deleted;
    let last = team.store([old, entry("Pumps", "At dusk.")]);
    team.by_hand(|_| drop(team.git("desk", &["checkout", "--orphan", "fresh"])));
    let entries: Vec<_> = team
        .log()
        .into_iter()
        .map(|version| version.entry)
        .collect();
    assert_eq!(entries, [last[0].entry.clone(), last[1].entry.clone()]);
}

#[test]
fn a_merge_that_hides_commits_behind_its_second_parent_loses_nothing() {
    let team = Team::new();
    team.store([entry("Pumps", "At dawn.")]);
    team.by_hand(|desk| {
        desk.replace("pumps.md", "At dawn.", "At noon.");
        team.git("desk", &["commit", "-am", "Noon"]);
        team.store([entry("Valves", "Shut.")]);
        team.store([entry("Hoses", "Coiled.")]);
        team.git("desk", &["pull", "--no-rebase", "--no-edit"]);
    });
    assert_eq!(team.latest("pumps").entry.body, "At noon.");
    assert_eq!(team.latest("valves").entry.key, "ACME-D2".parse().ok());
    assert_eq!(team.latest("hoses").entry.id, id("Hoses"));
}

#[test]
fn the_wiki_of_another_space_or_a_newer_mnemo_is_refused() {
    let team = Team::new();
    team.store([entry("Pumps", "At dawn.")]);
    for project in [None, Some("OTHER")] {
        let wiki = team.open(team.host.clone(), "remote.git", "b", project);
        let sent = batch(&team.wiki("a"), [entry("Mine", "Private.")]);
        for error in [
            wiki.refresh().err(),
            wiki.changes(None).err(),
            wiki.apply(&sent).err(),
        ] {
            assert!(
                matches!(&error, Some(WikiError::Invalid { reason, .. }) if reason.contains("project ACME")),
                "{error:?}"
            );
        }
    }
    team.by_hand(|desk| desk.write(".mnemo-wiki/wiki.json", r#"{"format": 2, "space": 7}"#));
    assert!(matches!(
        team.wiki("a").refresh(),
        Err(WikiError::NewerFormat { found: 2, .. })
    ));

    team.git(".", &["init", "--bare", "own.git"]);
    let own = team.open(team.host.clone(), "own.git", "c", None);
    assert_eq!(
        store(&own, [entry("Mine", "Private.")])[0].entry.key,
        "ME-D1".parse().ok()
    );
    let error = team
        .open(team.host.clone(), "own.git", "d", Some("ACME"))
        .refresh()
        .unwrap_err();
    assert!(error.to_string().contains("personal space"), "{error}");
}

#[test]
fn a_head_that_names_no_branch_falls_back_to_the_one_there_is() {
    let team = Team::new();
    team.store([entry("Pumps", "At dawn.")]);
    team.git("remote.git", &["symbolic-ref", "HEAD", "refs/heads/unmade"]);
    team.store([entry("Valves", "Shut.")]);
    assert_eq!(team.log().len(), 2);
    assert_eq!(team.git("remote.git", &["branch"]).trim(), "trunk");
}

#[test]
fn a_damaged_mirror_is_rebuilt() {
    let team = Team::new();
    let mirror = team.root.join("a");
    let mut written = team.store([entry("Pumps", "At dawn.")]);
    for file in [
        "refs/mnemo/tip.lock",
        "refs/mnemo/next.lock",
        "refs/mnemo/tip",
        "HEAD",
        "config",
        "mnemo-catalog.json",
        "mnemo-revisions.jsonl",
        "objects",
    ] {
        written.extend(store(
            &team.wiki("b"),
            [entry(&format!("Before {file}"), "Text.")],
        ));
        if file == "objects" {
            for folder in fs::read_dir(mirror.join(file)).unwrap() {
                for object in fs::read_dir(folder.unwrap().path()).unwrap() {
                    let path = object.unwrap().path();
                    fs::remove_file(&path).unwrap();
                    fs::write(path, "").unwrap();
                }
            }
        } else {
            let length = fs::metadata(mirror.join(file)).map_or(1, |found| found.len());
            fs::write(mirror.join(file), vec![b'['; length as usize]).unwrap();
        }
        written.extend(team.store([entry(&format!("After {file}"), "Text.")]));
        assert_eq!(team.log(), written, "{file}");
    }
}
