//! Checks what notes say of the code against a checkout. `docs/reference/doctor.md` has the rules.

mod claims;
mod history;
mod judge;
mod note;
mod syntax;
mod work_tree;

use std::time::Instant;

use mnemo_host::{Checkout, Host};

use self::claims::Claim;
use self::history::History;
use self::judge::Judge;
pub use self::note::{LastCheck, Note};
use self::work_tree::WorkTree;
use crate::past_paths::PastPaths;

/// Updates each note's last check, and gives whether that was done by the `deadline`.
pub(crate) fn check<'a>(
    host: &'a Host,
    checkout: &'a Checkout,
    head: &'a str,
    past_paths: &'a dyn Fn() -> &'a PastPaths,
    notes: &mut [Note<'_>],
    deadline: Instant,
) -> Vec<bool> {
    let top = checkout.worktree_top();
    let prefixes =
        [top, checkout.root()].map(|top| format!("{}/", top.as_str().replace('\\', "/")));
    let claims: Vec<Vec<Claim>> = notes
        .iter_mut()
        .map(|note| open_claims(note, &prefixes))
        .collect();
    let in_source = claims
        .iter()
        .flatten()
        .filter(|claim| !matches!(claim, Claim::File(_)));
    let earlier_witnesses = notes
        .iter()
        .flat_map(|note| note.last.witnesses.values().flatten())
        .map(String::as_str);
    let judge = Judge {
        top,
        head,
        past_paths,
        history: History::new(host, checkout, deadline),
        work_tree: WorkTree::read(
            top,
            in_source.collect(),
            earlier_witnesses.collect(),
            deadline,
        ),
    };
    let pairs = notes.iter_mut().zip(&claims);
    pairs
        .map(|(note, claims)| judge.check_note(note, claims))
        .collect()
}

/// The note's claims, without those that are known never to have been true. An edit opens those again.
fn open_claims(note: &mut Note<'_>, prefixes: &[String]) -> Vec<Claim> {
    if note.last.updated != Some(note.updated) {
        note.last.witnesses.retain(|_, file| file.is_some());
    }
    let mut claims = claims::of(&note.text, prefixes);
    claims.retain(|claim| note.last.witnesses.get(&claim.key()) != Some(&None));
    claims
}
