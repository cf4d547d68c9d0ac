//! A server that lost its newest writes gets them back from whoever syncs first.

use camino::Utf8Path;
use mnemo_server::{App, Caller, NewAccount, Role};

use crate::Clone;

#[test]
fn writes_keep_their_writers_and_a_changed_one_is_its_senders() {
    let scratch = tempfile::tempdir().unwrap();
    let root = Utf8Path::from_path(scratch.path()).unwrap();
    let (app, project) = (
        App::open(root.join("data")).unwrap(),
        "ACME".parse().unwrap(),
    );
    let callers = ["ada", "bo"].map(|name| {
        let made = app.add_account(&Caller::operator(), NewAccount::new(name, Role::Member));
        app.authenticate(&made.unwrap().token, [127, 0, 0, 1].into())
            .unwrap()
    });
    app.create_project(&callers[0], &project).unwrap();
    let sync = |app: &App, clone: &mut Clone, at: usize| {
        let served = app.memory(&callers[at], Some(&project)).unwrap();
        clone.sync(served.wiki(mnemo_entry::Space::Project).unwrap())
    };
    let (mut ada, mut bo) = (Clone::new("ada"), Clone::new("bo"));
    ada.add("Pumps", "dawn");
    sync(&app, &mut ada, 0);
    app.backup(&Caller::operator(), &root.join("backup"))
        .unwrap();
    sync(&app, &mut bo, 1);
    bo.edit("pumps", "dusk");
    bo.add("Valves", "four");
    bo.add("Hoses", "two");
    sync(&app, &mut bo, 1);
    sync(&app, &mut ada, 0);
    ada.edit("hoses", "three");

    let restored = App::open(root.join("backup")).unwrap();
    sync(&restored, &mut ada, 0);

    let served = restored.memory(&callers[1], Some(&project)).unwrap();
    let credit = ["pumps", "valves", "hoses"].map(|name| {
        let version = served.find(name).unwrap().version;
        format!(
            "{} made it, {} wrote {}",
            version.entry.author.name, version.change.actor.name, version.entry.body
        )
    });
    assert_eq!(
        credit,
        [
            "ada made it, bo wrote dusk",
            "bo made it, bo wrote four",
            "bo made it, ada wrote three"
        ]
    );
    assert_eq!(sync(&restored, &mut bo, 1).conflicts, []);
    assert_eq!(bo.bodies(), ada.bodies());
}
