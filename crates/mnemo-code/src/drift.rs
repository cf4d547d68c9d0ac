//! Checks what notes say of the code against a checkout. `docs/reference/doctor.md` has the rules.

mod cited_files;
mod cited_names;
mod claims;
mod gap;
mod history;
mod judge;
mod listing;
mod mentions;
mod note;
mod old_code;
mod renames;
mod scan;
mod syntax;
mod work_tree;

use mnemo_host::Checkout;

use self::claims::Claim;
pub use self::gap::Gap;
use self::judge::{Case, Judge};
use self::note::RULES;
pub(crate) use self::note::stamp;
pub use self::note::{LastCheck, Note};
use crate::caches::Caches;
use crate::git::Git;
use crate::past_paths::PastPaths;

/// Updates each note's last check, and gives whether that was done by git's deadline.
pub(crate) fn check<'a>(
    git: Git<'a>,
    checkout: &'a Checkout,
    head: &'a str,
    caches: &dyn Caches,
    past_paths: &dyn Fn() -> &'a PastPaths,
    notes: &mut [Note<'_>],
) -> Vec<bool> {
    let Some(judge) = Judge::new(git, checkout, head) else {
        return vec![true; notes.len()];
    };
    let claims: Vec<Vec<Claim>> = notes
        .iter_mut()
        .map(|note| open_claims(note, checkout))
        .collect();
    let pairs = notes.iter_mut().zip(&claims);
    let mut cases = Vec::from_iter(pairs.map(|(note, claims)| Case::new(note, claims)));
    cited_files::check(&judge, &|| past_paths(), &mut cases);
    cited_names::check(&judge, caches, &mut cases);
    cases.into_iter().map(|case| judge.close(case)).collect()
}

/// Without a commit, nothing can be known to be gone. Outside git that stays so, which the user should hear.
pub(crate) fn check_without_history(checkout: &Checkout, note: &mut Note<'_>) {
    let is_unsure = |claim: &Claim| match claim {
        Claim::File(path) => !checkout.worktree_top().join(path).exists(),
        _ => true,
    };
    note.last.drift.clear();
    note.last.gaps.clear();
    if checkout.git_dir().is_none() && open_claims(note, checkout).iter().any(is_unsure) {
        note.last.gaps.insert(Gap::NoRepository);
    }
}

/// The note's claims, without those that are known never to have been true. An edit opens those again.
fn open_claims(note: &mut Note<'_>, checkout: &Checkout) -> Vec<Claim> {
    if note.last.updated != Some(note.updated) || note.last.rules != RULES {
        note.last.witnesses.retain(|_, file| file.is_some());
    }
    let prefixes = [checkout.worktree_top(), checkout.root()]
        .map(|top| format!("{}/", top.as_str().replace('\\', "/")));
    let mut claims = claims::of(&note.text, &prefixes);
    claims.retain(|claim| note.last.witnesses.get(&claim.key()) != Some(&None));
    claims
}
