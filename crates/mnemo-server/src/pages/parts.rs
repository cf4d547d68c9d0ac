//! Small pieces that several pages show.

use maud::{Markup, Render, html};
use mnemo_entry::{Area, EntryType, ProjectKey, Space, State, Timestamp};
use mnemo_wiki::Action;

#[derive(Clone, Copy)]
pub(crate) enum Icon {
    Agreements,
    Brief,
    Conflict,
    Entries,
    Live,
    Lock,
    News,
    Review,
    Pin,
    Search,
    Team,
    Tidy,
    Undo,
}

impl Render for Icon {
    fn render(&self) -> Markup {
        let (name, path) = match self {
            Self::Agreements => (
                "agreements",
                "M2 4.5l1.5 1.5L6 3M2 11.5l1.5 1.5L6 10M9 4.5h5M9 11.5h5",
            ),
            Self::Brief => ("brief", "M2 3h12v8H7l-3 3v-3H2zM5 6h6M5 8.3h3"),
            Self::Conflict => ("conflict", "M8 14V9L3 3M8 9l5-6M3 6V3h3M13 6V3h-3"),
            Self::Entries => ("entries", "M3 2h10v12H3zM5.5 5.5h5M5.5 8h5M5.5 10.5h3"),
            Self::Live => ("live", "M1 8h3l2-5 4 10 2-5h3"),
            Self::Lock => (
                "lock",
                "M3.5 7h9v7h-9zM5.5 7V4.5a2.5 2.5 0 0 1 5 0V7M8 10v1",
            ),
            Self::News => ("news", "M4 11V7a4 4 0 0 1 8 0v4l1 1.5H3zM7 14.5h2"),
            Self::Review => (
                "review",
                "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M5.3 8.2l2 2 3.5-4",
            ),
            Self::Pin => ("pin", "M5 2h6M6 2v4l-2 4h8l-2-4V2M8 10v4"),
            Self::Search => (
                "search",
                "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.5 10.5L14 14",
            ),
            Self::Team => (
                "team",
                "M6 3a2.2 2.2 0 1 0 0 4.4A2.2 2.2 0 0 0 6 3M1.5 13.5a4.5 4 0 0 1 9 0M11 3.3a2.2 2.2 0 0 1 0 4M12.5 10a4 4 0 0 1 2 3.5",
            ),
            Self::Tidy => ("tidy", "M2 4h12M4 8h8M6 12h4"),
            Self::Undo => ("undo", "M5.5 3L2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7"),
        };
        html! { svg class={ "icon icon-" (name) } viewBox="0 0 16 16" aria-hidden="true" { path d=(path) {} } }
    }
}

/// A message as a sentence, with what stands between backticks as code.
pub(crate) fn sentence(text: &str) -> Markup {
    let mut letters = text.chars();
    let mut text: String = letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect();
    if !text.ends_with('.') {
        text.push('.');
    }
    html! { @for (number, piece) in text.split('`').enumerate() { @if number % 2 == 1 { code { (piece) } } @else { (piece) } } }
}

/// `10000` as `10,000`.
pub(crate) fn number(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", number(count / 1000), count % 1000),
    }
}

pub(crate) fn counted(count: usize, one: &str, several: &str) -> String {
    format!(
        "{} {}",
        number(count),
        if count == 1 { one } else { several }
    )
}

/// How long ago something happened. The exact time shows on hover.
pub(crate) fn moment(at: Timestamp) -> Markup {
    html! { time datetime=(at) title={ (at.minute()) " UTC" } { (time_ago(at, crate::app::now())) } }
}

/// A teammate's clock may be ahead of ours. Up to a day of that reads as "just now", and more as a date.
pub(super) fn time_ago(at: Timestamp, now: Timestamp) -> String {
    const HOUR: i64 = 60;
    const DAY: i64 = 24 * HOUR;
    const MONTH: i64 = 30 * DAY;
    const YEAR: i64 = 365 * DAY;
    let minutes = (now.millis() - at.millis()) / 60_000;
    let (count, unit) = match minutes {
        ..=0 if minutes < -DAY => return at.date(),
        ..=0 => return "just now".to_owned(),
        1..HOUR => (minutes, "minute"),
        HOUR..DAY => (minutes / HOUR, "hour"),
        DAY..MONTH => (minutes / DAY, "day"),
        MONTH..YEAR => (minutes / MONTH, "month"),
        YEAR.. => (minutes / YEAR, "year"),
    };
    format!("{count} {unit}{} ago", if count == 1 { "" } else { "s" })
}

pub(crate) fn heading(title: &Markup, lead: &str) -> Markup {
    html! { .heading { h1 { (title) } p.lead { (sentence(lead)) } } }
}

pub(crate) fn nothing(title: &str, advice: &str) -> Markup {
    html! { .card.nothing { strong { (title) } p { (sentence(advice)) } } }
}

/// Who reads an entry, and its type.
pub(crate) fn badges(
    space: Space,
    shared: Option<&ProjectKey>,
    area: Option<&Area>,
    entry_type: Option<EntryType>,
) -> Markup {
    html! {
        @match (space, shared) {
            (_, Some(key)) => span.badge.team { (Icon::Team) "shared · " (key) },
            (Space::Personal, _) => span.badge.personal { (Icon::Lock) "personal" },
            (Space::Project, _) => span.badge.team { (Icon::Team) "team" @if let Some(area) = area { " · " (area) } },
        }
        @if let Some(entry_type) = entry_type { span.badge { (entry_type) } }
    }
}

/// What a write did to an entry that it left in `state`.
pub(crate) fn verb(action: Action, state: State) -> &'static str {
    match (action, state) {
        (Action::Undo, State::Live) => "Restored",
        (Action::Undo, _) => "Taken back",
        (Action::Review, _) => "Reviewed",
        (Action::Reject, _) => "Proposal rejected",
        (Action::Withdraw, _) => "Proposal withdrawn",
        (_, State::Moved) => "Moved out",
        (_, State::Superseded) => "Superseded",
        (_, State::Deleted) => "Deleted",
        (Action::Import, _) => "Imported",
        (Action::Add | Action::PageCreate | Action::AppendSection, _) => "Added",
        (Action::Move, _) => "Moved",
        (Action::Pin, _) => "Pin changed",
        (Action::Keep, _) => "Still true",
        (Action::Branch, _) => "Branch version settled",
        (Action::Supersede, _) => "Kept",
        (Action::Merge, _) => "Merged",
        (Action::Rename, _) => "Key, name or date synced",
        (Action::HandEdit, _) => "Edited by hand",
        _ => "Edited",
    }
}

/// `path` with the fields that have a value as its query.
pub(crate) fn with_query<'a>(
    path: &str,
    fields: impl IntoIterator<Item = (&'a str, Option<String>)>,
) -> String {
    let given = fields
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)));
    match form_urlencoded::Serializer::new(String::new())
        .extend_pairs(given)
        .finish()
    {
        query if query.is_empty() => path.to_owned(),
        query => format!("{path}?{query}"),
    }
}
