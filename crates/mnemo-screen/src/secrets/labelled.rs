//! Values that a word before them calls a password or a key.

use super::cursor::{self, Candidate, ahead, behind, is_one_of, is_token_byte, run, run_back};
use super::shape::{
    Likeness, has_house_prefix, is_code_name, is_generated, is_hex, is_oauth_client_id,
    password_likeness,
};
use super::words::{ABOUT, COPULAS, KEY_KINDS, LOGINS, Label, OPEN_KINDS, PASS_KINDS, VARIANTS};

/// How a value is tied to its keyword.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tie {
    /// `PASSWORD=value`
    Variable,
    /// `password: value`, `password is value`
    Stated,
    /// `password value`
    Adjacent,
    /// `password for staging is value`
    Distant,
    /// `key for staging value`
    Loose,
}

const MOST_WORDS: usize = 8;
const SEPARATORS: &[&str] = &[
    ":=", "=>", "->", ":", "=", "：", "＝", "|", "→", "—", "–", "- ", ">",
];

/// The label that a keyword has where it stands, and the offset at which its name ends.
pub(super) fn label_at(
    text: &str,
    at: usize,
    keyword: &str,
    label: Label,
) -> Option<(Label, usize)> {
    let before = behind(text, at, 32);
    let (end, after) = end_of_name(text, at, keyword)?;
    let camel_case =
        text[at..].starts_with(char::is_uppercase) && before.ends_with(char::is_lowercase);
    let mid_word = keyword.is_ascii()
        && before.ends_with(|c: char| c.is_alphabetic() && c < '\u{2000}')
        && !camel_case;
    let kind = run_back(before.trim_end_matches([' ', '_', '-', '.']), |b| {
        b.is_ascii_alphabetic()
    });
    let is_kind = |kinds: &[&str]| {
        kinds.iter().any(|name| {
            kind.len().checked_sub(name.len()).is_some_and(|start| {
                kind[start..].eq_ignore_ascii_case(name)
                    && (start == 0 || kind[start..].starts_with(char::is_uppercase))
            })
        })
    };
    let label = match label {
        Label::Password if before.ends_with('1') => return None,
        // A step in a vault pointer: `…:123456789012:secret:name`.
        Label::Secret if before.ends_with(':') && after.starts_with(':') => return None,
        Label::Abbreviation
            if mid_word
                && !is_one_of(
                    kind,
                    &["db", "pg", "ssh", "smtp", "admin", "require", "store"],
                ) =>
        {
            return None;
        }
        Label::Abbreviation if before.ends_with('_') && is_kind(KEY_KINDS) => Label::Password,
        Label::Abbreviation if keyword == "pass" && is_kind(PASS_KINDS) => return None,
        Label::Abbreviation
            if keyword == "pass" && !is_kind(KEY_KINDS) && !follows_login_word(text, at) =>
        {
            Label::Pass
        }
        Label::Token | Label::Key if is_kind(OPEN_KINDS) => return None,
        Label::Key if is_kind(KEY_KINDS) || before.ends_with(['?', '&']) => Label::Token,
        Label::Key if before.ends_with('_') && text[at..].starts_with("KEY") => Label::Token,
        Label::Key if mid_word => return None,
        label => label,
    };
    Some((label, end))
}

/// Where a keyword's name ends, with a suffix such as `_PROD`, and the text after it. `None` within a longer word.
fn end_of_name<'a>(text: &'a str, at: usize, keyword: &str) -> Option<(usize, &'a str)> {
    let mut end = at + keyword.len();
    let mut after = ahead(text, end);
    if keyword.ends_with("арол") {
        end += after.len() - after.trim_start_matches(['ь', 'е', 'м', 'я', 'ю']).len();
    } else if after.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && keyword.ends_with(|c| c < '\u{2000}')
    {
        for _ in 0..2 {
            let joined = after.strip_prefix('_').unwrap_or(after);
            let variant = run(joined, |b| b.is_ascii_alphanumeric());
            let numbered = variant.len() == 1 && variant.starts_with(char::is_numeric);
            if numbered || is_one_of(variant, VARIANTS) {
                end += after.len() - joined.len() + variant.len();
                after = &joined[variant.len()..];
            }
        }
        if after.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_') {
            return None;
        }
    }
    Some((end, after))
}

fn follows_login_word(text: &str, at: usize) -> bool {
    let line = behind(text, at, 48)
        .rsplit('\n')
        .next()
        .unwrap_or_default()
        .to_lowercase();
    line.contains('@')
        || LOGINS
            .iter()
            .chain(&["wifi", "wi-fi", "vpn", "ssh"])
            .any(|word| line.contains(word))
}

/// The rule and the value that a keyword at `at` leads to.
pub(super) fn value_after<'a>(
    text: &'a str,
    at: usize,
    keyword: &str,
    label: Label,
) -> Option<(&'static str, &'a str)> {
    let (label, end) = label_at(text, at, keyword, label)?;
    let before_name = &text[..at - run_back(behind(text, at, 32), is_token_byte).len()];
    let in_query = before_name.ends_with(['?', '&']);
    let shouted = !text[at..end].contains(char::is_lowercase) && keyword.is_ascii();
    let mut rest = ahead(text, end);
    if is_part_of_syntax(before_name, rest) {
        return None;
    }
    rest = rest.trim_start_matches(['`', '"', '\'', '\\', '*', ']', ')', '”', '」']);
    // `--token value` says as much as `--token=value`.
    let is_option = text[before_name.len()..].starts_with("--") && rest.starts_with(' ');
    let mut tie = match label {
        Label::Token | Label::Secret if is_option => Tie::Stated,
        _ => Tie::Adjacent,
    };
    let mut words = 0;
    let mut assigned = false;
    for _ in 0..MOST_WORDS + 4 {
        let is_variable = shouted && rest.starts_with('=') && !rest.starts_with("= ");
        rest = rest.trim_start_matches([
            ' ', '\t', '\u{a0}', '\u{202f}', '\u{3000}', '*', '(', '（', '、',
        ]);
        if let Some(after) = SEPARATORS.iter().find_map(|sign| cursor::after(rest, sign)) {
            if after.starts_with(['=', ':']) || assigned && rest.starts_with('|') {
                return None;
            }
            tie = tie_of_separator(rest, label, words, is_variable);
            assigned = true;
            rest = value_on_next_line(after).unwrap_or(after);
            continue;
        }
        if let Some(after) = after_copula(rest) {
            tie = if words == 0 {
                Tie::Stated
            } else {
                Tie::Distant
            };
            rest = after;
            continue;
        }
        let mut candidate = Candidate::read(rest);
        if in_query {
            candidate.value = candidate.value.split(['&', '#']).next().unwrap_or_default();
        }
        let passed = &text[end..rest.as_ptr() as usize - text.as_ptr() as usize];
        if label == Label::Token && is_public_id(behind(text, at, 16), passed, candidate.value) {
            return None;
        }
        if !names_code(label, tie, assigned, candidate.value)
            && let Some(rule) = judge(label, tie, candidate)
        {
            return Some((rule_in_place(rule, in_query, assigned), candidate.value));
        }
        // The keyword's next occurrence reads on from there itself.
        if rest.starts_with(keyword) {
            return None;
        }
        words += 1;
        let is_password = matches!(label, Label::Password | Label::Abbreviation | Label::Pass);
        if is_password && (assigned || is_one_of(candidate.value, ABOUT)) || words > MOST_WORDS {
            return None;
        }
        // After a statement that named something else, only a key's own prefix still counts.
        tie = Tie::Loose;
        rest = skip_word(rest, candidate)?;
    }
    None
}

/// The rule's name for a value in a URL's query, or in a sentence.
fn rule_in_place(rule: &'static str, in_query: bool, assigned: bool) -> &'static str {
    match rule {
        _ if in_query => "url-credentials",
        "password" if !assigned => "password-in-prose",
        rule => rule,
    }
}

/// Whether the name between these texts is part of an address or a path, or ends a variable or a placeholder.
fn is_part_of_syntax(before: &str, after: &str) -> bool {
    after.starts_with(['@', '/', '}'])
        || after.starts_with('>') && !before.ends_with('<')
        || after.starts_with([':', '-']) && before.ends_with("${")
}

/// The tie that the separator at the start of `text` makes, `words` words after the keyword.
fn tie_of_separator(text: &str, label: Label, words: usize, is_variable: bool) -> Tie {
    match words {
        0 if is_variable => Tie::Variable,
        0 if label == Label::Pass && !text.starts_with([':', '=', '：', '＝']) => Tie::Adjacent,
        0 => Tie::Stated,
        _ => Tie::Distant,
    }
}

/// Whether the value is a name in the code, and nothing says firmly that it is a secret.
fn names_code(label: Label, tie: Tie, assigned: bool, value: &str) -> bool {
    let is_firm = match label {
        _ if tie == Tie::Variable => true,
        Label::Password => {
            tie == Tie::Stated || tie == Tie::Distant && value.starts_with(char::is_uppercase)
        }
        Label::Pass => false,
        _ => tie == Tie::Stated && assigned,
    };
    !is_firm && (value.contains("passwd") || is_code_name(value) && !is_generated(value))
}

/// An assembly's public key token, or a coin's address. `before` and `between` stand around the word "token".
fn is_public_id(before: &str, between: &str, value: &str) -> bool {
    if value.len() == 16 && is_hex(value) {
        return before
            .to_lowercase()
            .replace([' ', '_', '-'], "")
            .ends_with("publickey");
    }
    let is_base58 = |byte: u8| byte.is_ascii_alphanumeric() && !b"0OIl".contains(&byte);
    let is_address = match value.strip_prefix("0x") {
        Some(digits) => digits.len() == 40 && is_hex(digits),
        None => (32..=44).contains(&value.len()) && value.bytes().all(is_base58),
    };
    is_address
        && ["addr", "contract", "mint"]
            .iter()
            .any(|word| between.to_lowercase().contains(word))
}

/// `use value as the password`, given the offset of a keyword.
pub(super) fn value_before(text: &str, at: usize) -> Option<&str> {
    let before = behind(text, at, 64);
    let ties = [" as the ", " as ", " is the ", " for the "];
    let before = ties.iter().find_map(|tie| before.strip_suffix(tie))?;
    let value = Candidate::read(before.rsplit_once(char::is_whitespace)?.1).value;
    (is_unmistakable(value) && password_likeness(value) == Likeness::Mixed).then_some(value)
}

fn after_copula(text: &str) -> Option<&str> {
    COPULAS.iter().find_map(|copula| {
        let after = cursor::after(text, copula)?;
        let spaced_script = copula.starts_with(|c| c < '\u{2000}');
        (!spaced_script || after.starts_with([' ', ':', '\u{a0}'])).then_some(after)
    })
}

/// Steps over one word, unless the sentence or the line ends with it.
fn skip_word<'a>(text: &'a str, word: Candidate<'a>) -> Option<&'a str> {
    if word.rest.len() < text.len() {
        let rest = word.rest.trim_start_matches([')', '*', '`', '"', '\'']);
        return (!rest.starts_with(['.', ',', ';', '?'])).then_some(rest);
    }
    text.strip_prefix(|c: char| c.is_alphabetic() || c == '）')
}

/// A value alone on the line after its label, perhaps in a code block.
fn value_on_next_line(text: &str) -> Option<&str> {
    let next = text
        .trim_start_matches([' ', '*', '\r'])
        .strip_prefix('\n')?
        .trim_start();
    let next = match next.strip_prefix("```") {
        Some(fence) => fence.split_once('\n')?.1.trim_start(),
        None => next,
    };
    let line = next.lines().next()?.trim_end();
    (!line.contains([' ', ':'])).then_some(next)
}

/// The rule that a table cell breaks when it stands under a label.
pub(super) fn judge_cell(label: Label, cell: Candidate<'_>) -> Option<&'static str> {
    judge(label, Tie::Stated, cell).filter(|_| !names_code(label, Tie::Stated, true, cell.value))
}

fn judge(label: Label, tie: Tie, candidate: Candidate<'_>) -> Option<&'static str> {
    let value = candidate.value;
    let stated = matches!(tie, Tie::Variable | Tie::Stated);
    match label {
        Label::Password | Label::Abbreviation | Label::Pass => {
            is_password(label, tie, candidate).then_some("password")
        }
        _ if value.len() < 8 => None,
        _ if has_house_prefix(value) => Some("prefixed-key"),
        Label::Key => None,
        _ if tie == Tie::Loose => None,
        // Away from its keyword, this is more likely a commit id or a checksum.
        _ if !stated
            && is_hex(value)
            && (tie == Tie::Distant && value.len() != 32
                || value.len() < 32
                || value.len() == 40) =>
        {
            None
        }
        _ if is_generated(value) => Some("key-assignment"),
        _ => {
            let chosen =
                stated && (label == Label::Secret || tie == Tie::Variable || value.len() >= 12);
            let mixed = chosen
                && value.contains(char::is_numeric)
                && !is_hex(value)
                && password_likeness(value) == Likeness::Mixed;
            (mixed
                && !is_oauth_client_id(value)
                && (label == Label::Secret || !value.contains(['_', '-']))
                && !value.starts_with("0x"))
            .then_some("key-assignment")
        }
    }
}

fn is_password(label: Label, tie: Tie, candidate: Candidate<'_>) -> bool {
    let Candidate {
        value,
        quoted,
        rest,
    } = candidate;
    if tie == Tie::Loose {
        return false;
    }
    let stated = matches!(tie, Tie::Variable | Tie::Stated);
    let certain = label == Label::Password;
    let commit = matches!(value.len(), 7..=12 | 40 | 64) && is_hex(value);
    match password_likeness(value) {
        Likeness::None => false,
        Likeness::Mixed if commit => certain && stated,
        Likeness::Mixed if label == Label::Pass && !stated => {
            tie == Tie::Adjacent
                && value.contains(char::is_numeric)
                && value.contains(['!', '@', '#', '$', '%'])
        }
        Likeness::Mixed if !certain && !stated => tie == Tie::Adjacent && is_unmistakable(value),
        Likeness::Mixed => stated || value.contains(char::is_numeric) || quoted,
        Likeness::Slug => {
            certain && (stated || tie == Tie::Adjacent && quoted || ends_in_number(value))
        }
        Likeness::Digits => {
            let counted = rest
                .strip_prefix(' ')
                .is_some_and(|next| next.starts_with(char::is_alphabetic));
            certain
                && (stated && !counted
                    || value.len() >= 6 && (tie != Tie::Distant || quoted || !counted))
        }
        Likeness::Word => certain && (tie == Tie::Variable || stated && quoted),
    }
}

fn ends_in_number(value: &str) -> bool {
    run_back(value, |b| b.is_ascii_digit()).len() >= 3
}

/// A word with a number of some length, or with a digit and a symbol.
pub(super) fn is_unmistakable(value: &str) -> bool {
    let digit = value.contains(char::is_numeric);
    digit && value.contains(['!', '@', '#', '$', '%'])
        || ends_in_number(value)
            && value.contains(char::is_lowercase)
            && !value.contains(['-', '_'])
}
