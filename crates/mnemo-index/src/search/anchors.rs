//! Anchors: the paths, file names, modules and classes that an entry cites.
//!
//! They are terms of their own sort. A text is not checked against any checkout here: a file that
//! is touched asks for the anchors that would fit it, so one index serves every branch and worktree.

use foldhash::HashMap;

use super::common::is_stop_word;
use super::text::Text;

/// Marks the term of something cited, and that of a stated glob.
const CITED: char = '\u{1}';
pub(super) const STATED: &str = "\u{2}";
/// A posting's count for an anchor that its entry is wholly about.
pub(super) const FULL_FOCUS: f64 = 32.0;
/// A text that cites more files than this, with fewer bytes for each than that, is a list.
const FEW: f64 = 20.0;
const LIST_BYTES: f64 = 80.0;
const LONGEST_BYTES: usize = 250;
/// Of a longer path, this many of the last parts are kept.
pub(super) const MOST_PARTS: usize = 6;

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
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// A file's name, or a path with a slash.
    Path,
    /// A folder's name with a slash behind it.
    Folder,
    /// A name that prose would not have: `RetryPolicy`, `retry_policy`.
    Name,
    /// A plain word in a code span.
    Word,
}

/// The term for `cited`, which is [comparable](comparable_path).
pub(super) fn term(style: Style, cited: &str) -> String {
    match style {
        Style::Path | Style::Name => format!("{CITED}{cited}"),
        Style::Folder => format!("{CITED}{cited}/"),
        Style::Word => format!("{CITED}`{cited}"),
    }
}

/// A path or a name as anchors compare it: lower-case letters and digits, dots and slashes. So
/// `RetryPolicy` is the name of `retry_policy.py`.
pub fn comparable_path(path: &str) -> String {
    let letters = unicode_normalization::UnicodeNormalization::nfc(path);
    let kept = letters.filter(|letter| letter.is_alphanumeric() || matches!(letter, '.' | '/'));
    kept.flat_map(char::to_lowercase).collect()
}

/// The terms of an entry's anchors, each with how much the entry is about it, up to [`FULL_FOCUS`].
pub(super) fn of(text: &Text<'_>) -> Vec<(String, f64)> {
    let (mut mentions, mut breadth) = (HashMap::<String, f64>::default(), 0.0);
    for (content, is_heading) in [
        (&*text.title, true),
        (&text.about, true),
        (&text.body, false),
    ] {
        find(content, |style, term, _| {
            let count = mentions.entry(term).or_default();
            if *count == 0.0 {
                breadth += if style == Style::Path { 1.0 } else { 0.25 };
            }
            *count += if is_heading { 4.0 } else { 1.0 };
        });
    }
    // An entry that cites fifty files is about none of them, unless it keeps coming back to one.
    // A mere list of them does not even say anything.
    let is_list = breadth > FEW && (text.body.len() as f64) < LIST_BYTES * breadth;
    let focus = |count: f64| {
        if is_list && count < 2.0 {
            0.0
        } else {
            (4.0 * count / (breadth + 1.0)).min(1.0)
        }
    };
    let cited = mentions
        .into_iter()
        .map(|(term, count)| (term, (FULL_FOCUS * focus(count)).max(1.0)));
    let stated = text
        .paths
        .lines()
        .map(|glob| (format!("{STATED}{glob}"), FULL_FOCUS));
    cited
        .chain(stated)
        .filter(|(term, _)| term.len() <= LONGEST_BYTES)
        .collect()
}

/// Calls `each` with the term of everything that `text` cites, and where that stands.
pub(super) fn find(text: &str, mut each: impl FnMut(Style, String, usize)) {
    find_as_written(text, |style, cited, at| {
        each(style, term(style, &comparable_path(cited)), at)
    });
}

/// A path or a name from code, as a text spells it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Citation {
    /// The name, or as much of the path's end as is sure.
    pub text: String,
    /// Whether it may be a file's path.
    pub is_path: bool,
    /// Where the word that holds it starts.
    pub at: usize,
}

/// The anchors of `text` that can be checked against code.
pub fn citations(text: &str) -> Vec<Citation> {
    let mut found = Vec::new();
    find_as_written(text, |style, cited, at| {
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
    });
    found
}

fn find_as_written(text: &str, mut each: impl FnMut(Style, &str, usize)) {
    let place = |piece: &str| piece.as_ptr() as usize - text.as_ptr() as usize;
    for line in text.lines() {
        for (piece, is_code) in line.split('`').zip([false, true].into_iter().cycle()) {
            let mut cite = |word: &str, is_code: bool, at: usize| {
                read(word, is_code, &mut |style, cited| each(style, cited, at));
            };
            if is_code && piece.contains(' ') && has_extension(piece) && !piece.contains(" -") {
                cite(piece, is_code, place(piece));
            }
            let words: Vec<&str> = piece.split_whitespace().collect();
            for (at, &word) in words
                .iter()
                .enumerate()
                .filter(|(_, word)| !word.contains("://"))
            {
                if !is_code
                    && word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase())
                    && !word.ends_with("file")
                    && !word.starts_with('.')
                {
                    let mut beside = [at.wrapping_sub(1), at + 1]
                        .into_iter()
                        .filter_map(|at| words.get(at));
                    if word.starts_with(char::is_uppercase)
                        && !is_stop_word(&word.to_lowercase())
                        && beside.any(|word| CLASS_WORDS.contains(word))
                    {
                        cite(word, true, place(word));
                    }
                    continue;
                }
                // Web frameworks put brackets into paths: `app/(shop)/[id]/page.tsx`.
                let has_brackets = word.contains("/[") || word.contains("/(");
                let is_apart = |letter: char| {
                    "\"'<>;|=#!?，。、：（）「」“”‘’—→".contains(letter)
                        || (!has_brackets && "()[]".contains(letter))
                };
                for word in word.split(is_apart) {
                    alternatives(word)
                        .iter()
                        .for_each(|one| cite(one, is_code, place(word)));
                }
            }
        }
    }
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
    } else if is_distinctive(word, is_code) {
        cite(Style::Name, word);
    } else if is_code && word.len() > 2 && word.chars().all(char::is_alphanumeric) {
        cite(Style::Word, word);
    }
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
pub(super) fn is_distinctive(name: &str, is_code: bool) -> bool {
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

#[cfg(test)]
mod tests {
    #[test]
    fn texts_give_their_anchors() {
        for (text, expected) in [
            ("Plain prose, e.g. read-only, in 3.14.", ""),
            (
                "See ./src/a_b.rs:12 and (docs/B.md#top).",
                "src/ab.rs docs/b.md",
            ),
            (
                "**Ledger.cs**'s twin is `api\\v1\\x.py`",
                "ledger.cs api/v1/x.py",
            ),
            (
                "/home/me/shop/src/a.rs, src/.../b.rs, https://x.org/c.rs",
                "src/a.rs b.rs",
            ),
            (
                "`ui/{Cart,menu}.tsx` `db/*.sql` deploy/",
                "ui/cart.tsx ui/menu.tsx db/ deploy/",
            ),
            ("`app/[id]/page.tsx`", "app/id/page.tsx"),
            (
                "RetryPolicy.run() and the Makefile",
                "retrypolicy.run retrypolicy makefile",
            ),
            (
                "`crate::search::query` `ledger` `db-pool`",
                "search/query `ledger dbpool",
            ),
            (
                "`shop.tax` `Ledger.post()`",
                "shop.tax shop/tax ledger.post `ledger ledger/post",
            ),
            (
                "The Invoice class ignores .gitignore",
                "`invoice .gitignore",
            ),
            (
                "不要改src/zh.py。 `posts/$id.tsx`",
                "不要改src/zh.py src/zh.py posts/id.tsx",
            ),
            ("设置在config.py里", "设置在config.py config.py"),
        ] {
            let mut found = Vec::new();
            super::find(text, |_, term, _| found.push(term[1..].to_owned()));
            assert_eq!(found.join(" "), expected, "{text}");
        }
    }
}
