use super::*;
use crate::{Author, EntryId, Form};

const POSTGRES: &str = "Sessions live in Postgres.\n\nThey last a day.";
const REDIS: &str = "Sessions live in Redis.\n\nThey last a day.";

fn note(body: &str) -> Entry {
    let author = Author::new("Ana", "ana@example.invalid");
    let id = EntryId::derived(&[b"sessions"]);
    let mut entry = Entry::new(id, Form::Source, author, Timestamp::default());
    (entry.title, entry.body) = ("Sessions".to_owned(), body.to_owned());
    entry
}

fn unborn() -> Entry {
    note("").tombstone(State::Undone, Timestamp::default())
}

/// The stored entry after a write in a checkout that has `branches`. The write rests on the last of them.
fn written(stored: &Entry, branches: &[&str], after: Entry) -> Entry {
    let target = branches.last().map_or(Target::AsRead, |name| {
        Target::Branch(Box::new(Evidence {
            branch: (*name).to_owned(),
            ..Evidence::default()
        }))
    });
    let (mut all, by) = (Branched::of(stored.clone()), after.author.clone());
    let has = |it: &BranchRef| branches.contains(&it.name());
    all.write(&has, after, &target, (&by, Timestamp::default()));
    all.into_entry()
}

fn state(stored: &Entry, branches: &[&str]) -> BranchState {
    Branched::of(stored.clone()).state_in(&|it| branches.contains(&it.name()))
}

fn text(stored: &Entry, branches: &[&str]) -> Option<String> {
    let entry = state(stored, branches).entry;
    entry.is_live().then_some(entry.body)
}

fn promoted(stored: &Entry, minute: i64) -> (Entry, Option<Entry>) {
    let mut all = Branched::of(stored.clone());
    let id = all.pending().next().unwrap().branch.id.clone();
    let merged = Merged {
        at: Timestamp::from_millis(minute * 60_000),
        commit: None,
    };
    let sibling = all.promote(&id, Some(merged));
    (all.into_entry(), sibling)
}

#[test]
fn two_branches_merge_or_are_flagged_and_a_second_edit_continues_the_first() {
    let stored = written(&note(POSTGRES), &["redis"], note("Sessions move."));
    let stored = written(&stored, &["redis"], note(REDIS));
    let week = POSTGRES.replace("day", "week");
    let stored = written(&stored, &["week"], note(&week));
    let stored = written(
        &stored,
        &["files"],
        note(&POSTGRES.replace("Postgres", "files")),
    );
    assert_eq!(Branched::of(stored.clone()).versions.len(), 3);
    assert_eq!(stored.body, POSTGRES);
    assert_eq!(text(&stored, &["redis"]).unwrap(), REDIS);
    let both = state(&stored, &["redis", "week"]);
    assert_eq!(
        (both.entry.body, both.clashes),
        (REDIS.replace("day", "week"), false)
    );
    assert!(state(&stored, &["redis", "files"]).clashes);
    let times = [&[][..], &["redis"], &["week"]].map(|it| state(&stored, it).entry.updated);
    assert_eq!(std::collections::BTreeSet::from(times).len(), 3);
    assert_eq!(Branched::of(stored.clone()).into_entry(), stored);
}

#[test]
fn a_checkout_that_is_behind_keeps_the_state_before_a_merge() {
    let removal = note("").tombstone(State::Deleted, Timestamp::default());
    for (before, after) in [
        (note(POSTGRES), note(REDIS)),
        (unborn(), note(REDIS)),
        (note(POSTGRES), removal),
    ] {
        let pending = written(&before, &["redis"], after.clone());
        let (merged, sibling) = promoted(&pending, 1);
        for stored in [&pending, &merged] {
            assert_eq!(text(stored, &[]), text(&before, &[]));
            assert_eq!(text(stored, &["redis"]), text(&after, &[]));
            // An older mnemo tells a page only if it is the default state.
            let is_default = Branched::of(stored.clone()).default.is_live();
            assert_eq!(stored.agent.is_none(), is_default);
        }
        assert!(sibling.is_none() && merged.is_promotion_of(&pending));
        assert!(!after.is_promotion_of(&pending) && !pending.tells_the_same(&before));
        let twice = promoted(&pending, 2).0;
        assert_eq!(Entry::merged(Some(&pending), &merged, &twice), Some(twice));
    }
}

#[test]
fn an_edit_on_the_default_branch_merges_or_becomes_a_conflict() {
    let pending = written(&note(POSTGRES), &["redis"], note(REDIS));
    let longer = written(&pending, &[], note(&POSTGRES.replace("day", "week")));
    assert_eq!(promoted(&longer, 1).0.body, REDIS.replace("day", "week"));

    let mysql = POSTGRES.replace("Postgres", "MySQL");
    let (kept, sibling) = promoted(&written(&pending, &[], note(&mysql)), 1);
    let sibling = sibling.unwrap();
    assert_eq!((&kept.body, sibling.body.as_str()), (&mysql, REDIS));
    assert_eq!(sibling.conflict_of, Some(kept.id));
    assert_eq!((text(&kept, &[]), text(&sibling, &[])), (Some(mysql), None));

    let deleted = written(&pending, &[], unborn());
    assert_eq!(text(&deleted, &[]), None);
    assert_eq!(text(&deleted, &["redis"]).unwrap(), REDIS);
}

#[test]
fn a_sync_loses_no_words_of_a_version() {
    let base = written(&note(POSTGRES), &["redis"], note(REDIS));
    let edit = |from, to| written(&base, &["redis"], note(&REDIS.replace(from, to)));
    let merge = |ours: &Entry, theirs: &Entry| Entry::merged(Some(&base), ours, theirs).unwrap();
    let week = edit("day", "week");

    let both = merge(&week, &edit("Redis", "Valkey"));
    let valkey = "Sessions live in Valkey.\n\nThey last a week.";
    assert_eq!(text(&both, &["redis"]).unwrap(), valkey);

    let clash = merge(&week, &edit("day", "month"));
    assert!(state(&clash, &["redis"]).clashes);
    assert!(
        ["week", "month"]
            .iter()
            .all(|it| clash.as_lines().contains(it))
    );

    let late = merge(&week, &promoted(&base, 1).0);
    assert_eq!(late.body, REDIS);
    assert_eq!(promoted(&late, 2).0.body, REDIS.replace("day", "week"));
}

#[test]
fn a_version_is_screened_and_purged_like_any_text() {
    let body = "Call Bea on +1 415 555 2671 <private>at home</private> about Redis.";
    let stored = written(&note(POSTGRES), &["redis"], note(body));
    assert!(!stored.unallowed_matters().is_empty());
    let mut stored = Entry::clone(&mnemo_screen::screen(stored).unwrap());
    assert!(!text(&stored, &["redis"]).unwrap().contains("home"));
    assert!(stored.purge(&[crate::purge::PurgedText::new("+1 415 555 2671").unwrap()]));
    assert!(
        text(&stored, &["redis"])
            .unwrap()
            .starts_with("Call Bea on [purged]")
    );
    assert!(stored.unallowed_matters().is_empty());
}

#[test]
fn a_page_whose_version_field_is_removed_holds_everywhere() {
    let mut page = written(&unborn(), &["redis"], note(REDIS));
    page.extra.clear();
    assert_eq!(state(&page, &[]).entry, note(REDIS));
    page.extra.insert("branch-name".to_owned(), "main".into());
    assert!(!page.is_branched());
}
