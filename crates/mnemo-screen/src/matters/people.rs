//! Decides whether a cue for health, pay or employment is said of a person.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Matter;
use super::amounts::{self, Amount};
use super::lexicon::{Kind, Language, Strength};
use super::persons::{self, Certainty, Person};
use super::sentence::Sentence;

/// The matters that a sentence tells of someone. `has_subject` says whether the text before it is about a person.
pub(super) fn matters(sentence: &Sentence, has_subject: &dyn Fn() -> bool) -> Vec<Matter> {
    let mut matters = Vec::new();
    for term in &sentence.terms {
        if let Kind::Cue(matter, strength) = term.kind
            && !matters.contains(&matter)
        {
            let cue = Cue {
                sentence,
                words: term.words.clone(),
                language: term.language,
                matter,
                strength,
            };
            matters.extend(cue.is_about_a_person(has_subject).then_some(matter));
        }
    }
    matters
}

/// What a sentence tells of `matter`, without the rest of its wording: who, its cues and, for pay, the figures.
pub(super) fn gist(sentence: &Sentence, matter: Matter) -> String {
    let cues = sentence
        .terms
        .iter()
        .filter(|term| matches!(term.kind, Kind::Cue(of, _) if of == matter));
    let mut kept: BTreeSet<usize> = BTreeSet::new();
    for cue in cues {
        let persons = persons::all(sentence, cue.language)
            .into_iter()
            .map(|person| person.words);
        // A name that no table has still starts with a capital.
        let capitals = (0..cue.words.start).filter(|index| sentence.words[*index].is_capitalised());
        let (before, after): (Vec<usize>, Vec<usize>) = persons
            .flatten()
            .partition(|index| *index < cue.words.start);
        let is_unnamed = before.is_empty();
        kept.extend(before.into_iter().chain(capitals).chain(cue.words.clone()));
        kept.extend(after.into_iter().filter(|_| is_unnamed));
    }
    let figures = (0..sentence.words.len()).filter(|index| sentence.words[*index].is_number);
    kept.extend(figures.filter(|_| matter == Matter::Pay));
    Vec::from_iter(kept.into_iter().map(|index| sentence.word(index))).join(" ")
}

struct Cue<'a> {
    sentence: &'a Sentence,
    words: Range<usize>,
    language: Language,
    matter: Matter,
    strength: Strength,
}

impl Cue<'_> {
    fn is_about_a_person(&self, has_subject: &dyn Fn() -> bool) -> bool {
        let needs_amount = self.matter == Matter::Pay && self.strength == Strength::Weak;
        if needs_amount && self.amount().is_none() || self.names_software() {
            return false;
        }
        let mut persons = persons::all(self.sentence, self.language);
        persons.extend(self.name_before());
        if persons.iter().any(|person| self.is_said_of(person)) {
            return true;
        }
        !self.has_software(&self.sentence.clause(self.words.start))
            && self.needs_no_person(has_subject)
    }

    /// A number of words, as so many characters where words are not set apart.
    fn reach(&self, words: usize) -> usize {
        match self.language {
            Language::Chinese | Language::Japanese => 2 * words,
            _ => words,
        }
    }

    /// `words` and `reach` more on each side, within their clauses.
    fn around(&self, words: &Range<usize>, before: usize, after: usize) -> Range<usize> {
        let start = words
            .start
            .saturating_sub(self.reach(before))
            .max(self.sentence.clause(words.start).start);
        start..(words.end + self.reach(after)).min(self.sentence.clause(words.end - 1).end)
    }

    fn has_software(&self, words: &Range<usize>) -> bool {
        self.sentence
            .find(Kind::Software, self.language)
            .any(|software| {
                let is_in_cue =
                    self.words.start <= software.start && software.end <= self.words.end;
                software.start < words.end && words.start < software.end && !is_in_cue
            })
    }

    /// Whether the cue is part of a thing's name: "the salary column", "el campo de sueldo", "makes 10k requests".
    fn names_software(&self) -> bool {
        use Language::{French, Italian, Portuguese, Spanish};
        let before = match self.language {
            _ if self.strength == Strength::Alone => 0,
            French | Italian | Portuguese | Spanish => 2,
            _ => 1,
        };
        let counts_things = self.strength == Strength::Weak
            && self
                .amount()
                .is_some_and(|amount| self.has_software(&self.around(&amount.words, 0, 1)));
        counts_things || self.has_software(&self.around(&self.words, before, 1))
    }

    /// The sum of money near a cue for pay.
    fn amount(&self) -> Option<Amount> {
        let is_weak = self.strength == Strength::Weak;
        let near = self.words.start.saturating_sub(self.reach(4))
            ..self.words.end + self.reach(if is_weak { 4 } else { 7 });
        (self.matter == Matter::Pay)
            .then(|| amounts::find(self.sentence, near, self.language, is_weak))?
    }

    /// An unknown name straight before a cue that can be its verb, as in "Kwame resigned".
    fn name_before(&self) -> Option<Person> {
        let index = self.words.start.checked_sub(1)?;
        let is_verb = self.matter == Matter::Employment
            || self.amount().is_some_and(|amount| amount.is_large);
        // With two cues, a name that opens the sentence needs no capital.
        let is_lower_case_name = || {
            self.has_second_cue()
                && persons::is_unknown(self.sentence, 0, self.language)
                && self
                    .sentence
                    .find(Kind::Verb, self.language)
                    .any(|verb| verb.start == 1)
        };
        let index = if is_verb && persons::looks_like_name(self.sentence, index, self.language) {
            index
        } else {
            is_lower_case_name().then_some(0)?
        };
        Some(Person {
            words: index..index + 1,
            certainty: Certainty::Possible,
        })
    }

    fn has_second_cue(&self) -> bool {
        self.sentence.terms.iter().any(|other| {
            matches!(other.kind, Kind::Cue(..))
                && other.language == self.language
                && self.sentence.text(other.words.clone()) != self.sentence.text(self.words.clone())
                && (other.words.end <= self.words.start || self.words.end <= other.words.start)
        })
    }

    /// Whether an "and" stands between two cues, as in a rule about both.
    fn lists_cues(&self) -> bool {
        let cues = || {
            self.sentence
                .terms
                .iter()
                .filter(|term| matches!(term.kind, Kind::Cue(..)))
        };
        self.sentence
            .find(Kind::Joiner, self.language)
            .any(|joiner| {
                cues().any(|cue| cue.words.start == joiner.end)
                    && cues().any(|cue| (joiner.start..=joiner.end).contains(&cue.words.end))
            })
    }

    fn is_said_of(&self, person: &Person) -> bool {
        let comes_first = person.words.start <= self.words.start;
        let gap = match comes_first {
            true => person.words.end.min(self.words.start)..self.words.start,
            false => self.words.end.min(person.words.start)..person.words.start,
        };
        let is_weak = self.strength == Strength::Weak;
        let furthest = match (person.certainty, comes_first) {
            (_, false) if self.language.is_east_asian() => return false,
            (_, false) if is_weak => 1,
            (_, false) => 3,
            (_, true) if is_weak => 4,
            (Certainty::Sure, true) => 12,
            // "My salary", but not "I store the salary".
            (Certainty::Possible, true)
                if self.matter == Matter::Pay && self.amount().is_none() =>
            {
                1
            }
            (Certainty::Possible, true) => 6,
        };
        if gap.len() > self.reach(furthest) {
            return false;
        }
        match person.certainty {
            Certainty::Sure => {
                gap.is_empty()
                    || !self.has_software(&gap)
                    || comes_first && self.starts_new_statement(gap.start)
            }
            Certainty::Possible => {
                let both =
                    person.words.start.min(self.words.start)..person.words.end.max(self.words.end);
                (!is_weak || self.amount().is_some_and(|amount| amount.is_large))
                    && !self.has_software(&self.around(&both, 3, 3))
            }
        }
    }

    /// Whether a comma or an "and" after word `from` sets the cue apart: "Anna runs the database and has asthma".
    fn starts_new_statement(&self, from: usize) -> bool {
        let joiners = self
            .sentence
            .find(Kind::Joiner, self.language)
            .map(|joiner| joiner.end);
        let starts = joiners.chain([self.sentence.clause(self.words.start).start]);
        let start = starts
            .filter(|start| (from..=self.words.start).contains(start))
            .max();
        start.is_some_and(|start| {
            self.lacks_subject(start)
                && !self.has_software(&self.around(&(start..self.words.end), 0, 3))
        })
    }

    /// Whether the cue counts although its sentence names nobody for it.
    fn needs_no_person(&self, has_subject: &dyn Fn() -> bool) -> bool {
        if self.strength == Strength::Alone {
            return true;
        }
        let sentence = self.sentence;
        let label_end = sentence.words[..self.words.start]
            .iter()
            .take(4)
            .position(|word| word.ends_label);
        let start = label_end.map_or(0, |last| last + 1);
        if self.language.is_east_asian() && self.has_software(&(0..sentence.words.len())) {
            return false;
        }
        if !self.lacks_subject(start) {
            // An adjective or two may come first: "Chronic migraines".
            return self.matter == Matter::Health
                && self.strength == Strength::Plain
                && self.words.start - start <= 2
                && has_subject();
        }
        let has_name_as_label = start > 0
            && (0..start).all(|index| persons::looks_like_name(sentence, index, self.language));
        let starts_with_verb = start < self.words.start
            && sentence
                .find(Kind::Verb, self.language)
                .any(|verb| verb.start == start);
        let is_statement = starts_with_verb
            || self.language.is_east_asian() && self.has_second_cue() && !self.lists_cues();
        match (self.matter, self.strength, self.amount()) {
            (Matter::Pay, Strength::Weak, amount) => {
                amount.is_some_and(|amount| amount.is_large) && (has_name_as_label || has_subject())
            }
            (Matter::Pay, _, amount) => amount.is_some(),
            (_, Strength::Weak, _) => {
                self.words.start - start <= 2
                    && !self.language.is_east_asian()
                    && starts_with_verb
                    && has_subject()
            }
            _ => has_name_as_label || is_statement || has_subject(),
        }
    }

    /// Whether the words from `start` up to the cue are only verbs and small words.
    fn lacks_subject(&self, start: usize) -> bool {
        let sentence = self.sentence;
        if self.language.is_east_asian() {
            return self.words.start - start <= self.reach(5);
        }
        let is_small = |index: usize| {
            sentence.word(index).chars().count() <= 3 && !sentence.words[index].has_inner_upper
                || sentence.terms.iter().any(|term| {
                    term.words.contains(&index)
                        && term.language == self.language
                        && matches!(term.kind, Kind::Verb | Kind::Article | Kind::Cue(..))
                })
        };
        self.words.start - start <= 5 && (start..self.words.start).all(is_small)
    }
}
