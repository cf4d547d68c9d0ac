//! The reconciler, between in-memory wikis.

mod purges;
mod restored_server;
mod review;
mod simulation;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use mnemo_entry::{Author, Entry, EntryId, Space, State};
use mnemo_host::{Clock, Random};
use mnemo_index::{Index, Row};
use mnemo_orchestrator::import::{ImportReport, Options, Source};
use mnemo_orchestrator::{Command, Destination, Edit, Machine, Memory, NewEntry, Setup, Written};
use mnemo_sync::{Ledger, SyncReport};
use mnemo_wiki::{
    Batch, Changes, Cursor, InMemoryWiki, Outcome, Version, WikiClient, WikiError, WikiInfo,
};
use mnemo_wiki_folder::FolderWiki;

fn wiki() -> InMemoryWiki {
    InMemoryWiki::new("ACME".parse().ok())
}

/// Every revision, oldest first.
fn versions(wiki: &dyn WikiClient) -> Vec<Version> {
    let mut all = Vec::new();
    let read = mnemo_wiki::follow::<WikiError>(wiki, None, |page| {
        all.extend(page.versions);
        Ok(())
    });
    read.unwrap();
    all
}

/// Where the time and the ids come from.
#[derive(Clone, Default)]
struct Sources {
    clock: Clock,
    random: Random,
}

struct Clone {
    random: Random,
    wiki: Arc<dyn WikiClient>,
    memory: Memory,
    ledger: Ledger,
}

/// A machine whose project has this remote.
struct WithRemote(Arc<dyn WikiClient>);

impl Machine for WithRemote {
    fn remote_history(&self, space: Space, id: EntryId) -> Result<Vec<Version>, WikiError> {
        match space {
            Space::Project => self.0.history(id),
            Space::Personal => Ok(Vec::new()),
        }
    }
}

impl Clone {
    fn new(name: &str) -> Self {
        Self::on(name, Arc::new(wiki()), &Sources::default())
    }

    fn on(name: &str, wiki: Arc<dyn WikiClient>, sources: &Sources) -> Self {
        let author = Author::new(name, &format!("{name}@example.invalid"));
        let (personal, index) = (InMemoryWiki::new(None), Index::in_memory().unwrap());
        let mut setup = Setup::new(Arc::new(personal), Arc::new(index), || author);
        setup.project = Some(wiki.clone());
        (setup.clock, setup.random) = (sources.clock.clone(), sources.random.clone());
        Self {
            random: sources.random.clone(),
            memory: Memory::new(setup).unwrap(),
            wiki,
            ledger: Ledger::default(),
        }
    }

    fn in_folder(name: &str, root: &camino::Utf8Path, sources: &Sources) -> Self {
        let author = Author::new(name, &format!("{name}@example.invalid"));
        let folder = FolderWiki::new(root.join(name), "ACME".parse().ok())
            .with_user(|| author)
            .with_clock(sources.clock.clone())
            .with_random(sources.random.clone());
        Self::on(name, Arc::new(folder), sources)
    }

    fn fetching_from(self, remote: Arc<dyn WikiClient>) -> Self {
        let mut setup = self.memory.setup().clone();
        setup.machine = Some(Arc::new(WithRemote(remote)));
        Self {
            memory: Memory::new(setup).unwrap(),
            ..self
        }
    }

    fn import(&self, file: &str, text: &str) -> ImportReport {
        let source = Source::of_files("memory", [(file, text)]).unwrap();
        let source = source.on_machine(self.memory.actor().name.clone());
        self.memory
            .import(&source, &Options::default(), &mut |_| {})
            .unwrap()
    }

    /// Each entry that was superseded by another, with the state of its last successor.
    fn retirements(&self) -> Vec<(EntryId, State)> {
        let mut filter = self.memory.filter();
        (filter.space, filter.tombstones) = (Some(Space::Project), true);
        let rows = self.memory.list(&filter).unwrap();
        let next = |row: &Row| {
            rows.iter()
                .find(|next| row.state == State::Superseded && Some(next.id) == row.successor)
        };
        let end = |row| {
            std::iter::successors(next(row), |row| next(row))
                .take(rows.len())
                .last()
        };
        rows.iter()
            // A successor that came and went between two syncs is known to its writer alone.
            .filter(|row| {
                end(row).is_some_and(|end| end.state != State::Superseded || next(end).is_some())
            })
            .filter_map(|row| Some((row.id, end(row)?.state)))
            .collect()
    }

    fn try_sync(&mut self, remote: &dyn WikiClient) -> Result<SyncReport, WikiError> {
        mnemo_sync::sync_with(
            &*self.wiki,
            remote,
            &mut self.ledger,
            self.memory.actor(),
            self.memory.now(),
            &self.random,
        )
    }

    fn sync(&mut self, remote: &dyn WikiClient) -> SyncReport {
        self.try_sync(remote).unwrap()
    }

    fn add(&self, title: &str, body: &str) -> Written {
        self.memory
            .run(Command::Add(NewEntry::new(title, body)))
            .unwrap()
            .entries()[0]
            .clone()
    }

    fn edit(&self, entry: &str, body: &str) -> Written {
        let mut edit = Edit::default();
        edit.body = Some(body.to_owned());
        self.memory
            .run(Command::Edit(entry.into(), edit))
            .unwrap()
            .written
            .remove(0)
    }

    fn entries(&self) -> Vec<Entry> {
        self.entries_in(Space::Project)
    }

    fn entries_in(&self, space: Space) -> Vec<Entry> {
        let mut filter = self.memory.filter();
        filter.space = Some(space);
        self.memory
            .export(&filter)
            .unwrap()
            .map(|found| found.unwrap().version.entry)
            .collect()
    }

    fn bodies(&self) -> Vec<String> {
        self.entries()
            .iter()
            .map(|entry| entry.text().to_owned())
            .collect()
    }
}

/// Two clones that share the entry `pumps`.
fn pair(body: &str) -> (InMemoryWiki, Clone, Clone) {
    let (remote, mut one, mut two) = (wiki(), Clone::new("one"), Clone::new("two"));
    one.add("Pumps", body);
    one.sync(&remote);
    two.sync(&remote);
    (remote, one, two)
}

fn level(remote: &dyn WikiClient, one: &mut Clone, two: &mut Clone) -> Vec<String> {
    one.sync(remote);
    two.sync(remote);
    one.sync(remote);
    assert_eq!(one.entries(), two.entries());
    assert_eq!(one.sync(remote), SyncReport::default());
    one.bodies()
}

/// A remote that refuses pushes, or takes them and loses the answer.
struct Faulty<'a> {
    wiki: &'a dyn WikiClient,
    takes: bool,
    met: AtomicBool,
}

impl<'a> Faulty<'a> {
    fn new(wiki: &'a dyn WikiClient, takes: bool) -> Self {
        Self {
            wiki,
            takes,
            met: AtomicBool::new(false),
        }
    }
}

impl WikiClient for Faulty<'_> {
    fn info(&self) -> Result<WikiInfo, WikiError> {
        self.wiki.info()
    }
    fn changes(&self, cursor: Option<&Cursor>) -> Result<Changes, WikiError> {
        self.wiki.changes(cursor)
    }
    fn get(&self, id: EntryId) -> Result<Option<Version>, WikiError> {
        self.wiki.get(id)
    }
    fn history(&self, id: EntryId) -> Result<Vec<Version>, WikiError> {
        self.wiki.history(id)
    }
    fn refresh(&self) -> Result<Vec<mnemo_wiki::Notice>, WikiError> {
        self.wiki.refresh()
    }
    fn apply(&self, batch: &Batch) -> Result<Vec<Outcome>, WikiError> {
        assert!(
            !self.met.swap(true, Ordering::Relaxed),
            "a sync pushes no more after a failure"
        );
        if self.takes {
            self.wiki.apply(batch)?;
        }
        Err(WikiError::Denied {
            place: "remote".into(),
            reason: "no".into(),
        })
    }
}

#[test]
fn writers_who_took_one_key_and_name_both_survive_with_their_links_and_receipts() {
    let (remote, mut one, mut two) = (wiki(), Clone::new("one"), Clone::new("two"));
    one.add("Pumps", "one's");
    let written = two.add("Pumps", "two's");
    two.add("Map", "See [[pumps]].");
    assert_eq!(level(&remote, &mut one, &mut two).len(), 3);
    assert_eq!(two.memory.find("pumps").unwrap().entry().body, "one's");
    assert_eq!(
        one.memory.read("map").unwrap().links[0]
            .entry
            .as_ref()
            .unwrap()
            .id,
        written.id
    );
    two.memory.run(Command::Undo(written.receipt)).unwrap();
    assert_eq!(
        level(&remote, &mut two, &mut one),
        ["one's", "See [[pumps]]."]
    );
}

#[test]
fn edits_of_different_lines_merge() {
    let (remote, mut one, mut two) = pair("a\nb\nc\nd");
    one.edit("pumps", "A\nb\nc\nd");
    two.edit("pumps", "a\nb\nc\nD");
    two.memory
        .run(Command::Pin(vec!["pumps".into()], true))
        .unwrap();
    assert_eq!(level(&remote, &mut one, &mut two), ["A\nb\nc\nD"]);
    assert!(one.entries()[0].pinned);
}

#[test]
fn edits_of_one_line_are_both_kept_until_someone_picks() {
    let (remote, mut one, mut two) = pair("dawn");
    one.edit("pumps", "noon");
    two.edit("pumps", "dusk");
    assert_eq!(level(&remote, &mut one, &mut two), ["noon", "dusk"]);
    assert!(
        one.memory
            .list(&one.memory.filter())
            .unwrap()
            .iter()
            .all(|row| row.conflicted)
    );
    one.memory
        .run(Command::Resolve("pumps-conflict".into()))
        .unwrap();
    assert_eq!(level(&remote, &mut one, &mut two), ["dusk"]);
    assert_eq!(two.entries()[0].key, "ACME-D1".parse().ok());
}

#[test]
fn edit_beats_delete_whoever_syncs_first() {
    for deleter_first in [true, false] {
        let (remote, mut one, mut two) = pair("dawn");
        one.memory
            .run(Command::Delete(vec!["pumps".into()]))
            .unwrap();
        two.edit("pumps", "dusk");
        let (first, second) = if deleter_first {
            (&mut one, &mut two)
        } else {
            (&mut two, &mut one)
        };
        assert_eq!(level(&remote, first, second), ["dusk"]);
    }
}

#[test]
fn what_left_before_its_first_push_never_leaves() {
    let (remote, mut one) = (wiki(), Clone::new("one"));
    let undone = one.add("Undone", "marker");
    one.memory.run(Command::Undo(undone.receipt)).unwrap();
    for title in ["Deleted", "Moved", "Edited"] {
        one.add(title, "marker");
    }
    one.memory
        .run(Command::Delete(vec!["deleted".into()]))
        .unwrap();
    one.memory
        .run(Command::Move(vec!["moved".into()], Destination::Personal))
        .unwrap();
    one.edit("edited", "clean");
    assert_eq!(one.ledger.outbox().unpushed(&*one.wiki).unwrap().count, 1);
    one.sync(&remote);
    let sent = remote.changes(None).unwrap().versions;
    assert_eq!(
        (sent.len(), sent[0].entry.body.as_str(), &sent[0].entry.key),
        (1, "clean", &"ACME-D4".parse().ok())
    );
}

#[test]
fn one_file_imported_on_two_machines_is_one_entry_until_both_undo_that() {
    let (remote, mut one, mut two) = (wiki(), Clone::new("one"), Clone::new("two"));
    let receipts =
        [&one, &two].map(|clone| clone.import("project_pumps.md", "dawn").receipt.unwrap());
    assert_eq!(level(&remote, &mut one, &mut two), ["dawn"]);
    one.memory.run(Command::Undo(receipts[0])).unwrap();
    assert_eq!(level(&remote, &mut one, &mut two), ["dawn"]);
    two.memory.run(Command::Undo(receipts[1])).unwrap();
    assert!(level(&remote, &mut two, &mut one).is_empty());
}

#[test]
fn an_import_outlives_an_undo_that_did_not_see_it() {
    for undo_first in [true, false] {
        let (remote, mut one, mut two) = (wiki(), Clone::new("one"), Clone::new("two"));
        let receipt = one.import("project_pumps.md", "dawn").receipt.unwrap();
        level(&remote, &mut one, &mut two);
        two.import("project_pumps.md", "dawn");
        one.memory.run(Command::Undo(receipt)).unwrap();
        let (first, second) = if undo_first {
            (&mut one, &mut two)
        } else {
            (&mut two, &mut one)
        };
        assert_eq!(level(&remote, first, second), ["dawn"]);
    }
}

#[test]
fn a_refused_push_still_pulls_and_the_unpushed_entry_yields_its_key() {
    let (remote, mut one, mut two) = (wiki(), Clone::new("one"), Clone::new("two"));
    one.add("Pumps", "one's");
    one.sync(&remote);
    two.add("Valves", "two's");
    assert!(two.try_sync(&Faulty::new(&remote, false)).is_err());
    assert_eq!(two.bodies(), ["one's", "two's"]);
    let unpushed = two.ledger.outbox().unpushed(&*two.wiki).unwrap();
    assert_eq!(
        (unpushed.count, unpushed.reason.as_deref()),
        (1, Some("remote refused: no"))
    );
    assert_eq!(level(&remote, &mut two, &mut one), ["one's", "two's"]);
    assert_eq!(two.ledger.outbox().unpushed(&*two.wiki).unwrap().count, 0);
}

#[test]
fn a_push_whose_answer_was_lost_is_no_conflict_with_the_next_edit() {
    let (remote, mut one, mut two) = pair("dawn");
    one.edit("pumps", "noon");
    assert!(one.try_sync(&Faulty::new(&remote, true)).is_err());
    one.edit("pumps", "dusk");
    assert_eq!(level(&remote, &mut one, &mut two), ["dusk"]);
}

#[test]
fn a_remote_that_was_rolled_back_gets_everything_again() {
    let (remote, mut one, mut two) = pair("dawn");
    let rolled_back = wiki();
    let mut early = Clone::new("early");
    early.sync(&remote);
    early.ledger = Ledger::default();
    early.sync(&rolled_back);
    one.edit("pumps", "dusk");
    one.add("Valves", "four");
    level(&remote, &mut one, &mut two);
    assert_eq!(level(&rolled_back, &mut two, &mut early), ["dusk", "four"]);
}

#[test]
fn two_importers_who_undo_at_once_remove_the_entry() {
    let (remote, mut one, mut two) = (wiki(), Clone::new("one"), Clone::new("two"));
    let receipts =
        [&one, &two].map(|clone| clone.import("project_pumps.md", "dawn").receipt.unwrap());
    level(&remote, &mut one, &mut two);
    one.memory.run(Command::Undo(receipts[0])).unwrap();
    two.memory.run(Command::Undo(receipts[1])).unwrap();
    assert!(level(&remote, &mut one, &mut two).is_empty());
}

/// Ada and Bo after their edits of the first line have clashed. Each has edited another line too.
fn in_conflict(remote: &InMemoryWiki) -> [Clone; 2] {
    let (mut ada, mut bo) = (Clone::new("Ada"), Clone::new("Bo"));
    ada.add("Pumps", "one\ntwo\nthree\nfour");
    ada.sync(remote);
    bo.sync(remote);
    ada.edit("Pumps", "ada\nTWO\nthree\nfour");
    let mut edit = Edit::default();
    edit.body = Some("bo\ntwo\nTHREE\nfour".to_owned());
    edit.paths = Some(vec!["src/*.rs".to_owned()]);
    bo.memory.run(Command::Edit("Pumps".into(), edit)).unwrap();
    ada.sync(remote);
    bo.sync(remote);
    ada.sync(remote);
    [ada, bo]
}

#[test]
fn a_pick_decides_only_the_line_that_clashes_whoever_picks_and_whichever_version() {
    let sides = [("ACME-D1", "ada"), ("ACME-D2", "bo")];
    for (picker, side) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let ((picked, line), (other, other_line)) = (sides[side], sides[1 - side]);
        let remote = wiki();
        let mut people = in_conflict(&remote);
        let expected = ["ada\nTWO\nTHREE\nfour", "bo\nTWO\nTHREE\nfour"];
        assert_eq!(people[picker].bodies(), expected);
        // An edit during the conflict, of the version that then loses.
        people[1 - picker].edit(other, &format!("{other_line}\nTWO\nTHREE\nFOUR"));
        people[1 - picker].sync(&remote);
        people[picker].sync(&remote);

        let pick = mnemo_orchestrator::Command::Resolve(picked.into());
        people[picker].memory.run(pick).unwrap();

        for at in [picker, 1 - picker] {
            people[at].sync(&remote);
            assert_eq!(people[at].bodies(), [format!("{line}\nTWO\nTHREE\nFOUR")]);
            assert_eq!(people[at].entries()[0].paths(), ["src/*.rs"]);
        }
    }
}

#[test]
fn a_pick_between_a_new_import_and_an_edit_keeps_the_other_lines_of_both() {
    for (picked, line) in [("ACME-D1", "wiki"), ("ACME-D2", "file")] {
        let ada = Clone::new("Ada");
        ada.import("project_pumps.md", "one\ntwo\nthree\n");
        ada.edit("ACME-D1", "wiki\nTWO\nthree");
        ada.import("project_pumps.md", "file\ntwo\nTHREE\n");
        let pick = mnemo_orchestrator::Command::Resolve(picked.into());
        ada.memory.run(pick).unwrap();
        let texts = Vec::from_iter(ada.entries().iter().map(|it| it.text().to_owned()));
        assert_eq!(texts, [format!("{line}\nTWO\nTHREE")]);
    }
}
