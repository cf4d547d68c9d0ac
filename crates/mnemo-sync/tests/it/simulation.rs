//! Five clones write, edit, delete, undo and sync at random, with offline stretches and lost answers.

use std::collections::HashSet;
use std::sync::Arc;

use mnemo_entry::{Entry, EntryType};
use mnemo_host::Host;
use mnemo_orchestrator::{Error, NewEntry};
use mnemo_wiki::{Receipt, WikiClient};
use mnemo_wiki_folder::FolderWiki;
use mnemo_wiki_git::{GitUrl, GitWiki};

use crate::{Clone, Faulty, wiki};

const CLONES: usize = 5;
const STEPS: usize = 500;

/// Every write adds one word that no other write has.
fn words(entries: &[Entry]) -> HashSet<String> {
    entries
        .iter()
        .flat_map(|entry| entry.body.split_whitespace())
        .map(str::to_owned)
        .collect()
}

fn simulate(seed: u64, mut clones: Vec<Clone>, remotes: &[&dyn WikiClient]) {
    let mut random = fastrand::Rng::with_seed(seed);
    // A word is owed from its write until a clone that sees it removes it on purpose.
    let mut owed = HashSet::new();
    let mut receipts: Vec<Vec<Receipt>> = vec![Vec::new(); CLONES];
    let mut offline_until = [0; CLONES];
    for step in 0..STEPS {
        let at = random.usize(..CLONES);
        let (clone, word) = (&mut clones[at], format!("w{step}"));
        let before = clone.entries();
        let target = random.choice(before.iter().take(8));
        let key = target.map(|entry| entry.id.to_string()).unwrap_or_default();
        match (random.usize(..100), target) {
            (..25, _) if step >= offline_until[at] => {
                match random.usize(..10) {
                    0 => offline_until[at] = step + 80,
                    1 => _ = clone.try_sync(&Faulty::new(remotes[at], random.bool())),
                    _ => _ = clone.sync(remotes[at]),
                }
                continue;
            }
            (25..60, Some(entry)) => {
                let mut lines: Vec<&str> = entry.body.lines().collect();
                let line = random.usize(..lines.len());
                if random.bool() {
                    lines[line] = &word
                } else {
                    lines.insert(line, &word)
                }
                receipts[at].push(clone.edit(&key, &lines.join("\n")).receipt);
            }
            (60..68, Some(_)) => receipts[at].extend(clone.memory.delete([&key]).unwrap().receipt),
            (68..76, _) => match receipts[at].pop().map(|receipt| clone.memory.undo(receipt)) {
                None | Some(Ok(_) | Err(Error::Changed { .. } | Error::AlreadyUndone(_))) => {}
                Some(Err(error)) => panic!("seed {seed}: {error}"),
            },
            _ => {
                let mut new = NewEntry::new(
                    format!("Note {}", random.usize(..6)),
                    format!("{word}\n{word}b\n{word}c\n{word}d"),
                );
                new.entry_type = random.bool().then_some(EntryType::Feedback);
                receipts[at].push(clone.memory.add(new).unwrap().receipt);
            }
        }
        let (before, after) = (words(&before), words(&clone.entries()));
        owed.extend(
            after
                .iter()
                .filter(|seen| seen.trim_end_matches(['b', 'c', 'd']) == word)
                .cloned(),
        );
        owed.retain(|word| !before.contains(word) || after.contains(word));
    }
    for at in (0..CLONES).chain(0..CLONES) {
        assert_eq!(clones[at].sync(remotes[at]).held, [], "seed {seed}");
    }
    let entries = clones[0].entries();
    for clone in &clones {
        assert!(clone.entries() == entries, "seed {seed}: the wikis differ");
    }
    let present = words(&entries);
    let lost: Vec<_> = owed.difference(&present).collect();
    assert!(lost.is_empty(), "seed {seed}: lost {lost:?}");
    assert!(
        owed.len() > 200 && present.iter().all(|word| word.starts_with('w')),
        "seed {seed}: a conflict marker, or too little work"
    );
    assert!(
        entries.iter().any(|entry| entry.conflict_of.is_some()),
        "seed {seed} made no conflict"
    );
}

#[test]
fn five_clones_converge_in_memory() {
    for seed in 0..3 {
        let remote = wiki();
        simulate(
            seed,
            (0..CLONES)
                .map(|at| Clone::new(&format!("clone{at}")))
                .collect(),
            &[&remote as &dyn WikiClient; CLONES],
        );
    }
}

#[test]
fn five_folder_wikis_converge_through_git() {
    let scratch = tempfile::tempdir().unwrap();
    let root = camino::Utf8Path::from_path(scratch.path()).unwrap();
    let inherited = ["PATH", "SYSTEMROOT"]
        .into_iter()
        .filter_map(|name| Some((name, std::env::var_os(name)?)));
    let host = Host::new(root, root)
        .with_vars(inherited)
        .with_var("HOME", root);
    assert!(
        host.command("git")
            .args(["init", "--quiet", "--bare", "remote.git"])
            .status()
            .unwrap()
            .success()
    );
    let url = GitUrl::parse("./remote.git", root).unwrap();
    let mirrors: Vec<GitWiki> = (0..CLONES)
        .map(|at| {
            GitWiki::new(
                host.clone(),
                url.clone(),
                root.join(format!("mirror{at}")),
                "ACME".parse().ok(),
            )
        })
        .collect();
    let clones = (0..CLONES).map(|at| {
        Clone::on(
            &format!("clone{at}"),
            Arc::new(FolderWiki::new(
                root.join(format!("clone{at}")),
                "ACME".parse().ok(),
            )),
        )
    });
    simulate(
        7,
        clones.collect(),
        &mirrors
            .iter()
            .map(|mirror| mirror as &dyn WikiClient)
            .collect::<Vec<_>>(),
    );
}
