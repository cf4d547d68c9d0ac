//! Cutting text into terms, the same way for entries and queries.

use std::borrow::Cow;
use std::ops::Range;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::irregular;

/// A longer term is cut, so that a hash or a blob does not bloat the vocabulary.
const TERM_BYTES: usize = 64;

/// What joins the pieces of a compound, loosest first: a path, a file name, an identifier.
const JOINERS: [&[char]; 3] = [&['/', '\\'], &['.'], &['_', '-']];

/// What may follow a Korean word of one syllable. A longer word is found by its pairs.
const KOREAN_PARTICLES: [&str; 24] = [
    "은",
    "는",
    "이",
    "가",
    "을",
    "를",
    "에",
    "의",
    "도",
    "만",
    "과",
    "와",
    "로",
    "으로",
    "에서",
    "에는",
    "에도",
    "에게",
    "에서는",
    "부터",
    "까지",
    "처럼",
    "보다",
    "들",
];

/// How a stretch of text came to be a term.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// A word on its own.
    Word,
    /// A path, file name or identifier, whole.
    Compound,
    /// A word within a compound.
    Part,
    /// Two neighbouring characters of a script that has no spaces.
    Pair,
    /// A piece that entries are found by, but that a query does not ask for: one Han character within a run,
    /// the first syllable of a Korean word, a half of `node22`.
    Piece,
}

/// Calls `each` with every stretch of `text` that gives a term, word by word.
pub(super) fn scan(text: &str, mut each: impl FnMut(Range<usize>, Role)) {
    let bytes = text.as_bytes();
    let mut at = 0;
    while let Some(byte) = bytes.get(at) {
        if byte.is_ascii() && !byte.is_ascii_alphanumeric() {
            at += 1;
            continue;
        }
        // Most words are plain ASCII, and need none of the rules below.
        if byte.is_ascii() {
            let tail = &bytes[at + 1..];
            let end = at
                + 1
                + tail
                    .iter()
                    .take_while(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
                    .count();
            if !bytes[end - 1].is_ascii_digit()
                && matches!(
                    &bytes[end..],
                    [] | [b' ' | b'\n' | b',', ..] | [b'.', b' ' | b'\n', ..]
                )
            {
                each(at..end, Role::Word);
                at = end;
                continue;
            }
        }
        let rest = &text[at..];
        let Some(first) = rest.chars().next() else {
            break;
        };
        if is_unspaced(first) {
            let end = rest.find(|letter| !is_unspaced(letter) && !is_combining_mark(letter));
            let run = &rest[..end.unwrap_or(rest.len())];
            pairs(run, at, &mut each);
            at += run.len();
        } else if first.is_alphanumeric() {
            let end = rest.find(|letter| !is_letter(letter) && !is_joiner(letter));
            let run = rest[..end.unwrap_or(rest.len())].trim_end_matches(is_joiner);
            let symbol = ["++", "#"].into_iter().find(|symbol| {
                let after = rest[run.len()..].strip_prefix(symbol);
                run.len() <= 7 && after.is_some_and(|after| !after.starts_with(char::is_alphabetic))
            });
            if let Some(symbol) = symbol.filter(|symbol| *symbol == "++" || run.len() == 1) {
                each(at..at + run.len() + symbol.len(), Role::Compound);
            }
            compound(run, at, &JOINERS, Role::Word, &mut each);
            versions(run, at, &mut each);
            at += run.len();
        } else {
            at += first.len_utf8();
        }
    }
}

fn compound(
    text: &str,
    at: usize,
    joiners: &[&[char]],
    role: Role,
    each: &mut impl FnMut(Range<usize>, Role),
) {
    let Some((&joiner, tighter)) = joiners.split_first() else {
        return humps(text, at, role, each);
    };
    let joined = text
        .split(joiner)
        .filter(|piece| piece.contains(is_letter))
        .nth(1)
        .is_some();
    if joined {
        each(at..at + text.len(), Role::Compound);
    }
    let mut start = at;
    for piece in text.split(joiner) {
        if !piece.is_empty() {
            compound(
                piece,
                start,
                tighter,
                if joined { Role::Part } else { role },
                each,
            );
        }
        start += piece.len() + 1;
    }
}

/// Gives the name and the number of `python3.12`, the number of `v22`, and `3.14` of `3.14.7`.
fn versions(run: &str, mut at: usize, each: &mut impl FnMut(Range<usize>, Role)) {
    if !run.contains(|letter: char| letter.is_ascii_digit()) {
        return;
    }
    for piece in run.split(['/', '\\', '_', '-']) {
        let digits = piece.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
        let name = &piece[..piece.len() - digits.len()];
        let rest =
            digits.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
        let number = digits[..digits.len() - rest.len()].trim_end_matches('.');
        let is_version = number.starts_with(|first| first != '.')
            && (rest.is_empty() || digits[number.len()..].starts_with('.'))
            && (name.len() != 1 || name.eq_ignore_ascii_case("v"));
        if is_version {
            let start = at + name.len();
            // `sha256` does not ask for `sha1`, but `python3.12` does for "Python 3.12".
            let is_one_word = name.len() > 1 && !number.contains('.');
            let role = |role| if is_one_word { Role::Piece } else { role };
            if name.len() > 1 {
                each(at..start, role(Role::Part));
            }
            if let Some((major, _)) = number.split_once('.').filter(|_| !name.is_empty()) {
                each(start..start + major.len(), Role::Piece);
            }
            if let Some((minor, _)) = number.match_indices('.').nth(1) {
                each(start..start + minor, Role::Part);
            }
            if !name.is_empty() || (number != run && number.contains('.')) {
                each(start..start + number.len(), role(Role::Word));
            }
        }
        at += piece.len() + 1;
    }
}

/// Cuts `parseHTTPReply` before `H` and `R`, but leaves the plural `APIs` whole.
fn humps(text: &str, at: usize, role: Role, each: &mut impl FnMut(Range<usize>, Role)) {
    let mut start = 0;
    let mut before = ' ';
    for (here, letter) in text.char_indices() {
        let rest = &text[here + letter.len_utf8()..];
        let opens_word = || here > 0 && rest != "s" && rest.starts_with(char::is_lowercase);
        if letter.is_uppercase() && (before.is_lowercase() || opens_word()) {
            if start == 0 {
                each(at..at + text.len(), Role::Compound);
            }
            each(at + start..at + here, Role::Part);
            start = here;
        }
        before = letter;
    }
    each(
        at + start..at + text.len(),
        if start == 0 { role } else { Role::Part },
    );
}

fn pairs(run: &str, at: usize, each: &mut impl FnMut(Range<usize>, Role)) {
    let starts = run
        .char_indices()
        .filter(|&(_, letter)| !is_combining_mark(letter));
    let mut ends = starts
        .clone()
        .map(|(start, _)| start)
        .skip(1)
        .chain([run.len()])
        .peekable();
    for (start, letter) in starts {
        let end = ends.next().unwrap_or(run.len());
        if start == 0 && (end == run.len() || KOREAN_PARTICLES.contains(&&run[end..])) {
            each(at..at + end, Role::Word);
        } else if matches!(letter, '\u{3400}'..='\u{9fff}') || (start == 0 && is_hangul(letter)) {
            each(at + start..at + end, Role::Piece);
        }
        if let Some(next) = ends.peek() {
            each(at + start..at + next, Role::Pair);
        }
    }
}

fn is_hangul(letter: char) -> bool {
    matches!(letter, '\u{ac00}'..='\u{d7af}')
}

fn is_joiner(letter: char) -> bool {
    matches!(letter, '/' | '\\' | '.' | '_' | '-')
}

fn is_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric()
        || (!letter.is_ascii()
            && !is_unspaced(letter)
            && (letter.is_alphanumeric() || is_combining_mark(letter)))
}

/// Thai, Lao, Burmese, Khmer, Chinese and Japanese, and Korean, which joins particles to its words.
pub(super) fn is_unspaced(letter: char) -> bool {
    matches!(letter,
        '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3005}'
        | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{323af}'
    ) && letter.is_alphanumeric()
}

/// Puts a stretch from [`scan`] into `folded` in lower case, without accents and joiners, so that
/// `retry_count` and `retryCount` are one. A dot between digits stays: 1.10 is not 110.
pub(super) fn fold(raw: &str, folded: &mut String) {
    folded.clear();
    if raw.is_ascii() {
        keep_letters(
            raw.chars().map(|letter| letter.to_ascii_lowercase()),
            folded,
        );
    } else {
        // The mark of й makes a letter of its own, which the Russian stemmer needs.
        let mut before = ' ';
        let plain = raw.nfkd().filter(|letter| {
            let is_accent = matches!(letter, '\u{300}'..='\u{36f}');
            !is_accent | matches!(std::mem::replace(&mut before, *letter), 'и' | 'И')
        });
        keep_letters(plain.nfc().flat_map(char::to_lowercase), folded);
    }
}

fn keep_letters(letters: impl Iterator<Item = char>, folded: &mut String) {
    let mut dot = false;
    for letter in letters {
        if folded.len() >= TERM_BYTES {
            break;
        }
        if dot && letter.is_ascii_digit() {
            folded.push('.');
        }
        dot = letter == '.' && folded.ends_with(|last: char| last.is_ascii_digit());
        match letter {
            'a'..='z' | '0'..='9' => folded.push(letter),
            '+' => folded.push('p'),
            '#' => folded.push_str("sharp"),
            '\0'..='\x7f' => {}
            // These have no decomposition.
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'ı' => folded.push('i'),
            'ς' => folded.push('σ'),
            _ => folded.push(letter),
        }
    }
}

/// The term for a folded word: its English stem, or in Cyrillic letters its Russian one.
pub(super) fn stem(folded: &str) -> Cow<'_, str> {
    if folded.len() > 2 && folded.bytes().all(|byte| byte.is_ascii_lowercase()) {
        Stemmer::create(Algorithm::English).stem(irregular::base(folded))
    } else if folded.len() > 6 && folded.chars().all(|letter| matches!(letter, 'а'..='я')) {
        Stemmer::create(Algorithm::Russian).stem(folded)
    } else {
        Cow::Borrowed(folded)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_give_their_terms() {
        for (text, expected) in [
            ("Running tests, twice.", "run test twice"),
            ("parseHTTPReply APIs", "parsehttprepli pars http repli api"),
            (
                "__retry_count__ retryCount",
                "retrycount retri count retrycount retri count",
            ),
            (
                "./src/db_pool.rs:12",
                "srcdbpoolr src dbpoolr dbpool db pool rs 12",
            ),
            ("v1.10", "v1.10 v1 10 1 1.10"),
            ("3.14.7 v22", "3.14.7 3 14 7 3.14 v22 22"),
            (
                "python3.12 p15 a1b2",
                "python3.12 python3 12 python 3 3.12 p15 a1b2",
            ),
            ("C++ and C#, not a#b", "cpp c and csharp c not a b"),
            ("сетью сети сетей", "сет сет сет"),
            ("앱은", "앱 앱은"),
            ("Café cafe\u{301} Straße ＡＰＩ", "cafe cafe strass api"),
            ("温室のCI、水", "温 温室 室 室の ci 水"),
            ("배포는", "배 배포 포는"),
            ("\"*(^ -- \u{301}", ""),
        ] {
            let (mut terms, mut folded) = (Vec::new(), String::new());
            scan(text, |span, _| {
                fold(&text[span], &mut folded);
                terms.push(stem(&folded).into_owned());
            });
            assert_eq!(terms.join(" "), expected);
        }
    }
}
