//! The browsers that are signed in. They are kept in memory only, so a restart signs all out.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mnemo_entry::Timestamp;

use crate::pages::{Secret, Session};
use crate::{Caller, Error};

pub(super) const LIFETIME_SECONDS: i64 = 14 * 24 * 60 * 60;
/// A sign-in beyond this number ends the account's oldest one.
const MOST_FOR_AN_ACCOUNT: usize = 20;

struct SignIn {
    caller: Caller,
    session: Arc<Session>,
    /// By the calendar: a monotonic clock stands still while the machine is suspended.
    began: Timestamp,
}

impl SignIn {
    fn is_valid(&self, now: Timestamp) -> bool {
        now.millis() - self.began.millis() < LIFETIME_SECONDS * 1000
    }
}

/// Keyed by the cookie's hash, so that the time of a look-up reveals nothing about a cookie.
#[derive(Default)]
pub(super) struct SignIns(Mutex<HashMap<blake3::Hash, SignIn>>);

impl SignIns {
    /// Gives the value of the cookie.
    pub(super) fn begin(&self, caller: Caller, now: Timestamp) -> Result<String, Error> {
        let (cookie, session) = (Secret::new()?.reveal(), Arc::new(Session::new()?));
        let mut all = self.lock();
        all.retain(|_, sign_in| sign_in.is_valid(now));
        let own = all
            .iter()
            .filter(|(_, sign_in)| sign_in.caller.name() == caller.name());
        if own.clone().count() >= MOST_FOR_AN_ACCOUNT
            && let Some(oldest) = own
                .min_by_key(|(_, sign_in)| sign_in.began)
                .map(|(hash, _)| *hash)
        {
            all.remove(&oldest);
        }
        all.insert(
            blake3::hash(cookie.as_bytes()),
            SignIn {
                caller,
                session,
                began: now,
            },
        );
        Ok(cookie)
    }

    /// The caller as of signing in. Its token may have been revoked since.
    pub(super) fn find(&self, cookie: &str, now: Timestamp) -> Option<(Caller, Arc<Session>)> {
        let all = self.lock();
        let sign_in = all
            .get(&blake3::hash(cookie.as_bytes()))
            .filter(|sign_in| sign_in.is_valid(now))?;
        Some((sign_in.caller.clone(), Arc::clone(&sign_in.session)))
    }

    pub(super) fn end(&self, cookie: &str) {
        self.lock().remove(&blake3::hash(cookie.as_bytes()));
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<blake3::Hash, SignIn>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
