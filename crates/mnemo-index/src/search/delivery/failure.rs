//! The entries that quote an error which a command has just printed.
//!
//! An error comes back with other numbers and paths, so those are left out on both sides.

use rusqlite::Result;

use super::offer::Offer;
use crate::Filter;
use crate::search::Corpus;
use crate::search::common::{is_everyday, is_stop_word};
use crate::search::query::Query;
use crate::search::ranking::Effort;
use crate::search::ranking::{passing, read, rough_order};
use crate::search::words::stem;

const MOST_ENTRIES: usize = 2;
/// How many lines are looked at from each end of those that report an error.
const END_LINES: usize = 6;
/// A command that failed says why in its last lines, in whatever language.
const LAST_LINES: usize = 10;
const LINE_BYTES: usize = 500;
/// How many entries are read for one line.
const JUDGED: usize = 4;
/// How many words in a row make a quotation, where the entry does not mark it as one.
const UNMARKED_WORDS: usize = 5;

/// What reports of errors say, in lower case.
const TROUBLE: &[&str] = &[
    "err",
    "fail",
    "fatal",
    "panic",
    "exception",
    "denied",
    "refused",
    "cannot",
    "can't",
    "could not",
    "couldn't",
    "unable",
    "not found",
    "no such",
    "timed out",
    "timeout",
    "invalid",
    "missing",
    "undefined",
    "unknown",
    "unexpected",
    "already",
    "exceeded",
    "does not exist",
    "killed",
    "fault",
    "not allowed",
    "not supported",
    "unsupported",
    "out of memory",
    "no space",
];
/// How the names of system errors start. Other words in capitals, such as `EDITOR`, are none.
const SYSTEM_ERRORS: &str = "EACCES EADDR EAGAIN EAI_ EBAD EBUSY ECONN EEXIST EHOST EINTEGRITY EINVAL EISDIR EMFILE \
    ENET ENFILE ENOMEM ENOSPC ENOT EPERM EPIPE EPROTO ERESOLVE EROFS ERR_ ETIMEDOUT EXDEV";
/// What stands before a number that is no error's.
const STANDARDS: [&str; 8] = ["CP", "ES", "FY", "IEEE", "ISO", "RFC", "RSA", "UTC"];
/// Words that any failure prints.
const GENERIC: &str = " err error failed failure fatal exit exited code status command process non zero npm found \
    traceback most recent last exception test tests build run ";

pub(super) fn quoting(
    db: &Corpus<'_>,
    command: &str,
    output: &str,
    failed: bool,
    filter: &Filter,
) -> Result<Vec<Offer>> {
    let command = words(command);
    let mut found: Vec<(usize, Offer)> = Vec::new();
    for line in reports(output, failed) {
        let (query, said) = (Query::read(db, line)?, words(line));
        if query.is_idle || query.terms.is_empty() {
            continue;
        }
        for row in passing(
            db,
            rough_order(db, &query, Effort::BesideRare)?,
            filter,
            JUDGED,
        )? {
            let Some(entry) = read(db, &query, row)? else {
                continue;
            };
            let text = entry.reading.text();
            let in_body = quotation(&text.body, &said, &command, failed);
            let above = || {
                [&*text.title, &text.about]
                    .into_iter()
                    .find_map(|text| quotation(text, &said, &command, failed))
            };
            if let Some((length, _)) = in_body.or_else(above) {
                found.push((
                    length,
                    Offer::quoting(&entry, in_body.map_or(0, |(_, at)| at)),
                ));
            }
        }
    }
    found.sort_by_key(|(length, _)| std::cmp::Reverse(*length));
    let mut seen = foldhash::HashSet::default();
    let found = found
        .into_iter()
        .map(|(_, found)| found)
        .filter(|found| seen.insert(found.row.id));
    Ok(found.take(MOST_ENTRIES).collect())
}

/// The lines of `output` that may say what went wrong.
fn reports(output: &str, failed: bool) -> Vec<&str> {
    let lines = output
        .lines()
        .map(|line| line[..line.floor_char_boundary(LINE_BYTES)].trim());
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with("Exit code "));
    let mut seen = foldhash::HashSet::default();
    let troubled = lines.clone().filter(|line| {
        (is_trouble(line) || (failed && has_error_code(line)))
            && seen.insert(line.replace(char::is_numeric, ""))
    });
    let mut reports: Vec<&str> = troubled.collect();
    if reports.len() > 2 * END_LINES {
        reports.drain(END_LINES..reports.len() - END_LINES);
    }
    let last = lines.rev().take(if failed { LAST_LINES } else { 0 });
    reports.extend(last.filter(|line| !is_trouble(line) && !has_error_code(line)));
    reports
}

fn is_trouble(text: &str) -> bool {
    let lower = text.to_lowercase();
    TROUBLE.iter().any(|word| lower.contains(word))
}

fn has_error_code(text: &str) -> bool {
    words(text).iter().any(|word| word.is_error_code)
}

/// `ECONNREFUSED`, `TS2345`, `ORA-12541`, `ConcurrentModificationException`; but not `TypeError`, which says too little.
fn is_error_code(word: &str) -> bool {
    let letters = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let capitals = letters.bytes().filter(u8::is_ascii_uppercase).count();
    match word.len() - letters.len() {
        0 if !word.contains(char::is_lowercase) => {
            word.starts_with('E')
                && SYSTEM_ERRORS
                    .split(' ')
                    .any(|start| word.starts_with(start))
        }
        0 => {
            let is_general = word.ends_with("NotFoundError");
            capitals > 2 && !is_general && (word.ends_with("Error") || word.ends_with("Exception"))
        }
        // A shorter number behind a dash is a ticket's.
        digits if letters.ends_with('-') => digits >= 5 && capitals + 1 == letters.len(),
        digits => {
            digits >= 4
                && (1..=4).contains(&letters.len())
                && capitals == letters.len()
                && !STANDARDS.contains(&letters)
        }
    }
}

#[derive(Debug)]
struct Word {
    text: String,
    at: usize,
    is_error_code: bool,
}

/// The words that stay the same from one occurrence of an error to the next.
fn words(text: &str) -> Vec<Word> {
    let varies = |piece: &str| {
        piece.matches(['/', '\\']).count() > 1 || (piece.starts_with('<') && piece.ends_with('>'))
    };
    let pieces = text
        .split_whitespace()
        .filter(|piece| !varies(piece.trim_matches([':', ',', '\'', '"', '`'])));
    let joined = pieces.flat_map(|piece| {
        piece.split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter))
    });
    let words = joined.flat_map(|word| {
        let is_whole = is_error_code(word);
        word.split(move |letter| !is_whole && "_-".contains(letter))
    });
    // The digit of `psycopg2` may be a version, but its letters tell.
    let words = words.map(|word| match word.trim_end_matches(char::is_numeric) {
        name if name.len() > 3 && !is_error_code(word) => name,
        _ => word,
    });
    let words = words
        .filter(|word| is_error_code(word) || (word.len() > 1 && !word.contains(char::is_numeric)));
    let words = words.map(|word| Word {
        text: word.to_lowercase(),
        at: word.as_ptr() as usize - text.as_ptr() as usize,
        is_error_code: is_error_code(word),
    });
    words.collect()
}

fn is_generic(word: &str) -> bool {
    is_stop_word(word) || GENERIC.contains(&format!(" {word} "))
}

/// How many words of what a command `said` the `text` quotes, and where.
fn quotation(text: &str, said: &[Word], command: &[Word], failed: bool) -> Option<(usize, usize)> {
    let holds = |words: &[Word], word: &Word| words.iter().any(|other| other.text == word.text);
    // A command's output repeats the command, and entries quote commands too.
    let telling = |words: &[Word]| {
        let is_plain = |word: &str| is_generic(word) || is_everyday(&stem(word));
        let telling = words
            .iter()
            .filter(|word| holds(said, word) && !holds(command, word) && !is_plain(&word.text));
        telling
            .map(|word| 1 + usize::from(word.is_error_code))
            .sum::<usize>()
    };
    let mut best = None;
    for (piece, is_marked) in pieces(text) {
        let quoted = words(piece);
        let shared = quoted.iter().filter(|word| holds(said, word)).count();
        if shared == 0 {
            continue;
        }
        let run = longest_run(&quoted, said);
        let has_code = quoted
            .iter()
            .any(|word| word.is_error_code && holds(said, word));
        let is_quotation = if is_marked {
            let is_error = is_trouble(piece) || has_code || (failed && quoted.len() >= 4);
            // Word for word, plain words tell too: "database is locked".
            let is_exact = run.len() == quoted.len()
                && (run.len() >= 3 || (!piece.is_ascii() && piece.chars().count() > 4))
                && run.iter().any(|word| !holds(command, word))
                && run.iter().any(|word| !is_generic(&word.text));
            let whole = shared * 10 >= quoted.len() * 9
                || (run.len() * 10 >= said.len() * 9 && run.len() >= UNMARKED_WORDS);
            is_exact
                || (is_error
                    && whole
                    && (has_code || (run.len() >= 2 && telling(&quoted) > usize::from(shared < 4))))
        } else {
            has_code
                || (run.len() >= UNMARKED_WORDS.min(said.len()).max(3)
                    && run.len() * 5 >= said.len() * 3
                    && telling(run) >= 2)
        };
        if is_quotation {
            let at = piece.as_ptr() as usize - text.as_ptr() as usize
                + run.first().map_or(0, |word| word.at);
            best = best.max(Some((if is_marked { shared } else { run.len() }, at)));
        }
    }
    best
}

/// The stretches of `text`, and whether each is marked as quoted: by backticks, quotation marks, a fence or `>`.
fn pieces(text: &str) -> Vec<(&str, bool)> {
    let (mut pieces, mut is_fenced) = (Vec::new(), false);
    for line in text.lines() {
        if line.trim_start().starts_with("```") {
            is_fenced = !is_fenced;
        } else if is_fenced || line.starts_with('>') {
            pieces.push((line, true));
        } else {
            // Whichever mark comes first encloses the others, as in "no field `id`".
            let marks: &[char] = match line.chars().find(|letter| "`\"“".contains(*letter)) {
                Some('`') => &['`'],
                _ => &['"', '“', '”'],
            };
            for (piece, is_marked) in line.split(marks).zip([false, true].into_iter().cycle()) {
                let inner = piece
                    .split(['`', '"'])
                    .skip(1)
                    .step_by(2)
                    .filter(|_| !is_marked);
                pieces.extend(inner.map(|inner| (inner, true)).chain([(piece, is_marked)]));
            }
        }
    }
    pieces
}

/// The longest stretch of `quoted` that `said` has too, word for word.
fn longest_run<'a>(quoted: &'a [Word], said: &[Word]) -> &'a [Word] {
    let starts =
        (0..quoted.len()).flat_map(|ours| (0..said.len()).map(move |theirs| (ours, theirs)));
    let runs = starts.map(|(ours, theirs)| {
        let pairs = quoted[ours..].iter().zip(&said[theirs..]);
        &quoted[ours..ours
            + pairs
                .take_while(|(one, other)| one.text == other.text)
                .count()]
    });
    runs.max_by_key(|run| run.len()).unwrap_or_default()
}
