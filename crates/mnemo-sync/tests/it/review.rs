//! Proposals between clones: what an approval applies, and what their authors are told.

use std::sync::Arc;

use mnemo_entry::{Entry, EntryType, ReviewState};
use mnemo_index::{LogFilter, News, NewsFilter};
use mnemo_orchestrator::{Command, Edit, Error, NewEntry, NewsMarks, Selector};
use mnemo_wiki::{Action, Batch, BatchId, Change, Code, Gate, Review, WikiClient, Write};

use crate::{Clone, wiki};

const TEXT: &str = "one\n\ntwo\n\nthree";

pub fn require(review: Review, clone: &Clone) {
    let (actor, now) = (clone.memory.actor().clone(), clone.memory.now());
    let change = Change::new(Code::from_bytes([7; 6]).into(), Action::Review, actor, now);
    review.store(&*clone.wiki, change).unwrap();
}

/// The remote as a checkout without the setting pushes to it.
pub fn gated(remote: &Arc<dyn WikiClient>, clone: &Clone) -> Gate {
    Gate::for_pushes(remote.clone(), Review::Off, clone.memory.actor().clone())
}

/// Three people who share the agreement `pumps`. Only the wiki says that changes are reviewed.
struct Team {
    remote: Arc<dyn WikiClient>,
    ada: Clone,
    bo: Clone,
    cy: Clone,
}

impl Team {
    fn new(review: Review) -> Self {
        let [ada, bo, cy] = ["ada", "bo", "cy"].map(Clone::new);
        let mut team = Self {
            remote: Arc::new(wiki()),
            ada,
            bo,
            cy,
        };
        team.ada
            .memory
            .run(Command::Add(agreement("Pumps", TEXT)))
            .unwrap();
        team.sync();
        require(review, &team.ada);
        team.sync();
        team
    }

    /// Ada pushes last.
    fn sync(&mut self) {
        for _ in 0..2 {
            for clone in [&mut self.bo, &mut self.cy, &mut self.ada] {
                assert_eq!(clone.sync(&gated(&self.remote, clone)).held, []);
            }
        }
    }

    /// Who has a proposal that waits, as Ada sees it.
    fn waiting(&self) -> Vec<String> {
        let all = self.ada.memory.proposals().unwrap().into_iter();
        all.map(|it| it.proposal.by.name).collect()
    }
}

fn agreement(title: &str, body: &str) -> NewEntry {
    let mut new = NewEntry::new(title, body);
    new.entry_type = Some(EntryType::Feedback);
    new
}

fn replace(clone: &Clone, old: &str, new: &str) {
    let text = clone
        .memory
        .find("pumps")
        .unwrap()
        .entry()
        .text()
        .to_owned();
    clone.edit("pumps", &text.replace(old, new));
}

fn by(entry: &str, person: &str) -> Vec<Selector> {
    vec![Selector::from(entry).proposed_by(Some(format!("{person}@")))]
}

fn approve(clone: &Clone, entry: &str, person: &str) -> Result<(), Error> {
    clone
        .memory
        .run(Command::Review(by(entry, person)))
        .map(drop)
}

fn reject(clone: &Clone, entry: &str, person: &str) {
    let command = Command::Reject(by(entry, person), "No.".to_owned());
    clone.memory.run(command).unwrap();
}

fn news(clone: &Clone) -> Vec<(News, String)> {
    let all = clone.memory.news(10).unwrap().into_iter();
    all.map(|it| (it.what, it.by.name)).collect()
}

/// Changes the stored entry, as an editor or an older mnemo does.
fn write_directly(clone: &Clone, action: Action, change: impl FnOnce(&mut Entry)) {
    let id = clone.memory.find("pumps").unwrap().entry().id;
    let mut head = clone.wiki.get(id).unwrap().unwrap();
    change(&mut head.entry);
    let code = Code::from_bytes(mnemo_host::random_bytes().unwrap());
    let record = Change::new(
        code.into(),
        action,
        clone.memory.actor().clone(),
        clone.memory.now(),
    );
    let write = Write::new(head.entry, Some(head.revision), record);
    let batch = Batch::new(
        BatchId::derived(&[&code.to_bytes()]),
        vec![write.screen().unwrap()],
    );
    assert!(clone.wiki.apply(&batch).unwrap()[0].applied().is_some());
}

#[test]
fn proposals_for_different_paragraphs_both_hold() {
    for syncs_between in [false, true] {
        let mut team = Team::new(Review::All);
        replace(&team.bo, "one", "ONE");
        replace(&team.cy, "three", "THREE");
        team.sync();
        approve(&team.ada, "pumps", "bo").unwrap();
        if syncs_between {
            team.sync();
            assert_eq!(team.cy.bodies(), ["ONE\n\ntwo\n\nTHREE"]);
            assert_eq!(news(&team.cy)[0], (News::Changed, "bo".to_owned()));
        }
        approve(&team.ada, "pumps", "cy").unwrap();
        team.sync();
        assert_eq!(team.ada.bodies(), ["ONE\n\ntwo\n\nTHREE"]);
        assert_eq!(team.waiting(), [""; 0]);
        assert!(
            news(&team.bo)
                .iter()
                .all(|(what, _)| *what != News::Dropped)
        );
    }
}

#[test]
fn a_proposal_that_clashes_waits_for_its_author() {
    let mut team = Team::new(Review::All);
    replace(&team.bo, "one\n\ntwo\n\nthree", "ONE\n\ntwo\n\nTHREE");
    replace(&team.cy, "one", "uno");
    team.sync();
    approve(&team.ada, "pumps", "bo").unwrap();
    assert!(approve(&team.ada, "pumps", "cy").is_err());
    team.sync();
    assert!(team.cy.memory.proposals().unwrap()[0].clashes);
    replace(&team.cy, "uno", "UNO");
    team.sync();
    approve(&team.ada, "pumps", "cy").unwrap();
    assert_eq!(team.ada.bodies(), ["UNO\n\ntwo\n\nTHREE"]);
}

#[test]
fn a_proposal_without_a_base_gets_it_from_the_history() {
    let mut team = Team::new(Review::All);
    for (clone, old, new) in [(&team.bo, "one", "ONE"), (&team.cy, "three", "THREE")] {
        replace(clone, old, new);
    }
    team.sync();
    let strip = |entry: &mut Entry| {
        let mut standing = ReviewState::of(entry.clone());
        standing.proposals.iter_mut().for_each(|it| it.base = None);
        *entry = standing.into_entry();
    };
    write_directly(&team.ada, Action::Edit, |entry| {
        strip(entry);
        entry.body = TEXT.replace("two", "TWO");
    });
    approve(&team.ada, "pumps", "bo").unwrap();
    approve(&team.ada, "pumps", "cy").unwrap();
    assert_eq!(team.ada.bodies(), ["ONE\n\nTWO\n\nTHREE"]);
}

#[test]
fn a_hand_edit_adds_to_ones_own_proposal() {
    let mut team = Team::new(Review::All);
    replace(&team.bo, "one", "ONE");
    team.sync();
    write_directly(&team.bo, Action::HandEdit, |entry| {
        entry.body = TEXT.replace("three", "THREE")
    });
    team.sync();
    assert_eq!(team.bo.bodies(), ["ONE\n\ntwo\n\nTHREE"]);
    assert_eq!(team.ada.bodies(), [TEXT]);
}

#[test]
fn a_hand_edit_does_not_travel_with_an_approval() {
    let mut team = Team::new(Review::All);
    replace(&team.bo, "one", "ONE");
    team.sync();
    write_directly(&team.ada, Action::HandEdit, |entry| {
        entry.body = TEXT.replace("three", "THREE")
    });
    approve(&team.ada, "pumps", "bo").unwrap();
    team.sync();
    assert_eq!(team.cy.bodies(), ["ONE\n\ntwo\n\nthree"]);
    assert_eq!(team.waiting(), ["ada"]);
}

#[test]
fn a_supersede_is_one_proposal() {
    for named in ["pumps", "valves"] {
        for is_approved in [false, true] {
            let mut team = Team::new(Review::Agreements);
            let mut new = agreement("Valves", "four");
            new.supersedes = vec!["pumps".into()];
            team.bo.memory.run(Command::Add(new)).unwrap();
            team.sync();
            match is_approved {
                true => approve(&team.ada, named, "bo").unwrap(),
                false => reject(&team.ada, named, "bo"),
            }
            team.sync();
            assert_eq!(team.waiting(), [""; 0]);
            assert_eq!(team.cy.bodies(), [if is_approved { "four" } else { TEXT }]);
        }
    }
}

#[test]
fn a_fact_stays_until_the_agreement_that_replaces_it_is_approved() {
    let mut team = Team::new(Review::Agreements);
    team.bo.add("Fact", "five");
    let mut new = agreement("Valves", "four");
    new.supersedes = vec!["fact".into()];
    team.sync();
    team.bo.memory.run(Command::Add(new)).unwrap();
    team.sync();
    assert!(team.cy.bodies().contains(&"five".to_owned()));
}

#[test]
fn only_the_text_that_was_shown_is_approved() {
    let mut team = Team::new(Review::All);
    replace(&team.bo, "one", "ONE");
    team.sync();
    let shown = team.ada.memory.proposals().unwrap()[0].shown();
    replace(&team.bo, "two", "unseen");
    team.sync();
    let named = Selector::from("pumps").as_shown(vec![shown]);
    assert!(team.ada.memory.run(Command::Review(vec![named])).is_err());

    // The same holds for an approval that has not left yet.
    approve(&team.ada, "pumps", "bo").unwrap();
    replace(&team.bo, "three", "later");
    team.sync();
    assert_eq!(team.cy.bodies(), [TEXT]);
    assert_eq!(team.waiting(), ["bo"]);
}

#[test]
fn what_an_author_adds_while_their_proposal_is_approved_still_waits() {
    let mut team = Team::new(Review::All);
    replace(&team.ada, "one", "ONE");
    team.sync();
    approve(&team.bo, "pumps", "ada").unwrap();
    replace(&team.ada, "ONE", "UNO");
    team.sync();
    assert_eq!(team.cy.bodies(), ["ONE\n\ntwo\n\nthree"]);
    approve(&team.bo, "pumps", "ada").unwrap();
    assert_eq!(team.bo.bodies(), ["UNO\n\ntwo\n\nthree"]);
}

#[test]
fn an_author_is_told_when_a_removal_ends_their_proposal() {
    for is_sent in [false, true] {
        let mut team = Team::new(Review::All);
        team.cy
            .memory
            .run(Command::Delete(vec!["pumps".into()]))
            .unwrap();
        team.sync();
        replace(&team.ada, "one", "ONE");
        if is_sent {
            team.sync();
        }
        approve(&team.bo, "pumps", "cy").unwrap();
        team.sync();
        assert_eq!(team.ada.bodies(), [""; 0]);
        assert_eq!(news(&team.ada)[0], (News::Dropped, "bo".to_owned()));
        assert!(
            news(&team.cy)
                .iter()
                .all(|(what, _)| *what != News::Dropped)
        );
    }
}

#[test]
fn the_log_tells_the_three_answers_apart() {
    let mut team = Team::new(Review::All);
    replace(&team.bo, "one", "ONE");
    team.sync();
    reject(&team.ada, "pumps", "bo");
    team.sync();
    let last = |clone: &Clone| {
        clone.memory.log(&LogFilter::default()).unwrap()[0]
            .change
            .action
    };
    assert_eq!(last(&team.bo), Action::Reject);
    // A pin leaves the rejection for its author to read.
    team.bo
        .memory
        .run(Command::Pin(vec!["pumps".into()], true))
        .unwrap();
    reject(&team.bo, "pumps", "bo");
    assert_eq!(last(&team.bo), Action::Withdraw);
}

#[test]
fn the_news_tell_of_an_edit_that_merged_with_ones_own() {
    let mut team = Team::new(Review::Off);
    for (clone, text) in [
        (&team.bo, "ONE\n\ntwo\n\nthree"),
        (&team.ada, "one\n\ntwo\n\nTHREE"),
    ] {
        let mut edit = Edit::default();
        edit.body = Some(text.to_owned());
        clone
            .memory
            .run(Command::Edit("pumps".into(), edit))
            .unwrap();
    }
    team.sync();
    assert_eq!(news(&team.ada), [(News::Changed, "bo".to_owned())]);
    assert_eq!(news(&team.bo)[0], (News::Changed, "ada".to_owned()));
}

#[test]
fn a_base_is_purged_and_checked_like_any_text() {
    let team = Team::new(Review::All);
    replace(&team.bo, "three", "THREE");
    let id = team.bo.memory.find("pumps").unwrap().entry().id;
    let with_base = |text: &str| {
        let mut standing = ReviewState::of(team.bo.wiki.get(id).unwrap().unwrap().entry);
        standing.proposals[0].base.as_mut().unwrap().body = text.to_owned();
        standing.into_entry()
    };
    let mut entry = with_base("Ask Quokka Ledger.");
    assert!(entry.purge(&[mnemo_entry::purge::PurgedText::new("Quokka Ledger").unwrap()]));
    assert!(!serde_json::to_string(&entry).unwrap().contains("Quokka"));
    assert!(
        !with_base("Dana's salary is $120,000 a year.")
            .unallowed_matters()
            .is_empty()
    );
    let screened = mnemo_screen::screen(with_base("a <private>hidden</private> b")).unwrap();
    assert!(
        !serde_json::to_string(&*screened)
            .unwrap()
            .contains("hidden")
    );
}

#[test]
fn a_rejection_can_be_undone() {
    let mut team = Team::new(Review::All);
    replace(&team.bo, "one", "ONE");
    team.sync();
    reject(&team.ada, "pumps", "bo");
    team.sync();
    let receipt = team.ada.memory.log(&LogFilter::default()).unwrap()[0]
        .change
        .receipt;
    team.ada.memory.run(Command::Undo(receipt)).unwrap();
    team.sync();
    assert_eq!(team.waiting(), ["bo"]);
    assert_eq!(team.bo.bodies(), ["ONE\n\ntwo\n\nthree"]);
}

#[test]
fn a_change_of_commands_stops_only_its_author_until_it_is_approved() {
    let mut team = Team::new(Review::Agreements);
    let mut edit = Edit::default();
    edit.commands = Some(vec!["pumpctl drain *".to_owned()]);
    team.bo
        .memory
        .run(Command::Edit("pumps".into(), edit))
        .unwrap();
    let stopped = |team: &mut Team| {
        team.sync();
        [&team.ada, &team.bo, &team.cy].map(|clone| {
            clone.memory.refresh().unwrap();
            let line = [vec!["pumpctl".to_owned(), "drain".to_owned()]];
            clone.memory.rules_for(&line, None).unwrap().len()
        })
    };
    assert_eq!(stopped(&mut team), [0, 1, 0]);
    assert_eq!(team.waiting(), ["bo"]);
    team.ada
        .memory
        .run(Command::Review(vec!["pumps".into()]))
        .unwrap();
    assert_eq!(stopped(&mut team), [1, 1, 1]);

    let mut fact = NewEntry::new("Tanks", "They take a day to fill.");
    fact.commands = vec!["pumpctl *".to_owned()];
    team.cy.memory.run(Command::Add(fact)).unwrap();
    assert_eq!(stopped(&mut team), [1, 1, 2]);
}

#[test]
fn an_approval_is_new_to_its_author_until_they_have_read_it() {
    let mut team = Team::new(Review::All);
    let unread = |clone: &Clone, marks: &NewsMarks| {
        let mut filter = NewsFilter::default();
        filter.only_new = true;
        let feed = clone.memory.news_feed(&filter, marks).unwrap();
        let items = feed.items.into_iter().map(|it| (it.what, it.by.name));
        (Vec::from_iter(items), feed.marks)
    };
    let mut marks = unread(&team.bo, &NewsMarks::new()).1;
    team.bo.add("Fact", "five");
    team.sync();
    approve(&team.ada, "fact", "bo").unwrap();
    team.sync();
    let (told, read) = unread(&team.bo, &marks);
    assert_eq!(told, [(News::Approved, "ada".to_owned())]);
    assert_eq!(unread(&team.ada, &NewsMarks::new()).0, []);
    let item = &team.bo.memory.news(1).unwrap()[0];
    let [before, after] = team.bo.memory.sides_of(item).unwrap();
    assert_eq!((before.is_live(), after.text()), (false, "five"));
    assert!(!team.bo.memory.stands(item).unwrap());

    // Neither a rejection nor a withdrawal reads as an approval.
    marks = read;
    replace(&team.bo, "one", "ONE");
    team.sync();
    reject(&team.ada, "pumps", "bo");
    team.sync();
    reject(&team.bo, "pumps", "bo");
    team.sync();
    assert_eq!(unread(&team.bo, &marks).0, []);
}
