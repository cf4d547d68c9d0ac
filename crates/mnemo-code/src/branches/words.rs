//! The words of notes and of code, in a form in which they can be compared.

use std::collections::{BTreeMap, BTreeSet};

use super::WriteText;

/// Words of grammar, in English or in code. They link no note to a line.
const FILLER: &str = "a about after all also an and any are as at be because been before but by can \
    const def do each else export fn for from func function had have if import in instead into is \
    it its let longer may more must never new no none not now null of on one only or our out over pub \
    return see self should so src than that the their them then there these they this those to up use \
    used var was has does we were what when where which while who why will with without you your";
/// A longer line is a statement, not a setting.
const MOST_SETTING_WORDS: usize = 10;

/// How surely a word of a note names something in the code, the least sure first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Class {
    Plain,
    Number,
    /// It has a capital in the middle of a sentence, as `Redis` has.
    Proper,
    /// It is written as code, as `MAX_RETRIES` is.
    Name,
}

pub(super) type Words = BTreeMap<String, Class>;

/// What a write's text can cite.
pub(super) struct NoteWords<'a> {
    pub(super) before: Words,
    pub(super) after: Words,
    /// What may be a path, in either text.
    pub(super) paths: BTreeSet<&'a str>,
}

impl<'a> NoteWords<'a> {
    pub(super) fn of(write: &WriteText<'a>) -> Self {
        let is_border = |it: char| it.is_whitespace() || "`'\"()<>,;:#".contains(it);
        let texts = [write.before, write.after].into_iter();
        let globs = write.paths.iter().map(String::as_str);
        let path = |word: &'a str| {
            let fixed = word.trim_start_matches("**").split(['*', '{']).next()?;
            let fixed = fixed.trim_start_matches("./").trim_start_matches('[');
            Some(fixed.trim_end_matches(['.', '!', '?', ']']))
        };
        let words = texts.flat_map(|text| text.split(is_border)).chain(globs);
        Self {
            before: classify(write.before),
            after: classify(write.after),
            paths: words.filter_map(path).filter(|it| it.len() > 2).collect(),
        }
    }
}

/// The names of code and of products in `text`, as it spells them.
pub(super) fn spelled_names(text: &str) -> BTreeSet<&str> {
    let classes = classify(text);
    let is_name = |word: &&str| classes.get(&normal(word)) >= Some(&Class::Proper);
    tokens(text).map(|(_, word)| word).filter(is_name).collect()
}

/// Runs of letters, digits and `_`, with their offsets. A number keeps its dots.
fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let runs = text.split(|it: char| !it.is_alphanumeric() && it != '_' && it != '.');
    let words = runs.flat_map(|run| {
        let run = run.trim_matches('.');
        let is_number = (run.trim_start_matches('v')).starts_with(|it: char| it.is_ascii_digit());
        run.split(move |it| it == '.' && !is_number)
    });
    let words = words.filter(|word| !word.is_empty());
    words.map(move |word| (word.as_ptr() as usize - text.as_ptr() as usize, word))
}

/// In lower case, and without the `s` of a plural.
fn normal(word: &str) -> String {
    let mut word = word.to_lowercase().replace('_', "");
    if word.len() > 4 && word.ends_with('s') && !word.ends_with("ss") {
        word.pop();
    }
    word
}

/// The parts of `maxRetries`, `MAX_RETRIES` or `60s`.
fn parts(word: &str) -> Vec<&str> {
    let (mut parts, mut start, mut last) = (Vec::new(), 0, '_');
    for (at, letter) in word.char_indices() {
        let is_numeric = |it: char| it.is_ascii_digit() || it == '.';
        let is_hump = last.is_lowercase() && letter.is_uppercase();
        if letter == '_' || last == '_' || is_hump || is_numeric(last) != is_numeric(letter) {
            parts.push(&word[start..at]);
            start = at;
        }
        last = letter;
    }
    parts.push(&word[start..]);
    parts.retain(|part| !matches!(*part, "" | "_"));
    parts
}

/// The words of some code, and their parts.
pub(super) fn terms(code: &str) -> BTreeSet<String> {
    let words = tokens(code).flat_map(|(_, word)| parts(word).into_iter().chain([word]));
    words.map(normal).filter(|it| !it.is_empty()).collect()
}

/// The terms of the name and of the value, if the line sets one or imports something.
pub(super) fn setting(code: &str) -> Option<[BTreeSet<String>; 2]> {
    let count = tokens(code).count();
    let starts = ["import ", "from ", "use ", "FROM ", "#define ", "#include "];
    let import = || starts.iter().find_map(|start| code.strip_prefix(start));
    let (name, value) = (code.split_once('=').or_else(|| code.split_once(':')))
        .filter(|(_, value)| tokens(value).next().is_some())
        .or_else(|| Some(("", import().or((count == 1).then_some(code))?)))?;
    (count <= MOST_SETTING_WORDS).then(|| [terms(name), terms(value)])
}

fn classify(text: &str) -> Words {
    let mut words = Words::new();
    for (at, word) in tokens(text) {
        let (before, after) = (&text[..at], &text[at + word.len()..]);
        let parts = parts(word);
        let is_digit = |it: char| it.is_ascii_digit();
        let is_mid_sentence = (before.trim_end_matches([' ', '(', '*']))
            .ends_with(|it: char| it.is_alphanumeric() || it == ',');
        let (word, class) = if word.trim_start_matches('v').starts_with(is_digit) {
            let number = parts.iter().find(|part| part.starts_with(is_digit));
            let whole = word.contains('_').then_some(word);
            (whole.or(number.copied()).unwrap_or(word), Class::Number)
        } else if word.contains('_') || (parts.len() > 1 && word.starts_with(char::is_lowercase)) {
            (word, Class::Name)
        } else if parts.len() > 1
            || (before.ends_with('`') && after.starts_with(['`', '(']))
            || (is_mid_sentence && word.starts_with(char::is_uppercase))
        {
            (word, Class::Proper)
        } else {
            (word, Class::Plain)
        };
        let is_filler = FILLER.split(' ').any(|it| it.eq_ignore_ascii_case(word));
        if !is_filler && (word.len() > 1 || class == Class::Number) {
            let known = words.entry(normal(word)).or_insert(class);
            *known = class.max(*known);
        }
    }
    words
}
