//! A moment in UTC, to the millisecond.

use std::fmt;
use std::str::FromStr;

use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use crate::{ParseError, serde_as_text};

/// A moment between the years 1970 and 9999, written as `2026-01-02T03:04:05.678Z`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

impl Timestamp {
    const LAST: i64 = 253_402_300_799_999;

    /// Milliseconds since 1970, brought into range.
    pub fn from_millis(millis: i64) -> Self {
        Self(millis.clamp(0, Self::LAST))
    }

    /// Milliseconds since 1970.
    pub fn millis(self) -> i64 {
        self.0
    }

    /// Reads RFC 3339, the same without a zone (as UTC), or a date alone.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let parse = |ending| OffsetDateTime::parse(&format!("{text}{ending}"), &Rfc3339).ok();
        let moment = ["", "Z", "T00:00:00Z"].into_iter().find_map(parse)?;
        Some(Self::from_millis(
            (moment.unix_timestamp_nanos() / 1_000_000) as i64,
        ))
    }

    /// The day: `2026-01-02`.
    pub fn date(self) -> String {
        self.moment().date().to_string()
    }

    /// The day and minute: `2026-01-02 03:04`.
    pub fn minute(self) -> String {
        let moment = self.moment();
        format!(
            "{} {:02}:{:02}",
            moment.date(),
            moment.hour(),
            moment.minute()
        )
    }

    /// A form for file names: `20260102T030405Z`.
    pub fn compact(self) -> String {
        let (hour, minute, second) = self.moment().to_hms();
        format!(
            "{}T{hour:02}{minute:02}{second:02}Z",
            self.date().replace('-', "")
        )
    }

    fn moment(self) -> OffsetDateTime {
        OffsetDateTime::UNIX_EPOCH + time::Duration::milliseconds(self.0)
    }
}

impl From<std::time::SystemTime> for Timestamp {
    fn from(time: std::time::SystemTime) -> Self {
        let since = time
            .duration_since(std::time::UNIX_EPOCH)
            .unwrap_or_default();
        Self::from_millis(i64::try_from(since.as_millis()).unwrap_or(Self::LAST))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let moment = self.moment();
        let (hour, minute, second, milli) = moment.to_hms_milli();
        write!(
            f,
            "{}T{hour:02}:{minute:02}:{second:02}.{milli:03}Z",
            moment.date()
        )
    }
}

impl FromStr for Timestamp {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Self::parse(text).ok_or_else(|| ParseError::new(text, "a date such as 2026-01-31"))
    }
}

serde_as_text!(Timestamp);
