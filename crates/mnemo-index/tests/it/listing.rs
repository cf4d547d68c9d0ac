use mnemo_entry::{EntryType, Kind, Provenance, Ref, Space, State, Surface};
use mnemo_index::{Areas, Instructions, LogFilter, Lookup, Order, Projects, Subagents};

use crate::*;

fn imported(file: &str, surface: Surface) -> Option<Provenance> {
    Some(with(Provenance::default(), |source| {
        (source.file, source.surface, source.origin) =
            (file.to_owned(), surface, "here".to_owned());
        source.import_ref = Some(Ref::of(file, 1, ""));
    }))
}

fn loaded(file: &str) -> Option<Provenance> {
    imported(file, Surface::Memory).map(|source| with(source, |source| source.loaded = true))
}

fn lookup(lookup: Lookup) -> Filter {
    filter(|f| f.lookup = Some(lookup))
}

#[test]
fn every_filter_selects() {
    let a = with(note("A", ""), |a| a.provenance = loaded("a.md"));
    let other = Author::new("Émile", "E@example.invalid");
    let b = with(note("B", ""), |b| {
        (b.area, b.author, b.kind) = ("billing".parse().ok(), other.clone(), Some(Kind::Config));
        b.provenance = loaded("b.md");
        b.body += " [[a]]";
        b.links.insert("a".to_owned(), a.id);
    });
    let c = with(note("Ç", ""), |c| {
        (c.area, c.form, c.parent, c.conflict_of) =
            ("web".parse().ok(), Form::Section, Some(a.id), Some(b.id));
        c.provenance = imported("CLAUDE.md", Surface::Instructions);
    });
    let d = with(note("D", ""), |d| {
        (d.project, d.agent, d.entry_type) = (
            "ZED".parse().ok(),
            Some("scout".to_owned()),
            Some(EntryType::User),
        );
    });
    let (index, desk) = (
        index_of(&wiki_of(vec![a.clone(), b.clone(), c])),
        InMemoryWiki::new(None),
    );
    write(&desk, vec![d]);
    index.update("desk", &desk).unwrap();

    for (filter, expected) in [
        (filter(|_| {}), "DÇBA"),
        (filter(|f| f.wikis = vec!["desk".to_owned()]), "D"),
        (
            filter(|f| f.projects = Projects::Visible("ACME".parse().ok())),
            "ÇBA",
        ),
        (
            filter(|f| f.projects = Projects::Visible("ZED".parse().ok())),
            "DÇBA",
        ),
        (lookup(Lookup::Ids(vec![a.id, b.id])), "BA"),
        (lookup(Lookup::Key("me-d1".parse().unwrap())), "D"),
        (lookup(Lookup::Titled("Ç".to_owned())), "Ç"),
        (filter(|f| f.space = Some(Space::Personal)), "D"),
        (filter(|f| f.form = Some(Form::Section)), "Ç"),
        (filter(|f| f.entry_type = Some(EntryType::User)), "D"),
        (filter(|f| f.kind = Some(Kind::Config)), "B"),
        (lookup(Lookup::ImportedFrom(Surface::Instructions)), "Ç"),
        (filter(|f| f.author = Some("éMI".to_owned())), "B"),
        (
            lookup(Lookup::LoadedBy(Author::new(
                "Renamed",
                "e@example.invalid",
            ))),
            "B",
        ),
        (lookup(Lookup::LoadedBy(Author::new("Tester", ""))), "A"),
        (
            filter(|f| (f.since, f.until) = (Some(b.updated), Some(b.updated))),
            "B",
        ),
        (filter(|f| f.areas = Areas::Visible(None)), "DA"),
        (filter(|f| f.areas = Areas::Visible(b.area.clone())), "DBA"),
        (
            filter(|f| f.areas = Areas::Only("web".parse().unwrap())),
            "Ç",
        ),
        (filter(|f| f.areas = Areas::Others(None)), "ÇB"),
        (filter(|f| f.areas = Areas::Others(b.area.clone())), "Ç"),
        (lookup(Lookup::OfSubagent("scout".to_owned())), "D"),
        (lookup(Lookup::ChildrenOf(Some(a.id))), "Ç"),
        (lookup(Lookup::ChildrenOf(None)), "DBA"),
        (lookup(Lookup::LinkingTo(a.id)), "B"),
        (filter(|f| f.conflicts_only = true), "ÇB"),
        (filter(|f| f.instructions = Instructions::Excluded), "DBA"),
        (filter(|f| f.projects = Projects::Visible(None)), "ÇBA"),
        (filter(|f| f.subagents = Subagents::Visible(None)), "ÇBA"),
        (
            filter(|f| f.subagents = Subagents::Visible(Some("scout".to_owned()))),
            "DÇBA",
        ),
        (lookup(Lookup::Called("b".to_owned())), "B"),
        (lookup(Lookup::LinkingToNames(vec!["A".to_owned()])), "B"),
        (lookup(Lookup::Ids(Vec::new())), ""),
        (filter(|f| f.order = Order::Key), "ABÇD"),
    ] {
        assert_eq!(listed(&index, &filter).concat(), expected, "{filter:?}");
        assert_eq!(
            index.count(&filter).unwrap(),
            expected.chars().count(),
            "{filter:?}"
        );
        let mut searched = titles(
            index
                .search(
                    "acme me",
                    &with(filter.clone(), |f| f.wikis.push("acme".to_owned())),
                )
                .unwrap(),
        );
        searched.sort();
        if filter.wikis.is_empty() {
            let mut expected: Vec<char> = expected.replace('D', "").chars().collect();
            expected.sort_unstable();
            assert_eq!(searched.concat(), String::from_iter(expected), "{filter:?}");
        }
    }
}

#[test]
fn a_brief_pages_through_pinned_own_and_other() {
    let me = Author::new("Me", "me@example.invalid");
    let entries = ["P", "m", "x", "Q", "n", "y"].map(|title| {
        with(note(title, ""), |entry| {
            entry.pinned = "PQ".contains(title);
            if "Pmn".contains(title) {
                entry.author = me.clone();
            }
        })
    });
    let index = index_of(&wiki_of(entries.to_vec()));
    for offset in 0..8 {
        let page =
            filter(|f| (f.order, f.offset, f.limit) = (Order::Brief(me.clone()), offset, Some(3)));
        assert_eq!(
            listed(&index, &page).concat(),
            "QPnmyx".chars().skip(offset).take(3).collect::<String>()
        );
        assert_eq!(index.count(&page).unwrap(), 6);
    }
}

#[test]
fn a_tombstone_keeps_what_names_it() {
    let entry = with(note("Gone", "walrus"), |entry| {
        entry.provenance = imported("gone.md", Surface::Memory)
    });
    let wiki = wiki_of(vec![entry.clone()]);
    let index = index_of(&wiki);
    let event = note("Event", "").tombstone(State::Event, entry.updated);
    write(
        &wiki,
        vec![entry.tombstone(State::Deleted, entry.updated), event],
    );
    index.update("acme", &wiki).unwrap();

    let all = filter(|f| f.tombstones = true);
    let rows = index.list(&all).unwrap();
    assert_eq!(rows, index_of(&wiki).list(&all).unwrap());
    let [row] = &rows[..] else { panic!("{rows:?}") };
    assert_eq!(
        (row.state, &*row.title, &*row.name, &*row.summary),
        (State::Deleted, "Gone", "gone", "")
    );
    assert_eq!(
        (row.import_ref, row.origin.as_deref()),
        (entry.import_ref(), Some("here"))
    );
    assert!(index.list(&Filter::default()).unwrap().is_empty());
    assert!(index.search("walrus gone", &all).unwrap().is_empty());

    let json = serde_json::to_value(row).unwrap();
    assert_eq!(json["sourceFile"], "gone.md");
    assert!(json["ref"].is_string() && json.get("origin").is_none() && json.get("wiki").is_none());

    write(&wiki, vec![entry]);
    index.update("acme", &wiki).unwrap();
    assert_eq!(found(&index, "walrus"), ["Gone"]);
}

#[test]
fn the_log_has_every_revision_even_from_a_slow_clock() {
    let (wiki, a) = (wiki_of(Vec::new()), note("A", ""));
    let first = write(&wiki, vec![a.clone(), note("B", "")]);
    let receipt = first[0].change.receipt;
    let undo = write_as(
        &wiki,
        vec![a.tombstone(State::Undone, Timestamp::default())],
        |change| {
            (change.action, change.undoes, change.actor) =
                (Action::Undo, Some(receipt), Author::new("Other", ""));
        },
    );
    let index = index_of(&wiki);
    let lines = |change: &dyn Fn(&mut LogFilter)| {
        let lines = index.log(&with(LogFilter::default(), change)).unwrap();
        lines
            .iter()
            .map(|line| format!("{} {}", line.title, line.state))
            .collect::<Vec<_>>()
            .join(", ")
    };
    assert_eq!(lines(&|_| {}), "B live, A undone, A live");
    assert_eq!(lines(&|f| f.receipt = Some(receipt)), "A live");
    assert_eq!(
        lines(&|f| f.receipt = Some(receipt.code.into())),
        "B live, A live"
    );
    assert_eq!(lines(&|f| f.undoes = Some(receipt)), "A undone");
    assert_eq!(lines(&|f| f.undoes = Some(first[1].change.receipt)), "");
    assert_eq!(lines(&|f| f.entry = Some(a.id)), "A undone, A live");
    assert_eq!(lines(&|f| f.action = Some(Action::Undo)), "A undone");
    assert_eq!(lines(&|f| f.actor = Some("OTH".to_owned())), "A undone");
    assert_eq!(lines(&|f| f.since = Some(a.updated)), "B live, A live");
    assert_eq!(lines(&|f| f.limit = Some(1)), "B live");
    let line = index.log(&LogFilter::default()).unwrap().remove(1);
    assert_eq!(
        (&line.change, line.parent),
        (&undo[0].change, Some(first[0].revision))
    );
}
