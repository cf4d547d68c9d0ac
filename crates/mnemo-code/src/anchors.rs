//! Anchors: the paths, file names, modules and classes that a text cites.
//!
//! Finding them needs no checkout. [`TouchedFile::fits`](crate::TouchedFile::fits) gives the anchors that would mean a file.

/// Of a longer path, this many of the last parts are kept.
pub(crate) const MOST_PARTS: usize = 6;

/// Beside one of these, a plain word with a capital is a name from code.
const CLASS_WORDS: [&str; 6] = [
    "class",
    "component",
    "interface",
    "model",
    "module",
    "struct",
];

/// How something is cited.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// A file's name, or a path with a slash.
    Path,
    /// A folder's name with a slash behind it.
    Folder,
    /// A name that prose would not have: `RetryPolicy`, `retry_policy`.
    Name,
    /// A plain word in a code span.
    Word,
}

/// A path or a name as anchors compare it: lower-case letters and digits, dots and slashes. So
/// `RetryPolicy` is the name of `retry_policy.py`.
pub fn comparable_path(path: &str) -> String {
    let letters = unicode_normalization::UnicodeNormalization::nfc(path);
    let kept = letters.filter(|letter| letter.is_alphanumeric() || matches!(letter, '.' | '/'));
    kept.flat_map(char::to_lowercase).collect()
}

/// A path or a name from code, as a text spells it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Citation {
    /// The name, or as much of the path's end as is sure.
    pub(crate) text: String,
    /// Whether it may be a file's path.
    pub(crate) is_path: bool,
    /// Where the word that holds it starts.
    pub(crate) at: usize,
}

/// The anchors of `text` that can be checked against code.
pub(crate) fn citations(text: &str) -> Vec<Citation> {
    let mut found = Vec::new();
    find(
        text,
        |_| false,
        |style, cited, at| {
            let is_call = || {
                text[at..]
                    .strip_prefix(cited)
                    .is_some_and(|rest| rest.starts_with('('))
            };
            let is_name = (style == Style::Name && !cited.contains(['/', '-']))
                || (style == Style::Word && is_call());
            if is_name || style == Style::Path {
                found.push(Citation {
                    text: cited.to_owned(),
                    is_path: !is_name,
                    at,
                });
            }
        },
    );
    found
}

/// Calls `each` with everything that `text` cites, as it is spelt there, and with the offset of the word that holds it.
///
/// `is_stop_word` is asked about lower-case words, so that "The class" does not cite a class `The`.
pub fn find(
    text: &str,
    is_stop_word: impl Fn(&str) -> bool,
    mut each: impl FnMut(Style, &str, usize),
) {
    let offset = |piece: &str| piece.as_ptr() as usize - text.as_ptr() as usize;
    let mut cite = |word: &str, is_code: bool, at: usize| {
        read(word, is_code, &mut |style, cited| each(style, cited, at));
    };
    let spans = text
        .lines()
        .flat_map(|line| line.split('`').zip([false, true].into_iter().cycle()));
    for (span, is_code) in spans {
        // A file's name may have spaces, but a command's options start with a dash.
        if is_code && span.contains(' ') && has_extension(span) && !span.contains(" -") {
            cite(span, is_code, offset(span));
        }
        let words: Vec<&str> = span.split_whitespace().collect();
        for (at, &word) in words.iter().enumerate() {
            if word.contains("://") {
                continue;
            }
            if is_code || !is_plain(word) {
                for part in without_punctuation(word) {
                    for one in alternatives(part) {
                        cite(&one, is_code, offset(part));
                    }
                }
            } else if is_called_a_class(&words, at) && !is_stop_word(&word.to_lowercase()) {
                cite(word, true, offset(word));
            }
        }
    }
}

fn is_plain(word: &str) -> bool {
    word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase())
        && !word.ends_with("file")
        && !word.starts_with('.')
}

fn is_called_a_class(words: &[&str], at: usize) -> bool {
    let mut beside = [at.wrapping_sub(1), at + 1]
        .into_iter()
        .filter_map(|at| words.get(at));
    words[at].starts_with(char::is_uppercase) && beside.any(|word| CLASS_WORDS.contains(word))
}

fn without_punctuation(word: &str) -> impl Iterator<Item = &str> {
    // Web frameworks put brackets into paths: `app/(shop)/[id]/page.tsx`.
    let has_brackets = word.contains("/[") || word.contains("/(");
    word.split(move |letter: char| {
        "\"'<>;|=#!?，。、：（）「」“”‘’—→".contains(letter)
            || (!has_brackets && "()[]".contains(letter))
    })
}

/// `a/{b,c}.rs` is two paths, and so is `a.rs,b.rs`.
fn alternatives(word: &str) -> Vec<String> {
    let braces = word
        .split_once('{')
        .and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
    match braces {
        Some((before, (inside, after))) => inside
            .split(',')
            .map(|one| format!("{before}{one}{after}"))
            .collect(),
        None => word.split(',').map(str::to_owned).collect(),
    }
}

fn read(word: &str, is_code: bool, cite: &mut impl FnMut(Style, &str)) {
    let word = word.replace('\\', "/").replace('…', "...");
    let word = word
        .trim_start_matches(['*', '(', '[', '@'])
        .trim_end_matches(['*', ')', ']', '.', ':']);
    // What follows a file's colon is a line number or a symbol.
    let word = match word.split_once(':') {
        Some((drive, path)) if drive.len() == 1 && path.starts_with('/') => path,
        Some((file, _)) if file.contains(['.', '/']) => file,
        _ => word,
    };
    // Languages without spaces run on into the next word.
    let word = match word.rfind(|letter: char| letter.is_ascii_alphanumeric()) {
        Some(last) if !word[last..].contains(['/', '.']) => &word[..=last],
        _ => word,
    };
    if word.contains('/') {
        read_path(word, cite);
        let latin = word.trim_start_matches(|letter: char| !letter.is_ascii());
        if latin.len() < word.len() && !latin.starts_with('/') {
            read_path(latin, cite);
        }
    } else if word.contains(['.', ':']) {
        read_dotted(word, is_code, cite);
    } else if is_distinctive(word, is_code) {
        cite(Style::Name, word);
    } else if is_code && word.len() > 2 && word.chars().all(char::is_alphanumeric) {
        cite(Style::Word, word);
    }
}

/// `Ledger.cs`, `shop.tax` or `crate::search::query`.
fn read_dotted(word: &str, is_code: bool, cite: &mut impl FnMut(Style, &str)) {
    let parts: Vec<&str> = word
        .split(['.', ':'])
        .filter(|part| !matches!(*part, "" | "crate" | "self" | "super"))
        .collect();
    if word.len() > 3 && word.contains(char::is_alphabetic) && !word.contains(':') {
        cite(Style::Path, word);
        let latin = word.trim_start_matches(|letter: char| !letter.is_ascii());
        if latin.len() < word.len() && !latin.starts_with('.') {
            cite(Style::Path, latin);
        }
    }
    let is_file = has_extension(word) && (!is_code || mnemo_entry::instructions::is_text(word));
    if parts.len() > 2 || !is_file {
        let class = parts
            .first()
            .filter(|name| is_code && name.starts_with(char::is_uppercase));
        class
            .filter(|name| !is_distinctive(name, true))
            .into_iter()
            .for_each(|name| cite(Style::Word, name));
        // A module, with or without one of its members.
        for module in [&parts[..], &parts[..parts.len().saturating_sub(1)]] {
            match module {
                [] | [_] => {}
                _ => cite(Style::Name, &module.join("/")),
            }
        }
    }
    // `Ledger.cs` is one file, but `RetryPolicy.run` is a class, and only the checkout could tell.
    let names = parts.iter().filter(|part| is_distinctive(part, is_code));
    names.for_each(|name| cite(Style::Name, name));
}

fn read_path(word: &str, cite: &mut impl FnMut(Style, &str)) {
    let mut parts: Vec<&str> = word
        .split('/')
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    // A glob is about the folder in front of it.
    let literal = parts.iter().position(|part| part.contains('*'));
    parts.truncate(literal.unwrap_or(usize::MAX));
    // What stands before `...` is left out, and so is the way to someone's checkout.
    let elided = parts.iter().rposition(|part| {
        part.starts_with("..") || (part.starts_with('$') && !part.contains(char::is_lowercase))
    });
    let kept = if word.starts_with(['/', '~']) {
        2
    } else {
        MOST_PARTS
    };
    let first = elided
        .map_or(0, |at| at + 1)
        .max(parts.len().saturating_sub(kept));
    match &parts[first..] {
        [] => {}
        [only] if word.ends_with('/') || literal.is_some() => cite(Style::Folder, only),
        [only] if !only.contains('.') && !is_distinctive(only, false) => {}
        kept => cite(Style::Path, &kept.join("/")),
    }
    if !has_extension(word) {
        // People also list names this way: `AdrPage/RiskPage`.
        let names = parts
            .iter()
            .filter(|part| !part.contains('.') && is_distinctive(part, false));
        names.for_each(|name| cite(Style::Name, name));
    }
}

fn has_extension(word: &str) -> bool {
    word.rsplit_once('.')
        .is_some_and(|(_, end)| is_file_extension(end))
}

fn is_file_extension(end: &str) -> bool {
    (1..=5).contains(&end.len())
        && end
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
}

/// Whether it is spelt as only code is. Prose has hyphens too, so those count in a code span alone.
pub(crate) fn is_distinctive(name: &str, is_code: bool) -> bool {
    let name = name.trim_matches(['_', '-']);
    let has_hump = name.as_bytes().windows(2).any(|pair| {
        !pair[0].is_ascii_uppercase() && pair[0] != b'-' && pair[1].is_ascii_uppercase()
    }) || name.as_bytes().windows(4).any(|four| {
        four[..2].iter().all(u8::is_ascii_uppercase) && four[2..].iter().all(u8::is_ascii_lowercase)
    });
    let is_build_file =
        name.starts_with(char::is_uppercase) && name.ends_with("file") && name != "Profile";
    name.len() > 4
        && name.starts_with(char::is_alphabetic)
        && (has_hump || is_build_file || name.contains('_') || (is_code && name.contains('-')))
}
