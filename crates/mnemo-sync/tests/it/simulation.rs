//! Five clones use every command at random, and sync with offline stretches and lost answers.

mod account;
mod teams;
mod turn;

use self::account::Account;
use self::teams::Team;
use self::turn::Turn;
use crate::Faulty;

const CLONES: usize = 5;
const STEPS: usize = 500;

/// Gives how many conflicts are open at the end.
fn simulate(seed: u64, mut team: Team) -> usize {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut account = Account::new(seed);
    let mut offline_until = [0; CLONES];
    for step in 1..=STEPS {
        let at = random.usize(..CLONES);
        let (clone, remote) = (&mut team.clones[at], &*team.remotes[at]);
        if random.usize(..100) >= 28 || step < offline_until[at] {
            let (random, account) = (&mut random, &mut account);
            Turn {
                clone,
                random,
                account,
                at,
                step,
            }
            .take();
            continue;
        }
        match random.usize(..10) {
            0 => offline_until[at] = step + 80,
            1 => _ = clone.try_sync(&Faulty::new(remote, random.bool())),
            _ if clone.sync(remote).held.is_empty() => account.synced(at, step),
            _ => {}
        }
    }
    for at in (0..3 * CLONES).map(|turn| turn % CLONES) {
        team.clones[at].ledger.confirm_removals();
        let report = team.clones[at].sync(&*team.remotes[at]);
        assert_eq!(report.held, [], "seed {seed}");
    }
    account.settle(&team.clones, &*team.remotes[0]);
    let entries = team.clones[0].entries();
    entries.iter().filter_map(|entry| entry.conflict_of).count()
}

fn run(seeds: std::ops::Range<u64>, team: fn() -> Team) {
    let ends: Vec<_> = seeds
        .map(|seed| std::panic::catch_unwind(|| simulate(seed, team())).ok())
        .collect();
    let failed = ends.iter().filter(|end| end.is_none()).count();
    assert_eq!(failed, 0, "of {} runs", ends.len());
    assert!(ends.iter().flatten().sum::<usize>() > 0, "no edits met");
}

#[test]
fn five_clones_keep_the_rule_in_memory() {
    run(0..3, Team::in_memory);
}

#[test]
fn five_folders_keep_the_rule_through_git() {
    run(6..7, Team::on_git);
}

#[test]
fn five_folders_keep_the_rule_through_the_server() {
    run(7..8, Team::on_a_server);
}

const LONG: std::ops::Range<u64> = 1000..1000 + 100_000 / STEPS as u64;

#[test]
#[ignore = "100,000 operations"]
fn at_length_in_memory() {
    run(LONG, Team::in_memory);
}

#[test]
#[ignore = "100,000 operations"]
fn at_length_through_git() {
    run(LONG, Team::on_git);
}

#[test]
#[ignore = "100,000 operations"]
fn at_length_through_the_server() {
    run(LONG, Team::on_a_server);
}
