//! Paths in backticks, as links between entries.

use std::sync::Arc;

use mnemo_entry::{EntryId, Space};
use mnemo_orchestrator::{Command, Machine, Memory, NewEntry};
use mnemo_testkit::Json;
use mnemo_wiki::{Version, WikiError};

use crate::rig::{Rig, sorted};

/// A checkout with one document of its own.
struct Checkout;

impl Machine for Checkout {
    fn remote_history(&self, _: Space, _: EntryId) -> Result<Vec<Version>, WikiError> {
        Ok(Vec::new())
    }

    fn has_file(&self, path: &str) -> bool {
        path == "design.md"
    }
}

fn file(rig: &Rig, path: &str, title: &str, entry_type: &str, text: &str) {
    let content = format!("---\nname: {title}\ntype: {entry_type}\n---\n{text}\n");
    rig.remember(path, content);
}

fn imported() -> Rig {
    let mut rig = Rig::new();
    let mut setup = rig.memory.setup().clone();
    setup.machine = Some(Arc::new(Checkout));
    rig.memory = Memory::new(setup).unwrap();
    for (path, title, text) in [
        ("netty.md", "Wire", "Frames. This is `netty.md`."),
        ("project_ship_day.md", "Ship day", "Tuesdays."),
        ("README.md", "About", "What is in this folder."),
        ("design.md", "Design", "Boxes and arrows."),
        ("ops/pager.md", "Pager", "`./rota.md` and `../netty.md`."),
        ("ops/rota.md", "Rota", "Weekly."),
    ] {
        file(&rig, path, title, "project", text);
    }
    file(&rig, "habits.md", "Habits", "user", "See `ops/rota.md`.");
    rig.import();
    rig
}

#[test]
fn a_path_leads_to_the_entry_of_that_memory_file_and_to_no_namesake() {
    let rig = imported();
    rig.run(Command::Add(NewEntry::new("Testing", "Run it all.")));
    for (number, (text, title)) in [
        ("`memory/netty.md`", Some("Wire")),
        ("`netty.md`", Some("Wire")),
        ("`./Netty.MD#frames`", Some("Wire")),
        ("`.claude/memory/netty.md:12`", Some("Wire")),
        ("`~/.claude/projects/-a/memory/netty.md`", Some("Wire")),
        ("`.claude/agent-memory/planner/netty.md`", Some("Wire")),
        ("`docs\\agent-memory\\netty.md`", Some("Wire")),
        ("[it](memory/netty.md)", Some("Wire")),
        ("`project_ship_day`", Some("Ship day")),
        ("`memory/ops/rota.md`", Some("Rota")),
        ("`memory/README.md`", Some("About")),
        ("`memory/design.md`", Some("Design")),
        ("`testing.md`", Some("Testing")),
        ("`TESTING.md` `README.md` `docs/README.md`", None),
        ("`docs/netty.md` `src/memory/netty.md` `../netty.md`", None),
        ("`design.md` `ship-day.md` `wire.md` `rota.md`", None),
        ("`cat ~/.claude/memory/netty.md` `netty`", None),
        ("[`netty.md`](https://example.com/memory/netty.md)", None),
        ("Run:\n\n```\nmemory/netty.md\n```", None),
        ("`memory/habits.md` `memory/nothing.md`", None),
    ]
    .into_iter()
    .enumerate()
    {
        let name = format!("Case {number}");
        rig.run(Command::Add(NewEntry::new(&name, text)));
        let found = rig.memory.find(&name).unwrap();
        let links = rig.memory.links_of(&found).unwrap().into_iter();
        let titles = Vec::from_iter(links.map(|link| link.entry.unwrap().title));
        assert_eq!(titles, Vec::from_iter(title), "{text}");
        assert!(found.entry().links.is_empty(), "{text}");
        assert!(rig.memory.dangling_links(&[found]).unwrap().is_empty());
    }
    let is_imported = |path| rig.memory.is_imported_file(path).unwrap();
    assert!(is_imported("docs/memory/netty.md"));
    assert!(!is_imported("netty.md") && !is_imported("docs/memory/testing.md"));
}

#[test]
fn a_path_gives_a_backlink_and_follows_a_successor() {
    let rig = imported();
    let backlinks = |name| sorted(&rig.show(name)["backlinks"], "title");
    assert_eq!(backlinks("Wire"), ["Pager"]);
    assert_eq!(backlinks("Rota"), ["Habits", "Pager"]);
    assert_eq!(
        rig.show("Pager")["linksTo"].column("target"),
        ["./rota.md", "../netty.md"]
    );
    rig.run(Command::Supersede("Ship day".into(), vec!["Wire".into()]));
    assert_eq!(backlinks("Ship day"), ["Pager"]);
}
