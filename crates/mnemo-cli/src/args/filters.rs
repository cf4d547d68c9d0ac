//! The options that choose which entries or writes are shown.

use std::ops::RangeInclusive;
use std::time::SystemTime;

use clap::Args;
use mnemo_entry::{Area, EntryType, Form, Kind, Space, Timestamp};
use mnemo_orchestrator::Layer;
use mnemo_wiki::Action;

use super::entries::MORE;

const DAY_MILLIS: i64 = 86_400_000;

#[derive(Debug, Args)]
pub(crate) struct SpaceArgs {
    /// Only the team's entries, or only your personal ones
    #[arg(long, value_name = "project|personal")]
    space: Option<Space>,
    /// `--space personal`, as `add` spells it
    #[arg(long, hide = true, conflicts_with = "space")]
    personal: bool,
}

impl SpaceArgs {
    pub(crate) fn chosen(&self) -> Option<Space> {
        self.space.or(self.personal.then_some(Space::Personal))
    }
}

#[derive(Debug, Args)]
pub(crate) struct FilterArgs {
    #[command(flatten)]
    pub(crate) space: SpaceArgs,
    /// Only there; `desk` is your personal space
    #[arg(
        help_heading = MORE,
        long,
        value_name = "desk|project|area|shared",
        conflicts_with_all = ["space", "personal"]
    )]
    pub(crate) scope: Option<Layer>,
    /// Only this type
    #[arg(long = "type", value_name = "user|feedback|project|reference")]
    pub(crate) entry_type: Option<EntryType>,
    /// Only this kind
    #[arg(
        help_heading = MORE,
        long,
        value_name = "preference|pattern|decision|discovery|config|manual"
    )]
    pub(crate) kind: Option<Kind>,
    /// Only pages, only their sections, or only the other entries
    #[arg(help_heading = MORE, long, value_name = "source|page|section")]
    pub(crate) form: Option<Form>,
    /// Only entries last changed by someone whose name or e-mail address holds this
    #[arg(long, value_name = "TEXT")]
    pub(crate) author: Option<String>,
    /// Only entries that have two versions, after edits that could not be merged
    #[arg(help_heading = MORE, long)]
    pub(crate) conflicts: bool,
    /// Only this area
    #[arg(help_heading = MORE, long, value_name = "NAME")]
    pub(crate) area: Option<Area>,
    /// Only entries last changed since this day or time in UTC: 2026-01-31, yesterday, "2 weeks ago"
    #[arg(long, value_name = "DATE", value_parser = start_of)]
    pub(crate) since: Option<Timestamp>,
    /// Only entries last changed on or before this day or time
    #[arg(help_heading = MORE, long, value_name = "DATE", value_parser = end_of)]
    pub(crate) until: Option<Timestamp>,
}

#[derive(Debug, Args)]
pub(crate) struct LogArgs {
    /// Only this entry: a key, a name or a title
    pub(crate) entry: Option<String>,
    /// Only what others changed since you last looked, agreements first, with the diffs
    #[arg(long, conflicts_with_all = ["all", "action", "space", "personal"])]
    pub(crate) new: bool,
    /// Show the lines that each write changed
    #[arg(short = 'p', long)]
    pub(crate) diff: bool,
    /// Give each entry of an import a line, and add the events that change no entry
    #[arg(long)]
    pub(crate) all: bool,
    #[command(flatten)]
    pub(crate) space: SpaceArgs,
    #[command(flatten)]
    pub(crate) filter: LogFilterArgs,
}

#[derive(Debug, Default, Args)]
pub(crate) struct LogFilterArgs {
    /// Show at most this many; 50 unless given, and all with --json
    #[arg(short = 'n', long, value_name = "N")]
    pub(crate) limit: Option<usize>,
    /// Only writers whose name or e-mail address holds this
    #[arg(long, value_name = "TEXT")]
    pub(crate) author: Option<String>,
    /// Only this action, such as knowledge.import
    #[arg(help_heading = MORE, long)]
    pub(crate) action: Option<Action>,
    /// Only writes since this day or time in UTC: 2026-01-31, yesterday, "2 weeks ago"
    #[arg(long, value_name = "DATE", value_parser = start_of)]
    pub(crate) since: Option<Timestamp>,
}

fn start_of(text: &str) -> Result<Timestamp, &'static str> {
    span(text, SystemTime::now().into()).map(|span| Timestamp::from_millis(*span.start()))
}

fn end_of(text: &str) -> Result<Timestamp, &'static str> {
    span(text, SystemTime::now().into()).map(|span| Timestamp::from_millis(*span.end()))
}

/// The milliseconds of the day that `text` names, or the one of its moment.
fn span(text: &str, now: Timestamp) -> Result<RangeInclusive<i64>, &'static str> {
    let day_of = |millis: i64| {
        let start = millis - millis % DAY_MILLIS;
        start..=start + DAY_MILLIS - 1
    };
    let words = text.trim().to_lowercase();
    Ok(match (words.as_str(), text.parse::<Timestamp>()) {
        ("today", _) => day_of(now.millis()),
        ("yesterday", _) => day_of(now.millis() - DAY_MILLIS),
        (_, Ok(moment)) if text.contains(':') => moment.millis()..=moment.millis(),
        (_, Ok(day)) => day_of(day.millis()),
        (_, Err(_)) => {
            let age = humantime::parse_duration(text.trim().trim_end_matches("ago"))
                .map_err(|_| "write a day such as 2026-01-31 or yesterday, or an age such as 3d")?;
            let moment = now.millis() - i64::try_from(age.as_millis()).unwrap_or(now.millis());
            moment..=moment
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_a_day_a_moment_or_an_age() {
        let now = "2026-03-01T10:00:00Z".parse().unwrap();
        let read = |text| {
            let span = span(text, now).ok()?;
            let [start, end] = [span.start(), span.end()].map(|it| Timestamp::from_millis(*it));
            Some(format!("{} to {}", start.minute(), end.minute()))
        };
        for (text, meant) in [
            ("2026-01-31", "2026-01-31 00:00 to 2026-01-31 23:59"),
            (
                "2026-01-31T08:30:00",
                "2026-01-31 08:30 to 2026-01-31 08:30",
            ),
            ("today", "2026-03-01 00:00 to 2026-03-01 23:59"),
            (" Yesterday", "2026-02-28 00:00 to 2026-02-28 23:59"),
            ("3h", "2026-03-01 07:00 to 2026-03-01 07:00"),
            ("2 weeks ago", "2026-02-15 10:00 to 2026-02-15 10:00"),
            ("999999999y", "1970-01-01 00:00 to 1970-01-01 00:00"),
        ] {
            assert_eq!(read(text).as_deref(), Some(meant), "{text}");
        }
        for unclear in ["", "soon", "3", "01/02/2026", "2026-02-30"] {
            assert_eq!(read(unclear), None, "{unclear}");
        }
    }
}
