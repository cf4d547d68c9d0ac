use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// A source of the current time: the system's (the default), or one that is the same in every run.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    /// The next reading, and how far each reading moves it.
    scripted: Option<(Arc<AtomicI64>, i64)>,
}

impl Clock {
    /// A clock that stands still at `millis` after the Unix epoch.
    pub fn fixed(millis: i64) -> Self {
        Self::stepping(millis, 0)
    }

    /// A clock that starts at `millis`, and moves on by `step` each time that it or a clone of it is read.
    pub fn stepping(millis: i64, step: i64) -> Self {
        Self {
            scripted: Some((Arc::new(AtomicI64::new(millis)), step)),
        }
    }

    /// Moves a fixed or stepping clock and its clones on by `millis`. The system's clock stays as it is.
    pub fn advance(&self, millis: i64) {
        if let Some((next, _)) = &self.scripted {
            next.fetch_add(millis, Ordering::Relaxed);
        }
    }

    /// Milliseconds since the Unix epoch; negative before it.
    pub fn now_millis(&self) -> i64 {
        if let Some((next, step)) = &self.scripted {
            return next.fetch_add(*step, Ordering::Relaxed);
        }
        let millis = |span: Duration| i64::try_from(span.as_millis()).unwrap_or(i64::MAX);
        match SystemTime::now().duration_since(UNIX_EPOCH) {
            Ok(after) => millis(after),
            Err(before) => -millis(before.duration()),
        }
    }
}
