//! Places between the steps of a write, at which a test can end the process as a crash would.
//!
//! Without `debug_assertions` a point is an empty function, and nothing can arm it.

#[cfg(debug_assertions)]
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How many points are left until the end; zero while unarmed.
#[cfg(debug_assertions)]
static LEFT: AtomicU64 = AtomicU64::new(0);

/// Makes the `nth` point from now abort the process. Only a binary may call this.
#[cfg(debug_assertions)]
pub fn arm(nth: u64) {
    LEFT.store(nth, Relaxed);
}

/// Marks a place at which a crash must do no harm.
#[cfg(debug_assertions)]
pub fn point(name: &str) {
    use std::io::Write;
    if LEFT.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)) == Ok(1) {
        let _ = writeln!(std::io::stderr(), "fault at {name}");
        std::process::abort();
    }
}

/// Marks a place at which a crash must do no harm.
#[cfg(not(debug_assertions))]
#[inline(always)]
pub fn point(_: &str) {}
