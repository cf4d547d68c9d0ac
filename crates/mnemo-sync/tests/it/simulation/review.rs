//! The team under review: everyone proposes, approves, rejects and withdraws at random.
//!
//! An edit only adds a word, so no approval may take one away.

use std::collections::{BTreeMap, BTreeSet};

use mnemo_entry::{Entry, EntryId, ReviewState, State};
use mnemo_orchestrator::{Command, Edit, NewEntry, Proposed, Selector};
use mnemo_wiki::{Review, WikiClient};

use super::CLONES;
use super::teams::Team;
use crate::review::{gated, require};
use crate::{Clone, Faulty, versions};

type Words = BTreeSet<String>;

/// What people have done, to compare with what the wiki says at the end.
#[derive(Default)]
struct Record {
    /// Each word that its author has not taken back, with their clone and its entry.
    proposed: BTreeMap<String, (usize, EntryId)>,
    /// The words that were in a proposal when someone approved it.
    approved: Words,
}

fn words(entry: &Entry) -> Words {
    let all = entry.text().lines().filter(|line| line.starts_with('w'));
    all.map(str::to_owned).collect()
}

fn simulate(seed: u64, mut team: Team, steps: usize) {
    let (mut random, mut record) = (fastrand::Rng::with_seed(seed), Record::default());
    for title in ["Pumps", "Valves", "Pipes"] {
        team.clones[0].add(title, "a\nb\nc\nd\ne\nf");
    }
    settle(&mut team);
    require(Review::All, &team.clones[0]);
    settle(&mut team);
    for step in 0..steps {
        let at = random.usize(..CLONES);
        let clone = &mut team.clones[at];
        let remote = gated(&team.remotes[at], clone);
        match random.usize(..100) {
            ..35 => _ = clone.sync(&remote),
            35..39 => _ = clone.try_sync(&Faulty::new(&remote, random.bool())),
            39..68 => propose(clone, (at, step), &mut random, &mut record),
            _ => answer(clone, at, &mut random, &mut record),
        }
    }
    settle(&mut team);
    check(seed, &team, &record);
}

fn settle(team: &mut Team) {
    for at in (0..2 * CLONES).map(|turn| turn % CLONES) {
        let remote = gated(&team.remotes[at], &team.clones[at]);
        assert_eq!(team.clones[at].sync(&remote).held, []);
    }
}

fn propose(
    clone: &Clone,
    (at, step): (usize, usize),
    random: &mut fastrand::Rng,
    record: &mut Record,
) {
    let (word, entries) = (format!("w{step}"), clone.entries());
    let mut new = NewEntry::new(format!("Note {step}"), format!("a\nb\nc\n{word}"));
    let old = random.choice(entries.iter().take(3));
    let (command, replaced) = match (old, random.usize(..20)) {
        (Some(old), 0) => (Command::Delete(vec![old.id.into()]), Some(old.id)),
        (Some(old), 1) => {
            new.supersedes = vec![old.id.into()];
            (Command::Add(new), Some(old.id))
        }
        (Some(old), 4..) => {
            let mut lines = Vec::from_iter(old.text().lines());
            lines.insert(random.usize(..lines.len()), &word);
            let mut edit = Edit::default();
            edit.body = Some(lines.join("\n"));
            (Command::Edit(old.id.into(), edit), None)
        }
        _ => (Command::Add(new), None),
    };
    let all = clone.memory.proposals().unwrap().into_iter();
    let is_for_old = |it: &Proposed| old.is_some_and(|old| old.id == it.approved.id);
    for own in all.filter(|it| is_for_old(it) && it.proposal.by.is(clone.memory.actor())) {
        // To edit a proposal that clashes is to choose one's own lines, which takes words away.
        if own.clashes {
            return;
        }
        // A new proposal takes the place of one that was rejected.
        if own.proposal.rejected.is_some() || replaced.is_some() {
            record.take_back(at, &own);
        }
    }
    let outcome = clone.memory.run(command).unwrap();
    let written = outcome.written.first();
    if let Some(written) = written.filter(|it| it.state == State::Live) {
        record.proposed.insert(word, (at, written.id));
    }
}

fn answer(clone: &Clone, at: usize, random: &mut fastrand::Rng, record: &mut Record) {
    let all = clone.memory.proposals().unwrap();
    let Some(one) = random.choice(&all) else {
        return;
    };
    let by = Some(one.proposal.by.name.clone());
    let named = vec![Selector::from(one.approved.id).proposed_by(by)];
    let is_own = one.proposal.by.is(clone.memory.actor());
    if is_own || one.clashes || random.usize(..5) == 0 {
        clone
            .memory
            .run(Command::Reject(named, "No.".to_owned()))
            .unwrap();
        for part in one
            .answered_with(&all, false)
            .into_iter()
            .filter(|_| is_own)
        {
            record.take_back(at, part);
        }
    } else if clone.memory.run(Command::Review(named)).is_ok() {
        let read = |part: &Proposed| &words(&part.proposal.entry) - &words(&part.approved);
        record
            .approved
            .extend(one.answered_with(&all, true).into_iter().flat_map(read));
    }
}

impl Record {
    fn take_back(&mut self, at: usize, own: &Proposed) {
        let taken = &words(&own.proposal.entry) - &words(&own.approved);
        self.proposed
            .retain(|word, (by, _)| *by != at || !taken.contains(word));
    }
}

/// An entry's revisions, a line each.
fn story(wiki: &dyn WikiClient, id: EntryId) -> String {
    let text = |entry: &Entry| format!("{}[{}]", entry.state, entry.text().replace('\n', " "));
    let line = |version: mnemo_wiki::Version| {
        let (change, standing) = (version.change, ReviewState::of(version.entry));
        let mut line = format!(
            "{} {} {}",
            change.actor,
            change.action,
            text(&standing.approved)
        );
        for it in &standing.proposals {
            let mark = if it.rejected.is_some() {
                "rejected"
            } else {
                "waits"
            };
            line += &format!("; {} {mark} {}", it.by, text(&it.entry));
        }
        line + "\n"
    };
    wiki.history(id).unwrap().into_iter().map(line).collect()
}

fn check(seed: u64, team: &Team, record: &Record) {
    let (mut heads, mut held) = (BTreeMap::<EntryId, ReviewState>::new(), Words::new());
    for version in versions(&*team.remotes[0]) {
        let now = ReviewState::of(version.entry);
        let has = words(&now.approved);
        let unseen = &has - &record.approved;
        assert!(
            unseen.is_empty(),
            "seed {seed}: nobody approved {unseen:?}\n{}",
            story(&*team.remotes[0], now.approved.id)
        );
        if let Some(before) = heads
            .get(&now.approved.id)
            .filter(|_| now.approved.is_live())
        {
            // An author may take back words that are being approved elsewhere.
            let mut lost = &words(&before.approved) - &has;
            lost.retain(|word| record.proposed.contains_key(word));
            assert!(
                lost.is_empty(),
                "seed {seed}: {} took back {lost:?}\n{}",
                version.change.action,
                story(&*team.remotes[0], now.approved.id)
            );
        }
        held.extend(has);
        heads.insert(now.approved.id, now);
    }
    assert!(!held.is_empty(), "seed {seed}: nothing was approved");
    for (word, (at, id)) in record
        .proposed
        .iter()
        .filter(|(word, _)| !held.contains(*word))
    {
        let memory = &team.clones[*at].memory;
        let own = heads
            .get(id)
            .and_then(|head| head.of_person(memory.actor()));
        let news = memory.news(usize::MAX).unwrap();
        let is_told = news.iter().any(|it| it.id == *id && it.drops_proposal());
        let history = team.clones[*at].wiki.history(*id).unwrap().into_iter();
        let was_rejected = history.map(|it| ReviewState::of(it.entry)).any(|standing| {
            let own = standing.of_person(memory.actor());
            own.is_some_and(|own| own.rejected.is_some() && words(&own.entry).contains(word))
        });
        let is_kept = own.is_some_and(|own| words(&own.entry).contains(word));
        assert!(
            is_kept || is_told || was_rejected,
            "seed {seed}: {word} of clone {at} vanished\n{}",
            story(&*team.clones[*at].wiki, *id)
        );
    }
}

#[test]
fn proposals_keep_the_rule_in_memory() {
    (1..4).for_each(|seed| simulate(seed, Team::in_memory(seed), 300));
}

#[test]
#[ignore = "6,000 operations"]
fn proposals_at_length_in_memory() {
    (0..20).for_each(|seed| simulate(seed, Team::in_memory(seed), 300));
}

#[test]
fn proposals_keep_the_rule_through_git() {
    simulate(1, Team::on_git(1), 200);
}

#[test]
fn proposals_keep_the_rule_through_the_server() {
    simulate(2, Team::on_a_server(2), 300);
}
