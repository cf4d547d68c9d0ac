//! A purge on the remote, and the ways in which a clone could bring the text back.

use mnemo_entry::purge::PurgedText;
use mnemo_entry::{Author, Timestamp};
use mnemo_orchestrator::Command;
use mnemo_wiki::{
    Batch, BatchId, Code, InMemoryWiki, Purge, PurgeReport, Version, WikiClient, Write,
};

use crate::{Clone, level, pair, versions, wiki};

const TEXT: &str = "one\nAsk Quokka Ledger about it.\ntwo\nthree";
const PURGED: &str = "one\nAsk [purged] about it.\ntwo\nthree";

fn purge(remote: &dyn WikiClient, text: &str) -> PurgeReport {
    let texts = vec![PurgedText::new(text).unwrap()];
    let code = Code::from_bytes(mnemo_host::random_bytes().unwrap());
    let purge = Purge::new(texts, code, Author::new("Admin", ""), Timestamp::default());
    remote.purge(&purge).unwrap()
}

fn stored(wiki: &dyn WikiClient) -> String {
    serde_json::to_string(&versions(wiki))
        .unwrap()
        .to_lowercase()
}

/// Syncs until all is level, and gives the bodies.
#[track_caller]
fn settled(remote: &InMemoryWiki, one: &mut Clone, two: &mut Clone) -> Vec<String> {
    let bodies = level(remote, one, two);
    for wiki in [remote, &*one.wiki, &*two.wiki] as [&dyn WikiClient; 3] {
        assert!(!stored(wiki).contains("quokka"), "{}", stored(wiki));
    }
    bodies
}

/// A new wiki with these revisions, as a backup has them.
fn restored(backup: &[Version]) -> InMemoryWiki {
    let wiki = wiki();
    for old in backup {
        let write = Write::new(
            old.entry.clone(),
            old.parents.first().copied(),
            old.change.clone(),
        );
        let id = BatchId::from_bytes(old.revision.to_bytes());
        wiki.apply(&Batch::new(id, vec![write.screen().unwrap()]))
            .unwrap();
    }
    wiki
}

#[test]
fn no_hash_of_the_text_outlives_it() {
    let (remote, mut one, mut two) = pair("Other.");
    one.import("project_plans.md", TEXT);
    level(&remote, &mut one, &mut two);
    one.edit("ACME-D2", "Mended.");
    level(&remote, &mut one, &mut two);
    let old = versions(&remote).split_off(1);
    assert_eq!(purge(&remote, "quokka ledger").revisions, 1);

    assert_eq!(two.sync(&remote).purges[0].report.revisions, 1);
    assert_eq!(settled(&remote, &mut one, &mut two).len(), 2);
    for wiki in [&remote, &*one.wiki, &*two.wiki] as [&dyn WikiClient; 3] {
        for Version {
            revision, entry, ..
        } in &old
        {
            assert!(!stored(wiki).contains(&revision.to_string()));
            assert!(!stored(wiki).contains(&entry.import_ref().unwrap().to_string()));
        }
    }
}

#[test]
fn an_offline_edit_of_the_same_line_arrives_without_the_text() {
    let (remote, mut one, mut two) = pair(TEXT);
    two.edit("Pumps", &TEXT.replace("about it", "about that"));
    two.add("Copy", "QUOKKA\nLEDGER is a name.");
    purge(&remote, "Quokka Ledger");
    let mut bodies = settled(&remote, &mut one, &mut two);
    bodies.sort();
    let copy = "[purged]\n[purged] is a name.";
    assert_eq!(bodies, [copy, &PURGED.replace("about it", "about that")]);
}

#[test]
fn a_conflict_keeps_both_edits_and_neither_has_the_text() {
    let (remote, mut one, mut two) = pair(TEXT);
    one.edit("Pumps", &TEXT.replace("about it", "today"));
    one.sync(&remote);
    two.edit("Pumps", &TEXT.replace("about it", "tomorrow"));
    purge(&remote, "Quokka Ledger");
    let bodies = settled(&remote, &mut one, &mut two).concat();
    assert!(bodies.contains("Ask [purged] today") && bodies.contains("Ask [purged] tomorrow"));
}

#[test]
fn an_undo_brings_the_entry_back_without_the_text() {
    for is_offline in [false, true] {
        let (remote, mut one, mut two) = pair(TEXT);
        let deleted = two
            .memory
            .run(Command::Delete(vec!["Pumps".into()]))
            .unwrap();
        level(&remote, &mut two, &mut one);
        purge(&remote, "Quokka Ledger");
        if !is_offline {
            two.sync(&remote);
        }
        two.memory
            .run(Command::Undo(deleted.receipt.unwrap()))
            .unwrap();
        assert_eq!(settled(&remote, &mut one, &mut two), [PURGED]);
    }
}

#[test]
fn a_clone_that_slept_through_two_purges_loses_both_texts() {
    let (remote, mut one, mut two) = pair("Quokka Ledger pays Wombat Bank.");
    purge(&remote, "Quokka Ledger");
    one.sync(&remote);
    purge(&remote, "Wombat Bank");
    assert_eq!(
        settled(&remote, &mut one, &mut two),
        ["[purged] pays [purged]."]
    );
    assert!(!stored(&*two.wiki).contains("wombat"));
}

#[test]
fn an_entry_that_the_record_does_not_name_is_left_alone() {
    let (remote, mut one, mut two) = pair(TEXT);
    purge(&remote, "Quokka Ledger");
    let mut joiner = Clone::new("joiner");
    for clone in [&mut joiner, &mut two] {
        clone.import("project_later.md", "Quokka Ledger is public.");
    }
    joiner.sync(&remote);
    assert_eq!(two.sync(&remote).purges[0].report.entries.len(), 1);
    let bodies = level(&remote, &mut one, &mut two);
    assert!(bodies.contains(&"Quokka Ledger is public.".to_owned()));
}

#[test]
fn a_server_takes_the_text_out_of_an_old_state_that_a_client_sends() {
    use mnemo_server::{App, Caller, NewAccount, Role};

    let scratch = tempfile::tempdir().unwrap();
    let app = App::open(camino::Utf8Path::from_path(scratch.path()).unwrap()).unwrap();
    let token = app.add_account(&Caller::operator(), NewAccount::new("ada", Role::Admin));
    let ada = app
        .authenticate(&token.unwrap().token, [127, 0, 0, 1].into())
        .unwrap();
    let project = "ACME".parse().unwrap();
    app.create_project(&ada, &project).unwrap();
    let served = app.memory(&ada, Some(&project)).unwrap();
    let remote = served.wiki(mnemo_entry::Space::Project).unwrap();
    let mut one = Clone::new("one");
    one.add("Pumps", TEXT);
    one.sync(remote);
    let old = versions(remote).remove(0);
    app.purge(&ada, &project, "Quokka Ledger").unwrap();

    let head = remote.get(old.entry.id).unwrap().map(|head| head.revision);
    let mut sibling = old.entry.as_sibling(b"seed");
    sibling.body = TEXT.replace("two", "2");
    let writes = [(old.entry, head), (sibling, None)].map(|(entry, expected)| {
        let mut change = old.change.clone();
        change.receipt = Code::from_bytes([7; 6]).into();
        Write::new(entry, expected, change).screen().unwrap()
    });
    let outcomes = remote
        .apply(&Batch::new(BatchId::from_bytes([7; 16]), writes.into()))
        .unwrap();
    let bodies = outcomes
        .iter()
        .map(|it| it.applied().unwrap().entry.body.clone());
    assert!(bodies.eq([PURGED.to_owned(), PURGED.replace("two", "2")]));
}

#[test]
fn a_restored_remote_gives_nobody_the_text_again_and_is_reported_until_it_is_purged() {
    let (remote, mut one, mut two) = pair(TEXT);
    let backup = versions(&remote);
    purge(&remote, "Quokka Ledger");
    one.sync(&remote);
    let remote = restored(&backup);
    two.edit("Pumps", &TEXT.replace("about it", "about that"));
    two.sync(&remote);

    for _ in 0..2 {
        assert!(
            one.sync(&remote).notices[0]
                .message
                .contains("purge that text once more")
        );
        assert!(!stored(&*one.wiki).contains("quokka"));
    }
    two.sync(&remote);
    let bodies = [PURGED.replace("about it", "about that")];
    assert_eq!(two.bodies(), bodies);
    purge(&remote, "Quokka Ledger");
    assert_eq!(settled(&remote, &mut one, &mut two), bodies);
}
