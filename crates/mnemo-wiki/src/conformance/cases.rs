//! The cases. Each gets an empty wiki, and panics when the wiki breaks the contract.

use std::sync::atomic::{AtomicU64, Ordering};

use mnemo_entry::{
    Author, Entry, EntryId, EntryType, Form, Kind, Provenance, Ref, State, Timestamp,
};

use crate::{
    Action, Batch, BatchId, Change, Code, Cursor, Outcome, Receipt, Revision, Version, WikiClient,
    WikiError, Write, follow,
};

pub(super) const PROJECT: &str = "ACME";

type Case = fn(&dyn WikiClient);

macro_rules! cases {
    ($($case:ident,)+) => { pub(super) const ALL: &[(&str, Case)] = &[$((stringify!($case), $case),)+]; };
}

cases![
    starts_empty,
    keeps_every_field,
    keeps_awkward_text,
    answers_write_by_write,
    a_repeated_batch_stores_nothing_twice,
    history_is_a_chain,
    a_tombstone_has_no_text_and_can_be_revived,
    aliases_are_unique,
    aliases_can_be_swapped_in_one_batch,
    a_name_cannot_leave_the_wiki,
    refuses_a_user_entry,
    changes_hold_every_revision_once,
    an_unknown_cursor_asks_for_a_reset,
    one_of_two_racing_writers_wins,
];

fn entry(title: &str) -> Entry {
    let author = Author::new("Tester", "tester@example.invalid");
    let id = EntryId::derived(&[title.as_bytes()]);
    let mut entry = Entry::new(
        id,
        Form::Source,
        author,
        Timestamp::from_millis(1_700_000_000_123),
    );
    entry.title = title.to_owned();
    entry.body = format!("About {title}.");
    entry
}

fn edited(version: &Version, body: &str) -> (Entry, Option<Revision>) {
    let mut entry = version.entry.clone();
    entry.body = body.to_owned();
    (entry, Some(version.revision))
}

fn batch(writes: impl IntoIterator<Item = (Entry, Option<Revision>)>) -> Batch {
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    let serial = SERIAL.fetch_add(1, Ordering::Relaxed).to_le_bytes();
    let writes = (1..).zip(writes).map(|(item, (entry, expected))| {
        let receipt = Receipt::item(Code::derived(&[&serial]), item);
        let change = Change::new(receipt, Action::Add, entry.author.clone(), entry.updated);
        Write::new(entry, expected, change)
            .screen()
            .expect("the suite's text holds no secret")
    });
    Batch::new(BatchId::derived(&[&serial]), writes.collect())
}

fn apply(
    wiki: &dyn WikiClient,
    writes: impl IntoIterator<Item = (Entry, Option<Revision>)>,
) -> Vec<Outcome> {
    let batch = batch(writes);
    let outcomes = wiki.apply(&batch).expect("apply");
    assert_eq!(outcomes.len(), batch.writes.len(), "one outcome a write");
    outcomes
}

fn store(wiki: &dyn WikiClient, write: (Entry, Option<Revision>)) -> Version {
    let outcomes = apply(wiki, [write]);
    outcomes[0]
        .applied()
        .unwrap_or_else(|| panic!("not applied: {outcomes:?}"))
        .clone()
}

fn current(wiki: &dyn WikiClient, id: EntryId) -> Version {
    wiki.get(id).expect("get").expect("the entry exists")
}

fn changes(wiki: &dyn WikiClient, cursor: Option<&Cursor>) -> (Vec<Version>, Cursor) {
    let mut versions = Vec::new();
    let cursor = follow::<WikiError>(wiki, cursor, |page| {
        assert!(!page.reset, "a cursor of this wiki needs no reset");
        versions.extend(page.versions);
        Ok(())
    });
    (versions, cursor.expect("changes"))
}

fn starts_empty(wiki: &dyn WikiClient) {
    let project = wiki
        .info()
        .expect("info")
        .project
        .expect("a project's wiki");
    assert_eq!(project.as_str(), PROJECT);
    assert_eq!(wiki.refresh().expect("refresh"), []);
    assert_eq!(wiki.get(entry("x").id).expect("get"), None);
    assert_eq!(wiki.history(entry("x").id).expect("history"), []);
    assert_eq!(apply(wiki, []), []);
    let (versions, cursor) = changes(wiki, None);
    assert_eq!(versions, []);
    let first = store(wiki, (entry("first"), None));
    assert_eq!(changes(wiki, Some(&cursor)).0, [first]);
}

fn keeps_every_field(wiki: &dyn WikiClient) {
    let mut source = Provenance::default();
    source.file = "project_pumps.md".to_owned();
    source.import_ref = Some(Ref::of("project_pumps.md", 1, "x"));
    source.part = Some((1, 2));
    source.frontmatter = Some("name: pumps\nmetadata:\n  type: project".to_owned());
    let mut full = entry("Pumps");
    full.name = "pumps".to_owned();
    full.key = "ACME-D7".parse().ok();
    full.description = Some("When: dawn".to_owned());
    full.form = Form::Section;
    full.entry_type = Some(EntryType::Feedback);
    full.kind = Some(Kind::Pattern);
    full.area = "water".parse().ok();
    full.agent = Some("reviewer".to_owned());
    full.pinned = true;
    full.parent = Some(entry("page").id);
    full.conflict_of = Some(entry("other").id);
    full.links.insert("valves".to_owned(), entry("valves").id);
    full.provenance = Some(source);
    full.extra
        .insert("fromLater".to_owned(), serde_json::json!({"a": [1, "b"]}));
    let sent = batch([(full.clone(), None)]);
    let outcomes = wiki.apply(&sent).expect("apply");
    let stored = current(wiki, full.id);
    assert_eq!(stored.entry, full);
    let mut change = stored.change.clone();
    // A server adds its own.
    change.seal = None;
    assert_eq!(change, sent.writes[0].change);
    assert_eq!(outcomes[0].applied(), Some(&stored));
}

fn keeps_awkward_text(wiki: &dyn WikiClient) {
    let valves = store(wiki, (entry("Valves"), None));
    let mut odd = entry("\"温室\": bay #3 <b>");
    odd.links.insert("valves".to_owned(), valves.entry.id);
    odd.body =
        "---\nid: 0\n---\n<<<<<<< x\n\t\\n 😀  \n[[valves]] [v](valves.md) [w](valves) `[[x]]`\n"
            .repeat(900)
            + "end";
    store(wiki, (odd.clone(), None));
    assert!(current(wiki, odd.id).entry.same_content(&odd));
}

fn answers_write_by_write(wiki: &dyn WikiClient) {
    let first = store(wiki, (entry("a"), None));
    let second = store(wiki, edited(&first, "newer"));
    let writes = [
        edited(&first, "late"),
        (entry("b"), None),
        (entry("c"), Some(first.revision)),
        (entry("b"), None),
    ];
    let outcomes = apply(wiki, writes);
    assert_eq!(outcomes[0], Outcome::Stale(Some(second.revision)));
    assert_eq!(outcomes[1].applied(), Some(&current(wiki, entry("b").id)));
    assert_eq!(outcomes[2], Outcome::Stale(None));
    assert!(matches!(outcomes[3], Outcome::Refused(_)));
    assert_eq!(
        apply(wiki, [(entry("a"), None)]),
        [Outcome::Stale(Some(second.revision))]
    );
    assert_eq!(current(wiki, first.entry.id), second);
}

fn a_repeated_batch_stores_nothing_twice(wiki: &dyn WikiClient) {
    let sent = batch([(entry("a"), None), (entry("b"), None)]);
    let outcomes = wiki.apply(&sent).expect("apply");
    let later = store(wiki, edited(&current(wiki, entry("a").id), "later"));
    assert_eq!(wiki.apply(&sent).expect("apply again"), outcomes);
    assert_eq!(current(wiki, later.entry.id), later);
    assert_eq!(changes(wiki, None).0.len(), 3);
}

fn history_is_a_chain(wiki: &dyn WikiClient) {
    let first = store(wiki, (entry("a"), None));
    let second = store(wiki, edited(&first, "other"));
    let third = store(wiki, edited(&second, &first.entry.body));
    assert_ne!(
        third.revision, first.revision,
        "the same text later is another revision"
    );
    assert_eq!(
        (&first.parents[..], &third.parents[..]),
        (&[][..], &[second.revision][..])
    );
    assert_eq!(
        wiki.history(first.entry.id).expect("history"),
        [first, second, third]
    );
}

fn a_tombstone_has_no_text_and_can_be_revived(wiki: &dyn WikiClient) {
    let live = store(wiki, (entry("a"), None));
    let mut gone = live.entry.clone();
    gone.state = State::Deleted;
    let gone = store(wiki, (gone, Some(live.revision)));
    assert_eq!(
        current(wiki, live.entry.id).entry,
        live.entry.tombstone(State::Deleted, live.entry.updated)
    );
    assert_ne!(
        store(wiki, (entry("b"), None)).entry.key,
        live.entry.key,
        "a key is not given out again"
    );
    store(wiki, (live.entry.clone(), Some(gone.revision)));
    assert_eq!(current(wiki, live.entry.id).entry, live.entry);
}

fn aliases_are_unique(wiki: &dyn WikiClient) {
    let first = store(wiki, (entry("Pumps"), None)).entry;
    assert_eq!(
        (first.key.clone(), first.name.as_str()),
        ("ACME-D1".parse().ok(), "pumps")
    );
    let rivals = ["b", "c"].map(|title| {
        let mut rival = entry(title);
        (rival.key, rival.name) = (first.key.clone(), "PUMPS".to_owned());
        (rival, None)
    });
    let aliases: Vec<String> = apply(wiki, rivals)
        .iter()
        .filter_map(Outcome::applied)
        .filter_map(|version| {
            Some(format!(
                "{} {}",
                version.entry.key.as_ref()?,
                version.entry.name
            ))
        })
        .collect();
    assert_eq!(aliases, ["ACME-D2 pumps-2", "ACME-D3 pumps-3"]);
    assert_eq!(current(wiki, first.id).entry, first);
}

fn aliases_can_be_swapped_in_one_batch(wiki: &dyn WikiClient) {
    let (mut a, mut b) = (
        store(wiki, (entry("a"), None)),
        store(wiki, (entry("b"), None)),
    );
    std::mem::swap(&mut a.entry.key, &mut b.entry.key);
    std::mem::swap(&mut a.entry.name, &mut b.entry.name);
    apply(
        wiki,
        [
            (a.entry.clone(), Some(a.revision)),
            (b.entry.clone(), Some(b.revision)),
        ],
    );
    wiki.refresh().expect("refresh");
    assert_eq!(current(wiki, a.entry.id).entry, a.entry);
    assert_eq!(current(wiki, b.entry.id).entry, b.entry);
}

fn a_name_cannot_leave_the_wiki(wiki: &dyn WikiClient) {
    let mut sly = entry("a");
    sly.name = "../.git/Hooks\\x".to_owned();
    assert_eq!(store(wiki, (sly, None)).entry.name, "git-hooks-x");
}

fn refuses_a_user_entry(wiki: &dyn WikiClient) {
    let mut own = entry("me");
    own.entry_type = Some(EntryType::User);
    assert!(matches!(apply(wiki, [(own, None)])[0], Outcome::Refused(_)));
    assert_eq!(changes(wiki, None).0, []);
}

fn changes_hold_every_revision_once(wiki: &dyn WikiClient) {
    let outcomes = apply(
        wiki,
        (0..620).map(|number| (entry(&format!("note {number}")), None)),
    );
    let mut written: Vec<Version> = outcomes
        .iter()
        .filter_map(Outcome::applied)
        .cloned()
        .collect();
    assert_eq!(written.len(), 620);
    let (mut read, cursor) = changes(wiki, None);
    // The order within one batch is the wiki's own.
    for versions in [&mut read, &mut written] {
        versions.sort_by_key(|version| version.entry.id);
    }
    assert!(read == written, "changes differ from what was written");
    assert_eq!(changes(wiki, Some(&cursor)), (Vec::new(), cursor.clone()));
    let second = store(wiki, edited(&written[0], "two"));
    let third = store(wiki, edited(&second, "three"));
    assert_eq!(changes(wiki, Some(&cursor)).0, [second, third]);
}

fn an_unknown_cursor_asks_for_a_reset(wiki: &dyn WikiClient) {
    let only = store(wiki, (entry("a"), None));
    for foreign in ["", "nonsense", "99999999999999999999:0", "1:00"] {
        let page = wiki.changes(Some(&Cursor::new(foreign))).expect("changes");
        assert!(page.reset, "no reset for {foreign:?}");
        assert_eq!(page.versions, std::slice::from_ref(&only));
    }
}

fn one_of_two_racing_writers_wins(wiki: &dyn WikiClient) {
    let base = store(wiki, (entry("a"), None));
    let outcomes: Vec<Outcome> = std::thread::scope(|scope| {
        let racers =
            ["left", "right"].map(|body| scope.spawn(|| apply(wiki, [edited(&base, body)])));
        racers
            .into_iter()
            .flat_map(|racer| racer.join().expect("a writer panicked"))
            .collect()
    });
    let winners: Vec<&Version> = outcomes.iter().filter_map(Outcome::applied).collect();
    assert_eq!(winners, [&current(wiki, base.entry.id)]);
}
