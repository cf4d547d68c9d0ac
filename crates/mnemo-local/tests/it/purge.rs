//! A purge leaves its text in no cache.

use mnemo_orchestrator::{Layer, NewEntry, Search};
use mnemo_testkit::Sandbox;

use crate::user::{add, connect, local, profile, session};

#[test]
fn a_purge_clears_the_caches_of_every_profile() {
    let text = "Quenby \"Thistlewood\" Marsh";
    let plain = Sandbox::new();
    let work = profile(&plain, ".claude-work");
    connect(&plain, "ACME", "violin");
    connect(&work, "ACME", "pager");
    add(
        &plain,
        NewEntry::new("Pump", format!("Ask {text} about the pump.")),
    );
    for user in [&plain, &work] {
        let found = session(user).search(&Search::new("pump")).unwrap();
        assert_eq!(found.hits.len(), 1);
    }
    let data = local(&plain).data().clone();
    let of_work = local(&work).cache_name(local(&work).connected());
    assert!(of_work.starts_with("ACME@"));
    let vectors = plain.write(data.indexes().join(format!("{of_work}.0.vectors")), text);
    let brief = data.store().briefs().record("cut-short.json");
    brief.save(&"Ask Quenby \"This…").unwrap();
    let chat = data.store().chat("one").record("told.json");
    chat.save(&[text]).unwrap();
    let holding = || plain.files_holding(data.root(), "Thistlewood");
    assert!(
        holding()
            .iter()
            .any(|path| path.as_str().contains(&format!("{of_work}.sqlite")))
    );

    session(&plain).purge(text, true).unwrap();

    assert_eq!(holding(), [""; 0]);
    assert!(!vectors.exists() && !brief.path().exists());
    assert!(local(&work).desk_dir().starts_with(data.other_desks()));
    let found = session(&work).search(&Search::new("pager")).unwrap();
    assert_eq!(found.hits.len(), 1);
}

#[test]
fn a_purge_of_the_personal_space_names_the_project_and_leaves_it() {
    let user = Sandbox::new();
    connect(&user, "ACME", "violin");
    let mut own = NewEntry::new("Door", "Ask Thistlewood for the key.");
    own.scope = Some(Layer::Desk);
    add(&user, own);
    add(&user, NewEntry::new("Pump", "Thistlewood built it."));
    let holding = || user.files_holding(local(&user).data().root(), "Thistlewood");

    let purged = session(&user).purge_personal("Thistlewood", true).unwrap();
    assert_eq!(purged.local.entries.len(), 1);
    assert_eq!(
        purged.untouched,
        ["the wiki ACME (--project ACME purges it)"]
    );
    let door = session(&user).memory().find("Door").unwrap();
    assert_eq!(door.entry().text(), "Ask [purged] for the key.");
    assert!(!holding().is_empty());
    session(&user).purge("Thistlewood", true).unwrap();
    assert_eq!(holding(), [""; 0]);
}
