//! Five clones use every command at random, sync with offline stretches and lost answers, and purge.
//! A run is a function of its seed: `MNEMO_SEED=1007 cargo test -p mnemo-sync at_length_in_memory -- --ignored` replays one.

mod account;
mod leaks;
mod review;
mod teams;
mod turn;

use mnemo_sync::Hold;

use self::account::Account;
use self::leaks::Leaks;
use self::teams::Team;
use self::turn::Turn;
use crate::Faulty;

const CLONES: usize = 5;
const STEPS: usize = 500;
const PURGE_EVERY: usize = 60;

/// Has the team work for `steps`, and sync until all is level.
fn work(seed: u64, team: &mut Team, steps: usize) -> (Account, Leaks) {
    let mut leaks = Leaks::default();
    let mut random = fastrand::Rng::with_seed(seed);
    let mut account = Account::new(seed);
    let mut offline_until = [0; CLONES];
    for step in 1..=steps {
        let at = random.usize(..CLONES);
        if step % PURGE_EVERY == 0 {
            leaks.purge(team, at, &mut random);
        }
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
        let held = team.clones[at].sync(&*team.remotes[at]).held;
        for held in held.iter().filter(|held| held.hold == Hold::Private) {
            let (clone, step) = (&team.clones[at], steps + 1);
            let (random, account) = (&mut random, &mut account);
            Turn {
                clone,
                random,
                account,
                at,
                step,
            }
            .take_out_private_matters(held.id);
        }
        let report = team.clones[at].sync(&*team.remotes[at]);
        assert_eq!(report.held, [], "seed {seed}: {:?}", report.notices);
    }
    (account, leaks)
}

/// Gives how many conflicts are open at the end.
fn simulate(seed: u64, mut team: Team) -> usize {
    let (account, leaks) = work(seed, &mut team, STEPS);
    leaks.settle(&team, &account);
    account.settle(&team.clones, &*team.remotes[0]);
    let entries = team.clones[0].entries();
    entries.iter().filter_map(|entry| entry.conflict_of).count()
}

fn run(seeds: std::ops::Range<u64>, team: fn(u64) -> Team) {
    let replayed = std::env::var("MNEMO_SEED").map(|seed| seed.parse::<u64>().unwrap());
    let seeds = replayed.map_or(seeds, |seed| seed..seed + 1);
    let ends: Vec<_> = seeds
        .map(|seed| std::panic::catch_unwind(|| simulate(seed, team(seed))).ok())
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
fn five_folders_keep_the_rule_with_hand_edits() {
    run(109..110, Team::in_folders);
}

#[test]
fn five_folders_keep_the_rule_through_git() {
    run(6..7, Team::on_git);
}

#[test]
fn five_folders_keep_the_rule_through_the_server() {
    run(7..8, Team::on_a_server);
}

#[test]
fn a_seed_gives_the_same_run_every_time() {
    for team in [Team::in_memory, Team::on_git, Team::on_a_server] {
        let trace = |seed| {
            let mut team = team(seed);
            let (_, leaks) = work(seed, &mut team, 3 * PURGE_EVERY);
            assert!(!leaks.purged.is_empty());
            team.trace()
        };
        let (first, second) = (trace(11), trace(11));
        for (first, second) in first.iter().zip(&second) {
            assert_eq!(first, second);
        }
        assert!(first.len() == second.len() && first.len() > 100);
    }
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
