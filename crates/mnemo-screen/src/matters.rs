//! Private matters: what is no secret, and still should not reach a team unread.
//!
//! The words are in `words/`, one table a language. `docs/reference/screening.md` lists the rules, and `quality.md`
//! beside it says how often they are wrong.

mod accounts;
mod addresses;
mod amounts;
mod blocks;
mod details;
mod diary;
mod find_numbers;
mod fold;
mod hash;
mod lexicon;
mod number;
mod people;
mod persons;
mod phones;
mod prose;
mod sentence;

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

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
    /// What was found, in a form that rewrapping and Markdown do not change: the digits of a number, an address in
    /// lower case, or who and which cues a sentence names, with any sum. A sentence that takes its subject from the text before
    /// it starts with that name. It is empty for a diary.
    pub text: String,
}

/// Each separate finding in a note, sorted and without repeats.
///
/// ```
/// use mnemo_screen::find_mentions;
///
/// let found = find_mentions("Rota", "**Anna** is on\nsick leave. Call +44 20 7946 0958.");
/// assert_eq!(found[0].text, "anna on sick leave");
/// assert_eq!(found[1].text, "442079460958");
/// ```
pub fn find_mentions(title: &str, text: &str) -> Vec<Mention> {
    let (title, text) = (with_ascii_forms(title), with_ascii_forms(text));
    let mut found = Vec::new();
    prose::find(&title, &text, &mut found);
    for part in [&title, &text] {
        details::find(part, &mut found);
        find_numbers::find(part, &mut found);
    }
    if diary::is_diary(&title, &text) {
        found.push(Mention {
            matter: Matter::Diary,
            text: String::new(),
        });
    }
    found.sort_unstable();
    found.dedup();
    found
}

/// `text` with composed Hangul, and with ASCII for the full-width letters, digits and signs of numbers and addresses.
fn with_ascii_forms(text: &str) -> Cow<'_, str> {
    let narrow = |letter: char| match letter {
        '０'..='９'
        | 'Ａ'..='Ｚ'
        | 'ａ'..='ｚ'
        | '＠'
        | '＋'
        | '－'
        | '．'
        | '（'
        | '）'
        | '＿' => char::from_u32(u32::from(letter) - 0xFEE0),
        _ => None,
    };
    // Full-width brackets are everywhere in Chinese and Japanese, and matter only around an area code.
    let is_wide = |rest: &str| match rest.strip_prefix('）') {
        Some(after) => after
            .trim_start_matches(' ')
            .starts_with(|next: char| next.is_ascii_digit()),
        None => rest.starts_with(|letter| letter != '（' && narrow(letter).is_some()),
    };
    let mut text = Cow::Borrowed(text);
    if memchr::memchr_iter(0xEF, text.as_bytes()).any(|at| is_wide(&text[at..])) {
        text = text
            .chars()
            .map(|letter| narrow(letter).unwrap_or(letter))
            .collect();
    }
    // Folding composes kana and drops accents by itself, but the rules for addresses read Hangul as it is written.
    if memchr::memchr_iter(0xE1, text.as_bytes())
        .any(|at| text[at..].starts_with(|letter| ('\u{1100}'..='\u{11ff}').contains(&letter)))
    {
        text = text.nfc().collect();
    }
    text
}
