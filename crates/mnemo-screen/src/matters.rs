//! Private matters: what is no secret, and still should not reach a team unread.
//!
//! The rules are plain and in English. `docs/reference/screening.md` lists them, and says how often they are wrong.

mod details;
mod people;

/// A reason to read a note before it is shared.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Matter {
    /// A person's health.
    Health,
    /// What a person is paid.
    Pay,
    /// That a person is hired, judged or let go.
    Employment,
    /// An e-mail address, a telephone number or a street address.
    Contact,
    /// The number of a bank, card or cloud account.
    Account,
    /// A path in someone's home folder.
    HomePath,
    /// A log of chats, or what the user said in them.
    Diary,
    /// The owner's own mark, such as `personal: true`. It is a field of a note, so [`find_matters`] never gives it.
    Marked,
}

impl Matter {
    /// Whether it is a person's health, pay or employment, which an agent never shares.
    pub fn is_about_a_person(self) -> bool {
        self <= Self::Employment
    }
}

impl std::fmt::Display for Matter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Health => "a person's health",
            Self::Pay => "a person's pay",
            Self::Employment => "a person's employment",
            Self::Contact => "contact details",
            Self::Account => "an account number",
            Self::HomePath => "a home path",
            Self::Diary => "a chat diary",
            Self::Marked => "its owner's mark as personal",
        })
    }
}

/// The private matters in a note, each once.
///
/// ```
/// use mnemo_screen::{Matter, find_matters};
///
/// assert_eq!(find_matters("Cover", "She is on sick leave until May."), [Matter::Health]);
/// assert_eq!(find_matters("Health check", "The probe is fired twice a minute."), []);
/// ```
pub fn find_matters(title: &str, text: &str) -> Vec<Matter> {
    let mut found: Vec<Matter> = find_mentions(title, text)
        .iter()
        .map(|mention| mention.matter)
        .collect();
    found.dedup();
    found
}

/// One finding of a private matter.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mention {
    /// What kind of matter it is.
    pub matter: Matter,
    /// What was found, in a form that rewrapping and Markdown do not change. It is empty for a diary.
    pub text: String,
}

/// Each separate finding in a note, sorted and without repeats.
pub fn find_mentions(title: &str, text: &str) -> Vec<Mention> {
    let mut found = people::find(title, text);
    details::find(title, &mut found);
    details::find(text, &mut found);
    found.extend(is_diary(title, text).then_some(Mention {
        matter: Matter::Diary,
        text: String::new(),
    }));
    found.sort_unstable();
    found.dedup();
    found
}

fn is_diary(title: &str, text: &str) -> bool {
    const NAMES: [&str; 9] = [
        "last session",
        "session log",
        "session notes",
        "session summary",
        "session state",
        "daily log",
        "work log",
        "diary",
        "chat log",
    ];
    const SPEAKERS: [&str; 6] = ["user", "owner", "operator", "he", "she", "founder"];
    const SAYS: [&str; 8] = [
        "said",
        "says",
        "wrote",
        "asked",
        "told me",
        "replied",
        "complained",
        "verbatim",
    ];
    let is_dated = |line: &str| {
        let line = line
            .trim_start_matches(['#', '-', '*', ' ', '[', '(', '|'])
            .as_bytes();
        line.len() >= 10
            && line.starts_with(b"20")
            && line[4] == b'-'
            && line[7] == b'-'
            && line[9].is_ascii_digit()
    };
    let quotes = |line: &&str| {
        let said = line
            .split_once(['"', '“'])
            .map(|(before, _)| before.to_lowercase());
        said.is_some_and(|before| {
            SAYS.iter().any(|says| {
                SPEAKERS
                    .iter()
                    .any(|who| format!(" {before}").contains(&format!(" {who} {says}")))
            })
        })
    };
    let name = title.to_lowercase().replace(['-', '_'], " ");
    let is_session = |line: &str| {
        line.starts_with('#') && line.to_lowercase().contains("session") && line.contains("20")
    };
    NAMES.iter().any(|known| name.contains(known))
        || (is_dated(title) && title.len() < 30)
        || text
            .lines()
            .filter(|line| is_dated(line) || is_session(line))
            .nth(2)
            .is_some()
        || text.lines().filter(quotes).nth(1).is_some()
}

#[cfg(test)]
mod tests;
