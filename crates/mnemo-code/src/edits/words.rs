//! The words of code and of notes. Layout and punctuation fall away, so reformatting changes none.

use crate::anchors::is_distinctive;

/// What stands before a name where it is defined.
const DEFINERS: &str = "class const def define enum final fn func function interface let module \
    record static struct trait type val var void";
/// Parts of a name that do not say what it is for.
const GENERAL_PARTS: &str = "any bool const count default env environ export false final for from get getenv \
    int let max millis min new num number private pub public seconds secs self set static str string the this true \
    usize val value var double duration float long";

/// The words of `text`, as slices of it. `--dry-run`, `MAX_RETRIES` and `1.2.3` are one each.
pub(super) fn words(text: &str) -> Vec<&str> {
    let bytes = text.as_bytes();
    let has = |at: usize, test: fn(&u8) -> bool| bytes.get(at).is_some_and(test);
    // Scripts without spaces run on into a name from code, so they make words of their own.
    let script =
        |letter: char| (letter.is_alphanumeric() || letter == '_').then_some(letter < '\u{e00}');
    let (mut words, mut open) = (Vec::new(), None);
    for (at, letter) in text.char_indices().chain([(text.len(), ' ')]) {
        let is_joiner = match letter {
            '-' if open.is_some() => has(at + 1, u8::is_ascii_alphanumeric),
            '.' => has(at.wrapping_sub(1), u8::is_ascii_digit) && has(at + 1, u8::is_ascii_digit),
            _ => false,
        };
        if is_joiner || open.map(|(_, kind)| kind) == script(letter) {
            continue;
        }
        words.extend(open.map(|(start, _)| &text[start..at]));
        let is_flag = text[..at].ends_with("--") && letter.is_ascii_alphabetic();
        open = script(letter).map(|kind| (if is_flag { at - 2 } else { at }, kind));
    }
    words
}

/// Where `piece`, a slice of `text`, starts.
pub(super) fn offset(text: &str, piece: &str) -> usize {
    piece.as_ptr() as usize - text.as_ptr() as usize
}

/// The words with a space around each, so that a search for some finds only whole ones.
pub(super) fn joined(words: &[&str]) -> String {
    format!(" {} ", words.join(" "))
}

/// Whether prose would not have this word.
pub(super) fn is_name(word: &str) -> bool {
    word.starts_with("--") || (word.is_ascii() && is_distinctive(word, false))
}

/// The number in `30`, `30s`, `30_000`, `v1.2` or `15-alpine`.
pub(super) fn number(word: &str) -> Option<String> {
    let digits = word.strip_prefix('v').unwrap_or(word);
    let digits =
        digits.trim_end_matches(|letter: char| letter.is_ascii_alphabetic() || letter == '-');
    let is_number = digits.starts_with(|first: char| first.is_ascii_digit())
        && (digits.bytes()).all(|byte| byte.is_ascii_digit() || b"._".contains(&byte));
    is_number.then(|| digits.replace('_', ""))
}

/// The telling parts of a name, in lower case: `retries` of `MAX_RETRIES`.
pub(super) fn parts(name: &str) -> Vec<String> {
    let (mut spaced, mut before) = (String::new(), ' ');
    for letter in name.chars() {
        if letter.is_uppercase() && before.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
        before = letter;
    }
    let all = spaced.split(|letter: char| !letter.is_alphabetic());
    let telling = all.filter(|part| part.len() > 2 && !is_among(part, GENERAL_PARTS));
    telling.map(str::to_owned).collect()
}

/// Whether two lower-case words differ at most in their endings, as `retry` and `retries` do.
pub(super) fn is_same_stem(one: &str, other: &str) -> bool {
    let pairs = one.bytes().zip(other.bytes());
    let shared = pairs.take_while(|(one, other)| one == other).count();
    one == other || (shared >= 4 && one.len().max(other.len()) - shared <= 3)
}

/// Whether `line` defines `name`, or assigns to it at its start.
pub(super) fn defines(line: &str, name: &str) -> bool {
    let words = words(line);
    let mut places = (0..words.len()).filter(|at| words[*at] == name);
    !is_comment(line)
        && places.any(|at| {
            let (before, rest) = line.split_at(offset(line, words[at]));
            let after = rest[name.len()..].trim_start_matches(['"', '\'', ' ']);
            let assigns = after.starts_with([':', '=']) && !after.starts_with("::");
            let opens_body = after.starts_with('(') && after.trim_end().ends_with('{');
            match at.checked_sub(1).map(|at| words[at]) {
                None | Some("export") => assigns || opens_body,
                // A script of `package.json`, such as `"test:e2e"`.
                Some(_) if before.ends_with(':') && !before.trim_start().contains(' ') => assigns,
                Some(word) => {
                    (is_among(word, DEFINERS) && before.trim_end().ends_with(word))
                        || (is_among(words[0], "func public private protected") && opens_body)
                }
            }
        })
}

pub(super) fn is_comment(line: &str) -> bool {
    let marks = ["//", "/*", "* ", "# ", "-- ", "<!--"];
    marks.iter().any(|mark| line.trim_start().starts_with(mark))
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|it| it == word)
}
