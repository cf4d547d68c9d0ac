//! Finds the places in a note that state what a file has lost.

use std::ops::Range;

use super::loss::{Doubt, Loss, LossKind, Statement};
use super::removal::{Removal, file_name};
use super::swaps::Swap;
use super::words::{defines, is_name, is_same_stem, joined, number, offset, parts, words};

/// How many words may stand between a value and what names it.
const NEAR_WORDS: usize = 10;
/// How many words in a row make a quotation of the code. A note that names the file needs one less.
const RUN_WORDS: usize = 5;
/// A sentence that says one of these tells of the past, and is right already.
const PAST: [&str; 10] = [
    "formerly",
    "no longer",
    "previously",
    "renamed",
    "used to be",
    "was deleted",
    "was removed",
    "was replaced",
    "were removed",
    "been removed",
];
const MEASURES: [&str; 3] = ["limit", "size", "version"];
const MOST_STATEMENTS: usize = 50;

impl Removal {
    /// The places in `text` that state something lost, unless their sentence knows of the change. `about` is the
    /// note's title and description. They count only once [confirmed](super::Edits::confirm).
    pub fn stated_in(&self, text: &str, about: &str) -> Vec<Statement> {
        let name = file_name(&self.file);
        let stem = name.split('.').next().filter(|stem| is_name(stem));
        let mut reader = Reader {
            removal: self,
            text,
            about,
            words: words(text),
            cites_file: [text, about]
                .iter()
                .any(|it| it.contains(stem.unwrap_or(name))),
            found: Vec::new(),
        };
        reader.find_paths();
        reader.find_values();
        reader.find_names();
        reader.find_quotations();
        reader.find_runs();
        reader.found
    }
}

struct Reader<'a> {
    removal: &'a Removal,
    text: &'a str,
    about: &'a str,
    words: Vec<&'a str>,
    cites_file: bool,
    found: Vec<Statement>,
}

impl<'a> Reader<'a> {
    fn find_paths(&mut self) {
        let is_part = |letter: char| letter.is_ascii_alphanumeric() || "_-./@+".contains(letter);
        for (old, new) in &self.removal.paths {
            for (at, name) in self.text.match_indices(file_name(old)) {
                let start = self.text[..at].trim_end_matches(is_part).len();
                let rest = &self.text[at + name.len()..];
                let spelt = &self.text[start..at + name.len()];
                let cited = spelt.trim_start_matches("../").trim_start_matches("./");
                let goes_on =
                    rest.trim_start_matches('.').starts_with(is_part) && !rest.starts_with('/');
                // A bare word is a path only where it is written as one.
                let is_path = spelt.contains(['/', '.'])
                    || is_name(spelt)
                    || rest.starts_with('/')
                    || (rest.starts_with('`') && self.text[..start].ends_with('`'));
                let still_fits = new.as_deref().is_some_and(|new| ends_in(new, cited));
                // `./run.sh` starts at the top, so it does not fit `bin/run.sh`.
                let is_whole = cited == old && spelt.contains('/');
                if goes_on || !is_path || (still_fits && !is_whole) || !ends_in(old, cited) {
                    continue;
                }
                let loss = self.loss(LossKind::Path, old, new.as_deref());
                let sentence = self.sentence(at);
                let knows = new.as_deref().is_some_and(|new| {
                    let name = file_name(new);
                    let is_telling = name.contains('.') && !old.contains(name);
                    let mut paths = sentence.split(|letter| !is_part(letter));
                    paths.any(|it| {
                        it.trim_start_matches("./").starts_with(new)
                            || (is_telling && it.contains(name))
                    })
                });
                if !knows {
                    let doubt = if still_fits {
                        Doubt::None
                    } else {
                        Doubt::Namesake(cited.to_owned())
                    };
                    self.add(at, loss, doubt);
                }
            }
        }
    }

    fn find_values(&mut self) {
        let values = Vec::from_iter(self.removal.swaps.iter().filter(|swap| swap.is_value));
        let numbers = Vec::from_iter(values.iter().map(|it| (number(&it.old), number(&it.new))));
        for place in 0..if values.is_empty() {
            0
        } else {
            self.words.len()
        } {
            let (word, said) = (self.words[place], number(self.words[place]));
            let stated = values.iter().zip(&numbers).find(|(swap, (old, new))| {
                let is_same = said.as_deref().is_some_and(|said| {
                    let fits = |it: &Option<String>| {
                        it.as_deref().is_some_and(|it| may_be_given_as(it, said))
                    };
                    fits(old) && !fits(new)
                });
                (is_same || word.eq_ignore_ascii_case(&swap.old)) && self.is_value_of(place, swap)
            });
            let Some((swap, _)) = stated else { continue };
            let at = offset(self.text, word);
            if swap.is_literal {
                let loss = Loss {
                    name: swap.keys.first().cloned(),
                    ..self.loss(LossKind::Value, &swap.old, swap.shown())
                };
                self.add(at, loss, Doubt::None);
            } else if self.cites_file && !is_name(word) && said.is_none() {
                let loss = self.loss(LossKind::Wording, &swap.old, swap.shown());
                self.add(at, loss, Doubt::None);
            }
        }
    }

    /// Whether the words around the one at `place` say that it is this setting's value.
    fn is_value_of(&self, place: usize, swap: &Swap) -> bool {
        let at = offset(self.text, self.words[place]);
        let (sentence, new) = (words(self.sentence(at)), number(&swap.new));
        let is_new = |word: &&str| *word == swap.new || (new.is_some() && number(word) == new);
        if sentence.iter().any(is_new) {
            return false;
        }
        let near =
            &self.words[place.saturating_sub(NEAR_WORDS)..self.words.len().min(place + NEAR_WORDS)];
        let key = swap
            .keys
            .first()
            .map_or(file_name(&self.removal.file), String::as_str);
        if near.iter().any(|word| is_name(word) && *word == key) {
            return true;
        }
        // A name of its own, such as `HTTP_TIMEOUT`, says that the value is another setting's.
        let plain = sentence
            .iter()
            .filter(|word| near.contains(word) && !is_name(word));
        let mut said = Vec::from_iter(plain.map(|word| word.to_lowercase()));
        if self.text[..at]
            .strip_suffix(':')
            .is_some_and(|host| host.ends_with(char::is_alphanumeric))
        {
            said.push("port".to_owned());
        }
        let is_rare = swap.old.len() >= 4 && number(&swap.old).is_some();
        let is_said = |part: &String| said.iter().any(|word| is_same_stem(part, word));
        let is_port = is_said(&"port".to_owned()) && !swap.old.contains('.');
        if is_rare && (self.cites_file || is_port) && self.removal.gone.contains(&swap.old) {
            return true;
        }
        let named = parts(key);
        let is_in_title = || {
            let title = Vec::from_iter(words(self.about).into_iter().map(str::to_lowercase));
            let has = |part: &String| title.iter().any(|word| is_same_stem(part, word));
            !named.is_empty() && named.iter().all(has) && !sentence.iter().any(|it| is_name(it))
        };
        match number(&swap.old) {
            Some(_) if is_rare || self.cites_file => named.iter().any(is_said) || is_in_title(),
            Some(old) if matches!(old.as_str(), "0" | "1") => false,
            Some(_) if swap.old.len() > 1 => named.iter().any(is_said),
            // Any note has small numbers, so it must say what this one counts.
            Some(_) => named
                .iter()
                .rfind(|part| !MEASURES.contains(&part.as_str()))
                .is_some_and(is_said),
            None => {
                let is_constant = is_name(key) || !key.contains(char::is_lowercase);
                let is_marked = is_constant || self.cites_file || self.is_in_code_span(at);
                is_marked && !named.is_empty() && named.iter().all(is_said)
            }
        }
    }

    fn find_names(&mut self) {
        let removal = self.removal;
        for place in 0..self.words.len() {
            let (word, at) = (self.words[place], offset(self.text, self.words[place]));
            // Libraries make the flag `--dry-run` from the name `dry_run`.
            let bare = word
                .strip_prefix("--")
                .filter(|_| !removal.places.contains_key(word));
            let spellings = bare.map(|bare| [bare.to_owned(), bare.replace('-', "_")]);
            let name = removal.gone.get(word).or_else(|| {
                let name = spellings
                    .iter()
                    .flatten()
                    .find_map(|it| removal.gone.get(it));
                name.filter(|it| it.contains(['-', '_']) && !removal.now.contains(&joined(&[word])))
            });
            let is_marked = self.text[at + word.len()..].starts_with(['(', '`'])
                || word.contains('-')
                || !word.contains(char::is_lowercase);
            let Some(name) = name.filter(|_| is_marked || is_name(word)) else {
                continue;
            };
            let lines = || removal.places[name].iter().map(|at| &removal.lines[*at]);
            let definition = lines()
                .take(MOST_STATEMENTS)
                .find(|line| defines(line, name));
            let swap = removal.swaps.iter().find(|swap| swap.old == *name);
            let is_prose = word.contains('-') && !is_name(word) && !self.is_in_code_span(at);
            let is_call = self.text[at + word.len()..].starts_with('(');
            let counts = if word.starts_with(|first: char| first.is_ascii_digit()) {
                false
            } else if word.contains('-') {
                !is_prose || self.cites_file
            } else {
                is_name(word) || (definition.is_some() && (swap.is_some() || is_call))
            };
            let Some(line) = definition.or_else(|| lines().next()).filter(|_| counts) else {
                continue;
            };
            let new = swap.and_then(Swap::shown);
            let doubt = Doubt::Elsewhere {
                line: line.clone(),
                was_defined: definition.is_some() && (is_name(word) || swap.is_some()),
                cites_file: self.cites_file,
            };
            if !self.knows_swap(at, &[name]) {
                let kind = if is_prose {
                    LossKind::Wording
                } else {
                    LossKind::Name
                };
                self.add(at, self.loss(kind, name, new), doubt);
            }
        }
    }

    /// Several words in a code span or between quotation marks.
    fn find_quotations(&mut self) {
        for marks in [&['`'][..], &['"', '“', '”', '«', '»']] {
            let quoted = self
                .text
                .lines()
                .flat_map(|line| line.split(marks).skip(1).step_by(2));
            for piece in quoted {
                let words = words(piece);
                if words.len() >= 3 - usize::from(self.cites_file) && self.was_removed(&words) {
                    self.add_wording(&words);
                }
            }
        }
    }

    /// Words in a row that the note shares with the removed lines, often with a comment or a message.
    fn find_runs(&mut self) {
        let (least, mut start) = (RUN_WORDS - usize::from(self.cites_file), 0);
        while start + least <= self.words.len() {
            let ends = (start + least..=self.words.len()).take(MOST_STATEMENTS);
            let shared = ends.take_while(|end| self.was_removed(&self.words[start..*end]));
            let Some(end) = shared.last() else {
                start += 1;
                continue;
            };
            let run = self.words[start..end].to_vec();
            self.add_wording(&run);
            start = end;
        }
    }

    fn was_removed(&self, words: &[&str]) -> bool {
        let Removal {
            places,
            pairs,
            removed,
            ..
        } = self.removal;
        words.iter().all(|word| places.contains_key(*word))
            && words.windows(2).all(|pair| pairs.contains(&joined(pair)))
            && removed.contains(&joined(words))
    }

    fn add_wording(&mut self, words: &[&'a str]) {
        let removal = self.removal;
        let (Some(first), Some(last)) = (words.first(), words.last()) else {
            return;
        };
        let (at, end) = (
            offset(self.text, first),
            offset(self.text, last) + last.len(),
        );
        let is_found = self.found.iter().any(|it| (at..end).contains(&it.at));
        if is_found || self.knows_swap(at, words) || removal.now.contains(&joined(words)) {
            return;
        }
        let places = words.iter().map(|word| &removal.places[*word]);
        if let Some(line) = places
            .min_by_key(|lines| lines.len())
            .and_then(|it| it.first())
        {
            let loss = self.loss(
                LossKind::Wording,
                &self.text[at..end].replace('`', ""),
                None,
            );
            self.add(at, loss, Doubt::Moved(removal.lines[*line].clone()));
        }
    }

    /// Whether the sentence at this byte has what replaced one of these words.
    fn knows_swap(&self, at: usize, old: &[&str]) -> bool {
        let sentence = words(self.sentence(at));
        let mut swaps = self.removal.swaps.iter();
        swaps.any(|swap| old.contains(&swap.old.as_str()) && sentence.contains(&swap.new.as_str()))
    }

    fn loss(&self, kind: LossKind, old: &str, new: Option<&str>) -> Loss {
        Loss {
            kind,
            file: self.removal.file.clone(),
            name: None,
            old: old.to_owned(),
            new: new.map(str::to_owned),
        }
    }

    fn add(&mut self, at: usize, loss: Loss, doubt: Doubt) {
        let sentence = self.sentence(at).to_lowercase();
        let is_past = loss.kind != LossKind::Value && PAST.iter().any(|it| sentence.contains(it));
        // A folder that went with its file says nothing new.
        let is_inside = |it: &Statement| {
            it.loss.kind == LossKind::Path && it.at > at && !self.text[at..it.at].contains(' ')
        };
        let is_found = self.found.iter().any(|it| it.at == at || is_inside(it));
        if !is_past && !is_found && self.found.len() < MOST_STATEMENTS {
            let top = self.removal.top.clone();
            self.found.push(Statement {
                at,
                loss,
                top,
                doubt,
            });
        }
    }

    fn is_in_code_span(&self, at: usize) -> bool {
        let line = self.text[..at].rsplit('\n').next().unwrap_or_default();
        line.matches('`').count() % 2 == 1 || self.text[..at].matches("```").count() % 2 == 1
    }

    fn sentence(&self, at: usize) -> &'a str {
        &self.text[sentence_around(self.text, at)]
    }
}

fn sentence_around(text: &str, at: usize) -> Range<usize> {
    const REACH: usize = 300;
    let ends = [". ", ".\n", "。", "\n\n", "\n-", "\n*", "\n|", "\n#"];
    let from = text.floor_char_boundary(at.saturating_sub(REACH));
    let to = text.floor_char_boundary(at + REACH);
    let before = ends
        .iter()
        .filter_map(|end| text[from..at].rfind(end))
        .max();
    let after = ends.iter().filter_map(|end| text[at..to].find(end)).min();
    before.map_or(from, |it| from + it)..after.map_or(to, |it| at + it)
}

/// Whether `cited` is the end of `path`, in whole parts.
pub(super) fn ends_in(path: &str, cited: &str) -> bool {
    let rest = path.strip_suffix(cited.trim_start_matches('/'));
    rest.is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
}

/// A note may give `18.2.0` as 18.2 or 18, and milliseconds as seconds.
fn may_be_given_as(number: &str, said: &str) -> bool {
    let rest = number.strip_prefix(said);
    rest.is_some_and(|rest| matches!(rest, "" | "000") || (rest.starts_with('.') && said != "0"))
}
