//! What an entry says of the code that can be checked: files, names, and the values of names.

use std::collections::BTreeSet;

use mnemo_entry::Entry;

/// Near one of these, a note tells of something that it knows to be gone.
const PAST: [&str; 17] = [
    "no longer",
    "used to",
    "former",
    "previous",
    " old ",
    "legacy",
    "supersed",
    " gone",
    "instead of",
    "deprecat",
    "obsolete",
    "not exist",
    "n't exist",
    " was ",
    "retired",
    "→",
    "->",
];
/// So it does with one of these, unless it says what the code does: "rows are deleted", "to clear deleted rows".
const ENDING: [&str; 7] = [
    "remov", "delet", "renam", "dropped", "replaced", "moved", "revert",
];
const PRESENT: [&str; 7] = ["is", "are", "be", "being", "get", "gets", "to"];
const NEAR_BYTES: usize = 50;
const MOST_CLAIMS: usize = 200;
const LONGEST_LINE_BYTES: usize = 500;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Claim {
    File(String),
    Name(String),
    /// A name, and its value as [`values_in`] gives it.
    Value(String, String),
}

impl Claim {
    pub(super) fn name(&self) -> &str {
        let (Self::File(name) | Self::Name(name) | Self::Value(name, _)) = self;
        name
    }

    /// What a record knows it by.
    pub(super) fn key(&self) -> String {
        if let Self::Value(name, value) = self {
            format!("{name}={value}")
        } else {
            self.name().to_owned()
        }
    }

    /// Whether a line of code that has its name bears it out.
    pub(super) fn holds_in(&self, file: &str, line: &str) -> bool {
        match self {
            Self::Value(name, value) => {
                values_in(line, name).any(|found| is_same(&found, value)) && !is_test(file)
            }
            _ => identifiers(line).any(|word| word == self.name()),
        }
    }
}

/// `tops` are the folders, each with a last `/`, from which an absolute path leads into the checkout.
pub(super) fn of(entry: &Entry, tops: &[String]) -> Vec<Claim> {
    let text = format!(
        "{}\n{}\n{}",
        entry.title,
        entry.description.as_deref().unwrap_or_default(),
        entry.text()
    );
    let text = tops.iter().fold(text, |text, top| text.replace(top, ""));
    let (mut claims, mut past) = (Vec::new(), BTreeSet::new());
    let mut add = |claim: Claim, at: usize| {
        let before = &text[text.floor_char_boundary(at.saturating_sub(NEAR_BYTES))..at];
        let after = &text[at..text.floor_char_boundary(at + claim.name().len() + NEAR_BYTES)];
        let (before, after) = (
            before.rsplit(['\n', ';']).next().unwrap_or(before),
            after.split(['\n', ';']).next().unwrap_or(after),
        );
        let sentence = [
            " ",
            before.rsplit(". ").next().unwrap_or(before),
            after.split(". ").next().unwrap_or(after),
            " ",
        ]
        .concat();
        // The words of other names from code tell nothing.
        let prose = sentence
            .split_inclusive([' ', '`'])
            .filter(|word| !word.contains(claim.name()) && !word.contains(['_', '/']))
            .collect::<String>()
            .to_lowercase();
        if tells_of_the_past(&prose) {
            past.insert(claim);
        } else {
            claims.push(claim);
        }
    };
    for cited in mnemo_index::citations(&text) {
        add(
            if cited.is_path {
                Claim::File(cited.text)
            } else {
                Claim::Name(cited.text)
            },
            cited.at,
        );
    }
    for line in text.lines().filter(|line| line.contains(['=', '`'])) {
        let is_from_code = |word: &&str| {
            word.len() > 2
                && (word.contains('_')
                    || word.chars().skip(1).any(char::is_uppercase)
                    || line.contains(&format!("`{word}")))
        };
        for name in identifiers(line).filter(is_from_code) {
            let at = name.as_ptr() as usize - text.as_ptr() as usize;
            let rest = &text[at + name.len()..];
            let is_setting = text[..at].ends_with('`') && rest.starts_with(": ");
            if let Some(value) = assigned(rest, is_setting) {
                add(Claim::Name(name.to_owned()), at);
                add(Claim::Value(name.to_owned(), value), at);
            }
        }
    }
    claims.retain(|claim| past.insert(claim.clone()));
    claims.truncate(MOST_CLAIMS);
    claims
}

fn tells_of_the_past(prose: &str) -> bool {
    let words: Vec<&str> = ["", ""].into_iter().chain(identifiers(prose)).collect();
    let ends = |three: &[&str]| {
        ENDING.iter().any(|verb| three[2].starts_with(verb))
            && !three[2].ends_with('s')
            && !PRESENT.contains(&three[1])
            && three[0] != "to"
    };
    PAST.iter().any(|word| prose.contains(word)) || words.windows(3).any(ends)
}

/// A line without its comment. Comments, and the long lines of what is generated, speak of many things that are not this code's.
pub(super) fn code_of(line: &str) -> &str {
    let line = line.trim_start();
    if line.len() > LONGEST_LINE_BYTES
        || ["//", "/*", "* ", "# ", "-- ", "<!--"]
            .iter()
            .any(|mark| line.starts_with(mark))
    {
        return "";
    }
    [" // ", " # "]
        .iter()
        .fold(line, |line, mark| line.split(mark).next().unwrap_or(line))
}

/// A test may set a value of its own.
fn is_test(file: &str) -> bool {
    file.to_lowercase()
        .split(['/', '.', '_', '-'])
        .any(|part| ["test", "tests", "spec", "fixtures"].contains(&part))
}

pub(super) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
}

/// The plain values that a line of code or of settings gives `name`.
pub(super) fn values_in<'a>(line: &'a str, name: &'a str) -> impl Iterator<Item = String> {
    let places = identifiers(line)
        .filter(move |word| *word == name)
        .map(|word| word.as_ptr() as usize - line.as_ptr() as usize + word.len());
    places.filter_map(|end| {
        assigned(&line[end..], true)
            .or_else(|| literal(line.starts_with("#define").then(|| &line[end..])?))
    })
}

/// The value in what follows a name: `= 3`, `: u32 = 3`, `int = 3` or `:= 3`, and in settings `: 3`.
fn assigned(rest: &str, is_code: bool) -> Option<String> {
    let rest = rest
        .lines()
        .next()?
        .trim_start_matches(['"', '\'', '`', ' ', '\t']);
    let typed = rest
        .split_once('=')
        .filter(|(kind, _)| match kind.strip_prefix(':') {
            Some(kind) => !kind.contains([',', '(', '"']),
            None => {
                is_code
                    && kind.starts_with(char::is_alphabetic)
                    && kind
                        .trim_end()
                        .chars()
                        .all(|letter| letter.is_alphanumeric() || letter == '.')
            }
        });
    match rest.strip_prefix('=').or(typed.map(|(_, value)| value)) {
        Some(value) => literal(value),
        None => literal(rest.strip_prefix(':').filter(|_| is_code)?),
    }
}

/// A quoted text, a truth value, or a number or a sum of such, at the start of `text` or as all that a type there is made of, as in `Some(3)`.
fn literal(text: &str) -> Option<String> {
    let text = text.trim_start_matches([' ', '\t', '`']);
    if let Some(quote) = text
        .chars()
        .next()
        .filter(|first| matches!(first, '"' | '\''))
    {
        return text[1..]
            .split_once(quote)
            .map(|(inside, _)| format!("\"{inside}\""));
    }
    if let Some((call, inside)) = text.split_once('(')
        && call
            .split(['.', ':'])
            .any(|part| part.starts_with(char::is_uppercase))
        && call
            .chars()
            .all(|letter| letter.is_alphabetic() || "_:.".contains(letter))
        && let Some((inside, _)) = inside
            .split_once(')')
            .filter(|(inside, _)| !inside.contains([',', '(']))
    {
        return literal(inside);
    }
    let word = identifiers(text)
        .next()
        .filter(|word| text.starts_with(word))
        .unwrap_or_default();
    if word.eq_ignore_ascii_case("true") || word.eq_ignore_ascii_case("false") {
        return Some(word.to_lowercase());
    }
    let end = text
        .find(|letter: char| !letter.is_ascii_digit() && !"._*/+- ".contains(letter))
        .unwrap_or(text.len());
    let number = text[..end]
        .split("//")
        .next()?
        .trim_end_matches(|letter: char| !letter.is_ascii_digit());
    number
        .trim_start_matches('-')
        .starts_with(|first: char| first.is_ascii_digit())
        .then(|| number.to_owned())
}

fn is_same(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|value| value.replace(['_', ' ', '"'], ""));
    one == other
        || one
            .parse::<f64>()
            .is_ok_and(|number| other.parse() == Ok(number))
}

#[cfg(test)]
mod tests {
    use mnemo_entry::{Author, EntryId, Form, Timestamp};

    use super::*;

    #[test]
    fn claims_are_read_out_of_prose_unless_it_tells_of_the_past() {
        let mut entry = Entry::new(
            EntryId::derived(&[]),
            Form::Source,
            Author::default(),
            Timestamp::default(),
        );
        entry.set_text("See ./src/a.rs:12, (docs/b.md#top), /top/c.toml and `app/[id].tsx`, not https://x.org/d.rs.\nCall `prime()` and `remove_stale`. `LIMIT = 5 * 60`. We deleted lib/e.rs.");
        let mut claims: Vec<String> = of(&entry, &["/top/".to_owned()])
            .iter()
            .map(Claim::key)
            .collect();
        claims.sort();
        assert_eq!(
            claims,
            [
                "LIMIT",
                "LIMIT=5 * 60",
                "app/[id].tsx",
                "c.toml",
                "docs/b.md",
                "prime",
                "remove_stale",
                "src/a.rs"
            ]
        );
    }

    #[test]
    fn a_value_is_found_in_any_language() {
        let claim = Claim::Value("MAX".to_owned(), "3000".to_owned());
        for line in [
            "const MAX: u32 = 3_000;",
            "MAX = 3000.0  # ms",
            "  \"MAX\": 3000,",
            "MAX := 3000 // ms",
            "#define MAX 3000",
            "MAX=\"3000\"",
            "const MAX: Duration = Duration::from_millis(3000);",
            "MAX = time.Duration(3000)",
        ] {
            assert!(claim.holds_in("a.rs", line), "{line}");
        }
        for line in [
            "if MAX == 3000 {",
            "MAX_LEN = 3000",
            "MAX = 30000",
            "MAX = limit(3000)",
            "MAX = clampTo(3000)",
        ] {
            assert!(!claim.holds_in("a.rs", line), "{line}");
        }
    }
}
