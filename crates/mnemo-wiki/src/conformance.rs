//! The behaviour that every [`WikiClient`] must have, as one call for a test.

mod cases;

use std::panic::{AssertUnwindSafe, catch_unwind};

use mnemo_entry::ProjectKey;

use crate::WikiClient;

/// Runs every case, each on a new, empty wiki that `make` opens for the project it is given.
///
/// # Panics
///
/// When a case fails, naming all that did.
pub fn run<W: WikiClient>(mut make: impl FnMut(&ProjectKey) -> W) {
    let project: ProjectKey = cases::PROJECT
        .parse()
        .expect("the suite's project key is valid");
    let failed: Vec<&str> = cases::ALL
        .iter()
        .filter(|(_, case)| {
            let wiki = make(&project);
            catch_unwind(AssertUnwindSafe(|| case(&wiki))).is_err()
        })
        .map(|(name, _)| *name)
        .collect();
    let total = cases::ALL.len();
    assert!(total > 0, "the conformance suite ran nothing");
    assert!(
        failed.is_empty(),
        "{} of {total} conformance cases failed: {}",
        failed.len(),
        failed.join(", ")
    );
}
