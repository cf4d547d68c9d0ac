//! A pattern for one simple command. `docs/reference/command-patterns.md` gives its meaning.

use std::borrow::Cow;
use std::fmt;

use super::help;
use super::typed::{self, Typed};
use crate::text::one_line;

const MOST_BYTES: usize = 200;
/// A pattern that does not name its program in full needs a word with this many letters or digits.
const LEAST_LETTERS: usize = 4;
const ANY_PROGRAM: &str = "*";
/// Programs whose arguments are only text.
const PRINTERS: [&str; 4] = ["echo", "printf", "write-host", "write-output"];
const CMDLET_VERBS: &str = "add clear copy disable enable export format get import install invoke move new out \
    publish register remove rename reset restart select set start stop test uninstall unregister update write";

/// The commands that a rule is about, such as `npm install *`.
///
/// ```
/// let pattern = mnemo_entry::CommandPattern::parse("Bash(npm install:*)")?;
/// assert_eq!(pattern.to_string(), "npm install *");
/// assert!(pattern.matches(&["npm", "install", "lodash"].map(String::from)));
/// assert!(!pattern.matches(&["pnpm", "install"].map(String::from)));
/// # Ok::<(), mnemo_entry::BadPattern>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CommandPattern {
    text: String,
    parts: Vec<Part>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Part {
    /// Any number of words, or none.
    Any,
    /// One word, in which `*` is any text.
    Word { glob: String, is_quoted: bool },
}

/// A text that cannot be a [`CommandPattern`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{shown}` cannot be one of the commands: {reason}")]
pub struct BadPattern {
    shown: String,
    reason: String,
}

impl BadPattern {
    pub(super) fn new(typed: &str, reason: impl Into<String>) -> Self {
        Self {
            shown: one_line(&mnemo_screen::redact(typed), 80),
            reason: reason.into(),
        }
    }
}

impl CommandPattern {
    /// Reads a pattern as a person may have typed it.
    pub fn parse(typed: &str) -> Result<Self, BadPattern> {
        let refuse = |reason: &str| Err(BadPattern::new(typed, reason));
        let text = typed::tidy(typed);
        if text.len() > MOST_BYTES {
            return refuse(&format!("it is longer than {MOST_BYTES} bytes"));
        }
        if text.contains(char::is_control) {
            return refuse("it holds a control character");
        }
        let Some(words) = typed::words(&text) else {
            return refuse("a quote is never closed");
        };
        if words.iter().any(Typed::is_operator) {
            return refuse(
                "a pattern is for one simple command, without a pipe, `&&`, `;` or a redirection",
            );
        }
        // `sudo *` is about the wrapper itself. Before a command, one is left out, so that the command is stopped without it too.
        let mut parts = parts_of(typed::without_wrappers(&words));
        if parts.iter().all(|it| *it == Part::Any)
            && words.first().is_some_and(|it| !it.is_assignment())
        {
            parts = parts_of(&words);
        }
        if !is_specific(&parts) {
            return refuse("it matches nearly every command");
        }
        Ok(Self { text, parts })
    }

    /// Whether it matches the simple command with these words, the program first.
    pub fn matches(&self, words: &[String]) -> bool {
        let words = comparable(words.iter().map(String::as_str));
        let Some(program) = words.first() else {
            return false;
        };
        if self.parts.first() == Some(&Part::Any) && PRINTERS.contains(&&**program) {
            return false;
        }
        let names_help = || {
            self.parts
                .iter()
                .any(|it| matches!(it.literal(), Some("--help" | "-h")))
        };
        if help::is_asked_for(&words) && !names_help() {
            return false;
        }
        wildcard(&self.parts, &words, &Part::Any, |part, word| {
            part.fits(word)
        })
    }

    /// Whether it matches only one command, with no further arguments.
    pub fn is_exact(&self) -> bool {
        !self.text.contains('*')
    }

    /// These patterns as part of a sentence, each in backticks.
    pub fn list(patterns: &[Self]) -> String {
        Vec::from_iter(patterns.iter().map(|it| format!("`{it}`"))).join(" or ")
    }

    /// What to file it under: its program and first argument, as far as it spells them out.
    pub fn key(&self) -> String {
        let mut literal = self.parts.iter().map_while(Part::literal);
        match (
            literal.next(),
            literal.next().filter(|it| is_subcommand(it)),
        ) {
            (Some(program), Some(first)) => format!("{program} {first}"),
            (program, _) => program.unwrap_or(ANY_PROGRAM).to_owned(),
        }
    }

    /// The [keys](Self::key) of all patterns that can match the simple command with these words.
    pub fn keys_for(words: &[String]) -> Vec<String> {
        let start = comparable(words.iter().take(2).map(String::as_str));
        let keys = (1..=start.len().min(2)).map(|count| start[..count].join(" "));
        keys.chain([ANY_PROGRAM.to_owned()]).collect()
    }
}

impl fmt::Display for CommandPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Part {
    fn literal(&self) -> Option<&str> {
        match self {
            Self::Word { glob, .. } if !glob.contains('*') => Some(glob),
            _ => None,
        }
    }

    fn fits(&self, word: &str) -> bool {
        let Self::Word { glob, is_quoted } = self else {
            return true;
        };
        let is_path = glob.trim_matches('/').contains('/');
        // An argument with spaces is a message or a script, unless the pattern expects one there.
        if word.contains(char::is_whitespace) && !is_quoted && !is_path {
            return false;
        }
        let fits = |glob: &str| wildcard(glob.as_bytes(), word.as_bytes(), &b'*', u8::eq);
        fits(glob) || has_options(word, glob) || (is_path && fits(&format!("*/{glob}")))
    }
}

/// Only such a word matches nothing but itself.
fn is_subcommand(word: &str) -> bool {
    !word.starts_with('-') && !word.contains('/')
}

/// Whether `word` is a group of short options with all those of `group`, as `-fvr` is for `-rf`.
fn has_options(word: &str, group: &str) -> bool {
    fn letters(text: &str) -> Option<&str> {
        let letters = text.strip_prefix('-')?;
        let is_short = (1..=4).contains(&letters.len());
        (is_short && letters.bytes().all(|it| it.is_ascii_alphabetic())).then_some(letters)
    }
    letters(word)
        .zip(letters(group))
        .is_some_and(|(given, wanted)| {
            // One letter in four is chance: `-file` is no `-f`.
            given.len() <= wanted.len() + 2 && wanted.chars().all(|letter| given.contains(letter))
        })
}

fn parts_of(command: &[Typed<'_>]) -> Vec<Part> {
    let is_cmdlet = (command.first()).is_some_and(|word| is_cmdlet(&program_name(&word.text)));
    let mut parts = Vec::new();
    for (at, word) in command.iter().enumerate() {
        for glob in pieces(&word.text, at == 0, is_cmdlet) {
            // As in Claude Code's rules, a star at either end of a word reaches over further words.
            let [before, after] = [glob.starts_with('*'), glob.ends_with('*')]
                .map(|has_star| has_star.then_some(Part::Any));
            let own = (glob.is_empty() || glob.contains(|it| it != '*')).then(|| Part::Word {
                glob: glob.into_owned(),
                is_quoted: word.is_quoted,
            });
            parts.extend([before, own, after].into_iter().flatten());
        }
    }
    parts.dedup_by(|one, other| *one == Part::Any && *other == Part::Any);
    parts
}

fn is_specific(parts: &[Part]) -> bool {
    let letters = |part: &Part| match part {
        Part::Any => 0,
        Part::Word { glob, .. } => glob.chars().filter(|it| it.is_alphanumeric()).count(),
    };
    let names_program = parts.first().is_some_and(|first| match first {
        Part::Any => false,
        // The start of a name, as in `pip*`.
        Part::Word { glob, .. } if glob.contains('*') => letters(first) >= LEAST_LETTERS - 1,
        Part::Word { .. } => letters(first) > 0,
    });
    names_program || parts.iter().any(|part| letters(part) >= LEAST_LETTERS)
}

/// A command's words without the differences of spelling that do not change what it does.
fn comparable<'a>(words: impl Iterator<Item = &'a str>) -> Vec<Cow<'a, str>> {
    let mut words = words.enumerate().peekable();
    let is_cmdlet = (words.peek()).is_some_and(|(_, word)| is_cmdlet(&program_name(word)));
    (words.flat_map(|(at, word)| pieces(word, at == 0, is_cmdlet))).collect()
}

/// One word in its comparable form. `--option=value` gives two.
fn pieces(word: &str, is_program: bool, is_cmdlet: bool) -> Vec<Cow<'_, str>> {
    if is_program {
        return vec![program_name(word).into()];
    }
    let pieces = match word.split_once('=').filter(|_| word.starts_with("--")) {
        Some((option, value)) => vec![option, value],
        None => vec![word],
    };
    let plain = pieces.into_iter().map(|piece| {
        let local = piece.strip_prefix("./").or(piece.strip_prefix(".\\"));
        // `./*` is not every argument.
        let local = local.filter(|rest| rest.contains(|it| it != '*'));
        match local.unwrap_or(piece) {
            piece if is_cmdlet => piece.replace('\\', "/").to_lowercase().into(),
            piece if piece.contains('\\') => piece.replace('\\', "/").into(),
            piece => piece.into(),
        }
    });
    plain.collect()
}

fn program_name(word: &str) -> String {
    let name = word
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or(word)
        .to_lowercase();
    let stem = [".exe", ".cmd", ".bat"]
        .iter()
        .find_map(|end| name.strip_suffix(end));
    stem.unwrap_or(&name).to_owned()
}

/// Whether a program, in lower case, is one of PowerShell's, whose arguments have no letter case.
pub(super) fn is_cmdlet(program: &str) -> bool {
    (program.split_once('-')).is_some_and(|(verb, _)| CMDLET_VERBS.split(' ').any(|it| it == verb))
}

/// Matches with `star` for any run of items. Only the last star is ever retried, so the time is at most
/// the product of the two lengths.
fn wildcard<P: PartialEq, T>(
    pattern: &[P],
    items: &[T],
    star: &P,
    fits: impl Fn(&P, &T) -> bool,
) -> bool {
    let (mut part, mut item, mut retry) = (0, 0, None);
    while item < items.len() {
        match (pattern.get(part), retry) {
            (Some(next), _) if next == star => {
                part += 1;
                retry = Some((part, item));
            }
            (Some(next), _) if fits(next, &items[item]) => (part, item) = (part + 1, item + 1),
            (_, Some((after_star, start))) => {
                (part, item) = (after_star, start + 1);
                retry = Some((part, item));
            }
            (_, None) => return false,
        }
    }
    pattern[part..].iter().all(|rest| rest == star)
}
