use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// A source of the current time: the system's (the default), or a fixed instant.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    fixed: Option<i64>,
}

impl Clock {
    /// A clock that stands still at `millis` after the Unix epoch.
    pub fn fixed(millis: i64) -> Self {
        Self {
            fixed: Some(millis),
        }
    }

    /// Milliseconds since the Unix epoch; negative before it.
    pub fn now_millis(&self) -> i64 {
        let millis = |span: Duration| i64::try_from(span.as_millis()).unwrap_or(i64::MAX);
        self.fixed
            .unwrap_or_else(|| match SystemTime::now().duration_since(UNIX_EPOCH) {
                Ok(after) => millis(after),
                Err(before) => -millis(before.duration()),
            })
    }
}
