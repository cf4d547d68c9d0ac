//! Counts failed logins by address.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::time::{Duration, Instant};

use crate::Error;

const MOST_FAILURES: u32 = 10;
const WINDOW: Duration = Duration::from_secs(60);
const MOST_ADDRESSES: usize = 4096;

/// Only wrong tokens come here. Behind a reverse proxy all clients share one address, so a count
/// that also stopped valid tokens would let anyone lock everyone out.
#[derive(Debug, Default)]
pub(crate) struct FailedLogins(HashMap<IpAddr, (Instant, u32)>);

impl FailedLogins {
    /// Counts one, and gives its answer.
    pub(crate) fn count(&mut self, peer: IpAddr, now: Instant) -> Error {
        let peer = match peer.to_canonical() {
            // One machine commonly has a whole /64.
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        };
        self.0
            .retain(|_, (since, _)| now.duration_since(*since) < WINDOW);
        if self.0.len() >= MOST_ADDRESSES && !self.0.contains_key(&peer) {
            return Error::TooManyLogins {
                retry_after: WINDOW,
            };
        }
        let (since, failures) = self.0.entry(peer).or_insert((now, 0));
        *failures = failures.saturating_add(1);
        if *failures > MOST_FAILURES {
            Error::TooManyLogins {
                retry_after: WINDOW.saturating_sub(now.duration_since(*since)),
            }
        } else {
            Error::Unauthenticated
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_counted_alone_and_forgiven_after_the_window() {
        let (mut logins, start) = (FailedLogins::default(), Instant::now());
        let mut limited = |last: u8, at| {
            matches!(
                logins.count([127, 0, 0, last].into(), at),
                Error::TooManyLogins { .. }
            )
        };
        assert!((0..MOST_FAILURES).all(|_| !limited(1, start)));
        assert!(limited(1, start));
        assert!(!limited(2, start));
        assert!(!limited(1, start + WINDOW));
    }
}
