//! What an entry says of the code that can be checked: files, names, and the values of names.

use std::collections::BTreeSet;

use super::syntax::{assigned, identifiers, is_same, values_in};
use crate::anchors::citations;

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
/// These verbs say the same, unless they describe what the code does: "rows are deleted", "to clear deleted rows".
const ENDING: [&str; 7] = [
    "remov", "delet", "renam", "dropped", "replaced", "moved", "revert",
];
const PRESENT: [&str; 7] = ["is", "are", "be", "being", "get", "gets", "to"];
const NEAR_BYTES: usize = 50;
const MOST_CLAIMS: usize = 200;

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

    /// Its key among the witnesses of a stored check.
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

/// The claims of `text`. Absolute paths lead into the checkout if they start with one of the `prefixes`.
pub(super) fn of(text: &str, prefixes: &[String]) -> Vec<Claim> {
    let text = prefixes
        .iter()
        .fold(text.to_owned(), |text, prefix| text.replace(prefix, ""));
    let cited = citations(&text).into_iter().map(|cited| {
        let claim = if cited.is_path {
            Claim::File
        } else {
            Claim::Name
        };
        (claim(cited.text), cited.at)
    });
    let (past, present): (Vec<_>, Vec<_>) = cited
        .chain(quoted_values(&text))
        .partition(|(claim, at)| tells_of_the_past(&prose_around(&text, claim.name(), *at)));
    // One mention in the past tense rules out every mention of that claim.
    let mut seen: BTreeSet<Claim> = past.into_iter().map(|(claim, _)| claim).collect();
    let claims = present.into_iter().map(|(claim, _)| claim);
    claims
        .filter(|claim| seen.insert(claim.clone()))
        .take(MOST_CLAIMS)
        .collect()
}

/// For each `NAME = value` in `text`, the claims of the name and of the value, with their offset.
fn quoted_values(text: &str) -> Vec<(Claim, usize)> {
    let mut claims = Vec::new();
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
                claims.push((Claim::Name(name.to_owned()), at));
                claims.push((Claim::Value(name.to_owned(), value), at));
            }
        }
    }
    claims
}

/// The nearby words of the sentence that has `name` at offset `at`, in lower case and without names from code.
fn prose_around(text: &str, name: &str, at: usize) -> String {
    let before = &text[text.floor_char_boundary(at.saturating_sub(NEAR_BYTES))..at];
    let before = before.rsplit(['\n', ';']).next().unwrap_or(before);
    let before = before.rsplit(". ").next().unwrap_or(before);
    let after = &text[at..text.floor_char_boundary(at + name.len() + NEAR_BYTES)];
    let after = after.split(['\n', ';']).next().unwrap_or(after);
    let after = after.split(". ").next().unwrap_or(after);
    format!(" {before}{after} ")
        .split_inclusive([' ', '`'])
        .filter(|word| !word.contains(name) && !word.contains(['_', '/']))
        .collect::<String>()
        .to_lowercase()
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

/// A test may set a value of its own.
fn is_test(file: &str) -> bool {
    file.to_lowercase()
        .split(['/', '.', '_', '-'])
        .any(|part| ["test", "tests", "spec", "fixtures"].contains(&part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn claims_are_read_out_of_prose_unless_it_tells_of_the_past() {
        let text = "See ./src/a.rs:12, (docs/b.md#top), /top/c.toml and `app/[id].tsx`, not https://x.org/d.rs.\nCall `prime()` and `remove_stale`. `LIMIT = 5 * 60`. We deleted lib/e.rs.";
        let mut claims: Vec<String> = of(text, &["/top/".to_owned()])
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
