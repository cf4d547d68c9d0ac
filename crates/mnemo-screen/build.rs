//! Compiles the tables in `words/` into static arrays, so that no process has to set them up.

#[path = "src/matters/fold.rs"]
mod fold;
#[path = "src/matters/hash.rs"]
mod hash;

use std::collections::BTreeSet;
use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use fold::{Folded, Script};

/// Each table's file name, and its variant of `Language`.
const LANGUAGES: [(&str, &str); 11] = [
    ("de", "German"),
    ("en", "English"),
    ("es", "Spanish"),
    ("fr", "French"),
    ("it", "Italian"),
    ("ja", "Japanese"),
    ("ko", "Korean"),
    ("nl", "Dutch"),
    ("pt", "Portuguese"),
    ("ru", "Russian"),
    ("zh", "Chinese"),
];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Term {
    bucket: usize,
    pattern: Vec<u8>,
    language: &'static str,
    /// A value of `Kind`, as Rust.
    kind: String,
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=words");
    let mut terms = BTreeSet::new();
    for (file, language) in LANGUAGES {
        let table = fs::read_to_string(format!("words/{file}.txt"))?;
        read_table(&table, language, &mut terms)
            .map_err(|error| format!("words/{file}.txt: {error}"))?;
    }
    let out = env::var("OUT_DIR")?;
    let out = Path::new(&out);
    let patterns = terms.iter().flat_map(|term| term.pattern.iter().copied());
    fs::write(out.join("patterns"), patterns.collect::<Vec<u8>>())?;
    fs::write(out.join("filter"), filter(&terms))?;
    fs::write(out.join("terms.rs"), source(&terms)?)?;
    Ok(())
}

fn read_table(
    table: &str,
    language: &'static str,
    terms: &mut BTreeSet<Term>,
) -> Result<(), String> {
    let mut kind = String::new();
    for line in table.lines().filter(|line| !line.starts_with('#')) {
        if let Some(section) = line.strip_prefix('[') {
            kind = kind_of(section.trim_end_matches(']'));
            continue;
        }
        let entries = line
            .split(',')
            .map(str::trim)
            .filter(|entry| !entry.is_empty());
        for entry in entries.flat_map(alternatives) {
            if entry.trim_matches('*').contains(['*', '(', ')', '|']) {
                return Err(format!("\"{entry}\" has a sign out of place"));
            }
            let mut spellings = vec![entry.clone()];
            if language == "German" {
                spellings.push(
                    entry
                        .replace('ä', "ae")
                        .replace('ö', "oe")
                        .replace('ü', "ue"),
                );
            }
            for pattern in spellings.iter().map(|spelling| pattern(spelling)) {
                let shortest = if is_trigger(&kind) {
                    hash::SHORTEST_KEY - 1
                } else {
                    hash::BUCKET_KEY
                };
                if pattern.len() < shortest {
                    return Err(format!("\"{entry}\" is too short to search for"));
                }
                let (bucket, kind) = (hash::bucket(&pattern), kind.clone());
                terms.insert(Term {
                    bucket,
                    pattern,
                    language,
                    kind,
                });
            }
        }
    }
    Ok(())
}

/// `pay weak` is `Cue(Pay, Weak)`, and `common word` is `CommonWord`.
fn kind_of(section: &str) -> String {
    let capitalised = |word: &str| word[..1].to_uppercase() + &word[1..];
    let words: Vec<String> = section.split_whitespace().map(capitalised).collect();
    match &words[..] {
        [matter, strength @ ..] if ["Health", "Pay", "Employment"].contains(&matter.as_str()) => {
            let strength = strength.first().map_or("Plain", String::as_str);
            format!("Cue(Matter::{matter}, Strength::{strength})")
        }
        _ => words.concat(),
    }
}

/// Whether a term of this kind makes its sentence worth reading.
fn is_trigger(kind: &str) -> bool {
    kind.starts_with("Cue") || kind.starts_with("Street")
}

/// `(was|got) fired` is `was fired` and `got fired`.
fn alternatives(entry: &str) -> Vec<String> {
    let innermost = entry
        .split_once(')')
        .and_then(|(start, after)| Some((start.rsplit_once('(')?, after)));
    let Some(((before, choices), after)) = innermost else {
        return vec![entry.to_owned()];
    };
    choices
        .split('|')
        .flat_map(|choice| alternatives(&format!("{before}{choice}{after}")))
        .collect()
}

/// The entry as it stands in folded text, with a space on each side where a word must end.
fn pattern(entry: &str) -> Vec<u8> {
    let script = |letter: Option<char>| letter.map_or(Script::Spaced, Script::of);
    let open_start = entry.starts_with('*') || script(entry.chars().next()) == Script::Unspaced;
    let open_end = entry.ends_with('*') || script(entry.chars().next_back()) != Script::Spaced;
    let mut folded = Folded::default();
    folded.set(entry);
    let bytes = folded.bytes();
    bytes[usize::from(open_start)..bytes.len() - usize::from(open_end)].to_vec()
}

fn filter(terms: &BTreeSet<Term>) -> Vec<u8> {
    let mut filter = vec![0; hash::FILTER_SLOTS];
    for term in terms.iter().filter(|term| is_trigger(&term.kind)) {
        let mut add = |key: &[u8]| {
            let (window, length) = (hash::window(key), key.len().min(hash::LONGEST_KEY));
            filter[hash::slot(window, hash::SHORTEST_KEY)] |= hash::STARTS_KEY;
            filter[hash::slot(window, length)] |= hash::whole_key(length);
        };
        if term.pattern.len() >= hash::SHORTEST_KEY {
            add(&term.pattern);
        } else {
            // One byte short of a key, so it is entered with each byte that can follow it.
            (0..=u8::MAX).for_each(|next| add(&[&term.pattern[..], &[next]].concat()));
        }
    }
    filter
}

fn source(terms: &BTreeSet<Term>) -> Result<String, Box<dyn Error>> {
    let mut source = format!("static TERMS: [Term; {}] = [\n", terms.len());
    let mut start = 0;
    for Term {
        pattern,
        language,
        kind,
        ..
    } in terms
    {
        let length = pattern.len();
        writeln!(
            source,
            "Term {{ start: {start}, length: {length}, language: Language::{language}, kind: Kind::{kind} }},"
        )?;
        start += length;
    }
    let buckets: Vec<usize> = terms.iter().map(|term| term.bucket).collect();
    let starts: Vec<usize> = (0..=hash::BUCKETS)
        .map(|bucket| buckets.partition_point(|&other| other < bucket))
        .collect();
    writeln!(
        source,
        "];\nstatic BUCKET_STARTS: [u16; {}] = {starts:?};",
        starts.len()
    )?;
    Ok(source)
}
